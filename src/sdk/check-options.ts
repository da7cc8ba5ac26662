import * as z from "zod";
import { text } from "../core/fields.js";
import { isObject } from "../core/json.js";
import { REASONING_EFFORTS } from "../core/reasoning-effort.js";
import { refuse } from "../core/refusal.js";
import { MAX_TIMER_MS } from "../core/waiting.js";
import { jsonObject } from "../grading/define.js";
import { MAX_IN_FLIGHT } from "../options/kinds.js";
import { is, problemsOf } from "../options/schemas.js";
import { EVAL_OPTIONS } from "../options/settings.js";
import { toolPolicySchema } from "../suite/defaults-schema.js";
import { isolationSchema } from "../suite/keys/isolation.js";

const { callback, closed, count } = is;
const MAX_ITERATIONS = 100_000;

/** Built on first use, so that importing the library does not pay for it. */
function options(shape: () => Record<string, z.ZodType>, ...needed: string[]): z.ZodType {
  return z.lazy(() =>
    closed(shape()).superRefine((value, context) => {
      for (const key of needed.filter((each) => Reflect.get(Object(value), each) === undefined))
        context.addIssue({ code: "custom", path: [key], message: "is missing" });
    }),
  );
}

const any = (): z.ZodType => z.unknown();
const share = (): z.ZodType => z.number("must be a number from 0 to 1").min(0).max(1);
const role = (): z.ZodType => z.enum(["gating", "advisory"]);
const policy = (): z.ZodType => z.enum(["fail", "ignore"]);
const byScorer = (): z.ZodType =>
  z.custom(isObject, "expected minimums by scorer id, such as { judge: 0.8 }");
const oneOrMore = (item: z.ZodType, what: string): z.ZodType =>
  z.union([item, z.array(item)], `expected ${what}, or a list of them`);
const modelSource = (): Record<string, z.ZodType> => ({
  model: text,
  apiKey: z.string(),
  baseUrls: z.record(z.string(), z.string().optional()),
  customProviders: any(),
});
const scorer = (): z.ZodType =>
  z.looseObject({
    score: callback,
    timeoutMs: count(MAX_TIMER_MS).optional(),
    definition: z.looseObject({
      scorerId: text.max(128),
      passThreshold: share(),
      role: role(),
      onError: policy().optional(),
      onSkipped: policy().optional(),
    }),
  });

// This rate is in percent. A gate's 0.9, copied here, would let nearly anything pass.
const passCriteria = (): z.ZodType =>
  closed({
    minimumPassRate: z.custom(
      (rate) => typeof rate === "number" && (rate === 0 || (rate >= 1 && rate <= 100)),
      "must be a percentage from 0 to 100, such as 90, and not a fraction",
    ),
  });
/** Whether the labels are valid is the hub's to say, and its refusal fails no test. */
const UPLOAD_KEYS = `apiKey baseUrl project strict suiteName suiteDescription serverNames notes framework tags ci
  externalRunId expectedIterations serverReplayConfigs host hostConfig hostConfigHash evaluationConfigHash`;
const upload = (): z.ZodType =>
  closed({
    ...Object.fromEntries(UPLOAD_KEYS.split(/\s+/).map((key) => [key, any()])),
    enabled: z.boolean(),
    failOnToolError: z.boolean(),
    passCriteria: passCriteria(),
  });

const SCHEMAS = {
  passCriteria: z.lazy(passCriteria),
  MCPClientManager: options(() => ({
    lazyConnect: z.boolean(),
    retryPolicy: closed({ retries: z.int().min(0).max(100), retryDelayMs: z.number().min(0) }),
    rpcLogger: callback,
    defaultTimeout: count(MAX_TIMER_MS),
    defaultClientName: text,
    defaultClientVersion: text,
    defaultCapabilities: jsonObject,
  })),
  HostRunner: options(
    () => ({
      ...modelSource(),
      tools: z.custom(
        (tools) => typeof tools === "object" && tools !== null && !(tools instanceof Promise),
        "expected a list of tools or tools by name, such as `await manager.getTools()`",
      ),
      systemPrompt: z.string(),
      temperature: z.number().min(0).max(2),
      reasoningEffort: z.enum(REASONING_EFFORTS),
      maxSteps: count(1000),
      maxOutputTokens: count(1_000_000),
      mcpClientManager: any(),
    }),
    "tools",
    "model",
  ),
  customProvider: z.lazy(() =>
    z.looseObject({
      protocol: z.enum(["openai-compatible", "anthropic-compatible"]),
      baseUrl: z.url({ protocol: /^https?$/, error: "expected an http(s) URL" }),
    }),
  ),
  prompt: options(() => ({
    context: oneOrMore(z.looseObject({ getPrompt: callback }), "an earlier result"),
    abortSignal: z.instanceof(AbortSignal),
    timeoutMs: count(MAX_TIMER_MS),
    timeout: z.union([
      count(MAX_TIMER_MS),
      closed({ totalMs: count(MAX_TIMER_MS), stepMs: count(MAX_TIMER_MS), chunkMs: count(MAX_TIMER_MS) }),
    ]),
    stopWhen: oneOrMore(callback, "a function"),
    stopAfterToolCall: oneOrMore(text, "a tool's name"),
  })),
  EvalTest: options(
    () => ({
      id: z
        .string()
        .regex(/^[\w-]{1,128}$/, "must be 1 to 128 letters, digits, - or _; mintCaseId() makes one"),
      name: text,
      test: callback,
      expectedToolCalls: z.array(z.strictObject({ toolName: text, arguments: jsonObject.optional() })),
      matchOptions: any(),
      predicates: z.array(any()),
      scorers: z.array(scorer()),
      externalCaseId: z.string(),
      isNegativeTest: z.boolean(),
      allow: z.array(text),
      expectedOutput: z.string(),
      passThreshold: share(),
    }),
    "name",
    "test",
  ),
  EvalSuite: options(() => ({ name: text, mcpjam: upload(), matchOptions: any() })),
  run: options(
    () => ({
      iterations: count(MAX_ITERATIONS),
      concurrency: count(MAX_IN_FLIGHT),
      isolation: isolationSchema,
      retries: z.int().min(0).max(10),
      timeoutMs: count(MAX_TIMER_MS),
      scorerConcurrency: count(MAX_IN_FLIGHT),
      scorerTimeoutMs: count(MAX_TIMER_MS),
      minCompletionRate: share(),
      passThreshold: share(),
      // The option table checks these.
      ...Object.fromEntries(EVAL_OPTIONS.map((name) => [name, any()])),
      toolPolicy: toolPolicySchema,
      onProgress: callback,
      onFailure: callback,
      mcpjam: upload(),
    }),
    "iterations",
  ),
  judgeScorer: options(
    () => ({
      ...modelSource(),
      id: text.max(128),
      rubric: z.array(text).min(1),
      prompt: text,
      threshold: share(),
      role: role(),
      onError: policy(),
      onSkipped: policy(),
      timeoutMs: count(MAX_TIMER_MS),
      label: z.string(),
      scorerVersion: text,
    }),
    "id",
    "model",
  ),
  vitest: options(
    () => ({
      executor: any(),
      factory: callback,
      run: any(),
      gate: any(),
      hookTimeoutMs: count(MAX_TIMER_MS),
    }),
    "run",
  ),
  // Its values are for the gate evaluator to judge.
  policy: options(() => ({
    runVerdict: any(),
    minimumPassRate: any(),
    maximumTotalTokens: any(),
    maximumP95LatencyMs: any(),
    noGatingScoreErrors: any(),
    minimumScorerPassRate: byScorer(),
    minimumMeanScore: byScorer(),
    passRateRegression: any(),
    noDeterministicRegressions: any(),
    maximumP95LatencyIncreaseMs: any(),
  })),
};

/** A misspelt key must not be ignored: it may be the very check that a test is for. */
export function checkShape(what: keyof typeof SCHEMAS, value: unknown, root: string = what): void {
  refuse(problemsOf(SCHEMAS[what], value, root), {
    code: "OPTIONS_INVALID",
    category: "usage",
    message: `The ${what} options are invalid.`,
  });
}
