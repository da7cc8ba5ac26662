import { canonicalJson, type JsonObject } from "../../core/json.js";
import type { Entry } from "../../core/transcript.js";
import { savedByCalls } from "../../grading/calls/progress.js";
import { valuesFrom } from "../../grading/state-checks.js";
import { behaviourOf } from "../../suite/steps/step.js";
import type { CasePlan } from "./case-plan.js";

/** A `save` may use what another has found, which takes one more round each time. */
const MOST_ROUNDS = 20;

function savedBy({ testCase, stateSteps }: CasePlan, entry: Entry): JsonObject {
  if (entry.kind === "state")
    return entry.saved ?? valuesFrom(stateSteps?.[entry.phase][entry.index]?.save, entry);
  const step = testCase.steps[entry.step];
  if (entry.kind !== "call" || entry.origin !== "step" || !step) return {};
  return entry.saved ?? valuesFrom(behaviourOf(step).saves?.(step), entry);
}

/** The plan of one iteration as its transcript grows. It reads nothing else, so a regrade finds the same values. */
export class FilledPlans {
  readonly #known = new Map<string, CasePlan>();

  constructor(private readonly plan: CasePlan) {}

  after(entries: readonly Entry[]): CasePlan {
    let current = this.plan;
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const from = current;
      current = this.with(
        Object.assign(
          {},
          ...entries.map((entry) => savedBy(from, entry)),
          savedByCalls(from.scorers, entries),
        ),
      );
      if (current === from) break;
    }
    return current;
  }

  with(saved: JsonObject): CasePlan {
    const { plan } = this;
    if (!plan.fill || Object.keys(saved).length === 0) return plan;
    const key = canonicalJson(saved);
    const known = this.#known.get(key);
    if (known) return known;
    const { judge, ...parts } = plan.fill(saved);
    // A caller may have changed or dropped the judge since the case was planned.
    const filled = {
      ...plan,
      ...parts,
      saved,
      judge: plan.judge && judge && { ...judge, route: plan.judge.route },
    };
    this.#known.set(key, filled);
    return filled;
  }
}

/** The plan with the values that these entries save. */
export function planAfter(plan: CasePlan, entries: readonly Entry[]): CasePlan {
  return plan.fill ? new FilledPlans(plan).after(entries) : plan;
}
