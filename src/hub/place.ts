import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { usageError } from "../core/errors.js";
import type { DatabasePlace } from "./db/database.js";
import { hasEmbeddedDatabase } from "./db/folder.js";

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

/** For a command that must not make a hub where there is none. */
export function refuseMissingHub({ dataDir, databaseUrl }: DatabasePlace): void {
  if (databaseUrl || hasEmbeddedDatabase(dataDir)) return;
  throw usageError(`There is no hub in ${dataDir}.`, "Give its folder with --data, or set DATABASE_URL.");
}
