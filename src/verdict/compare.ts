import type { CaseEvidence, IterationEvidence, RunEvidence } from "../core/evidence.js";
import type {
  CaseComparison,
  CaseSide,
  CaseStatus,
  ComparedRun,
  MetricChange,
  RunComparison,
} from "../core/gates.js";
import { sum } from "../core/lists.js";
import { type DifferingTool, differingTools, type ToolChange } from "../core/run-tools.js";
import {
  type CasePair,
  eligible,
  isShared,
  latencyOf,
  matchedIterations,
  pairCases,
  proportionOf,
  type SharedPair,
  shiftOf,
  thresholdChange,
  whyNotShared,
} from "./pairing.js";
import { newcombe, pool } from "./statistics.js";

/**
 * What differs between two runs. It restates their cases' verdicts and decides nothing. `toolChanges` are those of
 * `toolChangesBetween`, for a caller that shows them.
 */
export function compareRuns(
  base: RunEvidence,
  compare: RunEvidence,
  toolChanges: ToolChange[] | null = null,
): RunComparison {
  const pairs = pairCases(base, compare);
  const shared = pairs.filter(isShared).filter((pair) => !pair.compare.knownFailure);
  const [before, after] = [matchedIterations(shared, "base"), matchedIterations(shared, "compare")];
  const ofRuns = (measure: (run: RunEvidence) => number | null): MetricChange =>
    difference(measure(base), measure(compare));
  return {
    schemaVersion: 1,
    baseRun: describe(base),
    compareRun: describe(compare),
    passSummary: shared.length > 0 ? passSummary(shared) : null,
    metrics: {
      p50DurationMs: difference(latencyOf(before, 0.5), latencyOf(after, 0.5)),
      p95DurationMs: difference(latencyOf(before, 0.95), latencyOf(after, 0.95)),
      iterations: ofRuns(({ cases }) => sum(cases.map((row) => eligible(row).length))),
      costUsd: ofRuns(({ costUsd }) => costUsd),
      totalTokens: ofRuns(({ totalTokens }) => totalTokens),
    },
    tools: base.tools && compare.tools && toolNames(differingTools(base.tools, compare.tools)),
    toolChanges,
    cases: pairs.map((pair) => ({
      caseKey: pair.key,
      suiteId: pair.subject.suiteId,
      caseId: pair.subject.caseId,
      ...(pair.base && pair.base.caseId !== pair.subject.caseId && { baseCaseId: pair.base.caseId }),
      title: pair.subject.title,
      ...standingOf(pair),
      base: sideOf(pair.base),
      compare: sideOf(pair.compare),
      ...(pair.rows && { rows: pair.rows }),
    })),
  };
}

export function modelsOf({ cases }: RunEvidence): string[] {
  return [...new Set(cases.flatMap(({ model }) => model ?? []))];
}

function describe(run: RunEvidence): ComparedRun {
  return { runId: run.runId, label: run.label, verdict: run.verdict, models: modelsOf(run) };
}

function difference(base: number | null, compare: number | null): MetricChange {
  const delta = base === null || compare === null ? null : compare - base;
  return { base, compare, delta, percentDelta: base && delta !== null ? (100 * delta) / base : null };
}

function passSummary(shared: readonly SharedPair[]): RunComparison["passSummary"] {
  const { base, compare } = pool(shared.map(shiftOf));
  const passRate = difference(base.passed / base.total, compare.passed / compare.total);
  return { cases: shared.length, samples: base.total, passRate, interval: newcombe({ base, compare }) };
}

function standingOf(pair: CasePair): Pick<CaseComparison, "status" | "cause"> {
  const status = statusOf(pair);
  const cause = status === "changed" && pair.base && thresholdChange(pair.base, pair.subject);
  return { status, ...(cause && { cause }) };
}

function statusOf(pair: CasePair): CaseStatus {
  const { base, compare, rows } = pair;
  if (!base) return "new_case";
  if (!compare) return "removed_case";
  const unshared = whyNotShared(pair);
  if (unshared === "unmeasured" || unshared === "changed") return unshared;
  // The verdicts are of the whole tables.
  if (rows && rows.added + rows.removed > 0) return "changed";
  if (base.verdict === "inconclusive" || compare.verdict === "inconclusive") return "unmeasured";
  if (base.verdict === compare.verdict) return `unchanged_${base.verdict}`;
  return compare.verdict === "failed" ? "regressed" : "fixed";
}

/** Whether one conversation both passed and failed. Two rows that end differently are no such sign. */
function endsBothWays(iterations: readonly IterationEvidence[]): boolean {
  const passed = new Set(iterations.flatMap(({ outcome, rowId }) => (outcome === "passed" ? [rowId] : [])));
  return iterations.some(({ outcome, rowId }) => outcome === "failed" && passed.has(rowId));
}

function sideOf(row: CaseEvidence | undefined): CaseSide {
  const iterations = row ? eligible(row) : [];
  const { passed, total } = proportionOf(iterations);
  return {
    outcome: row?.verdict ?? "absent",
    model: row?.model ?? null,
    passed,
    eligible: total,
    flaky: endsBothWays(iterations),
    costUsd: row?.costUsd ?? null,
    p95DurationMs: latencyOf(iterations, 0.95),
  };
}

function toolNames(changes: readonly DifferingTool[]): RunComparison["tools"] {
  const named = (wanted: ToolChange["change"]): string[] =>
    changes.flatMap(({ tool, change }) => (change === wanted ? tool : []));
  return { added: named("added"), removed: named("removed"), changed: named("changed") };
}
