import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { ProjectFiles } from "../../src/cli/watch/project-files.js";
import { Triggers } from "../../src/cli/watch/triggers.js";
import { COUNT, failing, passing, project, SHAKY } from "../cli/harness.js";
import { workspace } from "../support/command.js";
import { obedient } from "../support/engine.js";
import { answers, prompt, suite, testCase } from "../support/suite.js";

/** Starts a watch. `after` does something, and gives the reports that came until it was waiting again. */
function watching({ start }, args) {
  const { child, done } = start(args);
  onTestFinished(() => void child.kill("SIGKILL"));
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"])
    child[name].on("data", (data) => {
      seen[name] += data;
    });
  const after = async (act = () => {}) => {
    Object.assign(seen, { stdout: "", stderr: "" });
    act();
    await vi.waitFor(() => expect(seen.stderr).toContain("Watching for changes"), { timeout: 30_000 });
    return seen.stdout
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  };
  return { child, done, seen, after };
}
const idsOf = (reports) => reports.map(({ cases }) => cases.map(({ id }) => id));

test("it reruns with failures first, regrades an edited check, outlives a broken suite, and ends on Ctrl-C", async () => {
  let calls = 0;
  const logs = { ...COUNT, run: () => made.write("state.json", String(++calls)) ?? "4 jars" };
  const made = await project({ tools: [logs], files: { "server.js": "" } });
  const { write, api } = made;
  const { child, done, seen, after } = watching(made, "test fail.yaml --watch --out report.json");
  expect(idsOf(await after())).toEqual([["c_pass", "c_fail"]]);
  expect(seen.stderr).toContain("the server's own: state.json.");
  expect(idsOf(await after(() => write("server.js", "// edited")))).toEqual([["c_fail", "c_pass"]]);

  expect(await after(() => write("fail.yaml", "cases: ["))).toEqual([]);
  expect([seen.stderr, made.read("report.json")]).toEqual([
    expect.stringContaining('"error"'),
    expect.stringContaining("unfinished"),
  ]);
  const [regrade] = await after(() => write("fail.yaml", suite([passing, { ...passing, id: "c_fail" }])));
  expect([regrade.verdict, typeof regrade.run.regradeOf, api.requests.length]).toEqual([
    "passed",
    "string",
    8,
  ]);
  child.kill("SIGINT");
  expect((await done).code).toBe(0);
});

test("it runs again when the stored iterations no longer settle an auto case", async () => {
  const auto = (passThreshold) => suite([passing], { iterations: "auto", passThreshold });
  const made = await project({ files: { "auto.yaml": auto(0.5) } });
  const { after } = watching(made, "test auto.yaml --watch");
  await after();
  const reports = await after(() => made.write("auto.yaml", auto(0.8)));
  expect(reports.map(({ verdict, cases }) => [verdict, cases[0].details.iterations.length])).toEqual([
    ["inconclusive", 2],
    ["passed", 4],
  ]);
});

test("once a rerun could not start, the pass before it passes no gate", async () => {
  const made = await project();
  const { after } = watching(made, "test pass.yaml --watch");
  await after();
  expect((await made.run("gate last")).code).toBe(0);
  await after(() => made.write(".mcp.json", "{"));
  expect((await made.run("gate last")).code).toBe(3);
});

test("an edit of the suite cancels the run in flight, and cases that write keep their order", async () => {
  const hangs = testCase("hangs", [prompt("Wait!"), answers("Hello")]);
  const script = (view) => {
    if (view.prompt !== "Wait!") return obedient(view);
    made.write("s.yaml", suite([passing, failing]));
    return new Promise(() => {});
  };
  const made = await project({
    script,
    tools: [{ ...COUNT, annotations: {} }],
    files: { "s.yaml": suite([hangs]) },
  });
  const { after } = watching(made, "test s.yaml --watch");
  expect((await after()).map(({ verdict }) => verdict)).toEqual(["notEstablished", "failed"]);
  expect(idsOf(await after(() => made.write(".mcp.json", `${made.read(".mcp.json")} `)))).toEqual([
    ["c_pass", "c_fail"],
  ]);
});

test("a built server that git ignores is watched, and its own writes start no run", async () => {
  const source = readFileSync(SHAKY, "utf8").replaceAll("pids.log", "pids.json");
  const entry = { command: process.execPath, args: ["dist/server.mjs", "{}"] };
  const made = await project({ entry, files: { ".gitignore": "dist", "dist/server.mjs": source } });
  const { after } = watching(made, "test pass.yaml --watch");
  expect((await after()).map(({ verdict }) => verdict)).toEqual(["passed"]);
  const edit = () => made.write("dist/server.mjs", source.replace("4 jars", "3 jars"));
  expect((await after(edit)).map(({ verdict }) => verdict)).toEqual(["failed"]);
});

test.each([
  ["test - --watch", {}, "standard input"],
  ["test pass.yaml --watch", { CI: "true" }, "CI is set"],
])("%s is refused", async (args, env, why) => {
  const result = await (await project()).run(args, env);
  expect([result.code, result.error().message]).toEqual([2, expect.stringContaining(why)]);
});

test("a server that writes source code sets off one more run, and never again", () => {
  const triggers = new Triggers();
  const runWriting = (path) => {
    triggers.runBegan();
    expect(triggers.changed(path, "other")).toBe(false);
    triggers.runEnded();
    return [...triggers.edits.keys()];
  };
  expect(["a.js", "a.js", "a.js", "b.js", "c.js", "a.json"].map(runWriting)).toEqual([
    ["a.js"],
    [],
    [],
    ["b.js"],
    [],
    [],
  ]);
});

test("between runs a data file counts, unless a server is still up that could have written it", () => {
  const triggers = new Triggers();
  expect(triggers.changed("tools.json", "other")).toBe(true);
  triggers.serverOutlivesRun = true;
  expect(["tools.json", "server.py"].map((path) => triggers.changed(path, "other"))).toEqual([false, true]);
});

test("what git ignores is watched only where a run names it, and never the command's outputs", () => {
  const root = workspace({ ".gitignore": "dist/\n*.gen.ts\n", "src/.gitignore": "!kept.gen.ts\n" });
  const files = new ProjectFiles([join(root, "recordings")]);
  const names = [
    "src/a.ts",
    "src/a.gen.ts",
    "src/kept.gen.ts",
    "dist/a.js",
    "node_modules/a/b.js",
    "recordings/a.json",
    "a.db-wal",
  ];
  const watched = () => names.filter((name) => files.has(join(root, name), false));
  files.roots.add(root);
  expect(watched()).toEqual(["src/a.ts", "src/kept.gen.ts"]);
  files.roots.add(join(root, "dist"));
  expect(watched()).toContain("dist/a.js");
});
