import { expect, test } from "vitest";
import { hostReports } from "../../src/checks/doctor/host-reports.js";
import { shownResult } from "../../src/core/outcome-text.js";
import { hostTemplate } from "../../src/servers/hosts.js";
import { Menu } from "../../src/servers/profiles/menu.js";
import { treatmentOf } from "../../src/servers/profiles/shown-result.js";
import { toolUnder } from "../../src/servers/profiles/shown-tool.js";

const profile = (id) => hostTemplate(id).profile;
const outcomeOf = (text, more = {}) => ({
  kind: "result",
  result: { content: [{ type: "text", text }], ...more },
});
const words = (length) => "a ".repeat(length / 2);

test.each([
  ["claude-code", words(50_000), undefined],
  ["claude-code", words(50_002), [2000, 0]],
  ["claude-code", words(100_002), [0, 0]],
  ["claude-code", `${words(1990)}sk-a-secret-across-the-cut ${words(50_000)}`, [1990, 0]],
  ["codex", words(48_000), undefined],
  ["codex", "é ".repeat(20_000), [15_988, 15_988]],
  ["gemini-cli", words(40_000), [7980, 31_979]],
  ["opencode", words(51_200), undefined],
  ["opencode", words(51_202), [0, 0]],
  ["opencode", `${words(1000)}\n`.repeat(60), [51_050, 0]],
  ["opencode", "a\n".repeat(2001), [3999, 0]],
])("cut %#, by %s", (id, text, kept) => {
  const outcome = outcomeOf(text);
  const { cut } = treatmentOf(outcome, profile(id).results);
  expect(cut && [cut.head, cut.tail]).toEqual(kept);
  const [head, tail] = kept ?? [text.length, 0];
  const shown = shownResult({ outcome, cut }).content[0].text.replace(/\n?\[This result.*\]\n?/, "");
  expect(shown === text.slice(0, head) + text.slice(text.length - tail)).toBe(true);
});

test.each([
  ["claude-code", ["No."], true],
  ["codex", ['{"a":1}'], undefined],
  ["gemini-cli", ["No.", '{"a":1}'], true],
  ["opencode", ["No."], true],
])("of an error, %s shows %j", (id, texts, flag) => {
  const outcome = outcomeOf("No.", { isError: true, structuredContent: { a: 1 } });
  const { content, isError } = shownResult({ outcome, ...treatmentOf(outcome, profile(id).results) });
  expect([content.map(({ text }) => text), isError]).toEqual([texts, flag]);
});

const SCHEMA = { type: "object", properties: { pattern: { const: "x", format: "date" } } };
test.each([
  ["claude-code", "mcp__s__a_b-c", SCHEMA],
  ["codex", "mcp__s__a_b_c", { type: "object", properties: { pattern: { enum: ["x"] } } }],
  [
    "gemini-cli",
    "mcp_s_a.b-c",
    { ...SCHEMA, properties: { ...SCHEMA.properties, wait_for_previous: expect.anything() } },
  ],
  ["opencode", "s_a_b-c", { ...SCHEMA, additionalProperties: false }],
])("%s shows a tool as %s", (id, name, inputSchema) => {
  const shown = toolUnder(profile(id), { server: "s", name: "a.b-c", inputSchema: SCHEMA });
  expect([shown.name, shown.inputSchema]).toEqual([name, inputSchema]);
});

test.each([
  ["claude-code", { "a.b": "mcp__jars__a_b" }],
  [
    "codex",
    { "a.b": "mcp__jars__a_b_5bf356494064", a_b: "mcp__jars__a_b_3e3e14337442", odd: "mcp__jars__odd" },
  ],
  ["opencode", { a_b: "jars_a_b", odd: "jars_odd" }],
])("of two names that clash and an odd argument, %s shows %j", (id, names) => {
  const odd = { name: "odd", inputSchema: { properties: { "a b": {} } } };
  const items = [{ name: "a.b" }, { name: "a_b" }, odd].map((tool) => ({
    realName: tool.name,
    shown: { ...tool, server: "jars" },
  }));
  const shown = new Menu(items, [], profile(id)).items.filter(({ action }) => !action);
  expect(Object.fromEntries(shown.map(({ realName, shown }) => [realName, shown.name]))).toEqual(names);
});

test.each([
  ["open issues", 5, ["listOpenIssues", "close_issue"]],
  ["closing", 5, ["close_issue"]],
  ["issue", 1, ["close_issue"]],
  ["repositories", 5, ["fork"]],
  ["the zebra", 5, []],
  ["select:mcp__s__fork, nothing", 5, ["fork"]],
])("a search for %s", (query, limit, found) => {
  const tools = Object.entries({
    listOpenIssues: "Lists the tickets.",
    close_issue: "",
    fork: "Copies a repository.",
  });
  const items = tools.map(([name, description]) => ({
    realName: name,
    shown: { server: "s", name, description },
  }));
  const menu = new Menu(items, [], profile("claude-code"));
  expect(menu.search(query, limit).map(({ realName }) => realName)).toEqual(found);
});

test("doctor says what each checked host loses of a server, and what it costs", () => {
  const tools = [
    { name: "wordy", description: words(20_000), inputSchema: SCHEMA },
    { name: "n".repeat(60), inputSchema: { type: "object" } },
    { name: "repaint", _meta: { ui: { visibility: ["app"] } } },
  ];
  const reports = hostReports(
    tools,
    { serverVersion: { name: "@a/jars" }, instructions: words(1000) },
    10_000,
  );
  expect(
    reports.map(({ id, deferredTools, losses }) => [id, deferredTools, losses.map((loss) => loss.id)]),
  ).toEqual([
    ["claude-code", 2, ["description-cut", "app-only-hidden"]],
    ["codex", 2, ["instructions-cut", "keywords-dropped", "app-only-hidden"]],
    ["gemini-cli", 0, ["name-shortened"]],
    ["opencode", 0, []],
  ]);
  const [claude, codex, , opencode] = reports.map(({ tokens }) => tokens);
  expect(codex.upFront).toBeLessThan(claude.upFront);
  expect(claude.upFront * 10).toBeLessThan(claude.allLoaded);
  expect(opencode.upFront).toBe(opencode.allLoaded);
});
