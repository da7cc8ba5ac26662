// What a report tells of a run as a whole.

import type { AgentFacts } from "./agent.js";
import type { Cost } from "./cost.js";
import type { RunTool } from "./run-tools.js";

export interface Coverage {
  /** How many tools the model was offered. */
  tools: number;
  /** Tools that no selected case called or asserted on. */
  untested: string[];
  /** How often the model called `chosen` in an iteration that failed for want of `expected`. */
  confusions: { expected: string; chosen: string; count: number }[];
}

/** Over all the runs of a set. */
export type SetCoverage = Omit<Coverage, "confusions">;

/** What became of a run's tool calls. */
export interface CallCounts {
  sent: number;
  blocked: number;
  /** Both are absent when there were none. */
  mocked?: number;
  unsent?: number;
  /** The tools that answered some call with an error, the worst first. */
  errors: { toolName: string; errors: number; sent: number }[];
}

/** By flag, such as `--max-steps`: its values, none for a switch, or null where they may hold a secret. */
export type RerunFlags = Record<string, string[] | null>;

/** Which of a hub's runs this is. */
export interface HubFacts {
  projectId: string;
  suiteId: string;
  runId: string;
  runNumber: number;
  /** The registered servers, by name. */
  servers: string[];
}

/** The pass rate over all of a run's iterations, where that decides it. */
export interface PooledRate {
  /** From 0 to 1. */
  minPassRate: number;
  passed: number;
  measured: number;
  /** Not measured and not excused, or announced and never sent. */
  lost: number;
}

export const INFERENCE_KINDS = ["live", "replayed", "partlyReplayed", "scripted"] as const;

/** What this product reports beyond the shared format, which has no room for it in `metadata`. */
export interface RunFacts {
  /** ISO time. */
  startedAt: string;
  /** The suite file as the user named it. */
  file?: string;
  /** Set when no suite file describes the run: it is of evals as code, or of results that a hub was sent. */
  origin?: "code" | "upload";
  /** Set when a hub carried out the run. */
  hub?: HubFacts;
  /** Why it holds only part of its suite, unless the user picked the cases. It then passes no gate and is no baseline. */
  partial?: string;
  /** The stored run whose transcripts were graded again. */
  regradeOf?: string;
  /** The options that a rerun must repeat. Reports of 0.1.0 lack it. */
  flags?: RerunFlags;
  /** It was allowed to run code of the suite's own. */
  allowCode?: true;
  /** Where the model's replies came from. */
  inference: (typeof INFERENCE_KINDS)[number];
  /** Of a run that updates a recording: how many replies came from it, and how many from the model. */
  replies?: { replayed: number; asked: number };
  /** The installed agents that ran the cases. */
  agents?: AgentFacts[];
  /** Everything paid for, discarded calls included. A replay pays nothing. */
  cost: Cost & { pricesAsOf: string; budgetUsd?: number };
  scheduling: {
    mode: "ordered" | "concurrency" | "parallel";
    /** Model calls made on a guessed result that turned out wrong. */
    discarded: Cost;
    /** Tools without `readOnlyHint` that kept iterations waiting. */
    heldBackBy: string[];
    /** About how much `isolation: independent` would have saved, if the run was slow for want of it. */
    savingMs?: number;
  };
  /** With this, `metadata.decision` says how each case stands, and the verdict is this rate's. */
  pooled?: PooledRate;
  coverage: Coverage;
  /** Reports of 0.1.0 and of uploaded results lack it. */
  calls?: CallCounts;
  tools: RunTool[];
}
