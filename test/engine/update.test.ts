import { randomInt, randomUUID } from "node:crypto";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { runSuiteFile } from "../../src/sdk/index.js";
import { ROOT, workspace } from "../support/command.js";
import { bench, obedient } from "../support/engine.js";
import { READ_ONLY, type TestTool } from "../support/mcp-server.js";
import { startModelApi } from "../support/model-api.js";
import { answers, prompt, suite, testCase } from "../support/suite.js";

const isJudge = (view) => view.tools.length === 0;
const withJudge = (script) => (view) =>
  isJudge(view) ? { text: '{"score":1,"reason":"Fine."}' } : script(view);

function filesIn(dir) {
  const names = readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".json"),
  );
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(dir, name), "utf8")]));
}

const CASES = [
  testCase("both", [prompt("jars; lids"), answers("jars")]),
  testCase("one", [prompt("jars"), answers("jars")]),
];

/** A recorded suite. `update` gives the run, with the requests that it made and the files that it changed. */
async function recorded({
  source = suite(CASES),
  script = obedient,
  more = [] as TestTool[],
  options = {},
} = {}) {
  const stock = { jars: "4 jars", lids: "2 lids", down: false };
  const tools = [
    { name: "jars", run: () => stock.jars, ...READ_ONLY },
    { name: "lids", run: () => stock.lids, ...READ_ONLY },
    ...more,
  ];
  const { run, api } = await bench(tools, (view) =>
    stock.down ? { status: 400, body: {} } : withJudge(script)(view),
  );
  const dir = workspace();
  expect((await run(source, { record: dir, ...options })).verdict).toBe("passed");
  async function update(text = source, given = {}) {
    const [before, sent] = [filesIn(dir), api.requests.length];
    const result = await run(text, { replay: dir, update: true, ...given });
    const after = filesIn(dir);
    const changed = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
    const short = changed.map((name) => name.split(/[\\/]/).slice(-2).join("/")).sort();
    return { ...result, run: result.report.run, asked: api.requests.slice(sent), changed: short };
  }
  const replay = async (text = source) => {
    const { verdict, issues } = await run(text, { replay: dir, inference: {} });
    return issues[0]?.message ?? verdict;
  };
  return { stock, tools, api, dir, run, update, replay };
}

describe("an update", () => {
  test("that fits needs no key, asks nothing and changes no file", async () => {
    const { update } = await recorded();
    expect(await update(undefined, { inference: {}, maxCostUsd: 0.000001 })).toMatchObject({
      verdict: "passed",
      run: { inference: "replayed", replies: { replayed: 5, asked: 0 }, cost: { usd: 0 } },
      asked: [],
      changed: [],
    });
  });

  test("asks from the first reply that no longer fits, and prices only that", async () => {
    const { stock, update, replay } = await recorded();
    stock.lids = "3 lids";
    expect(await replay()).toMatch(/"3 lids".*update/);
    const prices = { "anthropic/claude-haiku-4.5": { input: 1, output: 5 } };
    const { run, asked, changed, verdict } = await update(undefined, { prices });
    expect([verdict, asked.map(({ step }) => step), changed]).toEqual(["passed", [2], ["both/1.json"]]);
    expect(run).toMatchObject({ inference: "partlyReplayed", replies: { replayed: 4, asked: 1 } });
    expect(run.cost.usd).toBeCloseTo(0.0002, 8);
    expect(await replay()).toBe("passed");
  });

  test("stops at a miss without a key, or without the budget", async () => {
    const { stock, update } = await recorded();
    stock.lids = "3 lids";
    const keyless = await update(undefined, { inference: {} });
    expect(keyless).toMatchObject({ verdict: "notEstablished", changed: [] });
    expect(keyless.issues).toMatchObject([
      {
        code: "CREDENTIALS_MISSING",
        message: expect.stringMatching(/"3 lids".*must be asked.*ANTHROPIC_API_KEY/),
      },
    ]);
    expect(await update(undefined, { maxCostUsd: 0.000001 })).toMatchObject({
      issues: [{ code: "BUDGET_EXHAUSTED" }],
      asked: [],
      changed: [],
    });
  });

  test("asks only for a new case and for more iterations", async () => {
    const { update, replay } = await recorded();
    const source = suite([
      CASES[0],
      { ...CASES[1], iterations: 2 },
      testCase("new", [prompt("lids"), answers("lids")]),
    ]);
    const { asked, changed } = await update(source);
    expect([asked.length, changed]).toEqual([4, ["new/1.json", "one/2.json"]]);
    expect(await replay(source)).toBe("passed");
  });

  test("in an outage leaves the files as they were", async () => {
    const { stock, update } = await recorded();
    Object.assign(stock, { jars: "5 jars", down: true });
    const { verdict, changed, warnings } = await update();
    expect([verdict, changed]).toEqual(["inconclusive", []]);
    expect(warnings.join()).toContain("the recording is incomplete");
  });

  test("after a change of the tools is a live run, and prunes the old list", async () => {
    const { tools, update, dir } = await recorded();
    tools[0].description = "Counts jars.";
    expect((await update()).run).toMatchObject({ inference: "live", replies: { replayed: 0, asked: 5 } });
    expect(Object.keys(filesIn(dir)).filter((name) => name.includes("tools-"))).toHaveLength(1);
  });

  test("asks its misses side by side", async () => {
    let [waiting, meet] = [Number.NaN, () => {}];
    const met = new Promise<void>((resolve) => (meet = resolve));
    // Two misses go alone, to prove the key and the guess. The others are answered only once they are all under way.
    const script = async (view) => {
      if (view.step === 1 && waiting++ > 1) await (waiting === 5 ? meet() : met);
      return obedient(view);
    };
    const { stock, update } = await recorded({ source: suite([CASES[1]], { iterations: 5 }), script });
    [stock.jars, waiting] = ["5 jars", 0];
    expect((await update()).run.replies).toEqual({ replayed: 5, asked: 5 });
  });

  test("does not ask about a read that was made before an earlier case's write", async () => {
    let shelf = "empty";
    const more = [
      { name: "fill", run: () => (shelf = "full") },
      { name: "shelf", run: () => shelf, ...READ_ONLY },
    ];
    const cases = (first) => [
      testCase("first", [prompt(first), answers("jars")]),
      testCase("fills", [prompt(`${first}; lids; fill`), answers("full")]),
      ...Array.from({ length: 30 }, (_, n) => testCase(`looks${n}`, [prompt("shelf"), answers("full")])),
    ];
    const { update } = await recorded({ source: suite(cases("jars")), more, options: { concurrency: 1 } });
    shelf = "empty";
    const { asked, verdict } = await update(suite(cases("jars {}")));
    expect([verdict, asked.filter((view) => view.prompt === "shelf")]).toEqual(["passed", []]);
  });

  test("keeps the patterns that were recorded", async () => {
    const more = [{ name: "quote", run: () => `${randomUUID()} for jars` }];
    const source = suite([testCase("quotes", [prompt("quote; lids"), answers("jars")])]);
    const { stock, update, replay } = await recorded({ source, more, options: { volatile: ["uuid"] } });
    expect((await update()).changed).toEqual([]);
    stock.lids = "3 lids";
    expect((await update()).asked).toHaveLength(1);
    expect(await replay()).toBe("passed");
  });

  test.each([
    "anthropic/claude-sonnet-4.6",
    "openai/gpt-5.4-mini",
    "google/gemini-3-flash-preview",
    "deepseek/deepseek-reasoner",
    "mistral/magistral-medium-latest",
    "openrouter/anthropic/claude-sonnet-4.6",
    "xai/grok-4",
    "ollama/qwen3",
  ])("lets %s take over from replies that lack their reasoning", async (model) => {
    const script = async (view) => ({ ...(await obedient(view)), reasoning: "Let me see." });
    const options = { models: [model] };
    const { stock, update, api } = await recorded({ script, options });
    stock.jars = "5 jars";
    const { verdict, asked } = await update(undefined, options);
    expect([verdict, asked.length, api.refused]).toEqual(["passed", 3, []]);
  });

  test("is refused without a recording to update", async () => {
    const { run, dir } = await recorded();
    await expect(run(suite(CASES), { update: true })).rejects.toThrow(/update.* no effect without replay/);
    await expect(run(suite(CASES), { replay: join(dir, "typo"), update: true })).rejects.toThrow(
      "does not exist",
    );
  });
});

describe("the judge", () => {
  let count = 6;
  const more = [
    { name: "create_issue", run: () => JSON.stringify({ id: ++count, uuid: randomUUID(), at: new Date() }) },
    { name: "get_issue", run: ({ id }) => JSON.stringify({ id, state: id === count ? "open" : "gone" }) },
  ];
  const script = ({ step, results: [made, got] }) =>
    step < 2
      ? {
          calls: [
            step ? { name: "get_issue", args: { id: JSON.parse(made.text).id } } : { name: "create_issue" },
          ],
        }
      : { text: `Issue ${JSON.parse(made.text).id} is ${JSON.parse(got.text).state}.` };
  const judged = (expectedOutput, steps = [prompt("File it"), answers("open")]) =>
    suite([testCase("files", steps, { expectedOutput })], { judge: { role: "gating" } });

  test("is asked alone when the rubric changes, and then replays with the older agent's file", async () => {
    const { update, replay } = await recorded({ source: judged("It is filed."), script, more });
    expect((await update()).asked).toEqual([]);
    const { asked, changed } = await update(judged("It is open."));
    expect([asked.map(isJudge), changed]).toEqual([[true], ["files/1.judge.json"]]);
    expect(await replay(judged("It is open."))).toBe("passed");
  });

  test("does the same under a pattern", async () => {
    const numbered = [{ name: "ticket", run: () => `jars: ticket ${++count}` }];
    const say = (view) => (view.step ? { text: `jars: your ticket is ${count}` } : obedient(view));
    const source = (text) => judged(text, [prompt("ticket"), answers("jars")]);
    const options = { volatile: ["ticket (\\d+)"] };
    const { update, replay } = await recorded({ source: source("A"), script: say, more: numbered, options });
    expect((await update(source("B"))).asked.map(isJudge)).toEqual([true]);
    expect(await replay(source("B"))).toBe("passed");
  });

  test("misses when an id that its rubric names is another", async () => {
    const source = judged(`The answer is ${count + 1}.`);
    expect(await (await recorded({ source, script, more })).replay()).toContain("The judge's prompt changed");
  });

  test("is asked again when the transcript changes, and not when it stays", async () => {
    const source = judged("It counts.", [prompt("jars"), answers("jars")]);
    const { stock, tools, update } = await recorded({ source });
    stock.jars = "5 jars";
    expect((await update()).asked.map(isJudge)).toEqual([false, true]);
    tools[0].description = "Counts jars.";
    expect((await update()).asked.map(isJudge)).toEqual([false, false]);
  });

  test("is asked again if its reply could not be read", async () => {
    let verdict = "No idea.";
    const { run, api } = await bench([{ name: "jars" }], () => ({ text: verdict }));
    const [dir, source] = [workspace(), judged("It greets.", [prompt("Hello")])];
    await run(source, { record: dir });
    verdict = '{"score":1,"reason":"Fine."}';
    expect((await run(source, { replay: dir, update: true })).verdict).toBe("passed");
    expect(api.requests).toHaveLength(3);
  });

  test.each(["a", "7"])(
    "replays where its prompt was shortened in a fresh id that starts with %s",
    async (lead) => {
      const newId = () => lead + randomInt(1e6, 1e7) + randomUUID().slice(8);
      const batch = () => JSON.stringify({ n: 0, ids: Array.from({ length: 900 }, newId) });
      const source = judged("It files.", [prompt("create_issues"), answers("ids")]);
      const { replay, dir } = await recorded({ source, more: [{ name: "create_issues", run: batch }] });
      expect(Object.values(filesIn(dir)).join()).toMatch(/[\da-f-]…/);
      expect(await replay()).toBe("passed");
    },
  );
});

test("a list shows the ids that earlier iterations made, and recording again changes no file", async () => {
  const notes: unknown[] = [];
  const more = [
    {
      name: "add_note",
      run: () => JSON.stringify(notes[notes.push({ id: randomUUID(), at: new Date() }) - 1]),
    },
    { name: "list_notes", run: () => JSON.stringify(notes), ...READ_ONLY },
  ];
  const source = suite([testCase("notes", [prompt("add_note; list_notes"), answers("id")])], {
    iterations: 12,
  });
  const { replay, run, dir } = await recorded({ source, more });
  notes.length = 0;
  expect(await replay()).toBe("passed");
  notes.length = 0;
  const before = filesIn(dir);
  await run(source, { record: dir });
  expect(filesIn(dir)).toEqual(before);
});

test("a recording of version 1 is asked anew where its model was shown less", async () => {
  const folder = join(ROOT, "test/released/shown-less");
  const dir = workspace();
  cpSync(join(folder, "recordings"), dir, { recursive: true });
  const api = await startModelApi(withJudge(obedient));
  onTestFinished(api.close);
  const servers = { jars: { config: { command: process.execPath, args: [join(folder, "server.mjs")] } } };
  const source = readFileSync(join(folder, "suite.yaml"), "utf8");
  const run = (more) => runSuiteFile(source, { servers, replay: dir, ...more });
  expect((await run({ update: true, inference: api.inference })).verdict).toBe("passed");
  const { verdict, warnings } = await run({});
  expect([verdict, warnings.join().includes("version 1")]).toEqual(["passed", false]);
});
