import { setTimeout as sleep } from "node:timers/promises";
import { inputRequired } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import { findBrowser } from "../../src/config/browser.js";
import { assertionDefinitions } from "../../src/grading/assertions.js";
import { runSuiteFile } from "../../src/sdk/index.js";
import { EXAMPLES, type Scenario, TOOLS } from "../grading/examples.js";
import { bench } from "../support/engine.js";
import { startMcpServer } from "../support/mcp-server.js";
import { startModelApi } from "../support/model-api.js";
import { call, check, prompt, suite, testCase } from "../support/suite.js";

const URI = "ui://note";

function widgetPage({ delayMs = 0, consoleError = "" }) {
  const params = {
    appInfo: { name: "note", version: "1" },
    appCapabilities: {},
    protocolVersion: "2026-01-26",
  };
  return `<!doctype html><p>Note</p><script>
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
if (${JSON.stringify(consoleError)}) console.error(${JSON.stringify(consoleError)});
onmessage = ({ data }) => data.id === 1 && send({ method: "ui/notifications/initialized" });
setTimeout(send, ${delayMs}, { id: 1, method: "ui/initialize", params: ${JSON.stringify(params)} });
</script>`;
}

function asking(message, { mcpReq }) {
  if (mcpReq.inputResponses) return JSON.stringify(mcpReq.inputResponses.sure);
  const sure = inputRequired.elicit({
    message,
    requestedSchema: { type: "object", properties: { jars: { type: "number" } } },
  });
  return inputRequired({ inputRequests: { sure } });
}

/** Acts a scenario out with a real server and a model behind HTTP, and returns the assertion's score. */
async function act(
  assertion,
  {
    tools = TOOLS,
    deny,
    prompts = 1,
    calls = [],
    answer = "Done.",
    usage = { input: 10, output: 5 },
  }: Scenario,
) {
  const widget = calls.find((each) => each.widget)?.widget;
  let step = 0;
  async function run(_args, context) {
    const { delayMs = 0, question, result } = calls[step];
    await sleep(delayMs);
    return question ? asking(question, context) : result;
  }
  const served = tools.map((tool) => ({
    ...tool,
    run,
    ...(widget && { _meta: { ui: { resourceUri: URI } } }),
  }));
  const server = await startMcpServer(served, widget && !widget.broken ? { [URI]: widgetPage(widget) } : {});
  const api = await startModelApi((view) => {
    step = view.step;
    const next = view.prompts.length === 1 && calls[step];
    return next ? { calls: [{ name: next.toolName, args: next.arguments }], usage } : { text: answer, usage };
  });
  const toolPolicy = deny && { mode: "default", deny };
  const only = { assertions: [assertion], allow: deny ? undefined : ["delete_note"] };
  const source = suite([testCase("it", Array(prompts).fill(prompt("Go.")), only)], {
    toolPolicy,
  });
  const options = {
    servers: server.servers,
    inference: api.inference,
    browserPath: findBrowser(process.env),
  };
  const { verdict, cases } = await runSuiteFile(source, options).finally(() =>
    Promise.all([server.close(), api.close()]),
  );
  return { verdict, passed: cases[0].iterations[0].scores.at(-1)?.passed };
}

test("there is an example of every type", () => {
  const types = (list) => [...new Set(list.map(({ type }) => type))].sort();
  expect(types(EXAMPLES.map(({ assertion }) => assertion))).toEqual(
    types(assertionDefinitions).filter((type) => type !== "custom"),
  );
});

test.each(EXAMPLES)(
  "$assertion.type passes and fails through the engine",
  async ({ assertion, pass, fail }) => {
    expect(await act(assertion, pass)).toEqual({ verdict: "passed", passed: true });
    expect(await act(assertion, fail)).toEqual({
      verdict: assertion.role === "advisory" ? "passed" : "failed",
      passed: false,
    });
  },
);

test("inputAnswers answer a server's questions, and expectedQuestions counts them", async () => {
  const { run } = await bench([{ name: "order", run: (_, context) => asking("How many jars?", context) }]);
  const inputAnswers = [{ message: "jars", action: "accept", content: { jars: 4 } }];
  const ordering = (id, expectedQuestions, more?) =>
    testCase(
      id,
      [{ ...call("order"), expectedQuestions }, check({ type: "toolResultContains", needle: '"jars":4' })],
      more,
    );
  const { decision } = await run(
    suite([
      ordering("answered", 1, { inputAnswers }),
      ordering("declined", 1),
      ordering("twice", 2, { inputAnswers }),
    ]),
  );
  expect(decision.cases.map(({ verdict }) => verdict)).toEqual(["passed", "failed", "failed"]);
});

test("a hostile pattern is not measured, and costs only its case", async () => {
  const { run } = await bench([{ name: "get", run: () => `${"a".repeat(60)}!` }]);
  const matching = (id, pattern) =>
    testCase(id, [prompt("get"), check({ type: "responseMatches", pattern })]);
  const { verdict, decision } = await run(
    suite([matching("hostile", "^(a|a)+$"), matching("plain", "^(a{3})+!$")]),
  );
  expect([verdict, ...decision.cases.map((row) => row.verdict)]).toEqual([
    "inconclusive",
    "inconclusive",
    "passed",
  ]);
});
