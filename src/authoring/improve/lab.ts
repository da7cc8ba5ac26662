// All that the search knows of the suite, the servers and the models.
import type { IterationResult } from "../../core/case-result.js";
import { sum } from "../../core/lists.js";
import type { Variant } from "../../core/variant.js";
import type { PairedTries } from "../../core/variant-report.js";
import type { NotMeasuredReason, PassCount } from "./report.js";

/** A row of a table, or a case without rows. Its prompts are redacted. */
export interface SearchRow {
  caseId: string;
  /** Of a row: its file and line. */
  place?: string;
  prompts: string[];
  systemPrompt?: string;
  /** Its cells, and the values of the arguments that it expects. */
  values: string[];
  expectedTools: string[];
  tries: number;
  passThreshold: number;
}

export interface RowTries extends PairedTries {
  triedForbiddenWrite?: boolean;
  /** The first iteration that failed. */
  failure?: Pick<IterationResult, "toolCalls" | "callers" | "scores" | "transcript" | "reply">;
}

export type RowResults = ReadonlyMap<SearchRow, RowTries>;

export function sumTries(all: readonly PairedTries[]): PairedTries {
  const of = (kind: keyof PairedTries): number => sum(all.map((tries) => tries[kind]));
  return { passed: of("passed"), failed: of("failed"), lost: of("lost") };
}

export function passesOf(all: readonly PairedTries[], lostAs: "passed" | "failed"): PassCount {
  const { passed, failed, lost } = sumTries(all);
  return { passed: passed + (lostAs === "passed" ? lost : 0), total: passed + failed + lost };
}

/** A tool's wording, redacted. */
export interface ToolText {
  name: string;
  description: string;
  arguments: { name: string; description: string; schema: string }[];
}

export type SearchStage = "baseline" | "candidate" | "recheck" | "confirmation";

export interface SearchLab {
  tools: readonly ToolText[];
  /** Runs each row afresh, without a variant against the server as it is. `tries` replaces the rows' own. */
  measure(
    rows: readonly SearchRow[],
    stage: SearchStage,
    variant?: Variant,
    tries?: number,
  ): Promise<RowResults>;
  /** The proposer's reply. */
  propose(prompt: string): Promise<{ text: string; isCut: boolean }>;
  /** What the budget would have to be for so many more iterations and proposals, if it is too small for them. */
  budgetNeeded(iterations: number, proposals: number): number | undefined;
}

/** Ends a search that can prove nothing either way. */
export class SearchStopped extends Error {
  constructor(
    readonly reason: NotMeasuredReason,
    message: string,
  ) {
    super(message);
  }
}
