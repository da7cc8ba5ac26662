import type { TableRow } from "../../core/rows.js";
import { withPhrasing } from "../phrasings.js";
import type { ResolvedCase } from "../types.js";
import { fillCase } from "../values.js";

/** The case as one of its rows runs it. */
export function caseForRow({ rows: _, ...testCase }: ResolvedCase, row: TableRow): ResolvedCase {
  return fillCase(withPhrasing(testCase, row), row.values);
}
