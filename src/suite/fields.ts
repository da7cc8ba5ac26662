import * as z from "zod";
import { CASE_ID } from "../core/case-id.js";
import { toJson } from "../core/exact-json.js";
import { text } from "../core/fields.js";
import { isObject, type JsonObject } from "../core/json.js";
import { type Path, quote, type SuiteFault } from "./findings.js";

export const label = text.max(200);
export const fraction = z.number().min(0).max(1);
export const iterationCount = z.union([z.int().min(1).max(100), z.literal("auto")], {
  error: ({ input }) =>
    input === undefined ? undefined : "Must be auto, or a whole number from 1 to 100 without quotes.",
});

const idCharacters = text.regex(/^[A-Za-z0-9_-]*$/, `Use only letters, digits, "_" and "-".`);
export const identifier = idCharacters.max(128);
export const shortId = idCharacters.max(64);

export const anyScriptId = text.regex(CASE_ID, `Use at most 128 letters, digits, "_" and "-".`);

export const notBlank = z.string().regex(/\S/, "Must not be blank.");

/** A check that a value is at most `limit` characters long as JSON. */
export function jsonUnder(limit: number): z.core.$ZodCheck<unknown> {
  return z.refine(
    (value) => toJson(value).length <= limit,
    `Must be at most ${limit} characters as JSON. Shorten it.`,
  );
}

export function* mappingsIn(list: unknown, path: Path): Generator<[JsonObject, Path]> {
  if (!Array.isArray(list)) return;
  for (const [index, item] of list.entries()) if (isObject(item)) yield [item, [...path, index]];
}

export function needsOneOf(keys: string[], value: unknown, path: Path): SuiteFault[] {
  const lacksAll = isObject(value) && keys.every((key) => value[key] === undefined);
  return lacksAll ? [{ path, message: `Needs at least one of ${keys.map(quote).join(", ")}.` }] : [];
}

/** For editors: `needsOneOf` as JSON Schema. */
export function someOf(keys: readonly string[]): { anyOf: { required: string[] }[] } {
  return { anyOf: keys.map((key) => ({ required: [key] })) };
}

export const TARGET_KEYS = ["servers", "environment"];
export const LOCATOR_KEYS = ["testId", "role", "text", "css"];
export const RUBRIC_KEYS = ["instructions", "criteria"];
