import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, closeSync, existsSync, openSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { COMMAND, ROOT, workspace } from "../support/command.js";

export const CLI = join(ROOT, "dist/cli.js");

/** What a job comes to. `published` has each file of its artifacts, by its path in them. */
export interface JobResult {
  code: number;
  log: string;
  published: Record<string, string>;
}

export const readYaml = (path: string) => parse(readFileSync(join(ROOT, path), "utf8"));

export function filesIn(folder: string): Record<string, string> {
  if (!existsSync(folder)) return {};
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, "utf8")]));
}

const TOOLS = {
  "mcp-verdict": `exec "${process.execPath}" "${COMMAND.join('" "')}" "$@"`,
  // The recipes name a repository that does not exist.
  git: `[ "$1" != ls-remote ] || exit 0\nPATH="${process.env.PATH}" exec git "$@"`,
  // Installing needs a registry, so only a package's scripts really run.
  npm: `case $1 in ci | pack | install) exit 0 ;; run) shift ;; esac\nexec sh -c "$(jq -er ".scripts.$1" package.json || echo exit 1)"`,
};

/**
 * A runner's shell. `tools` are shell scripts for its PATH, or undefined for the real one.
 * What a step leaves running ends with the test.
 */
export function machine(tools: Record<string, string> = {}) {
  const scripts = Object.entries({ ...TOOLS, ...tools }).filter(([, text]) => text !== undefined);
  const bin = workspace(Object.fromEntries(scripts.map(([name, text]) => [name, `#!/bin/sh\n${text}\n`])));
  for (const [name] of scripts) chmodSync(join(bin, name), 0o755);
  const temp = workspace();
  const logFile = join(bin, "log");

  async function bash(
    flags: string[],
    script: string,
    cwd: string,
    env: Record<string, string>,
    path: string[] = [],
  ) {
    const log = openSync(logFile, "a");
    const child = spawn("bash", [...flags, "-c", script], {
      cwd,
      env: { PATH: [...path, bin, process.env.PATH].join(delimiter), HOME: temp, TMPDIR: temp, ...env },
      stdio: ["ignore", log, log],
      detached: true,
    });
    closeSync(log);
    if (/&$/m.test(script)) onTestFinished(() => endGroup(child.pid));
    return (await once(child, "exit"))[0] as number;
  }
  return { temp, bash, log: () => (existsSync(logFile) ? readFileSync(logFile, "utf8") : "") };
}

function endGroup(pid: number) {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // It has ended by itself.
  }
}
