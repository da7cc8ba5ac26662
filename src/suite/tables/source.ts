import { readFileSync, statSync } from "node:fs";
import { FileError, MB, unreadable } from "../../core/files.js";
import { partsBelowSuite, pathBesideSuite } from "../../core/suite-folder.js";

/** Gives the text of a table by its path from the suite's folder. Throws a `FileError` if it cannot. */
export interface TableSource {
  (path: string): string;
  /** Set if they are read from the disk, beside this file. Only then are the suite's modules read too. */
  suiteFile?: string;
}

const MAX_TABLE_MB = 16;

/** For a suite that was given as text alone. */
export const noTables: TableSource = (path) => {
  const fix = 'Write the rows under "each" as a list or, in the library, give the suite\'s path as "file".';
  throw new FileError("missing", `Cannot read ${path}: the suite has no folder here.`, fix);
};

/** Tables that were sent with their suite. A path is only their name. */
export function tablesIn(sent: ReadonlyMap<string, string>): TableSource {
  return (path) => {
    partsBelowSuite(path, path);
    const text = sent.get(path);
    if (text !== undefined) return text;
    const fix = 'Send it under "tables", as `mcp-verdict cloud eval run --file` does.';
    throw new FileError("missing", `Cannot read ${path}: it was not sent with the suite.`, fix);
  };
}

/** Spreadsheets and PowerShell write UTF-16, always with a byte order mark. */
function decodeTable(bytes: Buffer, name: string): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  let why = "it is not UTF-8 text";
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text;
    why = "it has NUL characters, as UTF-16 does";
  } catch {
    // Told below.
  }
  const fix = 'Save it again with the encoding UTF-8. In a spreadsheet, that is "CSV UTF-8".';
  throw new FileError("encoding", `Cannot read ${name}: ${why}.`, fix);
}

/** The tables in a suite file's folder and below it. */
export function tablesBeside(suiteFile: string): TableSource {
  const read: TableSource = (path) => {
    const real = pathBesideSuite(suiteFile, path, path);
    try {
      const found = statSync(real);
      if (!found.isFile())
        throw new FileError("unreadable", `Cannot read ${path}: it is not a file.`, "Check its path.");
      if (found.size > MAX_TABLE_MB * MB)
        throw new FileError("unreadable", `${path} is larger than ${MAX_TABLE_MB} MB.`, "Split it.");
      return decodeTable(readFileSync(real), path);
    } catch (error) {
      throw error instanceof FileError ? error : unreadable(path, error);
    }
  };
  return Object.assign(read, { suiteFile });
}
