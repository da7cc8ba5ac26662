import type { ToolAnswer } from "../../core/server.js";
import type { PendingCall } from "../iteration/conversation.js";
import { type CallHistory, type FreshComparison, formOf, isWrite } from "./answers.js";
import { type Doubt, Doubts } from "./doubts.js";
import type { Guess, Guesses } from "./guesses.js";
import { type Likeness, Retest, type Retested } from "./retest.js";
import type { SerialClock, Speed } from "./serial-clock.js";
import { Uniformity } from "./uniformity.js";

const QUICK_BURST_MS = 2000;

/** A call of the iteration with the turn. */
export interface GradedCall {
  call: PendingCall;
  key: string;
  history: CallHistory;
  /** A write of its own iteration may have left work running, which must get neither more time nor less. */
  followsWrite: boolean;
  /** All that the iteration will do after this call has been drafted. */
  isRestForeseen: boolean;
  /** What the iteration's drafts took the answer to be. A call that holds a fresh id has no other guess. */
  assumed?: Guess;
  /** Resolves to true once the next iteration is known to make the same call, or to false at the time given. */
  willRepeat(until: number): Promise<boolean>;
  send(call: PendingCall): Promise<ToolAnswer>;
}

/**
 * Sends the graded calls, one after the other. A call is sent sooner than one at a time would send it only if its
 * answer is foreseen. Any other answer that it then gets counts only once the pace is shown not to be the cause.
 */
export class Pace {
  readonly doubts = new Doubts();
  /** A server that has been shown to refuse calls that come fast, and how. Nothing is hurried from then on. */
  limit?: { server: string; form: string };
  /** Servers that left a hurried call without an answer. */
  readonly lostInHurry = new Set<string>();
  /** Pairs of tools whose second has been called a reply after the first, to see whether time changes its answer. */
  readonly timedPairs = new Set<string>();
  readonly #uniformity = new Uniformity();

  constructor(
    private readonly clock: SerialClock,
    private readonly guesses: Guesses,
    private readonly fresh: FreshComparison,
    private readonly signal: AbortSignal,
  ) {}

  /** Nothing is to be hurried. */
  get isWary(): boolean {
    return this.limit !== undefined || this.lostInHurry.size > 0 || this.doubts.current !== undefined;
  }

  /** Waits until the server is as one at a time would find it. */
  async rest(): Promise<void> {
    if (this.limit) await this.clock.waitUntil(this.clock.clearAt);
    await this.clock.run("rested", async () => {});
  }

  async send(graded: GradedCall): Promise<{ answer: ToolAnswer; doubt?: Doubt }> {
    const { guesses, doubts, clock } = this;
    const { call, key, history } = graded;
    const { connection } = call.target;
    const use = history.useOf(call);
    const guess = guesses.get(key) ?? graded.assumed;
    const acrossWrites = isWrite(call) || guess?.writes !== guesses.writes;
    const holds = guess && guesses.holds(use, acrossWrites);
    let { answer, isAhead } = await this.#sendOnce(graded, holds);

    const expected = holds === false ? undefined : guess;
    let agrees = expected && (await this.fresh.agree(expected.history, history.with(call, answer)));
    let form = formOf(call, answer, history);
    // Across a write, a read may differ for good reason.
    const isChanged = agrees === false && !acrossWrites;
    const isOdd = !agrees && isAhead && (isChanged || !doubts.trusts(form));
    // A limit may still count the calls that one at a time never sends.
    const isCrowded = isChanged && !doubts.trusts(form) && clock.clearAt > performance.now();
    const began = performance.now();
    const retested =
      (isOdd || isCrowded) && this.#mayRepeat(graded, answer, guess)
        ? await this.#retest(graded, form, expected)
        : undefined;
    if (retested?.cause === "pace") {
      this.limit = { server: connection.name, form };
      answer = retested.answer;
      [agrees, form] = [true, formOf(call, answer, history)];
    }
    if (answer.outcome.kind === "lost") {
      if (isAhead && !this.signal.aborted) this.lostInHurry.add(connection.name);
      return { answer };
    }
    // The tool stays steady after an error by chance, but only while bursts are quick: each is longer than the last.
    if (retested?.cause === "chance" && performance.now() - began < QUICK_BURST_MS) return { answer };
    if (agrees !== undefined) guesses.repeated(use, acrossWrites, agrees);
    this.#uniformity.add(call, form);
    guesses.remember(key, answer, history.with(call, answer));
    if (retested ? retested.cause === "unknown" : isOdd)
      return { answer, doubt: doubts.raise(form, retested !== undefined) };
    doubts.trust(form);
    return { answer };
  }

  async #sendOnce(
    graded: GradedCall,
    holds: boolean | undefined,
  ): Promise<{ answer: ToolAnswer; isAhead: boolean }> {
    const { clock, limit } = this;
    const { call, history, send } = graded;
    const speed = await this.#speedOf(graded, holds);
    // A limit that the run has used up may refuse calls at any pace until it has forgotten them.
    if (limit && isWrite(call)) await clock.waitUntil(clock.clearAt);
    const mayBeRefused = limit !== undefined && clock.clearAt > performance.now();
    const { done: answer, isAhead } = await clock.run(speed, () => send(call));
    if (isWrite(call)) this.guesses.writes++;
    else if (mayBeRefused && formOf(call, answer, history) === limit.form && !this.signal.aborted) {
      await clock.waitUntil(clock.clearAt);
      return this.#sendOnce(graded, holds);
    }
    return { answer, isAhead };
  }

  async #speedOf(graded: GradedCall, holds: boolean | undefined): Promise<Speed> {
    if (graded.followsWrite) return "unhurried";
    // A read may start background work too, as a query does.
    const isFirstOfPair = this.#isFirstOfPair(graded);
    if (!(await this.#mayHurry(graded, holds))) return "rested";
    return isFirstOfPair ? "unhurried" : "hurried";
  }

  /** Whether its tool follows the tool before it for the first time, with a reply of the model between them. */
  #isFirstOfPair({ call, history }: GradedCall): boolean {
    const pair = this.clock.hasReplySinceCall ? history.pairOf(call) : undefined;
    return pair !== undefined && this.timedPairs.size < this.timedPairs.add(pair).size;
  }

  /** A call that has no guess is foreseen if its kind has always had one form, and a repeat can prove another. */
  async #mayHurry(
    { call, isRestForeseen, willRepeat }: GradedCall,
    holds: boolean | undefined,
  ): Promise<boolean> {
    if (this.isWary) return false;
    // After a write there is no resting for the calls that follow.
    if (holds && isWrite(call)) return isRestForeseen;
    if (holds !== undefined || !this.#uniformity.holdsFor(call)) return holds === true;
    // The next iteration is at most a reply or two behind.
    const { usualReplyMs } = this.clock;
    return willRepeat(Math.min(this.clock.dueAt("rested"), performance.now() + 3 * usualReplyMs));
  }

  #mayRepeat({ call, history, followsWrite }: GradedCall, { outcome }: ToolAnswer, guess?: Guess): boolean {
    // Work that the write left running may change the answer, and then only the next iteration can confirm it.
    if (followsWrite && !guess) return false;
    // Of calls without an answer, only one that was turned away fails fast enough to be tried again.
    if (isWrite(call) || (outcome.kind === "lost" && outcome.cause !== "connection")) return false;
    return this.guesses.holds(history.useOf(call), false) === true;
  }

  /** `form` is that of the odd answer. Where nothing was `expected`, the first answer of another form takes its place. */
  #retest({ call, history, send }: GradedCall, form: string, expected?: Guess): Promise<Retested> {
    const { clock, doubts, fresh, signal } = this;
    const calls = [...history.reads, call];
    const earlier = history.entries.length - history.reads.length;
    let ofCall = expected?.history;
    const compare = async (at: number, each: PendingCall, answer: ToolAnswer): Promise<Likeness> => {
      const isOdd = formOf(each, answer, history) === form;
      const again = history.with(each, answer).toSpliced(earlier + at, history.reads.length - at);
      if (each === call && !isOdd) ofCall ??= again;
      const before = each === call ? ofCall : history.entries.slice(0, earlier + at + 1);
      if (before && (await fresh.agree(before, again))) return "asBefore";
      return isOdd ? "odd" : "other";
    };
    const restedAt = Math.max(clock.dueAt("rested"), doubts.trusts(form) ? 0 : clock.clearAt);
    return new Retest({ calls, send, compare }, clock, signal).run(restedAt);
  }
}
