import { sum } from "../core/lists.js";

/** The normal quantile of each two-sided level, in percent. */
const Z = { 95: 1.959963984540054, 98: 2.3263478740408408 };
type Level = keyof typeof Z;

export interface Proportion {
  passed: number;
  total: number;
}

/** One case in two runs. */
export interface PairedCounts {
  base: Proportion;
  compare: Proportion;
}

/** With linear interpolation. Null without values. */
export function quantile(values: readonly number[], fraction: number): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (sorted.length - 1) * fraction;
  const [low, high] = [sorted[Math.floor(at)], sorted[Math.ceil(at)]];
  return low === undefined || high === undefined ? null : low + (high - low) * (at % 1);
}

/** How far Wilson's interval reaches below and above the rate. */
function wilson(
  { passed, total }: Proportion,
  level: Level = 95,
): { rate: number; below: number; above: number } {
  const rate = passed / total;
  const spread = Z[level] ** 2 / total;
  const centre = (rate + spread / 2) / (1 + spread);
  const half = (Z[level] * Math.sqrt((rate * (1 - rate) + spread / 4) / total)) / (1 + spread);
  return { rate, below: rate - (centre - half), above: centre + half - rate };
}

export function wilsonInterval(proportion: Proportion): [number, number] {
  const { rate, below, above } = wilson(proportion);
  return [rate === 0 ? 0 : rate - below, rate === 1 ? 1 : rate + above];
}

/** Newcombe's interval for the rate of `compare` minus that of `base`. */
export function newcombe(shift: PairedCounts, level: Level = 95): [number, number] {
  const [base, compare] = [wilson(shift.base, level), wilson(shift.compare, level)];
  const delta = compare.rate - base.rate;
  return [delta - Math.hypot(compare.below, base.above), delta + Math.hypot(compare.above, base.below)];
}

/**
 * Each case counts on both sides as often as it ran on its smaller side. Plain sums would move the pooled rate
 * whenever a hard case ran more often in one run than in the other.
 */
export function pool(shifts: readonly PairedCounts[]): PairedCounts {
  const weight = ({ base, compare }: PairedCounts): number => Math.min(base.total, compare.total);
  const side = (name: keyof PairedCounts): Proportion => ({
    passed: sum(shifts.map((shift) => (weight(shift) * shift[name].passed) / shift[name].total)),
    total: sum(shifts.map(weight)),
  });
  return { base: side("base"), compare: side("compare") };
}

/** Fisher's one-sided p-value of a drop, and the chance of each result that the case's totals allow. */
function fisher({ base, compare }: PairedCounts): { p: number; results: { p: number; chance: number }[] } {
  const passes = base.passed + compare.passed;
  const [fewest, most] = [Math.max(0, passes - base.total), Math.min(passes, compare.total)];
  // The hypergeometric distribution, term by term in logarithms so that long runs cannot overflow.
  const logs = [0];
  let [log, peak] = [0, 0];
  for (let k = fewest; k < most; k++) {
    log += Math.log(((passes - k) * (compare.total - k)) / ((k + 1) * (base.total - passes + k + 1)));
    peak = Math.max(peak, log);
    logs.push(log);
  }
  const terms = logs.map((each) => Math.exp(each - peak));
  const all = sum(terms);
  let tail = 0;
  const results = terms.map((term) => {
    tail += term / all;
    return { p: tail, chance: term / all };
  });
  return { p: results[compare.passed - fewest]?.p ?? 1, results };
}

/**
 * The cases that dropped by more than chance; an unchanged suite has any about `alpha` of the time. It is
 * Benjamini and Hochberg's rule over the results that each case could have had: a case that always passes takes
 * nothing from the others' share, and several that collapse together do not excuse each other.
 */
export function collapsed<T extends PairedCounts>(shifts: readonly T[], alpha: number): T[] {
  const tests = shifts.map((shift) => ({ shift, ...fisher(shift) }));
  const steps = tests
    .flatMap(({ p, results }) => [
      { p, chance: 0, seen: 1 },
      ...results.map((result) => ({ ...result, seen: 0 })),
    ])
    .filter(({ p }) => p <= alpha)
    .sort((a, b) => a.p - b.p || a.seen - b.seen);
  let [expected, seen, cutoff] = [0, 0, -1];
  for (const step of steps) {
    expected += step.chance;
    seen += step.seen;
    if (step.seen > 0 && expected <= alpha * seen) cutoff = step.p;
  }
  return tests.filter(({ p }) => p <= cutoff).map(({ shift }) => shift);
}
