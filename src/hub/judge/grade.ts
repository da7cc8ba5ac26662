import { sql } from "kysely";
import { hubInference } from "../../config/inference.js";
import type { Cost } from "../../core/cost.js";
import {
  isLasting,
  type Model,
  type ModelAnswer,
  type ModelFailure,
  type ModelRequest,
} from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";
import { resultOf, resultText } from "../../core/outcome-text.js";
import { Redactor } from "../../core/redact.js";
import { secretsInEnvironment } from "../../core/secrets.js";
import type { Entry } from "../../core/transcript.js";
import { askJudge } from "../../engine/index.js";
import { JUDGE_SYSTEM, type JudgeSettings } from "../../grading/judge.js";
import { priceOf } from "../../models/cost/prices.js";
import { WorstCase } from "../../models/cost/worst-case.js";
import { ModelPool } from "../../models/pool.js";
import { DEFAULTS } from "../../options/settings.js";
import { ApiError } from "../http/errors.js";
import type { Hub } from "../hub.js";
import { admit, billingOf, chargeFor } from "../inference/admission.js";
import { type JudgementRow, saveScore } from "../store/judgements.js";
import { getPrices } from "../store/prices.js";
import { type Spender, settleUsage } from "../store/usage.js";
import { judgeRoute, judgeSettings } from "./settings.js";

const SETUP: ModelSetup = { system: JUDGE_SYSTEM, tools: [], maxOutputTokens: DEFAULTS.maxOutputTokens };
const AT_ONCE = 8;
const HOLD_MS = 10 * 60_000;
/** These would meet every other call too. */
const OUTAGES: readonly ModelFailure["cause"][] = ["rateLimited", "unavailable"];
/** Version 0.1.0 marked a cut only by its "…", and cut no text shorter than this. */
const SHORTEST_CUT = 2000;
const CUT_NOTE =
  'Long lists, and texts that end in "…", were shortened when the transcript was stored. Do not hold what is missing against the assistant.';

function wasCut(entries: readonly Entry[]): boolean {
  const textOf = (entry: Entry): string =>
    entry.kind === "call" ? resultText(resultOf(entry.outcome)) : "text" in entry ? entry.text : "";
  const seemsCut = (text: string): boolean => text.length >= SHORTEST_CUT && text.endsWith("…");
  return entries.some((entry) => entry.omitted || seemsCut(textOf(entry)));
}

function warnedOfCuts(settings: JudgeSettings): JudgeSettings {
  const instructions = [settings.rubric?.instructions ?? [], CUT_NOTE].flat().join("\n");
  return { ...settings, rubric: { ...settings.rubric, instructions } };
}

/** One call, booked against the project's budget before it is sent. */
async function askMetered(
  { db }: Hub,
  spender: Spender,
  model: Model,
  request: ModelRequest,
): Promise<{ answer: ModelAnswer; cost?: Cost }> {
  const price = priceOf(spender.model, await getPrices(db, spender.projectId));
  const worst = price ? new WorstCase(SETUP, price).of(request.entries)() : null;
  let hold: number | undefined;
  while (hold === undefined) {
    if (request.signal.aborted) return { answer: { failure: { cause: "cancelled", message: "Stopped." } } };
    try {
      hold = await admit(db, spender, worst, HOLD_MS);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.code !== "RATE_LIMITED")
        return { answer: { failure: { cause: "billing", message: error.message } } };
    }
  }
  const answer = await model.ask(request);
  const cost = chargeFor(billingOf(answer), price, worst);
  await settleUsage(db, hold, cost);
  return { answer, cost };
}

/** Grades the iterations that are still open, storing each score at once. Resolves to why it had to stop. */
export async function grade(hub: Hub, job: JudgementRow, signal: AbortSignal): Promise<string | undefined> {
  const { db, env } = hub;
  const { id, runId, requestedBy: userId } = job;
  const run = db.selectFrom("runs").select("projectId").where("id", "=", runId);
  const { projectId } = await run.executeTakeFirstOrThrow();
  const judges = await judgeSettings(db, runId, job.options);
  const open = await db
    .selectFrom("judgeScores")
    .innerJoin("iterations", "iterations.id", "iterationId")
    .select(["iterationId", "caseId", "iterationNumber", "tableRow", "position"])
    .where((row) => row.and({ judgementId: id, value: null, reason: null }))
    .orderBy("position", "desc")
    .execute();
  const redactor = new Redactor(secretsInEnvironment(env));
  const pool = new ModelPool({ inference: hubInference(env), redactor });
  let stopped: string | undefined;

  async function gradeOne({
    iterationId,
    position,
    tableRow,
    ...which
  }: (typeof open)[number]): Promise<void> {
    const stored = db.selectFrom("transcripts").select("entries").where("iterationId", "=", iterationId);
    const judged = (await stored.executeTakeFirst())?.entries ?? [];
    const ofCase = judges.get(which.caseId);
    const settings = ofCase && { ...ofCase, ...ofCase.askedOf?.(tableRow?.id, judged) };
    const row = { judgementId: id, iterationId };
    if (!settings || judged.length === 0)
      return saveScore(db, row, { reason: "No conversation was stored." });

    const model = await pool.open(judgeRoute(settings.model), SETUP);
    // Usage rows are merged by their source, which must therefore be of one user and one model.
    const sourceId = `${id} ${userId} ${settings.model}`;
    const spender = { projectId, userId, source: "run", sourceId, model: settings.model } as const;
    const cut = wasCut(judged);
    const ask = async (entries: readonly Entry[]): Promise<ModelAnswer> => {
      const { answer, cost } = await askMetered(hub, spender, model, {
        ...{
          entries,
          signal,
          priority: position,
          timeoutMs: DEFAULTS.iterationTimeoutMs,
          mayPayAgain: () => false,
        },
        conversation: { ...which, part: "judge" },
      });
      const costUsd = sql<number>`cost_usd + ${cost ? cost.usd : 0}::float8`;
      await db.updateTable("judgements").set({ costUsd }).where("id", "=", id).execute();
      return answer;
    };
    const { score, failure } = await askJudge(
      cut ? warnedOfCuts(settings) : settings,
      judged,
      { redactor, audience: "hub" },
      ask,
    );
    if (failure && signal.aborted) return;
    if (failure && (isLasting(failure.cause) || OUTAGES.includes(failure.cause))) {
      stopped ??= score.reason;
      return;
    }
    const { value = null, passed = null, reason = null } = score;
    await saveScore(db, row, { value, passed, reason, wasCut: cut });
  }

  async function lane(): Promise<void> {
    for (let next = open.pop(); next && !stopped && !signal.aborted; next = open.pop()) await gradeOne(next);
  }
  const lanes = await Promise.allSettled(Array.from({ length: AT_ONCE }, lane));
  pool.close();
  for (const each of lanes) if (each.status === "rejected") throw each.reason;
  return stopped;
}
