import { groupBy } from "../../core/lists.js";
import type { RowResults, RowTries, SearchRow } from "./lab.js";

export interface BlamedFailure {
  toolName: string;
  /** `missed`: needed and not called. `unwanted`: called in place of what was needed. `misused`: called, in vain. */
  fault: "missed" | "unwanted" | "misused";
  row: SearchRow;
  failure: NonNullable<RowTries["failure"]>;
}

/** The calls that the model chose to make. */
export function chosenCalls({ toolCalls, callers }: BlamedFailure["failure"]): typeof toolCalls {
  return toolCalls.filter((_, at) => (callers?.[at] ?? "model") === "model");
}

function blameOf(row: SearchRow, { failure }: RowTries): BlamedFailure[] {
  if (!failure) return [];
  const called = [...new Set(chosenCalls(failure).map(({ toolName }) => toolName))];
  const { expectedTools } = row;
  const missed = expectedTools.filter((name) => !called.includes(name));
  const others = called.filter((name) => !expectedTools.includes(name));
  const as = (fault: BlamedFailure["fault"], names: readonly string[]): BlamedFailure[] =>
    names.map((toolName) => ({ toolName, fault, row, failure }));
  if (missed.length > 0) return [...as("missed", missed), ...as("unwanted", others)];
  return as("misused", called);
}

/** The failures by the tool whose wording may have caused them, the most blamed tool first. */
export function blameTools(results: RowResults): [BlamedFailure, ...BlamedFailure[]][] {
  const all = [...results].flatMap(([row, tries]) => blameOf(row, tries));
  return groupBy(all, ({ toolName }) => toolName).sort((a, b) => b.length - a.length);
}
