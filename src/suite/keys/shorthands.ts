import * as z from "zod";
import { isObject, type JsonObject, withoutUndefined } from "../../core/json.js";
import { type Assertion, assertionSchema } from "../../grading/assertions.js";
import { callsFields } from "../../grading/calls/fields.js";
import { matcherSchema } from "../../grading/matcher/rules.js";
import { notBlank } from "../fields.js";
import type { Path, SuiteFault } from "../findings.js";

/** What a case expects of its conversation, or a prompt step of its own turn. */
export const turnShape = {
  ...callsFields,
  calls: callsFields.calls.optional().meta({ id: "calls" }),
  answer: matcherSchema.optional().describe("Text that the answer contains, or a matcher."),
};

export type TurnKeys = z.output<z.ZodObject<typeof turnShape>>;

/** Keys of a case that the loader turns into steps and assertions. */
export const shorthandShape = {
  prompt: notBlank.optional().describe("One user message for the model."),
  phrasings: z.array(notBlank).min(1).max(1000).optional().describe("Ways to say the prompt, each a row."),
  ...turnShape,
};

/** A case has exactly one of these. */
export const CONVERSATION_KEYS = ["prompt", "phrasings", "steps"];

/** Takes the keys of `turnShape` from a case or a step. Each assertion's type is the key that it stands for. */
export function splitTurnKeys<Written extends TurnKeys>(
  written: Written,
): { rest: Omit<Written, keyof TurnKeys>; expected: Assertion[] } {
  const { calls, order, otherCalls, answer, ...rest } = written;
  const expected: Assertion[] = [];
  if (calls !== undefined)
    expected.push({ type: "calls", calls, ...withoutUndefined({ order, otherCalls }) });
  if (answer !== undefined) expected.push({ type: "answer", answer });
  return { rest, expected };
}

/** The shorthands are held to the rules of the assertions that they stand for, whose fields have the same names. */
function* turnFaults(written: JsonObject, path: Path): Generator<SuiteFault> {
  for (const key of written.calls === undefined ? ["order", "otherCalls"] : []) {
    if (written[key] !== undefined)
      yield {
        path,
        key,
        message: `"${key}" is about the "calls" beside it, and there are none. Add them, or remove it.`,
      };
  }
  for (const assertion of splitTurnKeys(written).expected) {
    for (const issue of assertionSchema.safeParse(assertion).error?.issues ?? [])
      if (issue.code === "custom") yield { path: [...path, ...(issue.path as Path)], message: issue.message };
  }
}

export function* shorthandFaults(testCase: JsonObject, path: Path): Generator<SuiteFault> {
  const [first, ...others] = CONVERSATION_KEYS.filter((key) => testCase[key] !== undefined);
  for (const key of others) {
    const fix =
      key === "steps" && first === "prompt" ? `Move the text into a step, as "- prompt: …".` : "Keep one.";
    yield { path, key, message: `A case cannot have both "${first}" and "${key}". ${fix}` };
  }
  yield* turnFaults(testCase, path);
  for (const [at, step] of Array.isArray(testCase.steps) ? testCase.steps.entries() : [])
    if (isObject(step)) yield* turnFaults(step, [...path, "steps", at]);
}
