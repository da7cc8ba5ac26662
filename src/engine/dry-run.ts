import { type Cost, sumCosts } from "../core/cost.js";
import type { DryRunReport } from "../core/result.js";
import type { ServerBinding } from "../core/server.js";
import { judgePrompt } from "../grading/judge.js";
import { estimateCost, prefixTokens } from "../models/cost/estimate.js";
import { PRICES_AS_OF } from "../models/cost/prices.js";
import { advise } from "../options/advice.js";
import { promptsOf } from "../suite/case-steps.js";
import { stopsUnsent } from "../suite/keys/conversation.js";
import type { Plan } from "./plan/plan.js";
import { countIterations, rowPlansOf } from "./plan/row-plan.js";
import { type RunContext, setUp } from "./setup/context.js";
import { casesInAllWordings } from "./variants/run-variants.js";

/** Stands for the calls, results and answer that a judge would be shown beside the prompts. */
const TYPICAL_TRANSCRIPT = "word ".repeat(600);

/** With `auto`, of the first round: that is all of a run in which everything passes. */
export function estimate({ plan, agents, judges, redactor, lane }: RunContext): Cost {
  const cases = plan.cases.flatMap(rowPlansOf);
  // A host's search takes a reply of its own before the first call.
  const searches = plan.host?.profile?.search ? 1 : 0;
  const talking = [...agents].map(([model, open]) => {
    const conversations = cases
      .filter(({ hasPrompt, modelId }) => hasPrompt && modelId === model)
      .map((each) => ({
        prompts: promptsOf(each.testCase),
        expectedCalls: Math.max(searches, new Set(each.scorers.expectedCalls.map(String)).size) + searches,
        count: each.iterations,
        maxSteps: (each.testCase.execute === false ? 1 : (each.testCase.maxSteps ?? Infinity)) + searches,
        stopsUnsent: stopsUnsent(each.testCase),
        setup: open.setupFor?.(
          lane.toolbox.offerFor(
            each.testCase,
            each.wording,
            searches ? new Set(each.scorers.expectedTools) : undefined,
          ),
        ),
      }));
    return estimateCost({ ...open, conversations });
  });
  const judging = [...judges].map(([model, open]) => {
    const conversations = cases.flatMap((each) => {
      if (each.judge?.settings.model !== model) return [];
      const text = [...promptsOf(each.testCase), TYPICAL_TRANSCRIPT].join("\n");
      const prompt = judgePrompt(each.judge.settings, [{ kind: "prompt", step: 0, text }], redactor);
      return [{ prompts: [prompt], expectedCalls: 0, count: each.iterations }];
    });
    return estimateCost({ ...open, conversations });
  });
  // What an agent sends to its model, and what it pays, is not known.
  const ofAgents = cases.some(({ agent }) => agent) ? [{ ...sumCosts([]), usd: null }] : [];
  return sumCosts([...talking, ...judging, ...ofAgents]);
}

/** The figures of a run in which every `auto` case reaches its cap. */
function atMost(context: RunContext): DryRunReport["atMost"] {
  if (!context.plan.cases.some(({ auto }) => auto)) return undefined;
  const cases = context.plan.cases.map((each) => ({
    ...each,
    iterations: each.auto?.cap ?? each.iterations,
  }));
  const plan = { ...context.plan, cases };
  return { iterations: countIterations(plan), estimate: estimate({ ...context, plan }) };
}

/** Sets a run up as far as its first call, and says what it would do and cost. */
export async function dryRun(plan: Plan, servers: Record<string, ServerBinding>): Promise<DryRunReport> {
  const context = await setUp({ ...plan, settings: { ...plan.settings, record: undefined } }, servers, {});
  await context.close();
  const opened = [...context.agents.values()];
  const { file } = plan.settings;
  const notices = context.lane.toolbox.connections.flatMap(({ incidents }) =>
    incidents.map(({ message }) => message),
  );
  const warnings = [...context.warnings, ...opened.flatMap(({ model }) => [...model.warnings]), ...notices];
  const cases = casesInAllWordings(plan);
  const whole = { ...context, plan: { ...context.plan, cases } };
  const expected = estimate(whole);
  const most = atMost(whole);
  const { maxCostUsd = Number.POSITIVE_INFINITY } = plan.settings;
  if ((expected.usd ?? 0) > maxCostUsd)
    warnings.push(
      advise(plan.settings.audience, {
        option: "maxCostUsd",
        say: "The estimate is above {}, so the run would stop early.",
      }),
    );
  return {
    schemaVersion: 1,
    kind: "eval-dry-run",
    ...(file !== undefined && { file }),
    suite: { id: plan.suite.suite.id, sourceHash: plan.sourceHash },
    servers: context.servers,
    tools: context.lane.toolbox.offered.length,
    models: [...new Set([...context.agents.keys(), ...context.judges.keys()])],
    ...(context.agentFacts && { agents: context.agentFacts() }),
    cases: new Set(plan.cases.map(({ testCase }) => testCase)).size,
    ...(plan.variants.length > 0 && { variants: plan.variants.map(({ name }) => name) }),
    iterations: countIterations({ cases }),
    prefixTokens: opened[0] ? prefixTokens(opened[0].setup) : 0,
    estimate: { ...expected, pricesAsOf: PRICES_AS_OF },
    ...(most && { atMost: most }),
    warnings: warnings.map((warning) => context.redactor.text(warning)),
  };
}
