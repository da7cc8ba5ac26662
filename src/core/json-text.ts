// The ESM build is the one that bundles.
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser/lib/esm/main.js";
import { fromJson } from "./exact-json.js";
import { FileError, type FileFault } from "./files.js";
import type { Span } from "./spans.js";

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

type Explanation = [fault: FileFault, cause: string, fix: string];

const OTHER_TEXT: Explanation = [
  "foreign",
  "it holds other text besides the JSON",
  "Remove that text. `npm run` prints a banner unless it is given --silent.",
];

/** Causes that show in the text where the parser stopped, though it only reports their effect. */
const VISIBLE_CAUSES: [RegExp, Explanation][] = [
  [/^[“”„‘’']/, ["syntax", "it has a curly or single quote", 'Use straight double quotes (").']],
  [
    /^(?:true|false|null)?[\u00a0\u2000-\u200b\u202f\u3000\ufeff]/,
    ["syntax", "it has a no-break or invisible space", "Replace those, which come from pasted text."],
  ],
  [/^(?:<{7}|={7}|>{7})/, ["syntax", "it has a merge conflict", "Resolve it."]],
  [/^```/, ["syntax", "it has a Markdown fence", "Remove the fences."]],
  [/^#/, ["syntax", 'it has a "#" comment', 'Start a comment with "//".']],
  [/^.?\0/s, ["encoding", "it has NUL characters, as UTF-16 does", "Save it again with the encoding UTF-8."]],
];

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

function explain(text: string, fault: string, offset: number, length: number): Explanation {
  const visible = VISIBLE_CAUSES.find(([sign]) => sign.test(text.slice(offset, offset + 10)));
  if (visible) return visible[1];
  if (fault === "EndOfFileExpected" && /[\]},]/.test(text.charAt(offset)))
    return ["syntax", "its brackets close too early", "Correct them."];
  // In a file that is laid out, only the outermost brace stands at the start of a line.
  if (fault === "EndOfFileExpected" || /(?:^\{.*|\n)\}$/.test(text.slice(0, offset).trimEnd()))
    return OTHER_TEXT;
  if (!/^\s*[{[/]/.test(text))
    return /^\{/m.test(text) ? OTHER_TEXT : ["foreign", 'it does not start with "{"', "Give a JSON object."];
  if (/Escape|Unicode/.test(fault))
    return ["syntax", "a backslash starts no escape", "Write each backslash twice."];
  if (fault === "InvalidCharacter")
    return ["syntax", "a string holds a tab or a control character", "Write a tab as \\t."];
  if (text.slice(offset + length).trim() === "" && !/[\]}]/.test(text.charAt(offset)))
    return ["cut", "it is cut short", "Copy or write the whole file again."];
  return ["syntax", fault.replace(/\B[A-Z]/g, " $&").toLowerCase(), "Correct it."];
}

/** The parser rounds large integers, so numbers are read again from the text. */
function rereadNumbers(node: Node, text: string): void {
  if (node.type === "number")
    Object.assign(node, { value: fromJson(text.slice(node.offset, node.offset + node.length)) });
  for (const child of node.children ?? []) rereadNumbers(child, text);
}

function parseLeniently(text: string, name: string): unknown {
  // This pass builds nothing, so a large file that is cut short is refused in little memory.
  const onError = (code: number, offset: number, length: number): never => {
    const [fault, cause, fix] = explain(text, printParseErrorCode(code), offset, length);
    throw new FileError(fault, `${name} is not valid JSON at line ${lineAt(text, offset)}: ${cause}.`, fix);
  };
  visit(text, { onError }, LENIENT);
  const root = parseTree(text, [], LENIENT);
  if (!root) {
    const fix = "Write it again: `>` leaves an empty file when its command fails.";
    throw new FileError("empty", `${name} is empty.`, fix);
  }
  rereadNumbers(root, text);
  // The parser's objects have no prototype, and their copies have.
  return structuredClone(getNodeValue(root));
}

/** The JSON in a file's text, which may have comments and trailing commas. `name` is how errors call it. */
export function parseJson(source: string, name: string): unknown {
  const text = source.replace(/^\ufeff/, "");
  try {
    return fromJson(text);
  } catch {
    // Its message quotes the text, and does not always say where.
  }
  try {
    return parseLeniently(text, name);
  } catch (error) {
    throw error instanceof RangeError
      ? new FileError("syntax", `${name} nests too deeply.`, "Flatten it.")
      : error;
  }
}

/** JSON with spaces for its comments, so that every position stays. Other text comes back as it is. */
export function withoutComments(text: string): string {
  if (!/^\s*[{/]/.test(text)) return text;
  let kept = "";
  const onComment = (offset: number, length: number): void => {
    kept += text.slice(kept.length, offset) + text.slice(offset, offset + length).replace(/[^\n]/g, " ");
  };
  const onError = (): never => {
    throw new SyntaxError();
  };
  try {
    visit(text, { onComment, onError }, LENIENT);
    return kept + text.slice(kept.length);
  } catch {
    return text;
  }
}

/** The line of the value at `path`, or of the nearest one around it. */
export function lineOf(text: string, path: readonly PropertyKey[]): number {
  const root = parseTree(text);
  const keys = path.map((key) => (typeof key === "number" ? key : String(key)));
  const nodes = keys.map((_, at) => root && findNodeAtLocation(root, keys.slice(0, at + 1)));
  return lineAt(text, nodes.findLast(Boolean)?.offset ?? 0);
}

/** Where the value at `path` stands in JSON text, or the nearest one around it that is not the whole. */
export function spanInJson(text: string, path: readonly string[]): Span | undefined {
  const root = parseTree(text);
  let node = root;
  for (const key of path) {
    const inner = node && findNodeAtLocation(node, [node.type === "array" ? Number(key) : key]);
    if (!inner) break;
    node = inner;
  }
  return node && node !== root ? { start: node.offset, end: node.offset + node.length } : undefined;
}

/** The line on which each item of a JSON list starts. */
export function itemLines(text: string): number[] {
  const lines: number[] = [];
  let depth = 0;
  const note = (line: number): void => {
    if (depth === 1) lines.push(line + 1);
  };
  const onBegin = (_offset: number, _length: number, line: number): void => {
    note(line);
    depth++;
  };
  const onEnd = (): void => void depth--;
  visit(
    text,
    {
      ...{ onObjectBegin: onBegin, onArrayBegin: onBegin, onObjectEnd: onEnd, onArrayEnd: onEnd },
      onLiteralValue: (_value, _offset, _length, line) => note(line),
    },
    LENIENT,
  );
  return lines;
}
