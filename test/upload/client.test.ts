import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { HubClient } from "../../src/cloud/client.js";
import { assembleRunSet } from "../../src/report/assemble.js";
import {
  createEvalRunReporter,
  EvalReportingError,
  EvalSuite,
  PromptResult,
  reportEvalResults,
  reportEvalResultsSafely,
  uploadEvalArtifact,
} from "../../src/sdk/index.js";
import { project } from "../cli/harness.js";
import { before, cloudIn, listen } from "../cloud/support.js";
import { realReport, SOURCE } from "../hub/seed.js";
import { evalTest, HAIKU, mockOf, provider, runnerOf, warnings } from "../sdk/support.js";
import { command, ROOT, workspace } from "../support/command.js";
import { startHub, type TestHub } from "../support/hub.js";
import { fail, fixture, fixturePath, INGEST, P, pass, stored } from "./support.js";

let hub: TestHub;
beforeAll(async () => {
  hub = await startHub();
});
afterAll(() => hub.close());
beforeEach(() => {
  const env = {
    MCPJAM_API_KEY: hub.apiKey,
    MCPJAM_BASE_URL: hub.url,
    MCPJAM_API_URL: "",
    MCPJAM_PROJECT: "",
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
});

const latest = async () => stored(hub, (await hub.api.get(`${P}/eval-runs`)).items[0].id);
const once = (mcpjam = {}) => evalTest().run(mockOf({}), { iterations: 1, mcpjam });

test("a suite uploads by itself, with CI metadata, scores, cost and a redacted trace", async () => {
  await provider();
  const secret = "pantry-3f9a8b7c6d5e";
  const env = {
    PANTRY_TOKEN: secret,
    MCPJAM_CI_AUTODETECT: "",
    GITHUB_ACTIONS: "true",
    GITHUB_SHA: "abc",
    GITHUB_REF_NAME: "main",
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const suite = new EvalSuite({ name: "Echoes", mcpjam: { ci: { branch: "given" } } });
  const echoes = async (executor) => (await executor.run(`echo {"text":"${secret}"}`)).text === secret;
  suite.add(evalTest({ id: "c_echo", name: "echoes", test: echoes }));
  suite.add(evalTest({ expectedToolCalls: [{ toolName: "echo" }] }));
  await suite.run(runnerOf(), { iterations: 2 });

  const { run, items, traceOf } = await latest();
  expect(warnings).toEqual([]);
  expect(run).toMatchObject({
    result: "failed",
    commitSha: "abc",
    branch: "given",
    models: [HAIKU],
    scoreIntegrity: "valid",
  });
  expect(run.costUsd).toBeGreaterThan(0);
  expect(items.map(({ result }) => result)).toEqual(["passed", "passed", "failed", "failed"]);
  expect(items[0].testCaseId).toBe("c_echo");
  expect(items[2].scores).toContainEqual(expect.objectContaining({ reason: "Missing: echo." }));
  expect(await traceOf(0)).toMatchObject([
    { kind: "prompt" },
    { kind: "reply" },
    { kind: "call", arguments: { text: "[REDACTED]" } },
    { kind: "reply", text: "[REDACTED]" },
  ]);
});

test("an outage is uploaded as one, and excused only where the library excuses it", async () => {
  await evalTest().run(mockOf({}, {}, {}, {}, "Down"), { iterations: 5, minCompletionRate: 0.8 });
  expect((await latest()).run).toMatchObject({
    result: "passed",
    summary: { passed: 4, failed: 0, unmeasured: 1 },
  });
  const mcpjam = { passCriteria: { minimumPassRate: 50 } };
  await evalTest().run(mockOf({}, "Down"), { iterations: 2, mcpjam });
  expect((await latest()).run.result).toBe("passed");
  await evalTest().run(mockOf({}, "Down"), { iterations: 2, mcpjam, minCompletionRate: 1 });
  expect((await latest()).run.result).toBe(null);
  await evalTest().run(mockOf({}, "Down"), { iterations: 2 });
  expect((await latest()).run).toMatchObject({
    result: null,
    summary: { passed: 1, failed: 0, unmeasured: 1 },
  });
});

test("a tool's error fails the uploaded iteration, unless failOnToolError is false", async () => {
  await provider();
  const runner = runnerOf({ tools: { echo: { execute: () => Promise.reject(new Error("No")) } } });
  const tolerant = evalTest({ test: async (executor) => Boolean(await executor.run("echo {}")) });
  await tolerant.run(runner, { iterations: 1 });
  expect(JSON.stringify((await latest()).items)).toContain("The tool echo gave an error");
  await tolerant.run(runner, { iterations: 1, mcpjam: { failOnToolError: false } });
  expect((await latest()).run.result).toBe("passed");
});

test("nothing is sent when it is turned off, without a key, or without an address", async () => {
  const sent = vi.spyOn(HubClient.prototype, "send");
  await once({ enabled: false });
  vi.stubEnv("MCPJAM_BASE_URL", "");
  await once();
  await once();
  vi.stubEnv("MCPJAM_API_KEY", "");
  await once({ baseUrl: hub.url });
  expect(sent).not.toHaveBeenCalled();
  sent.mockRestore();
  expect(warnings).toEqual([expect.stringContaining("no address")]);
});

test("the manual calls send nothing either when they are turned off", async () => {
  const { id } = (await latest()).run;
  const off = { suiteName: "Off", enabled: false };
  const outputs = [
    await reportEvalResults({ ...off, results: [pass()] }),
    await uploadEvalArtifact({ ...off, artifact: "", format: "custom", customParser: () => [pass()] }),
    await createEvalRunReporter({ ...off, results: [pass()] }).finalize(),
  ];
  for (const output of outputs)
    expect(output).toMatchObject({ runId: "", result: "inconclusive", summary: { passed: 1 } });
  expect((await latest()).run.id).toBe(id);
});

test("a misspelt upload option, or a fraction for a percentage, is refused before anything runs", async () => {
  await expect(once({ enable: false })).rejects.toThrow(/"enable" is not known.*enabled/);
  const passCriteria = { minimumPassRate: 0.9 };
  expect(() => new EvalSuite({ mcpjam: { passCriteria } })).toThrow("not a fraction");
  const input = { suiteName: "Rates", results: [pass(), fail()] };
  await expect(reportEvalResults({ ...input, passCriteria })).rejects.toThrow("not a fraction");
  expect((await reportEvalResults({ ...input, passCriteria: { minimumPassRate: 50 } })).result).toBe(
    "passed",
  );
});

test("what the hub would drop stays in the process", async () => {
  const bodies: string[] = [];
  const { url: baseUrl } = await before(hub.url, async ({ body }) => void bodies.push(body));
  const result = pass("kept", {
    metadata: { session: "private", size: 1n },
    trace: { messages: [{ role: "user", content: "Hi" }], raw: "private" },
  });
  const input = { suiteName: "Dropped", baseUrl, serverReplayConfigs: [{ url: "private" }] };
  const { runId } = await reportEvalResults({ ...input, results: [result] });
  expect(bodies.join()).toContain("kept");
  expect(bodies.join()).not.toContain("private");
  expect(await (await stored(hub, runId)).traceOf(0)).toMatchObject([{ text: "Hi" }]);
});

test("a failure whose message no request could hold still counts", async () => {
  const results = [fail("wordy", { error: "no ".repeat(6_000_000) })];
  expect((await reportEvalResults({ suiteName: "Wordy", results })).result).toBe("failed");
});

test("a prompt's own result says which tool failed it", async () => {
  await provider();
  const runner = runnerOf({ tools: { echo: { execute: () => Promise.reject(new Error("No")) } } });
  expect((await runner.run("echo {}")).toEvalResult({ passed: true })).toMatchObject({
    passed: false,
    error: expect.stringContaining("The tool echo gave an error"),
  });
});

test("a hub that hangs is a warning, and the next run waits less for it", async () => {
  const { url: baseUrl } = await listen(() => new Promise(() => {}));
  expect((await once({ baseUrl })).successes).toBe(1);
  await once({ baseUrl });
  expect(warnings).toEqual([
    expect.stringContaining("within 4000 ms"),
    expect.stringContaining("within 1000 ms"),
  ]);
});

test("a refusal throws only where that was asked for", async () => {
  const input = { suiteName: "S", results: [pass()], apiKey: "sk_unknown_key" };
  const error = await reportEvalResults(input).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(EvalReportingError);
  expect(error).toMatchObject({ statusCode: 401, attemptCount: 1, isBillingLimitReached: false });
  await expect(once({ apiKey: input.apiKey, strict: true })).rejects.toThrow(EvalReportingError);
  await expect(reportEvalResultsSafely({ ...input, strict: true })).rejects.toThrow("API key");
  expect(await reportEvalResultsSafely(input)).toBeNull();
  expect(await createEvalRunReporter(input).finalize()).toMatchObject({
    runId: "",
    status: "failed",
    summary: { passed: 1 },
  });
  expect(warnings).toHaveLength(2);
  await expect(reportEvalResults({ suiteName: "S", results: [] })).rejects.toThrow("no results");
  await expect(
    reportEvalResults({ suiteName: "S", results: [pass(), pass("p", { passed: "false" })] }),
  ).rejects.toThrow("Result 2 is not valid: passed");
});

test("a reporter sends in batches, and a reply that is lost doubles nothing", async () => {
  const answered = new Set();
  const flaky = await before(hub.url, async ({ path, body }, forward) => {
    if (answered.has(path + body)) return undefined;
    answered.add(path + body);
    return forward().then(() => "drop");
  });
  const reporter = createEvalRunReporter({ suiteName: "Batches", baseUrl: flaky.url, strict: true });
  await Promise.all(Array.from({ length: 200 }, (_, at) => reporter.record(pass(`case ${at}`))));
  expect(reporter.getBufferedCount()).toBe(0);
  reporter.addFromPrompt(PromptResult.from({ prompt: "Hi", text: "Hello" }));
  await reporter.recordFromPrompts([PromptResult.from({ prompt: "Hi" })], {
    caseTitle: "turns",
    passed: false,
  });
  reporter.addFromPrompt(PromptResult.error("Down", 0, "Hi"));
  const run = await once({ enabled: false });
  reporter.addFromRun(run, { casePrefix: "again" });
  reporter.addFromSuiteRun(new Map([["says hello", run]]));
  expect((await reporter.finalize()).summary).toMatchObject({ passed: 203, failed: 1, unmeasured: 1 });
  expect(() => reporter.add(pass())).toThrow("finalized");
});

test("a reporter that falls short of what it announced gives no pass", async () => {
  const reporter = createEvalRunReporter({ suiteName: "Short", results: [pass()] });
  await reporter.flush();
  reporter.setExpectedIterations(2);
  expect(await reporter.finalize()).toMatchObject({
    result: "inconclusive",
    reason: expect.stringContaining("1 result"),
  });
});

test("an earlier pass is not handed back for new results", async () => {
  const head = { suiteName: "Same id", externalRunId: "7" };
  await reportEvalResults({ ...head, results: [pass("a")] });
  await expect(reportEvalResults({ ...head, results: [fail("a")] })).rejects.toMatchObject({
    statusCode: 409,
  });
});

test("artifacts upload from code, and the example runs against the built package", async () => {
  const jest = { suiteName: "Jest", artifact: fixture("jest/results.json") };
  expect((await uploadEvalArtifact({ ...jest, format: "jest-json" })).summary).toMatchObject({
    passed: 4,
    failed: 1,
    unmeasured: 3,
  });
  expect((await uploadEvalArtifact({ ...jest, format: "custom", customParser: () => [pass()] })).result).toBe(
    "passed",
  );
  const args = [join(ROOT, "examples/upload/report.mjs"), fixturePath("pytest/junit.xml")];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: hub.env });
  expect(stdout).toBe("passed: 1 of 2\npassed: 3 of 3\nfailed: 4 of 7\n");
});

test("the command uploads a runner's file, which gates then read", async () => {
  const green = '<testsuite><testcase name="a"/><testcase name="b"><skipped/></testcase></testsuite>';
  const cwd = workspace({ "green.xml": green, "cut.xml": "<testsuite>\n<testcase" });
  const cloud = cloudIn(cwd, hub.env, [hub.apiKey]);
  const [passing, failing, cut] = await Promise.all([
    cloud.ok("eval upload green.xml --commit-sha abc"),
    cloud.ok(["eval", "upload", fixturePath("pytest/junit.xml")]),
    cloud.exits(2, "eval upload cut.xml"),
  ]);
  expect(passing.json().uploads[0].run).toMatchObject({
    result: "passed",
    commitSha: "abc",
    summary: { unmeasured: 1 },
  });
  expect(cut.error().message).toContain("cut.xml, line 2");
  const [waited, junit] = await Promise.all([
    cloud.exits(0, `eval wait --run ${passing.json().runId} --out waited.json`),
    cloud.exits(1, `eval wait --run ${failing.json().runId} --reporter junit-xml`),
    cloud.exits(1, `eval wait --run ${passing.json().runId} --run ${failing.json().runId} --out both.json`),
    cloud.exits(0, `eval gate --run ${passing.json().runId} --min-pass-rate-percent 100`),
    cloud.exits(1, `eval gate --run ${failing.json().runId}`),
  ]);
  expect(waited.json().decisionSummary.diagnostics.items).toMatchObject([
    { status: "skipped", nextAction: expect.stringContaining("Enable the test") },
  ]);
  expect(junit.stdout).toContain("<failure");
  expect(JSON.parse(readFileSync(join(cwd, "waited.json"), "utf8"))).toMatchObject({
    passed: true,
    kind: "eval-run",
  });
  expect(JSON.parse(readFileSync(join(cwd, "both.json"), "utf8"))).toMatchObject({
    verdict: "failed",
    runs: [{}, {}],
  });
  expect((await command(["gate", "waited.json"], { cwd })).code).toBe(0);
});

test("a local report is stored once with its own decision, and leaves the hosted file alone", async () => {
  const report = await realReport();
  const hosted = `${SOURCE}\n`;
  const { suite } = await hub.api.post(`${P}/eval-suites/from-file`, { source: hosted });
  const other = structuredClone(report);
  other.metadata.suite.id = "s_other";
  const cloud = cloudIn(
    workspace({ "run.json": report, "set.json": assembleRunSet([report, other], [], 1) }),
    hub.env,
  );
  const { runId } = (await cloud.ok("eval upload run.json")).json();
  const { run, path, traceOf } = await stored(hub, runId);
  expect(run).toMatchObject({
    suiteId: suite.id,
    result: "failed",
    verdictSummary: report.metadata.decision,
  });
  expect(await hub.api.get(`${path}/report?transcripts=true`)).toEqual(report);
  expect(await traceOf(0)).toEqual(report.metadata.cases[0].iterations[0].transcript);
  expect((await hub.api.get(`${P}/eval-suites/${suite.id}/source`)).source).toBe(hosted);
  expect((await cloud.ok("eval upload set.json")).json().uploads).toMatchObject([
    { runId, reused: true },
    { reused: false },
  ]);

  const edited = await hub.api.send("POST", `${INGEST}/local-report`, {
    report: { ...report, verdict: "passed" },
  });
  expect(edited).toMatchObject({
    status: 400,
    body: { message: expect.stringContaining("edited or damaged") },
  });
});

test("a stored run is sent without its transcripts, until they are asked for", async () => {
  const { run } = await project();
  await run("test fail.yaml");
  const { runId, storedRun } = (await run("cloud eval upload last", hub.env)).json();
  const sent = async () =>
    JSON.stringify(await hub.api.get(`${P}/eval-runs/${runId}/report?transcripts=true`));
  expect(await sent()).not.toContain('"transcript"');
  const again = await run(`cloud eval upload ${storedRun.id} --transcripts --format human`, hub.env);
  expect(again.stdout).toMatch(
    new RegExp(`Sent run ${storedRun.id} of .* UTC, with its transcripts.\nThe hub had`),
  );
  expect((await sent()).match(/"transcript"/g)).toHaveLength(2);
  expect((await run("cloud eval upload fail.yaml --transcripts", hub.env)).error().message).toContain(
    "is for a stored run",
  );
});

test("upload and the lists say that a report was scripted and partial", async () => {
  const report = await realReport();
  report.metadata.suite.id = "s_scripted";
  report.run.inference = "scripted";
  report.metadata.selection.skipped.push({ caseId: "other", title: "Other", reason: "notSelected" });
  const cloud = cloudIn(workspace({ "run.json": report }), hub.env);
  const [upload, ...lists] = [
    await cloud.ok("eval upload run.json --format human"),
    await cloud.ok("eval list --format human"),
    await cloud.ok("eval runs --suite s_scripted --format human"),
  ];
  for (const { stdout } of [upload, ...lists]) expect(stdout).toContain("failed (partial, scripted)");
  expect(upload.stdout).toMatch(/2 of 4 iterations passed.*No real model was measured/s);
});

test("the lists name a suite that has no file, and count no open run as failed", async () => {
  const cloud = cloudIn(workspace({ "junit.xml": '<testsuite><testcase name="a"/></testsuite>' }), hub.env);
  await cloud.ok("eval upload junit.xml --suite-name Shelves");
  expect((await cloud.ok("eval runs --limit 1 --format human")).stdout).toMatch(/^Shelves +1 +run_/m);
  await hub.api.post(`${INGEST}/runs/start`, { suiteName: "Shelves", externalRunId: "open" });
  expect((await cloud.ok("eval list --format human")).stdout).toMatch(/Shelves .* 1\/1, 1 with no verdict/);
});

test("an iteration of a local report has its own cost, and in one of 0.1.0 a share of its case's", async () => {
  const costsOf = async (report) => {
    const { runId } = await hub.api.post(`${INGEST}/local-report`, { report });
    return (await stored(hub, runId)).items.map(({ cost }) => cost.usd);
  };
  const used = (inputTokens, outputTokens) => ({
    provider: "openai",
    model: "own",
    usage: { inputTokens, outputTokens, totalTokens: 100 },
  });
  const { report } = await evalTest().run(mockOf(used(100, 0), used(0, 100)), {
    iterations: 2,
    prices: { "openai/own": { input: 10_000, output: 30_000 } },
    mcpjam: { enabled: false },
  });
  expect(await costsOf(report)).toEqual([1, 3]);
  const released = JSON.parse(readFileSync(join(ROOT, "test/released/reports/failed.json"), "utf8"));
  const total = (await costsOf(released)).reduce((sum, usd) => sum + usd, 0);
  expect(total).toBeCloseTo(released.run.cost.usd, 9);
});
