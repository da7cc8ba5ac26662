import { extname } from "node:path";
import { fromJson } from "../../core/exact-json.js";
import { isObject, nestsTooDeep } from "../../core/json.js";
import { itemLines, parseJson } from "../../core/json-text.js";
import { describe } from "../messages.js";
import { parseSource } from "../parse.js";
import { parseCsvTable } from "./csv.js";
import { type ParsedTable, unusableTable } from "./table.js";

/** `used` are the names that the case fills in. It may throw a `FileError`. */
type TableParser = (text: string, used: readonly string[], path: string) => ParsedTable;

function addRow(table: ParsedTable, values: unknown, line: number): void {
  if (!isObject(values)) {
    const message = `A row is a mapping of names to values, such as {"request": "…"}, not ${describe(values)}.`;
    table.faults.push({ line, message });
  } else if (nestsTooDeep(values))
    table.faults.push({ line, message: "The row nests too deeply. Flatten it." });
  else table.rows.push({ values, line });
}

function listTable(data: unknown, lineOfItem: (index: number) => number): ParsedTable {
  if (!Array.isArray(data))
    return unusableTable(
      `A table is a list of rows, but this file holds ${describe(data)}. Keep only the list.`,
    );
  const table: ParsedTable = { rows: [], faults: [] };
  for (const [index, item] of data.entries()) addRow(table, item, lineOfItem(index));
  return table;
}

const parseJsonTable: TableParser = (text, _used, path) => {
  const data = parseJson(text, path);
  const lines = itemLines(text);
  return listTable(data, (index) => lines[index] ?? 1);
};

const parseJsonLines: TableParser = (text) => {
  const table: ParsedTable = { rows: [], faults: [] };
  for (const [index, written] of text.split("\n").entries()) {
    if (written.trim() === "") continue;
    try {
      addRow(table, fromJson(written), index + 1);
    } catch {
      const message =
        "The line is not valid JSON. Write each row whole on one line, or name a JSON list .json.";
      table.faults.push({ line: index + 1, message });
    }
  }
  return table;
};

const parseYamlTable: TableParser = (text) => {
  const parsed = parseSource(text);
  if (!parsed.ok) {
    const faults = parsed.findings.flatMap(({ code, message, location }) => {
      if (code === "SUITE_FILE_EMPTY") return [];
      const second = 'A second YAML document starts here, and a table is one list. Remove the "---" line.';
      return { line: location?.line, message: code === "SUITE_FILE_MULTIPLE_DOCUMENTS" ? second : message };
    });
    return { rows: [], faults };
  }
  const { data, map, faults } = parsed;
  const table = listTable(data, (index) => map.locate([index]).line);
  for (const { path, message } of faults) table.faults.push({ line: map.locate(path).line, message });
  return table;
};

const PARSERS = new Map<string, TableParser>([
  [".csv", parseCsvTable],
  [".tsv", parseCsvTable],
  [".txt", parseCsvTable],
  [".json", parseJsonTable],
  [".jsonl", parseJsonLines],
  [".ndjson", parseJsonLines],
  [".yaml", parseYamlTable],
  [".yml", parseYamlTable],
]);

export const TABLE_EXTENSIONS = [...PARSERS.keys()];

export function tableParserFor(path: string): TableParser | undefined {
  return PARSERS.get(extname(path).toLowerCase());
}
