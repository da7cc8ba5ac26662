import { mask, maskText, toJson } from "../core/exact-json.js";
import { isObject, MAX_NESTING, nestsTooDeep, parseObject } from "../core/json.js";

/** `JSON.stringify` escapes a surrogate only when it stands alone. An escaped backslash is matched to skip it. */
const LONE_SURROGATE = /\\(?:\\|ud[89a-f][\da-f]{2})/g;
/** Where the APIs put a call's arguments. */
const ARGUMENT_KEYS = ["input", "args", "arguments"];
const GUARDED_KEY = /"(__proto__|prototype)"(?=\s*:)/g;
const HIDDEN_KEY = /"\\u0000(__proto__|prototype)"(?=\s*:)/g;

/** APIs refuse a whole request over half an emoji, which a server that cuts text by length often leaves. */
export function wellFormed(json: string): string {
  return json.replace(LONE_SURROGATE, (found) => (found.length === 2 ? found : "\ufffd"));
}

/** The SDK throws on a reply with these keys, though in a tool's arguments they are only data. */
export function hideGuardedKeys(json: string): string {
  return json.replace(GUARDED_KEY, '"\\u0000$1"');
}

function withMaskedArguments(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withMaskedArguments);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key,
      ARGUMENT_KEYS.includes(key) ? mask(item) : withMaskedArguments(item),
    ]),
  );
}

/** Some APIs send arguments as JSON within the reply, which the SDK would round. Its other numbers stay numbers. */
export function maskArguments(json: string): string {
  const reply = maskText(json) !== json && parseObject(json);
  return reply && !nestsTooDeep(reply, 2 * MAX_NESTING) ? toJson(withMaskedArguments(reply)) : json;
}

export function restoreGuardedKeys(json: string): string {
  return json.replace(HIDDEN_KEY, '"$1"');
}
