// What the stand-in model, the server and the jobs agree on.
import { createHash } from "node:crypto";

export const KEY = "sk-ant-bench-0123456789";
export const MODEL = "claude-sonnet-4-5";
/** The first tools are read-only at any tool count. */
export const READ_TOOLS = 20;

/** A prompt spells out its calls: `Case 3. Call put_value key=a value=b, then get_value key=a`. */
export function promptOf(index, calls) {
  const spell = (call) =>
    [call.name, ...Object.entries(call.arguments).map((pair) => pair.join("="))].join(" ");
  return `Case ${index}. Call ${calls.map(spell).join(", then ")}`;
}

/** In a prompt, it stands for the id in the latest result. */
export const LAST_ID = "$id";

export function callAt(prompt, step, lastResult = "") {
  const spelt = prompt.split(". Call ")[1].split(", then ")[step];
  const [name, ...pairs] =
    spelt?.replace(LAST_ID, () => /its id is ([\w-]+)/.exec(lastResult)?.[1]).split(" ") ?? [];
  return name && { name, input: Object.fromEntries(pairs.map((pair) => pair.split("="))) };
}

/** With `id`, a write makes a record of that name. */
export function resultOf({ name, arguments: { key, value } }, state, id) {
  if (name === "get_value") return `${key} holds ${state.get(key) ?? "nothing"}.`;
  if (name === "clear_values") return state.clear() ?? "Cleared.";
  if (name !== "put_value") return `${name} found the record ${key}.`;
  state.set(id ?? key, value);
  return id ? `Created ${key}, and its id is ${id}.` : `Stored ${key}.`;
}

/** Uneven delays have the same mean and a long tail, and are the same in any order of calls. */
export function delayOf({ delayMs = 0, uneven }, prompt, step) {
  if (!uneven) return delayMs;
  const fraction = createHash("sha256").update(`${prompt} ${step}`).digest().readUInt32BE() / 2 ** 32;
  return Math.round(delayMs * (0.25 + 3.75 * fraction ** 4));
}
