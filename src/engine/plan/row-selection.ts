import { optionsError } from "../../core/errors.js";
import { rowLine, type TableRow } from "../../core/rows.js";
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
  const wanted = new Set(lines.flatMap((each) => String(each).split(",")));
  const namesOf = (row: TableRow): string[] => [String(row.line), rowLine(row)];
  const rows = all.filter((row) => namesOf(row).some((name) => wanted.has(name)));
  for (const name of rows.flatMap(namesOf)) wanted.delete(name);
  const known = all.map(rowLine);
  if (wanted.size > 0) {
    throw optionsError(
      `No row of case "${id}" starts on line ${listSome([...wanted])} of ${all[0]?.file ?? "the suite"}.`,
      `Its rows start on lines ${known[0]} to ${known.at(-1)}.`,
    );
  }
  if (rows.length === all.length) return { cases };
  const narrowed = { ...testCase, rows };
  return {
    cases: cases.map((each) => ({ ...each, testCase: narrowed })),
    partial: `Only ${rows.length} of ${plural(all.length, "row")} of ${id} ran.`,
  };
}
