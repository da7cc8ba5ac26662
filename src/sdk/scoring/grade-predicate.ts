import { usageError } from "../../core/errors.js";
import {
  type Assertion,
  assertionDefinitions,
  customAssertionsIn,
  definitionOf,
} from "../../grading/assertions.js";
import { collectEvidence } from "../../grading/evidence.js";
import { type Finding, notMeasured } from "../../grading/finding.js";
import { findingOf, settledFinding } from "../../grading/grade.js";
import { toScore } from "../../grading/score.js";
import type { CaseScorer } from "../../grading/scorers.js";
import { adviceOnType } from "../../suite/unknown-assertion.js";
import { entriesOfSummary } from "../conversation/entries.js";
import type { GradedConversation } from "../conversation/prompt-facts.js";
import { redactor } from "../secrets.js";
import type { IterationTranscript, PlainPredicate, Predicate, PredicateResult } from "./predicate-types.js";
import type { Scorer } from "./scorer-types.js";

const PLAIN: readonly string[] = [
  "toolCalledWith",
  "toolCalledAtLeastOnce",
  "toolNeverCalled",
  "firstToolWas",
  "onlyToolsCalled",
  "toolCallCountUnder",
  "toolCalledBefore",
  "responseContains",
  "responseMatches",
  "noToolErrors",
  "finalAssistantMessageNonEmpty",
  "tokenBudgetUnder",
  "turnCountUnder",
] satisfies PlainPredicate["type"][];

const CONVERSATION = Symbol("conversation");

/**
 * Lets predicates read the whole conversation that the transcript sums up. The key is not enumerable, so a copy that
 * a scorer has edited is graded by its own fields.
 */
export function attachConversation(transcript: IterationTranscript, conversation: GradedConversation): void {
  Object.defineProperty(transcript, CONVERSATION, { value: conversation });
}

export function observedIn(
  transcript: IterationTranscript & { [CONVERSATION]?: GradedConversation },
): GradedConversation {
  const known = transcript[CONVERSATION];
  if (known) return known;
  const prompts = Array.from({ length: transcript.turnCount ?? 0 }, () => "");
  const entries = entriesOfSummary(prompts, transcript, transcript.toolErrors ?? []);
  return { entries, tools: [], catalog: [], rebuilt: true };
}

export function assertionOf(predicate: Predicate): Assertion {
  const type = String(predicate?.type);
  const definition = assertionDefinitions.find((each) => each.type === type);
  if (!definition) {
    const types = assertionDefinitions.map((each) => each.type);
    throw usageError(`There is no predicate "${type}". ${adviceOnType(type, types)}`);
  }
  if (definition.widget) throw usageError(`${type} needs a browser.`, "Put the case in a suite file.");
  const { data, error } = definition.schema.safeParse(predicate, { jitless: true });
  if (data && definitionOf(data).widget)
    throw usageError(`A part of ${type} needs a browser.`, "Put the case in a suite file.");
  if (data && customAssertionsIn(data).length > 0)
    throw usageError("custom is for suite files.", "In code, pass the function as a scorer.");
  if (data) return data;
  const problems = error.issues.map(({ path, message }) => [...path, ` ${message}`].join(":").trim());
  throw usageError(`The predicate ${type} is invalid: ${problems.join("; ")}`);
}

/** Set on a scorer that is one assertion, so that a test's rules can take it into account. */
export const ASSERTION = Symbol("assertion");

export type AssertionScorer = Scorer & { [ASSERTION]?: Assertion };

function resultOf(scorer: CaseScorer, assertion: Assertion, finding: Finding): PredicateResult {
  const { status, passed = false, reason, expected, actual } = toScore(scorer, finding, redactor);
  const sides = [expected && `Expected: ${expected}.`, actual && `Actual: ${actual}`];
  return {
    predicate: assertion,
    passed,
    reason: [reason ?? `${assertion.type} holds.`, ...sides].filter(Boolean).join(" "),
    ...(status === "error" && { unmeasured: true }),
  };
}

function scorerOf(assertion: Assertion): CaseScorer {
  return { kind: "assertion", id: assertion.type, role: "gating", assertion };
}

export function gradePredicate(transcript: IterationTranscript, assertion: Assertion): PredicateResult {
  const observed = observedIn(transcript);
  const { type } = assertion;
  const unknown = type === "turnCountUnder" ? transcript.turnCount === undefined : !PLAIN.includes(type);
  const scorer = scorerOf(assertion);
  const finding =
    observed.rebuilt && unknown ? undefined : findingOf(scorer, collectEvidence(observed.entries, observed));
  const absent = notMeasured(`${type} needs a conversation that a HostRunner held.`);
  return resultOf(scorer, assertion, finding ?? absent);
}

/** Why a conversation that a fault cut short has failed the assertion, if it has for good. */
export function settledFailure(observed: GradedConversation, assertion: Assertion): string | undefined {
  if (observed.rebuilt && !PLAIN.includes(assertion.type)) return undefined;
  const scorer = scorerOf(assertion);
  const finding = settledFinding(scorer, collectEvidence(observed.entries, observed), { step: 0 });
  return finding && resultOf(scorer, assertion, finding).reason;
}
