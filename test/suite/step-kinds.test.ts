import { describe, expect, onTestFinished, test } from "vitest";
import { ONE_PROMPT } from "../../src/grading/step-traits.js";
import { runSuiteFile } from "../../src/sdk/index.js";
import { loadSuite } from "../../src/suite/load.js";
import { traitsOf } from "../../src/suite/steps/step.js";
import { obedient } from "../support/engine.js";
import { startMcpServer } from "../support/mcp-server.js";
import { startModelApi } from "../support/model-api.js";
import { check, prompt, suite, testCase } from "../support/suite.js";

const URI = "ui://jars/shelf";
const read = (uri = URI, serverName = "jars") => ({ kind: "readResource", serverName, uri });
const holds = (needle: string) => check({ type: "toolResultContains", needle });

async function start() {
  const [server, api] = await Promise.all([
    startMcpServer([], { [URI]: "plum jam" }),
    startModelApi(obedient),
  ]);
  onTestFinished(async () => void (await Promise.all([server.close(), api.close()])));
  const run = (cases, options = {}) =>
    runSuiteFile(suite(cases), { servers: server.servers, inference: api.inference, ...options });
  return { server, run };
}

const outcomes = ({ cases }) => cases.map(({ iterations }) => iterations[0].taskVerdict);

describe("a readResource step", () => {
  test("is validated", () => {
    const { findings } = loadSuite(suite([testCase("a", [read("")])]));
    expect(findings.map(({ pointer }) => pointer)).toEqual(["cases[0].steps[0].uri"]);
  });

  test("is refused at plan time for a server that the suite lacks", async () => {
    const { run } = await start();
    await expect(run([testCase("a", [read(URI, "jar")])])).rejects.toThrow('Did you mean "jars"?');
  });

  test("is performed and graded by its traits", async () => {
    const { run } = await start();
    const result = await run([
      testCase("holds", [read(), holds("plum")]),
      testCase("lacks", [read(), holds("pear")]),
      testCase("scene", [read(), prompt("Hi!"), holds("plum")]),
      testCase("refused", [read("ui://jars/none"), check({ type: "noToolErrors" })]),
    ]);
    expect(outcomes(result)).toEqual(["passed", "failed", "failed", "failed"]);
    expect(JSON.stringify(result.cases[2])).toContain(
      "A readResource step before a prompt only sets the scene",
    );
  });

  test("is not measured when the server is gone", async () => {
    const { server, run } = await start();
    const result = await run([testCase("a", [read(), holds("plum")])], { beforeEach: () => server.close() });
    expect(JSON.stringify(result.cases[0])).toContain("The request resources/read got no answer.");
    expect(result.verdict).toBe("inconclusive");
  });
});

test("a conversation outside a suite has the traits of a prompt step", () => {
  expect([traitsOf({ id: "a", kind: "prompt", prompt: "Hi!" })]).toEqual(ONE_PROMPT);
});
