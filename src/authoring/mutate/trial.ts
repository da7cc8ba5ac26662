import type { IterationResult } from "../../core/case-result.js";
import { isReadOnly } from "../../core/tools.js";
import type { RunContext } from "../../engine/index.js";
import type { IterationRecord } from "../../record/record.js";
import type { Breakage } from "./breakage.js";
import type { BreakageResult } from "./report.js";
import { type CaseRun, hasPassed, type Runner } from "./runner.js";
import { standingIterations } from "./standing-rows.js";
import { type Grading, suggest } from "./suggest.js";
import { callsTo, type MutationTarget } from "./targets.js";

type Finding = Pick<BreakageResult, "outcome" | "caughtBy" | "reason">;

export function idsOf(runs: readonly CaseRun[]): string[] {
  return [...new Set(runs.map(({ result }) => result.caseId))];
}

function notMeasured(reason: string): Finding {
  return { outcome: "notMeasured", reason };
}

/** A verdict says something about a breakage only if an iteration that led to it met the breakage. */
function findingOf(breakage: Breakage, rerun: CaseRun[] | string): Finding {
  if (typeof rerun === "string") return notMeasured(rerun);
  const met = ({ result }: CaseRun, verdict: "passed" | "failed"): boolean =>
    result.iterations.some(
      ({ taskVerdict, transcript = [] }) =>
        taskVerdict === verdict && (breakage.kind === "missing" || callsTo(breakage, transcript).length > 0),
    );
  const failed = rerun.filter((run) => !hasPassed(run));
  const catchers = failed.filter((run) => met(run, "failed"));
  if (catchers.length > 0) return { outcome: "caught", caughtBy: idsOf(catchers) };
  if (failed.length > 0) return notMeasured("A case failed, but without calling the broken tool.");
  // A failed iteration that its case tolerates has caught nothing.
  return rerun.some((run) => met(run, "passed") || met(run, "failed"))
    ? { outcome: "survived" }
    : notMeasured("The model did not call the broken tool this time.");
}

export interface MutationTrial extends MutationTarget {
  /** How many of its breakages, from the first, follow a rerun of the cases with nothing broken. */
  controls: number;
  /** Iterations of the baseline that its reruns take over. */
  standing: IterationRecord[];
}

/** The tools that are not declared read-only. */
export function writersOf({ lane: { toolbox } }: RunContext): Set<string> {
  return new Set(toolbox.catalog.filter((tool) => !isReadOnly(tool)).map(({ name }) => name));
}

/**
 * After a write, a case may fail a rerun for the state it finds, which must not pass for a catch. Cases that write
 * need a control each time, since a breakage can keep them from tidying up, unless a hook or a fixture resets the state.
 */
export function controlsFor(
  breakages: number,
  writes: { own: boolean; any: boolean },
  { plan, lane, lanes }: RunContext,
): number {
  const refills = lanes.layout.restarts && lane.toolbox.connections.every(({ worksOnCopy }) => worksOnCopy);
  return writes.own && !plan.settings.beforeEach && !refills ? breakages : Number(writes.any);
}

export function trialsOf(
  targets: readonly MutationTarget[],
  baseline: readonly CaseRun[],
  context: RunContext,
): MutationTrial[] {
  const writers = writersOf(context);
  const wrote = ({ toolCalls }: IterationResult): boolean =>
    toolCalls.some(({ toolName, mocked, unsent }) => writers.has(toolName) && !mocked && !unsent);
  const writes = ({ result }: CaseRun): boolean => result.iterations.some(wrote);
  const any = baseline.some(writes);
  return targets.map((target) => ({
    ...target,
    standing: target.cases.flatMap(({ plan, result }) =>
      standingIterations(plan, result, target.toolName, wrote),
    ),
    controls: controlsFor(target.breakages.length, { own: target.cases.some(writes), any }, context),
  }));
}

/** Breaks one tool in each way. `unsteady` are the ids of cases that failed with nothing broken. */
export async function runTrial(
  trial: MutationTrial,
  runner: Runner,
  grading: Grading,
): Promise<{ results: BreakageResult[]; unsteady: string[] }> {
  const results: BreakageResult[] = [];
  const unsteady: string[] = [];
  const unbroken = [...trial.cases];
  const survivors = new Map<BreakageResult, CaseRun[]>();
  const control = async (): Promise<CaseRun[] | string> => {
    const rerun = await runner.rerun(trial.cases, trial.standing);
    if (typeof rerun === "string") return rerun;
    const passed = rerun.filter(hasPassed);
    unbroken.push(...passed);
    unsteady.push(...idsOf(rerun.filter((run) => !hasPassed(run))));
    return passed.length > 0 ? passed : "Its cases fail when they are rerun with nothing broken.";
  };

  let usable: CaseRun[] | string = trial.cases;
  for (const [index, breakage] of trial.breakages.entries()) {
    if (index < trial.controls) usable = await control();
    const rerun = typeof usable === "string" ? usable : await runner.rerun(usable, trial.standing, breakage);
    const { result: _, ...named } = breakage;
    const cases = idsOf(typeof usable === "string" ? trial.cases : usable);
    const result = { ...named, cases, ...findingOf(breakage, rerun) };
    results.push(result);
    if (result.outcome === "survived" && typeof rerun !== "string") survivors.set(result, rerun);
  }
  const suggestions = survivors.size > 0 ? suggest(trial, unbroken, [...survivors.values()], grading) : [];
  for (const [index, result] of [...survivors.keys()].entries()) result.suggestion = suggestions[index];
  return { results, unsteady };
}
