import type { VNode } from "preact";
import * as z from "zod";
import { pageQuery } from "../../../cloud/wire/common.js";
import { isLive } from "../../../cloud/wire/runs.js";
import { plural } from "../../../core/text.js";
import { paged } from "../../http/paging.js";
import { type ApiRoute, route } from "../../http/route.js";
import { type ListedRun, latestRuns } from "../../store/runs.js";
import { measuresOf } from "../../store/trends.js";
import { waivedRunIds } from "../../store/waivers.js";
import { firstSteps, noProjectAdvice, passwordReminder } from "../admin/first-steps.js";
import { ListPager, pageOrFirst } from "../frame/paging.js";
import { DASH, List, timeText } from "../frame/parts.js";
import { pathIn, suitePath } from "../frame/paths.js";
import { chosenProject, dashboardPage } from "../frame/shell.js";
import { RunLink } from "./run-list.js";
import { COST, LATENCY, PASS_RATE, Sparkline } from "./trend.js";

const SPARK_RUNS = 20;

interface RowProps {
  suite: { id: string; projectId: string; name: string; cases: number; lastRunNumber: number };
  runs: ListedRun[];
  waived: ReadonlySet<string>;
}

function SuiteRow({ suite, runs, waived }: RowProps): VNode {
  const [latest] = runs;
  const history = runs.map(measuresOf);
  return (
    <tr id={suite.id} class="suite-row">
      <th scope="row" class="lead">
        <a href={suitePath(suite)}>{suite.name}</a>
        <small>
          {plural(suite.cases, "case")} · {plural(suite.lastRunNumber, "run")}
        </small>
      </th>
      <td>{latest ? <RunLink run={latest} waived={waived.has(latest.id)} /> : "No run yet"}</td>
      {[PASS_RATE, COST, LATENCY].map((metric) => (
        <td key={metric.name}>
          <Sparkline history={history} metric={metric} />
        </td>
      ))}
      <td class="num muted">{latest ? timeText(latest.createdAt) : DASH}</td>
    </tr>
  );
}

export const HOME_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: "/",
    summary: "A project's suites",
    access: "user",
    page: true,
    query: z.object({ project: z.string().optional() }).and(pageQuery()),
    async handle({ hub, request, actor, origin, query }) {
      const project = await chosenProject(hub, actor, query.project);
      const visit = { hub, request, actor, origin, project };
      if (!project) return dashboardPage(visit, { title: "No project" }, await noProjectAdvice(visit));
      const suites = hub.db
        .selectFrom("suites")
        .select(["id", "seq", "projectId", "name", "cases", "lastRunNumber"])
        .where("projectId", "=", project.id);
      const list = await pageOrFirst(query.cursor, (cursor) => paged(suites, { ...query, cursor }));
      const { items } = list;
      const runs = await latestRuns(
        hub.db,
        items.map(({ id }) => id),
        SPARK_RUNS,
      );
      const waived = await waivedRunIds(hub.db, project.id);
      const here = (cursor?: string | number): string => pathIn(project.id, "/", { cursor });
      const advice = await (items.length === 0 ? firstSteps : passwordReminder)(visit, project);
      return dashboardPage(
        visit,
        { title: "Suites", live: runs.some(({ status }) => isLive(status)) && here(query.cursor) },
        <>
          <h1>Suites</h1>
          {advice}
          {items.length > 0 && (
            <List
              name="Suites"
              head={["Suite", "Latest run", PASS_RATE.name, COST.name, LATENCY.name, ">Started (UTC)"]}
            >
              {items.map((suite) => (
                <SuiteRow
                  key={suite.id}
                  suite={suite}
                  runs={runs.filter(({ suiteId }) => suiteId === suite.id)}
                  waived={waived}
                />
              ))}
            </List>
          )}
          <ListPager page={list} of="suites" pathTo={here} />
        </>,
      );
    },
  }),
];
