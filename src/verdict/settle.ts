import type { CaseResult, IterationResult } from "../core/case-result.js";
import type { Trial, ValiditySettings } from "../core/decision.js";
import { iterationNumberOf, rowIndexOf } from "../core/rows.js";
import { isMostlyLost, SequentialTest, type Settled, type TryCounts } from "./sequential.js";

type Try = Trial & Pick<IterationResult, "iterationNumber" | "triedForbiddenWrite" | "cost">;

/** A case under one model, with its iterations so far in the order of their numbers. */
export interface CaseSoFar extends Pick<CaseResult, "passThreshold" | "auto"> {
  rows?: readonly { expectedTools: readonly string[] }[];
  /** Stands for those of the only row, in a case without rows. */
  expectedTools: readonly string[];
  forbiddenWriteFails?: boolean;
  iterations: readonly Try[];
}

export interface SuiteRules {
  validity: ValiditySettings;
  minPassRate?: number;
  /** The replies came from a recording, so a case can have no more tries than that holds. */
  isReplay?: boolean;
}

export interface Settlement {
  /** The numbers of the iterations that its next round holds, in order. */
  next: number[];
  /** The numbers of the repeats that are in no rate. */
  uncounted: Set<number>;
  ruling?: CaseResult["ruling"];
  /** With `auto`: its rate is too low, whatever runs next. */
  isBelowThreshold: boolean;
}

/** A case without rows is its own only row. */
interface RowSoFar {
  expectedTools: readonly string[];
  tries: Try[];
  kinds: (keyof TryCounts)[];
  counts: TryCounts;
  verdict?: Settled;
}

/** Whether each tool passed in some row, failed in all, or is still in doubt. */
type ToolVerdicts = Map<string, Settled | undefined>;

function kindOfTry(
  { status, taskVerdict, evaluatorError }: Try,
  validity: ValiditySettings,
): keyof TryCounts {
  if (status === "cancelled" || status === "skipped") return "lost";
  if (status === "completed" && !evaluatorError && taskVerdict) return taskVerdict;
  const { minCompletionRate = 1, maxEvaluatorErrorRate = 0 } = validity;
  return (status === "completed" ? maxEvaluatorErrorRate > 0 : minCompletionRate < 1) ? "excused" : "lost";
}

function isCounted(kind: keyof TryCounts): boolean {
  return kind !== "excused";
}

function countKinds(kinds: readonly (keyof TryCounts | undefined)[]): TryCounts {
  const counts = { passed: 0, failed: 0, lost: 0, excused: 0 };
  for (const kind of kinds) counts[kind ?? "excused"]++;
  return counts;
}

function rowsSoFar(soFar: CaseSoFar, { validity }: SuiteRules): RowSoFar[] {
  const { auto, rows = [soFar] } = soFar;
  const test = new SequentialTest(soFar.passThreshold);
  const byRow = rows.map((): Try[] => []);
  for (const each of soFar.iterations) byRow[rowIndexOf(each.iterationNumber, rows.length)]?.push(each);
  return rows.map(({ expectedTools }, index) => {
    const tries = byRow[index] ?? [];
    const kinds = tries.map((each) => kindOfTry(each, validity));
    const counts = countKinds(kinds);
    const row = { expectedTools, tries, kinds, counts };
    if (!auto) {
      const allFailed = counts.failed > 0 && counts.lost === 0;
      return { ...row, verdict: counts.passed > 0 ? "passed" : allFailed ? "failed" : undefined };
    }
    const passedAtOnce = auto.firstTries === 1 && kinds.find(isCounted) === "passed";
    return { ...row, verdict: passedAtOnce ? "passed" : test.settle(counts) };
  });
}

function toolVerdicts(rows: readonly RowSoFar[]): ToolVerdicts {
  const tools: ToolVerdicts = new Map();
  for (const { expectedTools, verdict } of rows)
    for (const tool of expectedTools)
      if (!tools.has(tool) || tools.get(tool) === "failed" || verdict === "passed") tools.set(tool, verdict);
  return tools;
}

/** The place of the try that stands for a row in the rate: its first, unless that is to give way to its verdict. */
function countedTry({ kinds, verdict }: RowSoFar, givesWay: (kind: keyof TryCounts) => boolean): number {
  const first = kinds.findIndex(isCounted);
  const kind = kinds[first];
  if (!kind || !verdict || !givesWay(kind)) return first;
  const settling = kinds.lastIndexOf(verdict);
  return settling >= 0 ? settling : kinds.lastIndexOf("failed");
}

interface RowRate {
  verdict?: Settled;
  /** For each row, the place of the try that counts. */
  counted: number[];
  /** The verdict waits for those of the rows that failed their first try. */
  needsRepeats?: boolean;
}

/**
 * The rate of a table is that of its first tries. Only where that falls short by no more than bad luck explains,
 * as it can with few rows, does each row count by its own verdict.
 */
function rateOfRows(rows: readonly RowSoFar[], threshold: number, isPooled: boolean): RowRate {
  const counted = rows.map((row) => countedTry(row, (kind) => kind === "lost"));
  const { passed, failed, lost } = countKinds(rows.map(({ kinds }, at) => kinds[counted[at] ?? -1]));
  const all = passed + failed + lost;
  const test = new SequentialTest(threshold);
  if (isPooled || passed + failed === 0) return { counted };
  if (passed / all >= threshold) return { verdict: "passed", counted };
  if (test.verdictOf(passed + lost, failed) === "failed") return { verdict: "failed", counted };
  if (test.verdictOf(passed, failed + lost) === "failed") return { counted };

  const settled = countKinds(rows.map(({ verdict }) => verdict));
  const byVerdict = rows.map((row) => countedTry(row, (kind) => kind !== row.verdict));
  if (settled.passed / all >= threshold) return { verdict: "passed", counted: byVerdict };
  if ((all - settled.failed) / all < threshold) return { verdict: "failed", counted: byVerdict };
  return { counted, needsRepeats: true };
}

function nextRound(
  soFar: CaseSoFar,
  rows: readonly RowSoFar[],
  matters: (row: RowSoFar) => boolean,
): number[] {
  const { passed, failed, lost, excused } = countKinds(rows.flatMap(({ kinds }) => kinds));
  if (isMostlyLost(lost + excused, passed + failed)) return [];
  const test = new SequentialTest(soFar.passThreshold);
  const numbers = rows.flatMap((row, index) => {
    // One round of repeats tells a row that is flaky from one that always fails.
    if (row.verdict || (row.tries.length > 1 && !matters(row))) return [];
    return Array.from({ length: test.more(row.counts) }, (_, at) =>
      iterationNumberOf(index, row.tries.length + at + 1, rows.length),
    );
  });
  return numbers.sort((a, b) => a - b);
}

function settleRows(
  soFar: CaseSoFar,
  rows: readonly RowSoFar[],
  isPooled: boolean,
  tools: ToolVerdicts = toolVerdicts(rows),
): Settlement {
  const { auto, iterations, passThreshold } = soFar;
  const byRow = soFar.rows !== undefined || isPooled;
  const rate = auto && byRow ? rateOfRows(rows, passThreshold, isPooled) : undefined;
  const verdict = auto && (rate ? rate.verdict : rows[0]?.verdict);
  const uncounted = new Set<number>();
  for (const [index, counted] of rate?.counted.entries() ?? [])
    for (const [at, { iterationNumber }] of rows[index]?.tries.entries() ?? [])
      if (at !== counted && rows[index]?.kinds[at] !== "excused") uncounted.add(iterationNumber);
  const standing = { uncounted, isBelowThreshold: verdict === "failed" };
  if (soFar.forbiddenWriteFails && iterations.some((each) => each.triedForbiddenWrite))
    return { ...standing, next: [], ruling: { reason: "forbiddenWriteAttempted" } };

  // A number keeps its exact meaning, unless a pooled rate could hide a tool that never works.
  const watched = isPooled || (auto && byRow) ? [...new Set(rows.flatMap((row) => row.expectedTools))] : [];
  const dead = watched.filter((tool) => tools.get(tool) === "failed");
  const hasFailed = verdict === "failed" || dead.length > 0;
  const isInDoubt = ({ expectedTools }: RowSoFar): boolean =>
    watched.length > 0 && expectedTools.some((tool) => tools.get(tool) === undefined);
  const isOpen = auto !== undefined && !isPooled && !verdict;
  const matters = (row: RowSoFar): boolean =>
    !hasFailed &&
    (!rate || rate.needsRepeats === true || isInDoubt(row) || row.kinds.find(isCounted) !== "failed");
  const next = auto ? nextRound(soFar, rows, matters) : [];
  if (dead.length > 0) return { ...standing, next, ruling: { reason: "expectedToolFailed", tools: dead } };
  const isUnsettled = !hasFailed && (isOpen || rows.some((row) => !row.verdict && isInDoubt(row)));
  return { ...standing, next, ...(isUnsettled && { ruling: { reason: "caseNotSettled" } }) };
}

/**
 * A recording stops where the case was settled, and a pass is settled sooner than a failure. So a case that is left
 * open by a replay has failed if every try that the recording answered did. The others are in no rate.
 */
function withoutMoreTries(open: Settlement, rows: readonly RowSoFar[]): Settlement {
  const others = rows.flatMap(({ tries, kinds }) => tries.filter((_, at) => kinds[at] !== "failed"));
  const isUnrecorded = ({ taskVerdict, cost }: Try): boolean => !taskVerdict && !cost?.calls;
  if (rows.some(({ counts }) => counts.failed === 0) || !others.every(isUnrecorded)) return open;
  const uncounted = new Set([...open.uncounted, ...others.map(({ iterationNumber }) => iterationNumber)]);
  return { next: [], uncounted, isBelowThreshold: true };
}

/** How a case stands once a round has ended, and what it runs next. The order of arrival plays no part. */
export function settleCase(soFar: CaseSoFar, rules: SuiteRules): Settlement {
  return settleRows(soFar, rowsSoFar(soFar, rules), rules.minPassRate !== undefined);
}

/** As `settleCase`, for all that ran under one model. In a pool, cases without rows vouch for each other's tools. */
export function settleCases(cases: readonly CaseSoFar[], rules: SuiteRules): Settlement[] {
  const isPooled = rules.minPassRate !== undefined;
  const rows = cases.map((soFar) => rowsSoFar(soFar, rules));
  const suiteTools = isPooled ? toolVerdicts(rows.flat()) : undefined;
  return cases.map((soFar, at) => {
    const own = rows[at] ?? [];
    const settlement = settleRows(soFar, own, isPooled, soFar.rows ? undefined : suiteTools);
    const isStuck = rules.isReplay && !isPooled && settlement.ruling?.reason === "caseNotSettled";
    return isStuck ? withoutMoreTries(settlement, own) : settlement;
  });
}
