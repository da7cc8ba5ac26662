import type { CaseEvidence, RunEvidence } from "../core/evidence.js";
import type { GatePolicy } from "../core/gates.js";
import { scorerName } from "../core/scores.js";
import { listSome, plural } from "../core/text.js";
import {
  type GateCheck,
  type GateFinding,
  measured,
  notGateable,
  percent,
  points,
  reaches,
} from "./gate-check.js";
import {
  type CasePair,
  eligible,
  isShared,
  latencyOf,
  matchedIterations,
  type SharedPair,
  shiftOf,
  thresholdChange,
  whyNotShared,
} from "./pairing.js";
import { collapsed, newcombe, type PairedCounts, pool } from "./statistics.js";

/** With the pooled test's 2.5%, an unchanged suite raises a false alarm at most 5% of the time. */
const COLLAPSE_ALPHA = 0.02;

export interface RunWithBaseline {
  base: RunEvidence;
  run: RunEvidence;
  shared: SharedPair[];
}

/** The gates that compare a run with a baseline. */
export function baselineChecks(policy: GatePolicy): GateCheck<RunWithBaseline>[] {
  const { passRateRegression: tuning, maximumP95LatencyIncreaseMs: most } = policy;
  const checks: GateCheck<RunWithBaseline>[] = [];
  if (tuning)
    checks.push({ gate: "passRateRegression", evaluate: ({ shared }) => regression(shared, tuning) });
  if (policy.noDeterministicRegressions) {
    checks.push({
      gate: "noDeterministicRegressions",
      needsScores: true,
      evaluate: deterministicRegressions,
    });
  }
  if (most !== undefined) {
    checks.push({ gate: "maximumP95LatencyIncreaseMs", evaluate: (input) => latencyIncrease(input, most) });
  }
  return checks;
}

/** Says which cases are compared and which are not, or why none can be. */
export function overlap(base: RunEvidence, run: RunEvidence, pairs: readonly CasePair[]): GateFinding {
  const reasonOf = (pair: CasePair): string => {
    const why = whyNotShared(pair);
    if (why !== "changed") return why === "unmeasured" ? "not measured" : String(why);
    const threshold = pair.base && thresholdChange(pair.base, pair.subject);
    return threshold ? `whose ${threshold}` : "edited";
  };
  const rest = pairs.filter((pair) => !isShared(pair));
  const reasons = new Set(["edited", "new", "removed", "not measured", ...rest.map(reasonOf)]);
  const lists = [...reasons].flatMap((reason) => {
    const keys = rest.filter((pair) => reasonOf(pair) === reason).map(({ key }) => key);
    return keys.length > 0 ? `${keys.length} ${reason} (${listSome(keys, 5)})` : [];
  });
  const leftOut = lists.length > 0 ? ` Left out: ${lists.join(", ")}.` : "";
  const shared = pairs.length - rest.length;
  if (shared > 0) {
    return {
      status: "passed",
      message: `${plural(shared, "unchanged case")} compared with ${base.label}.${leftOut}`,
    };
  }
  const suitesOf = ({ cases }: RunEvidence): string[] => [...new Set(cases.map(({ suiteId }) => suiteId))];
  const [before, after] = [suitesOf(base), suitesOf(run)];
  const why = before.some((id) => after.includes(id))
    ? leftOut
    : ` They ran different suites: ${listSome(before) || "none"}, then ${listSome(after) || "none"}.`;
  return notGateable(
    `${base.label} and ${run.label} have no unchanged case in common.${why} Make a new baseline.`,
  );
}

function dropOf({ base, compare }: PairedCounts): number {
  return base.passed / base.total - compare.passed / compare.total;
}

function regression(
  shared: readonly SharedPair[],
  { minSampleSize = 5, minEffectSize = 0.01 }: NonNullable<GatePolicy["passRateRegression"]>,
): GateFinding {
  const shifts = shared.map((pair) => ({ key: pair.key, ...shiftOf(pair) }));
  const pooled = pool(shifts);
  const { total } = pooled.base;
  if (total < minSampleSize) {
    return notGateable(
      `The shared cases have ${plural(total, "measured iteration")} a side, and the test needs ${minSampleSize}. Run more iterations.`,
    );
  }
  // Stopping on the results spreads rates further than a fixed count does, which a wider interval makes up for.
  const level = shared.some(({ base, compare }) => base.isSequential || compare.isSequential) ? 98 : 95;
  const [low, high] = newcombe(pooled, level);
  const dropped = high < 0 && reaches(dropOf(pooled), minEffectSize);
  const fallen = collapsed(shifts, COLLAPSE_ALPHA)
    .filter((shift) => reaches(dropOf(shift), minEffectSize))
    .map(
      ({ key, base, compare }) =>
        `${key} (${base.passed}/${base.total} to ${compare.passed}/${compare.total})`,
    );
  const rates = `from ${percent(pooled.base.passed / total)} to ${percent(pooled.compare.passed / total)}`;
  const interval = `${level}% interval ${points(low)} to ${points(high)} points, ${plural(total, "iteration")} a side`;
  const sentences = [`The pass rate ${dropped ? "fell" : "went"} ${rates} (${interval}).`];
  if (fallen.length > 0) sentences.push(`${plural(fallen.length, "case")} collapsed: ${listSome(fallen)}.`);
  const passed = !dropped && fallen.length === 0;
  if (passed)
    sentences.push(
      high < 0
        ? `That is less than the least drop that counts, ${percent(minEffectSize)}.`
        : "No drop is beyond chance.",
    );
  const blind = passed ? shifts.filter((shift) => !canCollapse(shift)).length : 0;
  if (blind > 0)
    sentences.push(
      `${plural(blind, "case")} ran too few times to show a collapse alone; use 5 iterations or more.`,
    );
  return measured(passed, sentences.join(" "), -dropOf(pooled) || 0, -minEffectSize || 0);
}

function canCollapse({ base, compare }: PairedCounts): boolean {
  const worst = { base: { ...base, passed: base.total }, compare: { ...compare, passed: 0 } };
  return collapsed([worst], COLLAPSE_ALPHA).length > 0;
}

/** Whether each deterministic gating scorer passed in every measured iteration. */
function steadyScorers(row: CaseEvidence): Map<string, boolean> {
  const steady = new Map<string, boolean>();
  for (const { scorerId, role, status, deterministic, passed } of eligible(row).flatMap(
    ({ scores }) => scores,
  )) {
    if (deterministic && role === "gating" && status === "scored") {
      steady.set(scorerId, passed === true && steady.get(scorerId) !== false);
    }
  }
  return steady;
}

function deterministicRegressions({ shared }: RunWithBaseline): GateFinding {
  const compared = shared.flatMap(({ key, base, compare }) => {
    const before = steadyScorers(base);
    const names = new Map(
      eligible(compare).flatMap(({ scores }) =>
        scores.map((score) => [score.scorerId, scorerName(score)] as const),
      ),
    );
    return [...steadyScorers(compare)]
      .filter(([id]) => before.has(id))
      .map(([id, passes]) => ({
        name: `${names.get(id)} in ${key}`,
        broke: before.get(id) === true && !passes,
      }));
  });
  if (compared.length === 0) return notGateable("The shared cases have no deterministic gating scorer.");
  const broken = compared.filter(({ broke }) => broke).map(({ name }) => name);
  const message =
    broken.length > 0
      ? `Always passed in the baseline, and now failed: ${listSome(broken)}.`
      : `None of ${plural(compared.length, "deterministic scorer")} went from always passing to failing.`;
  return measured(broken.length === 0, message, broken.length, 0);
}

function latencyIncrease({ base, run, shared }: RunWithBaseline, most: number): GateFinding {
  const kinds = new Set([...base.inference, ...run.inference]);
  if (kinds.size > 1 || kinds.has("partlyReplayed")) {
    return notGateable(
      "The runs' replies were not all live, or all replayed, so their times cannot be compared.",
    );
  }
  const [before, after] = [
    latencyOf(matchedIterations(shared, "base"), 0.95),
    latencyOf(matchedIterations(shared, "compare"), 0.95),
  ];
  if (before === null || after === null)
    return notGateable("No iteration was measured, or one has no duration.");
  const message = `The p95 latency went from ${Math.round(before)} ms to ${Math.round(after)} ms; it may rise by ${most} ms.`;
  return measured(reaches(most, after - before), message, after - before, most);
}
