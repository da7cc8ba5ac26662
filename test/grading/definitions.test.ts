import { describe, expect, test } from "vitest";
import * as z from "zod";
import { assertionDefinitions, assertionSchema } from "../../src/grading/assertions.js";
import { STANDARD_CHECKS } from "../../src/grading/standard-checks.js";
import { EXAMPLES } from "./examples.js";
import { entriesOf, grade } from "./transcripts.js";

test("every type has an example", () => {
  expect(EXAMPLES.map(({ assertion }) => assertion.type)).toEqual(
    assertionDefinitions.map(({ type }) => type).filter((type) => type !== "custom"),
  );
  expect(EXAMPLES).toHaveLength(44);
});

describe.each(EXAMPLES)("$assertion.type", ({ assertion, pass, fail }) => {
  test("loads, and refuses an unknown key", () => {
    expect(assertionSchema.parse(assertion)).toEqual(assertion);
    expect(assertionSchema.safeParse({ ...assertion, toolname: "x" }).success).toBe(false);
  });

  test("passes", () => {
    expect(grade(assertion, pass)).toEqual({
      scorerId: `predicate:${assertion.type}#0`,
      role: assertion.role ?? "gating",
      asked: expect.stringMatching(`^${assertion.type}( |$)`),
      status: "scored",
      passed: true,
    });
  });

  test("fails, and says why and where", () => {
    const score = grade(assertion, fail);
    expect(score).toMatchObject({ status: "scored", passed: false });
    expect(score.pointer).toMatch(/^cases\[0\]\.assertions\[0\](\.calls\[1\])?$/);
    expect(score.reason).toMatch(/^\S.*\.$/);
    expect(`${score.reason} ${score.expected} ${score.actual}`).not.toMatch(
      /undefined(?<!is undefined)|\[object/,
    );
    for (const at of score.entries ?? []) expect(entriesOf(fail)[at]).toBeDefined();
  });
});

const matches = (fields) => ({ type: "toolResultMatches", patterns: ["a"], ...fields });

test.each([
  [{ type: "noEndingQuestion" }, "role"],
  [{ type: "noEndingQuestion", role: "required" }, "role"],
  [{ type: "noToolErrors", severity: "warn" }, "severity"],
  [{ type: "responseMatches", pattern: "(" }, "pattern"],
  [{ type: "responseCloseTo", reference: " \n", maxDistance: 0, normalizeWhitespace: true }, "reference"],
  [{ type: "toolAnnotationsPresent", require: ["readOnlyHint", "readOnlyHint"] }, "require.1"],
  [{ type: "onlyToolsCalled", toolNames: [" "] }, "toolNames.0"],
  [{ type: "toolCalledWith", toolName: "a", args: {} }, "args.args"],
  [{ type: "toolResultMatchesSchema" }, "schema"],
  [{ type: "toolResultMatchesSchema", schema: { title: "é".repeat(8200) } }, "schema"],
  [matches({ min: 0 }), "min"],
  [matches({ max: 0 }), "max"],
  [matches({ min: 3, max: 2 }), "max"],
  [matches({ path: "a/b" }), "path"],
  [matches({ flags: "g" }), "flags"],
  ...["a(?=b)", "(?<!a)b", "(a)\\1", "(?<n>a)\\k<n>", "[", "[[:alpha:]]", "\\p{Nope}"].map((pattern) => [
    matches({ patterns: ["a", pattern] }),
    "patterns.1",
  ]),
])("%j is invalid at %s", (assertion, path) => {
  expect(assertionSchema.safeParse(assertion).error.issues.map((issue) => issue.path.join("."))).toEqual([
    path,
  ]);
});

test.each(["\\(?=", "[(?=]", "\\\\1", "(?<name>a)", "(\\w+)*", "\\p{L}+", "a\\-b"])(
  "the pattern %s loads",
  (pattern) => {
    expect(assertionSchema.safeParse(matches({ patterns: [pattern] })).error).toBeUndefined();
  },
);

test("an expected argument named __proto__ is kept", () => {
  const args = { args: JSON.parse('{"__proto__": 1}') };
  const assertion = assertionSchema.parse({ type: "toolCalledWith", toolName: "read_note", args });
  expect(grade(assertion, { calls: [{ toolName: "read_note" }] }).passed).toBe(false);
  expect(grade(assertion, { calls: [{ toolName: "read_note", arguments: args.args }] }).passed).toBe(true);
});

test("the standard checks are valid advisory assertions", () => {
  for (const check of Object.values(STANDARD_CHECKS)) {
    expect(assertionSchema.safeParse({ ...check, role: "advisory", severity: "warn" }).error).toBeUndefined();
  }
});

test("the JSON Schema has a closed, described variant for each type", () => {
  const { oneOf } = z.toJSONSchema(assertionSchema);
  expect(
    oneOf.map((variant) => [
      variant.properties.type.const,
      variant.description,
      variant.additionalProperties,
    ]),
  ).toEqual(assertionDefinitions.map(({ type, doc }) => [type, doc, false]));
});
