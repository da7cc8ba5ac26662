import { withinLimit } from "../../core/bounded.js";
import { messageOf, optionsError, type RunError } from "../../core/errors.js";
import { compileTooSlowly } from "../../core/pattern-trial.js";
import { disjoint, type Span, spanOf } from "../../core/spans.js";
import { didYouMean } from "../../core/text.js";

export const ISO_TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?/;
export const HTTP_DATE = /[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT/;
export const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/;
export const UNIX_TIME = /(?<![\d.])(?:1[5-9]|2[01])\d{8}(?:\d{3}|\.\d{1,9})?(?!\d)/;

const BUILT_IN = new Map([
  ["uuid", new RegExp(UUID.source, "gi")],
  ["timestamp", new RegExp(`${ISO_TIME.source}|${HTTP_DATE.source}|${UNIX_TIME.source}`, "g")],
]);

export interface VolatileSpan extends Span {
  pattern: string;
}

export function isBuiltIn(pattern: string): boolean {
  return BUILT_IN.has(pattern);
}

/** The built-in pattern that covers a position of a text. */
export function builtInAt(text: string, at: number): string | undefined {
  const spans = new Volatile([...BUILT_IN.keys()]).find(text);
  return spans.find(({ start, end }) => start <= at && at < end)?.pattern;
}

/** A pattern with a group marks only that group as volatile. */
function search(pattern: RegExp, text: string): Span[] {
  return Array.from(text.matchAll(pattern), (match) => {
    const group = match.indices?.[1];
    return group ? { start: group[0], end: group[1] } : spanOf(match);
  });
}

function invalid(pattern: string, problem: string, fix: string): RunError {
  return optionsError(`The --volatile pattern "${pattern}" ${problem}.`, fix);
}

function compiled(pattern: string): RegExp {
  const fix = "Give uuid, timestamp or a JavaScript regular expression without slashes.";
  if (pattern === "") throw invalid(pattern, "is empty", fix);
  const meant = /^[a-z]+$/i.test(pattern) ? didYouMean(pattern, BUILT_IN.keys()) : "";
  if (meant) throw invalid(pattern, "is not built in", meant.trim());
  try {
    return new RegExp(pattern, "dg");
  } catch (error) {
    throw invalid(pattern, `is not valid (${messageOf(error)})`, fix);
  }
}

function finder(pattern: string): (text: string) => Span[] {
  const builtIn = BUILT_IN.get(pattern);
  if (builtIn) return (text) => Array.from(text.matchAll(builtIn), spanOf);
  const regex = compiled(pattern);
  if (compileTooSlowly([regex]))
    throw invalid(pattern, "takes too long to compile", "Give it fewer optional parts.");
  return (text) => {
    const { value, problem } = withinLimit(pattern, () => search(regex, text));
    if (!value) throw invalid(pattern, problem, "Make it simpler, without nested repetition.");
    return value;
  };
}

/** Finds the values that differ on each run. */
export class Volatile {
  /** Sorted, so that the order of the flags changes no file. */
  readonly patterns: string[];
  readonly #finders: ((text: string) => VolatileSpan[])[];

  constructor(patterns: readonly string[]) {
    this.patterns = [...new Set(patterns)].sort();
    this.#finders = this.patterns.map((pattern) => {
      const find = finder(pattern);
      return (text) => find(text).map((span) => ({ ...span, pattern }));
    });
  }

  find(text: string): VolatileSpan[] {
    return disjoint(this.#finders.flatMap((find) => find(text)));
  }
}
