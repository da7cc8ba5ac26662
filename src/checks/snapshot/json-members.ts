import { isObject, ownMember } from "../../core/json.js";

/** A member of JSON from outside, which may be named `constructor`. */
export function own(object: unknown, key: string): unknown {
  return isObject(object) ? ownMember(object, key) : undefined;
}

export function keysOf(object: unknown): string[] {
  return isObject(object) ? Object.keys(object) : [];
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function union<T>(...lists: readonly (readonly T[])[]): T[] {
  const all = new Set<T>();
  for (const list of lists) for (const item of list) all.add(item);
  return [...all];
}
