import { toJson } from "../exact-json.js";
import type { JsonObject } from "../json.js";
import { resultOf, resultText } from "../outcome-text.js";
import { findThroughEscapes } from "../redact.js";
import { type Entry, repliesOf } from "../transcript.js";
import { unescaped } from "./escapes.js";
import { findLabelled } from "./labelled.js";
import { looksLikePassword } from "./shapes.js";

const MIN_LENGTH = 6;

function labelledIn(text: string): string[] {
  return findThroughEscapes(text, findLabelled)
    .map(({ start, end }) => unescaped(text.slice(start, end)).replace(/^(?:bearer|basic) +/i, ""))
    .filter((value) => value.length >= MIN_LENGTH && looksLikePassword(value));
}

/** The secrets that a label gives away in a conversation's prompts and results, and that `text` repeats. */
export function secretsRepeatedIn(text: string, entries: readonly Entry[]): string[] {
  if (!looksLikePassword(text)) return [];
  const labelled = entries.flatMap((entry) => {
    if (entry.kind === "prompt") return labelledIn(entry.text);
    if (!("outcome" in entry)) return [];
    const result = resultOf(entry.outcome);
    const structured = result.content.length > 0 ? (toJson(result.structuredContent) ?? "") : "";
    return [...labelledIn(resultText(result)), ...labelledIn(structured)];
  });
  return [...new Set(labelled)].filter((secret) => text.includes(secret));
}

/**
 * The secrets that have a label at one place of a conversation, and may stand bare at another: a password that the
 * model took from the prompt, or a key from a result that is quoted in a reply or passed on in a call, or that the case has `saved`.
 */
export function secretsPassedOn(entries: readonly Entry[], saved: JsonObject = {}): string[] {
  const used = entries.flatMap((entry) => ("arguments" in entry ? toJson(entry.arguments) : [])).join("\n");
  const written = [
    unescaped(`${used}\n${toJson(saved)}`),
    ...repliesOf(entries).map(({ text }) => text),
  ].join("\n");
  return [...labelledIn(used), ...secretsRepeatedIn(written, entries)];
}
