import type { Audience } from "../../core/errors.js";
import {
  CALL_CANCELLED,
  type Model,
  type ModelAnswer,
  type ModelFailure,
  type ModelRequest,
  type Price,
} from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";
import { advised, type Fix } from "../../options/advice.js";
import { onAbort } from "../abort.js";
import { usdOf } from "./prices.js";
import { isReported, WorstCase } from "./worst-case.js";

type Admission =
  { reservedUsd: number; maxOutputTokens: number; failure?: undefined } | { failure: ModelFailure };

interface Waiter {
  priority: number;
  maxOutputTokens: number;
  worstUsd: (maxOutputTokens: number) => number;
  answer: (admission: Admission) => void;
}

/** The last calls of a budget ask for shorter replies, down to this, rather than leave the rest unused. */
const LEAST_OUTPUT_TOKENS = 1024;

const CANCELLED: Admission = { failure: CALL_CANCELLED };

function dollars(usd: number): string {
  return `$${usd.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 6 })}`;
}

/** A spending limit shared by any number of models. A call is sent only if its worst case fits. */
export class Budget {
  readonly limitUsd: number;
  #spent = 0;
  #reserved = 0;
  #inFlight = 0;
  /** By priority, then arrival. */
  readonly #waiting: Waiter[] = [];

  constructor(
    limitUsd: number,
    private readonly audience: Audience = "command",
  ) {
    this.limitUsd = limitUsd;
  }

  /** Calls whose real price is unknown count at their worst case. */
  get spentUsd(): number {
    return this.#spent;
  }

  get pastHalf(): boolean {
    return this.#spent + this.#reserved >= this.limitUsd / 2;
  }

  guard(model: Model, setup: ModelSetup, price: Price): Model {
    const worstCase = new WorstCase(setup, price);
    const ask = async (request: ModelRequest): Promise<ModelAnswer> => {
      const admission = await this.#reserve(request, setup, worstCase.of(request.entries));
      if (admission.failure) return admission;
      const { maxOutputTokens } = admission;
      let paid = admission.reservedUsd;
      try {
        const answer = await model.ask({
          ...request,
          maxOutputTokens,
          mayPayAgain: () => this.#spend(admission.reservedUsd),
        });
        const usage = answer.reply?.usage;
        if (isReported(usage)) {
          paid = usdOf(usage, price) ?? paid;
          worstCase.learn(usage);
        } else if (answer.failure && !answer.failure.maybeBilled) paid = 0;
        if (answer.reply?.finish !== "truncated" || maxOutputTokens === setup.maxOutputTokens) return answer;
        return { reply: { ...answer.reply, finish: "budget" } };
      } finally {
        this.#settle(admission.reservedUsd, paid);
      }
    };
    return {
      ask,
      get warnings(): ReadonlySet<string> {
        return model.warnings;
      },
    };
  }

  #reserve(
    { priority, signal }: ModelRequest,
    { maxOutputTokens }: ModelSetup,
    worstUsd: Waiter["worstUsd"],
  ): Promise<Admission> {
    if (signal.aborted) return Promise.resolve(CANCELLED);
    return new Promise((resolve) => {
      const answer = (admission: Admission): void => {
        stopListening();
        this.#waiting.splice(this.#waiting.indexOf(waiter), 1);
        resolve(admission);
      };
      const stopListening = onAbort(signal, () => {
        answer(CANCELLED);
        // One abort cancels many waiters: let the others hear it before any is admitted.
        queueMicrotask(() => this.#admit());
      });
      const waiter: Waiter = { priority, maxOutputTokens, worstUsd, answer };
      this.#waiting.splice(this.#waiting.findLastIndex((other) => other.priority <= priority) + 1, 0, waiter);
      this.#admit();
    });
  }

  #fits(usd: number): boolean {
    return this.#spent + this.#reserved + usd <= this.limitUsd;
  }

  #spend(usd: number): boolean {
    const fits = this.#fits(usd);
    if (fits) this.#spent += usd;
    return fits;
  }

  #settle(reserved: number, paid: number): void {
    this.#spent += paid;
    this.#inFlight -= 1;
    this.#reserved = this.#inFlight === 0 ? 0 : this.#reserved - reserved;
    this.#admit();
  }

  /** Strictly in order, so that cheap later calls cannot use up what an earlier one waits for. */
  #admit(): void {
    for (let next = this.#waiting[0]; next; next = this.#waiting[0]) {
      let { maxOutputTokens } = next;
      while (
        this.#inFlight === 0 &&
        maxOutputTokens > LEAST_OUTPUT_TOKENS &&
        !this.#fits(next.worstUsd(maxOutputTokens))
      ) {
        maxOutputTokens = Math.max(LEAST_OUTPUT_TOKENS, Math.floor(maxOutputTokens / 2));
      }
      const worstUsd = next.worstUsd(maxOutputTokens);
      if (this.#fits(worstUsd)) {
        this.#reserved += worstUsd;
        this.#inFlight += 1;
        next.answer({ reservedUsd: worstUsd, maxOutputTokens });
      } else if (this.#inFlight === 0) next.answer({ failure: this.#refusal(worstUsd) });
      else return;
    }
  }

  #refusal(worstUsd: number): ModelFailure {
    const message =
      `The next model call could cost up to ${dollars(worstUsd)}, and ${dollars(this.#spent)} of the ` +
      `${dollars(this.limitUsd)} limit is spent.`;
    const fix: Fix = { option: ["maxCostUsd", "maxOutputTokens"], say: "Raise {} or lower {}." };
    return { cause: "budget", message: advised(message, this.audience, fix) };
  }
}

/** The budget that these settings ask for, if any. */
export function newBudget({
  maxCostUsd,
  audience,
}: {
  maxCostUsd?: number;
  audience?: Audience;
}): Budget | undefined {
  return maxCostUsd === undefined ? undefined : new Budget(maxCostUsd, audience);
}
