import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { COUNT, expectExit, project } from "../cli/harness.js";
import { workspace } from "../support/command.js";
import { bench } from "../support/engine.js";
import { DESTRUCTIVE, READ_ONLY } from "../support/mcp-server.js";

const CHECKS = `
export default (_, { passes }) => passes;
export const later = async () => ({ passed: false, reason: "Too few.", expected: { n: 2n ** 60n }, actual: "one" });
export const shows = (transcript) => ({ passed: false, reason: JSON.stringify({ ...transcript, tokens: 0 }, (key, value) => key === "durationMs" ? undefined : value) });
export const spoils = (transcript) => { transcript.calls[0].arguments.n = 9; transcript.calls.length = 0; return true; };
export const throws = () => { throw new Error("no luck"); };
export const spins = () => { for (;;); };
export const waits = () => new Promise(() => {});
export const exits = () => process.exit(0);
export const peeks = () => process.env.OPENAI_API_KEY === undefined && process.env.SHOP_URL === "shop";
export const forgets = () => {};
export const misnames = () => ({ pass: true });
export const loops = () => { const actual = []; actual.push(actual); return { passed: false, actual }; };
`;

const custom = (name?: string, more = {}) => ({
  type: "custom",
  module: "./checks.mjs",
  export: name,
  ...more,
});
const suiteOf = (...cases) =>
  JSON.stringify({
    schemaVersion: 3,
    target: { servers: [{ name: "jars" }] },
    defaults: { model: "anthropic/claude-haiku-4.5", iterations: 1 },
    cases,
  });
const asserting = (...assertions) => suiteOf({ prompt: 'count {"n":1}', assertions });

async function scoresOf(source: string, files = {}, tools = [COUNT]) {
  const { run, server } = await bench(tools);
  const file = join(workspace({ "checks.mjs": CHECKS, ...files }), "s.yaml");
  const { cases, verdict } = await run(source, { file, allowCode: true });
  const scores = cases.flatMap(({ iterations }) => iterations.flatMap((each) => each.scores.slice(2)));
  return { scores, verdict, server };
}

test("a function passes or fails a copy of the conversation, alone or combined", async () => {
  const [yes, no] = [true, false].map((passes) => custom(undefined, { options: { passes } }));
  const unspoilt = { type: "calls", calls: [{ tool: "count", with: { n: 1 } }] };
  const combined = [
    { type: "not", assertion: no },
    { type: "anyOf", assertions: [no, yes] },
  ];
  const { scores } = await scoresOf(
    asserting(no, custom("later"), custom("spoils"), custom("shows"), yes, unspoilt, ...combined),
  );
  expect(scores.map(({ passed }) => passed)).toEqual([false, false, true, false, true, true, true, true]);
  expect(scores[1]).toMatchObject({
    reason: "Too few.",
    expected: '{"n":1152921504606846976}',
    actual: "one",
  });
  expect(JSON.parse(scores[3].reason)).toEqual({
    prompts: ['count {"n":1}'],
    replies: ["", "4 jars"],
    answer: "4 jars",
    calls: [
      {
        tool: "count",
        server: "jars",
        arguments: { n: 1 },
        status: "ok",
        result: "4 jars",
        text: "4 jars",
        mocked: false,
        turn: 1,
      },
    ],
    directCalls: [],
    tokens: 0,
  });
});

test("one that throws, hangs or returns something else is not measured, and costs no other check", async () => {
  const faults = [
    [custom("throws"), "The check throws of ./checks.mjs threw: no luck"],
    [custom("spins", { timeout: 50 }), "did not return within 50 ms"],
    [custom("waits", { timeout: 50 }), "did not return within 50 ms"],
    [custom("exits"), "called process.exit"],
    [custom("forgets"), "returned nothing. Return true, false or { passed, reason }."],
    [custom("misnames"), 'returned {"pass":true}'],
    [custom("loops"), "not plain data"],
    [custom("latter"), 'is not a function. Set "export" to one of: default, exits'],
    [custom(undefined, { module: "lib/broken.mjs" }), "could not be loaded"],
    [{ type: "not", assertion: custom("throws") }, "threw: no luck"],
  ] as const;
  const source = asserting(...faults.map(([check]) => check), custom("spoils"));
  const { scores, verdict } = await scoresOf(source, { "lib/broken.mjs": "export default (" });
  expect(scores.map(({ status, reason }) => [status, reason])).toEqual([
    ...faults.map(([, words]) => ["error", expect.stringContaining(words)]),
    ["scored", undefined],
  ]);
  expect(verdict).toBe("inconclusive");
});

test("a module is refused before anything starts, unless it is allowed and beside the suite", async () => {
  const { run, api } = await bench([COUNT]);
  const folder = workspace({ "outside.mjs": CHECKS, "evals/checks.mjs": CHECKS });
  const file = join(folder, "evals/s.yaml");
  const refusals = [
    [{ type: "not", assertion: custom() }, { file }, /loads \.\/checks\.mjs/],
    [custom(), { allowCode: true }, /no folder/],
    [
      custom("a", { module: "../outside.mjs" }),
      { file, allowCode: true },
      /assertions\[0\]\.module: .*"\.\."/,
    ],
    [custom("a", { module: "gone.mjs" }), { file, allowCode: true }, /no such file/],
  ] as const;
  for (const [check, options, words] of refusals)
    await expect(run(asserting(check), options)).rejects.toThrow(words);
  expect(api.requests).toEqual([]);
});

test("a regrade runs the edited module as a changed check, and what it prints stays out of the report", async () => {
  const wants = (answer) =>
    `export default ({ answer }) => { console.log("looking"); return answer === "${answer}"; };`;
  // Through the shell, since the check's thread needs Node's own loader.
  const { sh, cwd } = await project({
    files: { "s.yaml": asserting(custom()), "checks.mjs": wants("5 jars") },
  });
  const first = await sh("mcp-verdict test s.yaml --allow-code");
  expectExit(first, 1);
  expect(first.stderr).toContain("looking");
  writeFileSync(join(cwd, "checks.mjs"), wants("4 jars"));
  const second = await sh("mcp-verdict test s.yaml --regrade --allow-code");
  expectExit(second, 0);
  const [before, after] = [first, second].map(
    (each) => JSON.parse(each.stdout).metadata.cases[0].definitionHash,
  );
  expect(after).not.toBe(before);
});

test("calls sends the destructive call that uses a value from an earlier result, and no unlisted write", async () => {
  let uid = 0;
  const tools = [
    { name: "look", ...READ_ONLY, run: () => `uid=${++uid}` },
    { name: "click", ...DESTRUCTIVE },
    { name: "put" },
  ];
  const calls = [
    { tool: "look", save: { uid: "uid=(\\d+)" } },
    { tool: "click", with: { uid: "{{uid}}" } },
  ];
  const { run, server } = await bench(tools);
  const { decision } = await run(
    suiteOf(
      {
        prompt: 'look; look; click {"uid":"2"}',
        assertions: [{ type: "anyOf", assertions: [{ type: "calls", calls }] }],
      },
      { prompt: 'look; click {"uid":"3"}; put', calls, otherCalls: false },
    ),
    { concurrency: 1 },
  );
  expect(decision.cases.map(({ verdict }) => verdict)).toEqual(["passed", "failed"]);
  expect(server.calls.map(({ name }) => name)).toEqual(["look", "look", "click", "look", "click"]);
});

test("a run warns of a near miss in a mock and in verify", async () => {
  const { run } = await bench([COUNT]);
  const mocks = [{ tool: "count", when: { n: { $betwen: [1, 2] } }, result: "none" }];
  const verify = [{ tool: "count", result: { $except: [{ $contain: "5" }] } }];
  const { warnings } = await run(suiteOf({ prompt: "count", mocks, verify }));
  expect(warnings.map((warning) => /Did you mean "(.*)"/.exec(warning)?.[1])).toEqual([
    "$contains",
    "$between",
  ]);
});

test("a function has the environment without the model keys", async () => {
  vi.stubEnv("OPENAI_API_KEY", "made-up-key");
  vi.stubEnv("SHOP_URL", "shop");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await scoresOf(asserting(custom("peeks")))).verdict).toBe("passed");
});
