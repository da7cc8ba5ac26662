import { expect, test } from "vitest";
import { baseUrlOf, requireCredentials } from "../../src/models/credentials.js";
import { routeModel } from "../../src/models/routing.js";

test.each([
  ["anthropic/claude-haiku-4.5", undefined, "anthropic", "claude-haiku-4-5", "anthropic/claude-haiku-4.5"],
  ["gpt-5.1", "openai", "openai", "gpt-5.1", "openai/gpt-5.1"],
  ["x-ai/grok-4", "xai", "xai", "grok-4", "xai/grok-4"],
  ["mistralai/small", undefined, "mistral", "small", "mistral/small"],
  ["openrouter/qwen/qwen3", undefined, "openrouter", "qwen/qwen3", "openrouter/qwen/qwen3"],
  ["qwen/qwen3", "openrouter", "openrouter", "qwen/qwen3", "openrouter/qwen/qwen3"],
  ["ollama/hf.co/a/b:Q4", undefined, "ollama", "hf.co/a/b:Q4", "ollama/hf.co/a/b:Q4"],
])("routes %s (%s) without a key", (model, declared, provider, apiModel, effectiveModel) => {
  const route = { declaredModel: model, effectiveModel, rail: "byok", provider, apiModel };
  expect(routeModel(model, declared, {})).toEqual(route);
});

test.each([
  ["mcpjam/openai/gpt-5", undefined, "byok", "INFERENCE_CONFLICT"],
  ["openai/gpt-5", "anthropic", "auto", "INFERENCE_CONFLICT"],
  ["gpt-5", undefined, "auto", "MODEL_UNSUPPORTED"],
  ["openai/", undefined, "auto", "MODEL_UNSUPPORTED"],
  ["cohere/command-a", undefined, "auto", "MODEL_UNSUPPORTED"],
  ["google/gemini-3", undefined, "mcpjam", "MODEL_UNSUPPORTED"],
])("refuses %s (%s, %s)", (model, declared, mode, code) => {
  expect(() => routeModel(model, declared, { mode })).toThrow(
    expect.objectContaining({ code, category: "usage" }),
  );
});

test.each([
  ["vertex/google/gemini-3", "vertex/gemini-3.5-flash"],
  ["gemini/gemini-3", 'write "google/gemini-3"'],
  ["qwen/qwen3", 'write "openrouter/qwen/qwen3"'],
  ["antropic/claude", 'Did you mean "anthropic"?'],
  ["constructor/x", "The providers are anthropic"],
])("%s does not go to OpenRouter for its key being set", (model, advice) => {
  expect(() => routeModel(model, undefined, { providerKeys: { openrouter: "k" } })).toThrow(
    expect.objectContaining({ code: "MODEL_UNSUPPORTED", message: expect.stringContaining(advice) }),
  );
});

test.each([
  ["google/gemini-3", {}, "Set GOOGLE_GENERATIVE_AI_API_KEY"],
  ["openai/gpt-5", { providerKeys: { openai: "  " } }, "Set OPENAI_API_KEY"],
  ["mcpjam/openai/gpt-5", { providerKeys: { openai: "k" } }, 'write the model as "openai/gpt-5"'],
  ["openai/gpt-5", { providerKeys: { openai: "hidden\nhidden" } }, "OPENAI_API_KEY holds a line break"],
  ["ollama/qwen3", { baseUrls: { ollama: "hidden:9" } }, "OLLAMA_BASE_URL is not an http(s) URL"],
])("%s cannot be called with %j", (model, inference, words) => {
  const check = () => requireCredentials(routeModel(model, undefined, inference), inference);
  expect(check).toThrow(words);
  expect(check).toThrow(
    expect.objectContaining({ code: "CREDENTIALS_MISSING", message: expect.not.stringContaining("hidden") }),
  );
});

test("a replay, which sends nothing, keeps the id that was recorded", () => {
  expect(routeModel("qwen/qwen3", undefined, { replayed: true }).effectiveModel).toBe("qwen/qwen3");
});

test("a key may end in a line break, and Ollama needs none", () => {
  const inference = { providerKeys: { openai: "sk-1\n" } };
  for (const model of ["openai/gpt-5", "ollama/qwen3"]) {
    expect(() => requireCredentials(routeModel(model, undefined, inference), inference)).not.toThrow();
  }
});

test.each([
  ["anthropic", "", "/v1"],
  ["anthropic", "/gate/v1/", "/gate/v1"],
  ["openai", "/gate/", "/gate"],
  ["ollama", "/", "/v1"],
  ["ollama", "/api", "/v1"],
  ["ollama", "/v1", "/v1"],
])("the base URL of %s with the path %j", (provider, given, path) => {
  expect(baseUrlOf(provider, { baseUrls: { [provider]: `http://gateway.test${given}` } }).pathname).toBe(
    path,
  );
});
