import * as z from "zod";
import { text } from "../../core/fields.js";
import { isObject } from "../../core/json.js";
import type { BrokenRule } from "../define.js";
import { awaitsValue, ERROR_HAS_NO_RESULT, errorSchema, matcherSchema } from "../matcher/rules.js";
import { saveSchema } from "../save.js";

const MOST_CALLS = 200;

const listedCall = z.strictObject({
  tool: z
    .union([text, z.array(text).min(1)], 'Give "tool" a name, or a list of names that would each do')
    .describe("The tool's name, or a list of alternatives."),
  with: matcherSchema
    .refine((matcher) => isObject(matcher) || (typeof matcher === "string" && awaitsValue(matcher)), {
      message: "Must be a mapping of arguments, such as { id: 7 }.",
    })
    .optional()
    .describe("A matcher for the arguments."),
  optional: z.boolean().optional().describe("The model may leave it out. Needs otherCalls: false or after."),
  result: matcherSchema.optional().describe("A matcher for the result, which must be no error."),
  error: errorSchema,
  save: saveSchema.optional(),
});

export const callsFields = {
  calls: z.array(listedCall).max(MOST_CALLS).describe("The calls that the model must make. [] allows none."),
  order: z.enum(["listed", "any"]).optional().describe("With any, the calls may come in any order."),
  otherCalls: z
    .literal([true, false, "after"])
    .optional()
    .describe(
      "With false, a call that is not listed fails the case. With after, only until the list is met.",
    ),
};

export type ListedCall = z.output<typeof listedCall>;
export type CallsCheck = z.output<z.ZodObject<typeof callsFields>>;

export function callsRules({ calls, order, otherCalls }: CallsCheck): BrokenRule[] {
  if (calls.length === 0 && otherCalls) {
    const message = `"calls: []" allows no call. Remove it, or remove "otherCalls: ${otherCalls}".`;
    return [{ path: ["calls"], message }];
  }
  const both = calls.findIndex(({ error = false, result }) => error !== false && result !== undefined);
  if (both >= 0) return [{ path: ["calls", both, "result"], message: ERROR_HAS_NO_RESULT }];
  if (otherCalls === false) return [];
  const lastNeeded = otherCalls === "after" ? calls.findLastIndex(({ optional }) => !optional) : -1;
  const freeFrom = order === "any" && lastNeeded >= 0 ? calls.length : lastNeeded;
  const message =
    otherCalls === "after"
      ? "Any call may follow the required ones anyway. Remove this entry."
      : 'Other calls are allowed anyway. Add "otherCalls: false", or remove this entry.';
  return calls.flatMap(({ optional }, at) =>
    optional && at > freeFrom ? [{ path: ["calls", at, "optional"], message }] : [],
  );
}

/** Whether a call that is not listed fails the check, even once the list is met. */
export function isClosed({ calls, otherCalls }: CallsCheck): boolean {
  return otherCalls === false || calls.length === 0;
}

export function toolsOf({ tool }: ListedCall): readonly string[] {
  return typeof tool === "string" ? [tool] : tool;
}

export function readsResult({ result, error, save }: ListedCall): boolean {
  return result !== undefined || error !== undefined || save !== undefined;
}
