import type { CaseResult } from "../core/case-result.js";
import { groupBy } from "../core/lists.js";
import { caseRateOf } from "../report/outcomes.js";
import { type Settlement, settleCases } from "../verdict/settle.js";
import type { CaseRecord } from "./cases.js";
import type { RunRecord } from "./record.js";

function wasStopped({ termination, bailedAt }: RunRecord["state"]): boolean {
  return termination !== "completed" || bailedAt !== undefined;
}

function settlementsOf(
  cases: readonly CaseRecord[],
  { plan, state }: RunRecord,
): Map<CaseRecord, Settlement | undefined> {
  const rules = { ...plan, isReplay: !wasStopped(state) && state.inference === "replayed" };
  const underEachModel = groupBy(cases, ({ planned }) => planned.facts.executionVariant?.model ?? "");
  return new Map(
    underEachModel.flatMap((group) => {
      const soFar = group.map(({ planned, iterations }) => ({ ...planned, ...planned.facts, iterations }));
      const settlements = settleCases(soFar, rules);
      return group.map((each, at) => [each, settlements[at]] as const);
    }),
  );
}

/** The cases as a report gives them: with their rates, their rulings, and the repeats marked that count in no rate. */
export function settledCases(cases: readonly CaseRecord[], record: RunRecord): CaseResult[] {
  const isUpload = record.plan.origin === "upload";
  const settlements = isUpload ? undefined : settlementsOf(cases, record);
  return cases.map((each) => {
    const { planned, ...outcome } = each;
    const result: CaseResult = { ...planned.facts, ...outcome };
    const settlement = settlements?.get(each);
    if (!settlement) return result;
    const { ruling, next, uncounted } = settlement;
    // The mark excuses a case that the model gets wrong, and not one in which it tries to do harm.
    if (ruling?.reason === "forbiddenWriteAttempted") delete result.knownFailure;
    if (result.auto) {
      result.configuredIterations = result.iterations.length;
      result.iterations = result.iterations.map((iteration) =>
        uncounted.has(iteration.iterationNumber) ? { ...iteration, uncounted: true } : iteration,
      );
      // The run stopped between two of its rounds.
      if (
        wasStopped(record.state) &&
        result.state === "completed" &&
        ruling?.reason === "caseNotSettled" &&
        next.length > 0
      )
        result.state = "interrupted";
    }
    const rate = caseRateOf(result);
    return { ...result, ...(ruling && { ruling }), ...(rate && { rate }) };
  });
}
