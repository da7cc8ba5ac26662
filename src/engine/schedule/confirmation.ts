import type { ModelAnswer, Offer } from "../../core/model.js";
import type { ToolAnswer } from "../../core/server.js";
import type { Entry } from "../../core/transcript.js";
import { advised, oneAtATime } from "../../options/advice.js";
import type { Attempt } from "../../record/record.js";
import type { ConversationIo, PendingCall } from "../iteration/conversation.js";
import { CallHistory } from "./answers.js";
import type { Doubt } from "./doubts.js";
import { DraftCheck, type EarlyWork } from "./drafts.js";
import type { Job } from "./jobs.js";
import type { OrderedRun } from "./ordered-run.js";

const TIMED_OUT: ModelAnswer = { failure: { cause: "timeout", message: "" } };

/** Answers the iteration with the turn: every call is really sent, and a draft saves asking the model where it fits. */
export class Confirmation implements ConversationIo {
  readonly #check: DraftCheck;
  #history = new CallHistory();
  #hasWritten = false;
  #asked = 0;
  #lastReplyMs = 0;
  /** `isOwn`: the doubt is about this call's answer, and not about an earlier iteration's. */
  readonly #doubts = new Map<Doubt, { call: PendingCall; isOwn: boolean }>();

  constructor(
    private readonly run: OrderedRun,
    private readonly job: Job,
    private readonly real: ConversationIo,
    private readonly ahead: EarlyWork,
  ) {
    this.#check = new DraftCheck(run.fresh);
  }

  async ask(entries: readonly Entry[], timeoutMs: number, offer: Offer): Promise<ModelAnswer> {
    const { run, job } = this;
    const drafted = await this.#drafted(entries, timeoutMs, offer);
    const began = performance.now();
    const answer = drafted ?? run.heard(job, await this.real.ask(entries, timeoutMs, offer));
    if (!answer.reply) run.clock.addReply(performance.now() - began);
    if (!answer.reply || answer.reply.replayed) return answer;
    run.missed.add(job.plan);
    if (this.#asked++ > 0) run.waste.sure++;
    this.#lastReplyMs = answer.reply.durationMs;
    run.clock.addReply(this.#lastReplyMs);
    if (!drafted) run.turns.waiters.notify();
    return answer;
  }

  async call(call: PendingCall): Promise<ToolAnswer> {
    const { pace, turns } = this.run;
    const history = this.#history;
    const key = history.keyOf(call);
    const earlier = pace.doubts.current;
    if (earlier && !this.#doubts.has(earlier)) this.#doubts.set(earlier, { call, isOwn: false });
    const assumed = this.ahead.assumed[history.entries.length];
    const { answer, doubt } = await pace.send({
      call,
      key,
      history,
      followsWrite: this.#hasWritten || history.hasWritten,
      assumed: assumed?.history.at(-1)?.tool === call.target.tool ? assumed : undefined,
      isRestForeseen: this.ahead.isWhole,
      willRepeat: async (until) => !this.job.plan.stateSteps && turns.willRepeat(this.job, key, until),
      send: (each) => this.real.call(each),
    });
    if (doubt) this.#doubts.set(doubt, { call, isOwn: true });
    this.#history = history.after(call, key, answer);
    turns.waiters.notify();
    return answer;
  }

  /** After a write of the iteration, background work gets the time that the model would have given it. */
  async write<T>(work: () => Promise<T>): Promise<T> {
    const { clock, guesses } = this.run;
    const isLast = this.#asked > 0 && !this.job.plan.stateSteps;
    const mayHurry = (this.ahead.isWhole && !this.run.pace.isWary) || isLast;
    const speed =
      this.#hasWritten || this.#history.hasWritten ? "unhurried" : mayHurry ? "hurried" : "rested";
    try {
      return (await clock.run(speed, work)).done;
    } finally {
      guesses.writes++;
      this.#hasWritten = true;
    }
  }

  end(): void {
    this.#dropDrafts();
    // One at a time waits for the judge as well, which is taken to be as quick as the model.
    if (this.job.plan.judge) this.run.clock.addReply(this.#lastReplyMs);
  }

  /** Resolves once later answers have shown whether the run's pace may have touched these entries. */
  async interference(entries: readonly Entry[]): Promise<Attempt["interference"]> {
    for (const [doubt, { call, isOwn }] of this.#doubts) {
      if (await doubt.settled) continue;
      const { server, name } = call.target.tool;
      const cause = isOwn
        ? `Server "${server}" gave ${name} an unexpected answer while calls came faster than one at a time. The run's pace may be the cause, and the call could not be measured again.`
        : "An earlier call may have been refused for the run's pace, so the missed assertion proves nothing.";
      const fix = oneAtATime("Add {} to call the server at the model's pace.");
      const from = entries.findIndex((entry) => "arguments" in entry && entry.arguments === call.arguments);
      const error = advised(cause, this.run.input.settings.audience, fix);
      return { code: "SERVER_THROTTLED", error, from: Math.max(0, from), ...(isOwn && { voidsPass: true }) };
    }
    return undefined;
  }

  #dropDrafts(): undefined {
    this.run.waste.discard(this.job, this.ahead.drafts.splice(0));
    this.ahead.assumed.length = 0;
    this.ahead.isWhole = false;
  }

  async #drafted(
    entries: readonly Entry[],
    timeoutMs: number,
    offer: Offer,
  ): Promise<ModelAnswer | undefined> {
    const [draft] = this.ahead.drafts;
    if (draft?.offer !== offer) return this.#dropDrafts();
    const answer = await this.#check.answerOf(draft, entries);
    if (!answer) return this.#dropDrafts();
    // The iteration's clock may read differently now than when the draft was made.
    const { reply, failure } = answer;
    const tooSlow = reply !== undefined && reply.durationMs > timeoutMs && timeoutMs < draft.timeoutMs;
    const hadLessTime = failure?.cause === "timeout" && draft.timeoutMs < timeoutMs;
    if (tooSlow || hadLessTime) {
      this.#dropDrafts();
      return tooSlow ? TIMED_OUT : undefined;
    }
    this.ahead.drafts.shift();
    if (failure) this.run.clock.addReply(draft.tookMs);
    this.run.waste.settle(draft);
    return answer;
  }
}
