import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { sql } from "kysely";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runPagePath } from "../../src/cloud/wire/common.js";
import { endSilentUploads } from "../../src/hub/ingest/silence.js";
import { decideUpload } from "../../src/hub/ingest/verdict.js";
import { evidenceOfReport } from "../../src/report/evidence.js";
import { renderStructuredRunJUnitXml } from "../../src/report/junit/run.js";
import { reportProblems } from "../../src/report/schema/report.js";
import { applyGates } from "../../src/verdict/gates.js";
import { cloudIn } from "../cloud/support.js";
import { startGitHub } from "../hub/github-api.js";
import { REPO, REPOS, until } from "../hub/github-support.js";
import { AWKWARD } from "../hub/seed.js";
import { workspace } from "../support/command.js";
import { startHub, type TestHub } from "../support/hub.js";
import { fail, INGEST, lost, P, page, pass, stored } from "./support.js";

let hub: TestHub;
let github: Awaited<ReturnType<typeof startGitHub>>;
beforeAll(async () => {
  github = await startGitHub();
  hub = await startHub(undefined, { env: github.env });
});
afterAll(() => Promise.all([hub.close(), github.close()]));

const report = (results, head = {}) =>
  hub.api.post(`${INGEST}/report`, { suiteName: "Pantry", results, ...head });
const start = (head = {}) => hub.api.post(`${INGEST}/runs/start`, { suiteName: "Pantry", ...head });
const append = (runId, results) => hub.api.send("POST", `${INGEST}/runs/iterations`, { runId, results });
const finalize = (runId) => hub.api.post(`${INGEST}/runs/finalize`, { runId });
const numbered = (count, from = 0) =>
  Array.from({ length: count }, (_, at) => pass(`case ${at % 3}`, { externalIterationId: `i${from + at}` }));

const MESSAGES = [
  { role: "user", content: "Count the jam" },
  {
    role: "assistant",
    content: [{ type: "tool-call", toolCallId: "a", toolName: "count", input: { of: "jam" } }],
  },
  {
    role: "tool",
    content: [
      {
        type: "tool-result",
        toolCallId: "a",
        output: { type: "json", value: { content: [{ type: "text", text: "3" }] } },
      },
    ],
  },
  { role: "assistant", content: [{ type: "text", text: AWKWARD }] },
];

test("a result is stored as a hosted run's iteration is", async () => {
  const spans = [{ category: "tool", toolCallId: "a", serverId: "jars", startMs: 5, endMs: 12 }];
  const model = { provider: "anthropic", model: "claude-haiku-4.5", tokens: { input: 1_000_000, output: 0 } };
  const ci = { commitSha: "abc123", branch: "main", runUrl: "https://ci.example.com/1" };
  const { runId } = await report(
    [
      pass("counts", { ...model, caseId: "c_counts", durationMs: 40, trace: { messages: MESSAGES, spans } }),
      fail("counts, renamed", { ...model, caseId: "c_counts", error: "Wrong count", query: "Count" }),
    ],
    { ci },
  );
  const { run, items, traceOf } = await stored(hub, runId);
  expect(run).toMatchObject({
    source: "sdk",
    result: "failed",
    commitSha: "abc123",
    branch: "main",
    costUsd: 2,
  });
  expect(run).toMatchObject({
    models: ["anthropic/claude-haiku-4.5"],
    upload: { ci: { runUrl: ci.runUrl } },
  });
  expect(items).toMatchObject([
    {
      testCaseId: "c_counts",
      iterationNumber: 1,
      result: "passed",
      actualToolCalls: [{ toolName: "count" }],
    },
    { testCaseId: "c_counts", iterationNumber: 2, result: "failed", scores: [{ reason: "Wrong count" }] },
  ]);
  expect(await traceOf(0)).toMatchObject([
    { kind: "prompt", text: "Count the jam" },
    { kind: "reply", calls: [{ toolName: "count", arguments: { of: "jam" } }] },
    { kind: "call", server: "jars", durationMs: 7, outcome: { result: { content: [{ text: "3" }] } } },
    { kind: "reply", text: AWKWARD },
  ]);
  expect(await traceOf(1)).toEqual([{ kind: "prompt", step: 0, text: "Count" }]);
});

const DOWN = { scorerId: "judge", status: "error", error: "HTTP 503" };
const WRONG = { scorerId: "match", status: "scored", passed: false };

test.each([
  [true, [DOWN], {}, "inconclusive"],
  [false, [DOWN], {}, "inconclusive"],
  [true, [{ ...DOWN, status: "skipped" }], { onError: "ignore" }, "inconclusive"],
  [true, [{ ...DOWN, status: "skipped" }], { onSkipped: "ignore" }, "passed"],
  [true, [DOWN], { onError: "ignore" }, "passed"],
  [true, [DOWN], { role: "advisory" }, "passed"],
  [true, [], {}, "inconclusive"],
  [true, [{ ...DOWN, status: "not_applicable" }], {}, "passed"],
  [false, [DOWN, WRONG], {}, "failed"],
])(
  "passed: %s, with the scores %j and a judge defined as %j, is %s",
  async (passed, scores, judge, result) => {
    const evaluationConfig = { definitions: [{ scorerId: "judge", role: "gating", ...judge }] };
    const reply = await report([{ caseTitle: "a", passed, metadata: { scores, evaluationConfig } }]);
    expect(reply.result).toBe(result);
  },
);

test("the first generation's routes take the same bodies, and refuse with `error`", async () => {
  const send = (body) =>
    fetch(`${hub.url}/sdk/v1/evals/report`, {
      method: "POST",
      headers: { authorization: `Bearer ${hub.apiKey}` },
      body: JSON.stringify(body),
    }).then((response) => response.json());
  expect(await send({ suiteName: "Old", results: [pass()] })).toMatchObject({
    ok: true,
    status: "completed",
    result: "passed",
    summary: { total: 1, passed: 1, failed: 0, passRate: 1 },
  });
  expect(await send({ suiteName: "Old", results: [{ caseTitle: "x", passed: "yes" }] })).toMatchObject({
    ok: false,
    error: expect.stringContaining("results[0].passed"),
  });
});

test("no credential is stored or logged", async () => {
  const secret = "live-9f8e7d6c5b4a";
  const serverReplayConfigs = [{ serverId: "jars", url: `http://127.0.0.1/${secret}`, accessToken: secret }];
  const head = { serverReplayConfigs, hostConfig: { headers: { key: secret } } };
  const result = pass("p", {
    advancedConfig: { key: secret },
    metadata: { key: secret },
    actualToolCalls: [{ toolName: "log_in", arguments: { accessToken: secret } }],
    trace: { raw: secret, messages: [{ role: "user", content: `Marker. Authorization: Bearer ${secret}` }] },
  });
  await report([result], { ...head, ci: { runUrl: `https://user:${secret}@ci.example.com/` } });
  await start(head);
  const refused = await hub.api.send("POST", `${INGEST}/report`, { ...head, results: [result] });
  expect(refused.status).toBe(400);
  const tables = ["suites", "runs", "run_details", "uploads", "iterations", "transcripts"];
  const rows = await Promise.all(
    tables.map((name) => sql`select * from ${sql.table(name)}`.execute(hub.hub.db)),
  );
  const everything = JSON.stringify([rows.map((each) => each.rows), hub.logs, refused.body]);
  expect(everything).toContain("Marker.");
  expect(everything).not.toContain(secret);
});

test("concurrent retries make one suite, one run and each row once", async () => {
  const thrice = (request) => Promise.all([request(), request(), request()]);
  const whole = await thrice(() => report([pass(), pass()], { suiteName: "New", externalRunId: "whole" }));
  expect(new Set(whole.map(({ runId, summary }) => `${runId} ${summary.total}`)).size).toBe(1);
  expect(whole.filter(({ reused }) => !reused)).toHaveLength(1);

  const head = { suiteName: "Newer", externalRunId: "batched", expectedIterations: 30 };
  const [{ runId }, ...others] = await thrice(() => start(head));
  expect(others.map((each) => each.runId)).toEqual([runId, runId]);
  const replies = await thrice(() =>
    Promise.all([append(runId, numbered(20)), append(runId, numbered(10, 20))]),
  );
  expect(replies.flat().reduce((sum, { body }) => sum + body.inserted, 0)).toBe(30);
  for (const ended of await thrice(() => finalize(runId)))
    expect(ended).toMatchObject({ result: "passed", summary: { total: 30 } });
  expect(await start(head)).toMatchObject({ runId, reused: true, status: "completed", result: "passed" });
  expect((await append(runId, numbered(20))).body).toMatchObject({ inserted: 0, skipped: 20, total: 30 });
});

test("a different result is never taken for a retry", async () => {
  const again = (results) =>
    hub.api.send("POST", `${INGEST}/report`, { suiteName: "S", externalRunId: "1", results });
  expect((await again([pass("a")])).body.result).toBe("passed");
  expect((await again([fail("a")])).status).toBe(409);
  expect((await again([pass("a"), fail("b")])).status).toBe(409);
  const { runId } = await start();
  const sameId = { externalIterationId: "x" };
  expect((await append(runId, [pass("a", sameId), fail("a", sameId)])).status).toBe(409);
  const { api } = await hub.addUser("member");
  expect((await api.send("POST", `${INGEST}/runs/finalize`, { runId })).status).toBe(403);
});

const contradicted = { metadata: { scores: [{ scorerId: "s", status: "scored", passed: false }] } };
test.each([
  ["passed", "a skipped test", [pass(), lost("skipped")], {}],
  ["passed", "an excused outage", [pass(), lost("provider", { excused: true })], {}],
  ["passed", "enough passes", [pass(), fail()], { passCriteria: { minimumPassRate: 50 } }],
  ["failed", "too few passes", [pass(), fail()], { passCriteria: { minimumPassRate: 51 } }],
  ["failed", "a failure that no missing result could make up for", [fail()], { expectedIterations: 9 }],
  ["inconclusive", "only skipped tests", [lost("skipped")], { passCriteria: { minimumPassRate: 0 } }],
  ["inconclusive", "an outage", [pass(), lost("server")], {}],
  ["inconclusive", "fewer results than announced", [pass()], { expectedIterations: 2 }],
  ["inconclusive", "a dead server", [pass(), lost("server")], { passCriteria: { minimumPassRate: 50 } }],
  ["failed", "a failed score beside a scorer's outage", [lost("scorer", contradicted.metadata)], {}],
  ["failed", "a pass against its own scores", [pass("p", contradicted)], {}],
])("a run is %s with %s", async (result, _, results, head) => {
  const reply = await report(results, head);
  expect(reply.result).toBe(result);
  const { verdict, undecided } = await hub.api.get(`${P}/eval-runs/${reply.runId}/decision-summary`);
  expect(verdict).toBe(result === "inconclusive" ? "notEstablished" : result);
  expect(undecided?.detail).toBe(reply.reason);
  const written = await hub.api.get(`${P}/eval-runs/${reply.runId}/report`);
  expect(reportProblems(written)).toEqual([]);
  expect(applyGates(evidenceOfReport(written)).outcome).toBe(
    result === "inconclusive" ? "incomplete" : result,
  );
});

test("a run's report has its cases by model, and is decided by the pooled rate", async () => {
  const under = (model) => ({ provider: "openai", model, trace: MESSAGES });
  const results = [pass("a", under("one")), fail("a", under("two")), pass("b"), pass("b"), lost("skipped")];
  const { runId } = await report(results, { passCriteria: { minimumPassRate: 75 } });
  const written = await hub.api.get(`${P}/eval-runs/${runId}/report?transcripts=true`);
  expect(written).toMatchObject({
    verdict: "passed",
    run: { origin: "upload", pooled: { minPassRate: 0.75, passed: 3, measured: 4, lost: 0 } },
  });
  expect(written.cases.map(({ title, details }) => [title, details.verdict])).toEqual([
    ["a [openai/one]", "passed"],
    ["a [openai/two]", "failed"],
    ["b", "passed"],
    ["lost", "notRun"],
  ]);
  expect(JSON.stringify(written.metadata.cases[1].iterations)).toContain("Count the jam");
  expect(renderStructuredRunJUnitXml(written)).not.toMatch(/<failure|<error|no verdict/);
  expect((await page(hub, runPagePath((await stored(hub, runId)).run))).html).toContain("The run needs 75%");
  // Neither time nor tokens were sent, so no limit on them can pass.
  for (const policy of [{ maximumP95LatencyMs: 100 }, { maximumTotalTokens: 100 }])
    expect(applyGates(evidenceOfReport(written), policy).outcome).toBe("incomplete");
  written.run.pooled.minPassRate = 0.8;
  expect(reportProblems(written)).toEqual([expect.stringContaining("needs a decision")]);
  written.run.pooled.passed = 4;
  expect(reportProblems(written)).toEqual([expect.stringContaining("does not count")]);
});

test("an excused loss that 0.1.0 stored without its mark keeps the run's report a pass", async () => {
  const { runId } = await report([pass(), lost("provider", { excused: true })]);
  const lostRow = hub.hub.db
    .updateTable("iterations")
    .where("runId", "=", runId)
    .where("outcome", "=", "unmeasured");
  await lostRow.set({ result: sql`(result::jsonb - 'excused')::json` }).execute();
  expect((await hub.api.get(`${P}/eval-runs/${runId}/report`)).verdict).toBe("passed");
});

test("a run too large for a report keeps its verdict, gates and document", async () => {
  const { runId } = await report([pass()]);
  await hub.hub.db.updateTable("runs").set({ passed: 50_001 }).where("id", "=", runId).execute();
  expect((await hub.api.get(`${P}/eval-runs/${runId}/gate-evidence`)).evidence.verdict).toBe("passed");
  const cwd = workspace();
  const cloud = cloudIn(cwd, hub.env, [hub.apiKey]);
  await cloud.exits(0, `eval wait --run ${runId} --out waited.json`);
  const document = JSON.parse(readFileSync(join(cwd, "waited.json"), "utf8"));
  expect([document.passed, document.metadata?.population]).toEqual([true, undefined]);
});

test("however a gap is filled, a pass stays possible only without one, and a failure stays one", () => {
  const some = fc.nat(30);
  const counts = fc.record({ passed: some, failed: some, missing: fc.nat(3), open: fc.nat(3) });
  fc.assert(
    fc.property(counts, fc.nat(100), (given, percent) => {
      const { result } = decideUpload({ ...given, contradicted: 0 }, percent);
      const [gaps, measured] = [given.missing + given.open, given.passed + given.failed];
      if (result === "passed") return gaps === 0 && measured > 0 && given.passed * 100 >= percent * measured;
      return result === null || (given.passed + gaps) * 100 < percent * (measured + gaps);
    }),
    { seed: 8 },
  );
});

test("a run that is never finalized ends with no verdict, and keeps its results", async () => {
  const [{ runId }, recent] = [await start(), await start()];
  await append(runId, [pass()]);
  await hub.hub.db.updateTable("uploads").set({ heardAt: 0 }).where("runId", "=", runId).execute();
  await endSilentUploads(hub.hub);
  expect((await stored(hub, runId)).run).toMatchObject({
    status: "failed",
    summary: { passed: 1 },
    result: null,
    error: { code: "UPLOAD_UNFINISHED" },
  });
  expect((await stored(hub, recent.runId)).run.status).toBe("running");
  expect(await finalize(recent.runId)).toMatchObject({
    result: "inconclusive",
    reason: "Nothing was measured.",
  });
});

test("a cancelled upload keeps its results, and takes no more", async () => {
  const { runId } = await start();
  await append(runId, [pass()]);
  expect(await hub.api.post(`${P}/eval-runs/${runId}/cancel`)).toMatchObject({
    status: "cancelled",
    result: null,
    summary: { passed: 1 },
  });
  expect((await append(runId, [pass()])).status).toBe(409);
  expect(hub.logs.filter((line) => line.includes("run.unreported"))).toEqual([]);
});

test("uploaded runs have a trend, a comparison, a check, a waiver and pages", async () => {
  const suiteName = "Everywhere";
  const base = await report([pass("<b>one</b>"), pass("two")], { suiteName });
  await hub.api.post(REPOS, { repo: REPO, suiteId: base.suiteId, outagePolicy: "fail_closed" });
  const commitSha = github.commit();
  const results = [fail("<b>one</b>", { trace: MESSAGES, error: "Wrong count" }), pass("two")];
  const reply = await report(results, { suiteName, ci: { commitSha } });
  const { path, run, items } = await stored(hub, reply.runId);

  const suite = (await hub.api.get(`${P}/eval-suites`)).items.find(({ id }) => id === base.suiteId);
  expect(suite).toMatchObject({ cases: 2, passRateTrend: [1, 0.5], latestRun: { id: run.id } });
  expect(JSON.stringify(await hub.api.get(`${path}/compare`))).toContain('"status":"regressed"');
  await until(hub.hub.db, commitSha);
  expect(JSON.stringify(await hub.api.get(REPOS))).toContain('"failure"');
  const waived = await hub.api.post(`${path}/gate-waivers`, {
    reason: "Known",
    expiresAt: Date.now() + 60_000,
  });
  expect(waived).toMatchObject({ waiver: { active: true }, republishedChecks: 1 });

  const shown = await page(hub, runPagePath(run));
  expect(shown.html).toContain("&lt;b>one&lt;/b>");
  expect(shown.html).toContain("Wrong count");
  expect((await page(hub, runPagePath(run).replace("?", `/iterations/${items[0].id}?`))).html).toContain(
    "Count the jam",
  );
  expect((await page(hub, `/evals/suite/${run.suiteId}`)).html).toContain(run.id);
});

test.each([
  ["all results have a duration", [0, 20], "passed", 19],
  ["one has none", [undefined, 20], "incomplete", null],
  ["none has one", [undefined, undefined], "incomplete", null],
])(
  "latency is known and gated only if it was measured: %s",
  async (suiteName, times, outcome, p95DurationMs) => {
    const upload = async (durations) => {
      const results = [...durations.map((durationMs) => pass("a", { durationMs })), lost("skipped")];
      const { runId } = await report(results, { suiteName });
      return {
        ...(await stored(hub, runId)),
        ...(await hub.api.get(`${P}/eval-runs/${runId}/gate-evidence`)),
      };
    };
    const [base, now] = [await upload([2000, 2000]), await upload(times)];
    expect(now.run.p95DurationMs).toBe(p95DurationMs);
    expect((await hub.api.get(`${now.path}/compare`)).metrics.p95DurationMs.compare).toBe(p95DurationMs);
    for (const policy of [{ maximumP95LatencyMs: 100 }, { maximumP95LatencyIncreaseMs: 100 }])
      expect(applyGates(now.evidence, policy, { baseline: base.evidence }).outcome).toBe(outcome);
  },
);
