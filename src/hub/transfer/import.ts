import { join } from "node:path";
import { messageOf, RunError } from "../../core/errors.js";
import { type Db, openDriver, queryBuilder } from "../db/database.js";
import type { SqlConnection, SqlDriver } from "../db/driver.js";
import {
  DATABASE_FOLDER,
  hasEmbeddedDatabase,
  IMPORT_DRAFT,
  lockFolder,
  makePrivateFolder,
} from "../db/folder.js";
import { underStartLock } from "../db/migrate.js";
import { checkServer, unusable } from "../db/requirements.js";
import type { HubOptions } from "../hub.js";
import { forgetSecretKey } from "../vault.js";
import { readHubTables } from "./catalog.js";
import { moveDurably, withDraft } from "./draft.js";
import type { ExportHeader, TransferWatch } from "./format.js";
import { checkExportKey, type KeyOptions } from "./key.js";
import { loadExport } from "./load.js";
import { type ExportFile, openExportFile } from "./read-file.js";
import { type EndedWork, endUnfinishedWork } from "./unfinished.js";

export type ImportOptions = HubOptions & KeyOptions & TransferWatch;

export interface ImportedHub {
  header: ExportHeader;
  ended: EndedWork;
  /** The names of those that `resetSecret` removed. */
  removedServers: string[];
}

function hasHub(where: string, fix: string): RunError {
  const message = `There is a hub ${where} already, and an import replaces none.`;
  return new RunError({ code: "HUB_NOT_EMPTY", category: "setup", message, fix });
}

function refuseHubIn(folder: string): void {
  if (hasEmbeddedDatabase(folder)) throw hasHub(`in ${folder}`, "Give --data a new folder.");
}

/** The query builder on a connection that is in a transaction. */
function within({ kind }: SqlDriver, connection: SqlConnection): Db {
  return queryBuilder({
    kind,
    connect: async () => ({ ...connection, release() {} }),
    close: async () => {},
  });
}

/** All in one transaction. `beforeCommit` runs once nothing else can fail. */
export function importIntoDatabase(
  driver: SqlDriver,
  file: ExportFile,
  options: ImportOptions,
  beforeCommit?: () => Promise<void>,
): Promise<ImportedHub> {
  return underStartLock(driver, async (connection) => {
    if ((await readHubTables(connection)).length > 0)
      throw hasHub("at DATABASE_URL", "Create a new database, and import before the first `serve` on it.");
    await connection.script("set local statement_timeout = 0");
    await loadExport(connection, file, options).catch(async (error: unknown) => {
      if (!options.signal?.aborted) await file.checkRest();
      throw error;
    });
    const trx = within(driver, connection);
    const ended = await endUnfinishedWork(trx, options.log);
    const removedServers = options.resetSecret ? await forgetSecretKey(trx) : [];
    options.signal?.throwIfAborted();
    await beforeCommit?.();
    return { header: file.header, ended, removedServers };
  });
}

async function importAt(
  file: ExportFile,
  options: ImportOptions,
  keepKey: () => Promise<void>,
): Promise<ImportedHub> {
  const driver = await openDriver(options, options.log);
  try {
    if (driver.kind === "server") await checkServer(driver);
    return await importIntoDatabase(driver, file, options, keepKey);
  } finally {
    await driver.close();
  }
}

/** The database is made beside its place: one that has rolled back an import would keep the space that it took. */
async function importIntoFolder(
  file: ExportFile,
  options: ImportOptions,
  keepKey: () => Promise<void>,
): Promise<ImportedHub> {
  const { dataDir } = options;
  await makePrivateFolder(dataDir);
  const unlock = await lockFolder(dataDir);
  return withDraft(join(dataDir, IMPORT_DRAFT), async (draft) => {
    refuseHubIn(dataDir);
    const imported = await importAt(file, { ...options, dataDir: draft }, keepKey);
    await moveDurably(join(draft, DATABASE_FOLDER), join(dataDir, DATABASE_FOLDER));
    return imported;
  }).finally(unlock);
}

/** Makes a hub of an export, whole or not at all. */
export async function importHub(path: string, options: ImportOptions): Promise<ImportedHub> {
  if (!options.databaseUrl) refuseHubIn(options.dataDir);
  const file = await openExportFile(path);
  try {
    const keepKey = checkExportKey(file.header, options);
    return await (options.databaseUrl ? importAt : importIntoFolder)(file, options, keepKey);
  } catch (error) {
    if (options.signal?.aborted || error instanceof RunError) throw error;
    if (options.databaseUrl) throw unusable(error, options);
    throw new RunError({
      code: "HUB_IMPORT_FAILED",
      category: "setup",
      message: `Cannot import into ${options.dataDir}: ${messageOf(error)}. Nothing was imported.`,
      fix: "Check the folder's permissions and free space.",
    });
  } finally {
    await file.close();
  }
}
