import type { ReportCase } from "../../core/case-result.js";
import type { CaseDecision } from "../../core/decision.js";
import type { LocalRunReport, ReportMetadata } from "../../core/result.js";
import type { RunFacts } from "../../core/run-facts.js";
import { pooledVerdict } from "../../verdict/run-verdict.js";
import { countedIterations, iterationsThat, rowId } from "../outcomes.js";
import { pooledRateOf, rateBesideDecision } from "../pooled.js";

/** The ways in which a well-formed report disagrees with itself. */
export function* contradictions(report: LocalRunReport): Generator<string> {
  const { verdict, metadata, cases, summary } = report;
  if (verdict !== metadata.verdict || report.passed !== (verdict === "passed")) {
    yield "passed, verdict and metadata.verdict disagree";
  }
  yield* verdictContradictions(metadata, report.run);

  const passed = metadata.cases.filter((row) => row.verdict === "passed").length;
  const total = metadata.cases.length;
  if (summary.total !== total || summary.passed !== passed || summary.failed !== total - passed) {
    yield "the summary does not count the cases";
  }
  const restated = metadata.cases.every(
    (row, index) => cases[index]?.id === rowId(row) && cases[index].passed === (row.verdict === "passed"),
  );
  if (!restated || cases.length !== total) yield "cases and metadata.cases disagree";
}

function* verdictContradictions(metadata: ReportMetadata, run: RunFacts): Generator<string> {
  const { verdict, decision, complete, termination, cases } = metadata;
  const { pooled, partial } = run;
  const deciding = rateBesideDecision(metadata, run);
  if (complete && (termination !== "completed" || cases.some((row) => row.state !== "completed"))) {
    yield "the run is marked complete, but it or one of its cases was cut short";
  }
  if (verdict !== "notEstablished") {
    const failedEarly = verdict === "failed" && partial !== undefined;
    if (deciding ? termination !== "completed" : !complete && !failedEarly)
      yield `the verdict ${verdict} needs a complete run`;
    if ((deciding ? pooledVerdict(deciding) : decision?.verdict) !== verdict)
      yield `the verdict ${verdict} needs a decision that says so`;
  }
  if (pooled) {
    const { passed, measured, lost } = pooledRateOf(cases, decision, pooled.minPassRate);
    if (pooled.passed !== passed || pooled.measured !== measured || pooled.lost < lost)
      yield "the pooled rate does not count the iterations";
  }
  if (!decision) return;
  const decided = new Map(decision.cases.map((row) => [rowId(row), row]));
  if (decision.cases.length !== cases.length || new Set(cases.map(rowId)).size !== cases.length) {
    yield "the decision does not have one row for each case";
  }
  for (const row of cases) {
    if (!agrees(row, decided.get(rowId(row)))) yield `case ${rowId(row)} disagrees with the decision`;
  }
}

function agrees(row: ReportCase, decided: CaseDecision | undefined): boolean {
  const iterations = countedIterations(row);
  return (
    decided?.verdict === (row.verdict === "notRun" ? "inconclusive" : row.verdict) &&
    decided.effectivePassThreshold === row.passThreshold &&
    decided.knownFailure === (row.knownFailure && true) &&
    decided.configuredTrials === row.configuredIterations - (row.iterations.length - iterations.length) &&
    decided.passedTrials === iterationsThat("passed", { iterations }).length &&
    decided.failedTrials === iterationsThat("failed", { iterations }).length
  );
}
