import { shownText } from "../../core/outcome-text.js";
import type { CallOutcome, HostTreatment, ResultCut } from "../../core/transcript.js";
import type { ResultRules } from "./profile.js";

/** How far a cut moves to stay out of a word: half a secret is not redacted, and half an id is not replayed. */
const LONGEST_WORD = 1000;
const BETWEEN_WORDS = /[\s"',<>()[\]{}]/;

/** `at`, or the nearest place in that direction that splits no word. */
function outsideWord(text: string, at: number, direction: 1 | -1): number {
  for (let place = at; Math.abs(place - at) <= LONGEST_WORD; place += direction) {
    if (place <= 0 || place >= text.length || BETWEEN_WORDS.test(text.slice(place - 1, place + 1)))
      return place;
  }
  return /[\uDC00-\uDFFF]/.test(text.charAt(at)) ? at + direction : at;
}

/** How many of the text's first or last characters fit into that many bytes. */
function charactersIn(text: string, bytes: number, end: "head" | "tail"): number {
  if (bytes === 0) return 0;
  const encoded = Buffer.from(end === "head" ? text.slice(0, bytes) : text.slice(-bytes));
  const kept = end === "head" ? encoded.subarray(0, bytes) : encoded.subarray(-bytes);
  return kept.toString().replace(/^\uFFFD{1,3}|\uFFFD$/g, "").length;
}

function cutOf(text: string, { cuts, unit, mostLines }: ResultRules): ResultCut | undefined {
  const { length } = text;
  const size = unit === "bytes" ? Buffer.byteLength(text) : length;
  const rule = cuts.find(({ over }) => size > over);
  const kept = (end: "head" | "tail"): number =>
    unit === "bytes" ? charactersIn(text, rule?.[end] ?? 0, end) : (rule?.[end] ?? 0);
  if (mostLines !== undefined) {
    const room = rule ? Math.max(0, text.lastIndexOf("\n", kept("head"))) : length;
    const head = text.slice(0, room).split("\n", mostLines).join("\n").length;
    return head < length ? { head, tail: 0, length } : undefined;
  }
  if (!rule) return undefined;
  const tail = length - outsideWord(text, length - kept("tail"), 1);
  return { head: outsideWord(text, kept("head"), -1), tail, length };
}

/** What a host does to an outcome before its model gets it. */
export function treatmentOf(outcome: CallOutcome, rules: ResultRules): HostTreatment {
  if (outcome.kind !== "result") return {};
  const { isError, structuredContent } = outcome.result;
  const half = isError ? rules.halfOfError : rules.half;
  const only = structuredContent === undefined || half === "both" ? undefined : half;
  const cut = cutOf(shownText(outcome.result, only), rules);
  return {
    ...(only && { only }),
    ...(cut && { cut }),
    ...(isError && rules.dropsErrorFlag && { unflagged: true }),
  };
}
