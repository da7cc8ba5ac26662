import type { VNode } from "preact";
import { isLive } from "../../../cloud/wire/runs.js";
import { toJson } from "../../../core/exact-json.js";
import type { ReportCase } from "../../../core/result.js";
import { iterationName } from "../../../report/rows.js";
import { iterationFacts, TraceView } from "../../../report/views/iteration.js";
import { Facts } from "../../../report/views/parts.js";
import { costText, OUTCOME_WORDS, rerunOf } from "../../../report/wording.js";
import { orNotFound } from "../../http/errors.js";
import { type ApiRoute, route } from "../../http/route.js";
import {
  type BriefIteration,
  type IterationWithTranscript,
  type StoredCase,
  storedCases,
  tracedIteration,
} from "../../store/cases.js";
import { readStoredReport } from "../../store/details.js";
import { findBaseline } from "../../store/evidence.js";
import { State } from "../frame/parts.js";
import { RUN_PAGE, runPath } from "../frame/paths.js";
import { dashboardPage } from "../frame/shell.js";
import { caseLines, TRACE_ID, tracePath } from "./case-list.js";
import { loadRunPage } from "./opened-run.js";

const MAX_TABS = 100;

interface PanelProps {
  iterations: StoredCase;
  shown: IterationWithTranscript;
  row?: ReportCase | undefined;
  id: string;
  linkTo(iteration: BriefIteration): string;
}

/** A case's iterations as tabs, and the trace of one of them. */
export function IterationPanel({ iterations, shown, row, id, linkTo }: PanelProps): VNode {
  const { result, outcome, iterationNumber } = shown;
  const first = MAX_TABS * Math.floor(iterations.findIndex((each) => each.id === shown.id) / MAX_TABS);
  const [before, after] = [iterations[first - 1], iterations[first + MAX_TABS]];
  return (
    <section class="card panel">
      <nav class="tabs" aria-label="Iterations">
        {before && <a href={linkTo(before)}>Earlier</a>}
        {iterations.slice(first, first + MAX_TABS).map((each) => (
          <a key={each.id} href={linkTo(each)} aria-current={each.id === shown.id}>
            <State outcome={each.outcome} /> {each.iterationNumber}
          </a>
        ))}
        {after && <a href={linkTo(after)}>Later</a>}
      </nav>
      <div class="bar">
        <h2>
          {iterationName(row ?? {}, result ?? { iterationNumber })}:{" "}
          {outcome ? OUTCOME_WORDS[outcome] : "not finished"}
        </h2>
        {result && <small>{iterationFacts(result)}</small>}
      </div>
      {result ? (
        <TraceView row={row} iteration={result} id={id} timeline />
      ) : (
        <p class="muted">
          {outcome ? "The run ended before it had a result." : "Its trace appears here when it ends."}
        </p>
      )}
    </section>
  );
}

export const ITERATION_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: `${RUN_PAGE}/iterations/:iterationId`,
    summary: "A case, with the trace of one of its iterations",
    access: "viewer",
    page: true,
    async handle(context) {
      const { db } = context.hub;
      const { run, crumbs } = await loadRunPage(context);
      const shown = await tracedIteration(db, run.id, context.params.iterationId);
      const { id, caseId, model, title } = shown;
      const [cases, report, base] = await Promise.all([
        storedCases(db, run.id, caseId),
        readStoredReport(db, run),
        findBaseline(db, run),
      ]);
      const line = caseLines(run, cases, report).find(({ iterations }) => iterations[0].model === model);
      const { iterations, row, caseOutcome, tally, flaky } = orNotFound(line, "case in this run");
      const expected = shown.expectedToolCalls
        .map(({ toolName, arguments: args }) =>
          args && Object.keys(args).length > 0 ? `${toolName} ${toJson(args)}` : toolName,
        )
        .join(", ");
      const rerun = report && run.source !== "sdk" && rerunOf(report, caseId, row?.executionVariant?.model);
      return dashboardPage(
        context,
        { title, crumbs: [...crumbs, [title]], live: isLive(run.status) && tracePath(run, id) },
        <>
          <header class="bar heading">
            <div>
              <h1>
                <State outcome={caseOutcome} /> {title}
              </h1>
              <p class="muted">
                {[tally, run.models.includes(model) && model, row?.cost.calls && costText(row.cost)]
                  .filter(Boolean)
                  .join(" · ")}{" "}
                {flaky && <span class="flag">flaky</span>}
              </p>
              {row?.intent && <p>{row.intent}</p>}
            </div>
            {base && (
              <a
                class="button quiet"
                href={runPath(run, "/compare/case", { base: base.id, case: caseId, model, shown: id })}
              >
                Compare with run {base.runNumber}
              </a>
            )}
          </header>
          <IterationPanel
            iterations={iterations}
            shown={shown}
            row={row}
            id={TRACE_ID}
            linkTo={(each) => tracePath(run, each.id)}
          />
          <div class="card about">
            <Facts
              facts={[
                ["Case", <code key="id">{caseId}</code>],
                ["Expected calls", expected && <code>{expected}</code>],
                ["Rerun", rerun && <code class="command">{rerun}</code>],
              ]}
            />
          </div>
        </>,
      );
    },
  }),
];
