import { estimateTokenCount } from "tokenx";
import { type Cost, sumCosts } from "../../core/cost.js";
import { toJson } from "../../core/exact-json.js";
import { groupsByKey, sum } from "../../core/lists.js";
import type { Price } from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";
import type { Usage } from "../../core/transcript.js";
import { costOf } from "./prices.js";

// A typical run, in tokens.
const TOOL_CALL_TOKENS = 80;
const TOOL_RESULT_TOKENS = 400;
const ANSWER_TOKENS = 150;
/** The highest minimum among the providers. */
const MIN_CACHED_TOKENS = 4096;

export interface PlannedConversation {
  prompts: string[];
  /** Tool calls expected of the whole conversation. */
  expectedCalls: number;
  /** The most model calls for one prompt. */
  maxSteps?: number;
  /** The last expected call is graded unsent, so no answer follows it. */
  stopsUnsent?: boolean;
  /** In place of the run's. Conversations with the same object share a prompt cache. */
  setup?: ModelSetup;
  /** How many times it runs. */
  count: number;
}

export interface EstimateInput {
  setup: ModelSetup;
  price: Price | undefined;
  conversations: PlannedConversation[];
}

/** About how many tokens the system prompt and the tools add to every call. */
export function prefixTokens({ system, tools }: Pick<ModelSetup, "system" | "tools">): number {
  const shown = tools.map(({ name, description, inputSchema }) => toJson({ name, description, inputSchema }));
  return sum([system, ...shown].map((text) => estimateTokenCount(text)));
}

function callsOf(
  { prompts, expectedCalls, maxSteps = Number.POSITIVE_INFINITY, stopsUnsent }: PlannedConversation,
  { tools, maxOutputTokens }: ModelSetup,
  prefix: number,
): Pick<Usage, "input" | "output">[] {
  const calls: Pick<Usage, "input" | "output">[] = [];
  let input = prefix;
  const reply = (tokens: number, resultTokens: number): void => {
    const output = Math.min(tokens, maxOutputTokens);
    calls.push({ input, output });
    input += output + resultTokens;
  };
  for (const [index, prompt] of prompts.entries()) {
    input += estimateTokenCount(prompt);
    const share = Math.ceil((expectedCalls - index) / prompts.length);
    const toolCalls = tools.length === 0 ? 0 : Math.min(Math.max(1, share), maxSteps);
    for (let made = 0; made < toolCalls; made++) reply(TOOL_CALL_TOKENS, TOOL_RESULT_TOKENS);
    if (toolCalls === 0 || (toolCalls < maxSteps && !stopsUnsent)) reply(ANSWER_TOKENS, 0);
  }
  return calls;
}

/** What a run typically costs. It is no bound: the budget has its own. */
export function estimateCost({ setup, price, conversations }: EstimateInput): Cost {
  const bySetup = groupsByKey(conversations, (each) => each.setup ?? setup);
  return sumCosts([...bySetup].map(([own, group]) => costUnder({ setup: own, price, conversations: group })));
}

function costUnder({ setup, price, conversations }: EstimateInput): Cost {
  const prefix = prefixTokens(setup);
  const cached = price?.cacheRead !== undefined && prefix >= MIN_CACHED_TOKENS ? prefix : 0;
  let cache = { cacheRead: 0, cacheWrite: cached };
  return sumCosts(
    conversations.map((conversation) => {
      const once = callsOf(conversation, setup, prefix);
      const replies = Array.from({ length: conversation.count }, () => once)
        .flat()
        .map((call) => {
          const usage = { ...call, ...cache };
          cache = { cacheRead: cached, cacheWrite: 0 };
          return { usage };
        });
      return costOf(replies, price);
    }),
  );
}
