import { setTimeout as sleep } from "node:timers/promises";
import { judgeReceipt, judgeRequest } from "../../cloud/wire/judge.js";
import * as wire from "../../cloud/wire/launch.js";
import { isLive, type RunTarget, run as wireRunSchema } from "../../cloud/wire/runs.js";
import { toJson } from "../../core/exact-json.js";
import { sha256 } from "../../core/hash.js";
import { ApiError, invalid } from "../http/errors.js";
import { type ApiRoute, PROJECT, RUN, route } from "../http/route.js";
import { newId } from "../ids.js";
import { requestJudgement } from "../judge/request.js";
import { getRunRow } from "../store/runs.js";
import { getRun } from "../store/whole-run.js";
import { type LaunchOutcome, launchRuns } from "../worker/launch.js";
import { cancelRun } from "../worker/lifecycle.js";

/** Room for the longest list of case ids. */
const MAX_LAUNCH_BYTES = 1024 * 1024;
/** A cancel waits this long for the worker to stop, so that its reply can show the run as it ended. */
const CANCEL_WAIT_MS = 3000;

function keyOf(request: Request, inBody: string | undefined): string | undefined {
  const key = request.headers.get(wire.IDEMPOTENCY_HEADER) ?? inBody;
  if (key === undefined || wire.idempotencyKey.safeParse(key).success) return key;
  throw invalid("The Idempotency-Key header must have 1 to 256 characters.");
}

/** What both kinds of launch say of a run. */
function started({
  run,
  deduped,
}: Exclude<LaunchOutcome, ApiError>): RunTarget & { runId: string; deduped?: true } {
  return { runId: run.id, ...run.target, ...(deduped && { deduped }) };
}

function receiptOf(launched: LaunchOutcome): wire.TargetReceipt {
  if (launched instanceof ApiError)
    return { status: "failed", error: { code: launched.code, message: launched.message } };
  return { status: "started", runStatus: launched.run.status, ...started(launched) };
}

export const LAUNCH_ROUTES: ApiRoute[] = [
  route({
    method: "POST",
    path: `${PROJECT}/eval-runs`,
    summary: "Launch a run of a suite",
    access: "member",
    body: wire.launchRunRequest,
    maxBodyBytes: MAX_LAUNCH_BYTES,
    reply: wire.launchRunReply,
    status: 202,
    async handle({ hub, actor, project, request, body: { serverIds, namedHostId, ...options } }) {
      const targets = [{ serverIds, namedHostId, idempotencyKey: keyOf(request, options.idempotencyKey) }];
      const [launched] = await launchRuns(hub, {
        ...options,
        projectId: project.id,
        createdBy: actor.user.id,
        targets,
      });
      if (!launched || launched instanceof ApiError) throw launched;
      return { ...started(launched), suiteId: launched.run.suiteId, status: launched.run.status };
    },
  }),
  route({
    method: "POST",
    path: `${PROJECT}/eval-run-groups`,
    summary: "Launch a run of a suite for each of several targets",
    access: "member",
    body: wire.launchGroupRequest,
    maxBodyBytes: MAX_LAUNCH_BYTES,
    reply: wire.launchGroupReply,
    status: 202,
    async handle({ hub, actor, project, request, body }) {
      const key = keyOf(request, body.idempotencyKey);
      const createdBy = actor.user.id;
      const runGroupId = key
        ? `group_${sha256(toJson([body.suiteId, createdBy, key])).slice(0, 24)}`
        : newId("group");
      const targets = body.targets.map((target, index) => ({
        ...target,
        idempotencyKey: key && `${runGroupId}/${index}`,
      }));
      const launched = await launchRuns(hub, {
        ...body,
        projectId: project.id,
        createdBy,
        runGroupId,
        targets,
      });
      const failedCount = launched.filter((each) => each instanceof ApiError).length;
      return {
        runGroupId,
        outcome: failedCount === 0 ? ("started" as const) : ("partial" as const),
        startedCount: launched.length - failedCount,
        failedCount,
        targets: launched.map(receiptOf),
      };
    },
  }),
  route({
    method: "POST",
    path: `${RUN}/cancel`,
    summary: "Cancel a run and keep what it has measured; 409 if it ended otherwise",
    access: "member",
    reply: wireRunSchema,
    async handle({ hub, project, params }) {
      const { id } = await getRunRow(hub.db, project.id, params.runId);
      const deadline = performance.now() + CANCEL_WAIT_MS;
      await cancelRun(hub, id, CANCEL_WAIT_MS);
      let run = await getRun(hub.db, project.id, id);
      while (isLive(run.status) && performance.now() < deadline) {
        await sleep(50);
        run = await getRun(hub.db, project.id, id);
      }
      if (isLive(run.status) || run.status === "cancelled") return run;
      throw new ApiError("CONFLICT", `The run has already ended: it is ${run.status}.`, {
        status: run.status,
      });
    },
  }),
  route({
    method: "POST",
    path: `${RUN}/judge`,
    summary: "Have the judge grade a finished run's stored transcripts; the outcome is the run's `judges`",
    access: "member",
    body: judgeRequest,
    reply: judgeReceipt,
    status: 202,
    async handle({ hub, actor, project, params, body }) {
      const run = await getRunRow(hub.db, project.id, params.runId);
      await requestJudgement(hub, run, actor.user.id, body);
      return { runId: run.id, projectId: project.id, status: "pending" as const };
    },
  }),
];
