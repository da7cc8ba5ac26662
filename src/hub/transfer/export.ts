import { usageError } from "../../core/errors.js";
import { fromJson } from "../../core/exact-json.js";
import { type DatabasePlace, openDriver } from "../db/database.js";
import { unusable } from "../db/requirements.js";
import type { Log } from "../log.js";
import { refuseMissingHub, refuseRootOnOthersHub } from "../place.js";
import { type ExportHeader, joinLines, type LineBatches, rowsIn, type TransferWatch } from "./format.js";
import { readWithOtherPglite } from "./other-pglite.js";
import { askRunningHub } from "./running-hub.js";
import { readSnapshot } from "./snapshot.js";
import { writeExportFile } from "./write-file.js";

export interface ExportOptions extends DatabasePlace, TransferWatch {
  log: Log;
  /** The folder in which the PGlite that can read the data is installed. */
  pglite?: string | undefined;
}

/** It applies no migration, so an older release can go on using the database. */
async function* readFromDatabase(options: ExportOptions): LineBatches {
  const driver = await openDriver(options, options.log);
  try {
    const connection = await driver.connect();
    try {
      yield* readSnapshot(connection);
    } finally {
      connection.release();
    }
  } finally {
    await driver.close();
  }
}

async function* readHub(options: ExportOptions): LineBatches {
  const { dataDir, databaseUrl, pglite } = options;
  try {
    const running = !databaseUrl && (await askRunningHub(dataDir));
    if (running) return yield* running;
    refuseRootOnOthersHub(options);
    yield* pglite === undefined ? readFromDatabase(options) : readWithOtherPglite(dataDir, pglite);
  } catch (error) {
    throw unusable(error, options);
  }
}

/** Writes all of a hub, running or not, as it is at one moment. */
export async function exportHub(
  path: string,
  options: ExportOptions,
): Promise<{ header: ExportHeader; bytes: number }> {
  if (options.databaseUrl && options.pglite !== undefined)
    throw usageError("--pglite reads a data folder, but DATABASE_URL is set.", "Unset it.");
  refuseMissingHub(options);
  let header!: ExportHeader;
  async function* counted(): LineBatches {
    let rows = -1;
    for await (const lines of readHub(options)) {
      header ??= fromJson(lines[0] ?? "");
      rows += lines.length;
      const total = rowsIn(header);
      options.onProgress?.(Math.min(rows, total), total);
      yield lines;
    }
  }
  const lines = counted();
  // A pipeline that fails does not wait for its source to let go of the database.
  const bytes = await writeExportFile(path, joinLines(lines), options.signal).finally(() =>
    lines.return(undefined),
  );
  return { header, bytes };
}
