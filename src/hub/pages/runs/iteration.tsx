import type { VNode } from "preact";
import * as z from "zod";
import { isLive } from "../../../cloud/wire/runs.js";
import type { IterationResult, ReportCase } from "../../../core/case-result.js";
import { toJson } from "../../../core/exact-json.js";
import { rowLine, rowPlace } from "../../../core/rows.js";
import { caseRateText } from "../../../report/case-standing.js";
import { rerunOf } from "../../../report/rerun-command.js";
import { toolChoiceOf } from "../../../report/tool-choice.js";
import { iterationFacts, TraceView } from "../../../report/views/iteration.js";
import { Facts } from "../../../report/views/parts.js";
import { UnpassedRows } from "../../../report/views/rows.js";
import { ToolChoiceView } from "../../../report/views/tool-choice.js";
import { costText, OUTCOME_WORDS } from "../../../report/wording.js";
import { orNotFound } from "../../http/errors.js";
import { type ApiRoute, route } from "../../http/route.js";
import { findBaseline } from "../../store/baseline.js";
import {
  type BriefIteration,
  type IterationWithTranscript,
  mostTelling,
  type StoredCase,
  storedCases,
  tracedIteration,
  triesByRow,
} from "../../store/cases.js";
import { readStoredReport } from "../../store/details.js";
import type { RunRow } from "../../store/runs.js";
import { redirect } from "../frame/page.js";
import { State } from "../frame/parts.js";
import { caseHistoryPath, RUN_PAGE, runPath } from "../frame/paths.js";
import { dashboardPage } from "../frame/shell.js";
import { type CaseLine, caseLines, TRACE_ID, tracePath } from "./case-list.js";
import { loadRunPage } from "./opened-run.js";

const MAX_TABS = 100;

interface PanelProps {
  run: RunRow;
  iterations: StoredCase;
  shown: IterationWithTranscript;
  row?: ReportCase | undefined;
  id: string;
  linkTo(iteration: BriefIteration): string;
}

function NoTranscript({ run }: { run: RunRow }): VNode {
  // Only an uploaded report has a verdict of its own.
  if (run.verdictPolicyVersion === null)
    return <p class="muted">This result was uploaded without a trace.</p>;
  return (
    <p class="callout">
      This iteration was uploaded without its transcript. Whoever uploaded the run adds the transcripts by
      uploading it again: the stored run with <code>cloud eval upload RUN --transcripts</code>, or a report
      that was written with <code>--transcripts</code>.
    </p>
  );
}

/** A case's iterations, or the tries of one of its rows, as tabs, and the trace of one of them. */
export function IterationPanel({ run, iterations, shown, row, id, linkTo }: PanelProps): VNode {
  const { result, outcome, iterationNumber, tableRow } = shown;
  const rows = triesByRow(iterations);
  const at = rows.findIndex(([first]) => first.tableRow?.id === tableRow?.id);
  const [previous, tries = iterations, next] = [rows[at - 1], rows[at], rows[at + 1]];
  const place = tries.findIndex((each) => each.id === shown.id);
  const first = MAX_TABS * Math.floor(place / MAX_TABS);
  const [before, after] = [tries[first - 1], tries[first + MAX_TABS]];
  const name = tableRow ? `${rowPlace(tableRow)}, try ${place + 1}` : `Iteration ${iterationNumber}`;
  return (
    <section class="card panel">
      <nav class="tabs" aria-label="Iterations">
        {previous && <a href={linkTo(previous[0])}>Previous row</a>}
        {before && <a href={linkTo(before)}>Earlier</a>}
        {tries.slice(first, first + MAX_TABS).map((each, index) => (
          <a key={each.id} href={linkTo(each)} aria-current={each.id === shown.id}>
            <State outcome={each.outcome} /> {tableRow ? first + index + 1 : each.iterationNumber}
          </a>
        ))}
        {after && <a href={linkTo(after)}>Later</a>}
        {next && <a href={linkTo(next[0])}>Next row</a>}
      </nav>
      <div class="bar">
        <h2>
          {name}: {outcome ? OUTCOME_WORDS[outcome] : "not finished"}
        </h2>
        {result && <small>{iterationFacts(result)}</small>}
      </div>
      {result && outcome !== "unmeasured" && !result.transcript && run.source === "sdk" && (
        <NoTranscript run={run} />
      )}
      {result ? (
        <TraceView row={row} iteration={result} id={id} timeline />
      ) : (
        <p class="muted">
          {outcome
            ? ["The run ended before it had a result.", run.error?.message].join(" ")
            : "Its trace appears here when it ends."}
        </p>
      )}
    </section>
  );
}

interface RowsProps extends Pick<PanelProps, "iterations" | "row"> {
  run: RunRow;
  shownId: string;
}

/** A way to any row of a case and, once the run has a report, how its rows fared together. */
function Rows({ run, iterations, shownId, row }: RowsProps): VNode {
  const choice = row && toolChoiceOf(row);
  const ids = new Map(iterations.map(({ iterationNumber, id }) => [iterationNumber, id]));
  const linkTo = (result: IterationResult): string | undefined => {
    const id = ids.get(result.iterationNumber);
    return id && tracePath(run, id, result);
  };
  return (
    <section id="rows" class="card about">
      <div class="bar">
        <h2>Rows</h2>
        <form class="inline" action={runPath(run, `/iterations/${shownId}`)}>
          <input type="hidden" name="project" value={run.projectId} />
          <input type="number" name="line" min="1" required aria-label="Line" placeholder="Line" />
          <button type="submit" class="quiet">
            Open row
          </button>
        </form>
      </div>
      {choice && <ToolChoiceView choice={choice} />}
      {row && <UnpassedRows testCase={row} linkTo={linkTo} />}
    </section>
  );
}

/** How the case fared under each of the run's models. */
function OtherModels({ run, lines, model }: { run: RunRow; lines: CaseLine[]; model: string }): VNode {
  return (
    <nav class="columns" aria-label="Models">
      {lines.map(({ iterations, caseOutcome, tally }) => (
        <a
          key={iterations[0].id}
          class="card"
          href={tracePath(run, mostTelling(iterations).id)}
          aria-current={iterations[0].model === model}
        >
          <State outcome={caseOutcome} /> {iterations[0].model} <small>{tally}</small>
        </a>
      ))}
    </nav>
  );
}

export const ITERATION_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: `${RUN_PAGE}/iterations/:iterationId`,
    summary: "A case, with the trace of one of its iterations",
    access: "viewer",
    page: true,
    query: z.object({ line: z.coerce.number().int().optional() }),
    async handle(context) {
      const { db } = context.hub;
      const { run, suite, crumbs } = await loadRunPage(context);
      const shown = await tracedIteration(db, run.id, context.params.iterationId);
      const { id, caseId, model, title, tableRow } = shown;
      const [cases, report, base] = await Promise.all([
        storedCases(db, run.id, caseId),
        readStoredReport(db, run),
        findBaseline(db, run),
      ]);
      const lines = caseLines(run, cases, report);
      const line = lines.find(({ iterations }) => iterations[0].model === model);
      const { iterations, row, caseOutcome, tally, flaky } = orNotFound(line, "case in this run");
      const { line: wanted } = context.query;
      if (wanted !== undefined) {
        const found = iterations.find((each) => each.tableRow && each.tableRow.line >= wanted);
        return redirect(tracePath(run, found?.id ?? id));
      }
      const expected = shown.expectedToolCalls
        .map(({ toolName, arguments: args }) =>
          args && Object.keys(args).length > 0 ? `${toolName} ${toJson(args)}` : toolName,
        )
        .join(", ");
      const rerun =
        report &&
        rerunOf(
          report,
          caseId,
          row?.executionVariant?.model,
          tableRow ? `--row ${rowLine(tableRow)}` : undefined,
        );
      const wasEdited = report?.run.hub && suite.sourceHash !== report.metadata.suite.sourceHash;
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
                · <a href={caseHistoryPath(run, caseId)}>History</a>{" "}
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
          {lines.length > 1 && <OtherModels run={run} lines={lines} model={model} />}
          <IterationPanel
            run={run}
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
                ["With 95% intervals", row && caseRateText(row)],
                ["Expected calls", expected && <code>{expected}</code>],
                [
                  "Rerun",
                  rerun && (
                    <>
                      <code class="command">{rerun}</code>
                      {wasEdited && (
                        <p class="muted">
                          The suite has been edited since this run. The command runs it as it is now.
                        </p>
                      )}
                    </>
                  ),
                ],
              ]}
            />
          </div>
          {tableRow && <Rows run={run} iterations={iterations} shownId={id} row={row} />}
        </>,
      );
    },
  }),
];
