import { cannotResume } from "../core/errors.js";
import { Redactor } from "../core/redact.js";
import { JUDGE_SCORER_ID } from "../core/scores.js";
import type { StateChange } from "../grading/end-state.js";
import { TranscriptAllowance } from "../record/allowance.js";
import type { ReadableRun } from "../record/files/folder.js";
import { scanRecord, shownIteration } from "../record/files/reader.js";
import { type IterationRecord, keyText, type RecordedPlan, type WholeIteration } from "../record/record.js";
import { rescoring } from "../record/rescore.js";
import { outcomeOf } from "../report/outcomes.js";
import type { Plan } from "./plan/plan.js";
import { recordedPlan } from "./plan/recorded-plan.js";
import type { EarlierWork } from "./setup/context.js";

/** What is still to be done for a stored iteration. To repeat one that its own model spoilt would be to try until it passes. */
function workLeft({ result, attempt }: WholeIteration): "nothing" | "judge" | "all" {
  if (!attempt) return "all";
  if (outcomeOf(result) !== "unmeasured") return "nothing";
  const { interruption, entries } = attempt;
  if (interruption) {
    const last = entries.findLast(({ kind }) => kind !== "state");
    const unusableReply = interruption.modelFailure === "other" && last?.kind === "reply";
    return unusableReply || interruption.withheld || interruption.modelFailure === "contextOverflow"
      ? "nothing"
      : "all";
  }
  if (result.status === "failed") return "all";
  const unjudged = result.scores.some(
    ({ scorerId, status }) => scorerId === JUDGE_SCORER_ID && status === "error",
  );
  return unjudged || result.status === "cancelled" ? "judge" : "nothing";
}

export function checkSamePlan(before: RecordedPlan, plan: Plan): void {
  if (before.suite.sourceHash !== plan.sourceHash)
    throw cannotResume(
      `${before.file}${plan.tables.size > 0 ? ", or one of its tables," : ""} has changed since it began`,
      "Undo the edit, or start a new run.",
    );
  const now = recordedPlan(
    plan,
    { startedAt: before.startedAt, servers: [], inference: "live" },
    new Redactor(),
  );
  const outline = ({ cases }: RecordedPlan): string =>
    cases
      .map(({ facts, script }) => [
        facts.caseId,
        facts.configuredIterations,
        facts.auto?.cap,
        script?.hash,
        script?.checks,
      ])
      .join();
  const wordings = ({ variants = [] }: RecordedPlan): string =>
    variants.map(({ name, hash }) => [name, hash]).join();
  if (wordings(before) !== wordings(now))
    throw cannotResume("its variants are not the ones that it began with", "Undo that, or start a new run.");
  if (outline(before) !== outline(now))
    throw cannotResume(
      "these flags select other cases, models, counts, checks or steps than it has",
      "Leave them out.",
    );
}

/** What the engine needs to go on with the Nth file of a stored run. `undefined` if that file never began. */
export async function readEarlier(
  run: ReadableRun,
  file: number,
  plan: Plan,
): Promise<EarlierWork | undefined> {
  const allowance = new TranscriptAllowance();
  const kept = new Map<string, IterationRecord>();
  const unjudged = new Map<string, NonNullable<EarlierWork["unjudged"]>[number]>();
  const endStates = new Map<string, StateChange>();
  const head = await scanRecord(run, file, (stored, { plan: { cases } }) => {
    const { key, attempt, result } = stored;
    for (const { key: step, first } of attempt?.verifyStarts ?? []) if (first) endStates.set(step, first);
    const left = workLeft(stored);
    kept.delete(keyText(key));
    unjudged.delete(keyText(key));
    if (left === "nothing") kept.set(keyText(key), shownIteration(stored, allowance));
    if (left !== "judge") return;
    const planned = cases.find(
      ({ facts, variant }) => facts.caseId === key.caseId && variant === key.variant,
    );
    if (planned?.script && attempt)
      unjudged.set(keyText(key), {
        key,
        attempt,
        scoresOf: rescoring(planned, result.scores, planned.script),
      });
  });
  if (!head) return undefined;
  checkSamePlan(head.plan, plan);
  const ofVariants = plan.variants.map(({ name }) => scanRecord({ ...run, wording: name }, file, () => {}));
  const written = [head, ...(await Promise.all(ofVariants))].flatMap((each) => each?.written ?? []);
  const { beforeEach, afterEach } = plan.settings;
  const { issues, warnings, cost, durationMs, agents } = head.state;
  // The iterations that they cost run again, and have them again if the trouble is still there.
  const past = issues.map(({ message }) => `Before the run was resumed: ${message}`);
  return {
    startedAt: head.plan.startedAt,
    durationMs,
    agents,
    iterations: [...kept.values()],
    unjudged: [...unjudged.values()],
    issues: [],
    warnings: [...warnings, ...past],
    cost,
    // Whoever resets the state for each iteration counts on no earlier one.
    written:
      beforeEach || afterEach || plan.cases.every(({ stateSteps }) => stateSteps?.setup.length)
        ? []
        : written,
    overtaken: [],
    endStates,
    owing: head.owing,
    tools: head.toolHashes,
  };
}
