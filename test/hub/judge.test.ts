import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { serveHub } from "../../src/hub/serve.js";
import { runSuiteFile } from "../../src/sdk/index.js";
import { cloudIn } from "../cloud/support.js";
import { workspace } from "../support/command.js";
import { client, silentLog, startHub, type TestHub } from "../support/hub.js";
import { startMcpServer } from "../support/mcp-server.js";
import { type ModelApi, type Script, startModelApi } from "../support/model-api.js";
import { answers, called, prompt, suite, testCase } from "../support/suite.js";
import { seedRun } from "./seed.js";
import { ended as finished, hubFor, launch, P, SOON, startBackends } from "./worker-support.js";

const CASES = [
  testCase("brief", [prompt("Hi!"), answers("Hello")], { expectedOutput: "A short greeting." }),
  testCase("wordy", [prompt("Go on!"), answers("Hello")]),
];
const OFF = suite(CASES, { iterations: 2 });
const ON = suite(CASES, { iterations: 2, judge: { autoRun: false } });
const fair: Script = ({ prompt: text }) => ({
  text: JSON.stringify({ score: text.includes("Go on!") ? 0.4 : 0.9, reason: "It \u001b[31mrambles." }),
});

let hub: TestHub;
let model: ModelApi;
let script: Script;
let report: object;

beforeAll(async () => {
  script = (view) => ({ text: view.prompt === "Hi!" ? "Hello" : "Hello ".repeat(1000) });
  model = await startModelApi((view) => script(view));
  const server = await startMcpServer([]);
  ({ report } = await runSuiteFile(OFF, { servers: server.servers, inference: model.inference }));
  await server.close();
  hub = await startHub(undefined, { env: model.env, runs: 0 });
});
afterAll(() => hub.close().finally(model.close));
beforeEach(() => {
  script = fair;
  model.requests.length = 0;
});

const seed = (more = {}) => seedRun(hub, report, { suiteSource: ON, ...more });
const ask = (run, body = {}) => hub.api.send("POST", `${run.path}/judge`, body);
const outcomeOf = async (run, api = hub.api) => (await api.get(run.path)).judges.goalCompletion;
async function ended(run, api = hub.api) {
  await expect.poll(async () => (await outcomeOf(run, api)).status, SOON).not.toBe("pending");
  return outcomeOf(run, api);
}

test("grades a run without changing it, is metered, and says what had been cut", async () => {
  const { ok, exits } = cloudIn(workspace(), hub.env, [model.key]);
  const run = await seed({ suiteSource: OFF });
  const earlier = await hub.api.get(run.path);
  expect((await exits(1, `eval judge --run ${run.id}`)).error().message).toContain("--enable");
  const { judge } = (await ok(`eval judge --run ${run.id} --enable`)).json();
  expect(judge).toEqual({ runId: run.id, projectId: run.projectId, status: "pending" });

  const outcome = await ended(run);
  expect(outcome).toMatchObject({ status: "completed", threshold: 0.7, graded: 4, cutTranscripts: 1 });
  expect(outcome.cases).toMatchObject([
    { caseKey: "brief", score: 0.9, passed: true, cutTranscripts: 0 },
    { caseKey: "wordy", score: 0.4, passed: false, cutTranscripts: 1 },
  ]);
  const told = (words) => model.requests.filter((request) => request.prompt.includes(words)).length;
  expect([told("A short greeting."), told("shortened when the transcript was stored")]).toEqual([2, 1]);
  expect({ ...(await hub.api.get(run.path)), judges: undefined }).toEqual({ ...earlier, result: "passed" });
  const { total } = await hub.api.get(`${P}/usage`);
  expect([total.calls, total.usd]).toEqual([4, expect.closeTo(outcome.costUsd, 9)]);

  const { stdout } = await ok(`eval status --run ${run.id} --format human`);
  expect(stdout).toMatch(/wordy +failed +0\.40 +2\/2, 1 cut/);
  expect(stdout).toContain("1 transcript had been cut");
  expect(stdout).not.toContain("\u001b");
});

test("a hosted iteration that passed keeps a long text for the judge", async () => {
  const long = "jam ".repeat(2500).trim();
  const { api } = await hubFor(await startBackends([{ name: "long", run: () => long }]));
  const path = await launch(api, suite([testCase("long", [prompt("long"), called("long")])]));
  expect((await finished(api, path)).result).toBe("passed");
  const { items } = await api.get(`${path}/iterations`);
  const { transcript } = await api.get(`${path}/iterations/${items[0].id}/trace`);
  expect(transcript[2].outcome.result.content[0].text).toBe(long);
});

test("grades again only when forced, with the model and threshold asked for", async () => {
  const run = await seed();
  await Promise.all([ask(run), ask(run), ask(run)]);
  await ended(run);
  expect(model.requests).toHaveLength(4);
  const settings = { threshold: 0.3, model: "openai/gpt-4o-mini" };
  for (const body of [{}, settings])
    expect((await ask(run, body)).body.details.reason).toBe("ALREADY_JUDGED");
  await ask(run, { ...settings, force: true });
  expect(await ended(run)).toMatchObject({ modelUsed: settings.model, cases: [{}, { passed: true }] });
  expect(model.requests.at(-1).provider).toBe("openai");
});

test("an unreadable reply or a refused key is no verdict, and asking again fills the gaps", async () => {
  const run = await seed({ suiteSource: null });
  script = () => ({ status: 401, body: { error: { message: `Bad key ${model.key}` } } });
  await ask(run);
  const refused = await ended(run);
  expect(refused).toMatchObject({ status: "failed", graded: 0, cases: [{ passed: null }, { passed: null }] });
  expect(refused.error).not.toContain(model.key);

  script = (view) => (view.prompt.includes("Go on!") ? { text: "Hmm." } : fair(view));
  await ask(run);
  expect(await ended(run)).toMatchObject({ notMeasured: 2, cases: [{ passed: true }, { passed: null }] });

  [script, model.requests.length] = [fair, 0];
  await ask(run);
  expect(await ended(run)).toMatchObject({ status: "completed", graded: 4 });
  expect(model.requests).toHaveLength(2);
});

test("refuses an unfinished run and a model that it cannot call", async () => {
  expect((await ask(await seed({ finish: false }))).body.details.reason).toBe("RUN_NOT_FINISHED");
  expect((await ask(await seed(), { model: "acme/any" })).status).toBe(400);
  const unlisted = await ask(await seed(), { model: "bedrock/any" });
  expect(JSON.stringify(unlisted.body)).toContain("MCP_VERDICT_HUB_CLOUDS=bedrock");
});

test("stops at the project's budget, one call past it at most", async () => {
  const { id: project } = await hub.api.post("/projects", { name: "Thrifty" });
  await hub.api.put(`/projects/${project}/budget`, { limitUsd: 0.00001, period: "total" });
  const run = await seed({ project });
  await ask(run);
  expect(await ended(run)).toMatchObject({
    status: "failed",
    graded: 1,
    error: expect.stringMatching(/budget/),
  });
  expect(model.requests).toHaveLength(1);
  expect((await ask(run)).body.details.code).toBe("billing_limit_reached");
});

test("takes over from a process that died, and gives up after several", async () => {
  const { db } = hub.hub;
  for (const [lostClaims, status] of [
    [1, "completed"],
    [5, "failed"],
  ]) {
    const run = await seed();
    await ask(run);
    await ended(run);
    // What a killed process leaves: a claim that has lapsed, and no job.
    const left = { status: "pending", claimExpiresAt: Date.now() - 1000, lostClaims };
    await db.updateTable("judgements").set(left).where("runId", "=", run.id).execute();
    expect((await ended(run)).status).toBe(status);
  }
});

// Last, since it stops the hub.
test("goes on after a restart, and pays for no score twice", async () => {
  const run = await seed();
  // By count, since any of the four may be the first call, which the others wait for.
  let asked = 0;
  script = (view) => (++asked > 2 ? new Promise(() => {}) : fair(view));
  await ask(run);
  await expect.poll(async () => (await outcomeOf(run)).graded, SOON).toBe(2);
  await expect.poll(() => model.requests.length, SOON).toBe(4);
  await hub.hub.close();

  [script, model.requests.length] = [fair, 0];
  const env = { ...hub.place.env, ...model.env };
  const next = await serveHub({ ...hub.place, env, host: "127.0.0.1", port: 0, log: silentLog, runs: 0 });
  onTestFinished(next.hub.close);
  expect(await ended(run, client(next.url, hub.apiKey))).toMatchObject({ status: "completed", graded: 4 });
  expect(model.requests).toHaveLength(2);
});
