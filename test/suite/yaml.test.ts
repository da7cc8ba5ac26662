import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { fromJson, toJson } from "../../src/core/exact-json.js";
import { loadSuite } from "../../src/suite/load.js";
import { parseSource } from "../../src/suite/parse.js";
import { findingsOf, HEAD, loaded, SMALL } from "./files.js";

const withArgs = (text) => SMALL.replace("{ food: honey }", text);
const argsOf = (text) => loaded(withArgs(text)).resolved.cases[0].steps[1].assertion.args.args;
const times = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("");

describe("a file as people save it", () => {
  test.each([
    ["CRLF", SMALL.replaceAll("\n", "\r\n")],
    ["CR", SMALL.replaceAll("\n", "\r")],
    ["a BOM", `\uFEFF${SMALL}`],
    ["document markers", `---\n${SMALL}...\n`],
    ["a YAML 1.1 directive", `%YAML 1.1\n---\n${SMALL}`],
    ["JSON with tabs", JSON.stringify(parse(SMALL), null, "\t")],
  ])("loads alike with %s", (_, source) => {
    expect(loaded(source).resolved).toEqual(loaded(SMALL).resolved);
  });

  test("has the same positions with a BOM and CRLF", () => {
    const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
    expect(loaded(windows(SMALL)).frame("cases[0]")).toEqual(loaded(SMALL).frame("cases[0]"));
    expect(findingsOf(windows(`x: 1\n${SMALL}y: 1`))).toEqual(findingsOf(`x: 1\n${SMALL}y: 1`));
  });

  test("keeps keys as typed, and values as JSON", () => {
    expect(argsOf("{ 007: no, true: 2026-01-31, null: !!binary aGk=, constructor: 1e3, '<<': 1 }")).toEqual({
      "007": "no",
      true: "2026-01-31",
      null: "aGk=",
      constructor: 1000,
      "<<": 1,
    });
  });
});

test.each([
  ["input", "TOO_LARGE", `${SMALL}#${"é".repeat(2_100_000)}`, "the limit is 4194304"],
  ["parse", "EMPTY", "# nothing\n\n", "holds no suite"],
  ["parse", "MULTIPLE_DOCUMENTS", `${SMALL}---\n`, "26:1 : A second YAML document"],
  [
    "parse",
    "YAML_INVALID",
    "suite:\n\tid: a\n",
    "2:1 : Tabs are not allowed as indentation. Indent with spaces, not tabs.",
  ],
  ["parse", "YAML_INVALID", SMALL.replace("counts honey", "stock: honey"), "put it in quotes"],
  ["parse", "YAML_INVALID", SMALL.replace("four", '"\\d"'), "Use single quotes"],
  ["parse", "YAML_INVALID", SMALL.replace("four", "{{count}}"), "A key must be plain text"],
  ["parse", "YAML_INVALID", `${SMALL}mode: x`, `26:1 : The key "mode" is repeated.`],
  ["parse", "YAML_INVALID", withArgs("{ 1: a, '1': b }"), `The key "1" is repeated.`],
  ["parse", "YAML_INVALID", withArgs("*food"), `22:19 : The alias "*food" has no anchor`],
  ["parse", "YAML_INVALID", withArgs("&a { b: *a }"), "is inside the value that it stands for"],
  ["parse", "YAML_INVALID", withArgs("{ <<: 1 }"), "merges mappings only"],
  ["parse", "YAML_INVALID", "[".repeat(1_000_000), "more than 200 levels"],
  ["parse", "YAML_INVALID", "[\n".repeat(1000), "more than 200 levels"],
  ["parse", "YAML_INVALID", "- ".repeat(500_000), "more than 200 levels"],
  [
    "parse",
    "YAML_INVALID",
    `a0: &a0 x\n${times(300, (n) => `a${n + 1}: &a${n + 1} [*a${n}]\n`)}`,
    "more than 200 levels",
  ],
  [
    "parse",
    "YAML_INVALID",
    `a0: &a0 []\n${times(60, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`)}`,
    "aliases written out",
  ],
  [
    "parse",
    "YAML_INVALID",
    `a0: &a0 {}\n${times(60, (n) => `a${n + 1}: &a${n + 1} { <<: [*a${n}, *a${n}] }\n`)}`,
    "aliases written out",
  ],
  ["parse", "YAML_INVALID", `a: &a ${"x".repeat(100_000)}\nb: [${"*a,".repeat(400)}]`, "aliases written out"],
  ["contract", "INVALID", "---\n", "A suite is a mapping"],
  ["contract", "INVALID", withArgs("{ a: .nan }"), `args.args.a: ".nan" is not a number`],
  ["contract", "INVALID", SMALL.replace("0.5", ".inf"), `defaults.passThreshold: ".inf" is not a number`],
  ["contract", "INVALID", withArgs(`{ a: ${"9".repeat(1001)} }`), "Put it in quotes"],
  [
    "contract",
    "INVALID",
    withArgs("{ __proto__: { a: 1 } }"),
    `22:21 cases[0].steps[1].assertion.args.args: The key "__proto__"`,
  ],
  ["contract", "INVALID", SMALL.replace("four", "#4"), `Text that starts with "#" needs quotes.`],
])("%#: stage %s refuses with SUITE_FILE_%s", (stage, code, source, words) => {
  expect(loadSuite(source)).toMatchObject({ ok: false, stage, findings: [{ code: `SUITE_FILE_${code}` }] });
  expect(findingsOf(source)[0]).toContain(words);
});

test.each([
  [SMALL.replace("    title", "\ttitle"), "Indent with spaces"],
  [HEAD + times(300, (n) => `\t- id: c${n}\n\t\ttitle: t\n`), "Indent with spaces"],
  [SMALL.replace("mode: ", "mode:\u00a0"), "no-break spaces"],
  [SMALL.replace("    title", "    \u00a0title"), "no-break spaces"],
  [`\`\`\`yaml\n${SMALL}\`\`\`\n`, "Markdown fences"],
  [`// my suite\n${SMALL}`, `Start a comment with "#"`],
])("%#: a cause that the parser does not name is named", (source, words) => {
  expect(findingsOf(source)[0]).toContain(words);
});

describe("aliases and merges", () => {
  const first = `${HEAD}  - &base
    id: first
    title: shared
    steps: [{ id: ask, kind: prompt, prompt: Hi }]
    assertions:
      - &clean
        type: noToolErrors
`;

  test("one anchor serves 500 cases", () => {
    const { resolved, frame } = loaded(
      first + times(499, (n) => `  - { id: c${n}, <<: *base, assertions: [*clean] }\n`),
    );
    expect(resolved.cases[499]).toEqual({ ...resolved.cases[0], id: "c498", index: 499 });
    expect(frame("cases[499].assertions[0]")).toMatchObject({
      line: 14,
      lines: ["        type: noToolErrors"],
    });
  });

  test("own keys win over merged ones, and earlier merges over later", () => {
    expect(argsOf("{ a: 1, <<: [{ a: 2, b: 2, d: 2 }, { b: 3, c: 3 }], d: 4 }")).toEqual({
      a: 1,
      b: 2,
      c: 3,
      d: 4,
    });
  });

  test("a fault is located where it was typed", () => {
    const source = `${first.replace("shared", "7")}  - { <<: *base, id: second, model: *clean }\n`;
    expect(findingsOf(source).map((line) => line.split(": ")[0])).toEqual([
      "10:5 cases[0].title",
      "15:30 cases[1].model",
      "10:5 cases[1].title",
    ]);
  });

  test("any data with shared parts reads back as it was written", () => {
    const data = fc
      .jsonValue({ maxDepth: 3 })
      .map((value) => fromJson(toJson(value)))
      .filter((value) => !toJson(value).match(/__proto__|"<<"/));
    fc.assert(
      fc.property(data, data, (a, b) => {
        const pair = { a, b };
        const source = stringify([a, pair, b, pair]);
        expect(parseSource(source)).toMatchObject({ ok: true, data: fromJson(toJson(parse(source))) });
      }),
      { seed: 11, numRuns: 200 },
    );
  });
});

test("thousands of faults are listed up to a limit, which is named", () => {
  const { findings } = loadSuite(SMALL + times(6000, (n) => `key${n}: 1\n`));
  expect(findings).toHaveLength(5001);
  expect(findings.at(-1)?.message).toContain("stops after 5000");
});

test("damaged text never throws", () => {
  const scrap = fc.constantFrom(
    ..."&*!|>'\"%@`{}[],:?-#\t\n\0",
    "<<: ",
    "? ",
    "&a ",
    "*a ",
    "---\n",
    "!!set ",
    "!!omap ",
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(SMALL.length), scrap), { maxLength: 4 }), (edits) => {
      const source = edits.reduce((text, [at, added]) => text.slice(0, at) + added + text.slice(at), SMALL);
      const { ok, findings } = loadSuite(source);
      expect(findings.length === 0).toBe(ok);
    }),
    { seed: 13, numRuns: 400 },
  );
});

test.each(["needle: !important note", "cases: !include more.yaml"])(
  "%s does not lose its first word",
  (text) => {
    expect(loadSuite(text).findings).toMatchObject([
      { code: "SUITE_FILE_YAML_INVALID", message: expect.stringContaining("as a tag") },
    ]);
  },
);
