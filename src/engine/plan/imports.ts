import type { CaseResult } from "../../core/case-result.js";
import type { Audience, Problem } from "../../core/errors.js";
import { refuse } from "../../core/refusal.js";
import { advise } from "../../options/advice.js";
import type { RunOptions } from "../../options/table.js";
import type { ResolvedCase, ResolvedSuite } from "../../suite/types.js";

type Approvals = NonNullable<RunOptions["importApprovals"]>;
type Objection = [reason: string, message: string, fix?: string];

const MAX_REASON_LENGTH = 500;

function objectToApproval(
  target: ResolvedCase | undefined,
  selected: boolean,
  reason: string,
): Objection | undefined {
  if (!target) return ["approval_case_unknown", "there is no such case"];
  if (target.disabled) return ["approval_case_disabled", "the case is disabled"];
  if (!selected) return ["approval_case_not_selected", "the case is not selected"];
  if (!target.import) return ["approval_case_not_imported", "the case was not imported, so it needs none"];
  if (target.import.status === "exact") return ["approval_not_required", "an exact import needs none"];
  const { length } = reason.trim();
  if (length > 0 && length <= MAX_REASON_LENGTH) return undefined;
  return ["invalid_approval_reason", `its reason must have 1 to ${MAX_REASON_LENGTH} characters`];
}

function objectToCase(
  { id, import: imported }: ResolvedCase,
  approvals: Approvals,
  audience: Audience,
): Objection | undefined {
  const status = imported?.status;
  if (status === "unsupported" || status === "unresolved") {
    return [`${status}_case`, `its import is ${status}. Finish converting it, or disable it`];
  }
  if (status !== "approximated" || approvals.some(({ caseId }) => caseId === id)) return undefined;
  return [
    "approval_required",
    "its import is approximated",
    advise(audience, { give: "approval", caseId: id }),
  ];
}

/** Refuses imported cases that may not run, and approvals that apply to nothing. */
export function checkImports(
  suite: ResolvedSuite,
  selected: readonly ResolvedCase[],
  approvals: Approvals,
  audience: Audience,
): void {
  const problems: Problem[] = [];
  const note = (caseId: string, lead: string, objection: Objection | undefined): void => {
    if (!objection) return;
    const [reason, message, fix = ""] = objection;
    problems.push({ caseId, reason, message: `${lead}: ${message}. ${fix}`.trimEnd() });
  };
  approvals.forEach(({ caseId, reason }, index) => {
    const target = suite.cases.find(({ id }) => id === caseId);
    const repeated = approvals.findIndex((other) => other.caseId === caseId) < index;
    const objection: Objection | undefined = repeated
      ? ["duplicate_approval", "it is given twice"]
      : objectToApproval(target, target !== undefined && selected.includes(target), reason);
    note(caseId, `The approval of "${caseId}" is refused`, objection);
  });
  for (const each of selected)
    note(each.id, `Case "${each.id}" cannot run`, objectToCase(each, approvals, audience));
  refuse(problems, {
    code: "IMPORT_INELIGIBLE",
    category: "import",
    message: "An import or approval is refused.",
  });
}

export function importEvidence(
  testCase: ResolvedCase,
  approvals: Approvals,
  approvedAt: string,
): CaseResult["import"] {
  if (!testCase.import) return undefined;
  const { status, sourceCaseKey } = testCase.import;
  const reason = approvals.find(({ caseId }) => caseId === testCase.id)?.reason.trim();
  return {
    status,
    ...(sourceCaseKey && { sourceCaseKey }),
    ...(reason && { approval: { reason, approvedAt, actor: "local-invocation" } }),
  };
}
