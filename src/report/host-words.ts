import { listSome } from "../core/text.js";
import type { Entry, HostEntry, ResultCut } from "../core/transcript.js";
import { formatCount } from "./format.js";

export function cutText({ head, tail, length }: ResultCut): string {
  const parts = [head > 0 && `the first ${formatCount(head)}`, tail > 0 && `the last ${formatCount(tail)}`];
  const kept = parts.filter(Boolean).join(" and ") || "none";
  return `the host showed the model ${kept} of its ${formatCount(length)} characters`;
}

function hostCallText({ action, toolName, arguments: { query, uri }, found = [] }: HostEntry): string {
  if (action !== "search") return `Used the host's ${toolName}${typeof uri === "string" ? ` on ${uri}` : ""}`;
  const asked = typeof query === "string" ? `"${query}"` : "nothing";
  return `Searched for ${asked} and found ${listSome(found) || "no tool"}`;
}

/** What an emulated host did in a conversation: a line for each use of its own tools, and each result that it cut. */
export function hostLines(entries: readonly Entry[] = []): string[] {
  return entries.flatMap((entry) => [
    ...(entry.kind === "host" ? [hostCallText(entry)] : []),
    ...("cut" in entry && entry.cut
      ? [`The result of ${entry.toolName} was cut: ${cutText(entry.cut)}`]
      : []),
  ]);
}
