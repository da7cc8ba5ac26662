import { type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import type { Page, RunPageQuery } from "../../cloud/wire/common.js";
import { groupBy } from "../../core/lists.js";
import type { Db } from "../db/database.js";
import type { Tables } from "../db/tables.js";
import { NEWEST_FIRST, pagedRuns } from "./run-order.js";
import type { ListedRun, RunRow } from "./runs.js";

type Runs = SelectQueryBuilder<Tables, "runs", RunRow>;

export interface RunFilter {
  /** Empty for the runs that name none. */
  branch?: string | undefined;
  model?: string | undefined;
}

const BRANCH = sql<string>`coalesce(runs.branch, '')`;
const MAIN_NAMES = ["main", "master", "trunk"];

export function selectRuns(db: Db, suiteId: string): Runs {
  return db.selectFrom("runs").selectAll("runs").where("suiteId", "=", suiteId);
}

/** PostgreSQL has statistics of the column and none of `BRANCH`, by which it would sort all of a suite's runs. */
export function isOnBranch(name: string): RawBuilder<boolean> {
  return name ? sql`runs.branch = ${name}` : sql`(runs.branch is null or runs.branch = '')`;
}

/** Newest first. */
export async function suiteRuns(
  db: Db,
  suiteId: string,
  { branch, model, ...page }: RunFilter & RunPageQuery,
): Promise<Page<ListedRun>> {
  let runs = selectRuns(db, suiteId);
  if (branch !== undefined) runs = runs.where(isOnBranch(branch));
  if (model !== undefined)
    runs = runs.where(
      sql<boolean>`case when completed_at is null
        then exists (select from iterations where run_id = runs.id and model = ${model})
        else exists (select from run_models where run_id = runs.id and model = ${model}) end`,
    );
  return pagedRuns(runs, page);
}

/** The runs that a suite still has on one branch. */
export interface BranchRuns {
  suiteId: string;
  /** Empty for the runs that name none. */
  name: string;
  runs: number;
  passed: number;
  failed: number;
  /** Of its latest run. */
  lastRanAt: number;
}

/** By suite. Its main branch comes first: the one that is named so, or else the one with the most runs. Then the latest. */
export async function readBranches(db: Db, suiteIds: string[]): Promise<Map<string, BranchRuns[]>> {
  if (suiteIds.length === 0) return new Map();
  const rows = await db
    .selectFrom("runs")
    .where("suiteId", "in", suiteIds)
    .select(({ fn }) => [
      "suiteId",
      BRANCH.as("name"),
      fn.countAll<number>().as("runs"),
      fn.countAll<number>().filterWhere("result", "=", "passed").as("passed"),
      fn.countAll<number>().filterWhere("result", "=", "failed").as("failed"),
      fn.max("ranAt").as("lastRanAt"),
    ])
    .groupBy(["suiteId", BRANCH])
    .orderBy("lastRanAt", "desc")
    .orderBy(({ fn }) => fn.max("seq"), "desc")
    .execute();
  return new Map(
    groupBy(rows, ({ suiteId }) => suiteId).map((branches) => {
      const main =
        branches.find(({ name }) => MAIN_NAMES.includes(name)) ??
        branches.reduce((most, each) => (each.runs > most.runs ? each : most));
      return [main.suiteId, [main, ...branches.filter((each) => each !== main)]];
    }),
  );
}

/** The latest run of each suite. */
export async function latestRuns(db: Db, suiteIds: string[]): Promise<ListedRun[]> {
  if (suiteIds.length === 0) return [];
  return db
    .selectFrom("suites")
    .where("suites.id", "in", suiteIds)
    .crossJoinLateral((from) =>
      from
        .selectFrom("runs")
        .selectAll("runs")
        .whereRef("suiteId", "=", "suites.id")
        .orderBy(NEWEST_FIRST)
        .limit(1)
        .as("run"),
    )
    .selectAll("run")
    .execute();
}

/** The latest runs on each of the branches, newest first. */
export async function latestOnBranches(db: Db, branches: BranchRuns[], limit: number): Promise<ListedRun[]> {
  if (branches.length === 0) return [];
  // Without `lastRanAt`, each branch that is done with would be sought through all the runs since.
  const each = branches.map(({ suiteId, name, lastRanAt }) =>
    selectRuns(db, suiteId)
      .where(isOnBranch(name))
      .where("ranAt", "<=", lastRanAt)
      .orderBy(NEWEST_FIRST)
      .limit(limit),
  );
  const { rows } =
    await sql<RunRow>`select * from (${sql.join(each, sql` union all `)}) latest order by ${NEWEST_FIRST}`.execute(
      db,
    );
  return rows;
}

/** The title that each case has in the run beside it, by its id. */
export async function readCaseTitles(
  db: Db,
  cases: { runId: string; caseId: string }[],
): Promise<Map<string, string>> {
  const [runIds, caseIds] = [cases.map(({ runId }) => runId), cases.map(({ caseId }) => caseId)];
  const { rows } = await sql<{ caseId: string; title: string }>`
    select wanted.case_id, title from unnest(${runIds}::text[], ${caseIds}::text[]) wanted (run_id, case_id), lateral (
      select title from iterations where run_id = wanted.run_id and case_id = wanted.case_id limit 1) first`.execute(
    db,
  );
  return new Map(rows.map(({ caseId, title }) => [caseId, title]));
}
