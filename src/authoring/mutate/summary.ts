import { toJson } from "../../core/exact-json.js";
import type { Cost } from "../../core/result.js";
import { defuseCiCommands } from "../../core/terminal.js";
import { listSome, plural } from "../../core/text.js";
import type { ToolPolicy } from "../../core/tools.js";
import { formatDuration, formatUsd } from "../../report/format.js";
import { type Group, groupBy } from "../../report/outcomes.js";
import { brief, indent, type Paint, painter, type Style, some } from "../../report/terminal/style.js";
import { costText, unpricedText } from "../../report/wording.js";
import { inline } from "../init/yaml-text.js";
import type { BreakageResult, LeftOutCase, MutationDryRun, MutationReport, RemainingWork } from "./report.js";

const MAX_BLOCKS = 40;

const LOOKS: Record<BreakageResult["outcome"], [mark: string, color: Style]> = {
  caught: ["✓", "green"],
  survived: ["✗", "red"],
  notMeasured: ["?", "yellow"],
};

const LEFT_OUT: Record<LeftOutCase["reason"], string> = {
  blocked: "Left out, for want of a tool that mutate blocks",
  failedBaseline: "Left out, for failing the baseline (`mcp-verdict test` shows why)",
  failedRerun:
    "Left out, for failing a rerun with nothing broken (--before-each can reset the server's state)",
};

export function spendingText({ calls, usd }: Cost): string {
  if (calls === 0) return "no model calls";
  return `about ${plural(calls, "model call")} (${usd === null ? "price unknown" : formatUsd(usd)})`;
}

export function estimateText({ cases, estimate }: MutationDryRun, maxCostUsd: number | undefined): string {
  const short = maxCostUsd !== undefined && (estimate.usd ?? 0) > maxCostUsd;
  const warning = short ? " That is more than --max-cost, so some breakages may not be measured." : "";
  return `Estimate: ${spendingText(estimate)} for a baseline of ${plural(cases, "case")} and the reruns, and more for each tool that a case calls without asserting it.${warning}`;
}

export function planText({ tools, breakages, controls, cost }: RemainingWork): string {
  const unbroken = controls > 0 ? ` and ${plural(controls, "rerun")} with nothing broken` : "";
  return `Plan: ${plural(breakages, "breakage")} of ${plural(tools, "tool")}${unbroken}, with ${spendingText(cost)}.`;
}

function what({ kind, resultOf }: BreakageResult): string {
  const swapped = resultOf
    ? `the result of ${brief(resultOf)}`
    : "an unrelated result (no other tool's was at hand)";
  return {
    missing: "goes missing",
    error: "returns an error",
    empty: "returns nothing",
    swapped: `returns ${swapped}`,
  }[kind];
}

function toolLines(breakages: readonly BreakageResult[], paint: Paint): string[] {
  return some(
    groupBy(breakages, ({ server, toolName }) => toJson([server, toolName])),
    MAX_BLOCKS,
    (all) => {
      const [{ toolName }] = all;
      const marks = all.map(({ outcome, kind }) => paint(`${LOOKS[outcome][0]} ${kind}`, LOOKS[outcome][1]));
      return `${marks.join("  ")}  ${paint(brief(toolName), "bold")}`;
    },
    (count) => `and ${plural(count, "more tool")}`,
  );
}

function survivorBlock(all: Group<BreakageResult>, paint: Paint): string[] {
  const [{ toolName, suggestion, cases }] = all;
  const cure = suggestion
    ? [
        `  Add this to the \`${suggestion.key}:\` of case ${suggestion.caseId}:`,
        ...suggestion.yaml.split("\n").map((line) => paint(`      ${line}`, "cyan")),
      ]
    : [`  No assertion was found that would catch this. The cases that use the tool: ${listSome(cases)}.`];
  return [
    "",
    paint(`✗ No case noticed when ${brief(toolName)}`, "red", "bold"),
    ...all.map((each) => paint(`    ${what(each)}`)),
    ...cure,
  ];
}

function survivorBlocks(breakages: readonly BreakageResult[], paint: Paint): string[] {
  return some(
    groupBy(
      breakages.filter(({ outcome }) => outcome === "survived"),
      ({ server, toolName, suggestion }) => toJson([server, toolName, suggestion]),
    ),
    MAX_BLOCKS,
    (all) => survivorBlock(all, paint),
    (count) => `and ${count} more, which --format json lists`,
  );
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

function notes({
  withheldTools,
  allowingPolicy,
  leftOutCases,
  warnings,
}: MutationDryRun | MutationReport): string[] {
  const withheld = allowingPolicy && [
    `Blocked, since mutate misleads the model and they may be destructive: ${listSome(withheldTools)}.`,
    ...allowingLines(allowingPolicy),
  ];
  return [
    ...(withheld ?? []),
    ...groupBy(leftOutCases, ({ reason }) => reason).map(
      (all) => `${LEFT_OUT[all[0].reason]}: ${listSome(all.map(({ caseId }) => caseId))}.`,
    ),
    ...warningLines(warnings),
  ];
}

function conclusion({ summary, baseline, leftOutCases }: MutationReport): string {
  const { total, caught, survived, notMeasured } = summary;
  const blocked = leftOutCases.some(({ reason }) => reason === "blocked");
  if (!baseline || (blocked && total === 0))
    return "NOT MEASURED  There was nothing to break without the tools that mutate blocks.";
  if (baseline.reason) return `NOT MEASURED  The baseline reached no verdict. ${brief(baseline.reason)}`;
  if (total === 0) return "NOT MEASURED  There was nothing to break: no case passed and sent a call.";
  if (caught === total) return `CAUGHT  The suite noticed all ${plural(total, "breakage")}.`;
  const counts = `${caught} caught, ${survived} survived, ${notMeasured} not measured`;
  return `${survived > 0 ? "SURVIVED" : "NOT MEASURED"}  ${plural(total, "breakage")}: ${counts}.`;
}

export function formatDryRun(dryRun: MutationDryRun, maxCostUsd: number | undefined): string {
  const paint = painter(false);
  const last = "Dry run: no model or tool was called, so nothing was measured.";
  const lines = [estimateText(dryRun, maxCostUsd), ...notes(dryRun), last];
  return defuseCiCommands(lines.map((line) => paint(line)).join("\n"));
}

/** The summary for people: each tool's breakages, the survivors with their cure, notes, and the outcome last. */
export function formatMutation(report: MutationReport, color: boolean): string {
  const { suite, file = "", breakages, unbrokenTools, outcome } = report;
  const paint = painter(color);
  const unmeasured = groupBy(
    breakages.filter(({ reason }) => reason !== undefined),
    ({ reason = "" }) => reason,
  ).map((all) => {
    const [{ reason = "" }] = all;
    const names = listSome(
      all.map(({ toolName, kind }) => `${toolName} ${kind}`),
      4,
    );
    return `Not measured (${names}): ${brief(reason)}`;
  });
  const unbroken = `Not broken, since no passing case calls them: ${listSome(unbrokenTools)}.`;
  const remarks = [
    ...unmeasured.slice(0, MAX_BLOCKS),
    ...(breakages.length > 0 && unbrokenTools.length > 0 ? [unbroken] : []),
    ...notes(report),
  ];
  const { cost } = report;
  const paid =
    cost.calls === 0 ? "no model replies" : `${plural(cost.calls, "model call")}, ${costText(cost)}`;
  const lines = [
    `${paint(suite.name, "bold")} ${paint(file, "dim")}`,
    ...indent(toolLines(breakages, paint)),
    ...survivorBlocks(breakages, paint),
    ...(remarks.length > 0 ? ["", ...remarks.map((line) => paint(line))] : []),
    "",
    paint(`${formatDuration(report.durationMs)}; ${paid}${unpricedText(cost)}`, "dim"),
    paint(conclusion(report), "bold", LOOKS[outcome][1]),
  ];
  return defuseCiCommands(lines.join("\n"));
}
