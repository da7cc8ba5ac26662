import { toJson } from "../core/exact-json.js";

/** `toolCalledWith toolName: read_note, args: {"id":7}`. */
export function checkLine(type: string, fields: object = {}): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  const shown = (value: unknown): string =>
    typeof value === "string" && /^[\w.-]+$/.test(value) ? value : toJson(value);
  // A field that is named as its type is not said twice.
  const written = given.map(([key, value]) => (key === type ? shown(value) : `${key}: ${shown(value)}`));
  return `${type} ${written.join(", ")}`.trimEnd();
}

/** An assertion in the words of the suite file, with its type first. */
export function askedLine({ type, ...fields }: { type: string }): string {
  return checkLine(type, { ...fields, role: undefined, severity: undefined, evaluator: undefined });
}
