import { existsSync, rmSync } from "node:fs";
import { link, lstat, mkdir, readFile, rm, stat, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { guardExit, IS_WINDOWS } from "../servers/process-tree.js";
import { makeOwnFolder, noteProcess } from "../servers/scratch/leftovers.js";
import type { AgentLaunch } from "./define.js";

/** One conversation's files, which only this user can read. */
export interface AgentFolder {
  /** For the agent's configuration. */
  dir: string;
  /** Its working folder, which stays empty. */
  cwd: string;
  fill(launch: Pick<AgentLaunch, "files" | "logins">): Promise<void>;
  /** So that a later run ends the agent, if this one is killed. */
  noteProcess(pid: number): void;
  remove(): Promise<void>;
}

/** An agent that saves a refreshed token by renaming a file replaces the link, and the user's own token is then spent. */
async function keepRefreshed(linked: string, login: string): Promise<void> {
  const [now, own] = await Promise.all([lstat(linked), stat(login)]);
  if (now.isFile() && now.mtimeMs > own.mtimeMs) await writeFile(login, await readFile(linked));
}

export function makeAgentFolder(): AgentFolder {
  const root = makeOwnFolder();
  const whole = { recursive: true, force: true, maxRetries: 3 };
  const release = guardExit(() => rmSync(root, whole));
  const [dir, cwd] = [join(root, "config"), join(root, "work")];
  const links: [linked: string, login: string][] = [];
  const placeOf = async (path: string): Promise<string> => {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    return join(dir, path);
  };
  return {
    dir,
    cwd,
    async fill({ files, logins = {} }) {
      await mkdir(cwd);
      for (const [path, text] of Object.entries(files)) await writeFile(await placeOf(path), text);
      for (const [path, login] of Object.entries(logins)) {
        if (!existsSync(login)) continue;
        const linked = await placeOf(path);
        // On Windows, a symbolic link takes an administrator.
        await (IS_WINDOWS ? link : symlink)(login, linked);
        links.push([linked, login]);
      }
    },
    noteProcess: (pid) => noteProcess(root, pid),
    async remove() {
      // The agent may have removed a login that it could not use.
      await Promise.allSettled(links.map((each) => keepRefreshed(...each)));
      await rm(root, whole);
      release();
    },
  };
}
