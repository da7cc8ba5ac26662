import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { messageOf, RunError, usageError } from "../../core/errors.js";
import { fromJson } from "../../core/exact-json.js";
import { errorCode, MB, unreadable } from "../../core/files.js";
import { VERSION } from "../../core/version.js";
import { MIGRATIONS } from "../db/migrate.js";
import {
  EXPORT_FORMAT,
  EXPORT_VERSION,
  type ExportedRow,
  type ExportHeader,
  exportHeader,
  LAST_LINE,
  type LineBatches,
  splitLines,
} from "./format.js";

const FIRST_BYTES = Buffer.from(`{"format":"${EXPORT_FORMAT}",`);

export function damagedExport(path: string, how: string): RunError {
  return new RunError({
    code: "HUB_EXPORT_DAMAGED",
    category: "usage",
    message: `The export ${path} ${how}. Nothing was imported.`,
    fix: "Copy the whole file again, or export again.",
  });
}

/** The file's bytes, unpacked. There are none if it does not begin as an export does. */
async function* unpack(path: string): AsyncGenerator<Buffer> {
  let start = Buffer.alloc(0);
  try {
    const chunks = pipeline(createReadStream(path), createGunzip({ chunkSize: MB }), () => {});
    for await (const chunk of chunks as AsyncIterable<Buffer>) {
      start = Buffer.concat([start, chunk.subarray(0, FIRST_BYTES.length - start.length)]);
      if (!start.equals(FIRST_BYTES.subarray(0, start.length))) return;
      yield chunk;
    }
  } catch (error) {
    const code = errorCode(error);
    if (!code.startsWith("Z_")) throw unreadable(path, error);
    if (/incorrect header check/.test(messageOf(error)) && start.length === 0) return;
    throw damagedExport(path, code === "Z_BUF_ERROR" ? "is cut short" : "is damaged");
  }
}

export async function beginsAsExport(path: string): Promise<boolean> {
  const chunks = unpack(path);
  const first = await chunks.next().catch(() => undefined);
  await chunks.return(undefined);
  return first?.done === false;
}

function tooNew(path: string, what: string): RunError {
  return new RunError({
    code: "HUB_EXPORT_NEWER",
    category: "usage",
    message: `The export ${path} is of ${what}, and this is ${VERSION}.`,
    fix: "Upgrade mcp-verdict.",
  });
}

function parseHeader(line: string, path: string): ExportHeader {
  const found = fromJson(line);
  if (found.version > EXPORT_VERSION)
    throw tooNew(path, `mcp-verdict ${found.release} (format version ${found.version})`);
  const header = exportHeader.parse(found);
  const unknown = header.migrations.findLast(({ name }) => !Object.hasOwn(MIGRATIONS, name));
  if (unknown) throw tooNew(path, `mcp-verdict ${unknown.release} (migration ${unknown.name})`);
  return header;
}

/** An export, read once from its start to its end. */
export interface ExportFile {
  path: string;
  header: ExportHeader;
  /** The next rows, at least one and at most `most`. */
  readRows(most: number, columns: number): Promise<ExportedRow[]>;
  /** Rejects unless the file ends here, with the right checksum. */
  readEnd(): Promise<void>;
  /** Reads on to the checksum, which tells whether a fault was the file's. */
  checkRest(): Promise<void>;
  close(): Promise<void>;
}

export async function openExportFile(path: string): Promise<ExportFile> {
  const batches: LineBatches = splitLines(unpack(path));
  const close = async (): Promise<void> => void (await batches.return(undefined));
  let lines: string[] = [];
  async function readLines(most: number): Promise<string[]> {
    if (lines.length === 0) lines = (await batches.next()).value ?? [];
    return lines.splice(0, most);
  }
  try {
    const [first] = await readLines(1);
    if (!first)
      throw usageError(`${path} is not an export of a hub.`, "Give a file that `hub export` wrote.");
    return {
      path,
      header: parseHeader(first, path),
      async readRows(most, columns) {
        const rows = (await readLines(most)).map((line) => fromJson(line));
        if (rows.length === 0 || !rows.every((row) => Array.isArray(row) && row.length === columns))
          throw damagedExport(path, "lacks rows that its header counts");
        return rows;
      },
      async readEnd() {
        const rest = [...(await readLines(2)), ...(await readLines(1))];
        if (rest.length !== 1 || rest[0] !== LAST_LINE)
          throw damagedExport(path, "does not end as it should");
      },
      async checkRest() {
        while (!(await batches.next()).done);
      },
      close,
    };
  } catch (error) {
    await close();
    throw error instanceof RunError ? error : damagedExport(path, "has a damaged header");
  }
}
