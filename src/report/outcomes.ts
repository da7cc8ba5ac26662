import type { CaseRate, IterationResult, ReportCase, SourceFrame } from "../core/case-result.js";
import { type Cost, sumCosts } from "../core/cost.js";
import type { RunVerdict } from "../core/decision.js";
import type { DecisionSummary } from "../core/decision-summary.js";
import { toJson } from "../core/exact-json.js";
import type { GateOutcome, GateVerdict } from "../core/gates.js";
import { ownMember } from "../core/json.js";
import { type Group, groupBy } from "../core/lists.js";
import type { Outcome } from "../core/outcome.js";
import type { LocalRunReport, ReportDocument, RunSetReport, Tally } from "../core/result.js";
import type { Score } from "../core/scores.js";
import { estimateRate } from "../verdict/case-rate.js";

export type { Outcome };

export function isRunSet(report: ReportDocument): report is RunSetReport {
  return "runs" in report;
}

export function runsOf(report: ReportDocument): LocalRunReport[] {
  return isRunSet(report) ? report.runs : [report];
}

export function hasSeveralRuns(report: ReportDocument): boolean {
  return runsOf(report).length > 1;
}

/** The decision summaries that a hub gave for the report's runs. */
export function summariesOf(report: ReportDocument): DecisionSummary[] {
  const holders = isRunSet(report) ? [report, ...report.runs] : [report];
  return holders.flatMap(({ decisionSummary }) => decisionSummary ?? []);
}

export function outcomeOf({
  status,
  evaluatorError,
  taskVerdict,
}: Omit<IterationResult, "iterationNumber">): Outcome {
  return status === "completed" && !evaluatorError && taskVerdict ? taskVerdict : "unmeasured";
}

export function verdictOutcome(verdict: RunVerdict | GateOutcome | GateVerdict["status"]): Outcome {
  return verdict === "passed" || verdict === "failed" ? verdict : "unmeasured";
}

export function tallyOf(rows: readonly { passed: boolean }[]): Tally {
  const passed = rows.filter((row) => row.passed).length;
  return { total: rows.length, passed, failed: rows.length - passed };
}

export function iterationsThat(
  outcome: Outcome,
  { iterations }: Pick<ReportCase, "iterations">,
): IterationResult[] {
  return iterations.filter((iteration) => outcomeOf(iteration) === outcome);
}

/** The iterations that a case's verdict is decided on. */
export function countedIterations({
  iterations,
  auto,
}: Pick<ReportCase, "iterations" | "auto">): IterationResult[] {
  return auto ? iterations.filter(({ uncounted }) => !uncounted) : iterations;
}

/** A fair sample of its tries. Where only failed rows are repeated, that is the first try of each. */
export function sampledIterations({
  iterations,
  rows,
}: Pick<ReportCase, "iterations" | "rows">): IterationResult[] {
  if (!iterations.some((each) => each.uncounted && outcomeOf(each) !== "unmeasured")) return iterations;
  return iterations.filter(({ iterationNumber }) => iterationNumber <= (rows?.length ?? 1));
}

export function caseRateOf(row: Pick<ReportCase, "iterations" | "rows">): CaseRate | undefined {
  const outcomes = sampledIterations(row).map(outcomeOf);
  const passed = outcomes.filter((outcome) => outcome === "passed").length;
  const total = outcomes.filter((outcome) => outcome !== "unmeasured").length;
  return total > 0 ? estimateRate({ passed, total }) : undefined;
}

/** It failed, as its author said that it would. */
export function failedAsKnown({
  verdict,
  knownFailure,
}: Pick<ReportCase, "verdict" | "knownFailure">): boolean {
  return verdict === "failed" && knownFailure !== undefined;
}

/** How a case is shown. One that was cut short has not passed, however its first iterations went. */
export function caseOutcomeOf({ verdict, state }: ReportCase): Outcome {
  if (verdict === "failed") return "failed";
  return verdict === "passed" && state === "completed" ? "passed" : "unmeasured";
}

export function failedScores({ scores }: Pick<IterationResult, "scores">): Score[] {
  return scores.filter((score) => score.role === "gating" && score.passed === false);
}

/** Advisory scores that failed or could not be measured. */
export function advisoryFindings({ scores }: IterationResult): Score[] {
  return scores.filter(
    (score) => score.role === "advisory" && (score.passed === false || score.status === "error"),
  );
}

/** Unique within a run, also when a case ran under several models. */
export function rowId({ caseId, executionVariant }: Pick<ReportCase, "caseId" | "executionVariant">): string {
  return executionVariant ? `${caseId}@${executionVariant.model}` : caseId;
}

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
/** Eight or more letters and digits, with a digit among them. */
const RANDOM_ID = /(?<![a-z\d])(?=[a-z]*\d)[a-z\d]{8,}/gi;

/** Texts that differ only in their numbers and ids give the same key. */
export function likeness(text: string): string {
  return text
    .replace(UUID, "#")
    .replace(RANDOM_ID, "#")
    .replace(/\b\d+(?:[.,]\d+)*/g, "#");
}

export function failureText(iteration: IterationResult): string {
  return toJson(
    failedScores(iteration).map((score) => [score.reason ?? score.scorerId, score.expected, score.actual]),
  );
}

/** A longer text is an answer or a whole result, and hardly ever the same twice. */
const LONGEST_FAULT = 80;

/** What was received, as far as it tells one way of failing from another. */
function faultIn({ actual = "", match }: Score): string {
  const fault = match ? actual.slice(match.start, match.end) : actual;
  return fault.length <= LONGEST_FAULT ? fault : "";
}

/** A case's failed iterations, grouped by how they failed, the commonest way first. */
export function waysOfFailing(row: ReportCase): Group<IterationResult>[] {
  const keyOf = (iteration: IterationResult): string =>
    toJson(
      failedScores(iteration).map((score) => [
        score.scorerId,
        ...[score.reason ?? "", score.expected ?? "", faultIn(score)].map(likeness),
      ]),
    );
  return groupBy(iterationsThat("failed", row), keyOf).sort((a, b) => b.length - a.length);
}

export interface ModelGrid {
  models: { model: string; rows: ReportCase[]; passed: number; cost: Cost }[];
  /** One for each case, with a cell for each of `models`. */
  lines: { title: string; passThreshold: number; cells: (ReportCase | undefined)[] }[];
}

/** The cases of a run that tried several models, side by side. */
export function modelGrid(cases: readonly ReportCase[]): ModelGrid | undefined {
  const modelOf = (row: ReportCase): string => row.executionVariant?.model ?? "";
  const varied = cases.filter((row) => row.executionVariant);
  const models = groupBy(varied, modelOf).map((rows) => ({
    model: modelOf(rows[0]),
    rows,
    passed: rows.filter((row) => caseOutcomeOf(row) === "passed").length,
    cost: sumCosts(rows.map((row) => row.cost)),
  }));
  if (models.length < 2) return undefined;
  const lines = groupBy(varied, (row) => row.caseId).map((rows) => ({
    title: rows[0].title,
    passThreshold: rows[0].passThreshold,
    cells: models.map(({ model }) => rows.find((row) => modelOf(row) === model)),
  }));
  return { models, lines };
}

export function frameOf({ frames }: ReportCase, { pointer }: Score): SourceFrame | undefined {
  return pointer === undefined ? undefined : ownMember(frames, pointer);
}
