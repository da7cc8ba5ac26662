import type { ToolAnswer } from "../../core/server.js";
import type { PendingCall } from "../iteration/conversation.js";
import type { SerialClock } from "./serial-clock.js";

/** Random errors hardly ever come this many in a row, and the refusals of a used-up limit do. */
const IN_A_ROW = 5;
const LEAST_BURST = 10;
/** An answer that makes up this much of a burst may be a limit that lets every other call through. */
const SUSPECT_SHARE = 0.2;
const POLL_MS = { first: 1100, longest: 5000 };

/** `other`: neither as before nor the odd answer, so sending the call again has changed something. */
export type Likeness = "asBefore" | "odd" | "other";

/** A read whose answer was odd, after the reads that led up to it. */
export interface OddRead {
  calls: readonly PendingCall[];
  send(call: PendingCall): Promise<ToolAnswer>;
  /** `at` is the call's position in `calls`. */
  compare(at: number, call: PendingCall, answer: ToolAnswer): Promise<Likeness>;
}

/**
 * `server`: the odd answer stays after a rest. `chance`: a burst does not bring it back. `pace`: it goes with rest and
 * comes back in a burst, and `answer` is the read's at a pace that the server takes.
 */
export type Retested = { cause: "server" | "chance" | "unknown" } | { cause: "pace"; answer: ToolAnswer };

/** Finds out whether the run's pace caused an odd answer. It did only if rest ends it and a burst brings it back. */
export class Retest {
  #isRepeatable = true;
  /** The call to send next. A refused call has done nothing, so it is tried again by itself. */
  #at = 0;

  constructor(
    private readonly read: OddRead,
    private readonly clock: SerialClock,
    private readonly signal: AbortSignal,
  ) {}

  get #mayGoOn(): boolean {
    return this.#isRepeatable && !this.signal.aborted;
  }

  /** An answer that lasts until `restedAt` would have come one at a time too. */
  async run(restedAt: number): Promise<Retested> {
    const { clock, read } = this;
    const burst = Math.max(LEAST_BURST, Math.ceil((2 * clock.callsAhead) / read.calls.length));
    const last = read.calls.length - 1;
    const lasts = (await this.#burst(1, last)) === "refused";
    if (lasts && !(await this.recover(() => restedAt)))
      return { cause: this.#mayGoOn ? "server" : "unknown" };
    const again = await this.#burst(burst, 0);
    const answer = again === "refused" && (await this.recover(() => clock.clearAt));
    if (answer) return { cause: "pace", answer };
    const isWhole = this.#at === 0 && this.#mayGoOn;
    return { cause: again === "answered" && !lasts && isWhole ? "chance" : "unknown" };
  }

  /** Goes on to the last call, and rests before each try after an odd answer. It gives up at the time `until`. */
  async recover(until: () => number): Promise<ToolAnswer | undefined> {
    for (let ms = POLL_MS.first; this.#mayGoOn; ms = Math.min(2 * ms, POLL_MS.longest)) {
      const next = Math.min(performance.now() + ms, until());
      await this.clock.waitUntil(next, until());
      const answer = await this.#goOn();
      if (answer || next >= until()) return answer;
    }
    return undefined;
  }

  async #burst(length: number, from: number): Promise<"answered" | "refused" | "mixed"> {
    let [done, odd, inARow] = [0, 0, 0];
    this.#at = from;
    while (done < length && this.#mayGoOn) {
      const at = this.#at;
      if (await this.#goOn()) [done, inARow] = [done + 1, 0];
      else [odd, inARow] = [odd + 1, this.#at === at ? inARow + 1 : 1];
      if (inARow === IN_A_ROW) return "refused";
    }
    return odd > 1 && odd >= (done + odd) * SUSPECT_SHARE ? "mixed" : "answered";
  }

  /** Sends the calls that are left. Gives the last answer, or nothing if it stopped at one that is not as before. */
  async #goOn(): Promise<ToolAnswer | undefined> {
    const { calls, send, compare } = this.read;
    let answer: ToolAnswer | undefined;
    for (const call of calls.slice(this.#at)) {
      answer = await send(call);
      const likeness = await compare(this.#at, call, answer);
      if (likeness !== "odd") this.clock.addExtraCall();
      this.#isRepeatable &&= likeness !== "other";
      if (likeness !== "asBefore" || this.signal.aborted) return undefined;
      this.#at = (this.#at + 1) % calls.length;
    }
    return answer;
  }
}
