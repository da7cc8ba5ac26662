import type { DecisionVerdict, EvalVerdictDecision, RunVerdict, ValiditySettings } from "../core/decision.js";
import type { RunIssue } from "../core/result.js";
import type { PooledRate } from "../core/run-facts.js";
import { verdictDespiteLosses } from "./bounds.js";
import { reaches } from "./gate-check.js";

export interface VerdictInput {
  decision: Pick<EvalVerdictDecision, "verdict"> | null;
  /** Every planned iteration ran to an end. */
  complete: boolean;
  issues: readonly RunIssue[];
  /** As the file wrote them. */
  validity: ValiditySettings;
}

/**
 * A threshold leaves room for a model that errs, not for a server that dies: that takes a tolerance which the file
 * asks for itself.
 */
export function barsPass({ category }: RunIssue, { minCompletionRate }: ValiditySettings): boolean {
  return (
    category === "replay" ||
    category === "integrity" ||
    (category === "server" && minCompletionRate === undefined)
  );
}

/** The decision of a run that asks for a pass rate over all its iterations, and not for each case's threshold. */
export function pooledVerdict(pooled: PooledRate): DecisionVerdict {
  return verdictDespiteLosses(pooled, (rate) => reaches(rate, pooled.minPassRate));
}

/** The decision, unless something keeps it from standing. */
export function runVerdict({ decision, complete, issues, validity }: VerdictInput): RunVerdict {
  if (!decision || !complete) return "notEstablished";
  const barred = issues.some((issue) => barsPass(issue, validity));
  return decision.verdict === "passed" && barred ? "notEstablished" : decision.verdict;
}
