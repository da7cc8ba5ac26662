import { messageOf } from "../core/errors.js";
import type { Redactor } from "../core/redact.js";
import type { Score } from "../core/scores.js";
import type { ToolDefinition } from "../core/tools.js";
import type { Entry } from "../core/transcript.js";
import { askedText } from "./asked.js";
import { type Assertion, definitionOf } from "./assertions.js";
import { viewFor } from "./define.js";
import {
  type CustomFindings,
  collectEvidence,
  type Evidence,
  type EvidenceOf,
  type Tools,
  type View,
  withLeftOut,
} from "./evidence.js";
import { type Finding, fail, notMeasured, PASS } from "./finding.js";
import { overflowOf } from "./overflow.js";
import { toScore } from "./score.js";
import { type CaseScorer, type CaseScorers, isIdle } from "./scorers.js";
import { gradeVerify } from "./state-checks.js";
import { gradeInteraction, gradeQuestionCount, gradeWidgetCall, readBrowserCheck } from "./step-checks.js";
import { gradeExpectedCalls, gradeNegativeTest } from "./tool-match.js";
import { withUntracedCalls } from "./untraced.js";

/** How a conversation ended before its last step. */
export interface EarlyEnd {
  /** The step that did not finish. */
  step: number;
  /** The provider refused the last request as too long. */
  overflowed?: boolean;
  /** The step could not be done for want of something that the model or the server owed it. `at` is the entry. */
  failure?: { reason: string; pointer?: string; at?: number };
}

export interface Transcript extends Tools, CustomFindings {
  entries: readonly Entry[];
  earlyEnd?: EarlyEnd;
  redactor: Redactor;
}

type AssertionScorer = Extract<CaseScorer, { kind: "assertion" }>;

/** A discovery assertion reads only the catalog, which is the same for every iteration of a run. */
const discoveries = new WeakMap<readonly ToolDefinition[], WeakMap<Assertion, Finding>>();

function gradeAssertion({ assertion, refill }: AssertionScorer, evidence: Evidence): Finding {
  const definition = definitionOf(assertion);
  if (definition.stage !== "discovery") return definition.grade(assertion, evidence, refill);
  const known = discoveries.get(evidence.catalog) ?? new WeakMap<Assertion, Finding>();
  const finding = known.get(assertion) ?? definition.grade(assertion, evidence);
  discoveries.set(evidence.catalog, known.set(assertion, finding));
  return finding;
}

export function viewOf(assertion: Assertion): View {
  return viewFor(definitionOf(assertion), assertion);
}

/** `undefined` when the scorer has nothing to check in this case. */
export function findingOf(scorer: CaseScorer, evidenceOf: EvidenceOf): Finding | undefined {
  if (scorer.lacks !== undefined) return notMeasured(`It needs ${scorer.lacks}.`);
  switch (scorer.kind) {
    case "completion":
      return PASS;
    case "verify":
      return gradeVerify(scorer.check, scorer.index, evidenceOf("results"));
    case "toolMatch": {
      const negative = scorer.negative ? gradeNegativeTest(evidenceOf("choices")) : undefined;
      if (negative?.outcome === "fail" || scorer.expected.length === 0) return negative;
      return gradeExpectedCalls(scorer.expected, evidenceOf);
    }
    case "assertion":
      try {
        const evidence = evidenceOf(viewOf(scorer.assertion), scorer.before);
        const finding = gradeAssertion(scorer, evidence);
        return definitionOf(scorer.assertion).parts ? finding : withLeftOut(finding, evidence);
      } catch (error) {
        // JSON inside a result's text may nest deeper than the stack allows. That costs one score, not the run.
        return notMeasured(`The assertion could not be evaluated (${messageOf(error)}).`);
      }
    case "interaction":
      return gradeInteraction(scorer.step, evidenceOf("results"));
    case "questions":
      return gradeQuestionCount(scorer.step, scorer.expected, evidenceOf("results"));
    case "widget": {
      const { assertion, before, step } = scorer;
      return assertion.kind === "widgetToolCalled"
        ? gradeWidgetCall(assertion.toolName, assertion.calledToolName, evidenceOf("results", before))
        : readBrowserCheck(assertion, step, evidenceOf("results"));
    }
  }
}

export function looksOnlyBefore(scorer: CaseScorer, step: number): boolean {
  if (scorer.kind === "interaction" || scorer.kind === "questions") return scorer.step < step;
  return "before" in scorer && scorer.before !== undefined && scorer.before <= step;
}

/** What no continuation of the conversation could have changed. `undefined` when that is nothing. */
export function settledFinding(
  scorer: CaseScorer,
  evidenceOf: EvidenceOf,
  { step, overflowed, failure }: EarlyEnd,
): Finding | undefined {
  if (scorer.kind === "completion" && failure) {
    const { at, ...explanation } = failure;
    return fail({ ...explanation, entries: at === undefined ? [] : [{ at }] });
  }
  if (scorer.kind === "completion") return overflowed ? overflowOf(evidenceOf("choices")) : undefined;
  if (looksOnlyBefore(scorer, step)) return findingOf(scorer, evidenceOf);
  // What a widget shows while a server is down is the outage's doing.
  const readsTranscript =
    scorer.kind === "toolMatch" || (scorer.kind === "assertion" && !definitionOf(scorer.assertion).widget);
  if (!readsTranscript) return undefined;
  const finding = findingOf(scorer, evidenceOf);
  if (finding?.outcome !== "fail" || !finding.missing)
    return finding?.outcome === "fail" ? finding : undefined;
  if (scorer.kind !== "toolMatch") return undefined;
  const due = scorer.expected.filter(({ before }) => before !== undefined && before <= step);
  const early = gradeExpectedCalls(due, evidenceOf);
  return early.outcome === "fail" ? early : undefined;
}

/** The scores of an iteration, all but the judge's. After an early end, those that were still open are skipped. */
export function gradeTranscript({ scorers, steps }: CaseScorers, transcript: Transcript): Score[] {
  const { entries, earlyEnd, redactor } = transcript;
  const evidenceOf = collectEvidence(entries, transcript, steps);
  const worst = withUntracedCalls(entries);
  const atWorst = worst && collectEvidence(worst.entries, transcript, steps);
  return scorers.map((scorer) => {
    const seen = earlyEnd ? settledFinding(scorer, evidenceOf, earlyEnd) : findingOf(scorer, evidenceOf);
    const mayFail = atWorst && seen?.outcome !== "fail" && findingOf(scorer, atWorst)?.outcome === "fail";
    const finding = mayFail && (seen || !earlyEnd) ? worst.doubt : seen;
    const status = earlyEnd && !isIdle(scorer) ? "skipped" : "not_applicable";
    const score: Score = finding
      ? toScore(scorer, finding, redactor)
      : { scorerId: scorer.id, role: scorer.role, status };
    const asked = askedText(scorer, redactor);
    if (asked) score.asked = asked;
    return score;
  });
}
