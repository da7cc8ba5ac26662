import type { JsonObject } from "../core/json.js";
import { differingKeys } from "../grading/arguments.js";
import { extractFinalAssistantMessage, resultsIn } from "./conversation/entries.js";
import { assertionOf, gradePredicate } from "./scoring/grade-predicate.js";
import type {
  ArgMatcher,
  IterationTranscript,
  Predicate,
  PredicateResult,
  ToolErrorRecord,
} from "./scoring/predicate-types.js";
import type { EvalTrace, EvalTraceInput } from "./types.js";

export type { ArgMatcher, IterationTranscript, Predicate, PredicateResult, ToolErrorRecord };
export { extractFinalAssistantMessage };

function partsOf(trace: EvalTraceInput | undefined): Partial<EvalTrace> {
  if (Array.isArray(trace)) return { messages: trace };
  return typeof trace === "object" ? trace : {};
}

/** From the trace's tool results or, if it has none, from its spans. */
export function extractToolErrors(trace: EvalTraceInput | undefined): ToolErrorRecord[] {
  const { messages = [], spans = [] } = partsOf(trace);
  const results = resultsIn(messages);
  if (results.length > 0) return results.flatMap(({ kind, ...rest }) => (kind ? { ...rest, kind } : []));
  return spans
    .filter(({ category, status }) => category === "tool" && status === "error")
    .map(({ name, toolName = name }) => ({ toolName, kind: "protocol-error" }));
}

/** What predicates look at. What is not given is read from the trace. */
export function buildIterationTranscript({
  trace,
  ...given
}: IterationTranscript & { trace?: EvalTraceInput }): IterationTranscript {
  const { messages } = partsOf(trace);
  return {
    ...given,
    toolErrors: [...extractToolErrors(trace), ...(given.toolErrors ?? [])],
    finalAssistantMessage: given.finalAssistantMessage ?? extractFinalAssistantMessage(messages),
    turnCount: given.turnCount ?? messages?.filter(({ role }) => role === "user").length,
  };
}

/**
 * A predicate that needs results, times or the tool list is `unmeasured` here, and does not pass. A malformed one
 * throws.
 */
export function evaluatePredicate(transcript: IterationTranscript, predicate: Predicate): PredicateResult {
  return gradePredicate(transcript, assertionOf(predicate));
}

export function evaluatePredicates(
  transcript: IterationTranscript,
  predicates: readonly Predicate[] = [],
): PredicateResult[] {
  return predicates.map((predicate) => evaluatePredicate(transcript, predicate));
}

/** Advisory predicates do not count. */
export function allPredicatesPassed(results: readonly PredicateResult[]): boolean {
  return results.every(({ passed, predicate }) => passed || predicate.role === "advisory");
}

/** Whether a call's arguments match, as for `toolCalledWith`. */
export function argMatch(matcher: ArgMatcher, actual: JsonObject): boolean {
  return differingKeys({ args: matcher }, actual).length === 0;
}
