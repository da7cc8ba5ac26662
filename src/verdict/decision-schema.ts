import * as z from "zod";
import {
  CASE_REASONS,
  CASE_RULINGS,
  type CaseDecision,
  DECISION_REASONS,
  type EvalVerdictDecision,
  type Trial,
} from "../core/decision.js";
import { messageOf } from "../core/errors.js";
import { toJson } from "../core/exact-json.js";
import type { JsonObject } from "../core/json.js";
import { decide, decideCase, emptyCases, NO_TOLERANCE, shortfalls } from "./decide.js";
import { type DecisionRow, MAX_ROWS, MAX_TRIALS } from "./input.js";
import { EXCLUSION_KEYS, UNFINISHED } from "./tally.js";

const verdict = z.enum(["passed", "failed", "inconclusive"]);
const total = z.int().min(0);
const trialCount = total.max(MAX_TRIALS);

function rateOf(count: z.ZodInt): z.ZodType<CaseDecision["passRate"]> {
  return z.strictObject({
    state: z.enum(["measured", "notMeasured"]),
    value: z.number().nullable(),
    numerator: count,
    denominator: count,
    exclusions: z.partialRecord(z.enum(EXCLUSION_KEYS), count),
  });
}

const caseRate = rateOf(trialCount);
const suiteRate = rateOf(total);

const caseDecision = z.strictObject({
  caseId: z.string(),
  executionVariant: z.strictObject({ model: z.string(), provider: z.string().optional() }).optional(),
  configuredTrials: trialCount,
  attemptedTrials: trialCount,
  eligibleTrials: trialCount,
  passedTrials: trialCount,
  failedTrials: trialCount,
  effectivePassThreshold: z.number(),
  passRate: caseRate,
  completionRate: caseRate,
  observedStability: caseRate,
  mixedVerdict: z.boolean(),
  verdict,
  reason: z.enum(CASE_REASONS),
  knownFailure: z.literal(true).optional(),
});

/** A stored or uploaded decision. It is valid only if deciding its own counts again gives the same decision. */
export const decisionSchema: z.ZodType<EvalVerdictDecision> = z
  .strictObject({
    verdictPolicyVersion: z.literal(2),
    verdict,
    reasons: z.array(z.enum(DECISION_REASONS)),
    minPassRate: z.number().optional(),
    validity: z.strictObject({
      policy: z.strictObject({
        coverage: z.discriminatedUnion("kind", [
          z.strictObject({
            kind: z.literal("allConfiguredTrialsAttempted"),
            minGradeableTrials: z.literal(1),
          }),
          z.strictObject({ kind: z.literal("minEligibleTrials"), minEligibleTrials: total }),
        ]),
        minCompletionRate: z.number(),
        maxEvaluatorErrorRate: z.number(),
      }),
      holds: z.boolean(),
      configuredTrials: total,
      attemptedTrials: total,
      eligibleTrials: total,
      completionRate: suiteRate,
      evaluatorErrorRate: suiteRate,
    }),
    cases: z.array(caseDecision).max(MAX_ROWS),
  })
  .superRefine((decision, context) => {
    if (context.issues.length > 0) return;
    try {
      let first: Difference | undefined;
      for (const derived of derivations(decision)) {
        const wrong = difference(decision, derived);
        if (!wrong) return;
        first ??= wrong;
      }
      context.addIssue({ code: "custom", ...first });
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
    }
  });

/** The decisions that its counts may give. It does not say whether a rate at the default was also written in the file. */
function* derivations({ cases, validity, minPassRate }: EvalVerdictDecision): Generator<EvalVerdictDecision> {
  const { policy } = validity;
  const rows = cases.map((row) => ({
    ...row,
    passThreshold: row.effectivePassThreshold,
    ruling: CASE_RULINGS.find((ruling) => ruling === row.reason),
    trials: trialsOf(row),
  }));
  const { coverage } = policy;
  const minEligibleTrials = coverage.kind === "minEligibleTrials" ? coverage.minEligibleTrials : undefined;
  const readings = (key: keyof typeof NO_TOLERANCE): (number | undefined)[] =>
    policy[key] === NO_TOLERANCE[key] ? [undefined, policy[key]] : [policy[key]];
  for (const minCompletionRate of readings("minCompletionRate")) {
    for (const maxEvaluatorErrorRate of readings("maxEvaluatorErrorRate")) {
      const derived = decide({
        rows,
        minPassRate,
        validity: { minEligibleTrials, minCompletionRate, maxEvaluatorErrorRate },
      });
      yield derived;
      // In stored decisions of 0.1.0 any shortfall withheld the verdict, and a case's rate left every loss out.
      const reasons = [...shortfalls(derived.validity), ...emptyCases(derived.cases)];
      if (reasons.length === 0) continue;
      const excuses = { notAttempted: true, unfinished: true, evaluatorError: true };
      yield {
        ...derived,
        verdict: "inconclusive",
        reasons,
        validity: { ...derived.validity, holds: false },
        cases: rows.map((row) => decideCase(row, excuses)),
      };
    }
  }
}

/** The trials that a row's counts stand for. */
function trialsOf({
  passedTrials,
  failedTrials,
  passRate,
  completionRate,
}: CaseDecision): DecisionRow["trials"] {
  const trials: DecisionRow["trials"][number][] = [];
  const add = (count: number, trial: Trial): void => {
    if (count > 0) trials.push({ ...trial, count });
  };
  add(passedTrials, { status: "completed", taskVerdict: "passed" });
  add(failedTrials, { status: "completed", taskVerdict: "failed" });
  add(passRate.exclusions.evaluatorError ?? 0, { status: "completed", evaluatorError: true });
  for (const [status, { key, attempted }] of UNFINISHED) {
    const notAttempted = completionRate.exclusions[key] ?? 0;
    add(attempted ? (passRate.exclusions[key] ?? 0) - notAttempted : notAttempted, { status });
  }
  return trials;
}

interface Difference {
  path: PropertyKey[];
  message: string;
}

/** The first place where two JSON values differ. */
function difference(stated: unknown, derived: unknown): Difference | undefined {
  if (stated === derived) return undefined;
  if (typeof stated !== "object" || typeof derived !== "object" || !stated || !derived) {
    const show = (value: unknown): string => toJson(value) ?? "nothing";
    return {
      path: [],
      message: `The decision states ${show(stated)}, but its counts give ${show(derived)}.`,
    };
  }
  for (const key of Object.keys({ ...derived, ...stated })) {
    const found = difference((stated as JsonObject)[key], (derived as JsonObject)[key]);
    if (found) return { ...found, path: [Array.isArray(derived) ? Number(key) : key, ...found.path] };
  }
  return undefined;
}
