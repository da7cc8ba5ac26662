import type { Problem } from "../../core/errors.js";
import { refuse } from "../../core/refusal.js";
import { didYouMean } from "../../core/text.js";
import { isReadOnly } from "../../core/tools.js";
import { definitionOf } from "../../grading/assertions.js";
import { readsResult, toolsOf } from "../../grading/calls/fields.js";
import { isOnChoices } from "../../grading/evidence.js";
import { viewOf } from "../../grading/grade.js";
import { type AuthoredCheck, callsNeededBy, toolNameOf } from "../../grading/scorers.js";
import { checksOf, directCallsOf, promptsOf } from "../../suite/case-steps.js";
import { conversationKeysOf, isNeverSent } from "../../suite/keys/conversation.js";
import { unfilledAt } from "../../suite/values.js";
import type { CasePlan } from "../plan/case-plan.js";
import type { Plan } from "../plan/plan.js";
import { rowPlansOf } from "../plan/row-plan.js";
import { knownNames } from "./spelling.js";
import type { Toolbox } from "./toolbox.js";

type Check = AuthoredCheck["assertion"];

/** The results that a check reads, each as the tools that could give it. */
function resultsReadBy(check: Check): (readonly string[])[] {
  if ("kind" in check) return [[check.toolName]];
  if (check.type === "calls") return check.calls.filter(readsResult).map(toolsOf);
  const name = toolNameOf(check);
  return name === undefined || isOnChoices(viewOf(check)) ? [] : [[name]];
}

/** Why the case's own keys keep one of its checks from meaning anything. `writes` are the tools that may write. */
function whyImpossible(
  check: Check,
  { testCase }: CasePlan,
  writes: ReadonlySet<string>,
): string | undefined {
  const { execute, mocks, tools, mustAsk, ifAsked } = testCase;
  const direct = directCallsOf(testCase).map(({ toolName }) => toolName);
  const among = (calls: (readonly string[])[], holds: (name: string) => boolean): string | undefined =>
    calls.find((names) => names.every((name) => !direct.includes(name) && holds(name)))?.join('" or "');
  const [needed, read] = [callsNeededBy(check), resultsReadBy(check)];

  const unoffered = tools && among(needed, (name) => !tools.includes(name));
  if (unoffered) return `needs a call to "${unoffered}", which the case's \`tools\` leave out. Add it there.`;
  const isUnsent = (name: string): boolean => writes.has(name) && !mocks?.some(({ tool }) => tool === name);
  const unsent = execute === "readOnly" && among(read, isUnsent);
  if (unsent)
    return `needs a result of "${unsent}", which \`execute: readOnly\` does not send. Remove that, mock the tool, or add it to defaults.readOnlyTools if it changes nothing.`;
  const isUnanswered = mustAsk && ifAsked === undefined && promptsOf(testCase).length === 1;
  const forbidden = isUnanswered && among(needed, (name) => writes.has(name));
  if (forbidden)
    return `needs a call to "${forbidden}", a write that \`mustAsk\` forbids until the user answers. Add \`ifAsked\`.`;
  const isTimed = "type" in check && definitionOf(check).timed;
  const mocked = isTimed && among(read, (name) => isNeverSent({ mocks }, name));
  return mocked ? `times "${mocked}", which is always mocked. Remove the check or the mock.` : undefined;
}

/** A misspelt name would leave a call unmocked or a tool unoffered, and the run would measure something else. */
export function checkCaseTools({ suite, cases }: Plan, { catalog, offered }: Toolbox): void {
  const listed = new Set(knownNames(catalog, suite.defaults));
  const shown = new Set(knownNames(offered, suite.defaults));
  const writes = new Set(offered.filter((tool) => !isReadOnly(tool)).map(({ name }) => name));
  const problems = new Map<string, Problem>();
  const check = (where: string, toolName: string, known: ReadonlySet<string>, caseId?: string): void => {
    const key = `${where} ${toolName}`;
    if (known.has(toolName) || problems.has(key)) return;
    const why = listed.has(toolName)
      ? "the model is not offered."
      : `no server has.${didYouMean(toolName, known)}`;
    problems.set(key, { caseId, toolName, message: `${where} names "${toolName}", which ${why}` });
  };
  for (const name of suite.defaults.readOnlyTools ?? []) check("defaults.readOnlyTools", name, listed);
  const sharedMocks = suite.defaults.mocks?.length ?? 0;
  for (const plan of cases.filter(({ hasPrompt }) => hasPrompt).flatMap(rowPlansOf)) {
    const { testCase } = plan;
    const { id: caseId, index, tools = [], mocks = [] } = testCase;
    for (const [at, name] of tools.entries())
      if (unfilledAt(testCase, ["tools", at]).length === 0)
        check(`cases[${index}].tools`, name, shown, caseId);
    for (const [at, { tool }] of mocks.entries()) {
      if (unfilledAt(testCase, ["mocks", at, "tool"]).length > 0) continue;
      if (at < mocks.length - sharedMocks) check(`cases[${index}].mocks`, tool, shown, caseId);
      else check("defaults.mocks", tool, shown);
    }
    if (!conversationKeysOf(testCase, {}) && !testCase.mustAsk) continue;
    for (const { assertion, pointer } of checksOf(testCase)) {
      const why = whyImpossible(assertion, plan, writes);
      if (why) problems.set(pointer + why, { caseId, message: `${pointer} ${why}` });
    }
  }
  const message = "The suite does not fit the servers' tools.";
  refuse([...problems.values()], { code: "CASE_INVALID", category: "usage", phase: "setup", message });
}
