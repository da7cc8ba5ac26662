import { groupBy } from "../../core/lists.js";
import { rowPlace } from "../../core/rows.js";
import { plural } from "../../core/text.js";
import type { CasePlan } from "../plan/case-plan.js";
import { rowPlansOf } from "../plan/row-plan.js";

const MOST_TOLD = 5;

/** The warnings of each case as its rows fill it, each once. One that only some rows have names the first. */
export function warningsOfRows(
  cases: readonly CasePlan[],
  warningsOf: (plan: CasePlan) => string[],
): string[] {
  return cases.flatMap((casePlan) => {
    const { id, rows } = casePlan.testCase;
    if (!rows) return warningsOf(casePlan);
    const found = rowPlansOf(casePlan).flatMap((plan) =>
      warningsOf(plan).map((text) => ({ text, row: plan.row })),
    );
    const warnings = groupBy(found, ({ text }) => text).map((alike) => {
      const [{ text, row }] = alike;
      return row && alike.length < rows.length ? `${rowPlace(row)}: ${text}` : text;
    });
    const rest = warnings.splice(MOST_TOLD).length;
    return rest > 0
      ? [...warnings, `The rows of case ${id} have ${plural(rest, "more such warning")}.`]
      : warnings;
  });
}
