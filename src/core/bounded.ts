import { type Context, createContext, Script } from "node:vm";
import { type Schema, type SchemaDraft, Validator } from "@cfworker/json-schema";
import { messageOf } from "./errors.js";
import { holdsBigInt, mapNumbers, rounded, toJson } from "./exact-json.js";
import { isObject, type JsonObject } from "./json.js";
import { unescapePointerKey } from "./json-pointer.js";
import { modernSchema } from "./modern-schema.js";
import { compileTooSlowly } from "./pattern-trial.js";
import { withStandIns } from "./schema-integers.js";
import { unicodePattern } from "./schema-pattern.js";
import { type Span, spanOf } from "./spans.js";
import { mapSchema, subschemas } from "./subschemas.js";

/** A result, or the end of a sentence ("the pattern …") that says why there is none. */
export type Bounded<T> = { value: T; problem?: undefined } | { value?: undefined; problem: string };

const OUT_OF_TIME = { problem: "ran out of time" };
const TIME_LIMIT_MS = 1000;
/** What used up the full limit gets a short one for a while, or a run would pay the full one on each iteration. */
const SHORT_LIMIT_MS = 10;
const SHORT_LIMIT_LASTS_MS = 60_000;
const shortLimitUntil = new Map<string, number>();

let timer: { script: Script; context: Context } | undefined;

function failure(error: unknown): Bounded<never> {
  return { problem: `could not be applied (${messageOf(error).split("\n", 1)[0]})` };
}

/**
 * `node:vm` serves only as a timer here: nothing else interrupts a running regex on this thread. It starts a thread
 * for each call, which on a busy machine costs more than most matches, so work that cannot run long goes without.
 */
export function withinLimit<T>(key: string, work: () => T): Bounded<T> {
  timer ??= { script: new Script("work()"), context: createContext({}) };
  const short = shortLimitUntil.size > 0 && performance.now() < (shortLimitUntil.get(key) ?? 0);
  const timeout = short ? SHORT_LIMIT_MS : TIME_LIMIT_MS;
  timer.context.work = work;
  try {
    return { value: timer.script.runInContext(timer.context, { timeout }) };
  } catch (error) {
    if (!isObject(error) || error.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") return failure(error);
    if (!short) shortLimitUntil.set(key, performance.now() + SHORT_LIMIT_LASTS_MS);
    return OUT_OF_TIME;
  } finally {
    timer.context.work = undefined;
  }
}

function untimed<T>(work: () => T): Bounded<T> {
  try {
    return { value: work() };
  } catch (error) {
    return failure(error);
  }
}

const MOST_UNTIMED_STEPS = 2e7;

/** An upper bound on backtracking: from each start, every repeat tries every length, and every choice both ways. */
function mostSteps({ source }: RegExp, text: string): number {
  const repeatedGroupOrBackreference = /\)[*+{]|\\[1-9k]/;
  if (repeatedGroupOrBackreference.test(source)) return Number.POSITIVE_INFINITY;
  const count = (signs: RegExp): number => source.match(signs)?.length ?? 0;
  return source.length * (text.length + 1) ** (count(/[*+{]/g) + 1) * 2 ** count(/[|?]/g);
}

function matching<T>(patterns: readonly RegExp[], text: string, match: () => T): Bounded<T> {
  if (compileTooSlowly(patterns)) return OUT_OF_TIME;
  const isQuick = patterns.every((pattern) => mostSteps(pattern, text) <= MOST_UNTIMED_STEPS);
  return isQuick ? untimed(match) : withinLimit(patterns.join("\n"), match);
}

/** Whether every one of the patterns matches somewhere in the text. */
export function matchesAll(patterns: readonly RegExp[], text: string): Bounded<boolean> {
  return matching(patterns, text, () => patterns.every((pattern) => pattern.test(text)));
}

/** Where a pattern first matches. `undefined` also when it runs out of time. */
export function firstMatch(pattern: RegExp, text: string): Span | undefined {
  const { value } = matching([pattern], text, () => pattern.exec(text));
  return value ? spanOf(value) : undefined;
}

/** The first group of a pattern's first match, or the whole match if it has no group. */
export function firstCapture(pattern: RegExp, text: string): Bounded<string | undefined> {
  return matching([pattern], text, () => {
    const match = pattern.exec(text);
    return match?.length === 1 ? match[0] : match?.slice(1).find((group) => group !== undefined);
  });
}

const DIALECTS = new Map<string, SchemaDraft>([
  ["json-schema.org/draft/2020-12/schema", "2020-12"],
  ["json-schema.org/draft-07/schema", "7"],
]);

/** The validator reads a keyword of the wrong shape as best it can, so shapes are checked first. */
function keywordShapes(draft: SchemaDraft): Schema {
  const each = (keywords: string, shape: () => Schema): [string, Schema][] =>
    keywords.split(" ").map((keyword) => [keyword, shape()]);
  const schema = (): Schema => ({ $ref: "#" });
  const schemas = (): Schema => ({ type: "array", minItems: 1, items: schema() });
  const names = (): Schema => ({ type: "array", items: { type: "string" } });
  const type = (): Schema => ({
    enum: ["array", "boolean", "integer", "null", "number", "object", "string"],
  });
  const properties = Object.fromEntries([
    ...each("not if then else contains propertyNames additionalProperties additionalItems", schema),
    ...each("unevaluatedItems unevaluatedProperties", schema),
    ...each("allOf anyOf oneOf prefixItems", schemas),
    ...each("items", () => (draft === "7" ? { anyOf: [schema(), schemas()] } : schema())),
    ...each("properties patternProperties dependentSchemas $defs definitions", () => ({
      type: "object",
      additionalProperties: schema(),
    })),
    ...each("type", () => ({ anyOf: [type(), { type: "array", minItems: 1, items: type() }] })),
    ...each("required", names),
    ...each("dependentRequired", () => ({ type: "object", additionalProperties: names() })),
    ...each("enum", () => ({ type: "array" })),
    ...each("pattern $ref $id", () => ({ type: "string" })),
    ...each("uniqueItems", () => ({ type: "boolean" })),
    ...each("minimum maximum exclusiveMinimum exclusiveMaximum", () => ({ type: "number" })),
    ...each("multipleOf", () => ({ type: "number", exclusiveMinimum: 0 })),
    ...each(
      "minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains",
      () => ({
        type: "integer",
        minimum: 0,
      }),
    ),
  ]);
  return { type: ["object", "boolean"], properties };
}

const shapeValidators = new Map<SchemaDraft, Validator>();

/** The innermost error says what is wrong; those around it only say where. */
function firstViolation(validator: Validator, value: unknown): string | undefined {
  const { valid, errors } = validator.validate(value);
  if (valid) return undefined;
  const leaf = errors.find(
    (error, at) =>
      !errors[at + 1]?.instanceLocation.startsWith(error.instanceLocation) || at + 1 === errors.length,
  );
  const where = unescapePointerKey(decodeURIComponent(leaf?.instanceLocation.slice(1) ?? ""));
  const what = leaf?.keyword === "false" ? "It is not allowed." : (leaf?.error ?? "It does not fit.");
  return where ? `${where}: ${what}` : what;
}

/** The JSON pointer with which a violation begins; empty when it is about the whole value. */
export function placeOfViolation(violation: string): string {
  return violation.startsWith("/") ? violation.slice(0, violation.indexOf(": ")) : "";
}

/** Without these, each part of a schema meets each part of a value at most once. */
const SLOW_KEYWORD = /"(?:pattern|patternProperties|uniqueItems|\$\w*[rR]ef)"/;

type Prepared = Bounded<{ violation(value: unknown): string | undefined; key: string; canRunLong: boolean }>;

function draftOf($schema: unknown): SchemaDraft | undefined {
  return $schema === undefined ? "2020-12" : DIALECTS.get(String($schema).replace(/^https?:\/\/|#$/g, ""));
}

function shapeFault(schema: JsonObject, draft: SchemaDraft): string | undefined {
  const shapes = shapeValidators.get(draft) ?? new Validator(keywordShapes(draft), "2020-12");
  shapeValidators.set(draft, shapes);
  return firstViolation(shapes, rounded(schema));
}

/** The first keyword of the wrong shape. A schema in a dialect that we do not read has none. */
export function schemaFault(schema: JsonObject): string | undefined {
  const draft = draftOf(schema.$schema);
  return draft && shapeFault(schema, draft);
}

function violationFinder(schema: JsonObject, draft: SchemaDraft): (value: unknown) => string | undefined {
  const options = { draft, formatAssertions: false };
  // The validator writes into its schema, so it gets a copy.
  const usual = new Validator(mapNumbers(schema, Number), options);
  const hasBigInt = holdsBigInt(schema);
  return (value) => {
    if (!hasBigInt && !holdsBigInt(value)) return firstViolation(usual, value);
    const standIns = withStandIns(schema, value);
    const violation = firstViolation(new Validator(standIns.schema, options), standIns.value);
    return violation && standIns.restore(violation);
  };
}

function respellPatterns(node: JsonObject): void {
  if (typeof node.pattern === "string") node.pattern = unicodePattern(node.pattern);
  if (isObject(node.patternProperties)) {
    const entries = Object.entries(node.patternProperties);
    node.patternProperties = Object.fromEntries(entries.map(([key, each]) => [unicodePattern(key), each]));
  }
}

function hasSlowPattern(schema: JsonObject): boolean {
  const sources = new Set(
    subschemas(schema).flatMap(({ pattern, patternProperties }) => [
      ...(typeof pattern === "string" ? [pattern] : []),
      ...(isObject(patternProperties) ? Object.keys(patternProperties) : []),
    ]),
  );
  // Respelling reads the pattern, which for a huge one is slow already.
  const slow = (spell: (source: string) => string): boolean =>
    compileTooSlowly([...sources].map((source) => ({ source: spell(source), flags: "u" })));
  return slow(String) || slow(unicodePattern);
}

function prepare(given: JsonObject, read: (schema: JsonObject) => JsonObject): Prepared {
  const key = toJson(given);
  if (key.includes('"pattern') && untimed(() => hasSlowPattern(given)).value) return OUT_OF_TIME;
  const prepared = withinLimit(key, (): Prepared => {
    const { $schema, ...schema } = mapSchema(read(given), respellPatterns);
    const draft = draftOf($schema);
    if (!draft) return { problem: "is in a dialect that is not read here" };
    const fault = shapeFault(schema, draft);
    if (fault) return { problem: `is not valid JSON Schema (${fault})` };
    return { value: { violation: violationFinder(schema, draft), key, canRunLong: SLOW_KEYWORD.test(key) } };
  });
  return prepared.value ?? prepared;
}

/** How a value breaks a JSON Schema, or `undefined` if it fits. `format` is not asserted. */
type SchemaCheck = (schema: unknown, value: unknown) => Bounded<string | undefined>;

function schemaCheck(read: (schema: JsonObject) => JsonObject): SchemaCheck {
  const preparedSchemas = new WeakMap<object, Prepared>();
  return (schema, value) => {
    if (typeof schema === "boolean") return { value: schema ? undefined : "The schema allows no value." };
    if (!isObject(schema)) return { problem: "is missing or not an object" };
    const prepared = preparedSchemas.get(schema) ?? prepare(schema, read);
    preparedSchemas.set(schema, prepared);
    if (!prepared.value) return prepared;
    const { violation, key, canRunLong } = prepared.value;
    const validate = (): string | undefined => violation(value);
    return canRunLong ? withinLimit(key, validate) : untimed(validate);
  };
}

/** By what the schema's author meant, in whichever draft's words. */
export const schemaViolation: SchemaCheck = schemaCheck(modernSchema);
/** By the letter of the dialect that the schema names, as conformance asks. */
export const literalViolation: SchemaCheck = schemaCheck((schema) => schema);
