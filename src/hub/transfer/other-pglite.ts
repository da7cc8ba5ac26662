import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { usageError } from "../../core/errors.js";
import { fromJson } from "../../core/exact-json.js";
import { readTextIfPresent } from "../../core/files.js";
import { shellQuote } from "../../report/shell.js";
import { DATABASE_FOLDER, lockFolder } from "../db/folder.js";
import { PGLITE_OF_MAJOR, readFolderMajor } from "../db/folder-version.js";
import type { LineBatches } from "./format.js";
import { readSnapshot } from "./snapshot.js";

const PACKAGE = "@electric-sql/pglite";

/** The lines of an export from a folder of another PostgreSQL major, read with the PGlite under `prefix`. */
export async function* readWithOtherPglite(folder: string, prefix: string): LineBatches {
  const installed = resolve(prefix, "node_modules", PACKAGE);
  const require = createRequire(import.meta.url);
  const minor = PGLITE_OF_MAJOR[readFolderMajor(folder) ?? 0];
  const wanted = minor ? `${PACKAGE}@${minor}` : PACKAGE;
  const manifest = readTextIfPresent(join(installed, "package.json"));
  if (!manifest || (minor && !String(fromJson(manifest).version).startsWith(`${minor}.`))) {
    throw usageError(
      `The data in ${folder} needs ${wanted}, which is not installed in ${prefix}.`,
      `Run: npm install --prefix ${shellQuote(prefix)} ${wanted}`,
    );
  }
  const { PGlite }: typeof import("@electric-sql/pglite") = require(installed);
  const unlock = await lockFolder(folder);
  try {
    const pglite = await PGlite.create(join(folder, DATABASE_FOLDER));
    try {
      yield* readSnapshot({
        script: async (text) => ({ rows: (await pglite.exec(text)).at(-1)?.rows ?? [], count: 0 }),
      });
    } finally {
      await pglite.close();
    }
  } finally {
    await unlock();
  }
}
