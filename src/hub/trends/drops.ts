// What broke, and when: the places where a line fell, or turned from passing to failing.
import { type Group, groupBy, sum } from "../../core/lists.js";
import type { Proportion } from "../../verdict/statistics.js";
import type { CaseCounts } from "../db/trend-tables.js";
import type { ModelResult } from "../store/model-results.js";
import { type CaseEdit, type CasePoint, editBetween, measuredCases } from "./case-history.js";
import { fallsIn, rateOf } from "./change-points.js";
import { countsInTrends, inTimeOrder, settingOf, type TrendLine } from "./lines.js";

/** How often a history of nothing but chance may show a drop, over all its lines and cases. */
const FALSE_ALARMS = 0.05;

/**
 * `fell`: by more than chance, in cases with no known edit. `unsure`: the line fails since, on too few tries to
 * tell. The others: it failed with a change that is not the server's.
 */
export type DropCause = "fell" | "unsure" | CaseEdit | "new" | "unmarked" | "model" | "minPassRate";

export interface DropFinding {
  line: TrendLine;
  cause: DropCause;
  /** Absent where it is about the line as a whole. */
  caseId?: string;
  /** It happened after `base`, and by `point`. */
  base: ModelResult;
  point: ModelResult;
  /** Of a fall, these are of several runs. A new case has no `before`. */
  before?: Proportion;
  after: Proportion;
  recovered?: ModelResult | undefined;
}

/** The findings that one change may explain. The first has the narrowest range. */
export type Drop = Group<DropFinding>;

function proportion({ passed, failed }: { passed: number; failed: number }): Proportion {
  return { passed, total: passed + failed };
}

/** The counts of a case, or of a whole line, over runs in which it was not edited. */
interface Series {
  line: TrendLine;
  caseId?: string;
  /** The run in which it passed again, once it was edited. */
  mended?: ModelResult | undefined;
  samples: { point: ModelResult; tries: Proportion; version: string; passed: boolean }[];
}

type VersionOf = (counts: CaseCounts) => string;

/**
 * A threshold changes no iteration, so a case keeps its version through a new one. The hash covers the threshold,
 * so an edit made in the same step cannot be seen.
 */
function versionsOf(cases: Group<CasePoint>[]): VersionOf {
  const versions = new Map<string, string>();
  const versionOf: VersionOf = ({ id, hash }) => versions.get(id + hash) ?? id + hash;
  for (const history of cases)
    history.forEach(({ counts }, at) => {
      const before = history[at - 1]?.counts;
      const like = before && editBetween(before, counts) === "threshold" ? before : counts;
      if (!versions.has(counts.id + counts.hash)) versions.set(counts.id + counts.hash, versionOf(like));
    });
  return versionOf;
}

/** Each case weighs the same, however often it ran: `auto` runs a failing one more often. */
function lineSample(point: ModelResult, versionOf: VersionOf): Series["samples"] {
  const cases = point.cases.filter(({ knownFailure }) => !knownFailure);
  const each = cases.map(proportion);
  if (cases.length < 2 || !countsInTrends(point) || each.some(({ total }) => total === 0)) return [];
  const weight = each.reduce((least, { total }) => Math.min(least, total), Number.POSITIVE_INFINITY);
  const tries = { passed: Math.round(weight * sum(each.map(rateOf))), total: weight * cases.length };
  const definitions = cases.map(versionOf);
  return [{ point, tries, version: definitions.sort().join(), passed: point.result === "passed" }];
}

function caseSample({ point, counts }: CasePoint, versionOf: VersionOf): Series["samples"] {
  const tries = proportion(counts);
  return counts.knownFailure || tries.total === 0
    ? []
    : [{ point, tries, version: versionOf(counts), passed: counts.outcome === "passed" }];
}

function splitAtEdits({ samples, ...subject }: Series): Series[] {
  const parts: Series[] = [];
  samples.forEach((sample, at) => {
    if (sample.version !== samples[at - 1]?.version) parts.push({ ...subject, samples: [] });
    parts.at(-1)?.samples.push(sample);
    if (sample.passed) for (const earlier of parts.slice(0, -1)) earlier.mended ??= sample.point;
  });
  return parts;
}

function varies({ samples }: Series): boolean {
  return new Set(samples.map(({ tries }) => rateOf(tries))).size > 1;
}

function falls(histories: Map<TrendLine, Group<CasePoint>[]>): DropFinding[] {
  const searched = [...histories]
    .flatMap(([line, cases]): Series[] => {
      const versionOf = versionsOf(cases);
      return [
        ...cases.map((history) => ({
          line,
          caseId: history[0].counts.id,
          samples: history.flatMap((each) => caseSample(each, versionOf)),
        })),
        { line, samples: line.points.flatMap((point) => lineSample(point, versionOf)) },
      ];
    })
    .flatMap(splitAtEdits)
    .filter(varies);
  // Each place that is looked at takes its share.
  const alpha = FALSE_ALARMS / sum(searched.map(({ samples }) => samples.length - 1));
  return searched.flatMap(({ samples, mended, ...subject }) => {
    const series = samples.map(({ tries }) => tries);
    return fallsIn(series, alpha).flatMap(({ lastGood, firstBad, recovered = -1, ...levels }) => {
      const [base, point, back] = [lastGood, firstBad, recovered].map((at) => samples[at]?.point);
      return base && point
        ? { ...subject, ...levels, cause: "fell", base, point, recovered: back ?? mended }
        : [];
    });
  });
}

function fails({ outcome, knownFailure }: CaseCounts): boolean {
  return outcome === "failed" && !knownFailure;
}

/** The cases that began to fail as they were added or edited, or lost their mark as a known failure. */
function editFailures(line: TrendLine, history: Group<CasePoint>): DropFinding[] {
  return history.flatMap(({ point, counts }, at): DropFinding | [] => {
    const earlier = history[at - 1];
    if (!fails(counts) || (earlier && fails(earlier.counts))) return [];
    const recovered = history.slice(at).find((later) => later.counts.outcome === "passed")?.point;
    const found = { line, caseId: counts.id, point, after: proportion(counts), recovered };
    if (!earlier) {
      const base = line.points.findLast((each) => countsInTrends(each) && inTimeOrder(each, point) < 0);
      const isNew = base && base.cases.length > 0 && !base.cases.some(({ id }) => id === counts.id);
      return isNew ? { ...found, cause: "new", base } : [];
    }
    const cause = earlier.counts.knownFailure ? "unmarked" : editBetween(earlier.counts, counts);
    // What fails the old threshold too is not the new one's doing.
    if (!cause || (cause === "threshold" && rateOf(found.after) < earlier.counts.threshold)) return [];
    return { ...found, cause, base: earlier.point, before: proportion(earlier.counts) };
  });
}

/** The run that a line took over from: the one before it in its setting, under a model that ran no more. */
function predecessorOf(first: ModelResult, lines: readonly TrendLine[]): ModelResult | undefined {
  const ended = lines.flatMap(({ points }) => points.findLast(countsInTrends) ?? []);
  return ended
    .filter((last) => settingOf(last) === settingOf(first) && inTimeOrder(last, first) < 0)
    .sort(inTimeOrder)
    .at(-1);
}

/** Whether it would have passed by the rule of `base`. */
function passesAs({ setup: { minPassRate } }: ModelResult, point: ModelResult): boolean {
  return minPassRate === undefined ? !point.cases.some(fails) : rateOf(proportion(point)) >= minPassRate;
}

/** Where a line went from passed to failed. One that passed again was chance, unless its setting changed. */
function verdictTurns(line: TrendLine, lines: readonly TrendLine[]): DropFinding[] {
  const decided = line.points.filter(countsInTrends);
  return decided.flatMap((point, at): DropFinding | DropFinding[] => {
    const base = decided[at - 1] ?? predecessorOf(point, lines);
    if (base?.result !== "passed" || point.result !== "failed") return [];
    const recovered = decided.slice(at).find(({ result }) => result === "passed");
    const whole = { line, base, point, before: proportion(base), after: proportion(point), recovered };
    if (base.model !== point.model) return { ...whole, cause: "model" };
    if (base.setup.minPassRate !== point.setup.minPassRate && passesAs(base, point))
      return { ...whole, cause: "minPassRate" };
    if (recovered) return [];
    const earlier = new Map(base.cases.map((counts) => [counts.id, counts]));
    const cases = point.cases.filter(fails).flatMap((counts): DropFinding | [] => {
      const before = earlier.get(counts.id);
      if (before?.outcome !== "passed") return [];
      return {
        ...whole,
        cause: "unsure",
        caseId: counts.id,
        before: proportion(before),
        after: proportion(counts),
      };
    });
    return cases.length > 0 ? cases : { ...whole, cause: "unsure" };
  });
}

function overlap(a: DropFinding, b: DropFinding): boolean {
  return inTimeOrder(a.base, b.point) < 0 && inTimeOrder(b.base, a.point) < 0;
}

function revisionsOf({ base, point }: DropFinding): string {
  return [base, point].map(({ run }) => run.commitSha ?? run.id).join();
}

/** Findings of one line go together if their ranges meet, and those of two if they lie between the same commits. */
function grouped(findings: DropFinding[]): Drop[] {
  const span = ({ base, point }: DropFinding): number => point.ranAt - base.ranAt;
  const together = (a: DropFinding, b: DropFinding): boolean =>
    overlap(a, b) && (a.line === b.line || revisionsOf(a) === revisionsOf(b));
  const drops: Drop[] = [];
  const alike = groupBy(findings, ({ line, base, point }) => line.key + base.run.id + point.run.id);
  for (const group of alike.sort(([a], [b]) => span(a) - span(b))) {
    const drop = drops.find(([first]) => together(first, group[0]));
    if (drop) for (const each of group) drop.push(each);
    else drops.push(group);
  }
  return drops;
}

/** Newest first. A variant is an experiment and breaks nothing. */
export function dropsOf(all: readonly TrendLine[]): Drop[] {
  const lines = all.filter(({ variant }) => !variant);
  const histories = new Map(lines.map((line) => [line, measuredCases(line)]));
  const fallen = falls(histories);
  const turns = lines.flatMap((line) => verdictTurns(line, lines));
  const edits = [...histories].flatMap(([line, cases]) => cases.flatMap((each) => editFailures(line, each)));
  const ofCases = [...fallen.filter(({ caseId }) => caseId !== undefined), ...edits];
  const isExplained = (finding: DropFinding): boolean =>
    ofCases.some(
      (other) =>
        other.line === finding.line &&
        overlap(other, finding) &&
        (finding.caseId === undefined || finding.caseId === other.caseId),
    );
  const others = [...fallen.filter(({ caseId }) => caseId === undefined), ...turns].filter(
    (finding) => (finding.cause !== "fell" && finding.cause !== "unsure") || !isExplained(finding),
  );
  return grouped([...ofCases, ...others]).sort(([a], [b]) => inTimeOrder(b.point, a.point));
}
