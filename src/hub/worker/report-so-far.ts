import type { RunFault } from "../../cloud/wire/runs.js";
import { sumCosts } from "../../core/cost.js";
import { messageOf } from "../../core/errors.js";
import { Redactor } from "../../core/redact.js";
import type { LocalRunReport } from "../../core/result.js";
import { frameFinder, recordedPlan } from "../../engine/index.js";
import { PRICES_AS_OF } from "../../models/cost/prices.js";
import { conclude } from "../../record/conclude.js";
import type { Db } from "../db/database.js";
import type { Log } from "../log.js";
import type { RunRow } from "../store/runs.js";
import { readHistory } from "./history.js";
import { storedPlan } from "./plan.js";

async function readReport(db: Db, run: RunRow, error: RunFault | undefined): Promise<LocalRunReport> {
  const plan = await storedPlan(db, run.id, {});
  // Transcripts may be what the run's workers ran out of memory on.
  const { startedAt, durationMs, iterations, issues, warnings, cost } = await readHistory(db, run, false);
  const redactor = new Redactor();
  const framesOf = frameFinder(plan, redactor);
  return conclude({
    plan: recordedPlan(plan, { startedAt, servers: [], inference: "live" }, redactor),
    iterations: iterations.map((each) => ({ ...each, frames: framesOf(each.result.scores) })),
    state: {
      termination: error ? "stopped" : "aborted",
      durationMs,
      issues: error ? [...issues, { ...error, phase: "execution", category: "setup" }] : issues,
      warnings,
      inference: "live",
      cost: { ...cost, pricesAsOf: PRICES_AS_OF },
      discarded: sumCosts([]),
      heldBackBy: [],
      tools: [],
    },
  }).report;
}

/**
 * The report on a run that no worker could bring to its end, from what was stored. Without `error`, it was cancelled.
 * A failure is only logged: the want of a report must not keep a run from ending.
 */
export function reportSoFar(
  db: Db,
  log: Log,
  run: RunRow,
  error: RunFault | undefined,
): Promise<LocalRunReport | undefined> {
  return readReport(db, run, error).catch((fault: unknown) => {
    log.error("run.unreported", { runId: run.id, message: messageOf(fault) });
    return undefined;
  });
}
