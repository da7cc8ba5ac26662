import { limitsOf } from "../../cloud/wire/runs.js";
import { type Group, groupBy } from "../../core/lists.js";
import type { CaseCounts } from "../db/trend-tables.js";
import type { ModelResult } from "../store/model-results.js";
import type { TrendLine } from "./lines.js";

/** A case in one run of a line. */
export interface CasePoint {
  point: ModelResult;
  counts: CaseCounts;
}

/** Each case of a line, oldest first, in the whole runs that measured it. */
export function measuredCases({ points }: TrendLine): Group<CasePoint>[] {
  const measured = points.flatMap((point) =>
    limitsOf(point.run)
      ? []
      : point.cases.flatMap((counts) => (counts.outcome === "unmeasured" ? [] : { point, counts })),
  );
  return groupBy(measured, ({ counts }) => counts.id);
}

export type CaseEdit = "threshold" | "edited";

export function editBetween(before: CaseCounts, after: CaseCounts): CaseEdit | undefined {
  if (before.threshold !== after.threshold) return "threshold";
  return before.hash === after.hash ? undefined : "edited";
}

/** From one measurement of a case to the next. */
export interface CaseStep {
  before: CasePoint;
  after: CasePoint;
  edit: CaseEdit | undefined;
  /** Its verdict changed, and the case did not. */
  flipped: boolean;
}

export function caseStepsOf(history: readonly CasePoint[]): CaseStep[] {
  return history.flatMap((after, at) => {
    const before = history[at - 1];
    if (!before) return [];
    const edit = editBetween(before.counts, after.counts);
    return { before, after, edit, flipped: !edit && before.counts.outcome !== after.counts.outcome };
  });
}

/** How often a case flipped, and how often it could have. */
export function flipsOf(history: readonly CasePoint[]): { flips: number; chances: number } {
  const steps = caseStepsOf(history).filter(({ edit }) => !edit);
  return { flips: steps.filter(({ flipped }) => flipped).length, chances: steps.length };
}

/** The line with each run's counts and verdict for one case in place of its own. Undefined if it never had the case. */
export function lineOfCase(line: TrendLine, caseId: string): TrendLine | undefined {
  const [first, ...rest] = line.points.flatMap((point): ModelResult | [] => {
    const counts = point.cases.find(({ id }) => id === caseId);
    if (!counts) return [];
    const { outcome, passed, failed } = counts;
    return { ...point, passed, failed, result: outcome === "unmeasured" ? null : outcome, cases: [counts] };
  });
  return first && { ...line, points: [first, ...rest] };
}
