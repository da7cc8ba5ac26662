import * as z from "zod";
import { defaultsShape } from "./defaults-schema.js";
import { anyScriptId, identifier, iterationCount, label, someOf } from "./fields.js";
import { CONVERSATION_KEYS, shorthandShape } from "./keys/shorthands.js";
import { assertions, caseShape, provenance, target } from "./section-schemas.js";
import { shortStepSchema, stepSchema } from "./steps/short.js";
import type { AuthoredSuite } from "./types.js";

export const MAX_CASES = 2000;

export type Version = AuthoredSuite["schemaVersion"];

const count = iterationCount.describe(
  "How many times a case runs, or auto: until its verdict is settled. Version 3 has auto by default.",
);

const suiteShape = { id: identifier, name: label, description: z.string().optional() };

function stepsOf(step: z.ZodType): z.ZodType {
  return z.array(step).min(1).max(200).optional().describe("Run in order, as one conversation.");
}

function fileOf(version: Version, suite: z.ZodType, defaults: z.ZodType, ofCase: z.ZodRawShape): z.ZodObject {
  const testCase = z.strictObject(ofCase).meta(someOf(CONVERSATION_KEYS));
  return z.strictObject({
    schemaVersion: z.literal(version),
    mode: z.literal("agentWorkflow").describe("Can only be agentWorkflow. Version 3 does not need it."),
    reportingMode: z.literal("standard").describe("Can only be standard. Version 3 does not need it."),
    suite: suite.describe(
      "Its id names its recordings, and the suite on a hub. Version 3 takes it from the file's name.",
    ),
    target,
    defaults: defaults.describe("Settings for every case."),
    provenance: provenance.optional().describe("Where imported cases came from."),
    cases: z.array(testCase).min(1).max(MAX_CASES).describe("They run in this order."),
  });
}

function longFile(version: Version): z.ZodType {
  const { id, title, ...rest } = caseShape;
  const ofCase = { id, title, ...shorthandShape, steps: stepsOf(stepSchema), ...rest };
  const key = version === "1" ? "repetitions" : "iterations";
  return fileOf(version, z.strictObject(suiteShape), z.strictObject({ ...defaultsShape, [key]: count }), {
    ...ofCase,
    [key]: count.optional(),
    ...(version === "1" && { checks: assertions }),
  });
}

function shortFile(): z.ZodType {
  const { id: _id, title, ...rest } = caseShape;
  const suite = z.strictObject({ ...suiteShape, id: anyScriptId }).partial();
  const file = fileOf("3", suite, z.strictObject({ ...defaultsShape, iterations: count }).partial(), {
    id: anyScriptId.optional().describe("Unique in the file. By default, the words of the title."),
    title: title.optional().describe("By default, the prompt."),
    ...shorthandShape,
    steps: stepsOf(shortStepSchema),
    ...rest,
    iterations: count.optional(),
  });
  return file.partial({ mode: true, reportingMode: true, suite: true, target: true, defaults: true });
}

/** The shape of a file of one version. Rules that span several values are in rules.ts. */
export function fileSchema(version: Version): z.ZodType<AuthoredSuite> {
  return (version === "3" ? shortFile() : longFile(version)) as z.ZodType<AuthoredSuite>;
}
