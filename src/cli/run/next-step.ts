import type { LocalRunReport, ReportDocument } from "../../core/result.js";
import { isRunSet, runsOf } from "../../report/outcomes.js";
import { hasUnmeasuredVariant } from "../../report/variants.js";

/** It was cut short, or lost an iteration or a judge's answer. */
function hasWorkLeft({ passed, metadata }: LocalRunReport): boolean {
  const iterations = metadata.cases.flatMap((row) => row.iterations);
  return !passed && iterations.some(({ status, evaluatorError }) => status !== "completed" || evaluatorError);
}

/** What a user would do next with a stored run, if anything. */
export function nextStep(report: ReportDocument): string | undefined {
  const runs = runsOf(report);
  const unfinished =
    runs.some(hasWorkLeft) ||
    runs.some(hasUnmeasuredVariant) ||
    (isRunSet(report) && report.notRun.length > 0);
  // Without --update, a resume would meet the same miss.
  const missed = runs.some(({ metadata }) => metadata.issues.some(({ code }) => code === "REPLAY_MISS"));
  const resume = missed ? "test --resume --update" : "test --resume";
  if (report.verdict === "failed")
    return `Next: mcp-verdict view, ${unfinished ? `test --failed or ${resume}` : "or test --failed"}`;
  return unfinished ? `To finish it: mcp-verdict ${resume}` : undefined;
}
