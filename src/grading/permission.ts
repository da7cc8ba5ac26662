import type { CallEntry, Entry } from "../core/transcript.js";
import { argumentsFit } from "./arguments.js";
import { type Assertion, definitionOf, partsOf } from "./assertions.js";
import type { Refill } from "./define.js";
import { isWriteAttempt } from "./definitions/asking.js";
import {
  type Call,
  collectEvidence,
  type EvidenceOf,
  isOnChoices,
  type Tools,
  type View,
  wasAccepted,
} from "./evidence.js";
import { awaitsAnswer } from "./follow-up.js";
import { findingOf, viewOf } from "./grade.js";
import { type CaseScorer, type CaseScorers, requiredBy } from "./scorers.js";

const WITHHELD = { kind: "blocked", reason: "forbiddenByCase", classification: "unknown" } as const;

/** What a case says about a call that its model is about to make. */
export interface CaseRules {
  /** Tools that the model may call, whatever their hints. */
  allow: readonly string[];
  /** Whether the attempt alone fails the iteration. It is the last of `entries`. */
  forbids(attempt: CallEntry, entries: readonly Entry[], tools: Tools): boolean;
  /** What the gating checks need of it: that it is sent, only that the model tried, or nothing. */
  asksFor(attempt: CallEntry, earlier?: readonly Entry[]): "call" | "attempt" | "nothing";
  /** Whether the model's turn has ended so that `ifAsked` is due. */
  awaitsAnswer?(entries: readonly Entry[], tools: Tools): boolean;
}

/** What one check needs of a call. */
interface Expectation {
  /** Whether the arguments fit, or `undefined` if it names none. */
  fits?: boolean;
  metByAttempt?: boolean;
}

/** Those that the call could meet: a check that does not see it, such as one on a `toolCall` step, asks for nothing. */
function expectations(scorer: CaseScorer, call: Call, evidenceOf: EvidenceOf): Expectation[] {
  const sees = (view: View, before?: number): boolean =>
    evidenceOf(view, before).entries.at(-1)?.at === call.at;
  if (scorer.kind === "toolMatch") {
    return scorer.expected
      .filter(({ toolName, before }) => toolName === call.toolName && sees("choices", before))
      .map((expected) => ({ fits: argumentsFit(expected, call) }));
  }
  // The tool that a widget should call is the widget's to call, not the model's.
  if (scorer.kind === "widget")
    return scorer.assertion.toolName === call.toolName && sees("outcomes", scorer.before) ? [{}] : [];
  if (scorer.kind !== "assertion") return [];
  if (scorer.role !== "gating") return [];
  const { before } = scorer;
  const of = (assertion: Assertion, refill?: Refill<Assertion>): Expectation[] => {
    const { accepts, lists, metByAttempt, negates } = definitionOf(assertion);
    const parts = partsOf(assertion);
    if (parts) {
      const own = (at: number): typeof refill =>
        refill && ((values) => partsOf(refill(values))?.[at] ?? assertion);
      return negates ? [] : parts.flatMap((part, at) => of(part, own(at)));
    }
    const view = viewOf(assertion);
    if (!sees(view, before)) return [];
    if (lists) return lists(assertion, call, evidenceOf(view, before), refill).map((fits) => ({ fits }));
    return requiredBy(assertion).includes(call.toolName)
      ? [{ fits: accepts?.(assertion, call), metByAttempt }]
      : [];
  };
  const all = of(scorer.assertion, scorer.refill);
  // Within one check they are alternatives, so one that takes any arguments will do.
  const takesAny = all.some(({ fits, metByAttempt }) => fits === undefined && !metByAttempt);
  return takesAny ? all.filter(({ fits }) => fits !== false) : all;
}

function choiceChecksOf({ scorers }: CaseScorers): CaseScorer[] {
  return scorers.filter((scorer) =>
    scorer.kind === "assertion"
      ? scorer.role === "gating" && isOnChoices(viewOf(scorer.assertion))
      : scorer.kind === "toolMatch" && scorer.negative,
  );
}

/** Whether the attempt, which is the last of `entries`, fails one of the checks whatever follows. */
function attemptFails(
  { scorers, steps }: Pick<CaseScorers, "scorers" | "steps">,
  attempt: CallEntry,
  entries: readonly Entry[],
  tools: Tools,
): boolean {
  const covering = scorers.filter(
    (scorer) => scorer.kind !== "assertion" || (scorer.before ?? Number.POSITIVE_INFINITY) > attempt.step,
  );
  if (covering.length === 0) return false;
  const evidenceOf = collectEvidence(entries, tools, steps);
  const isOfTool = ({ at }: { at: number }): boolean => {
    const entry = entries[at];
    return entry?.kind === "call" && entry.toolName === attempt.toolName;
  };
  return covering.some((scorer) => {
    const finding = findingOf(scorer, evidenceOf);
    return finding?.outcome === "fail" && !finding.missing && finding.entries?.some(isOfTool);
  });
}

/** Whether the model attempted a write that the case prohibits, be it sent, withheld or blocked by the policy. */
export function hasForbiddenWrite(ofCase: CaseScorers, entries: readonly Entry[], tools: Tools): boolean {
  const scorers = choiceChecksOf(ofCase).filter(
    (scorer) =>
      scorer.kind !== "assertion" || definitionOf(scorer.assertion).prohibits?.(scorer.assertion) !== false,
  );
  return entries.some((call, at) => {
    if (call.kind !== "call" || !isWriteAttempt(call, tools)) return false;
    // Without its result, which is not the model's doing.
    const attempt: CallEntry = wasAccepted(call) ? { ...call, outcome: WITHHELD } : call;
    return attemptFails({ ...ofCase, scorers }, attempt, [...entries.slice(0, at), attempt], tools);
  });
}

export function rulesOf(ofCase: CaseScorers, allow: readonly string[] = []): CaseRules {
  const { scorers, steps } = ofCase;
  const onChoices = { scorers: choiceChecksOf(ofCase), steps };
  return {
    allow,
    awaitsAnswer: (entries, tools) => awaitsAnswer(ofCase, entries, tools),
    forbids: (attempt, entries, tools) => attemptFails(onChoices, attempt, entries, tools),
    asksFor(attempt, earlier = []) {
      const evidenceOf = collectEvidence([...earlier, attempt], { tools: [], catalog: [] }, steps);
      const call = { ...attempt, at: earlier.length };
      const all = scorers.flatMap((scorer) => expectations(scorer, call, evidenceOf));
      const fits = all.filter(({ metByAttempt }) => !metByAttempt).map((each) => each.fits);
      if (fits.length === 0) return all.length > 0 ? "attempt" : "nothing";
      // A check that names no arguments does not widen one that does.
      return fits.includes(true) || !fits.includes(false) ? "call" : "nothing";
    },
  };
}
