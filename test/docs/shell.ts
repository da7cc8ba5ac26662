import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { ROOT } from "../support/command.js";
import { PGLITE_COMMANDS, PGLITE_FLAG } from "../support/pglite-flag.js";

/** Nothing here downloads, so a command that needs `npm`, `curl` or `git` fails until it is listed in elsewhere.ts. */
const PROGRAMS = ["bash", "sh", "env", "cp", "cat", "mkdir", "jq"];

/** Makes the one folder of the shell's PATH. */
export function makeBin(bin: string) {
  mkdirSync(bin);
  for (const name of PROGRAMS) {
    const path = execFileSync("bash", ["-c", `type -P ${name}`], { encoding: "utf8" }).trim();
    symlinkSync(path, join(bin, name));
  }
  symlinkSync(process.execPath, join(bin, "node"));
  const start = `#!/bin/sh
case $1 in ${PGLITE_COMMANDS.join("|")}) flag=${PGLITE_FLAG} ;; *) flag= ;; esac
exec node $flag ${JSON.stringify(join(ROOT, "dist/cli.js"))} "$@"
`;
  writeFileSync(join(bin, "mcp-verdict"), start, { mode: 0o755 });
  return bin;
}

/** One terminal: the variables and the folder that a command leaves are those of the next. */
export class Shell {
  private readonly running = new Set<() => Promise<unknown>>();

  constructor(
    public env: Record<string, string>,
    private readonly signIn: (url: string) => Promise<unknown>,
  ) {}

  /** `ready` resolves with the first output, which is how a server says that it has started. */
  start(line: string) {
    const script = `set -aeuo pipefail; trap 'env -0 >&3' EXIT\n${line}`;
    const child = spawn("bash", ["--norc", "-c", script], {
      cwd: this.env.PWD,
      env: this.env,
      detached: true,
      stdio: ["ignore", "pipe", "pipe", "pipe"],
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (chunk) => (output[name] += chunk));
    const signedIn = new Promise((_, reject) =>
      child.stderr.on("data", (chunk) => {
        const url = /browser.*:\n +(http\S+)/.exec(chunk)?.[1];
        if (url) this.signIn(url).catch(reject);
      }),
    );
    const ended = Promise.all([text(child.stdio[3]), once(child, "close")]).then(([variables, [code]]) => {
      this.running.delete(stop);
      const pairs = variables.split("\0").flatMap((pair) => (pair ? [pair.split(/=(.*)/s, 2)] : []));
      if (pairs.length > 0) this.env = Object.fromEntries(pairs);
      return { code, ...output };
    });
    const stop = () => {
      process.kill(-child.pid, "SIGTERM");
      return ended;
    };
    this.running.add(stop);
    const done = Promise.race([ended, signedIn]) as typeof ended;
    const ready = once(child.stdout, "data").then(() => ({ code: 0, ...output }));
    return { done, ready: Promise.race([ready, ended]) };
  }

  /** Ends what is still running. */
  async close() {
    await Promise.all([...this.running].map((stop) => stop()));
  }
}
