import { sum } from "../../core/lists.js";
import type { RunIssue } from "../../core/result.js";
import { plural } from "../../core/text.js";
import { mayCountAsFailure } from "../../verdict/bounds.js";
import { barsPass } from "../../verdict/run-verdict.js";
import { quantile } from "../../verdict/statistics.js";
import { safeText } from "../secrets.js";
import type { TokenCounts } from "../types.js";
import type { EvalIterationResult, LatencyStats, Totals } from "./types.js";

export function sumTokens(all: readonly TokenCounts[]): TokenCounts {
  const of = (key: keyof TokenCounts): number => sum(all.map((each) => each[key]));
  return { total: of("total"), input: of("input"), output: of("output") };
}

export function calculateLatencyStats(values: readonly number[]): LatencyStats {
  const at = (fraction: number): number => quantile(values, fraction) ?? 0;
  const count = values.length;
  return { min: at(0), max: at(1), mean: sum(values) / (count || 1), p50: at(0.5), p95: at(0.95), count };
}

export function measuredOf(iterations: readonly EvalIterationResult[]): EvalIterationResult[] {
  return iterations.filter(({ outcome }) => outcome !== "unmeasured");
}

/**
 * Why a test's iterations say too little for a rate, if they do. Only `minCompletionRate` excuses a lost one.
 * Unless it `barsPass`, a threshold may still be reached with the lost ones counted as failures.
 */
export function gapOf(
  name: string,
  iterations: readonly EvalIterationResult[],
  minCompletionRate: number | undefined,
): { message: string; barsPass: boolean } | undefined {
  const faults = iterations.flatMap(({ fault }) => fault ?? []);
  const measured = iterations.length - faults.length;
  if (measured > 0 && measured / iterations.length >= (minCompletionRate ?? 1)) return undefined;
  const grave = faults.find(({ cause }) => !mayCountAsFailure(cause));
  return {
    message: `"${safeText(name)}" measured ${measured} of ${plural(iterations.length, "iteration")}. ${(grave ?? faults[0])?.message}`,
    barsPass: grave !== undefined || measured === 0 || minCompletionRate !== undefined,
  };
}

/** The issues that keep a run from passing, whatever is asked of it. */
export function gapsOfIssues(issues: readonly RunIssue[]): string[] {
  return issues
    .filter((issue) => issue.category === "budget" || barsPass(issue, {}))
    .map(({ message }) => message);
}

export function totalsOf(iterations: readonly EvalIterationResult[], gaps: string[]): Totals {
  const measured = measuredOf(iterations);
  const successes = measured.filter(({ passed }) => passed).length;
  const latencies = measured.flatMap((each) => each.latencies);
  const stats = (key: "e2eMs" | "llmMs" | "mcpMs"): LatencyStats =>
    calculateLatencyStats(latencies.map((each) => each[key]));
  return {
    iterations: iterations.length,
    successes,
    failures: measured.length - successes,
    unmeasured: iterations.length - measured.length,
    gaps,
    latency: { e2e: stats("e2eMs"), llm: stats("llmMs"), mcp: stats("mcpMs") },
  };
}
