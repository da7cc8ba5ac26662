import type { DecisionVerdict } from "../../core/decision.js";
import type { Outcome } from "../../core/outcome.js";
import type { Json } from "./columns.js";

/** How a case went in one run, under one model. */
export interface CaseCounts {
  id: string;
  outcome: Outcome;
  /** A fair sample: without the repeats of failed rows. */
  passed: number;
  failed: number;
  /** Equal in two runs when the case was not edited between them. */
  hash: string;
  threshold: number;
  knownFailure?: true;
}

/** What can move a result besides the cases. */
export interface RunSetup {
  minPassRate?: number;
  maxSteps?: number;
  agent?: string;
  /** Equal in two runs that were offered the same tools. */
  toolsHash?: string;
}

/** What a run that has ended measured under each model or agent, and under each variant. */
export interface RunModelTable {
  runId: string;
  /** Empty for the results that name none. */
  model: string;
  /** Empty for the server as it is. */
  variant: string;
  /** The run's. Null in a row of an earlier version. */
  ranAt: number | null;
  /** The run's rule, applied to these cases alone. */
  result: DecisionVerdict | null;
  /** The counts of its pass rate. */
  passed: number;
  failed: number;
  unmeasured: number;
  costUsd: number | null;
  p95DurationMs: number | null;
  setup: Json<RunSetup>;
  cases: Json<CaseCounts[]>;
}
