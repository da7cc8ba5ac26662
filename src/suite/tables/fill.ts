import type { TableRow } from "../../core/rows.js";
import type { ResolvedCase } from "../types.js";

/** The case as one of its rows runs it. */
export function caseForRow({ rows: _, ...testCase }: ResolvedCase, _row: TableRow): ResolvedCase {
  return testCase;
}
