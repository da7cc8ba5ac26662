import * as z from "zod";
import { text } from "../core/fields.js";
import { REASONING_EFFORTS } from "../core/reasoning-effort.js";
import { POLICY_MODES, type ToolPolicy } from "../core/tools.js";
import { fraction, notBlank, shortId } from "./fields.js";
import { conversationDefaultsShape, rubricSchema } from "./keys/conversation.js";
import { isolationShape } from "./keys/isolation.js";
import { stateShape } from "./keys/state.js";
import { pooledShape } from "./keys/verdict.js";

export const toolPolicySchema: z.ZodType<ToolPolicy> = z.strictObject({
  mode: z
    .enum(POLICY_MODES)
    .describe(
      "default blocks destructive tools; readOnly allows only read-only ones; unrestricted sends every call.",
    ),
  allow: z.array(text).optional().describe("Tools to allow whatever the mode."),
  deny: z.array(text).optional().describe("Tools to block."),
});

const trimmed = z.string().trim().min(1);

const judge = z.strictObject({
  enabled: z.boolean().optional().describe("With false, it never runs."),
  autoRun: z.boolean().optional().describe("With false, an advisory judge runs only with --judge."),
  role: z
    .enum(["advisory", "gating", "required"])
    .optional()
    .describe("gating lets it fail an iteration. advisory, the default, never changes the verdict."),
  model: trimmed.optional().describe("By default, the case's."),
  threshold: fraction.optional().describe("The lowest passing score. By default, 0.7."),
  severity: z.literal("warn").optional(),
  rubric: rubricSchema.nullish().describe("How to grade. Each of its criteria is decided on its own."),
});

const codeEvaluator = z.strictObject({
  id: shortId,
  name: notBlank.max(100).optional(),
  fileName: z
    .string()
    .regex(
      /^[A-Za-z0-9][A-Za-z0-9._-]{0,99}\.(sh|py|ts|js)$/,
      "Use a plain file name that ends in .sh, .py, .ts or .js.",
    ),
  script: notBlank,
  role: z.enum(["required", "advisory"]).optional(),
  threshold: z.number().gt(0).max(1).optional(),
  evaluator: z.strictObject({ id: text.max(64), version: z.int().min(1) }).optional(),
});

const script = z.string().optional();
const gradingFile = z
  .string()
  .max(512)
  .regex(
    /^\/home\/user(\/[^./][^/]*)+\/?$/,
    "Use a path under /home/user/, not hidden and in no hidden folder.",
  );
const REFUSED = "Loads, but a run refuses it. Use run steps or a custom assertion.";

/** The keys of `defaults` that both versions spell alike. */
export const defaultsShape = {
  model: text.describe("The model, as provider/model."),
  passThreshold: fraction.describe(
    "The share of a case's iterations that must pass, from 0 to 1. Version 3 has 0.8 by default.",
  ),
  validity: z
    .strictObject({
      minEligibleTrials: z.int().min(1).optional().describe("Graded iterations needed in the whole suite."),
      minCompletionRate: fraction
        .optional()
        .describe("Leaves unfinished iterations out of the pass rates, if this share finished."),
      maxEvaluatorErrorRate: fraction
        .optional()
        .describe("Leaves out iterations with an unmeasured check, up to this share."),
    })
    .describe(
      "Lets a verdict leave out lost iterations. Each key is also a requirement. {} leaves out none.",
    ),
  provider: text.optional().describe("Taken from the model id when absent."),
  systemPrompt: z.string().optional().describe("Replaces ours. The servers' instructions still follow it."),
  temperature: z.number().optional().describe("Left out for a model that refuses it."),
  reasoningEffort: z.enum(REASONING_EFFORTS).optional().describe("How hard the model under test reasons."),
  toolPolicy: toolPolicySchema
    .optional()
    .describe(
      "Which tools may be called. Without it, a destructive call is sent only if its case asks for it.",
    ),
  ...stateShape,
  ...conversationDefaultsShape,
  ...isolationShape,
  ...pooledShape,
  captureLevel: z.literal("full").optional().describe("Can only be full."),
  judge: judge.optional().describe("A model that grades the conversation."),
  codeEvaluators: z.array(codeEvaluator).max(10).optional().describe(REFUSED),
  scripts: z
    .strictObject({ runSetup: script, iterationSetup: script, iterationCleanup: script, runCleanup: script })
    .optional()
    .describe(REFUSED),
  grading: z
    .strictObject({
      files: z.array(gradingFile).max(20).optional(),
      network: z.enum(["none", "web"]).optional(),
    })
    .optional()
    .describe(REFUSED),
};
