import type { JsonObject } from "../../core/json.js";

export interface TableFault {
  /** Absent for the table as a whole. */
  line?: number;
  message: string;
}

/** What was read of a table: its sound rows, and what is wrong with the rest. */
export interface ParsedTable {
  rows: { values: JsonObject; line: number }[];
  faults: TableFault[];
}

export function unusableTable(message: string, line?: number): ParsedTable {
  return { rows: [], faults: [{ line, message }] };
}
