import type { Selectable } from "kysely";
import { checkTablesSize } from "../../cloud/suite-tables.js";
import type { Page, PageQuery } from "../../cloud/wire/common.js";
import { isDecided, limitsOf } from "../../cloud/wire/runs.js";
import type { ListedSuite, Suite, SuiteTexts } from "../../cloud/wire/suites.js";
import { sum } from "../../core/lists.js";
import { readStoredSuite } from "../../suite/stored.js";
import { type Db, NOW } from "../db/database.js";
import type { SuiteTable } from "../db/tables.js";
import { json } from "../db/text.js";
import { ApiError, orNotFound } from "../http/errors.js";
import { mapPage, paged } from "../http/paging.js";
import { newId } from "../ids.js";
import { countsInTrends, linesOf, type TrendLine } from "../trends/lines.js";
import {
  type ModelResult,
  readModelResults,
  resultsByRun,
  wireModelResult,
  wireRunWith,
} from "./model-results.js";
import { rateCountsOf, shareOfPasses } from "./rates.js";
import type { ListedRun } from "./runs.js";
import { latestOnBranches, latestRuns, readBranches } from "./trends.js";

const TREND_RUNS = 20;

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

/** A suite with its latest run on any branch, and the latest runs of its main branch. */
export interface SuiteOverview {
  suite: Suite;
  totals: ListedSuite["totals"];
  latest: ListedRun | undefined;
  latestResults: ModelResult[] | undefined;
  /** Newest first. */
  recent: ListedRun[];
  lines: TrendLine[];
}

/** Five queries however long the page is, and none of them touches an iteration. */
export async function readSuiteOverviews(
  db: Db,
  projectId: string,
  query: PageQuery,
): Promise<Page<SuiteOverview>> {
  const suites = db
    .selectFrom("suites")
    .select([...SUITE_COLUMNS, "seq"])
    .where("projectId", "=", projectId);
  const page = await paged(suites, query);
  const ids = page.items.map(({ id }) => id);
  const branches = await readBranches(db, ids);
  const mains = [...branches.values()].flatMap((own) => own.slice(0, 1));
  const [newest, onMain] = [await latestRuns(db, ids), await latestOnBranches(db, mains, TREND_RUNS)];
  const runs = new Map([...newest, ...onMain].map((run) => [run.id, run]));
  const results = resultsByRun(await readModelResults(db, [...runs.values()]));
  return mapPage(page, (suite) => {
    const total = (count: keyof ListedSuite["totals"]): number =>
      sum(branches.get(suite.id)?.map((branch) => branch[count]) ?? []);
    const latest = newest.find(({ suiteId }) => suiteId === suite.id);
    const recent = onMain.filter(({ suiteId }) => suiteId === suite.id);
    return {
      ...{ suite, latest, recent, latestResults: latest && results.get(latest.id) },
      totals: { runs: total("runs"), passed: total("passed"), failed: total("failed") },
      lines: linesOf(recent.flatMap(({ id }) => results.get(id) ?? [])),
    };
  });
}

function wireLine({ model, variant, host, servers, points }: TrendLine): ListedSuite["trends"][number] {
  return {
    ...{ model: model || null, variant: variant || null, host: host || null, servers },
    branch: points[0].run.branch,
    points: points.filter(countsInTrends).map((point) => {
      const { model: _model, variant: _variant, ...figures } = wireModelResult(point);
      return { runId: point.run.id, runNumber: point.run.runNumber, ranAt: point.ranAt, ...figures };
    }),
  };
}

export async function listSuites(db: Db, projectId: string, query: PageQuery): Promise<Page<ListedSuite>> {
  const page = await readSuiteOverviews(db, projectId, query);
  return mapPage(page, ({ suite, totals, latest, latestResults, recent, lines }) => ({
    ...suite,
    latestRun: latest ? wireRunWith(latest, latestResults) : null,
    totals,
    passRateTrend: recent
      .flatMap((run) => (isDecided(run) && !limitsOf(run) ? (shareOfPasses(rateCountsOf(run)) ?? []) : []))
      .slice(0, 12)
      .reverse(),
    trends: lines.map(wireLine),
  }));
}
