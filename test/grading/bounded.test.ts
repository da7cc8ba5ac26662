import { describe, expect, test } from "vitest";
import { matchesAll, schemaViolation } from "../../src/core/bounded.js";
import { calling, jsonResult, read, textResult } from "./examples.js";
import { grade, outcome } from "./transcripts.js";

const BAIT = `${"a".repeat(60)}!`;

describe("a pattern that never ends", () => {
  const pattern = "^(a|a)+$";

  test("is not measured, however often it runs", () => {
    // At the full limit each time, this would outlast the test's own timeout.
    for (let iteration = 0; iteration < 70; iteration++) {
      expect(grade({ type: "responseMatches", pattern }, { answer: BAIT })).toMatchObject({
        status: "error",
        reason: "The pattern ran out of time.",
      });
    }
    expect(matchesAll([/!$/], BAIT)).toEqual({ value: true });
  });

  test.each([
    ["many repeats", "a*a*a*a*a*a*a*a*a*a*a*b", BAIT],
    ["many options", `${"a?".repeat(32)}${"a".repeat(32)}b`, BAIT],
    ["many alternatives", `${"(?:a|.)".repeat(50)}b`, BAIT],
    ["a counted group", "(?:a|.){50}b", BAIT],
    ["one repeat on a long text", "a+b", "a".repeat(2e6)],
  ])("is stopped when it comes of %s", (_cause, source, text) => {
    expect(matchesAll([new RegExp(source)], text)).toEqual({ problem: "ran out of time" });
  });

  test("is stopped when it would never finish compiling, in a check or in a schema", () => {
    const endless = `${"(|)".repeat(100)}x`;
    expect(matchesAll([new RegExp(endless, "u")], "x")).toEqual({ problem: "ran out of time" });
    expect(schemaViolation({ pattern: endless }, "x")).toEqual({ problem: "ran out of time" });
    expect(matchesAll([new RegExp(`^${"(?:\\d+,)?-".repeat(40)}$`)], "-".repeat(40))).toEqual({
      value: true,
    });
  });

  test("leaves a count open only if the unread results could change it", () => {
    const scenario = calling(read({ result: textResult(BAIT) }));
    const check = { type: "toolResultMatches", patterns: [pattern] };
    expect(outcome(check, scenario)).toBe("not measured");
    expect(outcome({ ...check, min: 0, max: 0 }, scenario)).toBe("not measured");
    expect(outcome({ ...check, min: 0, max: 1 }, scenario)).toBe("pass");
    expect(outcome({ ...check, min: 2 }, scenario)).toBe("fail");
  });
});

describe("a schema", () => {
  test("with a pattern that never ends is not measured", () => {
    const schema = { properties: { text: { pattern: "^(a|a)+$" } } };
    expect(
      grade(
        { type: "toolResultMatchesSchema", schema },
        calling(read({ result: jsonResult({ text: BAIT }) })),
      ),
    ).toMatchObject({
      status: "error",
      reason: "The schema ran out of time.",
    });
  });

  test.each([
    { $ref: "#" },
    { $ref: "#/$defs/missing" },
    { $schema: "https://example.com/own-dialect" },
    { type: "text" },
    { type: null },
    { required: "id" },
    { properties: { id: { minimum: "1" } } },
    { properties: { id: "number" } },
    { properties: { id: { pattern: "(" } } },
    "object",
  ])("%j is unusable", (schema) => {
    expect(schemaViolation(schema, { id: "7" }).problem).toMatch(/^(is|could not) /);
  });

  test.each([
    [{ format: "email" }, "no address", undefined],
    [{ properties: { type: { type: "string" }, required: true } }, { type: "a" }, undefined],
    [{ required: ["constructor"] }, {}, 'Instance does not have required property "constructor".'],
    [{ properties: { a: { items: { maximum: 1 } } } }, { a: [0, 2] }, "/a/1: 2 is greater than 1."],
    [{ additionalProperties: false }, { é: 1 }, "/é: It is not allowed."],
    [
      { $schema: "https://json-schema.org/draft-07/schema#", items: [{ maximum: 1 }] },
      [2],
      "/0: 2 is greater than 1.",
    ],
  ])("%j on %j: %s", (schema, value, violation) => {
    expect(schemaViolation(schema, value)).toEqual({ value: violation });
  });

  test("is left as it was", () => {
    const schema = { $defs: { id: { type: "number" } }, $ref: "#/$defs/id" };
    expect(schemaViolation(schema, 7)).toEqual({ value: undefined });
    expect(Object.getOwnPropertyNames(schema.$defs.id)).toEqual(["type"]);
  });
});
