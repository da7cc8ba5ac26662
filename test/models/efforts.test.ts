import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { checkOptions } from "../../src/engine/plan/check-options.js";
import { EvalTest, HostRunner } from "../../src/sdk/index.js";
import { bench } from "../support/engine.js";
import { startModelApi } from "../support/model-api.js";
import { MODELS, openModel } from "./harness.js";

const hello = () => ({ text: "Hello." });

test.each([
  ["anthropic/claude-sonnet-4.6", "low", '"output_config":{"effort":"low"}'],
  [MODELS.openai, "minimal", '"reasoning":{"effort":"minimal"}'],
  ["openai/qwen3", "high", '"reasoning_effort":"high"'],
  [MODELS.google, "low", '"thinkingConfig":{"thinkingLevel":"low"}'],
  ["google/gemini-2.5-flash", "none", '"thinkingConfig":{"thinkingBudget":0}'],
  [MODELS.deepseek, "max", '"reasoning_effort":"max"'],
  [MODELS.deepseek, "none", '"thinking":{"type":"disabled"}'],
  [MODELS.mistral, "high", '"reasoning_effort":"high"'],
  [MODELS.openrouter, "low", '"reasoning":{"effort":"low"}'],
  [MODELS.xai, "low", '"reasoning":{"effort":"low"}'],
  [MODELS.ollama, "none", '"think":false'],
])("%s is told %s", async (model, reasoningEffort, field) => {
  const { api, ask, warnings } = await openModel(model, hello, { reasoningEffort });
  await ask();
  expect(JSON.stringify(api.requests[0]?.body)).toContain(field);
  expect(warnings()).toBe("");
});

test("a level that the API lacks is reported", async () => {
  const { api, ask, warnings } = await openModel(MODELS.mistral, hello, { reasoningEffort: "low" });
  await ask();
  expect(api.requests[0]?.body).not.toHaveProperty("reasoning_effort");
  expect(warnings()).toContain('did not get the reasoning effort "low": its API has only none, high.');
});

test("a model that refuses the effort goes on without it, which is reported", async () => {
  const refusal = {
    status: 400,
    body: { error: { message: "This model does not support the effort parameter." } },
  };
  const script = ({ body }) => (body.output_config ? refusal : hello());
  const { api, ask, warnings } = await openModel(MODELS.anthropic, script, { reasoningEffort: "low" });
  expect([await ask(), await ask()]).toMatchObject([{ reply: hello() }, { reply: hello() }]);
  expect(api.requests).toHaveLength(3);
  expect(warnings()).toContain('refused the reasoning effort "low"');
});

test("the option replaces the suite's effort, and a recording holds to it", async () => {
  const { api, server, run } = await bench([{ name: "get" }], hello);
  const dir = mkdtempSync(join(tmpdir(), "efforts-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const suite = JSON.stringify({
    schemaVersion: "2",
    mode: "agentWorkflow",
    reportingMode: "standard",
    suite: { id: "s", name: "S" },
    target: { servers: Object.keys(server.servers).map((name) => ({ name })) },
    defaults: { model: MODELS.openai, iterations: 1, passThreshold: 1, validity: {}, reasoningEffort: "low" },
    cases: [{ id: "c", title: "C", steps: [{ id: "p", kind: "prompt", prompt: "Hello" }] }],
  });
  await run(suite);
  const report = await run(suite, { reasoningEffort: "high", record: dir });
  expect(api.requests.map(({ body }) => body.reasoning.effort)).toEqual(["low", "high"]);
  expect(JSON.stringify(report)).toContain('"reasoningEffort":"high"');
  const replayed = await run(suite, { reasoningEffort: "high", replay: dir });
  expect(replayed.verdict).toBe("passed");
  await expect(run(suite, { replay: dir })).rejects.toThrow("effort-low");
  expect(api.requests).toHaveLength(2);
});

test("a HostRunner has an effort, and its recording holds to it", async () => {
  const api = await startModelApi(hello);
  const dir = mkdtempSync(join(tmpdir(), "efforts-"));
  onTestFinished(() => api.close().then(() => rmSync(dir, { recursive: true })));
  const { providerKeys, baseUrls } = api.inference;
  const runner = new HostRunner({ model: MODELS.openai, tools: [], apiKey: providerKeys.openai, baseUrls });
  const greets = new EvalTest({
    name: "greets",
    test: async (each) => (await each.run("Hi")).text === "Hello.",
  });
  const run = (reasoningEffort, options) =>
    greets.run(runner.withOptions({ reasoningEffort }), { iterations: 1, ...options });
  await run("low", { record: dir });
  expect(api.requests.map(({ body }) => body.reasoning.effort)).toEqual(["low"]);
  expect((await run("low", { replay: dir })).successes).toBe(1);
  expect(JSON.stringify(await run("high", { replay: dir }).catch(String))).toContain("was low, now high");
});

test("an agent takes no effort", () => {
  const options = { agents: ["codex"], reasoningEffort: "low" };
  expect(() => checkOptions(options, "command")).toThrow("--reasoning-effort");
});
