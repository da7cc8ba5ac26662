import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CELLARS } from "../servers/support.js";
import { workspace } from "../support/command.js";
import { bench, obedient } from "../support/engine.js";
import { answers, call, called, check, prompt, suite, testCase } from "../support/suite.js";

const FIRST = "open close look";
const OPENED = `${FIRST} count rack smash`;
const namesIn = ({ tools }) => tools.map(({ name }) => name).join(" ");
const COUNTS = testCase("counts", [prompt("open; count"), called("count"), answers("did count")]);

/** The model says which tools it has, where `obedient` would greet. */
async function inCellar(config, tools = []) {
  const script = (view) => (view.prompt === "Which tools?" ? { text: `<${namesIn(view)}>` } : obedient(view));
  const { run, api, server } = await bench(tools, script);
  const servers = { jars: { config: await config } };
  return { api, server, servers, run: (source, more = {}) => run(source, { servers, ...more }) };
}

test.each(Object.keys(CELLARS))("over %s, the model is offered the list as it changes", async (kind) => {
  const { run, api } = await inCellar(CELLARS[kind]());
  const steps = [prompt("open; count; close"), called("count"), check({ type: "noToolErrors" })];
  const { verdict, warnings, report } = await run(suite([testCase("c", steps)]));
  expect(api.requests.map(namesIn)).toEqual([FIRST, OPENED, OPENED, FIRST]);
  expect(api.requests.every(({ system }) => system.endsWith("Mind the steps."))).toBe(true);
  expect({ verdict, warnings }).toEqual({ verdict: "passed", warnings: [] });
  expect(report.run.coverage).toMatchObject({ tools: 6, untested: ["look", "rack", "smash"] });
});

test("a server that refuses the subscription is asked for its list after each call", async () => {
  const { run, api } = await inCellar(CELLARS["HTTP 2026"]({}, { maxSubscriptions: 0 }));
  await run(suite([COUNTS]));
  expect(api.requests.map(namesIn)).toEqual([FIRST, OPENED, OPENED]);
});

test("a step may call a tool that an earlier step brought", async () => {
  const { run } = await inCellar(CELLARS["HTTP 2026"]());
  const steps = [call("open"), call("count"), check({ type: "toolResultContains", needle: "did count" })];
  expect(await run(suite([testCase("c", steps)]))).toMatchObject({ verdict: "passed", warnings: [] });
});

test("a restarted server's list is read again", async () => {
  const { run } = await inCellar(CELLARS["stdio 2025"]());
  const fresh = testCase("fresh", [prompt("Which tools?"), answers(`<${FIRST}>`)]);
  const source = suite([COUNTS, fresh], { iterations: 2 });
  expect((await run(source, { restartServer: true })).verdict).toBe("passed");
});

test("a reply that was drafted ahead with an earlier list is not used", async () => {
  const { run, api } = await inCellar(CELLARS["HTTP 2026"]());
  const opens = testCase("opens", [prompt("Hello."), prompt("Hello."), prompt("open"), called("open")]);
  const asks = testCase("asks", [prompt("Which tools?"), answers(`<${OPENED}>`)]);
  const { verdict, report } = await run(suite([opens, asks]));
  expect(api.requests.filter((each) => each.prompt === "Which tools?").map(namesIn)).toEqual([FIRST, OPENED]);
  expect(verdict).toBe("passed");
  expect(report.run.scheduling.discarded.calls).toBe(1);
});

test("a read-only tool that brings others is not called ahead of its turn, and no reply is wasted", async () => {
  const { run } = await inCellar(CELLARS["HTTP 2026"]({ openHints: { readOnlyHint: true } }));
  const greetings = Array(10).fill(prompt("Hello."));
  const before = testCase("before", [...greetings, prompt("Which tools?"), answers(`<${FIRST}>`)]);
  const { verdict, report } = await run(suite([before, COUNTS]));
  expect(verdict).toBe("passed");
  expect(report.run.scheduling.discarded.calls).toBe(0);
});

test.each([
  ['look {"shelf":1}; open; look {"rack":1}', "passed"],
  ['look {"shelf":1}; open; look {"shelf":1}', "failed"],
])("each call of %s is held against the schema of its time", async (text, expected) => {
  const { run } = await inCellar(CELLARS["HTTP 2026"]());
  const steps = [prompt(text), check({ type: "argumentsMatchToolSchema" })];
  expect((await run(suite([testCase("c", steps)]))).verdict).toBe(expected);
});

test.each([
  [undefined, ["count", "rack"]],
  [{ mode: "default" }, ["count", "rack"]],
  [{ mode: "readOnly", allow: ["open"] }, ["count"]],
  [{ mode: "default", deny: ["close"] }, ["count"]],
  [{ mode: "default", deny: ["close"], allow: ["rack", "smash"] }, ["count", "rack", "smash"]],
])("the policy %j lets through %j of the new tools", async (toolPolicy, expected) => {
  const calls = [];
  const { run } = await inCellar(CELLARS["HTTP 2026"]({ calls }));
  await run(suite([testCase("c", [prompt("open; count; rack; smash"), called("count")])], { toolPolicy }));
  expect(calls).toEqual(["open", ...expected]);
});

test("a host that ignores the announcement keeps its list, and that is named", async () => {
  const { run, api } = await inCellar(CELLARS["stdio 2025"]());
  const steps = [prompt('mcp__jars__open; tool_search {"query": "count"}'), called("count")];
  const { verdict, warnings } = await run(suite([testCase("c", steps)]), { hostTemplateId: "codex" });
  expect(api.requests.at(-1).results.at(-1).text).toBe("The search found no tool.");
  expect(verdict).toBe("failed");
  expect(warnings.join()).toContain('its tools changed, which host "codex" ignores');
});

test("a list that cannot be read again leaves the iteration not measured", async () => {
  const { run } = await inCellar(CELLARS["HTTP 2026"]({ broken: true }));
  const { verdict, cases } = await run(suite([COUNTS]));
  expect(verdict).toBe("inconclusive");
  expect(cases[0].iterations[0].error).toMatch(/did not list its tools again.*flooded/);
});

test("a new tool with the name of another server's leaves the iteration not measured", async () => {
  const { run, servers, server } = await inCellar(CELLARS["HTTP 2026"](), [{ name: "count" }]);
  const source = suite([COUNTS], {}, { target: { servers: [{ name: "jars" }, { name: "tins" }] } });
  const { verdict, cases } = await run(source, { servers: { ...servers, tins: server.servers.jars } });
  expect(verdict).toBe("inconclusive");
  expect(cases[0].iterations[0].error).toContain('"count" is on both');
});

test("a recording holds each list, and a change in a later one is a miss", async () => {
  const dir = workspace();
  const { run, api } = await inCellar(CELLARS["stdio 2025"]());
  const source = suite([testCase("c", [prompt("open; count; close"), called("count")])], { iterations: 2 });
  await run(source, { record: dir });
  const asked = api.requests.length;
  expect(await run(source, { replay: dir })).toMatchObject({ verdict: "passed", warnings: [] });
  expect(api.requests).toHaveLength(asked);

  const lists = readdirSync(dir, { recursive: true }).filter((name) => name.includes("tools-"));
  expect(lists).toHaveLength(2);
  for (const path of lists.map((name) => join(dir, name)))
    writeFileSync(path, readFileSync(path, "utf8").replace('"smash"', '"shatter"'));
  const { issues } = await run(source, { replay: dir });
  expect(issues[0].message).toContain('tool "shatter" was removed, tool "smash" was added');
});
