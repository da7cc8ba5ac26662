import type { ComponentChildren, VNode } from "preact";
import { sumCosts } from "../../core/cost.js";
import { sum } from "../../core/lists.js";
import type { LocalRunReport, ReportDocument, RunSetReport } from "../../core/result.js";
import { decisionSection } from "../decision-summary.js";
import { formatDuration, formatUsd } from "../format.js";
import { setNotesOf } from "../notes.js";
import {
  hasSeveralRuns,
  isRunSet,
  iterationsThat,
  runsOf,
  summariesOf,
  verdictOutcome,
} from "../outcomes.js";
import { scopeNotes } from "../partial.js";
import { variantsCostText } from "../variants.js";
import {
  caseTotals,
  fileTotals,
  pooledTally,
  repliesNote,
  runName,
  setWords,
  subjectOf,
  tokensText,
  unpricedText,
  VERDICT_WORDS,
  verdictScope,
  whyWithheld,
} from "../wording.js";
import type { Detail } from "./case.js";
import { Callouts, Facts, Mark } from "./parts.js";
import { Notes, RunBody } from "./run.js";
import { SectionView } from "./sheet.js";

/** Past this many passed iterations, or this many others, repeats are left out. */
const FULL_ITERATIONS = 1000;

interface ReportProps {
  report: ReportDocument;
  transcripts: boolean;
}

/** A whole report, for any page that includes `STYLES`. */
export function Report({ report, transcripts }: ReportProps): VNode {
  const rows = runsOf(report).flatMap(({ metadata }) => metadata.cases);
  const passes = rows.map((row) => iterationsThat("passed", row).length);
  const others = rows.map((row, index) => row.iterations.length - (passes[index] ?? 0));
  const detail = {
    transcripts,
    amongOthers: hasSeveralRuns(report),
    passesPerCase: fairShare(passes),
    othersPerCase: fairShare(others),
  };
  return (
    <>
      <Verdict report={report}>
        <h1>
          <Mark outcome={verdictOutcome(report.verdict)} />{" "}
          {VERDICT_WORDS[report.verdict] + verdictScope(runsOf(report))} <span>{subjectOf(report)}</span>
        </h1>
      </Verdict>
      {summariesOf(report).map((summary) => (
        <SectionView key={summary.runId} section={decisionSection(summary)} />
      ))}
      {!isRunSet(report) ? (
        <RunBody report={report} id="case" detail={detail} />
      ) : (
        <Files report={report} detail={detail} />
      )}
    </>
  );
}

/** How many iterations each case may show, given how many each has. */
function fairShare(counts: readonly number[]): number {
  if (sum(counts) <= FULL_ITERATIONS) return FULL_ITERATIONS;
  return Math.ceil(FULL_ITERATIONS / counts.filter((count) => count > 0).length);
}

function Verdict({ report, children }: { report: ReportDocument; children?: ComponentChildren }): VNode {
  const runs = runsOf(report);
  const cost = sumCosts(runs.map(({ run }) => run.cost));
  const single = !isRunSet(report);
  const caveats = new Set([
    ...(single ? whyWithheld(report) : []),
    ...runs.flatMap(({ run }) => repliesNote(run) ?? []),
    ...runs.flatMap(scopeNotes),
  ]);
  return (
    <header class={`card verdict is-${verdictOutcome(report.verdict)}`}>
      {children}
      <Callouts texts={caveats} />
      <Facts
        kind="figures"
        facts={[
          [single ? "" : setWords(report).many, !single && fileTotals(report)],
          ["Cases", caseTotals(runs.flatMap(({ metadata }) => metadata.cases))],
          ["Pass rate", single && report.run.pooled && pooledTally(report.run.pooled)],
          ["Time", formatDuration(report.durationMs)],
          ["Estimated cost", formatUsd(cost.usd) + unpricedText(cost)],
          ["Usage", cost.calls > 0 && tokensText(cost)],
          ["And for variants", variantsCostText(runs)],
        ]}
      />
    </header>
  );
}

function Files({ report, detail }: { report: RunSetReport; detail: Detail }): VNode {
  const { runs, notRun } = report;
  const { many, missing } = setWords(report);
  const notes = notRun.map(({ file, code, message }) => ({ text: `${file}: ${message}`, where: code }));
  return (
    <>
      {notes.length > 0 && <Notes sections={[{ heading: `${many} that ${missing}`, warns: true, notes }]} />}
      {runs.map((run, index) => (
        <File key={index} run={run} id={`file${index}`} detail={detail} />
      ))}
      <Notes sections={setNotesOf(report)} />
    </>
  );
}

function File({ run, id, detail }: { run: LocalRunReport; id: string; detail: Detail }): VNode {
  return (
    <details class="file" open={!run.passed}>
      <summary>
        <Mark outcome={verdictOutcome(run.verdict)} />
        <b class="name">{runName(run)}</b>
        <small>{VERDICT_WORDS[run.verdict]}</small>
      </summary>
      <Verdict report={run} />
      <RunBody report={run} id={id} detail={detail} />
    </details>
  );
}
