import type { JsonObject } from "../../core/json.js";
import { listOf } from "../snapshot/json-members.js";
import { JSON_TYPES, type JsonType, type OpaqueRule, readKeywords } from "./keywords.js";
import { asSchema, SchemaGraph, Undecidable } from "./schema-graph.js";
import {
  type Bound,
  closed,
  everyValueOf,
  intersect,
  type Shape,
  type Term,
  tighter,
  typeOf,
  valueSet,
} from "./shape.js";

const EVERYTHING = JSON_TYPES.map(everyValueOf);
const COUNTED: Partial<Record<JsonType, string>> = { string: "Length", array: "Items", object: "Properties" };
const COMBINATORS = new Set(["$ref", "allOf", "anyOf", "oneOf"]);
const MATCHES_ALL = /^(?:\^?\.\*|\^?\[\\s\\S\]\*\$?|)$/;

function numericBound(inclusive: unknown, exclusive: unknown, side: 1 | -1): Bound {
  // zod 4 writes the range of safe integers on every integer, where zod 3 wrote nothing.
  const stated = typeof inclusive === "number" && inclusive !== side * Number.MAX_SAFE_INTEGER;
  const bound = stated ? { limit: inclusive, open: false } : closed(side * Infinity);
  return typeof exclusive === "number" ? tighter(bound, { limit: exclusive, open: true }, side) : bound;
}

/** What a schema's own keywords, without its combinators, allow of one type. */
function ownShape(name: string, known: JsonObject, opaque: readonly OpaqueRule[]): Shape {
  const type = name === "integer" ? "number" : (name as JsonType);
  let shape = everyValueOf(type);
  for (const listed of [known.enum, "const" in known && [known.const]]) {
    if (!Array.isArray(listed)) continue;
    const values = valueSet(listed.filter((value) => typeOf(value) === type));
    shape = shape.values ? intersect(shape, { ...shape, values }) : { ...shape, values };
  }
  shape.opaque = opaque.filter((rule) => (rule.type ?? type) === type);
  if (known.not !== undefined) shape.excluded = [asSchema(known.not)];
  const counted = COUNTED[type];
  if (counted) {
    shape.min = closed(Number(known[`min${counted}`] ?? 0));
    shape.max = closed(Number(known[`max${counted}`] ?? Infinity));
  }
  if (type === "number") {
    shape.min = numericBound(known.minimum, known.exclusiveMinimum, -1);
    shape.max = numericBound(known.maximum, known.exclusiveMaximum, 1);
    shape.multiples = [name === "integer" && 1, known.multipleOf].filter((each) => typeof each === "number");
  } else if (type === "string") {
    if (typeof known.pattern === "string" && !MATCHES_ALL.test(known.pattern))
      shape.patterns = [known.pattern];
    if (typeof known.format === "string") shape.formats = [known.format];
  } else if (counted) {
    shape.members = [known];
    if (type === "array") shape.unique = known.uniqueItems === true;
    else shape.required = [...new Set(listOf(known.required) as string[])];
  }
  return shape;
}

/** Turns schemas into unions of shapes, one level at a time, so that recursive ones stay finite. */
export class NormalForms extends SchemaGraph {
  readonly #ofSchema = new Map<JsonObject, readonly Shape[] | undefined>();
  readonly #ofTerm = new Map<string, readonly Shape[]>();

  shapes(term: Term): readonly Shape[] {
    if (term.length <= 1) return term[0] ? this.#shapesOf(term[0]) : EVERYTHING;
    const key = this.keyOf(term);
    const shapes =
      this.#ofTerm.get(key) ?? term.map((each) => this.#shapesOf(each)).reduce((a, b) => this.#product(a, b));
    this.#ofTerm.set(key, shapes);
    return shapes;
  }

  #shapesOf(schema: JsonObject): readonly Shape[] {
    let shapes = this.#ofSchema.get(schema);
    if (shapes) return shapes;
    if (this.#ofSchema.has(schema)) throw new Undecidable("a $ref leads back to itself without an end");
    this.#ofSchema.set(schema, undefined);
    try {
      shapes = this.#expand(schema);
    } finally {
      this.#ofSchema.delete(schema);
    }
    this.#ofSchema.set(schema, shapes);
    return shapes;
  }

  #expand(schema: JsonObject): readonly Shape[] {
    const { known, opaque } = readKeywords(schema);
    const target = this.target(schema);
    if (known.$ref !== undefined && !target) opaque.push({ name: "$ref", schema, keywords: ["$ref"] });
    const types = new Set(known.type === undefined ? JSON_TYPES : ([known.type].flat() as string[]));
    if (types.has("number")) types.delete("integer");
    // Expanded now only to find a cycle through it.
    if (known.not !== undefined) this.#shapesOf(asSchema(known.not));

    const factors = [...listOf(known.allOf).map(asSchema), ...(target ? [target] : [])].map((each) =>
      this.#shapesOf(each),
    );
    if (known.anyOf) factors.push(listOf(known.anyOf).flatMap((each) => this.#shapesOf(asSchema(each))));
    if (known.oneOf) factors.push(this.#exactlyOne(listOf(known.oneOf).map(asSchema)));
    if (factors.length === 0 || opaque.length > 0 || Object.keys(known).some((key) => !COMBINATORS.has(key)))
      factors.unshift([...types].map((type) => ownShape(type, known, opaque)).filter(mayHaveValues));
    return factors.reduce((a, b) => this.#product(a, b));
  }

  #exactlyOne(branches: Term): Shape[] {
    return branches.flatMap((branch, at) =>
      this.#shapesOf(branch).map((shape) => {
        this.spend(branches.length);
        return { ...shape, excluded: [...shape.excluded, ...branches.toSpliced(at, 1)] };
      }),
    );
  }

  #product(left: readonly Shape[], right: readonly Shape[]): Shape[] {
    return left.flatMap((a) => {
      this.spend(right.length);
      return right.flatMap((b) => (a.type === b.type ? intersect(a, b) : [])).filter(mayHaveValues);
    });
  }
}

function mayHaveValues({ values }: Shape): boolean {
  return values?.size !== 0;
}
