import type { EvalVerdictDecision } from "../core/decision.js";
import type {
  DecisionSummary,
  Diagnostic,
  SummaryCounts,
  UndecidedReason,
} from "../core/decision-summary.js";
import { toJson } from "../core/exact-json.js";
import { type Group, groupBy, sum } from "../core/lists.js";
import { cut, listSome, plural } from "../core/text.js";
import { explainDecision } from "../verdict/explain.js";
import { formatPercent } from "./format.js";
import type { Attributes } from "./junit/document.js";
import { likeness, rowId, verdictOutcome } from "./outcomes.js";
import { formatSection, type Item, type Section } from "./sheet.js";
import { STAGE_WORDS } from "./stage-words.js";
import { VERDICT_WORDS } from "./wording.js";

const MAX_GROUPS = 10;
const BROKEN_OFF = ["failed", "cancelled", "timed_out"];

const UNDECIDED_WORDS: Record<UndecidedReason, string> = {
  runNotTerminal: "The run has not finished.",
  verdictSummaryUnavailable: "The run has no decision that can be read.",
  runStatusNotAVerdict: "The run stopped before it finished.",
  runResultNotAVerdict: "The run ended without a verdict.",
};

/** "Failed" beside an iteration that was not measured would read as a verdict. */
const UNMEASURED_WORDS: Partial<Record<Diagnostic["status"], string>> = {
  completed: "not graded",
  failed: "ended by an error",
  setup_failed: "could not be set up",
  timed_out: "timed out",
};

/** Why a failed case may not fail the run, or a run fail without one. */
function leniencyOf({ cases, minPassRate }: EvalVerdictDecision): string[] {
  const known = cases.filter(({ knownFailure, verdict }) => knownFailure && verdict === "failed");
  const pool = cases.filter(({ knownFailure }) => !knownFailure);
  const passed = sum(pool.map(({ passedTrials }) => passedTrials));
  const counted = plural(sum(pool.map(({ eligibleTrials }) => eligibleTrials)), "counted iteration");
  return [
    ...(minPassRate === undefined
      ? []
      : [`${passed} of ${counted} passed, and the run needs ${formatPercent(minPassRate)}.`]),
    ...(known.length > 0 ? [`Known failures: ${listSome(known.map(rowId))}.`] : []),
  ];
}

/** Failures come first, led by those of failed cases. Cases take turns, so that no table crowds out the rest. */
function mostTellingFirst(groups: Group<Diagnostic>[], failedIds: ReadonlySet<string>): Group<Diagnostic>[] {
  const ranked = groupBy(groups, ([{ caseId, result }]) => toJson([caseId, result])).flatMap((ofCase) =>
    ofCase.map((group, turn) => {
      const [{ caseId = "", result }] = group;
      return { group, turn, rank: result !== "failed" ? 2 : failedIds.has(caseId) ? 0 : 1 };
    }),
  );
  return ranked.sort((a, b) => a.rank - b.rank || a.turn - b.turn).map(({ group }) => group);
}

/** The summary for people, as a section of any sheet. `name` is for a run whose id tells its reader nothing. */
export function decisionSection(summary: DecisionSummary, name = summary.runId): Section {
  const { verdict, counts, decision, undecided, diagnostics } = summary;
  // A run that broke off never had a decision, so none is missing.
  const reason = BROKEN_OFF.includes(summary.runStatus) ? "runStatusNotAVerdict" : undecided?.reason;
  const text = undecided && reason ? `${UNDECIDED_WORDS[reason]} This is not a failure.` : countsText(counts);
  const ended = diagnostics.items.filter(({ status }) => status !== "pending" && status !== "running");
  const failed = decision?.cases.filter((row) => row.verdict === "failed" && !row.knownFailure) ?? [];
  const failedIds = new Set(failed.map(({ caseId }) => caseId));
  const alike = groupBy(ended, ({ caseId, title, status, result, observed }) =>
    toJson([caseId, title, status, result, likeness(observed?.failure ?? "")]),
  );
  const groups = mostTellingFirst(alike, failedIds);
  for (const [{ caseId = "" }] of groups.slice(0, MAX_GROUPS)) failedIds.delete(caseId);
  const why = [
    ...(failedIds.size > 0 ? [`Failed cases that have no entry here: ${listSome([...failedIds])}.`] : []),
    ...(decision ? [...explainDecision(decision), ...leniencyOf(decision)] : []),
    ...(undecided?.detail ? [undecided.detail] : []),
  ];
  const unlisted = groups.slice(MAX_GROUPS).flat().length;
  return {
    heading: `Decision summary of ${name}`,
    items: [
      { outcome: verdictOutcome(verdict), label: VERDICT_WORDS[verdict], text, details: why },
      { text: scanText(diagnostics, ended.length) },
      ...groups.slice(0, MAX_GROUPS).map(diagnosticItem),
      ...(unlisted > 0 ? [{ text: `The JSON report lists ${plural(unlisted, "more iteration")}.` }] : []),
    ],
  };
}

export function formatDecisionSummary(summary: DecisionSummary, color = false, name?: string): string {
  return formatSection(decisionSection(summary, name), color);
}

/** The summary as the `<property>` values of a JUnit suite. */
export function decisionProperties({
  runId,
  verdict,
  verdictSource,
  counts,
  undecided,
  diagnostics,
}: DecisionSummary): Attributes {
  const { complete, scannedIterations } = diagnostics;
  const facts = {
    runId,
    verdict,
    verdictSource,
    ...counts,
    undecided: undecided?.reason,
    complete,
    scannedIterations,
  };
  return Object.fromEntries(
    Object.entries(facts).map(([key, value]) => [`decision.${key}`, value?.toString()]),
  );
}

function countsText(counts: SummaryCounts | undefined): string {
  if (counts?.measurementUnit !== "caseVariant") {
    const { passed, total } = counts ?? {};
    const share =
      passed === undefined || total === undefined
        ? ""
        : ` ${passed} of ${plural(total, "iteration")} passed.`;
    return `Decided by a percent threshold.${share}`;
  }
  const { total, passed, failed, inconclusive } = counts;
  const rest = `${failed > 0 ? `, ${failed} failed` : ""}${inconclusive > 0 ? `, ${inconclusive} inconclusive` : ""}`;
  return `${passed} of ${plural(total, "case")} passed${rest}.`;
}

function scanText(
  { items, complete, scannedIterations }: DecisionSummary["diagnostics"],
  ended: number,
): string {
  const scanned = plural(scannedIterations, "iteration");
  if (ended < items.length)
    return `Of ${scanned} examined, ${items.length - ended} had not finished, and ${ended} finished without a pass.`;
  if (!complete)
    return `Only ${scanned} examined, of which ${items.length} did not pass; there may be others.`;
  return items.length === 0
    ? `${scanned} examined, and none failed.`
    : `${items.length} of ${scanned} did not pass:`;
}

function diagnosticItem(group: [Diagnostic, ...Diagnostic[]]): Item {
  const [{ title, caseId, iterationId, status, result, expected, observed, evidence, nextAction }] = group;
  const numbers = listSome(group.map(({ iterationNumber }) => String(iterationNumber)));
  const stage = evidence.stage ? ` at the ${STAGE_WORDS[evidence.stage]}` : "";
  const what =
    result === "failed" ? `failed${stage}` : `not measured (${UNMEASURED_WORDS[status] ?? status})`;
  const details = [
    observed?.failure && cut(observed.failure, 600),
    expected && `Expected calls: ${listSome(expected.toolNames)}`,
    observed?.toolNames && `Calls: ${listSome(observed.toolNames)}`,
    `Next: ${nextAction}`,
  ];
  return {
    outcome: result ?? "unmeasured",
    label: title ?? caseId ?? iterationId,
    text: `${group.length === 1 ? "iteration" : "iterations"} ${numbers} ${what}`,
    details: details.filter((line): line is string => Boolean(line)),
  };
}
