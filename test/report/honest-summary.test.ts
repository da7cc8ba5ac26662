import { expect, test } from "vitest";
import { evidenceOfReport, summaryOfReport } from "../../src/report/evidence.js";
import { renderStructuredRunHtml } from "../../src/report/html.js";
import { renderStructuredRunJson } from "../../src/report/json.js";
import { parseReport } from "../../src/report/read.js";
import { formatLocalEvalRunSummary } from "../../src/report/terminal/summary.js";
import { compareRuns } from "../../src/verdict/compare.js";
import { command, workspace } from "../support/command.js";
import { bench } from "../support/engine.js";
import { READ_ONLY } from "../support/mcp-server.js";
import { refusal } from "../support/tracker.js";

const TOOLS = [
  { name: "look", ...READ_ONLY, run: () => "full" },
  { name: "fill" },
  { name: "spill", run: () => refusal("No such jar") },
];
const verify = [{ tool: "look", result: "full" }];

const suiteOf = (testCase, defaults = {}) =>
  JSON.stringify({
    schemaVersion: 3,
    defaults: { model: "anthropic/claude-haiku-4.5", iterations: 1, ...defaults },
    cases: [{ id: "a", ...testCase }],
  });

async function runOne(testCase, defaults = {}) {
  const { report, verdict } = await (await bench(TOOLS)).run(suiteOf(testCase, defaults));
  return { report, verdict, summary: formatLocalEvalRunSummary(report) };
}

test.each([
  [{ prompt: "Hello" }, true],
  [{ prompt: "look" }, true],
  [{ prompt: "spill" }, true],
  [{ prompt: "fill", mocks: [{ tool: "fill", result: "done" }] }, true],
  [{ prompt: "spill; fill" }, false],
  [{ prompt: "Hello", calls: [] }, false],
])("a pass by verify of %j is doubted: %s", async (testCase, doubted) => {
  const { report, verdict } = await runOne({ ...testCase, verify });
  const stored = parseReport(renderStructuredRunJson(report), "report.json");
  expect(verdict).toBe("passed");
  expect(formatLocalEvalRunSummary(stored).includes("Case a may not be able to fail")).toBe(doubted);
});

test("a verdict that rests on a verify is not said to be about the choice of tool alone", async () => {
  const blocking = { toolPolicy: { mode: "readOnly" } };
  const only = "only the choice of tool was tested";
  expect((await runOne({ prompt: "fill", verify }, blocking)).summary).not.toContain(only);
  expect((await runOne({ prompt: "fill", calls: [{ tool: "fill" }] }, blocking)).summary).toContain(only);
});

test("a stage reads passed only if a check covers it", async () => {
  const tiles = async (checks) => {
    const { report } = await runOne({ prompt: "look", answer: "empty", ...checks });
    const found = renderStructuredRunHtml(report).matchAll(/>(choice of tool|result) <small>(.*?)</g);
    return [...found].map(([, , word]) => word);
  };
  expect(await tiles({})).toEqual(["not checked", "not checked"]);
  expect(await tiles({ calls: [{ tool: "look" }] })).toEqual(["passed", "no error"]);
});

test("a failure shows the error of a call under that call", async () => {
  const { summary } = await runOne({ prompt: "look; spill", verify: [{ tool: "look", result: "empty" }] });
  expect(summary).toMatch(
    /look \{\} \(by the model\)\n +spill \{\} \(by the model\)\n +Error: .*No such jar/,
  );
});

test("phrasings on one line are told apart, and can be run alone", async () => {
  const { run } = await bench(TOOLS);
  const source = suiteOf({ phrasings: ["look", "fill", "look; fill"], calls: [{ tool: "look" }] });
  const { report } = await run(source, { file: "s.json" });
  expect(formatLocalEvalRunSummary(report)).toMatch(/1 of 3 rows failed: s\.json:1\.2\n.*--row 1\.2/);
  const picked = async (rowLines) => (await run(source, { rowLines })).cases[0].rows.map(({ part }) => part);
  expect([await picked(["1.2,1.3"]), await picked([1])]).toEqual([
    [2, 3],
    [1, 2, 3],
  ]);
  await expect(picked(["1.4"])).rejects.toThrow(/lines 1\.1 to 1\.3/);
});

test("a replay that misses blames neither the provider, the suite's coverage nor the baseline", async () => {
  const [before, after] = await Promise.all([bench(TOOLS), bench(TOOLS.slice(0, 2))]);
  const source = suiteOf({ phrasings: ["look", "look; fill"], answer: "full" });
  const folder = workspace();
  const base = await before.run(source, { record: folder });
  const { report } = await after.run(source, { replay: folder });
  expect(formatLocalEvalRunSummary(report)).toContain("REPLAY_MISS");
  expect(formatLocalEvalRunSummary(report)).not.toContain("never called");
  expect(summaryOfReport(report).diagnostics.items[0].nextAction).not.toMatch(/key|quota/);
  const { cases } = compareRuns(evidenceOfReport(base.report), evidenceOfReport(report));
  expect(cases[0]).toMatchObject({ status: "unmeasured", base: { passed: 2 }, compare: { eligible: 0 } });
});

test("--server picks one of several configured servers, also in the line that reruns a case", async () => {
  const { server } = await bench(TOOLS);
  const cwd = workspace({
    ".mcp.json": JSON.stringify({
      mcpServers: { other: { command: "none" }, jars: server.servers.jars.config },
    }),
    "s.json": suiteOf({
      steps: [{ toolName: "spill", arguments: {} }],
      assertions: [{ type: "noToolErrors" }],
    }),
  });
  const { code, stdout } = await command(["test", "s.json", "--server", "jars", "--format", "human"], {
    cwd,
  });
  expect([code, stdout]).toEqual([1, expect.stringContaining("--case a --server jars\n")]);
});
