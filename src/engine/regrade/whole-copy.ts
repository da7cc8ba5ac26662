// A regrade stores grades, and leaves the transcripts in the run that it graded. To be resumed, it needs both.
import { cannotResume } from "../../core/errors.js";
import { fileNumber, type ReadableRun } from "../../record/files/folder.js";
import { scanRecord, scanStanding } from "../../record/files/reader.js";
import { keyText, type PlannedCase, type RunStore, type WholeIteration } from "../../record/record.js";
import { renumbered } from "../../record/rescore.js";
import { columnIdOf } from "../plan/case-plan.js";
import type { Plan } from "../plan/plan.js";
import { countIterations } from "../plan/row-plan.js";
import { checkSamePlan } from "../resume.js";
import { recordedCaseKey } from "./pairing.js";
import { regradeSource } from "./regrade.js";

function byKey(cases: readonly PlannedCase[]): Map<string, PlannedCase> {
  return new Map(cases.map((each) => [recordedCaseKey(each.facts.caseId, each.variant), each]));
}

/**
 * Refuses a plan that is not the regrade's. Gives what writes its Nth file as the record of an ordinary run, or
 * `undefined` if the regrade has nothing of that file.
 */
export async function prepareWholeCopy(
  regrade: ReadableRun,
  file: number,
  plan: Plan,
): Promise<((store: RunStore) => Promise<void>) | undefined> {
  const grades = new Map<string, WholeIteration>();
  const head = await scanRecord(regrade, file, (each) => void grades.set(keyText(each.key), each));
  const source = await regradeSource(regrade);
  const sourceFile = fileNumber(source, plan.settings.file ?? "");
  const original = await scanRecord(source, sourceFile, () => {});
  if (!original) return undefined;
  const plans = new Map(
    plan.cases.map((each) => [recordedCaseKey(each.testCase.id, columnIdOf(each)), each]),
  );
  // To run such a case anew would drop the results that it has.
  if (!head || head.plan.partial !== original.plan.partial)
    throw cannotResume(`${regrade.id} is a regrade that left out cases which would now run differently`);
  const cases = [...byKey(head.plan.cases)].map(([key, each]) => {
    const now = plans.get(key);
    // A regrade counts only the tries that were made.
    const configuredIterations = now?.auto
      ? countIterations({ cases: [now] })
      : each.facts.configuredIterations;
    return { ...each, facts: { ...each.facts, configuredIterations } };
  });
  const recorded = { ...head.plan, cases, startedAt: original.plan.startedAt, regradeOf: undefined };
  if (regrade.wording === undefined) checkSamePlan(recorded, plan);

  return async (store) => {
    const state = { ...head.state, durationMs: original.state.durationMs, tools: original.toolHashes };
    store.begin(
      recorded,
      () => original.tools,
      () => state,
    );
    for (const server of original.written) store.writing?.(server);
    for (const owed of original.owing) store.owing?.(owed, true);
    const [before, after] = [byKey(original.plan.cases), byKey(cases)];
    await scanStanding(source, sourceFile, ({ key, attempt }) => {
      const id = recordedCaseKey(key.caseId, key.variant);
      const [graded, from, to] = [grades.get(keyText(key)), before.get(id)?.script, after.get(id)?.script];
      const steps = plans.get(id)?.testCase.steps.length ?? 0;
      if (graded && attempt && from && to)
        store.add({ ...graded, attempt: renumbered(attempt, from, to, steps) });
    });
    store.end?.(state);
  };
}
