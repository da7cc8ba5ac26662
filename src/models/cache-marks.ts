import type { LanguageModelV3Message } from "@ai-sdk/provider";
import type { ModelRequest } from "../core/model.js";
import type { ModelReply } from "../core/transcript.js";
import type { Route } from "./route.js";

/** Each adapter reads its own. OpenRouter takes Anthropic's, and translates it for OpenAI. */
export const CACHE_MARK = {
  anthropic: { cacheControl: { type: "ephemeral" } },
  openai: { promptCacheBreakpoint: { mode: "explicit" } },
  azure: { promptCacheBreakpoint: { mode: "explicit" } },
  bedrock: { cachePoint: { type: "default" } },
};

/** From GPT-5.6 on, a cached prefix is found only where a breakpoint ends it. Earlier models refuse one. */
export function takesBreakpoint({ provider, apiModel }: Route): boolean {
  // Nova takes a cache point after the system prompt, but not among tools.
  if (provider === "bedrock") return /amazon\.nova-/.test(apiModel);
  const version = /(?:^|[/:])gpt-(\d)(?:\.(\d+))?(?!\d)/.exec(apiModel);
  if (!version || !["openai", "openrouter", "azure"].includes(provider)) return false;
  return Number(version[1]) * 100 + Number(version[2] ?? 0) >= 506;
}

/** A write costs a quarter more and a read saves nine tenths, so it pays when this share of writes is read. */
const BREAK_EVEN = 0.25 / 0.9;

interface Outcomes {
  replies: number;
  continued: number;
}

interface CaseHistory {
  /** By the number of replies that a conversation had when it was sent. */
  depths: Outcomes[];
  /** For each iteration, the position of the last message known to be cached. */
  cached: Map<number, number>;
}

function mark(message: LanguageModelV3Message | undefined): void {
  if (message?.role !== "user" && message?.role !== "tool") return;
  const part = message.content.at(-1);
  if (part) part.providerOptions = CACHE_MARK;
}

/**
 * Marks a conversation for Anthropic's cache. Its end is written only when another call is likely to read it,
 * which the other iterations of the same case tell.
 */
export class CacheMarks {
  readonly #cases = new Map<string, CaseHistory>();
  readonly #hasTools: boolean;

  constructor(hasTools: boolean) {
    this.#hasTools = hasTools;
  }

  /** Marks `messages` in place. What it returns is to be told the reply. */
  apply(messages: LanguageModelV3Message[], { conversation }: ModelRequest): (reply: ModelReply) => void {
    if (conversation.part === "judge") return () => {};
    const history: CaseHistory = this.#cases.get(conversation.caseId) ?? { depths: [], cached: new Map() };
    this.#cases.set(conversation.caseId, history);
    const depth = messages.filter((message) => message.role === "assistant").length;
    const before = history.depths[depth - 1];
    if (before && messages.at(-1)?.role === "user") before.continued += 1;
    history.depths[depth] ??= { replies: 0, continued: 0 };
    const seen = history.depths[depth];

    // With nothing to go by: a first prompt leads to a call, its result to the answer, and longer talks go on.
    const guess = depth === 0 ? this.#hasTools : depth > 1;
    const writes = seen.replies === 0 ? guess : seen.continued / seen.replies > BREAK_EVEN;
    // An entry is only read from a mark at most 20 blocks after it, so the earlier mark stays.
    mark(messages[history.cached.get(conversation.iterationNumber) ?? -1]);
    if (writes) mark(messages.at(-1));

    const last = messages.length - 1;
    return (reply) => {
      seen.replies += 1;
      if (reply.calls.length > 0) seen.continued += 1;
      if (writes) history.cached.set(conversation.iterationNumber, last);
    };
  }
}
