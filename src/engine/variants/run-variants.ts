import { RunError } from "../../core/errors.js";
import type { LocalRunReport, SuiteFileRunResult } from "../../core/result.js";
import type { ServerBinding } from "../../core/server.js";
import type { Variant } from "../../core/variant.js";
import { newBudget } from "../../models/cost/budget.js";
import { advise } from "../../options/advice.js";
import { NOT_REACHED, type VariantRun, withVariants } from "../../record/variants.js";
import { keepTokensCurrent } from "../../servers/oauth/current-tokens.js";
import type { CasePlan } from "../plan/case-plan.js";
import { checkBindings } from "../plan/check-options.js";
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

/** Copies, since the caller's own objects must not change. */
function withCurrentTokens(
  bindings: Record<string, ServerBinding>,
  onSpent: (name: string) => void,
): Record<string, ServerBinding> {
  const copies = Object.entries(bindings).map(([name, binding]) => {
    const copy = { ...binding, config: { ...binding.config } };
    keepTokensCurrent(copy, () => onSpent(name));
    return [name, copy] as const;
  });
  return Object.fromEntries(copies);
}

/** Runs all of a plan on the servers as they are, and then under each variant, on new connections. */
export async function runWithVariants(
  plan: Plan,
  given: Record<string, ServerBinding>,
  parts: Parts = {},
): Promise<SuiteFileRunResult> {
  if (plan.variants.length === 0) return runPlan(plan, given, parts);
  checkBindings(plan.serverNames, given);
  const spent: string[] = [];
  const bindings = withCurrentTokens(given, (name) =>
    spent.push(
      `Server "${name}" replaced its refresh token. The old one is spent and the new one lasted only for this run. ${advise(plan.settings.audience, { give: "tokenStore" })}`,
    ),
  );
  const budget = parts.budget ?? newBudget(plan.settings);
  const base = await runPlan(plan, bindings, { ...parts, budget });
  const runOne = (under: Plan, name: string): Promise<SuiteFileRunResult> =>
    runPlan(under, bindings, { ...parts, budget, earlier: undefined, store: parts.store?.ofVariant?.(name) });
  const report = await addVariants(plan, base.report, base.termination === "completed" ? runOne : undefined);
  const warnings = [...base.warnings, ...spent];
  const metadata = { ...report.metadata, warnings: [...report.metadata.warnings, ...spent] };
  return { ...base, warnings, report: { ...report, metadata } };
}
