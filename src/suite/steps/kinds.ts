import * as z from "zod";
import { text } from "../../core/fields.js";
import type { WidgetAssertion } from "../../core/widgets.js";
import { type Assertion, assertionSchema } from "../../grading/assertions.js";
import { saveSchema } from "../../grading/save.js";
import { stepArguments } from "../keys/arguments.js";
import { defineStep } from "./define.js";
import { promptRequest, resourceRequest } from "./requests.js";
import { locatorFaults, widgetAction, widgetAssertion, widgetTool } from "./widget-schema.js";

const prompt = defineStep({
  kind: "prompt",
  fields: { prompt: z.string().describe("One user message for the model.") },
  traits: { asksModel: true, isTurn: true },
  problem: ({ id, prompt }) =>
    prompt.trim() === "" ? `has a blank prompt in step "${id}". Write what the user would say.` : undefined,
  says: (step) => step.prompt,
  action: (step) => (runner) => runner.prompt(step.prompt),
});

const toolCall = defineStep({
  kind: "toolCall",
  fields: {
    serverName: text.describe("The server to call, from target.servers."),
    serverId: text.optional(),
    toolName: text.describe("The tool to call directly. The model does not see this call."),
    arguments: stepArguments,
    renderTimeoutMs: z
      .int()
      .min(1)
      .max(120_000)
      .optional()
      .describe("How long its widget may take to render. By default, 15000."),
    approval: z.enum(["approve", "deny"]).optional().describe("A denied call is never sent."),
    expectedQuestions: z
      .int()
      .min(1)
      .max(20)
      .optional()
      .describe("Any other number of questions from the server fails the iteration."),
    save: saveSchema.optional(),
  },
  traits: { isTurn: true, setsScene: true },
  problem: ({ id }, { isNegativeTest }) =>
    isNegativeTest
      ? `is a negative test, in which no tool may be called, yet step "${id}" calls one. Remove either.`
      : undefined,
  server: (step) => step,
  call: (step) => step,
  saves: (step) => step.save,
  check: ({ toolName, expectedQuestions }) =>
    expectedQuestions === undefined ? undefined : { toolName, expectedQuestions },
  action: (step) => (runner) => runner.callTool(step),
});

const readResource = defineStep({
  kind: "readResource",
  fields: {
    serverName: text.describe("The server to ask, from target.servers."),
    uri: text.describe("The resource to read. The model does not see it; assertions on results do."),
    save: saveSchema.optional(),
  },
  traits: { isTurn: true, setsScene: true },
  server: (step) => step,
  saves: (step) => step.save,
  action: (step) => (runner) => runner.read(resourceRequest(step)),
});

const serverPrompt = defineStep({
  kind: "serverPrompt",
  fields: {
    serverName: text.describe("The server to ask, from target.servers."),
    promptName: text.describe("One of the server's prompts. Its messages are sent to the model."),
    arguments: stepArguments.optional(),
  },
  traits: { asksModel: true, isTurn: true },
  server: (step) => step,
  says: (step) => step.promptName,
  action: (step) => (runner) => runner.promptFromServer(promptRequest(step)),
});

const interact = defineStep({
  kind: "interact",
  fields: { toolName: widgetTool, action: widgetAction },
  traits: { needsBrowser: true },
  rules: (step) => locatorFaults(step, "action"),
  check: ({ toolName }) => ({ toolName }),
  action: (step) => (runner) => runner.actOnWidget(step.toolName, step.action),
});

const anyAssertion: z.ZodType<Assertion | WidgetAssertion> = z
  .union([assertionSchema, widgetAssertion])
  .describe(
    "Checks the conversation up to this step, or before any turn all of it (type), or the widget on screen (kind).",
  );

const assert = defineStep({
  kind: "assert",
  fields: { assertion: anyAssertion },
  traits: { onlyLooks: true },
  rules: (step) => locatorFaults(step, "assertion"),
  assertion: (step) => step.assertion,
  action: ({ assertion }) => ("type" in assertion ? undefined : (runner) => runner.checkWidget(assertion)),
});

/** Every kind of step. No other file tells one from another. */
export const stepKinds = [prompt, toolCall, readResource, serverPrompt, interact, assert] as const;
