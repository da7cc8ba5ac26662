import { expect, test } from "vitest";
import { CELLARS } from "../servers/support.js";
import { bench } from "../support/engine.js";

const inputSchema = { type: "object", properties: { label: {}, note: {} } };
const TOOLS = [
  { name: "fill_jar", inputSchema },
  { name: "empty_jar", inputSchema: { ...inputSchema, additionalProperties: true } },
];
const never = (toolName: string) => ({ assertions: [{ type: "toolNeverCalled", toolName }] });
const suiteOf = (testCase, defaults = {}) =>
  JSON.stringify({
    schemaVersion: 3,
    defaults: { model: "anthropic/claude-haiku-4.5", iterations: 1, ...defaults },
    cases: [{ ...(!testCase.steps && { prompt: "fill_jar" }), id: "a", ...testCase }],
  });

test.each([
  [{ calls: [{ tool: "fil_jar" }] }],
  [{ calls: [{ tool: ["empty_jar", "fil_jar"] }] }],
  [never("fil_jar")],
  [{ assertions: [{ type: "not", assertion: { type: "toolCalledAtLeastOnce", toolName: "fil_jar" } }] }],
  [{ assertions: [{ type: "toolLatencyUnder", toolName: "fil_jar", ms: 1 }] }],
  [{ each: [{ tool: "empty_jar" }, { tool: "fil_jar" }], ...never("{{tool}}") }],
  [{ steps: [{ toolName: "fil_jar" }, { prompt: "Hello", calls: [] }] }],
  [{ calls: [], allow: ["fil_jar"] }],
  [{ calls: [], inputAnswers: [{ tool: "fil_jar", action: "decline" }] }],
  [{ calls: [] }, { toolPolicy: { mode: "readOnly", allow: ["fil_jar"] } }],
])("a misspelt name is refused before the model is asked: %j", async (testCase, defaults = {}) => {
  const { run, api } = await bench(TOOLS);
  await expect(run(suiteOf(testCase, defaults))).rejects.toThrow(
    /names "fil_jar", which no server has\. Did you mean "fill_jar"\?.*absentTools/,
  );
  expect(api.requests).toEqual([]);
});

test.each([
  [never("smash_shelf"), [], "passed", 1],
  [{ calls: [{ tool: "smash_shelf" }] }, [], "failed", 1],
  [never("fill_jars"), ["fill_jars"], "passed", 0],
  [{ prompt: "fill_jars", ...never("fill_jars") }, ["fill_jars"], "failed", 0],
])(
  "a tool that is gone can be tested for: %j with absentTools %j",
  async (testCase, absentTools, ...want) => {
    const { verdict, warnings } = await (await bench(TOOLS)).run(suiteOf(testCase, { absentTools }));
    expect([verdict, warnings.length]).toEqual(want);
  },
);

test("a tool that appears later can be offered, mocked and denied", async () => {
  const { run } = await bench([]);
  const testCase = {
    prompt: "open; count; smash",
    tools: ["open", "count", "smash"],
    mocks: [{ tool: "count", result: "nine" }],
    answer: "nine",
    ...never("smash"),
  };
  const defaults = { absentTools: ["count", "smash"], toolPolicy: { mode: "default", deny: ["smash"] } };
  const servers = { jars: { config: await CELLARS["HTTP 2026"]() } };
  expect((await run(suiteOf(testCase, defaults), { servers })).verdict).toBe("passed");
});

const without = (tool, key: string) => ({ calls: [{ tool, with: { [key]: { $absent: true } } }] });

test.each([
  without("fill_jar", "lable"),
  { calls: [], mocks: [{ tool: "fill_jar", when: { lable: "tea" }, error: "Full" }] },
  { assertions: [{ type: "toolCalledWith", toolName: "fill_jar", args: { args: { lable: "tea" } } }] },
  { assertions: [{ type: "toolInputMatches", toolName: "fill_jar", path: "/lable", patterns: ["a"] }] },
])("a misspelt argument is refused: %j", async (testCase) => {
  await expect((await bench(TOOLS)).run(suiteOf(testCase))).rejects.toThrow(/"lable".*Did you mean "label"/);
});

test.each([without("fill_jar", "colour"), without(["fill_jar", "empty_jar"], "lable")])(
  "an argument that may be meant is left alone: %j",
  async (testCase) => {
    expect((await (await bench(TOOLS)).run(suiteOf(testCase))).verdict).toBe("passed");
  },
);
