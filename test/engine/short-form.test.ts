import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { command, workspace } from "../support/command.js";
import { bench } from "../support/engine.js";
import { READ_ONLY } from "../support/mcp-server.js";

const TOOLS = [
  { name: "count", ...READ_ONLY, run: () => "four jars" },
  { name: "weigh", ...READ_ONLY, run: () => "two kilos" },
];
const short = (...cases) =>
  stringify({ schemaVersion: 3, defaults: { model: "anthropic/claude-haiku-4.5", iterations: 1 }, cases });
const verdicts = ({ report }) => report.metadata.cases.map(({ caseId, verdict }) => `${caseId} ${verdict}`);

test("a short suite runs against the only server, and a failure shows the line that was written", async () => {
  const { run } = await bench(TOOLS);
  const result = await run(
    short(
      { title: "Считает", prompt: "count", calls: [{ tool: "count" }], answer: "four" },
      { prompt: "weigh", answer: "four" },
      { steps: [{ toolName: "count" }, { assertion: { type: "noToolErrors" } }] },
    ),
  );
  expect(verdicts(result)).toEqual(["считает passed", "weigh failed", "count passed"]);
  expect(result.cases[1].frames["cases[1].answer"].lines).toEqual(["    answer: four"]);
});

test("a prompt step's calls are those of its own turn", async () => {
  const { run } = await bench(TOOLS);
  const turns = (title, tool) => ({
    title,
    steps: [{ prompt: "count" }, { prompt: "weigh", calls: [{ tool }], otherCalls: false }],
  });
  expect(verdicts(await run(short(turns("own", "weigh"), turns("earlier", "count"))))).toEqual([
    "own passed",
    "earlier failed",
  ]);
});

test("each phrasing is asked with each row, and the case has one verdict", async () => {
  const { run, server } = await bench(TOOLS);
  const phrasings = ['count {"food":"{{food}}"}', 'weigh {"food":"{{food}}"}'];
  const each = [{ food: "jam" }, { food: "{{food}}" }];
  const result = await run(short({ id: "a", phrasings, each, calls: [{ tool: "count" }] }));
  expect(verdicts(result)).toEqual(["a failed"]);
  expect(server.calls.map(({ name, args }) => `${name} ${args.food}`).sort()).toEqual([
    "count jam",
    "count {{food}}",
    "weigh jam",
    "weigh {{food}}",
  ]);
});

test("with no target, several servers are named in the refusal, and so is the lack of any", async () => {
  const { run, server } = await bench(TOOLS);
  const source = short({ prompt: "count", calls: [] });
  const servers = { ...server.servers, pots: server.servers.jars };
  await expect(run(source, { servers })).rejects.toThrow("there are several servers: jars, pots.");
  await expect(run(source, { servers: {} })).rejects.toThrow("no server is configured");
});

const TAGGED = short(
  ...[["smoke"], ["smoke", "slow"], []].map((tags, at) => ({
    title: `Jar ${at}`,
    tags,
    steps: [{ toolName: "count" }, { assertion: { type: "noToolErrors" } }],
  })),
);

test.each([
  [{ tags: ["smoke"] }, ["jar-0", "jar-1"]],
  [{ grep: "JAR 2|slow" }, ["jar-1", "jar-2"]],
  [{ tags: ["smoke"], grep: "[12]" }, ["jar-1"]],
  [{ tags: ["smoke"], caseIds: ["jar-0", "jar-2"] }, ["jar-0"]],
])("%j selects %j, and the run is marked", async (filter, ids) => {
  const { report } = await (await bench(TOOLS)).run(TAGGED, filter);
  expect(report.metadata.selection).toMatchObject({ requested: ids, selected: ids });
});

test.each([
  [{ tags: ["slow", "smoek"] }, `No case has the tag "smoek". Did you mean "smoke"?`],
  [
    { tags: ["slow"], grep: "2" },
    `No enabled case has the tag "slow" and has an id, title or tag that matches /2/i.`,
  ],
  [{ grep: "(" }, "Invalid regular expression"],
  [{ tags: ["slow"], caseIds: ["pot"] }, `There is no case "pot".`],
])("%j is refused", async (filter, message) => {
  await expect((await bench(TOOLS)).run(TAGGED, filter)).rejects.toThrow(message);
});

test("a pattern that backtracks without end is refused", async () => {
  const source = short({ title: `${"a".repeat(60)}!`, prompt: "count", calls: [] });
  await expect((await bench(TOOLS)).run(source, { grep: "^(a+)+b" })).rejects.toThrow("ran out of time");
});

test("the command finds the only configured server, and takes a tag across files", async () => {
  const { server } = await bench(TOOLS);
  const cwd = workspace({
    ".mcp.json": { mcpServers: { pantry: { url: server.url } } },
    "evals/a.json": parse(TAGGED),
    "evals/b.yaml": TAGGED.replace("slow", "quick"),
  });
  const { code, stdout } = await command(["test", "evals", "--tag", "slow", "--format", "human"], { cwd });
  expect([code, server.calls.length]).toEqual([0, 1]);
  expect(stdout).toContain("Partial: only jar-1 ran.");
});
