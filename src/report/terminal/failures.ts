import type { IterationResult, ReportCase, SourceFrame } from "../../core/case-result.js";
import { type Group, groupBy } from "../../core/lists.js";
import { resultOf, resultText } from "../../core/outcome-text.js";
import type { LocalRunReport } from "../../core/result.js";
import type { Score } from "../../core/scores.js";
import { cut, listSome, plural } from "../../core/text.js";
import { answeredWithError, type CallEntry, callsOf } from "../../core/transcript.js";
import { hostLines } from "../host-words.js";
import { failedScores, failureText, frameOf, rowId, waysOfFailing } from "../outcomes.js";
import {
  failedRowsText,
  rowFlagOf,
  rowOfIteration,
  rowsOfIterations,
  rowValuesText,
  whichIterations,
} from "../rows.js";
import {
  argumentsText,
  BLOCK_WORDS,
  callerOf,
  iterationList,
  REPLY_LABEL,
  rowTitle,
  scoreMessage,
} from "../wording.js";
import { stateStepLines } from "./state-steps.js";
import { brief, indent, type Paint, some } from "./style.js";

export type Rerun = (file: string | undefined, caseId: string, rowFlag?: string) => string | undefined;

const MAX_BLOCKS = 15;
const MAX_CASES_IN_BLOCK = 5;
const MAX_WAYS = 3;
const MAX_SCORES = 4;
const MAX_CALLS = 8;
const MAX_ERROR = 300;
const MAX_REPLY = 600;
const MAX_REPLY_LINES = 8;
const MAX_WIDTH = 160;

/** One block for each failed case; cases with identical errors share one. */
export function failureBlocks({ metadata, run }: LocalRunReport, paint: Paint, rerun: Rerun): string[][] {
  const failed = metadata.cases.filter((row) => row.verdict === "failed" && !row.knownFailure);
  const groups = groupBy(failed, (row) =>
    // A case with rows shares its block with no other, since the block lists those rows.
    row.rows
      ? rowId(row)
      : waysOfFailing(row)
          .map(([first]) => failureText(first))
          .join(),
  );
  const blocks = groups.slice(0, MAX_BLOCKS).map((rows) => block(rows, run.file, paint, rerun));
  const rest = groups.slice(MAX_BLOCKS).flat().map(rowId);
  if (rest.length > 0) {
    const more = `${plural(rest.length, "more failed case")}: ${listSome(rest)}.`;
    blocks.push([paint(`${more} --reporter html shows them all.`, "red")]);
  }
  return [...blocks, ...toleratedRowBlocks(metadata.cases, run.file, paint, rerun)];
}

/** The commands for the failed rows of cases that passed all the same, as under a pooled rate that was missed. */
function toleratedRowBlocks(
  cases: readonly ReportCase[],
  file: string | undefined,
  paint: Paint,
  rerun: Rerun,
): string[][] {
  const lines = cases.flatMap((row) => {
    const failed = row.verdict === "failed" ? undefined : failedRowsText(row);
    const command = failed && rerun(file, row.caseId, rowFlagOf(row));
    return command ? [[paint(brief(`${rowTitle(row)}: ${failed}`)), `  ${rerunLine(command, paint)}`]] : [];
  });
  return lines.slice(0, MAX_BLOCKS);
}

function rerunLine(command: string, paint: Paint): string {
  return `${paint("Rerun:", "dim")} ${paint(command, "cyan")}`;
}

function block(rows: Group<ReportCase>, file: string | undefined, paint: Paint, rerun: Rerun): string[] {
  const [first] = rows;
  const headings = some(
    rows,
    MAX_CASES_IN_BLOCK,
    (row) =>
      `${paint("FAIL", "red", "bold")} ${paint(brief(rowTitle(row)), "bold")} ${paint(`(${row.caseId})`, "dim")}`,
    (count) => paint(`and ${plural(count, "more case")} with the same error`, "red"),
  );
  const ways = some(
    waysOfFailing(first),
    MAX_WAYS,
    (iterations) => [
      ...wayHeading(first, iterations, rows.length > 1).map((heading) => paint(heading, "dim")),
      ...iterationLines(first, iterations[0], file, paint),
      "",
    ],
    (count) => paint(`and ${plural(count, "more way")} of failing`, "dim"),
  );
  const failed = failedRowsText(first);
  if (failed) ways.push(paint(failed, "red"));
  const caseIds = new Set(rows.slice(0, MAX_CASES_IN_BLOCK).map((row) => row.caseId));
  const commands = [...caseIds]
    .flatMap((id) => rerun(file, id, rowFlagOf(first)) ?? [])
    .map((command) => rerunLine(command, paint));
  return [
    ...headings,
    ...indent(
      commands.length > 0 ? [...ways, ...commands] : ways.slice(0, ways.at(-1) === "" ? -1 : undefined),
    ),
  ];
}

function wayHeading(row: ReportCase, iterations: Group<IterationResult>, shared: boolean): string[] {
  const shownFor = row.rows ? rowsOfIterations(row, iterations) : iterations;
  const example = shownFor.length > 1 ? " (the first is shown)" : "";
  const tableRow = rowOfIteration(row, iterations[0]);
  if (tableRow) return [`In ${whichIterations(row, iterations)}${example}:`, `  ${rowValuesText(tableRow)}`];
  if (row.configuredIterations === 1 && !shared) return [];
  const owner = shared ? `${rowId(row)}, ` : "";
  return [`In ${owner}${iterationList(iterations)}${example}:`];
}

function iterationLines(
  row: ReportCase,
  iteration: IterationResult,
  file: string | undefined,
  paint: Paint,
): string[] {
  const scores = some(
    failedScores(iteration),
    MAX_SCORES,
    (score) => [...scoreLines(score, paint), ...frameLines(frameOf(row, score), file, paint)],
    (count) => paint(`and ${plural(count, "more failed assertion")}`, "dim"),
  );
  const made = callsOf(iteration.transcript ?? []).filter(({ outcome }) => outcome.kind !== "blocked");
  const calls = some(
    [...iteration.toolCalls.entries()],
    MAX_CALLS,
    ([at, call]) => {
      const caller = callerOf(iteration, at);
      const facts = cut(argumentsText(call), MAX_WIDTH) + (caller ? ` (${caller})` : "");
      return [
        `${paint(cut(call.toolName, MAX_WIDTH))} ${paint(facts, "dim")}`,
        ...errorLines(made[at], paint),
      ];
    },
    (count) => paint(`and ${count} more`, "dim"),
  );
  const blocked = some(
    iteration.policyBlocks,
    MAX_CALLS,
    ({ toolName, reason }) =>
      paint(`${cut(toolName, MAX_WIDTH)} (blocked: ${BLOCK_WORDS[reason]})`, "yellow"),
    (count) => paint(`and ${count} more blocked`, "dim"),
  );
  const ofHost = some(
    hostLines(iteration.transcript),
    MAX_CALLS,
    (line) => paint(brief(line), "yellow"),
    (count) => paint(`and ${count} more`, "dim"),
  );
  const heading = calls.length + blocked.length === 0 ? "No tool was called." : "Calls:";
  return [
    ...scores,
    ...stateStepLines(iteration, "setup", paint),
    ...ofHost,
    heading,
    ...indent([...calls, ...blocked]),
    ...replyLines(iteration, paint),
    ...stateStepLines(iteration, "verify", paint),
    ...stateStepLines(iteration, "teardown", paint),
  ];
}

function errorLines(call: CallEntry | undefined, paint: Paint): string[] {
  if (!call || !answeredWithError(call)) return [];
  const said = cut(resultText(resultOf(call.outcome)), MAX_ERROR);
  return [paint(`  Error: ${brief(said)}`, "red")];
}

function replyLines({ reply }: IterationResult, paint: Paint): string[] {
  if (reply === undefined) return [];
  const lines = some(
    cut(reply, MAX_REPLY)
      .split("\n")
      .filter((line) => line.trim()),
    MAX_REPLY_LINES,
    // The bar keeps the model's words apart from ours.
    (line) => `${paint("│", "dim")} ${paint(line)}`,
    (count) => paint(`and ${plural(count, "more line")}`, "dim"),
  );
  return lines.length > 0 ? [REPLY_LABEL, ...indent(lines)] : ["The model's reply was empty."];
}

/** The text around a match, which is highlighted and, for a log without colour, repeated below. */
function receivedLines(actual: string, match: Score["match"], paint: Paint): string[] {
  if (!match) return [paint(`  Received: ${brief(actual)}`, "red")];
  const matched = brief(actual.slice(match.start, match.end));
  const [before, after] = [actual.slice(0, match.start), actual.slice(match.end)].map(brief);
  const context =
    paint(`  Received: ${before}`, "red") + paint(matched, "red", "inverse") + paint(`${after}`, "red");
  return matched === actual ? [context] : [context, paint(`        At: ${matched}`, "red")];
}

function scoreLines(score: Score, paint: Paint): string[] {
  const lines = [paint(brief(scoreMessage(score)), "red")];
  if (score.expected !== undefined) lines.push(paint(`  Expected: ${brief(score.expected)}`, "green"));
  if (score.actual !== undefined) lines.push(...receivedLines(score.actual, score.match, paint));
  return lines;
}

function frameLines(frame: SourceFrame | undefined, file: string | undefined, paint: Paint): string[] {
  if (!frame) return [];
  const { line, column, firstLine, lines } = frame;
  const width = String(firstLine + lines.length - 1).length;
  const source = lines.map((text, offset) => {
    const numbered = `${String(firstLine + offset).padStart(width)} | ${cut(text, MAX_WIDTH)}`.trimEnd();
    return firstLine + offset === line
      ? `${paint(">", "red")} ${paint(numbered)}`
      : paint(`  ${numbered}`, "dim");
  });
  return indent([paint(`at ${file ?? "suite"}:${line}:${column}`, "cyan"), ...source]);
}
