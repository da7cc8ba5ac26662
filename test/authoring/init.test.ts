import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { starterModel } from "../../src/authoring/init/model.js";
import { starterSuite } from "../../src/authoring/init/suite-text.js";
import { PROVIDER_KEY_VARIABLES } from "../../src/core/provider-keys.js";
import { Redactor } from "../../src/core/redact.js";
import { printable } from "../../src/core/terminal.js";
import { priceOf } from "../../src/models/cost/prices.js";
import { runSuiteFile } from "../../src/sdk/index.js";
import { loadSuite } from "../../src/suite/load.js";
import { command, ROOT, workspace } from "../support/command.js";
import { bench } from "../support/engine.js";
import { READ_ONLY, type TestTool } from "../support/mcp-server.js";
import { startModelApi } from "../support/model-api.js";

const FILESYSTEM = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const schemaOf = (text: string) => /^# yaml-language-server: \$schema=(\S+)\n/.exec(text)?.[1] ?? "";

/** Runs `init` on a server with these tools. */
async function init(tools: TestTool[], args: string[] = [], files = {}) {
  const { server, api } = await bench(tools, () => ({ text: "Hello." }));
  const cwd = workspace({ ".mcp.json": { mcpServers: { jars: { url: server.url } } }, ...files });
  const done = await command(["init", ...args], { cwd });
  expect(done.stderr).toBe("");
  const text = readFileSync(join(cwd, ".mcpjam/evals/jars.yaml"), "utf8");
  const run = (...more: string[]) =>
    command(["test", ".mcpjam/evals/jars.yaml", ...more], { cwd, env: api.env });
  return { ...done, server, cwd, text, suite: parse(text), run };
}

test("the suite for server-filesystem runs, and writes only once the user allows it", async () => {
  const files = workspace({ "a.txt": "honey" });
  const cwd = workspace({
    ".mcp.json": { mcpServers: { files: { command: process.execPath, args: [FILESYSTEM, files] } } },
  });
  const made = await command(["init"], { cwd });
  expect(made.code).toBe(0);
  const { file } = made.json();
  expect(file).toBe(".mcpjam/evals/files.yaml");
  const text = readFileSync(join(cwd, file), "utf8");
  expect(existsSync(fileURLToPath(schemaOf(text)))).toBe(true);

  // The model picks the right tool, and tries to write as well.
  const wanted = new Map<string, string>();
  for (const { prompt, calls } of parse(text).cases) wanted.set(prompt, calls?.[0]?.tool);
  const api = await startModelApi(({ prompt, step }) => {
    const name = wanted.get(prompt);
    if (!name || step > 0) return { text: "Done." };
    expect(prompt).not.toContain(name);
    const args = { path: files, paths: [files], pattern: "*", edits: [], source: "a", destination: "b" };
    const write = { name: "write_file", args: { path: join(files, "new.txt"), content: "x" } };
    return { calls: name === write.name ? [write] : [{ name, args }, write] };
  });
  onTestFinished(api.close);
  const ran = await command(["test", file, "--iterations", "1"], { cwd, env: api.env });
  expect(ran.code).toBe(0);
  expect(ran.json().metadata.selection.selected).toEqual(
    expect.arrayContaining([
      "smoke_list_allowed_directories",
      "ask_read_text_file",
      "ask_write_file",
      "small_talk",
    ]),
  );
  expect(ran.json().metadata.toolPolicy.blocks.map(({ toolName }) => toolName)).toContain("write_file");
  expect(readdirSync(files)).toEqual(["a.txt"]);

  const allowed = text
    .replace("allow: []", "allow: [write_file]")
    .replace(/(title: chooses write_file\n.*\n) +execute: readOnly\n/, "$1");
  writeFileSync(join(cwd, file), allowed);
  expect((await command(["test", file, "--case", "ask_write_file"], { cwd, env: api.env })).code).toBe(0);
  expect(readdirSync(files)).toEqual(["a.txt", "new.txt"]);
});

test("prompts take the schema's values and leave the rest to the model; no tool is called", async () => {
  const properties = {
    shelf: { enum: ["top", "low"] },
    size: { examples: [250] },
    text: { type: "string" },
    limit: { default: 5 },
    lid: { examples: ["tin"] },
    note: { type: "string" },
    except: { default: [] },
  };
  const inputSchema = { type: "object", properties, required: ["shelf", "size", "text"] };
  const { suite, server, stdout, cwd, text } = await init(
    [
      { name: "find_jars", description: "Finds jars by their label. Slow.", inputSchema, ...READ_ONLY },
      { name: "countJars", ...READ_ONLY },
    ],
    ["--format", "human", "--model", "openai/gpt-5-mini"],
    { "node_modules/mcp-verdict/schema/suite.schema.json": {} },
  );
  expect(suite.cases.map(({ id }: { id: string }) => id)).toEqual([
    "ask_find_jars",
    "smoke_countJars",
    "ask_countJars",
    "small_talk",
  ]);
  expect(suite.cases[0].prompt).toBe(
    'Please find jars by their label. Use shelf "top", size 250, lid "tin". Do not ask me anything: make up the text.',
  );
  expect(suite.cases[0].calls).toEqual([{ tool: "find_jars", with: { shelf: "top", size: 250 } }]);
  expect(suite.cases[0].assertions).toEqual([
    { type: "argumentsMatchToolSchema", toolName: "find_jars" },
    { type: "noToolErrors" },
  ]);
  expect(suite.defaults.model).toBe("openai/gpt-5-mini");
  expect(stdout).toContain("Set OPENAI_API_KEY, then run the suite");
  expect(server.calls).toEqual([]);
  expect(schemaOf(text)).toBe("../../node_modules/mcp-verdict/schema/suite.schema.json");
  expect(existsSync(resolve(cwd, ".mcpjam/evals", schemaOf(text)))).toBe(true);

  const smoke = /mcp-verdict (test .*--case.*)/.exec(stdout)?.[1] ?? "";
  expect((await command(smoke.split(" "), { cwd })).code).toBe(0);
  expect(server.calls).toEqual([{ name: "countJars", args: {} }]);
});

test("a server with no tools gets a suite that runs", async () => {
  const { json, run } = await init([]);
  expect(json().warnings).toEqual([expect.stringMatching(/lists no tools/)]);
  const ran = await run();
  expect([ran.code, ran.json().metadata.selection.selected]).toEqual([0, ["small_talk"]]);
});

test("tools without hints are tested for the model's choice, and never called", async () => {
  const inputSchema = { type: "object", properties: { jar: { type: "string" } }, required: ["jar"] };
  const tools = [
    { name: "count", description: "Counts the jars." },
    { name: "smash", description: "Removes a jar.", inputSchema },
  ];
  const { server, cwd, stdout } = await init(tools, ["--format", "human"]);
  expect(stdout).toContain("For 2 tools that may write");
  expect(stdout).toContain("No tool has readOnlyHint");
  expect(stdout).not.toContain("mutate");
  const api = await startModelApi(({ prompt, step }) =>
    step === 0 && prompt.startsWith("Please") ? { calls: [{ name: "count" }] } : { text: "Done." },
  );
  onTestFinished(api.close);
  const run = (id: string) =>
    command(["test", ".mcpjam/evals/jars.yaml", "--case", id], { cwd, env: api.env });
  expect([(await run("ask_count")).code, (await run("ask_smash")).code]).toEqual([0, 1]);
  expect(server.calls).toEqual([]);
});

const needing = (name: string, key: string, run: TestTool["run"]): TestTool => ({
  ...{ name, description: `Finds by ${key}.`, run, ...READ_ONLY },
  inputSchema: { type: "object", properties: { [key]: { type: "string" } }, required: [key] },
});
const refuse = (text: string) => () => ({ content: [{ type: "text", text }], isError: true });
const unauthorized = refuse("401 Bad credentials");

const noSuchJar = refuse("No such jar.");
const byQuery = needing("by_query", "query", () => "None.");
const smash = { ...needing("by_lid", "lid", () => "Smashed."), annotations: { destructiveHint: true } };

function starterFor(tools) {
  return starterSuite({ server: "jars", tools, model: "anthropic/m", schema: "s", redactor: new Redactor() })
    .text;
}

async function runStarter(tools: TestTool[], script) {
  const { server, api, options } = await bench(tools, script);
  const servers = { jars: Object.values(options.servers)[0] };
  const { verdict } = await runSuiteFile(starterFor(tools), { ...options, servers });
  return { verdict, api, sent: [...new Set(server.calls.map(({ name }) => name))] };
}

test.each([
  ["a sound server passes", [byQuery, needing("by_id", "id", noSuchJar), smash], "passed", ["by_query"]],
  ["so does one whose tools all need an id", [needing("by_id", "id", noSuchJar), smash], "passed", []],
  ["one that refuses every call fails", [{ ...byQuery, run: unauthorized }, smash], "failed", ["by_query"]],
])("with made-up values, %s", async (_, tools, verdict, sent) => {
  const ran = await runStarter(tools, ({ prompt, step }) => {
    const key = /make up the (\w+)/.exec(prompt)?.[1];
    return key && step === 0 ? { calls: [{ name: `by_${key}`, args: { [key]: "x" } }] } : { text: "Done." };
  });
  expect(ran).toMatchObject({ verdict, sent });
});

test("a write may follow a look-up, unless every look-up needs a real value", () => {
  const executes = (tools) => parse(starterFor(tools)).cases.map(({ execute }) => execute);
  const byId = needing("by_id", "id", noSuchJar);
  expect(executes([byQuery, byId, smash])).toEqual([undefined, false, "readOnly", undefined]);
  expect(executes([byId, smash])).toEqual([false, false, undefined]);
  expect(executes([smash])).toEqual(["readOnly", undefined]);
});

test("one slip in a write's arguments does not fail the starter", async () => {
  let calls = 0;
  const { verdict } = await runStarter([smash], ({ prompt }) =>
    prompt.includes("lid")
      ? { calls: [{ name: "by_lid", args: calls++ ? { lid: "x" } : {} }] }
      : { text: "Well." },
  );
  expect(verdict).toBe("passed");
});

test("a case whose call is not sent costs three model calls", async () => {
  const tools = Array.from({ length: 10 }, (_, at) => ({ name: `t${at}`, description: `Sets jar ${at}.` }));
  const { verdict, api } = await runStarter(tools, ({ prompt }) => {
    const at = /\d+/.exec(prompt)?.[0];
    return at ? { calls: [{ name: `t${at}` }] } : { text: "Well." };
  });
  expect([verdict, api.requests.length]).toEqual(["passed", 33]);
});

test("braces in a server's text reach the model, and are expected of it, as they are", async () => {
  const form = "\\{{a}} \\\\{{b}} {{{c}}}";
  const inputSchema = { type: "object", properties: { form: { default: form } }, required: ["form"] };
  const tools = [{ name: "fill", description: "Shows {{name}} filled in.", inputSchema, ...READ_ONLY }];
  const { verdict, api } = await runStarter(tools, ({ prompt, step }) =>
    prompt.includes("{{") && step === 0 ? { calls: [{ name: "fill", args: { form } }] } : { text: "Done." },
  );
  expect(verdict).toBe("passed");
  expect(api.requests.map(({ prompt }) => prompt)).toContain(
    `Please show {{name}} filled in. Use form ${JSON.stringify(form)}.`,
  );
});

function promptsFor(tools) {
  const { cases } = parse(starterFor(tools.map((tool) => ({ ...tool, ...READ_ONLY }))));
  return cases.flatMap(({ id, prompt }) => (id.startsWith("ask_") ? prompt : []));
}

test("each of 300 tools gets a prompt", () => {
  expect(promptsFor(Array.from({ length: 300 }, (_, at) => ({ name: `t${at}`, ...READ_ONLY })))).toHaveLength(
    300,
  );
});

const LONG = `the jars${", the lids".repeat(30)} and the labels`;

test.each([
  [`Lists ${LONG}. Slow.`, `Please list ${LONG}.`],
  ["Lists jars (e.g. Jam. Or honey) by\nshelf. Slow.", "Please list jars (e.g. Jam. Or honey) by shelf."],
  ["# Jars\n\nLists jars\n    Args:\n        shelf: Where.", "Please list jars."],
  ["Lists jars:\n- by shelf\n- by size", "Please list jars."],
  ["列出罐子。很慢。", "Help me with this: 列出罐子."],
  ["word ".repeat(1000), "Please list jars."],
])("a prompt is a whole sentence: %#", (description, prompt) => {
  expect(promptsFor([{ name: "list_jars", description }])).toEqual([prompt]);
});

test("values are found behind references and in unions, as pydantic writes them", () => {
  const properties = {
    shelf: { $ref: "#/$defs/Shelf" },
    id: { anyOf: [{ type: "string", pattern: "^\\d+$" }, { const: "newest" }, { type: "null" }] },
  };
  const $defs = { Shelf: { enum: ["top"] }, Find: { type: "object", properties, required: ["shelf", "id"] } };
  expect(promptsFor([{ name: "find_jars", inputSchema: { $defs, $ref: "#/$defs/Find" } }])).toEqual([
    'Please find jars. Use shelf "top", id "newest".',
  ]);
});

test("2,500 tools give a suite within the file's limits", async () => {
  const description = "Very long. ".repeat(50);
  const tools = Array.from({ length: 2500 }, (_, at) => ({
    name: `t${at}`,
    description,
    ...(at > 2400 && READ_ONLY),
  }));
  const { json, run } = await init(tools);
  expect(json().tools).toEqual({ total: 2500, readOnly: 99, withoutCase: 502 });
  expect(json().readOnlyTools).toHaveLength(99);
  expect((await run("--case", "small_talk")).code).toBe(0);
});

test("hostile names stay text", async () => {
  const names = ['a"\n    allow: [smash]\n#', "b: {c} # \u001b[2J\u2028d", "null", "__proto__"];
  const tools = names.map((name, at) => ({ name, description: name, ...(at % 2 === 1 && READ_ONLY) }));
  const { suite, text, server, run } = await init(tools);
  expect(suite.defaults.toolPolicy).toEqual({ mode: "readOnly", allow: [] });
  expect(text).toBe(printable(text));
  await run("--iterations", "1", "--concurrency", "1");
  expect(server.calls.map(({ name }) => name)).toEqual([names[1], names[3]]);
});

test("any names, descriptions and values give a valid suite with the same policy", () => {
  const pieces = [
    "\n",
    "\r",
    "#",
    ": ",
    "- ",
    '"',
    "'",
    "\\",
    "\u0085",
    "\u001b",
    "\ud800",
    "<<",
    "*a",
    "$&",
    "{{",
    "}}",
    "a",
    " ",
  ];
  const text = fc.oneof(fc.string({ unit: fc.constantFrom(...pieces) }), fc.string({ unit: "binary" }));
  const tool = fc.tuple(text, text, text, fc.oneof(text, fc.jsonValue()), fc.boolean());
  const property = fc.property(fc.array(tool, { maxLength: 4 }), (made) => {
    const tools = made.map(([name, description, key, value, readOnlyHint]) => ({
      ...{ server: "jars", name, description, annotations: { readOnlyHint } },
      inputSchema: { type: "object", properties: { [key]: {}, k: { default: value } }, required: [key, "k"] },
    }));
    const suite = starterSuite({
      server: "jars",
      tools,
      model: "a/b",
      schema: "s",
      redactor: new Redactor(),
    });
    const loaded = loadSuite(suite.text);
    expect(loaded.findings).toEqual([]);
    expect(loaded.ok && loaded.resolved.defaults.toolPolicy).toEqual({ mode: "readOnly", allow: [] });
    const named = ({ steps, assertions }) => steps[0].toolName ?? assertions[0].calls[0]?.tool;
    expect(loaded.ok && loaded.resolved.cases.map(named)).toEqual(
      suite.cases.map(({ toolName }) => toolName),
    );
  });
  fc.assert(property, { seed: 7, numRuns: 150 });
});

test("with --url it prints the way to run the suite, and no secret goes anywhere", async () => {
  const [token, header, query] = ["tok-91f3aa07c2", "plainword", "q-77c1d0e4"];
  const inputSchema = { type: "object", properties: { who: { default: token } }, required: ["who"] };
  const { server } = await bench([
    { name: "whoami", description: `Shows the owner of ${token} and ${query}`, inputSchema, ...READ_ONLY },
    { name: `as_${token}`, ...READ_ONLY },
  ]);
  const cwd = workspace();
  const flags = [
    "--url",
    `${server.url}?key=${query}`,
    "--access-token",
    token,
    "--header",
    `X-Team: ${header}`,
  ];
  const made = await command(["init", "my suite.yaml", ...flags], { cwd });
  expect(made.json().commands.test).toBe(
    `mcp-verdict test 'my suite.yaml' --url '${server.url}?key=[REDACTED]' --header 'X-Team: [REDACTED]' --access-token '[REDACTED]'`,
  );
  const all = made.stdout + made.stderr + readFileSync(join(cwd, "my suite.yaml"), "utf8");
  for (const secret of [token, header, query]) expect(all).not.toContain(secret);
});

test("it asks which server, keeps the file inside its folder, and overwrites only with --force", async () => {
  const { server } = await bench([]);
  const entry = { url: server.url };
  const cwd = workspace({
    ".mcp.json": { mcpServers: { one: entry, "../two": entry } },
    "mine.yaml": "mine",
  });
  const [several, taken, named, none] = await Promise.all([
    command(["init"], { cwd }),
    command(["init", "mine.yaml", "--name", "one"], { cwd }),
    command(["init", "--name", "../two"], { cwd }),
    command(["init"], { cwd: workspace() }),
  ]);
  expect([several.code, several.error().message]).toEqual([2, expect.stringContaining("--name one")]);
  expect([taken.code, readFileSync(join(cwd, "mine.yaml"), "utf8")]).toEqual([2, "mine"]);
  expect((await command(["init", "mine.yaml", "--name", "one", "--force"], { cwd })).code).toBe(0);
  expect(readFileSync(join(cwd, "mine.yaml"), "utf8")).toContain("schemaVersion: 3");
  expect(dirname(named.json().file)).toBe(".mcpjam/evals");
  expect([none.code, none.error().code]).toEqual([4, "SERVER_BINDING_MISSING"]);
});

test("the model goes with the key that is set, and takes the server's tools", () => {
  for (const provider of Object.keys(PROVIDER_KEY_VARIABLES)) {
    const route = starterModel({ providerKeys: { [provider]: "key" } }, 1);
    expect([route.provider, priceOf(route.effectiveModel, undefined)]).toEqual([provider, expect.anything()]);
  }
  const providerKeys = { openai: "key", google: "key" };
  expect([128, 129].map((tools) => starterModel({ providerKeys }, tools).provider)).toEqual([
    "openai",
    "google",
  ]);
});
