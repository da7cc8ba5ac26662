import { optionsError } from "../../core/errors.js";
import { listSome, plural } from "../../core/text.js";
import type { CasePlan } from "./case-plan.js";

/** The one selected case with just the rows that start on `lines`, and why the run is then partial. */
export function selectRows(
  cases: CasePlan[],
  lines: readonly (number | string)[] | undefined,
): { cases: CasePlan[]; partial?: string } {
  const testCase = cases[0]?.testCase;
  if (!lines || !testCase) return { cases };
  if (cases.some((each) => each.testCase !== testCase))
    throw optionsError("Rows are picked by their lines, which needs one case.", "Select that case as well.");
  const { id, rows: all } = testCase;
  if (!all) throw optionsError(`Case "${id}" has no rows to pick from.`, "Run it whole.");
  const wanted = new Set(lines.flatMap((each) => String(each).split(",").map(Number)));
  const rows = all.filter(({ line }) => wanted.has(line));
  for (const { line } of rows) wanted.delete(line);
  if (wanted.size > 0) {
    throw optionsError(
      `No row of case "${id}" starts on line ${listSome([...wanted].map(String))} of ${all[0]?.file ?? "the suite"}.`,
      `Its rows start on lines ${all[0]?.line} to ${all.at(-1)?.line}.`,
    );
  }
  if (rows.length === all.length) return { cases };
  const narrowed = { ...testCase, rows };
  return {
    cases: cases.map((each) => ({ ...each, testCase: narrowed })),
    partial: `Only ${rows.length} of ${plural(all.length, "row")} of ${id} ran.`,
  };
}
