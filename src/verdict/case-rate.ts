import type { CaseRate } from "../core/case-result.js";
import { type Proportion, wilsonInterval } from "./statistics.js";

const RUN_LENGTHS = [3, 5, 10];

export function estimateRate({ passed, total }: Proportion): CaseRate {
  const value = passed / total;
  const [low, high] = wilsonInterval({ passed, total });
  return {
    ...{ passed, measured: total, value, interval: [low, high] },
    allPass: RUN_LENGTHS.map((k) => ({ k, chance: value ** k, interval: [low ** k, high ** k] })),
  };
}
