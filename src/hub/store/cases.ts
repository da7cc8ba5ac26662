import type { IterationResult } from "../../core/case-result.js";
import { sumCosts } from "../../core/cost.js";
import { type Group, groupBy } from "../../core/lists.js";
import type { Db } from "../db/database.js";
import { caseKey, getIteration, type IterationRow, withTranscript } from "./iterations.js";

const BRIEF = [
  "id",
  "caseId",
  "model",
  "title",
  "iterationNumber",
  "tableRow",
  "outcome",
  "durationMs",
  "cost",
] as const;

export type BriefIteration = Pick<IterationRow, (typeof BRIEF)[number]>;

/** The iterations of one case under one model, in order. */
export type StoredCase = Group<BriefIteration>;

/** A run's cases, without their results. Unlike a report, they are there from the start, however it ends. */
export async function storedCases(db: Db, runId: string, caseId?: string): Promise<StoredCase[]> {
  const all = db.selectFrom("iterations").select(BRIEF).where("runId", "=", runId).orderBy("position");
  const rows = await (caseId === undefined ? all : all.where("caseId", "=", caseId)).execute();
  return groupBy(rows, caseKey);
}

/** The tries of each row, in the table's order. A case without rows is one. */
export function triesByRow(iterations: StoredCase): StoredCase[] {
  return groupBy(iterations, ({ tableRow }) => tableRow?.id ?? "");
}

/** The iteration that says most about its case. */
export function mostTelling(iterations: StoredCase): BriefIteration {
  const first = (wanted: string): BriefIteration | undefined =>
    iterations.find(({ outcome }) => outcome === wanted);
  return first("failed") ?? first("unmeasured") ?? iterations[0];
}

/** Null when none has a cost, or one has an unknown price. */
export function totalCostOf(iterations: readonly Pick<IterationRow, "cost">[]): number | null {
  const costs = iterations.flatMap(({ cost }) => (cost?.calls ? cost : []));
  return costs.length > 0 ? sumCosts(costs).usd : null;
}

/** By iteration id, without transcripts. */
export async function readIterationResults(db: Db, ids: string[]): Promise<Map<string, IterationResult>> {
  if (ids.length === 0) return new Map();
  const rows = await db.selectFrom("iterations").select(["id", "result"]).where("id", "in", ids).execute();
  return new Map(rows.flatMap(({ id, result }) => (result ? [[id, result]] : [])));
}

/** `result` holds its transcript. */
export type IterationWithTranscript = Omit<IterationRow, "result"> & { result: IterationResult | null };

export async function tracedIteration(db: Db, runId: string, id: string): Promise<IterationWithTranscript> {
  const row = await getIteration(db, runId, id);
  return { ...row, result: row.result && withTranscript(row.result, row) };
}
