import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { sql } from "kysely";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import * as wire from "../../src/cloud/wire/runs.js";
import { listedSuite } from "../../src/cloud/wire/suites.js";
import type { LocalRunReport } from "../../src/core/result.js";
import { json } from "../../src/hub/db/text.js";
import { saveCheckpoint } from "../../src/hub/store/checkpoint.js";
import { serverConfig } from "../../src/hub/store/servers.js";
import { recordUsage } from "../../src/hub/store/usage.js";
import { asHostedReport } from "../../src/report/hosted.js";
import { DATABASES, startHub, type TestHub } from "../support/hub.js";
import { AWKWARD, realReport, SOURCE, seedRun } from "./seed.js";

describe.each(DATABASES)("on the %s database", (database) => {
  let hub: TestHub;
  let report: LocalRunReport;
  let projects = 0;
  const newProject = async () => (await hub.api.post("/projects", { name: `p${projects++}` })).id;

  beforeAll(async () => {
    const resolver = async (name) => [
      { address: name === "inner.test" ? "169.254.0.7" : "10.0.0.7", family: 4 },
    ];
    [hub, report] = await Promise.all([startHub(database, { resolver }), realReport()]);
  });
  afterAll(() => hub.close());

  test("any text comes back whole, as text and inside JSON", async () => {
    const unit = fc.constantFrom("\0", "\ud800", "\udc00", "\ufdd0", "\ufeff", "0000", "\\", "'", "é");
    const property = fc.asyncProperty(fc.string({ unit }), async (text) => {
      const { rows } =
        await sql`select ${text}::text as plain, ${json({ [text]: text })}::json as nested`.execute(
          hub.hub.db,
        );
      expect(rows).toEqual([{ plain: text, nested: { [text]: text } }]);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
    expect((await hub.api.send("GET", "/projects/%00")).status).toBe(404);
  });

  test("a suite is kept as its file, and replaced by its declared id", async () => {
    const path = `/projects/${await newProject()}/eval-suites`;
    const first = await hub.api.send("POST", `${path}/from-file`, { source: SOURCE });
    const source = `\ufeff# A comment\r\n${SOURCE.replace("Test suite", "Renamed")}`;
    const second = await hub.api.send("POST", `${path}/from-file`, { source });
    const { id } = first.body.suite;
    expect([first.status, second.status]).toEqual([201, 200]);
    expect(second.body).toMatchObject({
      created: false,
      suite: { id, name: "Renamed", cases: 2, serverNames: ["jars"] },
    });

    const refused = await hub.api.send("POST", `${path}/from-file`, {
      source: SOURCE.replace("steps", "stepz"),
    });
    expect(refused).toMatchObject({ status: 400, body: { details: { reason: "SUITE_FILE_INVALID" } } });
    expect((await hub.api.get(`${path}/${id}/source`)).source).toBe(source);
    expect(await hub.api.get(`${path}/${id}/cases?limit=1`)).toMatchObject({
      items: [{ id: "greets", iterations: 2 }],
      nextCursor: "1",
    });
  });

  test("a run gives back its report, decision, iterations and traces as they were made", async () => {
    const { path } = await seedRun(hub, report, { notes: AWKWARD });
    expect(wire.run.parse(await hub.api.get(path))).toMatchObject({
      status: "completed",
      result: "failed",
      notes: AWKWARD,
      summary: { total: 4, passed: 2, failed: 2, passRate: 0.5, unmeasured: 0, planned: 4 },
      verdictSummary: report.metadata.decision,
    });
    const hosted = await hub.api.get(`${path}/report?transcripts=true`);
    expect(hosted).toEqual(asHostedReport(report, hosted.run.hub, {}));
    expect(JSON.stringify(await hub.api.get(`${path}/report`))).not.toContain('"transcript"');

    const first = await hub.api.get(`${path}/iterations?limit=3`);
    const rest = await hub.api.get(`${path}/iterations?limit=3&cursor=${first.nextCursor}`);
    expect([...first.items, ...rest.items].map(({ result }) => result)).toEqual([
      "passed",
      "passed",
      "failed",
      "failed",
    ]);
    expect(rest.nextCursor).toBeUndefined();
    const trace = wire.trace.parse(await hub.api.get(`${path}/iterations/${first.items[0].id}/trace`));
    expect([trace.iteration.title, trace.transcript.at(-1).text]).toEqual([AWKWARD, AWKWARD]);
    const other = await seedRun(hub, report, { project: await newProject() });
    expect((await hub.api.send("GET", `${other.path}/iterations/${first.items[0].id}/trace`)).status).toBe(
      404,
    );
  });

  test("the lists show the latest run, totals and a trend, and a withheld verdict counts as none", async () => {
    const project = await newProject();
    const better = structuredClone(report);
    better.metadata.cases.pop();
    await seedRun(hub, report, { project });
    await seedRun(hub, { ...better, verdict: "passed" }, { project });
    const { suiteId } = await seedRun(hub, { ...better, verdict: "notEstablished" }, { project });
    const { items } = await hub.api.get(`/projects/${project}/eval-suites`);
    expect(listedSuite.array().parse(items)).toMatchObject([
      {
        latestRun: { runNumber: 3, result: null },
        totals: { runs: 3, passed: 1, failed: 1 },
        passRateTrend: [0.5, 1],
      },
    ]);
    const runs = `/projects/${project}/eval-suites/${suiteId}/runs?limit=2`;
    const page = await hub.api.get(runs);
    const next = await hub.api.get(`${runs}&cursor=${page.nextCursor}`);
    expect([...page.items, ...next.items].map(({ runNumber }) => runNumber)).toEqual([3, 2, 1]);
  });

  test("one idempotency key makes one run, and an iteration counts once", async () => {
    const launch = () => seedRun(hub, report, { finish: false, idempotencyKey: "once" });
    const runs = await Promise.all(Array.from({ length: 12 }, launch));
    expect([new Set(runs.map(({ id }) => id)).size, runs.filter(({ deduped }) => !deduped).length]).toEqual([
      1, 1,
    ]);

    const { caseId, effectiveModel: model, iterations } = report.metadata.cases[0];
    const finished = [{ caseId, model, iterationNumber: 1, result: iterations[0], cost: null }];
    const save = async () => (await saveCheckpoint(hub.hub.db, runs[0].id, { finished })).saved;
    expect((await Promise.all([save(), save()])).sort()).toEqual([0, 1]);
    expect((await hub.api.get(runs[0].path)).summary).toMatchObject({ total: 1, planned: 4 });
  });

  test("deleting a run takes its transcripts, and nothing goes from under a live one", async () => {
    const project = await newProject();
    const transcripts = async () =>
      (await hub.hub.db.selectFrom("transcripts").select("iterationId").execute()).length;
    const before = await transcripts();
    const [ended, live] = [
      await seedRun(hub, report, { project }),
      await seedRun(hub, report, { project, finish: false }),
    ];
    expect(await transcripts()).toBe(before + 4);
    await hub.api.delete(ended.path);
    expect([await transcripts(), (await hub.api.send("GET", ended.path)).status]).toEqual([before, 404]);

    const holders = [live.path, `/projects/${project}/eval-suites/${live.suiteId}`, `/projects/${project}`];
    for (const path of holders) expect((await hub.api.send("DELETE", path)).status).toBe(409);
    await hub.hub.db.updateTable("runs").set({ status: "cancelled" }).where("id", "=", live.id).execute();
    for (const path of holders.slice(1)) await hub.api.delete(path);
  });

  test("a server's credentials are never returned, logged or stored in the clear", async () => {
    const secrets = { headers: { "X-Team": "hush-1" }, refreshToken: "hush-2", clientId: "app" };
    const url = "http://tools.test/mcp?t=hush-3";
    const added = await hub.api.post("/projects/default/servers", { name: "jars", url, ...secrets });
    expect(added).toMatchObject({ url: "http://tools.test/mcp?[REDACTED]", auth: "oauth" });
    const config = await serverConfig(hub.hub, added.id);
    expect(config).toMatchObject({ url, refreshToken: "hush-2", requestInit: { headers: secrets.headers } });
    const issuer = "http://login.test";
    const save = async (tokens) => (await config.lockTokens(1000, hub.hub.stopping)).unlock(tokens);
    await save({ accessToken: "hush-4", refreshToken: "hush-5", issuer });
    expect(await serverConfig(hub.hub, added.id)).toMatchObject({ refreshToken: "hush-5", issuer });

    const rows = await Promise.all(
      ["servers", "apiKeys"].map((table) => hub.hub.db.selectFrom(table).selectAll().execute()),
    );
    const seen = JSON.stringify([rows, hub.logs, await hub.api.get("/projects/default/servers")]);
    expect(seen).not.toMatch(new RegExp(`hush|${hub.apiKey}`));

    await hub.api.put(`/projects/default/servers/${added.id}`, { name: "jars", url: "http://other.test/" });
    await save({ accessToken: "hush-6" });
    expect(JSON.stringify(await serverConfig(hub.hub, added.id))).not.toContain("hush");
  });

  test("only a new name with an HTTP address that is not link-local is registered", async () => {
    const add = async (fields) =>
      (await hub.api.send("POST", "/projects/default/servers", { name: "one", ...fields })).status;
    expect(await add({ url: "http://inner.test/mcp" })).toBe(400);
    expect(await add({ url: "file:///srv/mcp" })).toBe(400);
    expect(await add({ url: "http://tools.test/", command: "node" })).toBe(400);
    expect(await add({ url: "http://tools.test/" })).toBe(201);
    expect(await add({ url: "http://tools.test/", name: "ONE" })).toBe(409);
  });

  test("usage with a fraction of a token is recorded", async () => {
    const [projectId, { id: userId }] = [await newProject(), await hub.api.get("/me")];
    const spender = { projectId, userId, source: "run", sourceId: "a", model: "a/b" };
    const tokens = { input: 2.6, output: 1, cacheRead: 0, cacheWrite: 0 };
    await recordUsage(hub.hub.db, spender, { calls: 1, tokens, usd: null });
    const rows = hub.hub.db.selectFrom("modelUsage").select("inputTokens").where("projectId", "=", projectId);
    expect(await rows.execute()).toEqual([{ inputTokens: 3 }]);
  });

  test("a job exists only if its transaction commits, and is tried again when it fails", async () => {
    const { db, queue } = hub.hub;
    const job = { name: "test", retries: 1, retryDelaySeconds: 0, timeLimitSeconds: 60 };
    await queue.start([job]);
    const undone = db.transaction().execute(async (trx) => {
      await queue.send(trx, job, { id: "undone" });
      throw new Error("undo");
    });
    await expect(undone).rejects.toThrow("undo");
    await db.transaction().execute((trx) => queue.send(trx, job, { id: "kept" }));
    const seen = [];
    queue.work(job, async ({ id }) => {
      if (seen.push(id) === 1) throw new Error("not yet");
    });
    await vi.waitFor(() => expect(seen).toEqual(["kept", "kept"]), 20_000);
  });

  test("a job that outlasts its time limit keeps its slot", async () => {
    const { db, queue } = hub.hub;
    const job = { name: "long", retries: 0, retryDelaySeconds: 0, timeLimitSeconds: 1 };
    await queue.start([job]);
    for (const id of ["long", "next"]) await queue.send(db, job, { id });
    const seen = [];
    queue.work(job, async ({ id }) => {
      if (id === "long") await sleep(1500);
      seen.push(id);
    });
    await vi.waitFor(() => expect(seen).toHaveLength(2), 20_000);
    expect(seen).toEqual(["long", "next"]);
  });
});
