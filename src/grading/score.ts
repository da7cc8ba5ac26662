import { toJson } from "../core/exact-json.js";
import { pointerKeys } from "../core/json-pointer.js";
import { spanInJson } from "../core/json-text.js";
import type { Redactor } from "../core/redact.js";
import type { Score, ScorerRole } from "../core/scores.js";
import { excerptAround, jsonExcerpt, textExcerpt } from "./excerpt.js";
import type { Explanation, Finding } from "./finding.js";

/** With its ellipsis, a reason has at most 600 characters. */
export const MAX_REASON = 599;
const MAX_SIDE = 200;
const MAX_ENTRIES = 20;

export interface ScorerIdentity {
  id: string;
  role: ScorerRole;
  pointer?: string;
}

/** The text around the place of the fault, for a finding that gives one. */
function aroundFault({ actual, place }: Explanation, redactor: Redactor): Pick<Score, "actual" | "match"> {
  if (!place) return {};
  const text = typeof place === "string" ? toJson(redactor.value(actual)) : String(actual);
  const span = typeof place === "string" ? spanInJson(text, pointerKeys(place)) : place;
  if (!span || span.start === span.end) return {};
  const { text: shown, match } = excerptAround(text, span, redactor);
  return { actual: shown, match };
}

/** The one place where observed text passes from a finding into a report. */
export function toScore({ id, role, pointer }: ScorerIdentity, finding: Finding, redactor: Redactor): Score {
  if (finding.outcome === "pass") return { scorerId: id, role, status: "scored", passed: true };
  const score: Score =
    finding.outcome === "fail"
      ? { scorerId: id, role, status: "scored", passed: false }
      : { scorerId: id, role, status: "error" };
  score.reason = textExcerpt(finding.reason, MAX_REASON, redactor);
  for (const side of ["expected", "actual"] as const) {
    const value = finding[side];
    if (typeof value === "string") score[side] = textExcerpt(value, MAX_SIDE, redactor);
    else if (value !== undefined) score[side] = jsonExcerpt(value, MAX_SIDE, redactor);
  }
  Object.assign(score, aroundFault(finding, redactor));
  if (finding.entries?.length) score.entries = finding.entries.slice(0, MAX_ENTRIES).map(({ at }) => at);
  const source = finding.pointer ?? pointer;
  // The list is a key of the assertion or, as a shorthand, stands for it.
  const list = source?.endsWith(".calls") ? source : `${source}.calls`;
  if (source !== undefined) score.pointer = finding.item === undefined ? source : `${list}[${finding.item}]`;
  return score;
}
