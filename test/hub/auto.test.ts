import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runPagePath } from "../../src/cloud/wire/common.js";
import { gateEvidence } from "../../src/cloud/wire/compare.js";
import { startWorker } from "../../src/hub/worker/worker.js";
import { formatDecisionSummary } from "../../src/report/decision-summary.js";
import { runSuiteFile } from "../../src/sdk/index.js";
import { cloudIn } from "../cloud/support.js";
import { asks, patterned, TOOLS, table, v3 } from "../support/auto.js";
import { workspace } from "../support/command.js";
import { QUICKEST, startHub, type TestHub } from "../support/hub.js";
import { startMcpServer } from "../support/mcp-server.js";
import { startModelApi } from "../support/model-api.js";
import { ended, launch, P, register, SOON } from "./worker-support.js";

let hub: TestHub;
let [server, model, cookie] = [];
let worker: AbortController;
/** Awaited before the model answers. */
let onPrompt = (_prompt: string): unknown => {};

function newWorker() {
  worker = new AbortController();
  return startWorker({ ...hub.hub, stopping: AbortSignal.any([worker.signal, hub.hub.stopping]) }, 1);
}

beforeAll(async () => {
  const reply = patterned();
  server = await startMcpServer(TOOLS);
  model = await startModelApi(async (view) => {
    await onPrompt(view.prompt);
    return view.tools.length > 0 ? reply(view) : { text: '{"score": 1, "reason": "Done."}' };
  });
  hub = await startHub(QUICKEST, { env: model.env, runs: 0 });
  await Promise.all([register(hub.api, server.url), newWorker()]);
  const form = { method: "POST", body: new URLSearchParams({ key: hub.apiKey }), redirect: "manual" };
  const { headers } = await fetch(`${hub.url}/sign-in`, { ...form, headers: { origin: hub.url } });
  [cookie] = headers.get("set-cookie").split(";");
}, 60_000);
afterAll(() => hub.close().then(() => Promise.all([server.close(), model.close()])));

/** The text of a run's page, or of one under it. */
async function page(run, under = "", query = "") {
  const reply = await fetch(hub.url + runPagePath(run).replace("?", `${under}?`) + query, {
    headers: { cookie },
  });
  return (await reply.text()).replace(/<style>.*?<\/style>/s, "").replace(/<[^>]*>/g, "");
}

test("a hosted run stores the later rounds of auto, and its summary agrees with its verdict", async () => {
  const { api } = hub;
  const known = { ...asks("k", "f"), knownFailure: true };
  const path = await launch(api, v3([asks("a", "fp", "put"), known, table("t", ["p", "fp list"])]));
  const run = await ended(api, path);
  expect(run).toMatchObject({
    result: "passed",
    summary: { planned: 21, passed: 15, failed: 6, unmeasured: 0 },
  });
  const { items } = await api.get(`${path}/iterations`);
  expect(items.map(({ testCaseId }) => testCaseId).join("")).toBe("aaaakkkktt" + "aaaattt" + "tttt");
  expect(items.at(-1)).toMatchObject({ iterationNumber: 16, expectedToolCalls: [{ toolName: "list" }] });
  expect((await api.get(`${path}/decision-summary`)).verdict).toBe("passed");
  // Neither the known failure nor the repeats of a row are in the rate.
  expect(run.summary.passRate).toBe(8 / 10);
  expect((await api.get(`${P}/eval-suites`)).items[0].passRateTrend).toEqual([8 / 10]);
  const again = `${P}/eval-runs/${(await api.post(`${P}/eval-runs`, { suiteId: run.suiteId })).runId}`;
  await ended(api, again);
  expect((await api.get(`${again}/compare`)).passSummary.cases).toBe(2);
  const sent = await api.get(`${path}/gate-evidence`);
  expect(gateEvidence.parse(sent).evidence.cases[1]).toMatchObject({
    knownFailure: true,
    isSequential: true,
    iterations: {
      0: { scores: expect.arrayContaining([expect.objectContaining({ asked: expect.anything() })]) },
    },
  });

  const pooled = await launch(
    api,
    v3([asks("b", "p"), asks("c", "f")], { minPassRate: 0.5, iterations: 1 }),
    {
      iterationOverride: "auto",
    },
  );
  expect(await ended(api, pooled)).toMatchObject({ result: "passed", summary: { planned: 5 } });
  expect(formatDecisionSummary(await api.get(`${pooled}/decision-summary`))).toMatch(
    /Passed.*\n +1 of 2 counted iterations passed, and the run needs 50%/,
  );
});

test("a table goes with its suite, into a run of some rows, its judge and an export", async () => {
  const csv = "at,pattern,tool\n0,p,get\n1,f,list\n2,p,get\n";
  const source = v3([{ ...table("u", []), each: "data/u.csv", expectedOutput: "Jar {{at}}" }], {
    iterations: 1,
  });
  const cwd = workspace({ "evals/jars.yaml": source, "evals/data/u.csv": csv });
  const { ok, exits } = cloudIn(cwd, hub.env);
  const [run] = (await exits(1, "eval run --file evals/jars.yaml --row 3,4 --wait")).json().runs;
  expect(run).toMatchObject({ partial: true, summary: { passed: 1, failed: 1 } });
  const path = `${P}/eval-runs/${run.id}`;
  const [failed] = (await hub.api.get(`${path}/decision-summary`)).diagnostics.items;
  expect(failed.title).toContain("(data/u.csv:3)");
  expect(await page(run, `/iterations/${failed.iterationId}`)).toMatch(/Confusion matrix.*data\/u.csv:3/s);
  expect(await page(run, `/iterations/${failed.iterationId}`, "&line=4")).toMatch(
    /u.csv:4, try 1: passed.*--row 4 --wait/s,
  );
  expect(await page(run)).not.toContain("flaky");
  await ok("eval export --suite jars --out copy/jars.yaml");
  expect(readFileSync(join(cwd, "copy/data/u.csv"), "utf8")).toBe(csv);

  // The run keeps its own copy.
  const store = (tables, text = source) =>
    hub.api.post(`${P}/eval-suites/from-file`, { source: text, file: join(cwd, "evals/jars.yaml"), tables });
  await store({ "data/u.csv": "at,pattern,tool\n9,p,get\n" });
  await hub.api.post(`${path}/judge`, { enable: true });
  await expect
    .poll(async () => (await hub.api.get(path)).judges.goalCompletion.status, SOON)
    .toBe("completed");
  const asked = model.requests.slice(-2).map(({ prompt }) => /Jar \d/.exec(prompt)[0]);
  expect(asked.sort()).toEqual(["Jar 1", "Jar 2"]);

  // The hub's disk has this table and lacks this module, and is asked for neither.
  await expect(store({})).rejects.toThrow("it was not sent with the suite");
  await store({}, v3([{ ...asks("m", "p"), assertions: [{ type: "custom", module: "none.mjs" }] }]));
  await expect(store({ "../u.csv": csv }, source.replace("data/", "../"))).rejects.toThrow("its path has");
  await expect(store({ "data/u.csv": "x".repeat(2 ** 24 + 1) })).rejects.toThrow("a hub takes 16");
});

test("a worker that takes over between the repeats of a row runs only what is left", async () => {
  const source = v3([{ ...table("w", []), each: "w.csv" }]);
  const tables = { "w.csv": "at,pattern,tool\n0,p,get\n1,fp,get\n2,p,get\n" };
  const { suite } = await hub.api.post(`${P}/eval-suites/from-file`, { source, tables });
  let [tries, release] = [0, () => {}];
  const held = new Promise((resolve) => {
    release = resolve;
  });
  onPrompt = (prompt) => prompt.startsWith("w1") && ++tries > 1 && held;
  const path = `${P}/eval-runs/${(await hub.api.post(`${P}/eval-runs`, { suiteId: suite.id })).runId}`;
  await expect.poll(async () => (await hub.api.get(path)).summary.planned, SOON).toBeGreaterThan(3);
  expect(await page(await hub.api.get(path))).toContain("3 of at least");
  worker.abort();
  await expect.poll(() => hub.logs.join(), SOON).toContain("handedOver");
  release();
  await newWorker();
  const run = await ended(hub.api, path);
  expect(run).toMatchObject({ result: "passed", summary: { planned: 10, passed: 9, failed: 1 } });
  expect(model.requests.filter(({ prompt, step }) => /^w[02]/.test(prompt) && step === 0)).toHaveLength(2);
  expect(await page(run)).toContain("flaky");
});

test("an uploaded table keeps each transcript with its row, and hides no other failure", async () => {
  const upload = async (cases) => {
    const servers = { jars: { config: { url: server.url } } };
    const { report } = await runSuiteFile(v3(cases), {
      servers,
      inference: model.inference,
      file: "up.yaml",
    });
    const { runId } = await hub.api.post(`${P}/eval-ingest/local-report`, { report });
    return { report, path: `${P}/eval-runs/${runId}`, run: await hub.api.get(`${P}/eval-runs/${runId}`) };
  };
  const rows = { ...table("x", ["p", "p", ...Array(11).fill("f")]), passThreshold: 0.1 };
  const base = await upload([rows]);
  const { report, path, run } = await upload([{ ...rows, id: "renamed" }, asks("y", "f")]);
  const prompts = ({ metadata }) =>
    metadata.cases[0].iterations.map(({ transcript }) => transcript?.[0].text);
  expect(prompts(await hub.api.get(`${path}/report?transcripts=true`))).toEqual(prompts(report));
  expect(prompts(report).at(-1)).toBe("x12 f get");
  expect(formatDecisionSummary(await hub.api.get(`${path}/decision-summary`))).toMatch(
    /did not pass:\n +✗ y f get/,
  );

  expect(await page(run, "/compare", `&base=${base.run.id}`)).not.toContain("passed every time");
  const [{ baseCaseId }] = (await hub.api.get(`${path}/compare`)).cases;
  const { id } = report.metadata.cases[0].rows[1];
  const sides = await page(
    run,
    "/compare/case",
    `&base=${base.run.id}&case=renamed&baseCase=${baseCaseId}&row=${id}`,
  );
  expect(sides.match(/x\d+ . get/g)).toEqual(["x1 p get", "x1 p get"]);

  report.metadata.cases[1].iterations[1].iterationNumber = 1;
  await expect(hub.api.post(`${P}/eval-ingest/local-report`, { report })).rejects.toThrow("two iterations");
});
