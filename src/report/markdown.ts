import { agentText } from "../core/agent.js";
import type { IterationResult, ReportCase } from "../core/case-result.js";
import type { DecisionSummary } from "../core/decision-summary.js";
import type { LocalRunReport, ReportDocument, RunSetReport } from "../core/result.js";
import { cut, listSome } from "../core/text.js";
import { caseRateText } from "./case-standing.js";
import { decisionSection } from "./decision-summary.js";
import { formatDuration, formatUsd } from "./format.js";
import { hostLines } from "./host-words.js";
import { type NoteSection, notesOf, setNotesOf } from "./notes.js";
import {
  caseOutcomeOf,
  failedScores,
  hasSeveralRuns,
  isRunSet,
  type Outcome,
  runsOf,
  summariesOf,
  verdictOutcome,
  waysOfFailing,
} from "./outcomes.js";
import { scopeNotes } from "./partial.js";
import { failedRowsText, rowsOfIterations, rowValuesText, whichIterations } from "./rows.js";
import type { Item, Section } from "./sheet.js";
import { sheetMarkdown } from "./sheet-markdown.js";
import { variantSections, variantsCostText } from "./variants.js";
import {
  callerOf,
  caseTally,
  caseTotals,
  pooledTally,
  REPLY_LABEL,
  repliesNote,
  rowTitle,
  runCostText,
  runName,
  scoreMessage,
  setWords,
  subjectOf,
  VERDICT_WORDS,
  verdictScope,
  whyWithheld,
} from "./wording.js";

export interface MarkdownOptions {
  /** Of a run on a hub. */
  decisionSummaries?: DecisionSummary[];
}

const MAX_HOST_LINES = 5;
const MAX_QUOTE = 300;
const WORST_FIRST: Outcome[] = ["failed", "unmeasured", "passed"];

/** A run for a job summary or a pull request. It holds no transcript. */
export function renderStructuredRunMarkdown(
  document: ReportDocument,
  { decisionSummaries = summariesOf(document) }: MarkdownOptions = {},
): string {
  const report = onlyRunOf(document) ?? document;
  const runs = runsOf(report);
  const single = !isRunSet(report);
  const worstFirst = WORST_FIRST.flatMap((outcome) =>
    runs.filter((run) => verdictOutcome(run.verdict) === outcome),
  );
  return sheetMarkdown({
    outcome: verdictOutcome(report.verdict),
    headline: VERDICT_WORDS[report.verdict] + verdictScope(runs),
    subject: subjectOf(report),
    callouts: [...new Set([...(single ? whyWithheld(report) : []), ...runs.flatMap(caveats)])],
    sections: [
      ...(single ? [] : [filesSection(report)]),
      ...setNotesOf(report).map(noteSection),
      ...decisionSummaries.map((summary) => decisionSection(summary)),
      ...worstFirst.flatMap((run) =>
        runSections(run, hasSeveralRuns(report)).map((section) =>
          single ? section : { ...section, heading: `${runName(run)} › ${section.heading}` },
        ),
      ),
    ],
  });
}

/** A folder with one suite file needs no list of files, and no file's name in each heading. */
function onlyRunOf(document: ReportDocument): LocalRunReport | undefined {
  if (document.kind !== "eval-local-run-set" || document.notRun.length > 0) return undefined;
  const [first, ...others] = document.runs;
  return others.length === 0 && first?.verdict === document.verdict ? first : undefined;
}

function filesSection(report: RunSetReport): Section {
  const lead = report.kind === "eval-run-set" ? "No report" : "Did not run";
  const missing = report.notRun.map(
    ({ file, message }): Item => ({ outcome: "unmeasured", label: file, text: `${lead}. ${message}` }),
  );
  const ran = report.runs.map((run) => ({
    outcome: verdictOutcome(run.verdict),
    label: runName(run),
    text: VERDICT_WORDS[run.verdict],
    details: whyWithheld(run),
  }));
  return { heading: setWords(report).many, items: [...missing, ...ran] };
}

function caveats(report: LocalRunReport): string[] {
  return [repliesNote(report.run) ?? [], scopeNotes(report)].flat();
}

function runSections(report: LocalRunReport, amongOthers: boolean): Section[] {
  const { cases } = report.metadata;
  const { pooled } = report.run;
  const rows = WORST_FIRST.flatMap((outcome) =>
    cases
      .filter((row) => caseOutcomeOf(row) === outcome)
      .map((row) => ({
        outcome,
        cells: [rowTitle(row), caseTally(row), caseRateText(row), formatUsd(row.cost.usd)],
      })),
  );
  const ofVariants = variantsCostText([report]);
  const failures = cases.filter((row) => row.verdict === "failed" && !row.knownFailure).flatMap(failureItems);
  return [
    {
      heading: `Cases: ${caseTotals(cases)}${pooled ? `. Pass rate: ${pooledTally(pooled)}` : ""}`,
      table: { head: ["Case", "Iterations", "With 95% intervals", "Cost"], rows },
      items: [
        { text: `${formatDuration(report.durationMs)}; ${runCostText(report.run)}` },
        ...(report.run.agents ?? []).map((agent) => ({ text: `Through ${agentText(agent)}` })),
        ...(ofVariants ? [{ text: `And for variants: ${ofVariants}` }] : []),
      ],
    },
    ...variantSections(report),
    ...(failures.length > 0 ? [{ heading: "Failures", items: failures }] : []),
    ...notesOf(report, amongOthers).map(noteSection),
  ];
}

function noteSection({ heading, notes }: NoteSection): Section {
  return { heading, items: notes.map(({ text, where }) => ({ text: where ? `${text} (${where})` : text })) };
}

function failureItems(row: ReportCase): Item[] {
  const failed = failedRowsText(row);
  const ways = waysOfFailing(row)
    .slice(0, 3)
    .map((iterations) => ({
      label: rowTitle(row),
      text: `${row.caseId}, ${whichIterations(row, iterations)}`,
      details: [
        ...rowsOfIterations(row, [iterations[0]]).map(rowValuesText),
        ...failedScores(iterations[0])
          .slice(0, 4)
          .flatMap((score) => [scoreMessage(score), ...(score.match ? [`Received: ${score.actual}`] : [])]),
        ...conductOf(iterations[0]),
      ],
    }));
  return failed ? [{ label: rowTitle(row), text: failed }, ...ways] : ways;
}

/** The calls of an iteration, and the reply that came in place of one. */
function conductOf(iteration: IterationResult): string[] {
  const { toolCalls, reply } = iteration;
  const calls = toolCalls.map(({ toolName }, at) => [toolName, callerOf(iteration, at)].join(" ").trimEnd());
  return [
    ...hostLines(iteration.transcript)
      .slice(0, MAX_HOST_LINES)
      .map((line) => cut(line, MAX_QUOTE)),
    `Calls: ${listSome(calls) || "none"}`,
    ...(reply ? [`${REPLY_LABEL} ${cut(reply, MAX_QUOTE)}`] : []),
  ];
}
