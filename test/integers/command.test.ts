import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { call, check, prompt, suite, testCase } from "../support/suite.js";
import { FETCHES, getsJar, ID, project, ROUNDED } from "./support.js";

const ARGUMENTS = `{"id":${ID}}`;
const TEST = ["test", "suite.yaml"];
const passes = (result) => expect(result.code, result.stdout + result.stderr).toBe(0);

test.each(["stdio", "json", "stream", "sse"])(
  "over %s, an id goes from a result to the next call",
  async (transport) => {
    const { run, sent, model } = await project({ "suite.yaml": suite([FETCHES]) }, transport);
    passes(await run(TEST));
    expect(sent()).toEqual([ARGUMENTS]);
    expect(model.bodies[0]).toContain('"maximum":9223372036854775807');
  },
);

test("every provider's call keeps the id, also when it is sent back", async () => {
  const models = [
    "anthropic/claude-haiku-4.5",
    "openai/gpt-5-mini",
    "google/gemini-2.5-flash",
    "deepseek/deepseek-chat",
    "mistral/mistral-small",
    "openrouter/meta/llama",
    "xai/grok-4",
    "ollama/qwen3",
  ];
  const cases = models.map((model, at) => ({ ...FETCHES, id: `case${at}`, title: model, model }));
  const { run, sent, model } = await project({ "suite.yaml": suite(cases) });
  passes(await run(TEST));
  // The scheduler may repeat a read.
  expect(sent().length).toBeGreaterThanOrEqual(models.length);
  expect(new Set(sent())).toEqual(new Set([ARGUMENTS]));
  const sentBack = new RegExp(String.raw`"(?:input|args|arguments)":"?\{\\?"id\\?":${ID}\}`);
  expect(model.bodies.filter((body) => sentBack.test(body))).toHaveLength(models.length);
});

test("the scheduler never takes one result for another that differs in the last digit", async () => {
  const fetches = testCase("fetches", [prompt("Fetch it."), getsJar("number")], { iterations: 8 });
  const { run, read } = await project({ "suite.yaml": suite([fetches]) });
  passes(await run([...TEST, "--transcripts", "--out", "run.json"], { NEW_JAR_EACH_TIME: "1" }));
  const report = read("run.json").replace(/\s/g, "");
  const given = [...report.matchAll(/(?:"structuredContent":|"text":")\{\\?"id\\?":(\d+)\}/g)].map(
    ([, id]) => id,
  );
  const asked = [...report.matchAll(/"arguments":\{"id":(\d+)/g)].map(([, id]) => id);
  expect(new Set(given).size).toBe(8);
  expect([...new Set(asked)]).toEqual([...new Set(given)]);
});

test("`tools call` sends and prints every digit", async () => {
  const { run, sent } = await project({ "args.json": `{ "id": ${ID}, /* the newest */ }` });
  const callTool = (...args) => run(["tools", "call", "--server", "jars", "--tool-name", ...args]);
  passes(await callTool("get", "--tool-args", ARGUMENTS));
  passes(await callTool("get", "--tool-args", "@args.json"));
  expect(sent()).toEqual([ARGUMENTS, ARGUMENTS]);
  expect((await callTool("newest")).stdout).toContain(ARGUMENTS);
});

test.each(["2025-11-25", "2026-07-28"])(
  "under %s, a JSON suite sends an id and answers with one",
  async (PROTOCOL) => {
    const inputAnswers = [{ action: "accept", content: { jar: "NEXT" } }];
    const data = parse(
      suite([testCase("direct", [call("get", { id: "ID" }), call("ask")], { inputAnswers })]),
    );
    const json = JSON.stringify(data)
      .replace('"ID"', `${ID}`)
      .replace('"NEXT"', `${ID + 1n}`);
    const { run, sent, read } = await project({ "suite.json": json });
    passes(await run(["test", "suite.json", "--out", "report.json"], { PROTOCOL }));
    expect(sent()).toEqual([ARGUMENTS]);
    expect(read("wire")).toContain(`"content":{"shelf":${ID},"jar":${ID + 1n}}`);
    passes(await run(["gate", "report.json"]));
  },
);

test("assertions tell an id from the next one", async () => {
  const assertionsOn = (id) => [
    getsJar(id),
    check({ type: "toolInputMatches", toolName: "get", path: "/id", patterns: [`^${id}$`] }),
    check({ type: "toolResultContains", toolName: "newest", needle: `${id}` }),
    check({ type: "toolResultMatches", toolName: "get", path: "/id", patterns: [`^${id}$`] }),
    check({
      type: "toolResultMatchesSchema",
      schema: { properties: { id: { type: "integer", const: id } } },
    }),
  ];
  const right = [...assertionsOn(ID), check({ type: "argumentsMatchToolSchema" })];
  const cases = [
    testCase("right", [prompt("Fetch it."), ...right]),
    ...assertionsOn(ID + 1n).map((wrong, at) => testCase(`wrong${at}`, [prompt("Fetch it."), wrong])),
  ];
  const { run } = await project({ "suite.yaml": suite(cases) });
  const { cases: results } = (await run(TEST)).json();
  const verdicts = results.map(({ details }) => details?.verdict ?? "passed");
  expect(verdicts).toEqual(["passed", ...Array(5).fill("failed")]);
});

test("every kind of report shows both ids, and `gate` and `compare` read them", async () => {
  const wrong = testCase("wrong", [prompt("Fetch it."), getsJar(ID + 1n)]);
  const { run, read } = await project({ "suite.yaml": suite([wrong]) });
  const [summary, junit, html] = await Promise.all([
    run([...TEST, "--format", "human", "--out", "report.json"]),
    run([...TEST, "--reporter", "junit-xml"]),

    run([...TEST, "--reporter", "html"]),
  ]);
  for (const text of [summary.stdout, junit.stdout, html.stdout, read("report.json")]) {
    expect([ID, ID + 1n, ROUNDED].map((id) => text.includes(id))).toEqual([true, true, false]);
  }
  expect((await run(["gate", "report.json"])).code).toBe(1);
  await run([...TEST, "--out", "later.json"]);
  const { run: later, compare } = (await run(["compare", "report.json", "later.json"])).json();
  expect([later.verdict, compare.scoreIntegrity]).toEqual(["failed", "valid"]);
});

test("the judge is shown every digit", async () => {
  const judge = { enabled: true, model: "anthropic/claude-haiku-4.5" };
  const judged = { ...FETCHES, expectedOutput: "The jar holds jam." };
  const { run, model } = await project({ "suite.yaml": suite([judged], { judge }) });
  passes(await run(TEST));
  const shown = model.bodies.at(-1).replaceAll("\\", "");
  expect(shown).toContain(`"arguments":${ARGUMENTS}`);
  expect(shown).toContain(`"result":${ARGUMENTS}`);
});

test("a recording replays the id, or the fresh one that stands for it", async () => {
  const anyId = testCase("fetches", [
    prompt("Fetch it."),
    getsJar("number"),
    check({ type: "noToolErrors" }),
  ]);
  const { run, sent, renumber, model } = await project({ "suite.yaml": suite([anyId]) });
  passes(await run([...TEST, "--record", "recorded"]));
  passes(await run([...TEST, "--replay", "recorded"]));
  renumber(ID + 1n);
  passes(await run([...TEST, "--replay", "recorded", "--volatile", String.raw`"id":(\d{19})`]));
  expect(sent()).toEqual([ARGUMENTS, ARGUMENTS, `{"id":${ID + 1n}}`]);
  expect(model.bodies).toHaveLength(3);
});

test("a snapshot keeps the bounds of an int64, and a rounded one shows no change", async () => {
  const { run, read, cwd } = await project();
  passes(await run(["server", "export", "--server", "jars", "--out", "exact.json"]));
  expect(read("exact.json")).toContain('"maximum": 9223372036854775807');
  writeFileSync(join(cwd, "rounded.json"), JSON.stringify(JSON.parse(read("exact.json"))));
  const diff = await run([
    "server",
    "diff",
    "--left",
    "rounded.json",
    "--right",
    "exact.json",
    "--fail-on",
    "any",
  ]);
  passes(diff);
  writeFileSync(join(cwd, "int32.json"), read("exact.json").replace("9223372036854775807", "2147483647"));
  const narrowed = await run(["server", "diff", "--left", "exact.json", "--right", "int32.json"]);
  expect(narrowed.stdout).toContain("maximum was 9.223372036854776e+18, is now 2147483647");
  passes(await run(["server", "doctor", "--server", "jars"]));
});
