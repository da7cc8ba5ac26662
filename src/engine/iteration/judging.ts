import type { Audience } from "../../core/errors.js";
import type { ModelAnswer, ModelFailure } from "../../core/model.js";
import type { Redactor } from "../../core/redact.js";
import type { Score } from "../../core/scores.js";
import type { Entry } from "../../core/transcript.js";
import { type JudgeSettings, judgePrompt, judgeUnavailable, readJudgeReply } from "../../grading/judge.js";
import { CANCELLED, type Interruption } from "../../record/record.js";
import type { Job } from "../schedule/jobs.js";
import { conversationOf } from "../schedule/scheduler.js";
import type { RunContext } from "../setup/context.js";
import { outOfBudget } from "./interruptions.js";

export interface JudgeResult {
  score: Score;
  /** The judge's own conversation. */
  entries: Entry[];
  failure?: ModelFailure;
}

/** What the judge said, if that gave a score. */
export function judgeReplyOf({ score, entries }: JudgeResult): string | undefined {
  const reply = entries.at(-1);
  return score.status === "scored" && reply?.kind === "reply" ? reply.text : undefined;
}

/** Set when the run stopped while the judge was asked. */
export function stoppedBy({ failure }: JudgeResult): Interruption | undefined {
  if (failure?.cause === "budget") return { status: "cancelled", error: failure.message };
  return failure?.cause === "cancelled" ? CANCELLED : undefined;
}

/** Asks the case's judge, if it has one, about a finished conversation. */
export async function judge(
  context: Pick<RunContext, "plan" | "redactor" | "judges" | "unpriced">,
  job: Job,
  judged: readonly Entry[],
  signal: AbortSignal,
): Promise<JudgeResult | undefined> {
  const { redactor } = context;
  const { settings } = job.plan.judge ?? {};
  const open = settings && context.judges.get(settings.model);
  if (!settings || !open) return undefined;
  return askJudge(settings, judged, { redactor, audience: context.plan.settings.audience }, (entries) =>
    open.model.ask({
      conversation: conversationOf(job, "judge"),
      entries,
      judged: { entries: judged, promptFor: (each) => judgePrompt(settings, each, redactor) },
      priority: job.order,
      timeoutMs: context.plan.settings.iterationTimeoutMs,
      signal,
      onUnpriced: () => context.unpriced.calls++,
    }),
  );
}

/** `ask` reaches a model that was opened with `JUDGE_SYSTEM`. */
export async function askJudge(
  settings: JudgeSettings,
  judged: readonly Entry[],
  { redactor, audience }: { redactor: Redactor; audience: Audience },
  ask: (entries: readonly Entry[]) => Promise<ModelAnswer>,
): Promise<JudgeResult> {
  const entries: Entry[] = [{ kind: "prompt", step: 0, text: judgePrompt(settings, judged, redactor) }];
  const { reply, failure } = await ask(entries);
  if (failure) return { score: judgeUnavailable(settings, redactor.text(failure.message)), entries, failure };
  const replied: Entry[] = [...entries, { kind: "reply", step: 0, ...reply }];
  const score =
    reply.finish === "stop"
      ? readJudgeReply(settings, reply.text, redactor)
      : judgeUnavailable(settings, `Its reply did not end normally (${reply.finish}).`);
  return { score, entries: replied, ...(reply.finish === "budget" && { failure: outOfBudget(audience) }) };
}
