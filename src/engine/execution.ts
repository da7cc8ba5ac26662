import { setMaxListeners } from "node:events";
import { joinedAgents } from "../core/agent.js";
import { type Cost, sumCosts } from "../core/cost.js";
import { messageOf } from "../core/errors.js";
import type { ModelFailure } from "../core/model.js";
import type { Outcome } from "../core/outcome.js";
import { secretsPassedOn } from "../core/redaction/passed-on.js";
import type { Termination } from "../core/result.js";
import { repliesOf } from "../core/transcript.js";
import { costOf, PRICES_AS_OF } from "../models/cost/prices.js";
import { caseState } from "../record/cases.js";
import { type GradingContext, gradeAttempt } from "../record/grade.js";
import type { IssueCode } from "../record/issues.js";
import {
  type Attempt,
  type Interference,
  type Interruption,
  type IterationRecord,
  keyText,
  type RunState,
} from "../record/record.js";
import { outcomeOf } from "../report/outcomes.js";
import { CustomChecks } from "./custom/checks.js";
import { ISSUE_OF_FAILURE, Issues, STOPPING } from "./issues.js";
import { attempt, liveIo } from "./iteration/attempt.js";
import { judge, judgeReplyOf, stoppedBy } from "./iteration/judging.js";
import { EndStates } from "./iteration/state/left-over.js";
import { noteDebt } from "./iteration/state/owed.js";
import { IterationLog } from "./iteration-log.js";
import type { Lane } from "./lane.js";
import { noticesOf } from "./notes.js";
import { cleanUpOwed } from "./owed-clean-up.js";
import { keyOf, schedulingOf } from "./plan/recorded-plan.js";
import { casePlanOf } from "./plan/row-plan.js";
import { planAfter } from "./plan/with-values.js";
import { ReplyLog } from "./reply-log.js";
import { type Job, workThrough } from "./schedule/jobs.js";
import { OrderedScheduler } from "./schedule/ordered.js";
import { Rounds } from "./schedule/rounds.js";
import { savingOf } from "./schedule/saving.js";
import { type Scheduler, unordered } from "./schedule/scheduler.js";
import type { Parts, RunContext } from "./setup/context.js";
import { incompleteRecording, updateFacts } from "./setup/inference.js";
import { snapshotPolicy } from "./setup/policy.js";

const OVERTAKEN: Interference = {
  code: "SERVER_STATE_LOST",
  error:
    "This iteration was started again after later ones had written, so the missed assertion proves nothing.",
};

/** Runs the iterations of a plan that has been set up, and adds each to the record. */
export class RunLoop {
  readonly log: IterationLog;
  readonly issues: Issues;
  readonly #jobs: Rounds;
  readonly #scheduler: Scheduler;
  readonly #overtaken: Set<string>;
  readonly #endStates: EndStates;
  readonly #custom: CustomChecks;
  readonly #halt = new AbortController();
  /** What the iterations cost, and all that was paid before this process took the run up. */
  #paid: Cost;
  readonly #owedFaults: string[] = [];
  /** How long the iterations took, once all have ended. */
  #ranMs = 0;
  readonly #replies: ReplyLog;

  constructor(
    private readonly context: RunContext,
    private readonly parts: Parts,
    /** By `performance.now()`, from before the set-up. */
    private readonly began: number,
  ) {
    const { plan, lane, lanes, budget, inference } = context;
    const { settings } = plan;
    const { earlier } = parts;
    const { signal } = this.#halt;
    setMaxListeners(0, signal);
    this.log = new IterationLog(context, parts.store);
    this.#replies = new ReplyLog(context, (message, job) => this.#raise("RECORDING_FAILED", message, job));
    this.#custom = new CustomChecks(plan.suite);
    this.issues = new Issues(context.redactor);
    this.issues.list.push(...(earlier?.issues ?? []));
    if (this.issues.list.some(({ code }) => STOPPING.some((each) => each === code))) this.#halt.abort();
    const countedOn = lanes.layout.isIsolated ? undefined : earlier;
    lane.state.inherit(countedOn?.written ?? []);
    this.#overtaken = new Set(countedOn?.overtaken.map(keyText));
    this.#endStates = new EndStates(earlier?.endStates);
    this.#paid = earlier?.cost ?? sumCosts([]);

    const scheduling = schedulingOf(plan, inference, lanes.layout);
    this.#jobs = new Rounds({
      ...{ context, parts, halt: this.#halt },
      caseByCase: scheduling === "concurrency",
      takeOver: (iteration) => this.log.addEarlier(iteration),
    });
    this.#scheduler =
      scheduling === "ordered"
        ? new OrderedScheduler({
            ...{
              jobs: this.#jobs.expected,
              toolbox: lane.toolbox,
              lists: lane.lists,
              settings,
              budget,
              signal,
            },
            hooks: {
              before: Boolean(settings.beforeEach || lanes.layout.restarts),
              after: Boolean(settings.afterEach),
            },
            startMs: performance.now() - began,
            observer: context.observer,
          })
        : unordered(lanes.layout.atOnce ?? 1);
  }

  get termination(): Termination {
    if (this.context.plan.settings.signal?.aborted) return "aborted";
    // To bail out at the very end cuts nothing off.
    const isWhole =
      this.#jobs.bail.at && caseState(this.log.iterations.map(({ result }) => result)) === "completed";
    return this.#halt.signal.aborted && !isWhole ? "stopped" : "completed";
  }

  async run(): Promise<void> {
    const { signal } = this.context.plan.settings;
    const halt = (): void => this.#halt.abort();
    signal?.addEventListener("abort", halt);
    if (signal?.aborted) halt();
    await this.#catchUp();
    const started = performance.now();
    await workThrough(this.#jobs, this.#scheduler.width, (job) => this.#finish(job, this.#iterate(job)));
    this.#ranMs = performance.now() - started;
    await this.#custom.close();
    signal?.removeEventListener("abort", halt);
  }

  /** Does what an earlier process left undone: its clean-up, and the judging of its last conversations. */
  async #catchUp(): Promise<void> {
    await this.#cleanUpOwed(this.context.lane);
    for (const key of this.parts.earlier?.owing ?? []) this.parts.store?.owing?.(key, false);
    await Promise.all(
      this.#jobs.unjudged.map(({ job, attempt, scoresOf }) => {
        this.#jobs.started(job);
        return this.#finish(job, this.#grade(job, attempt, scoresOf));
      }),
    );
  }

  async #cleanUpOwed(lane: Lane): Promise<void> {
    this.#owedFaults.push(...(await cleanUpOwed(this.context, this.parts.earlier, lane, this.issues)));
  }

  async #finish(job: Job, work: Promise<IterationRecord>): Promise<Outcome> {
    const iteration = await work.catch((error: unknown) => {
      this.#raise("INTERNAL_ERROR", messageOf(error), job);
      return this.log.addUnstarted(job, "cancelled");
    });
    this.#jobs.graded(job, iteration);
    return outcomeOf(iteration.result);
  }

  /** The run's state now. What has happened to the servers joins its issues here. */
  state(): RunState {
    const { plan, lanes, redactor, inference, budget, unpriced, agentFacts } = this.context;
    const runNotices = noticesOf(this.context, this.#scheduler.facts);
    for (const { code, message } of runNotices) if (code) this.issues.add(code, message);
    const warnings = [
      ...(this.parts.earlier?.warnings ?? []),
      ...runNotices.flatMap(({ code, message }) => (code ? [] : redactor.text(message))),
      ...this.#owedFaults,
      ...incompleteRecording(this.#replies.unrecorded, plan.settings),
    ];
    const discarded = sumCosts(
      this.#scheduler.facts.discarded.map(({ job, reply }) => costOf([reply], job.price)),
    );
    const { toolPolicy } = plan.suite.defaults;
    const isUndeclared = this.#scheduler instanceof OrderedScheduler && !lanes.layout.isIsolated;
    // Running side by side is no advice for a server that limits its pace.
    const mayGain = isUndeclared && !this.#scheduler.facts.mayLimitPace;
    const savingMs = mayGain && this.#ranMs > 0 && savingOf(plan.cases, this.log.iterations, this.#ranMs);
    return {
      durationMs: Math.round(performance.now() - this.began + (this.parts.earlier?.durationMs ?? 0)),
      issues: [...this.issues.list],
      warnings: [...new Set(warnings)],
      // The replies of an earlier process may have come from either.
      ...(inference === "partlyReplayed" && !this.parts.earlier
        ? updateFacts(this.#replies.counts)
        : { inference }),
      cost: {
        ...sumCosts([this.#paid, discarded]),
        pricesAsOf: PRICES_AS_OF,
        ...(budget && { budgetUsd: budget.limitUsd }),
        ...(unpriced.calls > 0 && { unpricedCalls: unpriced.calls }),
      },
      ...(agentFacts && { agents: joinedAgents(this.parts.earlier?.agents ?? [], agentFacts()) }),
      bailedAt: this.#jobs.bail.at,
      discarded,
      heldBackBy: [...this.#scheduler.facts.heldBackBy].sort(),
      ...(savingMs && { savingMs }),
      tools: lanes.offered,
      policy: toolPolicy && snapshotPolicy(toolPolicy, lanes.listed.catalog),
    };
  }

  #unstarted(job: Job): IterationRecord {
    this.#replies.unrecorded++;
    return this.log.addUnstarted(job, this.termination === "aborted" ? "cancelled" : "skipped");
  }

  #laneless(job: Job, interruption: Interruption): Promise<IterationRecord> {
    this.#jobs.started(job);
    return this.#grade(job, { entries: [], elapsedMs: 0, interruption, earlyEnd: { step: 0 } });
  }

  async #iterate(job: Job): Promise<IterationRecord> {
    const { context } = this;
    const { store, beforeWrite } = this.parts;
    const { signal } = this.#halt;
    if (signal.aborted) return this.#unstarted(job);
    const { lane, refused } = await context.lanes.take(signal);
    if (refused) return signal.aborted ? this.#unstarted(job) : this.#laneless(job, refused);
    if (lane !== context.lane && !lane.isUsed) await this.#cleanUpOwed(lane);

    const key = keyOf(job);
    const real = liveIo(
      context,
      job,
      signal,
      async (server) => {
        store?.writing?.(server);
        await beforeWrite?.(key, server);
      },
      this.parts.mayTearDown,
    );
    const turn = await this.#scheduler.take(job, real);
    let made: Attempt;
    try {
      if (signal.aborted) return this.#unstarted(job);
      this.#jobs.started(job);
      const debt = noteDebt(context, job, lane, store);
      made = await attempt(context, job, turn, signal, lane, debt?.onSaved);
      debt?.settle();
      this.#endStates.add(job.plan, made, made.tools ?? lane.tools);
      this.#paid = sumCosts([this.#paid, costOf(repliesOf(made.entries), job.price)]);
      // Before the turn passes on, so that the next iteration sends nothing after a stop.
      const { modelFailure, unanswered, error = "" } = made.interruption ?? {};
      this.#modelFailed(modelFailure, error, job);
      if (unanswered) this.#raise("CALL_UNANSWERED", error, job);
    } finally {
      turn.release();
      context.lanes.give(lane);
    }

    const firstCall = made.entries.findIndex((entry) => "outcome" in entry);
    if (firstCall >= 0 && this.#overtaken.size > 0 && this.#overtaken.has(keyText(key)))
      made.interference = { ...OVERTAKEN, from: firstCall };
    made.interference ??= await turn.interference?.(made.entries);
    return this.#grade(job, made);
  }

  async #grade(job: Job, made: Attempt, scoresOf?: GradingContext["scoresOf"]): Promise<IterationRecord> {
    const { context } = this;
    const { redactor, lane, judges, observer } = context;
    const { signal } = this.#halt;
    const plan = planAfter(job.plan, made.entries);
    redactor.add(secretsPassedOn(made.entries, plan.saved));
    const judgement = made.interruption
      ? undefined
      : await judge(context, { ...job, plan }, made.entries, signal);
    this.#modelFailed(judgement?.failure?.cause, judgement?.failure?.message ?? "", job);
    const grades = gradeAttempt(made, {
      ...(await this.#custom.run(plan.scorers, made, signal)),
      scorers: plan.scorers,
      scoresOf,
      tools: lane.tools,
      redactor,
      judge: judgement && { score: judgement.score, stopped: stoppedBy(judgement) },
    });
    const { outcome, setAside, result } = grades;
    if (setAside) this.#raise(setAside.code, setAside.error, job);
    // Said at once, so that the user need not pay for the rest of a run that will have no verdict.
    if (made.interruption?.withheld && outcome === "unmeasured" && result.error)
      observer.emit({ type: "notice", message: result.error });
    if (outcome === "passed") this.parts.onPassed?.(casePlanOf(job.plan), made.entries);
    // A stored attempt is redacted, and its replies were saved when it was made.
    await this.#replies.add(job, made, grades, judgement, scoresOf === undefined);

    const judgePrice = job.plan.judge && judges.get(job.plan.judge.settings.model)?.price;
    const judging = costOf(repliesOf(judgement?.entries ?? []), judgePrice);
    this.#paid = sumCosts([this.#paid, judging]);
    const cost = sumCosts([costOf(repliesOf(made.entries), job.price), judging]);
    // An agent may have spent something before it failed, and before any reply of its model showed.
    if (job.plan.agent && made.entries.some(({ kind }) => kind === "prompt")) cost.usd = null;
    return this.log.add(job, made, grades, cost, judgement && judgeReplyOf(judgement));
  }

  #modelFailed(cause: ModelFailure["cause"] | undefined, message: string, job: Job): void {
    const code = cause && ISSUE_OF_FAILURE[cause];
    if (code) this.#raise(code, message, job);
    if (cause === "replayMiss") this.#jobs.missedInReplay(job);
  }

  #raise(code: IssueCode, message: string, { plan, iterationNumber }: Job): void {
    this.issues.add(code, message, { caseId: plan.testCase.id, iterationNumber });
    if (STOPPING.includes(code)) this.#halt.abort();
  }
}
