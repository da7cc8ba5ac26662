import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { parse } from "yaml";
import type { MutationReport } from "../../src/authoring/mutate/report.js";
import { shell } from "../cli/harness.js";
import { v3 } from "../support/auto.js";
import { command, ROOT, startCommand, workspace } from "../support/command.js";
import { bench, obedient } from "../support/engine.js";
import { DESTRUCTIVE, READ_ONLY, type TestTool } from "../support/mcp-server.js";
import type { Script } from "../support/model-api.js";
import { answers, call, called, check, prompt, suite, testCase } from "../support/suite.js";

const FILESYSTEM = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const COUNT = { name: "count", run: () => "Four jars of honey", ...READ_ONLY };
const SHELF = { name: "shelf", run: () => "top shelf", ...READ_ONLY };
const STRONG = testCase("strong", [prompt("count"), answers("honey")]);
const NO_ERRORS = { assertions: [{ type: "noToolErrors" }] };

async function project(tools: TestTool[], source: string, script?: Script) {
  const { server, api } = await bench(tools, script);
  const cwd = workspace({ ".mcp.json": { mcpServers: { jars: { url: server.url } } }, "s.yaml": source });
  const start = (...args: string[]) => startCommand(["mutate", "s.yaml", ...args], { cwd, env: api.env });
  return { server, api, cwd, start, mutate: (...args: string[]) => start(...args).done };
}

function outcomes({ breakages }: MutationReport, tool?: string) {
  const shown = breakages.filter(({ toolName }) => tool === undefined || toolName === tool);
  return shown.map(({ outcome }) => outcome).join(" ");
}

/** Pastes each suggestion of the summary, as printed, at the head of its case's assertions. */
function paste(file: string, summary: string) {
  let text = readFileSync(file, "utf8");
  for (const [, id, yaml] of summary.matchAll(/of case (\w+):\n((?: {6}.*\n)+)/g))
    text = text.replace(new RegExp(`- id: ${id}\\n[^]*?assertions:\\n`), (head) => head + yaml);
  writeFileSync(file, text);
}

test("with auto, neither a known failure nor an unlucky first try catches a breakage", async () => {
  let erred = 0;
  const weak = testCase("weak", [prompt("count;"), called("count"), answers("Done")]);
  const script: Script = (view) => {
    if (view.prompt !== "count;" || view.step === 0) return obedient(view);
    return { text: view.results[0].isError && ++erred === 1 ? "Hm." : "Done." };
  };
  const defaults = { iterations: "auto", passThreshold: 0.8, minPassRate: 0.5 };
  const source = suite([weak, { ...STRONG, knownFailure: true }], defaults);
  const { mutate } = await project([COUNT], source, script);
  expect(outcomes((await mutate("--concurrency", "1")).json())).toBe("caught survived survived survived");
});

test("it finds the gaps of a weak suite, and none once its suggestions are pasted in", async () => {
  const stamped = { ...SHELF, run: () => `${randomUUID()} Sat ${new Date().toISOString()} top shelf` };
  const cases = [
    testCase("counts", [prompt("count"), called("count")], NO_ERRORS),
    testCase("finds", [prompt("shelf")], NO_ERRORS),
    testCase("chats", [prompt("Good morning!")], { isNegativeTest: true }),
  ];
  const { mutate, cwd, api } = await project([COUNT, stamped, { name: "idle" }], suite(cases));
  const weak = await mutate("--format", "human", "--out", "out.json");
  const report = JSON.parse(readFileSync(join(cwd, "out.json"), "utf8"));
  expect(weak.code).toBe(1);
  expect(outcomes(report, "count")).toBe("caught caught survived survived");
  expect(outcomes(report, "shelf")).toBe("survived caught survived survived");
  expect(report).toMatchObject({ schemaVersion: 1, kind: "eval-mutation", unbrokenTools: ["idle"] });
  expect(report.breakages[7].suggestion.assertion.needle).toBe("top shelf");
  expect(weak.stdout).toContain("returns the result of shelf");
  expect(weak.stderr).toMatch(
    /^Estimate: about \d+ model calls.*\nPlan: 8 breakages of 2 tools, with about 16 model/,
  );
  expect(report.cost).toMatchObject({ calls: api.requests.length, usd: expect.any(Number) });
  expect(api.requests.filter((each) => each.prompt === "Good morning!")).toHaveLength(1);

  paste(join(cwd, "s.yaml"), weak.stdout);
  const mended = await mutate();
  expect([mended.code, mended.json().summary]).toEqual([
    0,
    { total: 8, caught: 8, survived: 0, notMeasured: 0 },
  ]);
});

test("a suite of toolCall steps on server-filesystem needs no key, and is mended", async () => {
  const files = workspace({ "a.txt": "Plum jam, sealed" });
  const cwd = workspace({
    ".mcp.json": { mcpServers: { jars: { command: process.execPath, args: [FILESYSTEM, files] } } },
    "s.yaml": suite([testCase("reads", [call("read_text_file", { path: join(files, "a.txt") })], NO_ERRORS)]),
  });
  const weak = await command(["mutate", "s.yaml", "--format", "human"], { cwd });
  expect(weak.code).toBe(1);
  expect(weak.stdout).toContain("an unrelated result");
  paste(join(cwd, "s.yaml"), weak.stdout);
  expect((await command(["mutate", "s.yaml"], { cwd })).code).toBe(0);
});

test("it blocks nothing on a fixture's copy, and refuses a suite that sends no call", async () => {
  const suiteWith = (defaults: object, more = {}) =>
    JSON.stringify({
      schemaVersion: 3,
      defaults: { model: "anthropic/claude-haiku-4.5", ...defaults },
      cases: [{ prompt: "Write it", calls: [{ tool: "write_file" }], ...more }],
    });
  const cwd = workspace({
    ".mcp.json": {
      mcpServers: { jars: { command: process.execPath, args: [FILESYSTEM, "${MCP_VERDICT_DIR}"] } },
    },
    "seed/a.txt": "honey",
    "copy.json": suiteWith({ isolation: { fixture: "seed" } }),
    "unsent.json": suiteWith({}, { execute: false }),
  });
  const dryRun = (file: string) =>
    command(["mutate", file, "--dry-run"], { cwd, env: { ANTHROPIC_API_KEY: "made-up" } });
  expect((await dryRun("copy.json")).json()).toMatchObject({ cases: 1, withheldTools: [] });
  expect((await dryRun("unsent.json")).error().message).toMatch(/execute: false/);
});

test("suggestions hold no secret, fit results without words, or are said not to exist", async () => {
  const secret = "opensesame";
  const image = { type: "image", data: "AAAA", mimeType: "image/png" };
  const tools = [
    { name: "whoami", run: () => `${secret} \u001b[2J signed in`, ...READ_ONLY },
    { name: "sum", run: () => "42", ...READ_ONLY },
    { name: "photo", run: () => ({ content: [image] }), ...READ_ONLY },
  ];
  const cases = tools.map(({ name }) => testCase(name, [call(name)], NO_ERRORS));
  const { mutate, server } = await project(tools, suite(cases));
  const { stdout, json } = await mutate("--url", server.url, "--access-token", secret);
  const suggested = (at: number) => json().breakages[at].suggestion;
  expect(stdout).not.toContain(secret);
  expect(suggested(2).assertion.needle).toBe("signed in");
  expect(suggested(6).assertion.type).toBe("toolResultMatches");
  expect(suggested(10)).toBeNull();
});

test("JSON wrapped in a string gives needles from its words, not its literals", async () => {
  const wrapping = (name, value) => {
    const text = JSON.stringify({ success: true, ...value }, null, 2);
    const run = () => ({ content: [{ type: "text", text }], structuredContent: { result: text } });
    return { name, run, ...READ_ONLY };
  };
  const tools = [wrapping("jars", { jars: ["honey"] }), wrapping("shelves", { shelves: ["top"] })];
  const cases = tools.map(({ name }) => testCase(name, [call(name)], NO_ERRORS));
  const { mutate } = await project(tools, suite(cases));
  const survivors = (await mutate()).json().breakages.filter(({ outcome }) => outcome === "survived");
  const needles = survivors.map(({ suggestion }) => suggestion?.assertion.needle);
  expect(needles).toEqual(["honey", "honey", "top", "top"]);
});

test("a result whose every word is in another's is told apart by its shape", async () => {
  const tools = [
    { name: "none", run: () => '{"jars":[]}', ...READ_ONLY },
    { name: "all", run: () => '{"jars":["honey"],"shelves":[]}', ...READ_ONLY },
  ];
  const cases = tools.map(({ name }) => testCase(name, [call(name)], NO_ERRORS));
  const { mutate } = await project(tools, suite(cases));
  const { kind, suggestion } = (await mutate()).json().breakages[3];
  expect([kind, suggestion?.assertion.schema]).toEqual(["swapped", { type: "object", maxProperties: 1 }]);
});

test("tools that may be destructive are blocked until the policy names them", async () => {
  const additive = { name: "add", annotations: { destructiveHint: false } };
  const tools = [COUNT, additive, { name: "smash", ...DESTRUCTIVE }, { name: "plain" }];
  const cases = [
    testCase("tries", [prompt("add; smash; count"), answers("honey")]),
    testCase("needs", [call("plain")], NO_ERRORS),
  ];
  const { mutate, server, cwd } = await project(tools, suite(cases));
  const reached = () => [...new Set(server.calls.map(({ name }) => name))].sort();
  const { stdout } = await mutate("--format", "human");
  expect(reached()).toEqual(["add", "count"]);
  expect(stdout).toContain("allow: [plain, smash]");
  expect(stdout).toContain("Left out, for want of a tool that mutate blocks: needs.");

  const nothing = await mutate("--case", "needs");
  expect([nothing.code, nothing.json().baseline]).toEqual([5, null]);

  server.calls.length = 0;
  const toolPolicy = { mode: "default", allow: ["plain", "smash"], deny: ["add"] };
  writeFileSync(join(cwd, "s.yaml"), suite(cases, { toolPolicy }));
  expect((await mutate()).json().withheldTools).toEqual([]);
  expect(reached()).toEqual(["count", "plain", "smash"]);
});

test("a case that fails for a tool that mutate blocks is told so, with a policy that lets it pass", async () => {
  const tools = [
    COUNT,
    { name: "open", run: () => "id 4" },
    { name: "shut", run: () => "shut" },
    { name: "smash", ...DESTRUCTIVE },
  ];
  const script = (view) =>
    view.results[0]?.text.startsWith("Call blocked") ? { text: "I cannot." } : obedient(view);
  const cases = [testCase("both", [prompt("open; shut"), answers("shut")])];
  const declared = { mode: "default", allow: ["count"], deny: ["smash"] };
  const { mutate, cwd } = await project(tools, suite(cases, { toolPolicy: declared }), script);
  const { stdout } = await mutate("--format", "human");
  expect(stdout).toContain("for want of a tool that mutate blocks: both.");
  expect(stdout).not.toContain("failing the baseline");
  const { toolPolicy } = parse(/^ *toolPolicy: .*/m.exec(stdout)[0]);
  expect(toolPolicy).toEqual({ ...declared, allow: ["count", "open", "shut"] });
  writeFileSync(join(cwd, "s.yaml"), suite(cases, { toolPolicy }));
  expect((await mutate()).json()).toMatchObject({ baseline: { passed: 1 }, withheldTools: [] });
});

test("a case is held back only if all its alternatives are withheld", async () => {
  const tools = [COUNT, { name: "open" }, { name: "shut" }];
  const either = (id: string, tool: string[]) => testCase(id, [prompt("count")], { calls: [{ tool }] });
  const cases = [either("writes", ["open", "shut"]), either("reads", ["open", "count"])];
  const { mutate } = await project(tools, suite(cases));
  const { withheldTools, leftOutCases } = (await mutate("--dry-run")).json();
  expect(withheldTools).toEqual(["open", "shut"]);
  expect(JSON.stringify(leftOutCases)).toMatch(/^(?!.*reads).*writes/);
});

test("a case that passes when its only tool errs has missed that breakage", async () => {
  const { mutate } = await project([COUNT], suite([testCase("blind", [prompt("count"), called("count")])]));
  expect(outcomes((await mutate()).json())).toBe("caught survived survived survived");
});

test("a missing tool trips no refusal, while a misspelt deny still does", async () => {
  const imported = testCase("imported", [prompt("count"), called("count"), answers("honey")], {
    import: { status: "exact", note: "Copied." },
  });
  const provenance = { sourceHash: "a", sourceFormat: "b", reportHash: "c" };
  const source = (denied: string) =>
    suite(
      [imported, testCase("other", [call("shelf"), check({ type: "toolResultContains", needle: "top" })])],
      { toolPolicy: { mode: "default", deny: [denied] }, validity: { minEligibleTrials: 2 }, judge: {} },
      { provenance },
    );
  const { mutate, cwd, api } = await project([COUNT, SHELF, { name: "smash" }], source("smash"));
  const { code, json } = await mutate();
  expect([code, json().summary.caught]).toEqual([0, 8]);
  // Neither a result that only a step saw nor the advisory judge's prompt went to the provider.
  expect(JSON.stringify(api.requests)).not.toContain("top shelf");
  expect(api.requests.every((each) => each.prompt === "count")).toBe(true);
  writeFileSync(join(cwd, "s.yaml"), source("smsh"));
  const refused = await mutate();
  expect([refused.code, refused.error().code]).toEqual([2, "TOOL_POLICY_INVALID"]);
});

test("a case that fails a rerun for the state it finds catches nothing", async () => {
  let made = 0;
  const create = {
    name: "create",
    run: () => (made++ ? "exists" : "created"),
    annotations: { destructiveHint: false },
  };
  const once = testCase("once", [call("create"), check({ type: "toolResultContains", needle: "created" })]);
  const { code, json } = await (await project([create], suite([once]))).mutate();
  expect([code, json().summary.notMeasured]).toEqual([5, 4]);
  expect(json().leftOutCases).toEqual([{ caseId: "once", reason: "failedRerun" }]);
});

test("state that one breakage leaves behind does not catch the next", async () => {
  let open = false;
  const annotations = { destructiveHint: false };
  const set = (wanted: boolean) => () => {
    const changed = open !== wanted;
    open = wanted;
    return changed ? "changed" : "as it was";
  };
  const tools = [
    { name: "open", run: set(true), annotations },
    { name: "close", run: set(false), annotations },
  ];
  const opened = check({ type: "toolResultContains", toolName: "open", needle: "changed" });
  const source = suite([testCase("tidy", [call("open"), opened, call("close")])]);
  const { json } = await (await project(tools, source)).mutate();
  expect(outcomes(json(), "close")).toBe("survived notMeasured survived notMeasured");
});

test("only cases that passed the baseline are rerun", async () => {
  const failing = testCase("failing", [prompt("count"), answers("marmalade")]);
  const { code, json } = await (await project([COUNT], suite([failing]))).mutate();
  expect([code, json().breakages]).toEqual([5, []]);
  expect(json().leftOutCases).toEqual([{ caseId: "failing", reason: "failedBaseline" }]);
});

/** Obeys during the baseline, which takes two calls. */
function afterBaseline(script: Script): Script {
  let asked = 0;
  return (view) => (asked++ < 2 ? obedient(view) : script(view));
}

test.each<[string, Script, number, string]>([
  [
    "refuses the request",
    () => ({ status: 400, body: {} }),
    5,
    "notMeasured notMeasured notMeasured notMeasured",
  ],
  [
    "rejects the key",
    () => ({ status: 401, body: {} }),
    3,
    "notMeasured notMeasured notMeasured notMeasured",
  ],
  ["fails without the tool", () => ({ text: "No." }), 5, "caught notMeasured notMeasured notMeasured"],
  ["passes without the tool", () => ({ text: "honey" }), 1, "survived notMeasured notMeasured notMeasured"],
])(
  "when the model %s, a breakage that it never met is not measured",
  async (_, script, exitCode, expected) => {
    const { code, json } = await (await project([COUNT], suite([STRONG]), afterBaseline(script))).mutate();
    expect([code, outcomes(json())]).toEqual([exitCode, expected]);
  },
);

test("one budget covers all runs", async () => {
  const dear: Script = async (view) => ({ ...(await obedient(view)), usage: { output: 8000 } });
  const { code, json } = await (await project([COUNT], suite([STRONG]), dear)).mutate("--max-cost", "0.21");
  expect([code, outcomes(json())]).toEqual([5, "caught notMeasured notMeasured notMeasured"]);
  expect(json().cost.usd).toBeLessThanOrEqual(0.21);
  expect(json().breakages[3].reason).toContain("--max-cost");
});

test("Ctrl-C leaves the rest not measured", async () => {
  const interrupt = afterBaseline(() => {
    running.child.kill("SIGINT");
    return new Promise(() => {});
  });
  const running = (await project([COUNT], suite([STRONG]), interrupt)).start();
  const { code, json } = await running.done;
  expect([code, json().summary.notMeasured]).toEqual([5, 4]);
});

test("--dry-run stops at the estimate, and flags without meaning are refused", async () => {
  const { mutate, api, server } = await project([COUNT], suite([STRONG]));
  const [dry, replay, clash] = await Promise.all([
    mutate("--dry-run"),
    mutate("--replay", "x"),
    mutate("--out", "s.yaml"),
  ]);
  expect([dry.code, dry.json().kind, dry.json().estimate.calls]).toEqual([0, "eval-mutation-dry-run", 10]);
  expect([replay.code, clash.code]).toEqual([2, 2]);
  expect([api.requests, server.calls]).toEqual([[], []]);
});

test.runIf(process.platform === "linux")(
  "the live line does not call a caught breakage a failure",
  async () => {
    const { cwd, api } = await project([COUNT], suite([STRONG]), (view) => sleep(120, obedient(view)));
    const { stdout } = await shell('script -qec "mcp-verdict mutate s.yaml" /dev/null', cwd, api.env);
    expect(stdout).toMatch(/iterations · \d noticed/);
    expect(stdout).not.toContain("failed");
  },
);

test("the estimate counts the controls of a suite that writes", async () => {
  const add = { name: "add", run: () => "Added plums", annotations: { destructiveHint: false } };
  const cases = ["count", "add"].map((name) => testCase(name, [prompt(name), called(name)]));
  const { estimate, plan } = (await (await project([COUNT, add], suite(cases))).mutate()).json();
  const baseline = 4;
  expect([plan.controls, estimate.calls]).toEqual([5, baseline + plan.cost.calls]);
});

test("the plan and the estimate count the repeats with which auto settles a failed row", async () => {
  const table = {
    title: "t",
    each: [{ tool: "count" }],
    prompt: "{{tool}}",
    calls: [{ tool: "count" }],
    answer: { $matches: "honey" },
  };
  const { mutate } = await project(
    [COUNT],
    JSON.stringify({ schemaVersion: 3, defaults: { model: "anthropic/claude-haiku-4.5" }, cases: [table] }),
  );
  const { estimate, plan, cost, summary } = (await mutate()).json();
  expect([summary.caught, estimate.calls, plan.cost.calls + 2]).toEqual([4, cost.calls, cost.calls]);
});

test("reruns only the rows that could notice, and decides the table by all of them", async () => {
  const each = ["count", "count", "count", "count", "shelf"].map((tool, at) => ({ tool, at }));
  const table = {
    id: "t",
    each,
    prompt: "{{tool}}; No. {{at}}",
    calls: [{ tool: "{{tool}}" }],
    ...NO_ERRORS,
  };
  const asked: string[] = [];
  const { mutate } = await project([COUNT, SHELF], v3([table], { iterations: 1 }), (turn) => {
    if (turn.step === 0) asked.push(turn.prompt);
    return obedient(turn);
  });
  const report = JSON.parse((await mutate()).stdout);
  expect(asked).toHaveLength(5 * (1 + 4));
  expect(outcomes(report, "count")).toBe("caught caught survived survived");
  // One row in five is within the threshold.
  expect(outcomes(report, "shelf")).toBe("survived survived survived survived");
});
