import type { ScorerRole } from "../../core/scores.js";
import type { EvalExpectedToolCall, EvalTrace, TokenUsage } from "../types.js";
import type { IterationTranscript } from "./predicate-types.js";

/** `fail`: the iteration cannot pass without this score. `ignore`: the other scores decide. */
export type ScorerErrorPolicy = "fail" | "ignore";

export interface ScoreDefinition {
  /** Its name in reports and gates, of up to 128 characters. */
  scorerId: string;
  /** `explicit` for an id that you chose. */
  idSource: "explicit" | "generated";
  /** Change this or `implementationHash` when it scores otherwise: `compare` then sees another check. */
  scorerVersion: string;
  /** Any text that stands for how it scores. */
  implementationHash: string;
  /** False for a model's opinion, which is not asked for after the test has thrown. */
  deterministic: boolean;
  /** The lowest value that passes, from 0 to 1. */
  passThreshold: number;
  /** `gating` decides the iteration, and `advisory` is only reported. */
  role: ScorerRole;
  /** If it throws or times out. Default `fail` for a gating scorer, else `ignore`. */
  onError?: ScorerErrorPolicy;
  /** If it returns `skipped`. Default `fail` for a gating scorer, else `ignore`. */
  onSkipped?: ScorerErrorPolicy;
  /** The model that it asks, as a label. */
  model?: string;
  /** Accepted, and only part of `definitionHash`. */
  scope?: unknown;
  /** A name for people. It is no part of `definitionHash`. */
  label?: string;
}

export type ResolvedScoreDefinition = ScoreDefinition & Record<"onError" | "onSkipped", ScorerErrorPolicy>;

export interface EvaluationConfig {
  hash: string;
  definitions: ResolvedScoreDefinition[];
}

/** Nothing in it is redacted. */
export interface ScorerContext {
  version: 1;
  scenario: { title: string; isNegativeTest?: boolean };
  transcript: IterationTranscript;
  trace: EvalTrace;
  expectedOutput?: string;
  expectedToolCalls?: EvalExpectedToolCall[];
  usage?: Partial<TokenUsage>;
}

/** `value` is from 0 to 1. `not_applicable` never keeps an iteration from passing. */
export type ScoreOutcome =
  | { kind: "scored"; value: number; rationale?: string; evidence?: string[] }
  | { kind: "skipped" | "not_applicable"; rationale?: string };

export interface Scorer {
  definition: ScoreDefinition;
  score(context: ScorerContext, signal?: AbortSignal): ScoreOutcome | Promise<ScoreOutcome>;
  /** Default: the run's `scorerTimeoutMs`. */
  timeoutMs?: number;
}

/** What one scorer said of one iteration. Its text is redacted. */
export interface ScoreResult {
  scorerId: string;
  scorerVersion: string;
  definitionHash: string;
  status: "scored" | "error" | "skipped" | "not_applicable";
  value?: number;
  passed?: boolean;
  passThreshold: number;
  deterministic: boolean;
  rationale?: string;
  evidence?: string[];
  model?: string;
  error?: string;
}
