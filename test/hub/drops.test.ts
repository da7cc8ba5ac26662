import { expect, test } from "vitest";
import { axisByDate, axisByRun } from "../../src/hub/pages/suites/time-axis.js";
import { flipsOf, measuredCases } from "../../src/hub/trends/case-history.js";
import { dropsOf } from "../../src/hub/trends/drops.js";
import { linesOf } from "../../src/hub/trends/lines.js";

const DAY = 86_400_000;

/** A run's results from each case's passes. `?` was not measured, and the fields of `edit` change every case. */
function point(runNumber, passes, { tries = 3, model = "haiku", edit = {}, setup = {}, ...run } = {}) {
  const cases = Object.entries(passes).map(([id, passed]) => ({
    ...{ id, hash: "first", threshold: 1, ...edit },
    ...(passed === "?"
      ? { outcome: "unmeasured", passed: 0, failed: 0 }
      : {
          outcome: passed / tries >= (edit.threshold ?? 1) ? "passed" : "failed",
          passed,
          failed: tries - passed,
        }),
  }));
  const has = (outcome) => cases.some((each) => each.outcome === outcome);
  const total = (count) => cases.reduce((sum, each) => sum + each[count], 0);
  return {
    ...{ model, variant: "", ranAt: runNumber * DAY, setup, cases },
    ...{ passed: total("passed"), failed: total("failed") },
    result: (setup.minPassRate ? total("passed") < setup.minPassRate * tries * cases.length : has("failed"))
      ? "failed"
      : has("unmeasured")
        ? null
        : "passed",
    run: { id: `run${runNumber}`, runNumber, branch: "main", target: { servers: [] }, ...run },
  };
}

/** One case, a character a run: its passes, `?`, or a letter of `special`. */
function history(text, special = {}, tries = 3) {
  return [...text].map((mark, at) => {
    const [passes, options] = special[mark] ?? [mark === "?" ? mark : Number(mark)];
    return point(at + 1, { a: passes }, { tries, ...options });
  });
}

const found = (points) =>
  dropsOf(linesOf(points)).map(([{ cause, base, point, recovered }]) =>
    [cause, `${base.run.runNumber}-${point.run.runNumber}`, recovered?.run.runNumber]
      .filter(Boolean)
      .join(" "),
  );

const SPECIAL = {
  e: [0, { edit: { hash: "second" } }],
  f: [3, { edit: { hash: "second" } }],
  t: [2, { edit: { hash: "second", threshold: 0.9 } }],
  u: [0, { edit: { hash: "second", threshold: 0.9 } }],
  v: [3, { edit: { hash: "second", threshold: 0.9 } }],
  l: [2, { edit: { threshold: 0.6 } }],
  s: [2, { setup: { minPassRate: 0.6 } }],
  k: [0, { edit: { knownFailure: true } }],
  b: [0, { branch: "fix" }],
  p: [0, { partial: true }],
  m: [0, { model: "sonnet" }],
  r: [2, { setup: { minPassRate: 0.9 } }],
};

test.each([
  ["a break", "33333000", ["fell 5-6"]],
  ["a break in the latest run", "3333330", ["fell 6-7"]],
  ["two breaks, each mended", "333333300333333330033", ["fell 17-18 20", "fell 7-8 10"]],
  ["a break during an outage", "3333??00", ["fell 4-7"]],
  ["a flaky case that breaks", "3233323333000000", ["fell 10-11"]],
  ["an outage", "333??333?", []],
  ["a flaky case", "3323313233233", []],
  ["a flaky case that failed last", "33233132332", ["unsure 10-11"]],
  ["an edit", "33333eee", ["edited 5-6"]],
  ["an edit that is taken back", "33333ee3", ["edited 5-6 8"]],
  ["a break that an edit mends", "3333300f", ["fell 5-6 8"]],
  ["a higher threshold", "lllllttt", ["threshold 5-6"]],
  ["a break under another threshold", "33333uuu", ["fell 5-6"]],
  ["a break soon after another threshold", "33333vu", ["fell 6-7"]],
  ["a failure that the old threshold would not have spared", "33333t", ["unsure 5-6"]],
  ["a higher least pass rate", "sssssr", ["minPassRate 5-6"]],
  ["a failure that the old rule would not have spared", "33333r", ["unsure 5-6"]],
  ["another model", "33333mmm", ["model 5-6"]],
  ["a second model beside the first", "3333m3m3", []],
  ["partial runs", "33333ppp", []],
  ["a branch that fails", "333bbb333bbb", []],
])("%s", (_, text, expected) => {
  expect(found(history(text, SPECIAL))).toEqual(expected);
});

test("a known failure is no drop until its mark is taken off", () => {
  expect(found(history("kkk", SPECIAL))).toEqual([]);
  expect(found(history("kkk0", SPECIAL))).toEqual(["unmarked 3-4"]);
});

test("with one try a run, a break shows once it has lasted", () => {
  expect(found(history("1111111111110", {}, 1))).toEqual(["unsure 12-13"]);
  expect(found(history("111111111111000", {}, 1))).toEqual(["fell 12-13"]);
});

test("a new case that fails is a change of the suite", () => {
  expect(found([point(1, { a: 3 }), point(2, { a: 3, b: 0 })])).toEqual(["new 1-2"]);
});

test("a fall that no case shows alone is found in all of them together", () => {
  const ids = Array.from({ length: 40 }, (_, at) => `c${at}`);
  const points = [1, 2, 3, 4, 5, 6].map((number) =>
    point(number, Object.fromEntries(ids.map((id, at) => [id, number > 3 && at % 3 === number % 3 ? 2 : 3]))),
  );
  const [drop, other] = dropsOf(linesOf(points));
  expect([drop[0].cause, drop[0].caseId, drop[0].point.run.runNumber, other]).toEqual([
    "fell",
    undefined,
    4,
    undefined,
  ]);
});

test("histories of nothing but chance show a drop at most one time in twenty", () => {
  let seed = 1;
  const passes = (rate) =>
    [1, 2, 3].filter(() => {
      seed = (seed * 48271) % 2147483647;
      return seed / 2147483647 < rate;
    }).length;
  const alarms = Array.from({ length: 100 }, () =>
    Array.from({ length: 40 }, (_, at) => point(at + 1, { a: passes(0.95), b: passes(0.8), c: passes(0.5) })),
  ).filter((points) => found(points).some((text) => text.startsWith("fell")));
  expect(alarms.length).toBeLessThanOrEqual(5);
});

test.each([
  ["30303", { flips: 4, chances: 4 }],
  ["33?3?0", { flips: 1, chances: 3 }],
  ["33ee", { flips: 0, chances: 2 }],
  ["33tt", { flips: 0, chances: 2 }],
  ["3p3", { flips: 0, chances: 1 }],
])("the flips of %s", (text, expected) => {
  expect(flipsOf(measuredCases(linesOf(history(text, SPECIAL))[0])[0])).toEqual(expected);
});

test("runs are placed by their time, or evenly, and both axes have dates", () => {
  const points = [0, 1, 10].map((day) => point(day, {}));
  const [byDate, byRun] = [axisByDate(points), axisByRun(points)];
  expect([points.map(byDate.placeOf), points.map(byRun.placeOf)]).toEqual([
    [0, 10, 100],
    [0, 50, 100],
  ]);
  expect(byDate.ticks.slice(0, 2)).toEqual([
    { place: 0, label: "Jan 1" },
    { place: 20, label: "Jan 3" },
  ]);
  expect(byRun.ticks.map(({ label }) => label)).toEqual(["Jan 1", "Jan 2", "Jan 11"]);
  expect(axisByDate(points.slice(1, 2)).ticks).toEqual([{ place: 50, label: "Jan 2 00:00" }]);
});
