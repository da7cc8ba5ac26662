import { isNumeric } from "../../core/exact-json.js";
import { canonicalJson, type JsonObject } from "../../core/json.js";
import { union } from "../snapshot/json-members.js";
import type { JsonType, OpaqueRule } from "./keywords.js";

/** Schemas that must all hold. */
export type Term = readonly JsonObject[];

export interface Bound {
  limit: number;
  /** The limit itself is outside. */
  open: boolean;
}

/** Values of one type under constraints that all hold. A schema accepts the union of its shapes. */
export interface Shape {
  type: JsonType;
  /** If present, only these, by their canonical JSON. */
  values?: ReadonlyMap<string, unknown>;
  /** Of a number's value, a string's length, or the count of items or properties. */
  min: Bound;
  max: Bound;
  /** An integer is a multiple of 1. */
  multiples: readonly number[];
  patterns: readonly string[];
  formats: readonly string[];
  unique: boolean;
  required: readonly string[];
  /** The schemas whose keywords describe the items or properties. */
  members: Term;
  /** Schemas that the value must not fit: `not`, and the other branches of a `oneOf`. */
  excluded: Term;
  opaque: readonly OpaqueRule[];
}

export function closed(limit: number): Bound {
  return { limit, open: false };
}

export function valueSet(values: readonly unknown[]): Map<string, unknown> {
  return new Map(values.map((value) => [canonicalJson(value), value]));
}

export function typeOf(value: unknown): JsonType {
  if (isNumeric(value)) return "number";
  return value === null ? "null" : Array.isArray(value) ? "array" : (typeof value as JsonType);
}

const FINITE: Partial<Record<JsonType, Shape["values"]>> = {
  null: valueSet([null]),
  boolean: valueSet([false, true]),
};

export function everyValueOf(type: JsonType): Shape {
  return {
    type,
    values: FINITE[type],
    min: closed(type === "number" ? -Infinity : 0),
    max: closed(Infinity),
    multiples: [],
    patterns: [],
    formats: [],
    unique: false,
    required: [],
    members: [],
    excluded: [],
    opaque: [],
  };
}

/** Whether `a` lets through something that `b` does not. `side` is 1 for upper bounds and -1 for lower ones. */
export function looser(a: Bound, b: Bound, side: 1 | -1): boolean {
  return a.limit === b.limit ? b.open && !a.open : side * a.limit > side * b.limit;
}

export function tighter(a: Bound, b: Bound, side: 1 | -1): Bound {
  return looser(a, b, side) ? b : a;
}

function both<T>(a: readonly T[], b: readonly T[]): readonly T[] {
  return a.length === 0 ? b : b.length === 0 ? a : union(a, b);
}

/** The values that are in both shapes, which have the same type. */
export function intersect(a: Shape, b: Shape): Shape {
  const [left, right] = [a.values, b.values];
  return {
    type: a.type,
    values: left && right ? new Map([...left].filter(([key]) => right.has(key))) : (left ?? right),
    min: tighter(a.min, b.min, -1),
    max: tighter(a.max, b.max, 1),
    multiples: both(a.multiples, b.multiples),
    patterns: both(a.patterns, b.patterns),
    formats: both(a.formats, b.formats),
    unique: a.unique || b.unique,
    required: both(a.required, b.required),
    members: both(a.members, b.members),
    excluded: both(a.excluded, b.excluded),
    opaque: both(a.opaque, b.opaque),
  };
}

/** As decimals: 0.3 is a multiple of 0.1, though not in binary. */
export function isMultiple(value: number, divisor: number): boolean {
  if (Number.isInteger(divisor)) return value % divisor === 0;
  return Number.isInteger(Number((value / divisor).toPrecision(15)));
}

/** The whole number that every value of the shape is a multiple of, if there is one. */
export function wholeStep({ multiples }: Shape): number | undefined {
  const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));
  const whole = multiples.filter(Number.isSafeInteger);
  return whole.length === 0 ? undefined : whole.reduce((a, b) => (a / gcd(a, b)) * b);
}

/** The bounds moved in to values that occur: an integer above 0 is at least 1. */
export function reach(shape: Shape): { min: Bound; max: Bound } {
  const { min, max, required } = shape;
  if (shape.type === "object") return { min: tighter(min, closed(required.length), -1), max };
  const size = wholeStep(shape);
  if (size === undefined) return { min, max };
  const inward = ({ limit, open }: Bound): number =>
    size * (open ? Math.ceil(limit / size) - 1 : Math.floor(limit / size));
  return { min: closed(0 - inward({ ...min, limit: -min.limit })), max: closed(inward(max)) };
}

const MAX_LISTED = 256;

/** The candidates for a shape's values, if there are few. */
export function fewValues(shape: Shape): unknown[] | undefined {
  if (shape.values) return [...shape.values.values()];
  const { min, max } = reach(shape);
  if (shape.type !== "number")
    return max.limit === 0 ? [{ string: "", array: [], object: {} }[shape.type as "string"]] : undefined;
  if (min.limit === max.limit) return [min.limit];
  const size = wholeStep(shape);
  if (size === undefined || max.limit - min.limit >= MAX_LISTED * size) return undefined;
  return Array.from({ length: (max.limit - min.limit) / size + 1 }, (_, at) => min.limit + at * size);
}
