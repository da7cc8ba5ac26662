import * as z from "zod";
import { firstCapture } from "../core/bounded.js";
import { text } from "../core/fields.js";
import type { JsonObject } from "../core/json.js";
import { JSON_POINTER, valueAt } from "../core/json-pointer.js";
import type { CallEntry } from "../core/transcript.js";
import type { BrokenRule } from "./define.js";
import { awaitsValue } from "./matcher/rules.js";
import { compilePattern, syntaxRules } from "./patterns.js";
import { resultTextOf, resultValueOf } from "./results.js";

/** Text is a JSON Pointer if it is empty or starts with "/", and else a pattern. */
type Source = string | { pattern: string };

function patternOf(source: Source): string | undefined {
  if (typeof source !== "string") return source.pattern;
  return source === "" || source.startsWith("/") ? undefined : source;
}

function sourceRules(name: string, source: Source): BrokenRule[] {
  const path = [name];
  if (!/^[\p{L}_][\p{L}\p{N}_-]*$/u.test(name) || name === "__proto__")
    return [{ path, message: 'A name starts with a letter, and has only letters, digits, "_" and "-".' }];
  const pattern = patternOf(source);
  if (pattern !== undefined)
    return awaitsValue(pattern) ? [] : syntaxRules(path, () => compilePattern(pattern));
  const message =
    'In a JSON Pointer, write "~0" for "~". For a pattern that starts with "/", write { pattern: … }.';
  return JSON_POINTER.test(String(source)) ? [] : [{ path, message }];
}

export const saveSchema = z
  .record(
    z.string(),
    z.union(
      [z.string(), z.strictObject({ pattern: text })],
      'Give a JSON Pointer, such as "/id", or a pattern',
    ),
  )
  .superRefine((save, context) => {
    for (const rule of Object.entries(save).flatMap((entry) => sourceRules(...entry)))
      context.addIssue({ code: "custom", ...rule });
  })
  .describe(
    "Names for values of the result: each a JSON Pointer, or a pattern whose first group is the value.",
  );

export interface SavedValues {
  values: JsonObject;
  /** The names for which the result has nothing. */
  missing: string[];
  /** Why a pattern could not be applied, as a sentence. */
  problem?: string;
}

export function readSaved(save: z.output<typeof saveSchema>, call: Pick<CallEntry, "outcome">): SavedValues {
  const saved: SavedValues = { values: {}, missing: [] };
  for (const [name, source] of Object.entries(save)) {
    const pattern = patternOf(source);
    const { value, problem } =
      pattern === undefined
        ? { value: valueAt(resultValueOf(call), String(source)), problem: undefined }
        : firstCapture(compilePattern(pattern), resultTextOf(call));
    if (problem) saved.problem ??= `The pattern for "${name}" ${problem}.`;
    else if (value === undefined) saved.missing.push(name);
    else saved.values[name] = value;
  }
  return saved;
}
