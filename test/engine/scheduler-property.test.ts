import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { startMcpServer } from "../support/mcp-server.js";
import { type Scenario, simulate, TOOLS, tightestLimit } from "./simulation.js";

const server = await startMcpServer([{ name: "get" }]);
afterAll(() => server.close());

const scenarios = fc.record({
  seed: fc.nat(),
  cases: fc.constantFrom(1, 4, 8),
  iterations: fc.constantFrom(1, 5, 8),
  keys: fc.constantFrom(1, 3, 20),
  tools: fc.oneof(
    fc.subarray(TOOLS, { minLength: 1 }),
    fc.constantFrom(
      ["get", "get", "get", "list", "put"],
      ["select", "get", "get", "put"],
      ["search", "next"],
      ["get"],
    ),
  ),
  annotated: fc.constantFrom(true, true, true, false),
  transport: fc.constantFrom("stdio", "stdio", "http"),
  replyMs: fc.constantFrom(300, 2000),
  faults: fc.constantFrom(0, 0, 0.05, 0.3),
  variety: fc.constantFrom(0, 0, 0.1, 1),
  hooks: fc.constantFrom(false, false, false, false, true),
  readOnlyPolicy: fc.constantFrom(false, false, false, false, true),
  creditEndsAt: fc.constantFrom(undefined, undefined, undefined, undefined, 3),
});
const limits = fc.record({
  windowMs: fc.constantFrom(1000, 10_000, 60_000),
  as: fc.constantFrom("text", "isError", "error"),
  perTool: fc.boolean(),
});
const runs = Number(process.env.PROPERTY_RUNS ?? 30);

const oneAtATime = (scenario: Scenario) => simulate(scenario, server.url, { concurrency: 1 });
const byDefault = (scenario: Scenario, more = {}) => simulate(scenario, server.url, {}, more);

/** Whether the run had a verdict. Without one, it must still hold no failure that one at a time lacks. */
function expectPromiseKept(fast, alone) {
  if (fast.result.issues.some(({ code }) => code === "SERVER_THROTTLED")) {
    expect(fast.result.verdict).not.toBe("passed");
    fast.iterations.forEach(({ taskVerdict }, at) => {
      if (taskVerdict === "failed") expect(alone.iterations[at].taskVerdict).toBe("failed");
    });
    return false;
  }
  expect(fast.writes).toEqual(alone.writes);
  expect(fast.iterations).toEqual(alone.iterations);
  expect(fast.result.verdict).toBe(alone.result.verdict);
  expect(fast.result.issues).toEqual(alone.result.issues);
  return true;
}

test("the default run has the writes and transcripts of one at a time, also where reads select or move something", async () => {
  const seen = { rewound: 0, rehearsed: 0, quicker: 0, undecided: 0 };
  await fc.assert(
    fc.asyncProperty(scenarios, async (scenario) => {
      const [alone, fast] = [await oneAtATime(scenario), await byDefault(scenario)];
      if (!expectPromiseKept(fast, alone)) return void seen.undecided++;
      const { scheduling, cost } = fast.result.report.run;
      expect(cost.calls).toBe(fast.modelCalls);
      expect(scheduling.discarded.calls).toBe(fast.modelCalls - alone.modelCalls);
      seen.rewound += Number(fast.result.complete && scheduling.discarded.calls > 0);
      seen.rehearsed += fast.server.restarts;
      seen.quicker += Number(fast.ms < alone.ms / 2);
    }),
    { seed: 20270102, numRuns: runs, endOnFailure: true },
  );
  expect(Math.min(seen.rewound, seen.rehearsed, seen.quicker)).toBeGreaterThan(1);
  expect(seen.undecided).toBeLessThanOrEqual(runs / 30);
}, 600_000);

test("a limit that one at a time just keeps causes no pass and no failure, whatever it says", async () => {
  const seen = { refused: 0, decided: 0 };
  await fc.assert(
    fc.asyncProperty(scenarios, limits, async (scenario, limit) => {
      const alone = await oneAtATime(scenario);
      // A rehearsal that is given up has sent a few reads, for which a limit with a long window must have room.
      const most = limit.perTool && limit.windowMs > 10_000 ? 4 : 1;
      const room = scenario.transport === "stdio" && limit.windowMs > 1000 ? most : 0;
      const calls = tightestLimit(alone, limit.windowMs, limit.perTool) + room;
      const fast = await byDefault({ ...scenario, limit: { ...limit, calls } });
      const decided = expectPromiseKept(fast, alone);
      seen.refused += Number(fast.server.refused > 0);
      seen.decided += Number(fast.server.refused > 0 && decided);
    }),
    { seed: 20270104, numRuns: runs, endOnFailure: true },
  );
  expect(seen.refused).toBeGreaterThan(3);
  expect(seen.decided).toBeGreaterThan(1);
}, 600_000);

test("a server that errs now and then passes no more often than one at a time", async () => {
  let failed = 0;
  const flaky = fc.record({ scenario: scenarios, errors: fc.constantFrom(0.01, 0.01, 0.05) });
  await fc.assert(
    fc.asyncProperty(flaky, async ({ scenario: base, errors }) => {
      // The server fails the same calls of a session in both runs, so the first error is the same one.
      const scenario = { ...base, errors, faults: 0, creditEndsAt: undefined, noErrors: true };
      if ((await oneAtATime(scenario)).result.verdict === "passed") return;
      failed++;
      const { restarts: errsFrom } = (await byDefault({ ...scenario, errors: 0 })).server;
      const fast = await byDefault({ ...scenario, errsFrom });
      expect(fast.result.verdict).not.toBe("passed");
    }),
    { seed: 20270105, numRuns: runs, endOnFailure: true },
  );
  expect(failed).toBeGreaterThan(5);
}, 600_000);

test("an interrupted run is a prefix of the one-at-a-time run, and sends no write after the stop", async () => {
  let interrupted = 0;
  await fc.assert(
    fc.asyncProperty(scenarios, fc.integer({ min: 1, max: 30 }), async (scenario, abortAtCall) => {
      const [alone, cut] = [await oneAtATime(scenario), await byDefault(scenario, { abortAtCall })];
      if (cut.writesAtAbort === undefined) return;
      interrupted++;
      expect(cut.result.verdict).toBe("notEstablished");
      expect(cut.writes).toEqual(alone.writes.slice(0, cut.writesAtAbort));
      cut.iterations.forEach((iteration, index) => {
        const { transcript = [] } = iteration;
        if (iteration.status === "completed" && iteration.error === undefined)
          expect(iteration).toEqual(alone.iterations[index]);
        else
          expect(transcript).toEqual((alone.iterations[index].transcript ?? []).slice(0, transcript.length));
      });
    }),
    { seed: 20270103, numRuns: runs / 2, endOnFailure: true },
  );
  expect(interrupted).toBeGreaterThan(3);
}, 600_000);
