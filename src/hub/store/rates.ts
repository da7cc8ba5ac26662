import type { IterationResult, ReportCase } from "../../core/case-result.js";
import type { ReportMetadata } from "../../core/result.js";
import { countedIterations, outcomeOf, sampledIterations } from "../../report/outcomes.js";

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
 * A case's iterations that are in a pass rate, as by `minPassRate` or else by a gate. `auto` repeats only the rows
 * that failed, so a rate of all iterations would be too low.
 */
export function ratedIterations(row: ReportCase, { decision }: ReportMetadata): IterationResult[] {
  if (row.knownFailure) return [];
  return decision?.minPassRate === undefined ? sampledIterations(row) : countedIterations(row);
}

/** What is left out of a run's pass rate. */
export function uncountedOf(metadata: ReportMetadata): { uncountedPassed: number; uncountedFailed: number } {
  const left = metadata.cases.flatMap((row) => {
    const rated = new Set(ratedIterations(row, metadata));
    return row.iterations.filter((each) => !rated.has(each)).map(outcomeOf);
  });
  const count = (wanted: string): number => left.filter((outcome) => outcome === wanted).length;
  return { uncountedPassed: count("passed"), uncountedFailed: count("failed") };
}
