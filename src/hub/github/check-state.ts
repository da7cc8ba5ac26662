import type { Conclusion, OutagePolicy } from "../../cloud/wire/checks.js";
import type { GateWaiver } from "../../core/gates.js";
import type { CheckedRunTable } from "../db/check-tables.js";

export interface CheckedRun
  extends Pick<CheckedRunTable, "runId" | "runNumber" | "ranAt" | "state" | "target"> {
  cases: string[];
  /** The one in force. */
  waiver?: GateWaiver | undefined;
}

/** Worst first. */
const CHECK_STATES = ["live", "failed", "blocked", "waived", "letThrough", "passed"] as const;
export type CheckState = (typeof CHECK_STATES)[number];

export const CONCLUSIONS: Record<CheckState, Conclusion | undefined> = {
  live: undefined,
  failed: "failure",
  blocked: "failure",
  waived: "neutral",
  letThrough: "neutral",
  passed: "success",
};

export function checkStateOf({ state, waiver }: CheckedRun, policy: OutagePolicy): CheckState {
  if (state === "noVerdict") return policy === "fail_open" ? "letThrough" : "blocked";
  return state === "failed" && waiver ? "waived" : state;
}

/**
 * The runs that count, the one that decides the check first. A run counts until later runs have reached a
 * verdict on all its cases, so an outage, a rerun of fewer cases or a late upload clears no failure.
 */
export function runsThatCount(runs: readonly CheckedRun[], policy: OutagePolicy): CheckedRun[] {
  const counting: CheckedRun[] = [];
  let decided: Set<string> | undefined;
  for (const run of runs.toSorted((a, b) => b.ranAt - a.ranAt || b.runNumber - a.runNumber)) {
    if (!decided || !run.cases.every((key) => decided?.has(key))) counting.push(run);
    if (run.state !== "passed" && run.state !== "failed") continue;
    decided ??= new Set();
    for (const key of run.cases) decided.add(key);
  }
  const rank = (run: CheckedRun): number => CHECK_STATES.indexOf(checkStateOf(run, policy));
  return counting.sort((a, b) => rank(a) - rank(b));
}
