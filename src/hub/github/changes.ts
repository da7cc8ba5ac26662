import { sql } from "kysely";
import { isLive } from "../../cloud/wire/runs.js";
import { rowLine } from "../../core/rows.js";
import { type Db, NOW } from "../db/database.js";
import { json } from "../db/text.js";
import { newId } from "../ids.js";
import { readDetails } from "../store/details.js";
import { caseKey } from "../store/iterations.js";
import type { RunRow } from "../store/runs.js";
import type { LaunchOptions } from "../worker/plan.js";
import { checkName, type RunVariation, testedText } from "./names.js";

// These only write down that a check is due, in the transaction of the change itself, so none can be lost.

/** Sets a check to be published again. */
export const CHANGED = {
  revision: sql<number>`checks.revision + 1`,
  dueAt: NOW,
  updatedAt: NOW,
  delivery: sql<"pending">`case when checks.delivery = 'published' then 'pending' else checks.delivery end`,
};

async function readVariation(trx: Db, { id, source }: RunRow): Promise<RunVariation> {
  if (source !== "sdk") return (await readDetails(trx, id, "options")).options as LaunchOptions;
  const { report } = await readDetails(trx, id, "report");
  const { requested, selected } = report?.metadata.selection ?? {};
  // A pass of what --failed chose must not stand for the suite's check. A failure of it does.
  const caseIds = report?.passed && report.run.partial !== undefined ? selected : requested;
  // Nor may a pass of some rows stand for their case.
  const rows =
    caseIds?.length === 1 && report?.passed && report.run.partial !== undefined
      ? report.metadata.cases[0]?.rows
      : undefined;
  return {
    uploaded: true,
    rowLines: rows?.map(rowLine),
    inference: report?.run.inference,
    caseIds,
  };
}

/** When a run is created, ends or gets another verdict. Its iterations are stored by then. */
export async function noteRun(trx: Db, runId: string): Promise<void> {
  const connected = await trx
    .selectFrom("runs")
    .innerJoin("checkRepos", "checkRepos.suiteId", "runs.suiteId")
    .selectAll("runs")
    .select(["checkRepos.id as repoId", "checkName as suiteName"])
    .where("runs.id", "=", runId)
    .orderBy("checkRepos.id")
    .execute();
  const [run] = connected;
  const commitSha = run?.commitSha?.trim().toLowerCase();
  if (!run || !commitSha) return;
  const variation = await readVariation(trx, run);
  const iterations = trx.selectFrom("iterations").where("runId", "=", runId);
  const cases = await iterations.select(["caseId", "model"]).distinct().execute();
  const verdict = run.status === "completed" && run.result !== "inconclusive" ? run.result : null;
  const facts = {
    state: isLive(run.status) ? ("live" as const) : (verdict ?? ("noVerdict" as const)),
    target: testedText(run.target),
    cases: json(cases.map(caseKey)),
  };
  // An upload may show only at its end that it belongs under another name.
  await republishRun(trx, runId);
  await trx.deleteFrom("checkedRuns").where("runId", "=", runId).execute();
  for (const { repoId, suiteName } of connected) {
    const { id: checkId } = await trx
      .insertInto("checks")
      .values({ id: newId("chk"), repoId, commitSha, name: checkName(suiteName, run.target, variation) })
      .onConflict((conflict) => conflict.columns(["repoId", "commitSha", "name"]).doUpdateSet(CHANGED))
      .returning("id")
      .executeTakeFirstOrThrow();
    await trx
      .insertInto("checkedRuns")
      .values({ checkId, runId, runNumber: run.runNumber, ranAt: run.ranAt, ...facts })
      .execute();
  }
}

/** When a run's waiver is granted or revoked, or the run is deleted. Returns how many checks that concerns. */
export async function republishRun(trx: Db, runId: string): Promise<number> {
  const own = trx.selectFrom("checkedRuns").select("checkId").where("runId", "=", runId);
  // In one order, or two runs of a commit that end together could each lock the check of another repository.
  const locked = trx
    .selectFrom("checks")
    .select("id")
    .where("id", "in", own)
    .orderBy("repoId")
    .forNoKeyUpdate();
  const changed = await trx.updateTable("checks").set(CHANGED).where("id", "in", locked).executeTakeFirst();
  return Number(changed.numUpdatedRows);
}
