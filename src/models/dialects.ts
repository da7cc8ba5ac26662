import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import type { CloudId } from "../core/cloud-variables.js";
import { isObject, type JsonObject } from "../core/json.js";
import { loadAzure, loadBedrock, loadVertexClaude, loadVertexGemini } from "./clouds/factories.js";
import { isClaudeOnVertex } from "./clouds/settings.js";
import { bedrockEffort, EFFORT_RULES, type EffortRule, geminiEffort } from "./efforts.js";
import type { ProviderId, Route } from "./route.js";
import type { SdkFactory } from "./sdk-factory.js";
import type { OfferedTool } from "./tools/list.js";
import { ollamaSchema } from "./tools/ollama-schema.js";
import { COMBINATORS, type SchemaRules } from "./tools/schema.js";

// On 2027-01-02 the requests were compared with the types of @anthropic-ai/sdk 1.25.0, openai 6.49.0 (DeepSeek's
// too), @google/genai 2.32.0, @mistralai/mistralai 2.7.0 and @openrouter/sdk 1.3.19; xAI's with none. They differ
// in this: Anthropic gets an authored `temperature`; OpenAI gets earlier replies without `type`, `status` and
// `annotations`; Mistral gets no `index` or `prefix`; OpenRouter gets a tool result's `name`; DeepSeek gets its
// `reasoning_content`.

/** What is particular to one API. Its messages and replies are the AI SDK's business; its tool list is ours. */
export interface Dialect {
  load(): Promise<SdkFactory>;
  /** The request's `tools` field. */
  tools(offered: readonly OfferedTool[]): unknown;
  /** That field's name, if it is another. */
  toolsField?: string;
  schema: SchemaRules;
  effort?: EffortRule | undefined;
  mostTools?: number;
  /** The media types that a tool result may hold. */
  images?: readonly string[];
  /** A tool result has an error flag of its own. */
  flagsErrors?: boolean;
  /** A tool result may not be blank. */
  needsResultText?: boolean;
  /** What a call id must match. */
  callId?: RegExp;
  /** A prompt may not follow a tool result directly. */
  needsReplyBeforePrompt?: boolean;
  /** A reply that called tools must come back with reasoning, if only an empty one. */
  needsReasoning?: boolean;
  /** Caching is opt-in, by marks in the prompt. */
  cacheMarks?: boolean;
  /** Fields that steer requests with one prefix to the same automatic cache. */
  cacheFields?(key: string): JsonObject;
  options?(maxOutputTokens: number): Partial<LanguageModelV3CallOptions>;
  /** Fills in what other servers of this API leave out of a reply, and the SDK insists on. */
  fillIn?(reply: JsonObject): void;
  /** Text without which a reply needs no `fillIn`, and is not parsed twice. */
  fillInIf?: RegExp;
}

const IMAGES = ["image/png", "image/jpeg", "image/webp", "image/gif"];
const GEMINI_IMAGES = IMAGES.slice(0, 3);
const ANTHROPIC_SCHEMA: SchemaRules = { barredAtRoot: COMBINATORS, argumentName: /^[\w.-]{1,64}$/ };
const OPENAI_SCHEMA: SchemaRules = {
  barredAtRoot: [...COMBINATORS, "enum", "const", "not"],
  arraysNeedItems: true,
  plainPatterns: true,
};
const XAI_SCHEMA: SchemaRules = { ...OPENAI_SCHEMA, enforced: true };

function chatTools(offered: readonly OfferedTool[], extra?: JsonObject): unknown {
  return offered.map(({ name, description, schema }) => ({
    type: "function",
    function: { name, description, parameters: schema, ...extra },
  }));
}

function responsesTools(offered: readonly OfferedTool[], extra?: JsonObject): unknown {
  return offered.map(({ schema, ...tool }) => ({ type: "function", ...tool, parameters: schema, ...extra }));
}

const CHAT = { tools: chatTools, schema: OPENAI_SCHEMA };

/** Chat Completions as servers other than OpenAI's speak it. Some ignore `max_completion_tokens`. */
export const COMPATIBLE_CHAT: Dialect = {
  ...CHAT,
  async load(): Promise<SdkFactory> {
    const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
    return (settings, model) => createOpenAICompatible({ ...settings, name: "gateway" }).chatModel(model);
  },
  effort: EFFORT_RULES.gateway,
};

/** For OpenAI's models behind a gateway that has no Responses API. */
export const OPENAI_CHAT: Dialect = {
  ...CHAT,
  async load(): Promise<SdkFactory> {
    const { createOpenAI } = await import("@ai-sdk/openai");
    return (settings, model) => createOpenAI(settings).chat(model);
  },
  tools: (offered) => chatTools(offered, { strict: false }),
  effort: EFFORT_RULES.openaiChat,
  mostTools: 128,
  options: (maxCompletionTokens) => ({
    maxOutputTokens: undefined,
    providerOptions: { openai: { maxCompletionTokens } },
  }),
};

export const DIALECTS: Record<Exclude<ProviderId, CloudId>, Dialect> = {
  anthropic: {
    async load(): Promise<SdkFactory> {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      return (settings, model) => createAnthropic(settings).languageModel(model);
    },
    // The last tool has a mark of its own, so that setups which differ in their system prompt share the tools.
    tools: (offered) =>
      offered.map(({ name, description, schema }, index) => ({
        name,
        description,
        input_schema: schema,
        cache_control: index === offered.length - 1 ? { type: "ephemeral" } : undefined,
      })),
    schema: ANTHROPIC_SCHEMA,
    images: IMAGES,
    flagsErrors: true,
    effort: EFFORT_RULES.anthropic,
    cacheMarks: true,
    // Ollama writes an empty reply as null.
    fillInIf: /"content":\s*null/,
    fillIn(reply): void {
      if (reply.content === null) reply.content = [];
    },
  },
  openai: {
    async load(): Promise<SdkFactory> {
      const { createOpenAI } = await import("@ai-sdk/openai");
      return (settings, model) => createOpenAI(settings).responses(model);
    },
    // Left out, `strict` is turned on, and the model then invents values for optional arguments.
    tools: (offered) => responsesTools(offered, { strict: false }),
    schema: OPENAI_SCHEMA,
    mostTools: 128,
    images: IMAGES,
    cacheFields: (key) => ({ prompt_cache_key: key }),
    effort: EFFORT_RULES.openai,
    options: () => ({ providerOptions: { openai: { store: false } } }),
    // A call's `id` is optional, and llama.cpp gives only `call_id`.
    fillInIf: /"function_call"/,
    fillIn({ output }): void {
      for (const item of Array.isArray(output) ? output : []) {
        if (isObject(item) && item.type === "function_call") item.id ??= item.call_id;
      }
    },
  },
  google: {
    async load(): Promise<SdkFactory> {
      const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
      return (settings, model) => createGoogleGenerativeAI(settings).languageModel(model);
    },
    // `parameters` takes a subset of OpenAPI, which has no room for `pattern`, `$ref` or `const`.
    tools: (offered) => [
      {
        functionDeclarations: offered.map(({ schema, ...tool }) => ({
          ...tool,
          parametersJsonSchema: schema,
        })),
      },
    ],
    schema: { barredAtRoot: [], arraysNeedItems: true, plainPatterns: true },
    mostTools: 512,
  },
  deepseek: {
    ...CHAT,
    async load(): Promise<SdkFactory> {
      const { createDeepSeek } = await import("@ai-sdk/deepseek");
      return (settings, model) => createDeepSeek(settings).languageModel(model);
    },
    mostTools: 128,
    needsReasoning: true,
    effort: EFFORT_RULES.deepseek,
  },
  mistral: {
    ...CHAT,
    async load(): Promise<SdkFactory> {
      const { createMistral } = await import("@ai-sdk/mistral");
      return (settings, model) => createMistral(settings).languageModel(model);
    },
    mostTools: 128,
    callId: /^[a-zA-Z0-9]{9}$/,
    needsReplyBeforePrompt: true,
    effort: EFFORT_RULES.mistral,
    cacheFields: (key) => ({ prompt_cache_key: key }),
  },
  openrouter: {
    ...CHAT,
    async load(): Promise<SdkFactory> {
      const { createOpenRouter } = await import("@openrouter/ai-sdk-provider");
      return (settings, model) => createOpenRouter(settings).chat(model);
    },
    effort: EFFORT_RULES.openrouter,
    // For a model with a small context, OpenRouter would drop the middle of a long prompt and not say so.
    options: () => ({
      providerOptions: { openrouter: { plugins: [{ id: "context-compression", enabled: false }] } },
    }),
  },
  xai: {
    async load(): Promise<SdkFactory> {
      const { createXai } = await import("@ai-sdk/xai");
      return (settings, model) => createXai(settings).responses(model);
    },
    tools: responsesTools,
    schema: XAI_SCHEMA,
    mostTools: 200,
    effort: EFFORT_RULES.xai,
    images: IMAGES.slice(0, 2),
    cacheFields: (key) => ({ prompt_cache_key: key }),
    options: () => ({ providerOptions: { xai: { store: false } } }),
  },
  ollama: {
    ...CHAT,
    async load(): Promise<SdkFactory> {
      const { askOllama } = await import("./ollama.js");
      return (settings, model) => ({ doGenerate: (options) => askOllama(settings, model, options) });
    },
    tools: (offered) => chatTools(offered.map((tool) => ({ ...tool, schema: ollamaSchema(tool.schema) }))),
    effort: EFFORT_RULES.ollama,
  },
};

const AZURE: Dialect = {
  ...DIALECTS.openai,
  load: loadAzure,
  effort: EFFORT_RULES.azure,
  options: () => ({ providerOptions: { azure: { store: false } } }),
};

function gemini(adapter: "google" | "vertex", model: string): Dialect {
  return {
    ...DIALECTS.google,
    ...(adapter === "vertex" && { load: loadVertexGemini }),
    ...(/gemini-[3-9]/.test(model) && { images: GEMINI_IMAGES }),
    effort: geminiEffort(adapter, model),
  };
}

/** Bedrock's Converse API hands a request on to the model, whose maker's rules then apply. */
function converse(model: string): Dialect {
  const isClaude = model.includes("anthropic.");
  // The older ones refuse a cache point.
  const cacheMarks = isClaude && !/claude-(?:v2|instant|3-(?:haiku|sonnet|opus|5-sonnet))/.test(model);
  return {
    load: loadBedrock,
    toolsField: "toolConfig",
    tools: (offered) => ({
      tools: [
        ...offered.map(({ name, description, schema }) => ({
          toolSpec: { name, description: description || undefined, inputSchema: { json: schema } },
        })),
        ...(cacheMarks ? [{ cachePoint: { type: "default" } }] : []),
      ],
    }),
    // An ARN does not show its model, so the rules of both apply.
    schema: isClaude ? ANTHROPIC_SCHEMA : { ...ANTHROPIC_SCHEMA, ...OPENAI_SCHEMA },
    ...((isClaude || /amazon\.nova-(?!micro)/.test(model)) && { images: IMAGES }),
    ...(model.includes("mistral.") && { callId: DIALECTS.mistral.callId }),
    needsResultText: true,
    needsReplyBeforePrompt: !isClaude,
    cacheMarks,
    effort: bedrockEffort(model),
  };
}

export function dialectOf(route: Route): Dialect {
  const { provider, apiModel } = route;
  if (provider === "azure") return AZURE;
  if (provider === "bedrock") return converse(apiModel);
  if (isClaudeOnVertex(route)) return { ...DIALECTS.anthropic, load: loadVertexClaude };
  if (provider === "google" || provider === "vertex") return gemini(provider, apiModel);
  const dialect = DIALECTS[provider];
  if (provider !== "openrouter") return dialect;
  // OpenRouter hands a request on to the model's maker, whose rules then apply.
  if (/^~?anthropic\//.test(apiModel))
    return { ...dialect, schema: ANTHROPIC_SCHEMA, images: IMAGES, cacheMarks: true };
  if (/^~?x-ai\//.test(apiModel)) return { ...dialect, schema: XAI_SCHEMA };
  if (/^mistral(?:ai)?\//.test(apiModel)) {
    const { callId, needsReplyBeforePrompt } = DIALECTS.mistral;
    return { ...dialect, callId, needsReplyBeforePrompt };
  }
  return dialect;
}
