import type { IterationResult, PolicyBlock } from "../core/case-result.js";
import { REFUSALS } from "../core/model.js";
import { type Outcome, outcomeOfScores } from "../core/outcome.js";
import type { Redactor } from "../core/redact.js";
import type { Score } from "../core/scores.js";
import { cut } from "../core/text.js";
import { type CallEntry, callsOf, type Entry, repliesOf, sumUsage } from "../core/transcript.js";
import { leftOverFinding, verifiesOldState } from "../grading/end-state.js";
import type { CustomFindings, Tools } from "../grading/evidence.js";
import { gradeTranscript, type Transcript } from "../grading/grade.js";
import { hasForbiddenWrite } from "../grading/permission.js";
import { toScore } from "../grading/score.js";
import type { CaseScorers } from "../grading/scorers.js";
import { stageChain } from "../grading/stages.js";
import {
  type Attempt,
  CANCELLED,
  type Interference,
  type Interruption,
  type IterationKey,
} from "./record.js";

const ERROR_LIMIT = 2000;
const REPLY_LIMIT = 2000;

export interface GradingContext extends CustomFindings {
  scorers: CaseScorers;
  /** The run's first. */
  tools: Tools;
  redactor: Redactor;
  /** What the judge said, or why the run stopped while it was asked. */
  judge?: { score: Score; stopped?: Interruption };
  /** The run stopped while the user's functions ran. */
  stopped?: Interruption;
  /** In place of grading every check afresh. */
  scoresOf?: (scorers: CaseScorers, transcript: Transcript) => Score[];
}

export interface Grades {
  outcome: Outcome;
  result: Pick<
    IterationResult,
    | "status"
    | "taskVerdict"
    | "evaluatorError"
    | "error"
    | "refusal"
    | "triedForbiddenWrite"
    | "passedWithoutWrite"
    | "scores"
    | "stage"
  >;
  /** Why its result was set aside. */
  setAside?: Interference;
}

/** Grades one iteration. It reads nothing but its arguments. */
export function gradeAttempt(attempt: Attempt, context: GradingContext): Grades {
  const { scorers, redactor, judge, customFindings, scoresOf = gradeTranscript } = context;
  const { entries, earlyEnd, cleanUpError, interference } = attempt;
  const { tools, catalog } = attempt.tools ?? context.tools;
  let all = [
    ...scoresOf(scorers, { entries, earlyEnd, tools, catalog, redactor, customFindings }).map((score, at) => {
      const scorer = scorers.scorers[at];
      const doubt = scorer && score.passed && leftOverFinding(scorer, scorers, attempt, { tools, catalog });
      return doubt ? toScore(scorer, doubt, redactor) : score;
    }),
    ...(judge ? [judge.score] : []),
  ];
  const measured = outcomeOfScores(all);
  let setAside: Interference | undefined;
  let graded = entries;
  if (interference && (measured === "failed" || interference.voidsPass)) {
    const { from } = interference;
    graded = entries.slice(0, from);
    const before = { entries: graded, earlyEnd: endAt(attempt, from) };
    all = gradeTranscript(scorers, { ...before, tools, catalog, redactor, customFindings });
    if (outcomeOfScores(all) !== "failed") setAside = interference;
  }
  const trouble = setAside?.error ?? cleanUpError;
  const interruption: Interruption | undefined =
    attempt.interruption ??
    judge?.stopped ??
    context.stopped ??
    (trouble === undefined ? undefined : { status: "failed", error: trouble });
  // Whatever went wrong beside it, a failure that was measured stands.
  const lost = measured === "failed" && !setAside ? undefined : interruption;
  // A withheld call and an overflow are told by the failure itself.
  const told = attempt.interruption?.withheld || earlyEnd?.overflowed;
  const error = lost || !told ? interruption?.error : cleanUpError;
  const status = lost?.status ?? "completed";
  const scores = lost ? [] : all;
  const refusal = REFUSALS.find((each) => each === lost?.modelFailure);
  const result: Grades["result"] = {
    status,
    ...(!lost && (measured === "unmeasured" ? { evaluatorError: true } : { taskVerdict: measured })),
    ...(error !== undefined && { error: cut(redactor.text(error), ERROR_LIMIT) }),
    ...(refusal && { refusal }),
    ...(!lost &&
      measured === "failed" &&
      hasForbiddenWrite(scorers, graded, { tools, catalog }) && { triedForbiddenWrite: true }),
    ...(!lost &&
      measured === "passed" &&
      verifiesOldState(scorers, attempt, { tools, catalog }) && { passedWithoutWrite: true }),
    scores,
    stage: stageChain({ scorers, status, entries, scores, modelFailed: lost?.modelFailure !== undefined }),
  };
  return { outcome: lost ? "unmeasured" : measured, result, setAside };
}

/** How the conversation had ended if nothing counts from this entry on. By its `verify` or `teardown` it was over. */
function endAt({ entries, earlyEnd }: Attempt, from: number): Attempt["earlyEnd"] {
  const entry = entries[from];
  return entry?.kind === "state" && entry.phase !== "setup" ? earlyEnd : { step: entry?.step ?? 0 };
}

function blocksOf({ caseId, number }: IterationKey, calls: readonly CallEntry[]): PolicyBlock[] {
  return calls.flatMap(({ toolName, id: toolCallId, outcome }) => {
    if (outcome.kind !== "blocked") return [];
    const { reason, classification } = outcome;
    return { caseId, iterationNumber: number, toolName, toolCallId, reason, classification };
  });
}

/** What the model said to the last prompt for which it called no tool. */
function replyWithoutCall(transcript: readonly Entry[]): string | undefined {
  const replies = repliesOf(transcript);
  const calling = new Set(replies.flatMap(({ step, calls }) => (calls.length > 0 ? [step] : [])));
  return replies.findLast(({ step }) => !calling.has(step))?.text;
}

/** An iteration as a report gives it. `transcript` is redacted. */
export function iterationResult(
  key: IterationKey,
  { outcome, result: { scores, stage, ...standing } }: Pick<Grades, "outcome" | "result">,
  { elapsedMs, screenshot }: Pick<Attempt, "elapsedMs" | "screenshot">,
  transcript: Entry[],
): IterationResult {
  const calls = callsOf(transcript);
  const made = calls.filter(({ outcome: { kind } }) => kind !== "blocked");
  const unanswered =
    standing.error === CANCELLED.error && calls.findLast((call) => call.outcome.kind === "lost");
  const reply = outcome === "passed" ? undefined : replyWithoutCall(transcript);
  const { input, output } = sumUsage(repliesOf(transcript).map(({ usage }) => usage));
  return {
    iterationNumber: key.number,
    ...(key.row && { row: key.row }),
    ...standing,
    ...(unanswered && { error: `${CANCELLED.error} The call to ${unanswered.toolName} had no answer yet.` }),
    ...(reply !== undefined && { reply: cut(reply, REPLY_LIMIT) }),
    toolCalls: made.map(({ toolName, arguments: args, rawArguments, mocked, outcome: { kind } }) => ({
      toolName,
      arguments: args,
      ...(rawArguments !== undefined && { rawArguments }),
      ...(mocked && { mocked }),
      ...(kind === "unsent" && { unsent: true }),
    })),
    ...(transcript.some((entry) => entry.kind === "prompt" && entry.followUp) && { askedUser: true }),
    callers: made.map(({ origin }) => origin),
    policyBlocks: blocksOf(key, calls),
    scores,
    stage,
    durationMs: Math.round(elapsedMs),
    tokens: { input, output, total: input + output },
    transcript,
    ...(outcome !== "passed" && screenshot && { screenshot }),
  };
}

/** Without `scorers`, it has no stage chain. */
export function unstartedResult(
  iterationNumber: number,
  status: "cancelled" | "skipped" | "failed",
  scorers?: CaseScorers,
): IterationResult {
  return {
    iterationNumber,
    status,
    toolCalls: [],
    policyBlocks: [],
    scores: [],
    ...(scorers && { stage: stageChain({ scorers, status, entries: [], scores: [], modelFailed: false }) }),
    durationMs: 0,
    tokens: { input: 0, output: 0, total: 0 },
  };
}
