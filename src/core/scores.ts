import type { Span } from "./spans.js";

export const JUDGE_SCORER_ID = "judge";

export type ScorerRole = "gating" | "advisory";

/** What one scorer said about one iteration. `error` means not measured. */
export interface Score {
  /**
   * In a suite's run, and in this order:
   * - `legacy:test`: every step ran, and no result overflowed the model's context.
   * - `tool-match`: the expected calls of `toolCalledWith` steps, or the negative test.
   * - `predicate:TYPE#N`: the other assertion steps, then the case's `assertions`, counted from 0.
   * - `platform:widgetCheck#N`, `platform:verify#N`, `platform:interact#STEP`, `platform:expectedQuestions#STEP`.
   * - `standard:ID` and `judge`.
   */
  scorerId: string;
  role: ScorerRole;
  /** What the suite asked for, in its own words: a line for each assertion, with its type first. */
  asked?: string;
  /** `skipped`: it was still open when an iteration that had failed was cut short. */
  status: "scored" | "error" | "skipped" | "not_applicable";
  /** Present exactly when `scored`. */
  passed?: boolean;
  /** The judge's score, from 0 to 1. */
  value?: number;
  /** False for a model's opinion under another id than `judge`. */
  deterministic?: false;
  /** Why it did not pass. Redacted, and at most 600 characters. */
  reason?: string;
  /** The two sides of a failure, short and redacted. */
  expected?: string;
  actual?: string;
  /** Where the fault is in `actual`, which is then the text around it. */
  match?: Span;
  /** Positions in the transcript that the failure points at. */
  entries?: number[];
  /** Where in the suite file the failed expectation stands, such as `cases[0].steps[1].assertion`. */
  pointer?: string;
}

/** Ids that are no word of a suite file. `legacy:test` is the test function, or the conversation as a whole. */
const SCORER_NAMES = new Map([
  ["legacy:test", "test"],
  ["tool-match", "toolCalledWith"],
  ["widgetCheck", "widget"],
]);

/** What people call a scorer: `toolNeverCalled` for `predicate:toolNeverCalled#2`. */
export function scorerName({
  scorerId,
  asked,
  pointer,
}: Pick<Score, "scorerId" | "asked" | "pointer">): string {
  if (scorerId === "tool-match" && pointer)
    return pointer.endsWith(".isNegativeTest") ? "isNegativeTest" : "toolCalledWith";
  const name = asked?.split(/\s/, 1)[0] ?? scorerId.replace(/^(?:predicate|platform):([^#]*).*$/s, "$1");
  return SCORER_NAMES.get(name) ?? name;
}

export const STAGES = ["connection", "discovery", "selection", "call", "response", "userValue"] as const;
export type StageName = (typeof STAGES)[number];

export interface StageResult {
  stage: StageName;
  state: "passed" | "failed" | "notReached" | "notMeasured" | "notApplicable";
  reason?: string;
  evidence?: { spanIds?: string[]; promptIndexes?: number[]; predicateReasons?: string[] };
}

/** Explains where an iteration went wrong. It never changes a verdict. */
export interface StageChain {
  stageResults: StageResult[];
  firstFailedStage?: StageName;
  failureCategory?: "setup" | "selection" | "arguments" | "serverData" | "userValue" | "evaluator";
  stageAnalyzerVersion: number;
}
