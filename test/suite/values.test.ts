import { describe, expect, test } from "vitest";
import { differingKeys } from "../../src/grading/arguments.js";
import { fillCase, namesIn, unfilledAt, withTemplate } from "../../src/suite/values.js";

function filled(written, values) {
  const { template: _, ...rest } = fillCase(withTemplate(written), values);
  return rest;
}

describe("a value", () => {
  test.each([
    [{ prompt: "Read {{n}} of {{ Full name }}" }, { n: 7, "Full name": "Zoë" }, { prompt: "Read 7 of Zoë" }],
    [{ prompt: "{{n}}", answer: "{{n}}" }, { n: 7 }, { prompt: "7", answer: "7" }],
    [{ arguments: { a: "{{n}}", b: "#{{n}}" } }, { n: 7 }, { arguments: { a: 7, b: "#7" } }],
    [{ arguments: { a: "{{n}}", b: "{{n:json}}" } }, { n: "7" }, { arguments: { a: "7", b: 7 } }],
    [{ with: { a: "{{n:json}}" } }, { n: "9007199254740993" }, { with: { a: 9007199254740993n } }],
    [{ with: { a: "{{n}}" } }, { n: null }, { with: { a: null } }],
    [{ prompt: "{{a}} $& {{b}}" }, { a: "{{b}}", b: "$&" }, { prompt: "{{b}} $& $&" }],
    [{ prompt: String.raw`\{{a}} C:\\{{a}} {{{a}}}` }, { a: "x" }, { prompt: String.raw`{{a}} C:\x {x}` }],
    [
      { title: "{{a}}", setup: [{ run: "echo {{a}}" }] },
      { a: "x" },
      { title: "{{a}}", setup: [{ run: "echo {{a}}" }] },
    ],
  ])("is put into %j", (written, values, expected) => {
    expect(filled(written, values)).toEqual(expected);
  });

  test.each([
    [{ pattern: "^{{a}}$" }, { pattern: String.raw`^a\.-z\+$` }],
    [{ patterns: ["[{{a}}]"] }, { patterns: [String.raw`[a.\-z+]`] }],
    [{ with: { q: { $matches: "{{a}}" } } }, { with: { q: { $matches: String.raw`a\.-z\+` } } }],
    [{ with: { pattern: "{{a}}" } }, { with: { pattern: "a.-z+" } }],
    [{ save: { x: "{{a}}=(.*)", y: "/{{b}}" } }, { save: { x: String.raw`a\.-z\+=(.*)`, y: "/c~1d" } }],
  ])("is escaped in a pattern or a pointer alone: %j", (written, expected) => {
    expect(filled(written, { a: "a.-z+", b: "c/d" })).toEqual(expected);
  });

  test("is never an operator, and as a mapping still matches in part", () => {
    const a = { id: 1, filter: { $absent: true } };
    expect(
      filled({ with: "{{a}}", mocks: [{ result: "{{a}}" }], result: { $exactly: "{{a}}" } }, { a }),
    ).toEqual({
      with: { id: 1, filter: { $exactly: { $absent: true } } },
      mocks: [{ result: a }],
      result: { $exactly: a },
    });
  });
});

test("a row's value is not expanded when a saved one arrives", () => {
  const row = fillCase(withTemplate({ prompt: "{{request}}", verify: ["{{key}}"] }), { request: "{{key}}" });
  expect(unfilledAt(row, ["prompt"])).toEqual([]);
  expect(unfilledAt(row, ["verify", 0])).toEqual([{ name: "key", path: ["verify", 0], reason: "missing" }]);
  expect(fillCase(row, { key: "K-1" })).toMatchObject({ prompt: "{{key}}", verify: ["K-1"] });
});

test("text that is not JSON, and a name of Object's, stay unfilled", () => {
  const row = fillCase(withTemplate({ prompt: "{{a:json}} {{constructor}}" }), { a: "{" });
  expect(unfilledAt(row).map(({ reason }) => reason)).toEqual(["notJson", "missing"]);
});

test("a value such as any is no wildcard for toolCalledWith", () => {
  const expected = filled({ args: { args: { size: "{{a}}", deep: { size: "{{a}}" } } } }, { a: "any" });
  expect(differingKeys(expected, { size: "any", deep: { size: "any" } })).toEqual([]);
  expect(differingKeys(expected, { size: "big", deep: { size: "any" } })).toEqual(["size"]);
});

test("a case with no template is left alone", () => {
  expect(fillCase({ prompt: "{{a}}" }, { a: 1 })).toEqual({ prompt: "{{a}}" });
});

test("the names in use leave out escaped ones and commands", () => {
  expect(namesIn({ a: "{{x:json}} \\{{y}}", run: "{{z}}" }).map(({ name }) => name)).toEqual(["x"]);
});
