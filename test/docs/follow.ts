import { readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "vitest";
import { commandPathOf } from "../../src/cli/command-tree.js";
import { DOCUMENTS, GIVES } from "./gives.js";
import { commandIn } from "./manual.js";
import type { Sandbox } from "./sandbox.js";
import type { Shell } from "./shell.js";

/** The files that a line says it writes. */
function filesOf(line: string, env: Record<string, string>) {
  const named = line.matchAll(/(?:-out | >>? ?|--also [\w-]+=)"?(\$?)([\w./-]+)/g);
  return [...named].map(([, variable, name]) => resolve(env.PWD, variable ? env[name] : name));
}

/** What a line gives: a server's first output, or all of any other command's. */
async function enter(shell: Shell, line: string, path?: string, triesLeft = 10) {
  const { done, ready } = shell.start(line);
  const result = await (path === "serve" || path === "worker" ? ready : done);
  // The hub waits only 3 s for its worker to stop, which a busy machine outlasts.
  const isStopping = path === "cloud eval cancel" && result.stdout.includes('"status":"running"');
  return isStopping && triesLeft > 0 ? enter(shell, line, path, triesLeft - 1) : result;
}

/** Types the lines into one terminal. Each must succeed, and give what it is for. */
export async function follow(sandbox: Sandbox, lines: string[]) {
  const { shell, localize } = await sandbox.seat(lines.join("\n"));
  try {
    for (const line of lines) {
      const command = commandIn(line);
      const path = command && commandPathOf(command);
      const files = filesOf(line, shell.env);
      for (const file of files) rmSync(file, { force: true });
      // These need the embedded database to themselves, as the manual says.
      if (path?.startsWith("hub ")) await shell.close();

      const { code, stdout, stderr } = await enter(shell, localize(line), path);
      const told = `$ ${line}\n${stderr}${stdout.slice(0, 2000)}\n`;
      // These suites leave gaps, which is what `mutate` is there to find.
      expect(code, told).toBe(path === "mutate" && !line.includes("--dry-run") ? 1 : 0);

      const written = files.map((file) => readFileSync(file, "utf8"));
      expect(written, told).not.toContain("");
      // What a line keeps in a variable, the lines after it use.
      if (!command || line.includes("=$(")) continue;
      const reporter = /--reporter (\S+)/.exec(line)?.[1];
      const mode = / --(failed|dry-run)\b/.exec(line)?.[0];
      const wanted = DOCUMENTS[reporter] ?? GIVES[path + mode] ?? GIVES[path] ?? /^\{"/;
      expect([stdout, ...written].join(""), told).toMatch(wanted);
    }
  } finally {
    await shell.close();
  }
}
