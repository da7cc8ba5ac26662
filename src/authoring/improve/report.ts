import type { Cost } from "../../core/cost.js";
import type { RunIssue } from "../../core/result.js";
import type { RunFacts } from "../../core/run-facts.js";
import type { ToolPolicy } from "../../core/tools.js";
import type { Variant } from "../../core/variant.js";
import type { PairedResult, PairedTries } from "../../core/variant-report.js";

export const SEARCH_DEFAULTS = { candidates: 3, seed: 1 };
export const MOST_CANDIDATES = 20;

export interface SearchOptions {
  /** The model that writes the new wording. Default: the suite's. */
  proposer?: string;
  /** How many wordings to try on the training rows. Default 3. */
  candidates?: number;
  /** Decides which rows are held out. Default 1. */
  seed?: number;
}

export type NotMeasuredReason = "tooFewRows" | "blocked" | "budget" | "lost" | "interrupted";
export type NoGainReason = "nothingFails" | "noProposal" | "noneBetter" | "notConfirmed" | "breaksCase";

export interface PassCount {
  passed: number;
  total: number;
}

/** The counts are of the fresh tries that decided it. */
export interface BrokenCase {
  caseId: string;
  /** Set when it is the rows that expect this tool. */
  toolName?: string;
  base: PassCount;
  changed: PassCount;
}

export interface WordingChange {
  toolName: string;
  argument?: string;
  before: string;
  after: string;
}

export interface TriedCandidate {
  changes: WordingChange[];
  training: PassCount;
  breaks?: BrokenCase[];
}

/** The paired test of the held-out rows, and their tries on each side. */
export interface HeldOutResult extends PairedResult {
  base: PairedTries;
  variant: PairedTries;
}

export interface SearchFindings {
  /** Of the server as it is. */
  training?: PassCount;
  candidates: TriedCandidate[];
  /** Proposals of which a sentence was dropped, for copying from a prompt. */
  copiedProposals: number;
  /** The place in `candidates` of the one that was run on the held-out rows. */
  chosen?: number;
  heldOut?: HeldOutResult;
}

export type SearchOutcome =
  | { outcome: "improved"; reason?: undefined; message: string; variant: Variant }
  | { outcome: "noneFound"; reason: NoGainReason; message: string }
  | { outcome: "notMeasured"; reason: NotMeasuredReason; message: string; rowsNeeded?: number };

interface Common {
  schemaVersion: 1;
  file?: string;
  suite: { id: string; name: string; sourceHash: string };
  proposer: string;
  seed: number;
  /** A case without rows counts as one, and so do rows with the same prompts. */
  rows: { training: number; heldOut: number };
  /** With every candidate tried, and no case in doubt. */
  estimate: Cost;
  /** Enabled cases that were not selected, and so are not checked. */
  uncheckedCases: string[];
  /** When cases need tools that may be destructive: the suite's `toolPolicy` as it would let them through. */
  allowingPolicy?: ToolPolicy;
  warnings: string[];
}

export interface ImprovementDryRun extends Common {
  kind: "eval-improvement-dry-run";
  /** Why the search would end before its first call. */
  obstacle?: Extract<SearchOutcome, { outcome: "notMeasured" }>;
}

export type ImprovementReport = Common &
  SearchOutcome &
  SearchFindings & {
    kind: "eval-improvement";
    /** About how many tokens the chosen candidate adds to each request. */
    addedTokens?: number;
    issues: RunIssue[];
    /** Of the whole search, the proposer included. */
    cost: RunFacts["cost"];
    durationMs: number;
  };
