import { evidenceOfReport, summaryOfReport } from "../../report/evidence.js";
import { runsOf } from "../../report/outcomes.js";
import { runName } from "../../report/wording.js";
import type { GateFlags } from "../flags/gate.js";
import { type RunSource, runCompare, runGate } from "../gate/run.js";
import { isAbsent, loadReport, nameOfArgument } from "../load-report.js";

export { gateExitCode as exitCodeOfError } from "../gate/run.js";

/** A report's file or a stored run. */
function localRun(argument: string): RunSource {
  return {
    label: nameOfArgument(argument),
    isAbsent: () => isAbsent(argument),
    async fetch() {
      const { report, label, gap } = await loadReport(argument);
      const evidence = evidenceOfReport(report, { label });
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
  return runGate(flags, localRun(file), baseline === undefined ? undefined : localRun(baseline));
}

export function compare(flags: GateFlags, [baseline = "", file = ""]: string[]): Promise<number> {
  return runCompare(flags, localRun(file), localRun(baseline));
}
