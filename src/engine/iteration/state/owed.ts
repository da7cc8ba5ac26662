// A teardown that a kill cut off, from what the stored run keeps of it.
import { toJson } from "../../../core/exact-json.js";
import { REDACTED } from "../../../core/redact.js";
import { secretsPassedOn } from "../../../core/redaction/passed-on.js";
import type { Entry } from "../../../core/transcript.js";
import type { OwedCleanUp, RunStore } from "../../../record/record.js";
import type { Lane } from "../../lane.js";
import { columnIdOf } from "../../plan/case-plan.js";
import { keyOf } from "../../plan/recorded-plan.js";
import { planOfIteration } from "../../plan/row-plan.js";
import { FilledPlans } from "../../plan/with-values.js";
import type { Job } from "../../schedule/jobs.js";
import type { RunContext } from "../../setup/context.js";
import { liveIo } from "../attempt.js";
import { tearDown } from "./around.js";
import { commandRunner } from "./commands.js";
import type { ValuesInput } from "./values.js";

export interface Debt {
  onSaved: NonNullable<ValuesInput["onSaved"]>;
  settle(): void;
}

/** Notes that an iteration owes its clean-up from now on. `undefined` if it has none, or nothing is stored. */
export function noteDebt(
  { plan, redactor }: RunContext,
  job: Job,
  lane: Lane,
  store: RunStore | undefined,
): Debt | undefined {
  if (!store?.owing || !(plan.settings.afterEach || job.plan.stateSteps?.teardown.length)) return undefined;
  const key = keyOf(job);
  const owed = { ...key, lane: lane.place?.values.lane };
  store.owing(owed, true);
  return {
    onSaved(saved, entries) {
      redactor.add(secretsPassedOn(entries, saved));
      store.owing?.({ ...owed, saved: redactor.value(saved) }, true);
    },
    settle: () => store.owing?.(key, false),
  };
}

/** Gives the first fault. It may only show that the teardown had run in part, or that the state is gone. */
export async function tearDownOwed(
  context: RunContext,
  owed: OwedCleanUp,
  lane: Lane,
): Promise<string | undefined> {
  const { caseId, variant, number: iterationNumber, saved = {} } = owed;
  const { cases, settings } = context.plan;
  const casePlan = cases.find((each) => each.testCase.id === caseId && columnIdOf(each) === variant);
  // In another lane, the same id may name another record.
  if (!casePlan || owed.lane !== lane.place?.values.lane) return undefined;
  const usable = Object.entries(saved).filter(([, value]) => !toJson(value).includes(REDACTED));
  const plan = new FilledPlans(planOfIteration(casePlan, iterationNumber)).with(Object.fromEntries(usable));
  const { signal } = new AbortController();
  const entries: Entry[] = [];
  const io = liveIo(context, { order: 0, plan, iterationNumber }, signal, async () => {});
  const runCommand = commandRunner(settings, context.redactor, {
    caseId,
    iterationNumber,
    ...lane.place?.values,
  });
  const currentTools = (): ReturnType<Lane["lists"]["current"]> => lane.lists.current(signal);
  return tearDown({ plan, toolbox: lane.toolbox, currentTools, io, runCommand, signal }, entries);
}
