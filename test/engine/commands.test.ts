import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { bench } from "../support/engine.js";
import { prompt, suite, testCase } from "../support/suite.js";
import { tracker } from "../support/tracker.js";

const HOSTILE = "$(touch pwned); `id` 'a\"";

async function runOne(more, options = {}) {
  const dir = mkdtempSync(join(tmpdir(), "commands-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const { run, server } = await bench(tracker({ keyOf: () => HOSTILE }).tools);
  const source = suite([testCase("a", [prompt("Hello")], more)]);
  const result = await run(source, { file: join(dir, "suite.yaml"), allowCode: true, ...options });
  const read = (name: string) => readFileSync(join(dir, name), "utf8");
  return { ...result, iteration: result.cases[0].iterations[0], read, server };
}

test("commands are refused without allowCode, each by its line", async () => {
  const refused = runOne({ setup: [{ run: "true" }], teardown: [{ run: "true" }] }, { allowCode: undefined });
  await expect(refused).rejects.toMatchObject({
    code: "CODE_NOT_ALLOWED",
    message: expect.stringMatching(/allowCode.*setup\[0\] runs a command \(line \d+\).*teardown\[0\]/s),
  });
});

test("a saved name in a command line is refused, and other braces are the command's own", async () => {
  const withLine = (run) => runOne({ setup: [{ tool: "file", save: { key: "/issue/key" } }, { run }] });
  await expect(withLine("echo {{key}}")).rejects.toThrow('Write "$MCP_VERDICT_VALUE_KEY"');
  expect((await withLine("echo {{.metadata.name}}")).verdict).toBe("passed");
});

test("a command starts in the suite's folder, with values as variables and no model key", async () => {
  vi.stubEnv("OPENAI_API_KEY", "made-up-key");
  onTestFinished(() => void vi.unstubAllEnvs());
  const run =
    'printf "%s|%s|%s\\n" "$MCP_VERDICT_VALUE_ISSUE_KEY" "$OPENAI_API_KEY" "$MCP_VERDICT_ITERATION" >> seen';
  const setup = [{ tool: "file", save: { "issue-key": "/issue/key" } }, { run }];
  const { verdict, read } = await runOne({ setup }, { iterations: 2 });
  expect([verdict, read("seen")]).toEqual(["passed", `${HOSTILE}||1\n${HOSTILE}||2\n`]);
});

test.each([
  ["verify", { run: "true" }, "passed", "exited with status 0"],
  [
    "verify",
    { run: "echo password=hunter2hunter2 refused; exit 3" },
    "failed",
    '"actual":"password=[REDACTED] refused"',
  ],
  ["verify", { run: "test -e once || ! touch once", within: 20_000 }, "passed", '"tries":2'],
  ["verify", { run: "sleep 30", timeout: 30 }, "inconclusive", "did not finish within 30 ms"],
  ["setup", { run: "echo No cluster; false" }, "inconclusive", "status 1. Received: No cluster"],
  ["verify", { run: `echo '{"n": 2}'; echo Warning >&2`, result: { n: 2 } }, "passed", "status 0"],
  ["verify", { run: "echo Pending", result: "Running" }, "failed", "The command's output does not match."],
  [
    "verify",
    { run: "echo password=hunter2hunter2", result: { $contains: "hunter" } },
    "passed",
    "[REDACTED]",
  ],
  ["verify", { run: "yes | head -c 1000001", result: "y" }, "inconclusive", "Have it print less."],
  ["verify", { run: "yes | head -c 1000001" }, "passed", "status 0"],
  ["verify", { run: "grep -qx Hello." }, "passed", "status 0"],
  ["verify", { run: "grep -q Goodbye" }, "failed", "status 1"],
  ["setup", { run: "echo none", save: { id: "/id" } }, "inconclusive", "output has no value to save"],
  ["setup", { run: "false", optional: true }, "passed", "exited with status 1"],
])("%s with %j is %s", async (phase, step, verdict, words) => {
  const result = await runOne({ [phase]: [step] });
  expect(result.verdict).toBe(verdict);
  expect(JSON.stringify(result.iteration)).toContain(words);
  expect(JSON.stringify(result.report)).not.toContain("hunter2hunter2");
});

test("what a command prints can be saved for a later one", async () => {
  const { verdict, iteration, read } = await runOne({
    setup: [{ run: "echo kind-7", save: { cluster: "" } }],
    teardown: [{ run: 'printf %s "$MCP_VERDICT_VALUE_CLUSTER" > seen' }],
  });
  expect([verdict, iteration.error, read("seen")]).toEqual(["passed", undefined, "kind-7"]);
});
