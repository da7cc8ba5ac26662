import type { IterationResult, ReportCase } from "../core/case-result.js";
import type { EvalVerdictDecision } from "../core/decision.js";
import type { ReportMetadata } from "../core/result.js";
import type { PooledRate, RunFacts } from "../core/run-facts.js";
import { shortfalls } from "../verdict/decide.js";
import { countedIterations, outcomeOf } from "./outcomes.js";

/** Whether an unmeasured iteration is in no rate: by its sender's word, or by a tolerance that the run kept to. */
export function isExcused(
  { status, excused }: IterationResult,
  decision: EvalVerdictDecision | null,
): boolean {
  if (excused) return true;
  if (!decision || status === "cancelled" || status === "skipped") return false;
  const reason = status === "completed" ? "evaluatorErrorRateAboveMaximum" : "completionRateBelowMinimum";
  return !shortfalls(decision.validity).includes(reason);
}

/** The rate that decides a run in place of its decision, as an upload's does. A suite file's is in its decision. */
export function rateBesideDecision(
  { decision }: ReportMetadata,
  { pooled }: RunFacts,
): PooledRate | undefined {
  return decision?.minPassRate === undefined ? pooled : undefined;
}

export function pooledRateOf(
  cases: readonly Pick<ReportCase, "iterations" | "auto" | "knownFailure">[],
  decision: EvalVerdictDecision | null,
  minPassRate: number,
  missing = 0,
): PooledRate {
  const rate = { minPassRate, passed: 0, measured: 0, lost: missing };
  for (const iteration of cases.flatMap((row) => (row.knownFailure ? [] : countedIterations(row)))) {
    const outcome = outcomeOf(iteration);
    if (outcome === "passed") rate.passed++;
    if (outcome !== "unmeasured") rate.measured++;
    else if (!isExcused(iteration, decision)) rate.lost++;
  }
  return rate;
}
