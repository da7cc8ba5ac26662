import type { PolicyBlock } from "../core/case-result.js";
import type { DecisionVerdict, EvalVerdictDecision, TrialStatus } from "../core/decision.js";
import type {
  DecisionSummary,
  Diagnostic,
  DiagnosticChain,
  UndecidedReason,
} from "../core/decision-summary.js";
import { toJson } from "../core/exact-json.js";
import { isObject } from "../core/json.js";
import type { Score, StageChain } from "../core/scores.js";
import { decisionSchema } from "./decision-schema.js";
import { stageChainSchema } from "./stage-schema.js";

/** An iteration of the hub's API fits as it is. */
export interface SummaryIteration {
  id: string;
  iterationNumber: number;
  testCaseId?: string;
  title?: string;
  status: TrialStatus;
  result: "passed" | "failed" | null;
  error?: string | null;
  scores?: readonly Score[];
  /** Checked before it is used. */
  stage?: unknown;
  actualToolCalls?: readonly { toolName: string }[];
  expectedToolCalls?: readonly { toolName: string }[];
  policyBlocks?: readonly PolicyBlock[];
}

export interface SummaryInput {
  runId: string;
  /** Gives each diagnostic the path of its trace. */
  projectId?: string;
  runStatus: string;
  /** The run's own verdict. Null when it is not established, whatever the decision says. */
  result: DecisionVerdict | null;
  /** Why `result` is null. */
  detail?: string;
  /** A stored decision is checked before it is used. A legacy run passed or failed a percent threshold. */
  policy:
    | { version: 2; decision: unknown }
    | { version: "legacy"; counts?: { total?: number; passed?: number; failed?: number } };
  iterations: readonly SummaryIteration[];
  /** `complete` when `iterations` is all of the run's. */
  page: { complete: true } | { complete: false; nextCursor?: string };
}

type VerdictFields = Pick<DecisionSummary, "verdict" | "verdictSource" | "counts" | "decision" | "undecided">;

const TERMINAL = ["completed", "failed", "cancelled", "timed_out"];

const NEXT_ACTIONS: Record<NonNullable<StageChain["failureCategory"]>, string> = {
  setup: "Check that the server starts and accepts the connection, then run again.",
  selection: "Check that the tools' names and descriptions lead a model to the right one.",
  arguments: "Compare the call's arguments with the tool's input schema and its descriptions.",
  serverData: "Look at what the tool returned for this call.",
  userValue: "Compare the final answer, or the end state, with what the case expects.",
  evaluator: "Mend the check that could not be measured, then run again.",
};

/** An outage, a replay's miss and a spent budget have the category `setup` too, and each error names its own fix. */
const AFTER_PROVIDER_ERROR =
  "No usable reply came from the model. Mend what the error names, then run again.";

export function summarizeDecision(input: SummaryInput): DecisionSummary {
  const { runId, runStatus, iterations, page } = input;
  const items = iterations.filter(({ result }) => result !== "passed").map((each) => diagnose(each, input));
  // An unfinished run has iterations yet to come.
  const complete = page.complete && TERMINAL.includes(runStatus);
  return {
    schemaVersion: 1,
    runId,
    runStatus,
    ...standingOf(input),
    diagnostics: { items, ...page, complete, scannedIterations: iterations.length },
  };
}

function undecided(reason: UndecidedReason, detail?: string): VerdictFields {
  return {
    verdict: "notEstablished",
    verdictSource: "none",
    undecided: { reason, ...(detail && { detail }) },
  };
}

function standingOf({ runStatus, result, detail, policy }: SummaryInput): VerdictFields {
  if (!TERMINAL.includes(runStatus)) return undecided("runNotTerminal");
  const stopped = runStatus !== "completed";
  const withheld = undecided(stopped ? "runStatusNotAVerdict" : "runResultNotAVerdict", detail);
  if (policy.version === "legacy") {
    if (stopped || (result !== "passed" && result !== "failed")) return withheld;
    const { total, passed, failed } = policy.counts ?? {};
    const counts = { measurementUnit: "trial", total, passed, failed } as const;
    return { verdict: result, verdictSource: "legacy", counts };
  }
  if (!policy.decision) return undecided("verdictSummaryUnavailable", detail);
  const { data: decision, error } = decisionSchema.safeParse(policy.decision, { jitless: true });
  if (!decision) return undecided("verdictSummaryUnavailable", error.issues[0]?.message);
  if (result === null) return withheld;
  if (result !== decision.verdict) {
    return undecided(
      "verdictSummaryUnavailable",
      `The run says ${result}, and its decision ${decision.verdict}.`,
    );
  }
  return { verdict: decision.verdict, verdictSource: "policyV2", counts: countCases(decision), decision };
}

export function countCases({ cases }: EvalVerdictDecision): NonNullable<DecisionSummary["counts"]> {
  const count = (verdict: DecisionVerdict): number => cases.filter((row) => row.verdict === verdict).length;
  const [passed, failed, inconclusive] = [count("passed"), count("failed"), count("inconclusive")];
  return { measurementUnit: "caseVariant", total: cases.length, passed, failed, inconclusive };
}

/** Undefined for none, so that no list in a diagnostic is empty. */
function distinct<T>(items: readonly T[] = []): T[] | undefined {
  return items.length > 0 ? [...new Set(items)] : undefined;
}

function chainOf(stage: unknown): DiagnosticChain {
  if (stage === undefined || stage === null) return { status: "absent" };
  const { data } = stageChainSchema.safeParse(stage, { jitless: true });
  if (data) {
    const { stageResults: stages, stageAnalyzerVersion: analyzerVersion, ...failure } = data;
    return { status: "verified", stages, ...failure, analyzerVersion };
  }
  const analyzerVersion = isObject(stage) ? stage.stageAnalyzerVersion : undefined;
  return { status: "unverified", ...(typeof analyzerVersion === "number" && { analyzerVersion }) };
}

function usualAction({ status, result }: SummaryIteration, { runStatus, policy }: SummaryInput): string {
  if (result === "failed") return "Read the iteration's transcript.";
  if (status === "pending" || status === "running") return "It has not finished: wait for the run.";
  if (runStatus === "failed") return "Mend what stopped the run, then run again.";
  // The engine skips only when it has to stop. In a finished upload it was the test's own choice.
  const chosen = status === "skipped" && runStatus === "completed" && policy.version === "legacy";
  return chosen ? "It counts in no rate. Enable the test to measure it." : "Nothing was measured: run again.";
}

/** Running again cannot help an iteration that ended at a destructive call which its case does not ask for. */
function allowAction({ result, policyBlocks }: SummaryIteration): string | undefined {
  const names = distinct(
    policyBlocks?.flatMap(({ reason, toolName }) => (reason === "notAskedFor" ? toolName : [])),
  );
  return names && result === null
    ? `If the call is right and may change data, add \`allow: ${toJson(names)}\` to the case. If it is wrong, assert toolNeverCalled.`
    : undefined;
}

function diagnose(iteration: SummaryIteration, input: SummaryInput): Diagnostic {
  const { runId, projectId } = input;
  const { id: iterationId, iterationNumber, testCaseId: caseId, title, status, result } = iteration;
  const chain = chainOf(iteration.stage);
  const { stages, firstFailedStage, failureCategory } = chain.status === "verified" ? chain : {};
  const row = result === "failed" ? stages?.find(({ stage }) => stage === firstFailedStage) : undefined;
  const expected = distinct(iteration.expectedToolCalls?.map(({ toolName }) => toolName));
  const toolNames = distinct(iteration.actualToolCalls?.map(({ toolName }) => toolName));
  const blamed = iteration.scores?.find(
    (score) =>
      score.role === "gating" && (result === "failed" ? score.passed === false : score.status === "error"),
  );
  const failure = iteration.error || blamed?.reason;
  const ofProvider = !firstFailedStage && stages?.some(({ reason }) => reason === "providerError");
  // An iteration that was stopped has the category `setup` too.
  const stopped = status === "cancelled" || status === "skipped";
  const action = ofProvider
    ? AFTER_PROVIDER_ERROR
    : !stopped && failureCategory && NEXT_ACTIONS[failureCategory];
  const path = ["projects", projectId ?? "", "eval-runs", runId, "iterations", iterationId, "trace"];
  return {
    iterationId,
    iterationNumber,
    caseId,
    title,
    status,
    result: result ?? undefined,
    chain,
    expected: expected && { toolNames: expected },
    observed: toolNames || failure ? { toolNames, failure } : undefined,
    evidence: {
      runId,
      iterationId,
      tracePath: projectId === undefined ? undefined : `/${path.map(encodeURIComponent).join("/")}`,
      stage: row?.stage,
      spanIds: distinct(row?.evidence?.spanIds),
      promptIndexes: distinct(row?.evidence?.promptIndexes),
      reasons: distinct(row?.evidence?.predicateReasons),
    },
    nextAction: allowAction(iteration) || action || usualAction(iteration, input),
  };
}
