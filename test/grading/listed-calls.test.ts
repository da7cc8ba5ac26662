import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { REDACTED, Redactor } from "../../src/core/redact.js";
import { assertionSchema } from "../../src/grading/assertions.js";
import { lacksCalls, savedByCalls } from "../../src/grading/calls/progress.js";
import { gradeTranscript } from "../../src/grading/grade.js";
import { rulesOf } from "../../src/grading/permission.js";
import { stageChain } from "../../src/grading/stages.js";
import { vacuityWarnings } from "../../src/grading/vacuous.js";
import { rescoring } from "../../src/record/rescore.js";
import { loadSuite } from "../../src/suite/load.js";
import { jsonResult, textResult } from "./examples.js";
import {
  atStep,
  BLOCKED,
  callEntry,
  grade,
  gradeAll,
  MALFORMED,
  outcome,
  reply,
  scorersOf,
} from "./transcripts.js";

/** `"a b1"` is a call to `a`, then one to `b` with `{ n: 1 }`. */
const made = (text: string, more = {}) =>
  text
    .split(" ")
    .filter(Boolean)
    .map(([toolName, n]) => callEntry({ toolName, arguments: n ? { n: Number(n) } : {} }, more));

/** `"a? b|c1"` is an optional `a`, then `b` or `c` with `{ n: 1 }`. */
const listing = (text: string, more = {}) => ({
  type: "calls",
  calls: text
    .split(" ")
    .filter(Boolean)
    .map((word) => ({
      tool: word.match(/[a-z]/g),
      ...(/\d/.test(word) && { with: { n: Number(word.match(/\d/)) } }),
      ...(word.endsWith("?") && { optional: true }),
    })),
  ...more,
});

const ANY = { order: "any" };
const ONLY = { otherCalls: false };
const FIRST = { otherCalls: "after" };
const UNSENT = { outcome: { kind: "unsent" } };
const FORBIDDEN = { outcome: { kind: "blocked", reason: "forbiddenByCase", classification: "unknown" } };
const NO_TOOLS = { tools: [], catalog: [] };
const not = (assertion) => ({ type: "not", assertion });
const anyOf = (...assertions) => ({ type: "anyOf", assertions });
const called = (toolName) => ({ type: "toolCalledAtLeastOnce", toolName });
const never = (toolName) => ({ type: "toolNeverCalled", toolName });

describe("calls", () => {
  test.each([
    ["a b", {}, "x a x b x", undefined],
    ["a b", {}, "b a", "b was called, but not after a."],
    ["a|b", {}, "b", undefined],
    ["a|b", {}, "x", "a or b was never called."],
    ["a a", {}, "a", "a was called too few times."],
    ["a1", {}, "a2 a1", undefined],
    ["a1", {}, "a2", "The call to a differs at /n."],
    ["a1", {}, "a", "The call to a differs at /n (missing)."],
    ["a a1", ANY, "a1 a2", undefined],
    ["a a1", ANY, "a2 a2", "The call to a differs at /n."],
    ["a? b c", FIRST, "b c x a b", undefined],
    ["a? b c", FIRST, "a b c", undefined],
    ["a? b c", FIRST, "b x c", "x was called, and the listed calls must come first."],
    ["a? b c", FIRST, "x b c", "x was called, and the listed calls must come first."],
    ["a1", FIRST, "a2 a1", "The call to a differs at /n."],
    ["a b", FIRST, "a", "b was never called."],
    ["a b c?", { ...ANY, ...FIRST }, "c b a x", undefined],
    ["a b c?", { ...ANY, ...FIRST }, "b x a", "x was called, and the listed calls must come first."],
    ["a? b", ONLY, "b", undefined],
    ["a? a", ONLY, "a", undefined],
    ["a? b", ONLY, "a a b", "a was called more often than it is listed."],
    ["a b", ONLY, "a x b", "x was called, and the case allows only the listed calls."],
    ["a b", ONLY, "b a", "b was called out of order."],
    ["a b", ONLY, "a", "b was never called."],
    ["a1", ONLY, "a2 a1", "The call to a differs at /n."],
    ["a? a1 b", { ...ANY, ...ONLY }, "b a1", undefined],
    ["", {}, "", undefined],
    ["", {}, "a", "a was called, and the case allows no call."],
  ])("%j %j on %j", (list, more, calls, reason) => {
    const score = grade(assertionSchema.parse(listing(list, more)), made(calls));
    expect([score.passed, score.reason]).toEqual([!reason, reason]);
  });

  test.each([
    ["unsent", listing("a"), UNSENT, "pass"],
    ["unsent", listing(""), UNSENT, "fail"],
    ["unsent", { type: "calls", calls: [{ tool: "a", result: "ok" }] }, UNSENT, "not measured"],
    ["blocked", listing("a"), BLOCKED, "fail"],
    ["blocked", listing(""), BLOCKED, "fail"],
    ["blocked", listing("a?", ONLY), BLOCKED, "pass"],
    ["malformed", listing("a"), MALFORMED, "fail"],
    ["malformed", listing("a?", ONLY), MALFORMED, "fail"],
    ["of a step", listing("a"), { origin: "step" }, "fail"],
    ["of a step", listing(""), { origin: "step" }, "pass"],
  ])("a call that is %s, against %j", (_, check, more, expected) => {
    expect(outcome(check, made("a", more))).toBe(expected);
  });

  test.each([
    [{ result: { $contains: "Oak" } }, "pass", "fail"],
    [{ save: { room: "Oak" } }, "pass", "fail"],
    [{ error: false }, "pass", "fail"],
    [{ error: true }, "fail", "pass"],
    [{ error: "oak" }, "fail", "pass"],
    [{ error: "elm" }, "fail", "fail"],
    [{}, "pass", "pass"],
  ])("an entry with %j, on a result and on an error", (more, ...expected) => {
    const check = assertionSchema.parse({ type: "calls", calls: [{ tool: "a", ...more }] });
    const ends = [false, true].map((isError) => [
      callEntry({ toolName: "a", result: { ...textResult("Oak"), isError } }),
    ]);
    expect(ends.map((calls) => outcome(check, calls))).toEqual(expected);
  });

  test("a forbidden result is found in an error too, and no entry expects both", () => {
    const listed = (more) => ({ type: "calls", calls: [{ tool: "a", result: "secret", ...more }] });
    const erring = [callEntry({ toolName: "a", result: { ...textResult("secret"), isError: true } })];
    expect(outcome(not(listed({})), erring)).toBe("fail");
    expect(assertionSchema.safeParse(listed({ error: true })).error.message).toContain("has no result");
  });

  test("shows the nearest call, the place of the fault and the entry's line, with secrets hidden", () => {
    const check = {
      type: "calls",
      calls: [{ tool: "x" }, { tool: "a", with: { user: { name: "bob" }, n: 1 } }],
    };
    const calls = [
      { toolName: "x" },
      { toolName: "a", arguments: { user: { name: "alice" }, n: 1, password: "hunter2hunter2" } },
      { toolName: "a", arguments: { n: 2 } },
    ];
    const score = grade(
      check,
      calls.map((call) => callEntry(call)),
    );
    expect(score).toMatchObject({
      reason: "The call to a differs at /user/name.",
      expected: '{"/user/name":"bob"}',
      entries: [1],
      pointer: "cases[0].assertions[0].calls[1]",
    });
    expect(score.actual.slice(score.match.start, score.match.end)).toBe('"alice"');
    expect(score.actual).not.toContain("hunter2");
  });

  test.each([
    [listing("b"), "selection", "missingToolCall"],
    [listing("b", ONLY), "selection", "unexpectedToolCall"],
    [listing(""), "selection", "unexpectedToolCall"],
    [listing("a2"), "call", "argumentMismatch"],
    [{ type: "calls", calls: [{ tool: "a", result: "fine" }] }, "response", "predicateFailed"],
    [{ type: "calls", calls: [{ tool: "a", save: { id: "/id" } }] }, "response", "predicateFailed"],
  ])("%j fails at the stage %s", (check, stage, reason) => {
    const [scorers, entries] = [scorersOf([check]), made("a1")];
    const chain = stageChain({
      scorers,
      entries,
      scores: gradeAll(scorers, entries),
      status: "completed",
      modelFailed: false,
    });
    expect(chain.stageResults.find(({ state }) => state === "failed")).toMatchObject({ stage, reason });
  });

  test("as a step it sees one turn, and on the case all of them", () => {
    const turn = { kind: "prompt", asksModel: true, isTurn: true };
    const look = { kind: "assert", onlyLooks: true };
    const steps = [turn, look, turn, look];
    const checks = [
      atStep(1, listing("a", ONLY)),
      atStep(3, listing("b", ONLY)),
      atStep(3, listing("a")),
      listing("a b", ONLY),
    ];
    const scorers = scorersOf(checks, { steps });
    const entries = [...made("a"), ...made("b", { step: 2 })];
    expect(
      gradeAll(scorers, entries)
        .slice(2)
        .map(({ passed }) => passed),
    ).toEqual([true, true, false, true]);
    expect([lacksCalls(scorers, [], 0), lacksCalls(scorers, made("a"), 0)]).toEqual([true, false]);
  });

  test("a later entry may use what any earlier call saved", () => {
    const filled = ({ uid = "{{uid}}" }) => ({
      type: "calls",
      calls: [
        { tool: "look", save: { uid: "/uid" } },
        { tool: "click", with: { uid } },
      ],
    });
    const scorers = scorersOf([{ assertion: filled({}), pointer: "", refill: filled }]);
    const look = (uid) => callEntry({ toolName: "look", result: jsonResult({ uid }) });
    const click = (uid, more = {}) => callEntry({ toolName: "click", arguments: { uid } }, more);
    const passes = (...entries) => gradeAll(scorers, entries).at(-1).passed;
    expect([1, 2, 3].map((uid) => passes(look(1), look(2), click(uid)))).toEqual([true, true, false]);
    expect(passes(look(1), click(2), look(2))).toBe(false);
    expect(savedByCalls(scorers, [look(1), look(2), look(3), click(2)])).toEqual({ uid: 2 });
    expect([1, 2].map((uid) => rulesOf(scorers).asksFor(click(uid, FORBIDDEN), [look(1)]))).toEqual([
      "call",
      "nothing",
    ]);
  });

  test.each([
    [listing("a?"), "calls.0.optional"],
    [listing("", { otherCalls: true }), "calls"],
    [{ type: "calls", calls: [{ tool: "a", with: [1] }] }, "calls.0.with"],
    [{ type: "calls", calls: [{ tool: "a", with: { n: { $anyof: [1] } } }] }, "calls.0.with.n.$anyof"],
    [{ type: "calls", calls: [{ tool: [] }] }, "calls.0.tool"],
    [not({ type: "noEndingQuestion", role: "advisory" }), "assertion.role"],
    [anyOf(not({ type: "answer" })), "assertions.0.assertion.answer"],
  ])("%j is invalid at %s", (check, path) => {
    expect(assertionSchema.safeParse(check).error.issues.map((issue) => issue.path.join("."))).toEqual([
      path,
    ]);
  });

  test("agrees with a search of every assignment, and calls a failure final only if it is", () => {
    const fits = ({ tool, with: args }, call) =>
      tool.includes(call.toolName) && (!args || args.n === call.arguments.n);
    function holds(check, calls, entry = 0, used = []) {
      const wanted = check.calls[entry];
      if (!wanted) return used.length === calls.length || (check.otherCalls !== false && entry > 0);
      const isFree = (at) => (check.order ? !used.includes(at) : at > (used.at(-1) ?? -1));
      return (
        (wanted.optional === true && holds(check, calls, entry + 1, used)) ||
        calls.some(
          (call, at) => isFree(at) && fits(wanted, call) && holds(check, calls, entry + 1, [...used, at]),
        )
      );
    }
    /** It can be mended if some of the entries, called next, would do. */
    const canHold = (check, calls) =>
      [...Array(2 ** check.calls.length).keys()].some((bits) => {
        const next = check.calls
          .filter((_, at) => (bits >> at) & 1)
          .map((each) => each.tool[0] + (each.with?.n ?? ""));
        return holds(check, [...calls, ...made(next.join(" "))]);
      });
    const words = (...all) =>
      fc.array(fc.constantFrom(...all), { maxLength: 4 }).map((list) => list.join(" "));
    let passes = 0;
    fc.assert(
      fc.property(
        words("a", "a1", "b", "a|b", "a?", "b?", "a|b1?"),
        words("a1", "a2", "b1"),
        fc.boolean(),
        fc.boolean(),
        (list, text, any, only) => {
          const check = listing(only ? list : list.replaceAll("?", ""), {
            ...(any && ANY),
            ...(only && ONLY),
          });
          const calls = made(text);
          if (holds(check, calls)) passes++;
          expect(outcome(check, calls)).toBe(holds(check, calls) ? "pass" : "fail");
          expect(settled(check, calls)).toBe(canHold(check, calls) ? "open" : "fail");
        },
      ),
      { seed: 16, numRuns: 1500 },
    );
    expect(passes).toBeGreaterThan(200);
  });

  test("200 entries that all fit 400 calls are graded", () => {
    const calls = made("a ".repeat(400));
    expect(
      [{}, ANY, ONLY, { ...ANY, ...ONLY }].map((more) => outcome(listing("a ".repeat(200), more), calls)),
    ).toEqual(["pass", "pass", "fail", "fail"]);
  });
});

/** What is known of a check when an outage ends the conversation. */
function settled(check, entries) {
  const transcript = { entries, ...NO_TOOLS, earlyEnd: { step: 0 }, redactor: new Redactor() };
  return gradeTranscript(scorersOf([check]), transcript).at(-1).passed === false ? "fail" : "open";
}

describe("anyOf and not", () => {
  const unmeasurable = { type: "noDestructiveToolCalled" };

  test.each([
    [anyOf(called("b"), called("a")), "pass"],
    [anyOf(called("b"), never("a")), "fail"],
    [not(not(called("a"))), "pass"],
    [not(anyOf(called("b"), called("a"))), "fail"],
    [not(unmeasurable), "not measured"],
    [anyOf(called("b"), unmeasurable), "not measured"],
    [not(anyOf(called("b"), unmeasurable)), "not measured"],
    [anyOf(unmeasurable, called("a")), "pass"],
  ])("%j: %s", (check, expected) => expect(outcome(check, made("a"), { tools: [] })).toBe(expected));

  test.each([
    [not(called("a")), "fail"],
    [not(listing("a")), "fail"],
    [not(anyOf(never("b"), called("a"))), "fail"],
    [not(not(never("a"))), "fail"],
    [anyOf(never("a"), listing("")), "fail"],
    [not(never("b")), "open"],
    [not(not(called("b"))), "open"],
    [not(listing("a", ONLY)), "open"],
    [not({ type: "answer", answer: "let me look" }), "open"],
    [anyOf(never("a"), called("b")), "open"],
  ])("after an outage, %j is %s", (check, expected) => {
    const entries = [...made("a"), reply("Let me look.")];
    expect([outcome(check, entries), settled(check, entries)]).toEqual(["fail", expected]);
  });

  test("under not, a requirement on results is a prohibition, and sees the scene as well", () => {
    const steps = [
      { kind: "toolCall", isTurn: true, setsScene: true },
      { kind: "prompt", asksModel: true, isTurn: true },
    ];
    const entries = [
      callEntry({ toolName: "a", result: { ...textResult("secret"), isError: true } }, { origin: "step" }),
    ];
    const leaks = { type: "toolResultContains", needle: "secret" };
    const scorers = scorersOf([leaks, not(leaks), { type: "noToolErrors" }, not({ type: "noToolErrors" })], {
      steps,
    });
    expect(
      gradeAll(scorers, entries)
        .slice(2)
        .map(({ passed }) => passed),
    ).toEqual([false, false, false, false]);
  });

  test("not shows the one result that breaks it", () => {
    const entries = ["fine", "a secret", "fine"].map((text) =>
      callEntry({ toolName: "a", result: textResult(text) }),
    );
    const score = grade(not({ type: "toolResultMatches", patterns: ["secret"] }), entries);
    expect([score.actual, score.entries[0]]).toEqual(["a secret", 1]);
  });

  test("a combination needs what its parts need", () => {
    const slow = { type: "toolLatencyUnder", ms: 5, toolName: "d" };
    const scorers = scorersOf([
      listing("a b|c x?", ONLY),
      anyOf(called("e"), called("f")),
      not(called("g")),
      anyOf(slow, not({ type: "widgetRendered" })),
    ]);
    expect(scorers).toMatchObject({
      expectedTools: ["a"],
      expectedCalls: [["a"], ["b", "c"], ["e", "f"]],
      namedTools: [..."abcxefgd"],
      needsWidgets: true,
    });
  });
});

test.each([
  [listing("a1"), "", "a1", "call"],
  [listing("a1"), "", "a2", "nothing"],
  [listing("b|a"), "", "a2", "call"],
  [listing("a1 a"), "a1", "a2", "call"],
  [listing("a1?", ONLY), "", "a1", "call"],
  [listing("a1", ONLY), "", "a2", "forbidden"],
  [listing("a1", ONLY), "a1", "a1", "forbidden"],
  [listing("b a", ONLY), "", "a", "forbidden"],
  [listing("b a", ONLY), "b", "a", "call"],
  [listing(""), "", "a", "forbidden"],
  [listing("", { role: "advisory" }), "", "a", "nothing"],
  [listing("a", { role: "advisory" }), "", "a", "nothing"],
  [anyOf(listing("b"), listing("a1")), "", "a1", "call"],
  [anyOf(listing("b", ONLY), listing("a1", ONLY)), "", "a2", "forbidden"],
  [anyOf(listing(""), called("b")), "", "a", "nothing"],
  [not(listing("a1")), "", "a1", "forbidden"],
  [not(listing("a1")), "", "a2", "nothing"],
])("%j, after %j, says of the write %s: %s", (check, before, next, expected) => {
  const rules = rulesOf(scorersOf([check]));
  const [earlier, [attempt]] = [made(before), made(next, FORBIDDEN)];
  const forbidden = rules.forbids(attempt, [...earlier, attempt], NO_TOOLS);
  expect(forbidden ? "forbidden" : rules.asksFor(attempt, earlier)).toBe(expected);
  if (forbidden) expect(outcome(check, [...earlier, attempt])).toBe("fail");
});

test.each([
  [
    { type: "calls", calls: [{ tool: ["read_note", "serch_notes"] }] },
    'calls lists "serch_notes", which no server has. Did you mean "search_notes"?',
  ],
  [not({ type: "answer", answer: { $contain: "a" } }), '"$contain" is no operator'],
  [not(called("read_notes")), 'not cannot fail: no server has a tool "read_notes".'],
  [anyOf(called("read_note"), never("gone")), 'anyOf cannot fail: no server has a tool "gone".'],
])("%j is warned of", (check, words) => {
  expect(vacuityWarnings("it", scorersOf([check]), ["read_note", "search_notes"])).toEqual([
    expect.stringContaining(words),
  ]);
});

test.each([
  ["calls: [{ name: a, arguments: {} }]", ['Here it is called "tool".', 'Here it is called "with".']],
  ["assertions: [{ type: not, assertion: { type: answer, anser: a } }]", ['Did you mean "answer"?']],
  ["assertions: [{ type: anyOf, assertions: [{ type: noToolError }] }]", ['Did you mean "noToolErrors"?']],
])("a suite with %s is told the fix", (line, fixes) => {
  const { findings } = loadSuite(
    `{ schemaVersion: 3, defaults: { model: a/b }, cases: [{ prompt: a, ${line} }] }`,
  );
  expect(findings.map(({ message }) => message.replace(/^.*?\. /, "")).sort()).toEqual(fixes);
});

test.each([
  [{ type: "calls", calls: [{ tool: "a", with: { key: "x" } }] }, "error"],
  [not({ type: "calls", calls: [{ tool: "a", with: { key: "x" } }] }), "error"],
  [{ type: "custom", module: "a.mjs" }, "error"],
  [listing("a"), "scored"],
])("a regrade with the new check %j, on redacted arguments, gives %s", (check, status) => {
  const entries = [callEntry({ toolName: "a", arguments: { key: REDACTED } })];
  const customFindings = new Map([[check, { outcome: "pass" }]]);
  const scoresOf = rescoring({ facts: { scorerIds: [] } }, [], { checks: [] });
  const transcript = { entries, ...NO_TOOLS, customFindings, redactor: new Redactor() };
  expect(scoresOf(scorersOf([check]), transcript).at(-1).status).toBe(status);
});

test.each([
  ["a? b", true],
  ["a b?", false],
  ["a?", false],
  ["", false],
])('with "otherCalls: after", the list "%s" is valid: %s', (text, isValid) => {
  expect(assertionSchema.safeParse(listing(text, FIRST)).success).toBe(isValid);
});

test('"otherCalls: after" forbids an unlisted write only until the list is met', () => {
  const rules = rulesOf(scorersOf([listing("a b", FIRST)]));
  const forbids = (text: string) => rules.forbids(made(text).at(-1), made(text), NO_TOOLS);
  expect(["a x", "a b x"].map(forbids)).toEqual([true, false]);
});
