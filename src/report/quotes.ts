// Finds again, in a transcript, the places that failed assertions quote.
import { fromJson, toJson } from "../core/exact-json.js";
import { canonicalJson, jsonIn } from "../core/json.js";
import type { Score } from "../core/scores.js";
import { disjoint, type Span } from "../core/spans.js";

export interface Quote {
  /** The element id of its `<mark>` on the page. */
  id: string;
  before: string;
  match: string;
  after: string;
}

export interface Marked {
  text: string;
  /** In order, and disjoint. */
  marks: (Span & { id?: string })[];
}

export function quoteOf({ actual, match }: Score, id: string): Quote | undefined {
  if (actual === undefined || !match) return undefined;
  return {
    id,
    before: actual.slice(0, match.start).replace(/^…/, ""),
    match: actual.slice(match.start, match.end).replace(/…$/, ""),
    after: actual.slice(match.end).replace(/…$/, ""),
  };
}

/** A list or an object in JSON, or the start of one that was cut. */
export function isJsonText(text: string): boolean {
  if (!/^\s*[{[]/.test(text)) return false;
  if (jsonIn(text) !== undefined) return true;
  if (!text.endsWith("…")) return false;
  // Without its strings and words, and the one in which it was cut, JSON has only these characters.
  const bare = text.replace(/\\./gs, "").replace(/"[^"\n]*(?:"|$)|true|false|null|[a-z]{0,4}…$/g, "");
  return !/[^\s\d{}[\],:+.eE-]/.test(bare);
}

/** The forms in which an assertion may have read a text: JSON also without spaces, and with sorted keys. */
function formsOf(text: string): string[] {
  try {
    const value: unknown = fromJson(text);
    return typeof value === "object" ? [text, toJson(value), canonicalJson(value)] : [text];
  } catch {
    return [text];
  }
}

function inJson(text: string): string {
  return toJson(text).slice(1, -1);
}

/** From the surest to the least sure. The context may reach into another block, and a field's text is escaped in JSON. */
function waysToFind({ before, match, after }: Quote): [before: string, match: string, after: string][] {
  const line = [before.slice(before.lastIndexOf("\n") + 1), match, after.split("\n", 1)[0] ?? ""] as const;
  return [[before, match, after], [inJson(before), inJson(match), inJson(after)], [...line], ["", match, ""]];
}

/** The texts of one entry, with each quote marked in the first that has it. JSON may come back in another of its forms. */
export function markQuotes(texts: readonly string[], quotes: readonly Quote[]): Marked[] {
  const parts = texts.map((text) => ({
    forms: quotes.length > 0 ? formsOf(text) : [],
    text,
    marks: [] as Marked["marks"],
  }));
  const place = (quote: Quote): void => {
    for (const [before, match, after] of waysToFind(quote)) {
      for (const part of parts) {
        const forms = part.marks.length > 0 ? [part.text] : part.forms;
        const form = forms.find((each) => each.includes(before + match + after));
        if (form === undefined) continue;
        const start = form.indexOf(before + match + after) + before.length;
        part.text = form;
        part.marks.push({ id: quote.id, start, end: start + match.length });
        return;
      }
    }
  };
  for (const quote of quotes) place(quote);
  return parts.map(({ text, marks }) => ({ text, marks: disjoint(marks) }));
}
