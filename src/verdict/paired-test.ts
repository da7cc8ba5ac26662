// Whether other wording helps: a sign-flip test over cases or rows, with Agresti and Min's interval for pairs.

import { sum } from "../core/lists.js";
import type { PairedResult, PairedTries } from "../core/variant-report.js";

/** One case or row on both sides. Its number of tries must not depend on their results. */
export interface PairedUnit {
  base: PairedTries;
  variant: PairedTries;
}

/** How often wording without effect may be called better or worse, over all the comparisons of a run. */
const FALSE_FINDINGS = 0.05;
/** Up to this many units that moved, every way to flip their signs is counted. */
const EXACT_UP_TO = 200;
/** For that count, a difference is rounded up to a whole number of these steps. */
const STEPS = 20;

/** The chance that each direction of each comparison may take. */
function tailOf(comparisons: number): number {
  return FALSE_FINDINGS / 2 / comparisons;
}

/** The fewest units that must go up, with none going down, for a finding of `better`. */
export function fewestUnitsToTell(comparisons = 1): number {
  return Math.ceil(-Math.log2(tailOf(comparisons)));
}

/** The normal quantile with `tail` above it, to within 0.0005 (Abramowitz and Stegun, 26.2.23). */
function normalQuantile(tail: number): number {
  const t = Math.sqrt(-2 * Math.log(tail));
  const [above, below] = [
    2.515517 + t * (0.802853 + t * 0.010328),
    1 + t * (1.432788 + t * (0.189269 + t * 0.001308)),
  ];
  return t - above / below;
}

/** Whether random signs would give a sum this high in at most `tail` of all draws. */
function isBeyondChance(differences: readonly number[], tail: number): boolean {
  const moved = differences.filter((each) => Math.abs(each) > 1e-9);
  const sizes = moved.map((each) => Math.ceil(Math.abs(each) * STEPS - 1e-9));
  const [all, up] = [sum(sizes), sum(sizes.filter((_, at) => (moved[at] ?? 0) > 0))];
  if (moved.length > EXACT_UP_TO)
    return 2 * up - all - STEPS >= normalQuantile(tail) * Math.sqrt(sum(sizes.map((size) => size ** 2)));
  const chances = new Float64Array(all + 1);
  chances[0] = 1;
  let reach = 0;
  for (const size of sizes) {
    reach += size;
    for (let at = reach; at >= 0; at--)
      chances[at] = ((chances[at] ?? 0) + (at >= size ? (chances[at - size] ?? 0) : 0)) / 2;
  }
  return chances.subarray(up).reduce((total, chance) => total + chance, 0) <= tail;
}

/** The lower end of the mean's interval. It is above 0 only if the sign-flip test agrees. */
function lowerEnd(differences: readonly number[], tail: number): number {
  // Half a unit that gains all and half of one that loses all, so that a few equal results prove little.
  const count = differences.length + 2;
  const mean = sum(differences) / count;
  const variance = (sum(differences.map((each) => each ** 2)) + 1) / count - mean ** 2;
  const end = Math.max(-1, mean - normalQuantile(tail) * Math.sqrt(variance / count));
  return end > 0 && !isBeyondChance(differences, tail) ? 0 : end;
}

export function measuredRate({ passed, failed }: PairedTries): number {
  return passed / (passed + failed);
}

/** The variant's measured rate minus the base's. `NaN` unless both were measured. */
export function rateChangeOf({ base, variant }: PairedUnit): number {
  return measuredRate(variant) - measuredRate(base);
}

/** How far `side` is ahead of `other` at the least: with its own lost tries as failures, and the other's as passes. */
function leastLead(side: PairedTries, other: PairedTries): number {
  const share = (count: number, { passed, failed, lost }: PairedTries): number =>
    count / (passed + failed + lost || 1);
  return share(side.passed, side) - (1 - share(other.failed, other));
}

/**
 * Each unit counts once, however often it ran: its tries say nothing of other prompts. `comparisons` is how many
 * such tests the caller looks at together.
 */
export function pairedTest(units: readonly PairedUnit[], comparisons = 1): PairedResult {
  const tail = tailOf(comparisons);
  const known = units.filter(({ base, variant }) =>
    [base, variant].some((side) => side.passed + side.failed),
  );
  const shifts = known.map(rateChangeOf).filter((shift) => !Number.isNaN(shift));
  const difference = sum(shifts) / (shifts.length || 1);
  const [gains, losses] = [
    known.map(({ base, variant }) => leastLead(variant, base)),
    known.map(({ base, variant }) => leastLead(base, variant)),
  ];
  const [low, high] = [lowerEnd(gains, tail), 0 - lowerEnd(losses, tail)];
  return {
    finding: low > 0 ? "better" : high < 0 ? "worse" : "cannotTell",
    difference,
    interval: [Math.min(low, difference), Math.max(high, difference)],
    level: 1 - 2 * tail,
    units: shifts.length,
    improved: shifts.filter((shift) => shift > 0).length,
    worsened: shifts.filter((shift) => shift < 0).length,
  };
}
