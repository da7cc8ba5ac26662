import type { CaseResult, IterationResult, SourceFrame } from "../core/case-result.js";
import type { Cost } from "../core/cost.js";
import type { ValiditySettings } from "../core/decision.js";
import { toJson } from "../core/exact-json.js";
import type { JsonObject } from "../core/json.js";
import type { ModelFailure } from "../core/model.js";
import type {
  Execution,
  PolicySnapshot,
  ReportMetadata,
  RunIssue,
  SkippedCase,
  Termination,
} from "../core/result.js";
import type { RowTry } from "../core/rows.js";
import type { RunFacts } from "../core/run-facts.js";
import type { ToolPolicy } from "../core/tools.js";
import type { Entry } from "../core/transcript.js";
import type { VariantFacts } from "../core/variant-report.js";
import type { VerifyStart } from "../grading/end-state.js";
import type { Tools } from "../grading/evidence.js";
import type { EarlyEnd } from "../grading/grade.js";
import type { IssueCode } from "./issues.js";

/** All that is known of a run, as plain redacted data. Its report follows from this alone. */
export interface RunRecord {
  plan: RecordedPlan;
  /** In any order. Of two with one key, the later counts. */
  iterations: IterationRecord[];
  state: RunState;
}

/** What was settled before the first call. */
export interface RecordedPlan {
  /** ISO time. */
  startedAt: string;
  /** The suite file as the user named it. */
  file?: string;
  origin?: RunFacts["origin"];
  flags?: RunFacts["flags"];
  allowCode?: true;
  suite: ReportMetadata["suite"];
  reportingMode: string;
  validity: ValiditySettings;
  /** Decides the run by the pass rate of all its iterations, from 0 to 1, and not case by case. */
  minPassRate?: number;
  toolPolicy?: ToolPolicy;
  selection: { requested: string[] | null; skipped: SkippedCase[] };
  execution: Execution;
  scheduling: RunFacts["scheduling"]["mode"];
  partial?: RunFacts["partial"];
  regradeOf?: string;
  /** Those of the run's warnings that follow from its checks, and that a regrade replaces. */
  checkWarnings?: string[];
  cases: PlannedCase[];
  /** Each runs after these cases, and has a record of its own. */
  variants?: VariantFacts[];
}

/** Which of the planned cases a command runs and in what order, if not all in their files' order. */
export interface CaseOrder {
  /** Each file in full, with a key for each case in each variant. */
  files: { path: string; cases: string[] }[];
  /** Set if some are left out. */
  partial?: RunFacts["partial"];
}

/** One case in one variant. */
export interface PlannedCase {
  /** What tells this column of the run from the others: its `columnId`. */
  variant: string;
  /** As the report gives it. */
  facts: Omit<CaseResult, "state" | "iterations" | "cost" | "frames" | "aggregation" | "ruling" | "rate">;
  /** Every tool that a check mentions, and those that one requires. */
  namedTools: string[];
  expectedTools: string[];
  /** A gating check reads what a result or the answer says, so an error may be what the case expects. */
  readsContent: boolean;
  /** One attempt at a write that it forbids fails it, at any threshold. */
  forbiddenWriteFails?: boolean;
  /** Absent where the transcripts cannot be graded again. */
  script?: CaseScript;
}

/** What tells whether a stored transcript still fits a case, and which of its scores still hold. */
export interface CaseScript {
  /** Equal for two cases that would make the same calls. Their checks play no part. */
  hash: string;
  /** The positions of the steps that are performed. */
  performed: number[];
  /** The hash of each check, in the order of `scorerIds`. The judge's is that of what it is asked. */
  checks: string[];
}

export interface IterationKey {
  caseId: string;
  variant: string;
  /** From 1, through all the rows of a case: see `iterationNumberOf`. */
  number: number;
  row?: RowTry;
}

export function keyText({ caseId, variant, number }: IterationKey): string {
  return toJson([caseId, variant, number]);
}

/** An iteration whose clean-up is still to run, with what its teardown needs. */
export interface OwedCleanUp extends IterationKey {
  /** Redacted. */
  saved?: JsonObject;
  /** Its lane's number, where lanes have one. */
  lane?: number;
}

export interface IterationRecord {
  key: IterationKey;
  /** With as much of its transcript as a report shows. */
  result: IterationResult;
  /** Of its model and its judge. */
  cost: Cost;
  /** The suite's lines behind each `pointer` in its scores. */
  frames?: Record<string, SourceFrame>;
}

/** An iteration as a store gets it. */
export interface WholeIteration extends IterationRecord {
  /** Redacted and uncut. Absent for one that never started. */
  attempt?: Attempt;
  /** The judge's reply, redacted, if it gave a score. */
  judge?: string;
}

/** Why a conversation ended before its last step. It is then not measured, unless it has failed already. */
export interface Interruption {
  status: "failed" | "timed_out" | "cancelled" | "setup_failed";
  error: string;
  modelFailure?: ModelFailure["cause"];
  /** A server left a call without a usable answer. */
  unanswered?: true;
  /** A call was kept from the server by its case. */
  withheld?: true;
}

export const CANCELLED: Interruption = { status: "cancelled", error: "The run was stopped." };

/** Something beside the model and the tools that may be why an assertion is missed. */
export interface Interference {
  code: IssueCode;
  error: string;
}

/** What one iteration did, before it is graded. */
export interface Attempt {
  entries: Entry[];
  /** All that were listed while it ran, if those were not the run's first. */
  tools?: Tools;
  elapsedMs: number;
  interruption?: Interruption;
  earlyEnd?: EarlyEnd;
  /** Why the clean-up failed. The conversation is whole all the same. */
  cleanUpError?: string;
  screenshot?: string;
  verifyStarts?: VerifyStart[];
  /** `from` is the position of the first entry that it may have touched. With `voidsPass`, a pass is set aside too. */
  interference?: Interference & { from: number; voidsPass?: boolean };
}

/** What changes as a run goes on, besides its iterations. */
export interface RunState {
  /** Absent while it runs, and so if it was killed. */
  termination?: Termination;
  /** The id of the failed case at which `bail` stopped it. */
  bailedAt?: string;
  durationMs: number;
  /** Results that an upload announced and never sent. They are of no case. */
  missing?: number;
  issues: RunIssue[];
  warnings: string[];
  inference: RunFacts["inference"];
  replies?: RunFacts["replies"];
  agents?: RunFacts["agents"];
  /** Everything paid for: also discarded calls, and iterations that had to run again. */
  cost: RunFacts["cost"];
  discarded: Cost;
  heldBackBy: string[];
  savingMs?: number;
  /** Every tool that the model was offered at some time. */
  tools: RunFacts["tools"];
  policy?: PolicySnapshot;
}

/** Keeps a record outside the process as it grows. It must not throw: a run outlives its store. */
export interface RunStore {
  /** Set-up is done. `tools` are the servers' first, redacted, and `state` gives the run's at any time. */
  begin(plan: RecordedPlan, tools: () => Tools, state: () => RunState): void;
  /** With `auto`: iterations beyond the plan's are about to run, in this order. */
  expect?(keys: IterationKey[]): void;
  /** A write is about to be sent to this server. */
  writing?(server: string): void;
  /** An iteration is about to act and will owe its clean-up, or has run that. Of two for one, the later counts. */
  owing?(key: OwedCleanUp, owes: boolean): void;
  /** Iterations come in any order: the turn passes on before a judge has answered. */
  add(iteration: WholeIteration): void;
  /** `plan` replaces the first. Only their run tells which models evals as code use. */
  end?(state: RunState, plan?: RecordedPlan): void;
  /** For the record of the same cases under this variant. */
  ofVariant?(name: string): RunStore;
}
