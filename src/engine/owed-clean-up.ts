import { cut } from "../core/text.js";
import type { Issues } from "./issues.js";
import { cleanUp } from "./iteration/attempt.js";
import { tearDownOwed } from "./iteration/state/owed.js";
import type { Lane } from "./lane.js";
import type { EarlierWork, RunContext } from "./setup/context.js";

/**
 * Does the clean-up that an earlier process left undone, and returns warnings. Each lane does it before its first
 * iteration, since the record does not say which of them is owed it.
 */
export async function cleanUpOwed(
  context: RunContext,
  earlier: EarlierWork | undefined,
  lane: Lane,
  issues: Issues,
): Promise<string[]> {
  const warnings: string[] = [];
  for (const owed of earlier?.owing ?? []) {
    const { caseId, number: iterationNumber } = owed;
    // It may change a fresh copy of the fixture, which then has to be reset too.
    lane.isUsed = true;
    const fault = await tearDownOwed(context, owed, lane);
    if (fault)
      warnings.push(
        cut(context.redactor.text(`In the teardown that case "${caseId}" still owed, ${fault}`), 2000),
      );
    const error = await cleanUp(context, { caseId, iterationNumber }, lane);
    if (error) issues.add("CLEANUP_FAILED", error, { caseId, iterationNumber });
  }
  return warnings;
}
