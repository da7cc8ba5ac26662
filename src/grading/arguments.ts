import { exactNumber, holdsBigInt, isNumeric, mapNumbers, mask, unmask } from "../core/exact-json.js";
import { canonicalJson, isObject, type JsonObject } from "../core/json.js";
import { listSome } from "../core/text.js";
import { argumentsOf, type Call, type Evidence, inScope, namesOf, wasAccepted } from "./evidence.js";
import { type Explanation, type Finding, lack } from "./finding.js";

export interface ExpectedCall {
  toolName: string;
  args: { args: JsonObject; argumentMatching?: "partial" | "exact" | "ignore" };
}

const PLACEHOLDERS = new Map<string, (value: unknown) => boolean>([
  ["any", () => true],
  ["string", (value) => typeof value === "string"],
  ["number", isNumeric],
  ["boolean", (value) => typeof value === "boolean"],
  ["null", (value) => value === null],
  ["array", Array.isArray],
  ["object", isObject],
]);

function inFull(value: unknown): unknown {
  return unmask(mapNumbers(value, (number) => mask(exactNumber(number))));
}

export function sameJson(a: unknown, b: unknown): boolean {
  if (isNumeric(a) && isNumeric(b)) return exactNumber(a) === exactNumber(b);
  if (typeof a !== "object" || typeof b !== "object") return a === b;
  if (canonicalJson(a) === canonicalJson(b)) return true;
  // From 1e21 on, a `number` is written with an exponent and a `bigint` of the same value without.
  return holdsBigInt([a, b]) && canonicalJson(inFull(a)) === canonicalJson(inFull(b));
}

function placeholderOf(wanted: unknown): ((value: unknown) => boolean) | undefined {
  return typeof wanted === "string" ? PLACEHOLDERS.get(wanted.trim().toLowerCase()) : undefined;
}

function isLiteral(wanted: unknown): wanted is { $exactly: unknown } {
  return isObject(wanted) && Object.keys(wanted).join() === "$exactly";
}

/** An expected argument that stands for itself, even if it is a word such as `any`. */
export function literalArgument(value: unknown): unknown {
  return placeholderOf(value) || isLiteral(value) ? { $exactly: value } : value;
}

/** The top-level keys in which a call's arguments are not as expected. */
export function differingKeys(
  { args: { args, argumentMatching } }: Pick<ExpectedCall, "args">,
  actual: JsonObject,
): string[] {
  if (argumentMatching === "ignore") return [];
  const exact = argumentMatching === "exact";
  const differing = Object.entries(args).flatMap(([key, wanted]) => {
    const placeholder = !exact && placeholderOf(wanted);
    const value = isLiteral(wanted) ? wanted.$exactly : wanted;
    const fits =
      Object.hasOwn(actual, key) && (placeholder ? placeholder(actual[key]) : sameJson(value, actual[key]));
    return fits ? [] : [key];
  });
  return exact
    ? [...differing, ...Object.keys(actual).filter((key) => !Object.hasOwn(args, key))]
    : differing;
}

/** Whether a call has the arguments that are expected, or `undefined` when any would do. */
export function argumentsFit(
  expected: Pick<ExpectedCall, "args">,
  call: { arguments: JsonObject },
): boolean | undefined {
  const { args, argumentMatching } = expected.args;
  const namesNone = argumentMatching !== "exact" && Object.keys(args).length === 0;
  if (namesNone || argumentMatching === "ignore") return undefined;
  return differingKeys(expected, call.arguments).length === 0;
}

/** Gives the positions of the calls that fit an expectation, without holding it against every call. */
export function callFinder(
  calls: readonly { toolName: string; arguments: JsonObject }[],
): (expected: ExpectedCall) => number[] {
  // Calls that fit have all its marks, so its rarest one leaves the fewest to try.
  const marksOf = (toolName: string, args: JsonObject): string[] => [
    toolName,
    ...Object.entries(args)
      .filter(([, value]) => /^(?:string|number|bigint|boolean)$/.test(typeof value) && !placeholderOf(value))
      .map(([key, value]) => `${toolName} ${key} ${isNumeric(value) ? exactNumber(value) : value}`),
  ];
  const marked = new Map<string, number[]>();
  for (const [at, call] of calls.entries()) {
    for (const mark of new Set(marksOf(call.toolName, call.arguments))) {
      if (!marked.get(mark)?.push(at)) marked.set(mark, [at]);
    }
  }
  return (expected) => {
    const { toolName, args } = expected;
    return marksOf(toolName, args.argumentMatching === "ignore" ? {} : args.args)
      .map((mark) => marked.get(mark) ?? [])
      .reduce((fewest, next) => (next.length < fewest.length ? next : fewest))
      .filter(
        (at) => calls[at]?.toolName === toolName && differingKeys(expected, calls[at].arguments).length === 0,
      );
  };
}

export function satisfies(call: Call, expected: ExpectedCall): boolean {
  return (
    call.toolName === expected.toolName &&
    wasAccepted(call) &&
    differingKeys(expected, call.arguments).length === 0
  );
}

export function whyInvalid(call: Call, message: string): Explanation {
  return {
    reason: `The call to ${call.toolName} could not be sent: ${message}`,
    expected: `a call to ${call.toolName}`,
    actual: argumentsOf(call),
    entries: [call],
    wrongArguments: call.rawArguments !== undefined,
  };
}

/** The failure of a check that needs a call to the tool, when none reached a server. */
export function neverSent(toolName: string | undefined, { entries, calls, partial }: Evidence): Finding {
  const expected = toolName === undefined ? "a tool call" : `a call to ${toolName}`;
  const attempts = entries.filter((entry) => entry.kind === "call");
  const attempt = inScope(attempts, toolName).at(-1);
  if (attempt?.outcome.kind === "invalid") return lack(whyInvalid(attempt, attempt.outcome.message));
  if (attempt) {
    const reason = `The call to ${attempt.toolName} was blocked, so it does not count.`;
    return lack({ reason, expected, actual: namesOf(calls), entries: [attempt] });
  }
  const missing = toolName === undefined ? "No tool was called" : `${toolName} was never called`;
  const lastReply = entries.filter((entry) => entry.kind === "reply").slice(-1);
  return lack({
    reason: `${missing}${partial ? " before this step" : ""}.`,
    expected,
    actual: namesOf(calls),
    entries: calls.length > 0 ? calls : lastReply,
  });
}

/** Explains why `needed` calls were not found, given the calls that did count. */
export function unmet(
  expected: ExpectedCall,
  needed: number,
  counted: readonly Call[],
  evidence: Evidence,
): Finding {
  const { toolName, args } = expected;
  const sent = inScope(evidence.sent, toolName);
  if (sent.length === 0) return neverSent(toolName, evidence);
  const [closest] = sent
    .filter((call) => !counted.includes(call))
    .map((call) => ({ call, keys: differingKeys(expected, call.arguments) }))
    .sort((a, b) => a.keys.length - b.keys.length);
  if (!closest) {
    const reason = `${toolName} was called too few times.`;
    return lack({ reason, expected: `at least ${needed} calls`, actual: namesOf(sent), entries: sent });
  }
  const keys = listSome(closest.keys.map((key) => `"${key}"`));
  return lack({
    reason: `${toolName} was called with other arguments than expected: the closest call differs in ${keys}.`,
    expected: args.args,
    actual: closest.call.arguments,
    entries: [closest.call],
    wrongArguments: true,
  });
}
