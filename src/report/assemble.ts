import type { CaseSummary, ReportCase } from "../core/case-result.js";
import type { RunVerdict } from "../core/decision.js";
import { RunError } from "../core/errors.js";
import { sum } from "../core/lists.js";
import type { LocalRunReport, ReportMetadata, RunSetReport } from "../core/result.js";
import { rowIndexOf, rowPlace } from "../core/rows.js";
import type { RunFacts } from "../core/run-facts.js";
import { listSome } from "../core/text.js";
import { failedAsKnown, rowId, tallyOf } from "./outcomes.js";
import { failedRows, failedRowsText } from "./rows.js";
import { reportProblems } from "./schema/report.js";
import { coverageOfRuns } from "./set-coverage.js";
import { toolChoiceOf } from "./tool-choice.js";
import { caseError, rowTitle } from "./wording.js";

export interface ReportParts {
  metadata: ReportMetadata;
  run: RunFacts;
  durationMs: number;
}

/** For a report that is made again for each reader, or only for its evidence. Validation is half of its cost. */
export function uncheckedReport({ metadata, run, durationMs }: ReportParts): LocalRunReport {
  const cases = metadata.cases.map(summarize);
  const tally = tallyOf(cases);
  return {
    schemaVersion: 1,
    kind: "eval-local-run",
    passed: metadata.verdict === "passed",
    verdict: metadata.verdict,
    summary: { ...tally, byCategory: { "eval-case": tally } },
    cases,
    durationMs,
    metadata,
    run,
  };
}

/** The report of one run. Throws `REPORT_INVALID` rather than return one that contradicts itself. */
export function assembleReport(parts: ReportParts): LocalRunReport {
  const report = uncheckedReport(parts);
  const problems = reportProblems(report);
  if (problems.length === 0) return report;
  throw new RunError({
    code: "REPORT_INVALID",
    category: "integrity",
    phase: "reporting",
    message: `The cases ran, but the report failed its own validation: ${listSome(problems, 3)}.`,
    fix: "This is a fault in mcp-verdict; please report it. Running again repeats the model calls.",
    details: { problems: problems.map((message) => ({ message })) },
  });
}

export function assembleRunSet(
  runs: LocalRunReport[],
  notRun: RunSetReport["notRun"],
  durationMs: number,
): RunSetReport {
  const verdicts = new Set<RunVerdict>(runs.map((run) => run.verdict));
  if (notRun.length > 0 || runs.length === 0) verdicts.add("notEstablished");
  const worstFirst = ["failed", "notEstablished", "inconclusive"] as const;
  const verdict = worstFirst.find((candidate) => verdicts.has(candidate)) ?? "passed";
  const passed = verdict === "passed";
  return {
    schemaVersion: 1,
    kind: "eval-local-run-set",
    passed,
    verdict,
    durationMs,
    runs,
    coverage: coverageOfRuns(runs),
    notRun,
  };
}

function summarize(row: ReportCase): CaseSummary {
  const { caseId, verdict } = row;
  const toolChoice = toolChoiceOf(row);
  const summary: CaseSummary = {
    id: rowId(row),
    title: rowTitle(row),
    category: "eval-case",
    passed: verdict === "passed",
    durationMs: sum(row.iterations.map(({ durationMs }) => durationMs)),
    details: {
      caseId,
      verdict,
      model: row.effectiveModel,
      rail: row.rail,
      ...(row.rows && { failedRows: failedRows(row).map(rowPlace) }),
      ...(toolChoice && { toolChoice }),
      iterations: iterationDetails(row),
    },
  };
  if (verdict === "inconclusive" || verdict === "notRun" || failedAsKnown(row))
    summary.classification = "informational";
  if (verdict !== "passed") summary.error = [caseError(row), failedRowsText(row) ?? []].flat().join("\n");
  return summary;
}

function iterationDetails({ iterations, rows }: ReportCase): CaseSummary["details"]["iterations"] {
  const places = rows?.map(rowPlace);
  return iterations.map(
    ({ iterationNumber, status, taskVerdict, evaluatorError, refusal, error, reply, policyBlocks }) => ({
      iteration: iterationNumber,
      ...(places && { row: places[rowIndexOf(iterationNumber, places.length)] }),
      status,
      ...(taskVerdict && { taskVerdict }),
      ...(evaluatorError && { evaluatorError }),
      ...(refusal && { refusal }),
      ...(error !== undefined && { error }),
      ...(reply !== undefined && { reply }),
      ...(policyBlocks.length > 0 && {
        policyBlocks: policyBlocks.map(({ toolName, reason }) => `${toolName}: ${reason}`),
      }),
    }),
  );
}
