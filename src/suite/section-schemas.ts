import * as z from "zod";
import { text } from "../core/fields.js";
import type { InputAnswer } from "../core/tools.js";
import { type Assertion, assertionSchema } from "../grading/assertions.js";
import { STANDARD_CHECK_IDS } from "../grading/standard-checks.js";
import { fraction, identifier, jsonUnder, label, notBlank, someOf, TARGET_KEYS } from "./fields.js";
import { conversationShape } from "./keys/conversation.js";
import { eachShape } from "./keys/each.js";
import { stateShape } from "./keys/state.js";
import { knownFailureShape } from "./keys/verdict.js";

const optionalText = text.optional();

const reference = z.strictObject({ name: label, id: identifier.optional() });

export const target = z
  .strictObject({
    servers: z
      .array(reference)
      .min(1)
      .optional()
      .describe("The MCP servers, by their names in your MCP config."),
    environment: optionalText,
    hosts: z
      .array(z.strictObject({ ...reference.shape, servers: z.array(reference).optional() }))
      .min(1)
      .optional()
      .describe("The host templates of a hosted run. A local run only records them."),
  })
  .meta({
    description: "What the suite tests. In version 3, by default the only server that is configured.",
    ...someOf(TARGET_KEYS),
  });

export const provenance = z.strictObject({
  sourceHash: text,
  sourceFormat: text,
  reportHash: text,
  sourceFormatVersion: optionalText,
  converter: optionalText,
  converterVersion: optionalText,
  model: optionalText,
  discoverySnapshotHash: optionalText,
  importedAt: z.iso.datetime("Write a real UTC time, such as 2026-01-31T09:30:00Z.").optional(),
});

const inputAnswer: z.ZodType<InputAnswer> = z.strictObject({
  server: label.optional(),
  tool: text.max(256).optional(),
  message: text.max(500).optional().describe("Part of the question; case-sensitive."),
  action: z.enum(["accept", "decline", "cancel"]),
  content: z
    .record(
      z.string(),
      z.union(
        [z.string(), z.number(), z.bigint(), z.boolean(), z.array(z.string())],
        "Must be text, a number, true, false or a list of text.",
      ),
    )
    .check(jsonUnder(4000))
    .optional()
    .describe("With accept: the form's values. A field that is left out keeps its default."),
});

export const assertions: z.ZodOptional<z.ZodType<Assertion[]>> = z
  .array(assertionSchema)
  .max(50)
  .optional()
  .describe("Checks on the whole conversation.");

/** The keys of a case that stay as they are written. Its steps and shorthands are added in file-schema.ts. */
export const caseShape = {
  id: identifier.describe("Unique in the file; --case selects by it."),
  title: label,
  ...eachShape,
  assertions,
  tags: z.array(notBlank.max(64)).max(50).optional().describe("Labels that --tag selects by."),
  ...stateShape,
  ...knownFailureShape,
  model: optionalText.describe("Replaces defaults.model."),
  passThreshold: fraction.optional().describe("Replaces defaults.passThreshold."),
  isNegativeTest: z.boolean().optional().describe("No tool at all may be called."),
  allow: z.array(text).optional().describe("Destructive tools that the model may call in this case."),
  ...conversationShape,
  disabled: z.boolean().optional().describe("A disabled case is skipped, but must be valid."),
  expectedOutput: z.string().optional().describe("For the judge only; never compared as text."),
  intent: z
    .string()
    .max(64)
    .regex(/^\S([\s\S]*\S)?$/, "Must not be empty, or start or end with a space.")
    .nullish()
    .describe("A label."),
  kind: z.enum(["capability", "regression"]).nullish().describe("A label: capability or regression."),
  judge: z
    .strictObject({ enabled: z.boolean().optional() })
    .optional()
    .describe("Turns the suite's judge on or off."),
  suppressedSuiteStandardCheckIds: z
    .array(z.enum(STANDARD_CHECK_IDS))
    .max(64)
    .optional()
    .describe("Standard checks to leave out for this case."),
  import: z
    .strictObject({
      status: z.enum(["exact", "approximated", "unsupported", "unresolved"]),
      sourceCaseKey: notBlank.max(512).optional(),
      note: notBlank.max(2000).optional(),
    })
    .optional()
    .describe("How faithfully the case was converted from another tool. Needs provenance."),
  scenario: optionalText.describe("The context, for the judge."),
  inputAnswers: z
    .array(inputAnswer)
    .max(20)
    .optional()
    .describe("Answers to a server's questions. The first that fits is used; with none, it is declined."),
};
