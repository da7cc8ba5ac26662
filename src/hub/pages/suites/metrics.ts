import { formatDuration, formatUsd } from "../../../report/format.js";
import type { ModelResult } from "../../store/model-results.js";
import { shareOfPasses } from "../../store/rates.js";
import { countsInTrends } from "../../trends/lines.js";
import { rateText } from "../frame/parts.js";

export interface Metric {
  name: string;
  of(point: ModelResult): number | null;
  format(value: number): string;
  /** The ends of a scale that holds these values. */
  scale(values: number[]): [bottom: number, top: number];
}

function fromZero(values: number[]): [number, number] {
  const most = Math.max(0, ...values);
  const unit = 10 ** Math.floor(Math.log10(most || 1));
  return [0, unit * ([1, 2, 3, 4, 5, 6, 8].find((step) => step * unit >= most) ?? 10)];
}

export const PASS_RATE: Metric = {
  name: "Pass rate",
  of: shareOfPasses,
  format: rateText,
  // One case of a hundred would not show on the whole scale.
  scale: (values) => [[0.8, 0.5].find((bottom) => values.every((value) => value > bottom)) ?? 0, 1],
};
export const COST: Metric = {
  name: "Estimated cost",
  of: ({ costUsd }) => costUsd,
  format: formatUsd,
  scale: fromZero,
};
export const LATENCY: Metric = {
  name: "p95 latency",
  of: ({ p95DurationMs }) => p95DurationMs,
  format: formatDuration,
  scale: fromZero,
};

/** The points that are on the line, each with its value. */
export function plottedOf(
  points: readonly ModelResult[],
  { of }: Metric,
): { point: ModelResult; value: number }[] {
  return points.flatMap((point) => {
    const value = countsInTrends(point) ? of(point) : null;
    return value === null ? [] : { point, value };
  });
}
