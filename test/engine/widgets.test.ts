import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { findBrowser } from "../../src/config/browser.js";
import { renderStructuredRunHtml, runSuiteFile } from "../../src/sdk/index.js";
import { command, ROOT, workspace } from "../support/command.js";
import { bench } from "../support/engine.js";
import { startMcpServer } from "../support/mcp-server.js";
import { call, check, prompt, suite, testCase } from "../support/suite.js";
import { page } from "../widgets/harness.js";

const options = {
  servers: {
    jars: { config: { command: process.execPath, args: [join(ROOT, "test/widgets/widget-server.mjs")] } },
  },
  browserPath: findBrowser(process.env),
};
const toolName = "show_counter";
const act = (action) => ({ kind: "interact", toolName, action });
const click = (name) => act({ kind: "click", target: { role: { role: "button", name } } });
const sees = (kind, more) => check({ kind, toolName, ...more });
const name = { testId: "name" };
const checks = [
  sees("textVisible", { text: "Count: 5" }),
  sees("elementVisible", { target: { css: "#greeting" } }),
  sees("inputValue", { target: name, equals: "Ada" }),
  sees("widgetToolCalled", { calledToolName: "increment" }),
];
const hidden = (css) => sees("elementHidden", { target: { css } });
const widgetScores = ({ iterations }) =>
  iterations[0].scores.filter(({ scorerId }) => scorerId.includes("widgetCheck")).map(({ passed }) => passed);

test("the five widget assertions pass and fail, and a failure has a screenshot", async () => {
  const { run } = await bench([]);
  const using = [
    click("Add one"),
    act({ kind: "type", target: name, text: "Ada" }),
    act({ kind: "key", key: "Enter" }),
  ];
  const used = testCase("used", [
    prompt('show_counter {"start":4}'),
    hidden("#greeting"),
    ...using,
    ...checks,
  ]);
  // A failing step waits 4 s, so these overlap. Each sets the count to 4, so none disturbs the first case.
  const untouched = [hidden("#add"), ...checks].map((each, index) =>
    testCase(`untouched${index}`, [{ ...call(toolName), arguments: { start: 4 } }, each]),
  );
  const { cases, report } = await run(suite([used, ...untouched]), { ...options, parallel: 6 });
  expect(widgetScores(cases[0])).toEqual(Array(5).fill(true));
  expect(cases.slice(1).flatMap(widgetScores)).toEqual(Array(5).fill(false));
  expect(cases[0].iterations[0].toolCalls.map((each) => each.toolName)).toEqual([toolName, "increment"]);
  expect(cases[0].iterations[0].screenshot).toBeUndefined();
  expect(renderStructuredRunHtml(report)).toContain(
    `data:image/png;base64,${cases[1].iterations[0].screenshot}`,
  );
}, 120_000);

test("a widget's calls are under the policy, and a bad widget costs only its iteration", async () => {
  const { run } = await bench([]);
  const rendered = check({ type: "widgetRendered" });
  const cases = [
    testCase("loops", [{ ...call("show_looping"), renderTimeoutMs: 1000 }, rendered]),
    testCase("silent", [{ ...call("show_broken"), renderTimeoutMs: 1000 }, rendered]),
    testCase("missing", [call("show_missing"), rendered]),
    testCase("unclickable", [call(toolName), click("Subtract")]),
    testCase(
      "blocked",
      [prompt(toolName), click("Reset"), sees("textVisible", { text: "blocked by tool policy" })],
      { iterations: 2 },
    ),
  ];
  const result = await run(suite(cases, { toolPolicy: { mode: "default" } }), { ...options, parallel: 3 });
  expect(result.decision.cases.map(({ verdict }) => verdict)).toEqual([
    "inconclusive",
    "failed",
    "failed",
    "failed",
    "passed",
  ]);
  expect(result.toolPolicy.blocks).toMatchObject(Array(2).fill({ caseId: "blocked", toolName: "reset" }));
}, 120_000);

test("the command clicks and reads the published example's widget, as the manual shows", async () => {
  const [, example] = /## Widgets.*?```yaml\n([^`]+)```/s.exec(
    readFileSync(join(ROOT, "docs/assertions.md"), "utf8"),
  );
  const server = join(ROOT, "node_modules/@modelcontextprotocol/server-basic-vanillajs/dist/index.js");
  const args = [
    "test",
    "suite.yaml",
    "--command",
    process.execPath,
    "--command-args",
    server,
    "--command-args",
    "--stdio",
  ];
  const cwd = workspace({ "suite.yaml": example });
  const ran = await command(args, { cwd });
  expect(ran.code, ran.stderr).toBe(0);
  expect(ran.json().metadata.cases[0].iterations[0].toolCalls).toHaveLength(2);

  const refused = await command(args, { cwd, env: { PATH: cwd } });
  expect([refused.code, refused.error().code]).toEqual([4, "BROWSER_UNAVAILABLE"]);
});

test("an iteration does not end while a call of its widget is under way", async () => {
  const events = [];
  const save = async () => {
    await sleep(1500);
    events.push("saved");
  };
  const html = page(
    "",
    `onResult = () => setTimeout(() => (call("save"), setTimeout(say, 200, "Saving")), 1000);`,
  );
  const server = await startMcpServer(
    [
      { name: "edit", _meta: { ui: { resourceUri: "ui://edit" } } },
      { name: "save", run: save },
      { name: "wipe", run: () => void events.push("wiped") },
    ],
    { "ui://edit": html },
  );
  onTestFinished(() => server.close());
  const saving = check({ kind: "textVisible", toolName: "edit", text: "Saving" });
  const { cases } = await runSuiteFile(
    suite([testCase("edits", [call("edit"), saving]), testCase("wipes", [call("wipe")])]),
    { ...options, servers: server.servers },
  );
  expect(events).toEqual(["saved", "wiped"]);
  expect(cases[0].iterations[0].toolCalls.map((each) => each.toolName)).toEqual(["edit", "save"]);
}, 120_000);

test("a widget may save its state before it is removed, which no earlier step takes for its own", async () => {
  const server = await startMcpServer(
    [{ name: "edit", _meta: { ui: { resourceUri: "ui://edit" } } }, { name: "save" }],
    { "ui://edit": page("", `onTeardown = () => call("save");`) },
  );
  onTestFinished(() => server.close());
  const rendered = check({ type: "widgetRendered" });
  const unsaved = check({ type: "toolNeverCalled", toolName: "save" });
  const { cases, decision } = await runSuiteFile(
    suite([
      testCase("once", [call("edit"), rendered, unsaved]),
      testCase("twice", [call("edit"), call("edit"), rendered]),
    ]),
    { ...options, servers: server.servers },
  );
  const called = cases.map(({ iterations }) => iterations[0].toolCalls.map((each) => each.toolName).join());
  expect(called).toEqual(["edit,save", "edit,edit,save,save"]);
  expect(decision.cases[0].verdict).toBe("passed");
}, 120_000);

test("a widget that shows a secret gives no screenshot", async () => {
  const bodies = {
    plain: "<p>Two jars</p><script>// plum4jam</script>",
    known: "<p>Signed in with plum4jam</p>",
    field: '<input value="plum4jam">',
    shadow: '<p id="p"></p><script>p.attachShadow({ mode: "open" }).append("plum4jam")</script>',
    from_result: "<p>quince7jelly</p>",
  };
  const names = Object.keys(bodies);
  const run = () => '{"password":"quince7jelly"}';
  const server = await startMcpServer(
    names.map((each) => ({ name: each, run, _meta: { ui: { resourceUri: `ui://${each}` } } })),
    Object.fromEntries(names.map((each) => [`ui://${each}`, page(bodies[each])])),
  );
  onTestFinished(() => server.close());
  const fails = [check({ type: "widgetRendered" }), check({ type: "toolResultContains", needle: "absent" })];
  const { cases } = await runSuiteFile(suite(names.map((each) => testCase(each, [call(each), ...fails]))), {
    ...options,
    servers: { jars: { config: { url: server.url, accessToken: "plum4jam" } } },
  });
  expect(cases.map(({ iterations }) => iterations[0].taskVerdict)).toEqual(names.map(() => "failed"));
  expect(names.filter((_, index) => cases[index].iterations[0].screenshot)).toEqual(["plain"]);
}, 120_000);
