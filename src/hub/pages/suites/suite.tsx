import { isLive } from "../../../cloud/wire/runs.js";
import { type ApiRoute, route } from "../../http/route.js";
import { readModelResults } from "../../store/model-results.js";
import { getSuite } from "../../store/suites.js";
import { suiteRuns } from "../../store/trends.js";
import { waivedRunIds } from "../../store/waivers.js";
import { pageOrFirst } from "../frame/paging.js";
import { Empty } from "../frame/parts.js";
import { pathIn, SUITE_PAGE, suitePath } from "../frame/paths.js";
import { dashboardPage } from "../frame/shell.js";
import { LineTable, MEDIAN_COLUMNS, readBranchTable, readUnsteadyCases } from "./breakdowns.js";
import { TrendChart } from "./chart.js";
import { dropFlags, readDropList } from "./drop-list.js";
import { branchName } from "./line-names.js";
import { COST, LATENCY, PASS_RATE } from "./metrics.js";
import { RunList } from "./run-list.js";
import { axisOf, type PathWith, RunPager, readTrendView, TrendControls, trendQuery } from "./trend-view.js";

export const SUITE_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: SUITE_PAGE,
    summary: "A suite's trends and runs",
    access: "viewer",
    page: true,
    query: trendQuery,
    async handle(context) {
      const { hub, project, params, query } = context;
      const { db } = hub;
      const { limit, ...kept } = query;
      const suite = await getSuite(db, project.id, params.suiteId);
      const list = await pageOrFirst(query.cursor, (cursor) => suiteRuns(db, suite.id, { ...query, cursor }));
      const { items: runs } = list;
      const view = await readTrendView(db, suite, query);
      const { lines, drops, branches } = view;
      const waived = await waivedRunIds(db, project.id);
      const here: PathWith = (change) => suitePath(suite, { ...kept, ...change });
      const axis = axisOf(lines, query);
      const launch = `mcp-verdict cloud eval run --project ${project.id} --suite ${suite.id} --wait`;
      return dashboardPage(
        context,
        {
          title: suite.name,
          crumbs: [["Suites", pathIn(project.id, "/")], [suite.name]],
          live: runs.some(({ status }) => isLive(status)) && here({ limit }),
        },
        <>
          <header class="bar">
            <h1>{suite.name}</h1>
            {lines.length > 0 && <a href="#runs">Go to the runs</a>}
          </header>
          {suite.description && <p class="muted">{suite.description}</p>}
          {branches.length > 0 && <TrendControls view={view} query={query} here={here} />}
          {lines.length > 0 && (
            <div id="trends">
              <TrendChart lines={lines} metric={PASS_RATE} axis={axis} flags={dropFlags(drops)} />
              <LineTable lines={lines} columns={MEDIAN_COLUMNS} here={here} />
              {await readDropList(db, drops, lines)}
              {await readUnsteadyCases(db, lines)}
              <h2>Cost and latency</h2>
              <div class="halves">
                <TrendChart lines={lines} metric={COST} axis={axis} />
                <TrendChart lines={lines} metric={LATENCY} axis={axis} />
              </div>
            </div>
          )}
          {await readBranchTable(db, branches, waived, here)}
          {runs.length === 0 ? (
            <Empty commands={[launch]}>
              {branches.length > 0 ? "No run matches." : "This suite has no run yet."} Start one:
            </Empty>
          ) : (
            <section id="runs">
              <div class="bar">
                <h2>{query.branch === undefined ? "Runs" : `Runs: ${branchName(query.branch)}`}</h2>
                {query.branch !== undefined && branches.length > 1 && (
                  <a href={`${here({ branch: undefined, line: undefined })}#runs`}>Runs of all branches</a>
                )}
              </div>
              <RunList runs={runs} results={await readModelResults(db, runs)} waived={waived} />
            </section>
          )}
          <RunPager page={list} here={here} anchor="#runs" />
        </>,
      );
    },
  }),
];
