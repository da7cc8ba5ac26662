import type { IterationResult, ReportCase } from "../core/case-result.js";
import { groupBy } from "../core/lists.js";
import type { LocalRunReport, ReportDocument } from "../core/result.js";
import { rowPlace } from "../core/rows.js";
import type { RunFacts, SetCoverage } from "../core/run-facts.js";
import { cut, listSome, plural } from "../core/text.js";
import { likelyCauses } from "./causes.js";
import {
  advisoryFindings,
  caseOutcomeOf,
  failedAsKnown,
  failedScores,
  hasSeveralRuns,
  iterationsThat,
  likeness,
  rowId,
  runsOf,
} from "./outcomes.js";
import { failedRowsText, placeList, rowOfIteration, whichIterations } from "./rows.js";
import { coverageOfRuns } from "./set-coverage.js";
import { toolChoiceLines, toolChoiceOf } from "./tool-choice.js";
import { BLOCK_WORDS, caseError, costText, pooledText, scoreMessage, whyUnmeasured } from "./wording.js";

export interface Note {
  text: string;
  /** The cases and iterations that it is about. */
  where?: string;
}

export interface NoteSection {
  heading: string;
  /** It may need the user to act; the other sections only inform. */
  warns: boolean;
  notes: Note[];
}

interface Occurrence {
  text: string;
  caseId?: string;
  iterationNumber?: number;
  /** The file and line of its row. */
  place?: string;
}

const WAYS_OF_ROWS = 3;

/** The HTML page draws this section with its case. */
export const TOOL_CHOICE = "Tool choice";

/**
 * What a reader should know about a run beside its failed cases. Repeats are merged and empty sections left out.
 * `amongOthers` leaves what no case tested to `setNotesOf`.
 */
export function notesOf({ metadata, run }: LocalRunReport, amongOthers = false): NoteSection[] {
  const { issues, warnings, toolPolicy } = metadata;
  // Without a suite file, a case's id is often made from its title, and tells its author nothing.
  const titles = new Map(
    run.origin && metadata.cases.map(({ caseId, title }) => [caseId, `"${cut(title, 80)}"`]),
  );
  const named = <T extends { caseId?: string }>(each: T): T => {
    const title = titles.get(each.caseId ?? "");
    return title ? { ...each, caseId: title } : each;
  };
  const cases = metadata.cases.map(named);
  const problems = issues.map((issue) => ({ ...named(issue), text: `${issue.message} (${issue.code})` }));
  // A problem that is also an iteration's error is told once, with the iterations.
  const coded = new Map(problems.map(({ message, text }) => [message, text]));
  const lost = cases.flatMap(unmeasured);
  const told = new Set(lost.map(({ text }) => text));
  const lostNotes = merge(lost, likeness).map((note) => ({
    ...note,
    text: coded.get(note.text) ?? note.text,
  }));
  const untold = problems.filter(({ message }) => !told.has(message));
  const beside = cases.flatMap(troubleBesideFailures).filter(({ text }) => !coded.has(text));
  const blocks = toolPolicy.blocks.map((block) => ({
    ...named(block),
    text: `${block.toolName}: ${BLOCK_WORDS[block.reason]}`,
  }));
  const causes = cases.flatMap((row) => likelyCauses(row).map((text) => ({ text, where: rowId(row) })));
  const sections: NoteSection[] = [
    // The causes advise keys of a suite file, which evals as code and uploads do not have.
    { heading: "Likely causes", warns: true, notes: run.origin ? [] : causes },
    { heading: "Pass rate", warns: false, notes: run.pooled ? [{ text: pooledText(run.pooled) }] : [] },
    { heading: TOOL_CHOICE, warns: false, notes: cases.flatMap(toolChoiceNotes) },
    { heading: "Known failures that now pass", warns: true, notes: cases.flatMap(mendedFailure) },
    { heading: "Known failures", warns: false, notes: cases.filter(failedAsKnown).map(knownFailureNote) },
    { heading: "Not measured", warns: true, notes: lostNotes },
    { heading: "Problems", warns: true, notes: merge([...untold, ...beside]) },
    {
      heading: "Failed iterations of cases that did not fail",
      warns: true,
      notes: cases.flatMap(toleratedFailures),
    },
    { heading: "Passed after asking", warns: false, notes: cases.flatMap(passesAfterAsking) },
    { heading: "Tool errors", warns: true, notes: toolErrorNotes(run) },
    { heading: "Blocked by tool policy", warns: false, notes: merge(blocks) },
    { heading: "Advisory findings", warns: false, notes: merge(cases.flatMap(advisories), likeness) },
    {
      heading: "Warnings",
      warns: true,
      notes: [...cases.flatMap(passesWithoutWrite), ...merge(warnings.map((text) => ({ text })))],
    },
    {
      heading: "Coverage",
      warns: false,
      notes: [
        ...(amongOthers || !wasGraded(metadata.cases) ? [] : untestedNotes(run.coverage)),
        ...confusionNotes(run),
      ],
    },
    {
      heading: "Notes",
      warns: false,
      notes: [
        ...mockNotes(cases),
        ...judgeNotes(cases, metadata.suite.schemaVersion),
        ...schedulingNotes(run),
      ],
    },
  ];
  return sections.filter(({ notes }) => notes.length > 0);
}

/** What holds for several runs together. */
export function setNotesOf(report: ReportDocument): NoteSection[] {
  const runs = runsOf(report);
  const hasCoverage = hasSeveralRuns(report) && runs.some(({ metadata }) => wasGraded(metadata.cases));
  const notes = hasCoverage ? untestedNotes(coverageOfRuns(runs)) : [];
  return notes.length > 0 ? [{ heading: "Coverage of all runs", warns: false, notes }] : [];
}

/** A run that graded nothing cannot tell which tools its cases reach. */
function wasGraded(cases: readonly ReportCase[]): boolean {
  return cases.some(({ iterations }) => iterations.some(({ taskVerdict }) => taskVerdict));
}

function merge(occurrences: readonly Occurrence[], keyOf = (text: string): string => text): Note[] {
  return groupBy(occurrences, ({ text }) => keyOf(text)).map((group) => {
    const [{ text, iterationNumber }] = group;
    const caseIds = [...new Set(group.flatMap(({ caseId }) => caseId ?? []))];
    if (caseIds.length === 0) return { text };
    const places = [...new Set(group.flatMap(({ place }) => place ?? []))];
    const where = listSome(caseIds, 4) + (places.length > 0 ? `, at ${placeList(places, 4)}` : "");
    if (group.length > 1) return { text, where: `${group.length} times, in ${where}` };
    return {
      text,
      where:
        iterationNumber === undefined || places.length > 0 ? where : `${where}, iteration ${iterationNumber}`,
    };
  });
}

function occurrenceIn(
  row: ReportCase,
  { iterationNumber }: { iterationNumber: number },
): Omit<Occurrence, "text"> {
  const tableRow = rowOfIteration(row, { iterationNumber });
  return { caseId: rowId(row), iterationNumber, place: tableRow && rowPlace(tableRow) };
}

function toolChoiceNotes(row: ReportCase): Note[] {
  const choice = toolChoiceOf(row);
  const lines = choice ? toolChoiceLines(choice) : [];
  return lines.map((text, at) => ({ text: at === 0 ? `${rowId(row)}: ${text}` : text }));
}

function unmeasured(row: ReportCase): Occurrence[] {
  return iterationsThat("unmeasured", row).map((iteration) => ({
    text: whyUnmeasured(iteration),
    ...occurrenceIn(row, iteration),
  }));
}

/** What cut a failed iteration short, or followed it. */
function troubleBesideFailures(row: ReportCase): Occurrence[] {
  return iterationsThat("failed", row).flatMap(({ error, iterationNumber }) =>
    error === undefined ? [] : { text: error, ...occurrenceIn(row, { iterationNumber }) },
  );
}

function passesAfterAsking(row: ReportCase): Note[] {
  if (!row.passedAfterAsking) return [];
  const passes = plural(iterationsThat("passed", row).length, "passed iteration");
  return [{ text: `${row.passedAfterAsking} of ${passes} needed the answer in ifAsked.`, where: rowId(row) }];
}

function passesWithoutWrite(row: ReportCase): Note[] {
  const idle = row.iterations.filter((each) => each.passedWithoutWrite);
  if (idle.length === 0 || caseOutcomeOf(row) !== "passed") return [];
  const text = `Case ${rowId(row)} may not be able to fail: it rests on verify, and nothing shows that the model brought that state about. Start each iteration from a state that fails it, with setup or a fixture. If nothing should change, add calls or answer. If a tool with readOnlyHint made the change, that hint is wrong.`;
  return [{ text, where: whichIterations(row, idle) }];
}

function mockNotes(cases: readonly ReportCase[]): Note[] {
  return merge(
    cases.flatMap((row) =>
      row.iterations
        .flatMap(({ toolCalls }) => toolCalls.filter(({ mocked }) => mocked))
        .map(({ toolName }) => ({
          text: `A mock answered ${toolName}, not the server.`,
          caseId: rowId(row),
        })),
    ),
  );
}

function toolErrorNotes({ calls }: RunFacts): Note[] {
  return (calls?.errors ?? []).map(({ toolName, errors, sent }) => ({
    text: `${toolName}: ${errors} of ${plural(sent, "call")} returned an error.`,
  }));
}

function advisories(row: ReportCase): Occurrence[] {
  return row.iterations.flatMap((iteration) =>
    advisoryFindings(iteration).map((score) => ({
      text: `${scoreMessage(score)}${score.status === "error" ? " (not measured)" : ""}`,
      ...occurrenceIn(row, iteration),
    })),
  );
}

function knownFailureNote(row: ReportCase): Note {
  return { text: caseError(row), where: rowId(row) };
}

function mendedFailure(row: ReportCase): Note[] {
  if (!row.knownFailure || caseOutcomeOf(row) !== "passed") return [];
  return [{ text: "Remove its knownFailure, so that it can fail the run again.", where: rowId(row) }];
}

function toleratedFailures(row: ReportCase): Note[] {
  if (caseOutcomeOf(row) === "failed") return [];
  const textOf = (iteration: IterationResult): string => failedScores(iteration).map(scoreMessage).join(" ");
  const alike = groupBy(iterationsThat("failed", row), (each) => likeness(textOf(each)));
  const ways = alike
    .sort((a, b) => b.length - a.length)
    .map((iterations) => ({
      text: textOf(iterations[0]),
      where: `${rowId(row)}, ${whichIterations(row, iterations)}`,
    }));
  // Each row of a table may fail in a way of its own.
  const all = ways.length > WAYS_OF_ROWS ? failedRowsText(row) : undefined;
  return all ? [{ text: all, where: rowId(row) }, ...ways.slice(0, WAYS_OF_ROWS)] : ways;
}

function confusionNotes({ coverage }: RunFacts): Note[] {
  return coverage.confusions.map(({ expected, chosen, count }) => ({
    text: `The model chose ${chosen} instead of ${expected} (${plural(count, "time")}).`,
  }));
}

function untestedNotes({ tools, untested }: SetCoverage): Note[] {
  if (untested.length === 0) return [];
  const share = `${untested.length} of ${plural(tools, "tool")}`;
  const them = untested.length === 1 ? "it" : "them";
  return [{ text: `No call reached ${share}, and no case asserts on ${them}: ${listSome(untested)}.` }];
}

const IDLE_JUDGES = [
  ["notRequested", "The default judge"],
  ["notAutomatic", "A judge with autoRun: false"],
] as const;

function judgeNotes(cases: readonly ReportCase[], schemaVersion: string): Note[] {
  return IDLE_JUDGES.flatMap(([reason, judge]) => {
    // The author of an older file may expect a judge that it does not name. That of version 3 has no cause to.
    if (reason === "notRequested" && schemaVersion === "3") return [];
    const idle = cases.filter((row) => !row.judge.run && row.judge.skipReason === reason);
    const count = new Set(idle.map((row) => row.caseId)).size;
    return count > 0
      ? [{ text: `${judge} did not run on ${plural(count, "case")}. Add --judge to run it.` }]
      : [];
  });
}

function schedulingNotes({ scheduling: { heldBackBy, discarded, savingMs } }: RunFacts): Note[] {
  const notes: Note[] = [];
  if (savingMs) {
    notes.push({
      text: `One line under defaults would save about ${Math.round(savingMs / 1000)} s: "isolation: independent", if no iteration changes what another reads. If some do, "isolation: { lanes: 8 }" gives each a fresh server, where copies of it share no data.`,
    });
  }
  if (heldBackBy.length > 0) {
    const advice =
      "Declare it on any that only read, or list those in defaults.readOnlyTools, for a faster run.";
    notes.push({
      text: `Iterations waited for tools without readOnlyHint: ${listSome(heldBackBy)}. ${advice}`,
    });
  }
  if (discarded.calls > 0) {
    const calls = plural(discarded.calls, "model call");
    notes.push({
      text: `Discarded ${calls} made ahead of a changed tool result or tool list, or an early end: ${costText(discarded)}.`,
    });
  }
  return notes;
}
