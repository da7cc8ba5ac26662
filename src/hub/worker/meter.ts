import { setTimeout as sleep } from "node:timers/promises";
import { type Cost, sumCosts } from "../../core/cost.js";
import { groupBy } from "../../core/lists.js";
import {
  CALL_CANCELLED,
  type Model,
  type ModelAnswer,
  type ModelFailure,
  type ModelRequest,
  type Price,
} from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";
import { unlessAborted } from "../../core/waiting.js";
import { costOf } from "../../models/cost/prices.js";
import { isReported, WorstCase } from "../../models/cost/worst-case.js";
import type { Db } from "../db/database.js";
import { ApiError } from "../http/errors.js";
import { admit, billingOf, chargeFor } from "../inference/admission.js";
import { hasBudget } from "../store/budgets.js";
import type { RunRow } from "../store/runs.js";
import { recordUsage, releaseHolds, type Spender } from "../store/usage.js";

/** How much longer than its call's time limit a hold lasts, before it counts as spent. */
const HOLD_MARGIN_MS = 60_000;
const RETRY_MS = 100;

/**
 * Counts the model calls of one claim, discarded ones too. Under a budget each is booked before it is sent, like
 * a leased call. Without one, no call waits for the database.
 */
export class Meter {
  readonly #calls: { model: string; cost: Cost; hold?: number }[] = [];
  #budgeted = false;
  #booking: Promise<unknown> = Promise.resolve();

  /** `total` starts at what the run cost under earlier claims. `settle` is to call `record` soon. */
  constructor(
    private readonly db: Db,
    private readonly run: RunRow,
    public total: Cost,
    private readonly settle: () => void,
  ) {}

  watch(model: Model, modelId: string, price: Price | undefined, setup: ModelSetup): Model {
    const worstCase = price && new WorstCase(setup, price);
    const counted = async (request: ModelRequest): Promise<{ answer: ModelAnswer; cost: Cost }> => {
      const answer = await model.ask(request);
      const { reply } = answer;
      const cost = costOf(reply ? [reply] : [], price);
      this.total = sumCosts([this.total, cost]);
      if (isReported(reply?.usage)) worstCase?.learn(reply.usage);
      return { answer, cost };
    };
    const askFreely = async (request: ModelRequest): Promise<ModelAnswer> => {
      const { answer, cost } = await counted(request);
      if (answer.reply) this.#calls.push({ model: modelId, cost });
      return answer;
    };
    const askBooked = async (request: ModelRequest): Promise<ModelAnswer> => {
      const worst = worstCase?.of(request.entries)() ?? null;
      const hold = await this.#book(modelId, worst, request);
      if (typeof hold === "object") return { failure: hold };
      const { answer } = await counted({ ...request, maxOutputTokens: setup.maxOutputTokens });
      this.#calls.push({ model: modelId, cost: chargeFor(billingOf(answer), price, worst), hold });
      this.settle();
      return answer;
    };
    return {
      ask: (request) => (this.#budgeted ? askBooked(request) : askFreely(request)),
      get warnings(): ReadonlySet<string> {
        return model.warnings;
      },
    };
  }

  /** Records the calls after the first `from`, and returns how many are then recorded. */
  async record(db: Db, from: number): Promise<number> {
    const calls = this.#calls.slice(from);
    for (const group of groupBy(calls, ({ model }) => model))
      await recordUsage(db, this.#spender(group[0].model), sumCosts(group.map(({ cost }) => cost)));
    await releaseHolds(
      db,
      calls.flatMap(({ hold }) => hold ?? []),
    );
    return from + calls.length;
  }

  async readBudget(db: Db): Promise<void> {
    this.#budgeted = await hasBudget(db, this.run.projectId);
  }

  #spender(model: string): Spender {
    const { id: sourceId, projectId, createdBy: userId } = this.run;
    return { projectId, userId, source: "run", sourceId, model };
  }

  /** The call's hold, or why it has none. Calls queue, so that only one at a time asks the database. */
  #book(
    model: string,
    worst: number | null,
    { signal, timeoutMs }: ModelRequest,
  ): Promise<number | ModelFailure> {
    const book = async (): Promise<number | ModelFailure> => {
      while (!signal.aborted) {
        try {
          const hold = await admit(this.db, this.#spender(model), worst, timeoutMs + HOLD_MARGIN_MS);
          if (!signal.aborted) return hold;
          await releaseHolds(this.db, [hold]);
        } catch (error) {
          if (error instanceof ApiError && error.code === "FORBIDDEN")
            return { cause: "billing", message: error.message };
          // Other calls are under way, or the database is away. The run ends if its claim does.
          await sleep(RETRY_MS);
        }
      }
      return CALL_CANCELLED;
    };
    const booked = this.#booking.then(book);
    this.#booking = booked;
    return unlessAborted(booked, signal).catch(() => CALL_CANCELLED);
  }
}
