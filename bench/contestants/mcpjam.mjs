import { apiKey, baseUrl, input, sumOver } from "./input.mjs";

const { EvalSuite, EvalTest, HostRunner, MCPClientManager } = await import(input.entry);
const { job, atOnce, model, isolation } = input;
// The SDK would print a compatibility warning for each model call.
globalThis.AI_SDK_LOG_WARNINGS = false;

const manager = new MCPClientManager();
await manager.connectToServer("inventory", input.server);
const runner = new HostRunner({
  tools: await manager.getToolsForAiSdk(["inventory"]),
  model: `standin/${model}`,
  apiKey,
  customProviders: {
    standin: { name: "standin", protocol: "anthropic-compatible", baseUrl, modelIds: [model] },
  },
});
const tests = job.cases.map(
  ({ id, prompt, calls, expected }) =>
    new EvalTest({
      name: id,
      async test(executor) {
        const result = await executor.run(prompt);
        return result.hasToolCall(calls.at(-1).name) && result.text.includes(expected);
      },
    }),
);
const options = { iterations: job.iterations, mcpjam: { enabled: false }, ...(isolation && { isolation }) };

async function asSuite() {
  const suite = new EvalSuite();
  for (const test of tests) suite.add(test);
  return (await suite.run(runner, options)).aggregate.successes;
}

/** A suite runs its tests one by one, so more at once takes a loop of the user's own. */
function sideBySide() {
  const concurrency = Math.min(atOnce, job.iterations);
  const run = async (test) => (await test.run(runner, { ...options, concurrency })).successes;
  return sumOver(tests, Math.ceil(atOnce / concurrency), run);
}

const passes = await (atOnce ? sideBySide() : asSuite());
await manager.disconnectAllServers();
console.log(JSON.stringify({ passes }));
