import type { JsonObject } from "./json.js";
import { groupsByKey } from "./lists.js";

/** A tool that a run's model was offered. */
export interface RunTool {
  server: string;
  name: string;
  /** The sha256 of its definition. */
  hash: string;
  /** Redacted, without its name. Absent in reports of 0.1.0, in those of a killed run, and if it is huge. */
  definition?: JsonObject;
}

/** How a tool differs between two runs. */
export interface ToolChange {
  /** As `server/tool`. */
  tool: string;
  change: "added" | "removed" | "changed";
  /** Present if it differs. A side that has none is empty. */
  description?: { before: string; after: string };
  /** The other differences of a changed tool, as `server diff` finds them. Null if a run did not keep its definition. */
  findings: { field: string; reason: string; breaking: boolean }[] | null;
}

export interface DifferingTool extends Pick<ToolChange, "tool" | "change"> {
  before?: RunTool;
  after?: RunTool;
}

/** Suites that ran together may each have seen a definition of their own under one name. */
function byName(tools: readonly RunTool[]): Map<string, RunTool[]> {
  return groupsByKey(tools, ({ server, name }) => `${server}/${name}`);
}

/** The tools that only one of two runs had, or that the two saw defined differently. */
export function differingTools(base: readonly RunTool[], run: readonly RunTool[]): DifferingTool[] {
  const [older, newer] = [byName(base), byName(run)];
  const unmatched = (own: RunTool[], others: RunTool[]): RunTool | undefined =>
    own.find(({ hash }) => !others.some((other) => other.hash === hash));
  return [...new Set([...newer.keys(), ...older.keys()])].flatMap((tool): DifferingTool[] => {
    const [was, now] = [older.get(tool), newer.get(tool)];
    if (!was || !now) return [{ tool, change: was ? "removed" : "added", before: was?.[0], after: now?.[0] }];
    const [before, after] = [unmatched(was, now), unmatched(now, was)];
    return before || after
      ? [{ tool, change: "changed", before: before ?? was[0], after: after ?? now[0] }]
      : [];
  });
}
