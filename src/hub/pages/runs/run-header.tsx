import type { ComponentChildren, VNode } from "preact";
import { isDecided, isLive, limitsOf } from "../../../cloud/wire/runs.js";
import type { LocalRunReport } from "../../../core/result.js";
import { listSome, plural } from "../../../core/text.js";
import { formatDuration, formatUsd } from "../../../report/format.js";
import { scopeNotes } from "../../../report/partial.js";
import type { Item } from "../../../report/sheet.js";
import { shareText } from "../../../report/tool-choice.js";
import { Callouts, Facts } from "../../../report/views/parts.js";
import { INFERENCE_NOTES, narrowScope, whyWithheld } from "../../../report/wording.js";
import { rateCountsOf } from "../../store/rates.js";
import { ranBefore } from "../../store/run-order.js";
import type { ListedRun, RunRow } from "../../store/runs.js";
import { runOutcome, runWord, State, shortSha, tallyText, timeText } from "../frame/parts.js";
import { runPath } from "../frame/paths.js";

/** Such as `notes as claude-code`. Empty for an upload that names none. */
export function serversText({ target: { servers, host } }: ListedRun): string {
  const names = listSome(
    servers.map(({ name }) => name),
    3,
  );
  return names && host ? `${names} as ${host}` : names;
}

export function revisionOf({ branch, commitSha }: ListedRun): string {
  return [branch, commitSha && shortSha(commitSha)].filter(Boolean).join(" @ ");
}

function caveatsOf(run: ListedRun, report: LocalRunReport | undefined): string[] {
  const scope = report && narrowScope([report]);
  return [
    ...(report ? scopeNotes(report) : [run.partial && "Partial: only some cases or rows were selected."]),
    run.error?.message,
    ...(report ? [...whyWithheld(report), INFERENCE_NOTES[report.run.inference]] : []),
    scope && `Only ${scope}.`,
    isLive(run.status) && run.cancelRequestedAt !== null && "Cancelling. What it has measured is kept.",
  ].filter((text) => typeof text === "string");
}

function Progress({ run: { passed, failed, unmeasured, planned, mayGrow } }: { run: ListedRun }): VNode {
  const done = passed + failed + unmeasured;
  return (
    <p class="progress" id="progress">
      <progress value={done} max={planned || 1} aria-label="Iterations done" />
      <span role="status">
        {planned > 0
          ? `${done} of ${mayGrow ? "at least " : ""}${plural(planned, "iteration")} done`
          : "Waiting for results"}
      </span>
    </p>
  );
}

/** Only where the count of iterations would suggest another. */
function rateBesideTally(run: ListedRun): string | false {
  const { passed, failed } = rateCountsOf(run);
  const differs = run.uncountedPassed + run.uncountedFailed > 0 && passed + failed > 0;
  return differs && `${shareText(passed / (passed + failed))} of the ${passed + failed} that count`;
}

interface HeaderProps {
  run: RunRow;
  suiteName: string;
  report: LocalRunReport | undefined;
  /** The first line of its decision summary. */
  decision: Item | undefined;
  actions: ComponentChildren;
  children: ComponentChildren;
}

export function RunHeader({ run, suiteName, report, decision, actions, children }: HeaderProps): VNode {
  const { passed, failed, unmeasured, costUsd, durationMs, p95DurationMs } = run;
  const outcome = runOutcome(run);
  const [began, arrived] = [timeText(run.ranAt), timeText(run.createdAt)];
  const context = [
    `${began} UTC`,
    run.source === "sdk" && (arrived === began ? "uploaded" : `uploaded ${arrived}`),
    serversText(run),
    listSome(run.models, 3),
    revisionOf(run),
  ];
  return (
    <header class={`card verdict is-${outcome ?? "waiting"}`}>
      <div class="bar heading">
        <div>
          <h1>
            <State outcome={outcome} /> {runWord(run)}{" "}
            <span>
              {suiteName}, run {run.runNumber}
            </span>
          </h1>
          <p class="muted">{context.filter(Boolean).join(" · ")}</p>
        </div>
        {actions}
      </div>
      {outcome ? (
        <p>{[decision?.text, isDecided(run) ? decision?.details : []].flat().join(" ")}</p>
      ) : (
        <Progress run={run} />
      )}
      {run.notes && <p class="muted">{run.notes}</p>}
      <Callouts texts={caveatsOf(run, report)} />
      <Facts
        kind="figures"
        facts={[
          ["Iterations", tallyText({ passed, failed, "not measured": unmeasured })],
          ["Pass rate", rateBesideTally(run)],
          ["Time", durationMs !== null && formatDuration(durationMs)],
          ["p95 latency", p95DurationMs !== null && formatDuration(p95DurationMs)],
          ["Estimated cost", outcome && formatUsd(costUsd)],
        ]}
      />
      {children}
    </header>
  );
}

interface CompareProps {
  run: RunRow;
  others: RunRow[];
  /** By default the nearest earlier run, and else the nearest later one. */
  chosen: RunRow | undefined;
}

export function CompareForm({ run, others, chosen }: CompareProps): VNode | null {
  const selected = chosen ?? others.find((other) => ranBefore(other, run)) ?? others.at(-1);
  if (!selected) return null;
  const offered = others.some(({ id }) => id === selected.id) ? others : [...others, selected];
  return (
    <form class="inline" id="compare" action={runPath(run, "/compare")}>
      <input type="hidden" name="project" value={run.projectId} />
      <select name="with" aria-label="Run to compare with">
        {offered.map((other) => (
          <option key={other.id} value={other.id} selected={other.id === selected.id}>
            {[`Run ${other.runNumber}`, runWord(other).toLowerCase(), limitsOf(other), other.branch]
              .filter(Boolean)
              .join(" · ")}
          </option>
        ))}
      </select>
      <button type="submit" class="quiet">
        Compare
      </button>
    </form>
  );
}
