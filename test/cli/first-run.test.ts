import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { command, ROOT, workspace } from "../support/command.js";
import { suite } from "../support/suite.js";
import { expectExit, passing, project, shell, verdictsOf } from "./harness.js";

const SUITE = `schemaVersion: "2"
mode: agentWorkflow
reportingMode: standard
suite: { id: s_first, name: My notes }
target:
  servers:
    - name: notes
defaults:
  judge: { enabled: false }
  model: anthropic/claude-haiku-4.5
  iterations: 1
  passThreshold: 1
  validity: {}
cases:
  - id: c_opens
    title: opens the right note
    steps:
      - { id: ask, kind: prompt, prompt: Read me note 7. }
      - id: check
        kind: assert
        assertion:
          type: toolCalledAtLeastOnce
          toolName: read_note
  - id: c_keeps
    title: keeps a note that it only has to shorten
    steps:
      - { id: ask, kind: prompt, prompt: Give me note 7 in three words. }
      - id: check
        kind: assert
        assertion: { type: toolNeverCalled, toolName: delete_note }
`;

function notesModel({ prompt, step, results }) {
  const calls = [
    [/note 7/, { name: "read_note", args: { id: 7 } }],
    [/dentist/, { name: "search_notes", args: { query: "dentist" } }],
    [/dentist/, { name: "read_note", args: { id: 3 } }],
    [/ferns/, { name: "create_note", args: { title: "Plants", text: "Water the ferns." } }],
  ].flatMap(([pattern, call]) => (pattern.test(prompt) ? [call] : []));
  return calls[step] ? { calls: [calls[step]] } : { text: results.at(-1)?.text ?? "Hello." };
}

test("the quick start: validate, run, fail on purpose, rerun one case with a report", async () => {
  const file = ".mcpjam/evals/example.yaml";
  const notes = { command: "node", args: ["./notes-server.mjs"], env: { DB: "${DB:-./notes.db}" } };
  const { sh, cwd, read } = await project({
    script: notesModel,
    files: {
      [file]: SUITE,
      ".mcp.json": { mcpServers: { notes } },
      "notes-server.mjs": readFileSync(join(ROOT, "examples/notes/notes-server.mjs")),
    },
  });
  expectExit(await sh(`mcp-verdict cloud eval validate --file ${file}`), 0);
  const passed = await sh(`mcp-verdict test ${file}`);
  expectExit(passed, 0);
  expect(verdictsOf(JSON.parse(passed.stdout))).toEqual({ c_opens: "passed", c_keeps: "passed" });

  writeFileSync(join(cwd, file), SUITE.replace("toolName: read_note", "toolName: echo"));
  const failed = await sh(`mcp-verdict test ${file} --format human`);
  expectExit(failed, 1);
  expect(failed.stdout).toMatch(/FAIL opens the right note.*toolCalledAtLeastOnce: echo.*example\.yaml:2\d/s);

  writeFileSync(join(cwd, file), SUITE);
  const rerun = await sh(
    `mcp-verdict test ${file} --case c_opens --reporter junit-xml --out reports/local.xml`,
  );
  expectExit(rerun, 0);
  expect(read("reports/local.xml")).toBe(rerun.stdout);
  expect(rerun.stdout).toMatch(/<testsuite [^>]*tests="1" failures="0"/);
});

test("the demo needs nothing, says that its model is a script, and prints commands that work", async () => {
  const { cwd, api } = await project({ script: notesModel });
  const demo = await command(["demo"], { cwd });
  expectExit(demo, 0);
  expect(demo.stdout).toContain("PASSED (scripted)");
  expect(demo.stdout).not.toContain("judge");
  expect(demo.stdout).toMatch(/4\/4 passed, needs 80%/);

  const printed = demo.stdout.slice(demo.stdout.indexOf("mcp-verdict demo --copy"));
  const env = { ANTHROPIC_BASE_URL: api.env.ANTHROPIC_BASE_URL };
  const real = await shell(`set -e\n${printed.replace("sk-ant-...", api.key)}`, cwd, env);
  expectExit(real, 0);
  expect(JSON.parse(real.stdout.trim().split("\n").at(-1))).toMatchObject({
    verdict: "passed",
    summary: { passed: 4 },
    run: { inference: "live" },
  });

  const again = await command(["demo", "--copy", "notes-example"], { cwd });
  expectExit(again, 2);
  expect(again.error().message).toMatch(/already has .*notes\.yaml/);
});

test.each([
  ["a valid file", suite([passing]), 0, /valid/, { valid: true }],
  [
    "a broken rule",
    suite([passing], { passThreshold: 80 }),
    1,
    /passThreshold.*0\.8.*line \d+/,
    { valid: false, stage: "contract" },
  ],
  ["broken YAML", "cases: [", 2, /SUITE_FILE_YAML_INVALID/, { valid: false, stage: "parse" }],
])("validate: %s", async (_name, input, code, words, document) => {
  const cwd = workspace({ "my suite.yaml": input });
  const validate = ["cloud", "eval", "validate", "--file"];
  const [json, human] = await Promise.all([
    command([...validate, "-"], { input }),
    command(["--format", "human", ...validate, "my suite.yaml"], { cwd }),
  ]);
  expect([json.code, human.code]).toEqual([code, code]);
  expect(json.json()).toMatchObject({ file: "<stdin>", ...document });
  expect(human.stdout).toMatch(/^my suite\.yaml: /);
  expect(human.stdout).toMatch(words);
});
