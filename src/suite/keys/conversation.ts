import * as z from "zod";
import { text } from "../../core/fields.js";
import { matcherSchema } from "../../grading/matcher/rules.js";
import { jsonUnder, notBlank, RUBRIC_KEYS, shortId, someOf } from "../fields.js";

const trimmed = z.string().trim().min(1);
const instructions = trimmed.max(20_000);

const criterion = z.strictObject({
  id: shortId,
  label: trimmed.max(200),
  description: z.string().max(1000).optional(),
  required: z.boolean().optional().describe("If it fails, so does the judge, whatever the score."),
});

export const rubricSchema = z
  .strictObject({
    instructions: instructions.optional(),
    criteria: z.array(criterion).min(1).max(25).optional(),
  })
  .meta(someOf(RUBRIC_KEYS));

export const MOCK_ANSWERS = ["result", "error"];

const mock = z
  .strictObject({
    tool: text,
    when: matcherSchema.optional().describe("A matcher for the call's arguments."),
    result: z
      .unknown()
      .check(jsonUnder(1_000_000))
      .optional()
      .describe("Text, any JSON, or a whole tool result."),
    error: notBlank.optional().describe("The text of a tool error."),
  })
  .meta({ id: "mock", ...someOf(MOCK_ANSWERS) });

export type ToolMock = z.output<typeof mock>;

const execute = z
  .literal([true, false, "readOnly"])
  .optional()
  .describe(
    "false grades the model's first calls unsent. readOnly sends reads, and stops at any other call.",
  );

const mocks = z
  .array(mock)
  .max(200)
  .optional()
  .describe(
    "Answers to the model's calls, in place of the server. The first that fits is used, and a case's own come first.",
  );

/** What a case may change about its conversation. */
export const conversationShape = {
  execute,
  mocks,
  ifAsked: notBlank
    .optional()
    .describe("The user's answer, sent once if the model ends its turn before any write with calls unmet."),
  mustAsk: z.boolean().optional().describe("Fails a model that writes before it has asked the user."),
  tools: z.array(text).optional().describe("The only tools that the model is offered."),
  systemPrompt: z.string().optional().describe("Replaces defaults.systemPrompt."),
  maxSteps: z.int().min(1).max(1000).optional().describe("Model calls for one prompt. Replaces --max-steps."),
  rubric: z
    .union([instructions, rubricSchema], 'Must be text, or a mapping with "instructions" or "criteria".')
    .optional()
    .describe(
      "What a judge grades this case by. It decides the verdict unless defaults.judge.role says not.",
    ),
};

export const conversationDefaultsShape = {
  execute,
  mocks,
  readOnlyTools: z.array(text).optional().describe("Tools that change nothing, whatever their annotations."),
  absentTools: z
    .array(text)
    .optional()
    .describe("Tools that were removed or appear later, so that their names are not taken for typos."),
};

export type ConversationKeys = z.output<z.ZodObject<typeof conversationShape>>;

/** A case's own mocks come before those of `defaults`, so they fit first. */
export function withConversationDefaults(
  own: ConversationKeys,
  defaults: Pick<ConversationKeys, "execute" | "mocks">,
): Pick<ConversationKeys, "execute" | "mocks"> {
  const execute = own.execute ?? defaults.execute;
  return {
    ...(execute !== undefined && { execute }),
    ...(defaults.mocks && { mocks: [...(own.mocks ?? []), ...defaults.mocks] }),
  };
}

/** Whether the conversation ends at a call that is graded unsent. */
export function stopsUnsent({ execute = true }: ConversationKeys): boolean {
  return execute !== true;
}

/** The keys that change what a case's conversation does, for its hashes. `undefined` if it uses none. */
export function conversationKeysOf(
  { execute, mocks, ifAsked, tools, systemPrompt, maxSteps }: ConversationKeys,
  { readOnlyTools }: { readOnlyTools?: string[] },
): object | undefined {
  const keys = {
    ...{ execute: execute === true ? undefined : execute, mocks, ifAsked, systemPrompt, maxSteps },
    ...{ tools: tools?.toSorted(), readOnlyTools: readOnlyTools?.toSorted() },
  };
  return Object.values(keys).some((value) => value !== undefined) ? keys : undefined;
}

/** Whether no call of the model's to this tool can reach a server. A tool that is not `readOnly` may write. */
export function isNeverSent(
  { execute, mocks }: ConversationKeys,
  toolName: string,
  readOnly = false,
): boolean {
  return (
    execute === false ||
    (execute === "readOnly" && !readOnly) ||
    (mocks?.some(({ tool, when }) => tool === toolName && when === undefined) ?? false)
  );
}
