import { RunError } from "../../core/errors.js";
import { errorCode, whyUnusable } from "../../core/files.js";
import { sum } from "../../core/lists.js";
import type { LocalRunReport, ReportDocument } from "../../core/result.js";
import type { VariantFacts } from "../../core/variant-report.js";
import { assembleRunSet } from "../../report/assemble.js";
import { VERDICT_WORDS } from "../../report/wording.js";
import { conclude } from "../conclude.js";
import type { RunRecord } from "../record.js";
import { type VariantRun, withVariants } from "../variants.js";
import { damagedRun, isRunning, type ReadableRun, recordPath } from "./folder.js";
import { readRecord } from "./reader.js";

/** Why a run has no ending, or `undefined` if it has one. */
function whyUnended({ id, index }: ReadableRun): string | undefined {
  if (index.ending) return undefined;
  const advice = index.command ? "`test --resume` finishes the last run." : "Run it again.";
  return isRunning(index)
    ? `Run ${id} is still running, as process ${index.pid}. This is what it has done so far.`
    : `Run ${id} was killed, or could not be stored to its end. ${advice}`;
}

/** What keeps a stored run's report from being the one that the run gave. Such a run must not pass. */
export function whyIncomplete(run: ReadableRun, report: ReportDocument): string | undefined {
  const { ending } = run.index;
  if (!ending || ending.verdict === report.verdict) return whyUnended(run);
  return `Run ${run.id} is damaged: part of its record is lost. It had ended as "${VERDICT_WORDS[ending.verdict]}".`;
}

function concluded(record: RunRecord, gap?: string): LocalRunReport {
  if (gap === undefined) return conclude(record).report;
  const { state } = record;
  return conclude({
    ...record,
    state: { ...state, termination: undefined, warnings: [gap, ...state.warnings] },
  }).report;
}

/** A variant's record that is missing or damaged takes nothing from the run's verdict. */
async function readVariantRuns(run: ReadableRun, file: number, { plan }: RunRecord): Promise<VariantRun[]> {
  const read = async (facts: VariantFacts): Promise<VariantRun> => {
    try {
      const record = await readRecord({ ...run, wording: facts.name }, file);
      return record
        ? { facts, report: concluded(record) }
        : { facts, why: "The stored run holds nothing of it." };
    } catch {
      return { facts, why: "Its stored record is damaged. Run the suite again." };
    }
  };
  return Promise.all((plan.variants ?? []).map(read));
}

/** The report that the run gave or, if it was killed, still runs or is damaged, that of what is left, with no pass. */
export async function readRunReport(run: ReadableRun): Promise<ReportDocument> {
  const { files, several, ending } = run.index;
  const read: { record: RunRecord; report: LocalRunReport; variants: VariantRun[] }[] = [];
  const notRun = [...(ending?.notRun ?? [])];
  for (const [at, { name: file }] of files.entries()) {
    if (notRun.some((each) => each.file === file)) continue;
    const path = recordPath(run, at);
    try {
      const record = await readRecord(run, at);
      if (record)
        read.push({ record, report: concluded(record), variants: await readVariantRuns(run, at, record) });
      else if (ending || !several)
        throw damagedRun(run.id, `is damaged: ${path} is missing. Run the suite again.`);
      else notRun.push({ file, code: "CANCELLED", message: "The run has not reached this file." });
    } catch (error) {
      // A line can be valid JSON and still not what was written.
      const why = errorCode(error).startsWith("E") ? whyUnusable(error) : "it gives no valid report";
      const fault =
        error instanceof RunError && error.code === "RUN_UNREADABLE"
          ? error
          : damagedRun(run.id, `is damaged: ${path} cannot be read, as ${why}. Run the suite again.`);
      if (!several) throw fault;
      notRun.push({ file, code: fault.code, message: fault.message });
    }
  }
  const assemble = (bases: LocalRunReport[]): ReportDocument => {
    const runs = bases.map((base, at) => withVariants(base, read[at]?.variants ?? []));
    const durationMs = ending?.durationMs ?? sum(runs.map((each) => each.durationMs));
    return (!several && runs[0]) || assembleRunSet(runs, notRun, durationMs);
  };
  const runs = read.map(({ report }) => report);
  const report = assemble(runs);
  const gap = whyIncomplete(run, report);
  // One file carries the gap: the first that is not whole, or else the one that would complete a pass.
  const open =
    read.find((each) => !each.report.metadata.complete) ?? (report.passed ? read.at(-1) : undefined);
  if (gap === undefined || !open) return report;
  return assemble(runs.with(read.indexOf(open), concluded(open.record, gap)));
}
