import * as z from "zod";
import type { CaseSummary, IterationResult, ReportCase } from "../../core/case-result.js";
import { CASE_RULINGS } from "../../core/decision.js";
import { count } from "../../core/fields.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { REFUSALS } from "../../core/model.js";
import { BLOCK_REASONS } from "../../core/tools.js";
import { type Entry, FINISHES, HOST_ACTIONS, LOSSES, STATE_PHASES } from "../../core/transcript.js";
import { iterationStatus, stageChainSchema } from "../../verdict/stage-schema.js";

// Schemas hold no state, so one of each kind serves every field and start-up stays short.
export const anyText = z.string();
export const maybeText = anyText.optional();
export const texts = z.array(anyText);
export const flag = z.boolean();
export const amount = z.number().min(0);

const jsonObject = z.custom<JsonObject>(isObject, "Expected an object");
const interval = z.tuple([amount, amount]);
const positions = z.array(count).optional();
const role = z.enum(["gating", "advisory"]);
const rail = z.enum(["byok", "mcpjam", "agent", "none"]);
const origin = z.enum(["model", "step", "widget"]);
const caseVerdict = z.enum(["passed", "failed", "inconclusive", "notRun"]);
const usage = z.object({ input: amount, output: amount, cacheRead: amount, cacheWrite: amount });

export const costFields = {
  calls: count,
  tokens: usage,
  usd: amount.nullable(),
  unpricedCalls: count.optional(),
};

export const blockFields = {
  reason: z.enum(BLOCK_REASONS),
  classification: z.enum(["destructive", "readOnly", "unknown"]),
};

export const policyBlocks = z.array(
  z.object({
    caseId: anyText,
    iterationNumber: count,
    toolName: anyText,
    toolCallId: maybeText,
    ...blockFields,
  }),
);

const mark = z.literal(true).optional();
const callFields = { toolName: anyText, arguments: jsonObject, rawArguments: maybeText };

const outcome = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("result"),
    result: z.object({
      content: z.array(z.looseObject({ type: anyText, text: maybeText })),
      structuredContent: z.unknown().optional(),
      isError: flag.optional(),
    }),
  }),
  z.object({ kind: z.literal(["error", "invalid"]), message: anyText, code: z.number().optional() }),
  z.object({ kind: z.literal("blocked"), ...blockFields }),
  z.object({ kind: z.literal("unsent") }),
  z.object({
    kind: z.literal("lost"),
    cause: z.enum(LOSSES),
    message: anyText,
  }),
]);

const question = z.object({
  message: anyText,
  action: z.enum(["accept", "decline", "cancel"]),
  content: z.record(anyText, z.union([anyText, z.number(), z.bigint(), flag, texts])).optional(),
});

const placed = { step: count, omitted: count.optional() };
const timed = { ...placed, durationMs: amount };
const treatment = {
  only: z.enum(["text", "structuredContent"]).optional(),
  cut: z.object({ head: count, tail: count, length: count }).optional(),
  unflagged: mark,
};

export const entry = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("prompt"),
    ...placed,
    text: anyText,
    fromServer: z.enum(["user", "assistant"]).optional(),
    followUp: mark,
    untracedCalls: z.array(anyText).optional(),
  }),
  z.object({
    kind: z.literal("reply"),
    ...timed,
    text: anyText,
    calls: z.array(z.object({ id: anyText, ...callFields })),
    finish: z.enum(FINISHES),
    rawFinish: maybeText,
    usage: usage.optional(),
    // The provider's own data is not redacted, so it must never reach a report.
    native: z.undefined().optional(),
  }),
  z.object({
    kind: z.literal("call"),
    ...timed,
    id: anyText,
    ...callFields,
    origin,
    mocked: mark,
    calledAs: maybeText,
    server: maybeText,
    outcome,
    ...treatment,
    questions: z.array(question).optional(),
  }),
  z.object({
    kind: z.literal("host"),
    ...timed,
    id: anyText,
    ...callFields,
    action: z.enum(HOST_ACTIONS),
    outcome,
    ...treatment,
    found: texts.optional(),
  }),
  z.object({
    kind: z.literal("state"),
    ...timed,
    phase: z.enum(STATE_PHASES),
    index: count,
    command: z.object({ line: anyText, ending: anyText }).optional(),
    tries: count.optional(),
    ...callFields,
    server: maybeText,
    outcome,
  }),
  z.object({
    kind: z.literal("render"),
    ...timed,
    toolName: anyText,
    status: z.enum(["rendered", "failed"]),
    error: maybeText,
    consoleErrors: texts,
  }),
  z.object({
    kind: z.literal("widget"),
    ...timed,
    toolName: anyText,
    action: anyText,
    ok: flag,
    detail: anyText,
  }),
]) satisfies z.ZodType<Entry>;

const score = z.object({
  scorerId: anyText,
  role,
  asked: maybeText,
  status: z.enum(["scored", "error", "skipped", "not_applicable"]),
  passed: flag.optional(),
  value: z.number().optional(),
  deterministic: z.literal(false).optional(),
  reason: maybeText,
  expected: maybeText,
  actual: maybeText,
  match: z.object({ start: count, end: count }).optional(),
  entries: positions,
  pointer: maybeText,
});

const trialFields = {
  status: iterationStatus,
  taskVerdict: z.enum(["passed", "failed"]).optional(),
  evaluatorError: z.literal(true).optional(),
  error: maybeText,
  refusal: z.enum(REFUSALS).optional(),
  reply: maybeText,
};

const iteration = z.object({
  iterationNumber: count,
  row: z.object({ id: anyText, tryNumber: count }).optional(),
  ...trialFields,
  toolCalls: z.array(z.object({ ...callFields, mocked: mark, unsent: mark })),
  askedUser: mark,
  triedForbiddenWrite: mark,
  passedWithoutWrite: mark,
  callers: z.array(origin).optional(),
  policyBlocks,
  scores: z.array(score),
  stage: stageChainSchema.optional(),
  durationMs: amount,
  untimed: z.literal(true).optional(),
  excused: z.literal(true).optional(),
  uncounted: z.literal(true).optional(),
  tokens: z.object({ input: amount, output: amount, total: amount }),
  cost: z.object(costFields).optional(),
  transcript: z.array(entry).optional(),
  screenshot: maybeText,
}) satisfies z.ZodType<IterationResult>;

export const reportCase = z.object({
  caseId: anyText,
  title: anyText,
  intent: maybeText,
  kind: z.enum(["capability", "regression"]).optional(),
  isNegativeTest: flag,
  executionVariant: z.object({ model: anyText, provider: maybeText }).optional(),
  declaredModel: anyText,
  declaredProvider: maybeText,
  effectiveModel: anyText,
  rail,
  provider: anyText,
  configuredIterations: count,
  passThreshold: amount,
  auto: z.object({ firstTries: count, cap: count }).optional(),
  pooled: mark,
  knownFailure: z.union([z.literal(true), anyText]).optional(),
  ruling: z.object({ reason: z.enum(CASE_RULINGS), tools: texts.optional() }).optional(),
  rate: z
    .object({
      ...{ passed: count, measured: count, value: amount, interval },
      allPass: z.array(z.object({ k: count, chance: amount, interval })),
    })
    .optional(),
  definitionHash: anyText,
  templateHash: maybeText,
  evaluationConfigHash: anyText,
  scorerIds: texts,
  rows: z
    .array(
      z.object({
        id: anyText,
        values: jsonObject,
        file: maybeText,
        line: count,
        part: count.optional(),
        expectedTools: texts,
        alternatives: texts.optional(),
      }),
    )
    .optional(),
  judge: z.object({
    configured: flag,
    effective: z.object({
      enabled: flag,
      autoRun: flag,
      role,
      threshold: amount.optional(),
      model: maybeText,
    }),
    run: flag,
    skipReason: z.enum(["disabled", "notAutomatic", "notRequested"]).optional(),
  }),
  import: z
    .object({
      status: z.enum(["exact", "approximated", "unsupported", "unresolved"]),
      sourceCaseKey: maybeText,
      approval: z
        .object({ reason: anyText, approvedAt: anyText, actor: z.enum(["local-invocation", "hub-launch"]) })
        .optional(),
    })
    .optional(),
  state: z.enum(["completed", "interrupted", "notStarted"]),
  iterations: z.array(iteration),
  passedAfterAsking: count.optional(),
  cost: z.object(costFields),
  frames: z.record(anyText, z.object({ line: count, column: count, firstLine: count, lines: texts })),
  verdict: caseVerdict,
}) satisfies z.ZodType<ReportCase>;

const share = amount.nullable();

const toolChoice = z.object({
  ...{ rows: count, correct: count, accuracy: amount, interval: z.tuple([amount, amount]) },
  tools: z.array(
    z.object({
      name: anyText,
      expected: count,
      chosen: count,
      correct: count,
      precision: share,
      recall: share,
    }),
  ),
  matrix: z.array(z.object({ expected: anyText.nullable(), chosen: anyText.nullable(), count })),
});

export const caseSummary = z.object({
  id: anyText,
  title: anyText,
  category: z.literal("eval-case"),
  passed: flag,
  classification: z.literal("informational").optional(),
  durationMs: amount,
  error: maybeText,
  details: z.object({
    caseId: anyText,
    verdict: caseVerdict,
    model: anyText,
    rail,
    failedRows: texts.optional(),
    toolChoice: toolChoice.optional(),
    iterations: z.array(
      z.object({ iteration: count, row: maybeText, ...trialFields, policyBlocks: texts.optional() }),
    ),
  }),
}) satisfies z.ZodType<CaseSummary>;
