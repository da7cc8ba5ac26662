import type { VNode } from "preact";
import * as z from "zod";
import { toolChangesBetween } from "../../../checks/diff/run-tools.js";
import type { CaseComparison } from "../../../core/gates.js";
import { plural } from "../../../core/text.js";
import { alwaysPassed, comparisonSections } from "../../../report/comparison.js";
import { Callouts } from "../../../report/views/parts.js";
import { SectionView } from "../../../report/views/sheet.js";
import { ToolChanges } from "../../../report/views/tool-changes.js";
import { compareRuns } from "../../../verdict/compare.js";
import { applyGates } from "../../../verdict/gates.js";
import type { Db } from "../../db/database.js";
import { orNotFound } from "../../http/errors.js";
import { type ApiRoute, route } from "../../http/route.js";
import {
  type BriefIteration,
  type IterationWithTranscript,
  mostTelling,
  type StoredCase,
  storedCases,
  tracedIteration,
  triesByRow,
} from "../../store/cases.js";
import { getEvidence } from "../../store/evidence.js";
import { getRunRow, type RunRow } from "../../store/runs.js";
import { comparableRuns } from "../../store/trends.js";
import { waivedRunIds } from "../../store/waivers.js";
import { runOutcome, timeText } from "../frame/parts.js";
import { RUN_PAGE, runPath } from "../frame/paths.js";
import { dashboardPage } from "../frame/shell.js";
import { RunLink } from "../suites/run-list.js";
import { IterationPanel } from "./iteration.js";
import { loadRunPage } from "./opened-run.js";
import { CompareForm } from "./run-header.js";

const MAX_STEADY = 500;

/** The baseline's heading and the run's. */
async function headings(db: Db, base: RunRow, run: RunRow): Promise<VNode[]> {
  const waived = await waivedRunIds(db, run.projectId);
  return [base, run].map((each, index) => (
    <div key={index} class={`card verdict side is-${runOutcome(each) ?? "waiting"}`}>
      <small>{index === 0 ? "Baseline" : "This run"}</small>
      <div>
        <RunLink run={each} waived={waived.has(each.id)} />
      </div>
      <small>
        {[`${timeText(each.createdAt)} UTC`, each.models.join(", "), each.branch, each.commitSha?.slice(0, 7)]
          .filter(Boolean)
          .join(" · ")}
      </small>
    </div>
  ));
}

/** One run's side of a case. The two runs may have used different models. Without `id`, it shows `rowId` if it has it. */
async function readSide(
  db: Db,
  run: RunRow,
  caseId: string,
  model?: string,
  id?: string,
  rowId?: string,
): Promise<{ iterations: StoredCase; shown: IterationWithTranscript } | undefined> {
  const cases = await storedCases(db, run.id, caseId);
  const iterations = cases.find(([first]) => first.model === model) ?? cases[0];
  if (!iterations) return undefined;
  const tries = triesByRow(iterations).find(
    ([{ tableRow }]) => rowId !== undefined && tableRow?.id === rowId,
  );
  const chosen = iterations.find((each) => each.id === id) ?? mostTelling(tries ?? iterations);
  return { iterations, shown: await tracedIteration(db, run.id, chosen.id) };
}

const optional = z.string().optional();

export const COMPARE_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: `${RUN_PAGE}/compare`,
    summary: "A run beside a baseline",
    access: "viewer",
    page: true,
    query: z.object({ base: z.string() }),
    async handle(context) {
      const { db } = context.hub;
      const { run, crumbs } = await loadRunPage(context);
      const base = await getRunRow(db, run.projectId, context.query.base);
      const [baseline, evidence] = await Promise.all([getEvidence(db, base), getEvidence(db, run)]);
      const comparison = compareRuns(baseline, evidence);
      const { notes, verdicts } = applyGates(evidence, { runVerdict: false }, { baseline });
      const limits = verdicts.filter(({ status }) => status === "non_gateable").map(({ message }) => message);
      const linkTo = ({ caseId, baseCaseId, compare, base: before }: CaseComparison): string =>
        runPath(run, "/compare/case", {
          base: base.id,
          case: caseId,
          baseCase: baseCaseId,
          model: compare.model ?? before.model ?? undefined,
        });
      const links = new Map(comparison.cases.map((row) => [row.caseKey, linkTo(row)]));
      const steady = comparison.cases.filter(alwaysPassed);
      const [cases, ...rest] = comparisonSections(comparison);
      const title = `Run ${run.runNumber} against run ${base.runNumber}`;
      return dashboardPage(
        context,
        { title, crumbs: [...crumbs, ["Comparison"]] },
        <>
          <header class="bar heading">
            <h1>{title}</h1>
            <CompareForm run={run} others={await comparableRuns(db, run)} chosen={base.id} />
          </header>
          <div class="halves">{await headings(db, base, run)}</div>
          <Callouts texts={new Set([...limits, ...notes])} />
          {cases && <SectionView section={cases} linkTo={([, key = ""]) => links.get(key)} />}
          {steady.length > 0 && (
            <details class="drawer">
              <summary>{plural(steady.length, "case")} passed every time in both runs</summary>
              <ul class="card notes">
                {steady.slice(0, MAX_STEADY).map((row) => (
                  <li key={row.caseKey}>
                    <a href={linkTo(row)}>{row.title}</a> <span class="muted">{row.caseKey}</span>
                  </li>
                ))}
                {steady.length > MAX_STEADY && <li>and {steady.length - MAX_STEADY} more</li>}
              </ul>
            </details>
          )}
          <h2>Tool definitions</h2>
          <ToolChanges changes={toolChangesBetween(baseline.tools, evidence.tools)} />
          {rest.map((section) => (
            <SectionView key={section.heading} section={section} />
          ))}
        </>,
      );
    },
  }),
  route({
    method: "GET",
    path: `${RUN_PAGE}/compare/case`,
    summary: "A case's transcripts in two runs, side by side",
    access: "viewer",
    page: true,
    query: z.object({
      base: z.string(),
      case: z.string(),
      baseCase: optional,
      model: optional,
      row: optional,
      baseShown: optional,
      shown: optional,
    }),
    async handle(context) {
      const { hub, query } = context;
      const { run, crumbs } = await loadRunPage(context);
      const base = await getRunRow(hub.db, run.projectId, query.base);
      const { case: caseId, baseCase = caseId, model } = query;
      const after = await readSide(hub.db, run, caseId, model, query.shown, query.row);
      const rowId = query.row ?? after?.shown.tableRow?.id;
      const before = await readSide(hub.db, base, baseCase, model, query.baseShown, rowId);
      const heads = await headings(hub.db, base, run);
      // Both sides go to another row together.
      const linkTo = (name: string, { id, tableRow }: BriefIteration): string => {
        const kept =
          !tableRow || tableRow.id === rowId ? query : { ...query, shown: undefined, baseShown: undefined };
        return runPath(run, "/compare/case", { ...kept, row: tableRow?.id, [name]: id });
      };
      const { title } = orNotFound(after ?? before, "case in either run").shown;
      return dashboardPage(
        context,
        {
          title,
          crumbs: [
            ...crumbs,
            [`Against run ${base.runNumber}`, runPath(run, "/compare", { base: base.id })],
            [title],
          ],
        },
        <>
          <h1>{title}</h1>
          <div class="halves sides">
            {Object.entries({ baseShown: before, shown: after }).map(([name, side], index) => (
              <div key={name}>
                {heads[index]}
                {side ? (
                  <IterationPanel {...side} id={name} linkTo={(each) => linkTo(name, each)} />
                ) : (
                  <p class="card panel muted">This run does not have the case.</p>
                )}
              </div>
            ))}
          </div>
        </>,
      );
    },
  }),
];
