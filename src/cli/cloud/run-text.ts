import { limitsOf, type Run, type RunTarget } from "../../cloud/wire/runs.js";
import { plural } from "../../core/text.js";
import { formatDuration, formatUsd } from "../../report/format.js";
import { shareText } from "../../report/tool-choice.js";
import { INFERENCE_NOTES } from "../../report/wording.js";
import { moment } from "./table.js";

export function targetText({ servers, host }: RunTarget): string {
  return servers.map(({ name }) => name).join(" + ") + (host ? ` as ${host}` : "");
}

/** A verdict where there is one, and else how far the run is. */
function stateText({ status, result }: Run): string {
  // The status `failed` is the hub's trouble, and must not read as the verdict.
  if (status === "failed") return "stopped, no verdict";
  return status === "completed" ? (result ?? "no verdict") : status.replace("_", " ");
}

/** With what limits its meaning, as in `passed (scripted)`. */
export function standingText(run: Run): string {
  const limits = limitsOf(run);
  return stateText(run) + (limits && ` (${limits})`);
}

/** As in a decision summary, the share is of those that were measured. */
export function iterationsText({ summary: { passed, total, unmeasured, planned } }: Run): string {
  const open = planned - total - unmeasured;
  const others = [unmeasured > 0 && `${unmeasured} not measured`, open > 0 && `${open} to go`];
  return [total > 0 && `${passed} of ${plural(total, "iteration")} passed`, ...others]
    .filter(Boolean)
    .join(", ");
}

/** Only where the count of iterations would suggest another. */
function rateBesideCounts({ summary: { passed, total, passRate } }: Run): string | false {
  const differs = passRate !== null && passRate !== passed / total;
  return differs && `${shareText(passRate)}, without known failures and repeats of failed rows`;
}

/** How each model and variant fared, where a run has several. */
export function modelTexts({ byModel = [] }: Run): string[] {
  if (byModel.length < 2) return [];
  return byModel.map(({ model, variant, result, passed, failed }) => {
    const name = (model ?? "no model") + (variant ? ` under ${variant}` : "");
    return `${name} ${result ?? "no verdict"} (${passed}/${passed + failed})`;
  });
}

export function revisionText({ branch, commitSha }: Run): string {
  return [branch, commitSha?.slice(0, 8)].filter(Boolean).join(" ");
}

export function startText({ ranAt, createdAt }: Run): string {
  return moment(ranAt ?? createdAt);
}

export function runLines(run: Run): string {
  const facts: [string, string | null | false | undefined][] = [
    ["Results", iterationsText(run)],
    ["Pass rate", rateBesideCounts(run)],
    ["Replies", run.inference && INFERENCE_NOTES[run.inference]],
    ["Target", targetText(run.target)],
    ["Models", modelTexts(run).join(", ") || run.models.join(", ")],
    ["Commit", revisionText(run)],
    ["Started", startText(run)],
    ["Time", run.durationMs !== null && formatDuration(run.durationMs)],
    ["Cost", run.costUsd !== null && formatUsd(run.costUsd)],
    ["Notes", run.notes],
    ["Error", run.error && `${run.error.message} (${run.error.code})`],
  ];
  const lines = facts.flatMap(([label, value]) => (value ? `  ${label.padEnd(10)}  ${value}` : []));
  return [`Run ${run.runNumber} (${run.id}): ${standingText(run)}`, ...lines].join("\n");
}
