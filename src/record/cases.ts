import type { CaseResult, IterationResult } from "../core/case-result.js";
import { sumCosts } from "../core/cost.js";
import { unstartedResult } from "./grade.js";
import { type IterationKey, keyText, type PlannedCase, type RunRecord } from "./record.js";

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

/** The numbers, and those of every earlier try of their rows, in order. */
export function withoutGaps(numbers: Iterable<number>, rowCount: number): number[] {
  const all = new Set<number>();
  for (const last of numbers) for (let at = last; at > 0 && !all.has(at); at -= rowCount) all.add(at);
  return [...all].sort((a, b) => a - b);
}

/** The numbers that a record holds of each case, by `keyText` with the number 0. */
export function numbersByCase(iterations: readonly { key: IterationKey }[]): Map<string, Set<number>> {
  const numbers = new Map<string, Set<number>>();
  for (const { key } of iterations) {
    const id = keyText({ ...key, number: 0 });
    numbers.set(id, (numbers.get(id) ?? new Set<number>()).add(key.number));
  }
  return numbers;
}

/**
 * Every planned case, with an iteration for each number. One that the record lacks never ran. With `auto`, the plan
 * holds only the first round.
 */
export function casesOf({ plan, iterations, state }: RunRecord): CaseRecord[] {
  const byKey = new Map(iterations.map((each) => [keyText(each.key), each]));
  const absent = (state.termination ?? "aborted") === "aborted" ? "cancelled" : "skipped";
  const recorded = numbersByCase(plan.cases.some(({ facts }) => facts.auto) ? iterations : []);
  return plan.cases.map((planned) => {
    const { caseId, configuredIterations: length, auto, rows } = planned.facts;
    const idOf = (number: number): string => keyText({ caseId, variant: planned.variant, number });
    const first = Array.from({ length }, (_, at) => at + 1);
    const numbers = auto
      ? withoutGaps([...first, ...(recorded.get(idOf(0)) ?? [])], rows?.length ?? 1)
      : first;
    const own = numbers.map((number) => byKey.get(idOf(number)));
    const results = own.map((each, at) =>
      each ? { ...each.result, cost: each.cost } : unstartedResult(numbers[at] ?? 0, absent),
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
