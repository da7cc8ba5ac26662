import { type Cost, sumCosts } from "../core/cost.js";
import { REDACTED_ALREADY, redactedAttempt, TranscriptAllowance } from "../record/allowance.js";
import { type Grades, iterationResult, unstartedResult } from "../record/grade.js";
import type { Attempt, IterationRecord, RunStore, WholeIteration } from "../record/record.js";
import { frameFinder, keyOf } from "./plan/recorded-plan.js";
import type { Job } from "./schedule/jobs.js";
import type { RunContext } from "./setup/context.js";

/** A run's iterations as they end. The store gets each whole, and memory keeps what a report shows of it. */
export class IterationLog {
  readonly iterations: IterationRecord[] = [];
  readonly #allowance = new TranscriptAllowance();
  readonly #framesOf: ReturnType<typeof frameFinder>;

  constructor(
    private readonly context: Pick<RunContext, "plan" | "redactor">,
    private readonly store: RunStore | undefined,
  ) {
    this.#framesOf = frameFinder(context.plan, context.redactor);
  }

  /** `attempt` is not redacted yet. */
  add(
    job: Pick<Job, "plan" | "iterationNumber">,
    attempt: Attempt,
    grades: Grades,
    cost: Cost,
    judgeReply?: string,
  ): IterationRecord {
    const key = keyOf(job);
    const { redactor } = this.context;
    // Without a store, only what is shown need be redacted.
    const whole = this.store && redactedAttempt(attempt, redactor);
    const transcript = this.#allowance.show(
      key,
      grades.outcome,
      (whole ?? attempt).entries,
      whole ? REDACTED_ALREADY : redactor,
    );
    const result = iterationResult(key, grades, attempt, transcript);
    return this.#keep({
      key,
      result,
      cost,
      frames: this.#framesOf(result.scores),
      attempt: whole,
      judge: whole && judgeReply && redactor.text(judgeReply),
    });
  }

  addUnstarted(job: Job, status: "cancelled" | "skipped"): IterationRecord {
    const result = unstartedResult(job.iterationNumber, status, job.plan.scorers);
    const key = keyOf(job);
    return this.#keep({ key, result: { ...result, ...(key.row && { row: key.row }) }, cost: sumCosts([]) });
  }

  /** One that the store has already. */
  addEarlier(iteration: IterationRecord): void {
    this.iterations.push({ ...iteration, frames: this.#framesOf(iteration.result.scores) });
  }

  #keep(iteration: WholeIteration): IterationRecord {
    const { attempt: _whole, judge: _reply, ...shown } = iteration;
    this.iterations.push(shown);
    this.store?.add(iteration);
    return shown;
  }
}
