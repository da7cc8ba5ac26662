import type { VNode } from "preact";
import { sum } from "../../../core/lists.js";
import { plural } from "../../../core/text.js";
import { quantile } from "../../../verdict/statistics.js";
import type { Db } from "../../db/database.js";
import { readModelResults, resultsByRun } from "../../store/model-results.js";
import { type BranchRuns, latestOnBranches, readCaseTitles } from "../../store/trends.js";
import { flipsOf, measuredCases } from "../../trends/case-history.js";
import { countsInTrends, type TrendLine } from "../../trends/lines.js";
import { List, orNothing, RateBar, rateText, State, Time } from "../frame/parts.js";
import { caseHistoryPath, runPath } from "../frame/paths.js";
import { branchName, LineSample, lineName } from "./line-names.js";
import { COST, LATENCY, type Metric, plottedOf } from "./metrics.js";
import { LineStanding, ModelVerdicts, RunLink } from "./run-list.js";
import type { PathWith } from "./trend-view.js";

const MOST_LINES = 50;
const MOST_BRANCHES = 10;
const MOST_CASES = 15;

export function flipText({ flips, chances }: ReturnType<typeof flipsOf>): string {
  return chances === 0 ? "too few runs" : `${flips} of ${chances} (${rateText(flips / chances)})`;
}

/** A column that a page adds to the table of lines. */
export type LineColumn = [title: string, textOf: (line: TrendLine) => string];

function median(metric: Metric): LineColumn[1] {
  return ({ points }) => {
    const values = plottedOf(points, metric).map(({ value }) => value);
    return orNothing(quantile(values, 0.5), metric.format);
  };
}

export const MEDIAN_COLUMNS: LineColumn[] = [
  ["Median cost", median(COST)],
  ["Median p95", median(LATENCY)],
];

interface LineTableProps {
  lines: readonly TrendLine[];
  columns: LineColumn[];
  here: PathWith;
}

/** Each line's own figures, over its plotted runs. */
export function LineTable({ lines, columns, here }: LineTableProps): VNode {
  const head = [
    "Line",
    "Latest",
    "Pass rate, plotted runs",
    ">Runs passed",
    ...columns.map(([title]) => `>${title}`),
  ];
  return (
    <List name="Lines" head={head}>
      {lines.slice(0, MOST_LINES).map((line, index) => {
        const counted = line.points.filter(countsInTrends);
        const total = (count: "passed" | "failed"): number => sum(counted.map((point) => point[count]));
        return (
          <tr key={line.key}>
            <th scope="row">
              <LineSample index={index} />{" "}
              <a href={here({ model: line.model || undefined, line: line.key })}>{lineName(line, lines)}</a>
            </th>
            <td data-label="Latest" class="tight">
              <LineStanding line={line} label={(run) => <a href={runPath(run)}>Run {run.runNumber}</a>} />
            </td>
            <td data-label="Plotted runs">
              <RateBar passed={total("passed")} failed={total("failed")} />
            </td>
            <td data-label="Runs passed" class="num">
              {counted.filter(({ result }) => result === "passed").length} of {counted.length}
            </td>
            {columns.map(([title, textOf]) => (
              <td key={title} data-label={title} class="num">
                {textOf(line)}
              </td>
            ))}
          </tr>
        );
      })}
    </List>
  );
}

/** The cases that fail now, and those that flip most. */
export async function readUnsteadyCases(db: Db, lines: readonly TrendLine[]): Promise<VNode | null> {
  const all = lines
    .filter(({ variant }) => !variant)
    .flatMap((line) => {
      const current = new Set(line.points.findLast(countsInTrends)?.cases.map(({ id }) => id));
      return measuredCases(line).flatMap((history) => {
        const { point, counts } = history.at(-1) ?? history[0];
        const [flips, fails] = [flipsOf(history), counts.outcome === "failed" && !counts.knownFailure];
        return current.has(counts.id) && (fails || flips.flips > 0)
          ? { line, point, counts, fails, ...flips }
          : [];
      });
    })
    .sort((a, b) => Number(b.fails) - Number(a.fails) || b.flips - a.flips);
  if (all.length === 0) return null;
  const shown = all.slice(0, MOST_CASES);
  const titles = await readCaseTitles(
    db,
    shown.map(({ point, counts }) => ({ runId: point.run.id, caseId: counts.id })),
  );
  return (
    <section id="unsteady">
      <h2>Cases that fail or flip</h2>
      <List name="Cases that fail or flip" head={["Case", "Line", "Latest", ">Flips"]}>
        {shown.map(({ line, point, counts, ...flips }) => (
          <tr key={line.key + counts.id}>
            <th scope="row">
              <a href={caseHistoryPath(point.run, counts.id)}>{titles.get(counts.id) ?? counts.id}</a>
            </th>
            <td data-label="Line">{lineName(line, lines)}</td>
            <td data-label="Latest" class="tight">
              <State outcome={counts.outcome} /> {counts.passed}/{counts.passed + counts.failed}
            </td>
            <td data-label="Flips" class="num">
              {flipText(flips)}
            </td>
          </tr>
        ))}
      </List>
      {all.length > shown.length && <p class="legend">{`The worst ${shown.length} of ${all.length}.`}</p>}
    </section>
  );
}

/** The main branch and those that ran last, each with its latest run. */
export async function readBranchTable(
  db: Db,
  all: BranchRuns[],
  waived: ReadonlySet<string>,
  here: PathWith,
): Promise<VNode | null> {
  if (all.length < 2) return null;
  const branches = all.slice(0, MOST_BRANCHES);
  const latest = await latestOnBranches(db, branches, 1);
  const results = resultsByRun(await readModelResults(db, latest));
  return (
    <section id="branches">
      <h2>Branches</h2>
      <List name="Branches" head={["Branch", "Latest run", "Its pass rates", ">Runs", ">Started (UTC)"]}>
        {branches.map(({ name, runs }) => {
          const run = latest.find(({ branch }) => (branch ?? "") === name);
          const own = (run && results.get(run.id)) ?? [];
          return (
            <tr key={name}>
              <th scope="row" class="branch">
                <a href={here({ branch: name, line: undefined, cursor: undefined })}>{branchName(name)}</a>
              </th>
              <td class="tight">{run && <RunLink run={run} waived={waived.has(run.id)} />}</td>
              <td>
                <ModelVerdicts results={own} />
              </td>
              <td data-label="Runs" class="num">
                {runs}
              </td>
              <td data-label="Started" class="num muted">
                {run && <Time at={run.ranAt} />}
              </td>
            </tr>
          );
        })}
      </List>
      {all.length > branches.length && (
        <p class="legend">And {plural(all.length - branches.length, "older branch", "older branches")}.</p>
      )}
    </section>
  );
}
