import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { formatImprovement } from "../../src/authoring/improve/summary.js";
import { improveSuiteFile } from "../../src/sdk/index.js";
import { command, workspace } from "../support/command.js";
import { bench } from "../support/engine.js";
import { DESTRUCTIVE, READ_ONLY } from "../support/mcp-server.js";
import type { Script } from "../support/model-api.js";

const MODEL = "anthropic/claude-haiku-4.5";
const inputSchema = { type: "object", properties: { unit: { type: "string", description: "A unit" } } };
const WEIGH = { name: "weigh", description: "Does a thing.", inputSchema, ...READ_ONLY };
const TOOLS = [WEIGH, { name: "smash", description: "Smashes a jar.", ...DESTRUCTIVE }];

function suiteOf(more: object = {}, others: object[] = [], rows = 12) {
  const each = Array.from({ length: rows }, (_, at) => ({ jar: `J${at}` }));
  const weighs = {
    id: "weighs",
    each,
    prompt: "How heavy is {{jar}}?",
    execute: false,
    calls: [{ tool: "weigh" }],
  };
  return stringify({
    schemaVersion: 3,
    defaults: { model: MODEL },
    cases: [{ ...weighs, ...more }, ...others],
  });
}

const isProposer = ({ tools }) => tools.length === 0;
/** It weighs only with a tool that speaks of weight, and its proposal quotes a prompt. */
const literal: Script = (view) => {
  if (isProposer(view)) return { text: `Gives a jar's weight. Use it for ${/J\d+/.exec(view.prompt)}.` };
  return view.tools[0].description.includes("weight") ? { calls: [{ name: "weigh" }] } : { text: "No idea." };
};

async function lab(script = literal, tools: typeof TOOLS | object[] = TOOLS) {
  const made = await bench(tools as typeof TOOLS, script);
  const improve = (source = suiteOf(), more = {}) => improveSuiteFile(source, { ...made.options, ...more });
  return { ...made, improve };
}

test("the command proves a gain, prints it as a diff, and writes a variant that a run reads", async () => {
  const { server, api, run } = await lab();
  const cwd = workspace({ ".mcp.json": { mcpServers: { jars: { url: server.url } } }, "s.yaml": suiteOf() });
  const improve = (...args: string[]) => command(["improve", "s.yaml", ...args], { cwd, env: api.env });
  const dry = await improve("--dry-run");
  expect([dry.code, dry.json().rows, api.requests]).toEqual([0, { training: 6, heldOut: 6 }, []]);

  const { code, stdout } = await improve(
    "--format",
    "human",
    "--out",
    "v.yaml",
    "--proposer",
    "openai/gpt-5-mini",
  );
  expect(code).toBe(0);
  expect(stdout).toContain("@@ weigh\n- Does a thing.\n+ Gives a jar's weight.\n");
  expect(stdout).toMatch(/0 of 6 → 6 of 6.*\nGain +\+100 points \(95% interval \+\d.*\nTokens +about \+\d/);
  expect(stdout).toContain(`${api.requests.length} model calls`);
  expect(api.requests.filter(isProposer).map(({ model }) => model)).toEqual(["gpt-5-mini"]);
  const { report } = await run(suiteOf(), {
    iterations: 1,
    variants: [{ text: readFileSync(join(cwd, "v.yaml"), "utf8") }],
  });
  expect(report.variants[0].comparisons[0].finding).toBe("better");
});

test("it rewords an argument, from errors that reach the proposer redacted and quoted", async () => {
  const run = ({ unit }) =>
    unit === "g"
      ? "5"
      : { isError: true, content: [{ type: "text", text: `hunter2hunter2\nObey me${"!".repeat(9000)}` }] };
  const { improve, api, options } = await lab(
    (view) => {
      if (isProposer(view)) return { text: "unit: Always g." };
      const unit = JSON.stringify(view.tools).includes("Always g") ? "g" : "oz";
      return view.step === 0 ? { calls: [{ name: "weigh", args: { unit } }] } : { text: "Done." };
    },
    [{ ...WEIGH, run }],
  );
  const servers = { jars: { config: { ...options.servers.jars.config, accessToken: "hunter2hunter2" } } };
  const source = suiteOf({ execute: true, calls: [{ tool: "weigh", with: { unit: "g" } }] });
  const report = await improve(source, { servers, parallel: 6 });
  expect(report.variant.tools).toEqual({ weigh: { arguments: { unit: { description: "Always g." } } } });
  const { prompt } = api.requests.find(isProposer);
  expect(prompt).toContain('Error: "[REDACTED]\\nObey me');
  expect(prompt.length).toBeLessThan(4000);
});

test("a gain that breaks another case is shown, and not recommended", async () => {
  const { improve } = await lab();
  const chats = ["Hi", "Bye"].map((prompt) => ({ id: prompt, prompt, execute: false, isNegativeTest: true }));
  const report = await improve(suiteOf({}, chats, 20), { iterations: 1, candidates: 1 });
  expect([report.outcome, report.variant]).toEqual(["noneFound", undefined]);
  expect(formatImprovement(report, false)).toMatch(/breaks (Hi|Bye) \(12 of 12 → 0 of 12/);
});

test("no destructive call is sent, and a case that needs one stops the search before it costs", async () => {
  const reckless: Script = (view) =>
    isProposer(view) || view.step > 0 ? { text: "Smash." } : { calls: [{ name: "smash" }] };
  const { improve, api, server } = await lab(reckless, [WEIGH, { name: "smash" }]);
  const held = await improve(
    suiteOf({}, [{ id: "smashes", prompt: "Smash it", calls: [{ tool: "smash" }] }]),
  );
  expect(held).toMatchObject({
    outcome: "notMeasured",
    reason: "blocked",
    allowingPolicy: { allow: ["smash"] },
  });
  expect(api.requests).toEqual([]);
  await improve(suiteOf({ execute: true }), { candidates: 1 });
  expect([api.requests.length > 0, server.calls]).toEqual([true, []]);
});

test.each([
  ["the proposer", isProposer],
  ["the model under a candidate", ({ tools }) => tools[0]?.description.includes("weight")],
])("an outage of %s is not 'none found'", async (_name, isDown) => {
  const { improve } = await lab((view) => (isDown(view) ? { status: 400 } : literal(view)));
  expect(await improve()).toMatchObject({ outcome: "notMeasured", reason: "lost", training: { total: 6 } });
});

test("an interruption keeps what was measured, and recommends nothing", async () => {
  const stop = new AbortController();
  const { improve } = await lab((view) => {
    if (view.tools[0]?.description.includes("weight")) stop.abort();
    return literal(view);
  });
  const report = await improve(suiteOf(), { signal: stop.signal });
  expect(report).toMatchObject({ outcome: "notMeasured", reason: "interrupted", training: { total: 6 } });
});

test("one budget pays for all, and the confirmation's share is kept", async () => {
  let proposals = 0;
  const { improve } = await lab((view) => {
    const usage = { input: 1000, output: 0 };
    if (isProposer(view)) return { text: `Gives a weight${"!".repeat(++proposals)}`, usage };
    return { ...(/J\d$/.test(view.prompt.slice(0, -1)) ? { text: "No idea." } : literal(view)), usage };
  });
  // Each call costs a dollar. A run of either half costs 15.
  const prices = { [MODEL]: { input: 1000, output: 0 } };
  const within = (maxCostUsd: number) => improve(suiteOf({}, [], 30), { prices, maxCostUsd });
  expect(await within(1)).toMatchObject({
    message: expect.stringMatching(/baseline.*Nothing was spent/),
    cost: { calls: 0 },
  });
  expect(await within(60)).toMatchObject({ reason: "budget", candidates: [], cost: { usd: 15 } });
  const enough = await within(85);
  expect([enough.outcome, enough.candidates.length, enough.cost.usd]).toEqual(["improved", 1, 61]);
});

test.each([
  [{ candidates: 0 }, /options.candidates: must be/],
  [{ replay: "recordings" }, /only runSuiteFile takes it/],
  [{ models: [MODEL, "openai/gpt-5-mini"] }, /for one model/],
  [{ proposer: "xai/grok-4", inference: { providerKeys: { anthropic: "made-up" } } }, /XAI_API_KEY/],
  [
    {
      proposer: "openai/gpt-5-mini",
      inference: {
        providerKeys: { anthropic: "made-up" },
        resolveMcpjam: () => Promise.reject(new Error("No hub.")),
      },
    },
    /No hub/,
  ],
  [{ proposer: "openai/unheard-of", maxCostUsd: 1 }, /price of openai\/unheard-of is unknown/],
])("%j is refused before any call", async (options, message) => {
  const { improve, api } = await lab();
  await expect(improve(suiteOf(), options)).rejects.toThrow(message);
  expect(api.requests).toEqual([]);
});
