import { toJson } from "../../core/exact-json.js";
import { plural } from "../../core/text.js";
import { union } from "../snapshot/json-members.js";
import { termAccepts } from "./accepts.js";
import { step } from "./change.js";
import {
  below,
  doubted,
  type Gap,
  gap,
  listValues,
  oldAndNew,
  onlyInSource,
  onlyInTarget,
  type Question,
} from "./gap.js";
import {
  declaredKeys,
  itemTerm,
  keyPatterns,
  namesTerm,
  propertyTerm,
  regionTerm,
  tupleLength,
} from "./members.js";
import type { NormalForms } from "./normal-form.js";
import { boundGaps } from "./scalar-gaps.js";
import type { Shape, Term } from "./shape.js";

/** What the comparison of members needs of the comparison of whole schemas. */
export interface Comparer {
  forms: NormalForms;
  gaps(source: Term, target: Term, question: Question): readonly Gap[];
  isVoid(term: Term): boolean;
}

const STRING = { type: "string" };

export function arrayGaps(comparer: Comparer, a: Shape, b: Shape, question: Question): Gap[] {
  const leading = Math.max(tupleLength(a), tupleLength(b));
  const gaps: Gap[] = [];
  let most = a.max.limit;
  for (let at = 0; at <= leading && at < most; at++) {
    const [source, target] = [itemTerm(a, at), itemTerm(b, at)];
    if (comparer.isVoid(source)) most = at;
    else if (comparer.isVoid(target))
      return [...gaps, gap(onlyInSource(question, `more than ${plural(at, "item")}`))];
    else gaps.push(...below(at < leading ? `[${at}]` : "[]", comparer.gaps(source, target, question)));
  }
  if (b.unique && !a.unique && most > 1) gaps.push(gap(onlyInSource(question, "repeated items")));
  return [...boundGaps(a, b, question, most), ...gaps];
}

/** Whether the shape names the key anywhere but in `properties`, or may do so behind a reference. */
function mentions({ required, opaque }: Shape, key: string): boolean {
  return (
    required.includes(key) ||
    opaque.some(({ schema, keywords = Object.keys(schema) }) => {
      const text = toJson(keywords.map((keyword) => ({ [keyword]: schema[keyword] })));
      return text.includes(toJson(key)) || text.includes('"$ref"');
    })
  );
}

function namedGaps(comparer: Comparer, a: Shape, b: Shape, question: Question): Gap[] {
  const { forms } = comparer;
  const [before, after] = oldAndNew(question, a, b);
  const [had, has] = [new Set(declaredKeys(before)), new Set(declaredKeys(after))];
  const [needed, given] = [new Set(b.required), new Set(a.required)];
  const practical = question !== "exact";
  return union([...had], [...has], b.required).flatMap((key) => {
    forms.spend();
    const [source, target] = [propertyTerm(forms, a, key), propertyTerm(forms, b, key)];
    const [old] = oldAndNew(question, source, target);
    if (practical && had.has(key) && !has.has(key) && !comparer.isVoid(old))
      return below(step(key), [{ ...gap("was removed"), removal: true }]);
    const isNew = practical && has.has(key) && !had.has(key) && !mentions(before, key);
    const gaps: Gap[] = [];
    if (needed.has(key) && !given.has(key))
      gaps.push(gap(isNew ? "was added as required" : onlyInTarget(question, "required")));
    // No caller sent a parameter that it was not told of, and no reader minds a field that it does not know.
    const excused =
      isNew &&
      (question === "narrowed" ? comparer.gaps([], old, "exact").length === 0 : comparer.isVoid(old));
    if (!excused) gaps.push(...comparer.gaps(source, target, question));
    return gaps.length === 0 ? gaps : below(step(key), gaps);
  });
}

/** Undeclared keys fall into regions, by which of the patterns they match. `open`: the source allows some. */
function otherGaps(
  comparer: Comparer,
  a: Shape,
  b: Shape,
  question: Question,
): { gaps: Gap[]; open: boolean } {
  const [mine, theirs] = [keyPatterns(a), keyPatterns(b)];
  const patterns = union(mine, theirs);
  const gaps: Gap[] = [];
  let open = false;
  comparer.forms.spend(2 ** patterns.length);
  for (let bits = 0; bits < 2 ** patterns.length; bits++) {
    const region = patterns.filter((_, at) => bits & (1 << at));
    const inRegion = (pattern: string): boolean => region.includes(pattern);
    const [source, target] = [regionTerm(a, inRegion), regionTerm(b, inRegion)];
    if (comparer.isVoid(source)) continue;
    open = true;
    const keys = region.length > 0 ? `properties that match ${listValues(region)}` : "undeclared properties";
    const found = comparer.isVoid(target)
      ? [gap(onlyInSource(question, keys))]
      : below(region.length === 1 ? `[/${region[0]}/]` : "*", comparer.gaps(source, target, question));
    // Whether any key matches some patterns and not others is unknown.
    const exists = region.length < 2 && patterns.length === Math.max(mine.length, theirs.length);
    if (exists && namesTerm(a).length === 0) gaps.push(...found);
    else if (gaps.length === 0) gaps.push(...(patterns.length === 0 ? found : doubted(found)));
  }
  return { gaps, open };
}

export function objectGaps(comparer: Comparer, a: Shape, b: Shape, question: Question): Gap[] {
  const { gaps, open } = otherGaps(comparer, a, b, question);
  const keys = open ? undefined : declaredKeys(a);
  const names = namesTerm(b);
  if (names.length > 0 && !keys?.every((key) => termAccepts(comparer.forms, names, key)))
    gaps.push(...below("[keys]", comparer.gaps([STRING, ...namesTerm(a)], names, question)));
  return [...namedGaps(comparer, a, b, question), ...gaps, ...boundGaps(a, b, question, keys?.length)];
}
