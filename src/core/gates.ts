import type { DecisionVerdict } from "./decision.js";
import type { RunEvidence } from "./evidence.js";
import type { ToolChange } from "./run-tools.js";

/** Rates are fractions from 0 to 1. */
export interface GatePolicy {
  /**
   * Whether a failed run fails the gate whatever the thresholds say. The commands have it on. In `evaluateGates` it
   * is off, unless the policy asks for nothing else.
   */
  runVerdict?: boolean;
  /** The share of iterations that must pass. It is incomplete if those not measured could change the outcome. */
  minimumPassRate?: number;
  /** Of the whole run. `evaluateGates` leaves out a judge's. */
  maximumTotalTokens?: number;
  /** Of an iteration's prompts or, with none, of its test function. */
  maximumP95LatencyMs?: number;
  /** Every gating scorer must have given a score, or the gate is incomplete. */
  noGatingScoreErrors?: boolean;
  /** By scorer id. `predicate:TYPE` stands for all predicates of a type. */
  minimumScorerPassRate?: Record<string, number>;
  /** By the same ids. A predicate scores 1 or 0. */
  minimumMeanScore?: Record<string, number>;
  /**
   * This and the next two need a baseline, which only the commands take. The defaults are 5 samples a side and a
   * drop of 0.01.
   */
  passRateRegression?: { minSampleSize?: number; minEffectSize?: number };
  /** No gating assertion that always passed in the baseline may fail once. */
  noDeterministicRegressions?: boolean;
  /** The most that the p95 of iteration times may rise. */
  maximumP95LatencyIncreaseMs?: number;
}

export interface GateVerdict {
  gate: string;
  /** Only the verdict named `waiver` is `waived`: the ones that it covers stay `failed`. */
  status: "passed" | "failed" | "non_gateable" | "usage_error" | "waived";
  message: string;
  observed?: number;
  threshold?: number;
}

/** Times are milliseconds since 1970. */
export interface GateWaiver {
  id: string;
  suiteId: string;
  runId: string;
  reason: string;
  expiresAt: number;
  createdAt: number;
  createdBy: string;
  createdByEmail: string | null;
  revokedAt: number | null;
  revokedBy: string | null;
  revokedByEmail?: string | null | undefined;
  active: boolean;
  policySnapshot: { minimumPassRate: number } | null;
}

export type GateOutcome = "passed" | "failed" | "incomplete" | "usage_error" | "waived";

export interface GateReport {
  outcome: GateOutcome;
  scoreIntegrity: RunEvidence["scoreIntegrity"];
  verdicts: GateVerdict[];
  /** What limits the outcome's meaning, such as a partial or replayed run. */
  notes: string[];
  /** The waiver in force, whether or not it covered anything. */
  waiver?: GateWaiver;
}

/** Each value is null when it is unknown. */
export interface MetricChange {
  base: number | null;
  compare: number | null;
  delta: number | null;
  percentDelta: number | null;
}

export interface CaseSide {
  outcome: DecisionVerdict | "absent";
  model: string | null;
  passed: number;
  eligible: number;
  /** It had both passed and failed iterations. */
  flaky: boolean;
  costUsd: number | null;
  p95DurationMs: number | null;
}

export type CaseStatus =
  | "regressed"
  | "fixed"
  | "changed"
  | "new_case"
  | "removed_case"
  | "unmeasured"
  | "unchanged_failed"
  | "unchanged_passed";

/** How the rows of a case pair up between two runs, by their content. */
export interface RowChanges {
  shared: number;
  added: number;
  removed: number;
  /** The file and line, in the newer run, of each row that always passed and now failed, and the reverse. */
  regressed: string[];
  fixed: string[];
}

export interface CaseComparison {
  /** The case's id, with its suite and model where a run has several. */
  caseKey: string;
  suiteId: string;
  caseId: string;
  /** Its id in the baseline, if that is another, as for a case with a new title. */
  baseCaseId?: string;
  title: string;
  status: CaseStatus;
  /** Of a `changed` case with another threshold, such as `threshold went from 100% to 50%`. */
  cause?: string;
  base: CaseSide;
  compare: CaseSide;
  /** With this, the two sides count only the rows that both runs measured. */
  rows?: RowChanges;
}

export interface RunComparison {
  schemaVersion: 1;
  baseRun: ComparedRun;
  compareRun: ComparedRun;
  /** Over the cases that both runs measured unchanged. Null when there are none. */
  passSummary: {
    cases: number;
    /** How many iterations count on each side. */
    samples: number;
    passRate: MetricChange;
    /** Newcombe's 95% interval for `passRate.delta`. */
    interval: [number, number];
  } | null;
  metrics: {
    /** Over the same cases as `passSummary`. */
    p50DurationMs: MetricChange;
    p95DurationMs: MetricChange;
    /** These are of the whole runs. */
    iterations: MetricChange;
    costUsd: MetricChange;
    totalTokens: MetricChange;
  };
  /** As `server/tool`. Null when a run does not know its tools. */
  tools: { added: string[]; removed: string[]; changed: string[] } | null;
  /** The same tools, each with what differs. */
  toolChanges: ToolChange[] | null;
  cases: CaseComparison[];
}

export interface ComparedRun extends Pick<RunEvidence, "runId" | "label" | "verdict"> {
  models: string[];
}
