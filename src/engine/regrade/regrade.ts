import { dirname } from "node:path";
import { sumCosts } from "../../core/cost.js";
import { usageError } from "../../core/errors.js";
import type { SuiteFileRunResult } from "../../core/result.js";
import { listSome, plural } from "../../core/text.js";
import { readJudgeReply } from "../../grading/judge.js";
import type { Budget } from "../../models/cost/budget.js";
import { TranscriptAllowance } from "../../record/allowance.js";
import { conclude } from "../../record/conclude.js";
import { fileNumber, findRun, type ReadableRun } from "../../record/files/folder.js";
import { type RecordHead, scanStanding } from "../../record/files/reader.js";
import { gradeAttempt, iterationResult } from "../../record/grade.js";
import {
  type Attempt,
  keyText,
  type PlannedCase,
  type RunStore,
  type WholeIteration,
} from "../../record/record.js";
import { renumbered, rescoring } from "../../record/rescore.js";
import { CustomChecks } from "../custom/checks.js";
import { judgeReplyOf, stoppedBy } from "../iteration/judging.js";
import type { Plan } from "../plan/plan.js";
import { frameFinder, keyOf, recordedPlan } from "../plan/recorded-plan.js";
import { countIterations, planOfIteration } from "../plan/row-plan.js";
import { planAfter } from "../plan/with-values.js";
import { checkWarnings } from "../setup/preflight.js";
import { redactorFor } from "../setup/run-secrets.js";
import { checkSpelling } from "../setup/spelling.js";

import { Judges, repliesPaidFor } from "./judges.js";
import { type Pairing, pairWithRecorded, recordedCaseKey, wouldDiffer } from "./pairing.js";

/** Transcripts that wait for a judge at one time. */
const JUDGED_AT_ONCE = 32;

/** The run that holds the transcripts behind `last`. */
export async function regradeSource(last: ReadableRun): Promise<ReadableRun> {
  const { regradeOf } = last.index;
  return regradeOf === undefined ? last : { ...last, ...(await findRun(dirname(last.folder), regradeOf)) };
}

/** Grades a stored run's transcripts by a plan. It calls no server, and no model but a judge that has changed. */
export async function regradePlan(
  plan: Plan,
  last: ReadableRun,
  { store, budget }: { store?: RunStore; budget?: Budget } = {},
): Promise<SuiteFileRunResult> {
  const began = performance.now();
  const { file = "", signal } = plan.settings;
  const source = await regradeSource(last);
  const judged = plan.cases.some(({ judge }) => judge);
  const paidFor = source === last || !judged ? new Map<string, string>() : await repliesPaidFor(last, file);
  const redactor = redactorFor({}, plan.settings);
  const startedAt = new Date().toISOString();
  const now = recordedPlan(plan, { startedAt, servers: [], inference: "live" }, redactor);
  const [judges, allowance, framesOf] = [
    new Judges(plan, redactor, budget),
    new TranscriptAllowance(),
    frameFinder(plan, redactor),
  ];
  const custom = new CustomChecks(plan.suite);
  const iterations = new Map<string, WholeIteration>();
  let pairings: Map<string, Pairing> | undefined;

  const regrade = async (
    stored: WholeIteration,
    { plan: casePlan, script, before }: Pairing,
    attempt: Attempt,
    head: Pick<RecordHead, "tools">,
  ): Promise<void> => {
    // A row that expects something else now has another id.
    const key = keyOf({ plan: casePlan, iterationNumber: stored.key.number });
    const { scorers, judge } = planAfter(casePlan, attempt.entries);
    const question = script.checks.at(-1);
    const known =
      (before.facts.judge.run && before.script.checks.at(-1) === question ? stored.judge : undefined) ??
      paidFor.get(`${keyText(key)} ${question}`);
    const needsJudge = judge && !attempt.interruption;
    const asked =
      needsJudge && known === undefined ? await judges.ask(casePlan, judge, stored, attempt) : undefined;
    const score =
      asked?.score ??
      (needsJudge && known !== undefined ? readJudgeReply(judge.settings, known, redactor) : undefined);
    const grades = gradeAttempt(attempt, {
      ...{ scorers, redactor, tools: head.tools },
      ...(await custom.run(scorers, attempt, signal)),
      scoresOf: rescoring(before, stored.result.scores, script),
      judge: score && { score, stopped: asked && stoppedBy(asked) },
    });
    const result = iterationResult(
      key,
      grades,
      attempt,
      allowance.show(key, grades.outcome, attempt.entries),
    );
    const cost = asked ? sumCosts([stored.cost, asked.cost]) : stored.cost;
    const reply = asked ? judgeReplyOf(asked) : needsJudge ? known : undefined;
    iterations.set(keyText(key), {
      key,
      result,
      cost,
      frames: framesOf(result.scores),
      judge: reply && redactor.text(reply),
    });
  };

  const waiting = new Set<Promise<void>>();
  let head: RecordHead | undefined;
  try {
    head = await scanStanding(source, fileNumber(source, file), async (stored, start) => {
      if (!pairings) checkSpelling(plan, start.tools.catalog);
      pairings ??= pairWithRecorded(plan, now.cases, start.plan.cases);
      const id = recordedCaseKey(stored.key.caseId, stored.key.variant);
      const pairing = pairings.get(id);
      if (!pairing || !stored.attempt) return;
      const { number } = stored.key;
      if (!pairing.plan.auto && number > countIterations({ cases: [pairing.plan] })) return;
      const rowPlan = planOfIteration(pairing.plan, number);
      const attempt = renumbered(
        stored.attempt,
        pairing.before.script,
        pairing.script,
        pairing.plan.testCase.steps.length,
      );
      if (wouldDiffer(plan, rowPlan, attempt, start)) return void pairings.delete(id);
      const work = regrade(stored, { ...pairing, plan: rowPlan }, attempt, start);
      if (!pairing.plan.judge) return work;
      const tracked = work.then(() => void waiting.delete(tracked));
      // Its failure is met below, or by the race.
      tracked.catch(() => {});
      if (waiting.add(tracked).size >= JUDGED_AT_ONCE) await Promise.race(waiting);
    });
    await Promise.all(waiting);
  } finally {
    await Promise.all([judges.close(), custom.close()]);
  }

  const isGraded = ({ facts, variant }: PlannedCase): boolean =>
    pairings?.has(recordedCaseKey(facts.caseId, variant)) === true;
  const ungraded = new Set(now.cases.filter((each) => !isGraded(each)).map(({ facts }) => facts.caseId));
  const cases = now.cases.flatMap((each) => {
    const { before } = pairings?.get(recordedCaseKey(each.facts.caseId, each.variant)) ?? {};
    if (!before || ungraded.has(each.facts.caseId)) return [];
    // The keys that are set now say nothing of how the model was reached then.
    const { rail, provider } = before.facts;
    // The first round of `auto` may now be longer than the one that ran.
    const configuredIterations = Math.min(each.facts.configuredIterations, before.facts.configuredIterations);
    return { ...each, facts: { ...each.facts, rail, provider, configuredIterations } };
  });
  if (!head || cases.length === 0) {
    const why = head
      ? `Every case of ${file} would now run differently`
      : `Run ${source.id} holds nothing of ${file}`;
    throw usageError(`${why}, so there is nothing to regrade.`, "Run it without --regrade.");
  }
  const differing = `${plural(ungraded.size, "case")} would now run differently, and ${ungraded.size === 1 ? "was" : "were"} not graded: ${listSome([...ungraded], 20)}.`;
  const aboutChecks = checkWarnings(plan, head.tools.catalog).map((each) => redactor.text(each));
  const recorded = {
    ...head.plan,
    ...{ startedAt, cases, suite: now.suite, validity: now.validity, regradeOf: source.id },
    minPassRate: now.minPassRate,
    allowCode: now.allowCode ?? head.plan.allowCode,
    flags: head.plan.flags && { ...head.plan.flags, ...now.flags },
    variants: now.variants,
    selection: {
      requested: now.selection.requested,
      skipped: [
        ...now.selection.skipped,
        ...[...ungraded].map((caseId) => ({ caseId, reason: "notSelected" as const })),
      ],
    },
    partial: [head.plan.partial ?? [], ungraded.size > 0 ? differing : []].flat().join(" ") || undefined,
  };
  const { state: earlier } = head;
  const state = {
    ...earlier,
    ...(signal?.aborted && { termination: "aborted" as const }),
    // A judge is asked live, whatever answered in the run.
    ...(judges.cost.calls > 0 && {
      inference: earlier.inference === "replayed" ? ("partlyReplayed" as const) : earlier.inference,
      replies: earlier.replies && { ...earlier.replies, asked: earlier.replies.asked + judges.cost.calls },
    }),
    durationMs: Math.round(performance.now() - began),
    warnings: [
      ...earlier.warnings.filter((warning) => !head.plan.checkWarnings?.includes(warning)),
      ...aboutChecks,
    ],
    cost: { ...earlier.cost, ...sumCosts([earlier.cost, judges.cost]) },
  };
  store?.begin(
    recorded,
    () => ({ tools: [], catalog: [] }),
    () => state,
  );
  for (const each of iterations.values()) store?.add(each);
  store?.end?.(state);
  return conclude({ plan: recorded, iterations: [...iterations.values()], state });
}
