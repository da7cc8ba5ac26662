import type { IterationResult } from "../../core/case-result.js";
import type { LocalRunReport, ReportDocument } from "../../core/result.js";
import { JUDGE_SCORER_ID } from "../../core/scores.js";
import { isRunSet, runsOf } from "../../report/outcomes.js";
import { hasUnmeasuredVariant } from "../../report/variants.js";

/** It lost its reply or a judge's answer. A resume does not repeat one that lacks an `allow`, or another score. */
function isWorthRetrying({ status, evaluatorError, scores, policyBlocks }: IterationResult): boolean {
  const isUnjudged = scores.some((score) => score.scorerId === JUDGE_SCORER_ID && score.status === "error");
  const isLost = status !== "completed" || (evaluatorError === true && isUnjudged);
  return isLost && !policyBlocks.some(({ reason }) => reason === "notAskedFor");
}

/** It was cut short, lost an iteration, or is a regrade whose checks need more iterations than were stored. */
function hasWorkLeft({ passed, metadata: { cases }, run }: LocalRunReport): boolean {
  const isUnsettled =
    run.regradeOf !== undefined && cases.some(({ ruling }) => ruling?.reason === "caseNotSettled");
  return !passed && (isUnsettled || cases.some(({ iterations }) => iterations.some(isWorthRetrying)));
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
