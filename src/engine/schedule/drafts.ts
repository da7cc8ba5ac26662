import type { ModelAnswer, Offer } from "../../core/model.js";
import type { Entry } from "../../core/transcript.js";
import type { Counterpart } from "../../models/recording/counterpart.js";
import { type ShownEntry, shownEntries } from "../../models/recording/shown.js";
import { type FreshComparison, fingerprint } from "./answers.js";
import type { Guess } from "./guesses.js";
import type { Job } from "./jobs.js";
import type { Scheduler } from "./scheduler.js";

/** How likely the guesses behind a model call are to be wrong, from least to most. */
export type Risk = "none" | "steady" | "steadyAcrossWrites" | "unknown";

/** A model call made before the iteration's turn, with all that the model was shown. */
export interface Draft {
  entries: readonly Entry[];
  offer: Offer;
  timeoutMs: number;
  answer: ModelAnswer;
  risk: Risk;
  /** A failure does not say. */
  tookMs: number;
}

/** What an iteration did ahead of its turn. */
export interface EarlyWork {
  drafts: Draft[];
  /** The guess for each of its calls, in order. */
  assumed: (Guess | undefined)[];
  /** The drafts go on to the end of the conversation. */
  isWhole: boolean;
}

/** Calls that may be open beyond the allowance, on tools whose results no write has changed yet. */
const STEADY_ACROSS_WRITES = 32;

function isAtRisk(risk: Risk): boolean {
  return risk === "steadyAcrossWrites" || risk === "unknown";
}

/** The accounts of look-ahead: it stops guessing once a tenth of the model's calls have been discarded. */
export class Waste {
  readonly discarded: Scheduler["facts"]["discarded"][number][] = [];
  /** Model calls that will be kept: the first of each iteration, and later ones as they are used. */
  sure = 0;
  #atRisk = 0;

  claim(risk: Risk): boolean {
    if (risk === "none") return true;
    const allowance = this.sure / 9 - this.discarded.length;
    const room = { steady: Number.POSITIVE_INFINITY, steadyAcrossWrites: STEADY_ACROSS_WRITES, unknown: -1 };
    if (allowance <= 0 || this.#atRisk >= allowance + room[risk]) return false;
    if (isAtRisk(risk)) this.#atRisk++;
    return true;
  }

  /** The draft has been used, or has been discarded. */
  settle({ risk }: Draft): void {
    if (isAtRisk(risk)) this.#atRisk--;
  }

  discard(job: Job, drafts: readonly Draft[]): void {
    for (const draft of drafts) {
      this.settle(draft);
      const { reply } = draft.answer;
      if (reply && !reply.replayed) this.discarded.push({ job, reply: { usage: reply.usage } });
    }
  }
}

function isSame(a: ShownEntry, b: ShownEntry | undefined): boolean {
  if (a.kind === "prompt") return b?.kind === "prompt" && a.text === b.text;
  if (a.kind === "reply") return b?.kind === "reply";
  return b?.kind === a.kind && a.only === b.only && fingerprint(a.outcome) === fingerprint(b.outcome);
}

/** Tells whether each next draft of a conversation was made on what the model is shown now. */
export class DraftCheck {
  #checked = 0;
  /** From the first result on that is not the same to the letter. */
  #counterpart?: Counterpart;

  constructor(private readonly fresh: FreshComparison) {}

  /** The draft's answer, with this conversation's fresh ids and times. Nothing if the two differ in more. */
  async answerOf(draft: Draft, entries: readonly Entry[]): Promise<ModelAnswer | undefined> {
    const [was, now] = [shownEntries(draft.entries), shownEntries(entries)];
    if (was.length !== now.length) return undefined;
    const from = this.#checked;
    this.#checked = now.length;
    if (!this.#counterpart && now.every((entry, at) => at < from || isSame(entry, was[at])))
      return draft.answer;
    this.#counterpart ??= await this.fresh.counterpart();
    if (!draft.answer.reply || !this.#counterpart.matches(draft.entries, entries)) return undefined;
    const reply = this.#counterpart.reply(draft.answer.reply);
    return reply && { reply };
  }
}
