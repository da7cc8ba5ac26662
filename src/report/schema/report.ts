import * as z from "zod";
import { ERROR_PHASES, ISSUE_CATEGORIES } from "../../core/errors.js";
import { count } from "../../core/fields.js";
import type { Execution, LocalRunReport, ReportMetadata } from "../../core/result.js";
import type { RunFacts } from "../../core/run-facts.js";
import { INFERENCE_KINDS } from "../../core/run-facts.js";
import { POLICY_MODES } from "../../core/tools.js";
import { decisionSchema } from "../../verdict/decision-schema.js";
import {
  amount,
  anyText,
  blockFields,
  caseSummary,
  costFields,
  flag,
  maybeText,
  policyBlocks,
  reportCase,
  texts,
} from "./case.js";
import type { CompleteSchema } from "./complete.js";
import { contradictions } from "./consistency.js";
import { variantFields } from "./variants.js";

/** Checks the items one by one and passes the list on as it is, so that a large report is never held twice. */
function uncopied<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.custom<T[]>(Array.isArray, "Expected a list").superRefine((items, context) => {
    for (const [index, value] of items.entries()) {
      const [issue] = item.safeParse(value, { jitless: true }).error?.issues ?? [];
      if (!issue) continue;
      context.addIssue({
        code: "custom",
        message: issue.message,
        path: [index, ...issue.path],
        continue: false,
      });
      return;
    }
  });
}

const runVerdict = z.enum(["passed", "failed", "inconclusive", "notEstablished"]);
const policyMode = z.enum(POLICY_MODES);
const named = { name: anyText, id: maybeText };
const no = z.literal(false);

const execution = z.object({
  mode: z.enum(["local", "hosted"]),
  engine: z.enum(["emulated", "agent"]),
  host: z.object({
    templateId: anyText.nullable(),
    clientInfo: z.object({ name: anyText, version: maybeText }).optional(),
    supportedProtocolVersions: texts.optional(),
  }),
  sdkVersion: anyText,
  evaluatorVersion: z.literal("predicates-v1"),
  declaredHosts: z.array(z.object({ ...named, servers: z.array(z.object(named)).optional(), executed: no })),
  declaredEnvironment: z.object({ name: anyText, resolved: no }).nullable(),
  // Closed, so that a server's command, headers or environment cannot come along.
  servers: z.array(
    z.strictObject({ name: anyText, source: anyText.nullable(), transport: z.enum(["stdio", "http"]) }),
  ),
  settings: z.object({
    concurrency: count,
    iterationTimeoutMs: amount,
    maxSteps: count,
    setupTimeoutMs: amount,
    systemPrompt: z.enum(["authored", "host", "default"]),
    temperature: z.number().nullable(),
    reasoningEffort: z.string().optional(),
  }),
}) satisfies z.ZodType<Execution>;

const issue = z.object({
  code: anyText,
  phase: z.enum(ERROR_PHASES),
  category: z.enum(ISSUE_CATEGORIES),
  message: anyText,
  caseId: maybeText,
  iterationNumber: count.optional(),
});

const metadata = z.strictObject({
  schemaVersion: z.literal(1),
  verdictAuthority: z.enum(["local-policy-v2", "hub-policy-v2"]),
  verdictPolicyVersion: z.literal(2),
  execution,
  verdict: runVerdict,
  decision: decisionSchema.nullable(),
  termination: z.enum(["completed", "aborted", "stopped"]),
  complete: flag,
  issues: z.array(issue),
  warnings: texts,
  population: z.object({
    unit: z.literal("case"),
    cases: count,
    configuredIterations: count,
    executedIterations: count,
    notStartedIterations: count,
  }),
  suite: z.object({
    id: anyText,
    name: maybeText,
    schemaVersion: anyText,
    sourceHash: anyText.regex(/^[0-9a-f]{64}$/),
  }),
  selection: z.object({
    requested: texts.nullable(),
    selected: texts,
    skipped: z.array(z.object({ caseId: anyText, reason: z.enum(["disabled", "notSelected"]) })),
  }),
  cases: uncopied(reportCase),
  toolPolicy: z.object({
    declared: z.object({ mode: policyMode, allow: texts.optional(), deny: texts.optional() }).nullable(),
    snapshot: z
      .object({
        mode: policyMode,
        denied: z.record(anyText, z.object(blockFields)),
        known: texts,
        unknownTool: z.literal("deny"),
      })
      .nullable(),
    blocks: policyBlocks,
  }),
  upload: z.object({ requested: no, declaredReportingMode: anyText, note: anyText }),
}) satisfies z.ZodType<ReportMetadata>;

const runFacts = z.object({
  startedAt: anyText,
  file: maybeText,
  origin: z.enum(["code", "upload"]).optional(),
  hub: z
    .object({ projectId: anyText, suiteId: anyText, runId: anyText, runNumber: count, servers: texts })
    .optional(),
  partial: maybeText,
  regradeOf: maybeText,
  flags: z.record(anyText.regex(/^--[a-z-]+$/), texts.nullable()).optional(),
  allowCode: z.literal(true).optional(),
  inference: z.enum(INFERENCE_KINDS),
  agents: z.array(z.object({ id: anyText, version: anyText, models: texts })).optional(),
  replies: z.object({ replayed: count, asked: count }).optional(),
  cost: z.object({
    ...costFields,
    pricesAsOf: anyText,
    budgetUsd: amount.optional(),
  }),
  scheduling: z.object({
    mode: z.enum(["ordered", "concurrency", "parallel"]),
    discarded: z.object(costFields),
    heldBackBy: texts,
    savingMs: amount.optional(),
  }),
  pooled: z.object({ minPassRate: amount.max(1), passed: count, measured: count, lost: count }).optional(),
  coverage: z.object({
    tools: count,
    untested: texts,
    confusions: z.array(z.object({ expected: anyText, chosen: anyText, count })),
  }),
  calls: z
    .object({
      sent: count,
      blocked: count,
      mocked: count.optional(),
      unsent: count.optional(),
      errors: z.array(z.object({ toolName: anyText, errors: count, sent: count })),
    })
    .optional(),
  tools: z.array(
    z.object({
      server: anyText,
      name: anyText,
      hash: anyText,
      definition: z.record(anyText, z.unknown()).optional(),
    }),
  ),
}) satisfies z.ZodType<RunFacts>;

const tally = { total: count, passed: count, failed: count };

const reportShape = z.object({
  schemaVersion: z.literal(1),
  kind: z.enum(["eval-local-run", "eval-run"]),
  passed: flag,
  verdict: runVerdict,
  summary: z.object({ ...tally, byCategory: z.object({ "eval-case": z.object(tally) }) }),
  cases: uncopied(caseSummary),
  durationMs: amount,
  metadata,
  run: runFacts,
  variants: z.array(z.object({ ...variantFields, cases: uncopied(reportCase) })).optional(),
});

/** A hub adds the first, and a server the second. An entry has the others only while its run is under way. */
type Unchecked = "decisionSummary" | "_meta" | "setup" | "tool" | "saved" | "replayed";

/** Version 1 of the report of one run. Its parts must agree with each other. */
const reportSchema: CompleteSchema<LocalRunReport, typeof reportShape, Unchecked> = reportShape.superRefine(
  (report, context) => {
    if (context.issues.length > 0) return;
    for (const message of contradictions(report)) context.addIssue({ code: "custom", message });
  },
);

/** What is wrong with a report; empty when it is valid. */
export function reportProblems(report: unknown): string[] {
  // Generating parser code slows start-up and saves nothing measurable, even on 5,000 iterations.
  const issues = reportSchema.safeParse(report, { jitless: true }).error?.issues ?? [];
  return issues.map(({ path, message }) =>
    path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message,
  );
}
