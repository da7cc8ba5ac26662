import { toJson } from "../../core/exact-json.js";
import type { JsonObject } from "../../core/json.js";
import { sortedSchema } from "../snapshot/order.js";
import type { FieldFinding } from "./change.js";
import type { Gap, Question } from "./gap.js";
import { Inclusion } from "./inclusion.js";
import { NormalForms } from "./normal-form.js";
import { Undecidable } from "./schema-graph.js";
import { schemaNotes } from "./schema-notes.js";

const BASE_STEPS = 20_000;
const STEPS_PER_CHARACTER = 20;

/** A tool's arguments are an object, whether or not its schema says so. */
const ARGUMENTS = { type: "object" };

/** Why the work could not be done. Thousands of references in a chain overflow the stack. */
function whyUndecided(error: unknown): string {
  if (error instanceof Undecidable) return `has changed, and ${error.message}`;
  if (error instanceof RangeError) return "has changed, and its references nest too deep to compare";
  throw error;
}

/**
 * How a schema has changed, judged by what it accepts: narrowing breaks an input, widening an output. It departs
 * from JSON Schema where callers do:
 * - A new optional parameter or output field breaks nothing, unless the old schema spoke of its key.
 * - A removed property breaks, even if its key is still let through.
 * - `format` is a constraint, and keywords beside a `$ref` apply in every draft.
 * - What zod 4 adds to what zod 3 wrote is no change.
 */
export function compareSchemas(before: unknown, after: unknown, role: "input" | "output"): FieldFinding[] {
  const [oldSchema, newSchema] = [sortedSchema(before), sortedSchema(after)];
  const [oldText, newText] = [toJson(oldSchema), toJson(newSchema)];
  if (oldText === newText) return [];
  const forms = new NormalForms();
  let was: JsonObject;
  let now: JsonObject;
  try {
    [was, now] = [forms.add(oldSchema, oldText), forms.add(newSchema, newText)];
  } catch (error) {
    return [{ path: "", classification: "undecided", reason: whyUndecided(error) }];
  }
  const bounded = <T>(work: () => readonly T[], instead: (reason: string) => T): readonly T[] => {
    forms.allow(BASE_STEPS + STEPS_PER_CHARACTER * (oldText.length + newText.length));
    try {
      return work();
    } catch (error) {
      return [instead(whyUndecided(error))];
    }
  };
  const context = role === "input" && [was, now].some(({ type }) => type !== "object") ? [ARGUMENTS] : [];
  const ask = (question: Question): readonly Gap[] => {
    const [source, target] = question === "narrowed" ? [was, now] : [now, was];
    return bounded(
      () => new Inclusion(forms).gaps([source, ...context], [target, ...context], question),
      (reason) => ({ path: "", reason, certain: false }),
    );
  };

  const harmful = ask(role === "input" ? "narrowed" : "widened").map(
    ({ path, reason, certain }): FieldFinding => ({
      path,
      classification: certain ? "breaking" : "undecided",
      reason,
    }),
  );
  const harmed = new Set(harmful.map(({ path }) => path));
  const harmless = ask(role === "input" ? "widened" : "narrowed")
    .filter(({ path, certain, removal }) => !removal && (certain || !harmed.has(path)))
    .map(({ path, reason }): FieldFinding => ({ path, classification: "non_breaking", reason }));
  const listed = new Set([...harmful, ...harmless].map(({ path }) => path));
  const notes = bounded(
    () => schemaNotes(forms, was, now),
    (): FieldFinding => ({
      path: "",
      classification: "informational",
      reason: "its descriptions may have changed",
    }),
  ).filter(({ path, classification }) => classification === "informational" || !listed.has(path));

  const findings = new Map<string, FieldFinding>();
  for (const finding of [...harmful, ...harmless, ...notes]) {
    const key = `${finding.path}\0${finding.reason}`;
    if (!findings.has(key)) findings.set(key, finding);
  }
  if (findings.size > 0) return [...findings.values()];
  return [
    {
      path: "",
      classification: "informational",
      reason: "is written differently, and allows the same values",
    },
  ];
}
