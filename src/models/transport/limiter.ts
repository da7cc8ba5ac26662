import { CALL_CANCELLED, type ModelAnswer, type ModelFailure } from "../../core/model.js";
import { onAbort, pause } from "../abort.js";
import type { LocalPace } from "./local-pace.js";
import { backoff, jittered, OutageWait } from "./outage-wait.js";

interface Retry {
  /** The wait that the provider asked for. */
  afterMs?: number | undefined;
  /** No answer came from the address. */
  unreached?: boolean;
  /** The provider is up, and only this call is to be tried again, at most so many times. */
  alone?: number;
}

/** One try of a call. `retry` is set when another may go better. */
export type ModelAttempt = ModelAnswer & { retry?: Retry };

export interface LimiterOptions {
  /** Infinite when the caller sets the pace: nothing is then held back before the first 429. */
  start: number;
  cap: number;
  pace?: LocalPace;
  /** The first call goes alone, and so writes the prompt cache once for those that follow. */
  firstAlone?: boolean;
}

/** Rate-limit waits in a row that are always sat out, however long the provider asks each to be. */
const FEWEST_WAITS = 6;
const LONGEST_WAIT_MS = 120_000;
/** For a call that fails while others succeed. They take about 6 s. */
const RETRIES_ALONE = 5;

interface Slot {
  /** Counts the requests sent. */
  serial: number;
  episode: number;
  load: number;
}

interface Call {
  priority: number;
  /** Its server and network errors. */
  failures: number;
  /** The latest request that had been sent when it first failed. */
  failedAfter?: number;
  retriesAlone: number;
}

interface Waiter {
  call: Call;
  admit(outcome: Slot | ModelFailure): void;
}

/** While the provider is down, every call waits but one, the probe. */
interface Outage {
  probes: number;
  nextProbeAt: number;
  probe?: Slot;
}

/** Decides when each call to one provider and key goes out, and whether it is tried again. */
export class Limiter {
  readonly #cap: number;
  readonly #pace: LocalPace | undefined;
  /** In order of priority, then arrival. */
  readonly #queue: Waiter[] = [];
  #window: number;
  #inFlight = 0;
  /** Counts rate-limit waits. A 429 to a call sent before the latest began is no news. */
  #episode = 0;
  #waitsInARow = 0;
  #pausedUntil = 0;
  #timer: NodeJS.Timeout | undefined;
  #gaveUp: ModelFailure | undefined;
  #outage: Outage | undefined;
  readonly #outageWait = new OutageWait();
  #sent = 0;
  /** The serial of the latest request that got a reply. */
  #latestGood = 0;
  #closed = false;
  #isFirst: boolean;

  constructor({ start, cap, pace, firstAlone = false }: LimiterOptions) {
    this.#isFirst = firstAlone;
    this.#window = start;
    this.#cap = cap;
    this.#pace = pace;
  }

  /** `attempt` must not reject. */
  async run(
    priority: number,
    signal: AbortSignal,
    attempt: () => Promise<ModelAttempt>,
  ): Promise<ModelAnswer> {
    const call: Call = { priority, failures: 0, retriesAlone: 0 };
    for (;;) {
      const slot = await this.#acquire(call, signal);
      if ("cause" in slot) return { failure: slot };
      const { reply, failure, retry } = await attempt();
      this.#inFlight -= 1;
      this.#isFirst = false;
      if (reply) this.#onSuccess(reply.durationMs, slot);
      const waitMs = failure && this.#onFailure(call, slot, failure, retry);
      this.#admit();

      if (reply) return { reply };
      if (waitMs === undefined) {
        if (call.retriesAlone <= RETRIES_ALONE) return { failure };
        const message = `${failure.message} Other calls succeeded meanwhile, so this request may be the cause.`;
        return { failure: { ...failure, message } };
      }
      if (waitMs > 0) await pause(waitMs, signal);
    }
  }

  close(): void {
    this.#closed = true;
    this.#admit();
  }

  #acquire(call: Call, signal: AbortSignal): Promise<Slot | ModelFailure> {
    if (signal.aborted) return Promise.resolve(CALL_CANCELLED);
    return new Promise((resolve) => {
      const stopListening = onAbort(signal, () => {
        this.#queue.splice(this.#queue.indexOf(waiter), 1);
        waiter.admit(CALL_CANCELLED);
        if (this.#queue.length === 0) clearTimeout(this.#timer);
      });
      const waiter: Waiter = {
        call,
        admit(outcome: Slot | ModelFailure): void {
          stopListening();
          resolve(outcome);
        },
      };
      const ahead = this.#queue.findLastIndex((other) => other.call.priority <= call.priority);
      this.#queue.splice(ahead + 1, 0, waiter);
      this.#admit();
    });
  }

  #admit(): void {
    clearTimeout(this.#timer);
    const outage = this.#outage;
    const waitMs = Math.max(this.#pausedUntil, outage?.nextProbeAt ?? 0) - performance.now();
    const refusal = this.#closed ? CALL_CANCELLED : waitMs > 0 && this.#gaveUp;
    const free =
      Math.min(this.#isFirst ? 1 : Math.floor(this.#window), this.#pace?.cap ?? this.#cap) - this.#inFlight;
    if (refusal) {
      for (const waiter of this.#queue.splice(0)) waiter.admit(refusal);
    } else if (waitMs > 0) {
      if (this.#queue.length > 0) this.#timer = setTimeout(() => this.#admit(), Math.ceil(waitMs));
    } else if (!outage) {
      for (const waiter of this.#queue.splice(0, free)) waiter.admit(this.#nextSlot());
    } else if (!outage.probe && free > 0 && this.#queue.length > 0) {
      // The last of those that failed least probes, so that one case's bad requests do not pass for an outage.
      const probe = this.#queue.reduce((best, each) =>
        each.call.failures <= best.call.failures ? each : best,
      );
      this.#queue.splice(this.#queue.indexOf(probe), 1);
      outage.probe = this.#nextSlot();
      probe.admit(outage.probe);
    }
  }

  #nextSlot(): Slot {
    return { serial: ++this.#sent, episode: this.#episode, load: ++this.#inFlight };
  }

  #onSuccess(durationMs: number, slot: Slot): void {
    this.#pace?.observe(durationMs, slot.load);
    this.#outageWait.reached();
    this.#outageWait.recovered();
    this.#outage = undefined;
    this.#latestGood = Math.max(this.#latestGood, slot.serial);
    this.#waitsInARow = 0;
    // A call sent before a wait too long to sit out does not show that the wait is over.
    if (performance.now() >= this.#pausedUntil) this.#gaveUp = undefined;
    // The window doubles with each round of calls until the first 429, and then grows by one a round.
    this.#window = Math.min(this.#cap, this.#window + (this.#episode === 0 ? 1 : 1 / this.#window));
  }

  /** How long the call waits before it queues again; `undefined` to give it up. */
  #onFailure(call: Call, slot: Slot, failure: ModelFailure, retry: Retry | undefined): number | undefined {
    const outage = this.#outage;
    const wasProbe = outage?.probe === slot;
    if (wasProbe) outage.probe = undefined;
    if (failure.cause === "cancelled") return undefined;
    if (!retry?.unreached) this.#outageWait.reached();

    if (!retry || retry.alone !== undefined) {
      if (wasProbe) this.#outage = undefined;
      if (!this.#outage && this.#waitsInARow === 0) this.#outageWait.recovered();
      if (retry?.alone) return this.#waitAlone(call, retry.alone, retry);
      // It timed out in the queue of a local model, which from now on gets one call at a time.
      return failure.cause === "timeout" && slot.load > 1 && this.#pace?.cap === 1 ? 0 : undefined;
    }
    if (failure.cause === "rateLimited") this.#onRateLimit(failure, retry.afterMs, slot);
    else {
      call.failures += 1;
      call.failedAfter ??= this.#sent;
      const othersSucceed = !outage && !this.#gaveUp && this.#latestGood > call.failedAfter;
      if (othersSucceed) return this.#waitAlone(call, RETRIES_ALONE, retry);
      this.#onOutage(failure, retry.afterMs, wasProbe);
    }
    if (!this.#gaveUp) return 0;
    this.#outage = undefined;
    return undefined;
  }

  #waitAlone(call: Call, most: number, { afterMs = 0 }: Retry): number | undefined {
    if (++call.retriesAlone > most || afterMs > LONGEST_WAIT_MS) return undefined;
    return Math.max(afterMs, backoff(call.retriesAlone));
  }

  #onOutage(failure: ModelFailure, afterMs: number | undefined, wasProbe: boolean): void {
    const now = performance.now();
    this.#outageWait.failed();
    this.#pausedUntil = Math.max(this.#pausedUntil, now + (afterMs ?? 0));
    if ((afterMs ?? 0) > LONGEST_WAIT_MS || (wasProbe && this.#outageWait.runsOut())) this.#gaveUp = failure;
    // The failure of a call that was already in flight is no news.
    if (this.#outage && !wasProbe) return;
    const probes = (this.#outage?.probes ?? 0) + 1;
    this.#outage = { probes, nextProbeAt: now + backoff(probes) };
  }

  #onRateLimit(failure: ModelFailure, afterMs: number | undefined, slot: Slot): void {
    this.#outageWait.failed();
    const isNews = slot.episode === this.#episode;
    if (isNews) {
      this.#episode += 1;
      this.#waitsInARow += 1;
      const tooMany = Number.isFinite(this.#window) ? this.#window : this.#inFlight + 1;
      this.#window = Math.max(1, tooMany / 2);
    }
    // A call that is still in flight may yet show progress.
    const stuck = this.#waitsInARow > FEWEST_WAITS && this.#inFlight === 0 && this.#outageWait.runsOut();
    if (stuck || (afterMs ?? 0) > LONGEST_WAIT_MS) this.#gaveUp = failure;

    let waitMs = afterMs ?? 0;
    if (isNews && !this.#gaveUp) {
      const factor = Math.min(2 ** (this.#waitsInARow - 1), 16);
      // The floor keeps a Retry-After of 0 from flooding the provider.
      waitMs = afterMs === undefined ? jittered(1000 * factor) : Math.max(afterMs, 20 * factor);
    }
    this.#pausedUntil = Math.max(this.#pausedUntil, performance.now() + waitMs);
  }
}
