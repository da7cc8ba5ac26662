import { describe, expect, onTestFinished, test } from "vitest";
import { client, DATABASES, freshPlace, serveCommand } from "../support/hub.js";
import { answers, prompt, suite, testCase } from "../support/suite.js";
import {
  ended,
  hubFor,
  launch,
  outcomes,
  reads,
  register,
  relayTo,
  startBackends,
  untilPassed,
  workerCommand,
  writes,
} from "./worker-support.js";

const CLAIM = { MCP_VERDICT_CLAIM_MS: "2500" };
const twice = testCase("c", [prompt('put {"id":"c1"}; put {"id":"c2"}'), answers("stored")]);
const SOURCE = suite([writes("a"), writes("b"), twice, writes("d")], {
  validity: { minCompletionRate: 0.7, minEligibleTrials: 1 },
});
const C_IS_LOST = ["passed", "passed", "(failed)", "passed"];

test.each(DATABASES)(
  "kill -9 of a hub on the %s database loses only the iteration that wrote",
  async (database) => {
    const [w, place] = await Promise.all([startBackends(), freshPlace(database)]);
    onTestFinished(place.remove);
    // The embedded database has one process, so its restart waits for no claim.
    const env = { ...w.model.env, ...(database === "server" ? CLAIM : { MCP_VERDICT_CLAIM_MS: "600000" }) };
    const first = await serveCommand(place, { env });
    onTestFinished(() => void first.child.kill("SIGKILL"));
    let api = client(first.url, first.apiKey);
    await register(api, w.server.url);
    const held = w.hold("put c1");
    const path = await launch(api, SOURCE);
    await held.arrived;
    const queued = await launch(api, suite([writes("z")]));
    await first.stop("SIGKILL");

    const second = await serveCommand(place, { env });
    onTestFinished(async () => void (await second.stop()));
    api = client(second.url, first.apiKey);
    expect((await ended(api, queued)).result).toBe("passed");
    const { diagnostics } = await api.get(`${path}/decision-summary`);
    expect(diagnostics.items).toMatchObject([{ caseId: "c" }]);
    expect(JSON.stringify(diagnostics)).not.toContain("Check that the server starts");
    expect(await outcomes(api, path)).toEqual(C_IS_LOST);
    expect(await api.get(path)).toMatchObject({
      status: "completed",
      result: "inconclusive",
      summary: { passed: 3, failed: 0, unmeasured: 1 },
      verdictSummary: { reasons: ["caseHasNoEligibleTrials"] },
    });
    expect(w.written()).toEqual(["a", "b", "c1", "d", "z"]);
  },
);

describe.runIf(DATABASES.includes("server"))("with workers of their own", () => {
  async function setUp() {
    const w = await startBackends();
    const hub = await hubFor(w, "server", { runs: 0, env: CLAIM });
    return { ...w, ...hub, env: { ...hub.place.env, ...w.model.env, ...CLAIM } };
  }

  test("a killed worker's run goes on, and is decided by the validity rules", async () => {
    const { api, env, hold, written } = await setUp();
    const worker = await workerCommand(env);
    const source = suite([
      { ...writes("a"), iterations: 4 },
      reads("r"),
      { ...writes("b"), iterations: 2, passThreshold: 0.5 },
    ]);
    const held = hold("put b");
    const path = await launch(api, source);
    await held.arrived;
    worker.child.kill("SIGKILL");
    await workerCommand(env);
    const run = await ended(api, path);
    expect(run).toMatchObject({ result: "passed", summary: { passed: 6, failed: 0, unmeasured: 1 } });
    expect(written()).toEqual(["a", "a", "a", "a", "b", "b"]);

    const report = await api.get(`${path}/report?transcripts=true`);
    expect(report.metadata.warnings.join()).toContain("changed workers");
    expect(report.metadata.cases[0].iterations[0].transcript).toHaveLength(4);
    expect(report.metadata.cases[2].iterations[0].error).toContain("may have written");
    expect(report.run.cost.calls).toBeGreaterThan(6 * 2);
  });

  test("a paused worker writes no more when it wakes, and its results are refused", async () => {
    const { api, env, hold, written } = await setUp();
    const worker = await workerCommand(env);
    const held = hold("put c1");
    const path = await launch(api, SOURCE);
    await held.arrived;
    worker.child.kill("SIGSTOP");
    held.release();
    await workerCommand(env);
    const run = await ended(api, path);
    worker.child.kill("SIGCONT");
    await worker.gaveUp();
    expect(written()).toEqual(["a", "b", "c1", "d"]);
    expect(await outcomes(api, path)).toEqual(C_IS_LOST);
    expect(await api.get(path)).toEqual(run);
  });

  test("a worker that is cut off from the database stops before its next write", async () => {
    const { api, env, hold, written, place } = await setUp();
    const relay = await relayTo(place.databaseUrl);
    await workerCommand({ ...env, DATABASE_URL: relay.url });
    const held = hold("put c1");
    const path = await launch(api, SOURCE);
    await held.arrived;
    relay.silence();
    held.release();
    await workerCommand(env);
    expect((await ended(api, path)).error).toBeNull();
    expect(written()).toEqual(["a", "b", "c1", "d"]);
    expect(await outcomes(api, path)).toEqual(C_IS_LOST);
  });

  test("dropped database connections cost a run nothing", async () => {
    const w = await startBackends();
    const { api, place, hub } = await hubFor(w, "server");
    const holds = ["put b", "put c1"].map(w.hold);
    const path = await launch(api, SOURCE);
    for (const held of holds) {
      await held.arrived;
      const dropping = place.dropConnections();
      held.release();
      await dropping;
    }
    await untilPassed(api, path, 4);
    expect((await ended(api, path)).result).toBe("passed");
    expect(w.written()).toEqual(["a", "b", "c1", "c2", "d"]);
    const usage = await hub.db.selectFrom("modelUsage").select("calls").execute();
    expect(usage.reduce((sum, { calls }) => sum + calls, 0)).toBe(w.model.requests.length);
  });
});
