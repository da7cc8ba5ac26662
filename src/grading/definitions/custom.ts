import * as z from "zod";
import { text } from "../../core/fields.js";
import { defineAssertion } from "../define.js";
import { notMeasured } from "../finding.js";

export const customAssertion = defineAssertion({
  type: "custom",
  stage: "userValue",
  doc: "[Your own function](#your-own-function) says so.",
  fields: {
    module: text.describe("A JavaScript module in the suite's folder or below it. It needs --allow-code."),
    export: text.optional().describe("The function's name. By default, the default export."),
    options: z.unknown().optional().describe("The function's second argument."),
    timeout: z.int().min(1).max(600_000).optional().describe("In milliseconds; 30,000 by default."),
  },
  grade: (check, { customFindings }) =>
    customFindings?.get(check) ?? notMeasured("The function was not run."),
});

export type CustomAssertion = z.output<typeof customAssertion.schema>;
