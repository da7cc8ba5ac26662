import type { RunIssue } from "../core/result.js";
import { cut } from "../core/text.js";

const CATEGORIES = {
  CREDENTIALS_REJECTED: "credentials",
  CREDENTIALS_MISSING: "credentials",
  BILLING_REFUSED: "billing",
  MODEL_NOT_FOUND: "setup",
  ACCESS_DENIED: "setup",
  AGENT_USED_OWN_TOOL: "setup",
  BUDGET_EXHAUSTED: "budget",
  REPLAY_MISS: "replay",
  UPDATE_FAILED: "setup",
  RECORDING_FAILED: "setup",
  SERVER_DIED: "server",
  CALL_UNANSWERED: "server",
  SERVER_STATE_LOST: "server",
  SERVER_THROTTLED: "server",
  AUTHORIZATION_REQUIRED: "authorization",
  EVERY_CALL_FAILED: "integrity",
  DECISION_INVALID: "integrity",
  INTERNAL_ERROR: "internal",
  OBSERVER_FAILED: "observer",
  CLEANUP_FAILED: "cleanup",
} as const satisfies Record<string, RunIssue["category"]>;

export type IssueCode = keyof typeof CATEGORIES;

/** `message` is redacted already. */
export function issueOf(
  code: IssueCode,
  message: string,
  where?: Pick<RunIssue, "caseId" | "iterationNumber">,
): RunIssue {
  const phase = code === "DECISION_INVALID" ? "reporting" : "execution";
  return { code, phase, category: CATEGORIES[code], message: cut(message, 2000), ...where };
}
