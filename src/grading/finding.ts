import type { Span } from "../core/spans.js";

/** Why a check did not pass. Nothing in it is redacted or cut yet. */
export interface Explanation {
  /** One plain sentence. */
  reason: string;
  /** Text, or a JSON value of any size. */
  expected?: unknown;
  actual?: unknown;
  /** Where the fault is in `actual`: a stretch of a text, or a JSON pointer into a value. */
  place?: Span | string;
  /** The entries at fault. The first is the one that `place` is in. */
  entries?: readonly { at: number }[];
  /** The failed expectation, for a scorer that has several. */
  pointer?: string;
  /** The position of the entry at fault, in an assertion that lists calls. */
  item?: number;
  /** The right tool was called in the wrong way. */
  wrongArguments?: boolean;
  /** The right call had the wrong result. */
  wrongResult?: boolean;
  /** Something did not happen, which a longer conversation could have mended. */
  missing?: boolean;
}

export type Finding = { outcome: "pass"; final?: true } | ({ outcome: "fail" | "notMeasured" } & Explanation);

export const PASS: Finding = { outcome: "pass" };

/** A pass that no continuation of the conversation could undo. */
export const STAYS_MET: Finding = { outcome: "pass", final: true };

export function fail(explanation: Explanation): Finding {
  return { outcome: "fail", ...explanation };
}

/** The failure of a check for want of something. */
export function lack(explanation: Explanation): Finding {
  return fail({ ...explanation, missing: true });
}

export function notMeasured(reason: string, entries?: Explanation["entries"]): Finding {
  return { outcome: "notMeasured", reason, entries };
}

/** Passes when every item does. A measured failure outranks an item that could not be measured. */
export function every<T>(items: readonly T[], check: (item: T) => Finding): Finding {
  let result = PASS;
  for (const item of items) {
    const finding = check(item);
    if (finding.outcome === "fail") return finding;
    if (result.outcome === "pass") result = finding;
  }
  return result;
}
