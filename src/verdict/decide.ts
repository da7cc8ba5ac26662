import type {
  CaseDecision,
  CaseReason,
  DecisionReason,
  EvalVerdictDecision,
  ValiditySettings,
} from "../core/decision.js";
import { sum } from "../core/lists.js";
import { type Measurement, verdictDespiteLosses } from "./bounds.js";
import { checkInput, type DecisionInput, type DecisionRow } from "./input.js";
import { pooledVerdict } from "./run-verdict.js";
import { rate, type TrialTally, tally } from "./tally.js";

type Validity = EvalVerdictDecision["validity"];

/** The rates of a file that sets none. They excuse nothing, and are held only against a case that a loss leaves open. */
export const NO_TOLERANCE = { minCompletionRate: 1, maxEvaluatorErrorRate: 0 };

/** Which kinds of lost trial stay out of the pass rates. */
export type Exclusions = Record<"notAttempted" | "unfinished" | "evaluatorError", boolean>;

/** The decision of a run. It refuses input beyond what a stored decision may hold. */
export function decide(input: DecisionInput): EvalVerdictDecision {
  checkInput(input);
  return applyPolicy(input);
}

/**
 * A failed case fails the run. A pass needs every case, and all that the file asks to be measured. With
 * `minPassRate`, one rate stands in for the cases' thresholds. A known failure counts in neither way.
 */
function applyPolicy({ rows, validity: asked, minPassRate }: DecisionInput): EvalVerdictDecision {
  const policy = resolvePolicy(asked);
  const all = tally(rows);
  const measures = {
    configuredTrials: all.configured,
    attemptedTrials: all.attempted,
    eligibleTrials: all.passed + all.failed,
    completionRate: rate(all.completed, all.attempted, all.notAttempted),
    evaluatorErrorRate: rate(all.notEligible.evaluatorError ?? 0, all.attempted, all.notAttempted),
  };
  const short = shortfalls({ policy, ...measures });
  const granted = (setting: number | undefined, reason: DecisionReason): boolean =>
    setting !== undefined && !short.includes(reason);
  const excuses = {
    notAttempted: granted(asked.minEligibleTrials, "eligibleTrialsBelowMinimum"),
    unfinished: granted(asked.minCompletionRate, "completionRateBelowMinimum"),
    evaluatorError: granted(asked.maxEvaluatorErrorRate, "evaluatorErrorRateAboveMaximum"),
  };
  const cases = rows.map((row) => decideCase(row, excuses));
  const deciding = cases.filter(({ knownFailure }) => !knownFailure);
  const pooled = minPassRate === undefined ? undefined : pooledReason(rows, excuses, minPassRate);
  const binds = (reason: DecisionReason): boolean =>
    (!pooled && deciding.some((row) => row.reason === reason)) ||
    (reason === "completionRateBelowMinimum"
      ? asked.minCompletionRate !== undefined
      : reason !== "evaluatorErrorRateAboveMaximum" || asked.maxEvaluatorErrorRate !== undefined);
  const outcome = runOutcome([...short.filter(binds), ...emptyCases(deciding)], deciding, pooled);
  return {
    verdictPolicyVersion: 2,
    ...outcome,
    ...(minPassRate !== undefined && { minPassRate }),
    validity: { policy, holds: outcome.verdict !== "inconclusive", ...measures },
    cases,
  };
}

/** What some trials show, and the first kind of loss among them that is not excused. */
function measure(
  { configured, attempted, completed, passed, failed }: TrialTally,
  excuses: Exclusions,
): Measurement & { lostAs?: CaseReason } {
  const measured = passed + failed;
  const losses: [lost: number, excused: boolean, CaseReason][] = [
    [attempted - completed, excuses.unfinished, "completionRateBelowMinimum"],
    [completed - measured, excuses.evaluatorError, "evaluatorErrorRateAboveMaximum"],
    [configured - attempted, excuses.notAttempted, "configuredTrialsNotAttempted"],
  ];
  const counted = losses.filter(([lost, excused]) => lost > 0 && !excused);
  const lost = sum(counted.map(([count]) => count));
  return { passed, measured, lost, lostAs: counted[0]?.[2] };
}

const POOLED_REASONS = {
  passed: "pooledRateMetMinimum",
  failed: "pooledRateBelowMinimum",
  inconclusive: "pooledRateNotSettled",
} as const;

function pooledReason(
  rows: readonly DecisionRow[],
  excuses: Exclusions,
  minPassRate: number,
): DecisionReason | undefined {
  const pool = rows.filter(({ knownFailure }) => !knownFailure);
  if (pool.length === 0) return undefined;
  return POOLED_REASONS[pooledVerdict({ ...measure(tally(pool), excuses), minPassRate })];
}

export function decideCase(row: DecisionRow, excuses: Exclusions): CaseDecision {
  const { caseId, executionVariant: variant, passThreshold, knownFailure } = row;
  const counts = tally([row]);
  const { configured, attempted, completed, passed, failed, notEligible, notAttempted } = counts;
  const eligible = passed + failed;
  const measurement = measure(counts, excuses);
  // Compare the quotient: 7 of 25 meets 0.28, though 0.28 * 25 is a little over 7.
  const byRate = verdictDespiteLosses(measurement, (value) => value >= passThreshold);
  const reasons = {
    passed: "casePassRateMetThreshold",
    failed: "casePassRateBelowThreshold",
    inconclusive: (eligible > 0 && measurement.lostAs) || "caseHasNoEligibleTrials",
  } as const;
  const ruling = eligible > 0 || row.ruling !== "caseNotSettled" ? row.ruling : undefined;
  const byRuling = ruling && (ruling === "caseNotSettled" ? "inconclusive" : "failed");
  return {
    caseId,
    ...(variant && {
      executionVariant: { model: variant.model, ...(variant.provider && { provider: variant.provider }) },
    }),
    configuredTrials: configured,
    attemptedTrials: attempted,
    eligibleTrials: eligible,
    passedTrials: passed,
    failedTrials: failed,
    effectivePassThreshold: passThreshold,
    passRate: rate(passed, eligible, notEligible),
    completionRate: rate(completed, attempted, notAttempted),
    observedStability: rate(Math.max(passed, failed), eligible, notEligible),
    mixedVerdict: passed > 0 && failed > 0,
    verdict: byRuling ?? byRate,
    reason: ruling ?? reasons[byRate],
    ...(knownFailure && { knownFailure }),
  };
}

function resolvePolicy(settings: ValiditySettings): Validity["policy"] {
  const {
    minEligibleTrials,
    minCompletionRate = NO_TOLERANCE.minCompletionRate,
    maxEvaluatorErrorRate = NO_TOLERANCE.maxEvaluatorErrorRate,
  } = settings;
  return {
    coverage:
      minEligibleTrials === undefined
        ? { kind: "allConfiguredTrialsAttempted", minGradeableTrials: 1 }
        : { kind: "minEligibleTrials", minEligibleTrials },
    minCompletionRate,
    maxEvaluatorErrorRate,
  };
}

/** Every way in which the run falls short of the policy, in the order that the wire format fixes. */
export function shortfalls(run: Omit<Validity, "holds">): DecisionReason[] {
  const { coverage, minCompletionRate, maxEvaluatorErrorRate } = run.policy;
  const reasons: DecisionReason[] = [];
  if (coverage.kind === "allConfiguredTrialsAttempted") {
    if (run.attemptedTrials !== run.configuredTrials) reasons.push("configuredTrialsNotAttempted");
    if (run.eligibleTrials < coverage.minGradeableTrials) reasons.push("noGradeableTrials");
  } else if (run.eligibleTrials < coverage.minEligibleTrials) reasons.push("eligibleTrialsBelowMinimum");

  if (run.completionRate.value === null) reasons.push("completionRateNotMeasured");
  else if (run.completionRate.value < minCompletionRate) reasons.push("completionRateBelowMinimum");

  if (run.evaluatorErrorRate.value === null) reasons.push("evaluatorErrorRateNotMeasured");
  else if (run.evaluatorErrorRate.value > maxEvaluatorErrorRate)
    reasons.push("evaluatorErrorRateAboveMaximum");
  return reasons;
}

export function emptyCases(cases: readonly CaseDecision[]): DecisionReason[] {
  return cases.some((row) => row.eligibleTrials === 0) ? ["caseHasNoEligibleTrials"] : [];
}

const FAILING = [
  "casePassRateBelowThreshold",
  "pooledRateBelowMinimum",
  "forbiddenWriteAttempted",
  "expectedToolFailed",
] as const;
const UNSETTLED = ["caseNotSettled", "pooledRateNotSettled"] as const;

function runOutcome(
  shortfall: DecisionReason[],
  cases: readonly CaseDecision[],
  pooled: DecisionReason | undefined,
): Pick<EvalVerdictDecision, "verdict" | "reasons"> {
  const found = new Set<string | undefined>([pooled, ...cases.map(({ reason }) => reason)]);
  if (pooled) found.delete("casePassRateBelowThreshold");
  const failures = FAILING.filter((reason) => found.has(reason));
  if (failures.length > 0) return { verdict: "failed", reasons: failures };
  const gaps = [...shortfall, ...UNSETTLED.filter((reason) => found.has(reason))];
  return gaps.length > 0
    ? { verdict: "inconclusive", reasons: gaps }
    : { verdict: "passed", reasons: [pooled ?? "allMeasuredCasesMetThreshold"] };
}
