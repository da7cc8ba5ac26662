// Behind a gateway, a server such as Ollama drops what does not fit its context, and says so only in its token count.
import type { LanguageModelV3Message } from "@ai-sdk/provider";
import { isObject } from "../core/json.js";
import { sum } from "../core/lists.js";
import type { Entry, Usage } from "../core/transcript.js";
import type { OfferedTool } from "./tools/list.js";

/** Half of the smallest context in use: a server that cuts keeps at least so much. */
const FEWEST_TOKENS_KEPT = 1023;
/** A smaller request fits any context. */
const FEWEST_BYTES = 6000;
/** A count this little short of the expected one is no evidence. */
const MARGIN_TOKENS = 256;
const USUAL_BYTES_PER_TOKEN = 4;
/** Tokenizers give each word and number a token of its own, and a long one several. */
const WORD = /[a-zA-Z\d\u0080-\uffff]{1,16}/g;
const FEWEST_TOKENS_PER_WORD = 0.8;

function fewestTokens(texts: readonly unknown[]): number {
  let words = 0;
  for (const text of texts) while (typeof text === "string" && WORD.test(text)) words += 1;
  return Math.floor(words * FEWEST_TOKENS_PER_WORD);
}

/** Servers write a schema out in their own ways, but all give these. */
function textsOfTool({ name, description, schema: { properties } }: OfferedTool): unknown[] {
  const named = Object.entries(isObject(properties) ? properties : {});
  return [name, description, ...named.flatMap(([key, each]) => [key, isObject(each) && each.description])];
}

/** Without reasoning, which a server may rightly leave out. */
function textsOfMessage({ content }: LanguageModelV3Message): unknown[] {
  if (typeof content === "string") return [content];
  return content.map((part) => {
    if (part.type === "tool-result") return "value" in part.output && part.output.value;
    return part.type === "text" && part.text;
  });
}

/** Contexts are mostly powers of two, and a server keeps a few tokens more or less than one, or than half of one. */
function fillsContext(tokens: number): boolean {
  const over = tokens - 2 ** Math.round(Math.log2(tokens));
  return tokens >= 2047 && over >= -1 && over <= 3;
}

export interface SentPrompt {
  entries: readonly Entry[];
  messages: readonly LanguageModelV3Message[];
  bytes: number;
}

interface Count {
  read: number;
  /** What the prompt's words alone must have come to. */
  fewest: number;
}

/** Notices from a server's token counts that it read only part of a prompt, whoever that server is. */
export class CutPrompts {
  readonly #tools: readonly OfferedTool[];
  #toolTokens: number | undefined;
  /** Of this model's own replies. Those made with other tools say nothing about its prompts. */
  readonly #counts = new WeakMap<Usage, Count>();
  #largest = 0;
  /** Against the API's rule, the gateway leaves cached tokens out of the input. */
  #countsCacheApart = false;
  /** It has given a count that not even a cut prompt could have, so its small counts mean nothing. */
  #miscounts = false;

  constructor(tools: readonly OfferedTool[]) {
    this.#tools = tools;
  }

  /** Why the reply cannot be graded, if it cannot. */
  complaint(usage: Usage | undefined, { entries, messages, bytes }: SentPrompt): string | undefined {
    if (!usage) return undefined;
    const cached = usage.cacheRead + usage.cacheWrite;
    this.#countsCacheApart ||= cached > usage.input;
    const read = usage.input + (this.#countsCacheApart ? cached : 0);
    if (this.#miscounts && read < FEWEST_TOKENS_KEPT) return undefined;

    this.#toolTokens ??= fewestTokens(this.#tools.flatMap(textsOfTool));
    const sizes = messages.map((message) => fewestTokens(textsOfMessage(message)));
    const earlier = this.#earlier(entries);
    // A server drops old messages first, so it has read the tools and the latest, or as much of them as fits.
    const kept = this.#toolTokens + (sizes.at(-1) ?? 0);
    if (read < FEWEST_TOKENS_KEPT && (read < kept || read === earlier.read)) {
      this.#miscounts = true;
      return undefined;
    }
    const fewest = this.#toolTokens + sum(sizes);
    this.#counts.set(usage, { read, fewest });
    const usual = Math.round(bytes / USUAL_BYTES_PER_TOKEN);
    const hitCeiling = fillsContext(read) && usual > read && read >= this.#largest;
    this.#largest = Math.max(this.#largest, read);

    const expected = fewest + Math.max(0, earlier.read - earlier.fewest);
    const isShort = read < earlier.read || read < expected - MARGIN_TOKENS;
    if (bytes < FEWEST_BYTES || !(hitCeiling || isShort)) return undefined;
    return (
      `read only ${read} tokens of a prompt of about ${Math.max(usual, expected)}: its server dropped the rest. ` +
      "Give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH)."
    );
  }

  /** An earlier prompt that this one holds whole. A new turn may leave out old reasoning, which the first had none of. */
  #earlier(entries: readonly Entry[]): Count {
    const last = entries.findLast(({ kind }) => kind === "prompt" || kind === "reply");
    const reply = last?.kind === "reply" ? last : entries.find(({ kind }) => kind === "reply");
    return (
      (reply?.kind === "reply" && reply.usage && this.#counts.get(reply.usage)) || { read: 0, fewest: 0 }
    );
  }
}
