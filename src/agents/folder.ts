import { existsSync, rmSync } from "node:fs";
import { link, mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { guardExit, IS_WINDOWS } from "../servers/process-tree.js";
import type { AgentLaunch } from "./define.js";

/** One conversation's files, which only this user can read. */
export interface AgentFolder {
  /** For the agent's configuration. */
  dir: string;
  /** Its working folder, which stays empty. */
  cwd: string;
  fill(launch: Pick<AgentLaunch, "files" | "logins">): Promise<void>;
  remove(): Promise<void>;
}

export async function makeAgentFolder(): Promise<AgentFolder> {
  const root = await mkdtemp(join(tmpdir(), "mcp-verdict-agent-"));
  const whole = { recursive: true, force: true, maxRetries: 3 };
  const release = guardExit(() => rmSync(root, whole));
  const [dir, cwd] = [join(root, "config"), join(root, "work")];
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
        // On Windows, a symbolic link takes an administrator.
        if (existsSync(login)) await (IS_WINDOWS ? link : symlink)(login, await placeOf(path));
      }
    },
    remove: () => rm(root, whole).then(release),
  };
}
