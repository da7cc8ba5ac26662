import * as z from "zod";
import { text } from "../../core/fields.js";
import { jsonUnder } from "../fields.js";

const callFields = {
  tool: text.describe("The tool to call directly. The model does not see this call."),
  arguments: z.record(z.string(), z.unknown()).check(jsonUnder(100_000)).optional(),
  server: text.optional().describe("One of target.servers. By default, the one that has the tool."),
};

const preparing = z
  .strictObject({
    ...callFields,
    optional: z.boolean().optional().describe("An error from the tool is ignored."),
  })
  .meta({ id: "setupStep" });

const preparations = z.array(preparing).max(200).optional();

/** The keys of a case, and of `defaults`, that prepare a server's state, check it and clear it. */
export const stateShape = {
  setup: preparations.describe("Runs before the conversation. If it fails, the iteration is not measured."),
  teardown: preparations.describe("Runs last, whatever happened before."),
};

export type AuthoredStateStep = z.output<typeof preparing>;
