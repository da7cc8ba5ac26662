import type { JsonObject } from "../../../core/json.js";
import type { ToolAnswer } from "../../../core/server.js";
import { didYouMean } from "../../../core/text.js";
import type { ToolDefinition } from "../../../core/tools.js";
import type { StateEntry, StatePhase } from "../../../core/transcript.js";
import { valuesFrom } from "../../../grading/state-checks.js";
import type { StateStep } from "../../../suite/state-steps.js";
import type { CasePlan } from "../../plan/case-plan.js";
import type { Toolbox, ToolTarget } from "../../setup/toolbox.js";
import type { RunCommand } from "./commands.js";

interface StateCall {
  target: ToolTarget;
  arguments: JsonObject;
  timeoutMs: number;
  seen: boolean;
  owed: boolean;
  isStateStep: true;
}

export interface StateInput {
  plan: Pick<CasePlan, "stateSteps" | "saved" | "row">;
  toolbox: Toolbox;
  currentTools(): Promise<Toolbox>;
  io: { readonly isAhead?: true; call(call: StateCall): Promise<ToolAnswer> };
  /** Absent ahead of the iteration's turn. */
  runCommand?: RunCommand;
  signal: AbortSignal;
}

export function toolOfStep({ catalog, connections }: Toolbox, step: StateStep): ToolDefinition | undefined {
  const isMeant = ({ name, server }: ToolDefinition): boolean =>
    name === step.tool && server === (step.server ?? server);
  return catalog.find(isMeant) ?? connections.flatMap(({ unlisted = [] }) => unlisted).find(isMeant);
}

type Answer = Pick<StateEntry, "server" | "outcome" | "durationMs" | "saved">;

async function callTool(
  input: StateInput,
  step: StateStep,
  args: JsonObject,
  owed: boolean,
): Promise<Answer> {
  // A list that cannot be read now must not keep a teardown from being tried.
  const toolbox = await input.currentTools().catch(() => input.toolbox);
  const { catalog, connections } = toolbox;
  const tool = toolOfStep(toolbox, step);
  const connection = connections.find(({ name }) => name === tool?.server);
  if (!tool || !connection) {
    const names = catalog.map(({ name }) => name);
    const message = `There is no tool named "${step.tool}".${didYouMean(step.tool ?? "", names)}`;
    return { outcome: { kind: "invalid", message }, durationMs: 0 };
  }
  const { name: server, timeoutMs } = connection;
  const { save } = step;
  // What is saved may reach the model, so the scheduler has to guess or know the result.
  const call = { target: { tool, connection }, arguments: args, timeoutMs, seen: save !== undefined, owed };
  const { outcome, durationMs } = await input.io.call({ ...call, isStateStep: true });
  return {
    server,
    outcome,
    durationMs,
    ...(save && { saved: valuesFrom(save, { toolName: tool.name, outcome }) }),
  };
}

/** Makes a step's call, past the tool policy and the mocks, or runs its command. */
export async function performStateStep(
  input: StateInput,
  step: StateStep,
  place: Pick<StateEntry, "step" | "index"> & { phase: StatePhase },
  answer?: string,
): Promise<StateEntry> {
  const { tool: toolName = "run", arguments: args = {}, run, timeout, result, save } = step;
  const entry = { kind: "state", ...place, toolName, arguments: args } as const;
  const owed = place.phase === "teardown";
  if (run === undefined) return { ...entry, ...(await callTool(input, step, args, owed)) };
  if (!input.runCommand) throw new Error(`The command at ${step.pointer} was reached ahead of its turn.`);
  const values = { ...input.plan.row?.values, ...input.plan.saved };
  const isRead = result !== undefined || save !== undefined;
  const signal = owed ? undefined : input.signal;
  const done = { ...entry, ...(await input.runCommand({ run, timeout, values, answer, isRead, signal })) };
  return save ? { ...done, saved: valuesFrom(save, done) } : done;
}
