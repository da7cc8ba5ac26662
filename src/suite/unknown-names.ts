// Every `{{name}}` of a version 3 file must have a value by the time its text is used.
import { isObject, type JsonObject } from "../core/json.js";
import type { TableRow } from "../core/rows.js";
import { didYouMean, listSome } from "../core/text.js";
import { type Path, pointerOf, quote, type SuiteFault } from "./findings.js";
import { namesIn, templatedPart } from "./values.js";

/** When the keys of a case come into use. The others are part of the conversation, from its start. */
const SEQUENCE = [
  "defaults.setup",
  "setup",
  "",
  "steps",
  "calls",
  "answer",
  "assertions",
  "rubric",
  "expectedOutput",
  "verify",
  "defaults.verify",
  "teardown",
  "defaults.teardown",
];

/** The keys that hold something which may save. */
const HOLDERS = ["setup", "steps", "assertion", "calls", "assertions", "verify", "teardown"];

const FROM_DEFAULTS = ["setup", "verify", "teardown", "mocks", "systemPrompt"];

interface Place {
  /** From the top of the file. */
  path: Path;
  /** Compared item by item. */
  time: number[];
}

function placeOf(owner: Path, path: Path): Place {
  const [key, ...rest] = path;
  const turn = (part: string | number | undefined): number =>
    typeof part === "number" ? part : SEQUENCE.indexOf(SEQUENCE.includes(part ?? "") ? (part as string) : "");
  const first = turn(owner[0] === "defaults" ? `defaults.${key}` : key);
  return { path: [...owner, ...path], time: [first, ...rest.map(turn)] };
}

/** What holds the use, as a call holds its arguments, is not before it. */
function isBefore(save: Place, use: Place): boolean {
  const at = save.time.findIndex((time, index) => time !== use.time[index]);
  return at >= 0 && (save.time[at] as number) < (use.time[at] ?? 0);
}

function* savesIn(value: unknown, path: Path): Generator<[name: string, Path]> {
  if (Array.isArray(value)) for (const [at, item] of value.entries()) yield* savesIn(item, [...path, at]);
  if (!isObject(value)) return;
  for (const name of isObject(value.save) ? Object.keys(value.save) : []) yield [name, path];
  for (const key of HOLDERS) yield* savesIn(value[key], [...path, key]);
}

function unknown(name: string, known: string[], savedAt: Place | undefined): string {
  const mark = quote(`{{${name}}}`);
  if (savedAt) return `${mark} is used before ${pointerOf(savedAt.path)} saves it. Save it earlier.`;
  const advice =
    didYouMean(name, known) ||
    ` ${known.length > 0 ? `The names here are ${listSome(known)}.` : `A name comes from "each" or from an earlier "save".`} For the text itself, write "\\{{".`;
  return `${mark} has no value.${advice}`;
}

/** No value is put into a key. Other text in braces there is meant as it stands. */
function* namesInKeys(value: unknown, path: Path, known: string[]): Generator<SuiteFault> {
  if (Array.isArray(value))
    for (const [at, item] of value.entries()) yield* namesInKeys(item, [...path, at], known);
  for (const [key, item] of isObject(value) ? Object.entries(value) : []) {
    if (namesIn(key).some(({ name }) => known.includes(name)))
      yield {
        path,
        key,
        message: "A value is never put into a key. Write the key out, or fill the whole mapping.",
      };
    yield* namesInKeys(item, [...path, key], known);
  }
}

function* caseFaults(parts: [owner: Path, JsonObject][], rows: readonly TableRow[]): Generator<SuiteFault> {
  const columns = new Set(rows.flatMap(({ values }) => Object.keys(values)));
  const saves = new Map<string, Place>();
  for (const [owner, part] of parts) {
    for (const [name, path] of savesIn(part, [])) {
      const [place, other] = [placeOf(owner, path), saves.get(name)];
      if (!other || isBefore(place, other)) saves.set(name, place);
      if (columns.has(name))
        yield {
          path: [...place.path, "save"],
          key: name,
          message: `${quote(name)} is also a column of the case's rows. Rename either.`,
        };
    }
  }
  const known = [...columns, ...saves.keys()];
  for (const [owner, part] of parts) {
    if (known.length > 0) yield* namesInKeys(part, owner, known);
    for (const { name, path } of namesIn(part)) {
      const [use, savedAt] = [placeOf(owner, path), saves.get(name)];
      if (columns.has(name) || (savedAt && isBefore(savedAt, use))) continue;
      yield { path: use.path, message: unknown(name, known, savedAt) };
    }
  }
}

export function* nameFaults(file: JsonObject, rows: ReadonlyMap<number, TableRow[]>): Generator<SuiteFault> {
  const defaults = Object.entries(isObject(file.defaults) ? file.defaults : {});
  const reported = new Set<string>();
  for (const [index, testCase] of Array.isArray(file.cases) ? file.cases.entries() : []) {
    // The columns of a table that cannot be read are unknown.
    if (!isObject(testCase) || (testCase.each !== undefined && !rows.has(index))) continue;
    const shared = defaults.filter(
      ([key, value]) => FROM_DEFAULTS.includes(key) && (Array.isArray(value) || testCase[key] === undefined),
    );
    const parts: [Path, JsonObject][] = [
      [["defaults"], Object.fromEntries(shared)],
      [["cases", index], templatedPart(testCase)],
    ];
    for (const fault of caseFaults(parts, rows.get(index) ?? [])) {
      const key = `${pointerOf(fault.path)} ${fault.message}`;
      const inCase = fault.path[0] === "defaults" ? `In cases[${index}], ` : "";
      if (!reported.has(key)) yield { ...fault, message: inCase + fault.message };
      reported.add(key);
    }
  }
}
