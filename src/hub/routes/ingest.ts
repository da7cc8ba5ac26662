import * as z from "zod";
import * as wire from "../../cloud/wire/ingest.js";
import { ApiError } from "../http/errors.js";
import { type ApiRoute, type Context, PROJECT, route } from "../http/route.js";
import { convert } from "../ingest/convert.js";
import { addTranscripts, checkedReport, storeReport } from "../ingest/local-report.js";
import { lockUpload, openRun, type Uploader } from "../ingest/open.js";
import { appendResults, finalizeRun, replyFor, updateCaseCount } from "../ingest/results.js";
import { received } from "../ingest/rows.js";

const CURRENT = `${PROJECT}/eval-ingest`;
/** Of `@mcpjam/sdk` 1, which names no project. */
const FIRST = "/sdk/v1/evals";

const COMMON = {
  method: "POST",
  access: "member",
  maxBodyBytes: wire.MAX_UPLOAD_BYTES,
  // The older clients show `error`.
  errorBody: (error: ApiError): object => ({ ok: false, error: error.message, ...error.reply }),
} as const;

type Caller = Pick<Context<"member">, "hub" | "actor" | "project">;

function upload<T>({ hub, actor, project }: Caller, work: (who: Uploader) => Promise<T>): Promise<T> {
  return hub.db.transaction().execute((trx) => work({ trx, projectId: project.id, userId: actor.user.id }));
}

/** For the requests that bring a whole run. */
function uploadWhole(
  caller: Caller,
  store: (who: Uploader) => Promise<{ runId: string; reused: boolean }>,
): Promise<wire.UploadReply> {
  return upload(caller, async (who) => {
    const { runId, reused } = await store(who);
    const reply = { ...(await replyFor(who, runId)), reused };
    if (!reused) await updateCaseCount(who.trx, reply);
    return reply;
  });
}

function resultRoutes(prefix: string): ApiRoute[] {
  return [
    route({
      ...COMMON,
      path: `${prefix}/report`,
      summary: "Upload a whole run of results, and get its verdict",
      body: wire.reportRequest,
      reply: wire.uploadReply,
      handle({ body: { results, ...head }, ...caller }) {
        const rows = results.map((result, at) =>
          convert({ ...result, externalIterationId: result.externalIterationId ?? `#${at + 1}` }),
        );
        return uploadWhole(caller, async (who) => {
          const { reused, ...opened } = await openRun(who, head);
          await finalizeRun(who.trx, await appendResults(who.trx, opened, rows));
          return { runId: opened.run.id, reused };
        });
      },
    }),
    route({
      ...COMMON,
      path: `${prefix}/runs/start`,
      summary: "Begin a run whose results follow in batches",
      body: wire.startRequest,
      reply: wire.uploadReply,
      handle: ({ body, ...caller }) =>
        upload(caller, async (who) => {
          const { run, reused } = await openRun(who, body);
          return { ...(await replyFor(who, run.id)), reused };
        }),
    }),
    route({
      ...COMMON,
      path: `${prefix}/runs/iterations`,
      summary:
        "Add results to a run; those that it has already are skipped. With none, it says that the client is alive",
      body: wire.appendRequest,
      reply: wire.appendReply,
      handle({ body: { runId, results }, ...caller }) {
        const rows = results.map(convert);
        return upload(caller, async (who): Promise<wire.AppendReply> => {
          const before = await lockUpload(who, runId);
          const total = received((await appendResults(who.trx, before, rows)).run);
          const inserted = total - received(before.run);
          return { ok: true, inserted, skipped: rows.length - inserted, total };
        });
      },
    }),
    route({
      ...COMMON,
      path: `${prefix}/runs/finalize`,
      summary: "End a run of results, and get its verdict",
      body: wire.finalizeRequest,
      reply: wire.uploadReply,
      async handle({ body: { runId, expectedIterations }, ...caller }) {
        const reply = await upload(caller, async (who) => {
          await finalizeRun(who.trx, await lockUpload(who, runId), expectedIterations ?? 0);
          return replyFor(who, runId);
        });
        // After the commit: other requests lock the suite first and the run second.
        await updateCaseCount(caller.hub.db, reply);
        return reply;
      },
    }),
    route({
      ...COMMON,
      path: `${prefix}/artifacts/upload-url`,
      summary: "Always 422: the hub keeps no widget HTML, and clients go on without",
      reply: z.object({}),
      handle: () => Promise.reject(new ApiError("FEATURE_NOT_SUPPORTED", "This hub keeps no widget HTML.")),
    }),
  ];
}

export const INGEST_ROUTES: ApiRoute[] = [
  ...resultRoutes(CURRENT),
  ...resultRoutes(FIRST),
  route({
    ...COMMON,
    path: `${CURRENT}/local-report`,
    summary: "Store the report of a local run, with the decision that it has",
    body: wire.localReportRequest,
    maxBodyBytes: wire.MAX_REPORT_BYTES,
    reply: wire.uploadReply,
    handle({ body, ...caller }) {
      const report = checkedReport(body);
      return uploadWhole(caller, (who) => storeReport(who, report, body));
    },
  }),
  route({
    ...COMMON,
    path: `${CURRENT}/local-report/transcripts`,
    summary: "Add transcripts to a local run that you uploaded",
    body: wire.transcriptsRequest,
    maxBodyBytes: wire.MAX_REPORT_BYTES,
    reply: wire.transcriptsReply,
    handle: async ({ body, ...caller }) => ({
      ok: true as const,
      added: await upload(caller, (who) => addTranscripts(who, body)),
    }),
  }),
];
