import { toJson } from "../../core/exact-json.js";

/**
 * PostgreSQL's text holds neither NUL nor a lone surrogate, and PGlite drops a leading byte order mark. Each
 * is stored as the noncharacter U+FDD0 and four hex digits. The driver does this for every parameter and cell.
 */
const MARK = "\ufdd0";
const UNSTORABLE = /[\0\ufeff\ufdd0\p{Surrogate}]/gu;
/** Without the `u` flag, a search is many times faster. */
const MAYBE_UNSTORABLE = /[\0\ufeff\ufdd0\ud800-\udfff]/;

function hex(character: string): string {
  return character.charCodeAt(0).toString(16).padStart(4, "0");
}

export function toStored(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toStored);
  if (typeof value !== "string" || !MAYBE_UNSTORABLE.test(value)) return value;
  return value.replace(UNSTORABLE, (found) => MARK + hex(found));
}

export function fromStored(text: string): string {
  return text.replace(/\ufdd0([\da-f]{4})/g, (_, digits: string) =>
    String.fromCharCode(Number(`0x${digits}`)),
  );
}

/**
 * The value for a `json` column. Such columns are only written and read whole: `jsonb`, and the operators
 * that look into `json`, refuse `\u0000`.
 */
export function json(value: object): string {
  return toJson(value).replace(/[\ufeff\ufdd0]/g, (found) => `\\u${hex(found)}`);
}
