import { toJson } from "../../core/exact-json.js";
import { type Group, groupBy } from "../../core/lists.js";
import { listSome, plural } from "../../core/text.js";
import { brief, indent, type Paint, painter, type Style, some } from "../../report/terminal/style.js";
import {
  allowingLines,
  dryRunSummary,
  finalSummary,
  overLimitText,
  spendingText,
  warningLines,
} from "../summary-parts.js";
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

export function estimateText({ cases, estimate }: MutationDryRun, maxCostUsd: number | undefined): string {
  const warning = overLimitText(estimate, maxCostUsd, "some breakages may not be measured");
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
  return dryRunSummary([estimateText(dryRun, maxCostUsd), ...notes(dryRun)]);
}

/** The summary for people: each tool's breakages, the survivors with their cure, notes, and the outcome last. */
export function formatMutation(report: MutationReport, color: boolean): string {
  const { breakages, unbrokenTools } = report;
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
  const findings = [...indent(toolLines(breakages, paint)), ...survivorBlocks(breakages, paint)];
  const outcome = paint(conclusion(report), "bold", LOOKS[report.outcome][1]);
  return finalSummary(report, { findings, remarks, outcome }, paint);
}
