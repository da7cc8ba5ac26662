import * as z from "zod";
import { defaultsShape } from "./defaults-schema.js";
import { identifier, iterationCount, label } from "./fields.js";
import { assertions, caseShape, provenance, target } from "./section-schemas.js";
import type { AuthoredSuite } from "./types.js";

export const MAX_CASES = 500;

export type Version = AuthoredSuite["schemaVersion"];

/** The shape of a file of one version. Rules that span several values are in rules.ts. */
export function fileSchema(version: Version): z.ZodType<AuthoredSuite> {
  const count = iterationCount.describe("How many times a case runs, or auto: until its verdict is settled.");
  const [defaults, testCase] =
    version === "1"
      ? [
          z.strictObject({ ...defaultsShape, repetitions: count }),
          z.strictObject({ ...caseShape, repetitions: count.optional(), checks: assertions }),
        ]
      : [
          z.strictObject({ ...defaultsShape, iterations: count }),
          z.strictObject({ ...caseShape, iterations: count.optional() }),
        ];
  return z.strictObject({
    schemaVersion: z.literal(version),
    mode: z.literal("agentWorkflow"),
    reportingMode: z.literal("standard"),
    suite: z.strictObject({ id: identifier, name: label, description: z.string().optional() }),
    target,
    defaults: defaults.describe("Settings for every case."),
    provenance: provenance.optional().describe("Where imported cases came from."),
    cases: z.array(testCase).min(1).max(MAX_CASES),
  });
}
