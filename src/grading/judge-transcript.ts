import { fromJson, toJson } from "../core/exact-json.js";
import { resultOf, resultText, shownResult } from "../core/outcome-text.js";
import type { Redactor } from "../core/redact.js";
import { escapeCharacter } from "../core/terminal.js";
import type { Entry } from "../core/transcript.js";
import { jsonExcerpt, textExcerpt } from "./excerpt.js";

/** About 30,000 tokens. */
export const MAX_TRANSCRIPT = 120_000;
/** Tried in turn for each tool value, until the transcript fits. */
const VALUE_LIMITS = [32_000, 8000, 2000, 500];
/** What the user and the assistant said is what is judged, so it is cut last. */
const MIN_MESSAGE_LIMIT = 8000;

/** JSON on one line, whatever a reader takes for a line break. */
export function jsonLine(value: unknown): string {
  return toJson(value).replace(/[\u0085\u2028\u2029]/g, escapeCharacter);
}

/** Holds no time, duration or call id, so that the same conversation always gives the same line. */
function lineOf(entry: Entry, limit: number, redactor: Redactor): string[] {
  let cut: true | undefined;
  const text = (value: string, allowed = limit): string => {
    const excerpt = textExcerpt(value, allowed, redactor);
    if (excerpt.length >= allowed && excerpt.endsWith("…")) cut = true;
    return excerpt;
  };
  const json = (value: unknown): unknown => {
    const excerpt = jsonExcerpt(value, limit, redactor);
    if (!excerpt.endsWith("…")) return fromJson(excerpt);
    cut = true;
    return excerpt;
  };
  const line = (fields: object): string[] => [jsonLine({ ...fields, cut })];
  switch (entry.kind) {
    case "prompt":
      return line({
        event: entry.fromServer === "assistant" ? "scriptedAssistant" : "user",
        text: text(entry.text, Math.max(limit, MIN_MESSAGE_LIMIT)),
      });
    case "reply":
      if (entry.text === "" && entry.calls.length > 0) return [];
      return line({ event: "assistant", text: text(entry.text, Math.max(limit, MIN_MESSAGE_LIMIT)) });
    case "state":
      return [];
    case "render":
      return line({ event: "widgetShown", tool: text(entry.toolName), status: entry.status });
    case "widget":
      return line({ event: "widgetStep", tool: text(entry.toolName), action: entry.action, ok: entry.ok });
    case "host":
    case "call": {
      if (entry.kind === "host" && entry.action === "search") return [];
      const origin = entry.kind === "host" ? "model" : entry.origin;
      // What the host kept from the model is no evidence for or against it.
      const result =
        entry.only || entry.cut ? shownResult({ ...entry, unflagged: undefined }) : resultOf(entry.outcome);
      const alsoStructured = result.content.length > 0 && result.structuredContent !== undefined;
      return line({
        event: "toolCall",
        by: origin === "model" ? "assistant" : origin === "step" ? "test" : "widget",
        tool: text(entry.toolName),
        arguments: entry.rawArguments === undefined ? json(entry.arguments) : text(entry.rawArguments),
        status: ["blocked", "unsent"].includes(entry.outcome.kind)
          ? entry.outcome.kind
          : result.isError
            ? "error"
            : "ok",
        result:
          result.content.length === 0
            ? json(result.structuredContent ?? "")
            : text(resultText({ content: result.content })),
        structuredResult: alsoStructured ? json(result.structuredContent) : undefined,
      });
    }
  }
}

/** How many of the lines, from the first on, fit in the room. */
function fitting(lines: readonly string[], room: number): number {
  let used = 0;
  const over = lines.findIndex(({ length }) => {
    used += length + 1;
    return used > room;
  });
  return over === -1 ? lines.length : over;
}

/** The conversation as one JSON object a line: redacted, and marked wherever it was shortened. */
export function transcriptLines(entries: readonly Entry[], redactor: Redactor): string[] {
  let lines: string[] = [];
  for (const limit of VALUE_LIMITS) {
    lines = entries.flatMap((entry) => lineOf(entry, limit, redactor));
    if (fitting(lines, MAX_TRANSCRIPT) === lines.length) return lines;
  }
  const head = fitting(lines, MAX_TRANSCRIPT / 2);
  const tail = lines.length - fitting(lines.toReversed(), MAX_TRANSCRIPT / 2);
  return [...lines.slice(0, head), jsonLine({ event: "omitted", events: tail - head }), ...lines.slice(tail)];
}
