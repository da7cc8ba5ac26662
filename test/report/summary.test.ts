import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { assembleRunSet } from "../../src/report/assemble.js";
import { formatLocalEvalRunSummary as summary } from "../../src/report/terminal/summary.js";
import { costText } from "../../src/report/wording.js";
import { cancelled, cost, FILE_NOT_RUN, fail, outage, pass, report, reportHolding, row } from "./fixtures.js";

const times = (text: string, part: string) => text.split(part).length - 1;
const many = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));
const word = (index: number) => String(index).replace(/\d/g, (digit) => "abcdefghij"[digit]);

test("is short when all passes, and ends with the verdict", () => {
  expect(
    summary(report([row("a", [pass(), pass()])])),
  ).toBe(`Notes server evals/notes.yaml · anthropic/claude-haiku-4.5
  ✓ title of a  2/2 passed, needs 100% · $0.0012, 2,400 tokens in (1,800 cached), 90 out

    Run  4.1 s. Local run, emulated host; nothing was uploaded.
   Cost  $0.0345, 2,400 tokens in (1,800 cached), 90 out, 12 model calls; estimated at prices of 2026-04-01
  Cases  1 passed (2 iterations)
Verdict  PASSED
`);
});

test("a folder with one suite reads as that file does", () => {
  const run = report([row("a", [pass()])]);
  expect(summary(assembleRunSet([run], [], 1))).toBe(summary(run));
});

test("shows a failure with its source, calls and rerun command, merging iterations that failed alike", () => {
  const run = report(
    [row("a", [fail("took 812 ms"), pass(), fail("took 1,020 ms")])],
    {},
    { file: "my evals/it.yaml" },
  );
  expect(summary(run)).toContain(`FAIL title of a (a)
  In iterations 1, 3 (the first is shown):
  toolCalledAtLeastOnce: took 812 ms
    Expected: a call to read_note
    Received: search_notes
    at my evals/it.yaml:24:11
      23 |         assertion:
    > 24 |           type: toolCalledAtLeastOnce
      25 |           toolName: read_note
  Calls:
    search_notes {"id":7}

  Rerun: mcp-verdict test 'my evals/it.yaml' --case a
`);
  expect(summary(run)).not.toContain("RESULT-TEXT");
  expect(summary(run, { rerun: (_file, id) => `again ${id}` })).toContain("Rerun: again a\n");
});

test("prints identical errors once and different ones apart", () => {
  const text = summary(
    report([row("a", [fail("same")]), row("b", [fail("same")]), row("c", [fail("get_v1"), fail("get_v2")])]),
  );
  expect(text).toContain("FAIL title of a (a)\nFAIL title of b (b)\n");
  expect([": same", ": get_v1", ": get_v2", "Rerun:"].map((part) => times(text, part))).toEqual([1, 1, 1, 3]);
});

test("stays bounded on a large run", () => {
  const rows = many(300, (index) =>
    row(
      `c${index}`,
      many(10, (n) => (index < 200 ? pass() : fail(word(index * 10 + n)))),
    ),
  );
  const text = summary(report(rows));
  expect(text).toMatch(
    /✓ 200 cases passed.*and 60 more that did not pass.*and 7 more ways.*85 more failed cases/s,
  );
  expect(text.split("\n").length).toBeLessThan(700);
});

test("says why a verdict was withheld, and never shows an outage or a cut-short case as decided", () => {
  const text = summary(report([row("a", [outage("overloaded")]), row("b", [outage("overloaded")])]));
  expect(text).toContain("Not measured\n  overloaded\n    2 times, in a, b");
  expect(text).toMatch(/Why {2}0 of 2 iterations could be graded.*Verdict {2}INCONCLUSIVE\n$/s);
  expect(text).not.toMatch(/FAIL|✗|✓/);
  const stopped = summary(report([row("a", [fail()]), row("b", [pass(), cancelled()])]));
  expect(stopped).toMatch(
    /\? title of b.*interrupted after 2 of 3 iterations.*evidence, not a verdict.*NO VERDICT/s,
  );
});

test("reports what a passing run should not hide", () => {
  const advisory = {
    scorerId: "standard:descriptions",
    role: "advisory",
    status: "scored",
    passed: false,
    reason: "too short",
  } as const;
  const block = {
    caseId: "a",
    iterationNumber: 1,
    toolName: "wipe",
    reason: "denyList",
    classification: "unknown",
  } as const;
  const { judge } = row("a", []);
  const text = summary(
    report(
      [
        row("a", [pass({ scores: [advisory], policyBlocks: [block] }), fail("now and then")], {
          passThreshold: 0.5,
          cost: cost(null),
        }),
        row("b", [pass({ scores: [advisory] })], { judge: { ...judge, skipReason: "notRequested" } }),
      ],
      {
        warnings: ["b cannot fail."],
        issues: [{ code: "CLEANUP", phase: "execution", category: "cleanup", message: "Stuck." }],
      },
      {
        inference: "scripted",
        scheduling: { mode: "ordered", heldBackBy: ["save", "sync"], discarded: cost() },
        coverage: {
          tools: 3,
          untested: ["wipe"],
          confusions: [{ expected: "read", chosen: "find", count: 2 }],
        },
      },
    ),
  );
  for (const part of [
    "now and then\n    a, iteration 2",
    "wipe: on the deny list",
    "too short\n    2 times, in a, b",
    "did not run on 1 case. Add --judge",
    "b cannot fail.",
    "Stuck. (CLEANUP)",
    "without readOnlyHint: save, sync",
    "Discarded 2 model calls",
    "No call reached 1 of 3 tools, and no case asserts on it: wipe",
    "chose find instead of read (2 times)",
    "price unknown",
    "No real model was measured",
    "PASSED (scripted)",
  ]) {
    expect(times(text, part), part).toBe(1);
  }
});

test("sets models side by side", () => {
  const rows = [
    row("a", [pass()], { executionVariant: { model: "x/one" } }),
    row("a", [fail()], { executionVariant: { model: "y/two" }, cost: cost(null) }),
  ];
  expect(summary(report(rows))).toMatch(
    /needs +x\/one +y\/two\n +title of a +100% +✓ 1\/1 \$0.0012 +✗ 0\/1\n +Cases passed +1\/1 +0\/1\n +Cost +\$0.0012 +unknown\n/,
  );
});

test("a set has one verdict, last, and names the files that did not run", () => {
  const text = summary(assembleRunSet([report([row("a", [pass()])])], [FILE_NOT_RUN], 1));
  expect(text).toContain("evals/broken.yaml  did not run: No binding for notes.");
  expect(text).toMatch(/Files {2}1 passed, 1 not run\nVerdict {2}NO VERDICT\n$/);
  expect(times(text, "Verdict")).toBe(1);
});

test("observed text cannot drive the terminal or the CI runner", () => {
  const run = reportHolding("::error::a\n::error::b\r\u001b[2J\u009b\u202e ##[error]c");
  const text = summary(run);
  expect(text).toContain("\\u001b[2J");
  expect(text).not.toMatch(/^\s*::|##\[|[\r\u009b\u202e]/m);
  expect(text).not.toContain("\u001b");
  expect(summary(run, { color: true })).not.toContain("\u001b[2J");
});

test("colour changes nothing but the colour", () => {
  const run = report([row("a", [pass()]), row("b", [fail()])]);
  const colored = summary(run, { color: true });
  expect(colored).toContain("\u001b[31m");
  expect(stripVTControlCharacters(colored)).toBe(summary(run));
});

test("says once what is both an iteration's error and a problem of the run", () => {
  const lost = outage();
  const issues = [{ code: "CALL_UNANSWERED", phase: "execution", category: "server", message: lost.error }];
  const text = summary(report([row("a", [lost])], { issues }));
  expect(times(text, lost.error)).toBe(1);
  expect(text).toContain(`${lost.error} (CALL_UNANSWERED)`);
});

test("does not show tokens that the provider left out as zero", () => {
  const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  expect(costText({ calls: 2, tokens, usd: null })).toBe("price unknown, tokens not reported");
});
