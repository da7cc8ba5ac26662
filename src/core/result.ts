// The result of a run, and the documents that report it.

import type { AgentFacts } from "./agent.js";
import type { CaseResult, CaseSummary, PolicyBlock, ReportCase } from "./case-result.js";
import type { Cost } from "./cost.js";
import type { EvalVerdictDecision, RunVerdict } from "./decision.js";
import type { DecisionSummary } from "./decision-summary.js";
import type { ErrorPhase, IssueCategory } from "./errors.js";
import type { RunFacts, SetCoverage } from "./run-facts.js";
import type { BlockReason, ToolClassification, ToolPolicy } from "./tools.js";
import type { VariantComparison, VariantFacts } from "./variant-report.js";

/** `aborted` by the signal; `stopped` by a credential or billing refusal, or by the budget. */
export type Termination = "completed" | "aborted" | "stopped";

/** A problem that affected the run. */
export interface RunIssue {
  /**
   * What it does to the run:
   * - Stops it: `CREDENTIALS_MISSING`, `CREDENTIALS_REJECTED`, `BILLING_REFUSED`, `MODEL_NOT_FOUND`,
   *   `ACCESS_DENIED`, `BUDGET_EXHAUSTED`, `UPDATE_FAILED`, `AGENT_USED_OWN_TOOL`, `INTERNAL_ERROR`.
   * - No pass: `REPLAY_MISS`, `EVERY_CALL_FAILED`, `DECISION_INVALID`.
   * - No pass, unless the suite sets `minCompletionRate`: `SERVER_DIED`, `CALL_UNANSWERED`, `SERVER_STATE_LOST`,
   *   `SERVER_THROTTLED`.
   * - Loses the calls that a server refused: `AUTHORIZATION_REQUIRED`.
   * - The verdict stands: `RECORDING_FAILED`, `OBSERVER_FAILED`, `CLEANUP_FAILED`.
   */
  code: string;
  phase: ErrorPhase;
  category: IssueCategory;
  message: string;
  caseId?: string;
  iterationNumber?: number;
}

export interface PolicySnapshot {
  mode: ToolPolicy["mode"];
  denied: Record<string, { reason: BlockReason; classification: ToolClassification }>;
  known: string[];
  unknownTool: "deny";
}

export interface SkippedCase {
  caseId: string;
  reason: "disabled" | "notSelected";
}

export interface SuiteFileRunResult {
  /** Gate on this or `passed`. */
  verdict: RunVerdict;
  passed: boolean;
  termination: Termination;
  /** Every planned iteration ran to an end. */
  complete: boolean;
  /** For an interrupted run this is partial evidence, never a gate: read `verdict`. */
  decision: EvalVerdictDecision | null;
  cases: CaseResult[];
  skippedCases: SkippedCase[];
  toolPolicy: { declared?: ToolPolicy; snapshot?: PolicySnapshot; blocks: PolicyBlock[] };
  warnings: string[];
  /** Up to five examples of each code. Every iteration has its own `error`. */
  issues: RunIssue[];
  /** For the `renderStructuredRun…` functions and `formatLocalEvalRunSummary`. */
  report: LocalRunReport;
}

export interface Execution {
  mode: "local" | "hosted";
  engine: "emulated" | "agent";
  host: {
    templateId: string | null;
    clientInfo?: { name: string; version?: string };
    supportedProtocolVersions?: string[];
  };
  sdkVersion: string;
  evaluatorVersion: "predicates-v1";
  declaredHosts: { name: string; id?: string; servers?: { name: string; id?: string }[]; executed: false }[];
  declaredEnvironment: { name: string; resolved: false } | null;
  servers: { name: string; source: string | null; transport: "stdio" | "http" }[];
  settings: {
    concurrency: number;
    iterationTimeoutMs: number;
    maxSteps: number;
    setupTimeoutMs: number;
    systemPrompt: "authored" | "host" | "default";
    temperature: number | null;
    /** As it was asked for. A warning names each model that did not take it. */
    reasoningEffort?: string;
  };
}

export interface ReportMetadata {
  schemaVersion: 1;
  verdictAuthority: "local-policy-v2" | "hub-policy-v2";
  verdictPolicyVersion: 2;
  execution: Execution;
  verdict: RunVerdict;
  /** Evidence only: it may say `passed` when `verdict` does not. Null if none could be computed. */
  decision: EvalVerdictDecision | null;
  termination: Termination;
  complete: boolean;
  issues: RunIssue[];
  warnings: string[];
  population: {
    unit: "case";
    cases: number;
    configuredIterations: number;
    executedIterations: number;
    notStartedIterations: number;
  };
  suite: { id: string; name?: string; schemaVersion: string; sourceHash: string };
  selection: { requested: string[] | null; selected: string[]; skipped: SkippedCase[] };
  cases: ReportCase[];
  toolPolicy: { declared: ToolPolicy | null; snapshot: PolicySnapshot | null; blocks: PolicyBlock[] };
  upload: { requested: false; declaredReportingMode: string; note: string };
}

export interface Tally {
  total: number;
  passed: number;
  /** Every case that did not pass, unmeasured ones too. */
  failed: number;
}

/** What came of a variant. None of it plays a part in the run's verdict. */
export interface VariantReport extends VariantFacts {
  /** One for each model. None if it did not run. */
  comparisons: VariantComparison[];
  /** Why it did not run, or what went wrong while it did. */
  notes: string[];
  /** Beside the run's own. */
  cost: Cost;
  cases: ReportCase[];
}

export interface LocalRunReport {
  schemaVersion: 1;
  /** `eval-run` when a hub carried it out. */
  kind: "eval-local-run" | "eval-run";
  passed: boolean;
  /** Gate on this or `passed`. */
  verdict: RunVerdict;
  summary: Tally & { byCategory: { "eval-case": Tally } };
  cases: CaseSummary[];
  /** Wall time. */
  durationMs: number;
  metadata: ReportMetadata;
  run: RunFacts;
  /** All else is of the server as it is. */
  variants?: VariantReport[];
  /** Of a run on a hub, as the hub gave it. */
  decisionSummary?: DecisionSummary;
}

/** The report of several suite files run by one command, or of several runs on a hub. */
export interface RunSetReport {
  schemaVersion: 1;
  kind: "eval-local-run-set" | "eval-run-set";
  passed: boolean;
  verdict: RunVerdict;
  durationMs: number;
  runs: LocalRunReport[];
  /** Reports of 0.1.0 lack it. */
  coverage?: SetCoverage;
  /** Files that did not run: refused at setup, or not reached before a stop. */
  notRun: { file: string; code: string; message: string }[];
  /** When all that it covers is one run on a hub, which has no report. */
  decisionSummary?: DecisionSummary;
}

export type ReportDocument = LocalRunReport | RunSetReport;

/** What a run would do. It is no verdict: nothing was measured. */
export interface DryRunReport {
  schemaVersion: 1;
  kind: "eval-dry-run";
  file?: string;
  suite: { id: string; sourceHash: string };
  servers: Execution["servers"];
  tools: number;
  models: string[];
  agents?: AgentFacts[];
  cases: number;
  /** Their iterations and cost are in the figures below. */
  variants?: string[];
  iterations: number;
  /** Estimated tokens of the system prompt and tool list, which every call carries. */
  prefixTokens: number;
  estimate: Cost & { pricesAsOf: string };
  /** With `auto`, the figures above are for a run in which all passes, and these for one that reaches every cap. */
  atMost?: { iterations: number; estimate: Cost };
  warnings: string[];
}
