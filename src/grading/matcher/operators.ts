import { matchesAll, schemaViolation } from "../../core/bounded.js";
import { exactNumber, isNumeric } from "../../core/exact-json.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { sameJson } from "../arguments.js";
import { contains } from "../compare-text.js";
import { pair } from "../pairing.js";
import { compilePattern, syntaxRules } from "../patterns.js";

/** Whether something matches, or a sentence that says why that is not known. */
export type Truth = boolean | string;

function anyTrue<T>(items: readonly T[], test: (item: T) => Truth): Truth {
  let result: Truth = false;
  for (const item of items) {
    const truth = test(item);
    if (truth === true) return true;
    result ||= truth;
  }
  return result;
}

/** What an operator is held against. */
export interface Subject {
  /** `undefined` when the key is missing. */
  value: unknown;
  /** The value if it is text, or the text of a whole result. */
  text?: string;
  /** Holds a nested matcher against the value. */
  meets(matcher: unknown): Truth;
  /** Holds a nested matcher against an item of the value. */
  itemMeets(matcher: unknown, item: unknown): Truth;
}

interface Operator {
  /** What is wrong with an operand, as the end of "$name …". */
  fault(operand: unknown): string | undefined;
  /** Its operand is a list or a mapping of matchers. */
  nests?: true;
  test(operand: never, subject: Subject): Truth;
}

const TYPES = new Map<unknown, (value: unknown) => boolean>([
  ["string", (value) => typeof value === "string"],
  ["number", isNumeric],
  ["integer", (value) => typeof value === "bigint" || Number.isInteger(value)],
  ["boolean", (value) => typeof value === "boolean"],
  ["null", (value) => value === null],
  ["array", Array.isArray],
  ["object", isObject],
]);

const someMatchers = (operand: unknown): string | undefined =>
  Array.isArray(operand) && operand.length > 0 ? undefined : "needs a list of one or more matchers, in [ ].";

function rangeFault(operand: unknown): string | undefined {
  const isBound = (bound: unknown): boolean => bound === null || (isNumeric(bound) && !Number.isNaN(bound));
  if (!Array.isArray(operand) || operand.length !== 2 || !operand.every(isBound))
    return "needs two numbers, as in [1, 10]. Write null for an open end.";
  const [low, high] = operand;
  return low !== null && high !== null && low > high ? "needs the lower number first." : undefined;
}

function schemaOperandFault(schema: unknown): string | undefined {
  if (typeof schema !== "boolean" && !isObject(schema)) return "needs a JSON Schema.";
  const { problem } = schemaViolation(schema, null);
  return problem && `has a schema that ${problem}.`;
}

/** Whether each matcher has an item of its own. */
function eachHasItem(matchers: unknown[], items: unknown[], { itemMeets }: Subject): Truth {
  const truths = matchers.map((matcher) => items.map((item) => itemMeets(matcher, item)));
  const allPaired = (counts: (truth: Truth) => boolean): boolean =>
    pair(truths.map((row) => [...row.keys()].filter((at) => counts(row[at] ?? false)))).size ===
    truths.length;
  if (allPaired((truth) => truth === true)) return true;
  const doubt = truths.flat().find((truth) => typeof truth === "string");
  return doubt !== undefined && allPaired(Boolean) && doubt;
}

/** `$allOf` and `$only` pass here what the comparison then follows inside, to find the place of a mismatch. */
export const OPERATORS: ReadonlyMap<string, Operator> = new Map(
  Object.entries<Operator>({
    $anyOf: { fault: someMatchers, nests: true, test: (list: unknown[], { meets }) => anyTrue(list, meets) },
    $allOf: { fault: someMatchers, nests: true, test: () => true },
    $except: {
      fault: someMatchers,
      nests: true,
      test(list: unknown[], { meets }) {
        const truth = anyTrue(list, meets);
        return typeof truth === "string" ? truth : !truth;
      },
    },
    $absent: {
      fault: (operand) => (typeof operand === "boolean" ? undefined : "needs true or false."),
      test: (absent: boolean, { value }) => absent === (value === undefined),
    },
    // YAML reads a bare `null` as the value, not the word.
    $isA: {
      fault: (type) =>
        TYPES.has(type ?? "null") ? undefined : `needs one of ${[...TYPES.keys()].join(", ")}.`,
      test: (type: string | null, { value }) => TYPES.get(type ?? "null")?.(value) === true,
    },
    $between: {
      fault: rangeFault,
      test: ([low, high]: (number | bigint | null)[], { value }) =>
        isNumeric(value) &&
        !(isNumeric(low) && exactNumber(value) < exactNumber(low)) &&
        !(isNumeric(high) && exactNumber(value) > exactNumber(high)),
    },
    $fits: {
      fault: schemaOperandFault,
      test(schema: JsonObject | boolean, { value }) {
        if (value === undefined) return false;
        const { value: violation, problem } = schemaViolation(schema, value);
        return problem ? `The schema of $fits ${problem}.` : violation === undefined;
      },
    },
    $contains: {
      fault: (needle) =>
        isNumeric(needle) || (typeof needle === "string" && needle !== "")
          ? undefined
          : "needs some text. For the items of a list, use $includes.",
      test: (needle: string | number | bigint, { text }) =>
        text !== undefined && contains(text, { needle: String(needle) }),
    },
    $matches: {
      fault(pattern) {
        if (typeof pattern !== "string" || pattern === "") return "needs a pattern, as text.";
        const [broken] = syntaxRules([], () => compilePattern(pattern));
        return broken && `has a faulty pattern. ${broken.message}`;
      },
      test(pattern: string, { text }) {
        if (text === undefined) return false;
        const { value, problem } = matchesAll([compilePattern(pattern)], text);
        return value ?? `The pattern /${pattern}/ ${problem}.`;
      },
    },
    $includes: {
      fault: someMatchers,
      nests: true,
      test: (list: unknown[], subject) =>
        Array.isArray(subject.value) && eachHasItem(list, subject.value, subject),
    },
    $anyOrder: {
      fault: (operand) => (Array.isArray(operand) ? undefined : "needs a list of matchers, in [ ]."),
      nests: true,
      test: (list: unknown[], subject) =>
        Array.isArray(subject.value) &&
        subject.value.length === list.length &&
        eachHasItem(list, subject.value, subject),
    },
    $only: {
      fault: (operand) => (isObject(operand) ? undefined : "needs a mapping of keys to matchers."),
      nests: true,
      test: (_, { value }) => isObject(value),
    },
    $exactly: {
      fault: () => undefined,
      test: (wanted: unknown, { value, text }) => sameJson(wanted, value) || wanted === text,
    },
  }),
);
