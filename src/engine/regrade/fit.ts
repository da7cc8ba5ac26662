import { Redactor } from "../../core/redact.js";
import { fileNumber, type ReadableRun } from "../../record/files/folder.js";
import { scanRecord } from "../../record/files/reader.js";
import { renumbered } from "../../record/rescore.js";
import type { Plan } from "../plan/plan.js";
import { recordedPlan } from "../plan/recorded-plan.js";
import { planOfIteration } from "../plan/row-plan.js";
import { planUnder } from "../variants/run-variants.js";
import { type Pairing, pairWithRecorded, recordedCaseKey, wouldDiffer } from "./pairing.js";

/** Whether a regrade of a finished run would grade every case of the plan, under each variant too. It asks no judge. */
export async function fitsStoredRun(plan: Plan, run: ReadableRun): Promise<boolean> {
  const now = recordedPlan(plan, { startedAt: "", servers: [], inference: "live" }, new Redactor());
  let pairings: Map<string, Pairing> | undefined;
  await scanRecord(run, fileNumber(run, plan.settings.file ?? ""), ({ key, attempt }, head) => {
    pairings ??= pairWithRecorded(plan, now.cases, head.plan.cases);
    const id = recordedCaseKey(key.caseId, key.variant);
    const pairing = pairings.get(id);
    if (!pairing) return;
    const { before, script, plan: casePlan } = pairing;
    const placed = attempt && renumbered(attempt, before.script, script, casePlan.testCase.steps.length);
    if (!placed || wouldDiffer(plan, planOfIteration(casePlan, key.number), placed, head))
      pairings.delete(id);
  });
  if ((pairings?.size ?? 0) !== plan.cases.length) return false;
  for (const each of plan.variants)
    if (!(await fitsStoredRun(planUnder(plan, each), { ...run, wording: each.name }))) return false;
  return true;
}
