import type { IterationRecord } from "../../record/record.js";
import type { CasePlan } from "../plan/case-plan.js";

/** The most calls that a provider has in flight by default. */
const CALLS_AT_ONCE = 32;
const WORTH_SAYING_MS = 5000;

/** How much sooner iterations that took `wallMs` in order would have ended side by side, if that is over half. */
export function savingOf(
  cases: readonly CasePlan[],
  iterations: readonly IterationRecord[],
  wallMs: number,
): number | undefined {
  // It answers one call at a time, however they are sent.
  if (cases.some(({ route }) => route?.provider === "ollama")) return undefined;
  let [sumMs, longestMs] = [0, 0];
  for (const { result } of iterations) {
    sumMs += result.durationMs;
    longestMs = Math.max(longestMs, result.durationMs);
  }
  // Time beyond the iterations' own went on waiting for a provider, which no declaration saves.
  const savingMs = Math.min(wallMs, sumMs) - longestMs - sumMs / CALLS_AT_ONCE;
  return savingMs > Math.max(WORTH_SAYING_MS, wallMs / 2) ? Math.round(savingMs) : undefined;
}
