import type { ReasoningEffort } from "../../core/reasoning-effort.js";
import type { PromptResult } from "../conversation/prompt-result.js";
import type { MCPClientManager } from "../manager/manager.js";
import type { RunnerTools } from "../manager/types.js";
import type { ModelSource } from "../types.js";
import type { StopCondition } from "./stop.js";

export interface HostRunnerConfig extends ModelSource {
  /**
   * From a manager's `getTools` or `getToolsForAiSdk`, or your own `{ description, inputSchema, execute }` with a
   * JSON, zod or AI SDK schema. A manager's bring their server's instructions, and follow its tool list. A tool
   * that the server adds is offered only if the runner was given all of that server's tools, each with its own
   * `execute`.
   */
  tools: RunnerTools;
  /** Default "You are a helpful assistant." The servers' instructions follow it. */
  systemPrompt?: string;
  /** From 0 to 2. By default, as the provider sets. */
  temperature?: number;
  /** How hard the model reasons. By default, as its provider sets. */
  reasoningEffort?: ReasoningEffort;
  /** Model calls for one prompt. Default 10. */
  maxSteps?: number;
  /** Bounds each reply, reasoning included. Default 8192. */
  maxOutputTokens?: number;
  /** Lets results hold the widgets of the tools that were called. */
  mcpClientManager?: MCPClientManager;
}

export interface PromptOptions {
  /** Earlier turns of the conversation, in order. */
  context?: PromptResult | readonly PromptResult[];
  /** Cancels the prompt, whose result then has an error. */
  abortSignal?: AbortSignal;
  /** Bounds the time in the model and the tools. Default: what is left of the iteration's, or else 120000. */
  timeoutMs?: number;
  /** The same. `stepMs` bounds each model call and tool call. Nothing is streamed, so `chunkMs` has no effect. */
  timeout?: number | { totalMs?: number; stepMs?: number; chunkMs?: number };
  /** Asked after each reply that called tools, such as `stepCountIs(2)` or `hasToolCall("name")`. */
  stopWhen?: StopCondition | readonly StopCondition[];
  /** A call to one of these tools is recorded but not made, and its step is the last. */
  stopAfterToolCall?: string | readonly string[];
}

/** What a test function is given: a `HostRunner`, a mock, or your own. */
export interface HostExecutor {
  run(message: string, options?: PromptOptions): Promise<PromptResult>;
  withOptions(options: Partial<HostRunnerConfig>): HostExecutor;
  getPromptHistory(): PromptResult[];
  resetPromptHistory(): void;
}
