import { inspect } from "node:util";
import { toJson } from "../../core/exact-json.js";
import type { JsonObject } from "../../core/json.js";
import { redactor } from "../secrets.js";
import type {
  EvalResultInput,
  EvalTraceSpan,
  EvalWidgetSnapshot,
  LatencyBreakdown,
  Message,
  ResultOverrides,
  TokenUsage,
  ToolCall,
} from "../types.js";
import { resultOfTurns } from "../upload/prompt-results.js";
import { TURN, type Turn } from "./prompt-facts.js";
import { traceOf } from "./turn.js";

export interface PromptResultData {
  [TURN]?: Turn;
  prompt?: string;
  text?: string;
  messages?: Message[];
  toolCalls?: ToolCall[];
  usage?: TokenUsage;
  latency?: LatencyBreakdown;
  error?: string;
  provider?: string;
  model?: string;
  widgetSnapshots?: EvalWidgetSnapshot[];
  spans?: EvalTraceSpan[];
}

/**
 * One prompt and what came of it. Its getters give what really happened, so that a test sees what the model saw.
 * Its error, and all that it prints or serialises, is redacted.
 */
export class PromptResult {
  readonly #data: PromptResultData;

  constructor(data: PromptResultData) {
    this.#data = data;
  }

  static from(data: PromptResultData): PromptResult {
    return new PromptResult(data);
  }

  static error(
    error: string,
    latency: LatencyBreakdown | number = 0,
    prompt = "",
    source: Pick<PromptResultData, "provider" | "model"> = {},
  ): PromptResult {
    const whole = typeof latency === "number" ? { e2eMs: latency, llmMs: 0, mcpMs: 0 } : latency;
    return new PromptResult({ ...source, error, prompt, latency: whole });
  }

  get [TURN](): Turn | undefined {
    return this.#data[TURN];
  }

  get prompt(): string {
    return this.#data.prompt ?? "";
  }

  /** The text of the model's last reply. */
  get text(): string {
    return this.#data.text ?? "";
  }

  getPrompt(): string {
    return this.prompt;
  }

  /** This turn's messages, without its context. */
  getMessages(): Message[] {
    return [...(this.#data.messages ?? [])];
  }

  getUserMessages(): Message[] {
    return this.#messagesBy("user");
  }

  getAssistantMessages(): Message[] {
    return this.#messagesBy("assistant");
  }

  getToolMessages(): Message[] {
    return this.#messagesBy("tool");
  }

  /** All that the model asked for, also a call to a tool that does not exist. */
  getToolCalls(): ToolCall[] {
    return [...(this.#data.toolCalls ?? [])];
  }

  toolsCalled(): string[] {
    return this.getToolCalls().map(({ toolName }) => toolName);
  }

  hasToolCall(toolName: string): boolean {
    return this.toolsCalled().includes(toolName);
  }

  /** Of the first call to the tool. */
  getToolArguments(toolName: string): JsonObject | undefined {
    return this.getToolCalls().find((call) => call.toolName === toolName)?.arguments;
  }

  /** The conversation did not reach its end. A tool's own error does not count. */
  hasError(): boolean {
    return this.#data.error !== undefined;
  }

  getError(): string | undefined {
    return this.#data.error && redactor.text(this.#data.error);
  }

  getLatency(): LatencyBreakdown {
    return { e2eMs: 0, llmMs: 0, mcpMs: 0, ...this.#data.latency };
  }

  e2eLatencyMs(): number {
    return this.getLatency().e2eMs;
  }

  llmLatencyMs(): number {
    return this.getLatency().llmMs;
  }

  mcpLatencyMs(): number {
    return this.getLatency().mcpMs;
  }

  getUsage(): TokenUsage {
    return { inputTokens: 0, outputTokens: 0, totalTokens: 0, ...this.#data.usage };
  }

  totalTokens(): number {
    return this.getUsage().totalTokens;
  }

  inputTokens(): number {
    return this.getUsage().inputTokens;
  }

  outputTokens(): number {
    return this.getUsage().outputTokens;
  }

  getProvider(): string | undefined {
    return this.#data.provider;
  }

  getModel(): string | undefined {
    return this.#data.model;
  }

  getSpans(): EvalTraceSpan[] {
    return [...(this.#data.spans ?? [])];
  }

  /** The HTML of each called tool's widget, if the runner has an `mcpClientManager`. */
  getWidgetSnapshots(): EvalWidgetSnapshot[] {
    return [...(this.#data.widgetSnapshots ?? [])];
  }

  formatTrace(): string {
    return toJson(traceOf([this]).messages, 2);
  }

  /** Plain, redacted data. It never says `passed` of a result with an error, nor by default with a tool error. */
  toEvalResult(overrides: ResultOverrides = {}): EvalResultInput {
    const { tokens, trace: _entries, ...rest } = resultOfTurns([this], overrides);
    return {
      ...redactor.value({ widgetSnapshots: this.getWidgetSnapshots(), ...rest }),
      tokens,
      trace: overrides.trace === undefined ? traceOf([this]) : redactor.value(overrides.trace),
    };
  }

  toJSON(): PromptResultData {
    const { prompt, text, toolCalls, error, provider, model } = this.#data;
    return {
      ...redactor.value({ prompt, text, toolCalls, error, provider, model }),
      ...traceOf([this]),
      usage: this.getUsage(),
      latency: this.getLatency(),
    };
  }

  [inspect.custom](): PromptResultData {
    return this.toJSON();
  }

  #messagesBy(role: string): Message[] {
    return this.getMessages().filter((message) => message.role === role);
  }
}
