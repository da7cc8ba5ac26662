// Ollama's own chat API. Its OpenAI and Anthropic routes silently drop whatever does not fit the context, and only
// this one can be told not to.
import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Content,
  LanguageModelV3GenerateResult,
  LanguageModelV3Message,
} from "@ai-sdk/provider";
import * as z from "zod";
import { fromJson, toJson } from "../core/exact-json.js";
import type { JsonObject } from "../core/json.js";
import type { SdkSettings } from "./sdk-factory.js";

const callSchema = z.object({
  id: z.string().default(""),
  function: z.object({ name: z.string(), arguments: z.unknown().optional() }),
});

const replySchema = z.object({
  message: z.object({
    content: z.string(),
    thinking: z.string().optional(),
    tool_calls: z.array(callSchema).default([]),
  }),
  done: z.boolean(),
  done_reason: z.string().optional(),
  prompt_eval_count: z.number().optional(),
  eval_count: z.number().optional(),
});

type Reply = z.infer<typeof replySchema>;

const FEWEST_TOKENS_OF_CALL = 8;

function wireMessages({ role, content }: LanguageModelV3Message): JsonObject[] {
  if (role === "system") return [{ role, content }];
  const results: JsonObject[] = [];
  const message = { role, content: "", thinking: "", tool_calls: [] as JsonObject[] };
  for (const part of content) {
    if (part.type === "text") message.content += part.text;
    else if (part.type === "reasoning") message.thinking += part.text;
    else if (part.type === "tool-call") {
      message.tool_calls.push({
        id: part.toolCallId,
        function: { name: part.toolName, arguments: part.input },
      });
    } else if (part.type === "tool-result" && "value" in part.output) {
      results.push({
        role,
        tool_call_id: part.toolCallId,
        tool_name: part.toolName,
        content: part.output.value,
      });
    }
  }
  return role === "tool" ? results : [message];
}

function endingOf({ message, done, done_reason, eval_count = 0 }: Reply): string | undefined {
  // Ollama stops a model that keeps repeating one token, and sends what it has as not done.
  if (!done) return "error";
  // It also swallows a call that it cannot parse or whose tool does not exist, leaving only the token count.
  const isEmpty = message.content.trim() === "" && message.tool_calls.length === 0;
  const lostCall = done_reason === "stop" && isEmpty && eval_count >= FEWEST_TOKENS_OF_CALL;
  return lostCall ? "malformed_function_call" : done_reason;
}

function resultOf(reply: Reply): LanguageModelV3GenerateResult {
  const { content: text, thinking, tool_calls } = reply.message;
  const content: LanguageModelV3Content[] = thinking ? [{ type: "reasoning", text: thinking }] : [];
  content.push({ type: "text", text });
  for (const { id, function: call } of tool_calls) {
    const input = toJson(call.arguments ?? {});
    content.push({ type: "tool-call", toolCallId: id, toolName: call.name, input });
  }
  return {
    content,
    finishReason: { unified: "other", raw: endingOf(reply) },
    usage: {
      inputTokens: { total: reply.prompt_eval_count, noCache: undefined, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: reply.eval_count, text: undefined, reasoning: undefined },
      raw: {},
    },
    warnings: [],
  };
}

export async function askOllama(
  { baseURL, apiKey, fetch: send }: SdkSettings,
  model: string,
  { prompt, temperature, maxOutputTokens, providerOptions }: LanguageModelV3CallOptions,
): Promise<LanguageModelV3GenerateResult> {
  const response = await send(`${baseURL.replace(/\/v1$/, "")}/api/chat`, {
    headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
    body: toJson({
      model,
      messages: prompt.flatMap(wireMessages),
      stream: false,
      truncate: false,
      shift: false,
      think: providerOptions?.ollama?.think,
      options: { temperature, num_predict: maxOutputTokens },
    }),
  });
  return resultOf(replySchema.parse(fromJson(await response.text())));
}
