import type { Problem } from "../../core/errors.js";
import { refuse } from "../../core/refusal.js";
import type { SkippedCase } from "../../core/result.js";
import { didYouMean, listSome } from "../../core/text.js";
import type { ResolvedCase, ResolvedSuite } from "../../suite/types.js";

export interface CaseSelection {
  /** In authored order. */
  cases: ResolvedCase[];
  skipped: SkippedCase[];
}

function problemsOf(suite: ResolvedSuite, caseIds: readonly string[] | undefined): Problem[] {
  if (!caseIds) {
    const message = "Every case is disabled: remove `disabled: true` from at least one.";
    return suite.cases.every(({ disabled }) => disabled) ? [{ message }] : [];
  }
  if (caseIds.length === 0)
    return [{ message: "The list of case ids is empty: leave it out to run them all." }];
  const byId = new Map(suite.cases.map((each) => [each.id, each]));
  const named = new Set<string>();
  return caseIds.flatMap((caseId) => {
    const problem = (message: string): Problem[] => [{ caseId, message }];
    const found = byId.get(caseId);
    if (!found)
      return problem(
        `There is no case "${caseId}".${didYouMean(caseId, byId.keys()) || ` The file has ${listSome([...byId.keys()])}.`}`,
      );
    if (found.disabled)
      return problem(`Case "${caseId}" is disabled: remove its \`disabled: true\` to run it.`);
    if (named.has(caseId)) return problem(`Case "${caseId}" is named twice.`);
    named.add(caseId);
    return [];
  });
}

export function selectCases(suite: ResolvedSuite, caseIds: readonly string[] | undefined): CaseSelection {
  const message = "These cases cannot be selected.";
  refuse(problemsOf(suite, caseIds), { code: "CASE_SELECTION_INVALID", category: "usage", message });
  const wanted = caseIds && new Set(caseIds);
  const selection: CaseSelection = { cases: [], skipped: [] };
  for (const each of suite.cases) {
    if (each.disabled) selection.skipped.push({ caseId: each.id, reason: "disabled" });
    else if (wanted && !wanted.has(each.id))
      selection.skipped.push({ caseId: each.id, reason: "notSelected" });
    else selection.cases.push(each);
  }
  return selection;
}
