import { basename, isAbsolute } from "node:path";
import { evidenceOfReport, summaryOfReport } from "../../report/evidence.js";
import { runsOf } from "../../report/outcomes.js";
import { runName } from "../../report/wording.js";
import type { GateFlags } from "../flags/gate.js";
import { type RunSource, runCompare, runGate } from "../gate/run.js";
import { isAbsent, loadReport, nameOfArgument } from "../load-report.js";

export { gateExitCode as exitCodeOfError } from "../gate/run.js";

/** A report's file or a stored run. A whole path is called by its last part, if that tells it from `other`. */
function localRun(argument: string, other = ""): RunSource {
  const name =
    isAbsolute(argument) && basename(argument) !== basename(other) ? basename(argument) : undefined;
  return {
    label: nameOfArgument(argument),
    isAbsent: () => isAbsent(argument),
    async fetch() {
      const { report, label, gap } = await loadReport(argument);
      const evidence = evidenceOfReport(report, { label: name ?? label });
      return {
        evidence: gap === undefined ? evidence : { ...evidence, gaps: [gap, ...evidence.gaps] },
        summaries: runsOf(report).map((run) => summaryOfReport(run)),
        suiteNames: runsOf(report).map(runName),
      };
    },
  };
}

export function gate(flags: GateFlags & { baseline?: string }, [file = ""]: string[]): Promise<number> {
  const { baseline } = flags;
  return runGate(
    flags,
    localRun(file, baseline),
    baseline === undefined ? undefined : localRun(baseline, file),
  );
}

export function compare(flags: GateFlags, [baseline = "", file = ""]: string[]): Promise<number> {
  return runCompare(flags, localRun(file, baseline), localRun(baseline, file));
}
