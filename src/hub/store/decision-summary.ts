import type { PageQuery } from "../../cloud/wire/common.js";
import type { Iteration, Run } from "../../cloud/wire/runs.js";
import type { DecisionSummary } from "../../core/decision-summary.js";
import { rowPlace } from "../../core/rows.js";
import { summarizeDecision } from "../../verdict/summarize.js";
import type { Db } from "../db/database.js";
import { wireIteration } from "./iterations.js";

/** Iterations with one title are listed together, so it names their model and row. */
function titleOf({ title, model, row }: Iteration, { models }: Run): string {
  const own = models.length > 1 && models.includes(model) ? `${title} [${model}]` : title;
  return row ? `${own} (${rowPlace(row)})` : own;
}

/** Restates a run's stored decision. Only one page of the iterations that did not pass is read. */
export async function getDecisionSummary(
  db: Db,
  run: Run,
  { limit, cursor = 0 }: PageQuery,
): Promise<DecisionSummary> {
  const own = db.selectFrom("iterations").where("runId", "=", run.id);
  const found = await own
    .selectAll()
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
      .map((each) => ({ ...each, title: titleOf(each, run) })),
    page:
      cursor === 0 && next === undefined
        ? { complete: true }
        : { complete: false, nextCursor: next?.toString() },
  });
  // The query has examined the passes in between too, but not what an upload announced and never sent.
  const { last } = await own
    .select(({ fn }) => fn.max<number | null>("position").as("last"))
    .executeTakeFirstOrThrow();
  const scannedIterations = Math.max(0, (next ?? (last ?? -1) + 1) - cursor);
  return { ...summary, diagnostics: { ...summary.diagnostics, scannedIterations } };
}
