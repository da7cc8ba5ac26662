import { TRACE_TEXT_LIMIT } from "../../cloud/wire/ingest.js";
import { withoutUndefined } from "../../core/json.js";
import { sum } from "../../core/lists.js";
import { callsOf, type Entry } from "../../core/transcript.js";
import { isToolError } from "../../grading/evidence.js";
import { shownTranscript } from "../../record/shown-transcript.js";
import type { PromptFacts } from "../conversation/prompt-facts.js";
import { joinTurns, overflowIn, tokensOf, turnOf } from "../conversation/turn.js";
import { redactor } from "../secrets.js";
import type { EvalResultInput, ResultOverrides } from "../types.js";

/** With the engine's own transcript, which holds more than messages and spans do. */
export type Uploadable = Omit<EvalResultInput, "trace"> & {
  trace?: EvalResultInput["trace"] | { entries: Entry[] };
};

/** Several turns as one result. It never says `passed` of one with an error, nor by default with a tool error. */
export function resultOfPrompts(
  prompts: readonly PromptFacts[],
  overrides: ResultOverrides = {},
): Uploadable {
  const { failOnToolError = true, ...rest } = overrides;
  const given = withoutUndefined(rest);
  const { entries } = joinTurns(prompts);
  const claimed = (given.passed ?? true) && !given.error;
  const toolError = claimed && failOnToolError ? callsOf(entries).find(isToolError) : undefined;
  const [first] = prompts;
  return {
    caseTitle: first?.prompt.trim() || "PromptResult",
    query: first?.prompt,
    provider: first?.getProvider(),
    model: first?.getModel(),
    durationMs: sum(prompts.map((prompt) => prompt.e2eLatencyMs())),
    tokens: tokensOf(prompts),
    actualToolCalls: prompts.flatMap((prompt) => prompt.getToolCalls()),
    trace: prompts.length > 0 ? { entries: shownTranscript(entries, redactor, TRACE_TEXT_LIMIT) } : undefined,
    ...given,
    passed: claimed && !toolError,
    ...(toolError && {
      error: `The tool ${toolError.toolName} gave an error. With failOnToolError: false, that alone fails no uploaded iteration.`,
    }),
  };
}

/** For turns that no test has judged: a fault in any leaves the result unmeasured, unless it is an overflow. */
export function resultOfTurns(prompts: readonly PromptFacts[], overrides: ResultOverrides = {}): Uploadable {
  const result = resultOfPrompts(prompts, overrides);
  const faults = prompts.map((prompt) => turnOf(prompt).fault);
  const fault = faults.find(Boolean);
  if (!fault) return result;
  const overflow = overflowIn(prompts.slice(0, faults.indexOf(fault) + 1));
  if (overflow) return { ...result, passed: false, error: overflow };
  return {
    ...result,
    passed: false,
    error: fault.message,
    metadata: { ...result.metadata, unmeasured: fault.cause },
  };
}
