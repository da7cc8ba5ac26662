import { type Selectable, sql } from "kysely";
import { checkTablesSize } from "../../cloud/suite-tables.js";
import type { Page, PageQuery } from "../../cloud/wire/common.js";
import type { ListedSuite, Suite, SuiteTexts } from "../../cloud/wire/suites.js";
import { readStoredSuite } from "../../suite/stored.js";
import { type Db, NOW } from "../db/database.js";
import type { SuiteTable } from "../db/tables.js";
import { json } from "../db/text.js";
import { ApiError, orNotFound } from "../http/errors.js";
import { mapPage, paged } from "../http/paging.js";
import { newId } from "../ids.js";
import { latestRuns, wireRun } from "./runs.js";

/** The pass rates of the latest runs that reached a verdict, newest first. */
const TREND = sql<number[]>`array(
  select (passed - uncounted_passed)::float8 / (passed + failed - uncounted_passed - uncounted_failed) from runs
  where suite_id = suites.id and result in ('passed', 'failed') and passed + failed > uncounted_passed + uncounted_failed
  order by seq desc limit 12)`;

const SUITE_COLUMNS = [
  "id",
  "projectId",
  "declaredSuiteId",
  "name",
  "description",
  "sourceHash",
  "serverNames",
  "cases",
  "enabledCases",
  "createdAt",
  "updatedAt",
] as const satisfies (keyof Selectable<SuiteTable>)[];

/** Creates or replaces the suite that has the file's id. Throws if the file is not a valid suite. */
export async function saveSuite(
  db: Db,
  projectId: string,
  texts: SuiteTexts,
  fileName?: string,
): Promise<{ created: boolean; suite: Suite }> {
  checkTablesSize(Object.values(texts.tables ?? {}));
  const { suite: file, sourceHash, tables } = readStoredSuite(texts, fileName);
  const fields = {
    name: file.suite.name,
    description: file.suite.description ?? null,
    source: texts.source,
    tables: json(Object.fromEntries(tables)),
    sourceHash,
    serverNames: json((file.target.servers ?? []).map(({ name }) => name.trim())),
    cases: file.cases.length,
    enabledCases: file.enabledCases.length,
    updatedAt: NOW,
  };
  const id = newId("suite");
  const suite = await db
    .insertInto("suites")
    .values({ id, projectId, declaredSuiteId: file.suite.id, ...fields })
    .onConflict((conflict) => conflict.columns(["projectId", "declaredSuiteId"]).doUpdateSet(fields))
    .returning(SUITE_COLUMNS)
    .executeTakeFirstOrThrow();
  return { created: suite.id === id, suite };
}

export async function getSuite(db: Db, projectId: string, id: string): Promise<Suite> {
  const query = db
    .selectFrom("suites")
    .select(SUITE_COLUMNS)
    .where("projectId", "=", projectId)
    .where("id", "=", id);
  return orNotFound(await query.executeTakeFirst(), "suite in this project");
}

export async function getSuiteSource(
  db: Db,
  projectId: string,
  id: string,
): Promise<SuiteTexts & { suite: Suite }> {
  const query = db
    .selectFrom("suites")
    .select([...SUITE_COLUMNS, "source", "tables"])
    .where("projectId", "=", projectId)
    .where("id", "=", id);
  const { source, tables, ...suite } = orNotFound(await query.executeTakeFirst(), "suite in this project");
  if (source !== null) return { suite, source, tables };
  throw new ApiError("FEATURE_NOT_SUPPORTED", "This suite has only uploaded results, and no suite file.");
}

/** Three queries however long the page is, and none of them touches an iteration. */
export async function listSuites(db: Db, projectId: string, query: PageQuery): Promise<Page<ListedSuite>> {
  const suites = db
    .selectFrom("suites")
    .select([...SUITE_COLUMNS, "seq"])
    .where("projectId", "=", projectId);
  const page = await paged(suites, query);
  if (page.items.length === 0) return { items: [] };
  const ids = page.items.map(({ id }) => id);
  const latest = await latestRuns(db, ids, 1);
  const histories = await db
    .selectFrom("suites")
    .where("suites.id", "in", ids)
    .crossJoinLateral((from) =>
      from
        .selectFrom("runs")
        .whereRef("suiteId", "=", "suites.id")
        .select(({ fn }) => [
          fn.countAll<number>().as("runs"),
          fn.countAll<number>().filterWhere("result", "=", "passed").as("passed"),
          fn.countAll<number>().filterWhere("result", "=", "failed").as("failed"),
        ])
        .as("totals"),
    )
    .select(["suites.id", "totals.runs", "totals.passed", "totals.failed", TREND.as("trend")])
    .execute();

  const latestOf = new Map(latest.map((run) => [run.suiteId, wireRun(run)]));
  const historyOf = new Map(histories.map((history) => [history.id, history]));
  return mapPage(page, (suite) => {
    const { runs = 0, passed = 0, failed = 0, trend = [] } = historyOf.get(suite.id) ?? {};
    return {
      ...suite,
      latestRun: latestOf.get(suite.id) ?? null,
      totals: { runs, passed, failed },
      passRateTrend: trend.toReversed(),
    };
  });
}
