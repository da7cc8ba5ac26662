import { sumCosts } from "../../core/cost.js";
import { optionsError } from "../../core/errors.js";
import type { ServerBinding } from "../../core/server.js";
import type { CasePlan, Plan } from "../../engine/index.js";
import { countIterations, estimate, type RunContext, rowPlansOf, setUp } from "../../engine/index.js";
import { PRICES_AS_OF } from "../../models/cost/prices.js";
import type { ProgressEvent } from "../../options/values.js";
import { type Guarded, guard, heldFor, lacking, neededCalls, policyThatAllows } from "./guard.js";
import { timesWhenFailing } from "./repeats.js";
import {
  BREAKAGE_KINDS,
  type BreakageResult,
  type LeftOutCase,
  type MutationDryRun,
  type MutationReport,
  type RemainingWork,
} from "./report.js";
import { type CaseRun, hasPassed, Runner } from "./runner.js";
import { costWithout, setsItselfUp } from "./standing-rows.js";
import { mutationTargetsOf } from "./targets.js";
import { controlsFor, idsOf, type MutationTrial, runTrial, trialsOf, writersOf } from "./trial.js";

/** What is known before anything is spent. */
export interface Survey {
  /** Closed: only its tools, models and redactor are of use. */
  context: RunContext;
  servers: Record<string, ServerBinding>;
  guarded: Guarded;
  dryRun: MutationDryRun;
}

interface Watcher {
  onProgress(event: ProgressEvent): void;
  /** The baseline is done, and this many iterations are to come. */
  onPlan(plan: RemainingWork, iterations: number): void;
}

/** The baseline, and the reruns for each tool that a case is expected to use: its breakages and their controls. */
function likelyRuns(cases: readonly CasePlan[], context: RunContext): CasePlan[] {
  const writers = writersOf(context);
  const writes = (each: CasePlan): boolean =>
    neededCalls(each)
      .flat()
      .some((name) => writers.has(name));
  const any = cases.some(writes);
  const breakages = BREAKAGE_KINDS.length;
  const byRow = (each: CasePlan): CasePlan[] =>
    writes(each) && !setsItselfUp(each) ? [each] : rowPlansOf(each);
  return cases.flatMap(byRow).flatMap((each) => {
    const { isNegativeTest, execute } = each.testCase;
    const sent = neededCalls(each, (name) => writers.has(name)).length;
    const tools = Math.max(isNegativeTest || execute === false ? 0 : 1, isNegativeTest ? 0 : sent);
    const reruns =
      breakages * timesWhenFailing(each.row?.casePlan ?? each) +
      controlsFor(breakages, { own: writes(each), any }, context);
    return Array.from({ length: 1 + tools * reruns }, () => each);
  });
}

function withholding(
  needed: readonly string[],
  {
    lane: {
      toolbox: { policy, catalog },
    },
  }: RunContext,
  { withheld }: Guarded,
): Pick<MutationDryRun, "withheldTools" | "allowingPolicy"> {
  const withheldTools = [...new Set(needed)];
  if (withheldTools.length === 0) return { withheldTools };
  return { withheldTools, allowingPolicy: policyThatAllows(withheldTools, policy, withheld, catalog) };
}

/** Connects, makes the refusals of a plain run, and estimates. It calls no model and no tool. */
export async function survey(plan: Plan, servers: Record<string, ServerBinding>): Promise<Survey> {
  if (plan.cases.every((each) => each.testCase.execute === false && neededCalls(each).length === 0))
    throw optionsError(
      "Every selected case has execute: false, so none would meet a broken tool.",
      "Give mutate cases that send their calls.",
    );
  const context = await setUp(plan, servers, {});
  await context.close();
  const {
    lane: { toolbox },
    redactor,
  } = context;
  const guarded = guard(plan, toolbox);
  const { cases } = guarded.plan;
  const { file } = plan.settings;
  const { id, name } = plan.suite.suite;
  const dryRun: MutationDryRun = {
    schemaVersion: 1,
    kind: "eval-mutation-dry-run",
    ...(file !== undefined && { file }),
    suite: { id, name: redactor.text(name), sourceHash: plan.sourceHash },
    cases: new Set(cases.map(({ testCase }) => testCase.id)).size,
    estimate: estimate({ ...context, plan: { ...plan, cases: likelyRuns(cases, context) } }),
    ...withholding(
      guarded.held.flatMap((each) => heldFor(each, guarded.withheld)),
      context,
      guarded,
    ),
    leftOutCases: leftOut(
      guarded.held.map(({ testCase }) => testCase.id),
      "blocked",
    ),
    warnings: context.warnings.map((warning) => redactor.text(warning)),
  };
  return { context, servers, guarded, dryRun };
}

function announce(trials: readonly MutationTrial[], watcher: Watcher): RemainingWork {
  const controls = trials.flatMap((trial) => Array.from({ length: trial.controls }, () => trial));
  const reruns = trials.flatMap((trial) => trial.breakages.map(() => trial));
  const all = [...controls, ...reruns];
  const withRepeats = (cases: readonly CaseRun[]): CaseRun[] =>
    cases.flatMap((each) => Array.from({ length: timesWhenFailing(each.plan) }, () => each));
  const cost = sumCosts([
    ...controls.map(({ cases, standing }) => costWithout(standing, cases)),
    ...reruns.map(({ cases, standing }) => costWithout(standing, withRepeats(cases))),
  ]);
  const plan = { tools: trials.length, breakages: reruns.length, controls: controls.length, cost };
  const iterations = countIterations({ cases: all.flatMap(({ cases }) => cases.map((each) => each.plan)) });
  if (trials.length > 0) watcher.onPlan(plan, iterations);
  return plan;
}

function tally(breakages: readonly BreakageResult[]): Pick<MutationReport, "outcome" | "summary"> {
  const count = (outcome: BreakageResult["outcome"]): number =>
    breakages.filter((each) => each.outcome === outcome).length;
  const [caught, survived, notMeasured] = [count("caught"), count("survived"), count("notMeasured")];
  const outcome = survived > 0 ? "survived" : caught > 0 && notMeasured === 0 ? "caught" : "notMeasured";
  return { outcome, summary: { total: breakages.length, caught, survived, notMeasured } };
}

function leftOut(caseIds: Iterable<string>, reason: LeftOutCase["reason"]): LeftOutCase[] {
  return [...new Set(caseIds)].map((caseId) => ({ caseId, reason }));
}

/** Runs the baseline, then its passing cases against one breakage at a time. */
export async function mutate(
  { context, servers, guarded, dryRun }: Survey,
  watcher: Watcher,
): Promise<MutationReport> {
  const startedAt = performance.now();
  const {
    lane: { toolbox },
    redactor,
  } = context;
  const { plan, withheld } = guarded;
  const runner = new Runner(
    { ...plan, settings: { ...plan.settings, onProgress: watcher.onProgress } },
    servers,
  );
  const baseline = plan.cases.length > 0 ? await runner.run(plan.cases) : undefined;
  const measured = baseline?.unmeasured === undefined ? (baseline?.cases ?? []) : [];
  const trials = trialsOf(mutationTargetsOf(measured.filter(hasPassed)), measured, context);
  const firm = announce(trials, watcher);

  const grading = { ...context.lane.tools, redactor };
  const breakages: BreakageResult[] = [];
  const failedReruns: string[] = [];
  for (const trial of trials) {
    const { results, unsteady } = await runTrial(trial, runner, grading);
    breakages.push(...results);
    failedReruns.push(...unsteady);
  }

  const { cases: _, ...common } = dryRun;
  const { maxCostUsd: budgetUsd } = plan.settings;
  const tried = ({ plan, result }: CaseRun): string[] => {
    const blocks = result.iterations.flatMap(({ policyBlocks }) => policyBlocks);
    return lacking(
      plan,
      blocks.map(({ toolName }) => toolName),
      withheld,
    );
  };
  const failed = measured.filter((run) => !hasPassed(run));
  const brokenNames = new Set(trials.map(({ toolName }) => toolName));
  return {
    ...common,
    kind: "eval-mutation",
    ...tally(breakages),
    baseline: baseline
      ? {
          verdict: baseline.result.verdict,
          cases: baseline.cases.length,
          passed: baseline.cases.filter(hasPassed).length,
          reason: baseline.unmeasured,
        }
      : null,
    plan: firm,
    breakages,
    unbrokenTools: toolbox.offered.map(({ name }) => name).filter((name) => !brokenNames.has(name)),
    ...withholding([...dryRun.withheldTools, ...(baseline?.cases ?? []).flatMap(tried)], context, guarded),
    leftOutCases: [
      ...dryRun.leftOutCases,
      ...leftOut(idsOf(failed.filter((run) => tried(run).length > 0)), "blocked"),
      ...leftOut(idsOf(failed.filter((run) => tried(run).length === 0)), "failedBaseline"),
      ...leftOut(failedReruns, "failedRerun"),
    ],
    warnings: [...new Set([...dryRun.warnings, ...(baseline?.result.warnings ?? [])])],
    issues: runner.issues,
    cost: { ...runner.cost, pricesAsOf: PRICES_AS_OF, budgetUsd },
    durationMs: Math.round(performance.now() - startedAt),
  };
}
