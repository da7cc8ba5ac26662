import { sha256 } from "../../core/hash.js";
import { groupBy } from "../../core/lists.js";
import type { SearchRow } from "./lab.js";

/** What the test counts once: a row, or all rows that say the same to the model. */
export type SplitUnit = [SearchRow, ...SearchRow[]];

export interface RowSplit {
  training: SplitUnit[];
  /** Never shown to the proposer, and never used to choose. */
  heldOut: SplitUnit[];
}

function keyOf({ prompts, systemPrompt = "" }: SearchRow): string {
  return [systemPrompt, ...prompts].map((text) => text.toLowerCase().replace(/\s+/g, " ").trim()).join("\n");
}

/** Deals the units into two halves, evenly for each case and within it for each expected tool. */
function deal(units: readonly SplitUnit[], seed: string): [SplitUnit[], SplitUnit[]] {
  const ranked = units.map((unit) => {
    const [first] = unit;
    // A case without rows is too small to split, so those are dealt as one case.
    const levels = [first.place === undefined ? "" : first.caseId, first.expectedTools.join(), keyOf(first)];
    return { unit, rank: levels.map((level) => sha256(`${seed} ${level}`).slice(0, 16)).join("") };
  });
  const ordered = ranked.sort((a, b) => (a.rank < b.rank ? -1 : 1)).map(({ unit }) => unit);
  return [ordered.filter((_, at) => at % 2 === 0), ordered.filter((_, at) => at % 2 === 1)];
}

/** It follows from the rows and the seed alone, whatever their order. */
export function splitRows(rows: readonly SearchRow[], seed: number): RowSplit {
  const [heldOut, training] = deal(groupBy(rows, keyOf), String(seed));
  return { training, heldOut };
}

/** A seeded coin for each unit. */
export function isHeads([first]: SplitUnit, seed: number): boolean {
  return sha256(`${seed} coin ${keyOf(first)}`) < "8";
}
