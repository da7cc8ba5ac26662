/** How often a case, or each of its rows, runs. `auto`: until its verdict is settled. */
export type IterationCount = number | "auto";
