import type { VNode } from "preact";
import * as z from "zod";
import { pageQuery } from "../../../cloud/wire/common.js";
import { isLive } from "../../../cloud/wire/runs.js";
import { plural } from "../../../core/text.js";
import { type ApiRoute, route } from "../../http/route.js";
import { readSuiteOverviews, type SuiteOverview } from "../../store/suites.js";
import { waivedRunIds } from "../../store/waivers.js";
import { firstSteps, noProjectAdvice, passwordReminder } from "../admin/first-steps.js";
import { ListPager, pageOrFirst } from "../frame/paging.js";
import { DASH, List, Time } from "../frame/parts.js";
import { pathIn, suitePath } from "../frame/paths.js";
import { chosenProject, dashboardPage } from "../frame/shell.js";
import { Sparkline } from "./chart.js";
import { lineName } from "./line-names.js";
import { COST, LATENCY, PASS_RATE } from "./metrics.js";
import { LineStanding, RunLink } from "./run-list.js";

const MOST_LINES = 6;

/** A row for each line of the suite's main branch. */
function SuiteRows({ overview, waived }: { overview: SuiteOverview; waived: ReadonlySet<string> }): VNode {
  const { suite, totals, latest, recent, lines } = overview;
  const rows = lines.length > 0 ? lines.slice(0, MOST_LINES) : [undefined];
  const rowSpan = rows.length > 1 ? rows.length : undefined;
  const branch = recent[0]?.branch;
  const facts = [
    plural(suite.cases, "case"),
    plural(totals.runs, "run"),
    branch && `trends of ${branch}`,
    lines.length > MOST_LINES && `${MOST_LINES} of ${lines.length} lines`,
  ];
  return (
    <>
      {rows.map((line, at) => (
        <tr
          key={at}
          id={at === 0 ? suite.id : undefined}
          class={at < rows.length - 1 ? "suite-row continued" : "suite-row"}
        >
          {at === 0 && (
            <>
              <th scope="row" class="lead" rowSpan={rowSpan}>
                <a href={suitePath(suite)}>{suite.name}</a>
                <small>{facts.filter(Boolean).join(" · ")}</small>
              </th>
              <td class="branch" rowSpan={rowSpan}>
                {latest ? <RunLink run={latest} waived={waived.has(latest.id)} /> : "No run yet"}
                {latest && (
                  <div class="muted">
                    <Time at={latest.ranAt} />
                    {latest.branch !== branch && latest.branch && ` · ${latest.branch}`}
                  </div>
                )}
              </td>
            </>
          )}
          <td data-label="Model" class="line-name">
            {line && <LineStanding line={line} label={() => lineName(line, lines)} />}
          </td>
          {[PASS_RATE, COST, LATENCY].map((metric) => (
            <td
              key={metric.name}
              data-label={metric.name}
              class={metric === PASS_RATE ? undefined : "wide-only"}
            >
              {line ? <Sparkline line={line} metric={metric} /> : DASH}
            </td>
          ))}
        </tr>
      ))}
    </>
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
      const list = await pageOrFirst(query.cursor, (cursor) =>
        readSuiteOverviews(hub.db, project.id, { ...query, cursor }),
      );
      const { items } = list;
      const runs = items.flatMap(({ latest, recent }) => [...recent, ...(latest ? [latest] : [])]);
      const waived = await waivedRunIds(hub.db, project.id);
      const here = pathIn(project.id, "/", { cursor: query.cursor });
      const advice = await (items.length === 0 ? firstSteps : passwordReminder)(visit, project);
      return dashboardPage(
        visit,
        { title: "Suites", live: runs.some(({ status }) => isLive(status)) && here },
        <>
          <h1>Suites</h1>
          {advice}
          {items.length > 0 && (
            <List
              name="Suites"
              head={["Suite", "Latest run (UTC)", "Model", PASS_RATE.name, COST.name, LATENCY.name]}
            >
              {items.map((overview) => (
                <SuiteRows key={overview.suite.id} overview={overview} waived={waived} />
              ))}
            </List>
          )}
          <ListPager page={list} of="suites" projectId={project.id} path="/" />
        </>,
      );
    },
  }),
];
