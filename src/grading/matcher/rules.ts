import * as z from "zod";
import { isObject, nestsTooDeep } from "../../core/json.js";
import { likelyMeant } from "../../core/similar-names.js";
import type { BrokenRule } from "../define.js";
import { OPERATORS } from "./operators.js";

type KeyPath = BrokenRule["path"];

interface DollarKey {
  key: string;
  operand: unknown;
  path: KeyPath;
}

/** Every key that starts with `$` and stands where an operator can. */
function* dollarKeys(matcher: unknown, at: KeyPath = []): Generator<DollarKey> {
  if (Array.isArray(matcher))
    for (const [index, item] of matcher.entries()) yield* dollarKeys(item, [...at, index]);
  if (!isObject(matcher)) return;
  for (const [key, operand] of Object.entries(matcher)) {
    const path = [...at, key];
    if (key.startsWith("$")) yield { key, operand, path };
    const operator = OPERATORS.get(key);
    if (key === "$only" && isObject(operand))
      for (const [name, member] of Object.entries(operand)) yield* dollarKeys(member, [...path, name]);
    else if (!operator || operator.nests) yield* dollarKeys(operand, path);
  }
}

const BY_LOWER_CASE = new Map([...OPERATORS.keys()].map((name) => [name.toLowerCase(), name]));

/** Whether a `{{name}}` stands in the value, so that it can be checked only once that is filled in. */
export function awaitsValue(value: unknown): boolean {
  if (typeof value === "string") return /\{\{[^{}]+\}\}/.test(value);
  return typeof value === "object" && value !== null && Object.values(value).some(awaitsValue);
}

/** What is wrong with a matcher. Until it is `filled`, an operand with a `{{name}}` may be anything. */
export function matcherRules(matcher: unknown, filled = false): BrokenRule[] {
  if (nestsTooDeep(matcher)) return [{ path: [], message: "The matcher nests too deeply. Flatten it." }];
  return [...dollarKeys(matcher)].flatMap(({ key, operand, path }): BrokenRule[] => {
    const operator = OPERATORS.get(key);
    if (!operator) {
      const meant = BY_LOWER_CASE.get(key.toLowerCase());
      const message = `The operator is spelt "${meant}". To match a key "${key}", put it inside $exactly or $only.`;
      return meant ? [{ path, message }] : [];
    }
    const fault = operator.fault(operand);
    const isOpen = !filled && (typeof operand === "string" || !operator.nests) && awaitsValue(operand);
    return fault && !isOpen ? [{ path, message: `${key} ${fault}` }] : [];
  });
}

/** Operators of MongoDB, Sequelize and Strapi that are spelt almost like one of ours. */
const OF_QUERIES = new Set(["$all", "$and", "$any", "$contained", "$containsi", "$inc", "$is"]);

/** Says which keys look like an operator and are read as data. One whose value the operator would refuse is data. */
export function nearMisses(matcher: unknown): string[] {
  return [...dollarKeys(matcher)].flatMap(({ key, operand }) => {
    const meant = OPERATORS.has(key) || OF_QUERIES.has(key) ? undefined : likelyMeant(key, OPERATORS.keys());
    if (meant === undefined || OPERATORS.get(meant)?.fault(operand)) return [];
    return `"${key}" is no operator, so it is matched as a key. Did you mean "${meant}"?`;
  });
}

/** Any JSON value, kept as it is. */
export const matcherSchema = z
  .unknown()
  .superRefine((matcher, context) => {
    for (const rule of matcherRules(matcher)) context.addIssue({ code: "custom", ...rule });
  })
  .nonoptional();

export const errorSchema = matcherSchema
  .optional()
  .describe("The call must give an error: any (true), one that contains this text, or one that matches.");

export const ERROR_HAS_NO_RESULT = `A call that gives an "error" has no result. Remove one of the two.`;

/** What an `error` asks of the error's text. `undefined` if nothing. */
export function errorMatcher(error: unknown): unknown {
  if (typeof error === "boolean") return undefined;
  return typeof error === "string" ? { $contains: error } : error;
}
