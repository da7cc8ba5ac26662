import type { VNode } from "preact";
import { sum } from "../../core/lists.js";
import type { Entry } from "../../core/transcript.js";
import { formatDuration } from "../format.js";
import { isSilent } from "./transcript.js";

interface TimelineProps {
  entries: readonly Entry[];
  blamed: ReadonlyMap<number, unknown>;
  /** The element id of the transcript that the timeline links to. */
  id: string;
}

/** Where an iteration's time went. Entries have no clock time, so each starts where the one before ended. */
export function Timeline({ entries, blamed, id }: TimelineProps): VNode | null {
  const total = sum(entries.map((entry) => (entry.kind === "prompt" ? 0 : entry.durationMs)));
  // An uploaded trace may have no times.
  if (total === 0) return null;
  const share = (ms: number): string => `${((100 * ms) / total).toFixed(2)}%`;
  let elapsed = 0;
  return (
    <ol class="timeline" aria-label="Timeline">
      {entries.map((entry, position) => {
        if (entry.kind === "prompt") return null;
        const start = elapsed;
        elapsed += entry.durationMs;
        const failed = blamed.has(position);
        const target = isSilent(entry) && !failed ? position + 1 : position;
        return (
          <li key={position}>
            <a
              href={`#${id}-${target}`}
              class={failed ? "failed" : entry.kind === "reply" ? undefined : "tool"}
            >
              <span>
                {failed && "✗ "}
                {entry.kind === "state" && `${entry.phase}: `}
                {entry.kind === "reply" ? "Model" : entry.toolName}
                {(entry.kind === "render" || entry.kind === "widget") && " widget"}
              </span>
              <svg aria-hidden="true">
                <rect x={share(start)} width={share(entry.durationMs)} height="8" rx="1" />
              </svg>
              <span>{formatDuration(entry.durationMs)}</span>
            </a>
          </li>
        );
      })}
    </ol>
  );
}
