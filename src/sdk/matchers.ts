import { usageError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { didYouMean } from "../core/text.js";
import { callFinder, sameJson } from "../grading/arguments.js";
import { pair } from "../grading/pairing.js";
import type { EvalExpectedToolCall, EvalMatchOptions, EvalToolCallMatchResult, ToolCall } from "./types.js";

export type { EvalMatchOptions, EvalToolCallMatchResult, ToolCall as EvalToolCall };

type Resolved = Required<Omit<EvalMatchOptions, "allowExtraToolCalls">>;

export const MATCH_OPTIONS_DEFAULTS: Readonly<Resolved> = {
  toolCallOrder: "ignore",
  argumentMatching: "partial",
  maxExtraToolCalls: null,
};

const CHOICES = new Map<string, readonly unknown[]>([
  ["toolCallOrder", ["ignore", "strict", "superset"]],
  ["argumentMatching", ["partial", "exact", "ignore"]],
  ["allowExtraToolCalls", [true, false]],
]);

function checkOption(key: string, value: unknown): void {
  const choices = CHOICES.get(key);
  if (choices) {
    if (!choices.includes(value))
      throw usageError(`${key} is ${value}.`, `Use one of: ${choices.join(", ")}.`);
  } else if (key !== "maxExtraToolCalls") {
    throw usageError(`"${key}" is no match option.${didYouMean(key, Object.keys(MATCH_OPTIONS_DEFAULTS))}`);
  } else if (value !== null && !(Number.isInteger(value) && Number(value) >= 0)) {
    throw usageError(`${key} is ${value}.`, "Give a whole number of 0 or more, or null for no limit.");
  }
}

/** The defaults under each layer in turn: a later one wins. */
export function resolveMatchOptions(...layers: (EvalMatchOptions | undefined)[]): Resolved {
  const resolved = { ...MATCH_OPTIONS_DEFAULTS };
  for (const layer of layers) {
    const given = Object.entries(layer ?? {}).filter(([, value]) => value !== undefined);
    for (const [key, value] of given) checkOption(key, value);
    const { allowExtraToolCalls: allowed, ...rest } = Object.fromEntries(given);
    Object.assign(resolved, allowed !== undefined && { maxExtraToolCalls: allowed ? null : 0 }, rest);
  }
  return resolved;
}

/** For each paired call, the expectation that holds it. `fitting` lists the calls that each would accept. */
function pairUp(fitting: number[][], order: Resolved["toolCallOrder"]): Map<number, number> {
  if (order === "ignore") return pair(fitting);
  const holders = new Map<number, number>();
  let next = 0;
  for (const [wanted, calls] of fitting.entries()) {
    const made = calls.find((at) => (order === "strict" ? at === wanted : at >= next));
    if (made === undefined) continue;
    holders.set(made, wanted);
    next = made + 1;
  }
  return holders;
}

/**
 * Holds the calls that were made against those that were expected. Each expectation needs a call of its own, and
 * any valid pairing passes. No call at all fails, unless `isNegativeTest`.
 */
export function evaluateToolCalls(
  expected: readonly EvalExpectedToolCall[],
  actual: readonly EvalExpectedToolCall[],
  { isNegativeTest, ...options }: EvalMatchOptions & { isNegativeTest?: boolean } = {},
): EvalToolCallMatchResult {
  const { toolCallOrder, argumentMatching, maxExtraToolCalls } = resolveMatchOptions(options);
  const whole = (call: EvalExpectedToolCall): ToolCall => ({ ...call, arguments: call.arguments ?? {} });
  const [wanted, made] = [isNegativeTest ? [] : expected.map(whole), actual.map(whole)];
  const find = callFinder(made);
  const fitting = wanted.map(({ toolName, arguments: args }) =>
    find({ toolName, args: { args, argumentMatching } }),
  );
  const holders = pairUp(fitting, toolCallOrder);
  const paired = new Set(holders.values());
  const missing: ToolCall[] = [];
  const outOfOrder: EvalToolCallMatchResult["outOfOrder"] = [];
  const argumentMismatches: EvalToolCallMatchResult["argumentMismatches"] = [];
  for (const [expectedIndex, call] of wanted.entries()) {
    if (paired.has(expectedIndex)) continue;
    const { toolName, arguments: expectedArgs } = call;
    const actualIndex = fitting[expectedIndex]?.find((at) => !holders.has(at));
    const near = made.findIndex((each, at) => each.toolName === toolName && !holders.has(at));
    const actualArgs = made[near]?.arguments;
    if (actualIndex === undefined && actualArgs) {
      holders.set(near, expectedIndex);
      argumentMismatches.push({ toolName, expectedArgs, actualArgs });
      continue;
    }
    missing.push(call);
    if (actualIndex !== undefined) outOfOrder.push({ toolName, expectedIndex, actualIndex });
  }
  const extra = made.filter((_, at) => !holders.has(at));
  const passed = isNegativeTest
    ? made.length === 0
    : made.length > 0 && paired.size === wanted.length && extra.length <= (maxExtraToolCalls ?? extra.length);
  return { passed, missing, extra, outOfOrder, argumentMismatches };
}

/** The two sequences are the same. `names` is `toolsCalled()`, here and in the matchers below. */
export function matchToolCalls(expected: readonly string[], names: readonly string[]): boolean {
  return sameJson(expected, names);
}

/** All of the expected tools were called, in any order. */
export function matchToolCallsSubset(expected: readonly string[], names: readonly string[]): boolean {
  const called = new Set(names);
  return expected.every((name) => called.has(name));
}

/** One of the expected tools was called. */
export function matchAnyToolCall(expected: readonly string[], names: readonly string[]): boolean {
  const called = new Set(names);
  return expected.some((name) => called.has(name));
}

/** The tool was called exactly this often. */
export function matchToolCallCount(toolName: string, names: readonly string[], count: number): boolean {
  return names.filter((name) => name === toolName).length === count;
}

/** No tool was called. */
export function matchNoToolCalls(names: readonly string[]): boolean {
  return names.length === 0;
}

/** One of `getToolCalls()` has exactly these arguments. */
export function matchToolCallWithArgs(
  toolName: string,
  args: JsonObject,
  calls: readonly ToolCall[],
): boolean {
  return calls.some((call) => call.toolName === toolName && sameJson(args, call.arguments));
}

/** A call has at least these arguments. Values are literal here: `"string"` is that word, and no test of the type. */
export function matchToolCallWithPartialArgs(
  toolName: string,
  args: JsonObject,
  calls: readonly ToolCall[],
): boolean {
  return calls.some(
    (call) =>
      call.toolName === toolName &&
      Object.entries(args).every(([key, value]) => matchToolArgument(toolName, key, value, [call])),
  );
}

/** A call has this value under `key`. */
export function matchToolArgument(
  toolName: string,
  key: string,
  value: unknown,
  calls: readonly ToolCall[],
): boolean {
  return matchToolArgumentWith(toolName, key, (actual) => sameJson(value, actual), calls);
}

/** A call has a value under `key` that `fits`. */
export function matchToolArgumentWith(
  toolName: string,
  key: string,
  fits: (value: unknown) => boolean,
  calls: readonly ToolCall[],
): boolean {
  return calls.some(
    (call) => call.toolName === toolName && Object.hasOwn(call.arguments, key) && fits(call.arguments[key]),
  );
}
