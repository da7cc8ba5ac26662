import { toJson } from "../../core/exact-json.js";
import { sum } from "../../core/lists.js";
import { callsOf, type Entry } from "../../core/transcript.js";
import { collectEvidence, wasAccepted } from "../../grading/evidence.js";
import { overflowOf } from "../../grading/overflow.js";
import { shownTranscript } from "../../record/shown-transcript.js";
import { UNKNOWN_MODEL } from "../../record/without-file.js";
import { redactor, safeText } from "../secrets.js";
import type { EvalTrace, Fault, Message, ModelOfPrompt, TokenCounts, ToolCall } from "../types.js";
import { entriesOfSummary, resultsIn, toSdkMessages } from "./entries.js";
import type { GradedConversation } from "./prompt-facts.js";
import { type PromptFacts, TURN, type Turn } from "./prompt-facts.js";

/** The turn of any result, a mock's too. */
export function turnOf(result: PromptFacts): Turn {
  const known = result[TURN];
  if (known) return known;
  const summary = {
    toolCalls: result.getToolCalls(),
    finalAssistantMessage: result.text,
    usage: result.getUsage(),
  };
  const entries = entriesOfSummary([result.getPrompt()], summary, resultsIn(result.getMessages()));
  const error = result.getError();
  const fault: Fault | undefined =
    error === undefined ? undefined : { cause: "provider", message: safeText(error) };
  return { entries, tools: [], catalog: [], rebuilt: true, fault };
}

export function modelOfPrompt(result: PromptFacts): ModelOfPrompt | undefined {
  const [provider, model] = [result.getProvider(), result.getModel()];
  const route = result[TURN]?.route;
  if (route || !model) return route;
  const whole = provider && !model.startsWith(`${provider}/`) ? `${provider}/${model}` : model;
  return { effectiveModel: safeText(whole), provider: safeText(provider ?? UNKNOWN_MODEL), rail: "byok" };
}

export function tokensOf(results: readonly PromptFacts[]): TokenCounts {
  return {
    total: sum(results.map((each) => each.totalTokens())),
    input: sum(results.map((each) => each.inputTokens())),
    output: sum(results.map((each) => each.outputTokens())),
  };
}

/** A call that reached no server keeps its place, under a name that meets no expectation. */
export function callsToMatch(result: PromptFacts): ToolCall[] {
  const entries = result[TURN]?.entries;
  if (!entries) return result.getToolCalls();
  return callsOf(entries).map((call) => ({
    toolName: wasAccepted(call) ? call.toolName : `${call.toolName} (not sent)`,
    arguments: call.arguments,
  }));
}

/** A tool that several runners offer counts once. One that a single list repeats stays repeated. */
function joinTools(lists: readonly GradedConversation["tools"][]): GradedConversation["tools"] {
  const keyOf = ({ server, name }: GradedConversation["tools"][number]): string => toJson([server, name]);
  const [first = [], ...rest] = new Set(lists);
  if (rest.length === 0) return first;
  const known = new Set<string>();
  return [first, ...rest].flatMap((list) => {
    const added = list.filter((tool) => !known.has(keyOf(tool)));
    for (const tool of added) known.add(keyOf(tool));
    return added;
  });
}

/** Several turns as one conversation. */
export function joinTurns(results: readonly PromptFacts[]): GradedConversation {
  const all = results.map(turnOf);
  return {
    entries: all.flatMap((turn, step) => turn.entries.map((entry): Entry => ({ ...entry, step }))),
    tools: joinTools(all.map(({ tools }) => tools)),
    catalog: joinTools(all.map(({ catalog }) => catalog)),
    rebuilt: all.length === 0 || all.some((turn) => turn.rebuilt),
  };
}

/** Why the last of these turns failed, if its results were too long for the model. Redacted. */
export function overflowIn(results: readonly PromptFacts[]): string | undefined {
  const last = results.at(-1);
  if (!last || !turnOf(last).overflowed) return undefined;
  const observed = joinTurns(results);
  const finding = overflowOf(collectEvidence(observed.entries, observed)("choices"));
  return finding?.outcome === "fail" ? safeText(finding.reason) : undefined;
}

/** Redacted and without binary data, but not cut. */
function shownMessages(result: PromptFacts): Message[] {
  const entries = result[TURN]?.entries;
  if (!entries) return redactor.value(result.getMessages());
  return toSdkMessages(shownTranscript(entries, redactor, Number.POSITIVE_INFINITY));
}

function joinTraces(results: readonly PromptFacts[], read: (result: PromptFacts) => Message[]): EvalTrace {
  let clock = 0;
  const spans = results.flatMap((result, promptIndex) => {
    const offset = clock;
    clock += result.e2eLatencyMs();
    return result.getSpans().map((span) => ({
      ...span,
      id: `${promptIndex}-${span.id}`,
      ...(span.parentId && { parentId: `${promptIndex}-${span.parentId}` }),
      startMs: offset + span.startMs,
      endMs: offset + span.endMs,
      promptIndex,
    }));
  });
  return { messages: results.flatMap(read), spans };
}

/** The whole trace of an iteration, as it happened. It is for grading. */
export function rawTraceOf(results: readonly PromptFacts[]): EvalTrace {
  return joinTraces(results, (result) => result.getMessages());
}

/** The whole trace of an iteration, safe to show or store. */
export function traceOf(results: readonly PromptFacts[]): EvalTrace {
  const { messages, spans } = joinTraces(results, shownMessages);
  return { messages, spans: redactor.value(spans) };
}
