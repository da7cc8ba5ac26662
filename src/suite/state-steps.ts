import type { StatePhase } from "../core/transcript.js";
import type { AuthoredStateStep } from "./keys/state.js";
import type { ResolvedCase } from "./types.js";
import { type Unfilled, unfilledAt } from "./values.js";

export interface StateStep extends AuthoredStateStep {
  /** Its place in the file. */
  pointer: string;
  /** A name that it uses and that has no value yet. */
  lacks?: Unfilled;
}

/** What a case does to its servers' state around the conversation, in the order in which it runs. */
export type StateSteps = Record<StatePhase, StateStep[]>;

/** Those of `defaults` enclose the case's own. `undefined` if there are none. */
export function stateStepsOf(testCase: ResolvedCase): StateSteps | undefined {
  const listed = (phase: StatePhase): StateStep[][] =>
    [true, false].map((isDefault) =>
      ((isDefault ? testCase.defaults : testCase)?.[phase] ?? []).map((step, at) => ({
        ...step,
        pointer: `${isDefault ? "defaults" : `cases[${testCase.index}]`}.${phase}[${at}]`,
        lacks: unfilledAt(testCase, isDefault ? ["defaults", phase, at] : [phase, at])[0],
      })),
    );
  const { defaults, setup, verify, teardown } = testCase;
  if (!defaults && !setup && !verify && !teardown) return undefined;
  const steps = {
    setup: listed("setup").flat(),
    verify: listed("verify").reverse().flat(),
    teardown: listed("teardown").reverse().flat(),
  };
  return allStateSteps(steps).length > 0 ? steps : undefined;
}

export function allStateSteps(steps: StateSteps | undefined): StateStep[] {
  return steps ? Object.values(steps).flat() : [];
}

/**
 * The steps without their places, for a hash. `"actions"` also leaves out what a `verify` expects where that
 * decides nothing of what is sent, so that it can be changed for a regrade.
 */
export function stateMeaning(steps: StateSteps | undefined, part: "whole" | "actions"): unknown {
  if (!steps) return undefined;
  return Object.entries(steps).map(([phase, listed]) =>
    listed.map(({ pointer: _pointer, lacks: _lacks, ...step }) =>
      part === "actions" && phase === "verify" && step.within === undefined
        ? { ...step, result: undefined, error: undefined }
        : step,
    ),
  );
}

/** A command gets each value as an environment variable. */
export const VALUE_PREFIX = "MCP_VERDICT_VALUE_";

/** `MCP_VERDICT_VALUE_ISSUE_KEY` for `issue-key`. */
export function variableFor(name: string): string {
  return VALUE_PREFIX + name.toUpperCase().replace(/[^\p{L}\p{N}]/gu, "_");
}
