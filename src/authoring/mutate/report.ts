import type { Cost } from "../../core/cost.js";
import type { RunVerdict } from "../../core/decision.js";
import type { RunIssue } from "../../core/result.js";
import type { RunFacts } from "../../core/run-facts.js";
import type { ToolPolicy } from "../../core/tools.js";
import type { Assertion } from "../../grading/assertions.js";

export const BREAKAGE_KINDS = ["missing", "error", "empty", "swapped"] as const;
export type BreakageKind = (typeof BREAKAGE_KINDS)[number];

export interface ToolId {
  server: string;
  toolName: string;
}

/** An assertion that passes on the case's unbroken transcripts and fails the case on the broken ones. */
export interface Suggestion {
  caseId: string;
  /** How the case spells its list of assertions. */
  key: "assertions" | "checks";
  assertion: Assertion;
  /** The assertion as an item of that list. */
  yaml: string;
}

export interface BreakageResult extends ToolId {
  kind: BreakageKind;
  /** For `swapped`: whose result it returned, or `null` for a made-up one. */
  resultOf?: string | null;
  /** The cases that were to be rerun. */
  cases: string[];
  outcome: "caught" | "survived" | "notMeasured";
  caughtBy?: string[];
  /** Why it was not measured. */
  reason?: string;
  /** For a survivor; `null` when none was found. */
  suggestion?: Suggestion | null;
}

export interface LeftOutCase {
  caseId: string;
  /** `blocked`: it needs a tool that was withheld. `failedRerun`: it failed again with nothing broken. */
  reason: "blocked" | "failedBaseline" | "failedRerun";
}

interface Common {
  schemaVersion: 1;
  file?: string;
  suite: { id: string; name: string; sourceHash: string };
  /** Baseline and reruns together, as judged before the baseline. */
  estimate: Cost;
  /** Tools that the cases need or tried, and that were blocked because they may be destructive. */
  withheldTools: string[];
  /** With any of those: the suite's `toolPolicy` as it would let them through. */
  allowingPolicy?: ToolPolicy;
  leftOutCases: LeftOutCase[];
  warnings: string[];
}

export interface MutationDryRun extends Common {
  kind: "eval-mutation-dry-run";
  cases: number;
}

/** What is left to do once the baseline has shown which cases use which tools. */
export interface RemainingWork {
  tools: number;
  breakages: number;
  /** Reruns with nothing broken. */
  controls: number;
  cost: Cost;
}

export interface MutationReport extends Common {
  kind: "eval-mutation";
  /** `caught` only when there were breakages and every one was. */
  outcome: BreakageResult["outcome"];
  summary: Record<BreakageResult["outcome"] | "total", number>;
  /** `null` when no case could run. */
  baseline: { verdict: RunVerdict; cases: number; passed: number; reason?: string } | null;
  plan: RemainingWork;
  breakages: BreakageResult[];
  /** Offered tools that no passing case called, so that nothing would notice if they broke. */
  unbrokenTools: string[];
  issues: RunIssue[];
  cost: RunFacts["cost"];
  durationMs: number;
}
