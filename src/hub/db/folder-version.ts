import { join } from "node:path";
import { RunError } from "../../core/errors.js";
import { readTextIfPresent } from "../../core/files.js";
import { shellQuote } from "../../report/shell.js";
import { DATABASE_FOLDER } from "./folder.js";

/** The PostgreSQL major in the PGlite that we ship. Raising it makes every user export and import their hub. */
export const EMBEDDED_MAJOR = 19;
/** Each minor of PGlite holds one major of PostgreSQL, and opens only the folders of that. */
export const PGLITE_OF_MAJOR: Record<number, string> = { 17: "0.4", 18: "0.5", 19: "0.6" };

/** The PostgreSQL major that wrote a data folder. Undefined if it has no database, or one that does not say. */
export function readFolderMajor(folder: string): number | undefined {
  return Number(readTextIfPresent(join(folder, DATABASE_FOLDER, "PG_VERSION"))) || undefined;
}

/** The commands that bring the hub into a new folder. */
function wayAcross(folder: string, pglite: string): string {
  const [reader, file, next] = [`${folder}-pglite`, `${folder}.export.gz`, `${folder}-new`].map(shellQuote);
  const [old, key] = [folder, join(folder, "secret.key")].map(shellQuote);
  return [
    "These commands copy the hub into a new folder, and start it there:",
    `npm install --prefix ${reader} @electric-sql/pglite@${pglite}`,
    `mcp-verdict hub export ${file} --data ${old} --pglite ${reader}`,
    `mcp-verdict hub import ${file} --data ${next} --key-file ${key}`,
    `mcp-verdict serve --data ${next}`,
  ].join("\n  ");
}

/** Refuses a folder that our PGlite cannot open. It only reads. */
export function checkFolderMajor(folder: string): void {
  const major = readFolderMajor(folder);
  if (major === undefined || major === EMBEDDED_MAJOR) return;
  const pglite = PGLITE_OF_MAJOR[major];
  throw new RunError({
    code: "HUB_DATA_OTHER_VERSION",
    category: "setup",
    message: `The data in ${folder} is of PostgreSQL ${major}, and this mcp-verdict embeds PostgreSQL ${EMBEDDED_MAJOR}. Nothing in it was changed.`,
    fix: pglite
      ? wayAcross(folder, pglite)
      : "Use the mcp-verdict that made it. Its `hub export FILE` writes a file for `hub import FILE`.",
  });
}
