import { FileError } from "../../core/files.js";
import { isObject, type JsonObject } from "../../core/json.js";
import type { TableRow } from "../../core/rows.js";
import { plural } from "../../core/text.js";
import { NO_CALL } from "../../core/tool-choice.js";
import { type Path, pointerOf, quote, type SuiteFault } from "../findings.js";
import { MAX_TABLE_ROWS } from "../keys/each.js";
import { plainSource } from "../parse.js";
import type { SourceMap } from "../source-map.js";
import { type CaseTemplate, fillCase, type Unfilled, withTemplate } from "../values.js";
import { TABLE_EXTENSIONS, tableParserFor } from "./formats.js";
import { identifyRows } from "./identify.js";
import type { TableSource } from "./source.js";
import { type ParsedTable, type TableFault, unusableTable } from "./table.js";

/** One mistake often recurs in every row. */
const FAULTS_PER_TABLE = 10;

type Templated = JsonObject & { template?: CaseTemplate };

export interface LoadedRows {
  /** By a case's position in the file. A case whose table gave no row is absent. */
  rows: Map<number, TableRow[]>;
  /** The text of each table file, by its path as the suite gives it. */
  tables: Map<string, string>;
  faults: SuiteFault[];
}

/** What is wrong with a case if it were written so, with paths from the case. */
export type CaseChecker = (testCase: JsonObject) => SuiteFault[];

function readTable(path: string, used: string[], textOf: TableSource): ParsedTable {
  const parse = tableParserFor(path);
  if (!parse)
    return unusableTable(
      `A table's name ends in one of ${TABLE_EXTENSIONS.join(", ")}. Save a spreadsheet as CSV.`,
    );
  const table = parse(textOf(path), used, path);
  const count = table.rows.length;
  if (count > MAX_TABLE_ROWS)
    return unusableTable(
      `It has ${count} rows, and the limit is ${MAX_TABLE_ROWS}. Split it over several cases.`,
    );
  return count + table.faults.length > 0 ? table : unusableTable("It has no rows. Add one.");
}

function cellFault({ name, reason }: Unfilled, values: JsonObject): string {
  if (reason === "missing") return `The row has no ${quote(name)}, which the case uses. Give it one.`;
  return reason === "notJson"
    ? `${quote(name)} is not JSON, as {{${name}:json}} needs: ${quote(String(values[name]))}. Correct it.`
    : `${quote(name)} is not a mapping, as "arguments" needs. Make it one, and parse text with {{${name}:json}}.`;
}

/** What goes wrong when each row is put into its case. Faults that the case has with any row are not the rows'. */
function fillFaults(testCase: Templated, { rows }: ParsedTable, check: CaseChecker): TableFault[] {
  const columns = new Set(rows.flatMap(({ values }) => Object.keys(values)));
  const { template: _, ...written } = testCase;
  const isSound = check(written).length === 0;
  return rows.flatMap(({ values, line }) => {
    const { template, ...filled } = fillCase(testCase, values);
    const unfilled = (template?.unfilled ?? [])
      .filter(({ name }) => columns.has(name))
      .map((each) => cellFault(each, values));
    const broken = unfilled.length === 0 && isSound ? check(filled) : [];
    const messages = broken.map(({ path, message }) => {
      const isTool = pointerOf(path).endsWith("calls[0].tool");
      const none = isTool ? ` To expect none, write "${NO_CALL}".` : "";
      return `With this row, ${pointerOf(path)}: ${message}${none}`;
    });
    return [...new Set([...unfilled, ...messages])].map((message) => ({ line, message }));
  });
}

function placed(faults: TableFault[], path: Path, file?: string): SuiteFault[] {
  const shown = faults
    .toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0))
    .slice(0, FAULTS_PER_TABLE)
    .map(({ line, message }) => {
      const where = file === undefined ? `Line ${line}` : [file, line ?? []].flat().join(":");
      return `${where}: ${message}`;
    });
  const rest = faults.length - shown.length;
  if (rest > 0) shown.push(`${file ?? "The list"} has ${plural(rest, "more fault")}.`);
  return shown.map((message) => ({ path, message }));
}

/** Reads the `each` of every case. It takes the raw data, so that a fault in the suite hides none in a table. */
export function loadRows(
  file: JsonObject,
  map: SourceMap,
  source: TableSource,
  check: CaseChecker,
): LoadedRows {
  const loaded: LoadedRows = { rows: new Map(), tables: new Map(), faults: [] };
  const textOf: TableSource = (path) => {
    const text = loaded.tables.get(path) ?? plainSource(source(path));
    loaded.tables.set(path, text);
    return text;
  };
  for (const [index, raw] of (Array.isArray(file.cases) ? file.cases : []).entries()) {
    if (!isObject(raw)) continue;
    const { each, ...rest } = raw;
    const name = typeof each === "string" && each !== "" ? each : undefined;
    if (name === undefined && !Array.isArray(each)) continue;
    const path = ["cases", index, "each"];
    if (file.schemaVersion === "1" || file.schemaVersion === "2") {
      const message = `Rows fill {{name}}, which is plain text before version 3. Write "schemaVersion: 3".`;
      loaded.faults.push({ path, message });
      continue;
    }
    const testCase = withTemplate<Templated>(rest);
    const used = [...new Set(testCase.template?.unfilled.map((mark) => mark.name))];
    const listed = (Array.isArray(each) ? each : []).flatMap((values, at) =>
      isObject(values) ? { values, line: map.locate([...path, at]).line } : [],
    );
    try {
      const table = name === undefined ? { rows: listed, faults: [] } : readTable(name, used, textOf);
      loaded.faults.push(...placed([...table.faults, ...fillFaults(testCase, table, check)], path, name));
      const rows = table.rows.map((row) => ({ ...row, ...(name && { file: name }) }));
      if (rows.length > 0) loaded.rows.set(index, identifyRows(rows));
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      loaded.faults.push({ path, message: error.message });
    }
  }
  return loaded;
}
