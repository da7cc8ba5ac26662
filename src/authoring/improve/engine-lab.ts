import type { IterationResult } from "../../core/case-result.js";
import { type Cost, sumCosts } from "../../core/cost.js";
import { RunError } from "../../core/errors.js";
import { toJson } from "../../core/exact-json.js";
import { isObject } from "../../core/json.js";
import { groupBy, sum } from "../../core/lists.js";
import type { Redactor } from "../../core/redact.js";
import type { RunIssue } from "../../core/result.js";
import { rowIndexOf, rowPlace } from "../../core/rows.js";
import type { ServerBinding } from "../../core/server.js";
import type { ToolDefinition } from "../../core/tools.js";
import type { Variant } from "../../core/variant.js";
import {
  argumentSchemasOf,
  type CasePlan,
  type Plan,
  planOfIteration,
  planUnder,
} from "../../engine/index.js";
import { priceOf } from "../../models/cost/prices.js";
import { worstUsd } from "../../models/cost/worst-case.js";
import { outcomeOf } from "../../report/outcomes.js";
import { checksOf, promptsOf } from "../../suite/case-steps.js";
import { Runner } from "../mutate/runner.js";
import {
  type RowResults,
  type RowTries,
  type SearchLab,
  type SearchRow,
  type SearchStage,
  SearchStopped,
  sumTries,
  type ToolText,
} from "./lab.js";
import { Proposer } from "./proposer.js";

/** New wording is longer, and the held-out rows may cost more than the others did. */
const COST_MARGIN = 1.25;
/** The budget sends a call only if its worst case fits, so about this much of it can never be spent. */
const LAST_CALL = { input: 4000, output: 1024 };

/** Where each row stands in the plan. */
export type PlannedRows = ReadonlyMap<SearchRow, { plan: CasePlan; index: number }>;

function leavesOf(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(leavesOf);
  return value === null || value === undefined || typeof value === "boolean" ? [] : [String(value)];
}

export function searchRowsOf(cases: readonly CasePlan[], redactor: Redactor): PlannedRows {
  const all = cases.flatMap((plan) =>
    (plan.testCase.rows ?? [undefined]).map((row, index) => {
      const { testCase, scorers } = planOfIteration(plan, index + 1);
      const expected = checksOf(testCase).map(({ assertion }) => ("args" in assertion ? assertion.args : {}));
      const made: SearchRow = {
        caseId: testCase.id,
        place: row && rowPlace(row),
        prompts: promptsOf(testCase).map((text) => redactor.text(text)),
        systemPrompt: testCase.systemPrompt,
        values: leavesOf([row?.values, expected]),
        expectedTools: scorers.expectedTools,
        tries: plan.iterations,
        passThreshold: testCase.passThreshold,
      };
      return [made, { plan, index }] as const;
    }),
  );
  return new Map(all);
}

export function toolTextOf(tool: ToolDefinition, redactor: Redactor): ToolText {
  const textOf = (value: unknown): string => (typeof value === "string" ? redactor.text(value) : "");
  const args = Object.entries(argumentSchemasOf(tool)).map(([name, schema]) => {
    const { description, ...rest } = isObject(schema) ? schema : {};
    return { name, description: textOf(description), schema: textOf(toJson(rest)) };
  });
  return { name: tool.name, description: textOf(tool.description), arguments: args };
}

function triesOfRow(iterations: readonly IterationResult[], planned: number): RowTries {
  const failures = iterations.filter((each) => outcomeOf(each) === "failed");
  const passed = iterations.filter((each) => outcomeOf(each) === "passed").length;
  return {
    passed,
    failed: failures.length,
    lost: planned - passed - failures.length,
    triedForbiddenWrite: failures.some((each) => each.triedForbiddenWrite),
    failure: failures[0],
  };
}

export interface EngineLabInput {
  plan: Plan;
  servers: Record<string, ServerBinding>;
  rows: PlannedRows;
  tools: ToolText[];
  proposerPlan: Plan;
  redactor: Redactor;
  onStage?: (stage: SearchStage, iterations: number) => void;
}

function dearestCall({ cases, settings }: Plan): number {
  return Math.max(
    ...groupBy(cases, ({ modelId }) => modelId).map(([{ modelId }]) => {
      const price = priceOf(modelId, settings.prices);
      return price ? worstUsd(price, LAST_CALL.input, LAST_CALL.output) : 0;
    }),
  );
}

/** What must be left of the budget for iterations that should cost `usd`, and for so many proposals. */
export function reservedUsd({ plan, proposerPlan }: EngineLabInput, usd: number, proposals: number): number {
  return COST_MARGIN * usd + dearestCall(plan) + proposals * dearestCall(proposerPlan);
}

/** The search's runs and proposals, through the engine and under one budget. */
export class EngineLab implements SearchLab {
  readonly tools: ToolText[];
  readonly warnings = new Set<string>();
  readonly #runner: Runner;
  readonly #proposer: Proposer;
  #iterations = 0;

  constructor(private readonly input: EngineLabInput) {
    this.tools = input.tools;
    this.#runner = new Runner(input.plan, input.servers);
    this.#proposer = new Proposer(input.proposerPlan, input.redactor, this.#runner.budget);
  }

  get cost(): Cost {
    return sumCosts([this.#runner.cost, this.#proposer.cost]);
  }

  get issues(): RunIssue[] {
    return [...this.#runner.issues, ...this.#proposer.issues];
  }

  close(): Promise<void> {
    return this.#proposer.close();
  }

  propose(prompt: string): ReturnType<SearchLab["propose"]> {
    return this.#stopping(() => this.#proposer.ask(prompt));
  }

  async measure(
    rows: readonly SearchRow[],
    stage: SearchStage,
    variant?: Variant,
    tries?: number,
  ): Promise<RowResults> {
    if (rows.length === 0) return new Map();
    const { plan, onStage } = this.input;
    // In the file's order, since a case may count on what an earlier one wrote.
    const wanted = new Set(rows);
    const byCase = groupBy(
      [...this.input.rows].filter(([row]) => wanted.has(row)),
      ([{ caseId }]) => caseId,
    );
    const cases = byCase.map((all): CasePlan => {
      const [[, { plan: own }]] = all;
      const kept = own.testCase.rows && all.flatMap(([, { index }]) => own.testCase.rows?.[index] ?? []);
      const iterations = tries ?? own.iterations;
      return { ...own, testCase: { ...own.testCase, rows: kept }, iterations, auto: undefined };
    });
    const planned = sum(rows.map((row) => tries ?? row.tries));
    onStage?.(stage, planned);
    const { result, unmeasured } = await this.#stopping(() =>
      this.#runner.run(variant ? planUnder({ ...plan, cases }, variant).cases : cases),
    );
    this.#iterations += planned;
    if (stage === "baseline") for (const warning of result.warnings) this.warnings.add(warning);

    const results = new Map<SearchRow, RowTries>();
    for (const [at, all] of byCase.entries()) {
      const byRow = all.map((): IterationResult[] => []);
      for (const each of result.cases[at]?.iterations ?? [])
        byRow[rowIndexOf(each.iterationNumber, all.length)]?.push(each);
      for (const [index, [row]] of all.entries())
        results.set(row, triesOfRow(byRow[index] ?? [], tries ?? row.tries));
    }
    const { lost } = sumTries([...results.values()]);
    const error = result.cases
      .flatMap(({ iterations }) => iterations)
      .find((each) => outcomeOf(each) === "unmeasured")?.error;
    // A few rows may well fail in every call, but not half of the suite.
    const fault = result.issues.find(({ code, category }) =>
      code === "EVERY_CALL_FAILED" ? stage === "baseline" : ["server", "integrity"].includes(category),
    );
    if (result.termination === "completed" && !fault && lost <= planned / 2) {
      if (error) this.warnings.add(`Not every iteration was measured: ${error}`);
      return results;
    }
    if (result.termination === "aborted")
      throw new SearchStopped("interrupted", "The search was interrupted.");
    const stop = result.issues.find(({ category }) => category === "budget");
    throw new SearchStopped(
      stop ? "budget" : "lost",
      (stop ?? fault)?.message ?? error ?? unmeasured ?? "A run was cut short.",
    );
  }

  budgetNeeded(iterations: number, proposals: number): number | undefined {
    const { budget, cost } = this.#runner;
    if (!budget) return undefined;
    const ofOne = (cost.usd ?? budget.spentUsd) / this.#iterations;
    const needed = budget.spentUsd + reservedUsd(this.input, iterations * ofOne, proposals);
    return needed > budget.limitUsd ? needed : undefined;
  }

  /** A set-up that fails after something was paid for ends the search, and keeps what it has found. */
  async #stopping<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof RunError)) throw error;
      if (error.category === "cancelled")
        throw new SearchStopped("interrupted", "The search was interrupted.");
      const { code, phase, category } = error;
      const message = this.input.redactor.text(error.message);
      this.#runner.issues.push({ code, phase, category, message });
      throw new SearchStopped("lost", message);
    }
  }
}
