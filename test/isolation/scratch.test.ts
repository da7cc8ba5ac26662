import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { mutate, survey } from "../../src/authoring/mutate/mutate.js";
import { resolveBindings } from "../../src/config/bindings.js";
import { withLaneDefaults, withLaneValues } from "../../src/core/isolation.js";
import { planRun } from "../../src/engine/index.js";
import { readFixture } from "../../src/servers/scratch/fixture.js";
import { ScratchFolder } from "../../src/servers/scratch/folder.js";
import { readSuite } from "../../src/suite/read.js";
import { command, startCommand, workspace } from "../support/command.js";
import { answers, prompt, suite, testCase } from "../support/suite.js";
import { DIR, LANE, notesProject } from "./notes.js";

async function copyOf(folder: string) {
  const scratch = new ScratchFolder();
  onTestFinished(() => scratch.remove());
  await scratch.fill(await readFixture(folder, "seed"));
  return scratch;
}

describe("a fixture", () => {
  test("is not reached through its copy's links, and a protected one gives a copy that can be changed", async () => {
    const seed = workspace({ "a/note": "first" });
    fs.symlinkSync(join(seed, "a/note"), join(seed, "absolute"));
    fs.symlinkSync("a", join(seed, "relative"));
    fs.symlinkSync(join(seed, "later"), join(seed, "dangling"));
    fs.chmodSync(join(seed, "a/note"), 0o555);
    const scratch = await copyOf(seed);
    for (const path of ["absolute", "relative/note", "dangling"])
      fs.appendFileSync(join(scratch.path, path), "+");
    expect([seed, scratch.path].map((each) => fs.readFileSync(join(each, "a/note"), "utf8"))).toEqual([
      "first",
      "first++",
    ]);
    expect([
      fs.existsSync(join(seed, "later")),
      fs.statSync(join(scratch.path, "a/note")).mode & 0o777,
    ]).toEqual([false, 0o755]);

    fs.symlinkSync(seed, join(scratch.path, "way back"));
    fs.chmodSync(join(scratch.path, "a"), 0o500);
    await scratch.fill(undefined);
    expect([fs.readdirSync(scratch.path), fs.readdirSync(seed).length]).toEqual([[], 4]);
  });

  test("may be a git repository, but not a worktree of another", async () => {
    const seed = workspace({ note: "first" });
    const git = (cwd: string, line: string) =>
      String(
        execFileSync("git", `-c user.name=t -c user.email=t@example.com ${line}`.split(" "), {
          cwd,
          stdio: "pipe",
        }),
      );
    for (const line of ["init", "add .", "commit -m first"]) git(seed, line);
    const { path } = await copyOf(seed);
    expect(git(path, "status --porcelain")).toBe("");
    git(path, "commit --allow-empty -m second");
    expect(git(seed, "rev-list --count HEAD")).toBe("1\n");
    git(seed, "worktree add tree");
    await expect(readFixture(join(seed, "tree"), "seed")).rejects.toThrow("would lead git out");
  });

  test.each([
    ["a link that leads out", (path: string) => fs.symlinkSync("..", path)],
    ["a socket, pipe or device", (path: string) => execFileSync("mkfifo", [path])],
    ["more than 256 MB", (path: string) => fs.ftruncateSync(fs.openSync(path, "w"), 257 * 2 ** 20)],
  ])("is refused if it has %s", async (why, make) => {
    const seed = workspace();
    make(join(seed, "odd"));
    await expect(readFixture(seed, "seed")).rejects.toThrow(`The fixture seed has ${why}`);
  });
});

test("a scratch folder's path is translated both ways, in texts and keys", async () => {
  const scratch = await copyOf(workspace());
  const said = (path: string) => ({ files: { [`${path}/a`]: [`file://${path}/a`, 1n] } });
  expect(scratch.shown(said(scratch.path))).toEqual(said("/mcp-verdict-scratch"));
  for (const path of ["/mcp-verdict-scratch", DIR, scratch.path])
    expect(scratch.real(said(path))).toEqual(said(scratch.path));
});

describe("a lane's variables", () => {
  const stdio = (dir: string, lane: string) => ({
    command: `${dir}/bin`,
    args: [`${dir}/db`],
    env: { N: lane },
  });
  const bind = async (mcpConfig: string | undefined, content: unknown, flags = {}) => {
    const cwd = workspace(mcpConfig ? { [mcpConfig]: content } : {});
    const env = { MCP_VERDICT_DIR: "/elsewhere" };
    return { cwd, ...(await resolveBindings({ names: ["s"], flags: { mcpConfig, ...flags }, cwd, env })).s };
  };
  const [dir, lane] = ["{env:MCP_VERDICT_DIR}", "{env:MCP_VERDICT_LANE}"];

  test.each([
    [".mcp.json", { mcpServers: { s: stdio(DIR, LANE) } }],
    [".vscode/mcp.json", { servers: { s: stdio(`$${dir}`, `$${lane}`) } }],
    [".gemini/settings.json", { mcpServers: { s: stdio("$MCP_VERDICT_DIR", "$MCP_VERDICT_LANE") } }],
    [".zed/settings.json", { context_servers: { s: stdio(DIR, LANE) } }],
    [
      "opencode.json",
      { mcp: { s: { type: "local", command: [`${dir}/bin`, `${DIR}/db`], environment: { N: lane } } } },
    ],
    ["config.toml", `[mcp_servers.s]\ncommand = "${DIR}/bin"\nargs = ["${DIR}/db"]\nenv = { N = "${LANE}" }`],
    [undefined, undefined, { command: `${DIR}/bin`, args: [`${DIR}/db`], env: [`N=${LANE}`] }],
  ])("work in %s", async (file, content, flags?) => {
    const { config } = await bind(file, content, flags);
    expect(withLaneValues(config, { lane: 2, dir: "/d" })).toMatchObject(stdio("/d", "2"));
  });

  test("work in a folder, a port and a header, and may have a default", async () => {
    const entry = (s) => bind(".mcp.json", { mcpServers: { s } });
    const values = { lane: 2, dir: "/d e" };
    const { config, cwd } = await entry({ command: "server", cwd: "${MCP_VERDICT_DIR:-data}/in" });
    expect([withLaneValues(config, values).cwd, withLaneDefaults(config).cwd]).toEqual([
      "/d e/in",
      join(cwd, "data/in"),
    ]);
    const http = await entry({ url: `http://127.0.0.1:900${LANE}/mcp?root=${DIR}`, headers: { Root: DIR } });
    expect(withLaneValues(http.config, values)).toMatchObject({
      url: "http://127.0.0.1:9002/mcp?root=%2Fd%20e",
      requestInit: { headers: { Root: "/d e" } },
    });
  });
});

test("no server or folder outlives a command that is stopped, and a later one clears up after one that was killed", async () => {
  const { root, api, config, starts, leftovers } = await notesProject(
    () => new Promise(() => {}),
    ["linger"],
  );
  fs.writeFileSync(join(root, ".mcp.json"), JSON.stringify({ mcpServers: { jars: config } }));
  const cases = [testCase("a", [prompt("list"), answers("first")])];
  fs.writeFileSync(join(root, "suite.yaml"), suite(cases, { iterations: 2, isolation: { fixture: "seed" } }));
  const options = { cwd: root, env: { ...api.env, TMPDIR: workspace() } };
  const stopped = async (signal: NodeJS.Signals) => {
    const [asked, started] = [api.requests.length + 1, starts().length + 2];
    const { child, done } = startCommand(["test", "suite.yaml"], options);
    await vi.waitUntil(() => api.requests.length === asked && starts().length === started, {
      timeout: 20_000,
    });
    child.kill(signal);
    await done;
  };
  await stopped("SIGTERM");
  expect([starts().length, leftovers()]).toEqual([2, []]);
  await stopped("SIGKILL");
  expect(leftovers()).toHaveLength(4);
  const { code } = await command(["tools", "list", "--server", "jars"], options);
  expect([
    code,
    fs.readdirSync(options.env.TMPDIR).filter((name) => name.startsWith("mcp-verdict-")),
  ]).toEqual([0, []]);
  // Elsewhere, a process cannot be told from a later one with its id.
  if (process.platform === "linux") expect(leftovers()).toEqual([]);
  else for (const pid of leftovers()) process.kill(Number(pid));
});

test("mutate breaks the tool in every lane, and needs no control for each breakage", async () => {
  const { root, api, config, leftovers } = await notesProject();
  const defaults = {
    iterations: 2,
    isolation: { fixture: "seed" },
    toolPolicy: { mode: "default", allow: ["count"] },
  };
  const source = suite([testCase("a", [prompt("count"), answers("count=1.")])], {
    ...defaults,
    passThreshold: 0.5,
  });
  const file = join(root, "suite.yaml");
  const plan = planRun(readSuite(source, file), { file, inference: api.inference }, "command");
  const report = await mutate(await survey(plan, { jars: { config } }), { onProgress() {}, onPlan() {} });
  expect([report.outcome, report.plan.controls, leftovers()]).toEqual(["caught", 1, []]);
});
