import { sumCosts } from "../core/cost.js";
import type { LocalRunReport, VariantReport } from "../core/result.js";
import { listSome, plural } from "../core/text.js";
import type { PairedTries, VariantComparison, VariantSide, VariantUnit } from "../core/variant-report.js";
import { fewestUnitsToTell, rateChangeOf } from "../verdict/paired-test.js";
import { formatCount } from "./format.js";
import type { Outcome } from "./outcomes.js";
import type { Item, Section } from "./sheet.js";
import { costText } from "./wording.js";

const FINDING_WORDS = { better: "better", worse: "worse", cannotTell: "cannot tell" };
const FINDING_MARKS: Record<VariantComparison["finding"], Outcome | undefined> = {
  better: "passed",
  worse: "failed",
  cannotTell: undefined,
};
/** How many are listed of the cases whose rate fell, and of those whose rate rose. */
const MOST_CHANGED = 3;

/** A variant under one model. Without a comparison, it did not run. */
interface Contender {
  variant: VariantReport;
  comparison?: VariantComparison;
}

/** In points. What is not 0 does not read as 0. */
function signedPoints(fraction: number): string {
  const points = Math.abs(fraction * 100);
  const size = points > 0 && points < 1 ? Math.max(0.1, points).toFixed(1) : Math.round(points);
  return `${fraction > 0 ? "+" : fraction < 0 ? "-" : ""}${size}`;
}

function sideCells({ rate, tokens, steps }: VariantSide): string[] {
  return [
    rate === null ? "" : `${Math.round(rate * 100)}%`,
    tokens === null ? "" : formatCount(tokens),
    steps === null ? "" : steps.toFixed(1),
  ];
}

function cellsOf({ variant, comparison }: Contender): string[] {
  if (!comparison || comparison.units === 0) return [variant.name, "not measured", "", "", "", ""];
  const { finding, difference, interval } = comparison;
  const points = `${signedPoints(difference)} (${interval.map(signedPoints).join(" to ")})`;
  return [variant.name, FINDING_WORDS[finding], points, ...sideCells(comparison.variant)];
}

function triesText({ passed, failed }: PairedTries): string {
  return `${passed}/${passed + failed}`;
}

function changeText({ title, row, base, variant }: VariantUnit): string {
  return `${triesText(base)} → ${triesText(variant)}  ${title}${row ? ` (${row})` : ""}`;
}

function movementText(
  { finding, units, improved, worsened, base }: VariantComparison,
  tests: number,
): string {
  const needed = fewestUnitsToTell(tests);
  return [
    `Of ${units} ${units === 1 ? "case or row" : "cases or rows"}, ${improved} went up and ${worsened} down.`,
    finding === "cannotTell" &&
      improved + worsened < needed &&
      `To tell, at least ${needed} must move one way.`,
    base.lost > 0 && `As it is, ${plural(base.lost, "iteration")} could not be measured.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function itemOf({ variant, comparison }: Contender, tests: number): Item {
  const { name, changes, notes } = variant;
  const { changed = [] } = comparison ?? {};
  const shown = [-1, 1].flatMap((sign) =>
    changed.filter((unit) => Math.sign(rateChangeOf(unit)) === sign).slice(0, MOST_CHANGED),
  );
  const more = changed.length - shown.length;
  return {
    label: name,
    text: comparison?.units ? movementText(comparison, tests) : "Nothing to compare.",
    details: [
      ...notes,
      `Changes: ${listSome(changes, 6)}`,
      ...shown.map(changeText),
      ...(more > 0 ? [`and ${more} more`] : []),
    ],
  };
}

function sectionOf(heading: string, contenders: readonly Contender[], tests: number): Section {
  const [widest] = contenders.flatMap(({ comparison }) => comparison ?? []).sort((a, b) => b.units - a.units);
  const level = Number(((widest?.level ?? 0.95) * 100).toFixed(2));
  return {
    heading,
    table: {
      head: ["Wording", "Finding", `Points (${level}% interval)`, "Passed", "Tokens", "Steps"],
      rows: [
        ...(widest ? [{ cells: ["(as it is)", "", "", ...sideCells(widest.base)] }] : []),
        ...contenders.map((each) => ({
          outcome: each.comparison && FINDING_MARKS[each.comparison.finding],
          cells: cellsOf(each),
        })),
      ],
    },
    items: contenders.map((each) => itemOf(each, tests)),
  };
}

/** The variants beside the server as it is: one section for each model. */
export function variantSections({ variants = [] }: LocalRunReport): Section[] {
  if (variants.length === 0) return [];
  const models = [...new Set(variants.flatMap(({ comparisons }) => comparisons.map(({ model }) => model)))];
  const columns = models.length > 0 ? models : [undefined];
  return columns.map((model) =>
    sectionOf(
      `Variants${models.length > 1 ? ` under ${model}` : ""} (no part of the verdict)`,
      variants.map((variant) => ({
        variant,
        comparison: variant.comparisons.find((each) => each.model === model),
      })),
      variants.length * columns.length,
    ),
  );
}

/** What the variants cost beside the runs themselves, if they asked a model. */
export function variantsCostText(runs: readonly LocalRunReport[]): string | undefined {
  const cost = sumCosts(runs.flatMap(({ variants = [] }) => variants.map((each) => each.cost)));
  return cost.calls > 0 ? costText(cost) : undefined;
}

/** Whether some variant was cut short, or lost an iteration. */
export function hasUnmeasuredVariant({ variants = [], metadata }: LocalRunReport): boolean {
  return (
    metadata.cases.some(({ rail }) => rail !== "none") &&
    variants.some(
      ({ comparisons }) => comparisons.length === 0 || comparisons.some(({ variant }) => variant.lost > 0),
    )
  );
}
