import { dereference, type Schema } from "@cfworker/json-schema";
import { matchesAll } from "../../core/bounded.js";
import { messageOf } from "../../core/errors.js";
import { toJson } from "../../core/exact-json.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { modernSchema } from "../../core/modern-schema.js";
import { unicodePattern } from "../../core/schema-pattern.js";
import { HOLDS_SCHEMAS, NAMES_SCHEMAS } from "../../core/subschemas.js";
import { keysOf, own, union } from "../snapshot/json-members.js";
import { sameValue, shown } from "./change.js";
import { isConstraint } from "./keywords.js";

/** The comparison cannot go on. The message says why. */
export class Undecidable extends Error {}

export const ANYTHING: JsonObject = {};
export const NO_VALUE: JsonObject = { enum: [] };

/** Any subschema as an object. What is no schema becomes a constraint that nobody understands. */
export function asSchema(value: unknown): JsonObject {
  if (value === undefined || value === true) return ANYTHING;
  if (value === false) return NO_VALUE;
  return isObject(value) ? value : { type: { malformed: value } };
}

/** The schemas of one comparison, with their references resolved and a limit on the work spent on them. */
export class SchemaGraph {
  readonly #ids = new Map<JsonObject, number>();
  readonly #targets = new Map<JsonObject, JsonObject>();
  readonly #alike = new Map<number, boolean>();
  readonly #matches = new Map<string, boolean>();
  #stepsLeft = 0;

  /** Takes in a whole schema, and returns it in the words of 2020-12. `text` is its JSON. */
  add(schema: unknown, text: string): JsonObject {
    const root = isObject(schema) ? modernSchema(schema) : asSchema(schema);
    if (!text.includes('"$ref"')) return root;
    let lookup: Record<string, Schema | boolean>;
    try {
      lookup = dereference(root as Schema);
    } catch (error) {
      throw new Undecidable(`its references cannot be resolved (${messageOf(error)})`);
    }
    for (const each of Object.values(lookup)) {
      if (!isObject(each) || typeof each.$ref !== "string") continue;
      const target = lookup[String(each.__absolute_ref__)];
      if (target !== undefined) this.#targets.set(each, asSchema(target));
    }
    return root;
  }

  /** Steps are counted, not time, so that the answer is the same on every machine. */
  allow(steps: number): void {
    this.#stepsLeft = steps;
  }

  spend(steps = 1): void {
    this.#stepsLeft -= steps;
    if (this.#stepsLeft < 0) throw new Undecidable("it has too many combinations to compare");
  }

  target(schema: JsonObject): JsonObject | undefined {
    return this.#targets.get(schema);
  }

  /** What a bare reference leads to, so that all references to one definition ask one question. */
  resolved(schema: JsonObject): JsonObject {
    const target = this.target(schema);
    return target && keysOf(schema).every((key) => key === "$ref" || !isConstraint(key)) ? target : schema;
  }

  #idOf(schema: JsonObject): number {
    return this.#ids.get(schema) ?? this.#ids.set(schema, this.#ids.size).size - 1;
  }

  /** One number for two schemas, in either order. */
  #pairOf(a: JsonObject, b: JsonObject): number {
    const [x, y] = [this.#idOf(a), this.#idOf(b)];
    const high = Math.max(x, y);
    return (high * (high + 1)) / 2 + Math.min(x, y);
  }

  keyOf(schemas: readonly JsonObject[]): string {
    if (schemas.length === 1 && schemas[0]) return String(this.#idOf(schemas[0]));
    return schemas
      .map((schema) => this.#idOf(schema))
      .sort()
      .join();
  }

  matches(pattern: string, text: string): boolean {
    const key = toJson([pattern, text]);
    let found = this.#matches.get(key);
    if (found === undefined) {
      this.spend(10);
      const { value, problem } = matchesAll([compile(pattern)], text);
      if (value === undefined) throw new Undecidable(`the pattern ${shown(pattern)} ${problem}`);
      found = value;
      this.#matches.set(key, found);
    }
    return found;
  }

  /** Whether two schemas, or those of their `keywords`, differ only in annotations and the use of references. */
  alike(left: JsonObject, right: JsonObject, keywords?: readonly string[]): boolean {
    const assumed = new Set<number>();
    const schemas = (x: unknown, y: unknown): boolean => {
      if (Array.isArray(x) && Array.isArray(y))
        return x.length === y.length && x.every((item, at) => schemas(item, y[at]));
      if (!isObject(x) || !isObject(y)) return x === y;
      const a = this.resolved(x);
      const b = this.resolved(y);
      const pair = this.#pairOf(a, b);
      const known = assumed.has(pair) || this.#alike.get(pair);
      if (known !== undefined) return known;
      this.spend();
      assumed.add(pair);
      const same =
        keysOf(a).every((key) => !isConstraint(key) || keyword(a, b, key)) &&
        keysOf(b).every((key) => !isConstraint(key) || a[key] !== undefined || b[key] === undefined);
      if (!same) this.#alike.set(pair, false);
      return same;
    };
    const keyword = (a: JsonObject, b: JsonObject, key: string): boolean => {
      const x = a[key];
      const y = b[key];
      if (x === undefined || y === undefined) return x === y;
      // Where these lead depends on the rest of the document.
      if (key === "$dynamicRef" || key === "$recursiveRef") return false;
      if (key === "$ref" && (this.target(a) || this.target(b)))
        return schemas(this.target(a), this.target(b));
      if (HOLDS_SCHEMAS.has(key)) return schemas(x, y);
      if (NAMES_SCHEMAS.has(key) && isObject(x) && isObject(y))
        return union(keysOf(x), keysOf(y)).every((name) => schemas(own(x, name), own(y, name)));
      return sameValue(x, y);
    };
    const same = keywords ? keywords.every((key) => keyword(left, right, key)) : schemas(left, right);
    if (same) for (const pair of assumed) this.#alike.set(pair, true);
    return same;
  }
}

function compile(pattern: string): RegExp {
  // Unicode mode refuses a lone brace, which other engines take as text.
  for (const flags of ["u", ""]) {
    try {
      return new RegExp(unicodePattern(pattern), flags);
    } catch {}
  }
  throw new Undecidable(`the pattern ${shown(pattern)} is not a JavaScript regular expression`);
}
