import { marked } from "marked";
import { afterAll, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { serveHub } from "../../src/hub/serve.js";
import { grantWaiver, revokeWaiver } from "../../src/hub/store/waivers.js";
import { runSuiteFile } from "../../src/sdk/index.js";
import { v3 } from "../support/auto.js";
import { command } from "../support/command.js";
import { obedient } from "../support/engine.js";
import { client, silentLog, startHub, type TestHub } from "../support/hub.js";
import { READ_ONLY, startMcpServer } from "../support/mcp-server.js";
import { startModelApi } from "../support/model-api.js";
import { answers, prompt, suite, testCase } from "../support/suite.js";
import { refusal, startGitHub } from "./github-api.js";
import { type GitHub, listed, REPO, REPOS, skipWait, until } from "./github-support.js";
import { ended, launch, P, reads, register, SOON, store } from "./worker-support.js";

// The publisher looks for due checks more often, so that no test waits for its next look.
vi.mock("../../src/hub/background.js", async (original) => {
  const real = await original<typeof import("../../src/hub/background.js")>();
  return {
    ...real,
    repeatEvery: (hub, ms, name, task) => real.repeatEvery(hub, name === "checks" ? 40 : ms, name, task),
  };
});

vi.mock("../../src/hub/github/settings.js", async (original) => ({
  ...(await original()),
  WRITE_PAUSE_MS: 0,
}));

const NAME = "mcp-verdict / Test suite / jars";
const MARKUP = "<img src=x> [go](http://example.com) @octocat #12 **bold**";
const TOKEN = "tok-3f9a8b7c6d5e4f3a2b1c";
const SOURCE = suite([
  testCase("steady", [prompt("Hi!"), answers("Hello")]),
  { ...reads("private-argument"), title: MARKUP },
]);

let github: GitHub;
let hub: TestHub;
let served: Pick<TestHub, "hub" | "url">;
let api: TestHub["api"];
let parts = [];
let env = {};
let sha: string;
let reply: string | Promise<string>;

beforeAll(async () => {
  github = await startGitHub();
  parts = await Promise.all([
    startMcpServer([{ name: "get", ...READ_ONLY, run: () => reply }]),
    startModelApi(obedient),
  ]);
  env = { ...parts[1].env, ...github.env };
  served = hub = await startHub(undefined, { env });
  api = hub.api;
  await register(api, `${parts[0].url}?token=${TOKEN}`);
  await register(api, parts[0].url, "staging");
  await connect(SOURCE, "fail_open");
}, 60_000);
afterAll(async () => {
  await served.hub.close();
  await Promise.all([hub.close(), github.close(), ...parts.map((part) => part.close())]);
});
beforeEach(() => {
  sha = github.commit();
  github.intercept = undefined;
});

async function connect(source: string, outagePolicy: string, repo = REPO) {
  return api.post(REPOS, { suiteId: await store(api, source), repo, outagePolicy });
}

async function run(outcome: "pass" | "fail", options = {}, source = SOURCE) {
  reply = outcome === "pass" ? "found" : "private-result";
  return ended(api, await launch(api, source, { commitSha: sha, ...options }));
}

/** A run that is under way until it is let go or cancelled. */
async function held(source = SOURCE) {
  let finish = (_text: string) => {};
  reply = new Promise((resolve) => {
    finish = resolve;
  });
  const path = await launch(api, source, { commitSha: sha });
  const end = (text: string) => {
    finish(text);
    return ended(api, path);
  };
  return { end, cancel: () => api.post(`${path}/cancel`).then(() => ended(api, path)) };
}

async function standing() {
  await until(served.hub.db, sha);
  return github.standing(sha);
}
const latest = () => github.on(sha).at(-1);
const shownText = () => marked.parse(latest().output.summary).replaceAll("\u2060", "");
const waive = ({ id, createdBy }, ms = 3_600_000) =>
  grantWaiver(served.hub, id, createdBy, { reason: MARKUP, expiresAt: Date.now() + ms });

test("a run is one check: in progress, then its conclusion", async () => {
  const live = await held();
  expect(await standing()).toEqual({ [NAME]: "in_progress" });
  const { id, suiteId, projectId } = await live.end("found");
  expect(await standing()).toEqual({ [NAME]: "success" });
  expect(github.on(sha)).toMatchObject([
    { repo: REPO, details_url: `${hub.url}/evals/suite/${suiteId}/runs/${id}?project=${projectId}` },
  ]);
  expect(shownText()).toContain("2 of 2 cases passed");
  expect(shownText()).toContain("Server tested: jars");
  expect(await listed(api, sha)).toMatchObject([{ name: NAME, shown: "success", runId: id, problem: null }]);
});

test("a failure names its case as text, and quotes nothing of the run", async () => {
  const { id } = await run("fail");
  expect(await standing()).toEqual({ [NAME]: "failure" });
  expect(shownText()).toContain("&lt;img src=x&gt; [go](http://example.com) @octocat #12 **bold**");
  expect(shownText().match(/<a |<img/g)).toEqual(["<a "]);
  expect(latest().output.summary).not.toMatch(/@octocat|#12/);
  const [{ observed }] = (await api.get(`${P}/eval-runs/${id}/decision-summary`)).diagnostics.items;
  expect(observed.failure).toMatch(/\w/);
  expect(shownText()).not.toContain(observed.failure);
  expect(JSON.stringify(github.writes)).not.toMatch(new RegExp(`private-|${TOKEN}|${parts[0].url}`));
});

test("only the same suite, run in full on the same target, turns a red commit green", async () => {
  const twin = SOURCE.replace("s_test", "s_twin");
  const fewer = suite([testCase("steady", [prompt("Hi!"), answers("Hello")])]);
  const staging = (await api.get(`${P}/servers`)).items.at(-1).id;
  await connect(twin, "fail_open");
  await run("fail");
  await run("pass", {}, twin);
  await run("pass", { serverIds: [staging] });
  await run("pass", { caseIds: ["steady"] });
  await run("fail", { passCriteria: { minimumPassRate: 0 } });
  await run("pass", {}, fewer);
  await (await held()).cancel();
  const { [NAME]: own, ...others } = await standing();
  expect(own).toBe("failure");
  expect(latest().name === NAME && shownText()).toContain("stands until later runs");
  expect(Object.values(others)).toEqual(Array(4).fill("success"));
  expect(Object.keys(others)).toContain(`${NAME} (partial: steady)`);
  await run("pass");
  expect((await standing())[NAME]).toBe("success");
});

test("neither an older run's waiver nor deleting the failure clears a commit", async () => {
  await run("pass");
  const [older, newer] = [await run("fail"), await run("fail")];
  await waive(older);
  expect(await standing()).toEqual({ [NAME]: "failure" });
  await waive(newer);
  expect(await standing()).toEqual({ [NAME]: "neutral" });
  await api.delete(`${P}/eval-runs/${newer.id}`);
  expect(await standing()).toEqual({ [NAME]: "failure" });
  expect(shownText()).toContain("was deleted");
});

test("no verdict follows the outage policy, in each repository", async () => {
  const { id } = await connect(SOURCE, "fail_closed", "example/cellar");
  await (await held()).cancel();
  await standing();
  const ends = github.on(sha).map(({ repo, conclusion, output }) => [repo, conclusion, output.title]);
  expect(ends.sort()).toEqual([
    ["example/cellar", "failure", "No verdict"],
    [REPO, "neutral", "No verdict, let through"],
  ]);
  await api.delete(`${REPOS}/${id}`);
});

test("an upload gets a check of its own, and names no more of a URL than its host", async () => {
  const upload = (passed: boolean) =>
    api.post(`${P}/eval-ingest/report`, {
      suiteName: "Uploads",
      serverNames: [`https://user:${TOKEN}@jars.example.com/${TOKEN}?key=${TOKEN}`],
      ci: { commitSha: sha.toUpperCase() },
      results: [{ caseTitle: "lists", passed, query: "private-prompt", error: "private-error" }],
    });
  await api.post(REPOS, { suiteId: (await upload(true)).suiteId, repo: REPO, outagePolicy: "fail_open" });
  await upload(false);
  expect(await standing()).toEqual({ "mcp-verdict / Uploads / jars.example.com (uploaded)": "failure" });
  expect(shownText()).toContain("0 of 1 iteration passed");
  expect(JSON.stringify(github.on(sha))).not.toMatch(new RegExp(`private-|${TOKEN}`));
});

test("an uploaded pass of some rows does not clear the failure of their case", async () => {
  const each = [{ text: "found" }, { text: "absent" }];
  const source = v3([{ id: "t", each, prompt: "get", answer: "{{text}}" }], { iterations: 1 });
  await connect(source, "fail_open");
  reply = "found";
  const local = {
    servers: { jars: { config: { url: parts[0].url } } },
    inference: parts[1].inference,
    caseIds: ["t"],
  };
  const upload = async (rowLines?) => {
    const { report } = await runSuiteFile(source, { ...local, rowLines });
    await api.post(`${P}/eval-ingest/local-report`, { report, ci: { commitSha: sha } });
    return report.metadata.cases[0].rows[0].line;
  };
  await upload([await upload()]);
  expect(Object.values(await standing()).sort()).toEqual(["failure", "success"]);
});

test("a late upload of an older pass does not clear a failure", async () => {
  const source = v3([{ id: "late", prompt: "get", answer: "found" }], { iterations: 1 });
  await connect(source, "fail_open");
  const local = { servers: { jars: { config: { url: parts[0].url } } }, inference: parts[1].inference };
  const reports = [];
  for (reply of ["found", "absent"]) reports.push((await runSuiteFile(source, local)).report);
  for (const report of reports.reverse())
    await api.post(`${P}/eval-ingest/local-report`, { report, ci: { commitSha: sha } });
  expect(Object.values(await standing())).toEqual(["failure"]);
});

test("after an outage the newest state is published, and a lost reply makes no duplicate", async () => {
  github.intercept = () => refusal(502, "Server Error");
  await run("pass");
  await until(served.hub.db, sha, "delayed");
  await run("fail");
  const [{ problem, retryAt }] = await listed(api, sha);
  expect(problem).toBe("GitHub answered 502: Server Error");
  expect(retryAt).toBeGreaterThan(Date.now());

  // A token is asked for by POST too, unless an earlier test has left one.
  github.intercept = (method, url) => method === "POST" && url.endsWith("/check-runs") && "lose";
  await skipWait(served.hub.db, sha);
  await expect.poll(async () => (await listed(api, sha))[0].problem, SOON).toContain("could not be asked");
  expect(github.on(sha)).toHaveLength(1);
  github.intercept = undefined;
  await skipWait(served.hub.db, sha);
  expect(await standing()).toEqual({ [NAME]: "failure" });
  expect(github.writes.filter(({ head_sha }) => head_sha === sha)).toHaveLength(1);
});

test("a change during a delivery is published after it", async () => {
  const failed = await run("fail");
  await standing();
  github.intercept = async (method) => {
    if (method === "POST") await revokeWaiver(served.hub, failed.id, failed.createdBy, waiver.id);
  };
  const { waiver, republishedChecks } = await waive(failed);
  await standing();
  expect(republishedChecks).toBe(1);
  expect(github.on(sha).map(({ conclusion }) => conclusion)).toEqual(["failure", "neutral", "failure"]);
});

test("after a rate limit GitHub is left alone for as long as it asks", async () => {
  const asked = [];
  github.intercept = () => asked.push(Date.now()) === 1 && refusal(429, "Slow down", { "retry-after": "1" });
  await run("pass");
  await until(served.hub.db, sha, "delayed");
  await skipWait(served.hub.db, sha);
  expect(await standing()).toEqual({ [NAME]: "success" });
  expect(asked[1] - asked[0]).toBeGreaterThanOrEqual(1000);
});

test("refusals are listed, and a commit that is pushed late gets its check", async () => {
  github.commits.delete(sha);
  await run("pass");
  await run("pass", { commitSha: "abc1234" });
  await Promise.all([sha, "abc1234"].map((each) => until(served.hub.db, each, "refused")));
  const { stdout } = await command(["cloud", "eval", "checks", "list", "--format", "human"], {
    env: hub.env,
  });
  expect(stdout).toContain("example/pantry: Test suite (fail-open); 2 checks unpublished");
  expect(stdout).toContain(`No commit found for SHA: ${sha}. Next try`);
  expect(stdout).toContain("abc1234: A check needs the commit's full SHA");
  expect(stdout).toContain("installed on example/pantry, example/cellar");

  github.commits.add(sha);
  github.repos.delete(REPO);
  await skipWait(served.hub.db, sha);
  await expect.poll(async () => (await listed(api, sha))[0].problem, SOON).toContain("not installed");
  github.repos.add(REPO);
  await skipWait(served.hub.db, sha);
  expect(await standing()).toEqual({ [NAME]: "success" });
});

test("only an admin of the hub connects, and only where the App may write", async () => {
  const body = { suiteId: await store(api, SOURCE), repo: "example/cellar", outagePolicy: "fail_open" };
  const admin = (await hub.addUser("admin")).api;
  const ci = client(hub.url, (await api.post("/api-keys", { name: "ci" })).apiKey);
  for (const who of [admin, ci]) {
    expect((await who.send("POST", REPOS, body)).status).toBe(403);
    expect((await who.get(REPOS)).connectable).toBeNull();
  }
  await expect(api.post(REPOS, { ...body, repo: "example/other" })).rejects.toThrow(/400.*not installed/);
  await expect(api.post(REPOS, { ...body, repo: "example/.." })).rejects.toThrow(/400.*owner\/name/);
  github.permissions.checks = "read";
  await expect(api.post(REPOS, body)).rejects.toThrow(/400.*may not write checks/);
  github.permissions.checks = "write";
  github.intercept = () => refusal(503, "Unavailable");
  await expect(api.post(REPOS, body)).rejects.toThrow(/502.*Nothing was connected/);
  expect(await api.get(REPOS)).toMatchObject({ available: true, connectable: null });
});

test("the commands connect and disconnect", async () => {
  const checks = (...args: string[]) =>
    command(["cloud", "eval", "checks", ...args, "--suite", "s_test", "--repo", "Example/Cellar"], {
      env: hub.env,
    });
  const { check } = (await checks("connect", "--outage-policy", "fail-closed")).json();
  expect(check).toMatchObject({ repo: "Example/Cellar", enabled: true, outagePolicy: "fail_closed" });
  expect(await connect(SOURCE, "fail_open", "example/cellar")).toMatchObject({
    id: check.id,
    outagePolicy: "fail_open",
  });
  expect((await checks("disconnect")).json()).toMatchObject({ deleted: true, check: { id: check.id } });
  await run("pass");
  await standing();
  expect(github.on(sha).map(({ repo }) => repo)).toEqual([REPO]);
});

test("a waiver is no pass, names who, why and until when, and lapses across a restart", async () => {
  const { waiver } = await waive(await run("fail"));
  expect(await standing()).toEqual({ [NAME]: "neutral" });
  expect(latest().output.title).toBe("Failed, waived");
  const end = new Date(waiver.expiresAt).toISOString().slice(0, 19);
  expect(shownText()).toContain(`granted by ${waiver.createdByEmail} until ${end}Z: &lt;img src=x&gt; [go]`);
  expect(shownText()).toContain("This is not a pass.");
  expect(shownText().match(/<a |<img/g)).toEqual(["<a "]);

  // Its hour passes.
  const { db } = served.hub;
  const earlier = (column) => (row) => ({ [column]: row(column, "-", 3_600_000) });
  await db.updateTable("waivers").set(earlier("expiresAt")).where("id", "=", waiver.id).execute();
  github.intercept = () => new Promise(() => {});
  await db.updateTable("checks").set(earlier("dueAt")).where("commitSha", "=", sha).execute();
  await served.hub.close();
  github.intercept = undefined;
  const options = { ...hub.place, env: { ...hub.place.env, ...env }, log: silentLog };
  served = await serveHub({ ...options, host: "127.0.0.1", port: 0, publicUrl: "https://hub.example.com" });
  await skipWait(served.hub.db, sha);
  await expect.poll(() => github.standing(sha), SOON).toEqual({ [NAME]: "failure" });
  expect(latest().details_url).toMatch(/^https:\/\/hub.example.com\/evals\//);
});
