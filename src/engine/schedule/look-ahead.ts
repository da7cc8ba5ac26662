import type { ModelAnswer, Offer } from "../../core/model.js";
import type { ToolAnswer } from "../../core/server.js";
import { hintsOf } from "../../core/tools.js";
import { type Entry, repliesOf } from "../../core/transcript.js";
import type { ConversationIo, PendingCall } from "../iteration/conversation.js";
import { CallHistory, isWrite } from "./answers.js";
import type { Draft, EarlyWork, Risk } from "./drafts.js";
import type { Guess } from "./guesses.js";
import type { Job } from "./jobs.js";
import type { OrderedRun } from "./ordered-run.js";
import type { Rehearsal } from "./rehearsal.js";

// Either of these ends the early conversation; the real one takes over from there in its turn.
const NO_REPLY: ModelAnswer = { failure: { cause: "cancelled", message: "" } };
const NO_ANSWER: ToolAnswer = {
  outcome: { kind: "lost", cause: "connection", message: "" },
  durationMs: 0,
  generation: 0,
};
/** Stands in for a result on which nothing depends. */
const ANY_ANSWER: ToolAnswer = {
  outcome: { kind: "result", result: { content: [] } },
  durationMs: 0,
  generation: 0,
};

/** Answers an iteration that does not have the turn yet: it asks the model, and guesses the results of calls. */
export class LookAhead implements ConversationIo, EarlyWork {
  readonly isAhead = true;
  readonly drafts: Draft[] = [];
  readonly assumed: EarlyWork["assumed"] = [];
  isWhole = false;
  #history = new CallHistory();
  /** What its guesses rest on. Each becomes more or less sure as the iterations before it run. */
  readonly #guessed: { use: string; acrossWrites: boolean }[] = [];

  constructor(
    private readonly run: OrderedRun,
    private readonly job: Job,
    private readonly real: ConversationIo,
    private readonly rehearsal: Rehearsal | undefined,
  ) {}

  async ask(entries: readonly Entry[], timeoutMs: number, offer: Offer): Promise<ModelAnswer> {
    const { run, job } = this;
    const { settings, budget } = run.input;
    // A guess could miss a recording that the real result fits, and the model would be paid for nothing.
    const mayReplay = settings.update && repliesOf(entries).every(({ replayed }) => replayed);
    await run.firstCallOf(job);
    let risk: Risk | undefined;
    let began = 0;
    const answer = await this.#when(() => {
      risk = this.#risk();
      if (!risk) return undefined;
      began = performance.now();
      const isOpen =
        !run.refused && !budget?.pastHalf && !(mayReplay && risk !== "none" && !run.missed.has(job.plan));
      return isOpen && run.waste.claim(risk) ? this.real.ask(entries, timeoutMs, offer) : undefined;
    });
    if (!answer || !risk) return NO_REPLY;
    run.heard(job, answer);
    const tookMs = performance.now() - began;
    this.drafts.push({ entries: [...entries], offer, timeoutMs, answer, risk, tookMs });
    if (answer.reply) this.rehearsal?.heardReply();
    return answer;
  }

  async call(call: PendingCall): Promise<ToolAnswer> {
    const { run, job } = this;
    const history = this.#history;
    const key = history.keyOf(call);
    run.turns.willCall(job, key, isWrite(call));
    if (isWrite(call)) this.rehearsal?.end();
    if (!run.guesses.get(key) && this.rehearsal?.has(job))
      await this.rehearsal.read(call, key, history, (each) => this.real.call(each));
    const guess = call.seen ? await this.#when(() => this.#guess(call, key)) : undefined;
    if (call.seen && !guess) return NO_ANSWER;
    const answer = guess?.answer ?? ANY_ANSWER;
    this.assumed.push(guess);
    this.#history = history.after(call, key, answer);
    return answer;
  }

  #guess(call: PendingCall, key: string): Guess | undefined {
    const { guesses, turns, heldBackBy, input } = this.run;
    const { tool } = call.target;
    const guess = guesses.get(key);
    if (!guess) {
      const { readOnlyHint, destructiveHint } = hintsOf(tool) ?? {};
      const mayOnlyRead = readOnlyHint === undefined && destructiveHint !== true;
      if (isWrite(call) && !call.isStateStep && mayOnlyRead) heldBackBy.add(tool.name);
      return undefined;
    }
    const wrote = isWrite(call) || this.#history.hasWritten || input.hooks.before;
    const acrossWrites = wrote || guess.writes !== guesses.writes || turns.hasWriterBefore(this.job);
    const use = this.#history.useOf(call);
    if (guesses.holds(use, acrossWrites) === false) return undefined;
    this.#guessed.push({ use, acrossWrites });
    return guess;
  }

  /** That of its least sure guess. Nothing if one is of a tool that has since answered otherwise. */
  #risk(): Risk | undefined {
    const { guesses, input } = this.run;
    const held = this.#guessed.map(({ use, acrossWrites }) => guesses.holds(use, acrossWrites));
    if (held.includes(false)) return undefined;
    // Lists that change may be others by the job's turn.
    if (held.includes(undefined) || input.lists.unsteady) return "unknown";
    if (held.length === 0) return "none";
    return this.#guessed.some(({ acrossWrites }) => acrossWrites) ? "steadyAcrossWrites" : "steady";
  }

  /** Waits until `start` gives something, and gives up when the turn comes first. */
  async #when<T>(start: () => T | Promise<T> | undefined): Promise<T | undefined> {
    const { turns } = this.run;
    if (turns.isDue(this.job)) return undefined;
    let started = start();
    if (started !== undefined) return started;
    this.rehearsal?.leave(this.job);
    this.run.endFirstCall(this.job);
    await turns.until(this.job, () => {
      started = start();
      return started !== undefined;
    });
    return started;
  }
}
