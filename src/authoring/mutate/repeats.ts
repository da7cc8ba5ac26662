import type { CasePlan } from "../../engine/index.js";
import { SequentialTest } from "../../verdict/sequential.js";

/** How many times its first tries a case or row runs when it notices a breakage: `auto` repeats it until it has failed. */
export function timesWhenFailing({ auto, testCase }: CasePlan): number {
  if (!auto) return 1;
  const test = new SequentialTest(testCase.passThreshold);
  let failed = auto.firstTries;
  for (let more = 1; more > 0; failed += more) more = test.more({ passed: 0, failed, lost: 0, excused: 0 });
  return Math.round(failed / auto.firstTries);
}
