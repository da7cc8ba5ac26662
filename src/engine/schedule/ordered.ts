import { Conversation, type ConversationIo } from "../iteration/conversation.js";
import type { Toolbox } from "../setup/toolbox.js";
import { Confirmation } from "./confirmation.js";
import type { EarlyWork } from "./drafts.js";
import { goesPastScheduler, type Job } from "./jobs.js";
import { LookAhead } from "./look-ahead.js";
import { type OrderedInput, OrderedRun } from "./ordered-run.js";
import { Rehearsal } from "./rehearsal.js";
import type { ScheduledTurn, Scheduler } from "./scheduler.js";
import { LOOK_AHEAD } from "./turns.js";

/**
 * The results of a one-at-a-time run, with the waiting for the model overlapped. Each iteration runs its conversation
 * twice: ahead of its turn on guessed results, where it leaves drafts of the model's replies, and in its turn, where
 * every call is sent and the drafts that fit save the wait. Only the second is graded.
 */
export class OrderedScheduler implements Scheduler {
  readonly width: number;
  readonly #run: OrderedRun;
  readonly #rehearsal?: Rehearsal;

  constructor(input: OrderedInput) {
    this.#run = new OrderedRun(input);
    this.#rehearsal = Rehearsal.of(this.#run);
    if (!this.#rehearsal) this.#run.turns.open();
    // An iteration whose answer is in doubt keeps its place while later ones settle that.
    this.width = Math.max(this.#rehearsal?.width ?? 0, LOOK_AHEAD) + LOOK_AHEAD + 1;
  }

  get facts(): Scheduler["facts"] {
    const { waste, heldBackBy, pace } = this.#run;
    const { limit, lostInHurry } = pace;
    const rehearsalIncidents = this.#rehearsal?.incidents ?? new Map();
    return {
      discarded: waste.discarded,
      heldBackBy,
      limitedBy: limit?.server,
      lostInHurry,
      mayLimitPace: pace.isWary,
      rehearsalIncidents,
    };
  }

  async take(job: Job, real: ConversationIo): Promise<ScheduledTurn> {
    const run = this.#run;
    const { turns, pace } = run;
    turns.join(job);
    if (job.plan.hasPrompt) run.waste.sure++;
    const isUnpaced = goesPastScheduler(job);
    const looksAhead = !isUnpaced && (job.plan.hasPrompt || this.#rehearsal?.has(job));
    const ahead = looksAhead ? await this.#lookAhead(job, real) : { drafts: [], assumed: [], isWhole: false };
    await turns.until(job);
    // With no drafts and after a rest, all that it sends goes as it would one at a time.
    if (isUnpaced) await pace.rest();
    const confirmation = new Confirmation(run, job, real, ahead);
    return {
      io: confirmation,
      write: (work) => confirmation.write(work),
      interference: (entries) => confirmation.interference(entries),
      release: () => {
        confirmation.end();
        if (job.plan.hasPrompt) run.endFirstCall(job);
        turns.pass();
        pace.doubts.endTurn(turns.isIdle);
      },
    };
  }

  async #lookAhead(job: Job, real: ConversationIo): Promise<EarlyWork> {
    const run = this.#run;
    const rehearsal = this.#rehearsal;
    const { toolbox, lists, settings, signal } = run.input;
    await rehearsal?.enter(job);
    if (!rehearsal?.has(job)) await run.turns.until(job, () => !rehearsal?.isOn);
    const io = new LookAhead(run, job, real, rehearsal);
    if (run.turns.isDue(job)) {
      // It takes the first call if no one has yet, and never waits for another's.
      if (job.plan.hasPrompt) void run.firstCallOf(job);
      return io;
    }
    // Only the iteration with the turn asks the servers: one of them may be restarting.
    const currentTools = async (): Promise<Toolbox> => lists.latest;
    try {
      const { plan, sharedVerify } = job;
      const early = new Conversation({ plan, sharedVerify, toolbox, currentTools, settings, signal, io });
      await early.run();
      io.isWhole = !early.interruption && !job.plan.stateSteps;
    } finally {
      rehearsal?.leave(job);
    }
    return io;
  }
}
