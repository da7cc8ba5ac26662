import type { CaseEvidence } from "../core/evidence.js";
import type { RowChanges } from "../core/gates.js";

interface Sides {
  base: CaseEvidence;
  compare: CaseEvidence;
}

/** Whether each measured row passed every time. */
function steadyRows({ iterations }: CaseEvidence): Map<string | undefined, boolean> {
  const steady = new Map<string | undefined, boolean>();
  for (const { rowId, outcome } of iterations)
    if (outcome !== "unmeasured") steady.set(rowId, outcome === "passed" && steady.get(rowId) !== false);
  return steady;
}

export function countSharedRows({ base, compare }: Sides): number {
  const before = new Set(base.rows?.map(({ id }) => id));
  return compare.rows?.filter(({ id }) => before.has(id)).length ?? 0;
}

/**
 * Two runs of a case whose table alone may have changed, each narrowed to the rows that both measured.
 * `undefined` for a case without rows, or one that was edited itself.
 */
export function pairRows({ base, compare }: Sides): (Sides & { rows: RowChanges }) | undefined {
  const { contentHash } = compare;
  if (!base.rows || !compare.rows || !contentHash || base.contentHash !== contentHash) return undefined;
  const shared = countSharedRows({ base, compare });
  if (shared === 0) return undefined;
  const [before, after] = [steadyRows(base), steadyRows(compare)];
  // With no row measured on one side, narrowing would only hide what the other measured.
  const isOneSided = before.size === 0 || after.size === 0;
  const narrowed = (side: CaseEvidence): CaseEvidence => ({
    ...side,
    definitionHash: contentHash,
    iterations: side.iterations.filter(({ rowId }) => isOneSided || (before.has(rowId) && after.has(rowId))),
  });
  const turned = (passes: boolean): string[] =>
    (compare.rows ?? []).flatMap(({ id, place }) =>
      after.get(id) === passes && before.get(id) === !passes ? place : [],
    );
  return {
    base: narrowed(base),
    compare: narrowed(compare),
    rows: {
      shared,
      added: compare.rows.length - shared,
      removed: base.rows.length - shared,
      regressed: turned(false),
      fixed: turned(true),
    },
  };
}
