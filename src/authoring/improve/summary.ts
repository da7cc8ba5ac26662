import { listSome, plural } from "../../core/text.js";
import type { PairedTries } from "../../core/variant-report.js";
import { brief, indent, type Paint, painter, type Style } from "../../report/terminal/style.js";
import {
  allowingLines,
  dryRunSummary,
  finalSummary,
  overLimitText,
  spendingText,
  warningLines,
} from "../summary-parts.js";
import type {
  ImprovementDryRun,
  ImprovementReport,
  PassCount,
  TriedCandidate,
  WordingChange,
} from "./report.js";

const HEADLINES: Record<ImprovementReport["outcome"], [word: string, color: Style]> = {
  improved: ["IMPROVED", "green"],
  noneFound: ["NONE FOUND", "red"],
  notMeasured: ["NOT MEASURED", "yellow"],
};

const NEXT_STEP =
  "Next: check that the wording is true of each tool, copy it into your server, and run the suite.";

const outOf = ({ passed, total }: PassCount): string => `${passed} of ${total}`;
const signed = (value: number): string => `${value > 0 ? "+" : ""}${value}`;
const points = (fraction: number): string => signed(Math.round(fraction * 1000) / 10);

function triesText({ passed, failed, lost }: PairedTries): string {
  return `${passed} of ${passed + failed}${lost > 0 ? ` (${lost} not measured)` : ""}`;
}

export function searchEstimateText(
  { rows, estimate, proposer }: ImprovementDryRun,
  maxCostUsd?: number,
): string {
  const warning = overLimitText(estimate, maxCostUsd, "fewer candidates may be tried");
  return `Estimate: ${spendingText(estimate)} for ${plural(rows.training, "training row")} and ${rows.heldOut} held out, with ${proposer} as the proposer, and more for each case that has to be checked again.${warning}`;
}

function notes({
  allowingPolicy,
  uncheckedCases,
  warnings,
}: ImprovementDryRun | ImprovementReport): string[] {
  return [
    ...(uncheckedCases.length > 0 ? [`Not selected, and so not checked: ${listSome(uncheckedCases)}.`] : []),
    ...warningLines(warnings),
    ...(allowingPolicy ? ["To let the blocked tools through:", ...allowingLines(allowingPolicy)] : []),
  ];
}

function candidateLine({ changes, training, breaks = [] }: TriedCandidate, at: number): string {
  const tools = listSome([...new Set(changes.map(({ toolName }) => toolName))], 4);
  const broken = breaks.map(
    ({ caseId, toolName, base, changed }) =>
      `; breaks ${caseId}${toolName ? ` for ${toolName}` : ""} (${outOf(base)} → ${outOf(changed)} when run again)`,
  );
  return `candidate ${at + 1}  ${outOf(training)}  rewords ${tools}${broken.join("")}`;
}

function diffLines({ toolName, argument, before, after }: WordingChange, paint: Paint): string[] {
  const lines = (mark: string, text: string, color: Style): string[] =>
    text === ""
      ? []
      : brief(text)
          .split("\n")
          .map((line) => paint(`${mark} ${line}`, color));
  const isAdded = before !== "" && after.endsWith(`\n${before}`);
  return [
    paint(`@@ ${toolName}${argument === undefined ? "" : `, argument ${argument}`}`, "cyan"),
    ...(isAdded
      ? [...lines("+", after.slice(0, -before.length - 1), "green"), ...lines(" ", before, "dim")]
      : [...lines("-", before, "red"), ...lines("+", after, "green")]),
  ];
}

function findingLines(report: ImprovementReport, paint: Paint): string[] {
  const { training, candidates, chosen = -1, heldOut, addedTokens = 0, rows } = report;
  if (!training) return [];
  const tried = [`as it is     ${outOf(training)}`, ...candidates.map(candidateLine)];
  const lines = [
    "",
    `Passes on ${plural(rows.training, "training row")}`,
    ...indent(tried.map((line) => paint(line))),
  ];
  if (!heldOut) return lines;
  const { base, variant, improved, worsened, difference, interval } = heldOut;
  return [
    ...lines,
    "",
    paint(
      `Candidate ${chosen + 1}${report.outcome === "improved" ? "" : ", which is not recommended"}`,
      "bold",
    ),
    ...(candidates[chosen]?.changes ?? []).flatMap((change) => diffLines(change, paint)),
    "",
    `Held out  ${triesText(base)} → ${triesText(variant)} passed; ${plural(improved, "row")} better, ${worsened} worse`,
    `Gain      ${points(difference)} points (95% interval ${interval.map(points).join(" to ")})`,
    `Tokens    about ${signed(addedTokens)} in each request`,
  ];
}

export function formatSearchDryRun(dryRun: ImprovementDryRun, maxCostUsd: number | undefined): string {
  const { obstacle } = dryRun;
  return dryRunSummary([
    obstacle ? `The search could not start. ${obstacle.message}` : searchEstimateText(dryRun, maxCostUsd),
    ...notes(dryRun),
  ]);
}

/** The summary for people: the candidates, the chosen one as a diff with its proof, notes, and the outcome last. */
export function formatImprovement(report: ImprovementReport, color: boolean): string {
  const { copiedProposals } = report;
  const paint = painter(color);
  const copied = `Sentences were dropped from ${plural(copiedProposals, "proposal")}, for copying from a prompt.`;
  const remarks = [
    ...(copiedProposals > 0 ? [copied] : []),
    ...notes(report),
    ...(report.outcome === "improved" ? [NEXT_STEP] : []),
  ];
  const [word, style] = HEADLINES[report.outcome];
  const outcome = paint(`${word}  ${brief(report.message)}`, "bold", style);
  return finalSummary(report, { findings: findingLines(report, paint), remarks, outcome }, paint);
}
