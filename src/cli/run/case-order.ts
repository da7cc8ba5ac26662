import { resolve } from "node:path";
import { type CasePlan, columnIdOf, type Plan, recordedCaseKey } from "../../engine/index.js";
import type { CaseOrder } from "../../record/record.js";

/** Tells a case under one model from every other in its file. */
export function variantKeyOf(plan: CasePlan): string {
  return recordedCaseKey(plan.testCase.id, columnIdOf(plan));
}

export function pathOfPlan({ settings }: Plan): string {
  return resolve(settings.file ?? "");
}

/** The plans with only the cases that `order` lists, as it lists them. A file without any is dropped. */
export function inOrder(plans: readonly Plan[], { files, partial }: CaseOrder): Plan[] {
  return files.flatMap(({ path, cases: keys }) => {
    const plan = plans.find((each) => pathOfPlan(each) === path);
    const planned = new Map(plan?.cases.map((each) => [variantKeyOf(each), each]));
    const cases = keys.flatMap((key) => planned.get(key) ?? []);
    if (!plan || cases.length === 0) return [];
    const left = new Set(plan.cases.map(({ testCase }) => testCase.id));
    for (const { testCase } of cases) left.delete(testCase.id);
    const skipped = [...left].map((caseId) => ({ caseId, reason: "notSelected" as const }));
    return { ...plan, cases, partial, skipped: [...plan.skipped, ...skipped] };
  });
}
