import { refuse } from "../../core/refusal.js";
import { didYouMean } from "../../core/text.js";
import type { ToolDefinition } from "../../core/tools.js";
import { nearMisses } from "../../grading/matcher/rules.js";
import { vacuityWarnings } from "../../grading/vacuous.js";
import { directCallsOf } from "../../suite/case-steps.js";
import { isNeverSent } from "../../suite/keys/conversation.js";
import type { CasePlan } from "../plan/case-plan.js";
import type { Plan } from "../plan/plan.js";
import { checkPolicy, snapshotPolicy } from "./policy.js";
import { warningsOfRows } from "./row-warnings.js";
import { knownNames } from "./spelling.js";
import { checkStateTools } from "./state-preflight.js";
import type { Toolbox } from "./toolbox.js";

function directCallWarnings(plan: CasePlan, toolbox: Toolbox): string[] {
  return directCallsOf(plan.testCase).flatMap((step) => {
    const { refused } = toolbox.admit(
      step,
      { origin: "step", server: plan.serverOf(step) },
      plan.rules.allow,
    );
    if (!refused) return [];
    const why =
      refused.kind === "invalid"
        ? refused.message
        : `The tool policy blocks ${step.toolName} (${refused.reason}).`;
    return [`Step "${step.id}" of case "${plan.testCase.id}" is never sent. ${why}`];
  });
}

/** An import that names a tool wrongly was converted wrongly; that is no finding about the server. */
function checkImportedTools(cases: readonly CasePlan[], names: readonly string[]): void {
  const problems = cases
    .filter(({ testCase }) => testCase.import)
    .flatMap(({ testCase: { id: caseId }, scorers }) =>
      scorers.expectedTools
        .filter((toolName) => !names.includes(toolName))
        .map((toolName) => ({
          caseId,
          toolName,
          reason: "tool_not_in_snapshot",
          message: `Case "${caseId}" expects "${toolName}", which no server has.${didYouMean(toolName, names)}`,
        })),
    );
  const message = "An imported case does not fit the servers' tools. Correct the name, or disable the case.";
  refuse(problems, { code: "IMPORT_INELIGIBLE", category: "import", phase: "setup", message });
}

function distinctCases(plans: readonly CasePlan[]): CasePlan[] {
  return [...new Map(plans.map((plan) => [plan.testCase, plan])).values()];
}

/** Names the checks that cannot fail with these tools. */
export function checkWarnings({ cases: plans, suite }: Plan, catalog: readonly ToolDefinition[]): string[] {
  const { toolPolicy: policy } = suite.defaults;
  const names = knownNames(catalog, suite.defaults);
  const blocked = policy ? Object.keys(snapshotPolicy(policy, catalog).denied) : [];
  return warningsOfRows(distinctCases(plans), ({ testCase, scorers, rules }) => {
    const forCase = blocked
      .filter((name) => !rules.allow.includes(name) || policy?.deny?.includes(name))
      .filter((name) => !isNeverSent(testCase, name));
    const inMocks = nearMisses(testCase.mocks?.map(({ when }) => when));
    return [
      ...vacuityWarnings(testCase.id, scorers, names, forCase),
      ...inMocks.map((typo) => `In case ${testCase.id}, ${typo}`),
    ];
  });
}

/** Holds the cases against the tools that the servers really have. Returns warnings; throws what is refused. */
export function preflight(run: Plan, toolbox: Toolbox): string[] {
  const { policy, catalog } = toolbox;
  const { defaults } = run.suite;
  const names = knownNames(catalog, defaults);
  const policyWarnings = policy ? checkPolicy(policy, names) : [];
  const cases = distinctCases(run.cases);
  checkImportedTools(cases, names);
  return [
    ...toolbox.warnings,
    ...policyWarnings,
    ...checkStateTools(cases, toolbox, defaults.absentTools),
    ...checkWarnings(run, catalog),
    ...warningsOfRows(cases, (plan) => [
      ...plan.rules.allow
        .filter((name) => !names.includes(name))
        .map(
          (name) =>
            `Case ${plan.testCase.id} allows "${name}", which no server has.${didYouMean(name, names)}`,
        ),
      ...directCallWarnings(plan, toolbox),
    ]),
  ];
}
