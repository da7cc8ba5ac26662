import { usageError } from "../../core/errors.js";
import { outcomeOfScores } from "../../core/outcome.js";
import type { ScorerRole } from "../../core/scores.js";
import { type Assertion, roleOf } from "../../grading/assertions.js";
import { type CaseRules, rulesOf } from "../../grading/permission.js";
import { buildScorers } from "../../grading/scorers.js";
import { ONE_PROMPT } from "../../grading/step-traits.js";
import { atOnce } from "../at-once.js";
import type { PromptResult } from "../conversation/prompt-result.js";
import { callsToMatch, joinTurns, overflowIn, rawTraceOf, tokensOf } from "../conversation/turn.js";
import type { EvalIterationResult, EvalTestConfig, EvalTestRunOptions } from "../evals/types.js";
import { evaluateToolCalls, resolveMatchOptions } from "../matchers.js";
import { buildIterationTranscript } from "../predicates.js";
import type { IterationModels } from "../runner/iteration-models.js";
import { redactor } from "../secrets.js";
import type { EvalMatchOptions } from "../types.js";
import { impliedByExpectedCalls, mismatchOf } from "./expected-calls.js";
import {
  ASSERTION,
  type AssertionScorer,
  assertionOf,
  attachConversation,
  gradePredicate,
  settledFailure,
} from "./grade-predicate.js";
import { type Column, checkedRow, columnOf, errorRow, type Row, rowOf, scoreWith } from "./rows.js";
import type { EvaluationConfig, ScorerContext } from "./scorer-types.js";
import { checkDefinition, hashJson, NO_PROMPT, SCORER_TIMEOUT_MS } from "./scorers.js";

const SCORER_CONCURRENCY = 4;

/** How the test function ended. */
export interface TestEnd {
  passed: boolean;
  threw: boolean;
  reason?: string;
}

export type IterationScores = Pick<
  EvalIterationResult,
  "outcome" | "fault" | "scores" | "predicateResults" | "toolMatch"
>;

function outcomeOf(rows: readonly Row[]): Pick<IterationScores, "outcome" | "fault"> {
  // A scorer's definition may say that it need not give a score.
  const counted = rows.filter(({ score, fault }) => score.status === "scored" || fault);
  const outcome = outcomeOfScores(
    counted.map(({ column, score }) => ({ ...score, role: column.definition.role })),
  );
  return outcome === "unmeasured" ? { outcome, fault: rows.find((row) => row.fault)?.fault } : { outcome };
}

/** All that one test asks of an iteration. Making it refuses a test that could not be graded. */
export class Scorecard {
  readonly evaluation: EvaluationConfig;
  readonly rules: CaseRules;
  /** Every tool that a check mentions, and those that one requires. */
  readonly tools: { namedTools: string[]; expectedTools: string[] };
  /** By scorer id. */
  readonly roles: ReadonlyMap<string, ScorerRole>;
  /** Each column but the test's own, with the assertions that it is known to rest on. */
  readonly #grounds: { column: Column; assertions: Assertion[] }[];
  readonly #test: Column;
  readonly #toolMatch: Column;
  readonly #matchOptions: EvalMatchOptions;
  readonly #predicates: { assertion: Assertion; column: Column }[];
  readonly #scorers: { scorer: AssertionScorer; column: Column }[];

  constructor(private readonly config: EvalTestConfig) {
    const { name, expectedToolCalls = [], isNegativeTest = false, predicates = [], scorers = [] } = config;
    if (isNegativeTest && expectedToolCalls.length > 0)
      throw usageError(`The test "${name}" is negative, but expects tool calls.`, "Remove one of the two.");
    this.#matchOptions = resolveMatchOptions(config.matchOptions);
    this.#test = columnOf(checkDefinition("legacy:test", "test"));
    this.#toolMatch = columnOf(
      checkDefinition("tool-match", [expectedToolCalls, this.#matchOptions, isNegativeTest]),
    );
    this.#predicates = predicates.map(assertionOf).map((assertion, at) => ({
      assertion,
      column: columnOf(checkDefinition(`predicate:${assertion.type}#${at}`, assertion, roleOf(assertion))),
    }));
    this.#scorers = scorers.map((scorer) => ({ scorer, column: columnOf(scorer.definition) }));
    this.#grounds = [
      { column: this.#toolMatch, assertions: impliedByExpectedCalls(config) },
      ...this.#predicates.map(({ assertion, column }) => ({ column, assertions: [assertion] })),
      ...this.#scorers.map(({ scorer, column }) => ({
        column,
        assertions: [scorer[ASSERTION] ?? []].flat(),
      })),
    ];
    const checks = this.#grounds
      .filter(({ column }) => column.definition.role === "gating")
      .flatMap(({ assertions }) => assertions.map((assertion) => ({ assertion, pointer: "" })));
    const asOneCase = buildScorers({ checks, isNegativeTest: false, casePointer: "", steps: ONE_PROMPT });
    this.rules = rulesOf(asOneCase, config.allow);
    this.tools = { namedTools: asOneCase.namedTools, expectedTools: asOneCase.expectedTools };
    const columns = [this.#test, ...this.#grounds.map(({ column }) => column)];
    const definitions = columns.map(({ definition }) => definition);
    const repeated = definitions.map(({ scorerId }) => scorerId).find((id, at, ids) => ids.indexOf(id) < at);
    if (repeated)
      throw usageError(`The test "${name}" has two scorers named "${repeated}".`, "Give each its own id.");
    this.roles = new Map(definitions.map(({ scorerId, role }) => [scorerId, role]));
    this.evaluation = { hash: hashJson(columns.map(({ hash }) => hash).sort()), definitions };
  }

  async grade(
    prompts: readonly PromptResult[],
    ending: TestEnd,
    options: EvalTestRunOptions,
    models: IterationModels,
  ): Promise<IterationScores> {
    const { expectedToolCalls = [], isNegativeTest } = this.config;
    const looksAtPrompts = expectedToolCalls.length + this.#predicates.length > 0 || isNegativeTest;
    if (looksAtPrompts && prompts.length === 0 && ending.passed)
      return { outcome: "unmeasured", fault: NO_PROMPT, scores: [] };
    const rows = [checkedRow(this.#test, ending.passed, ending.reason)];
    const grades: Pick<IterationScores, "predicateResults" | "toolMatch"> = {};
    if (expectedToolCalls.length > 0 || isNegativeTest) {
      const made = prompts.flatMap(callsToMatch);
      const match = redactor.value(
        evaluateToolCalls(expectedToolCalls, made, { ...this.#matchOptions, isNegativeTest }),
      );
      grades.toolMatch = match;
      rows.push(checkedRow(this.#toolMatch, match.passed, match.passed ? undefined : mismatchOf(match)));
    } else rows.push(rowOf(this.#toolMatch, { kind: "not_applicable" }));

    if (this.#predicates.length + this.#scorers.length > 0) {
      const context = this.#contextOf(prompts);
      grades.predicateResults = this.#predicates.map(({ assertion, column }) => {
        const result = gradePredicate(context.transcript, assertion);
        rows.push(
          result.unmeasured
            ? errorRow(column, result.reason)
            : checkedRow(column, result.passed, result.reason),
        );
        return { ...result, predicate: redactor.value(result.predicate) };
      });
      const { scorerConcurrency = SCORER_CONCURRENCY, scorerTimeoutMs = SCORER_TIMEOUT_MS } = options;
      const scored = await atOnce(this.#scorers, scorerConcurrency, async ({ scorer, column }) =>
        ending.threw && !column.definition.deterministic
          ? rowOf(column, { kind: "skipped", rationale: "The test threw." })
          : scoreWith(scorer, column, context, scorerTimeoutMs, models),
      );
      rows.push(...scored);
    }
    return { ...outcomeOf(rows), scores: rows.map(({ score }) => score), ...grades };
  }

  /** The grades of an iteration that a fault cut short after these prompts, if it had failed by then. */
  settledFailure(prompts: readonly PromptResult[]): IterationScores | undefined {
    if (prompts.length === 0) return undefined;
    const observed = joinTurns(prompts);
    const row = (column: Column, reason: string | undefined): Row =>
      reason === undefined ? rowOf(column, { kind: "skipped" }) : checkedRow(column, false, reason);
    const rows = [
      row(this.#test, overflowIn(prompts)),
      ...this.#grounds.map(({ column, assertions }) =>
        column === this.#toolMatch && assertions.length === 0
          ? rowOf(column, { kind: "not_applicable" })
          : row(column, assertions.map((each) => settledFailure(observed, each)).find(Boolean)),
      ),
    ];
    const { outcome } = outcomeOf(rows);
    return outcome === "failed" ? { outcome, scores: rows.map(({ score }) => score) } : undefined;
  }

  #contextOf(prompts: readonly PromptResult[]): ScorerContext {
    const { input, output, total } = tokensOf(prompts);
    const { name: title, isNegativeTest, expectedOutput, expectedToolCalls } = this.config;
    const usage = { inputTokens: input, outputTokens: output, totalTokens: total };
    const trace = rawTraceOf(prompts);
    const transcript = buildIterationTranscript({
      trace,
      toolCalls: prompts.flatMap((prompt) => prompt.getToolCalls()),
      finalAssistantMessage: prompts.at(-1)?.text,
      turnCount: prompts.length,
      usage,
    });
    attachConversation(transcript, joinTurns(prompts));
    return {
      version: 1,
      scenario: { title, isNegativeTest },
      transcript,
      trace,
      expectedOutput,
      expectedToolCalls,
      usage,
    };
  }
}
