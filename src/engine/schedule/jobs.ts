import type { Price } from "../../core/model.js";
import type { Outcome } from "../../core/outcome.js";
import { behaviourOf } from "../../suite/steps/step.js";
import type { SharedVerify } from "../iteration/state/left-over.js";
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
  sharedVerify?: SharedVerify;
}

/** Whether it asks a server for a resource or a prompt, or shows a widget. The scheduler paces only tool calls. */
export function goesPastScheduler({ plan }: Job): boolean {
  return (
    plan.scorers.needsWidgets ||
    plan.testCase.steps.some((step) => behaviourOf(step).server && !behaviourOf(step).call)
  );
}

/** Hands out a run's iterations, and hears how each ended. */
export interface JobSource {
  /** Those that are known so far, by `order`. With `auto`, it grows as each round starts. */
  readonly expected: readonly Job[];
  /** `undefined` when there are no more. It may wait for the ends of others. */
  next(): Promise<Job | undefined>;
  ended(job: Job, outcome: Outcome): void;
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
