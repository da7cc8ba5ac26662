import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { workspace } from "../support/command.js";
import { obedient } from "../support/engine.js";
import { type Script, startModelApi } from "../support/model-api.js";

const SERVER = fileURLToPath(new URL("notes-server.mjs", import.meta.url));
export const DIR = "${MCP_VERDICT_DIR}";
export const LANE = "${MCP_VERDICT_LANE}";

/** A killed process that nobody has waited for is still listed. */
function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** An obedient model that answers nobody until `count` conversations are under way at once. */
export function meeting(count: number, skipped = 1): Script {
  const waiting: (() => void)[] = [];
  let asked = 0;
  return async (view) => {
    // A run's first call goes alone.
    if (asked++ >= skipped && waiting.length < count)
      await new Promise<void>((resolve) => {
        if (waiting.push(resolve) === count) for (const go of waiting) go();
      });
    return obedient(view);
  };
}

/** A project with a fixture, a model, and the config of a server that keeps its notes in a lane's folder. */
export async function notesProject(script = obedient, switches: string[] = [], folder = DIR) {
  const root = workspace({ "seed/first.txt": "first", "data/first.txt": "real", "starts.log": "" });
  const api = await startModelApi(script);
  onTestFinished(() => api.close());
  const log = join(root, "starts.log");
  const config = { command: process.execPath, args: [SERVER, folder, log, ...switches], cwd: root };
  const starts = (): { pid: number; lane?: string; folder: string; cwd: string }[] =>
    readFileSync(log, "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const leftovers = () =>
    starts().flatMap(({ pid, folder }) => [
      ...(isRunning(pid) ? [pid] : []),
      ...(folder.endsWith("-scratch") && existsSync(dirname(folder)) ? [folder] : []),
    ]);
  return { root, api, config, starts, leftovers };
}
