import type { Entry } from "../../core/transcript.js";
import type { Tools } from "../../grading/evidence.js";
import type { EvalTraceSpan, Fault, Message, ModelOfPrompt, TokenUsage, ToolCall } from "../types.js";

/** A conversation as the grader reads it. */
export interface GradedConversation extends Tools {
  entries: readonly Entry[];
  /** Rebuilt from a summary, so it knows nothing of results, times or the tool list. */
  rebuilt?: boolean;
}

/** One prompt and all that followed it, as the engine holds it. Nothing in its entries is redacted. */
export interface Turn extends GradedConversation {
  fault?: Fault;
  /** The fault is that the provider refused the conversation as too long. */
  overflowed?: boolean;
  /** The same for turns that continue one another. */
  conversation?: number;
  route?: ModelOfPrompt;
}

/** The key under which a result that a `HostRunner` made holds its `Turn`. */
export const TURN = Symbol("turn");

/** What grading and uploads read of a `PromptResult`, or of a mock of one. */
export interface PromptFacts {
  readonly [TURN]?: Turn;
  readonly prompt: string;
  readonly text: string;
  getPrompt(): string;
  getMessages(): Message[];
  getToolCalls(): ToolCall[];
  getError(): string | undefined;
  getUsage(): TokenUsage;
  totalTokens(): number;
  inputTokens(): number;
  outputTokens(): number;
  e2eLatencyMs(): number;
  getProvider(): string | undefined;
  getModel(): string | undefined;
  getSpans(): EvalTraceSpan[];
}
