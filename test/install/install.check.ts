import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { runGitHubJob } from "../ci/github.js";
import { ActionsCache } from "../ci/github-cache.js";
import { ROOT, workspace } from "../support/command.js";
import { startModelApi } from "../support/model-api.js";
import { PGLITE_FLAG } from "../support/pglite-flag.js";

const blocksOf = (page) =>
  [...readFileSync(join(ROOT, page), "utf8").matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
const [linked, fromGit, fromTarball, ...untested] = blocksOf("docs/install.md");

const scratch = mkdtempSync(join(tmpdir(), "install-"));
const CLONE = join(scratch, "clone");
const prefix = join(scratch, "global");
// `npm run` puts this checkout's tools on the PATH, where they would hide a package that lacks them.
const PATH = process.env.PATH.split(delimiter)
  .filter((folder) => !folder.includes("node_modules"))
  .join(delimiter);
const npmEnv = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("npm_"))),
  PATH: join(prefix, "bin") + delimiter + PATH,
  CLONE,
  XDG_STATE_HOME: join(prefix, "state"),
  npm_config_audit: "false",
  npm_config_prefix: prefix,
  npm_config_prefer_offline: "true",
};

const shell = async (script: string, cwd: string, env: object) =>
  (await promisify(execFile)("bash", ["-euo", "pipefail", "-c", script], { cwd, env })).stdout;

beforeAll(async () => {
  await promisify(execFile)("git", ["clone", "--quiet", ROOT, CLONE]);
  mkdirSync(join(prefix, "lib"), { recursive: true });
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test("the README's first commands lead from a fresh clone to a verdict", async () => {
  const [first] = blocksOf("README.md");
  expect([first.startsWith(linked.trim()), untested]).toEqual([true, []]);
  expect(await shell(first, CLONE, npmEnv)).toMatch(/Verdict +PASSED/);
});

describe("installed in a project", () => {
  const project = join(scratch, "from a tarball");
  const env = {
    PATH: join(project, "node_modules/.bin") + delimiter + PATH,
    XDG_STATE_HOME: join(project, ".state"),
  };
  beforeAll(() => {
    mkdirSync(project);
    return shell(fromTarball, project, npmEnv);
  });

  // So the tests below hold for both. It also shows that a build in another folder gives the same bytes.
  test("a git URL gives the same files as a tarball", async () => {
    const other = join(scratch, "from a git URL");
    mkdirSync(other);
    await shell(fromGit, other, npmEnv);
    const differences = `diff -rq --exclude .package-lock.json "${project}/node_modules" node_modules 2>&1 || true`;
    expect(await shell(`${differences}; node_modules/.bin/mcp-verdict --version`, other, env)).toMatch(
      /^[\d.]+\n$/,
    );
  });

  test("it has the lists of what is bundled", () => {
    const wanted = [
      "SECURITY.md",
      "dist/sbom.cdx.json",
      "dist/audit/package-lock.json",
      "dist/THIRD-PARTY-LICENSES.txt",
    ];
    expect(wanted.filter((path) => !existsSync(join(project, "node_modules/mcp-verdict", path)))).toEqual([]);
  });

  test("it takes under 60 MB", async () => {
    expect(Number.parseInt(await shell("du -sk node_modules", project, env), 10) * 1024).toBeLessThan(60e6);
  });

  test("`demo` passes", async () => {
    expect(await shell("mcp-verdict demo --format human", project, env)).toMatch(/Verdict +PASSED/);
  });

  test("`test` passes a model that reads the note, and fails one that does not", async () => {
    let id = 7;
    const api = await startModelApi(({ results }) =>
      results[0] ? { text: results[0].text } : { calls: [{ name: "read_note", args: { id } }] },
    );
    onTestFinished(api.close);
    await shell("mcp-verdict demo --copy notes", project, env);
    const run = () =>
      shell("mcp-verdict test notes.yaml --case c_reads_a_note --format human", join(project, "notes"), {
        ...env,
        ...api.env,
      });
    expect(await run()).toMatch(/Verdict +PASSED/);
    id = 3;
    await expect(run()).rejects.toMatchObject({ code: 1, stdout: expect.stringMatching(/Verdict +FAILED/) });
  });

  test("`serve` answers its API and its pages", async () => {
    const args = ["node_modules/.bin/mcp-verdict", "serve", "--port", "0", "--data", "hub", "--quiet"];
    const hub = spawn(process.execPath, [PGLITE_FLAG, ...args], {
      cwd: project,
      env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    const closed = once(hub, "close");
    onTestFinished(() => {
      hub.kill();
      return closed;
    });
    const { url, apiKey } = JSON.parse((await Promise.race([once(hub.stdout, "data"), closed]))[0]);
    const projects = await fetch(`${url}/api/v1/projects`, {
      headers: { authorization: `Bearer ${apiKey}` },
    });
    expect(await projects.text()).toContain('"Default"');
    expect(await (await fetch(url)).text()).toContain("Sign in");
  });

  test.each(["nodenext", "preserve"])("a program compiles with `--module %s`, and runs", async (module) => {
    cpSync(join(ROOT, "test/install/consumer.mts"), join(project, "consumer.mts"));
    const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
    const flags = [
      "--strict",
      "--exactOptionalPropertyTypes",
      "--skipLibCheck",
      "false",
      "--target",
      "es2022",
      "--module",
      module,
    ];
    const types = ["--types", "node", "--typeRoots", join(ROOT, "node_modules/@types")];
    await promisify(execFile)(process.execPath, [tsc, ...flags, ...types, "consumer.mts"], { cwd: project });
    expect(
      await shell(
        `node -e 'import("./consumer.mjs").then((m) => console.log(m.test.getName()))'`,
        project,
        env,
      ),
    ).toBe("reads\n");
  });
});

test("the Action builds a command that works in a later job, from the cache alone", async () => {
  const install = { source: CLONE, cache: new ActionsCache() };
  const job = (npm, ...more) => {
    const steps = [{ uses: "YOUR_ORG/mcp-verdict/setup@main" }, ...more];
    const tools = { npm, "mcp-verdict": "exit 9" };
    return runGitHubJob({ jobs: { a: { steps } } }, { cwd: workspace(), install, tools });
  };
  // The clone has run the same `npm ci`, so its result is linked. The build and the pruning are real.
  const linking = `[ "$1" != ci ] || exec cp -al "${CLONE}/node_modules" .\nPATH="${PATH}" npm_config_offline=true exec npm "$@"`;
  const cold = await job(linking);
  expect(cold.code, cold.log).toBe(0);
  const warm = await job("exit 1", { run: "mcp-verdict demo --format human" });
  expect(warm.log).toMatch(/Verdict +PASSED/);
  const [{ folder }] = install.cache.entries;
  const { dependencies } = JSON.parse(readFileSync(join(CLONE, "package.json"), "utf8"));
  const kept = (name) => existsSync(join(folder, "package/node_modules", name, "package.json"));
  expect([...Object.keys(dependencies), "vitest", "esbuild"].filter(kept)).toEqual(Object.keys(dependencies));
});
