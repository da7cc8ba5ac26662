import type { VNode } from "preact";
import type { IterationResult, ReportCase } from "../../core/case-result.js";
import { groupBy } from "../../core/lists.js";
import { type ReportRow, rowPlace } from "../../core/rows.js";
import { cut } from "../../core/text.js";
import { outcomeOf } from "../outcomes.js";
import { rowOfIteration, rowValuesText } from "../rows.js";
import { headlineOf } from "./iteration.js";
import { ColumnHeads, Mark, Scroll } from "./parts.js";

interface RowsProps {
  testCase: ReportCase;
  /** The address of an iteration that the page shows. */
  linkTo(iteration: IterationResult): string | undefined;
}

/** A line for every row with a try that did not pass, failures first. */
export function UnpassedRows({ testCase, linkTo }: RowsProps): VNode | null {
  const lines = groupBy(testCase.iterations, ({ row }) => row?.id ?? "").flatMap((tries) => {
    const failure = tries.find((each) => outcomeOf(each) === "failed");
    const worst = failure ?? tries.find((each) => outcomeOf(each) === "unmeasured");
    const row = worst && rowOfIteration(testCase, worst);
    const passed = tries.filter((each) => outcomeOf(each) === "passed").length;
    return worst && row ? { row, worst, rank: failure ? 0 : 1, tally: `${passed}/${tries.length}` } : [];
  });
  if (lines.length === 0) return null;
  return (
    <>
      <h3>Rows that did not always pass</h3>
      <Scroll name="Rows that did not always pass">
        <table class="dense">
          <ColumnHeads names={["Row", "Passed", "Values", "Why"]} />
          <tbody>
            {lines
              .sort((a, b) => a.rank - b.rank)
              .map(({ row, worst, tally }) => (
                <tr key={row.id}>
                  <td>
                    <Mark outcome={outcomeOf(worst)} /> <Place row={row} href={linkTo(worst)} />
                  </td>
                  <td>{tally}</td>
                  <td class="prose">{rowValuesText(row)}</td>
                  <td class="prose">{cut(headlineOf(worst) ?? "", 200)}</td>
                </tr>
              ))}
          </tbody>
        </table>
      </Scroll>
    </>
  );
}

function Place({ row, href }: { row: ReportRow; href?: string }): VNode {
  return href ? <a href={href}>{rowPlace(row)}</a> : <span>{rowPlace(row)}</span>;
}

/** The shares of a case's outcomes, where a mark for each iteration would be too many. */
export function OutcomeBar({ iterations }: Pick<ReportCase, "iterations">): VNode {
  const outcomes = iterations.map(outcomeOf);
  let end = 0;
  return (
    <svg class="shares" viewBox={`0 0 ${outcomes.length} 1`} preserveAspectRatio="none" aria-hidden="true">
      {(["passed", "unmeasured", "failed"] as const).map((outcome) => {
        const width = outcomes.filter((each) => each === outcome).length;
        end += width;
        return <rect key={outcome} class={outcome} x={end - width} width={width} height={1} />;
      })}
    </svg>
  );
}
