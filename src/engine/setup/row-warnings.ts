import { rowPlace } from "../../core/rows.js";
import { didYouMean, plural } from "../../core/text.js";
import { unfilledAt } from "../../suite/values.js";
import type { CasePlan } from "../plan/case-plan.js";
import { rowPlansOf } from "../plan/row-plan.js";

const MOST_TOLD = 5;

/** The warnings of each case as its rows fill it, each once. */
export function warningsOfRows(
  cases: readonly CasePlan[],
  warningsOf: (plan: CasePlan) => string[],
): string[] {
  return cases.flatMap((casePlan) => {
    const warnings = [...new Set(rowPlansOf(casePlan).flatMap(warningsOf))];
    const rest = casePlan.testCase.rows ? warnings.splice(MOST_TOLD).length : 0;
    const more = `The rows of case ${casePlan.testCase.id} have ${plural(rest, "more such warning")}.`;
    return rest > 0 ? [...warnings, more] : warnings;
  });
}

/** Names the rows that expect a tool which no server lists. In a long table, a stale name passes for the model's mistake. */
export function staleRowWarnings(casePlan: CasePlan, toolNames: readonly string[]): string[] {
  const known = new Set(toolNames);
  const places = new Map<string, string>();
  for (const { row, scorers, testCase } of casePlan.testCase.rows ? rowPlansOf(casePlan) : []) {
    const awaitsValue = (name: string): boolean => name.includes("{{") && unfilledAt(testCase).length > 0;
    for (const name of scorers.expectedTools)
      if (row && !known.has(name) && !places.has(name) && !awaitsValue(name)) places.set(name, rowPlace(row));
  }
  const { id } = casePlan.testCase;
  const told = [...places]
    .slice(0, MOST_TOLD)
    .map(
      ([name, place]) =>
        `Case ${id} expects "${name}" (${place}), which no server lists.${didYouMean(name, known)}`,
    );
  const rest = places.size - told.length;
  return rest > 0 ? [...told, `Case ${id} expects ${plural(rest, "more tool")} that no server lists.`] : told;
}
