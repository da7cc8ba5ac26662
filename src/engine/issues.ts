import type { ModelFailure } from "../core/model.js";
import type { Redactor } from "../core/redact.js";
import type { RunIssue } from "../core/result.js";
import { type IssueCode, issueOf } from "../record/issues.js";

/** The model failures that are the run's problem, not just one iteration's. */
export const ISSUE_OF_FAILURE: Partial<Record<ModelFailure["cause"], IssueCode>> = {
  credentials: "CREDENTIALS_REJECTED",
  noKey: "CREDENTIALS_MISSING",
  unopened: "UPDATE_FAILED",
  billing: "BILLING_REFUSED",
  unknownModel: "MODEL_NOT_FOUND",
  forbidden: "ACCESS_DENIED",
  budget: "BUDGET_EXHAUSTED",
  replayMiss: "REPLAY_MISS",
  ownTool: "AGENT_USED_OWN_TOOL",
};

/** After one of these, no further iteration could be measured. */
export const STOPPING: readonly IssueCode[] = [
  "CREDENTIALS_REJECTED",
  "CREDENTIALS_MISSING",
  "UPDATE_FAILED",
  "BILLING_REFUSED",
  "MODEL_NOT_FOUND",
  "ACCESS_DENIED",
  "BUDGET_EXHAUSTED",
  "AGENT_USED_OWN_TOOL",
  "INTERNAL_ERROR",
];

/** Each iteration has its own error too, so a few examples of a kind are enough here. */
const EXAMPLES_OF_A_KIND = 5;

export class Issues {
  readonly list: RunIssue[] = [];

  constructor(private readonly redactor: Redactor) {}

  add(code: IssueCode, observed: string, where?: Pick<RunIssue, "caseId" | "iterationNumber">): void {
    const alike = this.list.filter((issue) => issue.code === code);
    if (alike.length >= EXAMPLES_OF_A_KIND) return;
    const issue = issueOf(code, this.redactor.text(observed), where);
    if (!alike.some(({ message }) => message === issue.message)) this.list.push(issue);
  }
}
