import { sha256 } from "../../core/hash.js";
import { canonicalJson } from "../../core/json.js";
import type { TableRow } from "../../core/rows.js";
import type { ResolvedCase } from "../types.js";

/** The keys under which a value only grades a conversation, or follows it. */
const CHECKING = new Set<unknown>([
  "assertions",
  "checks",
  "assertion",
  "calls",
  "answer",
  "verify",
  "teardown",
]);

/** Gives a short id for each content that it is handed. The same content again gets `-2`, then `-3`. */
function contentIds(): (content: unknown) => string {
  const counts = new Map<string, number>();
  return (content) => {
    const hash = sha256(canonicalJson(content)).slice(0, 10);
    const count = (counts.get(hash) ?? 0) + 1;
    counts.set(hash, count);
    return count === 1 ? hash : `${hash}-${count}`;
  };
}

/** The rows of one case, each with its id, and numbered where they share a line. */
export function identifyRows(rows: readonly Omit<TableRow, "id">[]): TableRow[] {
  const idOf = contentIds();
  const onLine = new Map<number, number>();
  const numbered = rows.map((row) => {
    const part = (onLine.get(row.line) ?? 0) + 1;
    onLine.set(row.line, part);
    return { ...row, part };
  });
  return numbered.map(({ part, ...row }) => ({
    id: idOf(row.values),
    ...row,
    ...(onLine.get(row.line) !== 1 && { part }),
  }));
}

/** Names each row's recording by the values that shape its conversation, so that editing what it expects is no miss. */
export function recordingIds({ rows = [], template, phrasings }: ResolvedCase): Map<TableRow, string> {
  const said = (template?.unfilled ?? []).flatMap(({ name, path: [key, , inStep] }) =>
    CHECKING.has(key === "steps" ? inStep : key) ? [] : name,
  );
  if (phrasings) said.push("phrasing");
  const idOf = contentIds();
  const contentOf = ({ values }: TableRow): unknown =>
    said.length > 0
      ? Object.fromEntries(Object.entries(values).filter(([name]) => said.includes(name)))
      : values;
  return new Map(rows.map((row) => [row, idOf(contentOf(row))]));
}
