/** `notEstablished`: the run was interrupted, or something kept it from counting as a pass. */
export type RunVerdict = DecisionVerdict | "notEstablished";

/** The wire format of verdict policy v2. Readers reject unknown keys, so these shapes are closed. */

export type TrialStatus =
  "completed" | "failed" | "timed_out" | "setup_failed" | "running" | "pending" | "skipped" | "cancelled";

export interface Trial {
  /** Whether it ran. One that ran and missed an assertion is `completed`. */
  status: TrialStatus;
  taskVerdict?: "passed" | "failed";
  evaluatorError?: boolean;
}

export interface ValiditySettings {
  minEligibleTrials?: number;
  minCompletionRate?: number;
  maxEvaluatorErrorRate?: number;
}

export type ExclusionKey =
  "evaluatorError" | "executionFailed" | "timedOut" | "setupFailed" | "notTerminal" | "skipped" | "cancelled";

export interface Rate {
  state: "measured" | "notMeasured";
  /** Null with a denominator of 0. */
  value: number | null;
  numerator: number;
  denominator: number;
  /** The trials that the denominator leaves out. */
  exclusions: Partial<Record<ExclusionKey, number>>;
}

export interface ExecutionVariant {
  model: string;
  provider?: string;
}

export type DecisionVerdict = "passed" | "failed" | "inconclusive";

/** What decides a case whatever its rate. The first leaves it open, and the others fail it. */
export const CASE_RULINGS = ["caseNotSettled", "forbiddenWriteAttempted", "expectedToolFailed"] as const;
export type CaseRuling = (typeof CASE_RULINGS)[number];

export const DECISION_REASONS = [
  "configuredTrialsNotAttempted",
  "noGradeableTrials",
  "eligibleTrialsBelowMinimum",
  "completionRateBelowMinimum",
  "completionRateNotMeasured",
  "evaluatorErrorRateAboveMaximum",
  "evaluatorErrorRateNotMeasured",
  "caseHasNoEligibleTrials",
  "casePassRateBelowThreshold",
  "allMeasuredCasesMetThreshold",
  ...CASE_RULINGS,
  "pooledRateMetMinimum",
  "pooledRateBelowMinimum",
  "pooledRateNotSettled",
] as const;
export type DecisionReason = (typeof DECISION_REASONS)[number];

/** The last three name the kind of lost trial that leaves a case open. */
export const CASE_REASONS = [
  ...CASE_RULINGS,
  "casePassRateMetThreshold",
  "casePassRateBelowThreshold",
  "caseHasNoEligibleTrials",
  "completionRateBelowMinimum",
  "evaluatorErrorRateAboveMaximum",
  "configuredTrialsNotAttempted",
] as const;
export type CaseReason = (typeof CASE_REASONS)[number];

export interface CaseDecision {
  caseId: string;
  executionVariant?: ExecutionVariant;
  configuredTrials: number;
  attemptedTrials: number;
  /** Those that passed or failed. With `auto`, one trial stands for each row. */
  eligibleTrials: number;
  passedTrials: number;
  failedTrials: number;
  effectivePassThreshold: number;
  /** Passed out of eligible. The verdict also weighs the lost trials, so it does not follow from this alone. */
  passRate: Rate;
  completionRate: Rate;
  /** The share of eligible trials with the more common outcome. It changes no verdict. */
  observedStability: Rate;
  /** Some passed and some failed. */
  mixedVerdict: boolean;
  verdict: DecisionVerdict;
  reason: CaseReason;
  /** Its verdict plays no part in the run's. */
  knownFailure?: true;
}

export interface EvalVerdictDecision {
  verdictPolicyVersion: 2;
  verdict: DecisionVerdict;
  reasons: DecisionReason[];
  /** The run is decided by the rate of all its cases' trials, and a case's threshold fails only that case. */
  minPassRate?: number;
  validity: {
    policy: {
      coverage:
        | { kind: "allConfiguredTrialsAttempted"; minGradeableTrials: 1 }
        | { kind: "minEligibleTrials"; minEligibleTrials: number };
      minCompletionRate: number;
      maxEvaluatorErrorRate: number;
    };
    /** The verdict is not `inconclusive`. */
    holds: boolean;
    configuredTrials: number;
    attemptedTrials: number;
    eligibleTrials: number;
    completionRate: Rate;
    evaluatorErrorRate: Rate;
  };
  cases: CaseDecision[];
}
