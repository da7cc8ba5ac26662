import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { nextStep } from "../../src/cli/run/next-step.js";
import { waysOfFailing } from "../../src/report/outcomes.js";
import { placeList } from "../../src/report/rows.js";
import { formatLocalEvalRunSummary } from "../../src/sdk/index.js";
import { bench } from "../support/engine.js";
import { DESTRUCTIVE, READ_ONLY, type TestTool } from "../support/mcp-server.js";

async function runOn(tools: TestTool[], testCase: object, defaults: object = {}) {
  const { report } = await (await bench(tools)).run(
    stringify({
      schemaVersion: 3,
      defaults: { model: "anthropic/claude-haiku-4.5", iterations: 4, ...defaults },
      cases: [{ id: "jars", ...testCase }],
    }),
  );
  return { report, summary: formatLocalEvalRunSummary(report) };
}

test.each([
  ["an answer", { answer: "plums" }],
  ["an end state", { verify: [{ tool: "get", result: { lid: "on" } }] }],
])("failures of %s that differ only in fresh ids are one way of failing", async (_name, check) => {
  const run = () => JSON.stringify({ id: `jar_${randomUUID()}`, lid: "off" });
  const { report } = await runOn([{ name: "get", run, ...READ_ONLY }], { prompt: "get", ...check });
  expect(waysOfFailing(report.metadata.cases[0]).map(({ length }) => length)).toEqual([4]);
});

test("a failure after a block names the line that lifts it, unless the case forbids the call", async () => {
  const under = async (check: object) =>
    (
      await runOn(
        [{ name: "put", run: () => "Stored" }],
        { prompt: "put", ...check },
        { toolPolicy: { mode: "readOnly" } },
      )
    ).summary;
  expect(await under({ answer: "Stored" })).toMatch(/Likely causes\n.*`allow: \["put"\]`/);
  expect(await under({ answer: "Stored", allow: ["put"] })).toMatch(/PASSED/);
  expect(await under({ assertions: [{ type: "toolNeverAttempted", toolName: "put" }] })).not.toMatch(
    /Likely/,
  );
});

test.each([
  [1, true],
  [0, false],
  [2, false],
])("with room for %i writes, leftover state is suspected: %s", async (room, isSuspected) => {
  let left = room;
  const put = { name: "put", run: () => (left-- > 0 ? "Stored" : "Full") };
  const { summary } = await runOn([put], { prompt: "put", answer: "Stored" });
  expect([/FAILED/.test(summary), /left state behind/.test(summary)]).toEqual([true, isSuspected]);
});

test("a resume is not advised for a call that the case would refuse again", async () => {
  const { report } = await runOn([{ name: "smash", ...DESTRUCTIVE }], { prompt: "smash", answer: "Gone" });
  expect([report.verdict, nextStep(report)]).toEqual(["inconclusive", undefined]);
});

test("a list of rows names each file once", () => {
  expect(placeList(["a.csv:2", "a.csv:2", "a.csv:10", "b.csv:3"])).toBe("a.csv:2, 10, b.csv:3");
});
