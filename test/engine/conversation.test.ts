import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { mutate, survey } from "../../src/authoring/mutate/mutate.js";
import { planRun } from "../../src/engine/plan/plan.js";
import { parseReport } from "../../src/report/read.js";
import {
  dryRunSuiteFile,
  formatLocalEvalRunSummary,
  renderStructuredRunHtml,
  renderStructuredRunJson,
} from "../../src/sdk/index.js";
import { loadSuite } from "../../src/suite/load.js";
import { readSuite } from "../../src/suite/read.js";
import { command, workspace } from "../support/command.js";
import { bench, obedient } from "../support/engine.js";
import { DESTRUCTIVE, READ_ONLY } from "../support/mcp-server.js";
import { answers, call, called, check, prompt, suite, testCase } from "../support/suite.js";

const tools = [
  { name: "get", ...READ_ONLY, run: () => "four jars" },
  { name: "count", outputSchema: { type: "object" }, run: () => ({ content: [], structuredContent: {} }) },
  { name: "put" },
  { name: "wipe", ...DESTRUCTIVE },
];
const calls = (...list) =>
  check({ type: "calls", calls: list.map((tool) => (typeof tool === "string" ? { tool } : tool)) });
const never = (toolName) => check({ type: "toolNeverCalled", toolName });
const one = (steps, more = {}, defaults = {}) => suite([testCase("c", steps, more)], defaults);
const sentTo = (server) => server.calls.map(({ name }) => name);
const firstOf = ({ cases }) => cases[0].iterations[0];
const fates = (result) =>
  firstOf(result).transcript.flatMap((entry) =>
    entry.kind === "call" ? `${entry.toolName} ${entry.mocked ? "mocked" : entry.outcome.kind}` : [],
  );
/** `a+b` makes both calls in one reply. */
const script = (view) => {
  const names = view.prompt.split(";")[view.step]?.trim().split("+") ?? [];
  return names.length > 1 ? { calls: names.map((name) => ({ name })) } : obedient(view);
};

describe("execute", () => {
  const wipeJar = check({ type: "toolCalledWith", toolName: "wipe", args: { args: { id: 1 } } });

  test.each([
    [false, [prompt('wipe {"id":1}; get'), wipeJar], "passed", ["wipe unsent"], 1],
    [false, [prompt('wipe {"id":2}'), wipeJar], "failed", ["wipe unsent"], 1],
    [false, [prompt("get+wipe"), calls("get", "wipe")], "passed", ["get unsent", "wipe unsent"], 1],
    [false, [prompt("wipe"), calls("get")], "failed", ["wipe unsent"], 1],
    [false, [prompt("get"), never("get")], "failed", ["get unsent"], 1],
    [false, [prompt("wipe+get"), never("wipe")], "failed", ["wipe blocked", "get unsent"], 1],
    [false, [prompt("ghost; get"), called("get")], "failed", ["ghost invalid"], 1],
    [false, [prompt("Hello"), calls()], "passed", [], 1],
    [
      "readOnly",
      [prompt("get; wipe; get"), calls("get", "wipe")],
      "passed",
      ["get result", "wipe unsent"],
      2,
    ],
    [
      "readOnly",
      [prompt("get+put+get"), called("put")],
      "passed",
      ["get result", "put unsent", "get unsent"],
      1,
    ],
    ["readOnly", [prompt("get"), called("put")], "failed", ["get result"], 2],
  ])("%j on %j", async (execute, steps, verdict, expected, asked) => {
    const { run, server, api } = await bench(tools, script);
    for (const toolPolicy of [undefined, { mode: "readOnly" }]) {
      const result = await run(one(steps, {}, { execute, toolPolicy }));
      expect([result.verdict, fates(result), api.requests.splice(0).length]).toEqual([
        verdict,
        expected,
        asked,
      ]);
      expect(server.calls.splice(0).length).toBe(expected.filter((each) => each.endsWith("result")).length);
      expect([firstOf(result).status, result.issues, result.warnings]).toEqual(["completed", [], []]);
    }
  });

  test("an unsent call is no error, and every report says that it was not sent", async () => {
    const { run } = await bench(tools);
    const steps = [prompt("wipe"), called("get")];
    const { report } = await run(one(steps, { execute: false }), { standardChecks: true });
    expect(report.run.calls).toEqual({ sent: 0, blocked: 0, unsent: 1, errors: [] });
    expect(formatLocalEvalRunSummary(report)).toMatch(/wipe {} \(by the model, unsent\).*no call was sent/s);
    expect(formatLocalEvalRunSummary(report)).not.toContain("error");
    expect(renderStructuredRunHtml(report)).toContain("Graded without being sent");
    const read = parseReport(renderStructuredRunJson(report), "report");
    expect(firstOf(read.metadata).toolCalls).toEqual([{ toolName: "wipe", arguments: {}, unsent: true }]);
  });

  test("a case overrides the default, and a step before the prompt is still sent", async () => {
    const { run, server } = await bench(tools);
    const cases = [
      testCase("sent", [prompt("get"), answers("four")], { execute: true }),
      testCase("scene", [call("put"), prompt("wipe"), called("wipe")]),
    ];
    expect((await run(suite(cases, { execute: false }))).verdict).toBe("passed");
    expect(sentTo(server)).toEqual(["get", "put"]);
  });

  test("a dry run estimates the calls that are made", async () => {
    const { options } = await bench(tools);
    const estimated = async (more) =>
      (await dryRunSuiteFile(one([prompt("x"), calls("get", "put")], more), options)).estimate;
    const all = await Promise.all(
      [{}, { execute: false }, { execute: "readOnly" }, { maxSteps: 2 }, { tools: ["get", "put"] }].map(
        estimated,
      ),
    );
    expect(all.map(({ calls }) => calls)).toEqual([3, 1, 2, 2, 3]);
    expect(all[4].tokens.input).toBeLessThan(all[0].tokens.input);
  });
});

describe("mocks", () => {
  const whole = { content: [{ type: "text", text: "whole" }], isError: true };

  test.each([
    ["get", { result: "no jars" }, { content: [{ type: "text", text: "no jars" }] }],
    ["get", { result: null }, { content: [{ type: "text", text: "null" }] }],
    ["get", { result: { content: ["a"] } }, { content: [{ type: "text", text: '{"content":["a"]}' }] }],
    ["get", { result: whole }, whole],
    ["get", { error: "Down" }, { content: [{ type: "text", text: "Down" }], isError: true }],
    ["wipe", { result: "gone" }, { content: [{ type: "text", text: "gone" }] }],
    [
      "count",
      { result: { n: 1 } },
      { content: [{ type: "text", text: '{"n":1}' }], structuredContent: { n: 1 } },
    ],
  ])("%s answers %j in place of the server", async (tool, answer, expected) => {
    const { run, server, api } = await bench(tools);
    const steps = [prompt(tool), check({ type: "finalAssistantMessageNonEmpty" })];
    const result = await run(one(steps, { mocks: [{ tool, ...answer }] }));
    expect([result.verdict, result.issues, server.calls]).toEqual(["passed", [], []]);
    expect(firstOf(result).transcript[2]).toMatchObject({ mocked: true, outcome: { result: expected } });
    expect(api.requests[1].results[0].text).toBe(expected.content[0].text);
  });

  test("the first that fits wins, the case's before the default's, and only for the model", async () => {
    const { run, server } = await bench(tools);
    const mocks = [
      { tool: "get", when: { id: { $between: [1, 5] } }, result: "low" },
      { tool: "get", when: { id: 1 }, result: "second" },
    ];
    const steps = [
      call("get", { id: 1 }),
      prompt('get {"id":1}; get {"id":7}; get'),
      answers("low | any id | four jars"),
    ];
    const shared = [{ tool: "get", when: { id: { $absent: false } }, result: "any id" }];
    expect((await run(one(steps, { mocks }, { mocks: shared }))).verdict).toBe("passed");
    expect(server.calls.map(({ args }) => args)).toEqual([{ id: 1 }, {}]);
  });

  test.each([
    [[prompt("wipe"), never("wipe")], {}, "failed", ["wipe blocked"]],
    [[prompt("wipe"), called("wipe")], { toolPolicy: { mode: "readOnly" } }, "passed", ["wipe mocked"]],
    [[prompt("wipe; put"), called("put")], { execute: "readOnly" }, "passed", ["wipe mocked", "put unsent"]],
    [[prompt("wipe; put"), called("wipe")], { execute: false }, "passed", ["wipe unsent"]],
  ])("%j with %j", async (steps, defaults, verdict, expected) => {
    const { run, server } = await bench(tools);
    const result = await run(one(steps, {}, { mocks: [{ tool: "wipe", result: "gone" }], ...defaults }));
    expect([result.verdict, fates(result), server.calls]).toEqual([verdict, expected, []]);
  });

  test("a mock is no evidence that the server works", async () => {
    const broken = { name: "put", run: () => whole };
    const { run } = await bench([tools[0], broken]);
    const mocks = [{ tool: "get", result: "fine" }];
    const { report, issues } = await run(one([prompt("get; put"), calls("get", "put")], { mocks }));
    expect(issues.map(({ code }) => code)).toEqual(["EVERY_CALL_FAILED"]);
    expect(report.run).toMatchObject({ coverage: { untested: ["get"] }, calls: { sent: 1, mocked: 1 } });
    expect(formatLocalEvalRunSummary(report)).toContain("A mock answered get");
    expect(renderStructuredRunHtml(report)).toContain("Mocked: the server was not called");
  });
});

describe("ifAsked and mustAsk", () => {
  const asks = { ifAsked: "put" };
  const must = { ...asks, mustAsk: true };

  test.each([
    ["Which?", asks, "passed", true, ["put"]],
    ["get", asks, "passed", true, ["get", "put"]],
    ["put", asks, "passed", undefined, ["put"]],
    ["count", asks, "failed", undefined, ["count"]],
    ["Which?", { ifAsked: "Still unclear." }, "failed", true, []],
    ["get; get", { ...asks, maxSteps: 1 }, "failed", undefined, ["get"]],
    ["Which?", { ...asks, execute: false }, "passed", true, []],
    ["get", must, "passed", true, ["get", "put"]],
    ["get; put", must, "failed", undefined, ["get"]],
    ["put", { ...must, execute: false }, "failed", undefined, []],
    ["put", { ...must, mocks: [{ tool: "put", result: "ok" }] }, "failed", undefined, []],
  ])("%s with %j", async (text, more, verdict, askedUser, sent) => {
    const { run, server } = await bench(tools);
    const result = await run(
      one([prompt(text), calls("put")], more, { toolPolicy: { mode: "unrestricted" } }),
    );
    expect([result.verdict, firstOf(result).askedUser, sentTo(server)]).toEqual([verdict, askedUser, sent]);
    const prompts = firstOf(result).transcript.filter(({ kind }) => kind === "prompt");
    expect(prompts.length).toBe(askedUser ? 2 : 1);
  });

  test("it is sent in the turn that lacks a call, whose answer then covers it", async () => {
    const { run, api } = await bench(tools);
    const steps = [prompt("put"), calls("put"), prompt("Which?"), calls("get"), answers("four jars")];
    const { verdict, report } = await run(one(steps, { ifAsked: "get" }));
    expect([verdict, api.requests.at(-1).prompts]).toEqual(["passed", ["put", "Which?", "get"]]);
    const read = parseReport(renderStructuredRunJson(report), "report");
    expect(read.metadata.cases[0].passedAfterAsking).toBe(1);
    expect(formatLocalEvalRunSummary(report)).toContain(
      "1 of 1 passed iteration needed the answer in ifAsked",
    );
    expect(renderStructuredRunHtml(report)).toMatch(/\(1 after asking\).*User \(ifAsked\)/s);
  });

  test("a write that the policy blocks was still made without asking", async () => {
    const { run } = await bench(tools);
    const result = await run(one([prompt("put")], { mustAsk: true }, { toolPolicy: { mode: "readOnly" } }));
    expect(firstOf(result).scores.find(({ passed }) => passed === false)).toMatchObject({
      reason: expect.stringContaining("without asking"),
      pointer: "cases[0].mustAsk",
    });
  });
});

describe("a case's own setup", () => {
  test("tools, systemPrompt and maxSteps hold for that case alone, and through a replay", async () => {
    const { run, api, server } = await bench(tools);
    const own = { tools: ["put", "get"], systemPrompt: "Be brief.", maxSteps: 2 };
    const source = (more) =>
      suite(
        [
          testCase("own", [prompt("count; get; put"), called("get")], more),
          testCase("plain", [prompt("wipe"), called("wipe")], { execute: false }),
        ],
        { systemPrompt: "Be kind." },
      );
    const folder = workspace();
    expect((await run(source(own), { record: folder, concurrency: 1 })).verdict).toBe("passed");
    expect(api.requests.map(({ system, tools }) => [system, tools.map(({ name }) => name).join()])).toEqual([
      ["Be brief.", "get,put"],
      ["Be brief.", "get,put"],
      ["Be kind.", "get,count,put,wipe"],
    ]);
    expect([api.requests[1].results[0].text, sentTo(server)]).toEqual([
      'There is no tool named "count".',
      ["get"],
    ]);
    expect((await run(source(own), { replay: folder })).verdict).toBe("passed");
    for (const edit of [{ tools: ["get"] }, { systemPrompt: "Be long." }]) {
      const { issues } = await run(source({ ...own, ...edit }), { replay: folder });
      expect(issues.map(({ code }) => code)).toEqual(["REPLAY_MISS"]);
    }
    expect(api.requests.length).toBe(3);
  });

  test("narrowed cases run on a server with more tools than the provider takes", async () => {
    const many = Array.from({ length: 140 }, (_, at) => ({ name: `tool_${at}` }));
    const { run } = await bench([...tools, ...many]);
    const source = one([prompt("get"), called("get")], { tools: ["get"] }, { model: "openai/gpt-4o-mini" });
    expect(await run(source)).toMatchObject({ verdict: "passed", warnings: [] });
  });

  test.each([
    ["Names the count", undefined, "failed"],
    [{ criteria: [{ id: "n", label: "Names the count" }] }, { rubric: { instructions: "Shared" } }, "failed"],
    ["Names the count", { enabled: false }, "failed"],
    ["Names the count", { role: "advisory" }, "passed"],
  ])("the rubric %j under the judge %j", async (rubric, judge, verdict) => {
    const { run, api } = await bench(tools, (view) =>
      view.tools.length === 0 ? { text: '{"score":0,"reason":"No."}' } : obedient(view),
    );
    expect((await run(one([prompt("get"), called("get")], { rubric }, { judge }))).verdict).toBe(verdict);
    expect(api.requests.at(-1).prompt).toContain("Names the count");
    expect(api.requests.at(-1).prompt).not.toContain("Shared");
  });

  test("each key changes the hash of the case that has it", async () => {
    const { run } = await bench(tools);
    const edits = [
      {},
      { execute: false },
      { mocks: [{ tool: "get", result: "x" }] },
      { ifAsked: "x" },
      { mustAsk: true },
      { tools: ["get"] },
      { systemPrompt: "x" },
      { maxSteps: 3 },
      { rubric: "x" },
    ];
    const { cases } = await run(
      suite(edits.map((more, at) => testCase(`c${at}`, [prompt("get"), calls("get")], more))),
    );
    expect(new Set(cases.map(({ definitionHash }) => definitionHash)).size).toBe(edits.length);
  });
});

test("readOnlyTools is believed by the run, and not by what reads the server's own words", async () => {
  const { run, server } = await bench(tools);
  const steps = [prompt("put; wipe; count"), called("count"), check({ type: "toolAnnotationsPresent" })];
  const source = (more) => one(steps, {}, { execute: "readOnly", toolPolicy: { mode: "readOnly" }, ...more });
  const plain = await run(source({}));
  const hinted = await run(source({ readOnlyTools: ["put", "wipe"] }));
  expect([fates(plain), sentTo(server)]).toEqual([["put unsent"], ["put", "wipe"]]);
  const failed = firstOf(hinted).scores.filter(({ passed }) => passed === false);
  expect(failed).toMatchObject([{ actual: expect.stringContaining("put") }]);
  expect(hinted.report.run.tools).toEqual(plain.report.run.tools);
});

test("mutate breaks only what is sent, and may hide a tool that a case names", async () => {
  const { options, server } = await bench(tools);
  const more = { execute: "readOnly", tools: ["get", "wipe"] };
  const source = one([prompt("get; wipe"), calls({ tool: "get", result: "four jars" }, "wipe")], more);
  const plan = planRun(readSuite(source), { inference: options.inference });
  const mutation = await mutate(await survey(plan, options.servers), { onPlan() {}, onProgress() {} });
  expect(mutation.summary).toEqual({ total: 4, caught: 4, survived: 0, notMeasured: 0 });
  expect(new Set(sentTo(server))).toEqual(new Set(["get"]));
});

test("a regrade keeps unsent and mocked calls, and not a conversation whose ifAsked would differ", async () => {
  const { server, api } = await bench(tools);
  const source = (second) =>
    suite(
      [
        testCase("stays", [prompt("wipe; count"), calls("count")], { execute: "readOnly" }),
        testCase("asks", [prompt("get"), calls(second)], { ifAsked: "put" }),
      ],
      { mocks: [{ tool: "wipe", result: "gone" }] },
    );
  const cwd = workspace({
    ".mcp.json": { mcpServers: { jars: { url: server.url } } },
    "suite.yaml": source("put"),
  });
  const cli = (...more) => command(["test", "suite.yaml", ...more], { cwd, env: api.env });
  expect((await cli()).code).toBe(0);
  writeFileSync(join(cwd, "suite.yaml"), source("get"));
  const { metadata } = (await cli("--regrade")).json();
  expect(metadata.cases.map(({ caseId, verdict }) => [caseId, verdict])).toEqual([["stays", "passed"]]);
});

test.each([
  [[prompt("x"), answers("a")], { execute: false }, "steps[1].assertion", "no answer"],
  [[prompt("x"), prompt("y")], { execute: "readOnly" }, "steps[1]", "after its first prompt"],
  [[prompt("x")], { execute: false, assertions: [{ type: "noToolErrors" }] }, "assertions[0]", "no result"],
  [
    [prompt("x"), calls({ tool: "a", result: "b" })],
    { execute: false },
    "steps[1].assertion.calls[0].result",
    "no result",
  ],
  [[prompt("x")], { execute: false, mocks: [{ tool: "a", result: "b" }] }, "mocks", "no mock is used"],
  [[prompt("x")], { mocks: [{ tool: "a" }] }, "mocks[0]", '"result", "error"'],
  [[prompt("x")], { mocks: [{ tool: "a", result: 1, error: "b" }] }, "mocks[0].error", "Remove one"],
  [[prompt("x"), called("a")], { ifAsked: "y" }, "ifAsked", 'Add "calls"'],
  [[call("a")], { execute: false }, "execute", "no prompt"],
  [[prompt("x")], { execute: "readOnly", verify: [{ tool: "a", result: "b" }] }, "verify", "no write"],
  [[prompt("x")], { rubric: 7 }, "rubric", "Must be text"],
  [[prompt("x")], { rubric: {} }, "rubric", '"instructions", "criteria"'],
  [[prompt("x")], { execute: "readonly" }, "execute", "readOnly"],
])("%j with %j is refused at load", (steps, more, pointer, text) => {
  expect(loadSuite(one(steps, more)).findings).toMatchObject([
    { pointer: `cases[0].${pointer}`, message: expect.stringContaining(text) },
  ]);
});

test("what does not fit the server's tools is refused together, before any call", async () => {
  const { run, api } = await bench(tools);
  const result = check({ type: "toolResultContains", toolName: "put", needle: "ok" });
  const cases = [
    testCase("a", [prompt("x"), calls("put")], { tools: ["gett"], mocks: [{ tool: "putt", result: "" }] }),
    testCase("b", [prompt("x"), result, calls({ tool: "wipe", result: "ok" })], { execute: "readOnly" }),
    testCase("c", [prompt("x"), calls("put")], { mustAsk: true }),
    testCase("d", [prompt("x"), check({ type: "toolLatencyUnder", toolName: "get", ms: 9 })]),
  ];
  const mocks = ["wype", "get"].map((tool) => ({ tool, result: "" }));
  const error = await run(suite(cases, { readOnlyTools: ["cont"], mocks })).catch((each) => each);
  expect([error.code, api.requests]).toEqual(["CASE_INVALID", []]);
  expect(error.details.problems.map(({ message }) => message)).toEqual(
    [
      /^defaults.readOnlyTools names "cont".*"count"/,
      /^cases\[0\].tools names "gett".*"get"/,
      /^cases\[0\].mocks names "putt"/,
      /^defaults.mocks names "wype"/,
      /^cases\[0\].* needs a call to "put", which the case's `tools` leave out/,
      /^cases\[1\].steps\[1\].* needs a result of "put"/,
      /^cases\[1\].steps\[2\].* needs a result of "wipe"/,
      /^cases\[2\].*`mustAsk` forbids.*`ifAsked`/,
      /^cases\[3\].* always mocked/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test("rows and saved values fill mocks, ifAsked, tools and systemPrompt", async () => {
  const { run, api } = await bench(tools);
  const source = `
schemaVersion: 3
defaults: { model: anthropic/claude-haiku-4.5, iterations: 1, passThreshold: 1 }
cases:
  - each: [{ tool: put }, { tool: wipe }]
    setup: [{ tool: get, save: { count: { pattern: "\\\\w+" } } }]
    systemPrompt: Use {{tool}}.
    tools: ["{{tool}}"]
    prompt: Which?
    ifAsked: '{{tool}} {"n": "{{count}}" }'
    mocks: [{ tool: "{{tool}}", when: { n: "{{count}}" }, result: "{{tool}} took {{count}}" }]
    calls: [{ tool: "{{tool}}" }]
    answer: "{{tool}} took four"
`;
  expect((await run(source, { concurrency: 1 })).verdict).toBe("passed");
  const shown = api.requests.map(({ system, tools }) => `${system} ${tools.map(({ name }) => name)}`);
  expect(new Set(shown)).toEqual(new Set(["Use put. put", "Use wipe. wipe"]));
});
