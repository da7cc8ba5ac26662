// The words for a case's rate, and for what decides it beside that.
import type { ReportCase } from "../core/case-result.js";
import { listSome } from "../core/text.js";
import { caseRateOf, countedIterations, iterationsThat } from "./outcomes.js";

const SHOWN_RUN_LENGTH = 5;

/** It shows 0% and 100% only where they are exact. */
function wholePercent(share: number): number {
  const rounded = Math.round(share * 100);
  return share > 0 && share < 1 ? Math.min(Math.max(rounded, 1), 99) : rounded;
}

function withInterval(share: number, [low, high]: [number, number]): string {
  return `${wholePercent(share)}% (${Math.floor(low * 100)}–${Math.ceil(high * 100)}%)`;
}

/** `rate 88% (52–98%), 5 in a row 51% (4–90%)`. Empty if nothing was measured. */
export function caseRateText(row: ReportCase): string {
  const rate = caseRateOf(row);
  const all = rate?.allPass.find(({ k }) => k === SHOWN_RUN_LENGTH);
  if (!rate || !all) return "";
  // Each row is a different request, so the chance of passing several times running means nothing here.
  if (row.rows) return `rate ${withInterval(rate.value, rate.interval)}`;
  return `rate ${withInterval(rate.value, rate.interval)}, ${all.k} in a row ${withInterval(all.chance, all.interval)}`;
}

/** ` (1 on repeats)`: rows that did not pass their first try, and count as passed. */
export function repeatsText(row: ReportCase): string {
  if (!row.auto || !row.rows) return "";
  const late = iterationsThat("passed", { iterations: countedIterations(row) }).filter(
    (each) => (each.row?.tryNumber ?? 1) > 1,
  );
  return late.length > 0 ? ` (${late.length} on repeats)` : "";
}

function rulingText({ ruling, state, rows }: ReportCase): string | undefined {
  if (ruling?.reason === "forbiddenWriteAttempted") return "tried a forbidden write";
  if (ruling?.reason === "expectedToolFailed") {
    const { tools = [] } = ruling;
    const unit = rows ? "row" : "case";
    const dead =
      tools.length > 1
        ? `${tools.length} tools failed in every ${unit} that expects them (${listSome(tools, 3)})`
        : `every ${unit} that expects ${listSome(tools)} failed`;
    return `${dead}, which no rate makes up for`;
  }
  return ruling && state === "completed" ? "not settled" : undefined;
}

function knownFailureText({ knownFailure }: ReportCase): string {
  return typeof knownFailure === "string" ? `known failure: ${knownFailure}` : "known failure";
}

/** What follows a case's tally, such as `; tried a forbidden write`. */
export function tallySuffix(row: ReportCase): string {
  const known = row.verdict === "passed" ? "marked as a known failure" : knownFailureText(row);
  return [rulingText(row), row.knownFailure && known].map((text) => (text ? `; ${text}` : "")).join("");
}
