import { sumCosts } from "../../core/cost.js";
import type { ReportDocument } from "../../core/result.js";
import { caseOutcomeOf, isRunSet, type Outcome, runsOf } from "../../report/outcomes.js";
import { wasLeftPartial } from "../../report/partial.js";
import type { RunIndex } from "./folder.js";

/** What a list shows of a run. */
export function runTotalsOf(report: ReportDocument): Omit<NonNullable<RunIndex["ending"]>, "bytes"> {
  const runs = runsOf(report);
  const rows = runs.flatMap(({ metadata }) => metadata.cases);
  const count = (outcome: Outcome): number => rows.filter((row) => caseOutcomeOf(row) === outcome).length;
  return {
    verdict: report.verdict,
    durationMs: report.durationMs,
    cases: { passed: count("passed"), failed: count("failed"), unmeasured: count("unmeasured") },
    usd: sumCosts(runs.flatMap(({ run, variants = [] }) => [run, ...variants].map(({ cost }) => cost))).usd,
    partial: wasLeftPartial(report),
    notRun: isRunSet(report) ? report.notRun : [],
  };
}
