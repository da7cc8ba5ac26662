import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { formatLocalEvalRunSummary } from "../../src/sdk/index.js";
import { bench, obedient } from "../support/engine.js";
import { READ_ONLY } from "../support/mcp-server.js";
import { tracker } from "../support/tracker.js";

const FILE = { tool: "file", arguments: { title: "Login fails" }, save: { key: "/issue/key" } };
const KEY = { key: "{{key}}" };
const IS_CLOSED = { tool: "get", arguments: KEY, result: { issue: { state: "closed" } } };
const CLOSES = {
  setup: [FILE],
  prompt: 'close {"key":"{{key}}"}',
  calls: [{ tool: "close", with: KEY }],
  verify: [IS_CLOSED],
  teardown: [{ tool: "remove", arguments: KEY }],
};

function v3(testCase, defaults = {}) {
  const base = { model: "anthropic/claude-haiku-4.5", iterations: 1, passThreshold: 1 };
  return JSON.stringify({
    schemaVersion: 3,
    defaults: { ...base, ...defaults },
    cases: [{ id: "a", ...testCase }],
  });
}

const script = (view) => (view.prompt.startsWith("RUBRIC") ? { text: '{"score":1}' } : obedient(view));

async function runOne(testCase, { defaults = {}, options = {}, server = {}, more = [] } = {}) {
  const { tools, issues } = tracker(server);
  const { run, server: mcp, api } = await bench([...tools, ...more], script);
  const result = await run(v3(testCase, defaults), options);
  const [iteration] = result.cases[0].iterations;
  const failures = iteration.scores.filter(({ passed }) => passed === false);
  return { ...result, iteration, failures, api, left: issues.size, sent: mcp.calls.map(({ name }) => name) };
}

test("each iteration gets its own value in its prompt, its permission, its checks and its teardown", async () => {
  const { verdict, left, cases } = await runOne(
    { ...CLOSES, answer: "{{key}}" },
    { options: { iterations: 4 } },
  );
  expect([verdict, left]).toEqual(["passed", 0]);
  expect(cases[0].iterations.map(({ toolCalls }) => toolCalls[0].arguments.key).join()).toBe(
    "BUG-1,BUG-2,BUG-3,BUG-4",
  );
});

test("the steps of defaults save and use values, a row's too", async () => {
  const { setup, teardown, ...rest } = CLOSES;
  const titled = [{ ...FILE, arguments: { title: "{{title}}" } }];
  const verify = [{ ...IS_CLOSED, result: { issue: { title: "{{title}}" } } }];
  const each = [{ title: "{{key}}" }, { title: "b" }];
  const { verdict, left } = await runOne(
    { ...rest, each },
    { defaults: { setup: titled, verify, teardown } },
  );
  expect([verdict, left]).toEqual(["passed", 0]);
});

test("the judge gets its rubric filled, and is not shown the suite's own calls", async () => {
  const { api } = await runOne({ ...CLOSES, rubric: "It closes {{key}}." });
  const asked = JSON.stringify(api.requests.at(-1).body.messages);
  expect([asked.includes("It closes BUG-1."), asked.includes("remove")]).toEqual([true, false]);
});

test("a destructive call on another record than the saved one is not sent", async () => {
  const { sent, verdict } = await runOne({ ...CLOSES, prompt: 'close {"key":"BUG-9"}' });
  expect([sent.includes("close"), verdict === "passed"]).toEqual([false, false]);
});

test.each([
  ["a value that is missing", { ...FILE, save: { key: "/id" } }, 'no value to save as "key"'],
  ["a result that differs", { ...FILE, result: { issue: { key: "X" } } }, "differs at /issue/key"],
])("a set-up with %s is not measured, and teardown skips what was never saved", async (_, step, words) => {
  const { verdict, iteration, sent } = await runOne({ ...CLOSES, setup: [step] });
  expect([verdict, sent]).toEqual(["inconclusive", step.result ? ["file", "remove"] : ["file"]]);
  expect(iteration.error).toContain(words);
});

test.each([
  [{ result: { issue: { state: "open" } } }, "passed"],
  [{ result: { issue: { state: "closed" } } }, "failed"],
  [{ error: true }, "failed"],
  [{ arguments: { key: "none" } }, "failed"],
  [{ arguments: { key: "none" }, error: true }, "passed"],
  [{ arguments: { key: "none" }, error: "no issue" }, "passed"],
  [{ arguments: { key: "none" }, error: { $matches: "^Forbidden" } }, "failed"],
  [{ save: { owner: "/issue/owner" } }, "failed"],
])("verify %j is %s", async (fields, verdict) => {
  const verify = [{ tool: "get", arguments: KEY, ...fields }];
  expect((await runOne({ setup: [FILE], prompt: "Hello", verify })).verdict).toBe(verdict);
});

test("a failed verify is shown at its line, with the steps marked as the suite's", async () => {
  const { report, failures } = await runOne({ ...CLOSES, prompt: "Hello", calls: undefined });
  expect(failures).toMatchObject([
    { pointer: "cases[0].verify[0]", reason: "The result of get differs at /issue/state." },
  ]);
  expect(formatLocalEvalRunSummary(report)).toMatch(
    /Set-up:\s+file .*No tool was called.*Verify:\s+get .*BUG-1.*Teardown:/s,
  );
});

test("verify polls for as long as within says", async () => {
  const late = await runOne(
    { ...CLOSES, verify: [{ ...IS_CLOSED, within: 20_000 }] },
    { server: { lagMs: 80 } },
  );
  expect(late.verdict).toBe("passed");
  const never = await runOne({ setup: [FILE], prompt: "Hello", verify: [{ ...IS_CLOSED, within: 30 }] });
  expect(never.failures[0].reason).toMatch(/It was tried \d+ times/);
  expect(never.iteration.transcript.filter(({ phase }) => phase === "verify")).toHaveLength(1);
});

test("a verify that gets no answer is not measured, and erases no failure", async () => {
  const outcomeWith = async (answer) => {
    const stop = new AbortController();
    const more = [{ name: "hang", ...READ_ONLY, run: () => new Promise(() => stop.abort()) }];
    const testCase = { ...CLOSES, answer, verify: [{ tool: "hang" }] };
    const { iteration, left } = await runOne(testCase, { more, options: { signal: stop.signal } });
    return [iteration.taskVerdict, left];
  };
  expect(await Promise.all(["closed", "pears"].map(outcomeWith))).toEqual([
    [undefined, 0],
    ["failed", 0],
  ]);
});

const FILES = { prompt: 'file {"title":"New"}', calls: [{ tool: "file", save: { key: "BUG-\\d+" } }] };

test("what the model made is saved for a later prompt, the verify and the teardown", async () => {
  const { setup: _, prompt, calls, ...rest } = CLOSES;
  const { verdict, left } = await runOne({ steps: [FILES, { prompt, calls }], ...rest });
  expect([verdict, left]).toEqual(["passed", 0]);
});

test("an entry of calls uses what an earlier one saved", async () => {
  const verdictOf = async (key) => {
    const calls = [...FILES.calls, { tool: "get", with: KEY }];
    return (await runOne({ prompt: `${FILES.prompt}; get {"key":"${key}"}`, calls })).verdict;
  };
  expect([await verdictOf("BUG-1"), await verdictOf("BUG-2")]).toEqual(["passed", "failed"]);
});

test("no step or check runs on a name that was never saved", async () => {
  const { setup: _, prompt, calls, ...rest } = CLOSES;
  const twoTurns = await runOne({ steps: [{ ...FILES, prompt: "Hello" }, { prompt }], ...rest });
  expect([twoTurns.verdict, twoTurns.sent]).toEqual(["failed", []]);
  const optional = { prompt: "Hello", otherCalls: false, calls: [{ ...FILES.calls[0], optional: true }] };
  const { verdict, iteration } = await runOne({
    ...optional,
    answer: { $except: [{ $contains: "{{key}}" }] },
  });
  expect([verdict, iteration.scores.at(-1).reason]).toEqual([
    "inconclusive",
    "It needs {{key}}, which was never saved.",
  ]);
});

test.each([
  ["/issue/key", "passed"],
  ["/id", "failed"],
])("a toolCall step that saves %s keeps the value's type, or fails", async (pointer, expected) => {
  const steps = [
    { toolName: "file", save: { key: pointer } },
    { toolName: "get", arguments: KEY },
  ];
  const { verdict } = await runOne(
    { steps, assertions: [{ type: "noToolErrors" }] },
    { server: { keyOf: (n) => n } },
  );
  expect(verdict).toBe(expected);
});

test.each([
  ["a counter", (n) => n + 10, (n) => n + 200, 'close {"key":{{key}}}'],
  ["words", () => "red fox", () => "grey heron", 'close {"key":"{{key}}"}'],
  ["a path", (n) => `/tmp/a${n}/x.txt`, (n) => `/var/b${n}/x.txt`, 'close {"key":"{{key}}"}'],
])("a replay sends the live value when it is %s", async (_, before, now, prompt) => {
  const dir = mkdtempSync(join(tmpdir(), "saved-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const testCase = {
    ...CLOSES,
    prompt: prompt.replace("{{key}}}", "{{key}} }"),
    answer: "{{key}}",
    rubric: "It closes {{key}}.",
  };
  const recorded = await runOne(testCase, { options: { record: dir }, server: { keyOf: before } });
  const replayed = await runOne(testCase, { options: { replay: dir }, server: { keyOf: now } });
  expect([recorded.verdict, replayed.iteration.error, replayed.verdict]).toEqual([
    "passed",
    undefined,
    "passed",
  ]);
  expect(replayed.iteration.toolCalls[0].arguments.key).toBe(now(1));
});

test.each([
  [{ tool: "flie" }, 'cases[0].setup[0] calls "flie", which no server has. Did you mean "file"?'],
  [{ tool: "file", server: "jar" }, 'Did you mean "jars"?'],
  [{}, 'Needs a "tool" to call'],
  [{ tool: "file", run: "true" }, "Make them two steps"],
  [{ run: "true", arguments: { a: 1 } }, "This is for a call to a tool"],
  [{ tool: "file", timeout: 5 }, "This is for a command"],
])("the set-up step %j is refused before any call", async (step, words) => {
  await expect(runOne({ prompt: "Hello", calls: [], setup: [step] })).rejects.toThrow(words);
});
