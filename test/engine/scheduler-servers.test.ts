import { afterAll, describe, expect, test } from "vitest";
import { formatLocalEvalRunSummary } from "../../src/report/terminal/summary.js";
import { startMcpServer } from "../support/mcp-server.js";
import { answers, call, called, check, prompt, suite, testCase } from "../support/suite.js";
import { obedientModel, simulate } from "./simulation.js";

const real = await startMcpServer([{ name: "get" }]);
afterAll(() => real.close());

function run(cases, iterations, scenario = {}, options = {}) {
  const source = suite(
    cases.map(([text, ...checks], at) => testCase(`c${at}`, [prompt(text), ...checks])),
    { iterations },
  );
  const whole = { seed: 1, annotated: true, transport: "stdio", replyMs: 300, ...scenario };
  return simulate(whole, real.url, options, { source, model: obedientModel });
}

const times = (count, each) => Array.from({ length: count }, (_, at) => each(at));
const reads = times(20, (at) => [`get ${at}`, answers("empty")]);
const outcomes = ({ iterations }) => iterations.map(({ taskVerdict }) => taskVerdict);

describe.each(["stdio", "http"])("over %s", (transport) => {
  test.each([
    [
      "a read selects what later reads show",
      [["select 1; put 3"], ["select 2; put 4"], ["select 1; list"], ["list"]],
    ],
    ["only reads follow a selection", [["select 1; get 1"], ["select 2; list"], ["select 3; get 1"]]],
    ["a later case selects another place", [["put 1"], ["select 2; list"]]],
    ["a read moves a cursor", [["search; next; next"], ["search; next"], ["next"]]],
  ])("the graded session gets the calls of one at a time when %s", async (_, cases) => {
    const checked = cases.map(([text]) => [text, called(text.split(/[ ;]/)[0])]);
    const alone = await run(checked, 5, { transport }, { concurrency: 1 });
    const fast = await run(checked, 5, { transport });
    expect(fast.result.verdict).toBe("passed");
    expect(fast.server.calls).toEqual(alone.server.calls);
    expect(fast.writes).toEqual(alone.writes);
    expect(fast.iterations).toEqual(alone.iterations);
  });

  test.each([
    [5, 1000, "text"],
    [5, 1000, "error"],
    [25, 10_000, "isError"],
    [110, 60_000, "text"],
  ])("%i reads in %i ms, refused as %s, neither fail nor pass a case", async (calls, windowMs, as) => {
    const limited = { transport, limit: { calls, windowMs, as, perTool: false } };
    const healthy = await run(reads, 8, limited);
    expect(healthy.server.refused).toBeGreaterThan(0);
    expect(healthy.result.verdict).toBe("passed");
    expect(healthy.result.warnings.join()).toContain("went at the model's pace");

    const forbids = check({ type: "toolResultMatches", patterns: ["empty"], min: 0, max: 0 });
    const broken = await run(
      times(20, (at) => [`get ${at}`, forbids]),
      8,
      limited,
    );
    expect(new Set(outcomes(broken))).toEqual(new Set(["failed"]));
  });

  test("a limit that is met by the first call of a case gives a verdict, and no advice to go faster", async () => {
    const limit = { calls: 5, windowMs: 1000, as: "text", perTool: false };
    const { result } = await run(reads.slice(0, 5), 5, { transport, limit });
    expect(result.verdict).toBe("passed");
    expect(result.report.run.scheduling.savingMs).toBeUndefined();
  });

  const resource = { id: "read", kind: "readResource", serverName: "jars", uri: "jars://status" };
  test.each([
    ["a read starts", ["search; status", answers("done")]],
    ["a resource shows", ["put 1", resource, check({ type: "toolResultMatches", patterns: ["done"] })]],
  ])("background work that %s gets the time that the model took", async (_, steps) => {
    const { result } = await run([steps], 12, { transport, workMs: 150 });
    expect(result.verdict).toBe("passed");
  });
});

test("a write that the pace may have had refused is not sent again, and there is no verdict", async () => {
  const limit = { calls: 5, windowMs: 1000, as: "text", perTool: false };
  const { result, writes, iterations } = await run([["put 1", called("put")]], 20, { limit });
  expect(result).toMatchObject({
    verdict: "inconclusive",
    issues: [{ code: "SERVER_THROTTLED", message: expect.stringContaining("concurrency: 1") }],
  });
  expect(writes).toHaveLength(19);
  expect(iterations.filter(({ status }) => status !== "completed")).toHaveLength(1);
});

test("a new answer to a hurried write counts once it has come again at rest", async () => {
  const cases = [
    ["remove 1", called("remove")],
    ["put 2", called("put")],
    ["remove 2", answers("no such")],
  ];
  const { iterations } = await run(cases, 5);
  expect(outcomes({ iterations }).slice(10)).toEqual(["failed", "passed", "passed", "passed", "passed"]);
});

test("an error that a burst does not bring back is the server's, and fails its iteration", async () => {
  const cases = times(20, (at) => [`get ${at}`, check({ type: "noToolErrors" })]);
  const { result } = await run(cases, 5, { errors: 0.01, errsFrom: 1, seed: 3 });
  expect(result).toMatchObject({ verdict: "failed", issues: [] });
});

test("one such error does not slow the rest of the run", async () => {
  const { iterations, ms } = await run(reads.slice(0, 8), 5, { errors: 0.01, errsFrom: 1, seed: 23 });
  expect(outcomes({ iterations }).filter((each) => each === "failed")).toHaveLength(1);
  expect(ms).toBeLessThan(3000);
});

test("a suite's own reads are rehearsed too, so that they need no rest", async () => {
  const cases = [
    ...reads.map(([text, check], at) => testCase(`c${at}`, [prompt(text), call("list"), check])),
    testCase("direct", [call("search"), check({ type: "noToolErrors" })]),
  ];
  const scenario = { seed: 1, annotated: true, transport: "stdio", replyMs: 300 };
  const { result, ms } = await simulate(
    scenario,
    real.url,
    {},
    { source: suite(cases), model: obedientModel },
  );
  expect(result.verdict).toBe("passed");
  expect(ms).toBeLessThan(3000);
});

test("a long rest is announced", async () => {
  const rests: number[] = [];
  const onProgress = (event) => event.type === "rest" && rests.push(event.ms);
  const { ms } = await run([reads[0], ["add 1", called("add")]], 40, { transport: "http" }, { onProgress });
  expect(rests).toHaveLength(1);
  expect(rests[0]).toBeGreaterThan(ms / 3);
});

test("reads are rehearsed only on a process that is then replaced, and only if that saves time", async () => {
  const restarts = async (...input) => (await run(...input)).server.restarts;
  const rehearsed = await run(reads, 5);
  expect(rehearsed.server.restarts).toBe(1);
  expect(rehearsed.server.calls).toHaveLength(100);
  expect(rehearsed.ms).toBeLessThan(3000);
  expect(await restarts(reads, 5, { transport: "http" })).toBe(0);
  expect(await restarts(reads, 5, { replyMs: 5 })).toBe(0);
  expect(await restarts([["put 1", called("put")], ...reads], 5)).toBe(0);
});

test("a process that dies in the rehearsal is a warning, and one that dies in the graded session bars a pass", async () => {
  const { result } = await run(reads, 5, { diesAt: 3 });
  expect(result).toMatchObject({
    verdict: "passed",
    warnings: [expect.stringContaining("During the rehearsal")],
  });
  const later = await run(reads, 5, { diesAt: 60 });
  expect(later.result.issues.map(({ code }) => code)).toContain("SERVER_DIED");
  expect(later.result.warnings.join()).toContain("Calls came faster than one at a time");
});

test("long conversations of reads do not wait for each new pair of tools", async () => {
  const long = times(3, (at) => [
    `get ${at}; list; search; get ${at + 5}; search; list; get 9`,
    called("list"),
  ]);
  const { ms, result } = await run(long, 4);
  expect(result.verdict).toBe("passed");
  expect(ms).toBeLessThan(11 * 300);
});

test("a write among the first replies keeps a rehearsal from starting", async () => {
  const unasked = [...reads.slice(0, 3), ["put 1", answers("saved")]];
  const [fast, alone] = [await run(unasked, 3), await run(unasked, 3, {}, { concurrency: 1 })];
  expect([fast.server.restarts, fast.server.times.length]).toEqual([0, 12]);
  expect(fast.ms).toBeLessThanOrEqual(alone.ms);
});

test("a reply that was drafted on another fresh id is kept, with the real one", async () => {
  const { iterations, modelCalls, ms } = await run([["create", called("create")]], 40);
  const said = iterations.map(({ transcript }) => transcript.at(-1).text);
  expect(said).toEqual(times(40, (at) => `"Created jar JAR-${at + 1}"`));
  expect(modelCalls).toBe(80);
  expect(ms).toBeLessThan(6000);
});

test("a slow run says which line would make it faster, and a quick one does not", async () => {
  const summary = async (...input) => formatLocalEvalRunSummary((await run(...input)).result.report);
  const writing = times(10, (at) => [`add ${at + 1}; list`, called("add")]);
  expect(await summary(writing, 4)).toMatch(/would save about \d+ s.*isolation: independent/s);
  expect(await summary(reads, 5)).not.toContain("isolation");
});
