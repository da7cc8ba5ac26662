// A run of evals as a run record, from which `conclude` makes its verdict and its report.
import { type Cost, sumCosts } from "../../core/cost.js";
import type { ValiditySettings } from "../../core/decision.js";
import { toJson } from "../../core/exact-json.js";
import type { RunIssue } from "../../core/result.js";
import type { Score } from "../../core/scores.js";
import { cut } from "../../core/text.js";
import type { ToolDefinition } from "../../core/tools.js";
import type { Entry } from "../../core/transcript.js";
import { hashedTools, snapshotPolicy } from "../../engine/index.js";
import type { Tools } from "../../grading/evidence.js";
import { PRICES_AS_OF } from "../../models/cost/prices.js";
import { TranscriptAllowance } from "../../record/allowance.js";
import { conclude } from "../../record/conclude.js";
import { iterationResult, unstartedResult } from "../../record/grade.js";
import type {
  IterationKey,
  IterationRecord,
  PlannedCase,
  RecordedPlan,
  RunRecord,
  RunState,
} from "../../record/record.js";
import { caseWithoutFile, lostTrial, planWithoutFile, UNKNOWN_MODEL } from "../../record/without-file.js";
import { uncheckedReport } from "../../report/assemble.js";
import { evidenceOfReport } from "../../report/evidence.js";
import { TURN } from "../conversation/prompt-facts.js";
import type { PromptResult } from "../conversation/prompt-result.js";
import { joinTurns, modelOfPrompt } from "../conversation/turn.js";
import type { Scorecard } from "../scoring/scorecard.js";
import { hashJson } from "../scoring/scorers.js";
import { redactor } from "../secrets.js";
import type { Fault, ModelOfPrompt } from "../types.js";
import { gapsOfIssues } from "./totals.js";
import type { EvalConclusion, EvalIterationResult, FinishedTest } from "./types.js";

const REASON_LIMIT = 600;

/** An iteration as it ended. Nothing in `sent` is redacted. */
export interface LoggedIteration {
  number: number;
  detail: EvalIterationResult;
  /** The prompts of its last attempt, through whichever runner. Absent if it never started. */
  sent?: readonly PromptResult[];
  cost: Cost;
}

/** Every tool that the runners of a test had, by server and name. */
export class SeenTools {
  readonly offered = new Map<string, ToolDefinition>();
  readonly catalog = new Map<string, ToolDefinition>();
  readonly #lists = new WeakSet<Tools["tools"]>();

  add(prompts: readonly PromptResult[]): void {
    for (const { tools, catalog } of prompts.flatMap((prompt) => prompt[TURN] ?? [])) {
      if (this.#lists.has(tools)) continue;
      this.#lists.add(tools);
      for (const tool of tools) this.offered.set(toJson([tool.server, tool.name]), tool);
      for (const tool of catalog) this.catalog.set(toJson([tool.server, tool.name]), tool);
    }
  }
}

/** One test of a run, and all that has come of it. */
export interface TestLog {
  config: FinishedTest["config"];
  scorecard: Scorecard;
  passThreshold: number;
  iterations: LoggedIteration[];
  /** What `iterations` cost. */
  cost: Cost;
  replies: NonNullable<RunState["replies"]>;
  tools: SeenTools;
  issues: RunIssue[];
  /** It lost more iterations than the run excuses. */
  hasGaps: boolean;
}

/** What the tests of a run share. */
export interface RunHead
  extends Omit<Parameters<typeof planWithoutFile>[0], "origin" | "cases" | "validity"> {
  /** With `parallel`, the iterations of different tests overlap too. */
  scheduling: RecordedPlan["scheduling"];
  iterations: number;
  minCompletionRate?: number;
  /** The executor's, for a test whose prompts name none. */
  model?: ModelOfPrompt;
}

function promptsOf({ iterations }: TestLog): PromptResult[] {
  return iterations.toSorted((a, b) => a.number - b.number).flatMap(({ sent = [] }) => sent);
}

function plannedTest(head: RunHead, test: TestLog): PlannedCase {
  const { config, scorecard, passThreshold } = test;
  const { hash, definitions } = scorecard.evaluation;
  const prompts = promptsOf(test);
  const named = prompts.find((prompt) => prompt.getModel());
  const unnamed = { rail: "byok", provider: UNKNOWN_MODEL, effectiveModel: "unnamed model" } as const;
  const none = { rail: "none", provider: "none", effectiveModel: "none" } as const;
  const promptless =
    prompts.length === 0 && test.iterations.some(({ detail }) => detail.outcome !== "unmeasured");
  const { rail, provider, effectiveModel } = promptless
    ? none
    : ((named && modelOfPrompt(named)) ?? head.model ?? unnamed);
  // The prompts are in the function, so a test whose function was edited is another test.
  const source = String(config.test).replace(/\s+/g, "");
  return caseWithoutFile(
    {
      caseId: config.id,
      title: redactor.text(config.name),
      isNegativeTest: config.isNegativeTest ?? false,
      effectiveModel,
      rail,
      provider,
      configuredIterations: head.iterations,
      passThreshold,
      definitionHash: hashJson([hash, source, config.expectedOutput, passThreshold]),
      evaluationConfigHash: hash,
      scorerIds: definitions.map(({ scorerId }) => scorerId),
    },
    scorecard.tools,
  );
}

/** `minCompletionRate` is held against each test, and excuses a loss of any cause. */
function validityOf({ minCompletionRate }: RunHead, tests: readonly TestLog[]): ValiditySettings {
  const excuses = minCompletionRate !== undefined && !tests.some(({ hasGaps }) => hasGaps);
  return excuses ? { minCompletionRate, maxEvaluatorErrorRate: 1 } : {};
}

export function planOfTests(head: RunHead, tests: readonly TestLog[]): RecordedPlan {
  const { suite, startedAt, settings, toolPolicy, scheduling } = head;
  const cases = tests.map((test) => plannedTest(head, test));
  const validity = validityOf(head, tests);
  return {
    ...planWithoutFile({ origin: "code", suite, startedAt, settings, toolPolicy, validity, cases }),
    scheduling,
  };
}

function scoresOf({ scores }: EvalIterationResult, { roles }: Scorecard): Score[] {
  return scores.map(({ scorerId, status, passed, value, passThreshold, deterministic, error, rationale }) => {
    const short = passed === false ? `It scored ${value}, and needs ${passThreshold}.` : undefined;
    const reason = passed ? undefined : (error ?? rationale ?? short);
    return {
      scorerId,
      role: roles.get(scorerId) ?? "gating",
      status,
      ...(passed !== undefined && { passed }),
      ...(value !== undefined && (!deterministic || value !== Number(passed)) && { value }),
      ...(reason !== undefined && { reason: cut(reason, REASON_LIMIT) }),
      ...(!deterministic && { deterministic }),
    };
  });
}

function causeOfLoss({ fault, scores }: EvalIterationResult): Fault["cause"] | undefined {
  // A test that cancels its own prompt does not interrupt the run.
  if (fault?.cause === "cancelled") return undefined;
  return scores.length > 0 && fault?.cause !== "budget" ? "scorer" : fault?.cause;
}

/** `show` redacts the transcript, and may cut it. Without it the transcript is left out. */
export function recordOfIteration(
  { config, scorecard }: TestLog,
  { number, detail, sent, cost }: LoggedIteration,
  show?: (key: IterationKey, entries: readonly Entry[]) => Entry[],
): IterationRecord {
  const key = { caseId: config.id, variant: "", number };
  if (!sent) return { key, result: unstartedResult(number, "skipped"), cost };
  const { outcome, fault, durationMs, tokens } = detail;
  const scores = scoresOf(detail, scorecard);
  const standing =
    outcome === "unmeasured"
      ? lostTrial(causeOfLoss(detail))
      : ({ status: "completed", taskVerdict: outcome } as const);
  // What a test threw is already the reason in its score, and is not given twice.
  const isTold = scores.some(({ reason }) => reason === cut(detail.error ?? "", REASON_LIMIT));
  const result = {
    ...standing,
    ...(detail.error !== undefined && (fault || !isTold) && { error: detail.error }),
    scores,
  };
  const transcript = show?.(key, joinTurns(sent).entries) ?? [];
  return {
    key,
    result: { ...iterationResult(key, { outcome, result }, { elapsedMs: durationMs }, transcript), tokens },
    cost,
  };
}

/** What only the run itself knows of its state. */
export interface RunProgress
  extends Pick<RunState, "termination" | "durationMs" | "warnings" | "inference" | "replies"> {
  budgetUsd?: number;
}

export function stateOfTests(
  { toolPolicy }: RunHead,
  tests: readonly TestLog[],
  { budgetUsd, ...progress }: RunProgress,
): RunState {
  const joined = (list: "offered" | "catalog"): ToolDefinition[] => [
    ...new Map(tests.flatMap(({ tools }) => [...tools[list]])).values(),
  ];
  const paid = sumCosts(tests.map(({ cost }) => cost));
  return {
    ...progress,
    issues: tests.flatMap(({ issues }) => issues),
    cost: { ...paid, pricesAsOf: PRICES_AS_OF, ...(budgetUsd !== undefined && { budgetUsd }) },
    discarded: sumCosts([]),
    heldBackBy: [],
    tools: hashedTools(joined("offered"), progress.termination && redactor),
    policy: toolPolicy && snapshotPolicy(toolPolicy, joined("catalog")),
  };
}

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => {
    made ??= make();
    return made;
  };
}

/** Each part of the conclusion is made when it is first asked for. */
export function conclusionOfTests(
  head: RunHead,
  tests: readonly TestLog[],
  progress: RunProgress,
): EvalConclusion {
  const recordWith = (allowance?: TranscriptAllowance): RunRecord => ({
    plan: planOfTests(head, tests),
    iterations: tests.flatMap((test) =>
      test.iterations.map((each) =>
        recordOfIteration(
          test,
          each,
          allowance && ((key, entries) => allowance.show(key, each.detail.outcome, entries, redactor)),
        ),
      ),
    ),
    state: stateOfTests(head, tests, progress),
  });
  return {
    report: once(() => conclude(recordWith(new TranscriptAllowance())).report),
    // Most of a report's cost is in its transcripts and its validation, and a gate needs neither.
    evidence: once(() => {
      const { report } = conclude(recordWith(), uncheckedReport);
      const gaps = gapsOfIssues(report.metadata.issues);
      return { ...evidenceOfReport(report, { runId: "", label: "The run" }), gaps };
    }),
  };
}
