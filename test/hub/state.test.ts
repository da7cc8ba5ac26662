import { expect, test } from "vitest";
import { prompt, suite, testCase } from "../support/suite.js";
import { ended, hubFor, launch, outcomes, SOON, startBackends } from "./worker-support.js";

const put = (id: string) => [{ tool: "put", arguments: { id } }];

test("a hosted run sets up, verifies and tears down, also when it is cancelled, and runs no command", async () => {
  const backends = await startBackends();
  const { api } = await hubFor(backends);
  const steps = { setup: put("up"), verify: [{ tool: "get", result: "lost" }], teardown: put("down") };
  const source = suite([testCase("a", [prompt("Hello")], steps)]);
  const path = await launch(api, source);
  await ended(api, path);
  expect([await outcomes(api, path), backends.written()]).toEqual([["failed"], ["up", "down"]]);

  const { arrived } = backends.hold("model 0 Hello");
  const second = await launch(api, source);
  await arrived;
  await api.post(`${second}/cancel`);
  await expect.poll(backends.written, SOON).toEqual(["up", "down", "up", "down"]);

  const withCommand = suite([testCase("a", [prompt("Hello")], { setup: [{ run: "true" }] })]);
  await expect(launch(api, withCommand)).rejects.toThrow("A hub never runs a suite's own code");
});

test("a judge that is asked for later gets the values that the iteration saved", async () => {
  const backends = await startBackends();
  const { api } = await hubFor(backends);
  const path = await launch(
    api,
    `schemaVersion: 3
target: { servers: [{ name: jars }] }
defaults: { model: anthropic/claude-haiku-4.5, iterations: 1 }
cases:
  - { setup: [{ tool: put, save: { word: "" } }], prompt: Hello, calls: [], expectedOutput: "It was {{word}}." }`,
  );
  await ended(api, path);
  await api.post(`${path}/judge`, {});
  await expect
    .poll(() => JSON.stringify(backends.model.requests.at(-1).body), SOON)
    .toContain("It was stored.");
});
