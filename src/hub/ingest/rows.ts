import { sql } from "kysely";
import type { WireRow, WireToolCall } from "../../cloud/wire/runs.js";
import type { IterationResult } from "../../core/case-result.js";
import type { Cost } from "../../core/cost.js";
import { sha256 } from "../../core/hash.js";
import { groupBy } from "../../core/lists.js";
import { outcomeOf } from "../../report/outcomes.js";
import { batchesOf, type Db, unnested } from "../db/database.js";
import { json } from "../db/text.js";
import { newId } from "../ids.js";
import { caseKey, type IterationId, type IterationRow, storedRow } from "../store/iterations.js";
import { insertIterationRows } from "../store/run-writes.js";
import type { RunRow } from "../store/runs.js";

export interface NewIteration
  extends Pick<IterationRow, "caseId" | "model" | "title" | "provider" | "definition"> {
  /** The client's name for it, by which a retry is known. */
  externalId?: string;
  expectedToolCalls: WireToolCall[];
  row?: WireRow;
  /** Without a number, the hub gives it the one after the earlier ones of its case and model. */
  result: Omit<IterationResult, "iterationNumber"> & { iterationNumber?: number };
  cost: Cost | null;
  /** It came without a duration, so the 0 in `result` is no measurement. */
  untimed?: boolean;
}

/** How many iterations a run has been sent, while it is live. */
export function received({ passed, failed, unmeasured }: RunRow): number {
  return passed + failed + unmeasured;
}

/** A retry gives the same id, so the primary key finds it. */
export function idOfExternal(runId: string, externalId: string): string {
  return `itr_${runId.slice("run_".length)}${sha256(externalId).slice(0, 24)}`;
}

/**
 * By `caseKey`. The planner takes a new run for a tiny one, and would read all of it for `run_id = …`. This asks
 * for the row at which each case ends in the index; where the case is new, that is a row of another.
 */
async function lastNumbers(trx: Db, run: RunRow, rows: NewIteration[]): Promise<Map<string, number>> {
  if (received(run) === 0) return new Map();
  const cases = groupBy(rows, caseKey).map(([first]) => first);
  const found = await sql<IterationId>`
    select last.* from ${unnested(cases, { caseId: "text", model: "text" })} wanted, lateral (
      select run_id, case_id, model, iteration_number from iterations
      where (run_id, case_id, model) <= (${run.id}, wanted.case_id, wanted.model)
      order by run_id desc, case_id desc, model desc, iteration_number desc limit 1) last
    where last.run_id = ${run.id}`.execute(trx);
  return new Map(found.rows.map((row) => [caseKey(row), row.iterationNumber]));
}

async function insertSome(trx: Db, run: RunRow, rows: NewIteration[]): Promise<RunRow> {
  const last = await lastNumbers(trx, run, rows);
  const counts = { passed: run.passed, failed: run.failed, unmeasured: run.unmeasured };
  const transcripts: { iterationId: string; entries: string | null; screenshot: string | null }[] = [];
  const values = rows.map((row, at) => {
    const { caseId, model, title, provider, externalId, definition, cost, untimed } = row;
    const { transcript, screenshot = null, ...result } = row.result;
    const id = externalId ? idOfExternal(run.id, externalId) : newId("itr");
    const [key, outcome] = [caseKey(row), outcomeOf(row.result)];
    const iterationNumber = result.iterationNumber ?? (last.get(key) ?? 0) + 1;
    last.set(key, iterationNumber);
    counts[outcome]++;
    if (transcript || screenshot)
      transcripts.push({ iterationId: id, entries: transcript ? json(transcript) : null, screenshot });
    return {
      ...{ id, runId: run.id, position: received(run) + at, caseId, model, iterationNumber },
      ...{ title, provider, outcome, status: result.status, durationMs: untimed ? null : result.durationMs },
      expectedToolCalls: json(row.expectedToolCalls),
      tableRow: storedRow(row.row),
      definition: definition && json(definition),
      cost: cost && json(cost),
      result: json({ iterationNumber, ...result }),
    };
  });
  await insertIterationRows(trx, values);
  if (transcripts.length > 0) await trx.insertInto("transcripts").values(transcripts).execute();
  return trx
    .updateTable("runs")
    .set({ ...counts, planned: sql`greatest(planned, ${received(run) + rows.length}::int)` })
    .where("id", "=", run.id)
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** Adds finished iterations to a run that the caller has locked, and counts them on it. Gives the run. */
export async function insertIterations(trx: Db, run: RunRow, rows: NewIteration[]): Promise<RunRow> {
  let counted = run;
  for (const batch of batchesOf(rows)) counted = await insertSome(trx, counted, batch);
  return counted;
}
