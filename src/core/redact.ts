import { isNumeric } from "./exact-json.js";
import { isObject, type JsonObject } from "./json.js";
import { spansBeforeUnescaping, unescaped } from "./redaction/escapes.js";
import { KnownSecrets, MIN_SECRET_LENGTH } from "./redaction/known.js";
import { findLabelled, isSecretUnder } from "./redaction/labelled.js";
import { isWord } from "./redaction/shapes.js";
import { findTokens } from "./redaction/tokens.js";
import { merged, replaceSpans, type Span } from "./spans.js";

export const REDACTED = "[REDACTED]";

/** As in a URL inside JSON inside JSON. */
const MOST_LAYERS = 3;
/** How much text without a secret is remembered. V8 hashes a text of over 16,383 characters by its length alone. */
const CLEAN = { texts: 8192, characters: 2_000_000, longest: 16_000 };

/** What `find` finds in a text and under its layers of escapes, in order and disjoint. */
export function findThroughEscapes(
  text: string,
  find: (text: string) => Span[],
  layers = MOST_LAYERS,
): Span[] {
  const spans = find(text);
  const plainer = layers > 0 ? unescaped(text) : text;
  const hidden = plainer.length === text.length ? [] : findThroughEscapes(plainer, find, layers - 1);
  if (hidden.length > 0) return merged([...spans, ...spansBeforeUnescaping(text, hidden)]);
  return spans.length > 0 ? merged(spans) : spans;
}

function blank(text: string, spans: readonly Span[]): string {
  return spans.length === 0 ? text : replaceSpans(text, spans, () => REDACTED);
}

/** The key that a member stands under. That of `{ name: "DB_PASSWORD", value }` is beside it. */
function keyOfMember(object: JsonObject, name: string): string {
  if (name !== "value" && name !== "Value") return name;
  const beside = object.name ?? object.key ?? object.Name ?? object.Key;
  return typeof beside === "string" ? beside : name;
}

/** Removes credentials from observed text: those it was told of, and those that a format or a label gives away. */
export class Redactor {
  readonly #known = new KnownSecrets();
  /** The iterations of a case repeat its prompts, names and results. */
  readonly #clean = new Set<string>();
  #cleanCharacters = 0;
  readonly #findCertain = (text: string): Span[] => [...this.#known.find(text), ...findTokens(text)];
  readonly #findAll = (text: string): Span[] => [...this.#findCertain(text), ...findLabelled(text)];

  constructor(secrets: Iterable<string | undefined> = []) {
    this.add(secrets);
  }

  /** The secrets that it was told of. */
  get known(): ReadonlySet<string> {
    return this.#known.values;
  }

  add(secrets: Iterable<string | undefined>): void {
    const before = this.known.size;
    for (const secret of secrets) this.#known.add(secret?.trim() ?? "");
    if (this.known.size > before) this.#forgetClean();
  }

  /** Where a text holds secrets, in order. `key` is its key, if it is a value in an object. */
  spans(text: string, key?: string): Span[] {
    if (key !== undefined && isSecretUnder(key, text)) return [{ start: 0, end: text.length }];
    const isShort = text.length <= CLEAN.longest;
    if (text.length < MIN_SECRET_LENGTH || (isShort && this.#clean.has(text))) return [];
    const spans = findThroughEscapes(text, this.#findAll);
    if (isShort && spans.length === 0) this.#noteClean(text);
    return spans;
  }

  text(text: string): string {
    return blank(text, this.spans(text));
  }

  /** A copy of observed JSON with its strings, numbers and keys redacted, and values under credential keys blanked. */
  value<T>(value: T): T {
    return this.#walk(value, undefined, new Map()) as T;
  }

  /** Leaves what only a label marks, for text that explains credentials: `Send "Authorization: Bearer abc"`. */
  withoutKnown(text: string): string {
    return blank(text, findThroughEscapes(text, this.#findCertain));
  }

  #noteClean(text: string): void {
    if (this.#clean.size === CLEAN.texts || this.#cleanCharacters > CLEAN.characters) this.#forgetClean();
    // A copy, since a slice would keep the whole of its original alive.
    this.#clean.add(` ${text}`.slice(1));
    this.#cleanCharacters += text.length;
  }

  #forgetClean(): void {
    this.#clean.clear();
    this.#cleanCharacters = 0;
  }

  /** `keys` holds each key as it is shown, since a list of records repeats them. */
  #walk(value: unknown, key: string | undefined, keys: Map<string, string>): unknown {
    if (typeof value === "string") return blank(value, this.spans(value, key));
    if (isNumeric(value)) {
      const digits = String(value);
      const isPin = digits.length >= MIN_SECRET_LENGTH && key !== undefined && isSecretUnder(key, digits);
      return isPin || this.known.has(digits) ? REDACTED : value;
    }
    if (Array.isArray(value)) return value.map((item) => this.#walk(item, key, keys));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => {
        // A password such as "status" must not change the structure of a document.
        const shown = keys.get(name) ?? (isWord(name) ? name : this.text(name));
        keys.set(name, shown);
        return [shown, this.#walk(item, keyOfMember(value, name), keys)];
      }),
    );
  }
}
