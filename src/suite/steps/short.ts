// Steps as they may be written: with the shorthands of a prompt and, in version 3, without what can be inferred.
import * as z from "zod";
import { isObject, type JsonObject } from "../../core/json.js";
import { likelyMeant } from "../../core/similar-names.js";
import type { StepTraits } from "../../grading/step-traits.js";
import { type TurnKeys, turnShape } from "../keys/shorthands.js";
import { stepKinds } from "./kinds.js";
import type { Step } from "./step.js";

type Inferred = "id" | "serverName" | "arguments";
type Short<S> = S extends unknown ? Omit<S, Inferred> & Partial<Pick<S, Inferred & keyof S>> : never;

export type WrittenStep = Short<Step> & TurnKeys;

const INFERRED: readonly string[] = ["id", "serverName", "arguments"] satisfies Inferred[];

function writtenSteps(isShort: boolean): z.ZodType<WrittenStep> {
  const sides = stepKinds.map(({ schema, traits }) => {
    const fields = Object.entries<z.ZodType>(schema.shape).map(([key, field]) => [
      key,
      isShort && INFERRED.includes(key) ? field.optional() : field,
    ]);
    return z.strictObject({ ...Object.fromEntries(fields), ...(traits.asksModel && turnShape) });
  });
  return z.discriminatedUnion("kind", sides as never) as z.ZodType<WrittenStep>;
}

export const stepSchema = writtenSteps(false).meta({ id: "step" });
export const shortStepSchema = writtenSteps(true).meta({ id: "shortStep" });

const KEYS = stepKinds.map(({ kind, schema }) => ({ kind, keys: Object.keys(schema.shape) }));
const ALL_KEYS = [...new Set(KEYS.flatMap(({ keys }) => keys))];

/** The first kind that has the most of the step's keys, misspelt ones included. With none, it is a prompt. */
function kindOf(step: JsonObject): string | undefined {
  const written = Object.keys(step)
    .slice(0, 20)
    .map((key) => (ALL_KEYS.includes(key) ? key : likelyMeant(key, ALL_KEYS)));
  const fits = KEYS.map(({ keys }) => keys.filter((key) => key !== "id" && written.includes(key)).length);
  return KEYS[fits.indexOf(Math.max(...fits))]?.kind;
}

/** Gives each step of a version 3 file the `kind` that its keys show, so that it is checked as that kind. */
export function inferKinds({ cases }: JsonObject): void {
  for (const testCase of Array.isArray(cases) ? cases : []) {
    if (!isObject(testCase) || !Array.isArray(testCase.steps)) continue;
    for (const step of testCase.steps) if (isObject(step)) step.kind ??= kindOf(step);
  }
}

function definitionFor({ kind }: { kind?: unknown }): (typeof stepKinds)[number] | undefined {
  return stepKinds.find((each) => each.kind === kind);
}

export function writtenTraits(step: JsonObject): Omit<StepTraits, "kind"> | undefined {
  return definitionFor(step)?.traits;
}

export function lacksServer(step: JsonObject): boolean {
  return "serverName" in (definitionFor(step)?.schema.shape ?? {}) && step.serverName === undefined;
}

/** Whether the step, as written, can fail its case. A direct call that returns an error does not. */
export function checksSomething(step: JsonObject): boolean {
  if (isObject(step.assertion)) return step.assertion.role !== "advisory";
  return ["calls", "answer", "expectedQuestions", "action"].some((key) => key in step);
}

/** The step in full. A blank `serverName` stands for the suite's only server. */
export function completeStep(step: Omit<WrittenStep, keyof TurnKeys>, id: string, serverName: string): Step {
  const { shape } = definitionFor(step)?.schema ?? {};
  const inferred = Object.entries({ id, serverName, arguments: {} }).filter(([key]) => shape && key in shape);
  return { ...Object.fromEntries(inferred), ...step } as Step;
}

export function promptStep(prompt: string): Step {
  return { id: "prompt", kind: "prompt", prompt };
}

export function assertStep(id: string, assertion: Extract<Step, { kind: "assert" }>["assertion"]): Step {
  return { id, kind: "assert", assertion };
}
