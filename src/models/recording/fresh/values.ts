import { disjoint, type Span } from "../../../core/spans.js";
import { labelAt, leastCallMs, nounsOf, readLabel, unitAfter } from "./labels.js";
import { isShortNumber, prefixOf, scanTokens, type TextToken } from "./tokens.js";

/**
 * Why a value counts as fresh. `made by TOOL` ends in ` #hash` if another conversation of the run made the call:
 * the hash is that of its arguments.
 */
export type FreshOrigin = "clock" | "duration" | "request" | `made by ${string}`;

export interface FreshSpan extends Span {
  origin: FreshOrigin;
  /** Two values can stand for each other only if this is the same. */
  pattern: string;
}

/** The tool that made an id. Nothing for a value that names no record. */
export function makerOf(origin: FreshOrigin): string | undefined {
  return /^made by (.*?)(?: #\w+)?$/s.exec(origin)?.[1];
}

/** A duration is kept under another key than its digits, which may be an id as well. */
export function durationKey(value: string): string {
  return `duration ${value}`;
}

/** What is left of a value where the judge's prompt was shortened. */
export const CUT_VALUE = "cut value";
const LONGEST_CUT_VALUE = 64;

/** The values of one conversation that its server made afresh, each with its origin. */
export class FreshValues {
  constructor(
    readonly origins: ReadonlyMap<string, FreshOrigin> = new Map(),
    /** What the case has saved, by name. These need no guessing, and may be any text. */
    readonly saved: ReadonlyMap<string, { value: string; origin: FreshOrigin }> = new Map(),
  ) {}

  /** Where they stand in a text. */
  find(text: string): FreshSpan[] {
    if (this.origins.size === 0) return [];
    const spans = this.#cutShort(text);
    for (const token of scanTokens(text)) {
      const origin = this.#originOf(text, token);
      const prefix = origin && makerOf(origin) !== undefined ? prefixOf(token.value) : "";
      if (origin) spans.push({ start: token.start, end: token.end, origin, pattern: `${origin} ${prefix}` });
    }
    return disjoint(spans);
  }

  /** Without those that a text names, such as a rubric: there a value is data. */
  apartFrom(text: string): FreshValues {
    const origins = new Map(this.origins);
    for (const { value } of scanTokens(text)) origins.delete(value);
    return new FreshValues(origins, this.saved);
  }

  #originOf(text: string, token: TextToken): FreshOrigin | undefined {
    const isDuration =
      this.origins.has(durationKey(token.value)) &&
      (unitAfter(text, token) !== undefined || leastCallMs(text, token) !== undefined);
    if (isDuration) return "duration";
    const origin = this.origins.get(token.value);
    if (!origin || !isShortNumber(token.value)) return origin;
    const { id, of = "" } = readLabel(labelAt(text, token.start));
    return id || nounsOf(makerOf(origin) ?? "").includes(of) ? origin : undefined;
  }

  #cutShort(text: string): FreshSpan[] {
    return Array.from(text.matchAll(/…(?=".*"cut":true\})/g)).flatMap(({ index: end }) => {
      const tail = text.slice(Math.max(0, end - LONGEST_CUT_VALUE), end);
      for (const { index } of tail.matchAll(/(?<![\w-])\w/g)) {
        const part = tail.slice(index);
        for (const [value, origin] of this.origins) {
          // A recording keeps just the part, which may be a few digits.
          const fits = isShortNumber(value) ? value === part : value.startsWith(part);
          if (fits && origin !== "duration")
            return { start: end - part.length, end, origin, pattern: CUT_VALUE };
        }
      }
      return [];
    });
  }
}
