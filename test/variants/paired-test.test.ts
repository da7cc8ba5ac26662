import { expect, test } from "vitest";
import { fewestUnitsToTell, pairedTest } from "../../src/verdict/paired-test.js";

const tries = (text) => {
  const count = (letter) => text.split(letter).length - 1;
  return { passed: count("p"), failed: count("f"), lost: count("-") };
};
const units = (count, base, variant) => Array(count).fill({ base: tries(base), variant: tries(variant) });

test.each([
  ["six that go up", units(6, "f", "p"), 1, "better"],
  ["six that go down", units(6, "p", "f"), 1, "worse"],
  ["five that go up", units(5, "f", "p"), 1, "cannotTell"],
  ["six that go up, in one of two comparisons", units(6, "f", "p"), 2, "cannotTell"],
  ["one case, however often it ran", units(1, "f".repeat(100), "p".repeat(100)), 1, "cannotTell"],
  ["losses that may hide as many failures", [...units(8, "f", "p"), ...units(8, "p", "-")], 1, "cannotTell"],
  ["losses of the base that may be passes", units(20, "f-", "pf"), 1, "cannotTell"],
  ["a loss that changes nothing", [...units(12, "f", "p"), ...units(1, "p", "-")], 1, "better"],
  ["rows lost on both sides", [...units(6, "f", "p"), ...units(9, "-", "-")], 1, "better"],
  ["thousands, evenly split", [...units(2510, "f", "p"), ...units(2490, "p", "f")], 1, "cannotTell"],
  ["thousands, with a small gain", [...units(2600, "f", "p"), ...units(2400, "p", "f")], 1, "better"],
  ["nothing", [], 1, "cannotTell"],
])("%s", (_, given, comparisons, expected) => {
  const { finding, difference, interval } = pairedTest(given, comparisons);
  const [low, high] = interval;
  expect(finding).toBe(expected);
  expect(low <= difference && difference <= high).toBe(true);
  expect(low <= 0 && high >= 0).toBe(finding === "cannotTell");
});

test("says how many must move", () => {
  expect([1, 2, 3, 4].map(fewestUnitsToTell)).toEqual([6, 7, 7, 8]);
});

/** The share of seeded runs in which some variant has a finding, and in which every interval holds `gain`. */
function simulate({ count, repeats, variants = 1, rateOf, shifted = (rate, _random) => rate, gain = 0 }) {
  let state = 20_270;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const run = (rate) => {
    const passed = Array.from({ length: repeats }, random).filter((draw) => draw < rate).length;
    return { passed, failed: repeats - passed, lost: 0 };
  };
  const runs = Array.from({ length: 1000 }, () => {
    const bases = Array.from({ length: count }, () => rateOf(random())).map((rate) => ({
      rate,
      base: run(rate),
    }));
    return Array.from({ length: variants }, () =>
      pairedTest(
        bases.map(({ rate, base }) => ({ base, variant: run(shifted(rate, random)) })),
        variants,
      ),
    );
  });
  const share = (holds) => runs.filter(holds).length / runs.length;
  return {
    found: share((results) => results.some(({ finding }) => finding !== "cannotTell")),
    better: share((results) => results.some(({ finding }) => finding === "better")),
    covered: share((results) => results.every(({ interval: [low, high] }) => low <= gain && gain <= high)),
  };
}

test.each([
  ["40 rows", { count: 40, repeats: 1, rateOf: () => 0.5 }],
  ["10 cases of any difficulty", { count: 10, repeats: 5, rateOf: (draw) => draw }],
  ["20 healthy cases", { count: 20, repeats: 4, rateOf: () => 0.9 }],
  ["40 rows and 5 variants", { count: 40, repeats: 1, variants: 5, rateOf: (draw) => draw }],
  ["15 cases and 3 variants", { count: 15, repeats: 5, variants: 3, rateOf: () => 0.6 }],
  [
    "12 cases that it helps or harms at random",
    { count: 12, repeats: 20, rateOf: () => 0.5, shifted: (_, random) => (random() < 0.5 ? 0.1 : 0.9) },
  ],
])("wording without effect on %s has a finding in at most 5%% of runs", (_, setting) => {
  const { found, covered } = simulate(setting);
  expect(found).toBeLessThanOrEqual(0.05);
  expect(covered).toBeGreaterThanOrEqual(0.95);
});

test.each([
  [40, 1],
  [12, 5],
])("a gain from 50%% to 90%% is found with %i units of %i tries", (count, repeats) => {
  const { better, covered } = simulate({ count, repeats, rateOf: () => 0.5, shifted: () => 0.9, gain: 0.4 });
  expect(better).toBeGreaterThan(0.9);
  expect(covered).toBeGreaterThan(0.93);
});
