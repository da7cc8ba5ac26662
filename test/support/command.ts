import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import module from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { NODE_FLAGS } from "./node-flags.js";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));

/** Where the command stores its runs in a test: beside the workspace, and never in the developer's own folder. */
export function stateFolder(cwd: string) {
  const [root] = /^.*mcp verdict \w+/.exec(cwd) ?? [];
  return root ? `${root}.state` : join(ROOT, ".cache/state");
}

/** A folder outside the checkout that holds `files` (objects become JSON) and goes when the test ends. */
export function workspace(files: Record<string, unknown> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "mcp verdict ")));
  onTestFinished(() => {
    for (const each of [folder, stateFolder(folder)]) rmSync(each, { recursive: true, force: true });
  });
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      typeof content === "string" || content instanceof Buffer ? content : JSON.stringify(content),
    );
  }
  return folder;
}

interface CommandOptions {
  cwd?: string;
  /** All that the command gets besides PATH, so that no real key or proxy reaches it. */
  env?: Record<string, string>;
  input?: string;
}

/** Compiling is a quarter of a start, and before Node 22.8 the command cannot keep its compiled code. */
const ENTRY =
  "enableCompileCache" in module
    ? [join(ROOT, "dist/cli.js")]
    : ["--experimental-vm-modules", join(ROOT, "test/support/cached-command.mjs")];

/** What Node is given to start the built command. */
export const COMMAND = [...NODE_FLAGS, ...ENTRY];

/** Starts the built command. `done` resolves when it has exited. */
export function startCommand(args: string[], { cwd = tmpdir(), env, input = "" }: CommandOptions = {}) {
  const child = spawn(process.execPath, [...COMMAND, ...args], {
    cwd,
    env: { PATH: process.env.PATH, XDG_STATE_HOME: stateFolder(cwd), ...env },
  });
  child.stdin.on("error", () => {}).end(input);
  const done = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]).then(
    ([stdout, stderr, [code]]) => ({
      code,
      stdout,
      stderr,
      json: () => JSON.parse(stdout),
      error: () => JSON.parse(stderr).error,
    }),
  );
  return { child, done };
}

export function command(args: string[], options?: CommandOptions) {
  return startCommand(args, options).done;
}
