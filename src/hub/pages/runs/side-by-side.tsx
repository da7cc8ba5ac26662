import * as z from "zod";
import { plural } from "../../../core/text.js";
import { Callouts } from "../../../report/views/parts.js";
import { ToolChanges } from "../../../report/views/tool-changes.js";
import { thresholdChange } from "../../../verdict/pairing.js";
import type { Db } from "../../db/database.js";
import { orNotFound } from "../../http/errors.js";
import { type ApiRoute, route } from "../../http/route.js";
import {
  type BriefIteration,
  type IterationWithTranscript,
  mostTelling,
  storedCases,
  tracedIteration,
  triesByRow,
} from "../../store/cases.js";
import { readStoredReport } from "../../store/details.js";
import type { RunRow } from "../../store/runs.js";
import { getRunRow } from "../../store/runs.js";
import { readToolChanges } from "../../store/tool-changes.js";
import { waivedRunIds } from "../../store/waivers.js";
import { RUN_PAGE, runPath } from "../frame/paths.js";
import { dashboardPage } from "../frame/shell.js";
import { type CaseLine, caseLines } from "./case-list.js";
import { IterationPanel } from "./iteration.js";
import { loadRunPage } from "./opened-run.js";
import { SideHeading } from "./side-heading.js";

/** With more changed tools than this, the transcripts come first. */
const OPEN_TOOL_CHANGES = 3;

interface Wanted {
  caseId: string;
  model?: string;
  /** Of the iteration to show. Without it, the most telling try of `rowId`, or of the case. */
  id?: string;
  rowId?: string;
}

interface Side {
  line: CaseLine;
  shown: IterationWithTranscript;
}

/** One run's side of a case. The two runs may have used different models. */
async function readSide(
  db: Db,
  run: RunRow,
  { caseId, model, id, rowId }: Wanted,
): Promise<Side | undefined> {
  const lines = caseLines(run, await storedCases(db, run.id, caseId), await readStoredReport(db, run));
  const line = lines.find(({ iterations }) => iterations[0].model === model) ?? lines[0];
  if (!line) return undefined;
  const { iterations } = line;
  const tries = triesByRow(iterations).find(
    ([{ tableRow }]) => rowId !== undefined && tableRow?.id === rowId,
  );
  const chosen = iterations.find((each) => each.id === id) ?? mostTelling(tries ?? iterations);
  return { line, shown: await tracedIteration(db, run.id, chosen.id) };
}

/** Where the two sides were not held to the same. */
function editNotes({ line: { row: before } }: Side, { line: { row: after } }: Side): string[] {
  if (!before || !after) return [];
  const threshold = thresholdChange(before, after);
  if (threshold) return [`The case's ${threshold} between the two runs.`];
  const same =
    (before.templateHash ?? before.definitionHash) === (after.templateHash ?? after.definitionHash);
  return same ? [] : ["The case was edited between the two runs."];
}

const optional = z.string().optional();

export const SIDE_BY_SIDE_PAGE: ApiRoute = route({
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
    baseModel: optional,
    row: optional,
    baseShown: optional,
    shown: optional,
  }),
  async handle(context) {
    const { query } = context;
    const { db } = context.hub;
    const { run, crumbs } = await loadRunPage(context);
    const base = await getRunRow(db, run.projectId, query.base);
    const { case: caseId, baseCase = caseId, model, baseModel = model } = query;
    const after = await readSide(db, run, { caseId, model, id: query.shown, rowId: query.row });
    const rowId = query.row ?? after?.shown.tableRow?.id;
    const before = await readSide(db, base, {
      caseId: baseCase,
      model: baseModel,
      id: query.baseShown,
      rowId,
    });
    const { title } = orNotFound(after ?? before, "case in either run").shown;
    const waived = await waivedRunIds(db, run.projectId);
    const tools = await readToolChanges(db, base.id, run.id);
    // Both sides go to another row together.
    const linkTo = (name: string, { id, tableRow }: BriefIteration): string => {
      const kept =
        !tableRow || tableRow.id === rowId ? query : { ...query, shown: undefined, baseShown: undefined };
      return runPath(run, "/compare/case", { ...kept, row: tableRow?.id, [name]: id });
    };
    const halves = [
      { name: "baseShown", side: "Baseline", of: base, read: before },
      { name: "shown", side: "This run", of: run, read: after },
    ] as const;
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
        <Callouts texts={before && after ? editNotes(before, after) : []} />
        {tools?.length ? (
          <details class="drawer" open={tools.length <= OPEN_TOOL_CHANGES}>
            <summary>{plural(tools.length, "tool")} changed between the runs</summary>
            <ToolChanges changes={tools} />
          </details>
        ) : (
          tools && <p class="muted">No tool changed between the runs.</p>
        )}
        <div class="halves sides">
          {halves.map(({ name, side, of, read }) => (
            <div key={name}>
              <SideHeading side={side} run={of} waived={waived.has(of.id)} line={read?.line ?? null} />
              {read && (
                <IterationPanel
                  run={of}
                  {...read.line}
                  shown={read.shown}
                  id={name}
                  linkTo={(each) => linkTo(name, each)}
                />
              )}
            </div>
          ))}
        </div>
      </>,
    );
  },
});
