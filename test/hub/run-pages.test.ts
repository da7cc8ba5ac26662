import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { uploadReport } from "../../src/cloud/upload/report-upload.js";
import { RunUpload } from "../../src/cloud/upload/run-upload.js";
import { runPagePath } from "../../src/cloud/wire/common.js";
import { endSilentUploads } from "../../src/hub/ingest/silence.js";
import { runWithoutTranscripts } from "../../src/report/json.js";
import { runSuiteFile } from "../../src/sdk/index.js";
import { applyGates } from "../../src/verdict/gates.js";
import { command, workspace } from "../support/command.js";
import { obedient } from "../support/engine.js";
import { startHub, type TestHub } from "../support/hub.js";
import { DESTRUCTIVE, READ_ONLY, startMcpServer, type TestTool } from "../support/mcp-server.js";
import { startModelApi } from "../support/model-api.js";
import { called, prompt, suite, testCase } from "../support/suite.js";
import { launch, P, register, SOON } from "./worker-support.js";

const [GOOD, BAD] = ["anthropic/claude-haiku-4.5", "anthropic/claude-sonnet-4.5"];
const SOURCE = suite([testCase("finds", [prompt("find"), called("find")])], { iterations: 2 });
const find: TestTool = { name: "find", description: "Finds a jar by its label.", ...READ_ONLY };

let hub: TestHub;
let server: Awaited<ReturnType<typeof startMcpServer>>;
let model: Awaited<ReturnType<typeof startModelApi>>;
let serverIds: string[];
let [broken, mended] = [];

const finished = (path) => vi.waitUntil(() => hub.api.get(path).then((now) => now.completedAt && now), SOON);
const hosted = async (options = {}) => finished(await launch(hub.api, SOURCE, { serverIds, ...options }));
const post = (suffix, _reply, body) => hub.api.post(`${P}/eval-ingest/${suffix}`, body);
const runOf = (id) => hub.api.get(`${P}/eval-runs/${id}`);

async function open(run, path = "", query = "") {
  const address = hub.url + runPagePath(run).replace("?", `${path}?${query}&`);
  const reply = await fetch(address, { headers: { authorization: `Bearer ${hub.apiKey}` } });
  const html = (await reply.text()).replace(/<style>.*?<\/style>/s, "");
  expect(reply.status).toBe(200);
  return { html, text: html.replace(/<[^>]*>/g, " ").replace(/\s+/g, " ") };
}

async function openCase(run) {
  const { items } = await hub.api.get(`${P}/eval-runs/${run.id}/iterations`);
  return open(run, `/iterations/${items.at(-1).id}`);
}

/** The words of the page's Rerun line, after the command's name. */
async function rerunWords(run) {
  const [, line] = /<code class="command">mcp-verdict (.*?)<\/code>/.exec((await openCase(run)).html);
  return line.split(" ");
}

beforeAll(async () => {
  [server, model] = await Promise.all([
    startMcpServer([find]),
    startModelApi((view) => (view.model.includes("sonnet") ? { text: "No." } : obedient(view))),
  ]);
  hub = await startHub(undefined, { env: model.env });
  serverIds = [await register(hub.api, server.url)];
  broken = await hosted({ models: [BAD], maxSteps: 3, iterationOverride: 1, setupTimeoutMs: 9000 });
  Object.assign(find, {
    description: "Finds a <b>lid</b> by its label.",
    inputSchema: { type: "object", properties: { shelf: { type: "string" } } },
    annotations: {},
  });
  mended = await hosted();
}, 60_000);
afterAll(() => hub.close().then(() => Promise.all([server.close(), model.close()])));

test("a run that ended at a blocked destructive call is told the `allow` line", async () => {
  const smashing = await startMcpServer([find, { name: "smash", ...DESTRUCTIVE }]);
  onTestFinished(() => smashing.close());
  const source = suite(
    [testCase("tidies", [prompt("smash"), called("find")])],
    { iterations: 1 },
    { suite: { id: "tidy", name: "Tidy" } },
  );
  const options = { serverIds: [await register(hub.api, smashing.url, "smashing")] };
  const { text } = await open(await finished(await launch(hub.api, source, options)));
  expect(text.replaceAll("&quot;", '"')).toMatch(/Inconclusive.*Next: [^.]*allow: \["smash"\]/);
});

describe("two runs", () => {
  test("have the older as their baseline, unless the user names the other", async () => {
    expect((await open(broken)).html).toContain(`<select name="with"`);
    for (const [from, other] of [
      [broken, mended],
      [mended, broken],
    ])
      expect((await open(from, "/compare", `with=${other.id}`)).text).toMatch(/Run 2 against run 1.*1 fixed/);
    expect((await open(broken, "/compare", `base=${mended.id}`)).text).toMatch(
      /baseline is the newer.*1 regressed/,
    );
  });

  test("side by side name each case's verdict, model and server, and show what changed in a tool", async () => {
    const { html, text } = await open(mended, "/compare/case", `base=${broken.id}&case=finds`);
    expect(text).toMatch(
      /Baseline ✗ Case failed.*sonnet-4.5 Server jars.*This run ✓ Case passed.*haiku-4.5 Server jars/,
    );
    expect(html).toMatch(/Finds a <del>jar<\/del><ins>&lt;b>lid&lt;\/b><\/ins> by its label/);
    expect(text).toMatch(/readOnlyHint : was removed: true, so the tool is no longer read-only breaking/);
    expect(text).toContain("inputSchema.shelf : was added");
    expect((await hub.api.get(`${P}/eval-runs/${mended.id}/compare`)).toolChanges).toMatchObject([
      { tool: "jars/find", change: "changed", description: { before: "Finds a jar by its label." } },
    ]);
  });

  test("of which one had no server are not measured, and no tool was removed", async () => {
    const gone = await startMcpServer([]);
    await gone.close();
    const down = await hosted({ serverIds: [await register(hub.api, gone.url, "gone")] });
    const { text } = await open(down, "/compare", `base=${mended.id}`);
    expect(text).toMatch(
      /Run \d+ has no verdict\..*could not be reached.*Cases: 1 not measured.*not recorded in both runs/,
    );
    expect(text).not.toContain("edited");
    expect(down.error.message).toMatch(/^Server "jars" .* "jars" was the registered server "gone"\.$/);
  });

  test("with different thresholds say so, and not that the case was edited", async () => {
    const lenient = await hosted({ passCriteria: { minimumPassRate: 50 } });
    const { text } = await open(lenient, "/compare", `base=${mended.id}`);
    expect(text).toMatch(/1 whose threshold went from 100% to 50%.*Cases: 1 with another threshold/);
    expect(text).not.toContain("edited");
    expect((await rerunWords(lenient)).join(" ")).toContain("--min-pass-rate 50");
  });
});

describe("a Rerun line", () => {
  test("of a hosted run, when pasted, launches with the same options and fails again", async () => {
    const { code, stdout } = await command(await rerunWords(broken), { env: hub.env });
    const [, again] = /"runId": ?"(\w+)"/.exec(stdout);
    const optionsOf = async (id) =>
      (await hub.hub.db.selectFrom("runDetails").select("options").where("runId", "=", id).execute())[0]
        .options;
    expect(code).toBe(1);
    expect(await optionsOf(again)).toEqual({ ...(await optionsOf(broken.id)), caseIds: ["finds"] });
  });

  test("of an uploaded run has the command's flags, and only the names of secret ones", async () => {
    const cwd = workspace({ "s.yaml": SOURCE });
    const flags = ["--model", BAD, "--max-steps", "3", "--url", server.url];
    await command(["test", "s.yaml", ...flags, "--header", "X-Key: hunter2!", "--out", "r.json"], {
      cwd,
      env: model.env,
    });
    const report = JSON.parse(readFileSync(join(cwd, "r.json"), "utf8"));
    const run = await runOf((await uploadReport(post, report, {})).runId);
    expect(await rerunWords(run)).toEqual([
      "test",
      "s.yaml",
      "--case",
      "finds",
      ...flags,
      "#",
      "with",
      "your",
      "--header",
    ]);
  });

  test.each([
    ["keeps to its case's model", {}, `--model ${BAD} --wait`],
    [
      "keeps every model where the first is the judge",
      { judge: true },
      `--model ${GOOD} --model ${BAD} --judge --wait`,
    ],
  ])("of a run with two models %s", async (_, options, ending) => {
    const source = SOURCE.replace(/ {2}judge:\n.*\n/, "");
    const run = await finished(await launch(hub.api, source, { serverIds, models: [GOOD, BAD], ...options }));
    expect((await rerunWords(run)).join(" ")).toContain(`--case finds ${ending}`);
  });
});

test("a run of two models, of which one fails, has a verdict and figures for each, as its case has", async () => {
  const run = await hosted({ models: [GOOD, BAD] });
  expect((await open(run)).text).toMatch(
    /By model.*✓ \S+haiku-4.5 passed 100% 2\/2.*✗ \S+sonnet-4.5 failed 0% 0\/2/,
  );
  expect((await openCase(run)).text).toMatch(/✓ \S+haiku-4.5 2\/2 passed.*✗ \S+sonnet-4.5 0\/2 passed/);
});

test("a run's page leads to those of the other hosts of its launch, each with its verdict", async () => {
  // The first host renames the tool, which the scripted model does not follow.
  const targets = ["claude-code", "cursor"].map((namedHostId) => ({ namedHostId, serverIds }));
  const group = await hub.api.post(`${P}/eval-run-groups`, { suiteId: mended.suiteId, targets });
  const [first] = await Promise.all(group.targets.map(({ runId }) => finished(`${P}/eval-runs/${runId}`)));
  expect((await open(first)).text).toMatch(
    /jars as claude-code this run failed 0%.*jars as cursor run \d+ passed 100%/,
  );
});

test("an upload without transcripts says so, and a second adds them; its variants are shown", async () => {
  const variants = [{ name: "terse", tools: { find: { description: "Finds." } } }];
  const { report } = await runSuiteFile(SOURCE, {
    servers: server.servers,
    inference: model.inference,
    variants,
  });
  const run = await runOf((await uploadReport(post, runWithoutTranscripts(report), {})).runId);
  expect((await openCase(run)).text).toContain("uploaded without its transcript");
  expect((await open(run)).text).toMatch(/Variants.*terse cannot tell/);

  const cwd = workspace();
  writeFileSync(join(cwd, "r.json"), JSON.stringify(report));
  const { stdout } = await command(["cloud", "eval", "upload", "r.json", "--format", "human"], {
    cwd,
    env: hub.env,
  });
  expect(stdout).toContain("The hub had this run already. Added 2 transcripts to it.");
  const { text } = await openCase(run);
  expect(text).toContain("Model calls find");
  expect(text).not.toContain("without its transcript");
});

describe("an upload", () => {
  const result = (passed: boolean) => ({ caseTitle: "slow", passed });
  const gate = async (id) =>
    applyGates((await hub.api.get(`${P}/eval-runs/${id}/gate-evidence`)).evidence).outcome;
  const backdate = (id) =>
    hub.hub.db
      .updateTable("uploads")
      .set({ heardAt: Date.now() - 130_000 })
      .where("runId", "=", id)
      .execute();

  test.each([
    [true, "passed"],
    [false, "failed"],
  ])(
    "that falls silent has no verdict, and goes on with nothing lost when more comes (%s)",
    async (last, verdict) => {
      const upload = new RunUpload({ suiteName: "Slow", expectedIterations: 3 }, post);
      let id: string;
      for (const sent of [1, 2]) {
        upload.add(result(true));
        id = await upload.flush();
        expect(await runOf(id)).toMatchObject({
          status: "running",
          error: null,
          completedAt: null,
          summary: { unmeasured: 0 },
        });
        await backdate(id);
        await endSilentUploads(hub.hub);
        const { text } = await open(await runOf(id));
        expect(text).toMatch(/No verdict.*The upload broke off/);
        expect(text).toContain(`stopped after ${sent} of 3 iterations`);
        expect(text).toMatch(new RegExp(`${sent} iterations? examined`));
        expect(await gate(id)).toBe("incomplete");
      }
      upload.add(result(last));
      expect(await upload.finalize()).toMatchObject({
        result: verdict,
        summary: { total: 3, unmeasured: 0 },
      });
      expect(await gate(id)).toBe(verdict);
    },
  );

  test("whose client lives is heard from between its batches, until it is finalized", async () => {
    const sent = vi.fn(post);
    const upload = new RunUpload({ suiteName: "Slow" }, sent, 20);
    onTestFinished(() => upload.finalize().then(() => {}));
    upload.add(result(true));
    const id = await upload.flush();
    await backdate(id);
    const heardAt = async () =>
      (await hub.hub.db.selectFrom("uploads").select("heardAt").where("runId", "=", id).execute())[0].heardAt;
    await expect.poll(heardAt, SOON).toBeGreaterThan(Date.now() - 60_000);
    await endSilentUploads(hub.hub);
    expect((await runOf(id)).status).toBe("running");
    await upload.finalize();
    await new Promise((resolve) => setTimeout(resolve, 60));
    expect(sent.mock.lastCall[0]).toBe("runs/finalize");
  });
});

test("uploaded results of two like-named models are told apart, and nothing unstated reads as none", async () => {
  const results = ["azure/gpt-4o", "openai/gpt-4o"].map((model) => ({
    caseTitle: "Adds",
    model,
    passed: false,
  }));
  const { runId } = await hub.api.post(`${P}/eval-ingest/report`, { suiteName: "Twins", results });
  const run = await runOf(runId);
  const { text } = await open(run);
  for (const { model } of results) {
    expect(text).toContain(`Adds ${model} `);
    expect(text).toContain(`Adds [${model}]: iteration 1 failed`);
  }
  const [{ id }] = (await hub.api.get(`${P}/eval-runs/${runId}/iterations`)).items;
  const iteration = await open(run, `/iterations/${id}`);
  expect(iteration.text).toContain("No call is on record.");
  expect(iteration.text).not.toMatch(/0 calls|0 tokens/);
});
