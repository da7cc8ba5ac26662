import type { JsonObject } from "../../../core/json.js";
import { resultOf, resultText } from "../../../core/outcome-text.js";
import type { ToolAnswer } from "../../../core/server.js";
import { cut, didYouMean } from "../../../core/text.js";
import type { StateEntry, StatePhase } from "../../../core/transcript.js";
import { type Attempt, CANCELLED } from "../../../record/record.js";
import type { StateStep, StateSteps } from "../../../suite/state-steps.js";
import type { Toolbox, ToolTarget } from "../../setup/toolbox.js";

export interface StateInput {
  plan: { stateSteps?: StateSteps };
  toolbox: Toolbox;
  currentTools(): Promise<Toolbox>;
  io: {
    readonly isAhead?: true;
    call(call: {
      target: ToolTarget;
      arguments: JsonObject;
      timeoutMs: number;
      seen: boolean;
      owed: boolean;
    }): Promise<ToolAnswer>;
  };
  signal: AbortSignal;
}

type Progress = Pick<Attempt, "entries" | "interruption" | "earlyEnd" | "cleanUpError">;

function targetOf({ catalog, connections }: Toolbox, step: StateStep): ToolTarget | undefined {
  const tool = catalog.find(({ name, server }) => name === step.tool && server === (step.server ?? server));
  const connection = connections.find(({ name }) => name === tool?.server);
  return tool && connection && { tool, connection };
}

async function send(
  input: StateInput,
  phase: StatePhase,
  index: number,
  step: StateStep,
): Promise<StateEntry> {
  const { tool: toolName, arguments: args = {} } = step;
  const entry = { kind: "state", step: 0, phase, index, toolName, arguments: args } as const;
  const toolbox = await input.currentTools().catch(() => input.toolbox);
  const target = targetOf(toolbox, step);
  if (!target) {
    const names = toolbox.catalog.map(({ name }) => name);
    const message = `There is no tool named "${toolName}".${didYouMean(toolName, names)}`;
    return { ...entry, outcome: { kind: "invalid", message }, durationMs: 0 };
  }
  const { name: server, timeoutMs } = target.connection;
  const call = { target, arguments: args, timeoutMs, seen: false, owed: phase === "teardown" };
  const { outcome, durationMs } = await input.io.call(call);
  return { ...entry, server, outcome, durationMs };
}

function faultOf({ pointer, optional }: StateStep, { toolName, outcome }: StateEntry): string | undefined {
  const result = resultOf(outcome);
  if (!result.isError || (optional && outcome.kind !== "lost")) return undefined;
  return `The call to ${toolName} at ${pointer} failed: ${cut(resultText(result), 1000)}`;
}

/** Runs `converse`, whatever drives it, between a case's set-up and its teardown. */
export async function withStateSteps(
  input: StateInput,
  progress: Progress,
  converse: () => Promise<void>,
): Promise<void> {
  const { stateSteps } = input.plan;
  if (!stateSteps) return converse();
  try {
    for (const [index, step] of stateSteps.setup.entries()) {
      const entry = await send(input, "setup", index, step);
      progress.entries.push(entry);
      const error = faultOf(step, entry);
      if (error === undefined) continue;
      progress.interruption = input.signal.aborted ? CANCELLED : { status: "setup_failed", error };
      progress.earlyEnd = { step: 0 };
      return;
    }
    await converse();
  } finally {
    for (const [index, step] of input.io.isAhead ? [] : stateSteps.teardown.entries()) {
      const entry = await send(input, "teardown", index, step);
      progress.entries.push(entry);
      progress.cleanUpError ??= faultOf(step, entry);
    }
  }
}
