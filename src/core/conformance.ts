import { sum } from "./lists.js";

/** The revisions that a run can be pinned to, oldest first. */
export const PROTOCOL_VERSIONS = ["2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] as const;

export type RequirementLevel = "MUST" | "SHOULD" | "MAY";

/** Where a specification states a rule, and how strongly. */
export interface Requirement {
  url: string;
  level: RequirementLevel;
}

export type SkipReason = "not-applicable" | "could-not-run";
export type ConformanceOutcome = "passed" | "failed" | "incomplete";

export interface CheckResult {
  id: string;
  category: string;
  title: string;
  description: string;
  spec: Requirement;
  /** A broken SHOULD or MAY is `passed`, with `warnings`. */
  status: "passed" | "failed" | "skipped";
  skipReason?: SkipReason;
  durationMs: number;
  /** Why it failed or was skipped. */
  error?: { message: string; details?: unknown };
  details?: unknown;
  warnings?: string[];
}

/** Something worth mending that does not decide the outcome. */
export interface Advice {
  id: string;
  title: string;
  severity: "warning";
  specStrength: Exclude<RequirementLevel, "MUST">;
  specUrl: string;
  message: string;
}

export interface CheckCounts {
  total: number;
  passed: number;
  failed: number;
  /** Includes `couldNotRun`. */
  skipped: number;
  couldNotRun: number;
}

export interface ConformanceResult {
  /** Of the protocol suite: the revisions that were tested. */
  protocolVersions?: string[];
  passed: boolean;
  outcome: ConformanceOutcome;
  incompleteReason?: string;
  checks: CheckResult[];
  summary: string;
  durationMs: number;
  categorySummary: Record<string, CheckCounts>;
  readiness: Advice[];
}

/** A result with the names that reports show for it. All of it is redacted. */
export interface ConformanceRun<Result extends ConformanceResult = ConformanceResult> {
  label: string;
  /** The server's URL or command. */
  target: string;
  result: Result;
}

export interface ConformanceReport {
  suite: "protocol" | "oauth" | "apps";
  name: string;
  runs: readonly ConformanceRun[];
}

export interface ConformanceScore {
  /** 0 to 100, or null if no check applied. */
  score: number | null;
  outcome: ConformanceOutcome;
  applicable: number;
  passed: number;
  failed: number;
  couldNotRun: number;
  notApplicable: number;
  /** Always 0: every check counts. */
  pending: number;
  advisories: number;
  advicePointsLost: number;
}

export function countChecks(checks: readonly CheckResult[]): CheckCounts {
  const count = (status: CheckResult["status"]): number =>
    checks.filter((check) => check.status === status).length;
  return {
    total: checks.length,
    passed: count("passed"),
    failed: count("failed"),
    skipped: count("skipped"),
    couldNotRun: checks.filter(({ skipReason }) => skipReason === "could-not-run").length,
  };
}

export function worstOutcome(results: readonly ConformanceResult[]): ConformanceOutcome {
  if (results.some(({ outcome }) => outcome === "failed")) return "failed";
  return results.length > 0 && results.every(({ passed }) => passed) ? "passed" : "incomplete";
}

/** 95 points for the checks that apply, and 5 for needing no advice. Only a pass scores above 94. */
export function scoreOf(results: readonly ConformanceResult[]): ConformanceScore {
  const { passed, failed, skipped, couldNotRun } = countChecks(results.flatMap(({ checks }) => checks));
  const advice = new Map(results.flatMap(({ readiness }) => readiness).map((each) => [each.id, each]));
  const cost = sum([...advice.values()].map((each) => (each.specStrength === "SHOULD" ? 2 : 1)));
  const advicePointsLost = Math.min(5, cost);
  const applicable = passed + failed + couldNotRun;
  const outcome = worstOutcome(results);
  const points = Math.round((95 * passed) / applicable + 5 - advicePointsLost);
  return {
    score: applicable === 0 ? null : Math.min(points, outcome === "passed" ? 100 : 94),
    outcome,
    applicable,
    passed,
    failed,
    couldNotRun,
    notApplicable: skipped - couldNotRun,
    pending: 0,
    advisories: advice.size,
    advicePointsLost,
  };
}
