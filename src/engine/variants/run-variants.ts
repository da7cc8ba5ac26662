import { RunError } from "../../core/errors.js";
import type { LocalRunReport, SuiteFileRunResult } from "../../core/result.js";
import type { ServerBinding } from "../../core/server.js";
import type { Variant } from "../../core/variant.js";
import { Budget } from "../../models/cost/budget.js";
import { NOT_REACHED, type VariantRun, withVariants } from "../../record/variants.js";
import type { CasePlan } from "../plan/case-plan.js";
import type { Plan } from "../plan/plan.js";
import { runPlan } from "../run.js";
import type { Parts } from "../setup/context.js";
import { variantFactsOf } from "./facts.js";

/**
 * The plan as a run of its own under other wording, so that nothing in it can touch the verdict of the server as it is.
 * Of `auto` it has the first round: later ones depend on the results, and would bias a comparison.
 */
export function planUnder(plan: Plan, wording: Variant): Plan {
  return {
    ...plan,
    variants: [],
    settings: { ...plan.settings, bail: false },
    cases: plan.cases.flatMap((each) => (each.hasPrompt ? { ...each, wording, auto: undefined } : [])),
  };
}

/** The cases as the server is, and then under each variant. */
export function casesInAllWordings(plan: Plan): CasePlan[] {
  return [plan, ...plan.variants.map((each) => planUnder(plan, each))].flatMap(({ cases }) => cases);
}

/** Adds each of the plan's variants to its finished run. Without `runOne`, none is reached. */
export async function addVariants(
  plan: Plan,
  base: LocalRunReport,
  runOne?: (plan: Plan, name: string) => Promise<SuiteFileRunResult>,
): Promise<LocalRunReport> {
  const runs: VariantRun[] = [];
  for (const variant of plan.variants) {
    const facts = variantFactsOf(variant);
    const under = planUnder(plan, variant);
    if (under.cases.length === 0) runs.push({ facts, why: "No selected case has a prompt." });
    else if (!runOne || plan.settings.signal?.aborted) runs.push({ facts, why: NOT_REACHED });
    else {
      try {
        runs.push({ facts, report: (await runOne(under, variant.name)).report });
      } catch (error) {
        if (!(error instanceof RunError)) throw error;
        runs.push({ facts, why: error.message });
      }
    }
  }
  return withVariants(base, runs);
}

/** Runs all of a plan on the servers as they are, and then under each variant, on new connections. */
export async function runWithVariants(
  plan: Plan,
  bindings: Record<string, ServerBinding>,
  parts: Parts = {},
): Promise<SuiteFileRunResult> {
  const { maxCostUsd, audience } = plan.settings;
  const budget = parts.budget ?? (maxCostUsd === undefined ? undefined : new Budget(maxCostUsd, audience));
  const base = await runPlan(plan, bindings, { ...parts, budget });
  const runOne = (under: Plan, name: string): Promise<SuiteFileRunResult> =>
    runPlan(under, bindings, { ...parts, budget, earlier: undefined, store: parts.store?.ofVariant?.(name) });
  const report = await addVariants(plan, base.report, base.termination === "completed" ? runOne : undefined);
  return { ...base, report };
}
