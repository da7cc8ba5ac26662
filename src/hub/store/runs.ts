import type { Selectable, SelectQueryBuilder } from "kysely";
import { isLive, LIVE_STATUSES, type Run } from "../../cloud/wire/runs.js";
import type { Db } from "../db/database.js";
import type { RunTable, Tables } from "../db/tables.js";
import { ApiError, orNotFound } from "../http/errors.js";
import { rateCountsOf, shareOfPasses } from "./rates.js";

export type RunRow = Selectable<RunTable>;
export type ListedRun = Omit<RunRow, "seq">;

export function wireRun(row: ListedRun): Run {
  const { passed, failed, unmeasured, planned } = row;
  const total = passed + failed;
  const mayGrow = (row.mayGrow && isLive(row.status)) || undefined;
  return {
    id: row.id,
    projectId: row.projectId,
    suiteId: row.suiteId,
    runNumber: row.runNumber,
    runGroupId: row.runGroupId,
    status: row.status,
    result: row.result,
    summary: {
      total,
      passed,
      failed,
      passRate: shareOfPasses(rateCountsOf(row)),
      unmeasured,
      planned,
      mayGrow,
    },
    source: row.source,
    target: row.target,
    models: row.models,
    partial: row.partial,
    inference: row.inference,
    notes: row.notes,
    commitSha: row.commitSha,
    branch: row.branch,
    scoreIntegrity: row.scoreIntegrity,
    verdictPolicyVersion: row.verdictPolicyVersion ?? undefined,
    error: row.error,
    costUsd: row.costUsd,
    durationMs: row.durationMs,
    p95DurationMs: row.p95DurationMs,
    createdBy: row.createdBy,
    createdAt: row.createdAt,
    ranAt: row.ranAt,
    startedAt: row.startedAt,
    completedAt: row.completedAt,
  };
}

/** Every route under a run starts here: the id alone would reach into other projects. */
export async function getRunRow(db: Db, projectId: string, id: string): Promise<RunRow> {
  const query = db.selectFrom("runs").selectAll().where("projectId", "=", projectId).where("id", "=", id);
  return orNotFound(await query.executeTakeFirst(), "run in this project");
}

/** Nothing is deleted from under a run that has not ended. */
export async function refuseIfLive(
  runs: SelectQueryBuilder<Tables, "runs", object>,
  what: string,
): Promise<void> {
  const live = await runs.select("id").where("status", "in", LIVE_STATUSES).limit(1).executeTakeFirst();
  if (!live) return;
  throw new ApiError(
    "CONFLICT",
    `${what} cannot be deleted while the run ${live.id} is under way. Cancel it or wait.`,
  );
}
