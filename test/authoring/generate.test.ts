import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { giveawaysOf } from "../../src/authoring/init/giveaways.js";
import { initSuite } from "../../src/authoring/init/init.js";
import { Redactor } from "../../src/core/redact.js";
import { checkOptions } from "../../src/engine/index.js";
import { command, workspace } from "../support/command.js";
import { bench } from "../support/engine.js";
import { READ_ONLY } from "../support/mcp-server.js";

const TOOLS = [
  {
    name: "find_jars",
    description: "Searches the jars in the cellar by their label.",
    inputSchema: { type: "object", properties: { label: { type: "string" } }, required: ["label"] },
    ...READ_ONLY,
  },
  {
    name: "smash_jar",
    description: "Removes a jar from the cellar for good.",
    inputSchema: { type: "object" },
  },
];

const GOOD = {
  find_jars: [
    "Where is the plum jam?",
    'Any "{{honey}}" left?\nI hope so.',
    "Got pickles?",
    "Is there mustard?",
  ],
  smash_jar: ["Bin the mouldy one.", "Throw out number 4.", "That one has to go.", "Toss it."],
};

const listing = (requests: unknown[]) => ({ text: `Here:\n\`\`\`json\n${JSON.stringify(requests)}\n\`\`\`` });
const wellBehaved = ({ tool }) => listing(GOOD[tool.name]);
const refusal = (status: number, type: string) => ({
  status,
  body: { type: "error", error: { type, message: type } },
});

/** `write` plays the model, and is given the message that `init` sent. */
async function generating(write, tools: object[] = TOOLS) {
  const { server, api } = await bench(tools as typeof TOOLS, ({ prompt }) => write(JSON.parse(prompt)));
  const cwd = workspace();
  const table = join(cwd, "jars.requests.jsonl");
  const init = ({
    perTool = 2,
    force = false,
    signal = new AbortController().signal,
    model = undefined,
    ...options
  } = {}) => {
    const { inference } = { ...api, ...options };
    return initSuite({
      ...{
        file: join(cwd, "jars.yaml"),
        server: "jars",
        binding: { config: { url: server.url }, source: "test" },
      },
      ...{ inference, redactor: new Redactor(), timeoutMs: 30_000, signal, force, model },
      generate: { perTool, settings: checkOptions({ inference, ...options }, "command") },
    });
  };
  const lines = () => readFileSync(table, "utf8").trimEnd().split("\n");
  const requests = () => lines().map((line) => JSON.parse(line).request);
  return { api, cwd, table, init, requests, suite: () => readFileSync(join(cwd, "jars.yaml"), "utf8") };
}

test.each([
  ["Use find_jars on plums", "find jars"],
  ["findJars plum", "find jars"],
  ["Could you find jar 3?", "find jars"],
  ["I am searching for plums", "searching"],
  ["Dusty jars in the cellar?", undefined],
  ["Who searches the jar?", "searches the jar"],
  ["Which jar has the label Plum?", undefined],
  ["Is the plum jam in the cellar?", undefined],
])("what %j gives away: %s", (request, found) => {
  expect(giveawaysOf(TOOLS)[0].foundIn(request)).toBe(found);
});

test("words are found in a script without spaces", () => {
  const [{ foundIn }] = giveawaysOf([{ name: "rm", description: "删除笔记", inputSchema: {} }]);
  expect([foundIn("请删除第七条"), foundIn("第七条不要了")]).toEqual(["删除", undefined]);
});

test("the command writes a marked table, and its case gives an accuracy at one call a row", async () => {
  const { server, api } = await bench(TOOLS, ({ prompt, tools }) => {
    if (tools.length === 0) return wellBehaved(JSON.parse(prompt));
    return { calls: [{ name: GOOD.find_jars.includes(prompt) ? "find_jars" : "smash_jar" }] };
  });
  const cwd = workspace({ ".mcp.json": { mcpServers: { jars: { url: server.url } } } });
  const made = await command(["init", "--generate", "2", "--format", "human"], { cwd, env: api.env });
  expect(made.code).toBe(0);
  expect(made.stdout).toMatch(/Wrote 4 model-written requests .*\n +Cost: \$0\.0004, .*2 model calls/);
  const table = readFileSync(join(cwd, ".mcpjam/evals/jars.requests.jsonl"), "utf8");
  expect(table.match(/"writtenBy":"anthropic\/claude-haiku-4.5"/g)).toHaveLength(4);

  const ran = await command(["test", ".mcpjam/evals/jars.yaml", "--tag", "model-written"], {
    cwd,
    env: api.env,
  });
  expect([ran.code, api.requests.length, server.calls]).toEqual([0, 6, []]);
  expect(ran.json().cases[0].details.toolChoice).toBeDefined();

  const refused = await command(["init", "other.yaml", "--generate", "2"], {
    cwd,
    env: { ...api.env, ANTHROPIC_API_KEY: "sk-made-up-0123456789" },
  });
  expect([refused.code, refused.json().generated.written, existsSync(join(cwd, "other.yaml"))]).toEqual([
    3,
    0,
    true,
  ]);
});

test("after a first call that goes alone, the tools are asked about side by side", async () => {
  const first = { name: "weigh", description: "Gives a mass.", inputSchema: { type: "object" } };
  const heavy = ["How heavy is it?", "Could I lift it?"];
  const waiting: (() => void)[] = [];
  const write = async (message) => {
    if (message.tool.name === first.name) return listing(heavy);
    await new Promise<void>((resolve) => waiting.push(resolve) === 2 && waiting.reverse().map((go) => go()));
    return wellBehaved(message);
  };
  const { init, requests } = await generating(write, [first, ...TOOLS]);
  await init();
  expect(requests()).toEqual([...heavy, ...GOOD.find_jars.slice(0, 2), ...GOOD.smash_jar.slice(0, 2)]);
});

test("repeats and the tool's own words are dropped, and the model is told why", async () => {
  const told: unknown[] = [];
  const { init, requests, api } = await generating(({ tool, rejected, alreadyHave }) => {
    if (tool.name === "smash_jar") return wellBehaved({ tool });
    if (rejected.length === 0) return listing(["Got figs?", "got  FIGS", "Search for figs", 7, " ", api.key]);
    told.push(alreadyHave, rejected.slice(0, 2));
    return listing(["Any quince?"]);
  });
  expect((await init()).generated).toMatchObject({ written: 4, short: [], cost: { calls: 3 } });
  expect(requests().slice(0, 2)).toEqual(["Got figs?", "Any quince?"]);
  expect(told).toEqual([["Got figs?"], ['"got  FIGS" is a repeat', '"Search for figs" uses "search"']]);
});

test.each([
  ["junk", { text: "I would [rather] not." }, "unreadable", 3, 0],
  ["the description", listing([TOOLS[1].description]), "rejected", 3, 0],
  ["a refusal", refusal(400, "invalid_request_error"), "noReply", 1, 1],
  ["no credit", refusal(402, "billing_error"), "noReply", 1, 1],
])(
  "after %s the rest is kept, and --force asks only for what lacks",
  async (_, bad, reason, asks, failures) => {
    let mended = false;
    const { init, requests, api, suite } = await generating((message) =>
      mended || message.tool.name === "find_jars" ? wellBehaved(message) : bad,
    );
    const { generated } = await init();
    expect(generated).toMatchObject({ written: 2, short: [{ tool: "smash_jar", has: 0, reason }] });
    expect([api.requests.length, generated.failures.length]).toEqual([1 + asks, failures]);
    expect(suite()).toContain("each: jars.requests.jsonl");

    mended = true;
    await expect(init()).rejects.toThrow(/jars\.yaml exists already/);
    expect((await init({ force: true })).generated).toMatchObject({ written: 2, kept: 2, short: [] });
    expect([requests().length, api.requests.length]).toEqual([4, 2 + asks]);
  },
);

test("a table is not touched without --force, even if its suite is gone", async () => {
  const { init, cwd } = await generating(wellBehaved);
  await init();
  rmSync(join(cwd, "jars.yaml"));
  await expect(init({ perTool: 3 })).rejects.toThrow(/requests\.jsonl exists already/);
});

test("Ctrl-C leaves the suite, and says that nothing was written", async () => {
  const stop = new AbortController();
  const { init, table, suite } = await generating(() => new Promise(() => stop.abort()));
  expect((await init({ signal: stop.signal })).generated.short).toHaveLength(2);
  expect([existsSync(table), suite().includes("each:")]).toEqual([false, false]);
});

test("--max-cost is kept, and what it bought is written", async () => {
  const { init, requests } = await generating((message) => ({
    ...wellBehaved(message),
    usage: { output: 1000 },
  }));
  const { generated } = await init({ maxCostUsd: 0.01 });
  expect([requests().length, generated.issues[0].code]).toEqual([2, "BUDGET_EXHAUSTED"]);
  expect(generated.cost.usd).toBeLessThan(0.01);
});

const many = Array.from({ length: 201 }, (_, at) => ({ name: `t${at}` }));

test.each([
  ["no key", { inference: {} }, TOOLS, /needs a key/],
  ["a budget and no price", { model: "anthropic/unheard-of", maxCostUsd: 1 }, TOOLS, /price/],
  ["a hub's model", { model: "mcpjam/anthropic/claude-haiku-4.5" }, TOOLS, /hub/],
  ["too many rows", { perTool: 50 }, many, /10000 rows/],
])("with %s nothing is spent or written", async (_, options, tools, message) => {
  const { init, api, cwd } = await generating(wellBehaved, tools);
  await expect(init(options)).rejects.toThrow(message);
  expect([api.requests, readdirSync(cwd)]).toEqual([[], []]);
});

test("a refused key is not tried for every tool", async () => {
  const { init, api } = await generating(() => refusal(401, "authentication_error"), many);
  expect((await init()).generated.short).toHaveLength(201);
  expect(api.requests.length).toBeLessThan(50);
});
