import { sha256 } from "../../core/hash.js";
import { canonicalJson } from "../../core/json.js";
import type { TableRow } from "../../core/rows.js";

/** Gives a short id for each content that it is handed. The same content again gets `-2`, then `-3`. */
export function contentIds(): (content: unknown) => string {
  const counts = new Map<string, number>();
  return (content) => {
    const hash = sha256(canonicalJson(content)).slice(0, 10);
    const count = (counts.get(hash) ?? 0) + 1;
    counts.set(hash, count);
    return count === 1 ? hash : `${hash}-${count}`;
  };
}

/** The rows of one case, each with its id. */
export function identifyRows(rows: readonly Omit<TableRow, "id">[]): TableRow[] {
  const idOf = contentIds();
  return rows.map((row) => ({ id: idOf(row.values), ...row }));
}
