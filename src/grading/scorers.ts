import { sha256 } from "../core/hash.js";
import { canonicalJson } from "../core/json.js";
import { JUDGE_SCORER_ID } from "../core/scores.js";
import type { WidgetAssertion } from "../core/widgets.js";
import { type Assertion, customAssertionsIn, definitionOf, roleOf } from "./assertions.js";
import { needsOf, type Refill, toolsNamedIn } from "./define.js";
import type { JudgeSettings } from "./judge.js";
import type { ScorerIdentity } from "./score.js";
import { STANDARD_CHECKS } from "./standard-checks.js";
import type { VerifyCheck } from "./state-checks.js";
import type { StepTraits } from "./step-traits.js";
import type { ExpectedStep } from "./tool-match.js";

export interface AuthoredCheck {
  assertion: Assertion | WidgetAssertion;
  /** Index of the assert step; absent for a case-level assertion. */
  step?: number;
  /** Such as `cases[0].steps[1].assertion`. */
  pointer: string;
  /** Only where the assertion uses a value that it saves itself. */
  refill?: Refill<Assertion>;
}

/** A step that acts and can fail by itself: an `interact` step, or a `toolCall` step with `expectedQuestions`. */
export interface StepCheck {
  step: number;
  pointer: string;
  toolName: string;
  expectedQuestions?: number;
}

export interface GradingInput {
  checks: AuthoredCheck[];
  stepChecks?: StepCheck[];
  verify?: (VerifyCheck & { pointer: string })[];
  isNegativeTest: boolean;
  casePointer: string;
  steps: readonly StepTraits[];
  /** Only when the judge will run. */
  judge?: JudgeSettings;
  /** The modules of `custom` assertions, by their path as written. */
  modules?: ReadonlyMap<string, { hash: string }>;
  /** Present when the standard checks apply. */
  standardChecks?: { suppressed: readonly string[] };
}

/** `before` is the step ahead of which a scorer looks; without it, it sees the whole conversation. */
export type CaseScorer = ScorerIdentity & {
  /** A `{{name}}` in it that has no value, and why, so that it cannot be measured. */
  lacks?: string;
} & (
    | { kind: "verify"; index: number; check: VerifyCheck }
    | { kind: "completion" }
    | { kind: "toolMatch"; negative: boolean; expected: ExpectedStep[] }
    | {
        kind: "assertion";
        assertion: Assertion;
        before?: number;
        refill?: Refill<Assertion>;
        /** The hashes of the modules that it runs, if it runs any. */
        code?: string[];
      }
    | { kind: "widget"; assertion: WidgetAssertion; before?: number; step?: number }
    | { kind: "interaction"; step: number }
    | { kind: "questions"; step: number; expected: number }
  );

export interface CaseScorers {
  /** One for each score of an iteration, in order. */
  ids: string[];
  /** The sha256 of what the file asks for. Where the case stands, and the standard checks, do not change it. */
  hash: string;
  /** Every tool that an authored check mentions. */
  namedTools: string[];
  /** The tools that a gating check requires to be called. */
  expectedTools: string[];
  /** The calls that gating checks require, in the order of the file, each as the tools that would do. */
  expectedCalls: (readonly string[])[];
  needsWidgets: boolean;
  /** All but the judge. */
  scorers: CaseScorer[];
  judge?: JudgeSettings;
  steps: readonly StepTraits[];
  hasPrompt: boolean;
}

type Check = AuthoredCheck["assertion"];

function isGating(check: Check): boolean {
  return "kind" in check || roleOf(check) === "gating";
}

export function toolNameOf(assertion: Assertion): string | undefined {
  return "toolName" in assertion ? assertion.toolName : undefined;
}

function namedBy(check: Check): readonly string[] {
  if ("kind" in check)
    return "calledToolName" in check ? [check.toolName, check.calledToolName] : [check.toolName];
  return toolsNamedIn(definitionOf(check), check);
}

/** The calls without which a check cannot pass, each as the tools that would do. */
export function callsNeededBy(check: Check): (readonly string[])[] {
  if (!isGating(check)) return [];
  return "kind" in check ? namedBy(check).map((name) => [name]) : needsOf(definitionOf(check), check);
}

/** The tools without a call to which a check cannot pass. */
export function requiredBy(check: Check): readonly string[] {
  return callsNeededBy(check).flatMap((tools) => (tools.length === 1 ? tools : []));
}

/** The case gives it nothing to check. */
export function isIdle(scorer: CaseScorer): boolean {
  return scorer.kind === "toolMatch" && !scorer.negative && scorer.expected.length === 0;
}

/** Whether it is a check that can decide an iteration. */
export function gates(scorer: CaseScorer): boolean {
  return scorer.kind !== "completion" && scorer.role === "gating" && !isIdle(scorer);
}

function authoredScorers({
  checks,
  isNegativeTest,
  casePointer,
  steps,
  modules,
}: GradingInput): CaseScorer[] {
  const expected: ExpectedStep[] = [];
  const predicates: CaseScorer[] = [];
  const widgets: CaseScorer[] = [];
  const stepsFirst = checks.toSorted((a, b) => Number(a.step === undefined) - Number(b.step === undefined));
  for (const { assertion, step, pointer, refill } of stepsFirst) {
    const before = step !== undefined && steps.slice(0, step).some(({ isTurn }) => isTurn) ? step : undefined;
    const role = isGating(assertion) ? "gating" : "advisory";
    if ("kind" in assertion) {
      widgets.push({
        kind: "widget",
        id: `platform:widgetCheck#${widgets.length}`,
        role,
        pointer,
        assertion,
        before,
        step,
      });
    } else if (
      assertion.type === "toolCalledWith" &&
      step !== undefined &&
      role === "gating" &&
      (assertion.minCount ?? 1) === 1 &&
      (assertion.args.argumentMatching ?? "partial") === "partial"
    ) {
      expected.push({ toolName: assertion.toolName, args: { args: assertion.args.args }, before, pointer });
    } else {
      const id = `predicate:${assertion.type}#${predicates.length}`;
      const code = customAssertionsIn(assertion).map(({ module }) => modules?.get(module)?.hash ?? "");
      predicates.push({
        kind: "assertion",
        id,
        role,
        pointer,
        assertion,
        before,
        ...(refill && { refill }),
        ...(code.length > 0 && { code }),
      });
    }
  }
  const pointer = `${casePointer}.isNegativeTest`;
  return [
    { kind: "completion", id: "legacy:test", role: "gating" },
    { kind: "toolMatch", id: "tool-match", role: "gating", pointer, negative: isNegativeTest, expected },
    ...predicates,
    ...widgets,
  ];
}

function stepScorer({ step, pointer, expectedQuestions: expected }: StepCheck): CaseScorer {
  const common = { role: "gating", pointer, step } as const;
  return expected === undefined
    ? { ...common, kind: "interaction", id: `platform:interact#${step}` }
    : { ...common, kind: "questions", id: `platform:expectedQuestions#${step}`, expected };
}

function verifyScorer(
  { pointer, tool, arguments: args, run, result, error, save }: VerifyCheck & { pointer: string },
  index: number,
): CaseScorer {
  const check = { tool, arguments: args, run, result, error, save };
  return { kind: "verify", id: `platform:verify#${index}`, role: "gating", pointer, index, check };
}

function standardScorers(suppressed: readonly string[]): CaseScorer[] {
  return Object.entries(STANDARD_CHECKS)
    .filter(([id]) => !suppressed.includes(id))
    .map(([id, assertion]) => ({ kind: "assertion", id: `standard:${id}`, role: "advisory", assertion }));
}

/** What a scorer asks for, without where it stands in the file or how its role is spelt. */
function meaningOf({ pointer: _, lacks: _lacks, ...scorer }: CaseScorer): unknown {
  if (scorer.kind === "assertion")
    return { ...scorer, refill: undefined, assertion: { ...scorer.assertion, role: undefined } };
  if (scorer.kind !== "toolMatch") return scorer;
  return { ...scorer, expected: scorer.expected.map((step) => ({ ...step, pointer: undefined })) };
}

export function buildScorers(input: GradingInput): CaseScorers {
  const { judge, standardChecks, steps, stepChecks = [] } = input;
  const authored = [
    ...authoredScorers(input),
    ...stepChecks.map(stepScorer),
    ...(input.verify?.map(verifyScorer) ?? []),
  ];
  const scorers = standardChecks ? [...authored, ...standardScorers(standardChecks.suppressed)] : authored;
  const checks = input.checks.map(({ assertion }) => assertion);
  const meaning = [authored.map(meaningOf), judge && { ...judge, pointer: undefined }];
  return {
    ids: [...scorers.map(({ id }) => id), ...(judge ? [JUDGE_SCORER_ID] : [])],
    hash: sha256(canonicalJson(meaning)),
    namedTools: [...new Set([...checks.flatMap(namedBy), ...stepChecks.map(({ toolName }) => toolName)])],
    expectedTools: [...new Set(checks.flatMap(requiredBy))],
    expectedCalls: checks.flatMap(callsNeededBy),
    needsWidgets:
      steps.some(({ needsBrowser }) => needsBrowser) ||
      checks.some((check) => "kind" in check || definitionOf(check).widget),
    scorers,
    judge,
    steps,
    hasPrompt: steps.some(({ asksModel }) => asksModel),
  };
}

/** Whether a gating check reads what a result or the answer says. */
export function readsContent({ scorers, judge }: CaseScorers): boolean {
  return (
    judge?.role === "gating" ||
    scorers.some((scorer) => {
      if (scorer.kind === "verify") return true;
      if (scorer.role !== "gating" || scorer.kind !== "assertion") return false;
      return definitionOf(scorer.assertion).readsContent?.(scorer.assertion);
    })
  );
}
