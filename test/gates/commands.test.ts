import { spawnSync } from "node:child_process";
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { runCompare, runGate } from "../../src/cli/gate/run.js";
import { RunError } from "../../src/core/errors.js";
import { assembleRunSet } from "../../src/report/assemble.js";
import { formatDecisionSummary } from "../../src/report/decision-summary.js";
import { evidenceOfReport, summaryOfReport } from "../../src/report/evidence.js";
import { parseReport } from "../../src/report/read.js";
import { renderStructuredRunMarkdown, runSuiteFile } from "../../src/sdk/index.js";
import { compareRuns } from "../../src/verdict/compare.js";
import { cancelled, fail, report, row } from "../report/fixtures.js";
import { command, ROOT, workspace } from "../support/command.js";
import { bench } from "../support/engine.js";
import { startMcpServer } from "../support/mcp-server.js";
import { startModelApi } from "../support/model-api.js";
import { answers, prompt, suite, testCase } from "../support/suite.js";
import { after, before, rated, STRICT, waiver } from "./support.js";

const good = report([rated("a", 10, 10, STRICT)]);
const bad = report([rated("a", 2, 10, STRICT)]);
const FILES = {
  "good.json": good,
  "bad.json": bad,
  "set.json": assembleRunSet(
    [bad, report([rated("a", 1, 1)], { suite: { ...good.metadata.suite, id: "s_other" } })],
    [],
    1,
  ),
  "other.json": report([rated("a", 10, 10)], { suite: { ...good.metadata.suite, id: "s_other" } }),
  "stopped.json": report([row("a", [fail(), cancelled()])]),
  "cut.json": JSON.stringify(good).slice(0, 500),
};

test.each([
  [
    "gate good.json --baseline bad.json --min-pass-rate-percent 100% --no-gating-score-errors",
    0,
    "noGatingScoreErrors",
  ],
  ["gate set.json --baseline good.json", 1, "decisionSummaries"],
  ["gate stopped.json", 3, "interrupted"],
  ["gate good.json --out good.json", 2, "would overwrite"],
  ["gate cut.json", 2, "it is cut short"],
  ["gate good.json --min-pass-rate-percent 0.9", 2, "not a fraction"],
  ["gate good.json --min-scorer-pass-rate judge=0.9", 2, "not a fraction"],
  ["compare good.json bad.json --gate-regressions --min-effect-size-percent 0.5", 1, "passRateRegression"],
  ["gate good.json --min-mean-score judge=80", 2, "from 0 to 1"],
  ["gate good.json --min-scorer-pass-rate a=1 --min-scorer-pass-rate a=2", 2, "given twice"],
  ["gate good.json --baseline ./good.json", 2, "the same run"],
  ["compare good.json bad.json --format human", 0, "1 regressed"],
  ["compare good.json bad.json --gate-regressions --reporter markdown", 1, "## ❌ Comparison failed"],
  ["compare good.json other.json", 3, "different suites"],
  ["demo --reporter markdown", 0, "## ✅ Passed"],
])("%s exits with %i", async (line, expected, part) => {
  const { code, stdout, stderr } = await command(line.split(" "), { cwd: workspace(FILES) });
  expect([code, stdout + stderr]).toEqual([expected, expect.stringContaining(part)]);
});

test("the Markdown of a folder lists its files only if there are several", () => {
  const [one, two] = [[bad], [bad, good]].map((runs) =>
    renderStructuredRunMarkdown(assembleRunSet(runs, [], 1)),
  );
  expect(one).toBe(renderStructuredRunMarkdown(bad));
  expect(two).toContain("### Files");
});

test("a failed gate writes its report first, and stdout stays one document", async () => {
  const cwd = workspace(FILES);
  const { code, json } = await command(["gate", "bad.json", "--out", "out/gate.json"], { cwd });
  expect([code, json()]).toMatchObject([1, { gate: { outcome: "failed" }, exitCode: 1 }]);
  const saved = JSON.parse(readFileSync(join(cwd, "out/gate.json"), "utf8"));
  expect(saved).toMatchObject({ kind: "eval-gate", passed: false, decisionSummary: json().decisionSummary });
});

test.runIf(existsSync("/dev/full")).each([
  ["gate good.json", 3],
  ["compare good.json bad.json --gate-regressions", 1],
])("%s exits with %i when stdout is lost", (line, expected) => {
  const full = openSync("/dev/full", "w");
  const { status } = spawnSync(process.execPath, [join(ROOT, "dist/cli.js"), ...line.split(" ")], {
    cwd: workspace(FILES),
    stdio: ["ignore", full, "ignore"],
  });
  closeSync(full);
  expect(status).toBe(expected);
});

test("a crash is incomplete", async () => {
  const crash = 'process.stdout.write = () => process.nextTick(() => { throw new Error("Broken."); });';
  const cwd = workspace({ ...FILES, "crash.cjs": crash });
  const env = { NODE_OPTIONS: "--require ./crash.cjs" };
  const { code, error } = await command(["gate", "good.json"], { cwd, env });
  expect([code, error().message]).toEqual([3, "Broken."]);
});

test.runIf(existsSync("/dev/full"))("stdout does not claim a pass when --out cannot be written", async () => {
  const args = ["gate", "good.json", "--out", "/dev/full"];
  const { code, json, error } = await command(args, { cwd: workspace(FILES) });
  expect([code, json()]).toMatchObject([3, { gate: { outcome: "incomplete" }, exitCode: 3 }]);
  expect(error().message).toContain("Cannot write");
});

describe("with runs from elsewhere", () => {
  const source = (evidence, granted?) => ({
    label: "run",
    fetch: async () => ({ evidence, waiver: granted }),
  });
  const failing = after([rated("a", 0, 10, STRICT)]);
  const baseline = source(before([rated("a", 10, 10)]));
  function flags() {
    const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
    onTestFinished(() => write.mockRestore());
    return { format: "json", quiet: true, out: join(workspace(), "gate.json") } as const;
  }

  test("a waiver counts until it expires on this clock, and never in a comparison", async () => {
    const [live, lapsed] = [60_000, -1].map((ms) => source(failing, waiver({ expiresAt: Date.now() + ms })));
    const given = flags();
    expect([await runGate(given, live), await runGate(given, lapsed)]).toEqual([0, 1]);
    expect(await runCompare({ ...given, gateRegressions: true }, live, baseline)).toBe(1);
  });

  test("a failure to fetch is incomplete, and still leaves a report", async () => {
    const error = new RunError({
      code: "UNAUTHORIZED",
      category: "credentials",
      message: "The key was refused.",
    });
    const given = flags();
    expect(await runGate(given, { label: "run 4", fetch: () => Promise.reject(error) }, baseline)).toBe(3);
    expect(readFileSync(given.out, "utf8")).toContain("Could not get run 4. The key was refused.");
  });

  test("a flag that would do nothing is refused", async () => {
    await expect(runGate({ maxP95LatencyIncreaseMs: 0 }, baseline)).rejects.toThrow(
      "--max-p95-latency-increase-ms compares",
    );
    await expect(runCompare({ minSampleSize: 3 }, baseline, baseline)).rejects.toThrow("--gate-regressions");
  });
});

const badText = JSON.stringify(bad);
test.each([
  ["", "REPORT_TRUNCATED"],
  ["<testsuites/>", "REPORT_FOREIGN"],
  ["null", "REPORT_FOREIGN"],
  ['{"kind":"eval-gate"}', "REPORT_FOREIGN"],
  ['{"kind":"eval-local-run","schemaVersion":1}', "REPORT_FOREIGN"],
  [JSON.stringify({ ...good, schemaVersion: 2 }), "REPORT_TOO_NEW"],
  [badText.replaceAll('"verdict":"failed"', '"verdict":"passed"'), "REPORT_INVALID"],
  [badText.replaceAll('"scored","passed":false', '"scored","passed":true'), "REPORT_INVALID"],
  [JSON.stringify({ ...FILES["set.json"], verdict: "passed", passed: true }), "REPORT_INVALID"],
  [JSON.stringify({ ...FILES["set.json"], runs: [7] }), "REPORT_INVALID"],
])("a bad file is refused by name (%#)", (text, code) => {
  expect(() => parseReport(text, "r.json")).toThrow(
    expect.objectContaining({ code, message: expect.stringMatching(/^r\.json /) }),
  );
});

test("a report with a byte order mark and CRLF reads the same", () => {
  expect(parseReport(`\ufeff${JSON.stringify(good, null, 2).replaceAll("\n", "\r\n")}`, "r.json")).toEqual(
    good,
  );
});

test("the engine's reports tell an edited case from one that only moved or changed model", async () => {
  const { run } = await bench([]);
  const steps = [prompt("Hi there!"), answers("Hello")];
  const ids = ["same", "prompt", "assertion", "threshold"];
  const evidence = async (cases, defaults = {}) =>
    evidenceOfReport((await run(suite(cases, defaults))).report);
  const original = ids.map((id) => testCase(id, steps));
  const base = await evidence(original);
  const statuses = async (...args) =>
    compareRuns(base, await evidence(...args)).cases.map(({ status }) => status);
  const edited = [
    testCase("prompt", [prompt("Hi you!"), steps[1]]),
    testCase("assertion", [steps[0], answers("Hell")]),
    testCase("threshold", steps, { passThreshold: 0.5 }),
    testCase("same", steps, { title: "renamed", iterations: 2, model: "openai/gpt-4o-mini" }),
  ];
  expect(await statuses(edited)).toEqual(["changed", "changed", "changed", "unchanged_passed"]);
  expect(await statuses(original, { systemPrompt: "Be brief." })).toEqual(Array(4).fill("changed"));
});

test("a provider's error is not blamed on the server, nor called a failure", async () => {
  const [server, api] = await Promise.all([
    startMcpServer([]),
    startModelApi(() => ({ status: 400, body: { error: { message: "No." } } })),
  ]);
  onTestFinished(async () => void (await Promise.all([server.close(), api.close()])));
  const source = suite([testCase("a", [prompt("Hi!"), answers("Hello")])]);
  const ran = await runSuiteFile(source, { servers: server.servers, inference: api.inference });
  const text = formatDecisionSummary(summaryOfReport(ran.report));
  expect(text).toMatch(/not measured \(ended by an error\).*Next: No usable reply came from the model/s);
  expect(renderStructuredRunMarkdown(ran.report)).toMatch(/^## ⚠️ Inconclusive/);
});
