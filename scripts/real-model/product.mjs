// The product as a user has it: packed, and installed in an empty folder beside the example server.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const commandIn = (folder) => join(folder, "node_modules/.bin/mcp-verdict");

/** Returns the command. It sees no key or login of this machine, only the `env` of each call. */
export function install(folder) {
  mkdirSync(folder);
  execFileSync("npm", ["pack", "--silent", "--pack-destination", folder]);
  const [tarball] = readdirSync(folder);
  writeFileSync(join(folder, "package.json"), "{}");
  execFileSync("npm", ["install", "--silent", "--no-audit", `./${tarball}`], { cwd: folder });
  cpSync(join(folder, "node_modules/mcp-verdict/examples/notes"), folder, { recursive: true });
  const notes = { command: "node", args: ["notes-server.mjs"] };
  writeFileSync(join(folder, ".mcp.json"), JSON.stringify({ mcpServers: { notes } }));

  return (args, env) =>
    new Promise((resolve, reject) => {
      const options = {
        cwd: folder,
        env: { PATH: process.env.PATH, HOME: folder, ...env },
        maxBuffer: 2 ** 26,
      };
      execFile(commandIn(folder), args, options, (error, stdout, stderr) => {
        if (stdout === "") return reject(new Error(`mcp-verdict ${args.join(" ")}\n${stderr}`));
        const output = JSON.parse(stdout);
        resolve({ exitCode: error?.code ?? 0, report: output.runs?.[0] ?? output });
      });
    });
}

export const iterationsOf = (report) => report.metadata.cases.flatMap(({ iterations }) => iterations);
export const entriesOf = (iteration, kind) => iteration.transcript.filter((entry) => entry.kind === kind);

const problemsOf = (report) => JSON.stringify(iterationsOf(report).map(({ error }) => error));

/** A weak model may fail a case, but every iteration must be graded, and the exit code must say how. */
export function assertMeasured({ exitCode, report }) {
  assert.equal(
    exitCode,
    { passed: 0, failed: 1 }[report.verdict],
    `${report.verdict}: ${problemsOf(report)}`,
  );
  const iterations = iterationsOf(report);
  assert.notEqual(iterations.length, 0);
  for (const { status, tokens } of iterations) {
    assert.equal(status, "completed", problemsOf(report));
    assert.ok(tokens.input > 0 && tokens.output > 0, "The report has no token counts.");
  }
  const passed = iterations.filter(({ taskVerdict }) => taskVerdict === "passed");
  return `${passed.length} of ${iterations.length} iterations passed`;
}

export function assertNotMeasured({ exitCode, report }, reason) {
  assert.equal(exitCode, 5, `The verdict is ${report.verdict}.`);
  assert.match(problemsOf(report), reason);
}

/** What a replay must repeat: all but times, call ids and cache counts. */
export function behaviourOf(report) {
  const iterations = iterationsOf(report).map(({ taskVerdict, scores, transcript }) => ({
    taskVerdict,
    scores,
    transcript: transcript.map(({ kind, text, finish, toolName, arguments: args, outcome }) => [
      ...[kind, text, finish],
      ...[toolName, args, outcome],
    ]),
  }));
  return { verdict: report.verdict, iterations };
}
