import { AsyncLocalStorage } from "node:async_hooks";
import { setMaxListeners } from "node:events";
import type { ModelAnswer } from "../core/model.js";
import { MAX_TIMER_MS, settlesWithin, unlessAborted } from "../core/waiting.js";
import type { StateWatch } from "../engine/index.js";
import type { CaseRules } from "../grading/permission.js";
import type { PromptResult } from "./conversation/prompt-result.js";
import type { IterationModels } from "./runner/iteration-models.js";
import type { Fault } from "./types.js";

/** How long code that ran out of time gets to hand back what it has. */
const GRACE_MS = 1000;

const OVER = new Error("The function that made this call has returned.");

const current = new AsyncLocalStorage<Scope>();

/** A test function, or else the scorer with this id. */
interface ScopeOwner {
  state?: StateWatch;
  /** What the test lets a model destroy, through whichever runner. */
  rules?: CaseRules;
  scorerId?: string;
}

/**
 * One call of the user's code, such as a test function. Every runner and manager that the code reaches reports
 * its faults here, so that nothing the code makes of them can turn an outage into a pass or a failure.
 */
export class Scope {
  fault?: Fault;
  timedOut = false;
  /** What disturbed a server's state while the code ran. A failure may then be its doing, and is not counted. */
  interference?: string;
  /** Every prompt that the code sent, through whichever runner. */
  readonly prompts = new Set<PromptResult>();
  readonly #controller = new AbortController();
  #expiresAt: number;
  #asking = 0;
  #timer?: NodeJS.Timeout;

  constructor(
    readonly timeoutMs: number,
    /** The iteration's, through which every runner and judge reaches its model. */
    readonly models: IterationModels,
    readonly owner: ScopeOwner,
  ) {
    this.#expiresAt = performance.now() + timeoutMs;
    setMaxListeners(0, this.signal);
  }

  static get current(): Scope | undefined {
    return current.getStore();
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get remainingMs(): number {
    return Math.max(1, Math.ceil(this.#expiresAt - performance.now()));
  }

  /** The first fault is the one that counts, unless a later one shows that a server left a call unanswered. */
  note(fault: Fault): void {
    if (!this.fault || (fault.cause === "server" && this.fault.cause !== "server")) this.fault = fault;
  }

  /** A model call has a time limit of its own, and its waiting for a rate limit is not charged. */
  async asking(ask: () => Promise<ModelAnswer>): Promise<ModelAnswer> {
    const start = performance.now();
    this.#asking++;
    const answer = await ask();
    this.#asking--;
    if (answer.failure?.cause !== "timeout")
      this.#expiresAt += performance.now() - start - (answer.reply?.durationMs ?? 0);
    this.#watchClock();
    return answer;
  }

  /** Never rejects. When the time runs out it gives neither, and `fault` says so. */
  async run<T>(work: () => T | PromiseLike<T>): Promise<{ value?: T; thrown?: { error: unknown } }> {
    this.#watchClock();
    const working = current
      .run(this, async () => work())
      .then(
        (value) => ({ value }),
        (error: unknown) => ({ thrown: { error } }),
      );
    try {
      return await unlessAborted(working, this.signal);
    } catch {
      await settlesWithin(working, GRACE_MS);
      return {};
    } finally {
      clearTimeout(this.#timer);
      // Calls that the code started and did not wait for must not reach into the next iteration.
      this.#controller.abort(OVER);
    }
  }

  #watchClock(): void {
    clearTimeout(this.#timer);
    if (this.#asking > 0 || this.signal.aborted) return;
    const leftMs = this.#expiresAt - performance.now();
    if (leftMs > 0) {
      this.#timer = setTimeout(() => this.#watchClock(), Math.min(leftMs, MAX_TIMER_MS));
      return;
    }
    const message = `It ran out of its ${this.timeoutMs} ms. Raise timeoutMs if it needs longer.`;
    this.timedOut = true;
    this.note({ cause: "timeout", message });
    this.#controller.abort(new Error(message));
  }
}

/** A signal that fires with any of these. */
export function anyOf(...signals: (AbortSignal | undefined)[]): AbortSignal {
  const given = [...new Set(signals)].filter((signal) => signal !== undefined);
  return given.length === 1 && given[0] ? given[0] : AbortSignal.any(given);
}
