import type { Price } from "../../core/model.js";
import type { Outcome } from "../../core/outcome.js";
import type { CasePlan } from "../plan/case-plan.js";

/** One iteration of one case. */
export interface Job {
  /** Its place in a one-at-a-time run, from 0. */
  order: number;
  /** In a case with rows, the row's own: `casePlanOf` gives the case's. */
  plan: CasePlan;
  /** Counted through all the rows of a case: see `iterationNumberOf`. */
  iterationNumber: number;
  price?: Price;
}

/** Hands out a run's iterations, and hears how each ended. */
export interface JobSource {
  /** Those that it expects to hand out. */
  readonly expected: readonly Job[];
  /** `undefined` when there are no more. It may wait for the ends of others. */
  next(): Promise<Job | undefined>;
  ended(job: Job, outcome: Outcome): void;
}

/** A fixed list, in order. With `caseByCase`, a case starts only once the one before it has ended. */
export class ListedJobs implements JobSource {
  #next = 0;
  #running = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(
    readonly expected: readonly Job[],
    private readonly caseByCase: boolean,
  ) {}

  async next(): Promise<Job | undefined> {
    const startsCase = (): boolean => this.expected[this.#next]?.plan !== this.expected[this.#next - 1]?.plan;
    while (this.caseByCase && this.#running > 0 && startsCase())
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    const job = this.expected[this.#next];
    if (!job) return undefined;
    this.#next++;
    this.#running++;
    return job;
  }

  ended(): void {
    if (--this.#running === 0) for (const wake of this.#waiting.splice(0)) wake();
  }
}

/** Works through a source's jobs, `width` at a time. */
export async function workThrough(
  source: JobSource,
  width: number,
  work: (job: Job) => Promise<Outcome>,
): Promise<void> {
  const worker = async (): Promise<void> => {
    for (let job = await source.next(); job; job = await source.next()) source.ended(job, await work(job));
  };
  await Promise.all(Array.from({ length: width }, worker));
}
