// Finds what a case's iterations leave for each other on a shared server, so that `verify` does not pass on it.
import { sha256 } from "../../../core/hash.js";
import { canonicalJson } from "../../../core/json.js";
import { isReadOnly } from "../../../core/tools.js";
import {
  changeOf,
  madeItHold,
  type StateChange,
  type VerifiedAttempt,
  type VerifyStart,
} from "../../../grading/end-state.js";
import type { Tools } from "../../../grading/evidence.js";
import { directCallsOf } from "../../../suite/case-steps.js";
import { layoutOf, widthOf } from "../../lanes/layout.js";
import type { CasePlan } from "../../plan/case-plan.js";
import type { Plan } from "../../plan/plan.js";
import { casePlanOf, rowCountOf, rowPlansOf } from "../../plan/row-plan.js";
import { performStateStep, type StateInput, toolOfStep } from "./perform.js";

/** The steps of an iteration's `verify` whose state another iteration may leave, and how to tell. */
export interface SharedVerify {
  steps: Pick<VerifyStart, "index" | "key">[];
  /** Something may undo the state between iterations, so only a read can tell. */
  isCleanedUp: boolean;
}

/** A read may move a cursor, so none comes between what prepares a conversation and the conversation. */
function stepsToWatch({ testCase, stateSteps, hasPrompt, row }: CasePlan): SharedVerify["steps"] {
  if (!stateSteps || !hasPrompt || stateSteps.setup.length > 0 || directCallsOf(testCase).length > 0)
    return [];
  return stateSteps.verify.flatMap((step, index) => {
    if (step.lacks !== undefined) return [];
    // A command gets the row's cells in its environment.
    const cells = step.run === undefined ? undefined : { ...row?.values, phrasing: undefined };
    return { index, key: sha256(canonicalJson([testCase.id, step, cells])).slice(0, 16) };
  });
}

/** Gives that for each iteration of a run. `undefined` where no other has the same steps, or each has its own state. */
export function sharedVerifies({
  suite,
  settings,
  cases,
}: Plan): (plan: CasePlan, iterationNumber: number) => SharedVerify | undefined {
  const verifying = cases.filter(({ stateSteps }) => stateSteps?.verify.length);
  if (verifying.length === 0 || settings.beforeEach) return () => undefined;
  const layout = layoutOf(settings, suite.defaults.isolation);
  if (layout.isIsolated || widthOf(layout) > 1) return () => undefined;
  const uses = new Map<string, number>();
  for (const plan of verifying.flatMap(rowPlansOf))
    for (const { key } of stepsToWatch(plan)) uses.set(key, (uses.get(key) ?? 0) + plan.iterations);
  return (plan, iterationNumber) => {
    const isRepeat = iterationNumber > rowCountOf(casePlanOf(plan));
    const steps = stepsToWatch(plan).filter(({ key }) => isRepeat || (uses.get(key) ?? 0) > 1);
    const isCleanedUp = Boolean(settings.afterEach || plan.stateSteps?.teardown.length);
    return steps.length > 0 ? { steps, isCleanedUp } : undefined;
  };
}

/** Makes the steps before the conversation, up to the first that may write, on which the later ones may depend. */
export async function readStarts(input: StateInput, shared: SharedVerify): Promise<VerifyStart[]> {
  const verify = input.plan.stateSteps?.verify ?? [];
  const firstWrite = verify.findIndex((step) => {
    const tool = toolOfStep(input.toolbox, step);
    return !tool || !isReadOnly(tool);
  });
  const starts: VerifyStart[] = [];
  for (const start of shared.steps) {
    const { index } = start;
    const step = verify[index];
    if (step && (firstWrite < 0 || index < firstWrite) && !input.signal.aborted) {
      const place = { phase: "verify", index, step: 0 } as const;
      // Trouble is traced to an entry by the identity of its arguments, and this call is not the later one.
      const early = { ...step, arguments: { ...step.arguments }, save: undefined };
      starts.push({ ...start, before: await performStateStep(input, early, place) });
    } else if (!shared.isCleanedUp) starts.push({ ...start });
  }
  return starts;
}

/** Tells each iteration which earlier one it is to be held against. They must come in the order in which they ran. */
export class EndStates {
  readonly #first: Map<string, StateChange>;

  constructor(earlier?: ReadonlyMap<string, StateChange>) {
    this.#first = new Map(earlier);
  }

  add({ stateSteps }: CasePlan, { entries, verifyStarts = [] }: VerifiedAttempt, tools: Tools): void {
    for (const start of verifyStarts) {
      const check = stateSteps?.verify[start.index] ?? {};
      const [known, own] = [this.#first.get(start.key), changeOf(start, entries, tools)];
      if (own && (!known || (madeItHold(check, own) && !madeItHold(check, known))))
        this.#first.set(start.key, own);
      start.first = this.#first.get(start.key);
    }
  }
}
