import * as z from "zod";
import type { Role } from "../../../cloud/wire/accounts.js";
import { isDecided, isLive } from "../../../cloud/wire/runs.js";
import { decisionSection } from "../../../report/decision-summary.js";
import { notesOf } from "../../../report/notes.js";
import { modelGrid } from "../../../report/outcomes.js";
import { Provenance } from "../../../report/views/provenance.js";
import { Models, Notes } from "../../../report/views/run.js";
import { SectionView } from "../../../report/views/sheet.js";
import { VariantsView } from "../../../report/views/variants.js";
import { isAtLeast } from "../../auth/actor.js";
import { type ApiRoute, type Context, route } from "../../http/route.js";
import { comparableRuns, findBaseline } from "../../store/baseline.js";
import { mostTelling, readIterationResults, storedCases } from "../../store/cases.js";
import { getDecisionSummary } from "../../store/decision-summary.js";
import { readStoredReport } from "../../store/details.js";
import { lastWaiver } from "../../store/waivers.js";
import { getRun } from "../../store/whole-run.js";
import { pageStart } from "../frame/paging.js";
import { Confirm, Pager } from "../frame/parts.js";
import { RUN_PAGE, runPath } from "../frame/paths.js";
import { dashboardPage } from "../frame/shell.js";
import { WaiveForm, WaiverNote } from "../waivers.js";
import { runActions } from "./actions.js";
import { CaseList, caseLines, tracePath, worstFirst } from "./case-list.js";
import { loadRunPage } from "./opened-run.js";
import { issueNotesOf, judgeSection, Origin } from "./run-facts.js";
import { CompareForm, RunHeader } from "./run-header.js";
import { ModelStandings, readLaunchedTogether, TargetStandings } from "./standings.js";

const CASES_PER_PAGE = 100;
const DIAGNOSTICS = 200;

/** `skipped` is how many cases, worst first, come before this page. */
async function runPage(context: Context<Role, typeof RUN_PAGE>, skipped = 0): Promise<Response> {
  const { db } = context.hub;
  const { role } = context.project;
  const { run, suite, crumbs } = await loadRunPage(context);
  const live = isLive(run.status);
  const whole = await getRun(db, run.projectId, run.id);
  const [cases, report, waiver, others, base, summary, together] = await Promise.all([
    storedCases(db, run.id),
    live ? undefined : readStoredReport(db, run),
    lastWaiver(db, run.id),
    run.result ? comparableRuns(db, run) : [],
    run.result ? findBaseline(db, run) : undefined,
    live ? undefined : getDecisionSummary(db, whole, { limit: DIAGNOSTICS }),
    readLaunchedTogether(db, run),
  ]);
  const all = caseLines(run, cases, report);
  const from = pageStart(skipped, all.length, CASES_PER_PAGE);
  // While it runs, rows that changed places would be hard to read and to hit.
  const lines = (live ? all : worstFirst(all)).slice(from, from + CASES_PER_PAGE);
  const telling = lines.map(({ iterations }) => mostTelling(iterations));
  const results = await readIterationResults(
    db,
    telling.flatMap(({ id, outcome }) => (outcome === "passed" || !outcome ? [] : id)),
  );
  const decision = summary && decisionSection(summary);
  const grid = report && all.length <= CASES_PER_PAGE ? modelGrid(report.metadata.cases) : undefined;
  const links = new Map(
    lines.map(({ row, iterations }) => {
      const { id } = mostTelling(iterations);
      return [row, tracePath(run, id, results.get(id))];
    }),
  );
  const here = (first: number): string => runPath(run, "", { from: first > 0 ? first : undefined });
  const waivable = role === "admin" && !waiver?.active && isDecided(run);
  const cancel = live && isAtLeast(role, "member") && run.cancelRequestedAt === null && (
    <Confirm label="Cancel" action={runPath(run, "/cancel")}>
      Cancel the run
    </Confirm>
  );
  return dashboardPage(
    context,
    {
      title: `${suite.name}, run ${run.runNumber}`,
      crumbs: [...crumbs.slice(0, -1), [`Run ${run.runNumber}`]],
      live: live && here(from),
    },
    <>
      <RunHeader
        run={run}
        suiteName={suite.name}
        report={report}
        decision={decision?.items?.[0]}
        actions={cancel || <CompareForm run={run} others={others} chosen={base} />}
      >
        {waiver && <WaiverNote run={run} waiver={waiver} mayRevoke={role === "admin"} />}
        {waivable && <WaiveForm run={run} />}
      </RunHeader>
      <ModelStandings run={whole} kind={report?.run.agents ? "Agent" : "Model"} />
      <TargetStandings run={run} together={together} />
      <section id="cases">
        <div class="bar">
          <h2>Cases</h2>
          {lines.length < all.length && (
            <small>{`${from + 1} to ${from + lines.length} of ${all.length}${live ? "" : ", worst first"}`}</small>
          )}
        </div>
        {all.length > 0 ? (
          <CaseList run={run} lines={lines} results={results} />
        ) : (
          <p class="muted">No result has arrived.</p>
        )}
        <Pager
          links={{
            "Previous cases": from > 0 && here(from - CASES_PER_PAGE),
            "More cases": from + CASES_PER_PAGE < all.length && here(from + CASES_PER_PAGE),
          }}
        />
      </section>
      {grid && <Models grid={grid} linkTo={(row) => links.get(row)} />}
      {report && <VariantsView report={report} />}
      {decision && <SectionView section={{ ...decision, heading: "Decision summary" }} />}
      {whole.judges && <SectionView section={judgeSection(whole.judges.goalCompletion)} />}
      <Notes sections={report ? notesOf(report) : issueNotesOf(whole)} />
      {report && <Provenance report={report} hubRunId={run.id} />}
      <Origin run={whole} />
    </>,
  );
}

export const RUN_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: RUN_PAGE,
    summary: "A run",
    access: "viewer",
    page: true,
    query: z.object({ from: z.coerce.number().int().min(0).default(0) }),
    handle: (context) => runPage(context, context.query.from),
  }),
  ...runActions(runPage),
];
