import * as z from "zod";
import { text } from "../../core/fields.js";
import type { JsonObject } from "../../core/json.js";
import { ERROR_HAS_NO_RESULT, errorSchema, matcherSchema } from "../../grading/matcher/rules.js";
import { saveSchema } from "../../grading/save.js";
import { notBlank, someOf } from "../fields.js";
import { stepArguments } from "./arguments.js";

const ACTIONS = ["tool", "run"];
const OF_CALLS = ["arguments", "server", "error"];
const milliseconds = z.int().min(1).max(3_600_000);

const commonFields = {
  tool: text.optional().describe("The tool to call directly. The model does not see this call."),
  arguments: stepArguments.optional().describe("The arguments of the call."),
  server: text.optional().describe("One of target.servers. By default, the one that has the tool."),
  result: matcherSchema.optional().describe("A matcher for the result, or for what a command prints."),
  save: saveSchema.optional(),
  run: notBlank.optional().describe("A shell command, in place of a tool. Needs --allow-code."),
  timeout: milliseconds.optional().describe("The command's time limit in ms. By default, that of --timeout."),
};

function checkKeys(step: JsonObject, context: z.RefinementCtx): void {
  const has = (key: string): boolean => step[key] !== undefined;
  const fault = (message: string, ...path: string[]): void =>
    context.addIssue({ code: "custom", message, path });
  if (has("tool") && has("run")) fault(`A step calls a "tool" or does a "run". Make them two steps.`, "run");
  else if (has("run"))
    for (const key of OF_CALLS.filter(has))
      fault(`This is for a call to a tool. A command must exit with status 0.`, key);
  else if (!has("tool")) fault(`Needs a "tool" to call, or a command to "run".`);
  else if (has("timeout")) fault(`This is for a command. A call has the limit of --timeout.`, "timeout");
  else if (has("error")) for (const key of ["result", "save"].filter(has)) fault(ERROR_HAS_NO_RESULT, key);
}

const preparation = z
  .strictObject({
    ...commonFields,
    optional: z.boolean().optional().describe("It may fail, as when it removes what may not be there."),
  })
  .superRefine(checkKeys)
  .meta({ id: "setupStep", ...someOf(ACTIONS) });

const verification = z
  .strictObject({
    ...commonFields,
    error: errorSchema,
    within: milliseconds.optional().describe("Repeats the step for up to this many ms, until it passes."),
  })
  .superRefine(checkKeys)
  .meta({ id: "verifyStep", ...someOf(ACTIONS) });

const preparations = z.array(preparation).max(200).optional();

/** The keys of a case, and of `defaults`, that prepare a server's state, check it and clear it. */
export const stateShape = {
  setup: preparations.describe("Runs before the conversation. If it fails, the iteration is not measured."),
  verify: z
    .array(verification)
    .max(200)
    .optional()
    .describe("Checks the state after the conversation. Its steps are written as those of setup."),
  teardown: preparations.describe(
    "Runs last, whatever happened before. Its steps are written as those of setup.",
  ),
};

export type AuthoredStateStep = z.output<typeof preparation> & z.output<typeof verification>;
export type StateKeys = { [Phase in keyof typeof stateShape]?: AuthoredStateStep[] };

/** The steps of `defaults` as each case keeps them, so that its values are filled into them too. */
export function inheritedState({ setup, verify, teardown }: StateKeys): { defaults?: StateKeys } {
  return setup || verify || teardown ? { defaults: { setup, verify, teardown } } : {};
}
