import * as z from "zod";
import { count } from "../../core/fields.js";
import type { JsonObject } from "../../core/json.js";
import { id, stored } from "./common.js";

/** Of one request's body. */
export const MAX_UPLOAD_BYTES = 16 * 1024 * 1024;
/** A report without its transcripts, which follow it in batches. */
export const MAX_REPORT_BYTES = 256 * 1024 * 1024;
export const MAX_RUN_RESULTS = 1_000_000;
/** An upload that is silent for this long has no verdict, until its client is heard from again. */
export const UPLOAD_SILENCE_MS = 120_000;
const MAX_REQUEST_RESULTS = 10_000;
/** Each text in a trace is cut to this many characters. */
export const TRACE_TEXT_LIMIT = 100_000;

// These objects drop every key that they do not name. That is how `serverReplayConfigs`, `hostConfig` and
// `advancedConfig`, in which other clients send servers' live credentials, never reach the hub's code.

/** Clients write null for what they do not know. */
function maybe<T extends z.ZodType>(schema: T): z.ZodOptional<z.ZodNullable<T>> {
  return schema.nullable().optional();
}

const label = z.string().max(512);
const key = label.min(1);
const amount = maybe(z.number().min(0).max(1e12));
const calls = z.array(z.object({ toolName: z.string(), arguments: z.unknown().optional() }));

const ci = z.object({
  provider: maybe(label),
  pipelineId: maybe(label),
  jobId: maybe(label),
  runUrl: maybe(z.string().max(2048)),
  branch: maybe(label),
  commitSha: maybe(label),
});

export const uploadedResult = z.object({
  caseTitle: z.string().trim().min(1),
  passed: z.boolean(),
  externalIterationId: maybe(z.string().min(1)),
  caseId: maybe(z.string()),
  externalCaseId: maybe(z.string()),
  query: maybe(z.string()),
  durationMs: amount,
  provider: maybe(z.string().max(100)),
  model: maybe(z.string().max(200)),
  expectedToolCalls: maybe(calls),
  actualToolCalls: maybe(calls),
  tokens: maybe(z.object({ input: amount, output: amount, total: amount })),
  error: maybe(z.string()),
  errorDetails: maybe(z.string()),
  isNegativeTest: maybe(z.boolean()),
  expectedOutput: maybe(z.string()),
  matchOptions: z.unknown().optional(),
  metadata: maybe(
    stored<JsonObject>("Read for `unmeasured`, `excused`, `scores` and `evaluationConfig`; not stored"),
  ),
  trace: z.unknown().optional().describe("A text, messages, `{messages, spans}` or `{entries}`"),
});
export type UploadedResult = z.infer<typeof uploadedResult>;

const results = z.array(uploadedResult).max(MAX_REQUEST_RESULTS);
const expectedIterations = maybe(count.max(MAX_RUN_RESULTS));

const origin = {
  notes: maybe(z.string()),
  framework: maybe(label),
  tags: maybe(z.array(label).max(100)),
  ci: maybe(ci),
};

export const startRequest = z.object({
  suiteName: z.string().trim().min(1).max(512),
  externalRunId: maybe(key).describe("A retry has the same one"),
  suiteDescription: maybe(z.string()),
  serverNames: maybe(z.array(label).max(100)),
  expectedIterations,
  passCriteria: maybe(z.object({ minimumPassRate: maybe(z.number().min(0).max(100)) })),
  ...origin,
});
export type UploadHead = z.infer<typeof startRequest>;

export const reportRequest = startRequest.extend({ results: results.min(1) });
export const appendRequest = z.object({ runId: id, results });
export const finalizeRequest = z.object({ runId: id, expectedIterations });

export const localReportRequest = z.object({
  report: stored<JsonObject>("One run, as `mcp-verdict test --out` writes it"),
  runGroupId: id.optional(),
  ...origin,
});
export type LocalReportRequest = z.infer<typeof localReportRequest>;

export const transcriptsRequest = z.object({
  runId: id,
  transcripts: z
    .array(
      z.object({
        position: count.max(MAX_RUN_RESULTS).describe("Of its iteration among all of the report's, from 0"),
        entries: z.array(stored<JsonObject>("An entry of the iteration's `transcript`")).optional(),
        screenshot: z.string().optional(),
      }),
    )
    .min(1)
    .max(1000),
});
export type TranscriptsRequest = z.infer<typeof transcriptsRequest>;

export const transcriptsReply = z.object({
  ok: z.literal(true),
  added: count.describe("Those that the run lacked"),
});

export const uploadReply = z.object({
  ok: z.literal(true),
  projectId: id,
  suiteId: id,
  runId: id,
  reused: z.boolean().optional().describe("The hub had this run already"),
  status: z.enum(["running", "completed", "failed"]),
  result: z.enum(["passed", "failed", "inconclusive"]).optional().describe("Absent while it is running"),
  reason: z.string().optional().describe("Why it is inconclusive"),
  summary: z.object({
    total: count.describe("Those that were measured: passed + failed"),
    passed: count,
    failed: count,
    passRate: z.number(),
    unmeasured: count,
  }),
});
export type UploadReply = z.infer<typeof uploadReply>;

export const appendReply = z.object({ ok: z.literal(true), inserted: count, skipped: count, total: count });
export type AppendReply = z.infer<typeof appendReply>;
