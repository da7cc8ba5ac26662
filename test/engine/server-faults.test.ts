import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { workspace } from "../support/command.js";
import { bench, obedient } from "../support/engine.js";
import { answers, call, called, check, prompt, suite, testCase } from "../support/suite.js";

const config = {
  command: process.execPath,
  args: [fileURLToPath(new URL("fickle-server.mjs", import.meta.url))],
};
const servers = { jars: { config } };
const statuses = ({ cases }) => cases.flatMap(({ iterations }) => iterations.map(({ status }) => status));
const codes = ({ issues }) => issues.map(({ code }) => code).sort();

/** The model calls `tool` in the fourth conversation instead of what it was told. */
function onceCalling(tool) {
  let conversations = 0;
  return (view) => (view.step === 0 && ++conversations === 4 ? { calls: [{ name: tool }] } : obedient(view));
}

describe("one call in ten", () => {
  const tenTimes = (validity) =>
    suite([testCase("reads", [prompt("get"), called("get")])], {
      iterations: 10,
      passThreshold: 0.8,
      validity,
    });

  test.each([
    ["crash", ["CALL_UNANSWERED", "SERVER_DIED"]],
    ["hang", ["CALL_UNANSWERED"]],
  ])("to %s keeps a run from passing, unless the file asks for tolerance", async (tool, expected) => {
    const runWith = async (validity) =>
      (await bench([], onceCalling(tool))).run(tenTimes(validity), {
        servers: { jars: { config: { ...config, timeout: 1000 } } },
      });
    const [strict, tolerant] = await Promise.all([runWith({}), runWith({ minCompletionRate: 0.8 })]);
    expect(strict).toMatchObject({
      verdict: "notEstablished",
      complete: true,
      decision: { verdict: "passed", validity: { eligibleTrials: 9 } },
    });
    expect(codes(strict)).toEqual(expected);
    expect(strict.issues[0].message).toContain(`call to ${tool}`);
    expect(tolerant.verdict).toBe("passed");
  });
});

test("a failure after lost state is not measured, but with nothing to lose it stands", async () => {
  const { run } = await bench([]);
  const writes = testCase("writes", [call("put", { value: "plum" })]);
  const crashes = testCase("crashes", [call("crash")]);
  const reads = testCase("reads", [prompt("get"), answers("plum")]);
  const lost = await run(suite([writes, crashes, reads]), { servers });
  expect(statuses(lost)).toEqual(["completed", "failed", "failed"]);
  expect(codes(lost)).toContain("SERVER_STATE_LOST");
  const { decision } = await run(suite([crashes, reads]), { servers });
  expect(decision.cases[1].verdict).toBe("failed");
});

test("a server that would die of two reads at once never gets them", async () => {
  const { run } = await bench([]);
  const source = suite([testCase("reads", [prompt("delicate"), answers("intact")])], { iterations: 20 });
  expect(await run(source, { servers })).toMatchObject({ verdict: "passed", issues: [] });
  expect(codes(await run(source, { servers, parallel: 20 }))).toContain("SERVER_DIED");
});

test("12 MB of text and a picture are graded whole, and leave the report small", async () => {
  const { run } = await bench([]);
  const cases = [
    testCase("flood", [call("flood"), check({ type: "toolResultContains", needle: "the end" })]),
    testCase("picture", [prompt("picture"), called("picture")]),
  ];
  const { verdict, report } = await run(suite(cases), { servers });
  expect(verdict).toBe("passed");
  expect(JSON.stringify(report).length).toBeLessThan(20_000);
});

describe("clean state", () => {
  const fresh = suite(
    [
      testCase("fresh", [
        prompt('put {"value":"fig"}'),
        check({ type: "responseMatches", pattern: "^nothing fig$" }),
      ]),
    ],
    { iterations: 3 },
  );

  test("restartServer gives each iteration a new process", async () => {
    const { run } = await bench([]);
    expect((await run(fresh, { servers })).verdict).toBe("failed");
    expect(await run(fresh, { servers, restartServer: true })).toMatchObject({
      verdict: "passed",
      issues: [],
    });
  });

  test("hooks run around each iteration's calls, in order", async () => {
    const log: string[] = [];
    const { run } = await bench([{ name: "get", run: () => void log.push("get") }]);
    const hook =
      (name) =>
      ({ caseId, iterationNumber }) =>
        log.push(`${name} ${caseId} ${iterationNumber}`);
    await run(suite([testCase("a", [prompt("get")])], { iterations: 2 }), {
      beforeEach: hook("before"),
      afterEach: hook("after"),
    });
    expect(log).toEqual(["before a 1", "get", "after a 1", "before a 2", "get", "after a 2"]);
  });

  test("a command hook gets the iteration in its environment, and may leave something running", async () => {
    const { run } = await bench([{ name: "put" }]);
    const file = join(workspace(), "log");
    const beforeEach = `echo "$MCP_VERDICT_CASE_ID $MCP_VERDICT_ITERATION" >> '${file}'; sleep 3 &`;
    expect(
      (
        await run(suite([testCase("a", [call("put")])], { iterations: 2 }), {
          beforeEach,
          setupTimeoutMs: 2500,
        })
      ).verdict,
    ).toBe("passed");
    expect(readFileSync(file, "utf8")).toBe("a 1\na 2\n");
  });

  test.each([
    [{ beforeEach: "echo no database >&2; exit 3" }, "setup_failed", /before-each.*status 3.*no database/, 0],
    [{ afterEach: () => Promise.reject(new Error("still locked")) }, "failed", /after-each.*still locked/, 1],
    [{ beforeEach: "sleep 30", setupTimeoutMs: 1000 }, "setup_failed", /within 1000 ms/, 0],
  ])("a failed hook leaves the iteration not measured: %j", async (options, status, message, calls) => {
    const { run, server } = await bench([{ name: "put" }]);
    const { verdict, cases } = await run(suite([testCase("a", [call("put"), called("put")])]), options);
    expect(verdict).toBe("inconclusive");
    expect(cases[0].iterations[0]).toMatchObject({ status, error: expect.stringMatching(message) });
    expect(server.calls).toHaveLength(calls);
  });
});
