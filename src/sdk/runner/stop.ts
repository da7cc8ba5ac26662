import { resultOf } from "../../core/outcome-text.js";
import type { Entry } from "../../core/transcript.js";
import { usageOf } from "../conversation/entries.js";
import type { TokenUsage } from "../types.js";

interface StepCall {
  toolCallId: string;
  toolName: string;
  input: unknown;
}

/** One reply of the model and its calls, as the AI SDK names them. */
export interface ModelStep {
  text: string;
  finishReason: string;
  usage: Partial<TokenUsage>;
  toolCalls: readonly StepCall[];
  toolResults: readonly (StepCall & { output: unknown })[];
}

/** Declared as a method, so that the AI SDK's own conditions fit too. */
export type StopCondition = { stop(state: { steps: ModelStep[] }): boolean | PromiseLike<boolean> }["stop"];

/** For `stopWhen`: the model has replied this often. */
export function stepCountIs(count: number): StopCondition {
  return ({ steps }) => steps.length >= count;
}

/** For `stopWhen`: the latest reply called this tool. */
export function hasToolCall(toolName: string): StopCondition {
  return ({ steps }) => steps.at(-1)?.toolCalls.some((call) => call.toolName === toolName) ?? false;
}

export function stepsOf(entries: readonly Entry[]): ModelStep[] {
  const steps: ModelStep[] = [];
  let toolResults: ModelStep["toolResults"][number][] = [];
  for (const entry of entries) {
    if (entry.kind === "call") {
      const { id: toolCallId, toolName, arguments: input, outcome } = entry;
      toolResults.push({ toolCallId, toolName, input, output: resultOf(outcome) });
    } else if (entry.kind === "reply") {
      toolResults = [];
      const toolCalls = entry.calls.map(({ id, toolName, arguments: input }) => ({
        toolCallId: id,
        toolName,
        input,
      }));
      const finishReason = toolCalls.length > 0 ? "tool-calls" : "stop";
      steps.push({ text: entry.text, finishReason, usage: usageOf([entry]), toolCalls, toolResults });
    }
  }
  return steps;
}
