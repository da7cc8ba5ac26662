import type { IterationResult } from "../../core/case-result.js";
import { numbersByCase, withoutGaps } from "../../record/cases.js";
import { type IterationRecord, keyText } from "../../record/record.js";
import { outcomeOf } from "../../report/outcomes.js";
import { isMostlyLost } from "../../verdict/sequential.js";
import { type Settlement, settleCase } from "../../verdict/settle.js";
import { Bail } from "../bail.js";
import { sharedVerifies } from "../iteration/state/left-over.js";
import { type CasePlan, columnIdOf } from "../plan/case-plan.js";
import { keyOf } from "../plan/recorded-plan.js";
import { casePlanOf, planOfIteration, rowCountOf, rowPlansOf } from "../plan/row-plan.js";
import { CaseProgress } from "../progress.js";
import type { EarlierWork, Parts, RunContext } from "../setup/context.js";
import type { Job, JobSource } from "./jobs.js";

type Unjudged = NonNullable<EarlierWork["unjudged"]>[number];

interface CaseRounds {
  plan: CasePlan;
  progress: CaseProgress;
  results: IterationResult[];
  /** The numbers of its next round. */
  next: number[];
  /** Of its current round, how many have not ended. */
  open: number;
  /** The numbers that an earlier process ran, and that no round has come to yet. */
  stored: Set<number>;
  /** A replay lacked one of its iterations, and so would lack those that replace it. */
  isClosed?: boolean;
}

export interface RoundsInput {
  context: Pick<RunContext, "plan" | "agents" | "observer">;
  parts: Pick<Parts, "earlier" | "store">;
  /** A case starts only once the one before it has ended. */
  caseByCase: boolean;
  /** Stops the run. It is aborted here too, to bail out. */
  halt: AbortController;
  /** Gets each iteration that is finished already. */
  takeOver(iteration: IterationRecord): void;
}

/**
 * A run's iterations, in rounds. The first holds what each case needs in any event, in file order. Each later one
 * holds what the unsettled cases need next, and starts when the one before has ended. So the order of the jobs
 * follows from their results alone, and none is run in vain.
 */
export class Rounds implements JobSource {
  readonly expected: Job[] = [];
  /** Conversations of an earlier process that only lack their judge. They are not handed out. */
  readonly unjudged: (Unjudged & { job: Job })[] = [];
  readonly bail: Bail;
  readonly #cases = new Map<CasePlan, CaseRounds>();
  readonly #finished: Map<string, IterationRecord>;
  readonly #waiting: (() => void)[] = [];
  readonly #sharedVerifyOf: ReturnType<typeof sharedVerifies>;
  #round = { measured: 0, unmeasured: 0 };
  #handedOut = 0;
  #running = 0;
  #isOver = false;

  constructor(private readonly input: RoundsInput) {
    const { plan, observer } = input.context;
    const { iterations = [], unjudged = [] } = input.parts.earlier ?? {};
    this.#sharedVerifyOf = sharedVerifies(plan);
    this.bail = new Bail(plan.suite.defaults);
    this.#finished = new Map(iterations.map((each) => [keyText(each.key), each]));
    const stored = numbersByCase([...iterations, ...unjudged]);
    for (const [index, each] of plan.cases.entries()) {
      const id = keyText({ caseId: each.testCase.id, variant: columnIdOf(each), number: 0 });
      this.#cases.set(each, {
        plan: each,
        progress: new CaseProgress(each, { index, total: plan.cases.length }, observer),
        results: [],
        next: Array.from({ length: each.iterations * rowCountOf(each) }, (_, at) => at + 1),
        open: 0,
        stored: stored.get(id) ?? new Set(),
      });
    }
    for (const each of iterations) input.takeOver(each);
    for (const waiting of unjudged) {
      const { caseId, variant, number } = waiting.key;
      const own = plan.cases.find((each) => each.testCase.id === caseId && columnIdOf(each) === variant);
      if (own) this.unjudged.push({ ...waiting, job: this.#job(own, number) });
    }
    this.#list();
  }

  async next(): Promise<Job | undefined> {
    for (;;) {
      const [job, last] = [this.expected[this.#handedOut], this.expected[this.#handedOut - 1]];
      const startsCase = job && last && casePlanOf(job.plan) !== casePlanOf(last.plan);
      if (job && !(this.input.caseByCase && startsCase && this.#running > 0)) {
        this.#handedOut++;
        this.#running++;
        return job;
      }
      if (this.#isOver) return undefined;
      if (this.#running > 0) await new Promise<void>((resolve) => this.#waiting.push(resolve));
      else this.#startRound();
    }
  }

  ended(): void {
    if (--this.#running === 0) for (const wake of this.#waiting.splice(0)) wake();
  }

  started({ plan }: Job): void {
    this.#cases.get(casePlanOf(plan))?.progress.start();
  }

  /** Hears a job's result, before `ended`. */
  graded({ plan }: Job, iteration: IterationRecord): void {
    const own = this.#cases.get(casePlanOf(plan));
    if (!own) return;
    // One that was only judged, and whose round is yet to come, is taken over with that round.
    if (own.stored.has(iteration.key.number)) this.#finished.set(keyText(iteration.key), iteration);
    else this.#count(own, iteration.result, this.input.context.plan.settings.bail === true);
  }

  missedInReplay({ plan }: Job): void {
    const own = this.#cases.get(casePlanOf(plan));
    if (own) own.isClosed = true;
  }

  #job(casePlan: CasePlan, iterationNumber: number): Job {
    const price = this.input.context.agents.get(casePlan.modelId)?.price;
    const plan = planOfIteration(casePlan, iterationNumber);
    const sharedVerify = this.#sharedVerifyOf(plan, iterationNumber);
    return { order: this.expected.length, plan, iterationNumber, price, sharedVerify };
  }

  #startRound(): void {
    const { measured, unmeasured } = this.#round;
    const unsettled = [...this.#cases.values()].filter(({ next }) => next.length > 0);
    const isDown = measured === 0 && isMostlyLost(unmeasured, measured);
    this.#isOver = unsettled.length === 0 || isDown || this.input.halt.signal.aborted;
    if (this.#isOver) {
      for (const { progress } of unsettled) progress.finish(isDown ? undefined : "interrupted");
      return;
    }
    const from = this.expected.length;
    this.#list();
    this.input.parts.store?.expect?.(this.expected.slice(from).map(keyOf));
  }

  /** Adds every case's next round to `expected`, but for what an earlier process has done. */
  #list(): void {
    this.#round = { measured: 0, unmeasured: 0 };
    for (const own of this.#cases.values()) {
      const { plan, next, stored, progress } = own;
      own.next = [];
      own.open = next.length;
      progress.expect(next.length);
      for (const number of next) {
        const job = this.#job(plan, number);
        if (!stored.delete(number)) this.expected.push(job);
        else {
          const done = this.#finished.get(keyText(keyOf(job)));
          progress.start();
          if (done) this.#count(own, done.result, false);
        }
      }
    }
  }

  #count(own: CaseRounds, result: IterationResult, bails: boolean): void {
    const { plan, results, progress } = own;
    const { halt } = this.input;
    results.push(result);
    progress.end(result);
    this.#round[outcomeOf(result) === "unmeasured" ? "unmeasured" : "measured"]++;
    const endsRound = --own.open === 0;
    const mayBail = bails && !halt.signal.aborted;
    const settlement = endsRound && (plan.auto || mayBail) ? this.#settle(own) : undefined;
    if (mayBail && this.bail.ended(plan, result, settlement)) halt.abort();
    if (!endsRound) return;
    own.next = own.isClosed ? [] : (settlement?.next ?? []);
    // What was paid for counts, also where a loss that is now measured settles the case sooner.
    if (own.next.length === 0 && own.stored.size > 0) {
      const done = new Set(results.map(({ iterationNumber }) => iterationNumber));
      own.next = withoutGaps(own.stored, rowCountOf(plan)).filter((number) => !done.has(number));
    }
    if (own.next.length === 0) progress.finish();
  }

  #settle({ plan, results }: CaseRounds): Settlement {
    const { testCase, auto, forbiddenWriteFails, scorers } = plan;
    const soFar = {
      ...{ auto, forbiddenWriteFails, passThreshold: testCase.passThreshold },
      expectedTools: scorers.expectedTools,
      rows: testCase.rows && rowPlansOf(plan).map((row) => row.scorers),
      iterations: results.sort((a, b) => a.iterationNumber - b.iterationNumber),
    };
    return settleCase(soFar, this.input.context.plan.suite.defaults);
  }
}
