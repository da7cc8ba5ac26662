import type { Insertable } from "kysely";
import type { UploadHead } from "../../cloud/wire/ingest.js";
import type { UploadFacts } from "../../cloud/wire/runs.js";
import { sha256 } from "../../core/hash.js";
import { type Db, NOW } from "../db/database.js";
import type { SuiteTable, UploadTally } from "../db/tables.js";
import { json } from "../db/text.js";
import { ApiError, orNotFound } from "../http/errors.js";
import { newId } from "../ids.js";
import { createRun } from "../store/run-writes.js";
import type { RunRow } from "../store/runs.js";
import { safe } from "./safe-text.js";
import { resumeIfSilent } from "./silence.js";
import { NO_TALLY } from "./verdict.js";

/** Who uploads, where to, and the transaction of the request. */
export interface Uploader {
  trx: Db;
  projectId: string;
  userId: string;
}

/** An uploaded run as it is now, in a transaction that has created or locked it. */
export interface HeldUpload {
  run: RunRow;
  facts: UploadFacts;
  tally: UploadTally;
}

interface Opening extends UploadHead {
  /** Of a local run's suite file. Without it the name finds the suite, among those that have no file. */
  declaredSuiteId?: string;
  runGroupId?: string;
  host?: string;
  models?: string[];
}

/** A suite that exists stays as it is, so an upload never touches a stored file. */
async function suiteFor({ trx, projectId }: Uploader, head: Opening): Promise<string> {
  const { declaredSuiteId = null, suiteName: name, suiteDescription, serverNames } = head;
  const own = trx.selectFrom("suites").select("id").where("projectId", "=", projectId);
  const named = declaredSuiteId
    ? own.where("declaredSuiteId", "=", declaredSuiteId)
    : own.where("declaredSuiteId", "is", null).where("name", "=", name);
  const found = await named.executeTakeFirst();
  if (found) return found.id;
  const suite: Insertable<SuiteTable> = {
    ...{ id: newId("suite"), projectId, declaredSuiteId, name, serverNames: json(serverNames ?? []) },
    description: suiteDescription ? safe(suiteDescription, 2000) : null,
  };
  // Another upload may be creating it.
  await trx
    .insertInto("suites")
    .values(suite)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return (await named.executeTakeFirstOrThrow()).id;
}

function factsOf({
  externalRunId,
  framework,
  tags,
  ci,
  passCriteria,
  declaredSuiteId,
}: Opening): UploadFacts {
  const { runUrl, provider, pipelineId, jobId } = ci ?? {};
  const url = runUrl && URL.canParse(runUrl) ? new URL(runUrl) : undefined;
  // Pages link to it.
  const link =
    url && /^https?:$/.test(url.protocol) && Object.assign(url, { username: "", password: "" }).href;
  return {
    externalRunId: externalRunId ?? undefined,
    framework: framework ?? undefined,
    tags: tags ?? [],
    minimumPassRate: declaredSuiteId ? undefined : (passCriteria?.minimumPassRate ?? 100),
    ci: {
      provider: provider ?? undefined,
      pipelineId: pipelineId ?? undefined,
      jobId: jobId ?? undefined,
      runUrl: link ? safe(link, 2048) : undefined,
    },
  };
}

/** Requests for one run queue here, so a retry sees all that the first attempt stored. Each is a sign of life. */
export async function lockUpload({ trx, projectId, userId }: Uploader, id: string): Promise<HeldUpload> {
  const row = trx
    .selectFrom("runs")
    .selectAll()
    .where((each) => each.and({ id, projectId }))
    .forNoKeyUpdate();
  const run = orNotFound(await row.executeTakeFirst(), "run in this project");
  if (run.createdBy !== userId) throw new ApiError("FORBIDDEN", "Another user began this run.");
  const heard = trx.updateTable("uploads").set({ heardAt: NOW }).where("runId", "=", id);
  const upload = await heard.returning(["facts", "tally"]).executeTakeFirst();
  return { ...orNotFound(upload, "uploaded run in this project"), run: await resumeIfSilent(trx, run) };
}

/** Creates an upload's run, or finds the one that this user began with the same id in the same suite. */
export async function openRun(who: Uploader, given: Opening): Promise<HeldUpload & { reused: boolean }> {
  const { trx, projectId, userId } = who;
  const serverNames = (given.serverNames ?? []).map((name) => safe(name, 512));
  const head = { ...given, serverNames };
  const facts = factsOf(head);
  const { run, deduped } = await createRun(trx, {
    projectId,
    suiteId: await suiteFor(who, head),
    runGroupId: head.runGroupId,
    source: "sdk",
    status: "running",
    createdBy: userId,
    idempotencyKey: head.externalRunId ? `upload/${sha256(head.externalRunId)}` : null,
    target: { servers: serverNames.map((name) => ({ name })), host: head.host },
    models: head.models ?? [],
    notes: head.notes ? safe(head.notes, 2000) : null,
    commitSha: head.ci?.commitSha?.trim() || null,
    branch: head.ci?.branch?.trim() || null,
    suiteSource: null,
    options: { passCriteria: { minimumPassRate: facts.minimumPassRate } },
    iterations: [],
  });
  if (deduped) return { ...(await lockUpload(who, run.id)), reused: true };
  const upload = { runId: run.id, facts: json(facts), tally: json(NO_TALLY) };
  await trx.insertInto("uploads").values(upload).execute();
  const planned = await trx
    .updateTable("runs")
    .set({ planned: head.expectedIterations ?? 0, startedAt: NOW })
    .where("id", "=", run.id)
    .returningAll()
    .executeTakeFirstOrThrow();
  return { run: planned, facts, tally: NO_TALLY, reused: false };
}
