// How the scheduler compares calls and answers with each other. It never looks for particular words in them.
import { toJson } from "../../core/exact-json.js";
import { sha256 } from "../../core/hash.js";
import { resultOf, resultText } from "../../core/outcome-text.js";
import type { ToolAnswer } from "../../core/server.js";
import { isReadOnly } from "../../core/tools.js";
import type { CallEntry, CallOutcome } from "../../core/transcript.js";
import type { Counterpart, Freshness } from "../../models/recording/counterpart.js";
import type { PendingCall } from "../iteration/conversation.js";

/** A refusal is short, so the start of a result tells one from anything else. */
const FORM_CHARS = 1000;
/** A read often gives back what one of the calls just before it wrote. */
const ECHOED_CALLS = 3;

export function isWrite({ target }: PendingCall): boolean {
  return !isReadOnly(target.tool);
}

/** All of an outcome that can reach the model. */
export function fingerprint(outcome: CallOutcome): string {
  if (outcome.kind !== "result") return toJson(outcome);
  const { content, structuredContent, isError } = outcome.result;
  return toJson([content, structuredContent, isError === true]);
}

/** Equal for two calls that ask the same. */
export function requestOf({ target: { tool }, arguments: args }: PendingCall): string {
  return toJson([tool.server, tool.name, args]);
}

function wordsOf(text: string): string[] {
  return (text.slice(0, FORM_CHARS).match(/[\p{L}\d_-]+/gu) ?? []).filter((word) => !/\d/.test(word));
}

/** What is left of an answer without its numbers and what it repeats of the calls. A server's refusals share one. */
export function formOf(call: PendingCall, { outcome }: ToolAnswer, { entries }: CallHistory): string {
  const result = resultOf(outcome);
  const words = new Set(wordsOf(resultText(result)));
  const sent = [requestOf(call), ...entries.slice(-ECHOED_CALLS).map((entry) => toJson(entry.arguments))];
  for (const word of sent.flatMap(wordsOf)) words.delete(word);
  return `${call.target.tool.server}\n${result.isError === true}\n${[...words].sort().join(" ")}`;
}

/** The calls that one conversation has made so far, with their answers. */
export class CallHistory {
  constructor(
    private readonly key = "",
    readonly entries: readonly CallEntry[] = [],
    /** Those since its last write. They may have selected what a later read shows. */
    readonly reads: readonly PendingCall[] = [],
    readonly hasWritten = false,
  ) {}

  /** Equal for two conversations that make this call after the same ones. */
  keyOf(call: PendingCall): string {
    return sha256(this.key + requestOf(call));
  }

  /** A tool that is steady after a read which resets it, as a next page is after a search, need not be by itself. */
  useOf({ target: { tool } }: PendingCall): string {
    return `${tool.server}\n${tool.name}\n${this.reads.length > 0}`;
  }

  /** Names the call's tool with that of the read just before it, if there is one. */
  pairOf(call: PendingCall): string | undefined {
    const previous = this.reads.at(-1);
    return previous && `${this.useOf(previous)}\n${this.useOf(call)}`;
  }

  with({ target: { tool }, arguments: args }: PendingCall, { outcome, durationMs }: ToolAnswer): CallEntry[] {
    const call = { kind: "call", step: 0, id: "", origin: "model", toolName: tool.name } as const;
    return [...this.entries, { ...call, tool, arguments: args, outcome, durationMs }];
  }

  after(call: PendingCall, key: string, answer: ToolAnswer): CallHistory {
    const reads = isWrite(call) ? [] : [...this.reads, call];
    return new CallHistory(key, this.with(call, answer), reads, this.hasWritten || isWrite(call));
  }
}

/** Compares the conversations of one run apart from fresh ids and times, as a replay does. */
export class FreshComparison {
  readonly #startedAt = Date.now();
  #freshness?: Freshness;

  async counterpart(): Promise<Counterpart> {
    const { Counterpart, Freshness } = await import("../../models/recording/counterpart.js");
    this.#freshness ??= new Freshness(this.#startedAt);
    return new Counterpart(this.#freshness);
  }

  /** Whether the last calls of two histories got the same answer. */
  async agree(earlier: readonly CallEntry[], live: readonly CallEntry[]): Promise<boolean> {
    const [was, now] = [earlier.at(-1), live.at(-1)];
    if (was && now && fingerprint(was.outcome) === fingerprint(now.outcome)) return true;
    return (await this.counterpart()).matches(earlier, live, live.length - 1);
  }
}
