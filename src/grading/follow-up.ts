import type { Entry } from "../core/transcript.js";
import { lacksCalls } from "./calls/progress.js";
import { isWriteAttempt } from "./definitions/asking.js";
import type { Tools } from "./evidence.js";
import type { CaseScorers } from "./scorers.js";

/**
 * Whether `ifAsked` is to be sent after the last of `entries`: the model has ended its turn before any write, with
 * that turn's `calls` unmet. It is sent once in a conversation.
 */
export function awaitsAnswer(scorers: CaseScorers, entries: readonly Entry[], tools: Tools): boolean {
  const reply = entries.at(-1);
  if (reply?.kind !== "reply" || reply.calls.length > 0 || reply.finish !== "stop") return false;
  const { step } = reply;
  const isTooLate = (entry: Entry): boolean =>
    entry.kind === "prompt" ? entry.followUp === true : entry.step === step && isWriteAttempt(entry, tools);
  return !entries.some(isTooLate) && lacksCalls(scorers, entries, step);
}
