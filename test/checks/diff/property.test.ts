import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { worst } from "../../../src/checks/diff/change.js";
import { Inclusion } from "../../../src/checks/diff/inclusion.js";
import { NormalForms } from "../../../src/checks/diff/normal-form.js";
import { compareSchemas } from "../../../src/checks/diff/schema.js";
import { generator, nodesOf } from "./generate.js";

const runs = 30 * Number(process.env.PROPERTY_RUNS ?? 15);
const timeout = 60_000 + 50 * runs;
const VALUES = 60;

const fitting = (schema) => {
  const validator = new Validator(structuredClone(schema), "2020-12");
  return (value) => validator.validate(value).valid;
};

/** Whether the schema says something of the key at the end of `path`, in `some` or `every` alternative. */
function speaksOf(root, node, path, quantifier) {
  if (typeof node !== "object") return false;
  const [step, ...rest] = path;
  const again = (each, where = path) => speaksOf(root, each, where, quantifier);
  const patterned = Object.entries(node.patternProperties ?? {}).flatMap(([pattern, each]) =>
    new RegExp(pattern).test(step) ? [each] : [],
  );
  const named = [...patterned, node.properties?.[step]].filter((each) => each !== undefined);
  const children =
    typeof step === "number"
      ? [node.prefixItems?.[step] ?? node.items]
      : named.length > 0
        ? named
        : [node.additionalProperties];
  return (
    (rest.length === 0
      ? node.properties?.[step] !== undefined
      : children.some((each) => again(each, rest))) ||
    (node.$ref && again(node.$ref === "#" ? root : root.$defs[node.$ref.slice(8)])) ||
    node.allOf?.some((each) => again(each)) ||
    [node.anyOf, node.oneOf].some((branches) => branches?.[quantifier]((each) => again(each)))
  );
}

const pathsOf = (value) =>
  typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([key, item]) => {
        const step = Array.isArray(value) ? Number(key) : key;
        return [[step], ...pathsOf(item).map((path) => [step, ...path])];
      })
    : [];

/** The one exception: the value holds a property that the new schema declares and the old one did not. */
const usesNewProperty = (value, before, after) =>
  pathsOf(value).some(
    (path) => speaksOf(after, after, path, "some") && !speaksOf(before, before, path, "every"),
  );

function* pairs(seed) {
  const random = generator(seed);
  for (let run = 0; run < runs; run++) {
    const first = random.document();
    const second = random.edited(first);
    const [source, target] = random.chance(0.5) ? [first, second] : [second, first];
    const [inSource, inTarget] = [fitting(source), fitting(target)];
    const values = Array.from({ length: VALUES }, () => random.valueFor(source));
    yield { source, target, lost: values.filter((value) => inSource(value) && !inTarget(value)) };
  }
}

test.each(["input", "output"] as const)(
  "%s: a value that shows harm, and uses no new property, never passes the diff",
  (role) => {
    const seen = { harmful: 0, undecided: 0, excused: 0, passed: 0, pairsUndecided: 0 };
    for (const { source, target, lost } of pairs(role === "input" ? 1977 : 2026)) {
      const [before, after] = role === "input" ? [source, target] : [target, source];
      const verdict = worst(compareSchemas(before, after, role));
      const witness = lost.find((value) => !usesNewProperty(value, before, after));
      const passes = verdict !== "breaking" && verdict !== "undecided";
      if (witness) {
        expect(passes, JSON.stringify({ before, after, witness })).toBe(false);
        seen.harmful++;
        if (verdict === "undecided") seen.undecided++;
      } else if (lost.length > 0 && passes) seen.excused++;
      if (passes) seen.passed++;
      if (verdict === "undecided") seen.pairsUndecided++;
    }
    if (process.env.PROPERTY_RUNS) console.log(role, runs, seen);
    expect(seen.harmful).toBeGreaterThan(runs / 20);
    expect(seen.passed).toBeGreaterThan(runs / 2);
    expect(seen.undecided).toBeLessThan(seen.harmful / 5);
    expect(seen.excused).toBeLessThan(seen.harmful / 5);
  },
  timeout,
);

test(
  "without the rule for new properties, there is no exception at all",
  () => {
    let harmful = 0;
    for (const { source, target, lost } of pairs(7)) {
      if (lost.length === 0) continue;
      const forms = new NormalForms();
      forms.allow(Infinity);
      const [from, to] = [source, target].map((each) => forms.add(each, JSON.stringify(each)));
      const gaps = new Inclusion(forms).gaps([from], [to], "exact");
      expect(gaps, JSON.stringify({ source, target, witness: lost[0] })).not.toEqual([]);
      harmful++;
    }
    expect(harmful).toBeGreaterThan(runs / 20);
  },
  timeout,
);

test(
  "an equivalent rewrite is never breaking, and seldom undecided but under a keyword that is not analysed",
  () => {
    const random = generator(11);
    const seen = { undecided: 0, plain: 0 };
    for (let run = 0; run < runs; run++) {
      const first = random.document();
      const second = random.rewritten(first);
      const [inFirst, inSecond] = [fitting(first), fitting(second)];
      for (const value of Array.from({ length: 5 }, () => random.valueFor(first)))
        expect(inSecond(value)).toBe(inFirst(value));
      const [before, after] = random.chance(0.5) ? [first, second] : [second, first];
      const findings = compareSchemas(before, after, run % 2 ? "input" : "output");
      const message = JSON.stringify({ before, after, findings, run });
      expect(worst(findings), message).not.toBe("breaking");
      if (worst(findings) !== "undecided") continue;
      seen.undecided++;
      if (
        !nodesOf(first).some((node) => "if" in node || "contains" in node || "unevaluatedProperties" in node)
      )
        seen.plain++;
    }
    if (process.env.PROPERTY_RUNS) console.log("rewrites", runs, seen);
    expect(seen.undecided).toBeLessThan(runs / 20);
    expect(seen.plain).toBeLessThan(runs / 200);
  },
  timeout,
);
