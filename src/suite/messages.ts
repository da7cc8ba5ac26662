import type * as z from "zod";
import { isNumeric, toJson } from "../core/exact-json.js";
import { isObject } from "../core/json.js";
import { cut, didYouMean, listSome, plural } from "../core/text.js";
import { quote } from "./findings.js";
import { definitionAt, keysAt, type SchemaPlace } from "./schema-walk.js";
import { adviceOnType } from "./unknown-assertion.js";
import { isLoneName } from "./values.js";

type Issue = z.core.$ZodIssue;

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
};

/** A schema's complaint in plain words. `typed` is the value as it stands in the file. */
export function messageFor(issue: Issue, place: SchemaPlace, typed: string): string {
  const { value } = place;
  if (value === undefined) return missing(issue, place);
  switch (issue.code) {
    case "invalid_type":
      return wrongType(issue.expected, place, cut(typed.trim(), 60));
    case "invalid_value":
      return notOneOf(issue.values, place);
    case "too_small":
    case "too_big":
      return outOfRange(issue, place);
    case "invalid_format":
      return `Must match ${issue.pattern ?? issue.format}.`;
    default:
      return `Cannot be ${describe(value)}.`;
  }
}

function missing(issue: Issue, place: SchemaPlace): string {
  const start = `"${place.key}" is missing.`;
  if (issue.code === "invalid_value") return `${start} ${choices("Set it to", issue.values)}`;
  if (place.key === "validity") return `${start} Write "validity: {}" to take the defaults.`;
  const kind = issue.code === "invalid_type" ? KINDS[issue.expected] : undefined;
  return `${start} Add it${kind ? `, as ${kind}${withKeys(place)}` : ""}.`;
}

export function wrongType(expected: string, place: SchemaPlace, typed: string): string {
  const { key, value } = place;
  const kind = KINDS[expected] ?? expected;
  if (value === null && typeof key === "string" && (typed === "" || expected !== "string")) {
    const empty = acceptsEmpty(place)
      ? ` Write "${key}: ${expected === "array" ? "[]" : "{}"}" to leave it empty.`
      : "";
    const hash = expected === "string" ? ` Text that starts with "#" needs quotes.` : "";
    return `"${key}" has no value, and needs ${kind}.${empty}${hash}`;
  }
  if (typeof value === "bigint" && (expected === "number" || expected === "int"))
    return `${value} is out of range. Write a number of at most 15 digits.`;
  const start = `Must be ${kind}${withKeys(place)}, not ${describe(value)}.`;
  if (expected === "string") {
    if (typeof value !== "object" || value === null) return `${start} Put it in quotes: "${typed}".`;
    return /^[[{]/.test(typed) ? `${start} If it is meant as text, put it in single quotes.` : start;
  }
  if (isLoneName(value)) return `${start} No value can be put in here. Write it out, in a case for each.`;
  if (expected === "array" && value !== null)
    return `${start} Start each entry with "- ", or write them in [ ].`;
  if (typeof value !== "string") return start;
  if (expected === "boolean" && /^(true|false)$/.test(value)) return `${start} Remove the quotes.`;
  if (expected !== "number") return start;
  if (/^-?\d+(\.\d+)?$/.test(value)) return `${start} Remove the quotes.`;
  return /^[\d.]+ ?%$|^\d+,\d+$/.test(value)
    ? `${start} Write plain digits, and a share as a fraction such as 0.85.`
    : start;
}

function acceptsEmpty(place: SchemaPlace): boolean {
  const def = definitionAt(place);
  if (def?.type === "object") {
    return (
      place.key !== "target" && Object.values(def.shape).every((field) => field._zod.optin === "optional")
    );
  }
  return def?.type === "record";
}

function withKeys(place: SchemaPlace): string {
  const keys = keysAt(place);
  return keys.length > 0 ? ` (${listSome(keys, 4)})` : "";
}

export function notOneOf(values: readonly unknown[], { value, key }: SchemaPlace): string {
  const names = values.filter((allowed) => typeof allowed === "string");
  if (typeof value !== "string") return `${choices("Must be", values).slice(0, -1)}, not ${describe(value)}.`;
  if (key === "type") return `Unknown assertion type ${quote(value)}. ${adviceOnType(value, names)}`;
  return `${quote(value)} is not supported.${didYouMean(value, names) || ` ${choices("Use", values)}`}`;
}

export function choices(lead: string, values: readonly unknown[]): string {
  const listed = listSome(
    values.map((value) => toJson(value)),
    15,
  );
  return `${lead} ${values.length > 1 ? "one of " : ""}${listed}.`;
}

function outOfRange(
  issue: z.core.$ZodIssueTooSmall | z.core.$ZodIssueTooBig,
  { value }: SchemaPlace,
): string {
  const low = issue.code === "too_small";
  const limit = Number(low ? issue.minimum : issue.maximum);
  const bound = low ? "at least" : "at most";
  if (typeof value === "string" || Array.isArray(value)) {
    if (low && limit === 1) return value.length === 0 ? "Must not be empty." : "Must not be blank.";
    const size = typeof value === "string" ? plural(limit, "character") : plural(limit, "entry", "entries");
    return `Must have ${bound} ${size}, and has ${value.length}.`;
  }
  const strictBound = low ? "above" : "below";
  const percent = !low && limit === 1 && Number(value) >= 2 && Number(value) <= 100;
  const advice = percent ? ` For ${value}%, write ${Number((Number(value) / 100).toPrecision(12))}.` : "";
  return `Must be ${issue.inclusive === false ? strictBound : bound} ${limit}, not ${value}.${advice}`;
}

export function describe(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (isObject(value)) return "a mapping";
  if (typeof value === "string") return `the text ${quote(value)}`;
  return isNumeric(value) ? `the number ${value}` : String(value);
}
