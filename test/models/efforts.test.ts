import { expect, test } from "vitest";
import { MODELS, openModel } from "./harness.js";

const hello = () => ({ text: "Hello." });

test.each([
  ["anthropic/claude-sonnet-4.6", "low", '"output_config":{"effort":"low"}'],
  [MODELS.openai, "minimal", '"reasoning":{"effort":"minimal"}'],
  ["openai/qwen3", "high", '"reasoning_effort":"high"'],
  [MODELS.google, "low", '"thinkingConfig":{"thinkingLevel":"low"}'],
  ["google/gemini-2.5-flash", "none", '"thinkingConfig":{"thinkingBudget":0}'],
  [MODELS.deepseek, "max", '"reasoning_effort":"max"'],
  [MODELS.deepseek, "none", '"thinking":{"type":"disabled"}'],
  [MODELS.mistral, "high", '"reasoning_effort":"high"'],
  [MODELS.openrouter, "low", '"reasoning":{"effort":"low"}'],
  [MODELS.xai, "low", '"reasoning":{"effort":"low"}'],
  [MODELS.ollama, "none", '"think":false'],
])("%s is told %s", async (model, reasoningEffort, field) => {
  const { api, ask, warnings } = await openModel(model, hello, { reasoningEffort });
  await ask();
  expect(JSON.stringify(api.requests[0]?.body)).toContain(field);
  expect(warnings()).toBe("");
});

test("a level that the API lacks is reported", async () => {
  const { api, ask, warnings } = await openModel(MODELS.mistral, hello, { reasoningEffort: "low" });
  await ask();
  expect(api.requests[0]?.body).not.toHaveProperty("reasoning_effort");
  expect(warnings()).toContain('did not get the reasoning effort "low": its API has only none, high.');
});

test("a model that refuses the effort goes on without it, which is reported", async () => {
  const refusal = {
    status: 400,
    body: { error: { message: "This model does not support the effort parameter." } },
  };
  const script = ({ body }) => (body.output_config ? refusal : hello());
  const { api, ask, warnings } = await openModel(MODELS.anthropic, script, { reasoningEffort: "low" });
  expect([await ask(), await ask()]).toMatchObject([{ reply: hello() }, { reply: hello() }]);
  expect(api.requests).toHaveLength(3);
  expect(warnings()).toContain('refused the reasoning effort "low"');
});
