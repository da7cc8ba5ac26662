import type { StatePhase } from "../core/transcript.js";
import type { AuthoredStateStep } from "./keys/state.js";
import type { ResolvedCase, SuiteDefaults } from "./types.js";

/** With its place in the file. */
export type StateStep = AuthoredStateStep & { pointer: string };

/** What a case does to its servers' state around the conversation, in the order in which it runs. */
export type StateSteps = Record<StatePhase, StateStep[]>;

/** Those of `defaults` enclose the case's own. `undefined` if there are none. */
export function stateStepsOf(defaults: SuiteDefaults, testCase: ResolvedCase): StateSteps | undefined {
  const listed = (phase: StatePhase): [StateStep[], StateStep[]] => {
    const placed = (steps: AuthoredStateStep[] | undefined, owner: string): StateStep[] =>
      steps?.map((step, at) => ({ ...step, pointer: `${owner}.${phase}[${at}]` })) ?? [];
    return [placed(defaults[phase], "defaults"), placed(testCase[phase], `cases[${testCase.index}]`)];
  };
  const steps = { setup: listed("setup").flat(), teardown: listed("teardown").reverse().flat() };
  return Object.values(steps).some(({ length }) => length > 0) ? steps : undefined;
}

/** What the steps ask for, without where they stand: for hashes. */
export function unplaced(steps: StateSteps | undefined): unknown {
  return steps && Object.values(steps).map((each) => each.map((step) => ({ ...step, pointer: undefined })));
}
