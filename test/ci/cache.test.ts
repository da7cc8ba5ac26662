import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, workspace } from "../support/command.js";
import { runGitHubJob } from "./github.js";
import { ActionsCache } from "./github-cache.js";
import { runGitLabPipeline } from "./gitlab.js";
import { filesIn, readYaml } from "./machine.js";

/** The Action around a command that prints its own source. test/install builds the real one. */
function smallAction() {
  const empty = [
    "package.json",
    "package-lock.json",
    "tsconfig.json",
    "tsconfig.types.json",
    "schema/a",
    "examples/a",
  ];
  const source = workspace({
    ...Object.fromEntries(empty.map((name) => [name, "{}"])),
    "src/cli.js": "console.log('one')",
  });
  for (const path of ["action", "setup", "scripts/digest.mjs"])
    cpSync(join(ROOT, path), join(source, path), { recursive: true });
  const cache = new ActionsCache();
  const tools = { npm: `[ "$1" != run ] || { echo built; cp -R src dist; }`, "mcp-verdict": "exit 9" };
  const job = async ({ inputs = {}, after = [], code = 0, ...run } = {}) => {
    const steps = [
      { uses: "YOUR_ORG/mcp-verdict/setup@main", with: inputs },
      { run: "mcp-verdict" },
      ...after,
    ];
    const result = await runGitHubJob(
      { jobs: { a: { steps } } },
      { cwd: workspace(), install: { source, cache }, tools, ...run },
    );
    expect(result.code, result.log).toBe(code);
    return result.log;
  };
  return { source, cache, job };
}

const COLD = "built\none\n";
const WARM = "one\n";

test("a job that fails still fills the cache, with the command as it was built", async () => {
  const { source, cache, job } = smallAction();
  const spoil = { run: 'echo spoilt > "$RUNNER_TEMP"/mcp-verdict/*/package/dist/cli.js; exit 1' };
  expect(await job({ after: [spoil], code: 1 })).toBe(COLD);
  expect(await job({ event: { pull_request: {} } })).toBe(WARM);
  expect([cache.entries.length, readdirSync(source).includes("dist")]).toEqual([1, false]);

  writeFileSync(join(source, "src/cli.js"), "console.log('two')");
  expect(await job()).toBe("built\ntwo\n");
});

test("a damaged entry costs one build, and is then passed over", async () => {
  const { cache, job } = smallAction();
  await job();
  truncateSync(join(cache.entries[0].folder, "package/dist/cli.js"), 0);
  expect([await job(), await job()]).toEqual([COLD, WARM]);
});

test("in an outage of the cache the command is built, once in a job", async () => {
  const { cache, job } = smallAction();
  cache.down = true;
  expect(await job({ after: [{ uses: "YOUR_ORG/mcp-verdict/setup@main" }, { run: "mcp-verdict" }] })).toBe(
    COLD + WARM,
  );
});

test("with `cache: false` nothing is restored or saved", async () => {
  const { cache, job } = smallAction();
  await job();
  expect([await job({ inputs: { cache: false } }), cache.entries.length]).toEqual([COLD, 1]);
});

test("both Actions install in the same way, and so do all GitLab recipes", () => {
  const [main, setup] = ["action.yml", "setup/action.yml"].map((path) => readYaml(path));
  const steps = JSON.parse(JSON.stringify(setup.runs.steps).replaceAll("/../", "/"));
  expect([main.runs.steps.slice(0, steps.length), main.inputs.cache]).toEqual([steps, setup.inputs.cache]);
  const templates = Object.keys(filesIn(join(ROOT, "examples/ci/gitlab"))).flatMap(
    (name) => readYaml(`examples/ci/gitlab/${name}`)[".mcp-verdict"] ?? [],
  );
  for (const template of templates) expect(template).toEqual(templates[0]);
});

test("gitlab: each commit is packed once, and again if its tarball is damaged", async () => {
  const repository = workspace();
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], {
      cwd: repository,
      env: { PATH: process.env.PATH },
    });
  const commit = () => git("commit", "--quiet", "--allow-empty", "--message", "Change");
  git("init", "--quiet", "--initial-branch", "main");
  commit();

  const template = readYaml("examples/ci/gitlab/evals.yml")[".mcp-verdict"];
  const pipeline = {
    ".base": template,
    job: { extends: ".base", rules: [{ if: "1 == 1" }], script: ["exit 1"] },
  };
  const npm = `case $1 in pack) echo "packed $6"; echo a | gzip > "$5/a.tgz" ;; install) gzip --test "$5" && echo installed ;; esac`;
  const cache = workspace();
  const variables = { MCP_VERDICT_GIT: `file://${repository}` };
  const job = async () =>
    (await runGitLabPipeline(pipeline, workspace(), variables, { cache, tools: { npm, git: undefined } }))
      .log;
  const cold = `packed git+file://${repository}#main\ninstalled\n`;

  expect([await job(), await job()]).toEqual([cold, "installed\n"]);
  truncateSync(join(cache, Object.keys(filesIn(cache))[0]), 12);
  expect([await job(), await job()]).toEqual([cold, "installed\n"]);
  commit();
  expect([await job(), Object.keys(filesIn(cache)).length]).toEqual([cold, 1]);
});
