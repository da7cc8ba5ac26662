import { expect, test } from "vitest";
import { bench } from "../support/engine.js";
import { READ_ONLY } from "../support/mcp-server.js";
import { answers, check, prompt, suite, testCase } from "../support/suite.js";

const say = (role: string, text: string) => ({ role, content: { type: "text", text } });
const PROMPTS = {
  count: ({ shelf }) => [
    say("user", "Hi"),
    say("assistant", "Which shelf?"),
    say("user", `look {"shelf":"${shelf}"}`),
  ],
  greet: () => [say("user", "Hi"), say("assistant", "What do you need?")],
  empty: () => [],
};
const start = (promptName: string, args?: object) => ({
  kind: "serverPrompt",
  serverName: "jars",
  promptName,
  arguments: args,
});

async function runSteps(...steps) {
  const { run, server, api } = await bench([
    { name: "look", ...READ_ONLY, run: ({ shelf }) => `jars on ${shelf}` },
  ]);
  Object.assign(server.prompts, PROMPTS);
  const { verdict, cases } = await run(suite([testCase("a", steps)]));
  return { verdict, iteration: cases[0].iterations[0], api };
}

test("a server's prompt starts the conversation, with its roles", async () => {
  const { verdict, iteration, api } = await runSteps(start("count", { shelf: 2 }), answers("jars on 2"));
  expect([verdict, iteration.toolCalls.length]).toEqual(["passed", 1]);
  expect(api.requests[0].body.messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
});

test("the prompt's own words meet no check on results or on the answer", async () => {
  expect(
    (await runSteps(start("count"), check({ type: "toolResultContains", needle: "Which" }))).verdict,
  ).toBe("failed");
  expect((await runSteps(start("greet"), answers("need"))).verdict).toBe("failed");
});

test("one that ends with the assistant leaves the turn to the next step", async () => {
  const { verdict, api } = await runSteps(start("greet"), prompt('look {"shelf":1}'), answers("jars on 1"));
  expect([verdict, api.requests.length]).toEqual(["passed", 2]);
});

test.each([
  ["empty", 'no messages for its prompt "empty"'],
  ["none", 'an error for its prompt "none"'],
])("the prompt %s fails the case before any model call", async (name, words) => {
  const { verdict, iteration, api } = await runSteps(start(name));
  expect([verdict, api.requests.length]).toEqual(["failed", 0]);
  expect(iteration.scores[0].reason).toContain(words);
});
