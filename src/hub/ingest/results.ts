import { sql } from "kysely";
import { MAX_RUN_RESULTS, type UploadReply } from "../../cloud/wire/ingest.js";
import { isDecided, isLive } from "../../cloud/wire/runs.js";
import { cut } from "../../core/text.js";
import { UNKNOWN_MODEL } from "../../record/without-file.js";
import { outcomeOf } from "../../report/outcomes.js";
import { type Db, NOW } from "../db/database.js";
import { json } from "../db/text.js";
import { ApiError, invalid } from "../http/errors.js";
import { readDetails } from "../store/details.js";
import { p95Of } from "../store/run-sums.js";
import { abandonRun } from "../store/run-writes.js";
import { getRunRow, type RunRow, wireRun } from "../store/runs.js";
import type { Converted } from "./convert.js";
import type { HeldUpload, Uploader } from "./open.js";
import { idOfExternal, insertIterations, received } from "./rows.js";
import { decideUpload, tallied } from "./verdict.js";

const MAX_MODELS = 100;
const NEW_ID = "Give each run its own externalRunId, or leave it out.";

/** Those that the run does not have yet. Dropping a different result as a retry could hide a failure. */
async function withoutRepeats(trx: Db, run: RunRow, rows: Converted[]): Promise<Converted[]> {
  const idOf = ({ externalId }: Converted): string | undefined =>
    externalId && idOfExternal(run.id, externalId);
  const ids = rows.flatMap((row) => idOf(row) ?? []);
  const query = trx
    .selectFrom("iterations")
    .select(["id", "caseId", "outcome"])
    .where(({ eb, fn, val }) => eb("id", "=", fn.any(val(ids))));
  const stored = ids.length > 0 && received(run) > 0 ? await query.execute() : [];
  const known = new Map(stored.map(({ id, caseId, outcome }) => [id, `${caseId} ${outcome}`]));
  return rows.filter((row) => {
    const id = idOf(row);
    if (!id) return true;
    const [earlier, mark] = [known.get(id), `${row.caseId} ${outcomeOf(row.result)}`];
    known.set(id, mark);
    if (earlier === undefined) return true;
    if (earlier === mark) return false;
    const message = `The run has another result under the externalIterationId of "${cut(row.title, 100)}".`;
    throw new ApiError(
      "CONFLICT",
      `${message} Give each result its own, and each run its own externalRunId.`,
    );
  });
}

/** Adds the results that the run does not have yet, and gives the upload with them. */
export async function appendResults(trx: Db, upload: HeldUpload, rows: Converted[]): Promise<HeldUpload> {
  const { run } = upload;
  const fresh = await withoutRepeats(trx, run, rows);
  if (fresh.length === 0) return upload;
  if (!isLive(run.status))
    throw new ApiError("CONFLICT", `The run has ended, and takes no more results. ${NEW_ID}`);
  if (received(run) + fresh.length > MAX_RUN_RESULTS)
    throw invalid("A run holds at most a million results. Split it.");
  const named = fresh.map(({ model }) => model).filter((model) => model !== UNKNOWN_MODEL);
  const models = [...new Set([...run.models, ...named])].slice(0, MAX_MODELS);
  if (models.length > run.models.length)
    await trx
      .updateTable("runs")
      .set({ models: json(models) })
      .where("id", "=", run.id)
      .execute();
  const tally = tallied(upload.tally, fresh);
  await trx
    .updateTable("uploads")
    .set({ tally: json(tally) })
    .where("runId", "=", run.id)
    .execute();
  return { ...upload, tally, run: await insertIterations(trx, run, fresh) };
}

/** Decides a run by its pass rate and ends it. One that has ended stays as it is. */
export async function finalizeRun(trx: Db, { run, facts, tally }: HeldUpload, expected = 0): Promise<void> {
  if (!isLive(run.status)) return;
  const runId = run.id;
  const planned = Math.max(run.planned, expected);
  const counts = { ...tally, passed: run.passed, failed: run.failed, missing: planned - received(run) };
  const { result, issues } = decideUpload(counts, facts.minimumPassRate ?? 100);
  const scored = tally.unscored === 0 && run.passed + run.failed > 0;
  await trx
    .updateTable("runs")
    .set({
      result,
      planned,
      scoreIntegrity: tally.contradicted > 0 ? "invalid" : scored ? "valid" : null,
      costUsd: tally.usd ?? null,
      durationMs: tally.durationMs || null,
      p95DurationMs: p95Of(runId),
    })
    .where("id", "=", runId)
    .execute();
  // It is how any run ends that stores no report.
  await abandonRun(trx, runId, "completed");
  if (issues.length === 0) return;
  await trx
    .updateTable("runDetails")
    .set({ issues: json(issues) })
    .where("runId", "=", runId)
    .execute();
}

/** A suite without a file has the cases of its latest upload. */
export async function updateCaseCount(db: Db, { suiteId, runId }: UploadReply): Promise<void> {
  const cases = sql<number>`(select count(distinct case_id) from iterations where run_id = ${runId})`;
  await db
    .updateTable("suites")
    .set({ cases, enabledCases: cases, updatedAt: NOW })
    .where("id", "=", suiteId)
    .where("source", "is", null)
    .execute();
}

export async function replyFor({ trx, projectId }: Uploader, runId: string): Promise<UploadReply> {
  const { suiteId, status, result, summary, error } = wireRun(await getRunRow(trx, projectId, runId));
  const { total, passed, failed, passRate, unmeasured } = summary;
  const counts = { total, passed, failed, passRate: passRate ?? 0, unmeasured };
  const reply = { ok: true, projectId, suiteId, runId, summary: counts } as const;
  if (isLive(status)) return { ...reply, status: "running" };
  const cause = isDecided({ result })
    ? undefined
    : (error ?? (await readDetails(trx, runId, "issues")).issues?.[0]);
  return {
    ...reply,
    status: status === "completed" ? "completed" : "failed",
    result: result ?? "inconclusive",
    reason: cause?.message,
  };
}
