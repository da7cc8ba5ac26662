import type { Problem } from "../../core/errors.js";
import { refuse } from "../../core/refusal.js";
import { rowPlace } from "../../core/rows.js";
import { likelyMeant } from "../../core/similar-names.js";
import { directCallsOf } from "../../suite/case-steps.js";
import type { SuiteDefaults } from "../../suite/types.js";
import type { CasePlan } from "../plan/case-plan.js";
import type { Plan } from "../plan/plan.js";
import { rowPlansOf } from "../plan/row-plan.js";

/** The names that a suite may use without a doubt: those of `tools`, and those that it says are missing. */
export function knownNames(
  tools: readonly { name: string }[],
  { absentTools = [] }: Pick<SuiteDefaults, "absentTools">,
): string[] {
  return [...tools.map(({ name }) => name), ...absentTools];
}

function namedIn({ scorers, rules, testCase }: CasePlan): string[] {
  return [
    ...scorers.namedTools,
    ...rules.allow,
    ...directCallsOf(testCase).map(({ toolName }) => toolName),
    ...(testCase.inputAnswers ?? []).flatMap(({ tool }) => tool ?? []),
  ];
}

/**
 * Refuses a name that looks like a misspelling of a listed tool: a prohibition of it could not fail, and an expectation
 * could not pass. Any other may be of a tool that is gone or yet to come. Versions 1 and 2 promise to only warn.
 */
export function checkSpelling({ suite, cases }: Plan, tools: readonly { name: string }[]): void {
  if (suite.schemaVersion !== "3") return;
  const listed = tools.map(({ name }) => name);
  const seen = new Set(knownNames(tools, suite.defaults));
  const problems: Problem[] = [];
  const check = (where: string, toolName: string, caseId?: string): void => {
    if (seen.has(toolName) || toolName.includes("{{")) return;
    seen.add(toolName);
    const meant = likelyMeant(toolName, listed);
    const message = `${where} names "${toolName}", which no server has. Did you mean "${meant}"?`;
    if (meant !== undefined) problems.push({ caseId, toolName, message });
  };
  for (const name of suite.defaults.toolPolicy?.allow ?? []) check("toolPolicy.allow", name);
  for (const plan of cases.flatMap(rowPlansOf)) {
    const { id, index } = plan.testCase;
    const where = `cases[${index}]${plan.row ? `, in the row at ${rowPlace(plan.row)},` : ""}`;
    for (const name of namedIn(plan)) check(where, name, id);
  }
  const message =
    "A tool's name looks misspelt. If that tool was removed or appears later, list it in defaults.absentTools.";
  refuse(problems, { code: "CASE_INVALID", category: "usage", phase: "setup", message });
}
