import type { VNode } from "preact";
import * as z from "zod";
import { formatPercent } from "../../../report/format.js";
import { type ApiRoute, route } from "../../http/route.js";
import { getSuite } from "../../store/suites.js";
import { readCaseTitles } from "../../store/trends.js";
import { type CaseStep, caseStepsOf, flipsOf, lineOfCase, measuredCases } from "../../trends/case-history.js";
import { inTimeOrder, type TrendLine } from "../../trends/lines.js";
import { DASH, List, RateBar, ResultMark, shortSha, Time } from "../frame/parts.js";
import { HISTORY_PAGE, pathIn, runPath, suitePath } from "../frame/paths.js";
import { dashboardPage } from "../frame/shell.js";
import { flipText, type LineColumn, LineTable } from "./breakdowns.js";
import { TrendChart } from "./chart.js";
import { dropFlags, readDropList } from "./drop-list.js";
import { branchName, lineName } from "./line-names.js";
import { PASS_RATE } from "./metrics.js";
import { LimitFlag } from "./run-list.js";
import {
  axisOf,
  narrowDrops,
  type PathWith,
  RunPager,
  readTrendView,
  TrendControls,
  trendQuery,
} from "./trend-view.js";

const FLIPS: LineColumn = ["Flips", (line) => flipText(flipsOf(measuredCases(line).flat()))];

function Step({ step: { before, after, edit, flipped } }: { step: CaseStep }): VNode | null {
  if (!edit && !flipped) return null;
  const { point, counts } = after;
  const thresholds = [before, after].map((each) => formatPercent(each.counts.threshold));
  const word = edit === "threshold" ? `threshold ${thresholds.join(" → ")}` : (edit ?? "flipped");
  const query = { base: before.point.run.id, case: counts.id, model: point.model || undefined };
  return (
    <>
      <span class={flipped ? "flag" : "flag edit"}>{word}</span>{" "}
      {/* A hub keeps no transcripts of a variant. */}
      {!point.variant && (
        <a href={runPath(point.run, "/compare/case", query)}>Beside run {before.point.run.runNumber}</a>
      )}
    </>
  );
}

/** The case in each run, newest first. `lines` are those of the case alone. */
function CaseRuns({ lines, all }: { lines: TrendLine[]; all: boolean }): VNode {
  const rows = lines
    .flatMap((line) => {
      const steps = new Map(caseStepsOf(measuredCases(line).flat()).map((step) => [step.after.point, step]));
      return line.points.map((point) => ({ line, point, step: steps.get(point) }));
    })
    .filter(({ step }) => all || step?.flipped || step?.edit)
    .sort((a, b) => inTimeOrder(b.point, a.point));
  if (rows.length === 0) return <p class="card muted">It neither flipped nor was edited in these runs.</p>;
  const head = ["Run", "Line", "Pass rate", "Change", "Commit", ">Started (UTC)"];
  return (
    <List name={all ? "Every run of the case" : "Flips and edits"} head={head}>
      {rows.map(({ line, point, step }) => {
        const { run, result, passed, failed, ranAt, cases } = point;
        return (
          <tr key={line.key + run.id}>
            <th scope="row" class="tight">
              <ResultMark result={result} /> <a href={runPath(run)}>Run {run.runNumber}</a>{" "}
              <LimitFlag run={run} /> {cases[0]?.knownFailure && <span class="flag">known failure</span>}
            </th>
            <td data-label="Line">{lineName(line, lines)}</td>
            <td data-label="Passed">
              {passed + failed > 0 ? (
                <RateBar passed={passed} failed={failed} />
              ) : (
                <small>not measured</small>
              )}
            </td>
            <td class="tight">{step && <Step step={step} />}</td>
            <td data-label="Commit" class="muted">
              <code>{run.commitSha ? shortSha(run.commitSha) : DASH}</code>
            </td>
            <td data-label="Started" class="num muted">
              <Time at={ranAt} />
            </td>
          </tr>
        );
      })}
    </List>
  );
}

export const HISTORY_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: HISTORY_PAGE,
    summary: "A case's history, and how often it flips",
    access: "viewer",
    page: true,
    query: trendQuery.and(z.object({ case: z.string() })),
    async handle(context) {
      const { hub, project, params, query } = context;
      const { db } = hub;
      const { limit: _limit, ...kept } = query;
      const caseId = query.case;
      const suite = await getSuite(db, project.id, params.suiteId);
      const view = await readTrendView(db, suite, query);
      const lines = view.lines.flatMap((line) => lineOfCase(line, caseId) ?? []);
      const drops = narrowDrops(view.drops, (finding) => finding.caseId === caseId);
      const newest = lines.slice(0, 1).flatMap(({ points }) => points.slice(-1));
      const titles = await readCaseTitles(
        db,
        newest.map(({ run }) => ({ runId: run.id, caseId })),
      );
      const title = titles.get(caseId) ?? caseId;
      const here: PathWith = (change) =>
        pathIn(project.id, HISTORY_PAGE.replace(":suiteId", suite.id), { ...kept, ...change });
      return dashboardPage(
        context,
        {
          title: `History of ${title}`,
          crumbs: [
            ["Suites", pathIn(project.id, "/")],
            [suite.name, suitePath(suite, { branch: query.branch })],
            [title],
          ],
        },
        <>
          <h1>{title}</h1>
          <p class="muted">
            History of the case <code>{caseId}</code>
          </p>
          <TrendControls view={view} query={query} here={here} />
          {lines.length === 0 ? (
            <p class="card muted">{`None of these runs (${branchName(view.branch)}) has ended with this case.`}</p>
          ) : (
            <div id="trends">
              <TrendChart
                lines={lines}
                metric={PASS_RATE}
                axis={axisOf(lines, query)}
                flags={dropFlags(drops)}
              />
              <LineTable lines={lines} columns={[FLIPS]} here={here} />
              <p class="legend">
                A flip is a verdict that differs from the line's last. An edit is none, and runs that are
                partial or did not measure the case are passed over.
              </p>
              {await readDropList(db, drops, lines)}
              <h2>Flips and edits</h2>
              <CaseRuns lines={lines} all={false} />
              <details class="drawer">
                <summary>Every run</summary>
                <CaseRuns lines={lines} all />
              </details>
            </div>
          )}
          <RunPager page={view} here={here} />
        </>,
      );
    },
  }),
];
