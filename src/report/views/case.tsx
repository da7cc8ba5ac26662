import { type ComponentChildren, Fragment, h, type VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import type { IterationResult, ReportCase } from "../../core/case-result.js";
import { groupBy } from "../../core/lists.js";
import type { LocalRunReport, VariantReport } from "../../core/result.js";
import { plural } from "../../core/text.js";
import { caseRateText } from "../case-standing.js";
import { formatUsd } from "../format.js";
import {
  caseOutcomeOf,
  countedIterations,
  iterationsThat,
  likeness,
  outcomeOf,
  waysOfFailing,
} from "../outcomes.js";
import { rerunOf } from "../rerun-command.js";
import { hasMixedTries, rowFlagOf, whichIterations } from "../rows.js";
import { shellQuote } from "../shell.js";
import { toolChoiceOf } from "../tool-choice.js";
import { caseTally, costText, OUTCOME_MARKS, rowTitle, whyUnmeasured } from "../wording.js";
import { IterationView } from "./iteration.js";
import { Facts, Mark } from "./parts.js";
import { OutcomeBar, UnpassedRows } from "./rows.js";
import { ToolChoiceView } from "./tool-choice.js";

const MOST_MARKS = 60;
/** How many iterations a case with rows shows in full. */
const OF_ROWS = { others: 200, passes: 20 };

export interface Detail {
  transcripts: boolean;
  /** The run is one of several, whose coverage is told together. */
  amongOthers?: boolean;
  /** How many of a case's passed iterations, and of its others, to show. Each way of ending is shown even past it. */
  passesPerCase: number;
  othersPerCase: number;
}

interface CaseProps {
  row: ReportCase;
  report: LocalRunReport;
  /** The one that the case ran under. */
  variant?: VariantReport;
  id: string;
  open: boolean;
  detail: Detail;
}

export function Case({ row, report, variant, id, open, detail }: CaseProps): VNode {
  const caseOutcome = caseOutcomeOf(row);
  const shown = iterationsToShow(row, detail);
  const [lead] = shown;
  const repeats = row.iterations.filter((iteration) => !shown.has(iteration));
  const flaky = hasMixedTries(row);
  const choice = toolChoiceOf(row);
  const clean =
    caseOutcome === "passed" && row.iterations.every((iteration) => outcomeOf(iteration) === "passed");
  const { import: imported } = row;
  const more = [rowFlagOf(row), variant?.file && `--variant ${shellQuote(variant.file)}`].filter(Boolean);
  const rerun = rerunOf(report, row.caseId, row.executionVariant?.model, more.join(" ") || undefined);
  return (
    <details
      id={id}
      class={clean ? "case is-passed" : "case"}
      open={open || (choice !== undefined && report.metadata.cases.length === 1)}
    >
      <summary>
        <Mark outcome={caseOutcome} />
        <span class="name">
          <b>{rowTitle(row)}</b> {flaky && <span class="flag">flaky</span>}
          <small>
            {caseTally(row)}
            {row.cost.calls > 0 && ` · ${row.cost.usd === null ? "price unknown" : formatUsd(row.cost.usd)}`}
          </small>
        </span>
        {row.rows && countedIterations(row).length > MOST_MARKS ? (
          <OutcomeBar iterations={countedIterations(row)} />
        ) : (
          <Strip row={row} />
        )}
      </summary>
      <CaseBody>
        {row.intent && <p>{row.intent}</p>}
        {choice && <ToolChoiceView choice={choice} />}
        {row.rows && (
          <UnpassedRows
            testCase={row}
            linkTo={(each) => (shown.has(each) ? `#${id}-${each.iterationNumber}` : undefined)}
          />
        )}
        {(row.rows ? [...shown] : row.iterations).map(
          (iteration) =>
            shown.has(iteration) && (
              <IterationView
                key={iteration.iterationNumber}
                row={row}
                iteration={iteration}
                id={`${id}-${iteration.iterationNumber}`}
                open={iteration === lead && (!clean || shown.size === 1)}
                transcripts={detail.transcripts}
              />
            ),
        )}
        {repeats.length > 0 && (
          <p class="muted">
            Left out to keep this page small: {whichIterations(row, repeats)}
            {row.rows ? "" : ", which ended like one above"}. JSON with <code>--transcripts</code> holds all{" "}
            {plural(row.iterations.length, "iteration")}.
          </p>
        )}
        <Facts
          facts={[
            [
              "Rerun",
              rerun && (
                <code key="rerun" class="command">
                  {rerun}
                </code>
              ),
            ],
            ["With 95% intervals", caseRateText(row)],
            ["Model", row.rail === "none" ? "none" : `${row.effectiveModel} (${row.rail})`],
            ["Cost", row.cost.calls > 0 && costText(row.cost)],
            [
              "Import",
              imported?.approval
                ? `${imported.status}, approved: ${imported.approval.reason}`
                : imported?.status,
            ],
            ["Evaluators", <code key="hash">{row.evaluationConfigHash}</code>],
          ]}
        />
      </CaseBody>
    </details>
  );
}

/**
 * Preact builds a page from a small string for each tag and each escaped quote, and holds them all to the end. On a
 * large report, collecting garbage among them took half of the time. A copy is one string, which frees them early.
 */
function CaseBody({ children }: { children: ComponentChildren }): VNode {
  const html = structuredClone(renderToString(h(Fragment, null, children)));
  return <div class="body" dangerouslySetInnerHTML={{ __html: html }} />;
}

/** The most telling first: one of each way of not passing, their repeats while there is room, then passes. */
function iterationsToShow(row: ReportCase, { passesPerCase, othersPerCase }: Detail): Set<IterationResult> {
  const unmeasured = groupBy(iterationsThat("unmeasured", row), (iteration) =>
    likeness(whyUnmeasured(iteration)),
  );
  const kinds = [...waysOfFailing(row), ...unmeasured];
  // Each row may end in a way of its own, and those that did not pass have a list of their own.
  const most = row.rows ? OF_ROWS : { others: Number.POSITIVE_INFINITY, passes: Number.POSITIVE_INFINITY };
  const others = new Set(kinds.slice(0, most.others).map(([first]) => first));
  for (const iteration of kinds.flat())
    if (others.size < Math.min(othersPerCase, most.others)) others.add(iteration);
  return new Set([
    ...others,
    ...iterationsThat("passed", row).slice(0, Math.min(passesPerCase, most.passes)),
  ]);
}

/** The repeats of a case in order. The tally beside it says the same in words. */
function Strip({ row }: { row: ReportCase }): VNode {
  return (
    <span class="strip" aria-hidden="true">
      {(row.rows ? countedIterations(row) : row.iterations).map((iteration) => (
        <i key={iteration.iterationNumber} class={outcomeOf(iteration)}>
          {OUTCOME_MARKS[outcomeOf(iteration)]}
        </i>
      ))}
    </span>
  );
}
