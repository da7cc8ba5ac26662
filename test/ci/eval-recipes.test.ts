import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { freePort } from "../../scripts/free-port.mjs";
import { listen } from "../checks/oauth/support.js";
import { ROOT, workspace } from "../support/command.js";
import { obedient } from "../support/engine.js";
import { QUICKEST, startHub, type TestHub } from "../support/hub.js";
import { type ModelApi, startModelApi } from "../support/model-api.js";
import { startGitHubApi } from "./github-api.js";
import { GITLAB_TOKENS, startGitLabApi } from "./gitlab.js";
import { jarsServer, modelApi, pantry, SUITE_FILE, suiteText } from "./pantry.js";
import { PLATFORMS, recipe } from "./recipes.js";

const MAIN = { branch: "main", sha: "a".repeat(40) };
const HEAD = "b".repeat(40);
const parsed = ({ published }, name) => JSON.parse(published[name]);

let hub: TestHub;
let hubModel: ModelApi;
beforeAll(async () => {
  hubModel = await startModelApi(obedient);
  hub = await startHub(QUICKEST, { env: hubModel.env });
});
afterAll(() => Promise.all([hub?.close(), hubModel?.close()]));

/** A project of its own on the hub, and a member's key for it. */
async function hubProject() {
  const { id } = await hub.api.post("/projects", { name: crypto.randomUUID() });
  const { apiKey } = await hub.api.post("/api-keys", { name: id, projectId: id, role: "member" });
  const runs = async () => (await hub.api.get(`/projects/${id}/eval-runs`)).items;
  return { id, runs, settings: { MCPJAM_API_URL: hub.apiUrl, MCPJAM_API_KEY: apiKey } };
}

async function hosted(right) {
  const [server, project] = await Promise.all([jarsServer(right), hubProject()]);
  await hub.api.post(`/projects/${project.id}/servers`, { name: "jars", url: server.url });
  const job = (more = {}) => ({
    cwd: workspace({ [SUITE_FILE]: suiteText() }),
    settings: project.settings,
    ...more,
  });
  return { server, project, job };
}

describe.each(PLATFORMS)("%s", (platform) => {
  test("a hosted run, which a retried job does not start again", async () => {
    const { server, project, job } = await hosted(10);
    const passed = await recipe(platform, "hosted-run", 0, job());
    expect(parsed(passed, "report.json")).toMatchObject({ kind: "eval-run", verdict: "passed" });
    server.right = 0;
    const [, failed] = await Promise.all([
      recipe(platform, "hosted-run", 0, job()),
      recipe(platform, "hosted-run", 1, job({ id: 2 })),
    ]);
    expect(failed.published["report.xml"]).toContain("<failure");
    if (platform === "github") expect(failed.summary).toContain("0/10 passed");
    expect(await project.runs()).toHaveLength(2);
  });

  test("a hosted gate, from the first commit to a regression and its waiver", async () => {
    const { server, project, job } = await hosted(10);
    const first = await recipe(platform, "hosted-gate", 0, job());
    expect(first.log).toContain("There is no baseline");
    server.right = 4;
    const request = { id: 2, sha: HEAD, base: MAIN };
    const refused = { ...project.settings, MCPJAM_API_KEY: "sk_revoked_0123456789" };
    const [failed] = await Promise.all([
      recipe(platform, "hosted-gate", 1, job(request)),
      recipe(platform, "hosted-gate", 3, job({ settings: refused })),
    ]);
    const { cases, metadata } = parsed(failed, "gate.json");
    expect(cases.filter(({ passed }) => !passed).map(({ id }) => id)).toEqual([
      "minimumPassRate",
      "passRateRegression",
    ]);
    expect(failed.published["gate.xml"]).toContain("<failure");

    const waiver = { reason: "Known", expiresAt: Date.now() + 3_600_000 };
    await hub.api.post(`/projects/${project.id}/eval-runs/${metadata.run.runId}/gate-waivers`, waiver);
    expect(parsed(await recipe(platform, "hosted-gate", 0, job(request)), "gate.json").outcome).toBe(
      "waived",
    );
  });

  test.each([
    [0, "passed", "oat milk"],
    [1, "failed", "No idea."],
  ])("evals as code exit %i and upload a run that %s", async (code, result, text) => {
    const [project, model] = await Promise.all([
      hubProject(),
      modelApi(({ step }) => (step === 0 ? { calls: [{ name: "read_note", args: { id: 7 } }] } : { text })),
    ]);
    const examples = ["examples/library/eval-suite.mjs", "examples/notes/notes-server.mjs"];
    const cwd = workspace({
      "package.json": { scripts: { evals: `node ${examples[0]}` } },
      ...Object.fromEntries(examples.map((path) => [path, readFileSync(join(ROOT, path))])),
    });
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(ROOT, join(cwd, "node_modules/mcp-verdict"));
    const settings = { ...project.settings, ...model.settings };
    await recipe(platform, "upload", code, { cwd, settings, env: model.env, sha: HEAD, base: MAIN });
    expect(await project.runs()).toMatchObject([{ result, commitSha: HEAD }]);
  });

  test.each([
    [0, "passed", "4 jars"],
    [1, "failed", "no idea"],
  ])("a request's own build exits %i and uploads a run that %s", async (code, result, answer) => {
    const [project, model, api, PORT] = await Promise.all([
      hubProject(),
      modelApi(),
      startGitHubApi(),
      freePort().then(String),
    ]);
    const start = `node "${join(import.meta.dirname, "built-server.mjs")}"`;
    const scripts = { build: `printf '${answer}' > built.txt`, start };
    const cwd = workspace({ "package.json": { scripts }, [SUITE_FILE]: suiteText() });
    const settings = { ...project.settings, ...model.settings };
    const trigger = { cwd, settings, api, env: { ...model.env, PORT }, sha: HEAD, base: MAIN };
    expect(parsed(await recipe(platform, "own-build", code, trigger), "report.json").verdict).toBe(result);
    expect(await project.runs()).toMatchObject([{ result, commitSha: HEAD }]);
  });
});

test("gitlab: a merge request is held against the target branch's report", async () => {
  const [premium, free] = await Promise.all([startGitLabApi(), startGitLabApi({ tier: "free" })]);
  const down = await listen((_, response) => response.destroy());
  const base = { branch: "release/1.x" };
  const pipeline = async (right, code, env, more = {}) => {
    const { job } = await pantry(right);
    const trigger = { ...job, env: { ...job.env, ...env }, base, ...more };
    return recipe("gitlab", "evals", code, { ...trigger, settings: { ...job.settings, ...more.settings } });
  };

  const [push, first, failed] = await Promise.all([
    pipeline(10, 0, premium.env, { base: undefined }),
    pipeline(4, 0, premium.env),
    pipeline(0, 1, premium.env),
  ]);
  expect(Object.keys(push.published).sort()).toEqual(["report.json", "report.xml"]);
  expect(first.log).toContain("There is no baseline");
  expect(failed.published["report.xml"]).toContain("<failure");

  for (const { reports } of [premium, free]) reports[base.branch] = push.published["report.json"];
  const [same, worse, unread] = await Promise.all([
    pipeline(10, 0, premium.env),
    pipeline(4, 1, free.env, { settings: { GITLAB_READ_TOKEN: GITLAB_TOKENS.read } }),
    pipeline(4, 3, free.env),
    pipeline(10, 3, { CI_API_V4_URL: down.origin }),
  ]);
  expect(same.log).toContain("1 unchanged case compared");
  expect(worse.published["gate.xml"]).toMatch(/<failure message="The pass rate fell/);
  expect(unread.log).toContain("set GITLAB_READ_TOKEN");
  expect(JSON.stringify(free.storage.seen)).not.toContain(GITLAB_TOKENS.read);
});
