import { groupBy, sum } from "../../core/lists.js";
import { collapsed, type Proportion } from "../../verdict/statistics.js";
import { passesOf, type RowResults, type RowTries, type SearchRow, SearchStopped } from "./lab.js";
import type { BrokenCase } from "./report.js";

const ALPHA = 0.05;
/** Tries on each side for one row, and then for each of three or more. Most doubts end after the first step. */
const STEPS = [
  { ofOneRow: 3, ofEach: 1 },
  { ofOneRow: 9, ofEach: 3 },
];
/** With fewer tries, a broken case may have passed by luck, so it is run again whatever it did. */
const FEW_TRIES = 3;

export interface BothSides {
  base: RowResults;
  changed: RowResults;
}

interface Doubt {
  caseId: string;
  toolName?: string;
  /** Those that are run again. */
  rows: SearchRow[];
  /** Whether the case would fail if these passed at that rate. */
  failsAt(rate: number): boolean;
  base: RowTries[];
  changed: RowTries[];
}

/** Those that are run again even if nothing does worse. */
export function iterationsToRecheck(rows: readonly SearchRow[]): number {
  const cases = groupBy(rows, ({ caseId }) => caseId);
  return FEW_TRIES * cases.filter((all) => sum(all.map(({ tries }) => tries)) < FEW_TRIES).length;
}

function triesOf(rows: readonly SearchRow[], results: RowResults): RowTries[] {
  return rows.flatMap((row) => results.get(row) ?? []);
}

/** The three ways in which a case can fail: by a forbidden write, by a tool that never works, and by its rate. */
function doubtsAbout(all: [SearchRow, ...SearchRow[]], { base, changed }: BothSides): Doubt[] {
  const [{ caseId, passThreshold }] = all;
  const before = (rows: SearchRow[]): Proportion => passesOf(triesOf(rows, base), "passed");
  const after = (rows: SearchRow[]): Proportion => passesOf(triesOf(rows, changed), "failed");
  const doubt = (rows: SearchRow[], failsAt: Doubt["failsAt"], toolName?: string): Doubt[] =>
    rows.length > 0 ? [{ caseId, toolName, rows, failsAt, base: [], changed: [] }] : [];

  const writing = all.filter(
    (row) => changed.get(row)?.triedForbiddenWrite && !base.get(row)?.triedForbiddenWrite,
  );
  const tools = new Set(all.flatMap(({ expectedTools }) => expectedTools));
  const dead = [...tools].flatMap((toolName) => {
    const rows = all.filter(({ expectedTools }) => expectedTools.includes(toolName));
    const hasDied = rows.length < all.length && after(rows).passed === 0 && before(rows).passed > 0;
    return hasDied ? doubt(rows, (rate) => rate < 0.5, toolName) : [];
  });
  const [was, is] = [before(all), after(all)];
  const isUnclear = is.total < FEW_TRIES;
  const differing = all.filter((row) => isUnclear || before([row]).passed !== after([row]).passed);
  const { passed, total } = after(differing);
  const failsAt = (rate: number): boolean => (is.passed - passed + rate * total) / is.total < passThreshold;
  const hasFallen = is.passed < was.passed && failsAt(passed / total);
  return [
    ...doubt(writing, () => true),
    ...dead,
    ...(hasFallen || isUnclear ? doubt(differing, failsAt) : []),
  ];
}

/** What was lost counts against the change, unless `isLenient`. */
function countsOf(doubt: Doubt, isLenient = false): { doubt: Doubt; base: Proportion; compare: Proportion } {
  return {
    doubt,
    base: passesOf(doubt.base, isLenient ? "failed" : "passed"),
    compare: passesOf(doubt.changed, isLenient ? "passed" : "failed"),
  };
}

/**
 * The cases that a change breaks. A case that did worse is only in doubt, since some always do by chance: it is run
 * again on both sides, and those fresh tries alone decide. `rows` are all the rows of their cases.
 */
export async function findBrokenCases(
  rows: readonly SearchRow[],
  seen: BothSides,
  rerun: (rows: SearchRow[], side: keyof BothSides, tries: number) => Promise<RowResults>,
): Promise<BrokenCase[]> {
  const doubts = groupBy(rows, ({ caseId }) => caseId).flatMap((all) => doubtsAbout(all, seen));
  const runAgain = async (some: readonly Doubt[], side: keyof BothSides, tries: number): Promise<void> => {
    const fresh = await rerun([...new Set(some.flatMap((doubt) => doubt.rows))], side, tries);
    for (const doubt of some) doubt[side].push(...triesOf(doubt.rows, fresh));
  };
  let open = doubts;
  for (const [step, { ofOneRow, ofEach }] of STEPS.entries()) {
    const triesFor = ({ rows }: Doubt): number => Math.max(ofEach, Math.ceil(ofOneRow / rows.length));
    for (const alike of groupBy(open, (doubt) => String(triesFor(doubt)))) {
      const tries = triesFor(alike[0]);
      await runAgain(alike, "changed", tries);
      // One that has not failed again needs no comparison.
      const failing = alike.filter(({ changed }) => changed.some(({ passed }) => passed < tries));
      await runAgain(step === 0 ? failing : alike, "base", tries);
    }
    open = open.filter((doubt) => countsOf(doubt).compare.passed < countsOf(doubt).base.passed);
  }
  const brokenIf = (isLenient: boolean): BrokenCase[] =>
    collapsed(
      open.map((doubt) => countsOf(doubt, isLenient)),
      ALPHA,
    )
      .filter(({ doubt, compare }) => doubt.failsAt(compare.passed / compare.total))
      .map(({ doubt: { caseId, toolName }, base, compare }) => ({
        caseId,
        toolName,
        base,
        changed: compare,
      }));
  const [broken, [unclear]] = [brokenIf(true), brokenIf(false)];
  if (broken.length > 0 || !unclear) return broken;
  throw new SearchStopped(
    "lost",
    `Too much was lost to tell whether the change breaks case ${unclear.caseId}.`,
  );
}
