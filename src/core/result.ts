import type { AgentFacts } from "./agent.js";
import type {
  CaseDecision,
  CaseRuling,
  DecisionVerdict,
  EvalVerdictDecision,
  ExecutionVariant,
  RunVerdict,
  TrialStatus,
} from "./decision.js";
import type { DecisionSummary } from "./decision-summary.js";
import type { ErrorPhase, IssueCategory } from "./errors.js";
import type { JsonObject } from "./json.js";
import type { Refusal } from "./model.js";
import type { ReportRow, RowTry } from "./rows.js";
import type { RunTool } from "./run-tools.js";
import type { Score, ScorerRole, StageChain } from "./scores.js";
import type { ToolChoice } from "./tool-choice.js";
import type { BlockReason, ToolClassification, ToolPolicy } from "./tools.js";
import type { CallEntry, Entry, Usage } from "./transcript.js";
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

export interface PolicyBlock {
  caseId: string;
  iterationNumber: number;
  toolName: string;
  toolCallId?: string;
  reason: BlockReason;
  classification: ToolClassification;
}

export interface PolicySnapshot {
  mode: ToolPolicy["mode"];
  denied: Record<string, { reason: BlockReason; classification: ToolClassification }>;
  known: string[];
  unknownTool: "deny";
}

/** Model calls, their tokens, and their estimated price: `null` when a price or a token count is unknown. */
export interface Cost {
  calls: number;
  tokens: Usage;
  usd: number | null;
  /** Of whole runs: requests that gave no usable reply and may be billed. The other figures leave them out. */
  unpricedCalls?: number;
}

export interface IterationResult {
  iterationNumber: number;
  /** Of a case with rows. */
  row?: RowTry;
  status: TrialStatus;
  taskVerdict?: "passed" | "failed";
  evaluatorError?: true;
  /** Why it was not measured or, when it failed, what else went wrong. */
  error?: string;
  refusal?: Refusal;
  /** Of an uploaded result that was not measured: its sender asked to leave it out of every rate. */
  excused?: true;
  /** With `auto`, one try stands for each row in the decision. This is another. */
  uncounted?: true;
  /** Blocked calls are not among them. */
  toolCalls: {
    toolName: string;
    arguments: JsonObject;
    rawArguments?: string;
    mocked?: true;
    unsent?: true;
  }[];
  /** Who made each of `toolCalls`. Reports of 0.1.0 lack it. */
  callers?: CallEntry["origin"][];
  /** Of one that did not pass: what the model said to a prompt for which it called no tool. Redacted and cut. */
  reply?: string;
  /** The model ended its turn without acting, and was sent the case's `ifAsked`. */
  askedUser?: true;
  /** The model attempted a write that the case prohibits, whatever became of the call. */
  triedForbiddenWrite?: true;
  policyBlocks: PolicyBlock[];
  scores: Score[];
  stage?: StageChain;
  /** Time in the model and the server, without waiting for the turn or a rate limit. */
  durationMs: number;
  /** Of an uploaded result that came without a duration: the 0 is no measurement. */
  untimed?: true;
  tokens: { input: number; output: number; total: number };
  /** In a report, but for those of 0.1.0: of its model and its judge. */
  cost?: Cost;
  /** Redacted. An entry that was cut says by how much, and binary data other than images is given by its size. */
  transcript?: Entry[];
  /** A base64 PNG of the widget, when the iteration did not pass. */
  screenshot?: string;
}

export interface JudgeState {
  /** The file has a `judge` block for this case or its suite. */
  configured: boolean;
  effective: { enabled: boolean; autoRun: boolean; role: ScorerRole; threshold?: number; model?: string };
  run: boolean;
  /** `notRequested`: the default judge, which the file never mentions, runs only with `--judge`. */
  skipReason?: "disabled" | "notAutomatic" | "notRequested";
}

/** A few lines of the suite file, redacted. */
export interface SourceFrame {
  line: number;
  column: number;
  /** Number of the first of `lines`. */
  firstLine: number;
  lines: string[];
}

/** How often a case passes. With `auto`, a row counts by its first try. Intervals are Wilson's, at 95%. */
export interface CaseRate {
  passed: number;
  measured: number;
  value: number;
  interval: [number, number];
  /** The chance that `k` tries in a row all pass. */
  allPass: { k: number; chance: number; interval: [number, number] }[];
}

/** One case under one model. */
export interface CaseResult {
  caseId: string;
  title: string;
  intent?: string;
  kind?: "capability" | "regression";
  isNegativeTest: boolean;
  /** Set when the run tried several models; a case then appears once for each. */
  executionVariant?: ExecutionVariant;
  declaredModel: string;
  declaredProvider?: string;
  effectiveModel: string;
  /** `none` for a case without a prompt, and `agent` for one that an installed agent ran. */
  rail: "byok" | "mcpjam" | "agent" | "none";
  provider: string;
  configuredIterations: number;
  passThreshold: number;
  /** `minPassRate` decides the run in place of this threshold. */
  pooled?: true;
  /** With `iterations: auto`: how many passes in a row pass the case, or a row, and the most tries that it gets. */
  auto?: { firstTries: number; cap: number };
  /** `true`, or the reason. Its failure does not fail the run. */
  knownFailure?: true | string;
  /** What decides it whatever its rate. `tools` are those that failed in every row. */
  ruling?: { reason: CaseRuling; tools?: string[] };
  /** Absent if nothing was measured, and in reports of 0.1.0 and of uploaded results. */
  rate?: CaseRate;
  /** Equal in two runs when the case was not edited between them, whatever its model and iteration count. */
  definitionHash: string;
  /** Of a case with rows: the same, whatever the rows are. */
  templateHash?: string;
  evaluationConfigHash: string;
  scorerIds: string[];
  /** In the table's order. `configuredIterations` counts those of all rows. */
  rows?: ReportRow[];
  judge: JudgeState;
  import?: {
    status: "exact" | "approximated" | "unsupported" | "unresolved";
    sourceCaseKey?: string;
    approval?: { reason: string; approvedAt: string; actor: "local-invocation" | "hub-launch" };
  };
  state: "completed" | "interrupted" | "notStarted";
  iterations: IterationResult[];
  /** How many of the iterations that passed needed `ifAsked`. Absent if none did. */
  passedAfterAsking?: number;
  /** Of its iterations and their judge. */
  cost: Cost;
  /** The lines behind each `pointer` in its scores. */
  frames: Record<string, SourceFrame>;
  aggregation?: CaseDecision;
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

export interface ReportCase extends Omit<CaseResult, "aggregation"> {
  verdict: DecisionVerdict | "notRun";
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

/** One row for each of `metadata.cases`, in the same order. */
export interface CaseSummary {
  /** With several models, `CASE@MODEL`. */
  id: string;
  title: string;
  category: "eval-case";
  passed: boolean;
  /** Set exactly for inconclusive and not-run cases, and for known failures that failed. */
  classification?: "informational";
  durationMs: number;
  error?: string;
  details: {
    caseId: string;
    verdict: ReportCase["verdict"];
    model: string;
    rail: CaseResult["rail"];
    /** Of a case with rows: the file and line of each that failed. */
    failedRows?: string[];
    toolChoice?: ToolChoice;
    iterations: (Pick<
      IterationResult,
      "status" | "taskVerdict" | "evaluatorError" | "refusal" | "error" | "reply"
    > & {
      iteration: number;
      /** Its file and line. */
      row?: string;
      policyBlocks?: string[];
    })[];
  };
}

export interface Tally {
  total: number;
  passed: number;
  /** Every case that did not pass, unmeasured ones too. */
  failed: number;
}

export interface Coverage {
  /** How many tools the model was offered. */
  tools: number;
  /** Tools that no selected case called or asserted on. */
  untested: string[];
  /** How often the model called `chosen` in an iteration that failed for want of `expected`. */
  confusions: { expected: string; chosen: string; count: number }[];
}

/** Over all the runs of a set. */
export type SetCoverage = Omit<Coverage, "confusions">;

/** What became of a run's tool calls. */
export interface CallCounts {
  sent: number;
  blocked: number;
  /** Both are absent when there were none. */
  mocked?: number;
  unsent?: number;
  /** The tools that answered some call with an error, the worst first. */
  errors: { toolName: string; errors: number; sent: number }[];
}

/** By flag, such as `--max-steps`: its values, none for a switch, or null where they may hold a secret. */
export type RerunFlags = Record<string, string[] | null>;

/** Which of a hub's runs this is. */
export interface HubFacts {
  projectId: string;
  suiteId: string;
  runId: string;
  runNumber: number;
  /** The registered servers, by name. */
  servers: string[];
}

/** The pass rate over all of a run's iterations, where that decides it. */
export interface PooledRate {
  /** From 0 to 1. */
  minPassRate: number;
  passed: number;
  measured: number;
  /** Not measured and not excused, or announced and never sent. */
  lost: number;
}

export const INFERENCE_KINDS = ["live", "replayed", "partlyReplayed", "scripted"] as const;

/** What this product reports beyond the shared format, which has no room for it in `metadata`. */
export interface RunFacts {
  /** ISO time. */
  startedAt: string;
  /** The suite file as the user named it. */
  file?: string;
  /** Set when no suite file describes the run: it is of evals as code, or of results that a hub was sent. */
  origin?: "code" | "upload";
  /** Set when a hub carried out the run. */
  hub?: HubFacts;
  /** Why it holds only part of its suite, unless the user picked the cases. It then passes no gate and is no baseline. */
  partial?: string;
  /** The stored run whose transcripts were graded again. */
  regradeOf?: string;
  /** The options that a rerun must repeat. Reports of 0.1.0 lack it. */
  flags?: RerunFlags;
  /** It was allowed to run code of the suite's own. */
  allowCode?: true;
  /** Where the model's replies came from. */
  inference: (typeof INFERENCE_KINDS)[number];
  /** Of a run that updates a recording: how many replies came from it, and how many from the model. */
  replies?: { replayed: number; asked: number };
  /** The installed agents that ran the cases. */
  agents?: AgentFacts[];
  /** Everything paid for, discarded calls included. A replay pays nothing. */
  cost: Cost & { pricesAsOf: string; budgetUsd?: number };
  scheduling: {
    mode: "ordered" | "concurrency" | "parallel";
    /** Model calls made on a guessed result that turned out wrong. */
    discarded: Cost;
    /** Tools without `readOnlyHint` that kept iterations waiting. */
    heldBackBy: string[];
    /** About how much `isolation: independent` would have saved, if the run was slow for want of it. */
    savingMs?: number;
  };
  /** With this, `metadata.decision` says how each case stands, and the verdict is this rate's. */
  pooled?: PooledRate;
  coverage: Coverage;
  /** Reports of 0.1.0 and of uploaded results lack it. */
  calls?: CallCounts;
  tools: RunTool[];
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
