import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { matchResult, matchValue, truthOf } from "../../src/grading/matcher/match.js";
import { OPERATORS } from "../../src/grading/matcher/operators.js";
import { matcherSchema, nearMisses } from "../../src/grading/matcher/rules.js";
import { readSaved, saveSchema } from "../../src/grading/save.js";
import { errorResult, jsonResult, textResult } from "./examples.js";
import { outcome } from "./transcripts.js";

const ABSENT = undefined;
const BIG = 9007199254740993n;
/** As the value of a key, since only a key can be missing. */
const meets = (matcher, value) => truthOf(matchValue({ k: matcher }, value === ABSENT ? {} : { k: value }));
const answered = (result) => ({ outcome: { kind: "result", result } }) as const;

/** A matcher, values that meet it, and values that do not. */
const TABLE: [unknown, unknown[], unknown[]][] = [
  [
    [1, { $anyOf: [2, { $absent: true }] }],
    [[1], [1, 2]],
    [[], [1, 3], [1, 2, 2]],
  ],
  [[1, { $except: [2] }], [[1, 3]], [[1], [1, 2]]],
  [7, [7, 7n], ["7", 8, ABSENT]],
  [BIG, [BIG], [BIG - 1n, Number(BIG)]],
  [null, [null], [0, "null", ABSENT]],
  ["string", ["string"], ["String", "other"]],
  [{ a: { b: 1 } }, [{ a: { b: 1, c: 2 }, d: 3 }], [{ a: { c: 2 } }, { a: [1] }, null]],
  [{}, [{}], [{ a: 1 }, [], ABSENT]],
  [[1, { a: 1 }], [[1, { a: 1, b: 2 }]], [[1], [{ a: 1 }, 1], [1, { a: 1 }, 2]]],
  [{ length: 0 }, [{ length: 0 }], [[], ""]],
  [{ $match: { $gt: 1 } }, [{ $match: { $gt: 1 } }], [{ $match: { $gt: 2 } }, 2]],
  [{ $anyOf: [true, { $absent: true }] }, [true, ABSENT], [false, null]],
  [{ $allOf: [{ a: 1 }, { b: 2 }] }, [{ a: 1, b: 2 }], [{ a: 1 }]],
  [{ $except: [1, 2] }, [3, ABSENT], [1, 2]],
  [{ $absent: true }, [ABSENT], [null, ""]],
  [{ $absent: false }, [null, 0], [ABSENT]],
  [{ $isA: "integer" }, [1, BIG], [1.5, "1"]],
  [{ $isA: "object" }, [{}], [[], null]],
  [{ $isA: null }, [null], [ABSENT, "null"]],
  [{ $between: [1, 2] }, [1, 1.5, 2], [0, 2.1, "1", ABSENT]],
  [{ $between: [BIG, null] }, [BIG, 1e30], [BIG - 1n, Number(BIG)]],
  [{ $fits: { type: "array", minItems: 1 } }, [[1]], [[], ABSENT]],
  [{ $contains: "Café" }, ["a CAFE\u0301 here"], ["cafe", ["Café"]]],
  [{ $matches: "^\\p{Lu}\\d+$" }, ["É12"], ["é12", 12]],
  [{ $includes: [{ $isA: "number" }, 1] }, [[1, "a", 2]], [[1], "1"]],
  [
    { $anyOrder: [{ $isA: "number" }, 1] },
    [[1, 2]],
    [
      [1, 2, 3],
      [2, 2],
    ],
  ],
  [
    { $only: { a: 1, b: { $anyOf: [2, { $absent: true }] } } },
    [{ a: 1 }, { a: 1, b: 2 }],
    [{ a: 1, c: 3 }, []],
  ],
  [{ $only: { $isA: 1 } }, [{ $isA: 1 }], [{}]],
  [{ $exactly: { a: { $absent: true } } }, [{ a: { $absent: true } }], [{}, { a: { $absent: true }, b: 1 }]],
  [{ $exactly: "a" }, ["a"], ["A", ABSENT]],
  [{ $isA: "string", $except: [""] }, ["a"], ["", 1]],
  [{ a: 1, $except: [{ b: 2 }] }, [{ a: 1 }], [{ a: 1, b: 2 }, { a: 2 }]],
];

test.each(TABLE)("%o", (matcher, passing, failing) => {
  expect(matcherSchema.safeParse(matcher).error).toBeUndefined();
  expect(passing.map((value) => meets(matcher, value))).toEqual(passing.map(() => true));
  expect(failing.map((value) => meets(matcher, value))).toEqual(failing.map(() => false));
});

test("the table has every operator", () => {
  const used = TABLE.flatMap(([matcher]) => Object.keys(matcher ?? {}));
  expect([...OPERATORS.keys()].filter((name) => !used.includes(name))).toEqual([]);
});

test("at the top, {} takes any mapping", () => {
  expect([{ a: 1 }, "text"].map((value) => truthOf(matchValue({}, value)))).toEqual([true, false]);
});

test("each mismatch has its path and both sides", () => {
  const matcher = { "a/b": [1, { $allOf: [{ c: 2 }] }], d: { $only: {} }, e: 5 };
  expect(matchValue(matcher, { "a/b": [1, { c: 3 }], d: { x: 1 } }).mismatches).toEqual([
    { path: "/a~1b/1/c", expected: 2, actual: 3 },
    { path: "/d/x", expected: { $absent: true }, actual: 1 },
    { path: "/e", expected: 5, actual: undefined },
  ]);
});

describe("what cannot be compared", () => {
  const unknown = { $fits: { $ref: "https://example.com/elsewhere" } };
  const unmeasured = expect.stringMatching(/^The schema of \$fits/);
  const holding = { $fits: { properties: { a: unknown.$fits } } };

  test.each([
    [holding, unmeasured],
    [{ $except: [holding] }, unmeasured],
    [{ $anyOf: [holding, 1] }, unmeasured],
    [{ $anyOf: [holding, { a: 1 }] }, true],
    [{ $allOf: [holding, { a: 2 }] }, false],
    [{ $except: [holding, { a: 1 }] }, false],
  ])("%j gives %s", (matcher, truth) => expect(meets(matcher, { a: 1 })).toEqual(truth));

  test("stays so in a list", () => {
    expect(meets({ $includes: [holding] }, [{ a: 1 }])).toEqual(unmeasured);
    expect(meets({ $includes: [holding, 2] }, [{ a: 1 }])).toBe(false);
  });

  test("an operand may wait for a value, and is checked once it has one", () => {
    expect(matcherSchema.safeParse({ $between: ["{{low}}", 5], $anyOf: "{{all:json}}" }).success).toBe(true);
    expect(meets({ $except: [{ $between: ["low", 5] }] }, 1)).toMatch(/invalid: \$between needs two numbers/);
  });
});

test.each([
  [{ a: [{ $anyof: [1] }] }, "a.0.$anyof", 'spelt "$anyOf"'],
  [{ $only: { a: { $ISA: "string" } } }, "$only.a.$ISA", 'spelt "$isA"'],
  [{ $anyOf: [] }, "$anyOf", "one or more"],
  [{ $includes: "a" }, "$includes", "a list"],
  [{ $anyOrder: {} }, "$anyOrder", "a list"],
  [{ $except: [{ $absent: "yes" }] }, "$except.0.$absent", "true or false"],
  [{ $isA: "text" }, "$isA", "one of string"],
  [{ $between: [2, 1] }, "$between", "lower number first"],
  [{ $fits: { type: "text" } }, "$fits", "not valid JSON Schema"],
  [{ $contains: ["a"] }, "$contains", "use $includes"],
  [{ $matches: "(" }, "$matches", "JavaScript syntax"],
  [{ $only: [] }, "$only", "a mapping"],
])("%j is invalid at %s", (matcher, path, words) => {
  const issues = matcherSchema.safeParse(matcher).error.issues;
  expect(issues.map((issue) => [issue.path.join("."), issue.message])).toEqual([
    [path, expect.stringContaining(words)],
  ]);
});

test("a near miss is named, and a database's own operators are not", () => {
  expect(nearMisses({ a: { $contain: "x" }, b: { $any_of: [1] }, c: { $match: "^a" } })).toEqual([
    '"$contain" is no operator, so it is matched as a key. Did you mean "$contains"?',
    expect.stringContaining('"$anyOf"'),
    expect.stringContaining('"$matches"'),
  ]);
  const query = [{ $match: { $or: [{ a: { $in: [2], $exists: true, $regex: "a", $not: {} } }] } }];
  expect(nearMisses({ $and: [{ tags: { $all: ["a"] } }], $inc: [1], name: { $containsi: "a" } })).toEqual([]);
  expect(nearMisses([query, { $exactly: { $contain: "x" } }])).toEqual([]);
  expect(matcherSchema.safeParse({ $exactly: { $ANYOF: 1 } }).success).toBe(true);
});

test.each([
  [{ a: 1 }, { ...textResult('{"a":2}'), structuredContent: { a: 1 } }, true],
  [{ a: 2 }, { ...textResult('{"a":2}'), structuredContent: { a: 1 } }, false],
  [{ id: BIG }, textResult(`{"id":${BIG}}`), true],
  ["closed", textResult("closed"), true],
  ["42", textResult("42"), true],
  [42, textResult("42"), true],
  [{ $contains: "CLOSED" }, textResult('{"state":"closed"}'), true],
  [{ $except: [{ $contains: "closed" }] }, jsonResult({ state: "closed" }), false],
  [{ $matches: "^No such" }, errorResult("No such note."), true],
])("a result: %o", (matcher, result, truth) => {
  expect(truthOf(matchResult(matcher, answered(result)))).toBe(truth);
});

test("save reads pointers and patterns, and names what is missing", () => {
  const save = {
    id: "/items/0/id",
    none: "/none",
    all: "",
    digits: '"id":(\\d+)',
    gone: "/items/1",
    no: { pattern: "/x" },
  };
  expect(readSaved(save, answered(textResult(`{"items":[{"id":${BIG}}],"none":null}`)))).toEqual({
    values: { id: BIG, none: null, all: { items: [{ id: BIG }], none: null }, digits: String(BIG) },
    missing: ["gone", "no"],
  });
  for (const bad of [{ a: "(" }, { a: "/~2" }, { "a b": "/a" }])
    expect(saveSchema.safeParse(bad).success).toBe(false);
});

test.each([
  [42, "It is 42.", "pass"],
  [{ $allOf: [{ $contains: "oat" }, { $matches: "milk\\.$" }] }, "Oat milk.", "pass"],
  [{ $allOf: [{ $contains: "oat" }, { $matches: "milk\\.$" }] }, "Oat bread.", "fail"],
  [{ total: { $between: [1, 5] } }, '{"total": 3}', "pass"],
  [{ total: { $between: [1, 5] } }, "Three.", "fail"],
  [{ $except: [{ $contains: "sorry" }] }, "", "fail"],
])("answer: %j on %j", (answer, text, expected) => {
  expect(outcome({ type: "answer", answer }, { answer: text })).toBe(expected);
});

test.each([
  ["/filter/tags/1", "pass"],
  ["/a~1b", "pass"],
  ["/filter/tags/0", "fail"],
  ["/filter/tags/length", "fail"],
])("path %s", (path, expected) => {
  const calls = [{ toolName: "search_notes", arguments: { filter: { tags: ["a", "2"] }, "a/b": 2 } }];
  const check = { type: "toolInputMatches", toolName: "search_notes", path, patterns: ["^2$"] };
  expect(outcome(check, { calls })).toBe(expected);
});

test("the matcher agrees with one that tries everything", () => {
  const isMap = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
  const mayLack = (matcher) => matcher?.$absent === true || matcher?.$anyOf?.some(mayLack) === true;
  const placed = ([first, ...rest], items) =>
    first === undefined ||
    items.some((item, at) => plain(first, item) && placed(rest, items.toSpliced(at, 1)));
  const operators = {
    $anyOf: (list, value) => list.some((each) => plain(each, value)),
    $allOf: (list, value) => list.every((each) => plain(each, value)),
    $except: (list, value) => !list.some((each) => plain(each, value)),
    $absent: (absent, value) => absent === (value === undefined),
    $includes: (list, value) => Array.isArray(value) && placed(list, value),
    $anyOrder: (list, value) => Array.isArray(value) && value.length === list.length && placed(list, value),
    $only: (map, value) =>
      isMap(value) && ["a", "b"].every((key) => plain(map[key] ?? { $absent: true }, value[key])),
  };
  function plain(matcher, value) {
    if (Array.isArray(matcher))
      return (
        Array.isArray(value) &&
        value.length <= matcher.length &&
        matcher.every((each, at) => (at < value.length ? plain(each, value[at]) : mayLack(each)))
      );
    if (!isMap(matcher)) return matcher === value;
    if (Object.keys(matcher).length === 0) return isMap(value) && Object.keys(value).length === 0;
    return Object.entries(matcher).every(([key, each]) =>
      operators[key] ? operators[key](each, value) : isMap(value) && plain(each, value[key]),
    );
  }
  const bit = fc.constantFrom(0, 1);
  const mapOf = (item) => fc.record({ a: item, b: item }, { requiredKeys: [] });
  const listOf = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 3 });
  const values = (depth) =>
    depth ? fc.oneof(bit, listOf(values(depth - 1)), mapOf(values(depth - 1))) : bit;
  const matchers = (depth) => {
    if (depth === 0) return fc.oneof(bit, fc.record({ $absent: fc.boolean() }));
    const inner = matchers(depth - 1);
    const onLists = ["$anyOf", "$allOf", "$except", "$includes", "$anyOrder"];
    return fc.oneof(
      inner,
      listOf(inner),
      mapOf(inner),
      fc.record({ $only: mapOf(inner) }),
      ...onLists.map((name) => fc.record({ [name]: listOf(inner, 1) })),
    );
  };
  let passes = 0;
  fc.assert(
    fc.property(matchers(2), values(2), (matcher, value) => {
      if (plain(matcher, value)) passes++;
      return meets(matcher, value) === plain(matcher, value);
    }),
    { seed: 16, numRuns: 3000 },
  );
  expect(passes).toBeGreaterThan(300);
});
