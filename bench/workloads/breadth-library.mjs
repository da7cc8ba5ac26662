import { join } from "node:path";
import { managerOf, suiteOf, testAt } from "../breadth/code.mjs";
import * as data from "../breadth/data.mjs";
import { play } from "../breadth/floor.mjs";
import { L, POLICY } from "../breadth/library-fixtures.mjs";
import { expect, sampleProcess, survey, timed } from "../breadth/survey.mjs";
import { ROOT } from "../breadth/world.mjs";

const { ITERATIONS, MODEL, times } = data;
/** Errors, constants, and members that only hand over a value or change a setting. */
const IDLE = [
  /Error$|^[A-Z_]+$|\.(constructor|prompt|text|size|error|from|mock|withOptions)$|\.(set|reset|remove)|Tokens$|Ms$/,
  /\.get(All|Name|Id|Config|Results|Model|MaxSteps|SystemPrompt|Temperature|LastResult|Prompt|PromptHistory|Provider|Latency|Usage|ConnectionStatus)?$/,
  /\.(hasServer|listServers|getSpans|getWidgetSnapshots)$/,
];

const all = (target, names, ...args) => names.map((name) => target[name](...args));
const TURN = [
  "getMessages",
  "getUserMessages",
  "getAssistantMessages",
  "getToolMessages",
  "getToolCalls",
  "toolsCalled",
  "hasToolCall",
  "getToolArguments",
];
const METRICS = [
  "accuracy",
  "precision",
  "recall",
  "truePositiveRate",
  "unexpectedToolCallRate",
  "averageTokenUse",
  "getAllIterations",
  "getSuccessfulIterations",
  "getFailedIterations",
  "getUnmeasuredIterations",
];
const LISTS = {
  listTools: "{lastTool}",
  getTools: "{lastTool}",
  getToolsForAiSdk: "{lastTool}",
  listResources: "ui://",
  listResourceTemplates: "uriTemplate",
  listPrompts: "watch_",
};
/** As their floors, which make eight requests at once. */
const isolation = "independent";
const YES = (output) => output === "true";
const FAILED = '"failed":{failures}';

/** A function of the library: its name, what grows, what its result must show, and its arguments. */
// biome-ignore format: a table
const FUNCTIONS = [
  ["runSuiteFile", "cases", '"verdict":"failed"', "{source}", "{options}"],
  ["improveSuiteFile", "cases", '"outcome"', "{source}", "{options}"],
  ["dryRunSuiteFile", "cases", '"cases":{cases}', "{source}", "{options}"],
  ["renderStructuredRunJson", "cases", "{lastCase}", "{reportJson}", { transcripts: true }],
  ["toJson", "cases", "{lastCase}", "{reportJson}"],
  ["renderStructuredRunHtml", "cases", "updatedAt", "{reportJson}"],
  ["renderStructuredRunJUnitXml", "cases", "<failure", "{reportJson}"],
  ["renderStructuredRunMarkdown", "cases", "c_9", "{reportJson}"],
  ["formatLocalEvalRunSummary", "cases", "c_9", "{reportJson}"],
  ["gateInputFromSuiteResult", "cases", "{lastCase}", "{suiteResult}"],
  ["gateInputFromRunResult", "iterations", '"passed"', "{runResult}"],
  ["evaluateGates", "cases", '"outcome":"passed"', "{evidence}", POLICY],
  ["assertGate", "cases", '"outcome":"passed"', "{evidence}", POLICY],
  ["formatGateReport", "cases", "Gate: passed", "{gateReport}"],
  ["planEvalSuite", "cases", "{lastCase}", "{ran}"],
  ["calculateLatencyStats", "values", "p95", "{latencies}"],
  ["evaluateToolCalls", "calls", '"passed":true', async (w) => (await w.get("calls")).toReversed(), "{calls}"],
  ["matchToolCalls", "calls", YES, async (w) => [...(await w.get("names"))], "{names}"],
  ["matchToolCallsSubset", "calls", YES, "{names}", "{names}"],
  ["matchAnyToolCall", "calls", "false", (w) => times(2 * w.scale, String), "{names}"],
  ["matchToolCallCount", "calls", YES, "absent", "{names}", 0],
  ["matchNoToolCalls", "calls", "false", "{names}"],
  ["matchToolCallWithArgs", "calls", YES, "{lastName}", "{lastArgs}", "{calls}"],
  ["matchToolCallWithPartialArgs", "calls", YES, "{lastName}", "{lastArgs}", "{calls}"],
  ["matchToolArgument", "calls", "false", "{lastName}", "limit", 0, "{calls}"],
  ["matchToolArgumentWith", "calls", "false", "{lastName}", "limit", () => Number.isNaN, "{calls}"],
  ["resolveMatchOptions", "nothing", "strict", { toolCallOrder: "strict" }],
  ["argMatch", "keys", YES, { args: "{prices}" }, async (w) => structuredClone(await w.get("prices"))],
  ["evaluatePredicate", "calls", '"passed":true', "{transcript}", data.assertionsOf(0)[0]],
  ["evaluatePredicates", "calls", '"passed":true', "{transcript}", data.assertionsOf(0)],
  ["allPredicatesPassed", "results", YES, "{judged}"],
  ["buildIterationTranscript", "calls", "Ticket 0", { toolCalls: "{calls}", trace: "{messages}" }],
  ["extractFinalAssistantMessage", "calls", "Ticket 0", "{messages}"],
  ["extractToolErrors", "calls", "[]", "{messages}"],
  ["definitionHash", "nothing", (hash) => hash.length > 15, () => L.predicateScorer({ type: "noToolErrors" }).definition],
  ["mintCaseId", "nothing", "c_"],
  ["detectEvalCiMetadata", "nothing", "main", { GITLAB_CI: "true", CI_COMMIT_BRANCH: "main", CI_COMMIT_REF_NAME: "main" }],
];
async function reported(upload, tests) {
  const reporter = L.createEvalRunReporter(upload);
  await reporter.recordFromSuiteRun(tests);
  return reporter.finalize();
}

/** The same, with the call spelt out before its arguments. A list of names is timed as one. A spare argument is for the floor. */
// biome-ignore format: a table
const CALLS = [
  ...FUNCTIONS.map(([name, grows, shows, ...args]) => [name, grows, shows, (...given) => L[name](...given), ...args]),
  ...["reportEvalResults", "reportEvalResultsSafely"].map((name) => [name, "results", FAILED, (to, results) => L[name]({ ...to, results }), "{upload}", "{results}"]),
  ["uploadEvalArtifact", "cases", '"failed"', (to, artifact) => L.uploadEvalArtifact({ ...to, artifact, format: "junit-xml" }), "{upload}", "{junitText}"],
  ["createEvalRunReporter", "cases", FAILED, (to, { tests }) => reported(to, tests), "{upload}", "{suiteResult}"],
  ["releaseMcpjamModelLeases", "nothing", "undefined", () => L.releaseMcpjamModelLeases(), "{leased}"],
  ["EvalSuite.add", "cases", "{cases}", ({ length }) => suiteOf(L, length).size(), async (w) => times(await w.get("cases"), data.assertionsOf)],
  ["EvalSuite.run", "cases", '"failures":{failures}', async (cases, runner) => (await suiteOf(L, cases).run(runner, { iterations: ITERATIONS, isolation })).aggregate, "{cases}", "{runner}"],
  ["EvalTest.run", "iterations", '"successes":{cases}', (iterations, runner) => testAt(L, 1).run(runner, { iterations, isolation }), "{cases}", "{runner}"],
  [METRICS.map((name) => `Metrics.${name}`), "cases", "[0.9,", (suite) => all(suite, METRICS).slice(0, 6), "{ran}", "{evidence}"],
  ["Metrics.getFailureReport", "cases", "ticket 9", (suite) => suite.getFailureReport(), "{ran}", "{evidence}"],
  [["HostRunner.run", "HostRunner.toolsCalled"], "tools", "search_issues_0", async (runner) => (await runner.run(data.promptOf(1))) && runner.toolsCalled(), "{wideRunner}"],
  [TURN.map((name) => `PromptResult.${name}`), "calls", "updatedAt", (turn) => all(turn, TURN, "absent"), "{turn}"],
  ...["formatTrace", "toEvalResult", "toJSON"].map((name) => [`PromptResult.${name}`, "calls", "list_issues_0", (turn) => turn[name](), "{turn}"]),
  ...Object.entries(LISTS).map(([name, shows]) => [`MCPClientManager.${name}`, "tools", shows, (manager) => manager[name]("tracker"), "{manager}"]),
  ["MCPClientManager.executeTool", "result", "updatedAt", (manager, args) => manager.executeTool("tracker", "list_issues_0", JSON.parse(args)), "{manager}", "{toolArgs}"],
  ["MCPClientManager.readResource", "result", "<p>", (manager) => manager.readResource("tracker", { uri: "ui://tracker/9" }), "{manager}"],
  ["MCPClientManager.getPrompt", "result", "<p>", (manager) => manager.getPrompt("tracker", { name: "any" }), "{manager}"],
  ["MCPClientManager.pingServer", "nothing", "connected", async (manager) => [await manager.pingServer("tracker"), manager.getConnectionStatus("tracker")], "{manager}"],
  [["connectToServer", "disconnectServer", "disconnectAllServers"].map((name) => `MCPClientManager.${name}`), "tools", "disconnected", reconnected, "{wideUrl}"],
  ["predicateScorer", "calls", '"value":1', (context) => L.predicateScorer(data.assertionsOf(0)[0]).score(context), "{context}"],
  ["judgeScorer", "calls", '"value":0.9', (context) => L.judgeScorer({ id: "judge", model: MODEL, prompt: "Is it right?" }).score(context), "{context}"],
  [["hasToolCall", "stepCountIs"], "steps", "[false,false]", (steps) => [L.hasToolCall("absent"), L.stepCountIs(1e6)].map((stop) => stop({ steps })), async (w) => (await w.get("calls")).map((call) => ({ toolCalls: [call] }))],
];

async function reconnected(url) {
  const manager = managerOf(L, url);
  await manager.connectToServer("tracker");
  await manager.disconnectServer("tracker");
  await manager.disconnectAllServers();
  return manager.getConnectionStatus("tracker");
}

function cpuNow() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Work that is not awaited is repeated for 10 ms, since one call may be too short to time. */
async function timeOf(work) {
  let count = 0;
  const { wall, cpu, value } = await timed(() => {
    for (const end = performance.now() + 10; ; ) {
      const result = work();
      count++;
      if (result instanceof Promise || performance.now() > end) return result;
    }
  }, cpuNow);
  return { wall: wall / count, cpu: cpu / count, value };
}

function rowOf([names, grows, shows, call, ...templates]) {
  const covers = [names].flat();
  async function sample(w) {
    Object.assign(process.env, w.services.env);
    const args = await w.fill(templates);
    await w.services.call("tape");
    const { value, ...own } = await timeOf(() => call(...args));
    const sizes = await w.services.call("tape");
    const output = typeof value === "string" ? value : String(JSON.stringify(value));
    await expect(w, output, shows);
    // The floor is one pass over the data: the arguments or the result, whichever is larger.
    const plain = args.filter((arg) => !arg || [Object, Array, String].includes(arg.constructor));
    const subject = JSON.stringify(plain).length > output.length ? plain : value;
    const pass = () => JSON.stringify(subject);
    return {
      own,
      floor: await timeOf(sizes.length > 0 ? () => play(w.services.bare, sizes).then(pass) : pass),
    };
  }
  return {
    name: covers[0] + (covers.length > 1 ? ` and ${covers.length - 1} more` : ""),
    covers,
    grows,
    sample,
  };
}

/** What registers Vitest's tests, as the body of a test file. */
const VITEST = {
  describeEvalSuite: `describeEvalSuite("Tracker", code.suiteOf(library, {cases}), options(${ITERATIONS}))`,
  testEval: "testEval(code.testAt(library, 1), options({cases}))",
  describeSuiteFile: 'describeSuiteFile("{suite}", { servers: { tracker: { config: { url: "{url}" } } } })',
};

function vitestRow([name, body]) {
  async function sample(w) {
    const dist = join(w.product, "dist");
    const test = `import * as library from "${dist}/index.js"; import * as adapter from "${dist}/vitest.js";
      import * as code from "${ROOT}/bench/breadth/code.mjs";
      const factory = () => code.runnerOf(library, code.managerOf(library, "{url}"));
      const options = (iterations) => ({ factory, run: { iterations, isolation: "${isolation}" } });
      adapter.${body};`;
    w.write("own.test.mjs", await w.fill(test));
    w.write(
      "floor.test.mjs",
      `import { floor } from "${ROOT}/bench/breadth/floor.mjs";
      test("floor", () => floor(), 300_000);`,
    );
    w.write(
      "vitest.config.mjs",
      'export default { test: { globals: true, pool: "threads", server: { deps: { external: [/dist|breadth\\//] } } } }',
    );
    const vitest = (filter) => [join(ROOT, "node_modules/vitest/vitest.mjs"), "run", "--no-color", filter];
    const cases = await w.get("cases");
    const outcome =
      name === "testEval"
        ? { shows: "1 passed" }
        : { exit: 1, shows: `${cases / 10} failed | ${cases * 0.9} passed` };
    return sampleProcess(w, vitest("own.test"), { ...outcome, floorArgs: vitest("floor.test") });
  }
  return { name, covers: [name], grows: name === "testEval" ? "iterations" : "cases", sample };
}

function entries() {
  const membersOf = (name, type) =>
    [type, type.prototype]
      .flatMap((holder) => Object.getOwnPropertyNames(holder))
      .filter((key) => !["length", "name", "prototype"].includes(key))
      .map((key) => `${name}.${key}`);
  const exported = Object.entries({ ...L, Metrics: Object.getPrototypeOf(L.EvalTest) });
  const names = exported.flatMap(([name, value]) =>
    String(value).startsWith("class") ? membersOf(name, value) : name,
  );
  return names.filter((name) => !IDLE.some((pattern) => pattern.test(name)));
}

export default async function (bench) {
  for (const entry of ["index", "matchers", "predicates", "vitest"])
    Object.assign(L, await import(join(bench.product, `dist/${entry}.js`)));
  const rows = [...CALLS.map(rowOf), ...Object.entries(VITEST).map(vitestRow)];
  await survey(bench, "Library entry", rows, { entries, runs: 5 });
}
