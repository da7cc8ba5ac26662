import { getEventListeners } from "node:events";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { retryAfterMs } from "../../src/models/failures.js";
import { Limiter } from "../../src/models/transport/limiter.js";
import { LocalPace } from "../../src/models/transport/local-pace.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const ok = (durationMs = 1) => ({ reply: { durationMs } });
const refused = (cause, afterMs?) => ({ failure: { cause, message: cause }, retry: { afterMs } });

/** A limiter in front of `provider`, which is given the number of calls in flight. Time is simulated. */
function rig(provider, options = {}) {
  const limiter = new Limiter({ start: 12, cap: 32, ...options });
  const stop = new AbortController();
  const tries = [];
  let load = 0;
  const call = (priority) =>
    limiter.run(priority, stop.signal, async () => {
      tries.push({ priority, load: ++load, at: performance.now() });
      const attempt = await provider(load, priority);
      load -= 1;
      return attempt;
    });
  async function run(count) {
    const answers = Promise.all(Array.from({ length: count }, (_, index) => call(index)));
    await vi.runAllTimersAsync();
    return (await answers).map((answer) => answer.failure?.cause ?? "ok");
  }
  return {
    limiter,
    stop,
    tries,
    call,
    run,
    peak: (from = 0) => Math.max(...tries.slice(from).map((each) => each.load)),
  };
}

test("starts at 12 and reaches 32 within two rounds", async () => {
  const { run, tries, peak } = rig(() => sleep(300).then(ok));
  await run(200);
  expect(tries.filter(({ at }) => at === tries[0].at)).toHaveLength(12);
  expect(tries.find(({ load }) => load === 32).at - tries[0].at).toBe(600);
  expect(peak()).toBe(32);
});

test("a first call that is to go alone holds the others back until it has ended", async () => {
  const { run, tries } = rig(() => sleep(300).then(ok), { firstAlone: true });
  await run(5);
  expect(tries.map(({ at }) => at - tries[0].at)).toEqual([0, 300, 300, 300, 300]);
});

test("lower priorities go first, and equal ones in order", async () => {
  const { call, tries } = rig(() => sleep(1).then(ok), { start: 1, cap: 1 });
  for (const priority of [9, 5, 7, 1, 5]) call(priority);
  await vi.runAllTimersAsync();
  expect(tries.map((each) => each.priority)).toEqual([9, 1, 5, 5, 7]);
});

test("everything waits out one episode, which halves the window once", async () => {
  const until = performance.now() + 3000;
  const { run, tries } = rig(() =>
    performance.now() < until ? sleep(10).then(() => refused("rateLimited", 3000)) : sleep(100).then(ok),
  );
  expect(new Set(await run(30))).toEqual(new Set(["ok"]));
  expect(tries).toHaveLength(42);
  expect(tries.filter(({ at }) => at === tries[12].at)).toHaveLength(6);
});

test.each([1000, 0, undefined])(
  "500 calls get through a limit of 2 at once (Retry-After %s)",
  async (afterMs) => {
    const { run } = rig((load) =>
      load > 2 ? sleep(5).then(() => refused("rateLimited", afterMs)) : sleep(9000).then(ok),
    );
    expect(new Set(await run(500))).toEqual(new Set(["ok"]));
  },
);

test("a lasting limit is given up after about a minute, then fails fast until a success", async () => {
  let answer = refused("rateLimited");
  const { run, tries } = rig(async () => answer);
  expect(new Set(await run(50))).toEqual(new Set(["rateLimited"]));
  const gaveUpAt = tries.at(-1).at;
  expect(gaveUpAt - tries[0].at).toBeGreaterThan(45_000);
  expect(gaveUpAt - tries[0].at).toBeLessThan(81_000);
  tries.length = 0;
  await run(3);
  expect(tries.map(({ at }) => at)).toEqual([gaveUpAt, gaveUpAt, gaveUpAt]);
  answer = ok();
  expect(await run(1)).toEqual(["ok"]);
  answer = refused("rateLimited", 10);
  tries.length = 0;
  await run(1);
  expect(tries.length).toBeGreaterThan(6);
  expect(tries.at(-1).at - tries[0].at).toBeLessThan(10_000);
});

const unreached = { ...refused("unavailable"), retry: { unreached: true } };
const count = (answers, cause) => answers.filter((each) => each === cause).length;

/** A provider that gives `failure` between these times, in ms from now. */
function downBetween(from, to, failure) {
  const start = performance.now();
  const isDown = () => performance.now() - start >= from && performance.now() - start < to;
  return () => (isDown() ? sleep(5).then(() => failure) : sleep(100).then(ok));
}

test.each([
  ["server errors", refused("unavailable")],
  ["server errors that ask for no wait", refused("unavailable", 0)],
  ["refused connections", unreached],
  ["429s", refused("rateLimited")],
  ["429s that ask for a short wait", refused("rateLimited", 10)],
])("no call is lost to %s", async (_, failure) => {
  for (const [from, to] of [
    [0, 3000],
    [150, 3000],
    [150, 40_000],
  ]) {
    expect(count(await rig(downBetween(from, to, failure)).run(200), "ok")).toBe(200);
  }
});

test("in an outage one call probes at a time, and the pace is kept for afterwards", async () => {
  const start = performance.now();
  const { run, tries } = rig(downBetween(150, 20_000, refused("unavailable")));
  await run(200);
  const probes = tries.filter(({ at }) => at - start > 300 && at - start < 20_000);
  expect(new Set(probes.map(({ load }) => load))).toEqual(new Set([1]));
  expect(probes.length).toBeLessThan(12);
  expect(tries.at(-1).at - start).toBeLessThan(26_000);
});

test.each([
  ["a provider that is down", refused("unavailable"), 60_000],
  ["an address that never answered", unreached, 4000],
])("%s is given up for all calls at once, until a success", async (_, failure, patienceMs) => {
  let answer = failure;
  const { run, tries } = rig(async () => answer);
  expect(count(await run(100), "unavailable")).toBe(100);
  expect(tries.at(-1).at - tries[0].at).toBeGreaterThanOrEqual(patienceMs);
  expect(tries.at(-1).at - tries[0].at).toBeLessThan(patienceMs + 5000);
  tries.length = 0;
  await run(3);
  expect(tries).toHaveLength(3);
  answer = ok();
  expect(await run(1)).toEqual(["ok"]);
});

test("requests that always fail are lost within seconds while others succeed", async () => {
  const { run, tries } = rig((_, priority) =>
    sleep(100).then(() => (priority < 20 ? refused("unavailable") : ok())),
  );
  expect(await run(100)).toEqual([...Array(20).fill("unavailable"), ...Array(80).fill("ok")]);
  expect(tries.at(-1).at - tries[0].at).toBeLessThan(12_000);
});

test("such a request is told apart from an outage in its message", async () => {
  const { call } = rig(async (_, priority) => (priority === 0 ? refused("unavailable") : ok()), { start: 1 });
  const [bad] = [call(0), call(1)];
  await vi.runAllTimersAsync();
  expect((await bad).failure.message).toContain("Other calls succeeded");
});

test("one at a time, a request that always fails costs the minute only once", async () => {
  let answer = ok();
  const { run, tries } = rig(async () => answer);
  for (answer of Array(4)
    .fill([ok(), refused("unavailable")])
    .flat())
    await run(1);
  expect(tries.at(-1).at - tries[0].at).toBeLessThan(90_000);
});

test("a provider that fails every third request loses no call, and little time", async () => {
  let sent = 0;
  const { run, tries } = rig(() =>
    ++sent % 3 ? sleep(1000).then(ok) : sleep(50).then(() => refused("unavailable")),
  );
  expect(count(await run(40), "ok")).toBe(40);
  expect(tries.at(-1).at - tries[0].at).toBeLessThan(15_000);
});

test("a probe that hangs does not make the others time out one by one", async () => {
  const answers = Array(12).fill(refused("unavailable"));
  const timedOut = { failure: { cause: "timeout", message: "" } };
  const { run, tries } = rig(async () => answers.pop() ?? sleep(30_000).then(() => timedOut));
  expect(count(await run(12), "timeout")).toBe(12);
  expect(tries.at(-1).at - tries[0].at).toBeLessThan(31_000);
});

test.each([
  ["abort", "rateLimited"],
  ["close", "rateLimited"],
  ["abort", "unavailable"],
])("%s ends hundreds of waiters that are %s, and leaves no timer", async (how, cause) => {
  const { call, stop, limiter } = rig(async () => refused(cause, 60_000));
  const answers = Array.from({ length: 300 }, (_, index) => call(index));
  await vi.advanceTimersByTimeAsync(10);
  expect(getEventListeners(stop.signal, "abort")).toHaveLength(1);
  if (how === "abort") stop.abort();
  else limiter.close();
  expect(new Set((await Promise.all(answers)).map(({ failure }) => failure.cause))).toEqual(
    new Set(["cancelled"]),
  );
  expect(vi.getTimerCount()).toBe(0);
});

test.each([
  ["a slow model that queues", (load) => 5000 * load, 4, 1],
  ["a slow gateway", () => 5000, 32, 32],
  ["a fast stand-in that queues", (load) => 20 * load, 32, 32],
])("on this machine, %s", async (_, latency, highest, settled) => {
  const { run, peak } = rig((load) => sleep(latency(load)).then(() => ok(latency(load))), {
    pace: new LocalPace(),
  });
  await run(1);
  await run(200);
  expect([peak(), peak(100)]).toEqual([highest, settled]);
});

test.each([
  ["queues", (load) => 5000 * load, ["ok", "ok", "ok", "ok", "ok"]],
  ["hangs on some calls", (load) => (load >= 4 ? 99_000 : 5000), ["ok", "ok", "ok", "timeout", "timeout"]],
])(
  "a timeout is forgiven only when a local model's queue caused it: one that %s",
  async (_, latency, expected) => {
    const timedOut = { failure: { cause: "timeout", message: "" } };
    const answer = (ms) => (ms > 22_000 ? sleep(22_000).then(() => timedOut) : sleep(ms).then(() => ok(ms)));
    const pace = new LocalPace();
    const { run } = rig((load) => answer(latency(load)), { pace, start: 5, cap: 5 });
    await run(1);
    // All five go out before the pace has shown.
    pace.cap = 5;
    expect(await run(5)).toEqual(expected);
  },
);

test.each([
  [{ "retry-after-ms": "250", "retry-after": "9" }, "", 250],
  [{ "retry-after": "1.5" }, "", 1500],
  [{ "retry-after": "Wed, 21 Oct 2015 07:28:30 GMT", date: "Wed, 21 Oct 2015 07:28:00 GMT" }, "", 30_000],
  [{}, '{"retryDelay": "37s"}', 37_000],
  [{ "retry-after": "-1" }, "", undefined],
  [{ "retry-after": "soon" }, "", undefined],
])("the wait in %j %s", (headers, body, ms) => {
  expect(retryAfterMs(headers, body)).toBe(ms);
});
