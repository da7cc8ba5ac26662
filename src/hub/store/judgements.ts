import type { Selectable, SelectQueryBuilder } from "kysely";
import type { JudgedCase, Judgement } from "../../cloud/wire/judge.js";
import { groupBy, sum } from "../../core/lists.js";
import type { Db } from "../db/database.js";
import type { JudgementTable, Tables } from "../db/tables.js";

export type JudgementRow = Selectable<JudgementTable>;

export function readJudgementRow(db: Db, runId: string): Promise<JudgementRow | undefined> {
  return db.selectFrom("judgements").selectAll().where("runId", "=", runId).executeTakeFirst();
}

/** Those whose conversation came to its end and was stored. */
export function gradable(db: Db, runId: string): SelectQueryBuilder<Tables, "iterations", object> {
  return db
    .selectFrom("iterations")
    .where("runId", "=", runId)
    .where((row) => row.or([row("status", "=", "completed"), row("outcome", "in", ["passed", "failed"])]))
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom("transcripts")
          .select("iterationId")
          .whereRef("iterationId", "=", "iterations.id")
          .where("entries", "is not", null),
      ),
    );
}

type ScoreRow = Selectable<Tables["judgeScores"]>;

function countsOf(rows: readonly ScoreRow[]): Pick<JudgedCase, "graded" | "notMeasured" | "cutTranscripts"> {
  const graded = rows.filter(({ value }) => value !== null);
  return {
    graded: graded.length,
    notMeasured: rows.length - graded.length,
    cutTranscripts: graded.filter(({ wasCut }) => wasCut).length,
  };
}

function judgedCase(caseKey: string, rows: readonly ScoreRow[]): JudgedCase {
  const counts = countsOf(rows);
  const failed = rows.find(({ passed }) => passed === false);
  const telling = failed ?? rows.find(({ reason }) => reason !== null);
  return {
    caseKey,
    score: counts.graded > 0 ? sum(rows.map(({ value }) => value ?? 0)) / counts.graded : null,
    passed: failed ? false : counts.notMeasured === 0 || null,
    reason: telling?.reason ?? null,
    iterationId: telling?.iterationId ?? null,
    ...counts,
  };
}

/** What the judge has made of a run after its end, if it was asked. */
export async function getJudgement(db: Db, runId: string): Promise<Judgement | undefined> {
  const row = await readJudgementRow(db, runId);
  if (!row) return undefined;
  const scores = await db
    .selectFrom("judgeScores")
    .innerJoin("iterations", "iterations.id", "iterationId")
    .selectAll("judgeScores")
    .select(["caseId", "model"])
    .where("judgementId", "=", row.id)
    .orderBy("position")
    .execute();
  const severalModels = new Set(scores.map(({ model }) => model)).size > 1;
  const keyOf = ({ caseId, model }: (typeof scores)[number]): string =>
    severalModels ? `${caseId}@${model}` : caseId;
  const { status, modelUsed, threshold, costUsd, error, requestedAt, completedAt } = row;
  return {
    ...{ status, modelUsed, threshold, ...countsOf(scores), costUsd, error, requestedAt, completedAt },
    cases: groupBy(scores, keyOf).map((rows) => judgedCase(keyOf(rows[0]), rows)),
  };
}

/** One that has a score keeps it. */
export async function saveScore(
  db: Db,
  which: Pick<ScoreRow, "judgementId" | "iterationId">,
  score: Partial<Pick<ScoreRow, "value" | "passed" | "reason" | "wasCut">>,
): Promise<void> {
  await db
    .updateTable("judgeScores")
    .set(score)
    .where((row) => row.and({ ...which, value: null }))
    .execute();
}
