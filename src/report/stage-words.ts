import type { StageName, StageResult } from "../core/scores.js";

export const STAGE_WORDS: Record<StageName, string> = {
  connection: "connection",
  discovery: "tool list",
  selection: "choice of tool",
  call: "call",
  response: "result",
  userValue: "outcome",
};

const STATE_WORDS: Record<StageResult["state"], string> = {
  passed: "passed",
  failed: "failed",
  notReached: "not reached",
  notMeasured: "not measured",
  notApplicable: "not checked",
};

const CAUSE_WORDS = new Map([
  ["predicateFailed", "an assertion failed"],
  ["judgeFailed", "the judge failed it"],
  ["missingToolCall", "a call is missing"],
  ["unexpectedToolCall", "an unexpected call"],
  ["argumentMismatch", "wrong arguments"],
  ["protocolError", "a protocol error"],
  ["toolError", "a tool error"],
  ["renderFailed", "the widget did not render"],
]);

export function stageOutcome({ state, reason = "" }: StageResult): string {
  if (reason === "noErrorObserved") return "no error";
  return (state === "failed" && CAUSE_WORDS.get(reason)) || STATE_WORDS[state];
}
