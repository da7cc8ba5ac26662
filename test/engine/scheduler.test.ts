import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { bench, obedient } from "../support/engine.js";
import { READ_ONLY } from "../support/mcp-server.js";
import { answers, called, prompt, suite, testCase } from "../support/suite.js";

/**
 * Wraps a function so that it takes `ms`, and counts how many are under way at once. The first calls wait until
 * there are `gathered` of them, which on a busy machine takes longer than `ms`.
 */
function gauge(ms, work, gathered = 1) {
  const meter = { now: 0, most: 0, atStart: [] as number[] };
  const run = async (input) => {
    meter.atStart.push(meter.now);
    meter.most = Math.max(meter.most, ++meter.now);
    if (meter.most < gathered) await vi.waitUntil(() => meter.most >= gathered, 20_000);
    await sleep(ms);
    meter.now--;
    return work(input);
  };
  return Object.assign(run, { meter });
}

function store() {
  const state = new Map();
  return [
    { name: "put", run: ({ value }) => state.set("key", value) && "saved" },
    { name: "get", ...READ_ONLY, run: () => state.get("key") },
  ];
}

const reading = suite([testCase("read", [prompt("get"), called("get")])], { iterations: 40 });

test("model calls overlap after a first one that goes alone", async () => {
  const model = gauge(30, obedient);
  const { run } = await bench([{ name: "get", ...READ_ONLY }], model);
  const { verdict, report } = await run(reading);
  expect(verdict).toBe("passed");
  expect(model.meter.atStart.slice(0, 2)).toEqual([0, 0]);
  expect(model.meter.most).toBeGreaterThan(5);
  expect(model.meter.most).toBeLessThanOrEqual(32);
  expect(report.run.scheduling).toMatchObject({ mode: "ordered", heldBackBy: [], discarded: { calls: 0 } });
});

test("cases that write and read the same key each see their own value", async () => {
  const { run, server } = await bench(store(), gauge(5, obedient));
  const values = ["red", "green", "blue"];
  const cases = values.map((value) =>
    testCase(value, [prompt(`put {"value":"${value}"}; get`), answers(value)]),
  );
  expect((await run(suite(cases, { iterations: 8 }))).verdict).toBe("passed");
  const written = server.calls.filter(({ name }) => name === "put").map(({ args }) => args.value);
  expect(written).toEqual(values.flatMap((value) => Array(8).fill(value)));
});

test("a wrong guess is rewound, counted, and never reported", async () => {
  let count = 0;
  const { run, api } = await bench([{ name: "next", run: () => `number ${++count}` }], gauge(10, obedient));
  const { cases, report } = await run(
    suite([testCase("count", [prompt("next"), called("next")])], { iterations: 30 }),
  );
  const said = cases[0].iterations.map(({ transcript }) => transcript.at(-1).text);
  expect(said).toEqual(Array.from({ length: 30 }, (_, index) => `number ${index + 1}`));
  const { scheduling, cost } = report.run;
  expect(scheduling.discarded.calls).toBeGreaterThan(0);
  expect(scheduling.discarded.calls).toBe(api.requests.length - 60);
  expect(scheduling.discarded.tokens.input).toBe(scheduling.discarded.calls * 100);
  expect(cost.calls).toBe(api.requests.length);
});

test.each([
  [{}, ["put"]],
  [{ readOnlyHint: false }, []],
  [{ destructiveHint: true }, []],
])(
  "a tool that keeps iterations waiting is named only if it may just read: %j",
  async (annotations, named) => {
    const [put, get] = store();
    const { run } = await bench([{ ...put, annotations }, get]);
    const cases = Array.from({ length: 12 }, (_, value) =>
      testCase(`c${value}`, [prompt(`put {"value":${value}}`)]),
    );
    const { verdict, report } = await run(suite(cases, { toolPolicy: { mode: "unrestricted" } }));
    expect([verdict, report.run.scheduling.heldBackBy]).toEqual(["passed", named]);
  },
);

test("background work gets the pause that the model took", async () => {
  let status = "idle";
  const start = () => {
    status = "running";
    setTimeout(() => (status = "done"), 15);
    return "started";
  };
  const tools = [
    { name: "start", run: start },
    { name: "status", ...READ_ONLY, run: () => status },
  ];
  const { run } = await bench(tools, gauge(60, obedient));
  const { verdict } = await run(
    suite([testCase("job", [prompt("start; status"), answers("done")])], { iterations: 20 }),
  );
  expect(verdict).toBe("passed");
});

test("waiting for the turn is not part of an iteration's time", async () => {
  const { run } = await bench([{ name: "put", run: gauge(150, () => "saved") }]);
  const source = suite([testCase("write", [prompt("put"), called("put")])], { iterations: 16 });
  expect((await run(source, { iterationTimeoutMs: 2000 })).decision.validity.eligibleTrials).toBe(16);
});

test("concurrency runs one case at a time, and parallel any iterations", async () => {
  const source = suite(
    ["a", "b", "c"].map((id) => testCase(id, [prompt("put"), called("put")])),
    { iterations: 2 },
  );
  const most = async (options, expected) => {
    const put = gauge(150, () => "saved", expected);
    const { run } = await bench([{ name: "put", run: put }]);
    expect((await run(source, options)).verdict).toBe("passed");
    expect(put.meter.most).toBe(expected);
  };
  await Promise.all([most({ concurrency: 1 }, 1), most({ concurrency: 5 }, 2), most({ parallel: 5 }, 5)]);
});
