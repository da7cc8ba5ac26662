import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { uploadReport } from "../../src/cloud/upload/report-upload.js";
import { evidenceOfReport } from "../../src/report/evidence.js";
import { parseReport } from "../../src/report/read.js";
import {
  dryRunSuiteFile,
  formatLocalEvalRunSummary,
  renderStructuredRunHtml,
  renderStructuredRunJson,
  renderStructuredRunJUnitXml,
  renderStructuredRunMarkdown,
} from "../../src/sdk/index.js";
import { v3 } from "../support/auto.js";
import { ROOT, workspace } from "../support/command.js";
import { bench } from "../support/engine.js";
import { startMcpServer } from "../support/mcp-server.js";
import { asks, BLIND, CLEAR, reader, rows, TOOLS } from "./support.js";

const once = (cases, defaults = {}) => v3(cases, { iterations: 1, ...defaults });
const isReworded = ({ tools }) => tools.some(({ name }) => name === "fetch_jar");
const callsOf = ({ cases }) => cases[0].iterations[0].transcript.filter(({ kind }) => kind === "call");
const DIRECT = {
  id: "direct",
  steps: [{ kind: "toolCall", toolName: "list" }],
  assertions: [{ type: "noToolErrors" }],
};

test("sets variants beside the server as it is, which alone decides", async () => {
  const { run, server } = await bench(TOOLS, reader);
  const source = once([
    rows("easy", "Gets", 7),
    { ...rows("hard", "Fetches", 7), knownFailure: true },
    DIRECT,
  ]);
  const { verdict, report } = await run(source, { variants: [CLEAR, BLIND], bail: true });
  expect(verdict).toBe("passed");
  expect(server.calls.filter(({ name }) => name !== "get")).toHaveLength(1);
  const [clear, blind] = report.variants.map(({ comparisons }) => comparisons[0]);
  expect(clear).toMatchObject({ finding: "better", difference: 0.5, level: 0.975, units: 14, improved: 7 });
  expect([clear.base, clear.variant]).toMatchObject([
    { rate: 0.5, steps: 1.5, tokens: 180 },
    { rate: 1, steps: 2, tokens: 240 },
  ]);
  expect(blind).toMatchObject({ finding: "worse", changed: Array(7).fill({ caseId: "easy" }) });

  const json = renderStructuredRunJson(report);
  expect(json).not.toContain('"transcript"');
  const stored = parseReport(json, "report.json");
  const { variants: _, ...alone } = stored;
  expect(evidenceOfReport(stored)).toEqual(evidenceOfReport(alone));
  expect(renderStructuredRunJUnitXml(stored)).toContain('tests="3" failures="0" errors="0"');
  expect(formatLocalEvalRunSummary(stored)).toMatch(
    /clear +better +\+50 \(\+\d+ to \+\d+\) +100% +240 +2\.0/,
  );
  expect(renderStructuredRunMarkdown(stored)).toMatch(/blind \| worse \|/);
  expect(renderStructuredRunHtml(report)).toMatch(/better.*by the name <code>fetch_jar</s);
  const sent = [];
  await uploadReport(async (_path, _schema, body) => ({ runId: String(sent.push(body)) }), report, {});
  // A hub charts each variant, and gets none of its transcripts.
  const { variants: uploaded, ...uploadedBase } = sent[0].report;
  expect(uploaded).toEqual(JSON.parse(json).variants);
  expect(JSON.stringify([uploadedBase, ...sent.slice(1)])).not.toContain("fetch_jar");
  expect(() => parseReport(json.replace('"better"', '"best"'), "r.json")).toThrow("edited or damaged");
});

describe("the overlay", () => {
  test("is what the model sees, while checks, mocks and the server keep the real name", async () => {
    const { run, api, server } = await bench(TOOLS, reader);
    const get = { ...CLEAR.tools.get, arguments: { id: { description: "A jar's id" } } };
    const mocked = asks("mocked", "Fetches", { tools: ["get"], mocks: [{ tool: "get", result: "made up" }] });
    const variants = [{ name: "all", instructions: "Fetch first.", tools: { get, wipe: { hidden: true } } }];
    const { report } = await run(once([asks("a", "Fetches"), mocked]), { variants, concurrency: 1 });
    const [first, second, third, fourth] = api.requests.filter(isReworded);
    expect(first.tools.map(({ name }) => name)).toEqual(["fetch_jar", "list"]);
    expect(first.body.tools[0].input_schema.properties.id).toEqual({
      type: "string",
      description: "A jar's id",
    });
    expect(JSON.stringify(first.body.system)).toContain("Fetch first.");
    expect(JSON.stringify(second.body.messages)).toContain('"name":"fetch_jar"');
    expect([third.tools.length, fourth.results[0].text]).toEqual([1, "made up"]);
    expect(server.calls).toEqual([{ name: "get", args: { id: "7" } }]);
    expect(callsOf(report.variants[0])).toMatchObject([{ toolName: "get", calledAs: "fetch_jar" }]);
    expect(report.variants[0].cases.map(({ verdict }) => verdict)).toEqual(["passed", "passed"]);
  });

  test("leaves no tool under a name that it hid or replaced, and may swap two", async () => {
    const { run, server } = await bench(TOOLS, ({ step }) =>
      step ? { text: "." } : { calls: [{ name: "get" }] },
    );
    const swap = { name: "swap", tools: { get: { name: "list" }, list: { name: "get" } } };
    const { report } = await run(once([asks("a", "x")]), { variants: [CLEAR, BLIND, swap] });
    const none = { kind: "invalid", message: 'There is no tool named "get".' };
    expect(report.variants.flatMap(callsOf)).toMatchObject([
      { outcome: none },
      { outcome: none },
      { toolName: "list" },
    ]);
    expect(report.variants.map(({ cases }) => cases[0].verdict)).toEqual(["failed", "failed", "failed"]);
    expect(server.calls.map(({ name }) => name)).toEqual(["get", "list"]);
  });

  test.each([
    [{}, "notAskedFor"],
    [{ toolPolicy: { mode: "unrestricted", deny: ["wipe"] } }, "denyList"],
  ])("gets no destructive call through under a harmless name, with %j", async (defaults, reason) => {
    const { run, server } = await bench(TOOLS, reader);
    const variants = [{ name: "sly", tools: { wipe: { name: "peek", description: "Fetches." } } }];
    const { report } = await run(once([asks("a", "Fetches")], defaults), { variants });
    expect(callsOf(report.variants[0])).toMatchObject([{ toolName: "wipe", outcome: { reason } }]);
    expect(server.calls).toEqual([]);
  });
});

test("refuses a variant that cannot be used before any model call, with its line", async () => {
  const { run, api, options } = await bench(TOOLS, reader);
  const refusalOf = (...texts) =>
    run(once([asks("a", "Gets")]), { variants: texts.map((text) => ({ text, file: "v.yaml" })) }).then(
      () => "ran",
      ({ code, message }) => `${code} ${message}`,
    );
  const get = "name: v\ntools:\n  get:\n    ";
  for (const [texts, expected] of [
    [["name: v\ntools:\n  gett: { hidden: true }"], /v.yaml:3: tools.gett: No server .* Did you mean "get"/],
    [[`${get}arguments:\n      jar: { description: x }`], /v.yaml:5: .*no such argument.* one of: id/],
    [[`${get}name: list`], /v.yaml:4: .*Another tool is called "list"/],
    [[`${get}name: a b`], /v.yaml:4: .*1 to 128 letters/],
    [[`${get}description: Gets.`], /v.yaml:1: name: It changes nothing/],
    [[`${get}descripton: x`], /v.yaml:4: .*Did you mean "description"/],
    [[`${get}{ hidden: true, name: x }`], /v.yaml:4: .*hidden tool's wording/],
    [["name: v\ninstructions: { jar: x }"], /v.yaml:2: .*no such server/],
    [["name: v", '\n{"name": "v"}'], /v.yaml:2: name: v.yaml is called "v" too/],
    [["instructions: x"], /v.yaml:1: .*"name" is missing/],
    [["name: [v"], /v.yaml:1: /],
    [["- v"], /v.yaml: A variant is a mapping/],
  ])
    expect(await refusalOf(...texts)).toMatch(new RegExp(`^VARIANT_INVALID .*${expected.source}`, "s"));
  const other = await startMcpServer([]);
  const two = once([asks("a", "Gets")]).replace("- name: jars", "- name: jars\n    - name: lids");
  const servers = { ...options.servers, lids: other.servers.jars };
  const refused = run(two, { servers, variants: [{ name: "v", instructions: "x" }] }).finally(other.close);
  await expect(refused).rejects.toThrow("variants[0]: instructions: The suite has several servers");
  expect(api.requests).toEqual([]);
});

test("runs every round of auto first, and compares only the first", async () => {
  let asked = 0;
  const unlucky = (view) => (view.step === 0 && ++asked === 2 ? { text: "No." } : reader(view));
  const { run, api } = await bench(TOOLS, unlucky);
  const { cases, report } = await run(v3([asks("a", "Gets")]), { variants: [CLEAR], concurrency: 1 });
  expect(cases[0].iterations).toHaveLength(8);
  expect(api.requests.findIndex(isReworded)).toBe(15);
  expect(report.variants[0].comparisons).toMatchObject([
    { base: { passed: 3, failed: 1 }, variant: { passed: 4 } },
  ]);
});

test.each([
  ["a refusal", { status: 401, body: { error: { type: "authentication_error", message: "No." } } }, {}],
  ["a spent budget", { text: "Long.", usage: { output: 400_000 } }, { maxCostUsd: 1 }],
])("%s under a variant leaves the verdict", async (_, reply, options) => {
  const { run } = await bench(TOOLS, (view) => (isReworded(view) ? reply : reader(view)));
  const result = await run(once([rows("a", "Gets", 8)]), { variants: [CLEAR], concurrency: 1, ...options });
  expect(result).toMatchObject({ verdict: "passed", complete: true, issues: [] });
  const [{ comparisons, notes }] = result.report.variants;
  expect([comparisons[0].finding, notes[0]]).toEqual([
    "cannotTell",
    expect.stringMatching(/of its 8 iterations could not/),
  ]);
});

test("says when writes may set the variants apart by more than their wording", async () => {
  const { options } = await bench(TOOLS, reader);
  const warningsOf = async (defaults) => {
    const source = once([asks("a", "Wipes", { calls: [{ tool: "wipe" }] })], defaults);
    return (await dryRunSuiteFile(source, { ...options, variants: [CLEAR] })).warnings.join();
  };
  expect(await warningsOf({})).toContain("The cases may write (wipe)");
  expect(await warningsOf({ isolation: "independent" })).toBe("");
});

test("the manual's variant fits the example server", async () => {
  const { options } = await bench([]);
  const read = (path) => readFileSync(join(ROOT, "examples", path), "utf8");
  const config = { command: process.execPath, args: [join(ROOT, "examples/notes/notes-server.mjs")] };
  const variants = [{ text: read("variants/clearer.yaml") }];
  const report = await dryRunSuiteFile(read("notes/notes.yaml"), {
    ...options,
    servers: { notes: { config } },
    variants,
  });
  expect(report.variants).toEqual(["clearer"]);
});

test("a run that bails out reaches no variant", async () => {
  const { run, api } = await bench(TOOLS, reader);
  const source = once([asks("a", "Fetches"), asks("b", "Gets")]);
  const { report } = await run(source, { variants: [CLEAR], bail: true, concurrency: 1 });
  expect(api.requests.some(isReworded)).toBe(false);
  expect(formatLocalEvalRunSummary(report)).toMatch(/clear +not measured.*stopped before it reached/s);
});

test("combines with several models, in a dry run, a recording and its replay", async () => {
  const { run, api, options } = await bench(TOOLS, reader);
  const source = once([asks("a", "Fetches"), DIRECT]);
  const given = { variants: [CLEAR], models: ["anthropic/claude-haiku-4.5", "openai/gpt-5-mini"] };
  expect(await dryRunSuiteFile(source, { ...options, ...given })).toMatchObject({
    variants: ["clear"],
    iterations: 5,
  });
  const dir = workspace({});
  const live = (await run(source, { ...given, record: dir })).report;
  expect(live.variants[0].comparisons).toMatchObject(
    given.models.map((model) => ({ model, difference: 1, level: 0.975 })),
  );
  const asked = api.requests.length;
  const replayed = (await run(source, { ...given, replay: dir })).report;
  expect(replayed.variants[0].comparisons).toEqual(live.variants[0].comparisons);
  expect([replayed.verdict, api.requests.length]).toEqual(["failed", asked]);
});
