import { isReadOnly } from "../../core/tools.js";
import { directCallsOf } from "../../suite/case-steps.js";
import type { Toolbox } from "../setup/toolbox.js";
import type { Job } from "./jobs.js";
import { Waiters } from "./waiters.js";

/** Iterations that look ahead at once, the one with the turn included. */
export const LOOK_AHEAD = 128;

/** Whose turn it is, who is near enough to look ahead, and who is going to write. */
export class Turns {
  readonly waiters = new Waiters();
  /** No one has the turn during a rehearsal. */
  isOpen = false;
  #turn = 0;
  #nextWriter = Number.POSITIVE_INFINITY;
  readonly #waiting = new Map<number, { writes: boolean; keys: string[]; wake?: () => void }>();
  readonly #writing: Set<string>;

  constructor(
    toolbox: Toolbox,
    /** Every iteration writes, through a hook or a restart. */
    private readonly isHooked: boolean,
    private readonly signal: AbortSignal,
  ) {
    const writing = toolbox.catalog.filter((tool) => !isReadOnly(tool));
    this.#writing = new Set(writing.map(({ name }) => name));
    const wakeAll = (): void => {
      for (const { wake } of this.#waiting.values()) wake?.();
      this.waiters.notify();
    };
    signal.addEventListener("abort", wakeAll, { once: true });
  }

  get isIdle(): boolean {
    return !this.#waiting.has(this.#turn) || this.signal.aborted;
  }

  /** Whether the suite has the job write. Its model may write unasked as well. */
  isWriter({ plan }: Job): boolean {
    const tools = [
      ...plan.scorers.expectedTools,
      ...directCallsOf(plan.testCase).map(({ toolName }) => toolName),
    ];
    const sendsWrites =
      (plan.testCase.execute ?? true) === true && tools.some((name) => this.#writing.has(name));
    return this.isHooked || plan.stateSteps !== undefined || sendsWrites;
  }

  join(job: Job): void {
    this.#waiting.set(job.order, { writes: false, keys: [] });
    if (this.isWriter(job)) this.#willWrite(job);
  }

  /** Looking ahead, the job has come to this call. */
  willCall(job: Job, key: string, isWrite: boolean): void {
    this.#waiting.get(job.order)?.keys.push(key);
    if (isWrite) this.#willWrite(job);
    if (job.order === this.#turn + 1) this.waiters.notify();
  }

  #willWrite({ order }: Job): void {
    const waiting = this.#waiting.get(order);
    if (waiting) waiting.writes = true;
    this.#nextWriter = Math.min(this.#nextWriter, order);
  }

  /** Whether a write is likely between now and the job's turn. */
  hasWriterBefore({ order }: Job): boolean {
    return this.#nextWriter < order;
  }

  /** Whether the next job makes this call too, as far as is known by the time `until`. */
  async willRepeat({ order }: Job, key: string, until: number): Promise<boolean> {
    const keys = this.#waiting.get(order + 1)?.keys;
    if (!keys || keys.includes(key) || until <= performance.now()) return keys?.includes(key) === true;
    let isLate = false;
    const timer = setTimeout(
      () => {
        isLate = true;
        this.waiters.notify();
      },
      Math.max(0, until - performance.now()),
    );
    await this.waiters.until(order, () => isLate || keys.includes(key) || this.signal.aborted);
    clearTimeout(timer);
    return keys.includes(key);
  }

  /** The job has the turn, or there will be no more turns. */
  isDue({ order }: Job): boolean {
    return (this.isOpen && order === this.#turn) || this.signal.aborted;
  }

  isNear({ order }: Job): boolean {
    return order < this.#turn + LOOK_AHEAD || this.signal.aborted;
  }

  /** Waits until the job is due, or until it is near and `ready` holds. */
  async until(job: Job, ready?: () => boolean): Promise<void> {
    const waiting = this.#waiting.get(job.order);
    while (waiting && !(ready ? this.isNear(job) : this.isDue(job)))
      await new Promise<void>((wake) => {
        waiting.wake = wake;
      });
    if (ready) await this.waiters.until(job.order, () => this.isDue(job) || ready());
  }

  open(): void {
    this.isOpen = true;
    this.#waiting.get(this.#turn)?.wake?.();
    this.waiters.notify();
  }

  pass(): void {
    this.#waiting.delete(this.#turn++);
    if (this.#nextWriter < this.#turn) {
      let order = this.#turn;
      while (this.#waiting.get(order)?.writes === false) order++;
      this.#nextWriter = this.#waiting.has(order) ? order : Number.POSITIVE_INFINITY;
    }
    this.#waiting.get(this.#turn)?.wake?.();
    this.#waiting.get(this.#turn + LOOK_AHEAD - 1)?.wake?.();
    this.waiters.notify();
  }
}
