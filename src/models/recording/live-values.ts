import { exactInteger, isNumeric } from "../../core/exact-json.js";
import { REDACTED, Redactor } from "../../core/redact.js";
import { DISTINCTIVE_LENGTH, disjoint, occurrences, replaceSpans } from "../../core/spans.js";
import { idChanged } from "./changes.js";
import { contradiction, type Findings, type ValuePair } from "./compare.js";
import { FreshReplies, type ReplyPlace } from "./fresh/replies.js";
import { counterOf } from "./fresh/tokens.js";
import { type Leaf, PLACEHOLDER } from "./placeholders.js";
import { isBuiltIn } from "./volatile.js";
import { volatileFor } from "./volatile-advice.js";

const ID_WORDS = new Set(["id", "key", "ref", "handle", "#"]);
const FILLER = new Set(["is", "was", "a", "an", "the", "new", "with", "as", "of", "number", "no", "n"]);
const NUMBER_PLACEHOLDER = /^\[REDACTED:\d+(?:\+\d+)? number\]$/;

/** The last words of a text or a key, nearest first: `"noteIds": [` gives id, note. */
function lastWords(text: string): string[] {
  const words =
    text
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .match(/\p{L}+|#/gu) ?? [];
  const meaningful = words.filter((word) => !FILLER.has(word)).map((word) => word.replace(/s$/, ""));
  return meaningful.slice(-2).reverse();
}

/** What one conversation has shown of the live counterparts of its recorded secrets, volatile and fresh values. */
export class LiveValues {
  readonly #secrets = new Map<string, Set<string>>();
  readonly #pairs = new Map<string, ValuePair[]>();
  /** Each distinct pair, in the order of the conversation. */
  readonly #all = new Map<string, ValuePair>();
  readonly fresh = new FreshReplies();
  readonly aliases: ValuePair[] = [];

  /** Those of volatile values. */
  get pairs(): ValuePair[] {
    return [...this.#pairs.values()].flat();
  }

  /** `where` names the text that the findings come from. */
  learn({ pairs, secrets }: Findings, where: string): void {
    for (const [label, value] of secrets) {
      this.#secrets.set(label, (this.#secrets.get(label) ?? new Set<string>()).add(value));
    }
    for (const pair of pairs) this.#all.set(`${pair.pattern}\n${pair.recorded}\n${pair.live}`, pair);
    const found = pairs.length > 0 && contradiction([...this.#all.values()]);
    if (found) throw idChanged(where, found);
    this.fresh.learn(pairs);
    for (const pair of pairs) {
      if (pair.origin) continue;
      const known = this.#pairs.get(pair.recorded) ?? [];
      if (known.some(({ live }) => live === pair.live)) continue;
      this.#pairs.set(pair.recorded, [...known, pair]);
      if (!isBuiltIn(pair.pattern) && pair.live !== pair.recorded) this.aliases.push(pair);
    }
  }

  /** A saved value may stand anywhere in a prompt or a result, with no label to tell it by. */
  learnSaved(pair: ValuePair): void {
    if (pair.live === pair.recorded || this.aliases.some(({ pattern }) => pattern === pair.pattern)) return;
    this.aliases.push(pair);
    this.fresh.learn([pair]);
  }

  /** The `--volatile` that would cover a fresh value. */
  patternFor(value: string): string | undefined {
    const pair = [...this.#all.values()].find(
      ({ recorded }) => recorded === value || counterOf(recorded) === value,
    );
    return pair && volatileFor(pair.before + pair.live, pair.before.length);
  }

  /** Hides the secrets that were read from the live conversation, which the run's redactor may not know. */
  redactor({ secrets }: Pick<Findings, "secrets">): Redactor {
    const earlier = [...this.#secrets.values()].flatMap((values) => [...values]);
    return new Redactor([...earlier, ...secrets.map(([, value]) => value)]);
  }

  /** A reply's text with live values. `lost` is called for a value that cannot be told. */
  text(text: string, lost: (why: string) => void, place: ReplyPlace): string {
    const secrets = Array.from(text.matchAll(PLACEHOLDER), ({ index, 0: whole, 1: label }) => ({
      start: index,
      end: index + whole.length,
      live: (): string => (label === undefined ? whole : this.#secret(label, lost)),
    }));
    const volatile = [...this.#pairs].flatMap(([recorded, pairs]) =>
      occurrences(text, recorded).map((span) => ({
        ...span,
        live: (): string => {
          const before = `${place.key ?? ""} ${text.slice(Math.max(0, span.start - 60), span.start)}`;
          return this.#counterpart(recorded, pairs, lastWords(before), lost);
        },
      })),
    );
    const spans = disjoint([...secrets, ...volatile, ...this.fresh.find(text, place)]);
    return replaceSpans(text, spans, (_, span) => span.live());
  }

  /** A key, string or number of a call's arguments with live values. */
  leaf(leaf: Leaf, lost: (why: string) => void, place: ReplyPlace): Leaf {
    const live = this.text(String(leaf), lost, place);
    if (live === String(leaf)) return leaf;
    const wasNumber = isNumeric(leaf) || NUMBER_PLACEHOLDER.test(leaf);
    if (wasNumber && /^-?[1-9]\d*$/.test(live)) return exactInteger(live);
    return wasNumber && String(Number(live)) === live ? Number(live) : live;
  }

  #secret(label: string, lost: (why: string) => void): string {
    const values = [...(this.#secrets.get(label) ?? [])].filter(
      (value) => value !== "" && value !== REDACTED,
    );
    if (values.length === 1 && values[0] !== undefined) return values[0];
    const sources = values.length === 0 ? "do not give it" : "give different values for it";
    lost(`a value that was redacted in the recording, and the live prompts and results ${sources}`);
    return REDACTED;
  }

  #counterpart(recorded: string, pairs: ValuePair[], words: string[], lost: (why: string) => void): string {
    const [nearest = ""] = words;
    const named = pairs.filter(({ before }) => lastWords(before).includes(nearest));
    // A short value is mapped only where the word before it says so: `id: 7` is, `limit: 7` is not.
    if (recorded.length < DISTINCTIVE_LENGTH && !ID_WORDS.has(nearest) && named.length === 0) return recorded;
    const fit = (pair: ValuePair): number =>
      lastWords(pair.before).filter((word) => words.includes(word)).length;
    const [best, next] = pairs.toSorted((a, b) => fit(b) - fit(a));
    if (!best) return recorded;
    // Two times that were equal by chance are as good as each other.
    if (!next || fit(next) < fit(best) || best.pattern === "timestamp") return best.live;
    lost(`the volatile value ${recorded}, which now stands for both ${best.live} and ${next.live}`);
    return recorded;
  }
}
