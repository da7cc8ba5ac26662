import { setTimeout as sleep } from "node:timers/promises";
import { textOrJson } from "../../../core/json.js";
import { cut } from "../../../core/text.js";
import type { StateEntry, StatePhase } from "../../../core/transcript.js";
import { answerIn } from "../../../grading/definitions/answer.js";
import { stateFinding } from "../../../grading/state-checks.js";
import { type Attempt, CANCELLED, type Interruption } from "../../../record/record.js";
import type { StateStep } from "../../../suite/state-steps.js";
import { unfilledText } from "../../../suite/values.js";
import { readStarts, type SharedVerify } from "./left-over.js";
import { performStateStep, type StateInput } from "./perform.js";

/** What an iteration has done so far. The steps add to it. */
export type AttemptSoFar = Pick<
  Attempt,
  "entries" | "interruption" | "earlyEnd" | "cleanUpError" | "verifyStarts"
>;

const PAUSE_MS = { first: 50, longest: 1000 };
/** Far more than a report shows, so that a secret is whole when it is redacted. */
const QUOTED_CHARS = 20_000;

/** Each step as it reads when its time has come, with all that was saved before it. */
function* stepsOf(input: StateInput, phase: StatePhase): Generator<[StateStep, number]> {
  for (let index = 0; ; index++) {
    const step = input.plan.stateSteps?.[phase][index];
    if (!step) return;
    yield [step, index];
  }
}

function faultOf(step: StateStep, entry: StateEntry): string | undefined {
  const finding = stateFinding(step, entry);
  if (finding.outcome === "pass" || (finding.outcome === "fail" && step.optional)) return undefined;
  const { reason, actual } = finding;
  const received = textOrJson(actual);
  return `${step.pointer} failed. ${reason}${received ? ` Received: ${cut(received, QUOTED_CHARS)}` : ""}`;
}

async function setUpState(input: StateInput, { entries }: AttemptSoFar): Promise<Interruption | undefined> {
  const { io, signal } = input;
  for (const [step, index] of stepsOf(input, "setup")) {
    if (signal.aborted || (io.isAhead && step.run !== undefined)) return CANCELLED;
    if (step.lacks !== undefined) {
      if (step.optional) continue;
      return {
        status: "setup_failed",
        error: `${step.pointer} needs ${unfilledText(step.lacks)}.`,
      };
    }
    const entry = await performStateStep(input, step, { phase: "setup", index, step: 0 });
    entries.push(entry);
    // Ahead of its turn, a result may be a stand-in.
    const error = faultOf(io.isAhead ? { ...step, result: undefined } : step, entry);
    if (error !== undefined) return signal.aborted ? CANCELLED : { status: "setup_failed", error };
  }
  return undefined;
}

/** Gives the last try. */
async function poll(
  step: StateStep,
  signal: AbortSignal,
  perform: () => Promise<StateEntry>,
): Promise<StateEntry> {
  const deadline = performance.now() + (step.within ?? 0);
  for (let tries = 1; ; tries++) {
    const leftMs = deadline - performance.now();
    const entry = await perform();
    if (leftMs <= 0 || stateFinding(step, entry).outcome !== "fail")
      return tries > 1 ? { ...entry, tries } : entry;
    const pauseMs = Math.min(
      PAUSE_MS.first * 2 ** (tries - 1),
      PAUSE_MS.longest,
      deadline - performance.now(),
    );
    await sleep(Math.max(0, Math.ceil(pauseMs)), undefined, { signal }).catch(() => {});
  }
}

async function verifyState(input: StateInput, { entries }: AttemptSoFar): Promise<Interruption | undefined> {
  const { signal } = input;
  const answer = answerIn({ entries }).text;
  for (const [step, index] of stepsOf(input, "verify")) {
    if (signal.aborted) return CANCELLED;
    if (step.lacks !== undefined) continue;
    const place = { phase: "verify", index, step: entries.at(-1)?.step ?? 0 } as const;
    const entry = await poll(step, signal, () => performStateStep(input, step, place, answer));
    entries.push(entry);
    if (entry.outcome.kind !== "lost") continue;
    if (signal.aborted) return CANCELLED;
    const status = entry.outcome.cause === "timeout" ? "timed_out" : "failed";
    return { status, error: faultOf(step, entry) ?? "", ...(!entry.command && { unanswered: true }) };
  }
  return undefined;
}

/** Tries every step that has its values, and gives the first fault. */
export async function tearDown(
  input: StateInput,
  entries: AttemptSoFar["entries"],
): Promise<string | undefined> {
  let first: string | undefined;
  for (const [step, index] of stepsOf(input, "teardown")) {
    if (step.lacks !== undefined) continue;
    const entry = await performStateStep(input, step, {
      phase: "teardown",
      index,
      step: entries.at(-1)?.step ?? 0,
    });
    entries.push(entry);
    first ??= faultOf(step, entry);
  }
  return first;
}

/**
 * Runs `converse`, whatever drives it, after a case's `setup` and before its `verify` and `teardown`.
 * Ahead of the iteration's turn those two are left out, since no model call waits for them.
 */
export async function withStateSteps(
  input: StateInput & { sharedVerify?: SharedVerify },
  attempt: AttemptSoFar,
  converse: () => Promise<void>,
): Promise<void> {
  if (!input.plan.stateSteps) return converse();
  const { isAhead } = input.io;
  try {
    if (input.sharedVerify) attempt.verifyStarts = await readStarts(input, input.sharedVerify);
    attempt.interruption = await setUpState(input, attempt);
    if (attempt.interruption) attempt.earlyEnd = { step: 0 };
    else await converse();
    // The conversation is whole by now, so there is no early end, and its failures stand.
    if (!isAhead && !attempt.earlyEnd) attempt.interruption = await verifyState(input, attempt);
  } finally {
    if (!isAhead) attempt.cleanUpError = await tearDown(input, attempt.entries);
  }
}
