import { setTimeout as sleep } from "node:timers/promises";
import { type Cost, sumCosts } from "../../core/cost.js";
import { HOSTED_REFUSAL } from "../../core/hosted.js";
import type { ModelAnswer, Price } from "../../core/model.js";
import type { Usage } from "../../core/transcript.js";
import { costOf, priceOf } from "../../models/cost/prices.js";
import { isReported } from "../../models/cost/worst-case.js";
import { formatUsd } from "../../report/format.js";
import type { Db } from "../db/database.js";
import { ApiError } from "../http/errors.js";
import { type BudgetUse, readBudgetUse } from "../store/budgets.js";
import { getPrices } from "../store/prices.js";
import { holdUsage, type Spender } from "../store/usage.js";

/** How a call waits for those ahead of it to be settled, before its sender is told to come back. */
const WAITS_MS = [20, 50, 100, 200, 400, 800];

/** Throws the billing refusal if the project's budget lets it make no call to this model. */
function checkBudget(budget: BudgetUse | undefined, model: string, isPriced: boolean): void {
  if (!budget) return;
  const { limitUsd, spentUsd, period } = budget;
  const refuse = (message: string): never => {
    throw new ApiError("FORBIDDEN", message, { code: HOSTED_REFUSAL.budget });
  };
  if (spentUsd >= limitUsd) {
    refuse(
      `The project's spend budget is reached: ${formatUsd(spentUsd)} of ${formatUsd(limitUsd)} ` +
        `${period === "month" ? "this month" : "in all"}. An admin can raise it with \`mcp-verdict cloud budget set\`.`,
    );
  }
  if (!isPriced) {
    refuse(
      `The hub does not know the price of ${model}, so it could not keep the project's budget. ` +
        "Choose another model, or have an admin give its price with `mcp-verdict cloud prices set`.",
    );
  }
}

/** The same, before anything is started that would call these models. */
export async function checkModels(db: Db, projectId: string, models: readonly string[]): Promise<void> {
  const budget = await readBudgetUse(db, projectId);
  const prices = budget && (await getPrices(db, projectId));
  for (const model of models) checkBudget(budget, model, priceOf(model, prices) !== undefined);
}

/**
 * Books a call and returns its hold. Calls run side by side only while all their worst cases fit the budget, and
 * after that one at a time, so the budget is passed by one call at most.
 */
export async function admit(
  db: Db,
  spender: Spender,
  worstUsd: number | null,
  holdMs: number,
): Promise<number> {
  for (const waitMs of [0, ...WAITS_MS]) {
    if (waitMs > 0) await sleep(waitMs);
    const hold = await db.transaction().execute(async (trx) => {
      const budget = await readBudgetUse(trx, spender.projectId, true);
      checkBudget(budget, spender.model, worstUsd !== null);
      const mustWait =
        budget && budget.heldUsd > 0 && budget.spentUsd + budget.heldUsd + (worstUsd ?? 0) > budget.limitUsd;
      return mustWait ? undefined : holdUsage(trx, spender, worstUsd, holdMs);
    });
    if (hold !== undefined) return hold;
  }
  throw new ApiError(
    "RATE_LIMITED",
    `The project's calls under way may use up its budget (${HOSTED_REFUSAL.busy}). Try again when they have ended.`,
    { code: HOSTED_REFUSAL.busy },
  );
}

interface Billing {
  usage: Usage | undefined;
  maybeBilled: boolean | undefined;
}

/** What settles a booked call. One that may have been billed, and does not say for what, costs its worst case. */
export function chargeFor(
  { usage, maybeBilled }: Billing,
  price: Price | undefined,
  worstUsd: number | null,
): Cost {
  if (isReported(usage)) return costOf([{ usage }], price);
  return { ...sumCosts([]), ...(maybeBilled && { calls: 1, usd: worstUsd }) };
}

export function billingOf({ reply, failure }: ModelAnswer): Billing {
  return { usage: reply?.usage, maybeBilled: reply !== undefined || failure.maybeBilled };
}
