import type { Selectable } from "kysely";
import type { Page } from "../../cloud/wire/common.js";
import { isLive, type Run } from "../../cloud/wire/runs.js";
import { groupsByKey } from "../../core/lists.js";
import type { Db } from "../db/database.js";
import type { RunModelTable } from "../db/trend-tables.js";
import { mapPage } from "../http/paging.js";
import type { ModelSummary } from "../trends/report-results.js";
import { readDetails } from "./details.js";
import { shareOfPasses } from "./rates.js";
import { sumUpRun } from "./run-sums.js";
import { type ListedRun, wireRun } from "./runs.js";

/** A run that has ended, under one model and variant. */
export interface ModelResult extends ModelSummary {
  run: ListedRun;
  ranAt: number;
}

const FIGURES = [
  "runId",
  "model",
  "variant",
  "ranAt",
  "result",
  "passed",
  "failed",
  "unmeasured",
  "costUsd",
  "p95DurationMs",
  "setup",
] as const;
type Row = Pick<Selectable<RunModelTable>, (typeof FIGURES)[number]> & Partial<Pick<ModelSummary, "cases">>;

/** For a run that an earlier version stored. */
async function sumUpAgain(db: Db, runId: string): Promise<void> {
  const work = async (trx: Db): Promise<void> => {
    const locked = trx.selectFrom("runs").selectAll().where("id", "=", runId).forNoKeyUpdate();
    const run = await locked.executeTakeFirst();
    if (run) await sumUpRun(trx, run, (await readDetails(trx, runId, "report")).report);
  };
  await (db.isTransaction ? work(db) : db.transaction().execute(work));
}

/** A run that ended before it had any result still shows on the lines of its models. */
function emptyResults(run: ListedRun): ModelResult[] {
  const nothing = { passed: 0, failed: 0, unmeasured: 0, costUsd: null, p95DurationMs: null };
  return run.models.map((model) => ({
    ...{ run, model, variant: "", ranAt: run.ranAt, result: null, setup: {}, cases: [] },
    ...nothing,
  }));
}

/** Of those of the runs that have ended, in their order. `cases` is empty unless it is asked for. */
export async function readModelResults(
  db: Db,
  runs: readonly ListedRun[],
  { withCases = false } = {},
): Promise<ModelResult[]> {
  const ended = runs.filter(({ status }) => !isLive(status));
  if (ended.length === 0) return [];
  const ids = ended.map(({ id }) => id);
  const query = db
    .selectFrom("runModels")
    .select(FIGURES)
    .$if(withCases, (figures) => figures.select("cases"))
    .where(({ eb, fn, val }) => eb("runId", "=", fn.any(val(ids))))
    .orderBy("variant")
    .orderBy("model");
  let rows: Row[] = await query.execute();
  const stale = new Set(rows.flatMap(({ runId, ranAt }) => (ranAt === null ? runId : [])));
  for (const runId of stale) await sumUpAgain(db, runId);
  if (stale.size > 0) rows = await query.execute();
  const byRun = groupsByKey(rows, ({ runId }) => runId);
  return ended.flatMap(
    (run) =>
      byRun.get(run.id)?.map(({ runId: _runId, cases = [], ...rest }) => ({
        ...{ ...rest, run, cases },
        ranAt: run.ranAt,
      })) ?? emptyResults(run),
  );
}

export function resultsByRun(results: readonly ModelResult[]): Map<string, ModelResult[]> {
  return groupsByKey(results, ({ run }) => run.id);
}

export function wireModelResult(own: ModelResult): NonNullable<Run["byModel"]>[number] {
  const { model, variant, result, passed, failed, unmeasured, costUsd, p95DurationMs } = own;
  return {
    ...{ model: model || null, variant: variant || null, result, passed, failed, unmeasured },
    ...{ passRate: shareOfPasses(own), costUsd, p95DurationMs },
  };
}

/** A run as the API gives it, with its figures under each model. */
export function wireRunWith(run: ListedRun, results: readonly ModelResult[] | undefined): Run {
  return { ...wireRun(run), byModel: results?.map(wireModelResult) };
}

export async function readWirePage(db: Db, page: Page<ListedRun>): Promise<Page<Run>> {
  const results = resultsByRun(await readModelResults(db, page.items));
  return mapPage(page, (run) => wireRunWith(run, results.get(run.id)));
}
