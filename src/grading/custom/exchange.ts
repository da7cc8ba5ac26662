import * as z from "zod";
import { toJson } from "../../core/exact-json.js";
import { cut } from "../../core/text.js";
import { type CallEntry, type Entry, repliesOf, sumUsage } from "../../core/transcript.js";
import { answerIn } from "../definitions/answer.js";
import type { CustomAssertion } from "../definitions/custom.js";
import { isToolError, wasAccepted } from "../evidence.js";
import { type Finding, lack, notMeasured, PASS } from "../finding.js";
import { resultTextOf, resultValueOf } from "../results.js";
import type { CustomCheckCall, CustomCheckTranscript } from "./types.js";

function shownCall(call: CallEntry, turn: number): CustomCheckCall {
  const { toolName: tool, server, durationMs } = call;
  const facts = { tool, server, arguments: call.arguments, mocked: call.mocked === true, durationMs, turn };
  if (!wasAccepted(call) || call.outcome.kind === "unsent") return { ...facts, status: "notSent" };
  const status = isToolError(call) ? "error" : "ok";
  return { ...facts, status, result: resultValueOf(call), text: resultTextOf(call) };
}

/** The conversation before a step, or all of it. */
export function customTranscript(
  all: readonly Entry[],
  before = Number.POSITIVE_INFINITY,
): CustomCheckTranscript {
  const entries = all.flatMap((entry, at) => (entry.step < before ? { ...entry, at } : []));
  const replies = repliesOf(entries);
  const { input, output } = sumUsage(replies.map(({ usage }) => usage));
  const shown: CustomCheckTranscript = {
    prompts: [],
    replies: replies.map(({ text }) => text),
    answer: answerIn({ entries }).text,
    calls: [],
    directCalls: [],
    tokens: { input, output },
  };
  for (const entry of entries) {
    if (entry.kind === "prompt" && entry.fromServer !== "assistant") shown.prompts.push(entry.text);
    if (entry.kind === "call")
      shown[entry.origin === "model" ? "calls" : "directCalls"].push(shownCall(entry, shown.prompts.length));
  }
  return shown;
}

const returned = z.union([
  z.boolean().transform((passed) => ({ passed, reason: undefined, expected: undefined, actual: undefined })),
  z.object({
    passed: z.boolean(),
    reason: z.string().optional(),
    expected: z.unknown().optional(),
    actual: z.unknown().optional(),
  }),
]);

/** What a function returned, or the end of a sentence that says why it did not. */
export type CustomReply = { value: unknown } | { problem: string };

export function customFinding(check: CustomAssertion, reply: CustomReply): Finding {
  const name = check.export === undefined ? check.module : `${check.export} of ${check.module}`;
  if ("problem" in reply) return notMeasured(`The check ${name} ${reply.problem}`);
  const { data } = returned.safeParse(reply.value);
  if (!data) {
    const value = reply.value === undefined ? "nothing" : cut(toJson(reply.value), 200);
    return notMeasured(`The check ${name} returned ${value}. Return true, false or { passed, reason }.`);
  }
  const { passed, reason, expected, actual } = data;
  // Nobody knows whether a longer conversation would have changed its mind.
  return passed ? PASS : lack({ reason: reason || `The check ${name} failed.`, expected, actual });
}
