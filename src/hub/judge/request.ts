import type { JudgeRequest } from "../../cloud/wire/judge.js";
import { isLive } from "../../cloud/wire/runs.js";
import { hubInference } from "../../config/inference.js";
import { messageOf, RunError } from "../../core/errors.js";
import { JUDGE_SCORER_ID } from "../../core/scores.js";
import type { JudgeSettings } from "../../grading/judge.js";
import { requireCredentials } from "../../models/credentials.js";
import { batchesOf, type Db, NOW } from "../db/database.js";
import { json } from "../db/text.js";
import { ApiError } from "../http/errors.js";
import type { Hub } from "../hub.js";
import { newId } from "../ids.js";
import { checkModels } from "../inference/admission.js";
import { JUDGE_JOB } from "../jobs.js";
import { gradable, type JudgementRow, readJudgementRow } from "../store/judgements.js";
import type { RunRow } from "../store/runs.js";
import { type JudgeOptions, judgeRoute, judgeSettings } from "./settings.js";

interface Work {
  iterationIds: string[];
  judges: JudgeSettings[];
  /** The judge scored all of them while the run was under way. */
  gradedInRun: boolean;
}

function refuse(reason: string, message: string, code: ApiError["code"] = "CONFLICT"): never {
  throw new ApiError(code, message, { reason });
}

async function countWork(db: Db, runId: string, options: JudgeOptions): Promise<Work> {
  const all = await gradable(db, runId).select(["id", "caseId", "result"]).execute();
  if (all.length === 0)
    refuse("NOTHING_TO_JUDGE", "The run has no stored transcript of a finished iteration.");
  const settings = await judgeSettings(db, runId, options).catch((error: unknown) => {
    if (!(error instanceof RunError)) throw error;
    const fix = options.model ? "" : " Name the judge's model with --judge-model.";
    return refuse(error.code, error.message + fix, "VALIDATION_ERROR");
  });
  const rows = all.filter(({ caseId }) => settings.has(caseId));
  if (rows.length === 0)
    refuse("JUDGE_DISABLED", "The run's suite turns the judge off. Add --enable to grade it anyway.");
  return {
    iterationIds: rows.map(({ id }) => id),
    judges: rows.flatMap(({ caseId }) => settings.get(caseId) ?? []),
    gradedInRun: rows.every(({ result }) =>
      result?.scores.some(({ scorerId, status }) => scorerId === JUDGE_SCORER_ID && status === "scored"),
    ),
  };
}

function checkKeys({ env }: Hub, models: string[]): void {
  for (const model of models) {
    try {
      requireCredentials(judgeRoute(model), hubInference(env));
    } catch (error) {
      const message = `The hub cannot call ${model}. Choose another with --judge-model. On the hub: ${messageOf(error)}`;
      refuse("JUDGE_MODEL_UNAVAILABLE", message, "FEATURE_NOT_SUPPORTED");
    }
  }
}

/** Has the judge go on with the iterations that lack a score, so that none is paid for twice. */
async function resume(trx: Db, { id }: JudgementRow, requestedBy: string): Promise<void> {
  const { numUpdatedRows } = await trx
    .updateTable("judgeScores")
    .set({ reason: null })
    .where("judgementId", "=", id)
    .where("value", "is", null)
    .executeTakeFirstOrThrow();
  if (!numUpdatedRows) alreadyGraded();
  await trx
    .updateTable("judgements")
    .set({ status: "pending", error: null, completedAt: null, requestedBy, requestedAt: NOW })
    .where("id", "=", id)
    .execute();
}

function alreadyGraded(): never {
  return refuse("ALREADY_JUDGED", "The judge has graded this run. Add --force to grade it again.");
}

/** Stores the request and its job. Asking again for what is under way changes nothing. */
export async function requestJudgement(
  hub: Hub,
  { id: runId, projectId, status }: RunRow,
  requestedBy: string,
  { force, enable = false, model, threshold }: JudgeRequest,
): Promise<void> {
  if (isLive(status)) refuse("RUN_NOT_FINISHED", "The run has not finished. Wait for it.");
  const options = { enable, model, threshold };
  const { iterationIds, judges, gradedInRun } = await countWork(hub.db, runId, options);
  const models = [...new Set(judges.map((judge) => judge.model))];

  await hub.db.transaction().execute(async (trx) => {
    await trx.selectFrom("runs").select("id").where("id", "=", runId).forNoKeyUpdate().execute();
    const earlier = await readJudgementRow(trx, runId);
    const same = earlier !== undefined && json(earlier.options) === json(options);
    if (earlier?.status === "pending") {
      if (same) return;
      refuse("JUDGE_UNDER_WAY", "The judge is grading this run with other settings. Wait for it.");
    }
    checkKeys(hub, models);
    await checkModels(trx, projectId, models);
    if (same && !force) {
      await resume(trx, earlier, requestedBy);
      return hub.queue.send(trx, JUDGE_JOB, { id: earlier.id });
    }
    if (!force && (earlier ? earlier.status === "completed" : gradedInRun)) alreadyGraded();
    const id = newId("jdg");
    const used = { modelUsed: models.join(", "), threshold: judges[0]?.threshold ?? 0 };
    await trx.deleteFrom("judgements").where("runId", "=", runId).execute();
    await trx
      .insertInto("judgements")
      .values({ id, runId, options: json(options), requestedBy, ...used })
      .execute();
    const rows = iterationIds.map((iterationId) => ({ judgementId: id, iterationId }));
    for (const batch of batchesOf(rows)) await trx.insertInto("judgeScores").values(batch).execute();
    await hub.queue.send(trx, JUDGE_JOB, { id });
  });
  hub.queue.wake(JUDGE_JOB);
}
