import { toJson } from "../core/exact-json.js";
import { cut } from "../core/text.js";

export type Path = (string | number)[];

export interface SuiteFinding {
  code:
    | "SUITE_FILE_TOO_LARGE"
    | "SUITE_FILE_EMPTY"
    | "SUITE_FILE_MULTIPLE_DOCUMENTS"
    | "SUITE_FILE_YAML_INVALID"
    | "SUITE_FILE_INVALID";
  /** Keys and indexes; empty for the whole file. */
  path: Path;
  /** `path` as text, such as `cases[3].steps[0].id`. */
  pointer: string;
  message: string;
  /** Counted from 1. Absent only for a file that is too large or empty. */
  location?: { line: number; column: number };
}

/** A broken rule of the format, before it has a line and a column. */
export interface SuiteFault {
  path: Path;
  message: string;
  /** The key to point at, when the fault is a key of the mapping at `path`. */
  key?: string;
}

const MAX_FINDINGS = 5000;

/** Text from the file, short enough for a message. */
export function quote(text: string): string {
  return toJson(cut(text, 60));
}

export function pointerOf(path: Path): string {
  const parts = path.map((part) => (typeof part === "number" ? `[${part}]` : `.${cut(part, 200)}`));
  return parts.join("").replace(/^\./, "");
}

export function pathOf(pointer: string): Path {
  return [...pointer.matchAll(/\[(\d+)\]|[^.[]+/g)].map(([key, index]) => (index ? Number(index) : key));
}

export function finding(
  code: SuiteFinding["code"],
  message: string,
  location?: SuiteFinding["location"],
  path: Path = [],
): SuiteFinding {
  return { code, path, pointer: pointerOf(path), message, ...(location && { location }) };
}

/** Findings for the first 5,000 of `items`, and one that says that there are more. */
export function someFindings<Item>(
  items: Iterable<Item>,
  convert: (item: Item) => SuiteFinding,
): SuiteFinding[] {
  const findings: SuiteFinding[] = [];
  for (const item of items) {
    const next = convert(item);
    if (findings.length === MAX_FINDINGS) {
      const message = `The list stops after ${MAX_FINDINGS} findings. Fix them and validate again.`;
      return [...findings.sort(byPath), finding(next.code, message, next.location)];
    }
    findings.push(next);
  }
  return findings.sort(byPath);
}

/** By path, a prefix first. Syntax errors have no path, and keep the order of the file. */
function byPath(a: SuiteFinding, b: SuiteFinding): number {
  for (const [index, left] of a.path.entries()) {
    const right = b.path[index];
    if (right === undefined) return 1;
    if (left !== right) return left < right ? -1 : 1;
  }
  if (a.path.length < b.path.length) return -1;
  if (a.code !== "SUITE_FILE_INVALID") return (a.location?.line ?? 0) - (b.location?.line ?? 0);
  // The faults of a table start with their lines.
  return a.message.localeCompare(b.message, "en", { numeric: true });
}
