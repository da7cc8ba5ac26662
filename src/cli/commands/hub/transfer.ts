import { RunError, usageError } from "../../../core/errors.js";
import { plural } from "../../../core/text.js";
import type { DatabasePlace } from "../../../hub/db/database.js";
import { hasEmbeddedDatabase } from "../../../hub/db/folder.js";
import { exportHub } from "../../../hub/transfer/export.js";
import { type ExportHeader, rowsIn, type TransferWatch } from "../../../hub/transfer/format.js";
import { type ImportedHub, importHub } from "../../../hub/transfer/import.js";
import { formatCount } from "../../../report/format.js";
import { shellQuote } from "../../../report/shell.js";
import { abortOnInterrupt } from "../../interrupt.js";
import { show } from "../../output.js";
import { StatusLine } from "../../status-line.js";
import { type DataFlags, hubOptions, placeText } from "./data.js";

export { plainExitCode as exitCodeOfError } from "../../exit-codes.js";

/** Does the work with its progress on stderr, until Ctrl-C. */
async function watched<T>(
  { quiet }: DataFlags,
  verb: "export" | "import",
  work: (watch: TransferWatch) => Promise<T>,
): Promise<T> {
  const signal = abortOnInterrupt();
  const status = quiet ? undefined : new StatusLine();
  const onProgress = (rows: number, total: number): void =>
    status?.show(`${verb}ing · ${formatCount(rows)} of ${formatCount(total)} rows`);
  try {
    return await work({ signal, onProgress });
  } catch (error) {
    if (!signal.aborted) throw error;
    const message = `Stopped. Nothing was ${verb}ed.`;
    throw new RunError({ code: "CANCELLED", category: "cancelled", message });
  } finally {
    status?.clear();
  }
}

function contentsOf(header: ExportHeader): { json: object; human: string } {
  const tables = Object.fromEntries(header.tables.map(({ name, rows }) => [name, rows]));
  const counts = ["user", "project", "suite", "run"].map((noun) => plural(tables[`${noun}s`] ?? 0, noun));
  const rows = rowsIn(header);
  return { json: { rows, tables }, human: `${counts.join(", ")} (${formatCount(rows)} rows)` };
}

export async function exportFile(
  flags: DataFlags & { pglite?: string },
  [file = ""]: string[],
): Promise<number> {
  const options = { ...hubOptions(flags), pglite: flags.pglite };
  // As in the middle of a move. A backup of the wrong one would look as good as the right one.
  if (options.databaseUrl && flags.data !== undefined && hasEmbeddedDatabase(options.dataDir)) {
    throw usageError(
      `There is a hub in ${options.dataDir}, and DATABASE_URL names another.`,
      "Unset DATABASE_URL to export the folder's, or leave out --data to export the server's.",
    );
  }
  const { header, bytes } = await watched(flags, "export", (watch) =>
    exportHub(file, { ...options, ...watch }),
  );
  const contents = contentsOf(header);
  return show(
    flags,
    { file, bytes, ...contents.json },
    `Exported ${contents.human} from ${placeText(options)} to ${file}, ${formatCount(Math.ceil(bytes / 1000))} kB.`,
    "It leaves out the encryption key, which an import needs: keep secret.key or MCP_VERDICT_SECRET_KEY apart from it.",
  );
}

function changesText({ ended: { runs, gradings, checks }, removedServers }: ImportedHub): (string | false)[] {
  return [
    runs > 0 &&
      `Ended ${plural(runs, "run")} that had not ended at the export. The results until then are kept.`,
    gradings > 0 &&
      `Ended ${plural(gradings, "grading")} that had not ended. \`cloud eval judge\` asks again.`,
    checks > 0 &&
      `Held back ${plural(checks, "check")} that had not reached GitHub. \`cloud eval checks connect\` publishes again.`,
    removedServers.length > 0 && `Register these servers again: ${removedServers.join(", ")}.`,
  ];
}

function startText({ data }: DataFlags, { databaseUrl }: DatabasePlace): string {
  const kept = [
    databaseUrl && "DATABASE_URL",
    process.env.MCP_VERDICT_SECRET_KEY && "MCP_VERDICT_SECRET_KEY",
  ];
  const same = kept.some(Boolean) ? ` with the same ${kept.filter(Boolean).join(" and ")}` : "";
  return `Start it${same}: mcp-verdict serve${data === undefined ? "" : ` --data ${shellQuote(data)}`}`;
}

export async function importFile(
  flags: DataFlags & { keyFile?: string; resetSecret?: boolean },
  [file = ""]: string[],
): Promise<number> {
  const options = { ...hubOptions(flags), keyFile: flags.keyFile, resetSecret: flags.resetSecret };
  const imported = await watched(flags, "import", (watch) => importHub(file, { ...options, ...watch }));
  const { header, ...changes } = imported;
  const contents = contentsOf(header);
  const exportedAt = new Date(header.createdAt).toISOString();
  return show(
    flags,
    { file, exportedAt, ...contents.json, ...changes },
    `Imported ${contents.human} into ${placeText(options)}, as they were at ${exportedAt}.`,
    ...changesText(imported),
    "Keys and passwords are as they were then, and everyone signs in again.",
    startText(flags, options),
  );
}
