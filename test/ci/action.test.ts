import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { annotate, hasReplayMiss, reasonsIn } from "../../action/annotations.mjs";
import { saveBaseline } from "../../action/baseline.mjs";
import { words } from "../../action/step.mjs";
import { ROOT, workspace } from "../support/command.js";
import { startProxy, useProxy } from "../support/network.js";
import { called, prompt, suite, testCase } from "../support/suite.js";
import { REPOSITORY, runGitHubJob } from "./github.js";
import { type StoredRun, startGitHubApi } from "./github-api.js";
import { ActionsCache } from "./github-cache.js";
import { pantry, SUITE_FILE, suiteText } from "./pantry.js";
import { recipe } from "./recipes.js";

const NAME = "mcp-verdict-evals";
const REQUEST = { pull_request: { base: { ref: "main" } } };
const ENV = { ANTHROPIC_API_KEY: "${{ secrets.ANTHROPIC_API_KEY }}" };

/** Runs the Action alone, by default on a pull request, against a server that is right `right` times in 10. */
async function action(
  right,
  code,
  { inputs = {}, permissions = { actions: "read" }, files = {}, ...run } = {},
) {
  const { job, model } = await pantry(right, files);
  const steps = [{ id: "action", uses: "YOUR_ORG/mcp-verdict@main", env: ENV, with: inputs }];
  const api = run.api ?? (await startGitHubApi());
  const result = await runGitHubJob(
    { permissions, jobs: { evals: { steps } } },
    { ...job, event: REQUEST, api, ...run },
  );
  const { outputs } = result.steps.action;
  const verdict = ["passed", "failed"][code] ?? "notEstablished";
  expect(outputs, result.log).toMatchObject({ "exit-code": `${code}`, verdict });
  expect(result.code).toBe(code);
  // Whatever reads the JUnit files sees red unless the job passed, and a failure only if one was measured.
  const junit = Object.entries(result.published).flatMap(([name, text]) =>
    name.endsWith(".xml") ? text : [],
  );
  if (junit.length > 0) {
    expect(/<failure/.test(junit.join())).toBe(code === 1);
    expect(/<failure|<error/.test(junit.join())).toBe(code !== 0);
  }
  return { ...result, outputs, model };
}

async function outage() {
  const api = await startGitHubApi();
  api.faults.push(502, 403, 503);
  return api;
}

test("the recipe: a push leaves the report that pull requests are held against", async () => {
  const api = await startGitHubApi();
  const run = async (right, code, base?) =>
    recipe("github", "evals", code, { ...(await pantry(right)).job, api, base });
  const push = await run(10, 0);
  expect(Object.keys(push.published).sort()).toEqual([
    "report.html",
    "report.json",
    "report.md",
    "report.xml",
  ]);
  expect(push.summary).toMatch(/^# mcp-verdict: Passed\n\n## ✅ Passed: s_test\n\n### Cases/);
  expect(api.seen).toEqual([]);

  api.runs.push({ name: NAME, files: push.published });
  const [same, worse] = await Promise.all([run(10, 0, { branch: "main" }), run(4, 1, { branch: "main" })]);
  expect(same.summary).toContain("(https://github.example/example/pantry/actions/runs/100)");
  expect(JSON.parse(worse.published["report.json"]).verdict).toBe("passed");
  expect(worse.published["gate.xml"]).toMatch(/<failure message="The pass rate fell/);
  expect(worse.summary).toMatch(
    /^# mcp-verdict: Failed.*Gate failed: report.json against baseline.json.*The pass rate fell.*## ✅ Passed/s,
  );
  expect(worse.log).toContain("::error title=passRateRegression::The pass rate fell from 100%25 to 40%25");

  const files = { [SUITE_FILE]: suiteText("s_renamed") };
  const [lenient] = await Promise.all([
    action(4, 0, { api, files }),
    action(4, 5, { api, files, inputs: { baseline: "required" } }),
  ]);
  expect(lenient.summary).toContain("no unchanged case in common");
});

test("without a baseline the run decides, unless one is required", async () => {
  const [passed, failed, required] = await Promise.all([
    action(10, 0, { inputs: { "gate-args": "--gate-deterministic-regressions" } }),
    action(0, 1),
    action(10, 5, { inputs: { baseline: "required" } }),
  ]);
  expect(passed.log).toContain("::warning title=mcp-verdict::The base branch has no report");
  expect(required.summary).toContain("The base branch has no report");
  expect(existsSync(failed.outputs.report)).toBe(true);
  expect(failed.log).toMatch(/^::error title=c_counts,file=\S.*evals\/suite.yaml,line=\d+::0\/10 passed/m);
});

test("an outage of GitHub is no verdict, and does not hide a measured failure", async () => {
  const [unknown] = await Promise.all([
    action(10, 5, { api: await outage() }),
    action(4, 1, { api: await outage(), inputs: { "gate-args": "--min-pass-rate-percent 90" } }),
    action(10, 4, { api: Object.assign(await startGitHubApi(), { refusesUploads: true }) }),
  ]);
  expect(unknown.summary).toMatch(/^# mcp-verdict: No verdict \(exit code 5\)\n\nGitHub answered HTTP 503/);
  expect(unknown.published).toHaveProperty(["report.json"]);
});

test("a missing permission or key is named", async () => {
  const fork = { pull_request: { base: { ref: "main", repo: { id: 7 } }, head: { repo: { id: 8 } } } };
  const [forbidden, keyless, forked] = await Promise.all([
    action(10, 3, { permissions: { contents: "read" } }),
    action(10, 3, { settings: {} }),
    action(10, 3, { settings: {}, event: fork }),
    action(10, 0, { permissions: {}, inputs: { baseline: "none" } }),
  ]);
  expect(forbidden.summary).toContain("Add `actions: read`");
  expect(keyless.summary).toContain("make it a repository secret");
  expect(forked.summary).toMatch(/from a fork.*--replay/);
  expect([keyless.outputs.report, Object.keys(keyless.published)]).toEqual(["", ["no-verdict.xml"]]);
});

test.each([
  [{ baseline: "false" }, "must be optional, required or none"],
  [{ "gate-args": "--min-mean-score 'judge" }, "gate-args has a quote that is not closed"],
  [{ name: "../evals" }, "The input name may have"],
])("the inputs %o are refused before a model is paid", async (inputs, message) => {
  const { summary, model } = await action(10, 2, { inputs });
  expect([summary, model.requests]).toEqual([expect.stringContaining(message), []]);
});

test("inputs stay text, and the server's side gets neither them nor the token", async () => {
  const path = "my $(touch ran) evals.yaml";
  const hook = `--before-each 'env > "seen by hook"'`;
  const inputs = { suites: `${path}\n`, args: `--iterations 1\n${hook}`, "working-directory": "sub" };
  const { server, job } = await pantry(10);
  const cwd = workspace({
    [`sub/${path}`]: suiteText(),
    "sub/.mcp.json": { mcpServers: { jars: { url: server.url } } },
  });
  await action(10, 0, { cwd, inputs, env: job.env });
  expect(readdirSync(join(cwd, "sub")).sort()).toEqual([".mcp.json", path, "seen by hook"]);
  expect(readFileSync(join(cwd, "sub/seen by hook"), "utf8")).not.toMatch(/^VERDICT_|ghs_/m);
  expect(words("args", `a "b c"  --d='e "f"' ""`)).toEqual(["a", "b c", '--d=e "f"', ""]);
});

test("an artifact holds tool results only with --transcripts", async () => {
  const cases = [testCase("c_counts", [prompt("count"), called("count")])];
  const files = { [SUITE_FILE]: suite(cases) };
  const holders = async (args) => {
    const { published } = await action(10, 0, { files, inputs: { args, baseline: "none" } });
    return Object.keys(published).filter((name) => published[name].includes("4 jars"));
  };
  expect(await Promise.all(["", "--transcripts"].map(holders))).toEqual([
    [],
    expect.arrayContaining(["report.html", "report.json"]),
  ]);
});

test("a cancelled job stops the run, and publishes what it measured", async () => {
  // The hook's parent is the command, and its parent is the step, which is all that the runner signals.
  const args = `--before-each 'kill -INT $(ps -o ppid= -p $PPID); sleep 30'`;
  const { published } = await action(10, 5, { inputs: { args } });
  expect(JSON.parse(published["report.json"]).verdict).toBe("notEstablished");
});

test("each job of a matrix has an artifact of its own, with the same name on every branch", async () => {
  const matrices = [
    { os: "linux", model: "a/b" },
    { model: "a/b", os: "linux" },
    { os: "linux", model: "a:b" },
  ];
  const runs = await Promise.all(
    matrices.map((matrix) => action(10, 2, { matrix, inputs: { baseline: "" } })),
  );
  const [first, reordered, other] = runs.flatMap(({ artifacts }) => Object.keys(artifacts));
  expect(first).toMatch(/^mcp-verdict-evals-a-b-linux-[\da-f]{8}$/);
  expect([reordered === first, other === first]).toEqual([true, false]);
});

test("a failed build is no verdict, and is not cached", async () => {
  const cache = new ActionsCache();
  const { summary } = await action(10, 4, { install: { source: ROOT, cache }, tools: { npm: "exit 1" } });
  expect([summary, cache.entries]).toEqual([expect.stringContaining("could not be installed"), []]);
});

describe("annotations", () => {
  const lost = { passed: false, classification: "informational", error: "The tools changed." };
  const failed = { passed: false, title: "counts", error: "0/3 passed." };
  const scores = ["advisory", "gating"].map((role) => ({ role, passed: false, pointer: role }));
  const row = { iterations: [{ scores }], frames: { advisory: { line: 4 }, gating: { line: 9 } } };
  const run = (cases, rows, issues = []) => ({
    cases,
    run: { file: "a.yaml" },
    metadata: { cases: rows, issues },
  });

  test("put a failure at its check, leave out a known one, and say a shared gap once", () => {
    vi.stubEnv("GITHUB_WORKSPACE", "/repository");
    const rows = [row, row, { ...row, knownFailure: true }, row, row];
    const runs = [run([lost, lost, failed, failed, { passed: true }], rows)];
    expect(
      reasonsIn({ runs, notRun: [{ file: "b.yaml", message: "No key." }] }, "/repository/sub"),
    ).toMatchObject([
      { title: "counts", message: "0/3 passed.", file: "sub/a.yaml", line: 9 },
      { message: "b.yaml did not run. No key." },
      { message: "The tools changed." },
    ]);
  });

  test("know a replay's miss, and a report that was never finished", () => {
    const reports = [run([], [], [{ code: "REPLAY_MISS" }]), run([], []), { kind: "unfinished" }];
    expect(reports.map(hasReplayMiss)).toEqual([true, false, false]);
    expect(reasonsIn(reports[2], ".")).toEqual([]);
  });

  test("keep a server's text on one line and out of the properties", () => {
    const log = vi.spyOn(console, "log").mockImplementation(() => {});
    annotate("error", { title: "a,line=1::b", message: "5%\r\n::warning::c" });
    expect(log.mock.calls).toEqual([["::error title=a%2Cline=1%3A%3Ab::5%25%0D%0A::warning::c"]]);
  });
});

describe("the baseline", () => {
  const stored = (more: Partial<StoredRun> = {}, verdict = "passed") => ({
    name: NAME,
    files: { "report.json": JSON.stringify({ verdict }) },
    ...more,
  });

  async function find(runs, faults = []) {
    const api = await startGitHubApi(runs);
    api.faults.push(...faults);
    vi.stubEnv("GITHUB_API_URL", api.url).stubEnv("GITHUB_REPOSITORY", REPOSITORY);
    onTestFinished(() => void vi.unstubAllEnvs());
    const search = { name: NAME, branch: "main", token: api.tokenFor({ actions: "read" }) };
    return saveBaseline(search, join(workspace(), "baseline.json"));
  }

  test("is fetched through the runner's proxy", async () => {
    const api = await startGitHubApi([stored()]);
    const proxy = await startProxy();
    const url = api.url.replace("127.0.0.1", "github.invalid");
    useProxy({ HTTP_PROXY: proxy.url });
    vi.stubEnv("GITHUB_API_URL", url).stubEnv("GITHUB_REPOSITORY", REPOSITORY);
    const search = { name: NAME, branch: "main", token: api.tokenFor({ actions: "read" }) };
    expect(await saveBaseline(search, join(workspace(), "baseline.json"))).toBe(100);
    expect(proxy.asked).toEqual([url, url, url]);
  });

  test.each([
    ["a fork's branch of the same name", stored({ fork: true })],
    ["another branch", stored({ branch: "topic" })],
    ["another job", stored({ name: `${NAME}-2` })],
    ["a pull request from the branch", stored({ event: "pull_request" })],
    ["a run that another workflow started", stored({ event: "workflow_run" })],
    ["an expired artifact", stored({ expired: true })],
    ["an artifact that expires meanwhile", stored({ expired: "now" })],
    ["a run without a verdict", stored({}, "inconclusive")],
    ["a run that did not start", stored({ files: { "no-verdict.xml": "<testsuites/>" } })],
    ["an older commit that was run again", stored({ runId: 50 })],
  ])("is not %s", async (_, newer) => {
    expect(await find([stored(), newer])).toBe(100);
  });

  test("may be a failed run", async () => {
    expect(await find([stored(), stored({}, "failed")])).toBe(101);
  });

  test("is found behind pages of pull requests, a server error and a rate limit", async () => {
    const requests = Array.from({ length: 250 }, () => stored({ branch: "topic" }));
    expect(await find([stored(), ...requests], [500, 403])).toBe(100);
  });
});
