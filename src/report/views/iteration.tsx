import type { VNode } from "preact";
import type { IterationResult, ReportCase } from "../../core/case-result.js";
import type { Score } from "../../core/scores.js";
import { cut, plural } from "../../core/text.js";
import { formatCount, formatDuration } from "../format.js";
import { failedScores, frameOf, outcomeOf } from "../outcomes.js";
import { type Quote, quoteOf } from "../quotes.js";
import { iterationName, rowOfIteration, rowValuesText } from "../rows.js";
import {
  argumentsText,
  BLOCK_WORDS,
  callerOf,
  REPLY_LABEL,
  scoreMessage,
  whyUnmeasured,
} from "../wording.js";
import { Mark } from "./parts.js";
import { ScoreView, Stages } from "./scores.js";
import { Timeline } from "./timeline.js";
import { TranscriptView } from "./transcript.js";

interface IterationProps {
  row: ReportCase;
  iteration: IterationResult;
  id: string;
  open: boolean;
  transcripts: boolean;
}

export function IterationView({ row, iteration, id, open, transcripts }: IterationProps): VNode {
  const outcome = outcomeOf(iteration);
  const headline = headlineOf(iteration);
  const shown = transcripts ? iteration : { ...iteration, transcript: undefined, screenshot: undefined };
  return (
    <details id={row.rows && id} class={`iteration is-${outcome}`} open={open}>
      <summary>
        <Mark outcome={outcome} />
        <span class="name">
          {iterationName(row, iteration)} {headline && <small>{cut(headline, 90)}</small>}
        </span>
        <small>{iterationFacts(iteration)}</small>
      </summary>
      <TraceView row={row} iteration={shown} id={id} />
    </details>
  );
}

/** Why it did not pass. */
export function headlineOf(iteration: IterationResult): string | undefined {
  if (outcomeOf(iteration) === "unmeasured") return whyUnmeasured(iteration);
  const [failure] = failedScores(iteration);
  return failure && scoreMessage(failure);
}

export function iterationFacts({ toolCalls, tokens, durationMs }: IterationResult): string {
  // An uploaded result has 0 of whatever it did not state.
  return [
    toolCalls.length > 0 && plural(toolCalls.length, "call"),
    tokens.total > 0 && `${formatCount(tokens.total)} tokens`,
    durationMs > 0 && formatDuration(durationMs),
  ]
    .filter(Boolean)
    .join(" · ");
}

interface TraceProps {
  /** For the lines of the suite file, where there is one. */
  row?: ReportCase;
  iteration: IterationResult;
  id: string;
  timeline?: boolean;
}

/** An iteration's assertions beside its transcript. */
export function TraceView({ row, iteration, id, timeline = false }: TraceProps): VNode {
  const { policyBlocks, scores, stage, transcript, screenshot } = iteration;
  const outcome = outcomeOf(iteration);
  const failures = failedScores(iteration);
  const others = scores.filter((score) => !failures.includes(score) && worthShowing(score));
  const tableRow = row && rowOfIteration(row, iteration);
  const blamed = blame(failures, id);
  const linkTo = (score: Score, index: number): string | undefined => {
    const isThere = index < failures.length && transcript?.[score.entries?.[0] ?? -1];
    return isThere ? `#${anchorOf(score, index, id)}` : undefined;
  };
  return (
    <div class="panes">
      <div>
        {tableRow && <p class="muted">{rowValuesText(tableRow)}</p>}
        {outcome === "unmeasured" && <p class="callout">Not measured: {whyUnmeasured(iteration)}</p>}
        {outcome === "failed" && iteration.error && <p class="callout">Also: {iteration.error}</p>}
        <ul class="scores" aria-label="Assertions">
          {[...failures, ...others].map((score, index) => (
            <ScoreView
              key={score.scorerId}
              score={score}
              frame={row && frameOf(row, score)}
              target={linkTo(score, index)}
            />
          ))}
        </ul>
        {policyBlocks.map(({ toolName, reason }, index) => (
          <p key={index} class="callout">
            Blocked <code>{toolName}</code>: {BLOCK_WORDS[reason]}
          </p>
        ))}
        {stage && outcome !== "passed" && <Stages chain={stage} />}
      </div>
      <div>
        {timeline && transcript && <Timeline entries={transcript} blamed={blamed} id={id} />}
        {transcript ? (
          <TranscriptView entries={transcript} blamed={blamed} id={id} linked={timeline} />
        ) : (
          <Outline iteration={iteration} />
        )}
        {screenshot && (
          <img src={`data:image/png;base64,${screenshot}`} alt="The widget when the iteration ended" />
        )}
      </div>
    </div>
  );
}

/** `legacy:test` only says that the iteration ran. */
function worthShowing({ scorerId, status, passed }: Score): boolean {
  return status !== "not_applicable" && !(scorerId === "legacy:test" && passed);
}

/** The id of the place in a transcript that the failure with this index points at. */
export function anchorOf({ entries, match }: Score, index: number, id: string): string | undefined {
  const position = entries?.[0];
  if (position === undefined) return undefined;
  return match ? `${id}-${position}-match${index}` : `${id}-${position}`;
}

/** The entries that failures point at, each with what they quote of it. */
function blame(failures: readonly Score[], id: string): Map<number, Quote[]> {
  const blamed = new Map<number, Quote[]>();
  for (const [index, score] of failures.entries()) {
    const quote = quoteOf(score, anchorOf(score, index, id) ?? id);
    for (const [nth, position] of (score.entries ?? []).entries())
      blamed.set(position, [...(blamed.get(position) ?? []), ...(quote && nth === 0 ? [quote] : [])]);
  }
  return blamed;
}

/** What a report without transcripts knows of the conversation. */
function Outline({ iteration }: { iteration: IterationResult }): VNode {
  const { toolCalls, reply, status, stage } = iteration;
  // An uploaded result has no stages, and need not list its calls.
  const none = status === "completed" && stage ? "No tool was called." : "No call is on record.";
  const lines = toolCalls.map((call, at) => {
    const caller = callerOf(iteration, at);
    return `${call.toolName} ${argumentsText(call)}${caller ? ` (${caller})` : ""}`;
  });
  return (
    <>
      <pre>{lines.join("\n") || none}</pre>
      {reply && <p class="muted">{REPLY_LABEL}</p>}
      {reply && <pre>{reply}</pre>}
    </>
  );
}
