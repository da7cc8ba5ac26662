import type { SourceFrame } from "../core/case-result.js";
import { optionsError } from "../core/errors.js";
import { sha256 } from "../core/hash.js";
import { refusal } from "../core/refusal.js";
import { loadSuite } from "./load.js";
import { plainSource } from "./parse.js";
import { noTables, type TableSource, tablesBeside } from "./tables/source.js";
import type { ResolvedSuite } from "./types.js";

/** A suite file that has loaded. */
export interface SuiteFile {
  suite: ResolvedSuite;
  /** Of the file, its tables and its modules. */
  sourceHash: string;
  /** The text of each table file, by its path as the suite gives it. */
  tables: ReadonlyMap<string, string>;
  frame(pointer: string): SourceFrame | undefined;
}

/** Loads a suite, and throws its findings as one error. Its tables are those beside `file`, unless they are given. */
export function readSuite(
  source: string,
  file?: string,
  tableSource: TableSource = typeof file === "string" ? tablesBeside(file) : noTables,
): SuiteFile {
  if (typeof source !== "string") {
    throw optionsError("The suite must be given as text.", 'Read the file with readFile(path, "utf8").');
  }
  const loaded = loadSuite(source, tableSource, typeof file === "string" ? file : undefined);
  if (loaded.ok) {
    const { resolved: suite, tables, frame } = loaded;
    const code = [...(suite.modules?.values() ?? [])].map(({ hash }) => hash);
    return {
      suite,
      sourceHash: sha256([plainSource(source), ...tables.values(), ...code].join("\0")),
      tables,
      frame,
    };
  }
  const problems = loaded.findings.map(({ code, pointer, message, location }) => {
    const place = location ? ` (line ${location.line}, column ${location.column})` : "";
    return { reason: code, pointer, location, message: `${pointer && `${pointer}: `}${message}${place}` };
  });
  throw refusal(problems, {
    code: "SUITE_FILE_INVALID",
    category: "usage",
    message: `${file ?? "The suite file"} is not a valid suite.`,
  });
}
