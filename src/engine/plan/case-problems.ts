import type { Problem } from "../../core/errors.js";
import { didYouMean } from "../../core/text.js";
import { definitionOf } from "../../grading/assertions.js";
import type { AuthoredCheck } from "../../grading/scorers.js";
import { checksOf, serverNameOf } from "../../suite/case-steps.js";
import { behaviourOf, type Step } from "../../suite/steps/step.js";
import type { ResolvedCase, ResolvedSuite } from "../../suite/types.js";

function readsOnlyTheCatalog({ assertion }: AuthoredCheck): boolean {
  return "type" in assertion && definitionOf(assertion).stage === "discovery";
}

function unknownServer(suite: ResolvedSuite, step: Step, servers: readonly string[]): string | undefined {
  const reference = behaviourOf(step).server?.(step);
  const server = reference && serverNameOf(suite, reference);
  if (server === undefined || servers.length === 0 || servers.includes(server)) return undefined;
  return `calls the server "${server}", which is not in target.servers.${didYouMean(server, servers)}`;
}

/** What keeps a valid case from being run. */
export function problemsOfCase(
  suite: ResolvedSuite,
  testCase: ResolvedCase,
  servers: readonly string[],
): Problem[] {
  const { id: caseId, steps, isNegativeTest } = testCase;
  const problem = (text: string, stepIndex?: number): Problem => ({
    caseId,
    ...(stepIndex !== undefined && { stepIndex, stepId: steps[stepIndex]?.id }),
    reason: "invalidCase",
    message: `Case "${caseId}" ${text}`,
  });
  const problems = steps.flatMap((step, index) => {
    const text = behaviourOf(step).problem?.(step, testCase) ?? unknownServer(suite, step, servers);
    return text === undefined ? [] : [problem(text, index)];
  });
  const checks = checksOf(testCase);
  const hasTurn = steps.some((step) => behaviourOf(step).traits.isTurn);
  if (!hasTurn && !(checks.length > 0 && checks.every(readsOnlyTheCatalog))) {
    problems.push(problem("has no prompt or toolCall step, so nothing would happen. Add one."));
  }
  const expecting = checks.filter(
    ({ assertion }) =>
      "type" in assertion &&
      (assertion.type === "toolCalledWith" ||
        (assertion.type === "calls" && definitionOf(assertion).needsCall?.(assertion))),
  );
  const [first] = expecting;
  if (isNegativeTest && first && "type" in first.assertion) {
    const text = `is a negative test, in which no tool may be called, yet it expects a call with ${first.assertion.type}. Remove either.`;
    problems.push(problem(text, first.step));
  }
  return problems;
}
