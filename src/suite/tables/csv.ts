import type * as CsvParse from "csv-parse/sync";
import { plural } from "../../core/text.js";
import { quote } from "../findings.js";
import { type ParsedTable, unusableTable } from "./table.js";

const DELIMITERS = [",", ";", "\t", "|"];
/** No table holds it, so a line is one cell. */
const NO_DELIMITER = "\0";
/** How far down a header is looked for, below titles and notes. */
const HEADER_LINES = 30;
const QUOTE_ADVICE = `A quote opens a cell here and is not closed at its end. Close it, and write a quote inside such a cell twice ("").`;

interface Line {
  cells: string[];
  line: number;
}

/** The records up to the first that cannot be read, and the line on which that one starts. */
function readLines(text: string, delimiter: string, lenient: boolean, to?: number): [Line[], number?] {
  // The loader does not wait, so it cannot import(). This too keeps the library out of start-up.
  const { parse } = require("csv-parse/sync") as typeof CsvParse;
  const lines: Line[] = [];
  let line = 1;
  const keep = (cells: string[]): null => {
    // A lenient reading takes a quote that was left open for the start of a cell with several lines.
    if (lenient && cells.some((cell) => cell.startsWith('"') && cell.includes("\n"))) throw new SyntaxError();
    lines.push({ cells, line });
    line += cells.join("").split("\n").length;
    return null;
  };
  try {
    parse(text, {
      ...{ delimiter, to, record_delimiter: "\n", on_record: keep },
      ...{ relax_column_count: true, relax_quotes: lenient, ltrim: delimiter !== "\t" },
    });
    return [lines];
  } catch {
    // People type quotes inside a cell without quoting the cell.
    return lenient ? [lines, line] : readLines(text, delimiter, true, to);
  }
}

function looseName(name: string): string {
  return name.toLowerCase().replace(/[\s_-]+/g, "");
}

/** The line and the delimiter that give most of the names which the case uses, and then most columns. */
function findHeader(text: string, used: readonly string[]): (Line & { delimiter: string }) | undefined {
  const declared = /^"?sep=(.)"?\n/i.exec(text)?.[1];
  const wanted = new Set(used.map(looseName));
  const candidates = (declared ? [declared] : DELIMITERS).flatMap((delimiter) => {
    const [lines] = readLines(text, delimiter, true, HEADER_LINES);
    return lines.slice(declared ? 1 : 0).flatMap((each) => {
      const names = new Set(each.cells.map(looseName).filter(Boolean));
      const known = [...names].filter((name) => wanted.has(name)).length;
      return names.size > 0 ? { ...each, delimiter, known, hasColumns: names.size > 1 } : [];
    });
  });
  const [best] = candidates.sort(
    (a, b) =>
      b.known - a.known ||
      Number(b.hasColumns) - Number(a.hasColumns) ||
      a.line - b.line ||
      b.cells.length - a.cells.length,
  );
  return best?.cells.length === 1 ? { ...best, delimiter: NO_DELIMITER } : best;
}

/** A heading such as "Tool Name" is the column `tool_name` of a case that spells it so. */
function columnNames(headings: readonly string[], used: readonly string[]): string[] {
  const spelt = new Map(
    used.filter((name) => !headings.includes(name)).map((name) => [looseName(name), name]),
  );
  return headings.map((heading) =>
    used.includes(heading) ? heading : (spelt.get(looseName(heading)) ?? heading),
  );
}

/** Reads CSV as spreadsheets save it. `used` are the names that the case fills in. Every value is text. */
export function parseCsvTable(text: string, used: readonly string[]): ParsedTable {
  const header = findHeader(text, used);
  const [lines, brokenAt] = readLines(text, header?.delimiter ?? ",", false);
  if (!header) return brokenAt ? unusableTable(QUOTE_ADVICE, brokenAt) : { rows: [], faults: [] };
  const headings = header.cells.map((cell) => cell.trim());
  const names = columnNames(headings, used);
  const twice = used.find((name) => names.indexOf(name) !== names.lastIndexOf(name));
  if (twice !== undefined)
    return unusableTable(`Two columns are named ${quote(twice)}. Rename or remove one.`, header.line);

  const width = names.findLastIndex(Boolean) + 1;
  const table: ParsedTable = { rows: [], faults: [] };
  for (const { cells: written, line } of lines) {
    const cells = written.map((cell) => cell.trim());
    const filled = cells.findLastIndex(Boolean) + 1;
    const repeatsHeader = headings.every((heading, at) => heading === (cells[at] ?? ""));
    if (line <= header.line || filled === 0 || repeatsHeader) continue;
    if (filled > width) {
      const message = `The row has ${filled} cells, and the header on line ${header.line} has ${plural(width, "column")}. Put quotes around a cell that holds ${quote(header.delimiter)}.`;
      table.faults.push({ line, message });
    } else {
      const values = cells.flatMap((cell, at) => (names[at] ? [[names[at], cell]] : []));
      table.rows.push({ values: Object.fromEntries(values), line });
    }
  }
  if (brokenAt) table.faults.push({ line: brokenAt, message: QUOTE_ADVICE });
  return table;
}
