import { toJson } from "../../core/exact-json.js";
import { canonicalJson } from "../../core/json.js";
import { cut, sharedPrefixLength } from "../../core/text.js";

/** Worst first. `undecided` could not be shown to be safe, and fails wherever `breaking` does. */
export const CLASSIFICATIONS = ["breaking", "undecided", "non_breaking", "informational"] as const;

export type Classification = (typeof CLASSIFICATIONS)[number];
export type ChangeType = "added" | "removed" | "modified";
export type FailOn = "breaking" | "any" | "none";

/** One difference inside a field. */
export interface FieldFinding {
  /** Where in the field's value, such as `filter.tags[]`; empty for the whole. */
  path: string;
  classification: Classification;
  reason: string;
}

export interface FieldChange {
  field: string;
  changeType: ChangeType;
  classification: Classification;
  reason: string;
  findings: FieldFinding[];
  before: unknown;
  after: unknown;
}

export function worst(parts: readonly { classification: Classification }[]): Classification {
  return (
    CLASSIFICATIONS.find((each) => parts.some((part) => part.classification === each)) ?? "informational"
  );
}

export function fails(classification: Classification, failOn: FailOn): boolean {
  if (failOn !== "breaking") return failOn === "any";
  return classification === "breaking" || classification === "undecided";
}

/** Whatever the order of keys. Absent is not `null`. */
export function sameValue(a: unknown, b: unknown): boolean {
  return a === b || (a !== undefined && b !== undefined && canonicalJson(a) === canonicalJson(b));
}

export function joinPath(parent: string, child: string): string {
  return parent && child && !child.startsWith("[") ? `${parent}.${child}` : parent + child;
}

/** A key as a step of a path. */
export function step(key: string): string {
  return /^[\p{L}\p{N}_$@-]+$/u.test(key) ? key : `[${toJson(key)}]`;
}

const MAX_SHOWN = 80;
const LEAD_IN = 24;

export function shown(value: unknown): string {
  return cut(canonicalJson(value), MAX_SHOWN);
}

/** `was X, is now Y`. Long values are shown from just before their first difference. */
export function wasNow(before: unknown, after: unknown): string {
  if (before === undefined) return `was added: ${shown(after)}`;
  if (after === undefined) return `was removed: ${shown(before)}`;
  const [was, now] = [canonicalJson(before), canonicalJson(after)];
  const same = sharedPrefixLength(was, now);
  const from = Math.max(was.length, now.length) > MAX_SHOWN && same > 2 * LEAD_IN ? same - LEAD_IN : 0;
  const excerpt = (text: string): string =>
    (from > 0 ? "…" : "") + cut(text.slice(from).replace(/^[\uDC00-\uDFFF]/, ""), MAX_SHOWN);
  return `was ${excerpt(was)}, is now ${excerpt(now)}`;
}
