import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { assembleRunSet } from "../../src/report/assemble.js";
import { evidenceOfReport } from "../../src/report/evidence.js";
import { renderStructuredRunHtml } from "../../src/report/html.js";
import { renderStructuredRunJson } from "../../src/report/json.js";
import { renderStructuredRunJUnitXml } from "../../src/report/junit/run.js";
import { renderStructuredRunMarkdown } from "../../src/report/markdown.js";
import { parseReport } from "../../src/report/read.js";
import { formatLocalEvalRunSummary } from "../../src/report/terminal/summary.js";
import { compareRuns } from "../../src/verdict/compare.js";
import { isShared, pairCases, shiftOf } from "../../src/verdict/pairing.js";
import { command, workspace } from "../support/command.js";
import { bench, obedient } from "../support/engine.js";
import { READ_ONLY } from "../support/mcp-server.js";

const TOOLS = ["get", "put", "list", "idle"].map((name) => ({ name, ...READ_ONLY }));

const suiteOf = (title = "picks", checks = 'calls: [{ tool: "{{tool}}" }]') => `schemaVersion: 3
suite: { id: tables }
target: { servers: [{ name: jars }] }
defaults: { model: anthropic/claude-haiku-4.5, iterations: 1 }
cases:
  - title: ${title}
    each: rows.csv
    prompt: "{{request}}"
    execute: false
    ${checks}
`;

/** The model calls the tool that a request names, and none for `Hello`. */
const MIXED = ["get,get", "put,put", "list,get", "Hello,put", 'get {"a":1},get'];
const csv = (rows: string[]) => ["request,tool", ...rows].join("\n");

async function tables(script = obedient) {
  const tested = await bench(TOOLS, script);
  const folder = workspace();
  const run = (rows: string[], more = {}, source = suiteOf()) => {
    writeFileSync(join(folder, "rows.csv"), csv(rows));
    return tested.run(source, { file: join(folder, "suite.yaml"), ...more });
  };
  return { ...tested, folder, run };
}

describe("a case with rows", () => {
  test("has one verdict, and every report names the rows that failed", async () => {
    const { run, api } = await tables();
    const { verdict, report } = await run(MIXED);
    expect([verdict, report.cases.length, api.requests.length]).toEqual(["failed", 1, 5]);
    const { details } = parseReport(renderStructuredRunJson(report), "it").cases[0];
    expect(details.failedRows).toEqual([
      expect.stringMatching(/rows\.csv:4$/),
      expect.stringMatching(/rows\.csv:5$/),
    ]);
    for (const render of [
      formatLocalEvalRunSummary,
      renderStructuredRunJUnitXml,
      renderStructuredRunMarkdown,
    ])
      expect(render(report).replaceAll("\u2060", "")).toMatch(/2 of 5 rows failed: .*rows\.csv:4, 5/);
    expect(formatLocalEvalRunSummary(report)).toMatch(/Rerun: .* --case picks --row 4,5\n/);
    const html = renderStructuredRunHtml(report);
    expect(html).toMatch(/Rows that did not always pass.*rows\.csv:4<\/a>.*rows\.csv:5<\/a>/s);
    expect(html).not.toContain(">flaky<");
    const within = await run([...MIXED, ...Array(5).fill("get,get")]);
    expect(within.verdict).toBe("passed");
    expect(formatLocalEvalRunSummary(within.report)).toMatch(
      /2 of 10 rows failed: .*\n.*Rerun: .* --row 4,5\n/,
    );
  });

  test("gets accuracy, precision, recall and a confusion matrix from its first tries", async () => {
    const { run } = await tables();
    const { report } = await run(MIXED, { iterations: 2 });
    expect(report.cases[0].details.toolChoice).toEqual({
      ...{ rows: 5, correct: 3, accuracy: 0.6 },
      interval: [expect.closeTo(0.2307, 4), expect.closeTo(0.8824, 4)],
      tools: [
        { name: "get", expected: 3, chosen: 2, correct: 2, precision: 1, recall: 2 / 3 },
        { name: "list", expected: 0, chosen: 1, correct: 0, precision: 0, recall: null },
        { name: "put", expected: 2, chosen: 1, correct: 1, precision: 1, recall: 0.5 },
      ],
      matrix: [
        { expected: "get", chosen: "get", count: 2 },
        { expected: "put", chosen: "put", count: 1 },
        { expected: "get", chosen: "list", count: 1 },
        { expected: "put", chosen: null, count: 1 },
      ],
    });
    expect(report.run.coverage).toEqual({ tools: 4, untested: ["idle"], confusions: [] });
    expect(formatLocalEvalRunSummary(report)).toContain(
      "put: recall 1/2, precision 1/1; chosen instead: no call (1)",
    );
    expect(renderStructuredRunHtml(report)).toContain('title="Expected put, chose no call: 1 row"');
    expect((await run(["get,get", "put,get"])).report.cases[0].details.toolChoice).toBeUndefined();
  });

  test("counts a row with alternatives for the one that was chosen, or else against the first", async () => {
    const { run } = await tables();
    const rows = ['put,"[""get"",""put""]"', 'idle,"[""list"",""get""]"', 'get,"[""get""]"'];
    const { report } = await run(rows, {}, suiteOf("picks", 'calls: [{ tool: "{{tool:json}}" }]'));
    expect(parseReport(renderStructuredRunJson(report), "it").cases[0].details.toolChoice.matrix).toEqual([
      { expected: "put", chosen: "put", count: 1 },
      { expected: "list", chosen: "idle", count: 1 },
      { expected: "get", chosen: "get", count: 1 },
    ]);
  });

  test("keeps the summary short when each of many rows fails in its own way", async () => {
    const { run } = await tables();
    const names = Array.from({ length: 60 }, (_, at) => `t${at}x`);
    const { report } = await run(names.map((name) => `get,${name}`));
    const summary = formatLocalEvalRunSummary(report);
    expect(summary.split("\n").length).toBeLessThan(90);
    expect(summary).toMatch(/60 of 60 rows failed: .* 21 and 40 more\n.*--case picks\n/);
    expect(renderStructuredRunHtml(report)).toMatch(/The 20 most confused of 61 tools.*All 61 tools/s);
  });

  test("runs only the rows that are picked, as a partial run", async () => {
    const { run, api } = await tables();
    const { report } = await run(MIXED, { rowLines: [2, 6] });
    expect(api.requests.map(({ prompt }) => prompt).sort()).toEqual(["get", 'get {"a":1}']);
    expect(report.run.partial).toBe("Only 2 of 5 rows of picks ran.");
    await expect(run(MIXED, { rowLines: [9] })).rejects.toThrow(/starts on line 9 of rows\.csv.*2 to 6/);
  });

  test("is checked row by row before it runs", async () => {
    const { run } = await tables();
    const never = suiteOf("picks", 'assertions: [{ type: toolNeverAttempted, toolName: "{{tool}}" }]');
    expect((await run(["get,put"], {}, never)).warnings).toEqual([]);
    expect((await run(["get,put", "get,gone"], {}, never)).warnings).toEqual([
      expect.stringMatching(/^rows\.csv:3: .*no server has a tool "gone"/),
    ]);
    await expect(run(["get,get", "put,putt"])).rejects.toThrow(/rows\.csv:3.*"putt".*"put"/);
    await expect(run(["get,get", '" ",get'])).rejects.toThrow(/rows\.csv:3/);
  });
});

test("rows that move, or expect something else, still replay; only a new row misses", async () => {
  const { run, folder, api } = await tables();
  const recordings = join(folder, "recordings");
  await run(["get,get", "put,put", "list,get"], { record: recordings });
  const { cases } = await run(["idle,idle", "list,list", "put,put", "get,get"], { replay: recordings });
  expect(api.requests).toHaveLength(3);
  expect(cases[0].iterations.map(({ taskVerdict, error }) => taskVerdict ?? error)).toEqual([
    expect.stringContaining("the row on line 2, try 1"),
    ...["passed", "passed", "passed"],
  ]);
});

test("a comparison pairs a retitled case, and its rows wherever they stand", async () => {
  let breaks = false;
  const { run } = await tables((view) =>
    breaks && view.prompt === "put" ? { text: "No." } : obedient(view),
  );
  const evidence = async (rows: string[], source: string) =>
    evidenceOfReport((await run(rows, {}, source)).report);
  const base = await evidence(["get,get", "put,put", "Hello,get"], suiteOf());
  breaks = true;
  const now = await evidence(["list,list", "put,put", "get,get"], suiteOf("chooses"));
  expect(compareRuns(base, now).cases).toMatchObject([
    {
      caseId: "chooses",
      rows: { shared: 2, added: 1, removed: 1, regressed: [expect.stringMatching(/:3$/)], fixed: [] },
    },
  ]);
  expect(pairCases(base, now).filter(isShared).map(shiftOf)).toEqual([
    { base: { passed: 2, total: 2 }, compare: { passed: 1, total: 2 } },
  ]);
  const edited = await evidence(
    ["get,get"],
    suiteOf("other", 'calls: [{ tool: "{{tool}}", with: { a: 1 } }]'),
  );
  expect(compareRuns(base, edited).cases.map(({ status }) => status)).toEqual(["new_case", "removed_case"]);
});

test("a phrasing that is put first leaves the others their recordings and their pairs", async () => {
  const { run, folder } = await tables();
  const asked = (phrasings: string) =>
    suiteOf().replace('prompt: "{{request}}"', `phrasings: [${phrasings}]`);
  const recordings = join(folder, "recordings");
  const before = await run(["get,get"], { record: recordings }, asked('"{{request}}", put'));
  const after = await run(["get,get"], { replay: recordings }, asked('list, put, "{{request}}"'));
  expect(after.cases[0].iterations.map(({ taskVerdict }) => taskVerdict)).toEqual([
    undefined,
    "failed",
    "passed",
  ]);
  const { cases } = compareRuns(evidenceOfReport(before.report), evidenceOfReport(after.report));
  expect(cases).toMatchObject([{ rows: { shared: 2, added: 1, removed: 0 } }]);
});

test("coverage spans the files of a run", async () => {
  const { run } = await tables();
  const runs = [(await run(["get,get"])).report, (await run(["put,put", "list,list"])).report];
  const set = assembleRunSet(runs, [], 1);
  expect(set.coverage).toEqual({ tools: 4, untested: ["idle"] });
  for (const render of [formatLocalEvalRunSummary, renderStructuredRunMarkdown, renderStructuredRunHtml])
    expect(render(set).match(/No call reached [^.]*/g)).toEqual([
      "No call reached 1 of 4 tools, and no case asserts on it: idle",
    ]);
});

test("a run is not resumed once its table has changed", async () => {
  const { server, api } = await bench(TOOLS);
  const cwd = workspace({
    ".mcp.json": { mcpServers: { jars: { url: server.url } } },
    "suite.yaml": suiteOf(),
    "rows.csv": csv(MIXED),
  });
  await command(["test", "suite.yaml", "--max-cost", "0.000001"], { cwd, env: api.env });
  writeFileSync(join(cwd, "rows.csv"), csv(MIXED.slice(1)));
  const { stderr } = await command(["test", "--resume"], { cwd, env: api.env });
  expect(stderr).toContain("suite.yaml, or one of its tables, has changed");
});

test("the command takes a YAML table for no suite, spares it, and regrades by its new expectations", async () => {
  const { server, api } = await bench(TOOLS);
  const table = "- { request: get, tool: get }\n- { request: put, tool: list }\n";
  const cwd = workspace({
    ".mcp.json": { mcpServers: { jars: { url: server.url } } },
    "evals/suite.yaml": suiteOf().replace("rows.csv", "rows.yaml"),
    "evals/rows.yaml": table,
  });
  const test = (...args: string[]) => command(["test", ...args], { cwd, env: api.env });
  const [first, overwriting] = await Promise.all([
    test("evals"),
    test("evals", "--dry-run", "--out", "evals/rows.yaml"),
  ]);
  expect([first.code, first.json().runs[0].cases[0].details.failedRows]).toEqual([1, ["evals/rows.yaml:2"]]);
  expect(overwriting.stderr).toContain("--out would overwrite");
  expect(readFileSync(join(cwd, "evals/rows.yaml"), "utf8")).toBe(table);
  writeFileSync(join(cwd, "evals/rows.yaml"), table.replace("list", "put"));
  expect((await test("--regrade")).code).toBe(0);
  expect(api.requests).toHaveLength(2);
});

test("a row may expect no call, and has its line in the matrix", async () => {
  const { run } = await bench(TOOLS);
  const cwd = workspace({ "rows.csv": "request,tool\nget,get\nHello!,no call\nput,no call\n" });
  const { report } = await run(suiteOf(), { file: join(cwd, "s.yaml"), allowCode: true });
  const stored = parseReport(renderStructuredRunJson(report), "report.json");
  expect(stored.cases[0].details.toolChoice).toMatchObject({
    correct: 2,
    matrix: [
      { expected: "get", chosen: "get" },
      { expected: null, chosen: null },
      { expected: null, chosen: "put" },
    ],
  });
  expect(formatLocalEvalRunSummary(stored)).toContain("no call expected; chosen instead: put (1)");
  expect(renderStructuredRunHtml(stored)).toContain("Expected no call, chose put");
  // A rerun is refused without the leave that the run had.
  for (const render of [formatLocalEvalRunSummary, renderStructuredRunHtml])
    expect(render(stored)).toContain("--row 4 --allow-code");
});
