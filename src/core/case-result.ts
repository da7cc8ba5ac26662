import type { Cost } from "./cost.js";
import type { CaseDecision, CaseRuling, DecisionVerdict, ExecutionVariant, TrialStatus } from "./decision.js";
import type { JsonObject } from "./json.js";
import type { Refusal } from "./model.js";
import type { ReportRow, RowTry } from "./rows.js";
import type { Score, ScorerRole, StageChain } from "./scores.js";
import type { ToolChoice } from "./tool-choice.js";
import type { BlockReason, ToolClassification } from "./tools.js";
import type { CallEntry, Entry } from "./transcript.js";

export interface PolicyBlock {
  caseId: string;
  iterationNumber: number;
  toolName: string;
  toolCallId?: string;
  reason: BlockReason;
  classification: ToolClassification;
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
  /** It passed by `verify` alone, with no write of the model's that was seen to bring the state about. */
  passedWithoutWrite?: true;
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

export interface ReportCase extends Omit<CaseResult, "aggregation"> {
  verdict: DecisionVerdict | "notRun";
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
