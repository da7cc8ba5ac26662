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
import { type ApiRoute, route } from "../../http/route.js";
import { comparableRuns } from "../../store/baseline.js";
import { getEvidence } from "../../store/evidence.js";
import { ranBefore } from "../../store/run-order.js";
import { getRunRow, type RunRow } from "../../store/runs.js";
import { waivedRunIds } from "../../store/waivers.js";
import { redirect } from "../frame/page.js";
import { RUN_PAGE, runPath } from "../frame/paths.js";
import { dashboardPage } from "../frame/shell.js";
import { loadRunPage } from "./opened-run.js";
import { CompareForm } from "./run-header.js";
import { SIDE_BY_SIDE_PAGE } from "./side-by-side.js";
import { SideHeading } from "./side-heading.js";

const MAX_STEADY = 500;

function comparePath(run: RunRow, base: RunRow): string {
  return runPath(run, "/compare", { base: base.id });
}

export const COMPARE_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: `${RUN_PAGE}/compare`,
    summary: "A run beside a baseline",
    access: "viewer",
    page: true,
    query: z.object({ base: z.string().optional(), with: z.string().optional() }),
    async handle(context) {
      const { db } = context.hub;
      const { run, crumbs } = await loadRunPage(context);
      const { base: chosen, with: other } = context.query;
      const base = await getRunRow(db, run.projectId, chosen ?? other ?? "");
      // Unless the user names the baseline, it is the older run.
      if (chosen === undefined)
        return redirect(ranBefore(run, base) ? comparePath(base, run) : comparePath(run, base));
      const waived = await waivedRunIds(db, run.projectId);
      const [baseline, evidence] = await Promise.all([getEvidence(db, base), getEvidence(db, run)]);
      const comparison = compareRuns(baseline, evidence);
      const { notes, verdicts } = applyGates(evidence, { runVerdict: false }, { baseline });
      const limits = verdicts
        .filter(({ status }) => status === "non_gateable")
        .map(({ message }) => message.replace(/^run\b/, "Run"));
      const linkTo = ({ caseId, baseCaseId, compare, base: before }: CaseComparison): string =>
        runPath(run, "/compare/case", {
          base: base.id,
          case: caseId,
          baseCase: baseCaseId,
          baseModel: before.model === compare.model ? undefined : (before.model ?? undefined),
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
            <CompareForm run={run} others={await comparableRuns(db, run)} chosen={base} />
          </header>
          <div class="halves">
            <SideHeading side="Baseline" run={base} waived={waived.has(base.id)} />
            <SideHeading side="This run" run={run} waived={waived.has(run.id)} />
          </div>
          <p class="muted">
            {ranBefore(run, base) &&
              "The baseline is the newer run, so what was fixed since reads as regressed. "}
            <a href={comparePath(base, run)}>Make run {run.runNumber} the baseline</a>
          </p>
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
  SIDE_BY_SIDE_PAGE,
];
