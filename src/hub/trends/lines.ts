import { isDecided, limitsOf } from "../../cloud/wire/runs.js";
import { toJson } from "../../core/exact-json.js";
import { sha256 } from "../../core/hash.js";
import { type Group, groupBy } from "../../core/lists.js";
import type { ModelResult } from "../store/model-results.js";

/** The runs that can be set against each other: one model or agent, variant, host and set of servers. */
export interface TrendLine {
  key: string;
  model: string;
  variant: string;
  host: string;
  servers: string[];
  /** Oldest first. */
  points: Group<ModelResult>;
}

function serversOf({ run }: ModelResult): string[] {
  return run.target.servers.map(({ name }) => name).sort();
}

/** All that makes a line but its model. */
export function settingOf(point: ModelResult): string {
  return toJson([point.variant, point.run.target.host ?? "", serversOf(point), point.run.branch]);
}

function lineKeyOf(point: ModelResult): string {
  return sha256(settingOf(point) + point.model).slice(0, 10);
}

/** Negative if `a` ran before `b`. */
export function inTimeOrder(a: ModelResult, b: ModelResult): number {
  return a.ranAt - b.ranAt || a.run.runNumber - b.run.runNumber;
}

export function latestOf({ points }: TrendLine): ModelResult {
  return points.at(-1) ?? points[0];
}

/** Two branches never share a line. The server as it is comes before its variants, and then the latest to run. */
export function linesOf(results: readonly ModelResult[]): TrendLine[] {
  const lines = groupBy(results.toSorted(inTimeOrder), lineKeyOf).map((points): TrendLine => {
    const [first] = points;
    const { model, variant, run } = first;
    return {
      key: lineKeyOf(first),
      model,
      variant,
      host: run.target.host ?? "",
      servers: serversOf(first),
      points,
    };
  });
  return lines.sort(
    (a, b) => Number(a.variant !== "") - Number(b.variant !== "") || inTimeOrder(latestOf(b), latestOf(a)),
  );
}

/** Only a whole run with a verdict can be set against the others. */
export function countsInTrends(point: ModelResult): boolean {
  return isDecided(point) && !limitsOf(point.run);
}
