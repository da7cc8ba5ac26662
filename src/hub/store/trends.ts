import { type SelectQueryBuilder, sql } from "kysely";
import type { Page, PageQuery } from "../../cloud/wire/common.js";
import type { Db } from "../db/database.js";
import type { Tables } from "../db/tables.js";
import { paged } from "../http/paging.js";
import { rateCountsOf } from "./rates.js";
import type { ListedRun, RunRow } from "./runs.js";

type Runs = SelectQueryBuilder<Tables, "runs", RunRow>;

export interface RunFilter {
  branch?: string | undefined;
  model?: string | undefined;
}

/** What a run measured, in all or under one of its models. The counts are those of its pass rate. */
export interface Measures extends Pick<RunRow, "passed" | "failed" | "costUsd" | "p95DurationMs"> {
  run: ListedRun;
}

type ModelMeasures = Measures & { model: string };

export function measuresOf(run: ListedRun): Measures {
  return { ...run, ...rateCountsOf(run), run };
}

function runsOf(db: Db, suiteId: string): Runs {
  return db.selectFrom("runs").selectAll("runs").where("suiteId", "=", suiteId);
}

/** Newest first. */
export async function suiteRuns(
  db: Db,
  suiteId: string,
  { branch, model, ...page }: RunFilter & PageQuery,
): Promise<Page<ListedRun>> {
  let runs = runsOf(db, suiteId);
  if (branch !== undefined) runs = runs.where("branch", "=", branch);
  if (model !== undefined)
    runs = runs.where(
      sql<boolean>`case when completed_at is null
        then exists (select from iterations where run_id = runs.id and model = ${model})
        else exists (select from run_models where run_id = runs.id and model = ${model}) end`,
    );
  return paged(runs, page, "desc");
}

/** Runs with a verdict to compare one with, newest first: its nearest on either side, and the latest. */
export async function comparableRuns(db: Db, { suiteId, seq, id }: RunRow): Promise<ListedRun[]> {
  const decided = runsOf(db, suiteId).where("result", "in", ["passed", "failed"]).where("id", "!=", id);
  const [later, earlier] = await Promise.all([
    decided.where("seq", ">", seq).orderBy("seq", "desc").limit(10).execute(),
    decided.where("seq", "<", seq).orderBy("seq", "desc").limit(40).execute(),
  ]);
  return [...later, ...earlier];
}

/** The measures of each run that has ended, under each of its models. */
export async function measuresByModel(db: Db, runs: ListedRun[]): Promise<ModelMeasures[]> {
  if (runs.length === 0) return [];
  const ids = runs.map(({ id }) => id);
  const rows = await db.selectFrom("runModels").selectAll().where("runId", "in", ids).execute();
  return runs.flatMap((run): ModelMeasures[] => {
    const own = rows.filter(({ runId, model }) => runId === run.id && run.models.includes(model));
    // A suite file's only model also answers for its cases that call none, and for the cost of its judge.
    const whole = run.models.length === 1 && run.verdictPolicyVersion !== null;
    return whole
      ? run.models.map((model) => ({ ...measuresOf(run), model }))
      : own.map((row) => ({ ...row, run }));
  });
}
