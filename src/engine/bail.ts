import type { IterationResult } from "../core/case-result.js";
import { outcomeOf } from "../report/outcomes.js";
import { verdictDespiteLosses } from "../verdict/bounds.js";
import type { Settlement, SuiteRules } from "../verdict/settle.js";
import type { CasePlan } from "./plan/case-plan.js";
import { rowCountOf } from "./plan/row-plan.js";

/** Finds the first case that would fail the run even if all other iterations passed. */
export class Bail {
  /** The id of that case. */
  at?: string;
  readonly #failures = new Map<CasePlan, number>();

  constructor(private readonly rules: SuiteRules) {}

  /** Whether the run is to stop now. `settlement` comes with the last result of the case's round. */
  ended(plan: CasePlan, result: IterationResult, settlement?: Settlement): boolean {
    if (!this.#hasFailed(plan, result, settlement)) return false;
    this.at = plan.testCase.id;
    return true;
  }

  #hasFailed(plan: CasePlan, result: IterationResult, settlement?: Settlement): boolean {
    if (plan.forbiddenWriteFails && result.triedForbiddenWrite) return true;
    if (plan.testCase.knownFailure) return false;
    // Without rows, another case may yet show that the tool works.
    if (plan.testCase.rows && settlement?.ruling?.reason === "expectedToolFailed") return true;
    if (this.rules.minPassRate !== undefined) return false;
    if (plan.auto) return settlement?.isBelowThreshold === true;
    if (outcomeOf(result) !== "failed") return false;
    const failed = (this.#failures.get(plan) ?? 0) + 1;
    this.#failures.set(plan, failed);
    const known = { passed: 0, measured: failed, lost: plan.iterations * rowCountOf(plan) - failed };
    return verdictDespiteLosses(known, (rate) => rate >= plan.testCase.passThreshold) === "failed";
  }
}
