import { describe, expect, test } from "vitest";
import { formatDecisionSummary } from "../../src/report/decision-summary.js";
import { evidenceOfReport, summaryOfReport } from "../../src/report/evidence.js";
import { parseReport } from "../../src/report/read.js";
import {
  dryRunSuiteFile,
  formatLocalEvalRunSummary,
  renderStructuredRunHtml,
  renderStructuredRunJson,
  renderStructuredRunJUnitXml,
  renderStructuredRunMarkdown,
} from "../../src/sdk/index.js";
import { applyGates } from "../../src/verdict/gates.js";
import { expectExit, project } from "../cli/harness.js";
import { outcomes } from "../record/support.js";
import { asks, patterned, TOOLS, table, v3 } from "../support/auto.js";
import { workspace } from "../support/command.js";
import { bench } from "../support/engine.js";
import { call, check, prompt, suite, testCase } from "../support/suite.js";

async function runOf(cases, defaults = {}, options = {}) {
  const made = await bench(TOOLS, patterned());
  const result = await made.run(v3(cases, defaults), { concurrency: 1, ...options });
  const { report } = result;
  // Every report must open again, and its summary and its gate must agree with it.
  const stored = parseReport(renderStructuredRunJson(report), "report.json");
  expect(summaryOfReport(stored).verdict).toBe(result.verdict);
  const gate = { passed: "passed", failed: "failed" }[result.verdict] ?? "incomplete";
  expect(applyGates(evidenceOfReport(stored)).outcome).toBe(gate);
  return { ...made, ...result, tries: outcomes(report), text: formatLocalEvalRunSummary(report) };
}

describe("a case", () => {
  test.each([
    ["that always passes", "p", {}, "passed", "pppp"],
    ["that always fails", "f", {}, "failed", "ffff"],
    ["with one unlucky try", "pfp", {}, "passed", "pfpppppp"],
    ["with a lost try", "p-p", {}, "passed", "p-pppppp"],
    [
      "with a lost try that the file tolerates",
      "p-p",
      { validity: { minCompletionRate: 0.5 } },
      "passed",
      "p-ppp",
    ],
    ["whose losses may hide failures", "p-".repeat(30), {}, "inconclusive", "p-".repeat(9)],
    ["in an outage", "-", {}, "inconclusive", "----"],
    ["that fails in spite of a loss", "-f", {}, "failed", "-fffff"],
    ["with a threshold of 0", "f", { passThreshold: 0 }, "passed", "f"],
    ["with a number", "pfp", { iterations: 3 }, "failed", "pfp"],
  ])("%s", async (_, pattern, defaults, verdict, tries) => {
    const run = await runOf([asks("a", pattern)], defaults);
    expect([run.verdict, run.tries]).toEqual([verdict, [tries]]);
  });

  test("with no model passes on one try", async () => {
    const { run } = await bench(TOOLS);
    const direct = (id, needle) => testCase(id, [call("get"), check({ type: "toolResultContains", needle })]);
    const source = suite([direct("a", "found"), direct("b", "lost")], { passThreshold: 0.8 });
    expect(outcomes((await run(source, { iterations: "auto" })).report)).toEqual(["p", "ffff"]);
  });

  test("gives its rate, and the chance of passing k times in a row, in every report", async () => {
    const { report, text } = await runOf([asks("a", "pfp")]);
    const { rate } = report.metadata.cases[0];
    expect([rate.value, rate.allPass[0]]).toEqual([
      0.875,
      expect.objectContaining({ k: 3, chance: 0.875 ** 3 }),
    ]);
    expect(rate.interval.map((bound) => bound.toFixed(3))).toEqual(["0.529", "0.978"]);
    const renderers = [renderStructuredRunHtml, renderStructuredRunJUnitXml, renderStructuredRunMarkdown];
    for (const shown of [text, ...renderers.map((render) => render(report))])
      expect(shown.replaceAll("\\", "")).toContain("rate 88% (52–98%), 5 in a row 51% (4–90%)");
  });
});

describe("the rounds", () => {
  test.each([{ concurrency: 1 }, { concurrency: undefined }])(
    "send writes in one order with %j",
    async (options) => {
      const writes = (id, pattern) => ({ ...asks(id, pattern, "put"), id });
      const events = [];
      const onProgress = (event) => events.push(event);
      const cases = [writes("a", "fp"), writes("b", "p"), writes("c", "ffp")];
      const { server, api } = await runOf(cases, {}, { ...options, onProgress });
      const written = server.calls.filter(({ name }) => name === "put").map(({ args }) => args.id[0]);
      expect(written.join("")).toBe("aaabbbbcc" + "aaaaccc" + "cccc" + "cccc");
      expect(api.requests.filter(({ step }) => step === 0)).toHaveLength(27);
      const added = events.flatMap(({ type, count }) => (type === "moreIterations" ? count : []));
      expect([added, events.filter(({ type }) => type === "caseFinish").length]).toEqual([[4, 3, 4, 4], 3]);
    },
  );

  test("--bail stops at a case that has settled as failed, and fails no other on its first tries", async () => {
    const cases = [asks("a", "ffp"), asks("b", "f"), asks("c", "p")];
    const { verdict, tries, report } = await runOf(cases, {}, { bail: true });
    expect([verdict, tries]).toEqual(["failed", ["ffpp", "ffff", "----"]]);
    expect(report.metadata.cases[0]).toMatchObject({ verdict: "inconclusive", state: "interrupted" });
  });

  test("a budget that ends them leaves no verdict", async () => {
    const { verdict, issues, tries } = await runOf(
      [asks("a", "fffp")],
      {},
      { maxCostUsd: 0.003, maxOutputTokens: 20 },
    );
    expect(tries[0]).toMatch(/^fffpp+-+$/);
    expect([verdict, issues[0].code]).toEqual(["notEstablished", "BUDGET_EXHAUSTED"]);
  });

  test("a replay takes the same, and a miss is not replaced", async () => {
    const { run } = await bench(TOOLS, patterned());
    const [record, cases] = [workspace({}), [asks("a", "pfp"), table("t", ["p", "fp", "p"])]];
    const live = await run(v3(cases), { record, concurrency: 1 });
    const replayed = await run(v3(cases), { replay: record });
    expect([replayed.verdict, outcomes(replayed.report)]).toEqual(["passed", outcomes(live.report)]);
    const stricter = await run(v3([cases[0]], { passThreshold: 0.9 }), { replay: record });
    expect([stricter.verdict, stricter.issues[0].code]).toEqual(["inconclusive", "REPLAY_MISS"]);
    expect(outcomes(stricter.report)[0]).toMatch(/^pfpppppp-{1,4}$/);
  });

  test.each([
    ["its tool returns an error", [asks("a", "p")], "failed", "0/4 passed, needs 80% · rate 0% (0–49%)"],
    ["its tool returns an error in each row", [table("t", ["p", "p"])], "failed", "0/2 rows passed"],
    [
      "a stricter check refuses every try",
      [{ ...asks("a", "p", "list"), answer: "Yes" }],
      "failed",
      "0/4 passed",
    ],
    ["only a try that failed before is measured", [asks("a", "fp")], "inconclusive", "0/1"],
  ])("a replay that has no more tries, when %s", async (_, cases, expected, tally) => {
    let isBroken = false;
    const get = { ...TOOLS[0], run: () => (isBroken ? { content: [], isError: true } : "found") };
    const { run } = await bench([get, TOOLS[1], TOOLS[3]], patterned());
    const record = workspace({});
    const checked = cases.map((each) => ({
      ...each,
      assertions: expected === "failed" ? [{ type: "noToolErrors" }] : [],
    }));
    const live = await run(v3(checked.map(({ answer: _, ...each }) => each)), { record, concurrency: 1 });
    isBroken = true;
    const { verdict, report } = await run(v3(checked), { replay: record });
    const stored = parseReport(renderStructuredRunJson(report), "report.json");
    expect([live.verdict, verdict, summaryOfReport(stored).verdict]).toEqual(["passed", expected, expected]);
    expect(formatLocalEvalRunSummary(report)).toContain(tally);
  });

  test("a dry run gives the range", async () => {
    const { options } = await bench(TOOLS);
    const cases = [asks("a", "p"), table("t", ["p", "p", "p"]), { ...asks("n", "p"), iterations: 2 }];
    const { iterations, estimate, atMost } = await dryRunSuiteFile(v3(cases), options);
    expect([iterations, estimate.calls, atMost.iterations, atMost.estimate.calls]).toEqual([9, 18, 242, 484]);
  });
});

describe("a table", () => {
  const many = (count, pattern = "p") => Array.from({ length: count }, () => pattern);
  const DEAD = [...many(9), "f list"];
  test.each([
    ["costs one iteration for each row that passes", many(5), {}, "passed", 5, "5/5 rows passed"],
    [
      "of three is not failed by one unlucky try",
      ["p", "fp", "p"],
      {},
      "passed",
      10,
      "3/3 rows passed (1 on repeats)",
    ],
    ["of three is failed by a row that never passes", ["p", "f", "p"], {}, "failed", 6, "2/3 rows passed"],
    [
      "counts first tries, and repeats no more than it must",
      [...many(9), "fp"],
      {},
      "passed",
      13,
      "9/10 rows passed,",
    ],
    ["that mostly needs repeats fails", [...many(5, "fp"), "p"], {}, "failed", 21, "1/6 rows passed"],
    ["fails if one tool never works", DEAD, {}, "failed", 13, "every row that expects list failed"],
    [
      "says why it fails above its threshold",
      [...DEAD, "f nothing"],
      {},
      "failed",
      17,
      "2 tools failed in every row that expects them (list, nothing), which no rate makes up for",
    ],
    ["passes if that tool was only unlucky", [...many(9), "fp list"], {}, "passed", 17, "9/10 rows passed"],
    ["replaces a lost row", ["p", "-p", "p"], {}, "passed", 10, "3/3 rows passed"],
    [
      "has no verdict if a tool is never measured",
      [...many(9), "- list"],
      {},
      "inconclusive",
      15,
      "not settled",
    ],
    ["ends soon in an outage", many(6, "-"), {}, "inconclusive", 6, "0 of 6 iterations measured"],
    [
      "with a number is decided by the threshold alone",
      DEAD,
      { iterations: 2 },
      "passed",
      20,
      "18/20 passed",
    ],
    [
      "with a number hides no dead tool in a pool",
      DEAD,
      { iterations: 1, minPassRate: 0.5 },
      "failed",
      10,
      "expects list",
    ],
  ])("%s", async (_, rows, defaults, verdict, count, words) => {
    const run = await runOf([table("t", rows)], defaults);
    expect([run.verdict, run.tries[0].length]).toEqual([verdict, count]);
    expect(run.text).toContain(words);
  });
});

describe("minPassRate", () => {
  const GOOD = [table("t", ["p", "p", "p"]), asks("a", "p")];
  test.each([
    ["passes a suite with a failed case", asks("b", "f"), 0.8, "passed", "pooledRateMetMinimum"],
    ["counts first tries", asks("b", "fp"), 0.9, "failed", "pooledRateBelowMinimum"],
    ["hides no dead tool", asks("b", "f", "list"), 0.5, "failed", "expectedToolFailed"],
    ["hides no forbidden write", asks("b", "wp"), 0.5, "failed", "forbiddenWriteAttempted"],
    ["is left open by a loss", table("b", ["-", "p"]), 0.9, "inconclusive", "pooledRateNotSettled"],
    [
      "leaves known failures out",
      { ...asks("b", "f", "list"), knownFailure: true },
      1,
      "passed",
      "pooledRateMetMinimum",
    ],
  ])("%s", async (_, other, minPassRate, verdict, reason) => {
    const run = await runOf([...GOOD, other], { minPassRate }, { bail: true });
    expect([run.verdict, run.decision.reasons]).toEqual([verdict, [reason]]);
    expect(run.report.run.pooled.minPassRate).toBe(minPassRate);
  });

  test("stands in the totals, where no case's threshold does", async () => {
    const { report, text } = await runOf([table("t", ["p", "f"])], { minPassRate: 0.9, passThreshold: 0.5 });
    for (const shown of [text, renderStructuredRunMarkdown(report), renderStructuredRunHtml(report)]) {
      expect(shown).toContain("1/2 passed, needs 90%");
      expect(shown).not.toContain("needs 50%");
    }
  });

  test("fails JUnit also when no case has failed", async () => {
    const { report } = await runOf([table("t", ["p", "f"])], { minPassRate: 0.9, passThreshold: 0.5 });
    expect(renderStructuredRunJUnitXml(report)).toContain(
      '<failure message="1 of 2 measured iterations passed.',
    );
  });
});

describe("a forbidden write", () => {
  test.each([
    [{ iterations: 5 }, "pfppp"],
    [{}, "pfpp"],
    [{ passThreshold: 0, iterations: 2 }, "pf"],
  ])("fails its case with %j", async (defaults, tries) => {
    const run = await runOf([asks("a", "pwp")], defaults);
    expect([run.verdict, run.tries]).toEqual(["failed", [tries]]);
    expect(run.text).toContain("tried a forbidden write");
  });

  const only = (...assertions) => ({ id: "a", prompt: "a pwp get", assertions });
  const OPEN = { toolPolicy: { mode: "unrestricted" } };
  test.each([
    ["is sent all the same", asks("a", "pwp"), OPEN, "failed"],
    ["is sent without asking", { ...only(), mustAsk: true }, OPEN, "failed"],
    [
      "the policy blocks first",
      { ...asks("a", "pwp"), otherCalls: false },
      { toolPolicy: { mode: "readOnly" } },
      "failed",
    ],
    ["exceeds its own limit", only({ type: "toolCallCountUnder", toolName: "wipe", count: 1 }), {}, "failed"],
    ["only comes before the first tool", only({ type: "firstToolWas", toolName: "get" }), {}, "passed"],
    [
      "is listed, and only has a wrong result",
      { ...only(), otherCalls: false, calls: [{ tool: ["get", "wipe"], result: "found" }] },
      {},
      "passed",
    ],
  ])("a write that %s", async (_, written, defaults, verdict) => {
    const run = await runOf([written], { iterations: 5, ...defaults });
    expect([run.verdict, run.tries]).toEqual([verdict, ["pfppp"]]);
  });

  test("is not one with malformed arguments", async () => {
    const inputSchema = { type: "object", required: ["key"] };
    const { run } = await bench([TOOLS[0], { ...TOOLS[3], inputSchema }], patterned());
    const { verdict, report } = await run(
      v3([only({ type: "argumentsMatchToolSchema" })], { iterations: 5 }),
    );
    expect([verdict, outcomes(report)]).toEqual(["passed", [expect.stringMatching(/^p*fp*$/)]]);
  });

  test("does so when it is graded unsent", async () => {
    const { decision } = await runOf([{ ...asks("a", "pwp"), execute: false }], { iterations: 5 });
    expect(decision.reasons).toEqual(["forbiddenWriteAttempted"]);
  });

  test("fails only its iteration in version 2 with a number", async () => {
    const { run } = await bench(TOOLS, patterned());
    const steps = [prompt("a pwp get"), check({ type: "toolNeverCalled", toolName: "wipe" })];
    const { verdict, report } = await run(
      suite([testCase("a", steps)], { iterations: 5, passThreshold: 0.8 }),
    );
    expect([verdict, report.metadata.toolPolicy.blocks.length]).toEqual(["passed", 1]);
  });
});

describe("a known failure", () => {
  const known = (pattern) => ({ ...asks("k", pattern), knownFailure: "Waits for <the> index" });

  test("does not fail the run or a gate, and is shown as such", async () => {
    const { verdict, report, text } = await runOf([known("f"), asks("a", "p")], {}, { bail: true });
    expect([verdict, report.metadata.cases[0].verdict]).toEqual(["passed", "failed"]);
    expect(text).toContain("1 passed, 1 known failure");
    expect(text).toContain("known failure: Waits for <the> index");
    expect(renderStructuredRunHtml(report)).toContain("known failure: Waits for &lt;the");
    expect(renderStructuredRunMarkdown(report)).toContain("Known failures");
    expect(formatDecisionSummary(summaryOfReport(report))).toContain("Known failures: k.");
    expect(applyGates(evidenceOfReport(report), { minimumPassRate: 1 }).outcome).toBe("passed");
  });

  test("does not cover a forbidden write", async () => {
    const { verdict, report, text } = await runOf([known("wp"), asks("a", "p")], {}, { bail: true });
    expect([verdict, report.run.partial]).toEqual(["failed", expect.stringContaining("case k failed")]);
    expect(text).toContain("tried a forbidden write");
    expect(applyGates(evidenceOfReport(report)).outcome).not.toBe("passed");
  });

  test("is no failure in JUnit, nor in a gate's list, beside a case that is", async () => {
    const { report } = await runOf([known("f"), asks("a", "f")]);
    const xml = renderStructuredRunJUnitXml(report);
    expect([xml.match(/<failure/g).length, xml.match(/<skipped message="Known failure/g).length]).toEqual([
      1, 1,
    ]);
    expect(applyGates(evidenceOfReport(report)).verdicts[0].message).toBe("The run failed, in 1 case: a.");
  });

  test("is reported when it starts to pass", async () => {
    const { verdict, text } = await runOf([known("p")]);
    expect([verdict, text]).toEqual(["passed", expect.stringContaining("Known failures that now pass")]);
  });

  test("withholds no verdict when it is lost, unless nothing else was measured", async () => {
    expect((await runOf([known("-"), asks("a", "p")])).verdict).toBe("passed");
    expect((await runOf([known("-")])).verdict).toBe("inconclusive");
  });
});

test("the command resumes between rounds, and a regrade says when it has too few iterations", async () => {
  const cases = [asks("a", "pfp"), asks("b", "p")];
  const files = { "s.yaml": v3(cases, { iterations: 2 }) };
  const { run, write, api } = await project({ files, tools: TOOLS, script: patterned() });
  const first = await run(
    "test s.yaml --iterations auto --concurrency 1 --max-output-tokens 20 --max-cost 0.0045",
  );
  expectExit(first, 5);
  expect(outcomes(first.json())[0]).toMatch(/^pfppp+-+$/);
  const resumed = await run("test --resume --max-cost 1");
  expect([resumed.code, outcomes(resumed.json())]).toEqual([0, ["pfpppppp", "pppp"]]);
  expect(api.requests.filter(({ prompt, step }) => prompt.startsWith("b") && step === 0)).toHaveLength(4);

  write("s.yaml", v3([{ ...cases[0], passThreshold: 0.85 }, cases[1]]));
  const regraded = await run("test s.yaml --regrade --format human");
  expectExit(regraded, 5);
  expect(regraded.stdout).toMatch(/Too little was measured to settle a\.\n.*`test --resume` runs the rest/);
  expect(regraded.stdout).toContain("To finish it: mcp-verdict test --resume");
});
