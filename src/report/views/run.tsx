import type { VNode } from "preact";
import type { ReportCase } from "../../core/case-result.js";
import type { LocalRunReport } from "../../core/result.js";
import { formatPercent, formatUsd } from "../format.js";
import { type NoteSection, notesOf, TOOL_CHOICE } from "../notes.js";
import { caseOutcomeOf, iterationsThat, type ModelGrid, modelGrid, type Outcome } from "../outcomes.js";
import { passFraction } from "../wording.js";
import { Case, type Detail } from "./case.js";
import { Mark, Scroll } from "./parts.js";
import { Provenance } from "./provenance.js";
import { VariantCases, VariantsView } from "./variants.js";

const OPEN_CASES = 3;
const MAX_NOTES = 100;
const RANKS: Record<Outcome, number> = { failed: 0, unmeasured: 1, passed: 2 };

/** Everything below a run's verdict. `id` prefixes its element ids. */
export function RunBody({
  report,
  id,
  detail,
}: {
  report: LocalRunReport;
  id: string;
  detail: Detail;
}): VNode {
  const { cases } = report.metadata;
  const ids = new Map(cases.map((row, index) => [row, `${id}-${index}`]));
  const grid = modelGrid(cases);
  const notes = notesOf(report, detail.amongOthers).filter(({ heading }) => heading !== TOOL_CHOICE);
  const worstFirst = cases.toSorted(
    (a, b) =>
      RANKS[caseOutcomeOf(a)] - RANKS[caseOutcomeOf(b)] || Number(hasFailures(b)) - Number(hasFailures(a)),
  );
  // Without a verdict, what went wrong with the run matters more than its cases.
  const withheld = report.verdict !== "passed" && report.verdict !== "failed";
  return (
    <>
      {withheld && <Notes sections={notes} />}
      {grid && <Models grid={grid} linkTo={(row) => `#${ids.get(row)}`} />}
      {report.variants && <VariantsView report={report} />}
      <section class="cases">
        <div class="bar">
          <h2>Cases</h2>
          <label>
            <input type="checkbox" class="filter" /> Only what did not pass
          </label>
        </div>
        {worstFirst.map((row, index) => (
          <Case
            key={ids.get(row)}
            row={row}
            report={report}
            id={ids.get(row) ?? id}
            open={index < OPEN_CASES && caseOutcomeOf(row) !== "passed"}
            detail={detail}
          />
        ))}
      </section>
      {report.variants?.map((variant, index) => (
        <VariantCases key={index} {...{ variant, report, detail }} id={`${id}-variant${index}`} />
      ))}
      {!withheld && <Notes sections={notes} />}
      <Provenance report={report} />
    </>
  );
}

function hasFailures(row: ReportCase): boolean {
  return iterationsThat("failed", row).length > 0;
}

interface ModelsProps {
  grid: ModelGrid;
  linkTo(row: ReportCase): string | undefined;
}

export function Models({ grid: { models, lines }, linkTo }: ModelsProps): VNode {
  return (
    <section>
      <h2>Models</h2>
      <Scroll name="Models">
        <table>
          <thead>
            <tr>
              <th scope="col">Case</th>
              <th scope="col">Needs</th>
              {models.map(({ model, passed, rows, cost }) => (
                <th key={model} scope="col">
                  {model}
                  <small>
                    {passed}/{rows.length} cases passed · cost {formatUsd(cost.usd)}
                  </small>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {lines.map(({ title, passThreshold, cells }, line) => (
              <tr key={line}>
                <th scope="row">{title}</th>
                <td data-label="Needs">{formatPercent(passThreshold)}</td>
                {cells.map((row, column) => (
                  <td key={column} data-label={models[column]?.model}>
                    {row && (
                      <>
                        <Mark outcome={caseOutcomeOf(row)} /> <a href={linkTo(row)}>{passFraction(row)}</a>{" "}
                        {row.cost.usd !== null && <small>{formatUsd(row.cost.usd)}</small>}
                      </>
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroll>
    </section>
  );
}

export function Notes({ sections }: { sections: NoteSection[] }): VNode {
  return (
    <>
      {sections.map(({ heading, warns, notes }) => (
        <section key={heading}>
          <h2>{heading}</h2>
          <ul class={warns ? "card notes warns" : "card notes"}>
            {notes.slice(0, MAX_NOTES).map(({ text, where }, index) => (
              <li key={index}>
                {text} {where && <small>{where}</small>}
              </li>
            ))}
            {notes.length > MAX_NOTES && <li>and {notes.length - MAX_NOTES} more</li>}
          </ul>
        </section>
      ))}
    </>
  );
}
