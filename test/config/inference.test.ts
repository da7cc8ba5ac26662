import { expect, test } from "vitest";
import { inferenceFromEnv } from "../../src/config/inference.js";

test("keys are trimmed, and a blank one gives way to the next variable", () => {
  const env = {
    OPENAI_API_KEY: " a\n",
    XAI_API_KEY: " ",
    GOOGLE_GENERATIVE_AI_API_KEY: "",
    GEMINI_API_KEY: "b",
  };
  expect(inferenceFromEnv(env)).toEqual({
    clouds: expect.anything(),
    providerKeys: { openai: "a", google: "b" },
    baseUrls: {},
    headers: {},
  });
});

test("each provider has a base URL of its own", () => {
  const env = { ANTHROPIC_BASE_URL: "http://a", OLLAMA_BASE_URL: " http://o/v1 ", XAI_BASE_URL: "" };
  expect(inferenceFromEnv(env).baseUrls).toEqual({ anthropic: "http://a", ollama: "http://o/v1" });
});

test.each([
  ["http://g", "http://g/v1beta"],
  ["http://g/gate/v1beta/", "http://g/gate/v1beta"],
])("Google's own variables are read (%s)", (address, url) => {
  expect(inferenceFromEnv({ GOOGLE_API_KEY: "k", GOOGLE_GEMINI_BASE_URL: address })).toMatchObject({
    providerKeys: { google: "k" },
    baseUrls: { google: url },
  });
});

test("a list of headers wins over a variable for one, and a key over a token", () => {
  const env = {
    OPENAI_ORG_ID: "org-1",
    OPENAI_PROJECT_ID: "proj_1",
    OPENAI_CUSTOM_HEADERS: "OpenAI-Project: proj_2\r\n\nX-Route : http://a:1",
    ANTHROPIC_API_KEY: "key",
    ANTHROPIC_AUTH_TOKEN: "token",
    ANTHROPIC_WORKSPACE_ID: "wrkspc_1",
  };
  expect(inferenceFromEnv(env).headers).toEqual({
    openai: { "openai-organization": "org-1", "openai-project": "proj_2", "x-route": "http://a:1" },
    anthropic: { "anthropic-workspace-id": "wrkspc_1" },
  });
});
