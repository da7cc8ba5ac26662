import type { CaseResult } from "../core/case-result.js";
import type { EvalVerdictDecision } from "../core/decision.js";
import { messageOf } from "../core/errors.js";
import type { ReportMetadata, SuiteFileRunResult } from "../core/result.js";
import type { RunFacts } from "../core/run-facts.js";
import { assembleReport } from "../report/assemble.js";
import { countedIterations } from "../report/outcomes.js";
import { pooledRateOf } from "../report/pooled.js";
import { decide } from "../verdict/decide.js";
import type { DecisionRow } from "../verdict/input.js";
import { pooledVerdict, runVerdict } from "../verdict/run-verdict.js";
import { countCalls, serversThatNeverWorked } from "./calls.js";
import { type CaseRecord, casesOf } from "./cases.js";
import { coverageOf } from "./coverage.js";
import { issueOf } from "./issues.js";
import type { RunRecord } from "./record.js";
import { settledCases } from "./settled-cases.js";

const UPLOAD_NOTES = {
  file: "Upload was off: no result left this machine.",
  code: "Evals as code upload their results by themselves when they have a hub's key.",
  upload: "The hub was sent these results, and keeps them.",
};

function rowOf(result: CaseResult): DecisionRow {
  const { caseId, executionVariant, passThreshold, ruling, knownFailure } = result;
  const trials = countedIterations(result);
  return {
    ...{ caseId, passThreshold, trials },
    ...(executionVariant && { executionVariant }),
    configuredTrials: trials.length,
    ruling: ruling?.reason,
    knownFailure: knownFailure !== undefined,
  };
}

function populationOf(cases: readonly CaseResult[], missing = 0): ReportMetadata["population"] {
  const all = cases.flatMap(({ iterations }) => iterations);
  const notStarted = all.filter(({ status }) => status === "cancelled" || status === "skipped").length;
  return {
    unit: "case",
    cases: cases.length,
    configuredIterations: all.length + missing,
    executedIterations: all.length - notStarted,
    notStartedIterations: notStarted + missing,
  };
}

/** Whether `bail`, a refusal or the budget kept anything from being measured. */
function wasCutShort({ state }: RunRecord, cases: readonly CaseResult[]): boolean {
  const stopped = state.termination === "stopped" || state.bailedAt !== undefined;
  return stopped && cases.some((each) => each.state !== "completed");
}

/** `failedEarly`: it was cut short, and has failed whatever the rest would have shown. */
function runFacts({ plan, state }: RunRecord, cases: readonly CaseRecord[], failedEarly: boolean): RunFacts {
  const how = state.bailedAt === undefined ? "was stopped" : `bailed out when case ${state.bailedAt} failed`;
  const cutOff = failedEarly ? `The run ${how}, and what it cut off is not measured.` : [];
  const partial = [plan.partial ?? [], cutOff].flat().join(" ");
  const { inference, cost, discarded, heldBackBy, savingMs, tools } = state;
  return {
    startedAt: plan.startedAt,
    ...(plan.file !== undefined && { file: plan.file }),
    ...(partial !== "" && { partial }),
    ...(plan.regradeOf !== undefined && { regradeOf: plan.regradeOf }),
    ...(plan.flags && { flags: plan.flags }),
    ...(plan.allowCode && { allowCode: true }),
    inference,
    ...(state.replies && { replies: state.replies }),
    ...(state.agents && { agents: state.agents }),
    cost,
    scheduling: { mode: plan.scheduling, discarded, heldBackBy, ...(savingMs && { savingMs }) },
    coverage: coverageOf(cases, tools),
    // An upload's record holds no transcripts.
    ...(plan.origin !== "upload" && { calls: countCalls(cases) }),
    tools,
    ...(plan.origin && { origin: plan.origin }),
  };
}

/** Decides a run and writes its report. It reads nothing but the record, which may be that of an unfinished run. */
export function conclude(record: RunRecord, assemble = assembleReport): SuiteFileRunResult {
  const { plan, state } = record;
  const { toolPolicy: declared, selection } = plan;
  const { termination = "aborted", warnings, policy: snapshot } = state;
  const caseRecords = casesOf(record);
  const cases = settledCases(caseRecords, record);
  const cutShort = wasCutShort(record, cases);
  // With the iterations that it cut off left out of the rates, a case would fail on its first few.
  const validity = cutShort ? { ...plan.validity, minEligibleTrials: undefined } : plan.validity;
  const issues = [
    ...state.issues,
    ...serversThatNeverWorked(caseRecords).map((message) => issueOf("EVERY_CALL_FAILED", message)),
  ];
  const { minPassRate } = plan;
  // An upload's rate also counts results that are of no case, so its decision cannot hold it.
  const isUpload = plan.origin === "upload";
  let decision: EvalVerdictDecision | null = null;
  try {
    decision = decide({ rows: cases.map(rowOf), validity, minPassRate: isUpload ? undefined : minPassRate });
  } catch (error) {
    issues.push(issueOf("DECISION_INVALID", messageOf(error)));
  }
  const complete = termination === "completed" && cases.every((each) => each.state === "completed");
  const pooled =
    minPassRate === undefined ? undefined : pooledRateOf(cases, decision, minPassRate, state.missing);
  const failedEarly = cutShort && !(pooled && isUpload) && decision?.verdict === "failed";
  // A pooled rate counts an iteration that never ran as lost, unless it is excused.
  const standing =
    pooled && isUpload
      ? { decision: decision && { verdict: pooledVerdict(pooled) }, complete: termination === "completed" }
      : { decision, complete: complete || failedEarly };
  const verdict = runVerdict({ ...standing, issues, validity });
  const decided = (index: number): CaseResult["aggregation"] =>
    cases[index]?.state === "notStarted" ? undefined : decision?.cases[index];
  const blocks = cases.flatMap(({ iterations }) => iterations.flatMap(({ policyBlocks }) => policyBlocks));

  const metadata: ReportMetadata = {
    schemaVersion: 1,
    verdictAuthority: "local-policy-v2",
    verdictPolicyVersion: 2,
    execution: plan.execution,
    verdict,
    decision,
    termination,
    complete,
    issues,
    warnings,
    population: populationOf(cases, state.missing),
    suite: plan.suite,
    selection: {
      requested: selection.requested,
      selected: [...new Set(cases.map(({ caseId }) => caseId))],
      skipped: selection.skipped,
    },
    cases: cases.map((each, index) => ({ ...each, verdict: decided(index)?.verdict ?? "notRun" })),
    toolPolicy: { declared: declared ?? null, snapshot: snapshot ?? null, blocks },
    upload: {
      requested: false,
      declaredReportingMode: plan.reportingMode,
      note: UPLOAD_NOTES[plan.origin ?? "file"],
    },
  };
  return {
    verdict,
    passed: verdict === "passed",
    termination,
    complete,
    decision,
    cases: cases.map((each, index) => ({ ...each, ...(decided(index) && { aggregation: decided(index) }) })),
    skippedCases: selection.skipped,
    toolPolicy: { ...(declared && { declared, snapshot }), blocks },
    warnings,
    issues,
    report: assemble({
      metadata,
      run: { ...runFacts(record, caseRecords, failedEarly), ...(pooled && { pooled }) },
      durationMs: state.durationMs,
    }),
  };
}
