// Where a series of pass counts falls by more than chance.

import { sum } from "../../core/lists.js";
import { collapsed, type Proportion } from "../../verdict/statistics.js";

/** The most runs that are pooled before and after a place, so that one try a run can show a fall too. */
const [RUNS_BEFORE, RUNS_AFTER] = [20, 10];
/** A log likelihood ratio of about 20 to 1. */
const CONVINCING = 3;
/** Keeps the logarithm of a rate of 0 or 1 finite. */
const EDGE = 0.001;

/** Its places are indexes of the series. */
export interface Fall {
  /** The last that is surely at the old level, and the first that is surely at the new one. */
  lastGood: number;
  firstBad: number;
  /** The first that is back at the old level. */
  recovered?: number;
  before: Proportion;
  after: Proportion;
}

const NONE: Proportion = { passed: 0, total: 0 };

function plus(a: Proportion, b: Proportion): Proportion {
  return { passed: a.passed + b.passed, total: a.total + b.total };
}

export function rateOf({ passed, total }: Proportion): number {
  return passed / total;
}

function logLikelihood({ passed, total }: Proportion, rate = passed / total): number {
  const within = Math.min(1 - EDGE, Math.max(EDGE, rate));
  return passed * Math.log(within) + (total - passed) * Math.log(1 - within);
}

interface Split extends Pick<Fall, "before" | "after"> {
  at: number;
  /** How much better two levels fit than one. */
  gain: number;
}

function bestSplit(series: readonly Proportion[], from: number, to: number): Split | undefined {
  let best: Split | undefined;
  for (let at = from + 1; at < to; at++) {
    const before = series.slice(Math.max(from, at - RUNS_BEFORE), at).reduce(plus);
    let after = NONE;
    for (const next of series.slice(at, Math.min(to, at + RUNS_AFTER))) {
      after = plus(after, next);
      if (rateOf(after) >= rateOf(before)) break;
      const gain = logLikelihood(before) + logLikelihood(after) - logLikelihood(plus(before, after));
      if (!best || gain > best.gain) best = { at, before, after, gain };
    }
  }
  return best;
}

/** How many of `weights`, from the first, sum to the most. */
function peakOf(weights: readonly number[]): number {
  let [total, peak, count] = [0, 0, 0];
  weights.forEach((weight, index) => {
    total += weight;
    if (total > peak) [peak, count] = [total, index + 1];
  });
  return count;
}

/** How many of `weights`, from the first, it takes to be convinced. At most all. */
function untilConvinced(weights: readonly number[]): number {
  let total = 0;
  for (const [index, weight] of weights.entries()) {
    total += weight;
    if (total >= CONVINCING) return index + 1;
  }
  return weights.length;
}

/** How many of `weights`, from the first, come before a convincing return to the old level. Undefined without one. */
function untilRecovered(weights: readonly number[]): number | undefined {
  for (let end = 2; end <= weights.length; end++) {
    const low = Math.max(1, peakOf(weights.slice(0, end)));
    if (-sum(weights.slice(low, end)) >= CONVINCING) return low;
  }
  return undefined;
}

/**
 * The falls in `series`, oldest first. The likeliest is taken if Fisher's test finds it at `alpha`, and the parts
 * around it are searched in turn.
 */
export function fallsIn(series: readonly Proportion[], alpha: number, from = 0, to = series.length): Fall[] {
  const split = bestSplit(series, from, to);
  if (!split || collapsed([{ base: split.before, compare: split.after }], alpha).length === 0) return [];
  const { at, before, after } = split;
  const forNewLevel = (each: Proportion): number =>
    logLikelihood(each, rateOf(after)) - logLikelihood(each, rateOf(before));
  const earlier = series.slice(from, at).map((each) => -forNewLevel(each));
  const later = series.slice(at, to).map(forNewLevel);
  const low = untilRecovered(later);
  const end = low === undefined ? to : at + low;
  const fall: Fall = {
    lastGood: at - untilConvinced(earlier.reverse()),
    firstBad: at + untilConvinced(later.slice(0, low)) - 1,
    ...(low !== undefined && { recovered: end }),
    before,
    after,
  };
  return [
    ...fallsIn(series, alpha, from, at),
    fall,
    ...fallsIn(series, alpha, at, end),
    ...fallsIn(series, alpha, end, to),
  ];
}
