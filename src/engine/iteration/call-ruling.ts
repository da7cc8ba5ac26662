import { isReadOnly } from "../../core/tools.js";
import type { CallEntry, CallOutcome, Entry, RequestedCall } from "../../core/transcript.js";
import type { Variant } from "../../core/variant.js";
import type { CaseRules } from "../../grading/permission.js";
import { type ConversationKeys, stopsUnsent } from "../../suite/keys/conversation.js";
import type { Caller, Toolbox, ToolTarget } from "../setup/toolbox.js";
import { forbiddenOutcome, withheld } from "./case-guard.js";
import { mockedAnswer } from "./mocks.js";

export interface CallContext {
  plan: { testCase: ConversationKeys; rules?: CaseRules; wording?: Variant };
  toolbox: Toolbox;
  step: number;
  earlier: readonly Entry[];
  /** The conversation has stopped at an earlier call of the same reply. */
  stopped: boolean;
  /** Why the agent has turned the call down itself. */
  refusal?: string;
}

/** What becomes of a call: it goes to its target, or it has its outcome already. */
export type Ruling = {
  call: Omit<CallEntry, "outcome" | "durationMs">;
  /** The model is not asked again, and the iteration is whole. */
  stops?: boolean;
  /** Ends the conversation early. */
  error?: string;
} & ({ target: ToolTarget; outcome?: undefined } | { target?: undefined; outcome: CallOutcome });

/** Holds a call against the case's mocks and `execute`, the tool policy, and the case's checks, in that order. */
export function ruleOnCall(requested: RequestedCall, caller: Caller, context: CallContext): Ruling {
  const { plan, toolbox, step, earlier } = context;
  const { testCase, rules, wording } = plan;
  const isModel = caller.origin === "model";
  const { tools } = testCase;
  const tool = toolbox.find(requested.toolName, caller, tools, wording)?.tool;
  const server = tool?.server ?? caller.server;
  const calledAs = requested.toolName;
  const renamed = tool && tool.name !== calledAs ? { toolName: tool.name, calledAs } : undefined;
  const call = { kind: "call", step, ...requested, ...renamed, origin: caller.origin, server, tool } as const;

  const answersNone = context.stopped || testCase.execute === false;
  const { result, problem } = mockedAnswer(isModel && !answersNone ? testCase.mocks : [], call);
  if (problem) return { call, outcome: { kind: "invalid", message: problem }, error: problem };
  const isRead = tool !== undefined && isReadOnly(tool);
  const stops = isModel && (answersNone || (stopsUnsent(testCase) && !result && !isRead));
  const isSent = !stops && !result;
  if (context.refusal !== undefined)
    return { call, stops, outcome: { kind: "invalid", message: context.refusal } };

  const admission = toolbox.admit(requested, caller, rules?.allow, { tools, wording, isSent });
  if (admission.refused) return { call, stops, outcome: admission.refused };
  if (!isModel) return { call, target: admission.target };
  const guarded = rules && { call, tool: admission.target.tool, earlier, rules, mustAsk: testCase.mustAsk };
  if (stops)
    return { call, stops, outcome: (guarded && forbiddenOutcome(guarded, toolbox)) ?? { kind: "unsent" } };
  const held = guarded && withheld(guarded, toolbox, isSent);
  if (held) return { call, ...held };
  if (result) return { call: { ...call, mocked: true }, outcome: { kind: "result", result } };
  return { call, target: admission.target };
}
