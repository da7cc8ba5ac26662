import { expect, test } from "vitest";
import { planRun, runPlan } from "../../src/engine/index.js";
import { readSuite } from "../../src/suite/read.js";
import { bench } from "../support/engine.js";
import { DESTRUCTIVE, READ_ONLY } from "../support/mcp-server.js";
import { answers, called, check, prompt, suite, testCase } from "../support/suite.js";
import { refusal } from "../support/tracker.js";

const mark = (name: string) => ({ tool: "mark", arguments: { name } });
const TOOLS = [
  { name: "mark", ...DESTRUCTIVE },
  { name: "look", ...READ_ONLY, run: () => "four jars" },
  { name: "refuse", run: () => refusal("No room") },
];

async function runOne(more, defaults = {}, steps = [prompt("look"), called("look")]) {
  const { run, server, api } = await bench(TOOLS);
  const result = await run(suite([testCase("a", steps, more)], defaults));
  const sent = server.calls.map(({ name, args }) => args.name ?? name);
  return { result, iteration: result.cases[0].iterations[0], sent, api };
}

test("the steps of defaults enclose the case's own, past the policy and unseen by the model and its checks", async () => {
  const { result, iteration, sent } = await runOne(
    { setup: [mark("2")], teardown: [mark("3")] },
    { setup: [mark("1")], teardown: [mark("4")], toolPolicy: { mode: "readOnly" } },
    [prompt("look"), check({ type: "toolNeverCalled", toolName: "mark" })],
  );
  expect([result.verdict, sent]).toEqual(["passed", ["1", "2", "look", "3", "4"]]);
  expect(iteration.toolCalls.map(({ toolName }) => toolName)).toEqual(["look"]);
  expect(result.report.run.calls.sent).toBe(1);
  expect(iteration.transcript.map((entry) => entry.phase ?? entry.kind).join()).toBe(
    "setup,setup,prompt,reply,call,reply,teardown,teardown",
  );
});

test("a failed set-up leaves the iteration not measured, asks no model, and is torn down", async () => {
  const { result, iteration, sent } = await runOne({
    setup: [{ tool: "refuse" }, mark("never")],
    teardown: [mark("down")],
  });
  expect([result.verdict, iteration.status, sent]).toEqual([
    "inconclusive",
    "setup_failed",
    ["refuse", "down"],
  ]);
  expect(iteration.error).toMatch(/cases\[0\]\.setup\[0\].*No room/);
  expect(result.report.run.cost.calls).toBe(0);
});

test("an optional step may err", async () => {
  const steps = [{ tool: "refuse", optional: true }];
  const { verdict, report } = (await runOne({ setup: steps, teardown: steps })).result;
  expect([verdict, report.run.coverage.untested]).toEqual(["passed", ["mark", "refuse"]]);
});

test("a failed teardown goes on, spoils a pass and never erases a failure", async () => {
  const teardown = [{ tool: "refuse" }, mark("down")];
  const passing = await runOne({ teardown });
  expect([passing.result.verdict, passing.sent.at(-1)]).toEqual(["inconclusive", "down"]);
  const failing = await runOne({ teardown }, {}, [prompt("look"), answers("five")]);
  expect(failing.result.verdict).toBe("failed");
  expect(failing.iteration.error).toContain("No room");
});

test("teardown runs after the run is stopped", async () => {
  const stop = new AbortController();
  const hang = { name: "hang", run: () => new Promise(() => stop.abort()) };
  const { run, server } = await bench([...TOOLS, hang]);
  const cases = [testCase("a", [prompt("hang")], { teardown: [mark("down")] })];
  const result = await run(suite(cases), { signal: stop.signal, iterations: 3 });
  expect([result.termination, server.calls.map(({ name }) => name)]).toEqual(["aborted", ["hang", "mark"]]);
});

test.each([
  ["verify", "five", "failed"],
  ["teardown", "five", "failed"],
  ["verify", "four", "inconclusive"],
])("state that is lost at %s erases no failure of the answer, %s", async (phase, needle, verdict) => {
  const { options } = await bench(TOOLS);
  const steps = { [phase]: [{ tool: "refuse" }], assertions: [{ type: "responseContains", needle }] };
  const file = readSuite(suite([testCase("a", [prompt("look")], steps)]));
  const restarting = (connection) =>
    new Proxy(connection, {
      get(target, key) {
        if (key !== "call") return typeof target[key] === "function" ? target[key].bind(target) : target[key];
        return async (request) => ({
          ...(await target.call(request)),
          generation: Number(request.toolName === "refuse"),
        });
      },
    });
  const plan = planRun(file, { inference: options.inference }, "library");
  const { cases } = await runPlan(plan, options.servers, { intercept: restarting });
  expect(cases[0].iterations[0].taskVerdict ?? "inconclusive").toBe(verdict);
});

test.each([
  [7, true, "passed"],
  ["7", true, "inconclusive"],
  ["7", "No jar", "passed"],
])("a verify that jar %j gives the error %j is %s", async (id, error, verdict) => {
  const inputSchema = { type: "object", properties: { id: { type: "integer" } } };
  const { run } = await bench([{ name: "get", inputSchema, run: () => refusal("No jar") }]);
  const verify = [{ tool: "get", arguments: { id }, error }];
  expect((await run(suite([testCase("a", [prompt("Hello")], { verify })]))).verdict).toBe(verdict);
});
