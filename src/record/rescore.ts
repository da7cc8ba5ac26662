import { toJson } from "../core/exact-json.js";
import { sha256 } from "../core/hash.js";
import { canonicalJson } from "../core/json.js";
import { REDACTED } from "../core/redact.js";
import type { Score } from "../core/scores.js";
import { callsOf, repliesOf } from "../core/transcript.js";
import { definitionOf, simpleAssertionsIn } from "../grading/assertions.js";
import { readsResult, toolsOf } from "../grading/calls/fields.js";
import { customTranscript } from "../grading/custom/exchange.js";
import { inScope } from "../grading/evidence.js";
import { gradeTranscript, type Transcript } from "../grading/grade.js";
import { type CaseScorer, type CaseScorers, toolNameOf } from "../grading/scorers.js";
import { verifyEntry } from "../grading/state-checks.js";
import type { GradingContext } from "./grade.js";
import type { Attempt, CaseScript, PlannedCase } from "./record.js";

const HIDDEN =
  "It is new or changed, and would read text that was redacted when the run was stored. Run the case again.";

/** The hash of what each check asks. Its id, its role and steps that only look do not change it. */
export function checkHashes({ scorers, judge }: CaseScorers, performed: readonly number[]): string[] {
  const place = (step: number | undefined): number | undefined =>
    step === undefined ? undefined : performed.filter((at) => at < step).length;
  const meaningOf = (scorer: CaseScorer): unknown => {
    const { id: _id, role: _role, pointer: _pointer, ...asked } = scorer;
    if (asked.kind === "toolMatch")
      return [
        asked.negative,
        asked.expected.map(({ toolName, args, before }) => [toolName, args, place(before)]),
      ];
    return {
      ...asked,
      refill: undefined,
      ...("assertion" in asked && {
        assertion: { ...asked.assertion, role: undefined, severity: undefined },
      }),
      ...("before" in asked && { before: place(asked.before) }),
      ...("step" in asked && { step: place(asked.step) }),
    };
  };
  // Its threshold, its role and which criteria are required only change how a reply is read.
  const criteria = judge?.rubric?.criteria?.map((each) => ({ ...each, required: undefined }));
  const question = judge && [
    judge.model,
    judge.rubric?.instructions,
    criteria,
    judge.expectedOutput,
    judge.scenario,
  ];
  return [...scorers.map(meaningOf), ...(question ? [question] : [])].map((each) =>
    sha256(canonicalJson(each)).slice(0, 16),
  );
}

/** The parts of a transcript whose text a check reads. */
function textReadBy(scorer: CaseScorer, { entries, catalog }: Transcript): unknown {
  const calls = callsOf(entries);
  const argumentsOf = (toolName?: string): unknown =>
    inScope(calls, toolName).map((call) => [call.arguments, call.rawArguments]);
  if (scorer.kind === "toolMatch") return scorer.expected.map(({ toolName }) => argumentsOf(toolName));
  if (scorer.kind === "verify") return verifyEntry(entries, scorer.index);
  if (scorer.kind !== "assertion") return undefined;
  const resultsOf = (toolName?: string): unknown =>
    inScope(calls, toolName).map(({ outcome, questions }) => [outcome, questions]);
  return simpleAssertionsIn(scorer.assertion).map((assertion) => {
    const { stage, accepts, readsContent, timed } = definitionOf(assertion);
    const toolName = toolNameOf(assertion);
    if (assertion.type === "custom") return customTranscript(entries, scorer.before);
    if (assertion.type === "calls") {
      return assertion.calls.flatMap((entry) =>
        toolsOf(entry).map((tool) => [
          entry.with && argumentsOf(tool),
          readsResult(entry) && resultsOf(tool),
        ]),
      );
    }
    if (stage === "discovery") return catalog;
    if (stage === "call" || accepts) return argumentsOf(toolName);
    if (stage === "response" && !timed && assertion.type !== "noToolErrors") return resultsOf(toolName);
    return readsContent ? repliesOf(entries).map(({ text }) => text) : undefined;
  });
}

/**
 * Grades a stored transcript. Where a check would read redacted text, it keeps the score that it got before
 * redaction, and is not measured if it has none.
 */
export function rescoring(
  before: PlannedCase,
  stored: readonly Score[],
  now: CaseScript,
): NonNullable<GradingContext["scoresOf"]> {
  return (scorers, transcript) =>
    gradeTranscript(scorers, transcript).map((score, at): Score => {
      const scorer = scorers.scorers[at];
      const graded = score.status === "scored" || score.status === "error";
      // A saved value brings text of the transcript into the check itself.
      if (!scorer || !graded || !toJson([scorer, textReadBy(scorer, transcript)]).includes(REDACTED))
        return score;
      const { scorerId, role } = score;
      const earlierId = before.facts.scorerIds[before.script?.checks.indexOf(now.checks[at] ?? "") ?? -1];
      const earlier = stored.find((each) => each.scorerId === earlierId);
      if (!earlier)
        return { scorerId, role, status: "error", reason: HIDDEN, pointer: score.pointer ?? scorer.pointer };
      return {
        ...earlier,
        scorerId,
        role,
        ...(earlier.pointer && { pointer: score.pointer ?? scorer.pointer }),
      };
    });
}

/** The same attempt for a case whose checks have moved its steps. */
export function renumbered(attempt: Attempt, from: CaseScript, to: CaseScript, stepCount: number): Attempt {
  const move = (step: number): number => to.performed[from.performed.indexOf(step)] ?? stepCount - 1;
  if (attempt.entries.every(({ step }) => move(step) === step) && !attempt.earlyEnd) return attempt;
  const { entries, earlyEnd } = attempt;
  return {
    ...attempt,
    entries: entries.map((entry) => ({ ...entry, step: move(entry.step) })),
    earlyEnd: earlyEnd && { ...earlyEnd, step: entries.length > 0 ? move(earlyEnd.step) : 0 },
  };
}
