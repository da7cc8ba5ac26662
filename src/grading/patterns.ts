import * as z from "zod";
import { firstMatch, matchesAll } from "../core/bounded.js";
import { messageOf } from "../core/errors.js";
import { text } from "../core/fields.js";
import { canonicalJson } from "../core/json.js";
import { JSON_POINTER } from "../core/json-pointer.js";
import { plural } from "../core/text.js";
import type { BrokenRule } from "./define.js";
import { type Call, wasAccepted } from "./evidence.js";
import { type Finding, fail, notMeasured, PASS } from "./finding.js";

export const patternFields = {
  patterns: z
    .array(text.max(512))
    .min(1)
    .max(8)
    .describe("All must match, anywhere. JSON is read as compact text, with sorted keys."),
  flags: z.enum(["i", "m", "s", "im", "is", "ms", "ims"]).optional(),
  path: z
    .string()
    .min(1)
    .max(1000)
    .regex(
      JSON_POINTER,
      'Write a JSON Pointer, such as "/query" or "/items/0/id" ("~1" stands for "/", "~0" for "~").',
    )
    .optional(),
  min: z.int().min(0).optional(),
  max: z.int().min(0).optional(),
};

type PatternCheck = z.output<z.ZodObject<typeof patternFields>>;

/** Without the `u` flag, `\p{L}` would quietly mean the text "p{L}". */
export function compilePattern(source: string, flags = ""): RegExp {
  return new RegExp(source, /(?<!\\)(?:\\\\)*\\[pPu]\{/.test(source) ? `${flags}u` : flags);
}

export function syntaxRules(path: BrokenRule["path"], build: () => RegExp): BrokenRule[] {
  try {
    build();
    return [];
  } catch (error) {
    return [{ path, message: `${messageOf(error)}. Patterns use JavaScript syntax.` }];
  }
}

/** Escapes and character classes are matched too, so that what is inside them is skipped. */
const CONSTRUCTS = /(\\[1-9]|\\k<|\(\?<?[=!])|\\.|\[(?:\\.|[^\]\\])*\]/gs;

function patternRule(source: string, path: BrokenRule["path"]): BrokenRule[] {
  if ([...source.matchAll(CONSTRUCTS)].some((match) => match[1])) {
    const message =
      'Lookaround and backreferences are not allowed here. List several patterns for "and", and use "min: 0, max: 0" for "not".';
    return [{ path, message }];
  }
  if (/\[:\^?[a-z]{4,6}:\]/.test(source)) {
    return [
      {
        path,
        message: "JavaScript patterns have no classes like [:alpha:]. Write a range, such as [A-Za-z].",
      },
    ];
  }
  return syntaxRules(path, () => compilePattern(source));
}

export function patternRules({ patterns, min, max }: PatternCheck): BrokenRule[] {
  const broken = patterns.flatMap((source, at) => patternRule(source, ["patterns", at]));
  if (min === 0 && max === undefined) {
    broken.push({
      path: ["min"],
      message: '"min: 0" alone cannot fail. Add "max"; "max: 0" means that none matches.',
    });
  }
  if (max !== undefined && max < (min ?? 1)) {
    const message =
      min === undefined
        ? '"max" is below "min", which defaults to 1. Add "min: 0" to say that none matches.'
        : `"max" is below "min" (${min}).`;
    broken.push({ path: ["max"], message });
  }
  return broken;
}

export function needsMatch({ min }: PatternCheck): boolean {
  return min !== 0;
}

/** A subject that is not text is read as JSON with sorted keys. */
function asText(subject: unknown): string {
  return typeof subject === "string" ? subject : canonicalJson(subject);
}

function match(compiled: RegExp[], subject: unknown): { value?: boolean; problem?: string } {
  if (subject === undefined) return { value: false };
  return matchesAll(compiled, asText(subject));
}

function compileAll({ patterns, flags }: PatternCheck): RegExp[] {
  return patterns.map((source) => compilePattern(source, flags));
}

export function matches(check: PatternCheck, subject: unknown): boolean {
  return match(compileAll(check), subject).value === true;
}

/** Holds the `required` calls against `min`, and the `limited` ones, which include those, against `max`. */
export function countMatches(
  check: PatternCheck,
  noun: "call" | "result",
  { required, limited }: Record<"required" | "limited", readonly Call[]>,
  subjectOf: (call: Call) => unknown,
): Finding {
  const { path, min = 1, max = Number.POSITIVE_INFINITY } = check;
  const compiled = compileAll(check);
  const matching: Call[] = [];
  const unread: Call[] = [];
  let problem = "";
  for (const call of limited) {
    const found = match(compiled, subjectOf(call));
    if (found.value) matching.push(call);
    if (found.problem) {
      unread.push(call);
      problem = found.problem;
    }
  }
  const counts = new Set(required.filter(wasAccepted));
  const counted = matching.filter((call) => counts.has(call)).length;
  if (counted >= min && matching.length + unread.length <= max) return PASS;
  const tooMany = matching.length > max;
  if (!tooMany && counted + unread.filter((call) => counts.has(call)).length >= min)
    return notMeasured(`The pattern ${problem}.`, unread);
  const entries = tooMany
    ? matching
    : required.filter((call) => !matching.includes(call) || !wasAccepted(call));
  const [found, all] = tooMany ? [matching.length, limited] : [counted, required];
  const subject = entries[0] && (subjectOf(entries[0]) ?? "no value");
  const place = tooMany && compiled[0] ? firstMatch(compiled[0], asText(subject)) : undefined;
  return fail({
    reason: `${found} of ${plural(all.length, noun)} matched, and ${tooMany ? `at most ${max} may` : `at least ${min} must`}.`,
    expected: `${tooMany ? "not " : ""}${compiled.join(" and ")}${path ? ` at ${path}` : ""}`,
    actual: place ? asText(subject) : subject,
    place,
    entries,
    missing: !tooMany,
  });
}
