import { expect, test } from "vitest";
import { readRunReport } from "../../src/record/files/run-report.js";
import { COUNT, expectExit, failing, passing, project, verdictsOf } from "../cli/harness.js";
import { command } from "../support/command.js";
import { obedient } from "../support/engine.js";
import { DESTRUCTIVE } from "../support/mcp-server.js";
import { answers, call, called, check, prompt, suite, testCase } from "../support/suite.js";
import { lastRun, outcomes } from "./support.js";

const isJudge = ({ prompt }) => prompt.startsWith("RUBRIC");
const script = (view) => (isJudge(view) ? { text: '{"score":0.8,"reason":"Fair."}' } : obedient(view));

/** A project that has run `source`. `regrade` has no key, unless it is given one. */
async function ran(source, more = {}, env = {}) {
  const made = await project({ files: { "s.yaml": source }, script, ...more });
  const first = await made.run("test s.yaml", env);
  made.api.requests.length = 0;
  await made.server.close();
  const regrade = (edited, keys = {}) => {
    made.write("s.yaml", edited);
    return command(["test", "--regrade"], { cwd: made.cwd, env: keys });
  };
  return { ...made, first, regrade };
}

test("an unchanged suite gets the same scores, and a mended assertion passes, with no server and no key", async () => {
  const source = suite([passing, failing], { iterations: 3 });
  const { first, regrade, cwd } = await ran(source);
  const same = await regrade(source);
  expect([same.code, same.json().metadata.cases]).toEqual([1, first.json().metadata.cases]);
  const mended = await regrade(suite([passing, { ...passing, id: "c_fail" }], { iterations: 3 }));
  expectExit(mended, 0);
  expect(mended.json().run.partial).toBeUndefined();
  const stored = await readRunReport(await lastRun(cwd));
  expect(stored.metadata.cases[1].iterations[2].transcript.at(-1).text).toBe("4 jars");
});

test("an assert step that is added between others sees what it would have seen", async () => {
  const steps = (...checks) => [
    testCase("a", [
      prompt("Hi!"),
      ...checks,
      prompt("count"),
      call("count"),
      check({ type: "toolResultContains", needle: "4" }),
    ]),
  ];
  const { regrade } = await ran(suite(steps()));
  expectExit(
    await regrade(suite(steps(answers("Hello"), check({ type: "toolNeverCalled", toolName: "count" })))),
    0,
  );
  expectExit(await regrade(suite(steps(called("count")))), 1);
});

test("a case that would now run differently is named and not graded, and the run is partial", async () => {
  const erases = testCase("erases", [prompt("erase"), called("erase")]);
  const others = ["reworded", "longer"].map((id) => ({ ...passing, id }));
  const source = suite([passing, ...others, erases]);
  const { regrade } = await ran(source, { tools: [COUNT, { name: "erase", ...DESTRUCTIVE }] });
  const edited = [
    passing,
    testCase("reworded", [prompt("count;"), called("count")]),
    { ...others[1], iterations: 2 },
    testCase("erases", [prompt("erase"), answers("ok")]),
    { ...passing, id: "added" },
  ];
  const report = (await regrade(suite(edited))).json();
  expect(verdictsOf(report)).toEqual({ c_pass: "passed" });
  expect(report.run.partial).toContain("not graded: reworded, longer, erases, added.");
  expect((await regrade(suite(edited, { systemPrompt: "Be brief." }))).error().message).toContain(
    "nothing to regrade",
  );
  // The transcripts are still those of the run itself.
  expect(outcomes((await regrade(source)).json())).toEqual(["p", "p", "p", "p"]);
});

test("a check keeps the score that it got before redaction, and a changed one cannot read redacted text", async () => {
  const secret = "pantry-91c4f0a7be32";
  const cases = (...checks) => [testCase("a", [prompt("count"), ...checks])];
  const leaks = check({ type: "toolResultMatches", patterns: ["pantry-\\w+"], min: 0, max: 0 });
  const { first, regrade } = await ran(
    suite(cases(leaks)),
    { tools: [{ ...COUNT, run: () => `4 jars ${secret}` }] },
    { PANTRY_TOKEN: secret },
  );
  expectExit(first, 1);
  expectExit(await regrade(suite(cases(called("count"), leaks))), 1);
  expectExit(await regrade(suite(cases(called("count")))), 0);
  const changed = await regrade(suite(cases(check({ ...leaks.assertion, patterns: ["pantry-"] }))));
  expectExit(changed, 5);
  expect(changed.stdout).toContain("would read text that was redacted");
});

test("a judge is asked only a question that it has not answered", async () => {
  const judged = (more) => suite([passing], { iterations: 2, judge: { role: "gating", ...more } });
  const empty = [];
  const { regrade, api } = await ran(judged(), { script: (view) => empty.shift() ?? script(view) });
  expectExit(await regrade(judged({ threshold: 0.9 })), 1);
  const strict = judged({ rubric: { instructions: "Be strict." } });
  expectExit(await regrade(strict), 3);
  empty.push({ usage: { output: 0 } });
  const asked = await regrade(strict, api.env);
  expect([asked.code, asked.json().run.cost.unpricedCalls]).toEqual([0, 1]);
  expectExit(await regrade(strict), 0);
  expect(api.requests.map(isJudge)).toEqual([true, true, true]);
});

test("what an outage lost stays lost, and a warning follows the checks as they are now", async () => {
  const replies = [{ status: 400, body: { error: { message: "No" } } }];
  const cases = (toolName) => [
    testCase("a", [prompt("count"), check({ type: "toolNeverCalled", toolName })], { iterations: 2 }),
  ];
  const { first, regrade } = await ran(suite(cases("cuont")), {
    script: (view) => replies.shift() ?? obedient(view),
  });
  expect(first.json().metadata.warnings).toEqual([expect.stringContaining("cuont")]);
  const report = (await regrade(suite(cases("count")))).json();
  expect([outcomes(report), report.metadata.warnings]).toEqual([["-f"], []]);
});

test("a judge's verdict from a resume stands, and the outage that it replaced is not judged again", async () => {
  const down = { status: 503, headers: { "x-should-retry": "false" }, body: { error: { message: "Down" } } };
  const verdicts = [down, { text: '{"score":0}' }];
  const { run, api } = await project({
    files: { "s.yaml": suite([passing], { judge: { role: "gating" } }) },
    script: (view) => (isJudge(view) && verdicts.shift()) || script(view),
  });
  expectExit(await run("test s.yaml"), 5);
  expectExit(await run("test --resume"), 1);
  api.requests.length = 0;
  expectExit(await run("test --regrade"), 1);
  expect(api.requests).toEqual([]);
});

test("a regrade that asks a judge about a replayed run does not say that no model was called", async () => {
  const { run, write } = await project({ script });
  await run("test pass.yaml --record rec");
  await run("test pass.yaml --replay rec");
  expect((await run("test --regrade")).json().run.inference).toBe("replayed");
  write("pass.yaml", suite([passing], { judge: { role: "gating" } }));
  expect((await run("test --regrade")).json().run.inference).toBe("partlyReplayed");
});

test("another step limit is another run", async () => {
  const { run } = await project();
  await run("test pass.yaml");
  expect((await run("test --regrade --max-steps 1")).error().message).toContain("would now run differently");
});

test("a run that was cut short can be regraded and then resumed, by the suite as it is now", async () => {
  const cases = (...checks) => [
    testCase("a", [prompt("Hi!"), ...checks, prompt("count"), answers("jars")]),
    passing,
  ];
  const wrong = suite([failing, ...cases()]);
  const { run, write, api, cwd } = await project({ files: { "s.yaml": wrong } });
  expectExit(await run("test s.yaml --concurrency 1 --bail"), 1);
  write("s.yaml", suite([{ ...passing, id: failing.id }, ...cases(answers("Hello"))]));
  const regraded = await run("test --regrade --format human");
  expect(regraded.stdout).toContain("test --resume");
  api.requests.length = 0;
  const resumed = await run("test --resume");
  expectExit(resumed, 0);
  expect(api.requests.filter(({ step }) => step === 0)).toHaveLength(3);
  const stored = await readRunReport(await lastRun(cwd));
  expect([outcomes(stored), stored.run.regradeOf]).toEqual([["p", "p", "p"], undefined]);
  expect(stored.metadata.cases[0].iterations[0].transcript.at(-1).text).toBe("4 jars");
});
