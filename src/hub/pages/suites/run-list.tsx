import type { VNode } from "preact";
import { isDecided, isLive, limitsOf } from "../../../cloud/wire/runs.js";
import { listSome } from "../../../core/text.js";
import { type ModelResult, resultsByRun } from "../../store/model-results.js";
import { rateCountsOf, shareOfPasses } from "../../store/rates.js";
import type { ListedRun } from "../../store/runs.js";
import { countsInTrends, latestOf, type TrendLine } from "../../trends/lines.js";
import {
  DASH,
  FIGURE_HEADS,
  FigureCells,
  List,
  orNothing,
  RateBar,
  ResultMark,
  rateText,
  runOutcome,
  runWord,
  State,
  shortSha,
  Time,
} from "../frame/parts.js";
import { runPath } from "../frame/paths.js";
import { lineName } from "./line-names.js";

export function LimitFlag({ run }: { run: ListedRun }): VNode | null {
  return limitsOf(run) ? <span class="flag">{limitsOf(run)}</span> : null;
}

/** How a line stands: by its last whole run, or without one by its last, which is marked. */
export function LineStanding({
  line,
  label,
}: {
  line: TrendLine;
  label(run: ListedRun): VNode | string;
}): VNode {
  const { run, result } = line.points.findLast(countsInTrends) ?? latestOf(line);
  return (
    <>
      <ResultMark result={result} /> {label(run)} <LimitFlag run={run} />
    </>
  );
}

export function RunLink({ run, waived }: { run: ListedRun; waived: boolean }): VNode {
  return (
    <>
      <State outcome={runOutcome(run)} /> <a href={runPath(run)}>Run {run.runNumber}</a>{" "}
      <small>{runWord(run)}</small> {waived && <span class="flag">waived</span>} <LimitFlag run={run} />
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

/** A model or a variant with its own verdict, whatever the run's. */
function ModelVerdict({ result, name }: { result: ModelResult["result"]; name: string }): VNode {
  return (
    <>
      <ResultMark result={result} /> {name}
    </>
  );
}

/** How one run went under each of its models and variants. */
export function ModelVerdicts({ results }: { results: readonly ModelResult[] }): VNode {
  return (
    <ul class="model-verdicts">
      {results.map((own) => (
        <li key={own.model + own.variant}>
          <ModelVerdict result={own.result} name={lineName(own, results)} />{" "}
          {isDecided(own) && orNothing(shareOfPasses(own), rateText)}
        </li>
      ))}
    </ul>
  );
}

function OwnShare({ own: { passed, failed, unmeasured, result } }: { own: ModelResult }): VNode {
  if (isDecided({ result })) return <RateBar {...{ passed, failed, unmeasured }} />;
  return <small>{`${passed + failed} of ${passed + failed + unmeasured} measured`}</small>;
}

type RunLine = Pick<TrendLine, "model" | "variant" | "host" | "servers">;

function lineIn({ target }: ListedRun, { model = "", variant = "" }): RunLine {
  return { model, variant, host: target.host ?? "", servers: target.servers.map(({ name }) => name).sort() };
}

interface RunRowsProps {
  run: ListedRun;
  results: ModelResult[];
  /** All that the list names. */
  lines: RunLine[];
  waived: boolean;
}

/** A row for each of a run's models and variants. With one, or while it is under way, the row is the run's. */
function RunRows({ run, results, lines, waived }: RunRowsProps): VNode {
  const rows = results.length > 1 ? results : [undefined];
  const rowSpan = rows.length > 1 ? rows.length : undefined;
  const names = (run.models.length > 0 ? run.models : [""]).map((model) =>
    lineName(lineIn(run, { model }), lines),
  );
  return (
    <>
      {rows.map((own, at) => (
        <tr
          key={at}
          id={at === 0 ? run.id : undefined}
          class={at < rows.length - 1 ? "continued" : undefined}
        >
          {at === 0 && (
            <>
              <th scope="row" class="tight" rowSpan={rowSpan}>
                <RunLink run={run} waived={waived} />
              </th>
              <td data-label="Branch" class="branch" rowSpan={rowSpan}>
                {run.branch ?? DASH}{" "}
                <code class="muted when">{run.commitSha && shortSha(run.commitSha)}</code>
              </td>
              <td data-label="Started" class="tight muted" rowSpan={rowSpan}>
                <Time at={run.ranAt} />
              </td>
            </>
          )}
          <td data-label="Model" class="line-name">
            {own ? (
              <ModelVerdict result={own.result} name={lineName(lineIn(run, own), lines)} />
            ) : (
              listSome(names, 3)
            )}
          </td>
          <td data-label="Passed">{own ? <OwnShare own={own} /> : <Share run={run} />}</td>
          <FigureCells of={own ?? run} />
        </tr>
      ))}
    </>
  );
}

interface RunListProps {
  runs: ListedRun[];
  results: ModelResult[];
  waived: ReadonlySet<string>;
}

export function RunList({ runs, results, waived }: RunListProps): VNode {
  const byRun = resultsByRun(results);
  const lines = runs.flatMap((run) => run.models.map((model) => lineIn(run, { model })));
  return (
    <List
      name="Runs"
      head={["Run", "Branch and commit", "Started (UTC)", "Model", "Pass rate", ...FIGURE_HEADS]}
    >
      {runs.map((run) => (
        <RunRows
          key={run.id}
          run={run}
          results={byRun.get(run.id) ?? []}
          lines={lines}
          waived={waived.has(run.id)}
        />
      ))}
    </List>
  );
}
