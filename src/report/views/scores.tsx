import type { VNode } from "preact";
import type { SourceFrame } from "../../core/case-result.js";
import { type Score, type StageChain, scorerName } from "../../core/scores.js";
import type { Outcome } from "../outcomes.js";
import { STAGE_WORDS, stageOutcome } from "../stage-words.js";
import { standardCheckOf } from "../wording.js";
import { MarkedText } from "./marked-text.js";
import { Facts, Mark } from "./parts.js";

interface ScoreProps {
  score: Score;
  frame?: SourceFrame;
  /** A link to where it failed. */
  target?: string;
}

/** What it asked for. Where that is several calls, a failure is about one of them, which its reason names. */
function askedLines(score: Score): string[] {
  const lines = score.asked?.split("\n") ?? [];
  return lines.length === 1 || (score.passed && lines.length > 0) ? lines : [scorerName(score)];
}

export function ScoreView({ score, frame, target }: ScoreProps): VNode {
  const { passed, role, value, reason, expected, actual, match } = score;
  const outcome: Outcome = passed === undefined ? "unmeasured" : passed ? "passed" : "failed";
  const facts = [
    role === "advisory" && "advisory",
    standardCheckOf(score),
    value !== undefined && `score ${value}`,
  ].filter(Boolean);
  const received = actual !== undefined && (
    <pre class="received">
      <MarkedText source={{ text: actual, marks: match ? [match] : [] }} />
    </pre>
  );
  return (
    <li>
      {askedLines(score).map((line, index) => (
        <div key={index} class="asked">
          <Mark outcome={outcome} />
          <span>
            <code>
              <b>{line.split(" ", 1)}</b>
              {line.replace(/^\S+/, "")}
            </code>{" "}
            {facts.length > 0 && <small>{facts.join(", ")}</small>}
          </span>
        </div>
      ))}
      {reason && <p>{reason}</p>}
      {(expected ?? actual) !== undefined && (
        <Facts
          facts={[
            ["Expected", expected !== undefined && <pre class="expected">{expected}</pre>],
            ["Received", received],
          ]}
        />
      )}
      {target && <a href={target}>Show in the transcript</a>}
      {frame && !passed && <Frame frame={frame} />}
    </li>
  );
}

function Frame({ frame: { line, firstLine, lines } }: { frame: SourceFrame }): VNode {
  const width = String(firstLine + lines.length - 1).length;
  const indent = Math.min(...lines.map((text) => text.search(/\S/)).filter((at) => at >= 0));
  return (
    <pre class="frame">
      {lines.map((text, offset) => {
        const numbered = `${String(firstLine + offset).padStart(width)} | ${text.slice(indent)}\n`;
        return firstLine + offset === line ? <mark key={offset}>{numbered}</mark> : numbered;
      })}
    </pre>
  );
}

export function Stages({ chain }: { chain: StageChain }): VNode {
  return (
    <ol class="stages" aria-label="Stages">
      {chain.stageResults.map((result) => (
        <li key={result.stage} class={result.state}>
          {STAGE_WORDS[result.stage]} <small>{stageOutcome(result)}</small>
        </li>
      ))}
    </ol>
  );
}
