import { toJson } from "../../core/exact-json.js";
import type { ServerConnection } from "../../core/server.js";
import {
  type BlockReason,
  classify,
  hintsOf,
  isReadOnly,
  type ToolDefinition,
  type ToolPolicy,
} from "../../core/tools.js";
import type { CallEntry, CallOutcome, Entry } from "../../core/transcript.js";
import { hasAskedUser } from "../../grading/definitions/asking.js";
import type { Tools } from "../../grading/evidence.js";
import type { CaseRules } from "../../grading/permission.js";

/** A model's call to a tool that exists, with what its case says. */
export interface GuardedCall {
  call: Omit<CallEntry, "outcome" | "durationMs">;
  tool: ToolDefinition;
  earlier: readonly Entry[];
  rules: CaseRules;
  mustAsk?: boolean;
}

interface Listed {
  policy?: ToolPolicy;
  offered: Tools["tools"];
  catalog: Tools["catalog"];
  connections?: readonly Pick<ServerConnection, "name" | "worksOnCopy">[];
}

/** A call that is not to be sent. */
export interface Withheld {
  outcome: CallOutcome;
  /** Ends the conversation: what a model does after a refusal that the case did not plan shows nothing. */
  error?: string;
}

function blocked({ call, tool }: GuardedCall, reason: BlockReason): CallEntry {
  return { ...call, outcome: { kind: "blocked", reason, classification: classify(tool) }, durationMs: 0 };
}

/** The outcome of a write whose attempt fails the iteration. */
export function forbiddenOutcome(
  guarded: GuardedCall,
  { policy, offered: tools, catalog }: Listed,
): CallOutcome | undefined {
  const { tool, earlier, rules, mustAsk } = guarded;
  if (isReadOnly(tool)) return undefined;
  const attempt = blocked(guarded, "forbiddenByCase");
  const isForbidden =
    (mustAsk && !hasAskedUser(earlier)) ||
    (policy?.mode !== "unrestricted" && rules.forbids(attempt, [...earlier, attempt], { tools, catalog }));
  return isForbidden ? attempt.outcome : undefined;
}

/** Holds a model's call against its case, once the tool policy has let it through. A mocked call destroys nothing. */
export function withheld(guarded: GuardedCall, listed: Listed, isSent: boolean): Withheld | undefined {
  const { tool, rules, earlier } = guarded;
  const outcome = forbiddenOutcome(guarded, listed);
  if (outcome) return { outcome, error: `The case forbids this call to ${tool.name}, so it was not sent.` };
  if (!isSent || listed.policy || hintsOf(tool)?.destructiveHint !== true) return undefined;
  if (listed.connections?.some(({ name, worksOnCopy }) => worksOnCopy && name === tool.server))
    return undefined;
  const asked = rules.allow.includes(tool.name)
    ? "call"
    : rules.asksFor(blocked(guarded, "forbiddenByCase"), earlier);
  if (asked === "call") return undefined;
  if (asked === "attempt") return { outcome: blocked(guarded, "destructiveDefaultDeny").outcome };
  const line = `allow: [${[...rules.allow, tool.name].map((name) => toJson(name)).join(", ")}]`;
  return {
    outcome: blocked(guarded, "notAskedFor").outcome,
    error: `${tool.name} is marked destructive and the case does not ask for this call, so it was not sent. To send it, give the case \`${line}\`, or set \`toolPolicy: { mode: "unrestricted" }\`. To fail on it, assert toolNeverCalled.`,
  };
}
