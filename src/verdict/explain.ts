import type { CaseDecision, DecisionReason, EvalVerdictDecision, Rate } from "../core/decision.js";
import { listSome, plural } from "../core/text.js";

/** Why a decision is inconclusive: one sentence for each of its reasons. Other decisions give none. */
export function explainDecision(decision: EvalVerdictDecision): string[] {
  return decision.reasons.flatMap((reason) => explain(reason, decision) ?? []);
}

function explain(reason: DecisionReason, decision: EvalVerdictDecision): string | undefined {
  const { validity, minPassRate = 0 } = decision;
  const cases = decision.cases.filter(({ knownFailure }) => !knownFailure);
  const { policy, attemptedTrials, eligibleTrials } = validity;
  const configured = plural(validity.configuredTrials, "iteration");
  // Without a tolerance, a run falls short only where its losses leave a case open.
  const open = listSome(cases.filter((row) => row.reason === reason).map(nameOf));
  switch (reason) {
    case "configuredTrialsNotAttempted":
      return `${attemptedTrials} of ${configured} started, and a verdict needs all of them.`;
    case "noGradeableTrials":
      return `0 of ${configured} could be graded.`;
    case "eligibleTrialsBelowMinimum": {
      const { coverage } = policy;
      const least =
        coverage.kind === "minEligibleTrials" ? coverage.minEligibleTrials : coverage.minGradeableTrials;
      return `${eligibleTrials} of ${configured} could be graded, and minEligibleTrials asks for ${least}.`;
    }
    case "completionRateBelowMinimum": {
      const finished = `${share(validity.completionRate, Math.floor)} ran to the end`;
      return open && policy.minCompletionRate === 1
        ? `${finished}, and the rest could pass or fail ${open}.`
        : `${finished}, and minCompletionRate asks for ${percent(policy.minCompletionRate)}%.`;
    }
    case "completionRateNotMeasured":
      return `The completion rate is unknown, because 0 of ${configured} started.`;
    case "evaluatorErrorRateAboveMaximum": {
      const ungraded = `${share(validity.evaluatorErrorRate, Math.ceil)} had a check that could not be measured`;
      return open && policy.maxEvaluatorErrorRate === 0
        ? `${ungraded}, and that could pass or fail ${open}.`
        : `${ungraded}, and maxEvaluatorErrorRate allows ${percent(policy.maxEvaluatorErrorRate)}%.`;
    }
    case "evaluatorErrorRateNotMeasured":
      return `The evaluator error rate is unknown, because 0 of ${configured} started.`;
    case "caseHasNoEligibleTrials": {
      const names = cases.filter((row) => row.eligibleTrials === 0).map(nameOf);
      return `No iteration could be graded in ${names.length} of ${plural(cases.length, "case")}: ${listSome(names)}.`;
    }
    case "caseNotSettled":
      return `Too little was measured to settle ${open}.`;
    case "pooledRateNotSettled":
      return `What was not measured could put the pooled rate above or below ${percent(minPassRate)}%.`;
    case "forbiddenWriteAttempted":
    case "expectedToolFailed":
    case "pooledRateMetMinimum":
    case "pooledRateBelowMinimum":
    case "casePassRateBelowThreshold":
    case "allMeasuredCasesMetThreshold":
      return undefined;
  }
}

/** `round` goes away from the limit, so that a rate just past it never reads as equal to it. */
function share({ numerator, denominator }: Rate, round: (value: number) => number): string {
  const shown = round((numerator * 1000) / denominator) / 10;
  return `${numerator} of ${plural(denominator, "started iteration")} (${shown}%)`;
}

function percent(fraction: number): number {
  return Number((fraction * 100).toPrecision(12));
}

function nameOf({ caseId, executionVariant }: CaseDecision): string {
  return executionVariant ? `${caseId} (${executionVariant.model})` : caseId;
}
