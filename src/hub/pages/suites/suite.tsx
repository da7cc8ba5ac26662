import type { VNode } from "preact";
import * as z from "zod";
import { pageQuery } from "../../../cloud/wire/common.js";
import { isLive } from "../../../cloud/wire/runs.js";
import { cut } from "../../../core/text.js";
import { groupBy } from "../../../report/outcomes.js";
import { quantile, sum } from "../../../verdict/statistics.js";
import { type ApiRoute, route } from "../../http/route.js";
import { getSuite } from "../../store/suites.js";
import { type Measures, measuresByModel, measuresOf, suiteRuns } from "../../store/trends.js";
import { waivedRunIds } from "../../store/waivers.js";
import { Empty, List, orNothing, Pager, RateBar, shortModel } from "../frame/parts.js";
import { pathIn, SUITE_PAGE, suitePath } from "../frame/paths.js";
import { dashboardPage } from "../frame/shell.js";
import { RunList } from "./run-list.js";
import { COST, countsInTrends, LATENCY, Legend, type Metric, PASS_RATE, Trend } from "./trend.js";

function medianText(rows: Measures[], { of, format }: Metric): string {
  const values = rows.flatMap((row) => of(row) ?? []);
  return orNothing(quantile(values, 0.5), format);
}

interface BreakdownProps<Row> {
  noun: string;
  rows: Row[];
  nameOf(row: Row): string | null;
  linkTo(name: string): string;
}

function Breakdown<Row extends Measures>({ noun, rows, nameOf, linkTo }: BreakdownProps<Row>): VNode | null {
  const counted = rows.filter(({ run }) => countsInTrends(run));
  if (counted.length === 0) return null;
  const groups = groupBy(counted, (row) => nameOf(row) ?? "").sort((a, b) => b.length - a.length);
  return (
    <section>
      <h2>By {noun.toLowerCase()}</h2>
      <List name={`By ${noun.toLowerCase()}`} head={[noun, ">Runs", "Pass rate", ">Cost", ">p95"]}>
        {groups.map((group) => {
          const name = nameOf(group[0]);
          const total = (count: "passed" | "failed"): number => sum(group.map((row) => row[count]));
          return (
            <tr key={name}>
              <th scope="row" class="tight">
                {name === null ? (
                  <span class="muted">none given</span>
                ) : (
                  <a href={linkTo(name)} title={name}>
                    {cut(noun === "Model" ? shortModel(name) : name, 24)}
                  </a>
                )}
              </th>
              <td data-label="Runs" class="num">
                {group.length}
              </td>
              <td data-label="Passed">
                <RateBar passed={total("passed")} failed={total("failed")} />
              </td>
              <td data-label="Cost" class="num">
                {medianText(group, COST)}
              </td>
              <td data-label="p95" class="num">
                {medianText(group, LATENCY)}
              </td>
            </tr>
          );
        })}
      </List>
    </section>
  );
}

export const SUITE_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: SUITE_PAGE,
    summary: "A suite's trends and runs",
    access: "viewer",
    page: true,
    query: z.object({ branch: z.string().optional(), model: z.string().optional() }).and(pageQuery(30, 100)),
    async handle(context) {
      const { hub, project, params, query } = context;
      const { branch, model, cursor } = query;
      const suite = await getSuite(hub.db, project.id, params.suiteId);
      const { items: runs, nextCursor } = await suiteRuns(hub.db, suite.id, query);
      const byModel = (await measuresByModel(hub.db, runs)).filter(
        (row) => model === undefined || row.model === model,
      );
      const history: Measures[] = model === undefined ? runs.map(measuresOf) : byModel;
      const here = (change: object): string => suitePath(suite, { branch, model, ...change });
      const filters = Object.entries({ branch, model }).filter(([, value]) => value !== undefined);
      return dashboardPage(
        context,
        {
          title: suite.name,
          crumbs: [["Suites", pathIn(project.id, "/")], [suite.name]],
          live: runs.some(({ status }) => isLive(status)) && here({ cursor, limit: query.limit }),
        },
        <>
          <h1>{suite.name}</h1>
          {suite.description && <p class="muted">{suite.description}</p>}
          {filters.length > 0 && (
            <p class="chips">
              {filters.map(([name, value]) => (
                <a
                  key={name}
                  href={here({ [name]: undefined })}
                  aria-label={`Remove the filter ${name}: ${value}`}
                >
                  {name}: {value} ×
                </a>
              ))}
            </p>
          )}
          {runs.length === 0 ? (
            <Empty
              commands={[`mcp-verdict cloud eval run --project ${project.id} --suite ${suite.id} --wait`]}
            >
              {filters.length > 0 ? "No run matches." : "This suite has no run yet."} Start one:
            </Empty>
          ) : (
            <>
              <div id="trends" class="trends">
                {[PASS_RATE, COST, LATENCY].map((metric) => (
                  <Trend key={metric.name} history={history} metric={metric} />
                ))}
              </div>
              <Legend />
              <div id="breakdowns" class="halves">
                <Breakdown
                  noun="Model"
                  rows={byModel}
                  nameOf={(row) => row.model}
                  linkTo={(name) => here({ model: name })}
                />
                <Breakdown
                  noun="Branch"
                  rows={history}
                  nameOf={({ run }) => run.branch}
                  linkTo={(name) => here({ branch: name })}
                />
              </div>
              <p class="legend">Counts the plotted runs. Cost and p95 are medians.</p>
              <h2>Runs</h2>
              <RunList runs={runs} waived={await waivedRunIds(hub.db, project.id)} />
            </>
          )}
          <Pager
            links={{
              "Newest runs": cursor !== undefined && here({}),
              "Older runs": nextCursor && here({ cursor: nextCursor }),
            }}
          />
        </>,
      );
    },
  }),
];
