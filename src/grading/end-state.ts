// Whether a `verify` that holds shows anything about its iteration, or only what was there before it.
import { canonicalJson } from "../core/json.js";
import { isReadOnly } from "../core/tools.js";
import {
  answeredWithError,
  type CallEntry,
  callsOf,
  type Entry,
  type RequestedCall,
  reachedServer,
  type StateEntry,
} from "../core/transcript.js";
import { definitionOf } from "./assertions.js";
import { type Tools, toolOf } from "./evidence.js";
import { type Finding, notMeasured } from "./finding.js";
import { type CaseScorer, type CaseScorers, gates } from "./scorers.js";
import { type StateExpectation, stateFinding, verifyEntry } from "./state-checks.js";

/** What one iteration did to the state that a step of `verify` reads. */
export interface StateChange {
  /** Absent where the step may write, and so is made only once. */
  before?: StateEntry;
  after: StateEntry;
  writes: Pick<RequestedCall, "toolName" | "arguments">[];
}

/** How an iteration found a step of `verify` that others of its case have too. */
export interface VerifyStart {
  index: number;
  /** Equal in the iterations of a case that make the same call and expect the same. */
  key: string;
  before?: StateEntry;
  /** Of the iterations so far, this one included: the first that made the step hold, or else the very first. */
  first?: StateChange;
}

export interface VerifiedAttempt {
  entries: readonly Entry[];
  verifyStarts?: readonly VerifyStart[];
}

function successfulCalls(entries: readonly Entry[]): CallEntry[] {
  return callsOf(entries).filter(
    (call) => call.origin !== "step" && reachedServer(call) && !answeredWithError(call),
  );
}

function successfulWrites(entries: readonly Entry[], tools: Tools): CallEntry[] {
  return successfulCalls(entries).filter((call) => {
    const tool = toolOf(call, tools);
    return !tool || !isReadOnly(tool);
  });
}

/** `undefined` if the iteration did not come to the step. */
export function changeOf(
  { index, before }: VerifyStart,
  entries: readonly Entry[],
  tools: Tools,
): StateChange | undefined {
  const after = verifyEntry(entries, index);
  const hinted = successfulWrites(entries, tools);
  // If the state is seen to change without a write, a read-only hint is wrong.
  const calls = before && hinted.length === 0 ? successfulCalls(entries) : hinted;
  const writes = calls.map(({ toolName, arguments: args }) => ({ toolName, arguments: args }));
  return after && { before, after, writes };
}

function outcomeIn(check: StateExpectation, read: StateEntry | undefined): Finding["outcome"] | undefined {
  return read && stateFinding(check, read).outcome;
}

export function madeItHold(check: StateExpectation, { before, after, writes }: StateChange): boolean {
  const changed = before ? outcomeIn(check, before) === "fail" : writes.length > 0;
  return changed && outcomeIn(check, after) === "pass";
}

/** A state that is to stay holds from the start. One that is to be reached may arrive after its iteration has ended. */
function isToBeReached(check: StateExpectation, first: StateChange): boolean {
  return outcomeIn(check, first.before) === "fail" || madeItHold(check, first);
}

/** Writes that were seen to bring the state about are as good as seeing it again. */
function repeats({ writes }: StateChange, entries: readonly Entry[]): boolean {
  const textOf = (call: StateChange["writes"][number]): string =>
    canonicalJson([call.toolName, call.arguments]);
  const made = new Set(successfulCalls(entries).map(textOf));
  return writes.length > 0 && writes.every((write) => made.has(textOf(write)));
}

/** Whether a check says what the model is to do or leave. A limit on results, such as `noToolErrors`, does not. */
function judgesModel(scorer: CaseScorer): boolean {
  if (scorer.kind !== "assertion") return scorer.kind !== "verify";
  const { stage, needsCall } = definitionOf(scorer.assertion);
  return stage === "selection" || stage === "userValue" || needsCall?.(scorer.assertion) === true;
}

function restsOnVerify({ scorers, judge, hasPrompt }: CaseScorers): boolean {
  const gating = scorers.filter(gates);
  const verifies = gating.some(({ kind }) => kind === "verify");
  return hasPrompt && verifies && !gating.some(judgesModel) && judge?.role !== "gating";
}

/** In place of the pass of a `verify` whose state an earlier iteration left. `undefined` if the pass stands. */
export function leftOverFinding(
  scorer: CaseScorer,
  ofCase: CaseScorers,
  { entries, verifyStarts }: VerifiedAttempt,
  tools: Tools,
): Finding | undefined {
  if (scorer.kind !== "verify") return undefined;
  const { check } = scorer;
  const { before, first } = verifyStarts?.find(({ index }) => index === scorer.index) ?? {};
  if (!first || !isToBeReached(check, first)) return undefined;
  const fix = "Undo it in `teardown`, or give each iteration its own state with `setup` or a fixture.";
  if (before) {
    const start = stateFinding(check, before);
    if (start.outcome === "fail" || (madeItHold(check, first) && repeats(first, entries))) return undefined;
    if (start.outcome === "notMeasured") return start;
    return notMeasured(`It held before the model acted: an earlier iteration left that state. ${fix}`);
  }
  // Unread, the state may be one that is to stay. A case that means that has more than `verify` to say so.
  if (!restsOnVerify(ofCase) || successfulWrites(entries, tools).length > 0) return undefined;
  return notMeasured(
    `It held with no successful write, after an earlier iteration had written. ${fix} If nothing should change, add \`calls\` or \`answer\`.`,
  );
}

/** Whether a case rests on `verify`, and nothing shows that the model brought its state about. */
export function verifiesOldState(ofCase: CaseScorers, attempt: VerifiedAttempt, tools: Tools): boolean {
  if (!restsOnVerify(ofCase)) return false;
  const steps = ofCase.scorers.flatMap((scorer) => {
    if (scorer.kind !== "verify") return [];
    const { before, first } = attempt.verifyStarts?.find(({ index }) => index === scorer.index) ?? {};
    return {
      isRead: before !== undefined,
      wasReached: before && first && isToBeReached(scorer.check, first),
    };
  });
  if (steps.some(({ wasReached }) => wasReached)) return false;
  return steps.every(({ isRead }) => isRead) || successfulWrites(attempt.entries, tools).length === 0;
}
