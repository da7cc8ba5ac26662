import type { VNode } from "preact";
import { isLive } from "../../../cloud/wire/runs.js";
import type { IterationResult, ReportCase } from "../../../core/case-result.js";
import type { LocalRunReport } from "../../../core/result.js";
import { cut } from "../../../core/text.js";
import { formatDuration, formatUsd } from "../../../report/format.js";
import { caseOutcomeOf, countedIterations, failedScores, type Outcome } from "../../../report/outcomes.js";
import { failedRowsText } from "../../../report/rows.js";
import { anchorOf, headlineOf } from "../../../report/views/iteration.js";
import { OutcomeBar } from "../../../report/views/rows.js";
import { caseTally, OUTCOME_MARKS } from "../../../report/wording.js";
import { quantile } from "../../../verdict/statistics.js";
import {
  type BriefIteration,
  mostTelling,
  type StoredCase,
  totalCostOf,
  triesByRow,
} from "../../store/cases.js";
import { caseKey } from "../../store/iterations.js";
import type { RunRow } from "../../store/runs.js";
import { List, orNothing, State, tallyText } from "../frame/parts.js";
import { caseHistoryPath, type RunAddress, runPath } from "../frame/paths.js";
import { shortModel } from "../suites/line-names.js";

/** Prefixes the ids of a transcript's entries. */
export const TRACE_ID = "entry";
const STRIP_LENGTH = 10;

export interface CaseLine {
  iterations: StoredCase;
  /** Where the run has a report. */
  row: ReportCase | undefined;
  /** Null while the run is under way. */
  caseOutcome: Outcome | null;
  tally: string;
  flaky: boolean;
}

type Counts = Record<"passed" | "failed" | "not measured" | "to go", number>;

function countsOf(iterations: StoredCase): Counts {
  const count = (wanted: Outcome | null): number =>
    iterations.filter(({ outcome }) => outcome === wanted).length;
  return {
    passed: count("passed"),
    failed: count("failed"),
    "not measured": count("unmeasured"),
    "to go": count(null),
  };
}

function outcomeWithoutReport(run: RunRow, { passed, failed }: Counts, total: number): Outcome | null {
  const allPassed = passed === total;
  // An upload that is under way may bring more iterations of any case.
  if (isLive(run.status)) return allPassed && run.source !== "sdk" ? "passed" : null;
  if (allPassed) return "passed";
  // Without a verdict, a failed iteration may yet have been within the case's threshold.
  return failed > 0 && run.result ? "failed" : "unmeasured";
}

/** The report says how each case stands. Without one, only its iterations can. */
export function caseLines(run: RunRow, cases: StoredCase[], report: LocalRunReport | undefined): CaseLine[] {
  const rows = new Map(
    report?.metadata.cases.map((row) => [caseKey({ caseId: row.caseId, model: row.effectiveModel }), row]),
  );
  return cases.map((iterations) => {
    const row = rows.get(caseKey(iterations[0]));
    const counts = countsOf(iterations);
    // Two rows that end differently are no sign of it.
    const flaky = triesByRow(iterations)
      .map(countsOf)
      .some(({ passed, failed }) => passed > 0 && failed > 0);
    if (row) return { iterations, row, flaky, caseOutcome: caseOutcomeOf(row), tally: caseTally(row) };
    const caseOutcome = outcomeWithoutReport(run, counts, iterations.length);
    return { iterations, row, flaky, caseOutcome, tally: tallyText(counts) };
  });
}

export function worstFirst(lines: CaseLine[]): CaseLine[] {
  const rank = ({ caseOutcome, iterations, row }: CaseLine): number => {
    if (caseOutcome === "passed") return countsOf(iterations).failed > 0 ? 3 : 4;
    if (row?.knownFailure) return 2;
    return caseOutcome === "failed" ? 0 : 1;
  };
  const ranked = lines.map((line) => ({ line, rank: rank(line) }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ line }) => line);
}

/** An iteration's page, at the entry that its first failure points at. */
export function tracePath(run: RunAddress, id: string, result?: IterationResult): string {
  const failures = result ? failedScores(result) : [];
  const [anchor] = failures.flatMap((score, index) => anchorOf(score, index, TRACE_ID) ?? []);
  return runPath(run, `/iterations/${id}`) + (anchor === undefined ? "" : `#${anchor}`);
}

/** The tally beside it says the same in words. */
function Strip({ iterations }: { iterations: StoredCase }): VNode {
  // A strip that is cut must not look cleaner than its case.
  const rank = ({ outcome }: BriefIteration): number =>
    outcome === "failed" ? 0 : outcome === "unmeasured" ? 1 : 2;
  const ordered =
    iterations.length > STRIP_LENGTH ? iterations.toSorted((a, b) => rank(a) - rank(b)) : iterations;
  return (
    <span class="strip" aria-hidden="true">
      {ordered.slice(0, STRIP_LENGTH).map(({ id, outcome }) => (
        <i key={id} class={outcome ?? "waiting"}>
          {outcome ? OUTCOME_MARKS[outcome] : "·"}
        </i>
      ))}
      {iterations.length > STRIP_LENGTH && <small>+{iterations.length - STRIP_LENGTH}</small>}
    </span>
  );
}

interface CaseListProps {
  run: RunRow;
  lines: CaseLine[];
  /** Of the most telling iterations that did not pass. */
  results: ReadonlyMap<string, IterationResult>;
}

export function CaseList({ run, lines, results }: CaseListProps): VNode {
  return (
    <List name="Cases" head={["Case", "Iterations", "Result", ">Median time", ">Cost"]}>
      {lines.map(({ iterations, row, caseOutcome, tally, flaky }) => {
        const { id, caseId, title, model } = mostTelling(iterations);
        const result = results.get(id);
        // One row's reason would read as that of all.
        const why = row?.rows ? failedRowsText(row) : result && headlineOf(result);
        const counted = row?.rows && countedIterations(row);
        const times = iterations.flatMap(({ outcome, durationMs }) =>
          outcome === "unmeasured" ? [] : durationMs || [],
        );
        return (
          <tr key={id} id={iterations[0].id} class="case-row">
            <th scope="row" class="lead marked">
              <State outcome={caseOutcome} />
              <a href={tracePath(run, id, result)}>{title}</a>{" "}
              {run.models.length > 1 && run.models.includes(model) && (
                <span class="muted">{shortModel(model, run.models)}</span>
              )}{" "}
              {flaky && <span class="flag">flaky</span>}
              {why && <small>{cut(why, 220)}</small>}
            </th>
            <td>{counted ? <OutcomeBar iterations={counted} /> : <Strip iterations={iterations} />}</td>
            <td class="muted tally">
              {tally} · <a href={caseHistoryPath(run, caseId)}>History</a>
            </td>
            <td class="num">{orNothing(quantile(times, 0.5), formatDuration)}</td>
            <td class="num">
              {orNothing(row?.cost.calls ? row.cost.usd : totalCostOf(iterations), formatUsd)}
            </td>
          </tr>
        );
      })}
    </List>
  );
}
