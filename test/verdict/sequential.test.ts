import { describe, expect, test } from "vitest";
import { applyGates, missingEvidence } from "../../src/verdict/gates.js";
import { SequentialTest } from "../../src/verdict/sequential.js";
import { settleCase } from "../../src/verdict/settle.js";
import { wilsonInterval } from "../../src/verdict/statistics.js";

const NONE = { passed: 0, failed: 0, lost: 0, excused: 0 };

/** The chance of each number of passes in `n` tries. */
function binomial(n: number, rate: number) {
  let ways = 1;
  return Array.from({ length: n + 1 }, (_, k) => {
    const chance = ways * rate ** k * (1 - rate) ** (n - k);
    ways = (ways * (n - k)) / (k + 1);
    return chance;
  });
}

/** Every way in which a case of this true rate can end, with its exact chance. */
function endings(threshold: number, rate: number, start = NONE) {
  const sequential = new SequentialTest(threshold);
  const ends = [];
  for (let open = [{ ...start, chance: 1 }], rounds = 0; open.length > 0; rounds++) {
    const next = new Map();
    for (const state of open) {
      const more = sequential.more(state);
      if (more === 0) ends.push({ ...state, rounds, verdict: sequential.settle(state) });
      for (const [passes, chance] of more === 0 ? [] : binomial(more, rate).entries()) {
        const [passed, failed] = [state.passed + passes, state.failed + more - passes];
        const earlier = next.get(`${passed} ${failed}`)?.chance ?? 0;
        next.set(`${passed} ${failed}`, {
          ...state,
          passed,
          failed,
          chance: earlier + state.chance * chance,
        });
      }
    }
    open = [...next.values()];
  }
  return ends;
}

const mean = (ends, of) => ends.reduce((sum, end) => sum + end.chance * Number(of(end)), 0);
const fails = (threshold, rate, start?) =>
  mean(endings(threshold, rate, start), ({ verdict }) => verdict === "failed");
const percent = (share, digits = 1) => Number((share * 100).toFixed(digits));

describe("by exact calculation", () => {
  test("at 0.8, a healthy suite stays green and a broken case is caught", () => {
    const red = (rate) => 1 - (1 - fails(0.8, rate)) ** 20;
    expect([percent(red(0.95), 2), percent(red(0.9)), percent(fails(0.8, 0.5))]).toEqual([0.04, 3.8, 91.6]);
    expect(mean(endings(0.8, 0.95), ({ passed, failed }) => passed + failed)).toBeCloseTo(5.07, 2);
    expect([0.85, 0.8, 0.7, 0.6].map((rate) => percent(fails(0.8, rate), 0))).toEqual([3, 15, 54, 79]);
  });

  test.each([
    [0.1, 2, 120, 20, 3],
    [0.3, 2, 60, 49, 10],
    [0.5, 2, 60, 69, 20],
    [0.7, 3, 60, 84, 37],
    [0.8, 4, 60, 90, 50],
    [0.9, 8, 120, 95, 69],
    [0.95, 14, 240, 98, 83],
  ])("at %f, %i passes do and the cap is %i: it tells %i from %i percent", (threshold, ...stated) => {
    const { firstTries, cap, healthy, broken } = new SequentialTest(threshold);
    expect([firstTries, cap, percent(healthy, 0), percent(broken, 0)]).toEqual(stated);
    expect(fails(threshold, healthy)).toBeLessThan(0.002);
    expect(fails(threshold, broken)).toBeGreaterThan(0.91);
  });

  test("at any threshold it ends within its cap and 17 rounds, on the side of the observed rate", () => {
    for (let step = 0; step <= 100; step += step < 5 || step >= 95 ? 1 : 5) {
      const threshold = step / 100;
      const { cap } = new SequentialTest(threshold);
      const wrong = endings(threshold, 0.5).filter(
        ({ passed, failed, verdict, rounds }) =>
          verdict !== (passed / (passed + failed) >= threshold ? "passed" : "failed") ||
          passed + failed > cap ||
          rounds > (threshold === 0.8 ? 10 : 17),
      );
      expect(wrong.slice(0, 1), `at ${threshold}`).toEqual([]);
    }
  });

  test("0 takes one try, and 1 takes 14 passes and no failure", () => {
    const summary = (threshold) =>
      new Set(
        endings(threshold, 0.5).map(
          ({ passed, failed, verdict }) => `${passed + failed} ${failed > 0} ${verdict}`,
        ),
      );
    expect(summary(0)).toEqual(new Set(["1 true passed", "1 false passed"]));
    expect(summary(1)).toEqual(new Set(["14 true failed", "14 false passed"]));
  });

  test.each([
    [0.95, 99],
    [0.8, 95],
    [0.5, 85],
  ])("the interval holds a true rate of %f in %i percent of runs", (rate, stated) => {
    const holds = ({ passed, failed }) => {
      const [low, high] = wilsonInterval({ passed, total: passed + failed });
      return low <= rate && rate <= high;
    };
    expect(percent(mean(endings(0.8, rate), holds), 0)).toBe(stated);
  });
});

test.each([
  ["a pass holds with the loss as a failure", { passed: 7, lost: 1 }, "passed", 0],
  ["a loss is replaced", { passed: 4, lost: 1 }, undefined, 3],
  ["a failure holds with the loss as a pass", { failed: 5, lost: 1 }, "failed", 0],
  ["losses fail nothing", { failed: 3, lost: 1 }, undefined, 2],
  ["an outage ends it", { lost: 4 }, undefined, 0],
  ["so do too many losses for a pass", { passed: 14, lost: 10 }, undefined, 0],
  ["a tolerated loss is only replaced", { passed: 3, excused: 1 }, undefined, 1],
  ["but not through an outage", { passed: 1, excused: 4 }, undefined, 0],
])("%s", (_, some, verdict, more) => {
  const [sequential, counts] = [new SequentialTest(0.8), { ...NONE, ...some }];
  expect([sequential.settle(counts), sequential.more(counts)]).toEqual([verdict, more]);
});

const tried = (iterationNumber, passes) => ({
  ...{ iterationNumber, status: "completed" },
  taskVerdict: passes ? "passed" : "failed",
});

describe("a table at 0.8, by exact calculation", () => {
  /** Whether it fails with `unlucky` rows that settle as passed after a failure, and `broken` ones that never pass. */
  function tableFails(length, unlucky, broken) {
    const iterations = Array.from({ length }, (_, row) => {
      const tries = row < unlucky ? "fppppppp" : row < unlucky + broken ? "ffff" : "p";
      return [...tries].map((each, at) => tried(at * length + row + 1, each === "p"));
    }).flat();
    const rows = Array.from({ length }, () => ({ expectedTools: ["get"] }));
    const soFar = {
      passThreshold: 0.8,
      auto: { firstTries: 1, cap: 60 },
      expectedTools: [],
      rows,
      iterations,
    };
    return settleCase(soFar, { validity: {} }).isBelowThreshold;
  }

  function failing(length, rate) {
    const settlesFailed = fails(0.8, rate, { ...NONE, failed: 1 });
    let sum = 0;
    for (const [missed, chance] of binomial(length, 1 - rate).entries())
      for (const [broken, share] of chance < 1e-7 ? [] : binomial(missed, settlesFailed).entries())
        if (tableFails(length, missed - broken, broken)) sum += chance * share;
    return sum;
  }

  test.each([
    [3, 0, 0.3, 87.1],
    [10, 0, 0, 94.1],
    [30, 0, 0, 99.9],
  ])("%i rows fail at 95, 90 and 50 percent in %f, %f and %f percent of runs", (length, ...stated) => {
    expect([0.95, 0.9, 0.5].map((rate) => percent(failing(length, rate)))).toEqual(stated);
  });

  test("repeats excuse what bad luck explains, and no more", () => {
    expect([tableFails(3, 1, 0), tableFails(3, 0, 1)]).toEqual([false, true]);
    expect([tableFails(60, 12, 0), tableFails(60, 13, 0), tableFails(10, 7, 0)]).toEqual([false, true, true]);
  });
});

describe("the regression gate on auto runs", () => {
  let seed = 20_260_817;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const sequential = new SequentialTest(0.8);
  const [PASS, FAIL] = ["passed", "failed"].map((outcome) => ({ outcome, durationMs: 1, scores: [] }));

  function runOf(runId, rates) {
    const cases = rates.map((rate, at) => {
      const [counts, iterations] = [{ ...NONE }, []];
      for (let more = sequential.more(counts); more > 0; more = sequential.more(counts))
        for (; more > 0; more--) {
          iterations.push(random() < rate ? PASS : FAIL);
          counts[iterations.at(-1).outcome]++;
        }
      const identity = { suiteId: "s", caseId: `c${at}`, title: "", model: "m", definitionHash: "h" };
      return {
        ...identity,
        verdict: sequential.settle(counts),
        iterations,
        isSequential: true,
        costUsd: null,
      };
    });
    return { ...missingEvidence(runId, ""), runId, verdict: "passed", gaps: [], cases };
  }

  function alarms(before, after, runs) {
    const policy = { passRateRegression: {}, runVerdict: false };
    const outcomes = Array.from({ length: runs }, () =>
      applyGates(runOf("new", after), policy, { baseline: runOf("old", before) }),
    );
    return outcomes.filter(({ outcome }) => outcome === "failed").length / runs;
  }

  const alike = (length, rate) => Array.from({ length }, () => rate);
  test.each([
    ["20 cases at 95%", alike(20, 0.95)],
    ["20 at 80%", alike(20, 0.8)],
    ["6 at 70%", alike(6, 0.7)],
    ["3 at 70%", alike(3, 0.7)],
    ["2 at 60%", alike(2, 0.6)],
    ["20 from 5 to 100%", alike(20, 0).map((_, at) => (at + 1) / 20)],
  ])("raises a false alarm in under one run in 25 of %s", (_, rates) => {
    const share = alarms(rates, rates, Math.round(3000 / rates.length));
    expect(share).toBeLessThan(0.04);
  });

  test("finds a drop from 95 to 70%", () => {
    expect(alarms(alike(20, 0.95), alike(20, 0.7), 100)).toBeGreaterThan(0.9);
  });
});
