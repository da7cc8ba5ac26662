import type { TrialStatus } from "../core/decision.js";
import {
  JUDGE_SCORER_ID,
  type Score,
  STAGES,
  type StageChain,
  type StageName,
  type StageResult,
} from "../core/scores.js";
import { cut } from "../core/text.js";
import { type CallEntry, callsOf, type Entry } from "../core/transcript.js";
import { definitionOf } from "./assertions.js";
import { blockedByPolicy, collectEvidence, wasAccepted } from "./evidence.js";
import { findingOf } from "./grade.js";
import { type CaseScorer, type CaseScorers, isIdle } from "./scorers.js";

const ANALYZER_VERSION = 12;
const CONNECTION_CODES = [-32000, -32001];

type Category = StageChain["failureCategory"];

/** The ways to fail. Within a stage, an earlier one outranks a later one. */
const CAUSES = [
  { stage: "discovery", reason: "predicateFailed", category: "setup" },
  { stage: "selection", reason: "missingToolCall", category: "selection" },
  { stage: "selection", reason: "unexpectedToolCall", category: "selection" },
  { stage: "call", reason: "argumentMismatch", category: "arguments" },
  { stage: "call", reason: "protocolError", category: "serverData" },
  { stage: "response", reason: "toolError", category: "serverData" },
  { stage: "response", reason: "predicateFailed", category: "serverData" },
  { stage: "response", reason: "renderFailed", category: "serverData" },
  { stage: "userValue", reason: "predicateFailed", category: "userValue" },
  { stage: "userValue", reason: "judgeFailed", category: "userValue" },
] as const;

interface Fault {
  stage: StageName;
  reason: (typeof CAUSES)[number]["reason"];
  category?: Category;
  score?: Score;
}

export interface StageInput {
  scorers: CaseScorers;
  status: TrialStatus;
  entries: readonly Entry[];
  /** Empty when the iteration did not complete. */
  scores: readonly Score[];
  modelFailed: boolean;
}

/** A gating scorer that has something to check, with its score if it has one. */
interface Gate {
  stage: StageName;
  scorer?: CaseScorer;
  score?: Score;
}

function stageOf(scorer: CaseScorer): StageName | undefined {
  if (scorer.kind === "assertion") return definitionOf(scorer.assertion).stage;
  if (scorer.kind === "toolMatch") return isIdle(scorer) ? undefined : "selection";
  return scorer.kind === "questions" ? "response" : "userValue";
}

function gatesOf({ scorers: { scorers, judge }, scores }: StageInput): Gate[] {
  const byId = new Map(scores.map((score) => [score.scorerId, score]));
  const gates = scorers.flatMap((scorer): Gate[] => {
    const score = byId.get(scorer.id);
    // Only a result that overflows the model's context fails this one.
    if (scorer.kind === "completion")
      return score?.passed === false ? [{ stage: "response", scorer, score }] : [];
    const stage = scorer.role === "gating" && stageOf(scorer);
    return stage ? [{ stage, scorer, score }] : [];
  });
  return judge?.role === "gating"
    ? [...gates, { stage: "userValue", score: byId.get(JUDGE_SCORER_ID) }]
    : gates;
}

function faultOf({ stage, scorer, score }: Gate, { entries, scorers }: StageInput): Fault {
  if (!scorer) return { stage, reason: "judgeFailed", score };
  if (stage === "call") return { stage, reason: "argumentMismatch", score };
  if (stage !== "selection") return { stage, reason: "predicateFailed", score };
  const needsCall =
    scorer.kind === "assertion"
      ? scorer.assertion.type !== "firstToolWas" &&
        definitionOf(scorer.assertion).needsCall?.(scorer.assertion)
      : scorer.kind === "toolMatch" && !scorer.negative;
  if (!needsCall) return { stage, reason: "unexpectedToolCall", score };
  // A score does not say whether the tool or its arguments were wrong, and finding out again needs no catalog.
  const finding = findingOf(scorer, collectEvidence(entries, { tools: [], catalog: [] }, scorers.steps));
  if (finding?.outcome !== "fail") return { stage, reason: "missingToolCall", score };
  if (finding.wrongArguments) return { stage: "call", reason: "argumentMismatch", score };
  if (finding.wrongResult) return { stage: "response", reason: "predicateFailed", score };
  return { stage, reason: finding.missing ? "missingToolCall" : "unexpectedToolCall", score };
}

/** What went wrong on the server's side, whether or not an assertion minds. */
function observedFaults(entry: Entry): Fault[] {
  if (entry.kind === "render" && entry.status === "failed")
    return [{ stage: "response", reason: "renderFailed" }];
  if (entry.kind !== "call") return [];
  const { outcome } = entry;
  if (outcome.kind === "result")
    return outcome.result.isError ? [{ stage: "response", reason: "toolError" }] : [];
  if (outcome.kind !== "error" && outcome.kind !== "lost") return [];
  const unreachable = outcome.kind === "lost" || CONNECTION_CODES.includes(outcome.code ?? 0);
  return [{ stage: "call", reason: "protocolError", category: unreachable ? "setup" : undefined }];
}

function applies(stage: StageName, { scorers, status }: StageInput, gates: readonly Gate[]): boolean {
  if (stage === "connection" || stage === "discovery" || gates.some((gate) => gate.stage === stage))
    return true;
  // With no check on it, the choice of tool only shows where an unfinished conversation stopped.
  if (stage === "selection") return scorers.hasPrompt && status !== "completed";
  if (stage === "userValue") return false;
  const aboutCalls =
    scorers.expectedCalls.length > 0 || gates.some(({ scorer }) => scorer?.kind === "toolMatch");
  return aboutCalls || (stage === "response" && scorers.needsWidgets);
}

/** Why nothing at all can be said about the stages, if that is so. */
function stopReason(
  { status, entries, modelFailed }: StageInput,
  calls: readonly CallEntry[],
): string | undefined {
  if (calls.some(blockedByPolicy)) return "blockedByPolicy";
  if (status === "completed") return undefined;
  if (status !== "failed") return status === "setup_failed" ? "setupAborted" : "lifecycleStopped";
  return modelFailed || entries.some(({ kind }) => kind !== "prompt") ? undefined : "setupAborted";
}

function failedRow(
  stage: StageName,
  faults: readonly Fault[],
): { row: StageResult; category: Category } | undefined {
  const own = faults.filter((fault) => fault.stage === stage);
  const cause = CAUSES.find(
    (cause) => cause.stage === stage && own.some(({ reason }) => reason === cause.reason),
  );
  if (!cause) return undefined;
  const predicateReasons = own
    .flatMap(({ score }) => (score?.reason ? cut(score.reason, 499) : []))
    .slice(0, 5);
  const evidence = predicateReasons.length > 0 ? { evidence: { predicateReasons } } : {};
  const category =
    own.find((fault) => fault.reason === cause.reason && fault.category)?.category ?? cause.category;
  return { row: { stage, state: "failed", reason: cause.reason, ...evidence }, category };
}

/** A stage in which nothing failed passes only on evidence. */
function soundRow(stage: StageName, input: StageInput, gates: readonly Gate[], called: boolean): StageResult {
  const own = gates.filter((gate) => gate.stage === stage);
  const unmeasured = (reason: string): StageResult => ({ stage, state: "notMeasured", reason });
  // An iteration starts only once its servers have connected and listed their tools.
  const setUp = own.length === 0 && (stage === "connection" || stage === "discovery");
  if (setUp) return { stage, state: "passed", reason: "observed" };
  if (input.status !== "completed")
    return unmeasured(input.modelFailed ? "providerError" : "noEvidenceCaptured");
  if (own.some(({ score }) => score?.status === "skipped")) return unmeasured("noEvidenceCaptured");
  if (own.some(({ score }) => score?.status !== "scored")) return unmeasured("evaluatorError");
  const noneAsAsked = gates.some(
    ({ scorer, score }) => scorer?.kind === "toolMatch" && scorer.negative && score?.passed,
  );
  if (own.length === 0 && !called && !noneAsAsked) return unmeasured("noEvidenceCaptured");
  if (own.length === 0) return { stage, state: "passed", reason: "noErrorObserved" };
  const judgeAlone = own.every(({ scorer }) => !scorer);
  return { stage, state: "passed", reason: judgeAlone ? "judgeObserved" : "observed" };
}

export function stageChain(input: StageInput): StageChain {
  const { entries, modelFailed } = input;
  const calls = callsOf(entries);
  const gates = gatesOf(input);
  const stopped = stopReason(input, calls);
  const failedGates = gates.filter(({ score }) => score?.passed === false);
  const faults = stopped
    ? []
    : [...failedGates.map((gate) => faultOf(gate, input)), ...entries.flatMap(observedFaults)];
  const chain: StageChain = { stageResults: [], stageAnalyzerVersion: ANALYZER_VERSION };
  const rowOf = (stage: StageName): StageResult => {
    const failed = failedRow(stage, faults);
    if (failed) {
      chain.firstFailedStage ??= stage;
      chain.failureCategory ??= failed.category;
      return failed.row;
    }
    if (!applies(stage, input, gates)) return { stage, state: "notApplicable", reason: "notAuthored" };
    if (stopped) return { stage, state: "notMeasured", reason: stopped };
    const answered =
      stage === "response" ? calls.some(({ outcome }) => outcome.kind === "result") : calls.some(wasAccepted);
    const row = soundRow(stage, input, gates, answered);
    // Where the model made no call, an assertion about calls passes with nothing to look at.
    const idle = chain.firstFailedStage === "selection" && calls.length === 0 && stage !== "userValue";
    const cutOff = (row.state === "notMeasured" || idle) && chain.firstFailedStage;
    return cutOff ? { stage, state: "notReached", reason: "earlierStageFailed" } : row;
  };
  chain.stageResults = STAGES.map(rowOf);
  if (chain.stageResults.some(({ reason }) => reason === "evaluatorError"))
    chain.failureCategory ??= "evaluator";
  if (stopped ? stopped !== "blockedByPolicy" : modelFailed) chain.failureCategory ??= "setup";
  return chain;
}
