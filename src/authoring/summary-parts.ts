// What the summaries of mutate and improve have in common.
import type { Cost } from "../core/cost.js";
import { defuseCiCommands } from "../core/terminal.js";
import { plural } from "../core/text.js";
import type { ToolPolicy } from "../core/tools.js";
import { formatDuration, formatUsd } from "../report/format.js";
import { brief, type Paint, painter, some } from "../report/terminal/style.js";
import { costText, unpricedText } from "../report/wording.js";
import { inline } from "./init/yaml-text.js";

export function spendingText({ calls, usd }: Cost): string {
  if (calls === 0) return "no model calls";
  return `about ${plural(calls, "model call")} (${usd === null ? "price unknown" : formatUsd(usd)})`;
}

/** How to let through the tools that the guard blocks. */
export function allowingLines(policy: ToolPolicy): string[] {
  return [
    "  Mark harmless tools with readOnlyHint: true or destructiveHint: false. Or, if nothing of value is in",
    "  their reach, put this in the suite's defaults, less any tool that no case should call:",
    `    toolPolicy: ${inline(policy)}`,
  ];
}

export function warningLines(warnings: readonly string[]): string[] {
  return some(
    warnings,
    8,
    (warning) => `Warning: ${brief(warning)}`,
    (count) => `and ${count} more warnings`,
  );
}

/** A sentence to follow an estimate, if that is over the limit. */
export function overLimitText({ usd }: Cost, maxCostUsd: number | undefined, consequence: string): string {
  const isOver = maxCostUsd !== undefined && (usd ?? 0) > maxCostUsd;
  return isOver ? ` That is more than --max-cost, so ${consequence}.` : "";
}

export function dryRunSummary(lines: readonly string[]): string {
  const paint = painter(false);
  const all = [...lines, "Dry run: no model or tool was called, so nothing was measured."];
  return defuseCiCommands(all.map((line) => paint(line)).join("\n"));
}

/** The suite's name, the findings, the remarks, what was spent, and the outcome last. Only `remarks` come unpainted. */
export function finalSummary(
  {
    suite,
    file = "",
    durationMs,
    cost,
  }: { suite: { name: string }; file?: string; durationMs: number; cost: Cost },
  { findings, remarks, outcome }: { findings: string[]; remarks: string[]; outcome: string },
  paint: Paint,
): string {
  const paid =
    cost.calls === 0 ? "no model replies" : `${plural(cost.calls, "model call")}, ${costText(cost)}`;
  const lines = [
    `${paint(suite.name, "bold")} ${paint(file, "dim")}`,
    ...findings,
    ...(remarks.length > 0 ? ["", ...remarks.map((line) => paint(line))] : []),
    "",
    paint(`${formatDuration(durationMs)}; ${paid}${unpricedText(cost)}`, "dim"),
    outcome,
  ];
  return defuseCiCommands(lines.join("\n"));
}
