import { readFileSync } from "node:fs";
import { Validator } from "@cfworker/json-schema";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { checksOf } from "../../src/suite/case-steps.js";
import { caseIdsFor } from "../../src/suite/ids.js";
import { loadSuite } from "../../src/suite/load.js";
import { caseForRow } from "../../src/suite/tables/fill.js";
import { noTables } from "../../src/suite/tables/source.js";
import { findingsOf, HEAD, loaded } from "./files.js";

/** The cases start on line 4. */
const short = (cases: string, more = "") =>
  `schemaVersion: 3\ndefaults: { model: anthropic/haiku }\ncases:\n${cases}\n${more}`;
const one = (keys: string, more = "") => short(`  - { ${keys} }`, more);

const published = readFileSync(new URL("../../schema/suite.schema.json", import.meta.url), "utf8");
const editor = new Validator(JSON.parse(published), "7");

const CONVERSATION = short(`  - steps:
      - toolName: stock
      - prompt: Count the honey.
        calls: [{ tool: count }]
        answer: four
      - assertion: { type: noToolErrors }
    calls: [{ tool: count }]
    otherCalls: false
    assertions:
      - type: noToolErrors`);

test("what is left out has its default", () => {
  const { resolved } = loadSuite(
    one("prompt: What's in jar 7?, answer: honey"),
    noTables,
    "evals/Jar shelf.yaml",
  );
  expect(resolved).toMatchObject({
    suite: { id: "jar-shelf", name: "Jar shelf" },
    target: { isImplied: true },
    defaults: { iterations: "auto", passThreshold: 0.8, validity: {} },
    cases: [
      {
        id: "whats-in-jar-7",
        title: "What's in jar 7?",
        steps: [{ kind: "prompt", prompt: "What's in jar 7?" }],
        assertions: [{ type: "answer", answer: "honey" }],
      },
    ],
  });
});

test("a suite with no file is named after its first case, and one with no prompt needs no model", () => {
  const { resolved } = loaded(
    "schemaVersion: 3\ncases: [{ steps: [{ toolName: count_jars }], assertions: [{ type: noToolErrors }] }]",
  );
  expect(resolved.suite.id).toBe("count_jars");
});

test("every check points at the line where it was written", () => {
  const { resolved, frame } = loaded(CONVERSATION);
  expect(checksOf(resolved.cases[0]).map(({ pointer }) => [pointer, frame(pointer).line])).toEqual([
    ["cases[0].steps[1].calls", 7],
    ["cases[0].steps[1].answer", 8],
    ["cases[0].steps[2].assertion", 9],
    ["cases[0].calls", 10],
    ["cases[0].assertions[0]", 13],
  ]);
});

test("version 2 takes the shorthands, leaves {{ alone and still demands its keys", () => {
  const [testCase] = loaded(`${HEAD}  - { id: a, title: A, prompt: "{{x}}", answer: b }`).resolved.cases;
  expect([testCase.steps[0].prompt, testCase.template]).toEqual(["{{x}}", undefined]);
  expect(findingsOf(`${HEAD}  - { id: a, steps: [{ prompt: b }] }`)).toEqual([
    expect.stringContaining(`"kind" is missing`),
    expect.stringContaining(`"title" is missing`),
  ]);
});

describe("an id", () => {
  const ids = (...texts: string[]) => caseIdsFor(texts.map((text) => ({ text })));
  const long = "Please count all of the jars on the topmost shelf of the pantry for";

  test.each([
    ["Что в банке №7?", "что-в-банке-7"],
    ["瓶の中身は？", "瓶の中身は"],
    ["जार गिनें", "जार-गिनें"],
    ["🍯?", "case"],
    [long, "please-count-all-of-the-jars-on-the-topmost-shelf-of-the"],
  ])("of %s is %s", (text, id) => expect(ids(text)).toEqual([id]));

  test("stays with its case when cases that begin alike change places", () => {
    const before = ids(`${long} me`, `${long} her`);
    expect(new Set(before).size).toBe(2);
    expect(ids(`${long} her`, `${long} me`)).toEqual(before.toReversed());
  });

  test("gives way to one that is written", () => {
    expect(caseIdsFor([{ text: "a" }, { text: "a" }, { id: "a", text: "a" }])).toEqual(["a-2", "a-3", "a"]);
  });
});

test.each([
  CONVERSATION,
  one("id: банка, phrasings: [a, b], calls: [], tags: [smoke]", "suite: { name: Jars }"),
  one("prompt: a, isNegativeTest: true"),
  one(String.raw`prompt: 'Explain \{{x}}', answer: { $matches: a }`),
  one(`prompt: a, calls: [{ tool: b, save: { k: /k } }, { tool: c, with: { k: "{{k}}" } }], answer: "{{k}}"`),
  one(`steps: [{ prompt: a, calls: [{ tool: b, save: { k: /k } }] }, { prompt: "{{k}}" }]`),
  one(`each: [{ who: Al }], phrasings: ["Greet {{who}}"], answer: "{{who}}"`),
])("%#: the loader and the editor accept a file", (source) => {
  expect(findingsOf(source)).toEqual([]);
  expect(editor.validate(parse(source)).errors).toEqual([]);
});

test.each([
  [one("promt: a, answer: b"), `4:7 cases[0]: Unknown key "promt". Did you mean "prompt"?`],
  [one("prompt: a, anwser: b"), `Did you mean "answer"?`],
  [one("answer: b"), `4:5 cases[0]: Add "prompt"`],
  [one("steps: [{ promt: a, answer: b }]"), `cases[0].steps[0]: Unknown key "promt". Did you mean "prompt"?`],
  [one("prompt: a, calls: [{ tool: b, width: {} }]"), `cases[0].calls[0]: Unknown key "width"`],
  [one("steps: [{ calls: [] }]"), `"prompt" is missing.`],
  [one("prompt: a, calls: [{ tool: b, arguments: {} }]"), `Here it is called "with".`],
  [one("prompt: a, calls: b"), "cases[0].calls: Must be a list"],
  [one("id: a b, prompt: a, calls: []"), "cases[0].id: Use at most 128 letters"],
  [one("steps: [{ toolName: a, answer: b }]"), `cases[0].steps[0]: Unknown key "answer"`],
])("%#: the loader and the editor refuse a file", (source, finding) => {
  expect(findingsOf(source)).toEqual([expect.stringContaining(finding)]);
  expect(editor.validate(parse(source)).valid).toBe(false);
});

test.each([
  [one("prompt: a"), "4:5 cases[0]: Nothing can fail this case."],
  [one("prompt: a, assertions: [{ type: noToolErrors, role: advisory }]"), "Nothing can fail this case."],
  [one("steps: [{ toolName: a }]"), "Nothing can fail this case."],
  [one(`each: [{ k: a }], prompt: a, calls: [{ tool: b, with: { "{{k}}": 1 } }]`), "never put into a key"],
  [one("prompt: a, answer: ''"), "cases[0].answer: Give the text"],
  [one("prompt: a, phrasings: [b], calls: []"), `both "prompt" and "phrasings"`],
  [one("prompt: a, answer: b, order: any"), `"order" is about the "calls" beside it`],
  [
    one("steps: [{ prompt: a, calls: [{ tool: b, optional: true }] }]"),
    "steps[0].calls[0].optional: Other calls",
  ],
  [
    one("steps: [{ toolName: a }], calls: []", "target: { servers: [{ name: x }, { name: y }] }"),
    "Set it to one of x, y.",
  ],
  [
    one(`each: [{ user: a }], prompt: "{{usre}}", calls: []`),
    `prompt: "{{usre}}" has no value. Did you mean "user"?`,
  ],
  [one(`phrasings: [a, "{{b}}"], calls: []`), `phrasings[1]: "{{b}}" has no value.`],
  [
    one(`prompt: "{{k}}", calls: [{ tool: b, save: { k: /k } }]`),
    "is used before cases[0].calls[0] saves it",
  ],
  [one(`prompt: a, calls: [{ tool: b, with: { k: "{{k}}" }, save: { k: /k } }]`), "is used before"],
  [one("each: [{ k: 1 }], prompt: a, calls: [{ tool: b, save: { k: /k } }]"), "is also a column"],
])("%#: the loader refuses a file that breaks a rule", (source, finding) => {
  expect(findingsOf(source)).toEqual([expect.stringContaining(finding)]);
});

test("a row's values reach the default system prompt", () => {
  const source = one("each: [{ who: Al }], prompt: a, calls: []").replace(
    "haiku",
    `haiku, systemPrompt: "Serve {{who}}"`,
  );
  const [testCase] = loaded(source).resolved.cases;
  expect(caseForRow(testCase, testCase.rows[0]).systemPrompt).toBe("Serve Al");
});

test("the faults of all cases are reported together", () => {
  const source = short(`  - { prompt: a }\n  - { prompt: "{{b}}", calls: [] }\n  - { prompt: a, answr: c }`);
  expect(findingsOf(source).map((finding) => finding.split(":")[0])).toEqual(["4", "5", "6"]);
});

test("a file holds 2,000 cases", () => {
  const cases = (count: number) => short("  - { prompt: a, calls: [] }\n".repeat(count));
  expect(new Set(loaded(cases(2000)).resolved.cases.map(({ id }) => id)).size).toBe(2000);
  expect(findingsOf(cases(2001))).toEqual([expect.stringContaining("at most 2000 entries")]);
});

test("a rubric holds a judge's prompt of several pages", () => {
  const judged = (length: number) =>
    loadSuite(
      JSON.stringify({
        schemaVersion: 3,
        defaults: { model: "a/b" },
        cases: [{ prompt: "Hi", rubric: "x".repeat(length) }],
      }),
    ).ok;
  expect([20_000, 20_001].map(judged)).toEqual([true, false]);
});
