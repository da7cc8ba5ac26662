import type { ReportCase } from "../core/case-result.js";
import { jsonPieces } from "../core/large-json.js";
import type { LocalRunReport, ReportDocument } from "../core/result.js";
import { defuseCiCommands, printable } from "../core/terminal.js";
import { isRunSet } from "./outcomes.js";

export interface JsonOptions {
  /** Keep each iteration's `transcript` and `screenshot`. Default false. */
  transcripts?: boolean;
  /** Default true; false gives one line. */
  indent?: boolean;
}

/** The keys under which a report grows with its run. */
const GROWING = ["runs", "metadata", "variants", "cases", "details", "iterations", "rows"];

/** The report as JSON, in pieces of an iteration each: together they may be longer than a string can be. */
export function* reportJsonPieces(
  report: ReportDocument,
  { transcripts = false, indent = true }: JsonOptions = {},
): Generator<string> {
  for (const piece of jsonPieces(
    transcripts ? report : withoutTranscripts(report),
    GROWING,
    indent ? 2 : 0,
  )) {
    // Both write `\uXXXX`, so the values stay the same and the text is safe to print.
    yield defuseCiCommands(printable(piece));
  }
  yield "\n";
}

/** The report as JSON, ending in a line break. */
export function renderStructuredRunJson(report: ReportDocument, options?: JsonOptions): string {
  return [...reportJsonPieces(report, options)].join("");
}

export function withoutTranscripts(report: ReportDocument): ReportDocument {
  return isRunSet(report)
    ? { ...report, runs: report.runs.map(runWithoutTranscripts) }
    : runWithoutTranscripts(report);
}

function casesWithoutTranscripts(cases: readonly ReportCase[]): ReportCase[] {
  return cases.map((row) => ({
    ...row,
    iterations: row.iterations.map(({ transcript: _transcript, screenshot: _screenshot, ...rest }) => rest),
  }));
}

export function runWithoutTranscripts(report: LocalRunReport): LocalRunReport {
  const cases = casesWithoutTranscripts(report.metadata.cases);
  const variants = report.variants?.map((each) => ({ ...each, cases: casesWithoutTranscripts(each.cases) }));
  return { ...report, metadata: { ...report.metadata, cases }, ...(variants && { variants }) };
}
