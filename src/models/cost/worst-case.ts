import { imageOf, isBinary } from "../../core/content.js";
import { toJson } from "../../core/exact-json.js";
import type { Price } from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";
import { resultText, shownResult } from "../../core/outcome-text.js";
import type { ContentBlock } from "../../core/tools.js";
import type { Entry, Usage } from "../../core/transcript.js";
import { answersModel } from "../../core/transcript.js";
import { ratesAt } from "./prices.js";

// A token covers at least one byte, so bytes bound the tokens of text. The rest are allowances.

/** The instructions that a provider adds to a request with tools. */
export const REQUEST_TOKENS = 1000;
/** The markup around one message, tool or call. */
const FRAME_TOKENS = 64;
/** An image is billed by its pixels, however few its bytes. GPT-4o mini asks most: 48,169. */
export const IMAGE_TOKENS = 50_000;

function bytesOf(value: unknown): number {
  return Buffer.byteLength(typeof value === "string" ? value : (toJson(value) ?? ""));
}

function total<T>(items: readonly T[], sizeOf: (item: T) => number): number {
  return items.reduce((sum, item) => sum + sizeOf(item), 0);
}

/** Other binary data is withheld, and a sentence says so. */
function allowanceFor(block: ContentBlock): number {
  if (imageOf(block)) return IMAGE_TOKENS;
  return isBinary(block) ? 2 * FRAME_TOKENS : 8;
}

/** Some gateways fill in zeros when they do not know; no real call has no input. */
export function isReported(usage: Usage | undefined): usage is Usage {
  return usage !== undefined && usage.input > 0 && Number.isFinite(usage.input + usage.output);
}

/** The most that a call of at most this size can cost. */
export function worstUsd(price: Price, inputTokens: number, maxOutput: number): number {
  // The real input may fall short of the bound and so into the first tier, which need not be the cheaper.
  const tiers = [ratesAt(price, 0), ratesAt(price, inputTokens)];
  const input = Math.max(...tiers.flatMap((rates) => [rates.input, rates.cacheRead, rates.cacheWrite]));
  const output = Math.max(...tiers.map((rates) => rates.output));
  return (inputTokens * input + maxOutput * output) / 1e6;
}

/** The most that the calls of one model with one setup can cost. */
export class WorstCase {
  readonly #setup: ModelSetup;
  readonly #price: Price;
  readonly #maxOutput: number;
  #prefix: number;

  constructor(setup: ModelSetup, price: Price) {
    const { system, tools, maxOutputTokens } = setup;
    this.#setup = setup;
    this.#price = price;
    this.#maxOutput = maxOutputTokens;
    const toolTokens = total(
      tools,
      ({ name, description, inputSchema }) => FRAME_TOKENS + total([name, description, inputSchema], bytesOf),
    );
    this.#prefix = REQUEST_TOKENS + bytesOf(system) + toolTokens;
  }

  /** Every call holds the tools and the system prompt, so any call's input bounds them. */
  learn(usage: Usage): void {
    this.#prefix = Math.min(this.#prefix, usage.input);
  }

  /** Measures a conversation once. The price it gives may still fall, as other calls report their usage. */
  of(entries: readonly Entry[]): (maxOutput?: number) => number {
    const at = entries.findLastIndex((entry) => entry.kind === "reply" && isReported(entry.usage));
    const counted = entries[at];
    const before = counted?.kind === "reply" ? counted.usage?.input : undefined;
    // What was counted under other tools says nothing of the size of these.
    const relisted = counted?.kind === "reply" && (counted.setup ?? this.#setup) !== this.#setup;
    const since = total(entries.slice(Math.max(0, at)), (entry) => this.#tokensOf(entry));
    return (maxOutput = this.#maxOutput) =>
      worstUsd(this.#price, (before ?? this.#prefix) + (relisted ? this.#prefix : 0) + since, maxOutput);
  }

  #tokensOf(entry: Entry): number {
    if (entry.kind === "prompt") return FRAME_TOKENS + bytesOf(entry.text);
    if (entry.kind === "reply") {
      const calls = total(entry.calls, (call) => FRAME_TOKENS + bytesOf(call));
      // Reasoning that is sent back encrypted or summarised is billed at its full length.
      const output = isReported(entry.usage) ? entry.usage.output : this.#maxOutput;
      const reasoning = entry.native === undefined ? 0 : Math.max(bytesOf(entry.native), output);
      return FRAME_TOKENS + bytesOf(entry.text) + calls + reasoning;
    }
    if (!answersModel(entry)) return 0;
    const result = shownResult(entry);
    const blocks = total(result.content, allowanceFor);
    return FRAME_TOKENS + total([entry.id, entry.toolName, resultText(result)], bytesOf) + blocks;
  }
}
