import { agentText } from "../../core/agent.js";
import type { ReportCase } from "../../core/case-result.js";
import { sumCosts } from "../../core/cost.js";
import type { RunVerdict } from "../../core/decision.js";
import type { LocalRunReport, ReportDocument, RunSetReport } from "../../core/result.js";
import { defuseCiCommands, printableLine } from "../../core/terminal.js";
import { cut, listSome, plural } from "../../core/text.js";
import { caseRateText } from "../case-standing.js";
import { formatDuration, formatPercent, formatUsd } from "../format.js";
import { type NoteSection, notesOf, setNotesOf } from "../notes.js";
import {
  caseOutcomeOf,
  failedAsKnown,
  hasSeveralRuns,
  isRunSet,
  type ModelGrid,
  modelGrid,
  runsOf,
  verdictOutcome,
} from "../outcomes.js";
import { scopeNotes } from "../partial.js";
import { rerunOf } from "../rerun-command.js";
import { formatSection } from "../sheet.js";
import { variantSections, variantsCostText } from "../variants.js";
import {
  caseTally,
  caseTotals,
  costText,
  fileTotals,
  inferenceWord,
  OUTCOME_MARKS,
  passFraction,
  placeNote,
  pooledTally,
  repliesNote,
  rowTitle,
  runCostText,
  runName,
  setWords,
  unpricedText,
  VERDICT_WORDS,
  verdictScope,
  whyWithheld,
} from "../wording.js";
import { failureBlocks, type Rerun } from "./failures.js";
import { brief, indent, OUTCOME_COLORS, type Paint, painter, type Style, some } from "./style.js";

export interface SummaryOptions {
  /** Default false. */
  color?: boolean;
  /** The command that reruns one case. */
  rerun?: Rerun;
  /** The line that names a stored run. */
  stored?: string;
  /** The run is one of several, whose coverage is told together. */
  amongOthers?: boolean;
}

/** With more cases than this, the passes become a count. */
const MANY_CASES = 20;
const MAX_CASE_LINES = 40;
const MAX_NOTES = 8;

/** The summary for people, ending in a line break: cases, failures, notes, and the verdict last. */
export function formatLocalEvalRunSummary(
  report: ReportDocument,
  { color = false, rerun, stored, amongOthers = hasSeveralRuns(report) }: SummaryOptions = {},
): string {
  const paint = painter(color);
  // One file's totals would only be repeated.
  const inSet = isRunSet(report) && (report.runs.length !== 1 || report.notRun.length > 0);
  const blocks = runsOf(report).flatMap((run) => [
    [heading(run, paint), ...indent(caseLines(run.metadata.cases, paint))],
    ...failureBlocks(
      run,
      paint,
      !rerun || run.run.hub || run.run.origin
        ? (_file, caseId, rowFlag) => rerunOf(run, caseId, undefined, rowFlag)
        : rerun,
    ),
    ...notesOf(run, amongOthers).map((section) => noteLines(section, paint)),
    ...variantSections(run).map((section) => [formatSection(section, color).trimEnd()]),
    runTotals(run, inSet ? setWords(report).one : "Verdict", paint),
  ]);
  blocks.push(...setNotesOf(report).map((section) => noteLines(section, paint)));
  if (inSet) blocks.push(setTotals(report, paint));
  if (stored) blocks.at(-1)?.splice(-1, 0, total("Stored", stored, paint));
  return defuseCiCommands(`${blocks.map((lines) => lines.join("\n")).join("\n\n")}\n`);
}

function heading({ run, metadata: { suite, cases, execution } }: LocalRunReport, paint: Paint): string {
  const models = new Set(cases.flatMap((row) => (row.rail === "none" ? [] : row.effectiveModel)));
  const facts = [
    run.file,
    run.hub?.servers.join(" + "),
    listSome(run.agents?.map(agentText) ?? [...models], 4),
    execution.host.templateId,
  ].filter(Boolean);
  return `${paint(brief(suite.name ?? suite.id), "bold")} ${paint(facts.join(" · "), "dim")}`.trimEnd();
}

function caseLines(cases: readonly ReportCase[], paint: Paint): string[] {
  const grid = modelGrid(cases);
  const singles = grid ? cases.filter((row) => !row.executionVariant) : cases;
  const lines = collapse(
    singles,
    (row) => caseOutcomeOf(row) === "passed",
    (row) => caseLine(row, paint),
    paint,
  );
  return grid ? [...gridLines(grid, paint), ...lines] : lines;
}

function collapse<T>(
  items: readonly T[],
  passed: (item: T) => boolean,
  line: (item: T) => string,
  paint: Paint,
): string[] {
  const listed = items.length > MANY_CASES ? items.filter((item) => !passed(item)) : items;
  const lines = some(listed, MAX_CASE_LINES, line, (count) =>
    paint(`and ${count} more that did not pass`, "dim"),
  );
  const hidden = items.length - listed.length;
  return hidden > 0
    ? [`${paint(OUTCOME_MARKS.passed, "green")} ${plural(hidden, "case")} passed`, ...lines]
    : lines;
}

function caseLine(row: ReportCase, paint: Paint): string {
  const caseOutcome = caseOutcomeOf(row);
  const used = row.cost.tokens.input > 0 || row.cost.usd !== 0;
  const rate = row.auto && row.rail !== "none" && caseRateText(row);
  const facts = [caseTally(row), rate, row.cost.calls > 0 && used && costText(row.cost)]
    .filter(Boolean)
    .join(" · ");
  const mark = paint(OUTCOME_MARKS[caseOutcome], failedAsKnown(row) ? "dim" : OUTCOME_COLORS[caseOutcome]);
  return `${mark} ${paint(brief(rowTitle(row)))}  ${paint(facts, "dim")}`;
}

function gridLines({ models, lines }: ModelGrid, paint: Paint): string[] {
  const label = (title: string): string => cut(printableLine(title), 48);
  const labelWidth = lines.reduce((widest, { title }) => Math.max(widest, label(title).length), 12);
  const widths = models.map(({ model }) => Math.max(printableLine(model).length, 18));
  const tableLine = (name: string, needs: string, cells: [string, ...Style[]][]): string => {
    const columns = cells.map(([text, ...styles], index) =>
      paint(text.padEnd(widths[index] ?? 0), ...styles),
    );
    return [label(name).padEnd(labelWidth), paint(needs.padEnd(5), "dim"), ...columns].join("  ").trimEnd();
  };
  const cell = (row: ReportCase | undefined): [string, ...Style[]] => {
    if (!row) return [""];
    const caseOutcome = caseOutcomeOf(row);
    return [
      `${OUTCOME_MARKS[caseOutcome]} ${passFraction(row)}${row.cost.usd === null ? "" : ` ${formatUsd(row.cost.usd)}`}`,
      OUTCOME_COLORS[caseOutcome],
    ];
  };
  return [
    tableLine(
      "",
      "needs",
      models.map(({ model }) => [model, "bold"]),
    ),
    ...collapse(
      lines,
      ({ cells }) => cells.every((row) => !row || caseOutcomeOf(row) === "passed"),
      ({ title, passThreshold, cells }) => tableLine(title, formatPercent(passThreshold), cells.map(cell)),
      paint,
    ),
    tableLine(
      "Cases passed",
      "",
      models.map(({ passed, rows }) => [`${passed}/${rows.length}`, "bold"]),
    ),
    tableLine(
      "Cost",
      "",
      models.map(({ cost }) => [formatUsd(cost.usd), "bold"]),
    ),
  ];
}

function noteLines({ heading, warns, notes }: NoteSection, paint: Paint): string[] {
  const lines = some(
    notes,
    MAX_NOTES,
    ({ text, where }) => (where ? [paint(brief(text)), paint(`  ${where}`, "dim")] : paint(brief(text))),
    (count) => paint(`and ${count} more`, "dim"),
  );
  return [warns ? paint(heading, "yellow", "bold") : paint(heading, "bold"), ...indent(lines)];
}

function total(label: string, value: string, paint: Paint, ...styles: Style[]): string {
  return `${paint(label.padStart(7), "dim")}  ${paint(value, ...styles)}`;
}

function verdictLine(label: string, verdict: RunVerdict, suffix: string, paint: Paint): string {
  const text = `${VERDICT_WORDS[verdict].toUpperCase()}${suffix}`;
  return total(label, text, paint, OUTCOME_COLORS[verdictOutcome(verdict)], "bold");
}

/** ` (replayed)`, so that the last line alone cannot be taken for a live run's. */
function verdictSuffix(runs: readonly LocalRunReport[]): string {
  const kinds = new Set(
    runs.flatMap(({ run }) => (run.inference === "live" ? [] : inferenceWord(run.inference))),
  );
  return (kinds.size > 0 ? ` (${[...kinds].join(", ")})` : "") + verdictScope(runs);
}

function variantsCostLine(runs: readonly LocalRunReport[], paint: Paint): string[] {
  const cost = variantsCostText(runs);
  return cost ? [total("", `and for variants ${cost}`, paint)] : [];
}

function runTotals(report: LocalRunReport, label: string, paint: Paint): string[] {
  const { metadata, run } = report;
  const { cases, population, selection } = metadata;
  const inference = repliesNote(run);
  const left = selection.skipped.length > 0 ? `; ${selection.skipped.length} disabled or not selected` : "";
  return [
    total("Run", `${formatDuration(report.durationMs)}. ${placeNote(run)}`, paint),
    ...(inference ? [total("Model", inference, paint, "yellow")] : []),
    ...scopeNotes(report).map((note, index) => total(index === 0 ? "Scope" : "", note, paint, "yellow")),
    total("Cost", runCostText(run), paint),
    ...variantsCostLine([report], paint),
    total(
      "Cases",
      `${caseTotals(cases)} (${plural(population.executedIterations, "iteration")})${left}`,
      paint,
    ),
    ...(run.pooled ? [total("Rate", pooledTally(run.pooled), paint)] : []),
    ...whyWithheld(report).map((reason, index) => total(index === 0 ? "Why" : "", reason, paint, "yellow")),
    verdictLine(label, report.verdict, verdictSuffix([report]), paint),
  ];
}

function setTotals(report: RunSetReport, paint: Paint): string[] {
  const { runs, notRun } = report;
  const { many, missing } = setWords(report);
  const cost = sumCosts(runs.map(({ run }) => run.cost));
  const files = runs.map((run) => {
    const outcome = verdictOutcome(run.verdict);
    const mark = paint(OUTCOME_MARKS[outcome], OUTCOME_COLORS[outcome]);
    return `${mark} ${paint(runName(run))}  ${paint(VERDICT_WORDS[run.verdict].toLowerCase(), "dim")}`;
  });
  const refused = notRun.map(({ file, code, message }) =>
    paint(`${OUTCOME_MARKS.unmeasured} ${file}  ${missing}: ${brief(message)} (${code})`, "yellow"),
  );
  return [
    paint(`All ${many.toLowerCase()}`, "bold"),
    ...indent([...files, ...refused]),
    "",
    total("Time", formatDuration(report.durationMs), paint),
    total("Cost", costText(cost) + unpricedText(cost), paint),
    ...variantsCostLine(runs, paint),
    total("Cases", caseTotals(runs.flatMap(({ metadata }) => metadata.cases)), paint),
    total(many, fileTotals(report), paint),
    verdictLine("Verdict", report.verdict, verdictSuffix(runs), paint),
  ];
}
