import type { IterationResult, ReportCase } from "../core/case-result.js";
import { sumCosts } from "../core/cost.js";
import type { EvalVerdictDecision } from "../core/decision.js";
import type { DecisionSummary } from "../core/decision-summary.js";
import type { CaseEvidence, IterationEvidence, RunEvidence, ScoreEvidence } from "../core/evidence.js";
import { toJson } from "../core/exact-json.js";
import { sha256 } from "../core/hash.js";
import { sum } from "../core/lists.js";
import type { LocalRunReport, ReportDocument, Termination } from "../core/result.js";
import { rowPlace } from "../core/rows.js";
import type { RunFacts } from "../core/run-facts.js";
import { JUDGE_SCORER_ID, type Score } from "../core/scores.js";
import { cut, listSome } from "../core/text.js";
import { barsPass } from "../verdict/run-verdict.js";
import { type SummaryIteration, summarizeDecision } from "../verdict/summarize.js";
import {
  caseOutcomeOf,
  failedScores,
  isRunSet,
  outcomeOf,
  rowId,
  runsOf,
  sampledIterations,
} from "./outcomes.js";
import { wasLeftPartial } from "./partial.js";
import { isExcused, rateBesideDecision } from "./pooled.js";
import { rowOfIteration } from "./rows.js";
import { rowTitle, runName, whyWithheld } from "./wording.js";

const STATUSES = { completed: "completed", aborted: "cancelled", stopped: "failed" } as const;

/** A hub's word for how a run ended. One that failed before it was stopped has reached its verdict. */
export function runStatusOf({ verdict, metadata }: LocalRunReport): (typeof STATUSES)[Termination] {
  return verdict === "failed" ? "completed" : STATUSES[metadata.termination];
}

/** A report names no run, so its id comes from what no other run shares. Every copy has the same one. */
function localRunId(report: ReportDocument): string {
  const marks = runsOf(report).map(({ run, metadata, durationMs }) => [
    run.startedAt,
    durationMs,
    metadata.suite,
    metadata.decision,
  ]);
  return `local_${sha256(toJson(marks)).slice(0, 12)}`;
}

/** Why a run neither passed nor failed, with its first problems. */
function whyNoVerdict(report: LocalRunReport): string | undefined {
  const reasons = whyWithheld(report);
  const issues = [...new Set(report.metadata.issues.map(({ message }) => cut(message, 300)))];
  return reasons.length > 0 ? [...reasons, ...issues.slice(0, 2)].join(" ") : undefined;
}

/** What a waiver of the failure must not cover. An upload's rate needs no case decided. */
function gapsBesideFailure({ metadata, run }: LocalRunReport): string[] {
  const { cases, issues } = metadata;
  if (rateBesideDecision(metadata, run))
    return issues.filter((issue) => barsPass(issue, {})).map(({ message }) => message);
  const open = cases.filter((row) => caseOutcomeOf(row) === "unmeasured" && !row.knownFailure);
  return open.length > 0 ? [`Too little was measured of ${listSome(open.map(rowId))}.`] : [];
}

function gapsOf(report: ReportDocument): string[] {
  if (!isRunSet(report)) {
    const why = whyNoVerdict(report);
    const { partial } = report.run;
    const unapproved = report.metadata.cases.filter(
      (row) => row.import && row.import.status !== "exact" && !row.import.approval,
    );
    const imports = `Imported without an exact match or an approval: ${listSome(unapproved.map(rowId))}.`;
    const undecided = report.verdict === "failed" ? gapsBesideFailure(report) : [];
    return [
      ...(partial ? [`It is partial: ${partial}`] : []),
      ...(why ? [why] : []),
      ...undecided,
      ...(unapproved.length > 0 ? [imports] : []),
    ];
  }
  return [
    ...report.runs.flatMap((run) => gapsOf(run).map((gap) => `${runName(run)}: ${gap}`)),
    ...report.notRun.map(({ file, message }) => `${file} did not run: ${message}`),
  ];
}

/** Whether an iteration's verdict is the one that its gating scores give. */
export function followsFromScores(iteration: IterationResult): boolean {
  const outcome = outcomeOf(iteration);
  return outcome === "unmeasured" || (outcome === "failed") === failedScores(iteration).length > 0;
}

export function scoreEvidence(score: Score): ScoreEvidence {
  const {
    scorerId,
    asked,
    role,
    status,
    passed,
    value,
    deterministic = scorerId !== JUDGE_SCORER_ID,
  } = score;
  // A standard check goes by its id, so that a gate on a type of assertion holds only the suite's own.
  const named = asked && !scorerId.startsWith("standard:") && { asked };
  return { scorerId, ...named, role, status, passed, value, deterministic };
}

function iterationEvidence(
  iteration: IterationResult,
  decision: EvalVerdictDecision | null,
): IterationEvidence {
  const outcome = outcomeOf(iteration);
  return {
    outcome,
    ...(outcome === "unmeasured" && isExcused(iteration, decision) && { excused: true }),
    durationMs: iteration.untimed ? null : iteration.durationMs,
    scores: iteration.scores.map(scoreEvidence),
    ...(iteration.row && { rowId: iteration.row.id }),
  };
}

function caseEvidence(
  suiteId: string,
  row: ReportCase,
  { run, metadata: { decision } }: LocalRunReport,
): CaseEvidence {
  const caseOutcome = caseOutcomeOf(row);
  return {
    suiteId,
    caseId: row.caseId,
    title: row.title,
    model: row.rail === "none" ? null : row.effectiveModel,
    definitionHash: row.definitionHash,
    // Code and uploads do not show all that a case does, so equal hashes would prove nothing.
    ...(!run.origin && {
      contentHash: row.templateHash ?? row.definitionHash,
      passThreshold: row.passThreshold,
    }),
    ...(row.rows && { rows: row.rows.map((each) => ({ id: each.id, place: rowPlace(each) })) }),
    verdict: caseOutcome === "unmeasured" ? "inconclusive" : caseOutcome,
    ...(row.auto && row.auto.firstTries > 1 && { isSequential: true }),
    ...(row.knownFailure && { knownFailure: true }),
    iterations: sampledIterations(row).map((iteration) => iterationEvidence(iteration, decision)),
    costUsd: row.cost.usd,
  };
}

/** The tokens that the runs report, which are also the judge's. */
function tokensOf(runs: readonly LocalRunReport[]): number | null {
  const counts = runs.map(({ metadata: { cases }, run: { cost, origin } }) => {
    // An uploaded result may have used a model that it does not name, and may give only a total.
    const isUpload = origin === "upload";
    const asked = cases.flatMap(({ rail, iterations }) => (rail !== "none" || isUpload ? iterations : []));
    if (asked.some(({ status, tokens }) => status === "completed" && tokens.total === 0)) return null;
    return isUpload ? sum(asked.map(({ tokens }) => tokens.total)) : cost.tokens.input + cost.tokens.output;
  });
  return counts.includes(null) ? null : sum(counts.filter((count) => count !== null));
}

function integrityOf(rows: readonly ReportCase[]): RunEvidence["scoreIntegrity"] {
  const measured = rows
    .flatMap(({ iterations }) => iterations)
    .filter((each) => outcomeOf(each) !== "unmeasured");
  if (!measured.every(followsFromScores)) return "invalid";
  return measured.some(({ scores }) => scores.length === 0) ? "unknown" : "valid";
}

/** Null for uploaded results, and for a run that never listed any: its tools were not removed. */
export function knownTools({ origin, tools }: RunFacts): RunEvidence["tools"] {
  return origin === "upload" || tools.length === 0 ? null : tools;
}

/** What gates and comparisons need of a report. Several suites become one body of evidence, tested once. */
export function evidenceOfReport(
  report: ReportDocument,
  { runId = localRunId(report), label = runId }: { runId?: string; label?: string } = {},
): RunEvidence {
  const runs = runsOf(report);
  const rows = runs.flatMap(({ metadata }) => metadata.cases);
  const ids = runs.map(({ metadata }) => metadata.suite.id);
  return {
    runId,
    label,
    verdict: report.verdict,
    gaps: gapsOf(report),
    inference: [...new Set(runs.map(({ run }) => run.inference))],
    ...(wasLeftPartial(report) && { partial: true }),
    unselected: runs
      .flatMap(({ metadata }) => metadata.selection.skipped)
      .filter(({ reason }) => reason === "notSelected").length,
    scoreIntegrity: integrityOf(rows),
    cases: runs.flatMap((run) => {
      const { id } = run.metadata.suite;
      // A copied suite file often keeps its id.
      const suiteId = ids.indexOf(id) === ids.lastIndexOf(id) ? id : `${id} (${runName(run)})`;
      return run.metadata.cases.map((row) => caseEvidence(suiteId, row, run));
    }),
    tools: runs.every(({ run }) => knownTools(run)) ? runs.flatMap(({ run }) => run.tools) : null,
    totalTokens: tokensOf(runs),
    costUsd: sumCosts(runs.map(({ run }) => run.cost)).usd,
    durationMs: report.durationMs,
  };
}

function summaryIteration(row: ReportCase, iteration: IterationResult): SummaryIteration {
  const {
    iterationNumber,
    status,
    error,
    scores,
    stage,
    policyBlocks,
    toolCalls: actualToolCalls,
  } = iteration;
  const outcome = outcomeOf(iteration);
  const tableRow = rowOfIteration(row, iteration);
  const title = tableRow ? `${rowTitle(row)} (${rowPlace(tableRow)})` : rowTitle(row);
  const identity = { id: `${rowId(row)}#${iterationNumber}`, testCaseId: row.caseId, title };
  const result = outcome === "unmeasured" ? null : outcome;
  return {
    ...identity,
    iterationNumber,
    status,
    result,
    error,
    scores,
    stage,
    policyBlocks,
    actualToolCalls,
  };
}

/** The decision summary of a run that is on no hub. */
export function summaryOfReport(report: LocalRunReport, runId: string = localRunId(report)): DecisionSummary {
  const { verdict, decision, cases } = report.metadata;
  const pooled = rateBesideDecision(report.metadata, report.run);
  return summarizeDecision({
    runId,
    runStatus: runStatusOf(report),
    result: verdict === "notEstablished" ? null : verdict,
    detail: whyNoVerdict(report),
    policy: pooled
      ? {
          version: "legacy",
          counts: { total: pooled.measured, passed: pooled.passed, failed: pooled.measured - pooled.passed },
        }
      : { version: 2, decision },
    iterations: cases.flatMap((row) => row.iterations.map((iteration) => summaryIteration(row, iteration))),
    page: { complete: true },
  });
}
