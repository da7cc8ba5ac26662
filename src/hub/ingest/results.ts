import { type Selectable, sql } from "kysely";
import { type AppendReply, MAX_RUN_RESULTS, type UploadReply } from "../../cloud/wire/ingest.js";
import { isDecided, isLive } from "../../cloud/wire/runs.js";
import { cut } from "../../core/text.js";
import { UNKNOWN_MODEL } from "../../record/without-file.js";
import { outcomeOf } from "../../report/outcomes.js";
import { type Db, NOW } from "../db/database.js";
import type { UploadTable } from "../db/tables.js";
import { json } from "../db/text.js";
import { ApiError, invalid, orNotFound } from "../http/errors.js";
import { p95Of } from "../store/run-sums.js";
import { abandonRun } from "../store/run-writes.js";
import type { RunRow } from "../store/runs.js";
import { getRun } from "../store/whole-run.js";
import type { Converted } from "./convert.js";
import type { Uploader } from "./open.js";
import { idOfExternal, insertIterations, received } from "./rows.js";
import { resumeIfSilent } from "./silence.js";
import { decideUpload, tallied } from "./verdict.js";

const MAX_MODELS = 100;
const NEW_ID = "Give each run its own externalRunId, or leave it out.";

interface Locked {
  run: RunRow;
  upload: Selectable<UploadTable>;
}

/** Requests for one run queue here, so a retry sees all that the first attempt stored. Each is a sign of life. */
export async function lockUpload({ trx, projectId, userId }: Uploader, id: string): Promise<Locked> {
  const row = trx
    .selectFrom("runs")
    .selectAll()
    .where((each) => each.and({ id, projectId }))
    .forNoKeyUpdate();
  const run = orNotFound(await row.executeTakeFirst(), "run in this project");
  if (run.createdBy !== userId) throw new ApiError("FORBIDDEN", "Another user began this run.");
  const heard = trx.updateTable("uploads").set({ heardAt: NOW }).where("runId", "=", id).returningAll();
  const upload = await heard.executeTakeFirst();
  return { run: await resumeIfSilent(trx, run), upload: orNotFound(upload, "uploaded run in this project") };
}

/** Those that the run does not have yet. Dropping a different result as a retry could hide a failure. */
async function withoutRepeats(trx: Db, run: RunRow, rows: Converted[]): Promise<Converted[]> {
  const idOf = ({ externalId }: Converted): string | undefined =>
    externalId && idOfExternal(run.id, externalId);
  const ids = rows.flatMap((row) => idOf(row) ?? []);
  const query = trx.selectFrom("iterations").select(["id", "caseId", "outcome"]).where("id", "in", ids);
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

export async function appendResults(who: Uploader, runId: string, rows: Converted[]): Promise<AppendReply> {
  const { trx } = who;
  const { run, upload } = await lockUpload(who, runId);
  const fresh = await withoutRepeats(trx, run, rows);
  const total = received(run) + fresh.length;
  const reply = { ok: true, inserted: fresh.length, skipped: rows.length - fresh.length, total } as const;
  if (fresh.length === 0) return reply;
  if (!isLive(run.status))
    throw new ApiError("CONFLICT", `The run has ended, and takes no more results. ${NEW_ID}`);
  if (total > MAX_RUN_RESULTS) throw invalid("A run holds at most a million results. Split it.");
  await insertIterations(trx, run, fresh);
  const named = fresh.map(({ model }) => model).filter((model) => model !== UNKNOWN_MODEL);
  const models = [...new Set([...run.models, ...named])].slice(0, MAX_MODELS);
  if (models.length > run.models.length)
    await trx
      .updateTable("runs")
      .set({ models: json(models) })
      .where("id", "=", runId)
      .execute();
  const tally = json(tallied(upload.tally, fresh));
  await trx.updateTable("uploads").set({ tally }).where("runId", "=", runId).execute();
  return reply;
}

/** Decides a run by its pass rate and ends it. One that has ended stays as it is. */
export async function finalizeRun(who: Uploader, runId: string, expected = 0): Promise<void> {
  const { trx } = who;
  const { run, upload } = await lockUpload(who, runId);
  if (!isLive(run.status)) return;
  const { tally, facts } = upload;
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
  const { suiteId, status, result, summary, issues, error } = await getRun(trx, projectId, runId);
  const { total, passed, failed, passRate, unmeasured } = summary;
  const counts = { total, passed, failed, passRate: passRate ?? 0, unmeasured };
  const reply = { ok: true, projectId, suiteId, runId, summary: counts } as const;
  if (isLive(status)) return { ...reply, status: "running" };
  return {
    ...reply,
    status: status === "completed" ? "completed" : "failed",
    result: result ?? "inconclusive",
    reason: isDecided({ result }) ? undefined : (error?.message ?? issues?.[0]?.message),
  };
}
