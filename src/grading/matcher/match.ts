import { isObject, type JsonObject } from "../../core/json.js";
import { childPointer, memberOf } from "../../core/json-pointer.js";
import { listSome } from "../../core/text.js";
import type { CallEntry } from "../../core/transcript.js";
import { sameJson } from "../arguments.js";
import { type Explanation, type Finding, fail, notMeasured, PASS } from "../finding.js";
import { resultTextOf, resultValueOf } from "../results.js";
import { OPERATORS, type Subject, type Truth } from "./operators.js";
import { matcherRules } from "./rules.js";

export interface Mismatch {
  /** A JSON Pointer into the value; empty for the whole. */
  path: string;
  /** The part of the matcher that was not met. */
  expected: unknown;
  /** `undefined` when the key is missing. */
  actual: unknown;
}

export interface MatchResult {
  /** What was held against the matcher. */
  value: unknown;
  mismatches: Mismatch[];
  /** Why some part could not be compared. It matters only when nothing else differs. */
  problem?: string;
}

/** `true`, `false`, or the sentence that says why it is not known. */
export function truthOf({ mismatches, problem }: MatchResult): Truth {
  return mismatches.length === 0 && (problem ?? true);
}

function saysAbsent(matcher: unknown): boolean {
  if (!isObject(matcher)) return false;
  return matcher.$absent === true || (Array.isArray(matcher.$anyOf) && matcher.$anyOf.some(saysAbsent));
}

/** The last items of a list may be missing if their matchers say so. */
function fitsLength(matchers: readonly unknown[], length: number): boolean {
  return length <= matchers.length && matchers.slice(length).every(saysAbsent);
}

function compare(matcher: unknown, value: unknown, wholeText?: string): MatchResult {
  const result: MatchResult = { value, mismatches: [] };

  function members(wanted: JsonObject, keys: string[], actual: unknown, path: string): void {
    for (const key of keys) visit(wanted[key], memberOf(actual, key), childPointer(path, key));
  }

  function only(wanted: JsonObject, actual: JsonObject, path: string): void {
    members(wanted, Object.keys(wanted), actual, path);
    for (const key of Object.keys(actual))
      if (!Object.hasOwn(wanted, key)) visit({ $absent: true }, actual[key], childPointer(path, key));
  }

  function visit(expected: unknown, actual: unknown, path: string): void {
    const text = typeof actual === "string" ? actual : path === "" ? wholeText : undefined;
    const note = (truth: Truth, part: unknown = expected): boolean => {
      if (truth === false) result.mismatches.push({ path, expected: part, actual });
      else if (truth !== true) result.problem ??= truth;
      return truth === true;
    };
    if (Array.isArray(expected)) {
      if (!note(Array.isArray(actual) && fitsLength(expected, actual.length))) return;
      for (const [at, item] of expected.entries())
        visit(item, (actual as unknown[])[at], childPointer(path, at));
      return;
    }
    if (!isObject(expected)) {
      note(sameJson(expected, actual) || (text !== undefined && expected === text));
      return;
    }
    const keys = Object.keys(expected);
    if (keys.length === 0) note(isObject(actual) && Object.keys(actual).length === 0);
    const plain = keys.filter((key) => !OPERATORS.has(key));
    if (plain.length > 0 && note(isObject(actual))) members(expected, plain, actual, path);
    if (plain.length === keys.length) return;
    const subject: Subject = {
      value: actual,
      text,
      meets: (nested) => truthOf(compare(nested, actual, text)),
      itemMeets: (nested, item) => truthOf(compare(nested, item)),
    };
    for (const [key, operand] of Object.entries(expected)) {
      const operator = OPERATORS.get(key);
      if (!operator || !note(operator.test(operand as never, subject), { [key]: operand })) continue;
      if (key === "$allOf") for (const nested of operand as unknown[]) visit(nested, actual, path);
      if (key === "$only") only(operand as JsonObject, actual as JsonObject, path);
    }
  }

  visit(matcher, value, "");
  return result;
}

/** A matcher is checked once, however many values it meets. */
const faults = new WeakMap<object, string | undefined>();

function faultOf(matcher: unknown): string | undefined {
  if (typeof matcher !== "object" || matcher === null) return undefined;
  if (!faults.has(matcher)) faults.set(matcher, matcherRules(matcher, true)[0]?.message);
  return faults.get(matcher);
}

/** Where a value differs from a matcher. `text` is what the whole value is to a matcher of text. */
export function matchValue(matcher: unknown, value: unknown, text?: string): MatchResult {
  const fault = faultOf(matcher);
  if (fault)
    return { value, mismatches: [], problem: `With its values filled in, the matcher is invalid: ${fault}` };
  const asksNothing = isObject(matcher) && Object.keys(matcher).length === 0;
  return compare(asksNothing ? { $isA: "object" } : matcher, value, text);
}

/** As `matchValue`, on a call's result. A matcher of text reads the result's text, even if that is JSON. */
export function matchResult(matcher: unknown, call: Pick<CallEntry, "outcome">): MatchResult {
  return matchValue(matcher, resultValueOf(call), resultTextOf(call));
}

const MOST_SHOWN = 5;

/** `subject` starts the sentence, as in "The result of get_issue". */
export function explainMismatch({ value, mismatches }: MatchResult, subject: string): Explanation {
  const whole = mismatches.find(({ path }) => path === "");
  if (whole) return { reason: `${subject} does not match.`, expected: whole.expected, actual: value };
  const places = mismatches.map(({ path, actual }) => (actual === undefined ? `${path} (missing)` : path));
  const shown = mismatches.slice(0, MOST_SHOWN);
  return {
    reason: `${subject} differs at ${listSome([...new Set(places)], MOST_SHOWN)}.`,
    expected: Object.fromEntries(shown.map(({ path, expected }) => [path, expected])),
    actual: value,
    place: (shown.find(({ actual }) => actual !== undefined) ?? shown[0])?.path,
  };
}

export function matchFinding(
  result: MatchResult,
  subject: string,
  entries?: Explanation["entries"],
): Finding {
  const truth = truthOf(result);
  if (truth === true) return PASS;
  return truth === false
    ? fail({ ...explainMismatch(result, subject), entries })
    : notMeasured(truth, entries);
}
