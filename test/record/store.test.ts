import {
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { planRun } from "../../src/engine/plan/plan.js";
import { runPlan } from "../../src/engine/run.js";
import { conclude } from "../../src/record/conclude.js";
import { findRun, pruneIdleProjects, pruneRuns, recordPath } from "../../src/record/files/folder.js";
import { readRecord } from "../../src/record/files/reader.js";
import { readRunReport } from "../../src/record/files/run-report.js";
import { RunWriter } from "../../src/record/files/writer.js";
import { readSuite } from "../../src/suite/read.js";
import { COUNT, expectExit, passing, project } from "../cli/harness.js";
import { stateFolder, workspace } from "../support/command.js";
import { bench } from "../support/engine.js";
import { answers, prompt, suite, testCase } from "../support/suite.js";
import { lastRun, outcomes, runsFolder, storedRuns } from "./support.js";

const plain = (value) => JSON.parse(JSON.stringify(value));

test.each(["fail.yaml", "fail.yaml pass.yaml"])(
  "the stored run of %s gives the report that it printed",
  async (files) => {
    const { run, cwd } = await project();
    const result = await run(`test ${files} --iterations 3 --transcripts`);
    expect(plain(await readRunReport(await lastRun(cwd)))).toEqual(result.json());
  },
);

test("a run is stored whole and redacted, for its owner alone", async () => {
  const secret = "pantry-91c4f0a7be32";
  const long = `${"jam ".repeat(50_000)}${secret} end`;
  const { run, cwd } = await project({
    tools: [{ ...COUNT, description: `Uses ${secret}`, run: () => long }],
    files: { "s.yaml": suite([testCase("a", [prompt("count"), answers("jam")])]) },
  });
  expectExit(await run(["test", "s.yaml", "--after-each", `true ${secret}`], { PANTRY_TOKEN: secret }), 0);
  const { folder } = await lastRun(cwd);
  const paths = readdirSync(folder).map((name) => join(folder, name));
  const text = paths.map((path) => readFileSync(path, "utf8")).join();
  expect([text.includes(secret), text.includes(long.replace(secret, "[REDACTED]"))]).toEqual([false, true]);
  for (const path of [...paths, folder, dirname(folder)]) expect(statSync(path).mode & 0o077).toBe(0);
});

test.each([
  [0, " --no-store", {}],
  [0, "", { CI: "true" }],
  [0, " --dry-run", {}],
  [1, "", { CI: "false" }],
])("%i runs are stored with %j and %j", async (count, flags, env) => {
  const { run, cwd } = await project();
  expectExit(await run(`test pass.yaml${flags}`, env), 0);
  expect(await storedRuns(cwd)).toHaveLength(count);
});

test("the library stores a run only when it is asked to", async () => {
  const home = workspace();
  vi.stubEnv("XDG_STATE_HOME", home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { run } = await bench([COUNT]);
  await run(suite([passing]));
  expect(readdirSync(home)).toEqual([]);
  await run(suite([passing]), { store: true });
  expect(readdirSync(home, { recursive: true }).filter((name) => /\.jsonl?$/.test(name))).toHaveLength(2);
});

test("a folder that cannot be written costs no verdict", async () => {
  const { run, cwd } = await project();
  writeFileSync(stateFolder(cwd), "");
  const result = await run("test fail.yaml");
  expectExit(result, 1);
  expect(result.stderr).toMatch(/could not be written.*It is not stored/);
});

test.runIf(process.platform === "linux")("nor does a full disk", async () => {
  const { options } = await bench([COUNT]);
  const writer = RunWriter.create(workspace(), { files: ["s.yaml"], several: false });
  mkdirSync(writer.run.folder);
  symlinkSync("/dev/full", recordPath(writer.run, 0));
  const plan = planRun(readSuite(suite([passing])), { inference: options.inference }, "command");
  expect((await runPlan(plan, options.servers, { store: writer.storeOf(0) })).verdict).toBe("passed");
  expect(writer.problem).toMatch(/disk is full.*Its verdict stands/);
});

test("a damaged line counts as not run, and a damaged start is named", async () => {
  const { run, cwd } = await project();
  await run("test pass.yaml --iterations 3");
  const stored = await lastRun(cwd);
  const lines = readFileSync(recordPath(stored, 0), "utf8").split("\n");
  const withCut = (at) =>
    writeFileSync(recordPath(stored, 0), lines.with(at, lines[at].slice(0, 50)).join("\n"));
  withCut(lines.findIndex((line) => line.startsWith('{"iteration"')));
  const { report, warnings } = conclude(await readRecord(stored, 0));
  expect([report.verdict, outcomes(report)]).toEqual(["notEstablished", ["-pp"]]);
  expect(warnings).toEqual([expect.stringContaining("1 line of the stored run cannot be read")]);
  expect(outcomes((await run("test --resume")).json())).toEqual(["ppp"]);

  withCut(1);
  expect((await run("test --regrade")).error().message).toContain("is damaged");
  writeFileSync(join(stored.folder, "run.json"), '{"format":"mcp-verdict-run","version":2}');
  expect((await run("test --resume")).error().message).toContain("newer mcp-verdict");
  expectExit(await run("test pass.yaml"), 0);
});

test("pruning keeps the newest runs within its limits, and the transcripts of a kept regrade", async () => {
  const cwd = workspace();
  const folder = runsFolder(cwd);
  const add = (at, more = {}) => {
    const index = { format: "mcp-verdict-run", version: 1, startedAt: new Date(), files: [], ...more };
    mkdirSync(join(folder, `0000000${at}-abc`), { recursive: true });
    writeFileSync(join(folder, `0000000${at}-abc/run.json`), JSON.stringify(index).padEnd(1000));
  };
  for (const at of [1, 2, 3, 4, 5]) add(at);
  add(6, { regradeOf: "00000001-abc" });
  const left = async () => (await storedRuns(cwd)).map(({ id }) => id[7]).join("");
  await pruneRuns(folder, { runs: 4, bytes: 1e9 });
  expect(await left()).toBe("65431");
  await pruneRuns(folder, { runs: 4, bytes: 3000 });
  expect(await left()).toBe("6541");
  await pruneRuns(folder, { runs: 4, bytes: 1 });
  expect([await left(), (await findRun(folder, "previous")).id]).toEqual(["651", "00000005-abc"]);
  const cases = { passed: 1, failed: 0, unmeasured: 0 };
  add(7, { ending: { verdict: "passed", cases, usd: 0, notRun: [], partial: true } });
  add(8);
  expect((await findRun(folder, "previous")).id).toBe("00000006-abc");

  for (const name of ["idle", "busy"]) mkdirSync(join(dirname(folder), name));
  utimesSync(join(dirname(folder), "idle"), 0, 0);
  await pruneIdleProjects(folder);
  expect(readdirSync(dirname(folder)).filter((name) => name.length === 4)).toEqual(["busy"]);
});
