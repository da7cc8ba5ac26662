import { type RawBuilder, sql } from "kysely";
import type { DecisionVerdict } from "../../core/decision.js";
import { sha256 } from "../../core/hash.js";
import { groupsByKey, sum } from "../../core/lists.js";
import type { LocalRunReport } from "../../core/result.js";
import { UNKNOWN_MODEL } from "../../record/without-file.js";
import { pooledVerdict } from "../../verdict/run-verdict.js";
import { batchesOf, type Db } from "../db/database.js";
import type { UploadTally } from "../db/tables.js";
import { json } from "../db/text.js";
import type { CaseCounts } from "../db/trend-tables.js";
import { HASH_LENGTH, type ModelSummary, summariesOfReport } from "../trends/report-results.js";
import type { ListedRun } from "./runs.js";

const MEASURED = sql`filter (where outcome in ('passed', 'failed'))`;
/** Null unless all measured iterations were timed, as in a gate. */
const P95 = sql`case when every(duration_ms is not null) ${MEASURED}
  then percentile_cont(0.95) within group (order by duration_ms) ${MEASURED} end`;
const CALLED = sql`filter (where (cost->>'calls')::float8 > 0)`;
/** Null when no model was called, or a price is unknown. */
const COST = sql`case when every(cost->>'usd' is not null) ${CALLED} then sum((cost->>'usd')::float8) ${CALLED} end`;
const COUNTS = sql`count(*) filter (where outcome = 'passed') as passed, count(*) filter (where outcome = 'failed') as failed,
  count(*) filter (where outcome = 'unmeasured') as unmeasured,
  count(*) filter (where outcome = 'unmeasured' and status <> 'skipped') as lost`;

/** An upload of more results than these has no history of its cases, as it has no report. */
const MAX_RESULTS = 50_000;

type Counts = Record<"passed" | "failed" | "unmeasured" | "lost", number> & { model: string };

export function p95Of(runId: string): RawBuilder<number | null> {
  return sql`(select ${P95} from iterations where run_id = ${runId})`;
}

/** The tally does not say whose results were lost without an excuse, so any model's may have been. */
function uploadResult(
  { passed, failed, lost }: Counts,
  neverSent: number,
  { open, bearable = 0, contradicted }: UploadTally,
  minPassRate: number,
): DecisionVerdict | null {
  const own = Math.min(lost, open);
  const verdict = pooledVerdict({ minPassRate, passed, measured: passed + failed, lost: own + neverSent });
  const barred = neverSent > 0 || contradicted > 0 || (own > 0 && open > bearable);
  return verdict === "failed" || (verdict === "passed" && !barred) ? verdict : null;
}

/** For a run without a report: uploaded results, or a hosted run that broke off, whose cases decide nothing. */
async function readSummaries(trx: Db, run: ListedRun): Promise<ModelSummary[]> {
  const own = sql`from iterations where run_id = ${run.id}`;
  const { rows: models } = await sql<Counts & Pick<ModelSummary, "costUsd" | "p95DurationMs">>`
    select model, ${COUNTS}, ${P95} as p95_duration_ms, ${COST} as cost_usd ${own} group by model`.execute(
    trx,
  );
  const upload = await trx
    .selectFrom("uploads")
    .select(["facts", "tally"])
    .where("runId", "=", run.id)
    .executeTakeFirst();
  const { rows: cases } =
    run.planned > MAX_RESULTS
      ? { rows: [] }
      : await sql<Counts & { id: string; definition: string | null }>`
          select model, case_id as id, ${COUNTS}, min(definition::text collate "C") as definition
          ${own} group by model, case_id`.execute(trx);
  const casesOf = groupsByKey(cases, ({ model }) => model);
  const minPassRate = (upload?.facts.minimumPassRate ?? 100) / 100;
  const neverSent =
    run.planned - sum(models.map(({ passed, failed, unmeasured }) => passed + failed + unmeasured));
  const caseCounts = ({ id, passed, failed, lost, definition }: (typeof cases)[number]): CaseCounts => {
    const whole = passed > 0 && (lost === 0 || upload?.tally.open === 0);
    const outcome = failed > 0 ? "failed" : whole ? "passed" : "unmeasured";
    return {
      ...{ id, passed, failed, threshold: 1, hash: sha256(definition ?? "").slice(0, HASH_LENGTH) },
      outcome: upload && run.status === "completed" ? outcome : "unmeasured",
    };
  };
  return models.flatMap((row): ModelSummary | [] => {
    const { lost: _lost, model, ...figures } = row;
    // A hosted case that asks no model is stored under the suite's.
    if (!upload && !run.models.includes(model)) return [];
    return {
      ...figures,
      model: model === UNKNOWN_MODEL ? "" : model,
      variant: "",
      result:
        upload && run.status === "completed" ? uploadResult(row, neverSent, upload.tally, minPassRate) : null,
      setup: upload ? { minPassRate } : {},
      cases: casesOf.get(model)?.map(caseCounts) ?? [],
    };
  });
}

/** Sums a run up as it ends, so that no page of many runs has to read their iterations or reports. */
export async function sumUpRun(trx: Db, run: ListedRun, report?: LocalRunReport | null): Promise<void> {
  const summaries = report ? summariesOfReport(report) : await readSummaries(trx, run);
  const [sole, other] = summaries.filter(({ variant }) => !variant);
  // Its cost includes the calls that were discarded.
  if (sole && !other) Object.assign(sole, { result: run.result, costUsd: run.costUsd ?? sole.costUsd });
  await trx.deleteFrom("runModels").where("runId", "=", run.id).execute();
  for (const batch of batchesOf(summaries)) {
    const rows = batch.map(({ setup, cases, ...rest }) => ({
      ...{ ...rest, runId: run.id, ranAt: run.ranAt },
      setup: json(setup),
      cases: json(cases),
    }));
    await trx
      .insertInto("runModels")
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}
