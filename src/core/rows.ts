import type { JsonObject } from "./json.js";

/** One row of a case's table. */
export interface TableRow {
  /** From its values, so it survives moving. Equal rows are told apart by `-2`, `-3` and so on. */
  id: string;
  values: JsonObject;
  /** The table, from the suite's folder. Absent for a row that is written in the suite file. */
  file?: string;
  line: number;
  /** Which of several rows on that line it is, from 1. Absent for a row that has its line to itself. */
  part?: number;
}

/** A row as a report gives it, with its values redacted and cut. */
export interface ReportRow extends TableRow {
  /** The table or the suite file, from where the suite file was named. Absent if the suite came as text alone. */
  file?: string;
  /** The tools that a gating check requires of this row. */
  expectedTools: string[];
  /** If it requires one call, to any of several tools: those. Empty if it allows no call. */
  alternatives?: string[];
}

/** Which row an iteration ran, and for which time, from 1. */
export interface RowTry {
  id: string;
  tryNumber: number;
}

/**
 * Iterations are numbered through the whole case: every row's first try, then every row's second.
 * A number thus names its row and try whichever others are run, and numbers may have gaps.
 */
export function iterationNumberOf(rowIndex: number, tryNumber: number, rowCount: number): number {
  return (tryNumber - 1) * rowCount + rowIndex + 1;
}

export function rowIndexOf(iterationNumber: number, rowCount: number): number {
  return (iterationNumber - 1) % rowCount;
}

/** `undefined` for a case without rows. */
export function rowTryOf(rows: readonly TableRow[] | undefined, iterationNumber: number): RowTry | undefined {
  const row = rows?.[rowIndexOf(iterationNumber, rows.length)];
  return row && { id: row.id, tryNumber: Math.ceil(iterationNumber / rows.length) };
}

/** `12`, or `12.3` for the third row on that line. It is how `--row` names a row. */
export function rowLine({ line, part }: Pick<TableRow, "line" | "part">): string {
  return part === undefined ? String(line) : `${line}.${part}`;
}

/** `evals/prompts.csv:12`, which editors and terminals open. */
export function rowPlace(row: Pick<TableRow, "file" | "line" | "part">): string {
  return row.file === undefined ? `line ${rowLine(row)}` : `${row.file}:${rowLine(row)}`;
}
