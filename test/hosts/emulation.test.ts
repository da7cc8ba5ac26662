import { describe, expect, onTestFinished, test } from "vitest";
import { hostLines } from "../../src/report/host-words.js";
import { entry } from "../../src/report/schema/case.js";
import { dryRunSuiteFile, runSuiteFile } from "../../src/sdk/index.js";
import { scripted } from "../checks/doctor/support.js";
import { workspace } from "../support/command.js";
import { bench, obedient, obedientIn } from "../support/engine.js";
import { READ_ONLY, startMcpServer } from "../support/mcp-server.js";
import { answers, called, check, prompt, suite, testCase } from "../support/suite.js";

const SHELF = { type: "object", properties: { shelf: { type: "integer", minimum: 1 } } };
const TOOLS = [
  { name: "count", description: "Counts the jars.", inputSchema: SHELF, run: () => "4 jars", ...READ_ONLY },
  { name: "smash", description: "Breaks one." },
];
const SEARCH = 'ToolSearch {"query": "counting"}';
const namesIn = ({ tools }) => tools.map(({ name }) => name);
const one = (text, checks = [called("count")], more = {}, defaults = {}) =>
  suite([testCase("c", [prompt(text), ...checks], more)], defaults);

async function under(hostTemplateId, tools = TOOLS, script = obedientIn(hostTemplateId)) {
  const made = await bench(tools, script);
  const run = async (source, more = {}) => {
    const report = await made.run(source, { hostTemplateId, ...more });
    return { ...report, iteration: report.cases[0].iterations[0] };
  };
  return { ...made, run };
}

async function serverWith(instructions, resources = {}) {
  const server = await startMcpServer(TOOLS, resources, { instructions });
  onTestFinished(server.close);
  return server.servers;
}

describe("names", () => {
  test.each([
    ["claude-code", "mcp__jars__count"],
    ["codex", "mcp__jars__count"],
    ["gemini-cli", "mcp_jars_count"],
    ["opencode", "jars_count"],
  ])("%s has %s, and checks and the policy keep the real name", async (host, calledAs) => {
    const { run, server } = await under(host);
    const toolPolicy = { mode: "default", deny: ["smash"] };
    const { iteration } = await run(one("count; smash", undefined, {}, { toolPolicy }));
    expect(iteration.transcript[2]).toMatchObject({ kind: "call", toolName: "count", calledAs });
    expect(iteration.policyBlocks).toMatchObject([{ toolName: "smash", reason: "denyList" }]);
    expect(server.calls).toEqual([{ name: "count", args: {} }]);
  });

  test("the real name is unknown to the host", async () => {
    const { run, server } = await under("opencode", TOOLS, obedient);
    await run(one("count"));
    expect(server.calls).toEqual([]);
  });

  test("of two tools that the host names alike, the earlier is hidden and named", async () => {
    const { run, server } = await under("opencode", [{ name: "a.b" }, { name: "a_b" }]);
    const { warnings } = await run(one("a_b", [called("a_b")]));
    expect(server.calls).toMatchObject([{ name: "a_b" }]);
    expect(warnings.join()).toContain("same name as to another: a.b.");
  });

  test("a variant's wording goes under the host's, also where only a search shows it", async () => {
    const variants = [
      { name: "renamed", tools: { count: { name: "tally" } } },
      { name: "reworded", tools: { count: { description: "Weighs." } } },
    ];
    const { run, api, server } = await under("claude-code");
    await run(one('ToolSearch {"query": "tally weigh"}; tally'), { variants });
    const loaded = api.requests.filter(({ step }) => step === 1).map((view) => namesIn(view).slice(1).join());
    expect(loaded.sort()).toEqual(["", "mcp__jars__count", "mcp__jars__tally"]);
    expect(server.calls).toMatchObject([{ name: "count" }]);
  });
});

describe("a search", () => {
  test("loads what it finds, and is neither a call nor a step", async () => {
    const { run, api } = await under("claude-code");
    const checks = [check({ type: "firstToolWas", toolName: "count" }), answers("4 jars")];
    const { verdict, warnings, iteration } = await run(one(`${SEARCH}; count`, checks, { maxSteps: 2 }));
    expect({ verdict, warnings }).toEqual({ verdict: "passed", warnings: [] });
    expect(api.requests[0].system).toContain("mcp__jars__count\nmcp__jars__smash");
    expect(api.requests.map(namesIn).slice(0, 2)).toEqual([
      ["ToolSearch"],
      ["ToolSearch", "mcp__jars__count"],
    ]);
    expect(iteration.toolCalls).toEqual([{ toolName: "count", arguments: {} }]);
    expect(entry.parse(iteration.transcript[2])).toMatchObject({ kind: "host", found: ["count"] });
  });

  test("goes on under execute: false", async () => {
    const { run, server } = await under("claude-code");
    const { verdict } = await run(one(`${SEARCH}; count`, undefined, { execute: false }));
    expect([verdict, server.calls]).toEqual(["passed", []]);
  });

  test("that never ends meets the step limit", async () => {
    const { run, api } = await under("claude-code");
    await run(one(Array(20).fill(SEARCH).join("; "), undefined, { maxSteps: 2 }));
    expect(api.requests).toHaveLength(7);
  });

  test("that misses the tool is in the report", async () => {
    const { run } = await under("claude-code");
    const { verdict, warnings, iteration } = await run(one('ToolSearch {"query": "inventory"}'));
    expect(verdict).toBe("failed");
    expect(warnings.join()).toContain("did not always find those that a case needs: count.");
    expect(hostLines(iteration.transcript)).toEqual(['Searched for "inventory" and found no tool']);
  });

  test("in Codex starts from the server's name and 247 characters, and gives the rest", async () => {
    const { run, api } = await under("codex");
    const servers = await serverWith(`${"a".repeat(247)} ZEBRA`);
    await run(one('tool_search {"query": "shelf", "limit": 1}'), { servers });
    const [first, second] = api.requests;
    expect(first.system).toMatch(/\njars\n.*\na{247}$/s);
    expect(JSON.stringify(first.body)).not.toMatch(/ZEBRA|__count/);
    expect(second.results[0].text).toContain("ZEBRA");
    expect(JSON.stringify(second.tools.at(-1))).toContain('{"shelf":{"type":"integer"}}');
  });

  test("costs a reply in a dry run", async () => {
    const { options } = await bench(TOOLS);
    const calls = async (hostTemplateId) =>
      (await dryRunSuiteFile(one("count"), { ...options, hostTemplateId })).estimate.calls;
    expect([await calls("opencode"), await calls("codex")]).toEqual([2, 3]);
  });
});

test.each([
  ["gemini-cli", []],
  ["opencode", [{ name: "count", args: { shelf: "top" } }]],
])("%s with an argument of the wrong type sends %j", async (host, sent) => {
  const { run, server } = await under(host);
  await run(one('count {"shelf": "top"}'));
  expect(server.calls).toEqual(sent);
});

test("a cut result is cut for the model and the judge, and whole for checks", async () => {
  const text = `${"jar ".repeat(15_000)}QUINCE`;
  const script = (view) =>
    view.tools.length > 0 ? obedientIn("claude-code")(view) : { text: '{"score": 1, "reason": "Ok."}' };
  const { run, api } = await under("claude-code", [{ name: "count", run: () => text }], script);
  const checks = [
    check({ type: "toolResultContains", needle: "QUINCE" }),
    check({ type: "toolResultSizeUnder", maxBytes: 9000 }),
  ];
  const judge = { enabled: true, model: "anthropic/claude-haiku-4.5" };
  expect((await run(one("count", checks.slice(0, 1), {}, { judge }))).verdict).toBe("passed");
  expect(api.requests).toHaveLength(3);
  expect(JSON.stringify(api.requests.slice(1, 2).map(({ results }) => results))).not.toContain("QUINCE");
  expect(api.requests[2].prompt.split("\n").find((line) => line.includes('"toolCall"'))).toContain(
    "too long",
  );
  const { verdict, warnings, iteration } = await run(one("count", checks.slice(1)));
  expect(verdict).toBe("failed");
  expect(warnings.join()).toContain('cut a result of "count": the model was shown 2000 of its 60006');
  expect(hostLines(iteration.transcript).join()).toContain("the first 2,000 of its 60,006 characters");
});

describe("resource tools", () => {
  const READ = 'read_mcp_resource {"server": "jars", "uri": "jar://1"}';

  test("read from the server, and are no calls", async () => {
    const { run, api } = await under("opencode");
    const servers = await serverWith("", { "jar://1": "Quince" });
    const text = `list_mcp_resources; ${READ}; ${READ.replace("jars", "tins")}; ${READ.replace("1", "2")}`;
    const { verdict, iteration } = await run(one(text, [answers("Quince")], {}, { iterations: 3 }), {
      servers,
    });
    expect([verdict, iteration.toolCalls]).toEqual(["passed", []]);
    expect(api.requests.at(-1).results.map(({ isError }) => Boolean(isError))).toEqual([
      false,
      false,
      true,
      true,
    ]);
  });

  test("send nothing under execute: false", async () => {
    const { run } = await under("opencode");
    const { iteration } = await run(one(READ, undefined, { execute: false }));
    expect(iteration.transcript.at(-1)).toMatchObject({ kind: "host", outcome: { kind: "unsent" } });
  });

  test("are not offered for a server without resources", async () => {
    const { run, api } = await under("opencode");
    const initialize = ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "jars", version: "1" },
    });
    const { url } = await scripted({ initialize });
    await run(one("Hello.", [answers("Hello")]), { servers: { jars: { config: { url } } } });
    expect(namesIn(api.requests[0])).toEqual(["jars_count_jars"]);
  });

  test("are replayed with a search, and a change is a miss", async () => {
    const { run } = await under("codex");
    const resources = { "jar://1": "Quince" };
    const [servers, dir] = [await serverWith("", resources), workspace()];
    const source = one(`tool_search {"query": "count"}; count; ${READ}`, [
      called("count"),
      answers("Quince"),
    ]);
    await run(source, { servers, record: dir });
    const replay = () => runSuiteFile(source, { servers, replay: dir, hostTemplateId: "codex" });
    expect(await replay()).toMatchObject({ verdict: "passed", issues: [] });
    resources["jar://1"] = "Damson";
    expect((await replay()).issues[0].message).toMatch(/read_mcp_resource.*Quince.*Damson/);
  });
});
