import { fromJson, toJson } from "./exact-json.js";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Without the keys that are set to `undefined`, so that spreading it replaces only what was given. */
export function withoutUndefined<T extends object>(object: T): Partial<T> {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as Partial<T>;
}

export function mapValues<T, R>(
  object: Readonly<Record<string, T>>,
  change: (value: T, key: string) => R,
): Record<string, R> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

export function withoutKeys(object: object, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

/** For a key from outside, which may be `constructor`. */
export function ownMember<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** The object under these keys, or an empty one. */
export function objectAt(value: unknown, ...keys: string[]): JsonObject {
  const found = keys.reduce((parent, key) => (isObject(parent) ? parent[key] : undefined), value);
  return isObject(found) ? found : {};
}

/** Text as it is, and any other value as JSON. */
export function textOrJson(value: unknown): string {
  return typeof value === "string" ? value : toJson(value);
}

/** `undefined` when the text is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return fromJson(text);
  } catch {
    return undefined;
  }
}

/** The JSON object in a text that may hold anything. */
export function parseObject(text: string): JsonObject | undefined {
  const value = jsonIn(text);
  return isObject(value) ? value : undefined;
}

/** Compact JSON with sorted keys: equal values give equal text. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (!isObject(value)) return toJson(value) ?? "null";
  const members = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .sort()
    .map((key) => `${toJson(key)}:${canonicalJson(value[key])}`);
  return `{${members.join(",")}}`;
}

/** Values from servers and models nest at most this deep, so that code may recurse through them. */
export const MAX_NESTING = 200;

export function nestsTooDeep(value: unknown, allowed: number = MAX_NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  return allowed === 0 || Object.values(value).some((child) => nestsTooDeep(child, allowed - 1));
}
