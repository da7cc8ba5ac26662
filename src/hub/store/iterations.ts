import type { Selectable } from "kysely";
import type { Iteration, WireRow } from "../../cloud/wire/runs.js";
import type { IterationResult } from "../../core/case-result.js";
import { toJson } from "../../core/exact-json.js";
import { sha256 } from "../../core/hash.js";
import type { Score } from "../../core/scores.js";
import type { Entry } from "../../core/transcript.js";
import type { Db } from "../db/database.js";
import type { IterationTable } from "../db/tables.js";
import { json } from "../db/text.js";
import { orNotFound } from "../http/errors.js";

export type IterationRow = Selectable<IterationTable>;

/** A case under one model. */
export type CaseId = Pick<IterationRow, "caseId" | "model">;
/** What tells the iterations of one run apart. */
export type IterationId = CaseId & Pick<IterationRow, "iterationNumber">;

export function caseKey({ caseId, model }: CaseId): string {
  return toJson([caseId, model]);
}

export function iterationKey({ caseId, model, iterationNumber }: IterationId): string {
  return toJson([caseId, model, iterationNumber]);
}

/** For `tableRow`. A row's values are in the run's report. */
export function storedRow(row: WireRow | undefined): string | null {
  return row ? json({ id: row.id, file: row.file, line: row.line, part: row.part }) : null;
}

export function definitionHashOf({ definition, expectedToolCalls }: IterationRow): string {
  return definition?.hash ?? sha256(toJson(expectedToolCalls));
}

/** An uploaded result's judges are listed beside its scores. */
export function scoresOfRow({ result, definition }: IterationRow): Score[] {
  return (result?.scores ?? []).map((score) =>
    definition?.judges.includes(score.scorerId) ? { ...score, deterministic: false } : score,
  );
}

export function wireIteration({ result, outcome, ...row }: IterationRow): Iteration {
  return {
    id: row.id,
    testCaseId: row.caseId,
    title: row.title,
    iterationNumber: row.iterationNumber,
    row: row.tableRow ?? undefined,
    status: row.status,
    result: outcome === "unmeasured" ? null : outcome,
    model: row.model,
    provider: row.provider,
    durationMs: row.durationMs,
    tokensUsed: result?.tokens.total ?? null,
    cost: row.cost,
    actualToolCalls: result?.toolCalls ?? [],
    expectedToolCalls: row.expectedToolCalls,
    error: result?.error ?? null,
    scores: result?.scores ?? [],
    stage: result?.stage,
    policyBlocks: result?.policyBlocks ?? [],
  };
}

/** All of a run's, in its order and without transcripts. */
export function readIterationRows(db: Db, runId: string): Promise<IterationRow[]> {
  return db.selectFrom("iterations").selectAll().where("runId", "=", runId).orderBy("position").execute();
}

export async function getIteration(
  db: Db,
  runId: string,
  id: string,
): Promise<IterationRow & { entries: Entry[] | null; screenshot: string | null }> {
  // By its id alone: given the run too, the planner reads all of one that is newer than its statistics.
  const row = await db
    .selectFrom("iterations")
    .leftJoin("transcripts", "iterationId", "id")
    .selectAll("iterations")
    .select(["entries", "screenshot"])
    .where("id", "=", id)
    .executeTakeFirst();
  return orNotFound(row?.runId === runId ? row : undefined, "iteration in this run");
}

/** A result and its transcript are stored apart, so that lists read no transcript. */
export function withTranscript(
  result: IterationResult,
  { entries, screenshot }: { entries?: Entry[] | null; screenshot?: string | null } = {},
): IterationResult {
  return { ...result, ...(entries && { transcript: entries }), ...(screenshot && { screenshot }) };
}
