import type { DecisionVerdict, RunVerdict } from "./decision.js";
import type { RunFacts } from "./run-facts.js";
import type { Score } from "./scores.js";

export interface ScoreEvidence
  extends Pick<Score, "scorerId" | "asked" | "role" | "status" | "passed" | "value"> {
  /** False for a judge. */
  deterministic: boolean;
}

export interface IterationEvidence {
  /** An iteration that passed or failed is eligible, and is one sample. */
  outcome: "passed" | "failed" | "unmeasured";
  /** It was not measured, and the run's author asked to leave such iterations out of every rate. */
  excused?: boolean;
  /** Null for a result that was uploaded without one. */
  durationMs: number | null;
  scores: ScoreEvidence[];
  /** One of its case's `rows`. */
  rowId?: string;
}

/** One case under one model. */
export interface CaseEvidence {
  /** With `caseId`, what makes it the same case in another run. */
  suiteId: string;
  caseId: string;
  title: string;
  /** Null for a case that calls no model. */
  model: string | null;
  /** Differs between two runs when the case was edited. */
  definitionHash: string;
  /** The share of its iterations that must pass. `definitionHash` covers it. */
  passThreshold?: number;
  /** Of a case from a suite file: equal whatever its id, its title and its rows. */
  contentHash?: string;
  /** Each id is made from the row's content. `place` is its file and line. */
  rows?: { id: string; place: string }[];
  verdict: DecisionVerdict;
  /** It ran with `iterations: auto`, so its results decided how many iterations it has. */
  isSequential?: true;
  /** It fails no gate, and is in no rate of one. */
  knownFailure?: true;
  /** Without the repeats of rows, which `auto` gives only to those that failed. */
  iterations: IterationEvidence[];
  costUsd: number | null;
}

/** All that gates and comparisons know of a run, or of several suites run together. It holds no transcript. */
export interface RunEvidence {
  runId: string;
  /** What people call it: a file's name, or "run 12". */
  label: string;
  verdict: RunVerdict;
  /** Why some or all of it was not measured. With any gap, no gate passes. */
  gaps: string[];
  inference: RunFacts["inference"][];
  /** How many cases were left out by a selection such as `--case`. */
  unselected: number;
  /** The user did not pick what was left out, as after `--failed`. `gaps` has the reason. */
  partial?: boolean;
  /** `valid` when each iteration's outcome follows from its scores; `unknown` when it has none. */
  scoreIntegrity: "valid" | "invalid" | "unknown";
  cases: CaseEvidence[];
  /** Null when unknown, here and in the next two. */
  tools: RunFacts["tools"] | null;
  totalTokens: number | null;
  costUsd: number | null;
  durationMs: number;
}
