import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { abandonRun, finishRun } from "../../src/hub/store/run-writes.js";
import { before, cloudIn, listen } from "../cloud/support.js";
import { command, workspace } from "../support/command.js";
import { startHub, type TestHub } from "../support/hub.js";
import { reportsWith } from "./gates-support.js";
import { seedRun } from "./seed.js";

const SHA = "a1".repeat(20);
const REASON = 'Known <b>regression</b> & "fix" under way';
let hub: TestHub;
let perfect: object;
let shaky: object;
let broken: object;
type Seeded = Awaited<ReturnType<typeof seedRun>>;
let first: Seeded;
let dropped: Seeded;
let failed: Seeded;

beforeAll(async () => {
  [hub, [perfect, shaky, broken]] = await Promise.all([
    startHub(undefined, { runs: 0 }),
    reportsWith(10, 6, 0),
  ]);
  first = await seedRun(hub, perfect, { commitSha: SHA });
  dropped = await seedRun(hub, shaky);
  failed = await seedRun(hub, broken);
});
afterAll(() => hub.close());

function user(files = {}) {
  const cwd = workspace(files);
  return { ...cloudIn(cwd, hub.env), cwd, read: (name) => readFileSync(join(cwd, name), "utf8") };
}
const statuses = ({ verdicts }) => Object.fromEntries(verdicts.map(({ gate, status }) => [gate, status]));
const grant = (run) =>
  hub.api.post(`${run.path}/gate-waivers`, { reason: REASON, expiresAt: Date.now() + 6e5 });
const update = (run, fields) => hub.hub.db.updateTable("runs").set(fields).where("id", "=", run.id).execute();

describe("gate", () => {
  test("0 for a run that passed, with a link for people", async () => {
    const { stdout } = await user().ok(
      `eval gate --run ${first.id} --min-pass-rate-percent 100 --format human`,
    );
    expect(stdout).toMatch(/Gate passed/i);
    expect(stdout).toContain(`View: ${hub.url}/evals/suite/${first.suiteId}/runs/${first.id}`);
  });

  test("1 for a failed run with no flags, after the report is written", async () => {
    const { exits, read } = user();
    const { json } = await exits(1, `eval gate --run ${failed.id} --out gate.json`);
    expect(json()).toMatchObject({ exitCode: 1, decisionSummary: { runId: failed.id, verdict: "failed" } });
    expect(JSON.parse(read("gate.json")).outcome).toBe("failed");
  });

  test("a baseline by commit gives the verdicts of the local command", async () => {
    const { exits, cwd } = user({ "base.json": perfect, "run.json": shaky });
    const flags = "--min-scorer-pass-rate predicate:responseContains=50 --gate-deterministic-regressions";
    const [hosted, local] = await Promise.all([
      exits(1, `eval gate --run ${dropped.id} --baseline-sha ${SHA.slice(0, 8)} ${flags}`),
      command(`gate run.json --baseline base.json ${flags}`.split(" "), { cwd }),
    ]);
    expect(statuses(hosted.json().gate)).toMatchObject({
      runVerdict: "passed",
      passRateRegression: "failed",
    });
    expect(statuses(hosted.json().gate)).toEqual(statuses(local.json().gate));
    expect(hosted.json().comparison.cases).toEqual(local.json().comparison.cases);
  });

  test.each([
    ["", "--run"],
    ["--run r --baseline r", "own baseline"],
    [`--run r --baseline ${SHA}`, "--baseline-sha"],
    ["--run r --baseline a1a1a1a1", "--baseline-sha"],
    ["--run r --baseline b --baseline-sha c", "cannot be used with"],
    ["--run r --wait-timeout 5", "Add --wait"],
  ])("2 for `%s`", async (flags, message) => {
    expect((await user().exits(2, `eval gate ${flags}`.trim())).error().message).toContain(message);
  });

  test("3, with a report, when the hub is away, refuses the key or lacks the baseline", async () => {
    const { exits, read } = user();
    const away = await listen(() => ({ status: 503, headers: { "retry-after": "60" } }));
    const gate = (name, run) => `eval gate --run ${run.id} --reporter junit-xml --out ${name}`;
    await Promise.all([
      exits(3, gate("away", failed), { MCPJAM_API_URL: away.apiUrl }),
      exits(3, gate("key", failed), { MCPJAM_API_KEY: "sk_unknown" }),
      exits(3, `${gate("base", first)} --baseline-sha ${SHA.slice(0, 7)}`),
    ]);
    expect(read("away")).toMatch(/<error [^>]*HTTP 503/);
    expect(read("key")).toMatch(/<error [^>]*does not know this API key/);
    expect(read("base")).toMatch(/<error [^>]*No other run .* at the commit a1a1a1a/);
  });

  test("--wait gates the run once it has ended", async () => {
    const run = await seedRun(hub, perfect, { finish: false });
    const proxy = await before(hub.url, async ({ path }, pass) => {
      const reply = await pass();
      if (path.endsWith(run.id) && reply.body.status === "pending")
        await finishRun(hub.hub.db, run.id, "completed", perfect);
      return reply;
    });
    await user().ok(`eval gate --run ${run.id} --wait`, { MCPJAM_API_URL: proxy.apiUrl });
  });
});

describe("a waiver", () => {
  test("turns 1 into 0, is named in every artifact, and ends with unwaive", async () => {
    const { ok, exits, read } = user();
    const run = await seedRun(hub, broken);
    const waive = ["eval", "gate", "waive", "--run", run.id, "--reason", REASON, "--expires-in", "30d"];
    const { status, waiver } = (await ok(waive)).json();
    expect([status, waiver.reason]).toEqual(["created", REASON]);
    const reporters = ["json-summary", "junit-xml", "html", "markdown"];
    const [again] = await Promise.all([
      exits(1, waive),
      ...reporters.map((name) => ok(`eval gate --run ${run.id} --reporter ${name} --out ${name}`)),
    ]);
    expect(again.json()).toMatchObject({ status: "conflict", waiver: { id: waiver.id } });
    for (const name of reporters) {
      const text = read(name).replace(/[\\\u2060]/g, "");
      const until = new Date(waiver.expiresAt).toISOString().slice(0, 19);
      for (const fact of [waiver.createdByEmail, until, "under way"]) expect(text, name).toContain(fact);
    }
    expect(read("junit-xml")).toContain("<skipped");
    expect(read("junit-xml") + read("html")).not.toMatch(/<failure|<b>regression/);
    const { passed, outcome, metadata } = JSON.parse(read("json-summary"));
    expect([passed, outcome, statuses(metadata.gate).runVerdict]).toEqual([false, "waived", "failed"]);
    expect(await hub.api.get(run.path)).toMatchObject({ result: "failed", gateWaiver: { id: waiver.id } });

    expect((await ok(`eval gate unwaive --run ${run.id} --format human`)).stdout).toContain("Revoked.");
    await Promise.all([exits(1, `eval gate --run ${run.id}`), exits(2, `eval gate unwaive --run ${run.id}`)]);
  });

  test("covers a passed run's failed threshold, but neither a comparison nor a missing baseline", async () => {
    const { ok, exits } = user();
    const run = await seedRun(hub, shaky);
    await grant(run);
    const gate = `eval gate --run ${run.id} --min-pass-rate-percent 90`;
    const [waived] = await Promise.all([
      ok(gate),
      exits(3, `${gate} --baseline run_gone`),
      exits(1, `eval compare --run ${run.id} --base-run ${first.id} --gate-regressions`),
    ]);
    expect(waived.json().gate.outcome).toBe("waived");
  });

  test.each([
    [{ status: "cancelled" }, "", "was cancelled"],
    [{ result: "inconclusive" }, "", "is inconclusive"],
    [{ status: "running" }, " --wait --wait-timeout 50", "The wait ended after 50 ms"],
  ])("leaves 3 for a run with %j", async (fields, flags, why) => {
    const run = await seedRun(hub, broken);
    const { waiver } = await grant(run);
    await update(run, fields);
    const { gate } = (await user().exits(3, `eval gate --run ${run.id}${flags}`)).json();
    expect(gate).toMatchObject({ outcome: "incomplete", waiver: { id: waiver.id } });
    expect(gate.verdicts[0].message).toContain(why);
  });

  test.each([
    ["has expired", { expiresAt: Date.now() - 1000 }],
    ["would last a year", { expiresAt: Date.now() + 365 * 864e5 }],
  ])("that %s does not count, though the hub calls it active", async (_, lie) => {
    const run = await seedRun(hub, broken);
    await grant(run);
    const liar = await before(hub.url, async (_request, pass) => {
      const reply = await pass();
      Object.assign(reply.body.waiver ?? {}, lie);
      return reply;
    });
    const { json } = await user().exits(1, `eval gate --run ${run.id}`, { MCPJAM_API_URL: liar.apiUrl });
    expect(json().gate.notes.join()).toContain("does not apply");
  });

  test("needs a unit, at most 30 days, and an admin", async () => {
    const { exits } = user();
    const waive = `eval gate waive --run ${failed.id} --reason why --expires-in`;
    const { apiKey } = await hub.addUser("member");
    const [member] = await Promise.all([
      exits(1, `${waive} 1h --api-key ${apiKey}`),
      exits(2, `${waive} 7`),
      exits(2, `${waive} 31d`),
    ]);
    expect(member.error().code).toBe("FORBIDDEN");
  });
});

describe("compare", () => {
  test("takes the previous run by default, and is 3 without one", async () => {
    const { ok, exits } = user();
    const [found, none] = await Promise.all([
      ok(`eval compare --run ${failed.id}`),
      exits(3, `eval compare --run ${first.id}`),
    ]);
    expect(found.json().comparison).toMatchObject({
      baseRun: { runId: dropped.id },
      cases: [{ status: "regressed" }],
    });
    expect(none.json().compare.verdicts.at(-1).message).toContain("No run of this suite before run 1");
  });

  test("passes over runs without a verdict, and prefers the same target", async () => {
    const [same, , cancelled] = [
      await seedRun(hub, perfect),
      await seedRun(hub, perfect, { target: { servers: [{ name: "jars" }], host: "cursor" } }),
      await seedRun(hub, perfect, { finish: false }),
    ];
    await abandonRun(hub.hub.db, cancelled.id, "cancelled");
    const run = await seedRun(hub, shaky);
    expect((await hub.api.get(`${run.path}/compare`)).baseRun.runId).toBe(same.id);
    const missing = await hub.api.send("GET", `${run.path}/compare?baseCommitSha=${"b2".repeat(20)}`);
    expect([missing.status, missing.body.details.reason]).toEqual([404, "BASELINE_NOT_FOUND"]);
  });

  test("a commit may be abbreviated on either side, unless that could mean two", async () => {
    const [one, two] = ["c0de1", "c0de2"].map((start) => start.padEnd(40, "f"));
    const ids = [];
    for (const commitSha of [one, two, two.slice(0, 7), "v1.2"])
      ids.push((await seedRun(hub, perfect, { commitSha })).id);
    const ask = async (sha) =>
      (await hub.api.send("GET", `${failed.path}/baseline?baseCommitSha=${sha}`)).body;
    const found = await Promise.all(["C0DE1", "c0de2", two, "v1.2", "v1.", "c0d"].map(ask));
    expect(found.map(({ run }) => run?.id)).toEqual([ids[0], ids[2], ids[2], ids[3], undefined, undefined]);
    expect((await ask("c0de")).message).toContain(`The commit c0de is ambiguous: it may be ${one}, ${two}.`);
  });

  test("a rerun of fewer cases does not displace the baseline and hide a regression", async () => {
    const commitSha = "b2".repeat(20);
    const other = JSON.parse(JSON.stringify(perfect).replaceAll('"greets"', '"other"'));
    const full = await seedRun(hub, perfect, { commitSha });
    await seedRun(hub, other, { commitSha });
    const run = await seedRun(hub, broken);
    for (const query of ["", `?baseCommitSha=${commitSha}`])
      expect((await hub.api.get(`${run.path}/compare${query}`)).baseRun.runId).toBe(full.id);
  });
});

describe("an uploaded run", () => {
  async function upload(passed: boolean, more = {}) {
    const results = Array.from({ length: 6 }, () => ({ caseTitle: "greets", passed }));
    const { runId } = await hub.api.post("/projects/default/eval-ingest/report", {
      suiteName: "Uploaded",
      results,
      ...more,
    });
    return { id: runId, path: `/projects/default/eval-runs/${runId}` };
  }

  test("is gated and compared by its iterations", async () => {
    const [base, run] = [await upload(true), await upload(false, { passCriteria: { minimumPassRate: 0 } })];
    const { json } = await user().exits(1, `eval gate --run ${run.id} --baseline ${base.id}`);
    expect(statuses(json().gate)).toMatchObject({ runVerdict: "passed", passRateRegression: "failed" });
    expect(json().comparison.cases).toMatchObject([{ status: "regressed" }]);
  });

  test("whose results did not all arrive is not let through by a waiver", async () => {
    const run = await upload(false, { expectedIterations: 8 });
    await grant(run);
    expect((await user().exits(3, `eval gate --run ${run.id}`)).stdout).toContain("never arrived");
  });
});
