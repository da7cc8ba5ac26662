import { toJson } from "../../core/exact-json.js";
import { isObject, mapValues } from "../../core/json.js";
import { escapeCharacter, printable } from "../../core/terminal.js";

const PLAIN = /^[a-z_](?:[\w ./-]*\w)?$/i;
/** Words that YAML, in this version or the one before, reads as something other than text. */
const KEYWORD = /^(?:true|false|null|yes|no|on|off|y|n)$/i;
/** JSON leaves these as they are, and editors take them for line breaks or refuse them. */
const UNSAFE = /[\u2028\u2029\ufeff\ufffe\uffff]/g;
/** The loader reads no longer a run of escaped backslashes before `{{`. */
const MOST_BACKSLASHES = 50;

/** JSON on one line, with nothing in it that a terminal or an editor acts on. */
export function printableJson(value: unknown): string {
  return printable(toJson(value)).replace(UNSAFE, escapeCharacter);
}

/** A JSON value as one line of printable YAML. Whatever it holds, it stays one value, in a comment too. */
export function inline(value: unknown): string {
  if (typeof value === "string" && PLAIN.test(value) && !KEYWORD.test(value)) return value;
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (typeof value !== "object" || value === null) return printableJson(value);
  const members = Object.entries(value).map(([key, item]) => `${inline(key)}: ${inline(item)}`);
  return members.length === 0 ? "{}" : `{ ${members.join(", ")} }`;
}

/** A value whose texts a version 3 case reads as they are, and not as `{{name}}`. */
export function literal(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(literal);
  if (isObject(value)) return mapValues(value, literal);
  if (typeof value !== "string") return value;
  return value.replace(
    /(\\*)\{\{/g,
    (_, before: string) => `${before.slice(0, MOST_BACKSLASHES).repeat(2)}\\{{`,
  );
}

/** A mapping as an item of a block list. */
export function listItem(mapping: object): string[] {
  return Object.entries(mapping).map(
    ([key, value], index) => `${index === 0 ? "- " : "  "}${inline(key)}: ${inline(value)}`,
  );
}
