import type { Problem } from "../../core/errors.js";
import { rowPlace } from "../../core/rows.js";
import { caseForRow } from "../../suite/tables/fill.js";
import type { ResolvedCase } from "../../suite/types.js";

/** The problems of a case as each of its rows fills it. One that recurs is told once, with its first row. */
export function problemsOfRows(
  testCase: ResolvedCase,
  problemsOf: (filled: ResolvedCase) => Problem[],
): Problem[] {
  if (!testCase.rows) return problemsOf(testCase);
  const problems = new Map<string, Problem>();
  for (const row of testCase.rows) {
    for (const { message, ...where } of problemsOf(caseForRow(testCase, row)))
      if (!problems.has(message))
        problems.set(message, { ...where, message: `${rowPlace(row)}: ${message}` });
  }
  return [...problems.values()];
}
