import { afterAll, beforeAll, expect, test } from "vitest";
import { runLines } from "../../src/cli/cloud/run-text.js";
import { uploadReport } from "../../src/cloud/upload/report-upload.js";
import { runPagePath } from "../../src/cloud/wire/common.js";
import { summariesOfReport } from "../../src/hub/trends/report-results.js";
import { runSuiteFile } from "../../src/sdk/index.js";
import { obedientIn } from "../support/engine.js";
import { startHub, type TestHub } from "../support/hub.js";
import { READ_ONLY, startMcpServer } from "../support/mcp-server.js";
import { startModelApi } from "../support/model-api.js";
import { call, called, check, prompt, suite, testCase } from "../support/suite.js";
import { P } from "./worker-support.js";

const [HAIKU, SONNET] = ["anthropic/claude-haiku-4.5", "anthropic/claude-sonnet-4.5"];
const [CLEAR, VAGUE] = ["Finds a jar by its label.", "Finds a thing by its label."];
const LONG = "dependabot/npm_and_yarn/packages/server/sdk-1.";
const CASES = [
  testCase("finds", [prompt("find"), called("find")], { title: "Finds a jar" }),
  testCase("lives", [call("find"), check({ type: "noToolErrors" })], { iterations: 1 }),
];

let [hub, cookie, suiteId, day] = [undefined as TestHub, "", "", 0];
let [good, bad, broken, run] = [];

/** Each is dated a day after the last. */
function upload(report, branch = "main") {
  const startedAt = new Date(Date.UTC(2025, 2, ++day)).toISOString();
  const ci = { branch, commitSha: String(day).padStart(2, "0").repeat(20) };
  const post = (path, _schema, body) => hub.api.post(`${P}/eval-ingest/${path}`, body);
  return uploadReport(post, { ...report, run: { ...report.run, startedAt } }, { ci });
}

async function open(path) {
  const reply = await fetch(hub.url + path, { headers: { cookie } });
  const html = (await reply.text()).replace(/<style>.*?<\/style>/s, "").replaceAll("&amp;", "&");
  expect(reply.status).toBe(200);
  return { html, text: html.replace(/(<[^>]*>|\s)+/g, " ") };
}

const chartOf = ({ html }) => /aria-label="Pass rate\. ([^"]*)"/.exec(html)[1].split(". ");
const figuresOf = ({ byModel }) => byModel.map(({ model, result, passRate }) => [model, result, passRate]);

beforeAll(async () => {
  const find = { name: "find", description: CLEAR, ...READ_ONLY };
  const [server, model] = await Promise.all([
    startMcpServer([find]),
    startModelApi((view) =>
      view.model.includes("haiku") && view.tools.some(({ description }) => description === VAGUE)
        ? { text: "No idea." }
        : obedientIn("gemini-cli")(view),
    ),
  ]);
  hub = await startHub(undefined, { runs: 0 });
  const body = new URLSearchParams({ key: hub.apiKey });
  const headers = { origin: hub.url };
  const signIn = await fetch(`${hub.url}/sign-in`, { method: "POST", body, headers, redirect: "manual" });
  cookie = signIn.headers.get("set-cookie").split(";")[0];
  run = async (options = {}, defaults = {}) => {
    const given = {
      servers: server.servers,
      inference: model.inference,
      models: [HAIKU, SONNET],
      ...options,
    };
    return (await runSuiteFile(suite(CASES, { iterations: 3, ...defaults }), given)).report;
  };
  good = await run();
  find.description = VAGUE;
  bad = await run();
  // PostgreSQL's operators on JSON refuse a NUL anywhere in it.
  bad.metadata.warnings.push("A NUL: \0");
  for (const _ of [1, 2, 3]) await upload(good);
  await upload(bad, `${LONG}1`);
  await upload(bad, `${LONG}2`);
  await upload(good);
  broken = await upload(bad);
  suiteId = broken.suiteId;
  return () => Promise.all([server.close(), model.close()]);
});
afterAll(() => hub.close());

test("of two models in one run, only the one that failed is marked, everywhere", async () => {
  const own = [
    [HAIKU, "failed", 0.25],
    [SONNET, "passed", 1],
  ];
  expect(figuresOf(await hub.api.get(`${P}/eval-runs/${broken.runId}`))).toEqual(own);
  expect(figuresOf((await hub.api.get(`${P}/eval-runs`)).items[0])).toEqual(own);
  const [listed] = (await hub.api.get(`${P}/eval-suites`)).items;
  expect(figuresOf(listed.latestRun)).toEqual(own);
  expect(listed.trends.map(({ points }) => points.map(({ passRate }) => passRate).join())).toEqual([
    "1,1,1,1,0.25",
    "1,1,1,1,1",
  ]);
  expect(runLines(listed.latestRun)).toContain(`${HAIKU} failed (1/4), ${SONNET} passed (4/4)`);
  expect((await open("/")).text).toMatch(/✗ claude-haiku-4.5 25% .* ✓ claude-sonnet-4.5 100%/);
  const page = await open(`/evals/suite/${suiteId}`);
  expect(chartOf(page).map((line) => line.replace(/: .*; /, " "))).toEqual([
    "claude-haiku-4.5 Run 7, 2025-03-07 00:00 (failed): 25%",
    "claude-sonnet-4.5 Run 7, 2025-03-07 00:00 (passed): 100%",
  ]);
  expect(page.text).toMatch(/haiku-4.5 ✗ Run 7 85% 17\/20 4 of 5 .*sonnet-4.5 ✓ Run 7 100% 20\/20 5 of 5/);
  expect(page.text).toMatch(
    /Run 7 Failed main 0707070 2025-03-07 00:00 ✗ claude-haiku-4.5 25% 1\/4 [^✓]*✓ claude-sonnet-4.5 100% 4\/4/,
  );
});

test("under a least pass rate each model is held to it, and an outage of one leaves the other's verdict", async () => {
  const results = (report) => summariesOfReport(report).map(({ result }) => result);
  expect(results(await run({}, { minPassRate: 0.9 }))).toEqual(["failed", "passed"]);
  const sent = await hub.api.post(`${P}/eval-ingest/report`, {
    suiteName: "Code",
    results: [
      { caseTitle: "Adds", model: "openai/gpt-4o", passed: true },
      { caseTitle: "Adds", model: "azure/gpt-4o", passed: false },
      { caseTitle: "Adds", model: "xai/grok", passed: false, metadata: { unmeasured: "provider" } },
    ],
  });
  expect(figuresOf(await hub.api.get(`${P}/eval-runs/${sent.runId}`))).toEqual([
    ["azure/gpt-4o", "failed", 0],
    ["openai/gpt-4o", "passed", 1],
    ["xai/grok", null, null],
  ]);
  const names = chartOf(await open(`/evals/suite/${sent.suiteId}`)).map((line) => line.split(":")[0]);
  expect(names).toEqual(["azure/gpt-4o", "openai/gpt-4o", "grok"]);
});

test("a drop has its commits, its tool's change and its comparison, and a branch is no part of it", async () => {
  const { html, text } = await open(`/evals/suite/${suiteId}`);
  expect(html.match(/<article/g)).toHaveLength(1);
  expect(text).toMatch(
    /Dropped in run 7 .* Finds a jar 100% \(12\/12\) → 0% \(0\/3\) claude-haiku-4.5 Between/,
  );
  expect(text).toContain("git log 060606060606..070707070707 Suite, model Unchanged");
  expect(html).toMatch(/<del>jar<\/del>.*<ins>thing<\/ins>/);
  expect((await open(/href="([^"]*\/compare\?[^"]*)"/.exec(html)[1])).text).toContain("Run 7 against run 6");
  for (const end of [1, 2]) expect(text).toContain(`Failed ${LONG}${end} `);
  const branch = await open(`/evals/suite/${suiteId}?branch=${LONG}1`);
  expect(chartOf(branch)[0]).toBe("claude-haiku-4.5: Run 4, 2025-03-04 00:00 (failed): 25%");
});

test("a run's page and a case's lead to its history, with the flips of each line", async () => {
  const runPage = await open(runPagePath({ ...broken, id: broken.runId }));
  const casePage = await open(/href="([^"#]*\/iterations\/[^"#]*)/.exec(runPage.html)[1]);
  const [path, same] = [runPage, casePage].map(({ html }) => /href="([^"]*\/history\?[^"]*)"/.exec(html)[1]);
  expect(same).toBe(path);
  const { text } = await open(path);
  expect(text).toMatch(/haiku-4.5 ✗ Run 7 80% 12\/15 4 of 5 1 of 4 \(25%\) .*sonnet-4.5 ✓ .* 0 of 4 \(0%\)/);
  expect(text).toMatch(/Dropped in run 7 .*Flips and edits .*Run 7 .* flipped Beside run 6/);
  expect((await open(path.replace("finds", "absent"))).text).toContain("None of these runs");
});

test("a host, a variant and an agent each have a line", async () => {
  const variants = [{ name: "clear", tools: { find: { description: CLEAR } } }];
  await upload(await run({ models: [HAIKU], variants }), "lines");
  await upload(await run({ models: [SONNET], hostTemplateId: "gemini-cli" }), "lines");
  const cases = good.metadata.cases.map((row) =>
    row.effectiveModel === HAIKU && row.rail !== "none"
      ? { ...row, rail: "agent", effectiveModel: "codex" }
      : row,
  );
  await upload({ ...good, metadata: { ...good.metadata, cases } }, "lines");
  const lines = chartOf(await open(`/evals/suite/${suiteId}?branch=lines`));
  expect(lines.map((line) => line.replace(/: Run.*\(/, " (")).sort()).toEqual([
    "claude-haiku-4.5 (failed): 25%",
    "claude-haiku-4.5 · variant clear (passed): 100%",
    "claude-sonnet-4.5 (passed): 100%",
    "claude-sonnet-4.5 as gemini-cli (passed): 100%",
    "codex (passed): 100%",
  ]);
});

test("an upload has the date of its start everywhere, and its page says when it arrived", async () => {
  const run = await hub.api.get(`${P}/eval-runs/${broken.runId}`);
  const page = runPagePath(run);
  expect((await open(page)).text).toMatch(/2025-03-07 00:00 UTC · uploaded \d{4}-/);
  expect((await open(page.replace("?", `/compare?with=${run.id}&`))).text).toContain("Started 2025-03-07");
  expect(runLines(run)).toMatch(/Started +2025-03-07/);
  const { items } = await hub.api.get(`${P}/eval-runs`);
  expect(items.find(({ id }) => id === run.id).ranAt).toBe(Date.UTC(2025, 2, 7));
});

test("an address past the end of a suite's runs shows the newest, and long branch names whole", async () => {
  const { text } = await open(`/evals/suite/${suiteId}?cursor=0-0`);
  for (const part of ["What broke", "Run 7 Failed", `${LONG}1`, `${LONG}2`]) expect(text).toContain(part);
  expect(text).not.toMatch(/No run matches|Newest runs/);
  expect((await open(`/evals/suite/${suiteId}/history?case=finds&cursor=0-0`)).text).toContain("Flips and");
});

test("the default baseline ran earlier, on the run's branch or else the main one, under its models", async () => {
  const of = (report) => ({
    ...report,
    metadata: { ...report.metadata, suite: { ...report.metadata.suite, id: "baselines" } },
  });
  const [haiku, sonnet] = [of(await run({ models: [HAIKU] })), of(await run({ models: [SONNET] }))];
  const baselineOf = async ({ runId }) =>
    (await hub.api.send("GET", `${P}/eval-runs/${runId}/baseline`)).body.run?.id;
  const early = await upload(haiku, "one");
  const main = await upload(haiku);
  const other = await upload(haiku, "two");
  const again = await upload(haiku, "one");
  const changed = await upload(sonnet);
  const last = await upload(haiku);
  day -= 2;
  const late = await upload(haiku);
  day += 2;
  expect(await Promise.all([main, other, again, changed, last, late].map(baselineOf))).toEqual(
    [undefined, main, early, main, late, main].map((each) => each?.runId),
  );
  const page = runPagePath(await hub.api.get(`${P}/eval-runs/${late.runId}`));
  expect((await open(page.replace("?", `/compare?with=${last.runId}&`))).text).toContain(
    "Run 6 against run 7",
  );
  await hub.api.delete(`${P}/eval-suites/${main.suiteId}`);
});

test("a late upload of an old run is the newest nowhere, and its list is paged in order of time", async () => {
  const today = day;
  day = -10;
  const late = await upload(good);
  day = today;
  const [{ latestRun, passRateTrend }] = (await hub.api.get(`${P}/eval-suites`)).items;
  expect(latestRun.id).not.toBe(late.runId);
  expect(passRateTrend.at(-1)).toBeLessThan(1);
  const { runNumber } = await hub.api.get(`${P}/eval-runs/${late.runId}`);
  expect((await open("/")).text).not.toContain(`Run ${runNumber} `);
  const { text } = await open(`/evals/suite/${suiteId}`);
  expect(text.slice(0, text.indexOf("Branch and commit"))).not.toContain(`Run ${runNumber} Passed`);
  for (const list of [`${P}/eval-runs`, `${P}/eval-suites/${suiteId}/runs`]) {
    const { items } = await hub.api.get(list);
    const { nextCursor } = await hub.api.get(`${list}?limit=${items.length - 1}`);
    expect((await hub.api.get(`${list}?cursor=${nextCursor}`)).items).toMatchObject([{ id: late.runId }]);
  }
  await hub.api.delete(`${P}/eval-runs/${late.runId}`);
});

test("a line that has only partial runs says so beside its verdict", async () => {
  const { runId } = await upload(await run({ models: ["anthropic/claude-opus-4.5"], caseIds: ["finds"] }));
  expect((await open("/")).text).toContain("✓ claude-opus-4.5 partial");
  await hub.api.delete(`${P}/eval-runs/${runId}`);
});

test("a deleted run is in no count", async () => {
  const totals = async () => (await hub.api.get(`${P}/eval-suites`)).items[0].totals;
  const before = await totals();
  const { runId } = await upload(bad);
  await hub.api.delete(`${P}/eval-runs/${runId}`);
  expect(await totals()).toEqual(before);
  expect((await open("/")).text).toContain(`· ${before.runs} runs`);
});
