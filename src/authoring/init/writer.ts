import { type Cost, sumCosts } from "../../core/cost.js";
import { usageError } from "../../core/errors.js";
import { isLasting, type ModelAnswer, type ModelFailure } from "../../core/model.js";
import type { Redactor } from "../../core/redact.js";
import { checkPrices, paidInference, Slots } from "../../engine/index.js";
import { newBudget } from "../../models/cost/budget.js";
import { ModelPool } from "../../models/pool.js";
import type { Route } from "../../models/route.js";
import type { Settings } from "../../options/settings.js";
import { askOnce } from "../ask-once.js";
import { WRITER_SYSTEM } from "./requests.js";

/** As many as the pool ever has in flight. The rest wait here, so that none is sent once the key is refused. */
const AT_ONCE = 32;

/** The model that writes requests, under the budget. */
export interface RequestWriter {
  ask(message: string, priority: number): Promise<ModelAnswer>;
  cost(): Cost;
  close(): void;
}

/** Refuses a missing key or price. It sends nothing. */
export async function openWriter(
  route: Route,
  settings: Settings,
  redactor: Redactor,
  signal: AbortSignal,
): Promise<RequestWriter> {
  const { inference = {}, maxOutputTokens, prices, iterationTimeoutMs } = settings;
  if (route.rail === "mcpjam") {
    const fix = `Set the provider's key, and give --model ${route.effectiveModel}.`;
    throw usageError("--generate does not use a hub's models.", fix);
  }
  checkPrices([route.effectiveModel], settings);
  const pool = new ModelPool({ inference, redactor });
  const budget = newBudget(settings);
  const setup = { system: WRITER_SYSTEM, tools: [], maxOutputTokens };
  const model = await paidInference(pool, budget, prices).open(route, setup);

  const costs: Cost[] = [];
  let lasting: ModelFailure | undefined;
  async function ask(text: string, priority: number): Promise<ModelAnswer> {
    if (lasting) return { failure: lasting };
    const { answer, cost } = await askOnce(model, text, {
      conversation: { caseId: "init", iterationNumber: priority, part: "agent" },
      ...{ priority, timeoutMs: iterationTimeoutMs, signal },
    });
    costs.push(cost);
    if (isLasting(answer.failure?.cause)) lasting = answer.failure;
    return answer;
  }
  const slots = new Slots(AT_ONCE);
  return {
    ask: (text, priority) => slots.run(() => ask(text, priority)),
    cost: () => sumCosts(costs),
    close: () => pool.close(),
  };
}
