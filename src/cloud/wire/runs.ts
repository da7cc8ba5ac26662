import * as z from "zod";
import type { PolicyBlock } from "../../core/case-result.js";
import type { Cost } from "../../core/cost.js";
import type { EvalVerdictDecision } from "../../core/decision.js";
import { count } from "../../core/fields.js";
import type { JsonObject } from "../../core/json.js";
import type { LocalRunReport, RunIssue } from "../../core/result.js";
import { INFERENCE_KINDS } from "../../core/run-facts.js";
import type { Score, StageChain } from "../../core/scores.js";
import type { Entry } from "../../core/transcript.js";
import { id, stored, time } from "./common.js";
import { judgement } from "./judge.js";
import { waiver } from "./waivers.js";

export const LIVE_STATUSES = ["pending", "running", "grading"] as const;
export const runStatus = z.enum([...LIVE_STATUSES, "completed", "failed", "cancelled", "timed_out"]);
export type RunStatus = z.infer<typeof runStatus>;

export function isLive(status: string): boolean {
  return LIVE_STATUSES.some((live) => live === status);
}

export const runTarget = z.object({
  servers: z.array(z.object({ id: id.optional(), name: z.string(), url: z.string().optional() })),
  host: z.string().optional().describe("The host template that was emulated"),
});
export type RunTarget = z.infer<typeof runTarget>;

export const runError = z.object({ code: z.string(), category: z.string().optional(), message: z.string() });
export type RunFault = z.infer<typeof runError>;

const maybeText = z.string().optional();
const uploadFacts = z.object({
  externalRunId: maybeText,
  framework: maybeText,
  tags: z.array(z.string()),
  minimumPassRate: z.number().optional().describe("The percentage that decides a run of results"),
  ci: z.object({ provider: maybeText, pipelineId: maybeText, jobId: maybeText, runUrl: maybeText }),
});
export type UploadFacts = z.infer<typeof uploadFacts>;

const verdict = z.enum(["passed", "failed", "inconclusive"]).nullable();

export const modelFigures = z.object({
  model: z.string().nullable().describe("A model or an agent. Null for the results that name none"),
  variant: z.string().nullable().describe("Null for the server as it is"),
  result: verdict.describe("By the run's rule, of these cases alone. It decides nothing"),
  passed: count.describe("Without known failures and repeats of failed rows, as `failed` and `passRate` are"),
  failed: count,
  unmeasured: count,
  passRate: z.number().nullable(),
  costUsd: z.number().nullable(),
  p95DurationMs: z.number().nullable(),
});

export const run = z.object({
  id,
  projectId: id,
  suiteId: id,
  runNumber: count,
  runGroupId: id.nullable(),
  status: runStatus,
  result: verdict.describe("Null: no verdict is established"),
  summary: z
    .object({
      total: count.describe("Those that were measured: passed + failed"),
      passed: count,
      failed: count,
      passRate: z
        .number()
        .nullable()
        .describe("Once the run has ended, without known failures and repeats of failed rows"),
      unmeasured: count,
      planned: count,
      mayGrow: z.boolean().optional().describe("`iterations: auto` may still add to `planned`"),
    })
    .describe("Counts iterations, so far. It does not decide the result"),
  source: z.enum(["ui", "api", "sdk"]),
  target: runTarget,
  models: z.array(z.string()),
  byModel: z
    .array(modelFigures)
    .optional()
    .describe("Once it has ended. A suite file's case that asks no model counts under each"),
  partial: z.boolean().describe("It ran a selection of the suite's cases or rows"),
  inference: z.enum(INFERENCE_KINDS).nullable().describe("Null: it has no report that says"),
  notes: z.string().nullable(),
  commitSha: z.string().nullable(),
  branch: z.string().nullable(),
  scoreIntegrity: z.enum(["valid", "invalid"]).nullable(),
  verdictPolicyVersion: z.literal(2).optional(),
  verdictSummary: stored<EvalVerdictDecision>("The engine's decision. Not in lists").optional(),
  issues: z.array(stored<RunIssue>("What affected the run. Not in lists")).optional(),
  gateWaiver: waiver.nullable().optional().describe("The waiver in force. Not in lists"),
  upload: uploadFacts.optional().describe("Of an uploaded run. Not in lists"),
  judges: z.object({ goalCompletion: judgement }).optional().describe("Grading after the run. Not in lists"),
  error: runError.nullable().describe("Why it ended without a report"),
  costUsd: z.number().nullable(),
  durationMs: z.number().nullable(),
  p95DurationMs: z.number().nullable().describe("Of its measured iterations"),
  createdBy: id,
  createdAt: time,
  ranAt: time.optional().describe("When it was launched or, if its report was uploaded, when it began"),
  startedAt: time.nullable(),
  completedAt: time.nullable(),
});
export type Run = z.infer<typeof run>;

/** It passed or failed, as against being inconclusive or without a verdict. */
export function isDecided({ result }: Pick<Run, "result">): boolean {
  return result === "passed" || result === "failed";
}

/** What keeps a run from standing for its suite: it had only some cases, or called no model. Empty if nothing. */
export function limitsOf({ partial, inference }: Pick<Run, "partial" | "inference">): string {
  return [partial && "partial", inference !== "live" && inference].filter(Boolean).join(", ");
}

const toolCall = z.object({ toolName: z.string(), arguments: stored<JsonObject>("Arguments").optional() });
export type WireToolCall = z.infer<typeof toolCall>;

const tableRow = z.object({
  id: z.string(),
  file: z.string().optional(),
  line: count,
  part: count.optional().describe("Which of several rows on that line it is"),
});
export type WireRow = z.infer<typeof tableRow>;

export const iteration = z.object({
  id,
  testCaseId: z.string().describe("The case's id in the suite file"),
  title: z.string(),
  iterationNumber: count,
  row: tableRow.optional().describe("In a case with rows, the one that it ran"),
  status: z.enum([
    "pending",
    "running",
    "completed",
    "failed",
    "timed_out",
    "setup_failed",
    "skipped",
    "cancelled",
  ]),
  result: z.enum(["passed", "failed"]).nullable().describe("Null: not measured"),
  model: z.string(),
  provider: z.string(),
  durationMs: z.number().nullable(),
  tokensUsed: z.number().nullable(),
  cost: stored<Cost>("Model calls, tokens and estimated price").nullable(),
  actualToolCalls: z.array(toolCall),
  expectedToolCalls: z.array(toolCall),
  error: z.string().nullable(),
  scores: z.array(stored<Score>("One scorer's result")),
  stage: stored<StageChain>("Where it went wrong").optional(),
  policyBlocks: z.array(stored<PolicyBlock>("A call that the tool policy blocked")),
});
export type Iteration = z.infer<typeof iteration>;

export const trace = z.object({
  runId: id,
  iteration,
  transcript: z.array(stored<Entry>("A prompt, reply, call, render or widget entry")),
  screenshot: z.string().optional().describe("A base64 PNG"),
});
export type Trace = z.infer<typeof trace>;

export const reportQuery = z.object({ transcripts: z.stringbool().default(false) });
export const runReport = stored<LocalRunReport>("The engine's report, as `mcp-verdict test --out` writes it");
