import { distance } from "fastest-levenshtein";
import { sharedPrefixLength } from "../core/text.js";

/** About a tenth of a second of work. */
const MAX_CELLS = 400_000_000;

/** An accent is one character or two, depending on where the text was typed or copied from. */
export function normalize(
  text: string,
  options: { caseSensitive?: boolean; normalizeWhitespace?: boolean },
): string {
  const cased = (options.caseSensitive ? text : text.toLowerCase()).normalize();
  return options.normalizeWhitespace ? cased.replace(/\s+/g, " ").trim() : cased;
}

export function contains(text: string, check: { needle: string; caseSensitive?: boolean }): boolean {
  return normalize(text, check).includes(normalize(check.needle, check));
}

/** Edits per code point of the longer text, from 0 to 1; `undefined` when that is too costly to work out. */
export function relativeDistance(first: string, second: string): number | undefined {
  if (first === second) return 0;
  const [a, b] = [[...first], [...second]];
  const [short, long] = a.length < b.length ? [a, b] : [b, a];
  const start = sharedPrefixLength(short, long);
  let end = 0;
  while (start + end < short.length && short.at(-1 - end) === long.at(-1 - end)) end++;
  const middle = (points: string[]): string[] => points.slice(start, points.length - end);
  const [few, many] = [middle(short), middle(long)];
  if (few.length * many.length > MAX_CELLS) return undefined;
  // The library counts UTF-16 units, so each code point is given one. Those only in `many` never match, and share one.
  const units = new Map([...new Set(few)].map((point, at) => [point, String.fromCharCode(at + 1)]));
  const asUnits = (points: string[]): string => points.map((point) => units.get(point) ?? "\0").join("");
  return distance(asUnits(few), asUnits(many)) / long.length;
}
