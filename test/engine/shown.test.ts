import { describe, expect, onTestFinished, test } from "vitest";
import { resultText, shownResult } from "../../src/core/outcome-text.js";
import { dryRunSuiteFile, runSuiteFile } from "../../src/sdk/index.js";
import { workspace } from "../support/command.js";
import { bench, obedientIn } from "../support/engine.js";
import { startMcpServer } from "../support/mcp-server.js";
import { check, prompt, suite, testCase } from "../support/suite.js";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const text = (value) => ({ type: "text", text: value });
const embedded = (resource) => ({ type: "resource", resource });
const ANY = check({ type: "toolResultSizeUnder", maxBytes: 100_000 });
const counting = (defaults = {}, assertion = ANY, top = {}) =>
  suite([testCase("c", [prompt("count"), assertion])], defaults, top);

async function instructed(instructions, tools = [{ name: "count" }]) {
  const server = await startMcpServer(tools, {}, { instructions });
  onTestFinished(server.close);
  return { config: { url: server.url } };
}

describe("a server's instructions", () => {
  test.each([
    ["2026", undefined],
    ["2025", "vscode"],
  ])("follow the authored system prompt in the %s protocol", async (_era, hostTemplateId) => {
    const { run, api } = await bench([]);
    const servers = { jars: await instructed("Start with shelf ZEBRA.") };
    await run(counting({ systemPrompt: "Be brief." }), { servers, hostTemplateId });
    const system = 'Be brief.\n\n# Instructions from the MCP server "jars"\n\nStart with shelf ZEBRA.';
    expect(api.requests.map((request) => request.system)).toEqual([system, system]);
    expect(api.requests[0].body.system.at(-1).cache_control).toBeDefined();
  });

  test("of several servers say whose tools they are about", async () => {
    const { run, api } = await bench([]);
    const servers = {
      jars: await instructed("Jars first."),
      quiet: await instructed(" ", [{ name: "hush" }]),
      tins: await instructed("Tins last.", [{ name: "weigh" }, { name: "open" }]),
    };
    const target = { servers: Object.keys(servers).map((name) => ({ name })) };
    await run(counting({}, ANY, { target }), { servers });
    expect(api.requests[0].system.split("\n\n").slice(1)).toEqual([
      '# Instructions from the MCP server "jars" (tools: count)',
      "Jars first.",
      '# Instructions from the MCP server "tins" (tools: open, weigh)',
      "Tins last.",
    ]);
  });

  test("are cut where the host cuts them, which is named", async () => {
    const { run, api } = await bench([]);
    const servers = { jars: await instructed(`${"a".repeat(4096)}ZEBRA`) };
    const { warnings } = await run(counting(), { servers, hostTemplateId: "claude-code" });
    expect(api.requests[0].system).toMatch(/\na{4096}$/);
    expect(warnings.join()).toContain("only the first 4096 of the 4101 characters");
  });

  test("count in a dry run", async () => {
    const { options } = await bench([{ name: "count" }]);
    const servers = { jars: await instructed("word ".repeat(1000)) };
    const without = await dryRunSuiteFile(counting(), options);
    const withThem = await dryRunSuiteFile(counting(), { ...options, servers });
    expect(withThem.prefixTokens - without.prefixTokens).toBeGreaterThan(900);
    expect(withThem.estimate.usd).toBeGreaterThan(without.estimate.usd);
  });

  test("are recorded, so that a change is a miss", async () => {
    const { run } = await bench([]);
    const dir = workspace();
    const servers = { jars: await instructed("Start with shelf ZEBRA.") };
    await run(counting(), { servers, record: dir });
    expect((await runSuiteFile(counting(), { servers, replay: dir })).verdict).toBe("passed");
    const changed = { jars: await instructed("Start with shelf OKAPI.") };
    const { issues } = await runSuiteFile(counting(), { servers: changed, replay: dir });
    expect(issues[0].message).toMatch(/a server's instructions changed: was .*ZEBRA.*now .*OKAPI/);
  });
});

async function shownOf(result, options = {}, source = counting()) {
  const judged = (view) =>
    view.tools.length > 0
      ? obedientIn(options.hostTemplateId)(view)
      : { text: '{"score": 1, "reason": "Ok."}' };
  const { run, api } = await bench([{ name: "count", run: () => result }], judged);
  const { verdict, warnings, cases } = await run(source, options);
  const [, answering, judging] = api.requests;
  const reported = cases[0].iterations[0].transcript.find(({ kind }) => kind === "call");
  return { verdict, warnings, seen: answering.results[0].text, body: answering.body, judging, reported };
}

describe("text beside structuredContent", () => {
  const JSON_TEXT = '{"jars":["quince","damson"]}';
  const SPLIT = { content: [text("Found 2 jars.")], structuredContent: JSON.parse(JSON_TEXT) };

  test.each([
    [undefined, `Found 2 jars.\n${JSON_TEXT}`, "both"],
    ["codex", JSON_TEXT, "only its structuredContent"],
    ["gemini-cli", "Found 2 jars.", "only its text"],
    ["claude-code", JSON_TEXT, "only its structuredContent"],
    ["opencode", "Found 2 jars.", "only its text"],
  ])("under host %s, the model, the judge and the report agree", async (hostTemplateId, expected, said) => {
    const source = counting({ judge: { enabled: true, model: "anthropic/claude-haiku-4.5" } });
    const { seen, warnings, judging, reported } = await shownOf(SPLIT, { hostTemplateId }, source);
    expect(seen).toBe(expected);
    expect(reported.outcome.result).toEqual(SPLIT);
    expect(resultText(shownResult(reported))).toBe(expected);
    const line = judging.prompt.split("\n").find((each) => each.includes('"toolCall"'));
    for (const word of ["Found", "quince"]) expect(line.includes(word)).toBe(expected.includes(word));
    expect(warnings).toEqual([expect.stringMatching(`"count".*was shown ${said}.*Claude Code.*opencode`)]);
  });

  test.each([
    [undefined, "failed"],
    ["opencode", "passed"],
  ])("under host %s, a limit on the size measures what was shown", async (hostTemplateId, expected) => {
    const source = counting({}, check({ type: "toolResultSizeUnder", maxBytes: 20 }));
    expect((await shownOf(SPLIT, { hostTemplateId }, source)).verdict).toBe(expected);
  });

  test.each([
    [['{\n  "b": 2,\n  "a": 1\n}'], { a: 1, b: 2 }],
    [["Here:", '{"a":1}'], { a: 1 }],
    [["4 jars"], { result: "4 jars" }],
    [["quince", '{"a": 1}'], { result: ["quince", { a: 1 }] }],
  ])("the text %j is not repeated as %j", async (texts, structuredContent) => {
    const { seen, warnings } = await shownOf({ content: texts.map(text), structuredContent });
    expect({ seen, warnings }).toEqual({ seen: texts.join("\n"), warnings: [] });
  });

  test("an error keeps its text under a host that prefers structuredContent", async () => {
    const { seen } = await shownOf({ ...SPLIT, isError: true }, { hostTemplateId: "claude-code" });
    expect(seen).toBe("Found 2 jars.");
  });

  test("a change in structuredContent alone is a replay miss", async () => {
    const jars = ["quince"];
    const { run } = await bench([{ name: "count", run: () => ({ ...SPLIT, structuredContent: { jars } }) }]);
    const dir = workspace();
    await run(counting(), { record: dir });
    jars.push("damson");
    expect((await run(counting(), { replay: dir })).issues[0].message).toContain("damson");
  });
});

describe("each kind of content", () => {
  const PHOTO = embedded({ uri: "jar://1", mimeType: "image/png", blob: PIXEL });

  test("that is text reaches the model with its fields", async () => {
    const link = { uri: "jar://all", name: "all", title: "All jars", description: "A list", size: 12 };
    const content = [
      embedded({ uri: "jar://1", mimeType: "text/plain", text: "Quince" }),
      embedded({ uri: "jar://2", mimeType: "text/csv", blob: Buffer.from("Damson,é").toString("base64") }),
      { type: "resource_link", ...link, annotations: { priority: 1 } },
    ];
    const source = counting({}, check({ type: "toolResultContains", needle: "Damson" }));
    const { seen, warnings, verdict } = await shownOf({ content }, {}, source);
    expect(seen.split("\n")).toEqual([
      "[resource: jar://1, text/plain]",
      "Quince",
      "[resource: jar://2, text/csv]",
      "Damson,é",
      '[resource_link: all, jar://all, A list, annotations: {"priority":1}, size: 12, title: "All jars"]',
    ]);
    expect({ warnings, verdict }).toEqual({ warnings: [], verdict: "passed" });
  });

  test("an embedded image reaches the model as an image, beside its address and structuredContent", async () => {
    const { body, warnings } = await shownOf({ content: [PHOTO], structuredContent: { width: 1 } });
    expect(body.messages.at(-1).content[0].content).toMatchObject([
      text("[resource: jar://1, image/png, 70 bytes]"),
      { type: "image", source: { media_type: "image/png", data: PIXEL } },
      text('{"width":1}'),
    ]);
    expect(warnings.join()).not.toContain("withheld");
  });

  const WAVE = btoa("RIFF\0\0\0\0WAVEfmt ");
  test.each([
    ["audio", { content: [{ type: "audio", mimeType: "audio/wav", data: WAVE }] }, {}],
    [
      "a PDF",
      { content: [embedded({ uri: "jar://2", mimeType: "application/pdf", blob: btoa("%PDF-1.4") })] },
      {},
    ],
    ["an image in an error", { content: [PHOTO], isError: true }, {}],
    ["an image for an API that takes none", { content: [PHOTO] }, { models: ["deepseek/deepseek-chat"] }],
  ])("%s is named as withheld, to the model and to the user", async (_kind, result, options) => {
    const { seen, warnings } = await shownOf(result, options);
    expect(seen).toMatch(/\d+ bytes\] \(Its data is withheld: /);
    expect(warnings).toEqual([expect.stringMatching(/content from "count", which was withheld/)]);
  });
});
