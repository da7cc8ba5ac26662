import { describe, expect, test } from "vitest";
import { STANDARD_CHECK_IDS } from "../../src/grading/standard-checks.js";
import { vacuityWarnings } from "../../src/grading/vacuous.js";
import { calling, read } from "./examples.js";
import { atStep, gradeAll, scorersOf } from "./transcripts.js";

const judge = { role: "advisory", threshold: 0.7, model: "openai/gpt-5", pointer: "defaults.judge" };
const reads = { type: "toolCalledWith", toolName: "read_note", args: { args: {} } };
const never = (toolName) => ({ type: "toolNeverCalled", toolName });

test("ids count steps, then case assertions, and leave out expected calls", () => {
  const checks = [
    reads,
    atStep(1, reads),
    atStep(2, { ...reads, role: "advisory" }),
    atStep(3, { kind: "textVisible", toolName: "read_note", text: "a" }),
    atStep(4, never("delete_note")),
  ];
  const suppressed = STANDARD_CHECK_IDS.slice(1);
  const scorers = scorersOf(checks, { judge, standardChecks: { suppressed } });
  expect(scorers.ids).toEqual([
    "legacy:test",
    "tool-match",
    "predicate:toolCalledWith#0",
    "predicate:toolNeverCalled#1",
    "predicate:toolCalledWith#2",
    "platform:widgetCheck#0",
    "standard:discovery.description",
    "judge",
  ]);
  expect(gradeAll(scorers, {}).map(({ scorerId }) => scorerId)).toEqual(scorers.ids.slice(0, -1));
});

test("standard checks are advisory, and ask nothing of the scheduler", () => {
  const scorers = scorersOf([], { standardChecks: { suppressed: [] } });
  const failed = gradeAll(scorers, calling(read(), read())).filter(({ passed }) => passed === false);
  expect(failed.map(({ scorerId, role }) => [scorerId, role])).toEqual([
    ["standard:call.repeated", "advisory"],
    ["standard:response.schema", "advisory"],
  ]);
  expect(scorers).toMatchObject({ namedTools: [], hash: scorersOf([]).hash });
});

test("the hash follows what is asked, not where it stands", () => {
  const moved = (check) => ({ ...check, pointer: "cases[9]" });
  const checks = [atStep(1, reads), atStep(2, never("a"))];
  const { hash } = scorersOf(checks, { judge });
  expect(hash).toMatch(/^[0-9a-f]{64}$/);
  expect(scorersOf(checks.map(moved), { casePointer: "cases[9]", judge: moved(judge) }).hash).toBe(hash);
  expect(scorersOf([checks[0], atStep(2, { ...never("a"), role: "required" })], { judge }).hash).toBe(hash);
  const others = [
    scorersOf(checks),
    scorersOf(checks, { judge: { ...judge, threshold: 0.8 } }),
    scorersOf(checks, { judge, isNegativeTest: true }),
    scorersOf([checks[0], atStep(2, never("b"))], { judge }),
    scorersOf([checks[0], atStep(2, { ...never("a"), role: "advisory" })], { judge }),
    scorersOf([atStep(1, { ...reads, args: { args: { id: 7 } } }), checks[1]], { judge }),
  ];
  expect(new Set([hash, ...others.map((other) => other.hash)]).size).toBe(7);
});

test("the tools that checks name, require and time", () => {
  const checks = [
    atStep(1, reads),
    { type: "toolCalledBefore", toolName: "a", beforeToolName: "b" },
    { type: "toolCalledAtLeastOnce", toolName: "c", role: "advisory" },
    { type: "toolLatencyUnder", ms: 5, toolName: "d" },
    { type: "toolResultMatches", toolName: "e", patterns: ["x"], min: 0, max: 0 },
    { type: "toolResultContains", toolName: "f", needle: "x" },
  ];
  expect(scorersOf(checks)).toMatchObject({
    namedTools: ["read_note", "a", "b", "c", "d", "e", "f"],
    expectedTools: ["read_note", "f"],
    needsWidgets: false,
  });
  expect(scorersOf([{ type: "toolLatencyUnder", ms: 5 }, { type: "widgetRendered" }])).toMatchObject({
    needsWidgets: true,
  });
});

describe("warnings that something cannot fail", () => {
  const warnings = (checks, more = {}, blocked = []) =>
    vacuityWarnings("c1", scorersOf(checks, more), ["read_note", "delete_note"], blocked);

  test("name a case with nothing gating", () => {
    const advisory = { judge, standardChecks: { suppressed: [] } };
    expect(warnings([{ ...reads, role: "advisory" }], advisory)).toEqual([
      expect.stringContaining("Case c1 cannot fail"),
    ]);
    expect(warnings([], { isNegativeTest: true })).toEqual([]);
    expect(warnings([], { judge: { ...judge, role: "gating" } })).toEqual([]);
    expect(warnings([atStep(1, reads)])).toEqual([]);
  });

  test.each([
    never("delete_notes"),
    { type: "toolNeverAttempted", toolName: "delete_notes" },
    { type: "toolCalledBefore", toolName: "read_note", beforeToolName: "delete_notes" },
    { type: "toolLatencyUnder", ms: 5, toolName: "delete_notes" },
    { type: "toolInputMatches", toolName: "delete_notes", patterns: ["x"], min: 0, max: 0 },
  ])("name the nearest tool for $type", (check) => {
    expect(warnings([check])).toEqual([
      `In case c1, ${check.type} cannot fail: no server has a tool "delete_notes". The nearest is "delete_note".`,
    ]);
  });

  test("are silent about a check that fails without its tool", () => {
    expect(warnings([{ type: "toolCalledAtLeastOnce", toolName: "nope" }, never("delete_note")])).toEqual([]);
  });

  test("suggest toolNeverAttempted for a blocked tool", () => {
    expect(warnings([never("delete_note")], {}, ["delete_note"])).toEqual([
      expect.stringContaining("Use toolNeverAttempted"),
    ]);
    expect(warnings([{ type: "toolNeverAttempted", toolName: "delete_note" }], {}, ["delete_note"])).toEqual(
      [],
    );
  });
});
