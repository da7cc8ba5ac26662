import { resultOf } from "../../core/outcome-text.js";
import type { ServerConnection, ToolAnswer } from "../../core/server.js";
import { isReadOnly } from "../../core/tools.js";
import type { PendingCall } from "../iteration/conversation.js";
import { type CallHistory, formOf } from "./answers.js";
import { MAX_GUESSED_CHARS } from "./guesses.js";
import { goesPastScheduler, type Job } from "./jobs.js";
import type { OrderedRun } from "./ordered-run.js";
import { type Likeness, Retest } from "./retest.js";
import { FULL_REST_MS } from "./serial-clock.js";
import { LOOK_AHEAD } from "./turns.js";

/** A run that is stopped during its rehearsal has nothing to show for it, so this bounds what can be lost. */
const MOST_REHEARSED = 2000;
/** A quicker model leaves too little waiting to win back. */
const WORTHWHILE_REPLY_MS = 100;
/** Other conversations' reads come between a conversation's own, so this many of those are sent again first. */
const LEAD_UP = 3;
/** For a tool that is slow only on its first call. */
const GRACE_MS = 1000;
/** Reads wait for this many replies, in which a write may show that the rehearsal is not worth starting. */
const FIRST_REPLIES = 32;

/** Over HTTP a new session may keep the state, and a call that asks a question gives no guess. */
function mayRehearseOn({ transport, interactive }: ServerConnection): boolean {
  return transport === "stdio" && !interactive;
}

type Send = (call: PendingCall) => Promise<ToolAnswer>;

interface RehearsedRead {
  call: PendingCall;
  history: CallHistory;
  leadUp: readonly PendingCall[];
  answer: ToolAnswer;
}

/**
 * Before any iteration has the turn, tries the iterations' reads to have guesses for them. It uses only processes that the
 * run started, and replaces them afterwards, so the graded session never sees a read out of order.
 */
export class Rehearsal {
  isOn = true;
  /** By server, how many incidents it had before it was replaced. Those were no part of the graded session. */
  readonly incidents = new Map<string, number>();
  readonly #used = new Set<ServerConnection>();
  readonly #reads = new Map<string, Promise<void>>();
  /** The first read of each tool, in the order that they were made. */
  readonly #controls = new Map<string, RehearsedRead>();
  /** The first read of each pair of tools, which came at once after the read before it. */
  readonly #pairs = new Map<string, RehearsedRead & { send: Send }>();
  readonly #queued: (() => void)[] = [];
  #last: Promise<void>;
  #decide!: () => void;
  /** The orders of its jobs that have not left yet. */
  readonly #members: Set<number>;
  #active = 0;
  #reading = 0;
  #replies = 0;
  #spareMs = GRACE_MS;

  /** `beforeRest`: an iteration follows for which the run will have to rest, as one that writes. */
  private constructor(
    private readonly run: OrderedRun,
    private readonly jobs: readonly Job[],
    private readonly beforeRest: boolean,
  ) {
    this.#members = new Set(jobs.map(({ order }) => order));
    this.#last = new Promise<void>((resolve) => {
      this.#decide = resolve;
    });
    run.input.signal.addEventListener("abort", () => this.end(), { once: true });
  }

  /** The rehearsal of a run's first iterations, unless it would have too little to try. */
  static of(run: OrderedRun): Rehearsal | undefined {
    const { jobs, settings, toolbox } = run.input;
    const servers = toolbox.connections.filter(mayRehearseOn).map(({ name }) => name);
    if (!toolbox.catalog.some((tool) => isReadOnly(tool) && servers.includes(tool.server))) return undefined;
    // A run that may bail out is not to pay for iterations far beyond its first failure.
    const first = jobs.slice(0, settings.bail ? LOOK_AHEAD : MOST_REHEARSED);
    const resting = first.findIndex((job) => run.turns.isWriter(job) || goesPastScheduler(job));
    const reading = resting === -1 ? first : first.slice(0, resting);
    const prompted = reading.filter(({ plan }) => plan.hasPrompt);
    if (prompted.length <= 2) return undefined;
    // Without a guess, a case that needs no model has the run rest. Many such cases would take longer to rehearse.
    return new Rehearsal(run, reading.length > 2 * prompted.length ? prompted : reading, resting !== -1);
  }

  /** It needs all its iterations under way at once. */
  get width(): number {
    return (this.jobs.at(-1)?.order ?? 0) + 1;
  }

  has({ order }: Job): boolean {
    return this.isOn && this.#members.has(order);
  }

  /** Waits for room, if the job is one of its own. */
  async enter(job: Job): Promise<void> {
    if (!this.has(job)) return;
    if (this.#active < LOOK_AHEAD) this.#active++;
    else await new Promise<void>((resolve) => this.#queued.push(resolve));
  }

  /** The job can get no further before its turn. */
  leave(job: Job): void {
    if (!this.has(job)) return;
    this.#members.delete(job.order);
    const done = this.jobs.length - this.#members.size;
    this.run.input.observer.emit({ type: "rehearsal", done, total: this.jobs.length });
    const next = this.#queued.shift();
    if (next) next();
    else this.#active--;
    if (done >= LOOK_AHEAD && this.#used.size === 0) this.end();
    this.#endIfDone();
  }

  #endIfDone(): void {
    if (this.#active > this.#reading) return;
    if (this.#replies < 2) this.end();
    else if (this.#active === 0) this.end(() => this.#timePairs());
    this.#decide();
  }

  /** A first reply is slow for reasons of its own, so the second decides whether rehearsing repays a restart. */
  heardReply(): void {
    if (++this.#replies === FIRST_REPLIES) this.#decide();
    if (this.#replies !== 2) return;
    const { clock, input } = this.run;
    const replyMs = clock.quickestReplyMs;
    const costMs = input.startMs + (this.beforeRest ? FULL_REST_MS : 0);
    const savedMs = this.jobs.filter(({ plan }) => plan.hasPrompt).length * replyMs;
    if (replyMs < WORTHWHILE_REPLY_MS || savedMs < costMs) this.end();
  }

  /** Resolves when the read has a guess, or will get none here. */
  async read(call: PendingCall, key: string, history: CallHistory, send: Send): Promise<void> {
    const leadUp = history.reads.slice(-LEAD_UP);
    const mayUse = (each: PendingCall): boolean => mayRehearseOn(each.target.connection);
    if (!this.isOn || ![...leadUp, call].every(mayUse)) return;
    if (!this.#reads.has(key)) {
      this.#last = this.#last.then(() => this.#rehearse({ call, history, leadUp }, key, send));
      this.#reads.set(key, this.#last);
    }
    this.#reading++;
    this.#endIfDone();
    await this.#reads.get(key);
    this.#reading--;
  }

  end(lastly?: () => Promise<void>): void {
    if (!this.isOn) return;
    this.isOn = false;
    this.#decide();
    for (const wake of this.#queued.splice(0)) wake();
    this.run.turns.waiters.notify();
    void this.#last.then(lastly).then(() => this.#replaceServers());
  }

  /** A reply has come since each of these reads. If one is answered as before, nothing was still running for it. */
  async #timePairs(): Promise<void> {
    const { fresh, pace, input } = this.run;
    for (const [pair, { call, history, answer, send }] of this.#pairs) {
      if (input.signal.aborted || this.#spareMs <= 0) return;
      const later = await this.#send({ call, leadUp: [] }, send);
      if (await fresh.agree(history.with(call, answer), history.with(call, later))) pace.timedPairs.add(pair);
    }
  }

  async #replaceServers(): Promise<void> {
    const { turns, input } = this.run;
    // A server that does not come back loses the graded calls, which say why.
    await Promise.allSettled([...this.#used].map((each) => each.restart(input.signal)));
    for (const { name, incidents } of this.#used) this.incidents.set(name, incidents.length);
    turns.open();
  }

  async #rehearse(read: Omit<RehearsedRead, "answer">, key: string, send: Send): Promise<void> {
    const { guesses, clock, pace, turns } = this.run;
    const { call, history } = read;
    const { connection } = call.target;
    const use = history.useOf(call);
    if (!this.isOn) return;
    // A guess saves an iteration about two replies, and is not worth more time than that.
    this.#spareMs += 2 * clock.quickestReplyMs;
    let answer = await this.#send(read, send);
    // An error that came by chance would be a poor guess.
    if (resultOf(answer.outcome).isError && this.isOn) answer = await this.#send(read, send);
    const form = formOf(call, answer, history);
    const own = this.#controls.get(use);
    // Two answers of a tool that is first called once a limit is used up would agree with each other.
    const earlier = own ?? [...this.#controls.values()].find((each) => this.#isSteadyOn(connection, each));
    if (!own) {
      const first = { ...read, answer };
      this.#controls.set(use, first);
      if (!(await this.#holds(first, send))) return;
    }
    if (earlier && !pace.doubts.trusts(form) && !(await this.#holds(earlier, send))) return;
    if (!this.isOn) return;
    const pair = history.pairOf(call);
    if (pair && call.seen && !this.#pairs.has(pair)) this.#pairs.set(pair, { ...read, answer, send });
    pace.doubts.trust(form);
    guesses.remember(key, answer, history.with(call, answer));
    if (guesses.chars > MAX_GUESSED_CHARS / 2) this.end();
    turns.waiters.notify();
  }

  #isSteadyOn(server: ServerConnection, { call, history }: RehearsedRead): boolean {
    return call.target.connection === server && this.run.guesses.holds(history.useOf(call), false) === true;
  }

  /** Sends a read again as a control. If it is answered as before, the server was not refusing calls just now. */
  async #holds(control: RehearsedRead, send: Send): Promise<boolean> {
    const { guesses, fresh, pace, clock, input } = this.run;
    const { call, history, leadUp } = control;
    const { connection } = call.target;
    const use = history.useOf(call);
    const agrees = (answer: ToolAnswer): Promise<boolean> =>
      fresh.agree(history.with(call, control.answer), history.with(call, answer));
    if (!this.isOn) return false;
    let answer = await this.#send(control, send);
    if (resultOf(answer.outcome).isError && this.isOn && !(await agrees(answer)))
      answer = await this.#send(control, send);
    if (answer.outcome.kind === "lost") return false;
    const held = await agrees(answer);
    // A call that cannot be foreseen has the run rest, which undoes all that rehearsing gains.
    if (!held) this.end();
    const form = formOf(call, answer, history);
    if (!held && !pace.doubts.trusts(form) && form !== formOf(call, control.answer, history)) {
      // The rehearsal may have used up a limit, which has to recover before anything is graded.
      const compare = async (_at: number, each: PendingCall, its: ToolAnswer): Promise<Likeness> => {
        if (formOf(each, its, history) === form) return "odd";
        return each !== call || (await agrees(its)) ? "asBefore" : "other";
      };
      const until = guesses.holds(use, false) ? clock.clearAt : clock.dueAt("rested");
      const retest = new Retest({ calls: [...leadUp, call], send, compare }, clock, input.signal);
      if (await retest.recover(() => until)) {
        pace.limit = { server: connection.name, form };
        return false;
      }
    }
    guesses.repeated(use, false, held);
    return held;
  }

  async #send({ call, leadUp }: Pick<RehearsedRead, "call" | "leadUp">, send: Send): Promise<ToolAnswer> {
    const sendOne = async (each: PendingCall): Promise<ToolAnswer> => {
      const { connection } = each.target;
      this.#used.add(connection);
      this.incidents.set(connection.name, Number.POSITIVE_INFINITY);
      this.run.clock.addExtraCall();
      const timeoutMs = Math.min(each.timeoutMs, Math.max(1, Math.ceil(this.#spareMs)));
      const answer = await send({ ...each, timeoutMs });
      this.#spareMs -= answer.durationMs;
      if (answer.outcome.kind === "lost") this.end();
      return answer;
    };
    for (const each of leadUp) if (this.isOn) await sendOne(each);
    return sendOne(call);
  }
}
