import { type Cost, sumCosts } from "../../core/cost.js";
import { optionsError } from "../../core/errors.js";
import { sum } from "../../core/lists.js";
import type { ServerBinding } from "../../core/server.js";
import { listSome, plural } from "../../core/text.js";
import { estimate, type Plan, type RunContext, setUp } from "../../engine/index.js";
import { estimateCost, prefixTokens } from "../../models/cost/estimate.js";
import { PRICES_AS_OF, priceOf } from "../../models/cost/prices.js";
import { formatUsd } from "../../report/format.js";
import { guard, heldFor, policyThatAllows } from "../mutate/guard.js";
import { EngineLab, type EngineLabInput, reservedUsd, searchRowsOf, toolTextOf } from "./engine-lab.js";
import { PROPOSER_SYSTEM } from "./proposal.js";
import { checkProposer, planProposer } from "./proposer.js";
import {
  type ImprovementDryRun,
  type ImprovementReport,
  SEARCH_DEFAULTS,
  type SearchOptions,
  type WordingChange,
} from "./report.js";
import { tooFewToStart } from "./rows-needed.js";
import { iterationsOfUnits, iterationsToConfirm, TOOLS_IN_A_ROUND, WordingSearch } from "./search.js";
import { type RowSplit, splitRows } from "./split.js";

const TYPICAL_PROPOSAL_PROMPT = "word ".repeat(400);

/** What is known before anything is spent. */
export interface PreparedSearch {
  input: EngineLabInput;
  split: RowSplit;
  options: { candidates: number; seed: number };
  dryRun: ImprovementDryRun;
}

type Search = Omit<PreparedSearch, "dryRun">;

function estimateIterations(context: RunContext, { input, split }: Search, iterations: number): Cost {
  const { calls, tokens, usd } = estimate({ ...context, plan: input.plan });
  const times = iterations / (iterationsOfUnits([...split.training, ...split.heldOut]) || 1);
  const scaled = Object.entries(tokens).map(([kind, count]) => [kind, Math.round(count * times)]);
  return { calls: Math.round(calls * times), tokens: Object.fromEntries(scaled), usd: usd && usd * times };
}

/** No gain is proven for less than the baseline, one candidate and its confirmation. */
function tooLittleMoney(context: RunContext, search: Search): ImprovementDryRun["obstacle"] {
  const { maxCostUsd } = search.input.plan.settings;
  if (maxCostUsd === undefined) return undefined;
  const usdOf = (iterations: number): number => estimateIterations(context, search, iterations).usd ?? 0;
  const training = iterationsOfUnits(search.split.training);
  const rest = usdOf(training + iterationsToConfirm(search.split));
  const needed = usdOf(training) + reservedUsd(search.input, rest, 1);
  if (needed <= maxCostUsd) return undefined;
  const message = `The budget of ${formatUsd(maxCostUsd)} would not pay for the baseline, one candidate and the confirmation. Nothing was spent. Allow more than ${formatUsd(needed)}.`;
  return { outcome: "notMeasured", reason: "budget", message };
}

function estimateSearch(context: RunContext, search: Search): Cost {
  const { input, split, options } = search;
  // The failed rows run again, which comes to about one more run of the training rows.
  const iterations =
    iterationsOfUnits(split.training) * (2 + options.candidates) + iterationsToConfirm(split);
  const { cases, settings } = input.proposerPlan;
  const count = options.candidates * Math.min(TOOLS_IN_A_ROUND, input.tools.length);
  return sumCosts([
    estimateIterations(context, search, iterations),
    estimateCost({
      setup: { system: PROPOSER_SYSTEM, tools: [], maxOutputTokens: settings.maxOutputTokens },
      price: priceOf(cases[0]?.modelId ?? "", settings.prices),
      conversations: [{ prompts: [TYPICAL_PROPOSAL_PROMPT], expectedCalls: 0, count }],
    }),
  ]);
}

/** Connects, makes the refusals of a plain run, splits the rows and estimates. It calls no model and no tool. */
export async function prepareSearch(
  whole: Plan,
  servers: Record<string, ServerBinding>,
  { proposer, candidates = SEARCH_DEFAULTS.candidates, seed = SEARCH_DEFAULTS.seed }: SearchOptions,
): Promise<PreparedSearch> {
  const { models = [], file } = whole.settings;
  if (models.length > 1)
    throw optionsError(
      "improve finds wording for one model.",
      "Give one, and try the result on others as a variant.",
    );
  // No wording can change a case without a prompt.
  const prompted = { ...whole, cases: whole.cases.filter(({ hasPrompt }) => hasPrompt) };
  const [first] = prompted.cases;
  if (!first)
    throw optionsError("No selected case has a prompt, so no model reads a description.", "Add one.");
  const proposerPlan = planProposer(whole, first, proposer);
  const context = await setUp(prompted, servers, {});
  await context.close();
  const { redactor, lane } = context;
  if (proposer !== undefined) await checkProposer(proposerPlan, redactor);
  const { catalog, offered, policy } = lane.toolbox;
  const { plan, held, withheld } = guard(prompted, lane.toolbox);

  const rows = searchRowsOf(plan.cases, redactor);
  const split = splitRows([...rows.keys()], seed);
  const tools = offered.map((tool) => toolTextOf(tool, redactor));
  const input = { plan, servers, rows, tools, proposerPlan, redactor };
  const prepared = { input, split, options: { candidates, seed } };
  const needed = [...new Set(held.flatMap((each) => heldFor(each, withheld)))];
  const heldIds = listSome(held.map(({ testCase }) => testCase.id));
  const blocked = `Untried wording may mislead the model, so tools that may be destructive are blocked: ${listSome(needed)}. Without them, ${plural(held.length, "case")} cannot be checked: ${heldIds}.`;
  const { id, name } = plan.suite.suite;
  const dryRun: ImprovementDryRun = {
    schemaVersion: 1,
    kind: "eval-improvement-dry-run",
    ...(file !== undefined && { file }),
    suite: { id, name: redactor.text(name), sourceHash: plan.sourceHash },
    proposer: proposerPlan.cases[0]?.modelId ?? "",
    seed,
    rows: { training: split.training.length, heldOut: split.heldOut.length },
    estimate: estimateSearch(context, prepared),
    uncheckedCases: plan.skipped.flatMap(({ caseId, reason }) => (reason === "notSelected" ? caseId : [])),
    ...(held.length > 0 && { allowingPolicy: policyThatAllows(needed, policy, withheld, catalog) }),
    obstacle:
      held.length > 0
        ? { outcome: "notMeasured", reason: "blocked", message: blocked }
        : (tooFewToStart(split) ?? tooLittleMoney(context, prepared)),
    warnings: context.warnings.map((warning) => redactor.text(warning)),
  };
  return { ...prepared, dryRun };
}

function addedTokens(changes: readonly WordingChange[]): number {
  const count = (system: string): number => prefixTokens({ system, tools: [] });
  return sum(changes.map(({ before, after }) => count(after) - count(before)));
}

export async function runSearch(
  { input, split, options, dryRun: { obstacle, ...common } }: PreparedSearch,
  watcher: Pick<EngineLabInput, "onStage"> & Pick<Plan["settings"], "onProgress"> = input.plan.settings,
): Promise<ImprovementReport> {
  const startedAt = performance.now();
  const { onStage, onProgress } = watcher;
  const settings = { ...input.plan.settings, onProgress };
  const lab = new EngineLab({ ...input, plan: { ...input.plan, settings }, onStage });
  const search = new WordingSearch(lab, split, options);
  const outcome = obstacle ?? (await search.run().finally(() => lab.close()));
  const { findings } = search;
  const chosen = findings.candidates[findings.chosen ?? -1];
  return {
    ...common,
    kind: "eval-improvement",
    ...outcome,
    ...findings,
    ...(chosen && { addedTokens: addedTokens(chosen.changes) }),
    warnings: [...new Set([...common.warnings, ...lab.warnings])],
    issues: lab.issues,
    cost: { ...lab.cost, pricesAsOf: PRICES_AS_OF, budgetUsd: settings.maxCostUsd },
    durationMs: Math.round(performance.now() - startedAt),
  };
}
