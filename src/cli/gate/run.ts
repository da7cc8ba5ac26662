import { toolChangesBetween } from "../../checks/diff/run-tools.js";
import type { DecisionSummary } from "../../core/decision-summary.js";
import { messageOf, RunError, usageError } from "../../core/errors.js";
import type { RunEvidence } from "../../core/evidence.js";
import type { GatePolicy, GateWaiver } from "../../core/gates.js";
import { flagOf } from "../../core/text.js";
import type { GateResult } from "../../report/gate.js";
import { compareRuns } from "../../verdict/compare.js";
import { GATE_EXIT } from "../../verdict/gate-exit.js";
import { policyProblems } from "../../verdict/gate-policy.js";
import { applyGates, missingEvidence } from "../../verdict/gates.js";
import type { GateFlags } from "../flags/gate.js";
import { deliverGate } from "./output.js";

export interface FetchedRun {
  evidence: RunEvidence;
  /** One for each suite. Leave it out if it cannot be fetched. */
  summaries?: DecisionSummary[];
  suiteNames?: GateResult["suiteNames"];
  waiver?: GateWaiver | null;
}

export interface RunSource {
  /** What to call the run if it cannot be fetched. */
  label: string;
  /** A `RunError` of the category `usage` ends the command with 2. Any other error makes the gate incomplete. */
  fetch(): Promise<FetchedRun>;
  /** True if there is known to be no such run. Asked of a baseline under `--optional-baseline`. */
  isAbsent?(): Promise<boolean>;
}

const TUNING = ["minSampleSize", "minEffectSizePercent"] as const;
const COMPARATIVE = [
  ...TUNING,
  "optionalBaseline",
  "gateDeterministicRegressions",
  "maxP95LatencyIncreaseMs",
] as const;

/** No error is a verdict, so none gives 1. */
export function gateExitCode(error: unknown): number {
  return error instanceof RunError && error.category === "usage"
    ? GATE_EXIT.usage_error
    : GATE_EXIT.incomplete;
}

/** All of a `gate` command but the fetching. Resolves to the exit code. */
export async function runGate(flags: GateFlags, run: RunSource, baseline?: RunSource): Promise<number> {
  if (!baseline)
    refuseAny(flags, COMPARATIVE, "compares with a baseline, and there is none.", "Add --baseline.");
  return conclude("gate", policyOf(flags, baseline !== undefined), flags, run, baseline);
}

/** All of a `compare` command but the fetching. The run's own verdict and its waiver play no part. */
export async function runCompare(flags: GateFlags, run: RunSource, baseline: RunSource): Promise<number> {
  const gated = flags.gateRegressions === true;
  if (!gated) refuseAny(flags, TUNING, "tunes a gate that is off.", "Add --gate-regressions.");
  return conclude("compare", { ...policyOf(flags, gated), runVerdict: false }, flags, run, baseline);
}

function refuseAny(flags: GateFlags, names: readonly (keyof GateFlags)[], fault: string, fix: string): void {
  const given = names.find((name) => flags[name] !== undefined);
  if (given) throw usageError(`${flagOf(given)} ${fault}`, fix);
}

function policyOf(flags: GateFlags, regression: boolean): GatePolicy {
  const fraction = (percent?: number): number | undefined =>
    percent === undefined ? undefined : percent / 100;
  const { minScorerPassRate = [], minMeanScore = [], minSampleSize } = flags;
  return {
    minimumPassRate: fraction(flags.minPassRatePercent),
    noGatingScoreErrors: flags.gatingScoreErrors === false,
    minimumScorerPassRate: Object.fromEntries(minScorerPassRate.map(([id, percent]) => [id, percent / 100])),
    minimumMeanScore: Object.fromEntries(minMeanScore),
    passRateRegression: regression
      ? { minSampleSize, minEffectSize: fraction(flags.minEffectSizePercent) }
      : undefined,
    noDeterministicRegressions: flags.gateDeterministicRegressions,
    maximumP95LatencyIncreaseMs: flags.maxP95LatencyIncreaseMs,
  };
}

async function fetchRun(source: RunSource): Promise<FetchedRun> {
  try {
    return await source.fetch();
  } catch (error) {
    if (gateExitCode(error) === GATE_EXIT.usage_error) throw error;
    return { evidence: missingEvidence(source.label, messageOf(error)) };
  }
}

async function conclude(
  command: GateResult["command"],
  policy: GatePolicy,
  flags: GateFlags,
  source: RunSource,
  baseSource: RunSource | undefined,
): Promise<number> {
  // Before the fetch, which may wait for a run to end.
  const [problem] = policyProblems(policy);
  if (problem) throw usageError(problem.message);

  const { evidence: run, summaries = [], suiteNames, waiver: granted } = await fetchRun(source);
  const { optionalBaseline } = flags;
  const absent = optionalBaseline && (await baseSource?.isAbsent?.());
  const baseline = baseSource && !absent ? (await fetchRun(baseSource)).evidence : undefined;
  const waiver = granted && command === "gate" ? { granted, now: Date.now() } : undefined;
  const report = applyGates(run, policy, { baseline, optionalBaseline, waiver });
  const comparable =
    baseline && report.outcome !== "usage_error" && baseline.cases.length > 0 && run.cases.length > 0;
  const comparison = comparable
    ? compareRuns(baseline, run, toolChangesBetween(baseline.tools, run.tools))
    : undefined;
  return deliverGate({ command, report, run, baseline, comparison, summaries, suiteNames }, flags);
}
