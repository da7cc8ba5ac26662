import { pause } from "../../models/abort.js";

/** The longest rest: enough for a limit by the minute to recover. */
export const FULL_REST_MS = 61_000;
/** With a model this quick, slower replies show only how busy overlapping them keeps this process. */
const INSTANT_MS = 50;
/** Timers are no more exact than this. */
const SLACK_MS = 2;
/** A shorter wait needs no explaining. */
const ANNOUNCED_MS = 2000;

/**
 * How long a call waits. `hurried`: not at all. `unhurried`: as long as the model took since the last call. `rested`:
 * that, and until the run is no longer ahead of one at a time.
 */
export type Speed = "hurried" | "unhurried" | "rested";

/** Knows when a one-at-a-time run would send its next call, and how far ahead of it this run is. */
export class SerialClock {
  quickestReplyMs = Number.POSITIVE_INFINITY;
  /** Calls sent since the run was last level with one at a time. */
  callsAhead = 0;
  /** The model's time since the last call. */
  #owedMs = 0;
  #leadMs = 0;
  #lastCallAt = performance.now();
  #hurriedAt = Number.NEGATIVE_INFINITY;
  #extraAt = Number.NEGATIVE_INFINITY;
  readonly #heard = { ms: 0, count: 0 };

  constructor(
    private readonly signal: AbortSignal,
    private readonly onRest: (ms: number) => void,
  ) {}

  get hasReplySinceCall(): boolean {
    return this.#owedMs > 0;
  }

  /** How long a reply takes when it is not one of many. */
  get usualReplyMs(): number {
    return this.quickestReplyMs < INSTANT_MS ? this.quickestReplyMs : this.#heard.ms / this.#heard.count || 0;
  }

  /** When no limit remembers any more the calls that one at a time never sends. */
  get clearAt(): number {
    return this.#extraAt + FULL_REST_MS;
  }

  /** A model has replied to any conversation. */
  heard(durationMs: number): void {
    this.quickestReplyMs = Math.min(this.quickestReplyMs, durationMs);
    this.#heard.ms += durationMs;
    this.#heard.count++;
  }

  /** The graded conversation has had a reply that took this long. */
  addReply(durationMs: number): void {
    this.#owedMs += this.quickestReplyMs < INSTANT_MS ? this.quickestReplyMs : durationMs;
  }

  /** A call that one at a time never sends counts as a hurried iteration of two replies. */
  addExtraCall(): void {
    const now = performance.now();
    this.#leadMs = Math.max(0, this.#leadMs - (now - this.#lastCallAt)) + 2 * this.usualReplyMs;
    this.callsAhead++;
    this.#extraAt = now;
    this.#hurriedAt = now;
    this.#lastCallAt = now;
  }

  dueAt(speed: Speed): number {
    if (speed === "hurried") return 0;
    const own = this.#lastCallAt + this.#owedMs;
    if (speed === "unhurried") return own;
    return Math.max(own, Math.min(own + this.#leadMs, this.#hurriedAt + FULL_REST_MS));
  }

  /** Ends early when the run is stopped. `latest` is the end of all the waits that this one is part of. */
  async waitUntil(time: number, latest = time): Promise<void> {
    const now = performance.now();
    const ms = time - now;
    if (latest - now > ANNOUNCED_MS && !this.signal.aborted) this.onRest(Math.ceil(latest - now));
    if (ms > SLACK_MS) await pause(Math.ceil(ms), this.signal);
  }

  /** Runs `work` at this speed, and tells whether the run was then ahead of one at a time. */
  async run<T>(speed: Speed, work: () => Promise<T>): Promise<{ done: T; isAhead: boolean }> {
    await this.waitUntil(this.dueAt(speed));
    const now = performance.now();
    const isAhead = speed !== "rested" && this.dueAt("rested") > now + SLACK_MS;
    const skippedMs = this.dueAt("unhurried") - now;
    this.#leadMs = isAhead ? this.#leadMs + skippedMs : 0;
    this.callsAhead = isAhead ? this.callsAhead + 1 : 1;
    if (skippedMs > SLACK_MS) this.#hurriedAt = now;
    this.#owedMs = 0;
    try {
      return { done: await work(), isAhead };
    } finally {
      this.#lastCallAt = performance.now();
    }
  }
}
