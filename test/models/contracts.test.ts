import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { hideGuardedKeys, restoreGuardedKeys, wellFormed } from "../../src/models/json-quirks.js";
import { answered, MODELS, openModel, prompt, textResult, tool } from "./harness.js";

const HOSTED = Object.entries(MODELS).filter(([provider]) => provider !== "ollama");
const error = (status, fields) => ({ status, body: { error: fields } });
const ok = (body) => ({ status: 200, headers: { "retry-after-ms": "1" }, body });
const chat = (choice, message = {}) =>
  ok({
    id: "1",
    choices: [{ index: 0, message: { role: "assistant", content: "so far", ...message }, ...choice }],
    usage: { prompt_tokens: 100, completion_tokens: 5, total_tokens: 105 },
  });
const text = (pattern) => ({ type: "string", pattern });
const withProperties = (properties) => ({ tools: [tool("send", { type: "object", properties })] });

describe("requests", () => {
  test.each([...HOSTED, ["chat", "openai/chat"]])(
    "%s takes the patterns of real servers",
    async (name, id) => {
      const properties = {
        to: z.toJSONSchema(z.email()),
        key: { ...text("^(?!undefined$).+$"), description: "The file" },
        name: text("^[\\p{L} ]+$"),
        year: text("^(?<year>\\d{4})$"),
        password: text("^[a-z[\\]{}]*$"),
        code: text("^(?:[A-Z]\\d\\.\\[)+$"),
      };
      const options = { chatOnly: name === "chat" };
      const { api, ask } = await openModel(id, () => ({ text: "fine" }), withProperties(properties), options);
      expect(await ask()).toHaveProperty("reply");
      const { key, code } = api.requests[0].tools[0].schema.properties;
      const described = { type: "string", description: "The file (pattern: ^(?!undefined$).+$)" };
      expect(key).toEqual(["anthropic", "openrouter"].includes(name) ? properties.key : described);
      expect(code).toEqual(properties.code);
    },
  );

  test.each([MODELS.xai, "openrouter/x-ai/grok-4.3"])(
    "%s can fill in all that a schema allows",
    async (id) => {
      const properties = {
        any: true,
        none: false,
        url: text("^https://"),
        meta: { type: "object" },
        closed: { type: "object", additionalProperties: false },
        tags: { type: "array", items: {}, contains: { const: "a" }, minContains: 2 },
      };
      const { api, ask } = await openModel(id, () => ({ text: "fine" }), withProperties(properties));
      expect(await ask()).toHaveProperty("reply");
      expect(api.requests[0].tools[0].schema.properties).toEqual({
        any: {},
        none: { not: {} },
        url: { type: "string", description: "(pattern: ^https://)" },
        meta: { type: "object", additionalProperties: true },
        closed: properties.closed,
        tags: { type: "array", items: {}, contains: { const: "a" }, description: "(minContains: 2)" },
      });
    },
  );

  test.each(HOSTED)("%s gets a result and a description that end in half an emoji", async (_, id) => {
    const half = "tea 🍵🍵".slice(0, -1);
    const script = ({ step }) => (step === 0 ? { calls: [{ name: "read" }] } : { text: "fine" });
    const { api, ask } = await openModel(id, script, { tools: [{ ...tool("read"), description: half }] });
    const { reply } = await ask();
    expect(await ask([prompt("Hello"), ...answered(reply, textResult(half))])).toHaveProperty("reply");
    const { tools, results } = api.requests[1];
    expect([tools[0].description, results[0].text]).toEqual(["tea 🍵\ufffd", "tea 🍵\ufffd"]);
  });

  test("only lone surrogates are replaced, and hidden keys come back", () => {
    const unit = fc.constantFrom("\\", "ud83c", "\ud83c", "\udf75", '"', ":", "__proto__", "prototype");
    const property = fc.property(fc.string({ unit }), (value) => {
      expect(JSON.parse(wellFormed(JSON.stringify(value)))).toBe(Buffer.from(value).toString());
      const json = JSON.stringify({ [value]: value });
      const hidden = hideGuardedKeys(json);
      expect(Object.entries(JSON.parse(hidden))).toEqual([[expect.not.stringMatching(/^__proto__$/), value]]);
      expect(restoreGuardedKeys(hidden)).toBe(json);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("OpenRouter may not cut a prompt to make it fit", async () => {
    const { api, ask } = await openModel("openrouter/qwen/qwen3-32b", () => ({ text: "fine" }));
    await ask();
    expect(api.requests[0].body.plugins).toEqual([{ id: "context-compression", enabled: false }]);
  });
});

describe("replies", () => {
  test.each(HOSTED)("%s may name __proto__ and prototype in arguments", async (_, id) => {
    const rawArgs = '{"__proto__":{"a":1},"constructor":{"prototype":2}}';
    const { api, ask } = await openModel(id, () => ({ calls: [{ name: "read", rawArgs }] }));
    const { reply } = await ask();
    expect(JSON.stringify(reply.calls[0].arguments)).toBe(rawArgs);
    await ask([prompt("Hello"), ...answered(reply)]);
    expect(JSON.stringify(api.requests[1].body).replaceAll("\\", "")).toContain('{"prototype":2}');
  });

  test.each(["google", "openrouter"])(
    "an empty reply of %s without a token is asked for again",
    async (name) => {
      const replies = [{ usage: { output: 0 } }, { usage: { output: 3 } }];
      const { ask } = await openModel(MODELS[name], () => replies.shift());
      expect(await ask()).toMatchObject({ reply: { text: "", finish: "stop", usage: { output: 3 } } });
    },
  );

  test.each(["google", "openrouter"])(
    "%s may stay silent after a tool's result, and is then graded",
    async (name) => {
      const replies = [{ calls: [{ name: "read" }] }];
      const { api, ask, model } = await openModel(
        MODELS[name],
        () => replies.shift() ?? { usage: { output: 0 } },
      );
      const { reply } = await ask();
      expect(await ask([prompt("Hello"), ...answered(reply)])).toMatchObject({
        reply: { text: "", calls: [] },
      });
      expect(api.requests).toHaveLength(5);
      expect([...model.warnings].join()).toContain("said nothing");
    },
  );

  test("empty replies among server errors are an outage, also after a tool's result", async () => {
    const replies = [{ calls: [{ name: "read" }] }, { status: 503, body: {} }];
    const { ask } = await openModel(MODELS.google, () => replies.shift() ?? { usage: { output: 0 } });
    const { reply } = await ask();
    expect((await ask([prompt("Hello"), ...answered(reply)])).failure?.cause).toBe("unavailable");
  });

  test("a provider that stays empty is down, and each of its calls may be billed", async () => {
    const { ask } = await openModel(MODELS.google, () => ({ usage: { output: 0 } }));
    let unpriced = 0;
    const { failure } = await ask(undefined, { onUnpriced: () => unpriced++ });
    expect(failure).toMatchObject({ cause: "unavailable", message: expect.stringContaining("empty reply") });
    expect(unpriced).toBe(4);
  });

  test.each([
    ["openrouter", chat({ finish_reason: "error", error: { code: 502, message: "Upstream closed" } })],
    ["openrouter", chat({ finish_reason: null, error: { code: 429, message: "Slow down" } })],
    ["xai", ok({ code: "The service is currently unavailable", error: "Timed out" })],
    ["deepseek", ok("\n\n\n")],
    ["anthropic", ok({ type: "error", error: { type: "api_error", message: "Internal" } })],
    ["anthropic", error(409, { type: "conflict_error", message: "Conflict" })],
  ])("a passing fault of %s is retried (%#)", async (provider, first) => {
    const replies = [first, { text: "fine" }];
    const { ask } = await openModel(MODELS[provider], () => replies.shift());
    expect(await ask()).toMatchObject({ reply: { text: "fine" } });
  });

  const call = { id: "c", type: "function", function: { name: "read", arguments: "{}" } };
  test.each([
    ["MALFORMED_FUNCTION_CALL", "stop", {}, "badCall"],
    ["max_output_tokens", "tool_calls", { tool_calls: [call] }, "truncated"],
    [undefined, "never_heard_of", { tool_calls: [call] }, "fault"],
    ["never_heard_of", "stop", {}, "stop"],
  ])("OpenRouter passes on the ending %s as %s", async (native, reason, message, finish) => {
    const reply = chat({ finish_reason: reason, native_finish_reason: native }, message);
    const { ask } = await openModel(MODELS.openrouter, () => reply);
    expect(await ask()).toMatchObject({ reply: { finish } });
  });

  test("a refusal in Chat Completions is blocked, as it is in the other APIs", async () => {
    const reply = chat({ finish_reason: "stop" }, { content: null, refusal: "I cannot help." });
    const { ask } = await openModel("openai/chat", () => reply, {}, { chatOnly: true });
    expect(await ask()).toMatchObject({ reply: { finish: "blocked" } });
  });
});

test.each([
  ["openrouter", 403, "Key limit exceeded (total limit).", "billing", "raise the limit"],
  ["openrouter", 429, "Rate limit exceeded: free-models-per-day.", "billing", "Add credit"],
  ["openrouter", 403, "Request blocked by a guardrail", "other", "guardrail"],
  [
    "mistral",
    400,
    "Invalid tool schema: {'description': 'Fails on insufficient balance'}",
    "other",
    "schema",
  ],
  ["mistral", 400, "Invalid model: mistral-tiny", "unknownModel", "is not retired"],
  ["ollama", 404, "model 'qwen3:8b' not found", "unknownModel", "ollama pull qwen3:8b"],
  ["deepseek", 400, "Model Not Exist", "unknownModel", "is not retired"],
  ["anthropic", 400, "max_tokens: 90000 > 64000, which is the maximum", "other", "--max-output-tokens"],
  [
    "anthropic",
    400,
    "At least one of the image dimensions exceed max allowed size",
    "other",
    "in a tool result",
  ],
])("%s answers %i %j: %s, not retried", async (provider, status, message, cause, advice) => {
  const { api, ask } = await openModel(MODELS[provider], () => error(status, { message }));
  expect(await ask()).toMatchObject({ failure: { cause, message: expect.stringContaining(advice) } });
  expect(api.requests).toHaveLength(1);
});
