import type { CaseResult } from "../../core/case-result.js";
import type { IterationCount } from "../../core/iteration-count.js";
import type { ResolvedCase, ResolvedSuite } from "../../suite/types.js";
import { SequentialTest } from "../../verdict/sequential.js";

/** How often a case runs, and whether a single try can fail it. */
export function triesOf(
  { schemaVersion, defaults }: ResolvedSuite,
  { rows, passThreshold }: ResolvedCase,
  count: IterationCount,
  usesModel: boolean,
): { iterations: number; auto?: CaseResult["auto"]; forbiddenWriteFails: boolean } {
  const isPooled = rows !== undefined || defaults.minPassRate !== undefined;
  // In versions 1 and 2, a plain count and its threshold keep their exact meaning.
  const forbiddenWriteFails = Number(schemaVersion) >= 3 || count === "auto" || isPooled;
  if (count !== "auto") return { iterations: count, forbiddenWriteFails };
  const test = new SequentialTest(passThreshold);
  const firstTries = isPooled || !usesModel ? 1 : test.firstTries;
  return { iterations: firstTries, auto: { firstTries, cap: test.cap }, forbiddenWriteFails };
}
