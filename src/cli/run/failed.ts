import { dirname } from "node:path";
import { groupsByKey } from "../../core/lists.js";
import { Redactor } from "../../core/redact.js";
import { plural } from "../../core/text.js";
import { type Plan, recordedCaseKey, recordedPlan } from "../../engine/index.js";
import { conclude } from "../../record/conclude.js";
import { fileNumber, listRuns, type ReadableRun } from "../../record/files/folder.js";
import { readRecord } from "../../record/files/reader.js";
import type { CaseOrder } from "../../record/record.js";
import { caseOutcomeOf } from "../../report/outcomes.js";
import { EXIT } from "../exit-codes.js";
import type { GlobalFlags } from "../flags/global.js";
import { show } from "../output.js";
import { pathOfPlan, variantKeyOf } from "./case-order.js";

/** How a case last went under one model. */
interface LatestResult {
  caseId: string;
  /** The definition with which it passed, if it did. */
  passedAs?: string;
}

/** What the stored runs know of one suite file. */
interface FileHistory {
  /** By `recordedCaseKey`. */
  latest: Map<string, LatestResult>;
  /** Whether a case without any result is one that the user left out, and not a new one. */
  isLeftOut(caseId: string): boolean;
}

/** The cases that a run was to run, and did not even begin. */
function unreached({ index: { command } }: ReadableRun, plan: Plan): [string, LatestResult][] {
  const listed = command?.order?.files.find(({ path }) => path === pathOfPlan(plan))?.cases;
  const [keys, ids] = [listed && new Set(listed), command?.flags.case];
  return plan.cases
    .filter(
      (each) => keys?.has(variantKeyOf(each)) ?? (!Array.isArray(ids) || ids.includes(each.testCase.id)),
    )
    .map((each) => [variantKeyOf(each), { caseId: each.testCase.id }]);
}

/** Reads back through `runs`, newest first, for as long as an older one could add something. */
async function readHistory(plan: Plan, runs: readonly ReadableRun[]): Promise<FileHistory> {
  const latest = new Map<string, LatestResult>();
  const add = (key: string, result: LatestResult): unknown => latest.has(key) || latest.set(key, result);
  const unselected = new Set<string>();
  let [hasRun, ranWhole, hadSelection] = [false, false, false];
  for (const run of runs) {
    hadSelection ||= ["case", "tag", "grep"].some((key) => run.index.command?.flags[key] !== undefined);
    const at = fileNumber(run, plan.settings.file ?? "");
    if (at < 0) continue;
    hasRun = true;
    // A record that cannot be read shows no pass.
    const report = await readRecord(run, at)
      .then((record) => record && conclude(record).report)
      .catch(() => undefined);
    if (!report) {
      for (const [key, result] of unreached(run, plan)) add(key, result);
      continue;
    }
    const { cases, selection } = report.metadata;
    // No case is to blame, as when a server died within the thresholds, so none is cleared.
    const voided =
      !report.passed && cases.every((row) => row.knownFailure || caseOutcomeOf(row) === "passed");
    for (const row of cases) {
      const passedAs = !voided && caseOutcomeOf(row) === "passed" ? row.definitionHash : undefined;
      add(recordedCaseKey(row.caseId, row.effectiveModel), { caseId: row.caseId, passedAs });
    }
    if (selection.requested) for (const { caseId } of selection.skipped) unselected.add(caseId);
    else if (report.run.partial === undefined) {
      ranWhole = true;
      const had = new Set(selection.selected);
      if (plan.cases.every((each) => latest.has(variantKeyOf(each)) || !had.has(each.testCase.id))) break;
    }
  }
  return { latest, isLeftOut: (caseId) => !ranWhole && (hasRun ? unselected.has(caseId) : hadSelection) };
}

async function notPassed(plan: Plan, runs: readonly ReadableRun[]): Promise<string[]> {
  const { latest, isLeftOut } = await readHistory(plan, runs);
  const byCase = groupsByKey(latest.values(), ({ caseId }) => caseId);
  const { cases } = recordedPlan(plan, { startedAt: "", servers: [], inference: "live" }, new Redactor());
  return cases.flatMap(({ facts: { caseId, definitionHash }, variant }) => {
    const key = recordedCaseKey(caseId, variant);
    const own = latest.get(key);
    // Under a model that is new to it, a case goes by how it did under the others.
    const results = own ? [own] : byCase.get(caseId);
    const isDue = results?.some(({ passedAs }) => passedAs !== definitionHash) ?? !isLeftOut(caseId);
    return isDue ? key : [];
  });
}

/** The cases for `--failed`: each whose latest stored result is no pass of the case as it is now. */
export async function orderOfFailed(plans: readonly Plan[], last: ReadableRun): Promise<CaseOrder> {
  const stored = await listRuns(dirname(last.folder));
  // A run that cannot be read may hold a failure, so no pass from before it counts.
  const damaged = stored.findIndex(({ index }) => !index);
  const runs = stored.slice(0, damaged < 0 ? undefined : damaged) as ReadableRun[];
  const files: CaseOrder["files"] = [];
  for (const plan of plans) files.push({ path: pathOfPlan(plan), cases: await notPassed(plan, runs) });
  const [due, all] = [files.flatMap(({ cases }) => cases), plans.flatMap(({ cases }) => cases)];
  const partial = `--failed ran only what had not passed: ${due.length} of ${plural(all.length, "case")}.`;
  return { files, partial: due.length < all.length ? partial : undefined };
}

/** Says that `--failed` has nothing to run. That is a success only after a run that passed. */
export function sayNothingFailed({ id, index }: ReadableRun, paths: string[], flags: GlobalFlags): number {
  const passed = index.ending?.verdict === "passed";
  const state = passed
    ? `every case of ${paths.join(" ")} passed when it last ran`
    : `run ${id} did not pass, but what kept it from passing is no longer among the cases of ${paths.join(" ")}`;
  const advice =
    passed && !index.ending?.partial ? "" : " Leave out --failed for a verdict on the whole suite.";
  const message = `Nothing to run: ${state}.${advice}`;
  show(flags, { schemaVersion: 1, kind: "eval-nothing-to-run", lastRun: id, message }, message);
  return passed ? EXIT.passed : EXIT.noVerdict;
}
