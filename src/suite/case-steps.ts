import type { AuthoredCheck, StepCheck } from "../grading/scorers.js";
import { type Path, pointerOf } from "./findings.js";
import type { DirectCall, ServerReference } from "./steps/define.js";
import { behaviourOf } from "./steps/step.js";
import type { ResolvedCase, ResolvedSuite } from "./types.js";

export function serverNameOf({ target }: ResolvedSuite, { serverId, serverName }: ServerReference): string {
  const byId = serverId === undefined ? undefined : target.servers?.find(({ id }) => id === serverId);
  return (byId?.name ?? (serverName || target.servers?.[0]?.name) ?? "").trim();
}

/** Where in the file the part of a case at `path` was written, such as `cases[0].calls[1]`. */
export function pointerIn({ index, origins }: ResolvedCase, path: Path): string {
  for (let length = path.length; length > 0; length--) {
    const origin = origins[pointerOf(path.slice(0, length))];
    if (typeof origin === "string") return pointerOf(["cases", index, origin, ...path.slice(length)]);
  }
  return pointerOf(["cases", index, ...path]);
}

const ASKS_FIRST = { type: "mustAsk" } as const;

/** The assertions of the steps, then those of the case. */
export function checksOf(testCase: ResolvedCase): AuthoredCheck[] {
  const { steps, assertions, mustAsk } = testCase;
  return [
    ...steps.flatMap((each, step) => {
      const assertion = behaviourOf(each).assertion?.(each);
      return assertion
        ? [{ assertion, step, pointer: pointerIn(testCase, ["steps", step, "assertion"]) }]
        : [];
    }),
    ...assertions.map((assertion, at) => ({ assertion, pointer: pointerIn(testCase, ["assertions", at]) })),
    ...(mustAsk ? [{ assertion: ASKS_FIRST, pointer: pointerIn(testCase, ["mustAsk"]) }] : []),
  ];
}

export function stepChecksOf(testCase: ResolvedCase): StepCheck[] {
  return testCase.steps.flatMap((each, step) => {
    const check = behaviourOf(each).check?.(each);
    return check ? [{ step, pointer: pointerIn(testCase, ["steps", step]), ...check }] : [];
  });
}

/** The tool calls that a case makes with no model, each with the id and the pointer of its step. */
export function directCallsOf(testCase: ResolvedCase): (DirectCall & { id: string; pointer: string })[] {
  return testCase.steps.flatMap((each, step) => {
    const call = behaviourOf(each).call?.(each);
    return call ? [{ ...call, id: each.id, pointer: pointerIn(testCase, ["steps", step]) }] : [];
  });
}

export function promptsOf({ steps }: ResolvedCase): string[] {
  return steps.flatMap((each) => behaviourOf(each).says?.(each) ?? []);
}
