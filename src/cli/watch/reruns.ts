import { resolve } from "node:path";
import type { ServerBinding } from "../../core/server.js";
import { fitsStoredRun, type Plan, recordedCaseKey } from "../../engine/index.js";
import type { ReadableRun } from "../../record/files/folder.js";
import type { CaseOrder } from "../../record/record.js";
import { caseOutcomeOf, isRunSet, iterationsThat, runsOf } from "../../report/outcomes.js";
import { hasUnmeasuredVariant } from "../../report/variants.js";
import { spareFiles } from "../files.js";
import { inOrder, pathOfPlan, variantKeyOf } from "../run/case-order.js";
import { executeTest, type TestEnding } from "../run/execute.js";
import type { TestRequest } from "../run/last-run.js";
import { bindRuns, planRuns, unbound } from "../run/prepare.js";
import { filesOfSuites, readSuites } from "../run/suite-files.js";

/** By the edited checks, `auto` needs more iterations than were stored. */
function leavesCaseUnsettled({ report }: TestEnding): boolean {
  const rows = runsOf(report).flatMap(({ metadata }) => metadata.cases);
  return rows.some(({ ruling }) => ruling?.reason === "caseNotSettled");
}

function isMeasuredInFull({ report }: TestEnding): boolean {
  const runs = runsOf(report);
  const rows = runs.flatMap(({ metadata }) => metadata.cases);
  if (isRunSet(report) && report.notRun.length > 0) return false;
  return (
    runs.every((run) => run.metadata.complete && !hasUnmeasuredVariant(run)) &&
    rows.every((row) => iterationsThat("unmeasured", row).length === 0)
  );
}

/** Runs the same files again and again, and uses what each run has shown for the next. */
export class Reruns {
  /** By a file's path, the `recordedCaseKey` of each case that has failed and not passed since. */
  readonly #failing = new Map<string, Set<string>>();
  /** The hashes of the suite files that have run to their end and sent no write. */
  readonly #readOnly = new Set<string>();
  /** The run whose transcripts are still what the servers would give, and its latest regrade. */
  #current?: { source: ReadableRun; last: ReadableRun };

  constructor(
    private readonly request: TestRequest,
    /** Awaited before a run, with its servers. */
    private readonly onServers: (servers: ServerBinding[]) => Promise<void>,
  ) {}

  /** With `onlySuitesChanged`, it regrades if that grades every case. Resolves to the exit code. */
  async run(signal: AbortSignal, onlySuitesChanged: boolean): Promise<number> {
    const { request } = this;
    const { flags, paths } = request;
    const startedAt = performance.now();
    if (!onlySuitesChanged) this.#current = undefined;
    const { sources, several } = await readSuites(paths);
    await spareFiles(flags, [...filesOfSuites(sources), ...(flags.variant ?? [])]);
    const plans = await planRuns(sources, flags, signal);
    const test = { ...request, several, signal, startedAt };

    const current = this.#current;
    // A run that has been pruned or damaged is simply made again.
    const fits = (plan: Plan): Promise<boolean> | false =>
      !!current && fitsStoredRun(plan, current.source).catch(() => false);
    if (current && (await Promise.all(plans.map(fits))).every(Boolean)) {
      const regrade = { flags: { ...flags, regrade: true }, last: current.last, prepared: unbound(plans) };
      const finished = await executeTest({ ...test, ...regrade });
      current.last = finished.stored ?? current.last;
      if (signal.aborted || !leavesCaseUnsettled(finished)) return this.#note(finished);
    }

    this.#current = undefined;
    const order = this.#failuresFirst(plans);
    const prepared = await bindRuns(order ? inOrder(plans, order) : plans, flags);
    await this.onServers(prepared.flatMap(({ servers }) => Object.values(servers)));
    let wrote = false;
    const beforeWrite = async (): Promise<void> => {
      wrote = true;
    };
    const finished = await executeTest({ ...test, order, prepared }, { beforeWrite });
    const { stored } = finished;
    if (wrote) this.#readOnly.clear();
    if (isMeasuredInFull(finished)) {
      if (!wrote) for (const { sourceHash } of plans) this.#readOnly.add(sourceHash);
      this.#current = stored && { source: stored, last: stored };
    }
    return this.#note(finished);
  }

  #note({ report, code }: TestEnding): number {
    for (const { run, metadata } of runsOf(report)) {
      const path = resolve(run.file ?? "");
      const failing = this.#failing.get(path) ?? new Set();
      this.#failing.set(path, failing);
      for (const row of metadata.cases) {
        const [key, outcome] = [recordedCaseKey(row.caseId, row.effectiveModel), caseOutcomeOf(row)];
        if (outcome === "failed") failing.add(key);
        if (outcome === "passed") failing.delete(key);
      }
    }
    return code;
  }

  /** `undefined` where a case may count on what an earlier one wrote. */
  #failuresFirst(plans: readonly Plan[]): CaseOrder | undefined {
    const { parallel, beforeEach, afterEach, restartServer } = this.request.flags;
    const independent = parallel || beforeEach || afterEach || restartServer;
    const mayReorder = ({ suite, sourceHash }: Plan): boolean =>
      (suite.defaults.isolation ?? "shared") !== "shared" || this.#readOnly.has(sourceHash);
    if (!independent && !plans.every(mayReorder)) return undefined;
    const files = plans.map((plan) => {
      const path = pathOfPlan(plan);
      const rank = (key = ""): number => (this.#failing.get(path)?.has(key) ? 0 : 1);
      const cases = plan.cases.map(variantKeyOf).sort((a, b) => rank(a) - rank(b));
      return { path, cases, rank: rank(cases[0]) };
    });
    return { files: files.sort((a, b) => a.rank - b.rank).map(({ path, cases }) => ({ path, cases })) };
  }
}
