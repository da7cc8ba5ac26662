import type { HubOptions } from "../../../hub/hub.js";
import { createLog, type Level } from "../../../hub/log.js";
import { placeOf } from "../../../hub/place.js";
import type { GlobalFlags } from "../../flags/global.js";

export interface DataFlags extends GlobalFlags {
  data?: string;
}

/** The log goes to stderr; `--quiet` keeps only its warnings and errors. */
export function hubOptions({ data, quiet }: DataFlags): HubOptions {
  const { env } = process;
  const write = (line: string, level: Level): void => {
    if (!quiet || level !== "info") process.stderr.write(line);
  };
  return { ...placeOf(data, env), env, log: createLog(write, env) };
}

export function placeText({ dataDir, databaseUrl }: HubOptions): string {
  return databaseUrl ? "the database at DATABASE_URL" : dataDir;
}
