import { sumCosts } from "../core/cost.js";
import type { CaseResult, IterationResult } from "../core/result.js";
import { unstartedResult } from "./grade.js";
import { keyText, type PlannedCase, type RunRecord } from "./record.js";

/** A planned case with what came of it. */
export interface CaseRecord
  extends Pick<CaseResult, "state" | "iterations" | "cost" | "frames" | "passedAfterAsking"> {
  planned: PlannedCase;
}

function wasStopped({ status }: IterationResult): boolean {
  return status === "cancelled" || status === "skipped";
}

export function caseState(iterations: readonly IterationResult[]): CaseResult["state"] {
  if (iterations.every((each) => wasStopped(each) && !each.transcript)) return "notStarted";
  return iterations.some((each) => wasStopped(each) && !each.excused) ? "interrupted" : "completed";
}

/** Every planned case, with an iteration for each number. One that the record lacks never ran. */
export function casesOf({ plan, iterations, state }: RunRecord): CaseRecord[] {
  const byKey = new Map(iterations.map((each) => [keyText(each.key), each]));
  const absent = (state.termination ?? "aborted") === "aborted" ? "cancelled" : "skipped";
  return plan.cases.map((planned) => {
    const { caseId, configuredIterations: length } = planned.facts;
    const own = Array.from({ length }, (_, at) =>
      byKey.get(keyText({ caseId, variant: planned.variant, number: at + 1 })),
    );
    const results = own.map((each, at) =>
      each ? { ...each.result, cost: each.cost } : unstartedResult(at + 1, absent),
    );
    const passedAfterAsking = results.filter(
      (each) => each.askedUser && each.taskVerdict === "passed",
    ).length;
    return {
      planned,
      state: caseState(results),
      iterations: results,
      ...(passedAfterAsking > 0 && { passedAfterAsking }),
      cost: sumCosts(own.flatMap((each) => each?.cost ?? [])),
      frames: Object.fromEntries(own.flatMap((each) => Object.entries(each?.frames ?? {}))),
    };
  });
}
