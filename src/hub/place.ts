import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { usageError } from "../core/errors.js";
import type { DatabasePlace } from "./db/database.js";
import { DATABASE_FOLDER, hasEmbeddedDatabase } from "./db/folder.js";

/** Where a hub keeps its data, from `--data` and the environment. */
export function placeOf(data: string | undefined, env: NodeJS.ProcessEnv): DatabasePlace {
  if (data?.trim() === "") throw usageError("--data is empty.", "Name a folder.");
  const databaseUrl = env.DATABASE_URL?.trim() || undefined;
  if (databaseUrl && !/^postgres(?:ql)?:\/\//i.test(databaseUrl)) {
    throw usageError(
      "DATABASE_URL is not a PostgreSQL address.",
      "Write it as postgres://user:password@host/database, or unset it to use the embedded database.",
    );
  }
  const base = env.XDG_DATA_HOME || env.LOCALAPPDATA || join(homedir(), ".local", "share");
  return { dataDir: resolve(data ?? join(base, "mcp-verdict", "hub")), databaseUrl };
}

/** Even a reader makes files in the database's folder, and the hub could not write to those that root made. */
export function refuseRootOnOthersHub({ dataDir, databaseUrl }: DatabasePlace): void {
  if (databaseUrl || process.geteuid?.() !== 0) return;
  const { uid } = statSync(join(dataDir, DATABASE_FOLDER));
  if (uid === 0) return;
  throw usageError(
    `The hub in ${dataDir} belongs to user ${uid}, who could not use the files that root would leave in it.`,
    `Run this as that user: sudo -u '#${uid}' mcp-verdict …`,
  );
}

/** For a command that must not make a hub where there is none. */
export function refuseMissingHub({ dataDir, databaseUrl }: DatabasePlace): void {
  if (databaseUrl || hasEmbeddedDatabase(dataDir)) return;
  throw usageError(`There is no hub in ${dataDir}.`, "Give its folder with --data, or set DATABASE_URL.");
}
