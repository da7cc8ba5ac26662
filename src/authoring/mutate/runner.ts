import type { CaseResult } from "../../core/case-result.js";
import { type Cost, sumCosts } from "../../core/cost.js";
import { RunError } from "../../core/errors.js";
import type { RunIssue, SuiteFileRunResult } from "../../core/result.js";
import type { ServerBinding } from "../../core/server.js";
import type { Entry } from "../../core/transcript.js";
import type { CasePlan, Parts, Plan } from "../../engine/index.js";
import { runPlan } from "../../engine/index.js";
import { type Budget, newBudget } from "../../models/cost/budget.js";
import type { IterationRecord } from "../../record/record.js";
import { whyWithheld } from "../../report/wording.js";
import { runVerdict } from "../../verdict/run-verdict.js";
import { type Breakage, withBrokenTool } from "./breakage.js";
import { asEarlierWork } from "./standing-rows.js";

export interface CaseRun {
  plan: CasePlan;
  result: CaseResult;
  /** Of the iterations that passed. They are not redacted. */
  transcripts: (readonly Entry[])[];
}

export interface MutationRun {
  result: SuiteFileRunResult;
  cases: CaseRun[];
  /** Why the run has no verdict. Its cases then prove nothing. */
  unmeasured?: string;
}

export function hasPassed({ result }: CaseRun): boolean {
  return result.aggregation?.verdict === "passed";
}

function whyUnmeasured({
  verdict,
  termination,
  issues,
  cases,
  report,
}: SuiteFileRunResult): string | undefined {
  if (verdict === "passed" || verdict === "failed") return undefined;
  if (termination === "aborted") return "The run was interrupted.";
  const error = cases.flatMap(({ iterations }) => iterations).find((each) => each.error)?.error;
  return issues[0]?.message ?? error ?? whyWithheld(report).join(" ");
}

/** Runs cases of one plan again and again through the engine, under one budget. */
export class Runner {
  cost: Cost = sumCosts([]);
  readonly issues: RunIssue[] = [];
  readonly budget?: Budget;
  /** Why no further run could be measured. */
  #stopped?: string;

  constructor(
    private readonly plan: Plan,
    private readonly servers: Record<string, ServerBinding>,
  ) {
    this.budget = newBudget(plan.settings);
  }

  /** Throws when the run cannot be set up. */
  async run(
    cases: CasePlan[],
    intercept?: Parts["intercept"],
    earlier?: Parts["earlier"],
  ): Promise<MutationRun> {
    const kept = new Map(cases.map((each): [CasePlan, (readonly Entry[])[]] => [each, []]));
    const { suite } = this.plan;
    // Each case needs a settled verdict of its own, where a pooled rate would count just its first try.
    const defaults = { ...suite.defaults, minPassRate: undefined };
    const result = await runPlan({ ...this.plan, suite: { ...suite, defaults }, cases }, this.servers, {
      budget: this.budget,
      intercept,
      earlier,
      onPassed: (each, entries) => kept.get(each)?.push(entries),
    });
    this.cost = sumCosts([this.cost, result.report.run.cost]);
    // That every call fails is the point of a breakage, and a case that passes all the same has missed it.
    const issues = result.issues.filter(({ code }) => !intercept || code !== "EVERY_CALL_FAILED");
    for (const issue of issues) this.#note(issue);
    const verdict = runVerdict({ ...result, issues, validity: this.plan.suite.defaults.validity });
    const unmeasured = whyUnmeasured({ ...result, issues, verdict });
    if (result.termination !== "completed") this.#stopped = unmeasured;
    const runs = [...kept].flatMap(([plan, transcripts], index) => {
      const ofCase = result.cases[index];
      return ofCase ? [{ plan, result: ofCase, transcripts }] : [];
    });
    return { result, cases: runs, unmeasured };
  }

  /** A run after the baseline: its cases, or why it was not measured. What has been paid for is never thrown away. */
  async rerun(
    earlier: readonly CaseRun[],
    standing: readonly IterationRecord[],
    breakage?: Breakage,
  ): Promise<CaseRun[] | string> {
    if (this.#stopped !== undefined) return this.#stopped;
    try {
      const plans = earlier.map(({ plan }) => plan);
      const { cases, unmeasured } = await this.run(
        plans,
        breakage && ((real) => withBrokenTool(real, breakage)),
        standing.length > 0 ? asEarlierWork(standing) : undefined,
      );
      return unmeasured ?? cases;
    } catch (error) {
      if (!(error instanceof RunError)) throw error;
      const { code, phase, category, message } = error;
      this.#note({ code, phase, category, message });
      this.#stopped = category === "cancelled" ? "The run was interrupted." : message;
      return this.#stopped;
    }
  }

  #note(issue: RunIssue): void {
    if (!this.issues.some(({ message }) => message === issue.message)) this.issues.push(issue);
  }
}
