// What a conversation that is still going on needs to know of its `calls`.
import type { JsonObject } from "../../core/json.js";
import type { Entry } from "../../core/transcript.js";
import { type Assertion, definitionOf } from "../assertions.js";
import { collectEvidence, type Tools } from "../evidence.js";
import { findingOf, viewOf } from "../grade.js";
import type { CaseScorers } from "../scorers.js";

const NO_TOOLS: Tools = { tools: [], catalog: [] };

function listsCalls(assertion: Assertion): boolean {
  return assertion.type === "anyOf" ? assertion.assertions.some(listsCalls) : assertion.type === "calls";
}

/** Whether a gating `calls` of the prompt at `step`, or of the whole case after its last prompt, still lacks a call. */
export function lacksCalls(
  { scorers, steps }: CaseScorers,
  entries: readonly Entry[],
  step: number,
): boolean {
  const evidenceOf = collectEvidence(entries, NO_TOOLS, steps);
  return scorers.some((scorer) => {
    if (scorer.kind !== "assertion" || scorer.role !== "gating" || !listsCalls(scorer.assertion))
      return false;
    if (steps.slice(0, scorer.before).findLastIndex(({ asksModel }) => asksModel) !== step) return false;
    const finding = findingOf(scorer, evidenceOf);
    return finding?.outcome === "fail" && finding.missing === true;
  });
}

/** The values that the `save` of `calls` has found so far. Of two with one name, the later check's counts. */
export function savedByCalls({ scorers, steps }: CaseScorers, entries: readonly Entry[]): JsonObject {
  const evidenceOf = collectEvidence(entries, NO_TOOLS, steps);
  const values: JsonObject = {};
  for (const scorer of scorers) {
    if (scorer.kind !== "assertion") continue;
    const { assertion, before, refill } = scorer;
    Object.assign(
      values,
      definitionOf(assertion).saves?.(assertion, evidenceOf(viewOf(assertion), before), refill),
    );
  }
  return values;
}
