import * as z from "zod";
import type { CaseEvidence, IterationEvidence, RunEvidence, ScoreEvidence } from "../../core/evidence.js";
import { count } from "../../core/fields.js";
import type { RunComparison } from "../../core/gates.js";
import { INFERENCE_KINDS } from "../../core/run-facts.js";
import type { RunTool } from "../../core/run-tools.js";
import { id, stored } from "./common.js";
import { run } from "./runs.js";
import { waiver } from "./waivers.js";

/** A schema drops the keys that it lacks, and a gate would then decide otherwise than on a report. */
type EveryKey<T> = Record<keyof T, z.ZodType>;

const score = z.object({
  scorerId: z.string(),
  asked: z.string().optional(),
  role: z.enum(["gating", "advisory"]),
  status: z.enum(["scored", "error", "skipped", "not_applicable"]),
  passed: z.boolean().optional(),
  value: z.number().optional(),
  deterministic: z.boolean(),
} satisfies EveryKey<ScoreEvidence>);

const iteration = z.object({
  outcome: z.enum(["passed", "failed", "unmeasured"]),
  excused: z.boolean().optional(),
  durationMs: z.number().nullable(),
  scores: z.array(score),
  rowId: z.string().optional(),
} satisfies EveryKey<IterationEvidence>);

const decided = z.enum(["passed", "failed", "inconclusive"]);

const testCase = z.object({
  suiteId: z.string(),
  caseId: z.string(),
  title: z.string(),
  model: z.string().nullable(),
  definitionHash: z.string(),
  passThreshold: z.number().optional(),
  contentHash: z.string().optional().describe("Equal whatever the case's id, title and rows"),
  rows: z.array(z.object({ id: z.string(), place: z.string() })).optional(),
  verdict: decided,
  isSequential: z.literal(true).optional().describe("It ran with `iterations: auto`"),
  knownFailure: z.literal(true).optional(),
  iterations: z.array(iteration),
  costUsd: z.number().nullable(),
} satisfies EveryKey<CaseEvidence>);

const tool = z.object({
  server: z.string(),
  name: z.string(),
  hash: z.string(),
  definition: z.record(z.string(), z.unknown()).optional(),
} satisfies EveryKey<RunTool>);

const evidence: z.ZodType<RunEvidence> = z.object({
  runId: id,
  label: z.string(),
  verdict: z.enum([...decided.options, "notEstablished"]),
  gaps: z.array(z.string()).describe("Why some or all of it was not measured"),
  inference: z.array(z.enum(INFERENCE_KINDS)),
  unselected: count,
  partial: z.boolean().optional().describe("--failed, --bail or a regrade left some of it out"),
  scoreIntegrity: z.enum(["valid", "invalid", "unknown"]),
  cases: z.array(testCase),
  tools: z.array(tool).nullable(),
  totalTokens: z.number().nullable(),
  costUsd: z.number().nullable(),
  durationMs: z.number(),
} satisfies EveryKey<RunEvidence>);

export const gateEvidence = z.object({
  run,
  evidence,
  waiver: waiver.nullable().describe("The run's newest waiver, in force or not"),
});
export type GateEvidence = z.infer<typeof gateEvidence>;

export const baselineQuery = z
  .object({
    baseRunId: id.optional(),
    baseCommitSha: id
      .optional()
      .describe("A SHA, or enough of its start to name one commit. With neither, the suite's previous run"),
  })
  .refine(({ baseRunId, baseCommitSha }) => !(baseRunId && baseCommitSha), {
    error: "Give baseRunId or baseCommitSha, and not both.",
  });
export type BaselineQuery = z.infer<typeof baselineQuery>;

export const comparison = stored<RunComparison>("Each case's status, the pass rate, cost, latency and tools");
