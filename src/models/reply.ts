import type {
  LanguageModelV3GenerateResult,
  LanguageModelV3ToolCall,
  LanguageModelV3Usage,
} from "@ai-sdk/provider";
import { unmaskText } from "../core/exact-json.js";
import { isObject, type JsonObject, nestsTooDeep, parseObject } from "../core/json.js";
import {
  type Entry,
  type Finish,
  type ModelReply,
  type RequestedCall,
  repliesOf,
  type Usage,
} from "../core/transcript.js";
import { errorIn } from "./causes.js";
import { restoreGuardedKeys } from "./json-quirks.js";
import { claimCallId, type NativePart } from "./prompt.js";
import type { ToolList } from "./tools/list.js";

const RAW_FINISHES: [Finish, RegExp][] = [
  [
    "truncated",
    /^(?:max_tokens|model_context_window_exceeded|length|model_length|max_output_tokens|incomplete)$/i,
  ],
  [
    "blocked",
    /^(?:refusal|content_filter|safety|recitation|prohibited_content|blocklist|spii|model_armor)$/i,
  ],
  ["fault", /^(?:error|insufficient_system_resource|failed|cancelled|queued|in_progress)$/i],
  [
    "badCall",
    /^(?:malformed_(?:function_call|tool_use|model_output)|unexpected_tool_call|schema_enforcement_failed)$/i,
  ],
  ["pause", /^pause_turn$/],
  ["stop", /^(?:stop|stop_sequence|end_turn|eos|eos_token|tool_use|tool_calls|function_call)$/i],
];

function finishNamed(word: unknown): Finish | undefined {
  return RAW_FINISHES.find(([, words]) => words.test(String(word)))?.[0];
}

/** The ending that the provider behind OpenRouter gave, if it is one that OpenRouter may have called normal. */
function upstreamEnding(body: unknown): Pick<ModelReply, "finish" | "rawFinish"> | undefined {
  const [choice] = isObject(body) && Array.isArray(body.choices) ? body.choices : [];
  const word = isObject(choice) ? choice.native_finish_reason : undefined;
  const finish = finishNamed(word);
  return finish && finish !== "stop" ? { finish, rawFinish: String(word) } : undefined;
}

function finishOf(
  { finishReason, response, content, usage }: LanguageModelV3GenerateResult,
  maxOutputTokens: number,
): Pick<ModelReply, "finish" | "rawFinish"> {
  const upstream = upstreamEnding(response?.body);
  if (upstream) return upstream;
  // The Responses API gives a reason only for some endings, and a status for all.
  const { status, incomplete_details: why }: JsonObject = isObject(response?.body) ? response.body : {};
  const rawFinish = [isObject(why) && why.reason, finishReason.raw, status].find(
    (each) => typeof each === "string",
  );
  // Ollama and llama.cpp call a reply completed even when the limit cut it off.
  if (rawFinish === "completed" && (usage.outputTokens.total ?? 0) >= maxOutputTokens) {
    return { finish: "truncated" };
  }
  const named = finishNamed(rawFinish) ?? finishNamed(status);
  // An ending that nobody knows is not graded, unless a gateway simply left the reason out.
  const stopped = rawFinish ? rawFinish === "completed" : content.length > 0;
  // Chat Completions ends a refusal with "stop".
  const finish =
    finishReason.unified === "content-filter" ? "blocked" : (named ?? (stopped ? "stop" : "fault"));
  return rawFinish === undefined ? { finish } : { finish, rawFinish };
}

function usageOf({ inputTokens, outputTokens, raw }: LanguageModelV3Usage): Usage | undefined {
  // Some adapters fill in zeros when the provider said nothing, and no request has no input.
  if (!inputTokens.total || !raw) return undefined;
  const { total: input, cacheRead = 0, cacheWrite = 0 } = inputTokens;
  return { input, output: outputTokens.total ?? 0, cacheRead, cacheWrite };
}

function callOf(
  { toolCallId, toolName, input }: LanguageModelV3ToolCall,
  ids: Set<string>,
  tools: ToolList,
): RequestedCall {
  const written = input && unmaskText(input);
  // Models write nothing at all for a tool without arguments.
  const parsed = parseObject(restoreGuardedKeys(written?.trim() || "{}"));
  const usable = parsed !== undefined && !nestsTooDeep(parsed);
  const call = { id: claimCallId(toolCallId ?? "", ids), ...tools.fromModel(toolName, usable ? parsed : {}) };
  return usable ? call : { ...call, rawArguments: written };
}

/** A provider's answer in our terms, with call ids unlike each other and those in `earlier`. Throws if it is none. */
export function replyOf(
  result: LanguageModelV3GenerateResult,
  earlier: readonly Entry[],
  tools: ToolList,
  durationMs: number,
  maxOutputTokens: number,
): ModelReply {
  if (errorIn(result.response?.body)) throw new Error("Broken off");
  const ids = new Set(repliesOf(earlier).flatMap((reply) => reply.calls.map((call) => call.id)));
  const calls: RequestedCall[] = [];
  const native: NativePart[] = [];
  let text = "";
  for (const part of result.content) {
    const providerOptions = part.providerMetadata;
    if (part.type === "text") text += part.text;
    if (part.type === "text" || part.type === "reasoning") {
      native.push({ type: part.type, text: part.text, providerOptions });
    } else if (part.type === "tool-call" && !part.providerExecuted) {
      calls.push(callOf(part, ids, tools));
      native.push({ type: part.type, providerOptions });
    }
  }
  const usage = usageOf(result.usage);
  const ending = finishOf(result, maxOutputTokens);
  // Google's adapter takes any JSON object for a reply.
  if (ending.finish === "fault" && !result.finishReason.raw && !usage) throw new Error("Not a reply");
  return { text, calls, ...ending, ...(usage && { usage }), durationMs, native };
}

/** A model that chooses to say nothing still spends a token on ending its turn. */
export function isUnwritten(
  { finish, text, calls }: ModelReply,
  { outputTokens }: LanguageModelV3Usage,
): boolean {
  return finish === "stop" && text === "" && calls.length === 0 && !(outputTokens.text ?? outputTokens.total);
}

/** The model is being asked to go on from calls of its own, and not from a prompt. */
export function followsCall(entries: readonly Entry[]): boolean {
  return entries.findLast(({ kind }) => kind === "prompt" || kind === "reply")?.kind === "reply";
}
