import type { JsonObject } from "../../../core/json.js";
import type { Entry } from "../../../core/transcript.js";
import { wasAccepted } from "../../../grading/evidence.js";
import type { EarlyEnd } from "../../../grading/grade.js";
import { savingFinding, valuesFrom } from "../../../grading/state-checks.js";
import type { Interruption } from "../../../record/record.js";
import { pointerIn } from "../../../suite/case-steps.js";
import { behaviourOf } from "../../../suite/steps/step.js";
import { unfilledAt, unfilledText } from "../../../suite/values.js";
import type { CasePlan } from "../../plan/case-plan.js";
import { FilledPlans } from "../../plan/with-values.js";

export interface ValuesInput {
  plan: Partial<Pick<CasePlan, "fill">>;
  /** Told all that has been saved, each time that changes. */
  onSaved?(saved: JsonObject, entries: readonly Entry[]): void;
}

/** Evals as code give a conversation only parts of a plan, and never `fill`. */
function savesAny(plan: ValuesInput["plan"]): plan is CasePlan {
  return plan.fill !== undefined;
}

/** The same input, whose `plan` is at any time filled with what `entries` have saved. */
export function withSavedValues<Input extends ValuesInput>(input: Input, entries: readonly Entry[]): Input {
  if (!savesAny(input.plan)) return input;
  const plans = new FilledPlans(input.plan);
  let latest = { length: 0, plan: input.plan as CasePlan };
  return {
    ...input,
    get plan() {
      if (entries.length === latest.length) return latest.plan;
      const plan = plans.after(entries);
      if (plan !== latest.plan) input.onSaved?.(plan.saved ?? {}, entries);
      latest = { length: entries.length, plan };
      return plan;
    },
  };
}

/** Why a conversation cannot go on: a failure of the iteration, or something that leaves it not measured. */
export type ValueStop = { failure: NonNullable<EarlyEnd["failure"]> } | { interruption: Interruption };

/** Set if the step needs a value that was never saved. */
export function stopBefore(plan: ValuesInput["plan"], index: number): ValueStop | undefined {
  if (!savesAny(plan)) return undefined;
  const [unfilled] = unfilledAt(plan.testCase, ["steps", index]);
  if (!unfilled) return undefined;
  const reason = `This step needs ${unfilledText(unfilled)}.`;
  return { failure: { reason, pointer: pointerIn(plan.testCase, ["steps", index]) } };
}

/** Notes on the step's call what it saved. Set if a value is missing. */
export function saveAfter(
  plan: ValuesInput["plan"],
  index: number,
  entries: readonly Entry[],
): ValueStop | undefined {
  if (!savesAny(plan)) return undefined;
  const step = plan.testCase.steps[index];
  const save = step && behaviourOf(step).saves?.(step);
  const at = entries.findLastIndex((each) => each.kind === "call" && each.origin === "step");
  const call = entries[at];
  if (!save || call?.kind !== "call" || call.step !== index) return undefined;
  call.saved = valuesFrom(save, call);
  const finding = savingFinding(save, call);
  if (finding.outcome === "pass") return undefined;
  const pointer = pointerIn(plan.testCase, ["steps", index, "save"]);
  if (finding.outcome === "fail" && call.outcome.kind !== "blocked")
    return { failure: { reason: finding.reason, pointer, at } };
  const why = wasAccepted(call) ? finding.reason : `The call to ${call.toolName} was blocked.`;
  return { interruption: { status: "failed", error: `${pointer} found no value. ${why}`, withheld: true } };
}
