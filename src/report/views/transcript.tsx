import type { ComponentChildren, VNode } from "preact";
import type { CallEntry, Entry, PromptEntry } from "../../core/transcript.js";
import { formatCount, formatDuration } from "../format.js";
import { markQuotes, type Quote } from "../quotes.js";
import { PHASE_WORDS } from "../state-words.js";
import { CallView } from "./call.js";
import { Anchors, MarkedText } from "./marked-text.js";

interface TranscriptProps {
  entries: readonly Entry[];
  /** Positions that a failed assertion points at, with what it quotes of each. Each gets the id `<id>-<position>`. */
  blamed: ReadonlyMap<number, Quote[]>;
  id: string;
  /** Every other entry gets such an id too. */
  linked?: boolean;
}

export function TranscriptView({ entries, blamed, id, linked }: TranscriptProps): VNode {
  return (
    <ol class="transcript" aria-label="Transcript">
      {entries.map((entry, position) => {
        const quotes = blamed.get(position);
        return isSilent(entry) && !quotes ? null : (
          <li
            key={position}
            id={quotes || linked ? `${id}-${position}` : undefined}
            class={quotes ? `${entry.kind} blamed` : entry.kind}
          >
            {quotes && <span class="flag">Failed here</span>}
            <EntryView entry={entry} quotes={quotes ?? []} />
            {entry.omitted ? (
              <p class="callout">Cut: {formatCount(entry.omitted)} more characters are not in this report.</p>
            ) : null}
          </li>
        );
      })}
    </ol>
  );
}

/** A reply that only makes calls is told by those calls. */
export function isSilent(entry: Entry): boolean {
  return entry.kind === "reply" && !entry.text && entry.calls.length > 0 && entry.finish === "stop";
}

const CALLERS: Record<CallEntry["origin"], string> = {
  model: "Model calls",
  step: "Step calls",
  widget: "Widget calls",
};

function speakerOf({ fromServer, followUp }: PromptEntry): string {
  if (fromServer) return `Server's prompt, as the ${fromServer}`;
  return followUp ? "User (ifAsked)" : "User";
}

function EntryView({ entry, quotes }: { entry: Entry; quotes: Quote[] }): VNode {
  switch (entry.kind) {
    case "prompt":
      return (
        <Turn who={speakerOf(entry)}>
          <p>{entry.text}</p>
        </Turn>
      );
    case "reply": {
      const sources = markQuotes([entry.text], quotes);
      return (
        <Turn who="Model" durationMs={entry.durationMs}>
          <Anchors quotes={quotes} sources={sources} />
          <p>{entry.text && sources[0] ? <MarkedText source={sources[0]} /> : <i>No text</i>}</p>
          {entry.finish !== "stop" && (
            <p class="unmeasured">Ended early: {entry.rawFinish ?? entry.finish}</p>
          )}
        </Turn>
      );
    }
    case "call":
      return (
        <Turn who={CALLERS[entry.origin]} toolName={entry.toolName} durationMs={entry.durationMs}>
          {entry.calledAs !== undefined && (
            <small>
              {" "}
              · by the name <code>{entry.calledAs}</code>
            </small>
          )}
          <CallView call={entry} quotes={quotes} />
        </Turn>
      );
    case "host":
      return (
        <Turn who="Model uses the host's" toolName={entry.toolName} durationMs={entry.durationMs}>
          <CallView call={entry} quotes={quotes} />
        </Turn>
      );
    case "state":
      return (
        <Turn who={PHASE_WORDS[entry.phase]} toolName={entry.toolName} durationMs={entry.durationMs}>
          {entry.tries && <small> the last of {entry.tries} tries</small>}
          <CallView call={entry} quotes={quotes} />
        </Turn>
      );
    case "render":
      return (
        <Turn who="Widget of" toolName={entry.toolName} durationMs={entry.durationMs}>
          <p class={entry.status === "failed" ? "failed" : undefined}>{entry.error ?? entry.status}</p>
          {entry.consoleErrors.length > 0 && <pre>{entry.consoleErrors.join("\n")}</pre>}
        </Turn>
      );
    case "widget":
      return (
        <Turn who="In the widget of" toolName={entry.toolName} durationMs={entry.durationMs}>
          <p class={entry.ok ? undefined : "failed"}>
            {entry.action} {entry.ok ? "succeeded" : "failed"}: {entry.detail}
          </p>
        </Turn>
      );
  }
}

interface TurnProps {
  who: string;
  toolName?: string;
  durationMs?: number;
  children: ComponentChildren;
}

function Turn({ who, toolName, durationMs, children }: TurnProps): VNode {
  return (
    <>
      <b>{who}</b> {toolName !== undefined && <code>{toolName}</code>}{" "}
      {durationMs ? <small>{formatDuration(durationMs)}</small> : null}
      {children}
    </>
  );
}
