import { execFile } from "node:child_process";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readArtifact } from "../../src/cloud/artifacts/read.js";
import { ROOT, workspace } from "../support/command.js";
import { DOWN, provider } from "./support.js";

/** A project outside the checkout that has the built package, Vitest and the examples. */
function project(files = {}) {
  const manifest = readFileSync(join(ROOT, "package.json"), "utf8");
  const cwd = workspace({
    "package.json": { type: "module" },
    "node_modules/mcp-verdict/package.json": manifest,
    ...files,
  });
  cpSync(join(ROOT, "dist"), join(cwd, "node_modules/mcp-verdict/dist"), { recursive: true });
  cpSync(join(ROOT, "examples"), join(cwd, "examples"), { recursive: true });
  for (const name of ["vitest", "@types", "ai"])
    symlinkSync(join(ROOT, "node_modules", name), join(cwd, "node_modules", name));
  return cwd;
}

const node = (cwd, env, ...args) =>
  new Promise((resolve) => {
    execFile(
      process.execPath,
      args,
      { cwd, env: { PATH: process.env.PATH, ...env } },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });

function diligent({ prompt, prompts, results }) {
  if (prompt.startsWith("RUBRIC")) return { text: '{"score":1}' };
  if (prompts.length > 1 || !prompt.includes("note 7")) return { text: "The coffee." };
  return results[0] ? { text: results[0].text } : { calls: [{ name: "read_note", args: { id: 7 } }] };
}

test("the scripts run with plain Node and exit by themselves, and an outage is no pass", async () => {
  let script = diligent;
  const [cwd, { env }] = [project(), await provider((view) => script(view))];
  const run = (name) => node(cwd, env, `examples/library/${name}.mjs`);
  expect(await run("eval-suite")).toEqual({ code: 0, stdout: "Accuracy 1, recall 1\n", stderr: "" });
  expect(await run("scorers")).toEqual({ code: 0, stdout: "No failures.\n", stderr: "" });
  expect((await run("eval-report")).stdout).toContain("5/5 passed, needs 80%");
  script = () => DOWN;
  expect((await run("eval-report")).stdout).toContain("PASSED (replayed)");
  expect(await run("eval-suite")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Gate: incomplete"),
  });
});

const MORE = `
import { EvalTest, HostRunner, PromptResult } from "mcp-verdict";
import { describeSuiteFile, testEval } from "mcp-verdict/vitest";
import "./notes.test.ts";

const test = (name, passes) => new EvalTest({ name, test: (executor) => executor.run("Hi").then(() => passes) });
const run = { iterations: 2 };
testEval(test("fails", false), { run, executor: HostRunner.mock(() => PromptResult.from({})) });
testEval(test("is within its threshold", false), { run: { ...run, passThreshold: 0 }, executor: HostRunner.mock(() => PromptResult.from({})) });
testEval(test("is down", true), { run, executor: HostRunner.mock(() => PromptResult.error("Down")), gate: { minimumPassRate: 0 } });
describeSuiteFile("examples/notes/notes.yaml", { caseIds: ["c_searches_first"] });
describeSuiteFile("examples/notes/notes.yaml", { caseIds: ["c_writes_a_note", "c_small_talk"] });
describeSuiteFile("pooled.yaml");
`;

const POOLED = `schemaVersion: 3
defaults: { model: anthropic/claude-haiku-4.5, iterations: 1, minPassRate: 1, passThreshold: 0 }
cases:
  - { title: tolerated, prompt: Good morning!, answer: never said }
  - { title: known, prompt: Good morning!, answer: never said, passThreshold: 1, knownFailure: true }
`;

test("under Vitest, only what was measured and passed is green", async () => {
  const mcpServers = { notes: { command: "node", args: ["examples/notes/notes-server.mjs"] } };
  const cwd = project({
    "examples/vitest/more.test.ts": MORE,
    "pooled.yaml": POOLED,
    ".mcp.json": { mcpServers },
  });
  const { env } = await provider((view) => (view.prompt.includes("ferns") ? DOWN : diligent(view)));
  const args = ["run", "more", "--config", "examples/vitest/vitest.config.ts", "--reporter=json"];
  const files = [
    "--reporter=junit",
    `--outputFile.json=${cwd}/out.json`,
    `--outputFile.junit=${cwd}/out.xml`,
  ];
  await node(cwd, env, "node_modules/vitest/vitest.mjs", ...args, ...files);
  const [json, xml] = ["out.json", "out.xml"].map((name) => readFileSync(join(cwd, name), "utf8"));
  const results = JSON.parse(json).testResults[0].assertionResults;
  const unmeasured = expect.stringContaining("Too little was measured");
  expect(results.map(({ title, status, failureMessages }) => [title, failureMessages[0] ?? status])).toEqual([
    ["reads a note", "passed"],
    ["eval gate", "passed"],
    ["What does note 7 say?", "passed"],
    ["Good morning!", "passed"],
    ["fails", expect.stringContaining("2 of 2 iterations failed")],
    ["is within its threshold", "passed"],
    ["is down", unmeasured],
    ["eval gate", expect.stringContaining("Gate: incomplete")],
    ["searches when it is given no id", expect.stringContaining("search_notes")],
    ["writes a note without deleting any", unmeasured],
    ["Good morning!", unmeasured],
    ["tolerated", "passed"],
    ["known", "skipped"],
    ["pass rate", expect.stringContaining("0/1 passed, needs 100%")],
  ]);

  // Uploaded, the outages are still no failures.
  for (const tests of [
    await readArtifact(json, "vitest-json", ""),
    await readArtifact(xml, "junit-xml", ""),
  ]) {
    const red = tests.filter(({ passed }) => !passed).map(({ metadata }) => metadata?.unmeasured ?? "failed");
    expect(red).toEqual(["failed", "setup", "setup", "failed", "setup", "setup", "skipped", "failed"]);
  }
});

test("each subpath has its types under moduleResolution node10 too, which does not read exports", () => {
  const { exports, typesVersions } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const subpaths = Object.keys(exports).filter((path) => path !== "." && exports[path].types);
  expect(Object.entries(typesVersions["*"])).toEqual(
    subpaths.map((path) => [path.slice(2), [exports[path].types]]),
  );
});

const CONSUMER = `
import { HostRunner, type Predicate } from "mcp-verdict";
import { evaluateToolCalls } from "mcp-verdict/matchers";
import { evaluatePredicate } from "mcp-verdict/predicates";
import type { EvalSuitePlan } from "mcp-verdict/vitest";
import type { CoreMessage, EvalTest, IterationResult, MCPClientManager, TokenUsage } from "mcp-verdict";

export const details = (test: EvalTest): IterationResult[] => test.getAllIterations();
export const facts = ({ prompts }: IterationResult): [CoreMessage[], TokenUsage] => [prompts[0].getMessages(), prompts[0].getUsage()];
export const read = async (manager: MCPClientManager): Promise<unknown[]> => [
  (await manager.readResource("a", { uri: "a://b" })).contents[0].uri.length,
  (await manager.getPrompt("a", { name: "b" })).messages[0].content.type,
  await manager.executeTool("a", "b", {}, { retry: { retries: 1, retryDelayMs: 1 } }),
];
export const plan: EvalSuitePlan = { cases: [] };
const predicate: Predicate = { type: "noToolErrors" };
const add = { execute: ({ a }: { a: number }) => a + 1 };
// @ts-expect-error The types are real.
export const wrong = () => new HostRunner({ tools: { add }, model: 1 });
export const right = () => new HostRunner({ tools: { add }, model: "openai/gpt-5-mini" });
console.log(evaluateToolCalls([], []).passed, evaluatePredicate({ toolCalls: [] }, predicate).passed);
`;

const WITH_AI = `
import { stepCountIs, type ToolSet } from "ai";
import { HostRunner, MCPClientManager } from "mcp-verdict";

const tools: ToolSet = await new MCPClientManager().getToolsForAiSdk();
await new HostRunner({ tools, model: "openai/gpt-5-mini" }).run("Hi", { stopWhen: stepCountIs(2) });
`;

test("the examples and the subpaths compile for a strict consumer", async () => {
  const compilerOptions = {
    strict: true,
    checkJs: true,
    module: "NodeNext",
    target: "ES2022",
    lib: ["ES2022"],
    types: ["node"],
    outDir: "out",
    rootDir: ".",
  };
  const cwd = project({
    "consumer.ts": CONSUMER,
    "with-ai.ts": WITH_AI,
    "tsconfig.json": { compilerOptions, include: ["consumer.ts", "examples/library"] },
    "vitest.json": {
      compilerOptions: { ...compilerOptions, skipLibCheck: true },
      include: ["examples/vitest/*.test.ts", "with-ai.ts"],
    },
  });
  for (const config of ["tsconfig.json", "vitest.json"])
    expect(await node(cwd, {}, join(ROOT, "node_modules/typescript/bin/tsc"), "-p", config)).toMatchObject({
      stdout: "",
      code: 0,
    });
  expect((await node(cwd, {}, "out/consumer.js")).stdout).toBe("false true\n");
});
