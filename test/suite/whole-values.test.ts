import { expect, test } from "vitest";
import { loadSuite } from "../../src/suite/load.js";
import { bench } from "../support/engine.js";
import { call, suite, testCase } from "../support/suite.js";
import { tracker } from "../support/tracker.js";

const suiteOf = (own) =>
  JSON.stringify({
    schemaVersion: 3,
    defaults: { model: "anthropic/claude-haiku-4.5", iterations: 1 },
    cases: [own],
  });
const faultsIn = (source: string) => loadSuite(source).findings.map(({ message }) => message);

test("a cell can be all of a step's arguments", async () => {
  const { tools, issues } = tracker();
  const { run } = await bench(tools);
  const { verdict } = await run(
    suiteOf({
      each: [{ args: '{"title": "{{args}}"}' }, { args: { title: "Slow" } }],
      steps: [{ toolName: "file", arguments: "{{args:json}}" }, { assertion: { type: "noToolErrors" } }],
    }),
  );
  expect([verdict, [...issues.values()].map(({ title }) => title)]).toEqual(["passed", ["{{args}}", "Slow"]]);
});

test.each([
  ["/issue", "passed", "BUG-1"],
  ["/issue/key", "inconclusive", "It needs {{made}}, which is not a mapping."],
])("the arguments of a verify, saved from %s, leave the run %s", async (made, verdict, words) => {
  const { run } = await bench(tracker().tools);
  const result = await run(
    suiteOf({
      setup: [{ tool: "file", save: { made } }],
      prompt: "Hello",
      verify: [{ tool: "get", arguments: "{{made}}" }],
    }),
  );
  expect(result.verdict).toBe(verdict);
  expect(JSON.stringify(result.cases[0].iterations[0])).toContain(words);
});

test.each([
  [{ setup: [{ tool: "file", arguments: "{{cell}}" }] }, "parse text with {{cell:json}}"],
  [{ setup: [{ tool: "file", arguments: "id {{cell}}" }] }, "Must be a mapping"],
  [{ setup: [{ tool: "file", arguments: 7 }] }, "Must be a mapping"],
  [{ maxSteps: "{{cell}}" }, "No value can be put in here."],
  [{ tools: "{{cell}}" }, "No value can be put in here."],
])("%j is refused", (more, words) => {
  const source = suiteOf({ each: [{ cell: "{}" }], prompt: "Hello", answer: "Done", ...more });
  expect(faultsIn(source)).toEqual([expect.stringContaining(words)]);
});

test("before version 3, a name cannot stand for the arguments", () => {
  const source = suite([testCase("a", [{ ...call("file"), arguments: "{{args}}" }])]);
  expect(faultsIn(source)).toEqual([expect.stringContaining("plain text before version 3")]);
});
