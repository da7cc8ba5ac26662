import type { LocalRunReport } from "../../core/result.js";
import { countedIterations, groupBy, outcomeOf, sampledIterations } from "../../report/outcomes.js";

export interface RateCounts {
  passed: number;
  failed: number;
}

/** The iterations that a run's pass rate is of. */
export function rateCountsOf(
  run: RateCounts & { uncountedPassed: number; uncountedFailed: number },
): RateCounts {
  return { passed: run.passed - run.uncountedPassed, failed: run.failed - run.uncountedFailed };
}

export function shareOfPasses({ passed, failed }: RateCounts): number | null {
  return passed + failed > 0 ? passed / (passed + failed) : null;
}

/**
 * What is left out of the rate under each model, as by `minPassRate` or else by a gate. `auto` repeats only the
 * rows that failed, so a rate of all iterations would be too low.
 */
export function uncountedByModel({ metadata }: LocalRunReport): (RateCounts & { model: string })[] {
  const countedOf = metadata.decision?.minPassRate === undefined ? sampledIterations : countedIterations;
  const left = metadata.cases.flatMap((row) => {
    const counted = new Set(row.knownFailure ? [] : countedOf(row));
    const others = row.iterations.filter((each) => !counted.has(each));
    return others.map((each) => ({ model: row.effectiveModel, outcome: outcomeOf(each) }));
  });
  return groupBy(left, ({ model }) => model).map((group) => ({
    model: group[0].model,
    passed: group.filter(({ outcome }) => outcome === "passed").length,
    failed: group.filter(({ outcome }) => outcome === "failed").length,
  }));
}
