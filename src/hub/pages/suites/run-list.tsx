import type { VNode } from "preact";
import { isDecided, isLive, limitsOf } from "../../../cloud/wire/runs.js";
import { cut } from "../../../core/text.js";
import { formatDuration, formatUsd } from "../../../report/format.js";
import { rateCountsOf } from "../../store/rates.js";
import type { ListedRun } from "../../store/runs.js";
import {
  DASH,
  List,
  orNothing,
  RateBar,
  runOutcome,
  runWord,
  State,
  shortModel,
  timeText,
} from "../frame/parts.js";
import { runPath } from "../frame/paths.js";

export function RunLink({ run, waived }: { run: ListedRun; waived: boolean }): VNode {
  return (
    <>
      <State outcome={runOutcome(run)} /> <a href={runPath(run)}>Run {run.runNumber}</a>{" "}
      <small>{runWord(run)}</small> {waived && <span class="flag">waived</span>}{" "}
      {limitsOf(run) && <span class="flag">{limitsOf(run)}</span>}
    </>
  );
}

function Share({ run }: { run: ListedRun }): VNode {
  const { status, passed, failed, unmeasured, planned } = run;
  if (isDecided(run)) return <RateBar {...rateCountsOf(run)} unmeasured={unmeasured} />;
  const progress = isLive(status)
    ? `${passed + failed + unmeasured} of ${run.mayGrow ? "at least " : ""}${planned} done`
    : `${passed + failed} of ${planned} measured`;
  return <small>{progress}</small>;
}

export function RunList({ runs, waived }: { runs: ListedRun[]; waived: ReadonlySet<string> }): VNode {
  return (
    <List
      name="Runs"
      head={["Run", "Pass rate", "Branch", "Commit", "Model", ">Cost", ">p95", ">Started (UTC)"]}
    >
      {runs.map((run) => (
        <tr key={run.id} id={run.id}>
          <th scope="row" class="tight">
            <RunLink run={run} waived={waived.has(run.id)} />
          </th>
          <td data-label="Passed">
            <Share run={run} />
          </td>
          <td data-label="Branch">{cut(run.branch ?? DASH, 24)}</td>
          <td data-label="Commit" class="muted">
            <code>{run.commitSha?.slice(0, 7) ?? DASH}</code>
          </td>
          <td data-label="Model">
            {cut(shortModel(run.models[0] ?? DASH), 28)}{" "}
            {run.models.length > 1 && <small>+{run.models.length - 1}</small>}
          </td>
          <td data-label="Cost" class="num">
            {orNothing(run.costUsd, formatUsd)}
          </td>
          <td data-label="p95" class="num">
            {orNothing(run.p95DurationMs, formatDuration)}
          </td>
          <td data-label="Started" class="num muted">
            {timeText(run.createdAt)}
          </td>
        </tr>
      ))}
    </List>
  );
}
