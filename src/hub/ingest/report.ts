import { type Cost, sumCosts } from "../../core/cost.js";
import type { ValiditySettings } from "../../core/decision.js";
import { type Group, groupBy } from "../../core/lists.js";
import type { LocalRunReport, RunIssue } from "../../core/result.js";
import { cut } from "../../core/text.js";
import { PRICES_AS_OF } from "../../models/cost/prices.js";
import { conclude } from "../../record/conclude.js";
import type { IterationRecord, PlannedCase, RunRecord } from "../../record/record.js";
import { caseWithoutFile, planWithoutFile, UNKNOWN_MODEL } from "../../record/without-file.js";
import { uncheckedReport } from "../../report/assemble.js";
import { verdictOutcome } from "../../report/outcomes.js";
import type { Db } from "../db/database.js";
import {
  caseKey,
  definitionHashOf,
  type IterationRow,
  readIterationRows,
  scoresOfRow,
} from "../store/iterations.js";
import type { RunRow } from "../store/runs.js";

/** A report is held in memory. This is as many iterations as a hosted run may have. */
const MAX_REPORTED = 50_000;
const TERMINATIONS = { completed: "completed", cancelled: "aborted" } as const;
const UNKNOWN_COST: Cost = { ...sumCosts([]), usd: null };
const EVERY_LOSS: ValiditySettings = { minEligibleTrials: 1, minCompletionRate: 0, maxEvaluatorErrorRate: 1 };
const NO_SETTINGS = {
  concurrency: 0,
  iterationTimeoutMs: 0,
  maxSteps: 0,
  setupTimeoutMs: 0,
  systemPrompt: "default",
  temperature: null,
} as const;

/** One with a failed iteration has failed. The run may pass all the same, by its pass rate. */
function plannedCase(rows: Group<IterationRow>, hasVariants: boolean): PlannedCase {
  const [first] = rows;
  const { caseId, title, model, provider, expectedToolCalls } = first;
  const definitionHash = definitionHashOf(first);
  return caseWithoutFile(
    {
      caseId,
      title,
      isNegativeTest: false,
      ...(hasVariants && { executionVariant: { model: cut(model, 199) } }),
      effectiveModel: model,
      rail: model === UNKNOWN_MODEL ? "none" : "byok",
      provider,
      configuredIterations: rows.length,
      passThreshold: 1,
      definitionHash,
      evaluationConfigHash: definitionHash,
      scorerIds: [...new Set(rows.flatMap((row) => scoresOfRow(row).map(({ scorerId }) => scorerId)))],
    },
    { variant: model, expectedTools: expectedToolCalls.map(({ toolName }) => toolName) },
  );
}

function iterationRecord(row: IterationRow, allExcused: boolean): IterationRecord[] {
  const { caseId, model: variant, iterationNumber: number, result, cost, durationMs } = row;
  if (!result) return [];
  // Version 0.1.0 only counted those that were not excused.
  const marks = {
    ...((result.status === "skipped" || (allExcused && !result.taskVerdict)) && { excused: true as const }),
    ...(durationMs === null && { untimed: true as const }),
  };
  return [
    {
      key: { caseId, variant, number },
      result: { ...result, ...marks, scores: scoresOfRow(row) },
      cost: cost ?? UNKNOWN_COST,
    },
  ];
}

interface UploadHeadings {
  suiteName: string;
  minimumPassRate: number;
  issues: RunIssue[];
  tally: { open: number };
}

function recordOfUpload(
  run: RunRow,
  rows: IterationRow[],
  { suiteName, minimumPassRate, issues, tally }: UploadHeadings,
): RunRecord {
  const byCase = groupBy(rows, caseKey);
  const varied = new Set(
    groupBy(byCase, ([{ caseId }]) => caseId).flatMap((models) => (models[1] ? models : [])),
  );
  const iterations = rows.flatMap((row) => iterationRecord(row, tally.open === 0));
  const plan = planWithoutFile({
    origin: "upload",
    suite: { id: run.suiteId, name: suiteName },
    startedAt: new Date(run.createdAt).toISOString(),
    settings: NO_SETTINGS,
    validity: tally.open > 0 ? {} : EVERY_LOSS,
    cases: byCase.map((group) => plannedCase(group, varied.has(group))),
  });
  const paid = sumCosts(rows.flatMap(({ cost }) => cost ?? []));
  const stop: RunIssue[] = run.error ? [{ ...run.error, phase: "reporting", category: "setup" }] : [];
  return {
    plan: { ...plan, minPassRate: minimumPassRate / 100 },
    iterations,
    state: {
      termination:
        run.status === "completed" || run.status === "cancelled" ? TERMINATIONS[run.status] : "stopped",
      durationMs: run.durationMs ?? 0,
      missing: Math.max(0, run.planned - rows.length),
      issues: [...issues, ...stop],
      warnings: [],
      inference: "live",
      cost: { ...paid, ...(paid.calls === 0 && { usd: null }), pricesAsOf: PRICES_AS_OF },
      discarded: sumCosts([]),
      heldBackBy: [],
      tools: [],
    },
  };
}

/**
 * The report of an ended run of uploaded results, without transcripts. It is made when it is asked for, so that an
 * upload does not wait for it. A run has none if it is empty or too large, or if an earlier version decided it otherwise.
 */
export async function reportOfUpload(db: Db, run: RunRow): Promise<LocalRunReport | undefined> {
  const size = run.passed + run.failed + run.unmeasured;
  const head = await db
    .selectFrom("uploads")
    .innerJoin("runDetails", "runDetails.runId", "uploads.runId")
    .innerJoin("suites", (join) => join.on("suites.id", "=", run.suiteId))
    .select(["facts", "tally", "issues", "suites.name as suiteName"])
    .where("uploads.runId", "=", run.id)
    .executeTakeFirst();
  const minimumPassRate = head?.facts.minimumPassRate;
  if (!head || minimumPassRate === undefined || size > MAX_REPORTED) return undefined;
  const rows = await readIterationRows(db, run.id);
  if (rows.length === 0) return undefined;
  const { report } = conclude(
    recordOfUpload(run, rows, { ...head, minimumPassRate, issues: head.issues ?? [] }),
    uncheckedReport,
  );
  if (verdictOutcome(report.verdict) !== verdictOutcome(run.result ?? "notEstablished")) return undefined;
  return { ...report, kind: "eval-run", metadata: { ...report.metadata, verdictAuthority: "hub-policy-v2" } };
}
