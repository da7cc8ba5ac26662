import type { IterationResult, ReportCase } from "../core/case-result.js";
import { toJson } from "../core/exact-json.js";
import { groupBy } from "../core/lists.js";
import { type ReportRow, rowIndexOf, rowLine, rowPlace } from "../core/rows.js";
import { cut, listSome, plural } from "../core/text.js";
import { countedIterations, iterationsThat, outcomeOf } from "./outcomes.js";
import { iterationList } from "./wording.js";

/** With more failed rows than this, the command reruns their whole case. */
const MOST_RERUN = 40;
const VALUES_CHARS = 200;

type WithRows = Pick<ReportCase, "rows">;
type Numbered = Pick<IterationResult, "iterationNumber">;

export function rowOfIteration({ rows }: WithRows, { iterationNumber }: Numbered): ReportRow | undefined {
  return rows?.[rowIndexOf(iterationNumber, rows.length)];
}

/** The rows that some iterations ran, each once and in the table's order. */
export function rowsOfIterations(testCase: WithRows, iterations: readonly Numbered[]): ReportRow[] {
  const rows = new Set(iterations.flatMap((each) => rowOfIteration(testCase, each) ?? []));
  return [...rows].sort((a, b) => a.line - b.line || (a.part ?? 0) - (b.part ?? 0));
}

/** Those with a failed try that counts. With `auto`, a row may fail once and still settle as passed. */
export function failedRows(testCase: ReportCase): ReportRow[] {
  if (!testCase.rows) return [];
  return rowsOfIterations(testCase, iterationsThat("failed", { iterations: countedIterations(testCase) }));
}

/** `prompts.csv:3, 7 and 2 more`: a file is named only where it changes. */
export function placeList(places: readonly string[], limit?: number): string {
  const fileOf = (place = ""): string => place.replace(/[\d.]+$/, "");
  const short = [...new Set(places)].map((place, at, all) =>
    at > 0 && fileOf(all[at - 1]) === fileOf(place) ? place.slice(fileOf(place).length) : place,
  );
  return listSome(short, limit);
}

function rowList(rows: readonly ReportRow[], limit?: number): string {
  return placeList(rows.map(rowPlace), limit);
}

/** `iterations 1, 3` or, in a case with rows, their file and lines. */
export function whichIterations(testCase: WithRows, iterations: readonly IterationResult[]): string {
  return testCase.rows ? rowList(rowsOfIterations(testCase, iterations)) : iterationList(iterations);
}

/** `Iteration 2`, or `prompts.csv:12, try 2`. */
export function iterationName(
  testCase: WithRows,
  iteration: Pick<IterationResult, "iterationNumber" | "row">,
): string {
  const row = rowOfIteration(testCase, iteration);
  if (!row) return `Iteration ${iteration.iterationNumber}`;
  const { tryNumber = 1 } = iteration.row ?? {};
  return tryNumber > 1 ? `${rowPlace(row)}, try ${tryNumber}` : rowPlace(row);
}

/** `request: "Find note 7", id: 7`. */
export function rowValuesText({ values }: ReportRow): string {
  const cells = Object.entries(values).map(([name, value]) => `${name}: ${toJson(value)}`);
  return cut(cells.join(", "), VALUES_CHARS);
}

/** `2 of 40 rows failed: prompts.csv:3, 7`, if any did. */
export function failedRowsText(testCase: ReportCase): string | undefined {
  const failed = failedRows(testCase);
  if (failed.length === 0) return undefined;
  return `${failed.length} of ${plural(testCase.rows?.length ?? 0, "row")} failed: ${rowList(failed, 20)}`;
}

/** The flag that narrows the rerun of a case to the rows that failed. */
export function rowFlagOf(testCase: ReportCase): string | undefined {
  const lines = failedRows(testCase).map(rowLine);
  return lines.length > 0 && lines.length <= MOST_RERUN ? `--row ${lines.join(",")}` : undefined;
}

/** Whether one conversation both passed and failed. Two rows that end differently are no such sign. */
export function hasMixedTries({ iterations }: ReportCase): boolean {
  return groupBy(iterations, ({ row }) => row?.id ?? "").some((tries) => {
    const outcomes = tries.map(outcomeOf);
    return outcomes.includes("passed") && outcomes.includes("failed");
  });
}
