import fc from "fast-check";
import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { assembleRunSet } from "../../src/report/assemble.js";
import { renderStructuredRunJUnitXml } from "../../src/report/junit/run.js";
import { cancelled, cost, FILE_NOT_RUN, fail, outage, pass, report, reportHolding, row } from "./fixtures.js";

function parse(xml: string) {
  const tags = [];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => tags.push({ ...attributes, tag: name }));
  parser.write(xml).close();
  const all = (name: string) => tags.filter(({ tag }) => tag === name);
  const results = tags.flatMap(({ tag }, index) =>
    tag === "testcase" ? tags[index + 1].tag.replace("system-out", "pass") : [],
  );
  return { root: tags[0], all, results };
}

const read = (document) => parse(renderStructuredRunJUnitXml(document));

test("a measured failure is a failure, and a pass has nothing else", () => {
  const { root, results, all } = read(report([row("a", [pass()]), row("b", [fail()])]));
  expect(results).toEqual(["pass", "failure"]);
  expect(root).toEqual({
    tag: "testsuites",
    name: "eval-local-run",
    tests: "2",
    failures: "1",
    errors: "0",
    time: "4.100",
  });
  expect(all("failure")[0].message).toContain("read_note was never called");
  expect(read(report([row("a", [pass()])])).results).toEqual(["pass"]);
});

test.each([
  ["an outage", [row("a", [outage()])], ["skipped", "error"]],
  [
    "passed cases in an inconclusive run",
    [row("a", [pass()]), row("b", [outage()])],
    ["pass", "skipped", "error"],
  ],
  [
    "a failed case in an interrupted run",
    [row("a", [fail()]), row("b", [cancelled()])],
    ["skipped", "skipped", "error"],
  ],
  [
    "an interrupted run",
    [row("a", [pass()]), row("b", [pass(), cancelled()]), row("c", [cancelled()])],
    ["pass", "skipped", "skipped", "error"],
  ],
])("%s is neither green nor a failure", (_name, rows, expected) => {
  const { root, results, all } = read(report(rows));
  expect(results).toEqual(expected);
  expect(root).toMatchObject({ failures: "0", errors: "1" });
  expect(all("error")[0].message).toContain("No verdict was reached");
});

test("a withheld pass names the problem", () => {
  const issues = [
    { code: "SERVER_DIED", phase: "execution", category: "server", message: "notes died." },
  ] as const;
  const { all } = read(report([row("a", [pass()])], { verdict: "notEstablished", issues: [...issues] }));
  expect(all("error")).toMatchObject([
    { type: "notEstablished", message: expect.stringContaining("notes died.") },
  ]);
});

test("a set has a suite for each file, an error for one that did not run, and no two tests of one name", () => {
  const twins = [row("a", [pass()], { title: "same" }), row("b", [fail()], { title: "same" })];
  const runs = ["one.yaml", "two.yaml"].map((file) => report(twins, {}, { file }));
  const { root, all } = read(assembleRunSet(runs, [FILE_NOT_RUN], 1));
  expect(all("testsuite").map(({ name }) => name)).toEqual(["one.yaml", "two.yaml", FILE_NOT_RUN.file]);
  expect(root).toMatchObject({ tests: "5", failures: "2", errors: "1" });
  expect(new Set(all("testcase").map(({ name }) => name)).size).toBe(5);
  expect(read(assembleRunSet([], [], 1)).root.errors).toBe("1");
});

test("states provenance and cost, and holds tool results only when asked", () => {
  const run = report(
    [row("a", [fail()])],
    {},
    { inference: "replayed", cost: { ...cost(null), pricesAsOf: "2026-04-01" } },
  );
  expect(
    Object.fromEntries(
      read(run)
        .all("property")
        .map(({ name, value }) => [name, value]),
    ),
  ).toMatchObject({
    "mcpjam.inference": "replayed",
    "mcpjam.cost.usd": "unknown",
    "mcpjam.tokens.cacheRead": "1800",
    "mcpjam.suite.sourceHash": "a".repeat(64),
    "mcpjam.upload": "off",
  });
  expect(renderStructuredRunJUnitXml(run)).not.toContain("RESULT-TEXT");
  expect(renderStructuredRunJUnitXml(run, { transcripts: true })).toContain("RESULT-TEXT");
});

test("is well-formed for any text", () => {
  const piece = fc.oneof(
    fc.constantFrom(
      "]]>",
      "<a>",
      "&",
      '"',
      "\0",
      "\u001b",
      "\ud800",
      "\udc00",
      "\uffff",
      "\r",
      "\n::error",
      "🍵",
    ),
    fc.string({ unit: "binary", maxLength: 4 }),
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    const xml = renderStructuredRunJUnitXml(reportHolding(pieces.join("")), { transcripts: true });
    expect(xml.isWellFormed()).toBe(true);
    expect(xml).not.toMatch(/\n\s*::/);
    expect(parse(xml).results).toEqual(["failure"]);
  });
  fc.assert(property, { seed: 7, numRuns: 100 });
  const { all } = read(reportHolding('<"a">\n&🍵\0\ud800'));
  expect(all("testcase")[0].name).toBe('<"a">\n&🍵\\u0000\\ud800');
});
