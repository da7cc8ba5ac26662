import {
  isObject,
  type JsonObject,
  jsonIn,
  mapValues,
  nestsTooDeep,
  ownMember,
  textOrJson,
} from "../core/json.js";
import { escapePointerKey } from "../core/json-pointer.js";
import { NO_CALL } from "../core/tool-choice.js";
import { literalArgument } from "../grading/arguments.js";
import type { Path } from "./findings.js";

/** The cells of a row, and what an iteration has saved, by name. */
export type NamedValues = Readonly<JsonObject>;

/** A `{{name}}` that still stands as it was written. */
export interface Unfilled {
  name: string;
  /** From the case to the text that holds it. */
  path: Path;
  reason: keyof typeof WHY_UNFILLED;
}

const WHY_UNFILLED = {
  missing: "was never saved",
  notJson: "is not JSON",
  notMapping: "is not a mapping",
};

/** `{{key}}, which was never saved`. */
export function unfilledText({ name, reason }: Unfilled): string {
  return `{{${name}}}, which ${WHY_UNFILLED[reason]}`;
}

/** What a case keeps so that it can be filled again. Only a version 3 case with `{{` in it has one. */
export interface CaseTemplate {
  /** Those keys of the case that hold `{{`, as written. */
  written: JsonObject;
  values: NamedValues;
  unfilled: Unfilled[];
}

/** How the text at some place of a case is read, which decides how a value is put into it. */
type Reading =
  "text" | "mock" | "data" | "expected" | "schema" | "matcher" | "answer" | "pattern" | "save" | "verbatim";

const IN_TEXT: Record<string, Reading> = {
  arguments: "data",
  args: "expected",
  options: "data",
  content: "data",
  schema: "schema",
  with: "matcher",
  when: "matcher",
  result: "matcher",
  error: "matcher",
  answer: "answer",
  pattern: "pattern",
  patterns: "pattern",
  save: "save",
  mocks: "mock",
  // A command gets values as environment variables, and no value chooses the code to run.
  run: "verbatim",
  module: "verbatim",
  export: "verbatim",
};

const IN_MATCHER: Record<string, Reading> = {
  $matches: "pattern",
  $contains: "text",
  $fits: "schema",
  $exactly: "data",
  $between: "data",
  $absent: "data",
  $isA: "text",
};

/** The keys that change the reading of what is under them. */
const READINGS: Partial<Record<Reading, Record<string, Reading>>> = {
  text: IN_TEXT,
  mock: { when: "matcher", result: "data" },
  schema: { pattern: "pattern" },
  matcher: IN_MATCHER,
  answer: IN_MATCHER,
  save: { pattern: "pattern" },
};

const KEEP_TYPES: Reading[] = ["data", "expected", "schema", "matcher"];

/** These describe a case with all its rows, or are its rows. */
const CASE_WIDE = new Set(["id", "title", "model", "tags", "intent", "import", "each", "rows", "origins"]);

const AS_JSON = /:\s*json\s*$/;
export const LONE_NAME = /^\{\{([^{}\n]+)\}\}$/;

/** Whether the value is one `{{name}}` and nothing else. */
export function isLoneName(written: unknown): boolean {
  return typeof written === "string" && LONE_NAME.test(written);
}

/** Before `{{`, a backslash escapes it or the next backslash. */
const MARKS = /\\\\(?=\\{0,100}\{\{)|\\\{\{|\{\{([^{}\n]+)\}\}/g;

/** A mapping still matches in part, unless one of its keys could be taken for an operator. */
function asMatcher(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(asMatcher);
  if (!isObject(value)) return value;
  if (Object.keys(value).some((key) => key.startsWith("$"))) return { $exactly: value };
  return mapValues(value, asMatcher);
}

/** `before` is the pattern so far. Only inside a character class does "-" mean anything. */
function asPattern(text: string, before: string): string {
  const inClass = /\[[^\]]*$/.test(before.replace(/\\./gs, ""));
  return text.replace(inClass ? /[\\^\]-]/g : /[\\^$.*+?()[\]{}|]/g, "\\$&");
}

class Filler {
  readonly unfilled: Unfilled[] = [];

  constructor(private readonly values: NamedValues) {}

  fill(written: unknown, reading: Reading, path: Path): unknown {
    if (reading === "verbatim") return written;
    if (typeof written === "string")
      return written.includes("{{") ? this.text(written, reading, path) : written;
    if (Array.isArray(written)) return written.map((item, at) => this.fill(item, reading, [...path, at]));
    if (!isObject(written)) return written;
    const changes = READINGS[reading] ?? {};
    return Object.fromEntries(
      Object.entries(written).map(([key, item]) => {
        const inner = ownMember(changes, key);
        const whole = reading === "text" ? this.whole(item, [...path, key]) : undefined;
        return [key, whole ?? this.fill(item, inner ?? reading, [...path, key])];
      }),
    );
  }

  /** For a name that stands for all of a step's `arguments`, for the alternatives of an entry of `calls`, or for none. */
  private whole(written: unknown, path: Path): unknown {
    if (path.at(-1) === "calls") return this.namesNoTool(written) ? [] : undefined;
    const isArguments = path.at(-1) === "arguments";
    if (!isArguments && (path.at(-1) !== "tool" || path.at(-3) !== "calls")) return undefined;
    const alone = typeof written === "string" ? LONE_NAME.exec(written)?.[1] : undefined;
    if (alone === undefined) return undefined;
    const value = this.lookUp(alone, path);
    if (value === undefined) return written;
    if (!isArguments)
      return Array.isArray(value) && value.length > 0 ? value.map(textOrJson) : textOrJson(value);
    if (isObject(value)) return value;
    this.unfilled.push({ name: alone.replace(AS_JSON, "").trim(), path, reason: "notMapping" });
    return written;
  }

  /** Whether the list's only entry takes its tool from a value that says there is none. An empty cell may be a slip. */
  private namesNoTool(calls: unknown): boolean {
    const tool = Array.isArray(calls) && calls.length === 1 && isObject(calls[0]) ? calls[0].tool : undefined;
    const name = typeof tool === "string" ? LONE_NAME.exec(tool)?.[1] : undefined;
    if (name === undefined) return false;
    const value = new Filler(this.values).lookUp(name, []);
    return value === NO_CALL || value === null || (Array.isArray(value) && value.length === 0);
  }

  private text(written: string, reading: Reading, path: Path): unknown {
    const alone = LONE_NAME.exec(written)?.[1];
    if (alone !== undefined && KEEP_TYPES.includes(reading)) {
      const value = this.lookUp(alone, path);
      if (value === undefined) return written;
      if (reading === "matcher") return asMatcher(value);
      // Among the arguments that toolCalledWith expects, a word such as "any" tests the type.
      return reading === "expected" && path.indexOf("args") === path.length - 3
        ? literalArgument(value)
        : value;
    }
    const isPointer = reading === "save" && written.startsWith("/");
    const isPattern = reading === "pattern" || (reading === "save" && !isPointer);
    return written.replace(MARKS, (mark, inside: string | undefined, at: number) => {
      if (mark === "\\\\") return isPattern ? mark : "\\";
      const value = inside === undefined ? "{{" : this.lookUp(inside, path);
      if (value === undefined) return mark;
      if (isPointer) return escapePointerKey(textOrJson(value));
      return isPattern ? asPattern(textOrJson(value), written.slice(0, at)) : textOrJson(value);
    });
  }

  private lookUp(inside: string, path: Path): unknown {
    const parses = AS_JSON.exec(inside);
    const name = inside.slice(0, parses?.index).trim();
    const value = ownMember(this.values, name);
    const found = parses && typeof value === "string" ? parsed(value) : value;
    if (found === undefined)
      this.unfilled.push({ name, path, reason: value === undefined ? "missing" : "notJson" });
    return found;
  }
}

function parsed(text: string): unknown {
  const value = jsonIn(text);
  return nestsTooDeep(value) ? undefined : value;
}

export function holdsMarks(value: unknown): boolean {
  if (typeof value === "string") return value.includes("{{");
  return typeof value === "object" && value !== null && Object.values(value).some(holdsMarks);
}

/** The keys of a case in which `{{` is expanded. */
export function templatedPart(testCase: object): JsonObject {
  return Object.fromEntries(Object.entries(testCase).filter(([key]) => !CASE_WIDE.has(key)));
}

/** Makes `{{` work in a case. The loader does this for version 3 alone. */
export function withTemplate<Case extends { template?: CaseTemplate }>(testCase: Case): Case {
  const written = Object.entries(templatedPart(testCase)).filter(([, value]) => holdsMarks(value));
  if (written.length === 0) return testCase;
  const template = { written: Object.fromEntries(written), values: {}, unfilled: [] };
  return fillCase({ ...testCase, template }, {});
}

/**
 * The case with `values` put in. A case that was filled before, as with its row, is filled again from its
 * written text with the old values and the new, so no value is expanded twice. A name with no value stays
 * as written, and `unfilledAt` lists it. A case with no template is returned as it is.
 */
export function fillCase<Case extends { template?: CaseTemplate }>(
  testCase: Case,
  values: NamedValues,
): Case {
  if (!testCase.template) return testCase;
  const { written } = testCase.template;
  const all = { ...testCase.template.values, ...values };
  const filler = new Filler(all);
  const filled = filler.fill(written, "text", []) as JsonObject;
  return { ...testCase, ...filled, template: { written, values: all, unfilled: filler.unfilled } };
}

/** What has no value yet in the case, or in its part at `path`, such as `["teardown", 0]`. */
export function unfilledAt({ template }: { template?: CaseTemplate }, path: Path = []): Unfilled[] {
  return template?.unfilled.filter((each) => path.every((part, at) => each.path[at] === part)) ?? [];
}

/** The names that a case, or a part of one such as a step, uses as it is written. */
export function namesIn(written: unknown): Unfilled[] {
  const filler = new Filler({});
  filler.fill(written, "text", []);
  return filler.unfilled;
}
