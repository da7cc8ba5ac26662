import type { CaseComparison, CaseSide, CaseStatus, MetricChange, RunComparison } from "../core/gates.js";
import { groupBy } from "../core/lists.js";
import { listSome, plural } from "../core/text.js";
import { percent, points } from "../verdict/gate-check.js";
import { formatCount, formatDuration, formatUsd } from "./format.js";
import type { Outcome } from "./outcomes.js";
import { placeList } from "./rows.js";
import type { Item, Section, Table } from "./sheet.js";

/** In the order in which they are listed. */
const STATUSES: [CaseStatus, string, Outcome?][] = [
  ["regressed", "regressed", "failed"],
  ["fixed", "fixed", "passed"],
  ["unchanged_failed", "still failing", "failed"],
  ["changed", "edited"],
  ["new_case", "new"],
  ["removed_case", "removed"],
  ["unmeasured", "not measured", "unmeasured"],
  ["unchanged_passed", "still passing"],
];

/** `1 regressed, 3 still passing`. */
function statusTotals({ cases }: RunComparison): string {
  const parts = STATUSES.flatMap(([status, word]) =>
    groupBy(
      cases.filter((row) => row.status === status),
      ({ cause }) => String(cause === undefined),
    ).map((group) => `${group.length} ${group[0].cause ? "with another threshold" : word}`),
  );
  const flaky = cases.filter(isFlaky).length;
  return `${parts.join(", ") || "none"}${flaky > 0 ? `; ${flaky} flaky` : ""}`;
}

/** The cases first. The tools have a section of their own, `toolChangeSection`. */
export function comparisonSections(comparison: RunComparison): Section[] {
  const cases = caseTable(comparison);
  return [
    { heading: `Cases: ${statusTotals(comparison)}`, table: cases.rows.length > 0 ? cases : undefined },
    ...rowSections(comparison),
    { heading: "Measures", table: measureTable(comparison) },
  ];
}

function rowSections({ cases }: RunComparison): Section[] {
  const items = cases.flatMap(({ title: label, rows }): Item[] => {
    if (!rows) return [];
    const { shared, added, removed, regressed, fixed } = rows;
    const details = Object.entries({ "Now failing": regressed, "Now passing": fixed }).flatMap(
      ([lead, places]) => (places.length > 0 ? `${lead} (${places.length}): ${placeList(places, 20)}` : []),
    );
    const text = `${plural(shared, "row")} in both runs, ${added} new or edited, ${removed} gone`;
    return details.length + added + removed > 0 ? [{ label, text, details }] : [];
  });
  return items.length > 0 ? [{ heading: "Rows", items }] : [];
}

function isFlaky({ base, compare }: CaseComparison): boolean {
  return base.flaky || compare.flaky;
}

function sideText({ outcome, passed, eligible, flaky }: CaseSide): string {
  if (outcome === "absent") return "–";
  if (eligible === 0) return "not measured";
  return `${passed}/${eligible} passed${outcome === "failed" ? " (case failed)" : ""}${flaky ? ", flaky" : ""}`;
}

/** Rows that fail every time make no case flaky, and may leave it above its threshold. */
export function alwaysPassed({ status, base, compare }: CaseComparison): boolean {
  return (
    status === "unchanged_passed" && [base, compare].every(({ passed, eligible }) => passed === eligible)
  );
}

/** Every case but those that passed steadily in both runs. */
function caseTable({ cases }: RunComparison): Table {
  const rows = STATUSES.flatMap(([status, word, outcome]) =>
    cases
      .filter((row) => row.status === status && !alwaysPassed(row))
      .map(({ caseKey, title, cause, base, compare }) => ({
        outcome,
        cells: [title, caseKey, cause ?? word, sideText(base), sideText(compare)],
      })),
  );
  return { head: ["Case", "Id", "Status", "Baseline", "This run"], rows };
}

function measureTable({ baseRun, compareRun, passSummary, metrics }: RunComparison): Table {
  const row = (
    name: string,
    { base, compare, percentDelta }: MetricChange,
    format: (value: number) => string,
    change?: string,
  ): string[] => [
    name,
    ...[base, compare].map((value) => (value === null ? "unknown" : format(value))),
    change ?? (percentDelta === null ? "" : `${points(percentDelta / 100)}%`),
  ];
  const shared = (summary: NonNullable<typeof passSummary>): string[][] => [
    row(
      `Pass rate, ${plural(summary.cases, "shared case")}`,
      summary.passRate,
      percent,
      `${points(summary.passRate.delta ?? 0)} points (95% interval ${summary.interval.map(points).join(" to ")})`,
    ),
    row("Median latency, shared cases", metrics.p50DurationMs, formatDuration),
    row("p95 latency, shared cases", metrics.p95DurationMs, formatDuration),
  ];
  const rows = [
    ["Model", listSome(baseRun.models, 3) || "none", listSome(compareRun.models, 3) || "none", ""],
    ...(passSummary ? shared(passSummary) : []),
    row("Measured iterations", metrics.iterations, formatCount),
    row("Tokens", metrics.totalTokens, formatCount),
    row("Estimated cost", metrics.costUsd, formatUsd),
  ];
  return { head: ["Measure", "Baseline", "This run", "Change"], rows: rows.map((cells) => ({ cells })) };
}
