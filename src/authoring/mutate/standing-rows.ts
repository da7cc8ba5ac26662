// A breakage reruns only the rows that could notice it. The others keep their result from the baseline, so that the
// table still has the verdict that a whole run would give it.

import type { CaseResult, IterationResult } from "../../core/case-result.js";
import { type Cost, sumCosts } from "../../core/cost.js";
import { rowIndexOf } from "../../core/rows.js";
import { type CasePlan, keyOf, type Parts, rowPlansOf } from "../../engine/index.js";
import type { IterationRecord } from "../../record/record.js";

/** Its rows need nothing that an earlier one wrote. */
export function setsItselfUp({ stateSteps }: CasePlan): boolean {
  return Boolean(stateSteps?.setup.length);
}

/** Those of the rows that neither name the tool nor tried it, and that left no state for a later row. */
export function standingIterations(
  plan: CasePlan,
  { iterations }: CaseResult,
  toolName: string,
  wrote: (iteration: IterationResult) => boolean,
): IterationRecord[] {
  if (!plan.testCase.rows) return [];
  const rows = rowPlansOf(plan);
  const reruns = rows.map(({ scorers }) => scorers.namedTools.includes(toolName));
  const rowOf = ({ iterationNumber }: IterationResult): number => rowIndexOf(iterationNumber, rows.length);
  for (const each of iterations) {
    const tried = [...each.toolCalls, ...each.policyBlocks].some((call) => call.toolName === toolName);
    if (tried || (wrote(each) && !setsItselfUp(plan))) reruns[rowOf(each)] = true;
  }
  return iterations.flatMap(({ uncounted: _, cost = sumCosts([]), ...result }) => {
    const at = rowOf(result);
    const key = keyOf({ plan: rows[at] ?? plan, iterationNumber: result.iterationNumber });
    return reruns[at] ? [] : { key, result, cost };
  });
}

/** The engine takes them over as it does those of a run that is resumed. They are paid for already. */
export function asEarlierWork(iterations: readonly IterationRecord[]): Parts["earlier"] {
  const nothing = { durationMs: 0, cost: sumCosts([]), issues: [], warnings: [], written: [], overtaken: [] };
  return { ...nothing, startedAt: new Date().toISOString(), iterations };
}

/** What the cases cost in the baseline, but for the iterations that stand. */
export function costWithout(
  standing: readonly IterationRecord[],
  cases: readonly { result: CaseResult }[],
): Cost {
  const spared = new Set(standing.map(({ cost }) => cost));
  const costs = cases.flatMap(({ result }) => result.iterations.flatMap(({ cost }) => cost ?? []));
  return sumCosts(costs.filter((cost) => !spared.has(cost)));
}
