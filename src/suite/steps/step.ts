import type * as z from "zod";
import type { JsonObject } from "../../core/json.js";
import type { StepTraits } from "../../grading/step-traits.js";
import type { SuiteFault } from "../findings.js";
import type { StepBehaviour } from "./define.js";
import { stepKinds } from "./kinds.js";

export type Step = z.output<(typeof stepKinds)[number]["schema"]>;

const byKind = new Map<unknown, StepBehaviour<Step>>(stepKinds.map((each) => [each.kind, each]));

export function behaviourOf({ kind }: Step): StepBehaviour<Step> {
  return byKind.get(kind) as StepBehaviour<Step>;
}

export function traitsOf(step: Step): StepTraits {
  return { kind: step.kind, ...behaviourOf(step).traits };
}

/** With paths from the step. One whose kind is unknown is held to all rules, so that the typo hides no fault. */
export function stepFaults(step: JsonObject): SuiteFault[] {
  const own = byKind.get(step.kind);
  return (own ? [own] : [...byKind.values()]).flatMap((each) => each.rules?.(step) ?? []);
}
