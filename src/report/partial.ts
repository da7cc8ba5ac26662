import type { LocalRunReport, ReportDocument } from "../core/result.js";
import { listSome } from "../core/text.js";
import { isRunSet, runsOf } from "./outcomes.js";

/** Why a file of a set did not run, after `--bail`. */
export const BAILED = {
  code: "BAILED",
  message: "--bail stopped the run at a failed case, before this file.",
};

/** Whether `--failed`, `--bail` or a regrade left something out. */
export function wasLeftPartial(report: ReportDocument): boolean {
  const bailed = isRunSet(report) && report.notRun.some(({ code }) => code === BAILED.code);
  return bailed || runsOf(report).some(({ run }) => run.partial !== undefined);
}

/** Why a run stands for only part of its suite, if it does: by the user's selection, or as `run.partial` says. */
export function whyPartial({ run, metadata: { selection } }: LocalRunReport): string | undefined {
  const selected = selection.skipped.some(({ reason }) => reason === "notSelected");
  return run.partial ?? (selected ? `only ${listSome(selection.selected)} ran.` : undefined);
}

/** What every report says of a run that is partial, or a regrade. */
export function scopeNotes(report: LocalRunReport): string[] {
  const { regradeOf } = report.run;
  const why = whyPartial(report);
  return [
    ...(regradeOf
      ? [
          `Regrade of run ${regradeOf}: its transcripts were graded again, and no server was called. The cost includes what that run spent.`,
        ]
      : []),
    ...(why ? [`Partial: ${why}`] : []),
  ];
}
