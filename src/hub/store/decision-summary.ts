import type { PageQuery } from "../../cloud/wire/common.js";
import type { Run } from "../../cloud/wire/runs.js";
import type { DecisionSummary } from "../../core/decision-summary.js";
import { rowPlace } from "../../core/rows.js";
import { summarizeDecision } from "../../verdict/summarize.js";
import type { Db } from "../db/database.js";
import { wireIteration } from "./iterations.js";

/** Restates a run's stored decision. Only one page of the iterations that did not pass is read. */
export async function getDecisionSummary(
  db: Db,
  run: Run,
  { limit, cursor = 0 }: PageQuery,
): Promise<DecisionSummary> {
  const found = await db
    .selectFrom("iterations")
    .selectAll()
    .where("runId", "=", run.id)
    .where("position", ">=", cursor)
    .where("outcome", "is distinct from", "passed")
    .orderBy("position")
    .limit(limit + 1)
    .execute();
  const next = found[limit]?.position;
  const summary = summarizeDecision({
    runId: run.id,
    projectId: run.projectId,
    runStatus: run.status,
    result: run.result,
    detail: run.error?.message ?? run.issues?.[0]?.message,
    policy:
      run.upload?.minimumPassRate === undefined
        ? { version: 2, decision: run.verdictSummary }
        : { version: "legacy", counts: run.summary },
    iterations: found
      .slice(0, limit)
      .map(wireIteration)
      .map(({ title, ...each }) => ({
        ...each,
        title: each.row ? `${title} (${rowPlace(each.row)})` : title,
      })),
    page:
      cursor === 0 && next === undefined
        ? { complete: true }
        : { complete: false, nextCursor: next?.toString() },
  });
  // The query has examined the passes in between, too.
  const scannedIterations = Math.max(0, (next ?? run.summary.planned) - cursor);
  return { ...summary, diagnostics: { ...summary.diagnostics, scannedIterations } };
}
