import { execFile } from "node:child_process";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { command, ROOT, startCommand, stateFolder, workspace } from "../support/command.js";
import { obedient } from "../support/engine.js";
import { startMcpServer, type TestTool } from "../support/mcp-server.js";
import { type Script, startModelApi } from "../support/model-api.js";
import { NODE_FLAGS } from "../support/node-flags.js";
import { answers, called, prompt, suite, testCase } from "../support/suite.js";

export const passing = testCase("c_pass", [prompt("count"), called("count"), answers("4 jars")]);
export const failing = testCase("c_fail", [prompt("count"), answers("5 jars")]);
export const COUNT: TestTool = { name: "count", run: () => "4 jars", annotations: { readOnlyHint: true } };
export const SHAKY = join(import.meta.dirname, "shaky-server.mjs");

interface Project {
  /** Beside `pass.yaml`, `fail.yaml` and a `.mcp.json` that binds `jars` to the server of `tools`. */
  files?: Record<string, unknown>;
  tools?: TestTool[];
  script?: Script;
  /** Another config entry for `jars`. */
  entry?: Record<string, unknown>;
}

/** A user's folder, with a server and a model. Arguments given as one string are split at spaces. */
export async function project({ files, tools = [COUNT], script = obedient, entry }: Project = {}) {
  const [server, api] = await Promise.all([startMcpServer(tools), startModelApi(script)]);
  onTestFinished(async () => void (await Promise.all([server.close(), api.close()])));
  const cwd = workspace({
    ".mcp.json": { mcpServers: { jars: entry ?? { url: server.url } } },
    "pass.yaml": suite([passing]),
    "fail.yaml": suite([passing, failing]),
    ...files,
  });
  const split = (args: string | string[]) => (typeof args === "string" ? args.split(" ") : args);
  const options = (env = {}, input = "") => ({ cwd, env: { ...api.env, ...env }, input });
  return {
    server,
    api,
    cwd,
    run: (args, env?, input?) => command(split(args), options(env, input)),
    start: (args) => startCommand(split(args), options()),
    sh: (line: string, env = {}) => shell(line, cwd, { ...api.env, ...env }),
    read: (name: string) => readFileSync(join(cwd, name), "utf8"),
    write: (name: string, text: string) => writeFileSync(join(cwd, name), text),
    has: (name: string) => existsSync(join(cwd, name)),
  };
}

/** Runs `line` in a shell that has the built command on its PATH. */
export function shell(line: string, cwd: string, env = {}) {
  const bin = workspace({
    "mcp-verdict": `#!/bin/sh\nexec "${process.execPath}" ${NODE_FLAGS.join(" ")} "${join(ROOT, "dist/cli.js")}" "$@"\n`,
  });
  chmodSync(join(bin, "mcp-verdict"), 0o755);
  const options = {
    cwd,
    env: { PATH: bin + delimiter + process.env.PATH, XDG_STATE_HOME: stateFolder(cwd), ...env },
    maxBuffer: 2 ** 26,
  };
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile("sh", ["-c", line], options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

/** A config entry for the stdio server that misbehaves as `options` say. */
export function shaky(options = {}) {
  return { command: process.execPath, args: [SHAKY, JSON.stringify(options)] };
}

export function expectExit(result: { code: unknown; stdout: string; stderr: string }, code: number) {
  expect(result.code, `${result.stderr}\n${result.stdout.slice(0, 3000)}`).toBe(code);
}

export const iterationsOf = (report) => report.metadata.cases.flatMap(({ iterations }) => iterations);
export const issuesOf = (report) => report.metadata.issues.map(({ code }) => code);
export const verdictsOf = (report) =>
  Object.fromEntries(report.cases.map(({ id, details }) => [id, details.verdict]));
