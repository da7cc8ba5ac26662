import { plural } from "../../core/text.js";
import { fewestUnitsToTell } from "../../verdict/paired-test.js";
import { wilsonInterval } from "../../verdict/statistics.js";
import type { SearchOutcome } from "./report.js";
import type { RowSplit } from "./split.js";

type TooFew = Extract<SearchOutcome, { outcome: "notMeasured" }>;

const [Z_LEVEL, Z_POWER] = [1.96, 0.84];
/** For advice before anything is measured. */
const TYPICAL = { gain: 0.3, moved: 0.4 };

/**
 * How many rows, of both halves, prove a gain four times in five. `moved` is the share that does better or worse.
 * It is Connor's formula for paired proportions.
 */
export function rowsToProve({ gain, moved }: typeof TYPICAL): number {
  const spread = Z_LEVEL * Math.sqrt(moved) + Z_POWER * Math.sqrt(Math.max(0, moved - gain ** 2));
  // The exact test needs a little more than the formula says.
  return 2 * Math.ceil(Math.max((spread / gain) ** 2 + 1 / gain, fewestUnitsToTell() / gain));
}

export function tooFewRows(why: string, rowsNeeded: number): TooFew {
  const message = `${why} It would take about ${rowsNeeded} rows.`;
  return { outcome: "notMeasured", reason: "tooFewRows", message, rowsNeeded };
}

/** Set when not even a change that mends every held-out row could be proven. */
export function tooFewToStart({ training, heldOut }: RowSplit): TooFew | undefined {
  if (heldOut.length >= fewestUnitsToTell()) return undefined;
  const has = plural(training.length + heldOut.length, "row or case", "rows or cases");
  const least = 2 * fewestUnitsToTell() - 1;
  const rowsNeeded = rowsToProve(TYPICAL);
  const message = `The suite has ${has} with a prompt of its own, and no gain can be proven with fewer than ${least}. One of ${TYPICAL.gain * 100} points would take about ${rowsNeeded} rows: add a table with \`each\`.`;
  return { outcome: "notMeasured", reason: "tooFewRows", message, rowsNeeded };
}

/** Set when so few training rows fail that the held-out ones can hardly hold enough to mend. */
export function tooFewFailures({ training, heldOut }: RowSplit, failing: number): TooFew | undefined {
  const [, most] = wilsonInterval({ passed: failing, total: training.length });
  if (most * heldOut.length >= fewestUnitsToTell()) return undefined;
  const gain = failing / training.length;
  const why = `Only ${failing} of ${plural(training.length, "training row")} failed, too few for a gain to be proven.`;
  return tooFewRows(why, rowsToProve({ gain, moved: gain }));
}
