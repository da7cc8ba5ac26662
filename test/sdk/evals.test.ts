import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import {
  assertGate,
  calculateLatencyStats,
  EvalSuite,
  evaluateGates,
  evaluateToolCalls,
  formatGateReport,
  GateError,
  gateInputFromRunResult,
  gateInputFromSuiteResult,
  mintCaseId,
} from "../../src/sdk/index.js";
import { called, evalTest, mockOf, provider, runnerOf, warnings } from "./support.js";

const saysYes = async (executor) => (await executor.run("Well?")).text === "yes";
const [YES, NO] = [{ text: "yes" }, { text: "no" }];

test("iterations run one at a time by default, each with an executor of its own", async () => {
  let [running, most] = [0, 0];
  const counting = evalTest({
    async test(executor) {
      most = Math.max(most, ++running);
      await executor.run("Hi");
      await sleep(5);
      running--;
      return executor.getPromptHistory().length === 1;
    },
  });
  expect((await counting.run(mockOf(YES), { iterations: 12, concurrency: 5 })).successes).toBe(12);
  expect(most).toBe(5);
  most = 0;
  await counting.run(mockOf(YES), { iterations: 3 });
  expect([most, warnings]).toEqual([1, []]);
});

test("a throw is retried and false is not", async () => {
  const attempt = vi.fn().mockRejectedValueOnce(new Error("Flaky")).mockResolvedValue(false);
  const [detail] = (await evalTest({ test: attempt }).run(mockOf(YES), { iterations: 1, retries: 3 }))
    .iterationDetails;
  expect([attempt.mock.calls.length, detail.retryCount, detail.outcome]).toEqual([2, 1, "failed"]);
  const throwing = evalTest({ test: () => expect(1).toBe(2) });
  expect((await throwing.run(mockOf(YES), { iterations: 1 })).failures).toBe(1);
  expect(throwing.getFailureReport()).toContain("expected 1 to be 2");
});

test("the tokens of retried attempts count, also against a gate", async () => {
  await provider(() => ({ text: "yes", usage: { input: 100, output: 10 } }));
  let attempts = 0;
  const flaky = evalTest({
    async test(executor) {
      await executor.run("Hi");
      if (++attempts < 3) throw new Error("Flaky");
      return true;
    },
  });
  const result = await flaky.run(runnerOf(), { iterations: 1, retries: 2 });
  expect(result.tokenUsage).toMatchObject({ input: 300, output: 30, total: 330 });
  expect(evaluateGates(gateInputFromRunResult(result), { maximumTotalTokens: 200 }).outcome).toBe("failed");
});

test("a test that returns a matcher's result, and not its boolean, fails when the matcher does", async () => {
  const matching = evalTest({
    test: async (executor) => evaluateToolCalls([called("read")], (await executor.run("Hi")).getToolCalls()),
  });
  const { results } = await matching.run(mockOf({ toolCalls: [called("read")] }, NO), { iterations: 2 });
  expect(results).toEqual([true, false]);
});

test("expected calls are enforced, and give precision and recall", async () => {
  const expecting = evalTest({ expectedToolCalls: [called("read", { id: 7 })] });
  const made = [
    [called("read", { id: 7 }), called("list")],
    [called("read", { id: 8 })],
    [],
    [called("read", { id: 7 })],
  ];
  const { results } = await expecting.run(mockOf(...made.map((toolCalls) => ({ toolCalls }))), {
    iterations: 4,
  });
  expect(results).toEqual([true, false, false, true]);
  expect([expecting.precision(), expecting.recall(), expecting.unexpectedToolCallRate()]).toEqual([
    0.5, 0.5, 0.25,
  ]);
  expect(expecting.truePositiveRate()).toBe(0.5);
  expect(expecting.getFailureReport()).toContain('read got {"id":8}, not {"id":7}.');

  const negative = evalTest({ isNegativeTest: true });
  expect(
    (await negative.run(mockOf(YES, { toolCalls: [called("read")] }), { iterations: 2 })).results,
  ).toEqual([true, false]);
  expect(() => negative.precision()).toThrow("need expectedToolCalls");
});

test("a suite runs its tests in order, under its match options, and adds them up", async () => {
  const suite = new EvalSuite({ matchOptions: { maxExtraToolCalls: 0 } });
  const expectedToolCalls = [called("read")];
  suite.add(evalTest({ name: "strict", expectedToolCalls }));
  suite.add(evalTest({ name: "lax", expectedToolCalls, matchOptions: { maxExtraToolCalls: null } }));
  const [onProgress, onFailure] = [vi.fn(), vi.fn()];
  const usage = { inputTokens: 8, outputTokens: 2, totalTokens: 10 };
  const executor = mockOf({ toolCalls: [called("read"), called("list")], usage });
  const { tests, aggregate } = await suite.run(executor, {
    iterations: 2,
    onProgress,
    onFailure,
    mcpjam: { enabled: false },
  });
  expect([...tests.keys()]).toEqual(["strict", "lax"]);
  expect(aggregate).toMatchObject({ successes: 2, failures: 2, accuracy: 0.5, tokenUsage: { total: 40 } });
  expect([suite.get("strict").accuracy(), suite.accuracy(), suite.averageTokenUse()]).toEqual([0, 0.5, 10]);
  expect(onProgress.mock.calls).toEqual([1, 2, 3, 4].map((done) => [done, 4]));
  expect(onFailure.mock.calls).toEqual([[expect.stringContaining("iteration 1 and 1 more")]]);
});

test("a suite and its tests keep their latest results, sorted by outcome", async () => {
  const [suite, subject] = [new EvalSuite(), evalTest({ test: saysYes })];
  suite.add(subject);
  expect([suite.getAll(), suite.getResults(), subject.getResults()]).toEqual([[subject], null, null]);
  const result = await suite.run(mockOf(YES, YES, YES, NO, NO, "Overloaded"), { iterations: 6 });
  expect([suite.getResults(), subject.getResults()]).toEqual([result, result.tests.get(subject.getName())]);
  const sorted = [
    suite.getSuccessfulIterations(),
    suite.getFailedIterations(),
    suite.getUnmeasuredIterations(),
  ];
  expect(sorted.map(({ length }) => length)).toEqual([3, 2, 1]);
});

test("a gate holds a run against its policy alone", async () => {
  const run = await evalTest({ test: saysYes }).run(mockOf(YES, YES, YES, NO), { iterations: 4 });
  const outcome = (policy) => evaluateGates(gateInputFromRunResult(run), policy).outcome;
  expect(outcome({ minimumPassRate: 0.75 })).toBe("passed");
  expect(outcome({ minimumPassRate: 0.8 })).toBe("failed");
  expect(outcome({ minimumPassRate: 80 })).toBe("usage_error");
  expect(outcome({})).toBe("failed");
  expect(outcome({ maximumTotalTokens: 100 })).toBe("incomplete");
  expect(() => outcome({ minPassRate: 1 })).toThrow('Did you mean "minimumPassRate"?');
  expect(() => outcome({ minimumPassRate: 0, minimumMeanScore: 0.9 })).toThrow("by scorer id");
  expect(() => assertGate(gateInputFromRunResult(run), { minimumPassRate: 1 })).toThrow(GateError);
  expect(formatGateReport(assertGate(gateInputFromRunResult(run), { minimumPassRate: 0.5 }))).toMatch(
    /^Gate: passed\n {2}passed minimumPassRate: 3 of 4/,
  );
});

test("the gates on tokens and time see what a test did apart from its executor", async () => {
  await provider();
  const outcomes = async (test, ...policies) => {
    const input = gateInputFromRunResult(await evalTest({ test }).run(mockOf(YES), { iterations: 2 }));
    return policies.map((policy) => evaluateGates(input, policy).outcome);
  };
  const ownRunner = () => runnerOf().run("Hi").then(Boolean);
  expect(await outcomes(ownRunner, { maximumTotalTokens: 240 }, { maximumTotalTokens: 239 })).toEqual([
    "passed",
    "failed",
  ]);
  expect(await outcomes(() => sleep(20, true), { maximumP95LatencyMs: 5 })).toEqual(["failed"]);
});

test("latency statistics interpolate, and are zero without values", () => {
  expect(calculateLatencyStats([30, 10, 20])).toMatchObject({
    min: 10,
    max: 30,
    mean: 20,
    p50: 20,
    count: 3,
  });
  expect(calculateLatencyStats([30, 10, 20]).p95).toBeCloseTo(29);
  expect(Object.values(calculateLatencyStats([]))).toEqual(Array(6).fill(0));
});

test("one test that was not measured withholds its suite's gate", async () => {
  const suite = new EvalSuite();
  for (const name of "abcdefghij") suite.add(evalTest({ name }));
  const result = await suite.run(mockOf(...Array(9).fill(YES), "Overloaded"), { iterations: 1 });
  expect(result.aggregate).toMatchObject({ successes: 9, failures: 0, unmeasured: 1, accuracy: 0 });
  expect(() => assertGate(gateInputFromSuiteResult(result), { minimumPassRate: 0.5 })).toThrow(
    '"j" measured 0 of 1',
  );
});

test("what could not be run or graded is refused", async () => {
  expect(evalTest({ id: mintCaseId() }).getId()).not.toBe(evalTest().getId());
  expect(evalTest().getId()).toBe(evalTest().getId());
  expect(() => evalTest({ id: "a b" })).toThrow("1 to 128");
  expect(() => evalTest({ expectedToolcalls: [] })).toThrow('Did you mean "expectedToolCalls"?');
  expect(() => evalTest({ predicates: [{ type: "widgetRendered" }] })).toThrow("needs a browser");
  expect(() => evalTest({ isNegativeTest: true, expectedToolCalls: [called("a")] })).toThrow("is negative");
  expect(() => evalTest().accuracy()).toThrow("Await run() first");
  await expect(evalTest().run(mockOf(YES), { iterations: 0 })).rejects.toThrow("options.iterations");
  await expect(evalTest().run(mockOf(YES), {})).rejects.toThrow("options.iterations: is missing");
  const suite = new EvalSuite();
  await expect(suite.run(mockOf(YES), { iterations: 1 })).rejects.toThrow("no tests");
  suite.add(evalTest());
  expect(() => suite.add(evalTest())).toThrow("already");
});

test("a run's undefined option does not switch on an upload that its suite switched off", async () => {
  const suite = new EvalSuite({ mcpjam: { enabled: false, strict: true, apiKey: "jar-key-40c1" } });
  suite.add(evalTest());
  const run = (enabled) => suite.run(mockOf(YES), { iterations: 1, mcpjam: { enabled } });
  expect((await run(undefined)).aggregate.successes).toBe(1);
  await expect(run(true)).rejects.toThrow("no address");
});

test("these tests upload nowhere, whatever hub the developer's shell names", () => {
  const { MCPJAM_API_KEY, MCPJAM_BASE_URL, MCPJAM_API_URL } = process.env;
  expect([MCPJAM_API_KEY, MCPJAM_BASE_URL, MCPJAM_API_URL]).toEqual(["", "", ""]);
});
