import { sumUsage, type Usage } from "./transcript.js";

/** Model calls, their tokens, and their estimated price: `null` when a price or a token count is unknown. */
export interface Cost {
  calls: number;
  tokens: Usage;
  usd: number | null;
  /** Of whole runs: requests that gave no usable reply and may be billed. The other figures leave them out. */
  unpricedCalls?: number;
}

/** No calls cost 0; one unknown price makes the total unknown. */
export function sumCosts(costs: readonly Cost[]): Cost {
  const total: Cost = { calls: 0, tokens: sumUsage(costs.map(({ tokens }) => tokens)), usd: 0 };
  for (const { calls, usd, unpricedCalls } of costs) {
    total.calls += calls;
    total.usd = total.usd === null || usd === null ? null : total.usd + usd;
    if (unpricedCalls) total.unpricedCalls = (total.unpricedCalls ?? 0) + unpricedCalls;
  }
  return total;
}
