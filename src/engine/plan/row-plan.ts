import { sum } from "../../core/lists.js";
import type { ConversationId } from "../../core/model.js";
import { rowIndexOf, rowTryOf, type TableRow } from "../../core/rows.js";
import type { Settings } from "../../options/settings.js";
import { caseForRow } from "../../suite/tables/fill.js";
import { recordingIds } from "../../suite/tables/identify.js";
import type { ResolvedCase, ResolvedSuite } from "../../suite/types.js";
import { type CasePlan, planCase } from "./case-plan.js";

/** As `planCase`. A case with rows can also plan each of them, and names the tools of all. */
export function planCaseWithRows(
  suite: ResolvedSuite,
  testCase: ResolvedCase,
  settings: Settings,
): CasePlan[] {
  const plans = planCase(suite, testCase, settings);
  const { rows } = testCase;
  if (!rows) return plans;
  const made = new Map<TableRow, CasePlan[]>();
  const ids = recordingIds(testCase);
  return plans.map((plan, variant) => {
    const planRow: NonNullable<CasePlan["planRow"]> = (row) => {
      if (!made.has(row)) made.set(row, planCase(suite, caseForRow(testCase, row), settings));
      return { plan: made.get(row)?.[variant] as CasePlan, recordingId: ids.get(row) ?? row.id };
    };
    const ofAll = (key: "namedTools" | "expectedTools"): string[] => [
      ...new Set(rows.flatMap((row) => planRow(row).plan.scorers[key])),
    ];
    const scorers = {
      ...plan.scorers,
      namedTools: ofAll("namedTools"),
      expectedTools: ofAll("expectedTools"),
    };
    return { ...plan, scorers, planRow };
  });
}

/** 1 for a case without rows. */
export function rowCountOf({ testCase }: CasePlan): number {
  return testCase.rows?.length ?? 1;
}

/** With `auto`, those of the first round. */
export function countIterations({ cases }: { cases: readonly CasePlan[] }): number {
  return sum(cases.map((each) => each.iterations * rowCountOf(each)));
}

/** The plan that a row of a case runs by. A case without rows is its own only row. */
export function rowPlanOf(casePlan: CasePlan, index: number): CasePlan {
  const row = casePlan.testCase.rows?.[index];
  const own = row && casePlan.planRow?.(row);
  if (!row || !own) return casePlan;
  // A caller may have changed the case's models or its judge since it was planned.
  const { route, modelId, wording, iterations, judge } = casePlan;
  return {
    ...own.plan,
    ...{ route, modelId, wording, iterations },
    judge: judge && own.plan.judge && { ...own.plan.judge, route: judge.route },
    row: { ...row, index, recordingId: own.recordingId, casePlan },
  };
}

export function rowPlansOf(casePlan: CasePlan): CasePlan[] {
  return Array.from({ length: rowCountOf(casePlan) }, (_, index) => rowPlanOf(casePlan, index));
}

export function planOfIteration(casePlan: CasePlan, iterationNumber: number): CasePlan {
  return rowPlanOf(casePlan, rowIndexOf(iterationNumber, rowCountOf(casePlan)));
}

/** The one of the run's `cases` that a job's plan belongs to. */
export function casePlanOf(plan: CasePlan): CasePlan {
  return plan.row?.casePlan ?? plan;
}

/** What names the recording of an iteration, if its plan is a row's. */
export function recordedRowOf({ row }: CasePlan, iterationNumber: number): ConversationId["row"] {
  const { tryNumber = 1 } = rowTryOf(row?.casePlan.testCase.rows, iterationNumber) ?? {};
  return row && { recordingId: row.recordingId, tryNumber, line: row.line };
}
