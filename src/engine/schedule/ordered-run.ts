import { isLasting, type ModelAnswer } from "../../core/model.js";
import type { Budget } from "../../models/cost/budget.js";
import type { ConversationInput } from "../iteration/conversation.js";
import type { Observer } from "../observer.js";
import type { ToolLists } from "../setup/tool-lists.js";
import { FreshComparison } from "./answers.js";
import { Waste } from "./drafts.js";
import { Guesses } from "./guesses.js";
import type { Job } from "./jobs.js";
import { Pace } from "./pace.js";
import { SerialClock } from "./serial-clock.js";
import { Turns } from "./turns.js";

export interface OrderedInput extends Omit<ConversationInput, "plan" | "io" | "currentTools"> {
  settings: ConversationInput["settings"] & { update?: boolean; bail?: boolean };
  lists: ToolLists;
  /** Those that are known at the start. */
  jobs: readonly Job[];
  /** Whether every iteration begins, or ends, with a write of its own: a hook or a restart. */
  hooks: { before: boolean; after: boolean };
  budget?: Budget;
  /** How long the servers took to start. */
  startMs: number;
  observer: Observer;
}

/** What the iterations of an ordered run share: whose turn it is, and what has been learnt of the servers. */
export class OrderedRun {
  readonly turns: Turns;
  readonly clock: SerialClock;
  readonly pace: Pace;
  readonly guesses = new Guesses();
  readonly fresh = new FreshComparison();
  readonly waste = new Waste();
  readonly heldBackBy = new Set<string>();
  /** By model. Its first call goes alone: it proves the key and writes the prompt cache. */
  readonly #firstCalls = new Map<string, { done: Promise<void>; end(): void }>();
  /** With `update`, the cases whose recording has missed. */
  readonly missed = new Set<Job["plan"]>();
  /** The provider refused a call for good, so looking further ahead would only collect refusals. */
  refused = false;

  constructor(readonly input: OrderedInput) {
    this.turns = new Turns(input.toolbox, input.hooks.before || input.hooks.after, input.signal);
    this.clock = new SerialClock(input.signal, (ms) => input.observer.emit({ type: "rest", ms }));
    this.pace = new Pace(this.clock, this.guesses, this.fresh, input.signal);
  }

  /** Resolves at once for the first to ask for a model, and for the others once it has answered. */
  async firstCallOf({ plan }: Job): Promise<void> {
    const first = this.#firstCalls.get(plan.modelId);
    if (first) return first.done;
    let end = (): void => {};
    const done = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.#firstCalls.set(plan.modelId, { done, end });
  }

  /** The job has had its call, or will make none for now. */
  endFirstCall({ plan }: Job): void {
    this.#firstCalls.get(plan.modelId)?.end();
  }

  /** Takes note of a model's answer. */
  heard(job: Job, answer: ModelAnswer): ModelAnswer {
    const { reply, failure } = answer;
    if (reply && !reply.replayed) this.clock.heard(reply.durationMs);
    this.refused ||= isLasting(failure?.cause);
    this.endFirstCall(job);
    // Settling a call frees budget for others.
    if (this.input.budget) this.turns.waiters.notify();
    return answer;
  }
}
