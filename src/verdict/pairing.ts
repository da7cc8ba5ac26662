import type { CaseEvidence, IterationEvidence, RunEvidence } from "../core/evidence.js";
import { toJson } from "../core/exact-json.js";
import type { RowChanges } from "../core/gates.js";
import { percent } from "./gate-check.js";
import { countSharedRows, pairRows } from "./row-pairing.js";
import { type PairedCounts, type Proportion, quantile } from "./statistics.js";

export interface CasePair {
  /** The case's id, with its suite and model where a run has several. */
  key: string;
  /** The newer side, or the only one. */
  subject: CaseEvidence;
  base?: CaseEvidence;
  compare?: CaseEvidence;
  /** With this, `base` and `compare` hold only the rows that both runs measured. */
  rows?: RowChanges;
}

/** A case that both runs measured, unchanged. */
export type SharedPair = CasePair & Record<keyof PairedCounts, CaseEvidence>;

export function eligible({ iterations }: CaseEvidence): IterationEvidence[] {
  return iterations.filter(({ outcome }) => outcome !== "unmeasured");
}

export function proportionOf(iterations: readonly IterationEvidence[]): Proportion {
  return {
    passed: iterations.filter(({ outcome }) => outcome === "passed").length,
    total: iterations.length,
  };
}

export function shiftOf({ base, compare }: SharedPair): PairedCounts {
  return { base: proportionOf(eligible(base)), compare: proportionOf(eligible(compare)) };
}

type Threshold = Pick<CaseEvidence, "passThreshold">;

/** Such as `threshold went from 100% to 50%`. A launch can change it without any edit of the suite. */
export function thresholdChange(
  { passThreshold: before }: Threshold,
  { passThreshold: after }: Threshold,
): string | undefined {
  if (before === undefined || after === undefined || before === after) return undefined;
  return `threshold went from ${percent(before)} to ${percent(after)}`;
}

/** Why two runs of a case say nothing of each other. A run that measured nothing of it may not know its definition. */
export function whyNotShared({
  base,
  compare,
}: CasePair): "new" | "removed" | "unmeasured" | "changed" | undefined {
  if (!base || !compare) return base ? "removed" : "new";
  if (eligible(base).length === 0 || eligible(compare).length === 0) return "unmeasured";
  return base.definitionHash === compare.definitionHash ? undefined : "changed";
}

export function isShared(pair: CasePair): pair is SharedPair {
  return whyNotShared(pair) === undefined;
}

/** Null unless all were timed: the slow ones could be among the others. */
export function latencyOf(iterations: readonly IterationEvidence[], fraction: number): number | null {
  const times = iterations.flatMap(({ durationMs }) => durationMs ?? []);
  return times.length < iterations.length ? null : quantile(times, fraction);
}

/** As many of each case's iterations from one run as from the other, so that a slow case weighs the same in both. */
export function matchedIterations(
  pairs: readonly SharedPair[],
  side: keyof PairedCounts,
): IterationEvidence[] {
  return pairs.flatMap((pair) =>
    eligible(pair[side]).slice(0, Math.min(eligible(pair.base).length, eligible(pair.compare).length)),
  );
}

type Group = Record<keyof PairedCounts, CaseEvidence[]>;

/** Joins a case that only the newer run has to one that only the older has, where they differ only in name. */
function joinRetitled(groups: Group[]): Group[] {
  const contentOf = ({ suiteId, contentHash }: CaseEvidence): string => toJson([suiteId, contentHash]);
  const gone = new Map<string, Set<Group>>();
  for (const group of groups) {
    const [base] = group.base;
    if (base?.contentHash === undefined || group.compare.length > 0) continue;
    gone.set(contentOf(base), (gone.get(contentOf(base)) ?? new Set<Group>()).add(group));
  }
  for (const group of groups) {
    const [compare] = group.compare;
    const candidates = compare && group.base.length === 0 && gone.get(contentOf(compare));
    if (!candidates) continue;
    const fits = ({ base: [base] }: Group): boolean =>
      !compare.rows || (base !== undefined && countSharedRows({ base, compare }) > 0);
    const earlier = [...candidates].find(fits);
    if (earlier && candidates.delete(earlier)) group.base = earlier.base.splice(0);
  }
  return groups;
}

/** Each case beside itself in the other run: under the same model if there is one, and the rest in order. */
export function pairCases(base: RunEvidence, compare: RunEvidence): CasePair[] {
  const groups = new Map<string, Group>();
  for (const [side, run] of [
    ["compare", compare],
    ["base", base],
  ] as const) {
    for (const row of run.cases) {
      const identity = toJson([row.suiteId, row.caseId]);
      const group = groups.get(identity) ?? { base: [], compare: [] };
      groups.set(identity, group);
      group[side].push(row);
    }
  }
  const severalSuites = new Set([...base.cases, ...compare.cases].map(({ suiteId }) => suiteId)).size > 1;
  return joinRetitled([...groups.values()]).flatMap((group) => {
    const severalModels = group.base.length > 1 || group.compare.length > 1;
    const keyOf = ({ suiteId, caseId, model }: CaseEvidence): string =>
      `${severalSuites ? `${suiteId}/` : ""}${caseId}${severalModels ? `@${model}` : ""}`;
    const spare = group.base.filter((row) => !group.compare.some(({ model }) => model === row.model));
    const kept = group.compare.map((row): CasePair => {
      const earlier = group.base.find(({ model }) => model === row.model) ?? spare.shift();
      const byRows = earlier && pairRows({ base: earlier, compare: row });
      return { key: keyOf(row), subject: row, base: earlier, compare: row, ...byRows };
    });
    return [...kept, ...spare.map((row) => ({ key: keyOf(row), subject: row, base: row }))];
  });
}
