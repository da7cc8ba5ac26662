import { expect, test } from "vitest";
import { runSuiteFile, SuiteFileRunError } from "../../src/sdk/index.js";
import { bench } from "../support/engine.js";
import { startMcpServer } from "../support/mcp-server.js";
import { call, called, check, prompt, suite, testCase } from "../support/suite.js";

const good = testCase("good", [prompt("get"), called("get")]);
const provenance = { provenance: { sourceHash: "a", sourceFormat: "promptfoo", reportHash: "b" } };
const imported = (status, more = {}) =>
  testCase(status, [prompt("get"), called("get")], { import: { status, note: "n" }, ...more });
const importing = (...cases) => suite([good, ...cases], {}, provenance);
const approve = (caseId, reason = "Reviewed") => ({ importApprovals: [{ caseId, reason }] });
const withCase = (steps, more?) => suite([good, testCase("late", steps, more)]);
const expectsGet = check({ type: "toolCalledWith", toolName: "get", args: { args: {} } });
const plain = suite([good]);

test.each([
  ["an invalid file", "cases: []", {}, "SUITE_FILE_INVALID usage", /line 1/],
  ["a misspelt option", plain, { maxCost: 1 }, "OPTIONS_INVALID usage", /Did you mean "maxCostUsd"/],
  ["a limit of zero", plain, { concurrency: 0 }, "OPTIONS_INVALID usage", /options\.concurrency/],
  ["two schedules", plain, { concurrency: 2, parallel: 2 }, "OPTIONS_INVALID usage", /give one/],
  [
    "a restart beside others",
    plain,
    { parallel: 2, restartServer: true },
    "OPTIONS_INVALID usage",
    /Restarting/,
  ],
  [
    "a budget with no price",
    plain,
    { maxCostUsd: 1, models: ["openai/unheard-of"] },
    "OPTIONS_INVALID usage",
    /--prices/,
  ],
  ["an unknown case", plain, { caseIds: ["goood"] }, "CASE_SELECTION_INVALID usage", /Did you mean "good"/],
  ["a case named twice", plain, { caseIds: ["good", "good"] }, "CASE_SELECTION_INVALID usage", /twice/],
  ["no case", plain, { caseIds: [] }, "CASE_SELECTION_INVALID usage", /empty/],
  [
    "a disabled case",
    withCase([prompt("x")], { disabled: true }),
    { caseIds: ["late"] },
    "CASE_SELECTION_INVALID usage",
    /disabled/,
  ],
  [
    "only disabled cases",
    suite([{ ...good, disabled: true }]),
    {},
    "CASE_SELECTION_INVALID usage",
    /Every case/,
  ],
  ["a blank prompt", withCase([prompt(" ")]), {}, "CASE_INVALID usage", /blank prompt/],
  [
    "a case where nothing happens",
    withCase([called("get")]),
    {},
    "CASE_INVALID usage",
    /no prompt or toolCall/,
  ],
  [
    "a negative test that expects a call",
    withCase([prompt("x"), expectsGet], { isNegativeTest: true }),
    {},
    "CASE_INVALID usage",
    /negative/,
  ],
  [
    "a negative test that makes a call",
    withCase([call("get")], { isNegativeTest: true }),
    {},
    "CASE_INVALID usage",
    /negative/,
  ],
  [
    "a call to another server",
    withCase([call("get", {}, "jar")]),
    {},
    "CASE_INVALID usage",
    /Did you mean "jars"/,
  ],
  [
    "a script",
    suite([good], { scripts: { runSetup: "touch x" } }),
    {},
    "CODE_GRADING_UNSUPPORTED unsupported",
    /scripts\.runSetup/,
  ],
  [
    "a code evaluator",
    suite([good], { codeEvaluators: [{ id: "e", fileName: "e.sh", script: "true" }] }),
    {},
    "CODE_GRADING_UNSUPPORTED unsupported",
    /codeEvaluators\[0\]/,
  ],
  [
    "a grading network",
    suite([good], { grading: { network: "web" } }),
    {},
    "CODE_GRADING_UNSUPPORTED unsupported",
    /grading\.network/,
  ],
  [
    "only an environment",
    suite([good], {}, { target: { environment: "prod" } }),
    {},
    "TARGET_UNSUPPORTED usage",
    /target\.servers/,
  ],
  [
    "a repeated server",
    suite([good], {}, { target: { servers: [{ name: "jars" }, { name: " jars" }] } }),
    {},
    "TARGET_UNSUPPORTED usage",
    /twice/,
  ],
  ["an unknown host", plain, { hostTemplateId: "clod" }, "HOST_TEMPLATE_UNKNOWN usage", /claude-code/],
  [
    "a contradicting provider",
    suite([good], { provider: "openai" }),
    {},
    "INFERENCE_CONFLICT usage",
    /contradicts/,
  ],
  ["an unsupported provider", suite([good], { model: "acme/gpt" }), {}, "MODEL_UNSUPPORTED usage", /acme/],
  ["no binding", plain, { servers: {} }, "SERVER_BINDING_MISSING setup", /"jars"/],
  [
    "a binding for another name",
    plain,
    { servers: { jar: { config: { command: "x" } } } },
    "SERVER_BINDING_INVALID usage",
    /"jars"/,
  ],
  [
    "a config that is not wrapped",
    plain,
    { servers: { jars: { command: "x" } } },
    "SERVER_BINDING_INVALID usage",
    /config/,
  ],
  ["no key", plain, { inference: {} }, "CREDENTIALS_MISSING credentials", /ANTHROPIC_API_KEY/],
  [
    "no key for the judge",
    suite([good], { judge: { model: "mcpjam/openai/gpt-5" } }),
    {},
    "CREDENTIALS_MISSING credentials",
    /OPENAI_API_KEY/,
  ],
  [
    "a denied tool that is not there",
    suite([good], { toolPolicy: { mode: "default", deny: ["gett"] } }),
    {},
    "TOOL_POLICY_INVALID policy",
    /"get"/,
  ],
  [
    "a widget with no browser",
    withCase([call("get"), check({ type: "widgetRendered" })]),
    {},
    "BROWSER_UNAVAILABLE setup",
    /install/i,
  ],
  ["a signal that has fired", plain, { signal: AbortSignal.abort() }, "CANCELLED cancelled", /cancelled/],
])("%s is refused before any call", async (_, source, options, expected, message) => {
  const { run, api, server } = await bench([{ name: "get" }]);
  const error = await run(source, options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SuiteFileRunError);
  expect(`${error.code} ${error.category}`).toBe(expected);
  expect(error.message).toMatch(message);
  expect([...api.requests, ...server.calls]).toEqual([]);
});

test.each([
  ["approval_required", importing(imported("approximated")), {}],
  ["unsupported_case", importing(imported("unsupported")), approve("unsupported")],
  ["unresolved_case", importing(imported("unresolved")), {}],
  ["approval_not_required", importing(imported("exact")), approve("exact")],
  ["approval_case_not_imported", importing(), approve("good")],
  ["approval_case_unknown", importing(), approve("ghost")],
  [
    "approval_case_disabled",
    importing(imported("approximated", { disabled: true })),
    approve("approximated"),
  ],
  [
    "approval_case_not_selected",
    importing(imported("approximated")),
    { ...approve("approximated"), caseIds: ["good"] },
  ],
  ["invalid_approval_reason", importing(imported("approximated")), approve("approximated", "  ")],
  [
    "duplicate_approval",
    importing(imported("approximated")),
    { importApprovals: Array(2).fill({ caseId: "approximated", reason: "r" }) },
  ],
  [
    "tool_not_in_snapshot",
    importing({ ...imported("exact"), assertions: [{ type: "firstToolWas", toolName: "fetch" }] }),
    {},
  ],
])("an import is refused: %s", async (reason, source, options) => {
  const { run, api } = await bench([{ name: "get" }]);
  await expect(run(source, options)).rejects.toMatchObject({
    code: "IMPORT_INELIGIBLE",
    category: "import",
    details: { problems: [{ reason }] },
  });
  expect(api.requests).toEqual([]);
});

test("exact and approved imports run, and the approval is local evidence", async () => {
  const { run } = await bench([{ name: "get" }]);
  const source = importing(
    imported("exact"),
    imported("approximated"),
    imported("unsupported", { disabled: true }),
  );
  const { verdict, cases, skippedCases } = await run(source, approve("approximated", " Reviewed "));
  expect(verdict).toBe("passed");
  expect(cases.map((each) => each.import)).toEqual([
    undefined,
    { status: "exact" },
    {
      status: "approximated",
      approval: { reason: "Reviewed", approvedAt: expect.stringMatching(/Z$/), actor: "local-invocation" },
    },
  ]);
  expect(skippedCases).toEqual([{ caseId: "unsupported", reason: "disabled" }]);
});

test("the problems of all cases are listed at once", async () => {
  const source = suite([testCase("a", [prompt("")]), testCase("b", [called("get")])]);
  const error = await runSuiteFile(source, { servers: {} }).catch((thrown) => thrown);
  expect(error.details.problems.map(({ caseId }) => caseId)).toEqual(["a", "b"]);
});

test("two servers may not share a tool name", async () => {
  const { run, options } = await bench([{ name: "get" }]);
  const other = await startMcpServer([{ name: "get" }]);
  const source = suite([good], {}, { target: { servers: [{ name: "jars" }, { name: "tins" }] } });
  const refused = run(source, { servers: { ...options.servers, tins: other.servers.jars } });
  await expect(refused).rejects.toMatchObject({
    code: "TOOL_NAME_CONFLICT",
    message: expect.stringContaining('"jars" and "tins"'),
  });
  await other.close();
});
