// The clouds' AI SDK providers. They write the requests, and `CloudEndpoint` authorizes them.
import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import type { SdkFactory } from "../sdk-factory.js";

export async function loadAzure(): Promise<SdkFactory> {
  const { createAzure } = await import("@ai-sdk/azure");
  return (settings, model) => createAzure(settings).responses(model);
}

export async function loadVertexGemini(): Promise<SdkFactory> {
  // This entry leaves out Google's sign-in library, which a key does not need.
  const { createVertex } = await import("@ai-sdk/google-vertex/edge");
  return (settings, model) =>
    createVertex({ ...settings, baseURL: `${settings.baseURL}/publishers/google` }).languageModel(model);
}

export async function loadVertexClaude(): Promise<SdkFactory> {
  const { createVertexAnthropic } = await import("@ai-sdk/google-vertex/anthropic");
  return ({ baseURL, apiKey, fetch }, model) =>
    createVertexAnthropic({
      baseURL: `${baseURL}/publishers/anthropic/models`,
      generateAuthToken: async () => apiKey,
      fetch,
    }).languageModel(model);
}

/** Given no tool, the adapter drops the calls and results from a conversation. The real list is ours to write. */
const ANY_TOOL: LanguageModelV3FunctionTool = { type: "function", name: "any", inputSchema: {} };

export async function loadBedrock(): Promise<SdkFactory> {
  const { createAmazonBedrock } = await import("@ai-sdk/amazon-bedrock");
  return (settings, model) => {
    const withoutTool: typeof fetch = (url, init) => {
      const body = String(init?.body);
      // It is the last field.
      return settings.fetch(url, { ...init, body: `${body.slice(0, body.lastIndexOf(',"toolConfig":'))}}` });
    };
    const converse = createAmazonBedrock({ ...settings, fetch: withoutTool }).languageModel(model);
    return { doGenerate: (options) => converse.doGenerate({ ...options, tools: [ANY_TOOL] }) };
  };
}
