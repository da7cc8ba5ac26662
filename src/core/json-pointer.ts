// JSON Pointers (RFC 6901).
import { isObject, ownMember } from "./json.js";

export const JSON_POINTER = /^(?:\/(?:[^/~]|~[01])*)*$/;

export function escapePointerKey(key: string): string {
  return key.replaceAll("~", "~0").replaceAll("/", "~1");
}

export function unescapePointerKey(token: string): string {
  return token.replaceAll("~1", "/").replaceAll("~0", "~");
}

export function pointerKeys(pointer: string): string[] {
  return pointer.split("/").slice(1).map(unescapePointerKey);
}

export function childPointer(pointer: string, key: string | number): string {
  return `${pointer}/${escapePointerKey(String(key))}`;
}

/** The member of a mapping or the item of a list; `undefined` when there is none. */
export function memberOf(value: unknown, key: string): unknown {
  if (Array.isArray(value)) return /^(?:0|[1-9]\d*)$/.test(key) ? value[Number(key)] : undefined;
  return isObject(value) ? ownMember(value, key) : undefined;
}

/** `undefined` when the value has nothing there. */
export function valueAt(value: unknown, pointer: string): unknown {
  return pointerKeys(pointer).reduce(memberOf, value);
}
