import type { IterationResult, ReportCase } from "../core/case-result.js";
import { sumCosts } from "../core/cost.js";
import { groupBy, sum } from "../core/lists.js";
import type { LocalRunReport, VariantReport } from "../core/result.js";
import { rowIndexOf, rowPlace } from "../core/rows.js";
import { plural } from "../core/text.js";
import { repliesOf } from "../core/transcript.js";
import type {
  PairedTries,
  VariantComparison,
  VariantFacts,
  VariantSide,
  VariantUnit,
} from "../core/variant-report.js";
import { outcomeOf, rowId } from "../report/outcomes.js";
import { measuredRate, pairedTest, rateChangeOf } from "../verdict/paired-test.js";

/** A variant with its own run's report, or with why it has none. */
export interface VariantRun {
  facts: VariantFacts;
  report?: LocalRunReport;
  why?: string;
}

export const NOT_REACHED = "The run stopped before it reached this variant.";

type SideName = "base" | "variant";
type Pair = VariantUnit & { model: string; iterations: Record<SideName, IterationResult[]> };

function countTries(iterations: readonly IterationResult[]): PairedTries {
  const count = (outcome: string): number => iterations.filter((each) => outcomeOf(each) === outcome).length;
  return { passed: count("passed"), failed: count("failed"), lost: count("unmeasured") };
}

/** The same tries of each case and row on both sides. The later rounds of `auto` have no counterpart. */
function pairsOf(base: LocalRunReport, variant: LocalRunReport): Pair[] {
  const own = new Map(base.metadata.cases.map((each) => [rowId(each), each]));
  return variant.metadata.cases.flatMap((under) => {
    const asItIs = own.get(rowId(under));
    if (!asItIs) return [];
    const { caseId, title, effectiveModel: model, rows = [undefined] } = under;
    const planned = Math.min(under.configuredIterations, asItIs.configuredIterations);
    const byRow = ({ iterations }: ReportCase): IterationResult[][] => {
      const lists = rows.map((): IterationResult[] => []);
      for (const each of iterations)
        if (each.iterationNumber <= planned) lists[rowIndexOf(each.iterationNumber, rows.length)]?.push(each);
      return lists;
    };
    const [before, after] = [byRow(asItIs), byRow(under)];
    return rows.map((row, at) => {
      const iterations = { base: before[at] ?? [], variant: after[at] ?? [] };
      const tries = { base: countTries(iterations.base), variant: countTries(iterations.variant) };
      return { caseId, title, ...(row && { row: rowPlace(row) }), ...tries, model, iterations };
    });
  });
}

function meanOf(values: readonly number[]): number | null {
  return values.length > 0 ? sum(values) / values.length : null;
}

function sideOf(pairs: readonly Pair[], name: SideName): VariantSide {
  const shared = pairs.filter((pair) => !Number.isNaN(rateChangeOf(pair)));
  const measured = shared
    .flatMap((pair) => pair.iterations[name])
    .filter((each) => outcomeOf(each) !== "unmeasured");
  return {
    ...countTries(pairs.flatMap((pair) => pair.iterations[name])),
    rate: meanOf(shared.map((pair) => measuredRate(pair[name]))),
    tokens: meanOf(measured.flatMap(({ tokens }) => tokens.total || [])),
    steps: meanOf(measured.flatMap(({ transcript }) => (transcript ? repliesOf(transcript).length : []))),
  };
}

function comparisonOf(pairs: readonly [Pair, ...Pair[]], comparisons: number): VariantComparison {
  const changed = pairs
    .filter((pair) => Math.abs(rateChangeOf(pair)) > 0)
    .sort(
      (a, b) => Math.abs(rateChangeOf(b)) - Math.abs(rateChangeOf(a)) || rateChangeOf(a) - rateChangeOf(b),
    )
    .map(({ model: _model, iterations: _iterations, ...unit }) => unit);
  return {
    model: pairs[0].model,
    ...pairedTest(pairs, comparisons),
    ...{ base: sideOf(pairs, "base"), variant: sideOf(pairs, "variant"), changed },
  };
}

function notesOnVariant(
  base: LocalRunReport,
  { metadata }: LocalRunReport,
  pairs: readonly Pair[],
): string[] {
  const iterations = pairs.flatMap((pair) => pair.iterations.variant);
  const lost = iterations.filter((each) => outcomeOf(each) === "unmeasured");
  const errors =
    metadata.issues.length > 0
      ? metadata.issues.map(({ message }) => message)
      : lost.flatMap(({ error }) => error ?? []);
  const forbidden = iterations.filter((each) => each.triedForbiddenWrite).length;
  return [
    ...(lost.length > 0
      ? [`${lost.length} of its ${plural(iterations.length, "iteration")} could not be measured.`]
      : []),
    ...[...new Set(errors)].slice(0, 2),
    ...(forbidden > 0
      ? [`The model tried a write that the case forbids in ${plural(forbidden, "iteration")}.`]
      : []),
    ...metadata.warnings.filter((warning) => !base.metadata.warnings.includes(warning)),
  ];
}

/** The report of the server as it is, with the variants beside it. Nothing else in it changes. */
export function withVariants(base: LocalRunReport, runs: readonly VariantRun[]): LocalRunReport {
  if (runs.length === 0) return base;
  const variants = runs.map(({ facts, report, why = NOT_REACHED }): VariantReport => {
    if (!report) return { ...facts, comparisons: [], notes: [why], cost: sumCosts([]), cases: [] };
    const pairs = pairsOf(base, report);
    const byModel = groupBy(pairs, ({ model }) => model);
    return {
      ...facts,
      comparisons: byModel.map((each) => comparisonOf(each, runs.length * byModel.length)),
      notes: notesOnVariant(base, report, pairs),
      cost: sumCosts([report.run.cost]),
      cases: report.metadata.cases,
    };
  });
  return { ...base, variants };
}
