import type { Selectable } from "kysely";
import { agentText } from "../../core/agent.js";
import type { IterationResult, ReportCase } from "../../core/case-result.js";
import { sumCosts } from "../../core/cost.js";
import type { DecisionVerdict } from "../../core/decision.js";
import { sha256 } from "../../core/hash.js";
import { groupBy } from "../../core/lists.js";
import type { LocalRunReport } from "../../core/result.js";
import { knownTools } from "../../report/evidence.js";
import { caseOutcomeOf, outcomeOf, sampledIterations } from "../../report/outcomes.js";
import { pooledRateOf } from "../../report/pooled.js";
import { barsPass, pooledVerdict } from "../../verdict/run-verdict.js";
import { quantile } from "../../verdict/statistics.js";
import type { CaseCounts, RunModelTable } from "../db/trend-tables.js";
import { type RateCounts, ratedIterations } from "../store/rates.js";

export type ModelSummary = Omit<Selectable<RunModelTable>, "runId" | "ranAt">;

export const HASH_LENGTH = 12;

function countOutcomes(iterations: readonly IterationResult[]): RateCounts & { unmeasured: number } {
  const counts = { passed: 0, failed: 0, unmeasured: 0 };
  for (const each of iterations) counts[outcomeOf(each)]++;
  return counts;
}

function caseCounts(row: ReportCase, wordingHash: string): CaseCounts {
  const { passed, failed } = countOutcomes(sampledIterations(row));
  return {
    ...{ id: row.caseId, outcome: caseOutcomeOf(row), passed, failed, threshold: row.passThreshold },
    hash: row.definitionHash.slice(0, HASH_LENGTH) + wordingHash.slice(0, HASH_LENGTH),
    ...(row.knownFailure && { knownFailure: true }),
  };
}

function verdictOfCases(
  cases: ReportCase[],
  { metadata: { decision }, run }: LocalRunReport,
): DecisionVerdict {
  const deciding = cases.filter(({ knownFailure }) => !knownFailure);
  const minPassRate = decision?.minPassRate ?? run.pooled?.minPassRate;
  // No pooled rate makes up for a ruling.
  const alone = minPassRate === undefined ? deciding : deciding.filter(({ ruling }) => ruling);
  const outcomes = new Set<string>(alone.map(caseOutcomeOf));
  if (minPassRate !== undefined) outcomes.add(pooledVerdict(pooledRateOf(deciding, decision, minPassRate)));
  if (outcomes.has("failed")) return "failed";
  return outcomes.has("unmeasured") || outcomes.has("inconclusive") ? "inconclusive" : "passed";
}

function resultOfCases(cases: ReportCase[], report: LocalRunReport): DecisionVerdict | null {
  const { verdict, metadata } = report;
  if (verdict === "notEstablished") return null;
  const own = verdictOfCases(cases, report);
  // An issue does not say under which model it arose, so it bars the pass of each.
  const barred = verdict !== "passed" && metadata.issues.some((issue) => barsPass(issue, {}));
  return own === "passed" && barred ? null : own;
}

/**
 * A report's results under each model, and under each variant. A case that asks no model counts under every one,
 * as it would in a run of that model alone.
 */
export function summariesOfReport(report: LocalRunReport): ModelSummary[] {
  const { metadata, run, variants = [] } = report;
  const tools = knownTools(run)?.map(({ server, hash }) => server + hash);
  const shared = metadata.cases.filter(({ rail }) => rail === "none");
  const summary = (model: string, asked: ReportCase[], variant = { name: "", hash: "" }): ModelSummary => {
    const cases = [...asked, ...shared];
    const iterations = cases.flatMap((row) => row.iterations);
    const measured = iterations.filter((each) => outcomeOf(each) !== "unmeasured");
    const times = measured.flatMap(({ untimed, durationMs }) => (untimed ? [] : durationMs));
    const cost = sumCosts(cases.map((row) => row.cost));
    const agent = run.agents?.find(({ id }) => id === model);
    return {
      model,
      variant: variant.name,
      result: resultOfCases(cases, report),
      ...countOutcomes(cases.flatMap((row) => ratedIterations(row, metadata))),
      unmeasured: iterations.length - measured.length,
      costUsd: cost.calls > 0 ? cost.usd : null,
      p95DurationMs: times.length < measured.length ? null : quantile(times, 0.95),
      setup: {
        minPassRate: metadata.decision?.minPassRate ?? run.pooled?.minPassRate,
        maxSteps: metadata.execution.settings.maxSteps,
        toolsHash: tools && sha256(tools.sort().join()).slice(0, HASH_LENGTH),
        agent: agent && agentText(agent),
      },
      cases: cases.map((row) => caseCounts(row, variant.hash)),
    };
  };
  const byModel = (cases: ReportCase[], variant?: { name: string; hash: string }): ModelSummary[] =>
    groupBy(
      cases.filter(({ rail }) => rail !== "none"),
      ({ effectiveModel }) => effectiveModel,
    ).map((own) => summary(own[0].effectiveModel, own, variant));
  const asItIs = byModel(metadata.cases);
  return [
    ...(asItIs.length > 0 ? asItIs : [summary("", [])]),
    ...variants.flatMap((variant) => byModel(variant.cases, variant)),
  ];
}
