import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { loadSuite } from "../../src/suite/load.js";
import { formatValidation, validationReport } from "../../src/suite/validation.js";
import {
  AS_VERSION_1,
  edited,
  findingsOf,
  fullSuite,
  loaded,
  RULE_FAULTS,
  SHAPE_FAULTS,
  SMALL,
} from "./files.js";

describe("a valid file", () => {
  test("keeps every key as authored, from JSON and from YAML", () => {
    expect(loaded(edited({})).authored).toEqual(fullSuite());
    expect(loaded(stringify(fullSuite())).authored).toEqual(fullSuite());
  });

  test("gives each case the defaults that it does not replace", () => {
    const { cases, enabledCases } = loaded(edited({})).resolved;
    expect(cases[0]).toMatchObject({
      index: 0,
      model: "sonnet",
      iterations: 1,
      passThreshold: 0,
      intent: "browse",
    });
    expect(cases[1]).toStrictEqual({
      id: "off",
      title: "is off",
      steps: [{ id: "", kind: "prompt", prompt: "" }],
      index: 1,
      model: "haiku",
      iterations: 3,
      passThreshold: 0.5,
      assertions: [],
      assertionsKey: "assertions",
      origins: {},
      isNegativeTest: false,
      disabled: true,
    });
    expect(enabledCases).toEqual([cases[0]]);
    expect(loaded(SMALL).resolved.defaults).not.toHaveProperty("judge");
  });

  test("of version 1 resolves to the spellings of version 2", () => {
    const { resolved, frame } = loaded(edited(AS_VERSION_1));
    const expected = loaded(edited({})).resolved;
    expected.cases[0].assertionsKey = "checks";
    expected.cases[0].origins = { "assertions[0]": "checks[0]" };
    expect(resolved).toStrictEqual({ ...expected, schemaVersion: "1" });
    expect(frame("cases[0].checks[0]")?.lines.join()).toContain("responseContains");
  });

  test("may leave its version unquoted", () => {
    expect(loaded(edited({ schemaVersion: 2 })).resolved.schemaVersion).toBe("2");
    expect(loaded(edited({ ...AS_VERSION_1, schemaVersion: 1 })).resolved.schemaVersion).toBe("1");
  });

  test("frames a value in at most six lines", () => {
    const { frame } = loaded(SMALL);
    const lines = SMALL.split("\n");
    expect(frame("cases[0].steps[1].assertion")).toEqual({
      line: 19,
      column: 11,
      firstLine: 19,
      lines: lines.slice(18, 22),
    });
    expect(frame("cases[0].assertions[0]")?.lines).toEqual(lines.slice(23, 25));
    expect(frame("cases[0]")?.lines).toEqual(lines.slice(7, 13));
    expect(frame("cases[0].isNegativeTest")).toBeUndefined();
  });
});

describe("findings", () => {
  test.each([...SHAPE_FAULTS, ...RULE_FAULTS])("%#: a wrong %s gives one", (path, value, words) => {
    expect(findingsOf(edited({ [path]: value }))).toEqual([expect.stringContaining(words)]);
  });

  test("version 1 takes checks or assertions, but not both", () => {
    expect(findingsOf(edited({ ...AS_VERSION_1, "cases.1.assertions": [] }))).toEqual([]);
    expect(findingsOf(edited({ ...AS_VERSION_1, "cases.0.assertions": [] }))).toEqual([
      expect.stringContaining(`cases[0].checks: "checks" and "assertions" are two names`),
    ]);
  });

  test("a key at the wrong level is located, and sent to the right one", () => {
    const source = SMALL.replace("          args:\n", "          argumentMatching: exact\n$&");
    expect(loadSuite(source)).toEqual({
      ok: false,
      stage: "contract",
      findings: [
        {
          code: "SUITE_FILE_INVALID",
          path: ["cases", 0, "steps", 1, "assertion"],
          pointer: "cases[0].steps[1].assertion",
          message: `Unknown key "argumentMatching". It belongs one level down, inside "args".`,
          location: { line: 21, column: 11 },
        },
      ],
    });
  });

  test("arguments written without the inner args are sent there", () => {
    expect(findingsOf(SMALL.replace("args: { food: honey }", "food: honey"))).toEqual([
      `22:13 cases[0].steps[1].assertion.args: Unknown key "food". It belongs one level down, inside "args".`,
    ]);
  });

  test("the advice to quote keeps the digits as typed", () => {
    expect(findingsOf(SMALL.replace("four", "0.50"))).toEqual([
      `25:9 cases[0].assertions[0].needle: Must be text, not the number 0.5. Put it in quotes: "0.50".`,
    ]);
  });

  test("a wrong type hides no rule, and indexes sort as numbers", () => {
    const { findings } = loadSuite(
      edited({
        "defaults.iterations": 1.5,
        "cases.0.title": 7,
        "cases.0.steps.10.id": "s0",
        "cases.0.steps.2.id": "s0",
        "cases.1.id": "shelf",
        provenance: undefined,
      }),
    );
    expect(findings.map(({ pointer }) => pointer)).toEqual([
      "cases[0].import",
      "cases[0].steps[2].id",
      "cases[0].steps[10].id",
      "cases[0].title",
      "cases[1].id",
      "defaults.iterations",
    ]);
  });

  test("any value anywhere gives a suite, or located findings in our own words", () => {
    const paths = (value, base) =>
      value && typeof value === "object"
        ? Object.keys(value).flatMap((key) => [`${base}${key}`, ...paths(value[key], `${base}${key}.`)])
        : [];
    const anywhere = fc.constantFrom(...paths(fullSuite(), ""));
    fc.assert(
      fc.property(anywhere, fc.option(fc.jsonValue({ maxDepth: 2 }), { nil: undefined }), (path, value) => {
        const { ok, findings } = loadSuite(edited({ [path]: value }));
        expect(findings.length === 0).toBe(ok);
        for (const { location, message } of findings) {
          expect(location?.line).toBeGreaterThan(0);
          expect(message).not.toMatch(/unworded|undefined|Invalid input/);
        }
      }),
      { seed: 7, numRuns: 250 },
    );
  });
});

describe("the validation report", () => {
  test("counts the cases of a valid file", () => {
    const report = validationReport("a.yaml", loadSuite(edited({})));
    expect(report).toEqual({
      valid: true,
      file: "a.yaml",
      suite: { id: "pantry", name: "Pantry", cases: 2, enabledCases: 1 },
      findings: [],
    });
    expect(formatValidation(report)).toBe("a.yaml: valid — suite pantry (2 cases, 1 enabled)");
  });

  test("leaves out a pointer and a location that are absent", () => {
    const report = validationReport("<stdin>", loadSuite(""));
    expect(report).toMatchObject({ valid: false, stage: "parse" });
    expect(formatValidation(report)).toMatch(/^<stdin>: invalid \(1 finding\)\n {2}SUITE_FILE_EMPTY: [^(]*$/);
  });

  test("cannot steer the terminal", () => {
    const source = JSON.stringify({ ...parse(SMALL), "a\u009b2J\u202e": 1 });
    const lines = formatValidation(validationReport("x\u001b[2J\ny", loadSuite(source))).split("\n");
    expect(lines).toEqual([
      "x\\u001b[2J y: invalid (1 finding)",
      expect.stringContaining(`"a\\u009b2J\\u202e"`),
    ]);
  });
});
