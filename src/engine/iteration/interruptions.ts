// Why a conversation ends before its last step, in the words of the run's audience.
import type { Audience } from "../../core/errors.js";
import type { ModelFailure } from "../../core/model.js";
import type { CallOutcome, Finish, ModelReply } from "../../core/transcript.js";
import { advised, moreTime } from "../../options/advice.js";
import type { Settings } from "../../options/settings.js";
import { CANCELLED, type Interruption } from "../../record/record.js";

type Limits = Pick<Settings, "iterationTimeoutMs" | "audience">;

const UNUSABLE: Partial<Record<Finish, string>> = {
  truncated: "was cut short by the output or context limit",
  blocked: "was withheld by the provider's filter",
  fault: "ended in a fault at the provider",
  badCall: "held a tool call that the provider could not parse",
};

export function outOfBudget(audience: Audience): ModelFailure {
  const cause = "The model's reply needed more tokens than the rest of the budget pays for.";
  return { cause: "budget", message: advised(cause, audience, { option: "maxCostUsd", say: "Raise {}." }) };
}

export function outOfTime({ iterationTimeoutMs, audience }: Limits, when = ""): Interruption {
  const cause = `The iteration ran out of its ${iterationTimeoutMs} ms${when}.`;
  return { status: "timed_out", error: advised(cause, audience, moreTime("iterationTimeoutMs")) };
}

export function failedModelCall({ cause, message }: ModelFailure, limits: Limits): Interruption {
  if (cause === "timeout") return outOfTime(limits, " while it waited for the model");
  if (cause === "cancelled") return CANCELLED;
  return { status: cause === "budget" ? "cancelled" : "failed", error: message, modelFailure: cause };
}

/** `undefined` for a reply that can be graded. */
export function unusableReply({ finish, rawFinish }: ModelReply, limits: Limits): Interruption | undefined {
  if (finish === "budget") return failedModelCall(outOfBudget(limits.audience), limits);
  const fault = UNUSABLE[finish];
  if (!fault) return undefined;
  const cause = `The model's reply (${rawFinish ?? finish}) ${fault}.`;
  const error =
    finish === "truncated"
      ? advised(cause, limits.audience, { option: "maxOutputTokens", say: "Raise {}, or return less." })
      : cause;
  return { status: "failed", error, modelFailure: "other" };
}

/** `limit` is the option that bounded the call. */
export function unansweredCall(
  toolName: string,
  { cause, message }: Extract<CallOutcome, { kind: "lost" }>,
  limit: "iterationTimeoutMs" | "setupTimeoutMs",
  audience: Audience,
): Interruption {
  const error = `The call to ${toolName} got no answer. ${message}`;
  return cause === "timeout"
    ? { status: "timed_out", error: advised(error, audience, moreTime(limit)), unanswered: true }
    : { status: "failed", error, unanswered: true };
}
