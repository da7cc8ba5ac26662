// Where a case saves values, and which of its checks wait for one.
import { simpleAssertionsIn } from "../grading/assertions.js";
import type { AuthoredCheck, CaseScorers } from "../grading/scorers.js";
import { checksOf } from "./case-steps.js";
import { allStateSteps, stateStepsOf } from "./state-steps.js";
import { behaviourOf } from "./steps/step.js";
import type { ResolvedCase } from "./types.js";
import { fillCase, namesIn, unfilledAt, unfilledText } from "./values.js";

function savedByCheck(check: AuthoredCheck["assertion"]): string[] {
  const lists = "type" in check ? simpleAssertionsIn(check).filter((each) => each.type === "calls") : [];
  return lists.flatMap(({ calls }) => calls.flatMap(({ save = {} }) => Object.keys(save)));
}

/** Every name that the case saves a value under. */
export function savedNames(testCase: ResolvedCase): string[] {
  const saves = [
    ...testCase.steps.map((step) => behaviourOf(step).saves?.(step)),
    ...allStateSteps(stateStepsOf(testCase)).map(({ save }) => save),
  ];
  return [
    ...saves.flatMap((save = {}) => Object.keys(save)),
    ...checksOf(testCase).flatMap(({ assertion }) => savedByCheck(assertion)),
  ];
}

/** The case's checks. One that uses a value which it saves itself can be filled again with each candidate. */
export function refillableChecks(testCase: ResolvedCase): AuthoredCheck[] {
  const checks = checksOf(testCase);
  const { template } = testCase;
  if (!template) return checks;
  return checks.map((check, at) => {
    const own = savedByCheck(check.assertion);
    const written = own.length > 0 && checksOf({ ...testCase, ...template.written })[at]?.assertion;
    if (!written || !namesIn(written).some(({ name }) => own.includes(name))) return check;
    return { ...check, refill: (values) => checksOf(fillCase(testCase, values))[at]?.assertion as never };
  });
}

/** Marks each check that uses a name with no value, so that it is never graded on the name as text. */
export function markLacking(all: CaseScorers, testCase: ResolvedCase): CaseScorers {
  const unfilled = new Map(unfilledAt(testCase).map((each) => [each.name, each]));
  if (unfilled.size === 0) return all;
  const scorers = all.scorers.map((scorer) => {
    const own = "assertion" in scorer ? savedByCheck(scorer.assertion) : [];
    const [lacked] = namesIn(scorer).flatMap(({ name }) =>
      own.includes(name) ? [] : (unfilled.get(name) ?? []),
    );
    return lacked ? { ...scorer, lacks: unfilledText(lacked) } : scorer;
  });
  return { ...all, scorers };
}
