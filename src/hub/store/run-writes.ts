import { type Insertable, sql } from "kysely";
import type { RunStatus, RunTarget, WireRow, WireToolCall } from "../../cloud/wire/runs.js";
import type { JsonObject } from "../../core/json.js";
import type { LocalRunReport } from "../../core/result.js";
import { runWithoutTranscripts } from "../../report/json.js";
import { whyPartial } from "../../report/partial.js";
import { batchesOf, type Db, NOW, unnested } from "../db/database.js";
import type { RunTable, Tables } from "../db/tables.js";
import { json } from "../db/text.js";
import { noteRun } from "../github/changes.js";
import { newId } from "../ids.js";
import { readDetails } from "./details.js";
import { type IterationRow, storedRow } from "./iterations.js";
import { uncountedOf } from "./rates.js";
import { p95Of, sumUpRun } from "./run-sums.js";
import type { RunRow } from "./runs.js";

// Each of these takes a transaction. A worker checks its claim in that same transaction first.

const ITERATION_COLUMNS = {
  id: "text",
  runId: "text",
  position: "int",
  caseId: "text",
  model: "text",
  iterationNumber: "int",
  title: "text",
  provider: "text",
  status: "text",
  outcome: "text",
  durationMs: "float8",
  expectedToolCalls: "json",
  tableRow: "json",
  definition: "json",
  cost: "json",
  result: "json",
} as const;

export async function insertIterationRows(trx: Db, rows: Insertable<Tables["iterations"]>[]): Promise<void> {
  const columns = Object.keys(ITERATION_COLUMNS).map((name) => sql.ref(name));
  await sql`insert into iterations (${sql.join(columns)}) ${unnested(rows, ITERATION_COLUMNS)}`.execute(trx);
}

export interface NewRun
  extends Omit<Insertable<RunTable>, "id" | "runNumber" | "target" | "models" | "planned"> {
  target: RunTarget;
  models: string[];
  suiteSource: string | null;
  suiteTables?: Record<string, string>;
  options: JsonObject;
  /** In the run's order. */
  iterations: (Pick<IterationRow, "caseId" | "model" | "iterationNumber" | "title" | "provider"> & {
    expectedToolCalls?: WireToolCall[];
    row?: WireRow;
  })[];
}

/** Stores a run with its planned iterations, or returns the one that has its idempotency key. */
export async function createRun(trx: Db, run: NewRun): Promise<{ run: RunRow; deduped: boolean }> {
  const { target, models, suiteSource, suiteTables = {}, options, iterations, ...fields } = run;
  const { suiteId, createdBy, idempotencyKey } = fields;
  // Launches of one suite queue here, so each sees the keys and numbers of those before it.
  // Foreign keys to the suite must pass: whoever checks one may hold a run that this transaction will want.
  const { lastRunNumber } = await trx
    .selectFrom("suites")
    .select("lastRunNumber")
    .where("id", "=", suiteId)
    .forNoKeyUpdate()
    .executeTakeFirstOrThrow();
  if (idempotencyKey) {
    const earlier = await trx
      .selectFrom("runs")
      .selectAll()
      .where((row) => row.and({ suiteId, createdBy, idempotencyKey }))
      .executeTakeFirst();
    if (earlier) return { run: earlier, deduped: true };
  }
  const [runId, runNumber] = [newId("run"), lastRunNumber + 1];
  await trx.updateTable("suites").set({ lastRunNumber: runNumber }).where("id", "=", suiteId).execute();
  const created = await trx
    .insertInto("runs")
    .values({
      ...fields,
      id: runId,
      runNumber,
      target: json(target),
      models: json(models),
      planned: iterations.length,
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  await trx
    .insertInto("runDetails")
    .values({ runId, suiteSource, suiteTables: json(suiteTables), options: json(options) })
    .execute();
  const rows = iterations.map(({ expectedToolCalls = [], row, ...planned }, position) => ({
    ...planned,
    id: newId("itr"),
    runId,
    position,
    status: "pending" as const,
    expectedToolCalls: json(expectedToolCalls),
    tableRow: storedRow(row),
  }));
  for (const batch of batchesOf(rows)) await insertIterationRows(trx, batch);
  await noteRun(trx, runId);
  return { run: created, deduped: false };
}

/** Ends a run where it stands, with or without a report. Its finished iterations stay, and the others are not measured. */
export async function abandonRun(
  trx: Db,
  runId: string,
  status: RunStatus,
  report?: LocalRunReport,
): Promise<void> {
  await trx
    .updateTable("iterations")
    .set({ status: status === "cancelled" ? "cancelled" : "skipped", outcome: "unmeasured" })
    .where("runId", "=", runId)
    .where("outcome", "is", null)
    .execute();
  const run = await trx
    .updateTable("runs")
    .set({ status, unmeasured: sql`planned - passed - failed`, completedAt: NOW })
    .where("id", "=", runId)
    .returningAll()
    .executeTakeFirstOrThrow();
  if (report) return finishRun(trx, runId, status, report);
  const { progress } = await readDetails(trx, runId, "progress");
  const issues = json(progress?.issues ?? []);
  await trx.updateTable("runDetails").set({ issues }).where("runId", "=", runId).execute();
  await sumUpRun(trx, run);
  await noteRun(trx, runId);
}

/** Ends a run with the engine's report, whose verdict is copied and never worked out again. */
export async function finishRun(
  trx: Db,
  runId: string,
  status: RunStatus,
  report: LocalRunReport,
): Promise<void> {
  const { decision, issues } = report.metadata;
  const began = Date.parse(report.run.startedAt);
  await trx
    .updateTable("runDetails")
    .set({
      decision: decision && json(decision),
      issues: json(issues),
      report: json(runWithoutTranscripts(report)),
    })
    .where("runId", "=", runId)
    .execute();
  const run = await trx
    .updateTable("runs")
    .set({
      status,
      result: report.verdict === "notEstablished" ? null : report.verdict,
      partial: whyPartial(report) !== undefined,
      inference: report.run.inference,
      ...uncountedOf(report.metadata),
      verdictPolicyVersion: 2,
      scoreIntegrity: "valid",
      costUsd: report.run.cost.usd,
      durationMs: report.durationMs,
      p95DurationMs: p95Of(runId),
      // An upload's clock may be ahead of ours.
      ...(began > 0 && {
        ranAt: sql`case when source = 'sdk' then least(ran_at, ${began}::bigint) else ran_at end`,
      }),
      completedAt: NOW,
    })
    .where("id", "=", runId)
    .returningAll()
    .executeTakeFirstOrThrow();
  await sumUpRun(trx, run, report);
  await noteRun(trx, runId);
}
