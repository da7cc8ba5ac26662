import { type AgentOptions, agentId, agentOptionsOf } from "../../core/agent.js";
import type { CaseResult, JudgeState } from "../../core/case-result.js";
import { optionsError, RunError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import type { TableRow } from "../../core/rows.js";
import { columnId, type Variant } from "../../core/variant.js";
import type { JudgeSettings } from "../../grading/judge.js";
import { type CaseRules, rulesOf } from "../../grading/permission.js";
import { buildScorers, type CaseScorers } from "../../grading/scorers.js";
import type { Route } from "../../models/route.js";
import { routeModel } from "../../models/routing.js";
import { advised } from "../../options/advice.js";
import type { Settings } from "../../options/settings.js";
import { serverNameOf, stepChecksOf } from "../../suite/case-steps.js";
import { stopsUnsent } from "../../suite/keys/conversation.js";
import { UNNAMED_MODEL } from "../../suite/resolve.js";
import { markLacking, refillableChecks, savedNames } from "../../suite/saved-values.js";
import { type StateSteps, stateStepsOf } from "../../suite/state-steps.js";
import type { ServerReference } from "../../suite/steps/define.js";
import { traitsOf } from "../../suite/steps/step.js";
import type { ResolvedCase, ResolvedSuite } from "../../suite/types.js";
import { fillCase } from "../../suite/values.js";
import { triesOf } from "./tries.js";

export const JUDGE_THRESHOLD = 0.7;
const ENDS_UNSENT =
  'The test ends at calls whose status is "unsent". Grade the choice of tools and arguments, not the lack of a result or an answer.';

/** One case under one model, ready to run. */
export interface CasePlan {
  testCase: ResolvedCase;
  /** Of each row, if it has rows. With `auto`, those of the first round. */
  iterations: number;
  auto?: CaseResult["auto"];
  /** One attempt at a write that it forbids fails it, at any threshold. */
  forbiddenWriteFails: boolean;
  hasPrompt: boolean;
  /** Absent without a prompt, and under an agent. */
  route?: Route;
  /** The installed agent that answers its prompts. */
  agent?: AgentOptions;
  /** The model as reports name it. */
  modelId: string;
  /** The case is also run under other models. */
  isVariant: boolean;
  /** Laid over the servers for its model. */
  wording?: Variant;
  scorers: CaseScorers;
  rules: CaseRules;
  stateSteps?: StateSteps;
  /** Of a case that saves values: the parts of the plan that those change. `planAfter` calls it. */
  fill?(saved: JsonObject): Pick<CasePlan, "testCase" | "scorers" | "rules" | "stateSteps" | "judge">;
  /** What a filled plan was filled with. */
  saved?: JsonObject;
  judgeState: JudgeState;
  /** Present when the judge runs. */
  judge?: { settings: JudgeSettings; route: Route };
  serverOf(reference: ServerReference): string;
  /** Of a case with rows, for `rowPlanOf`. */
  planRow?(row: TableRow): { plan: CasePlan; recordingId: string };
  /** Of a row's plan, whose `testCase` is filled with the row's values. `casePlan.testCase` is as it was written. */
  row?: TableRow & { index: number; recordingId: string; casePlan: CasePlan };
}

/** What tells it from the same case in the run's other columns. */
export function columnIdOf({ modelId, wording }: CasePlan): string {
  return columnId({ model: modelId, wording: wording?.name });
}

/** A judge that the file asks for runs. One that it never mentions spends nothing unless the user says so. */
function judgeStateOf(
  { defaults: { judge } }: ResolvedSuite,
  testCase: ResolvedCase,
  forced: boolean,
): JudgeState {
  const { autoRun = true, threshold, model } = judge ?? {};
  const hasRubric = testCase.rubric !== undefined;
  const enabled = testCase.judge?.enabled ?? (hasRubric || (judge?.enabled ?? true));
  const role = (judge?.role ?? (hasRubric ? "gating" : "advisory")) === "advisory" ? "advisory" : "gating";
  const asked = judge !== undefined || testCase.judge?.enabled === true || hasRubric;
  const run = enabled && (forced || (asked && (autoRun || role === "gating")));
  const idle = asked ? "notAutomatic" : "notRequested";
  const skipReason = enabled ? idle : "disabled";
  return {
    configured: judge !== undefined || testCase.judge !== undefined || hasRubric,
    effective: {
      enabled,
      autoRun,
      role,
      ...(threshold !== undefined && { threshold }),
      ...(model && { model }),
    },
    run,
    ...(!run && { skipReason }),
  };
}

function planJudge(
  { defaults: { judge: authored } }: ResolvedSuite,
  testCase: ResolvedCase,
  { effective: { role } }: JudgeState,
  route: Route,
): CasePlan["judge"] {
  const { index, expectedOutput, scenario, rubric } = testCase;
  const ownKey = rubric === undefined ? expectedOutput !== undefined && "expectedOutput" : "rubric";
  const askedAt = authored ? "defaults.judge" : `cases[${index}]`;
  const settings = {
    role,
    threshold: authored?.threshold ?? JUDGE_THRESHOLD,
    model: route.effectiveModel,
    rubric: typeof rubric === "string" ? { instructions: rubric } : (rubric ?? authored?.rubric ?? undefined),
    expectedOutput,
    scenario: stopsUnsent(testCase) ? [scenario ?? [], ENDS_UNSENT].flat().join(" ") : scenario,
    pointer: ownKey ? `cases[${index}].${ownKey}` : askedAt,
  };
  return { route, settings };
}

function lackOfModel({ id }: ResolvedCase, { agents, audience }: Settings): RunError {
  const example = 'as in "model: anthropic/claude-haiku-4.5"';
  const message = agents
    ? `The judge of case "${id}" has no model, and an agent does not judge. Name one under "defaults.judge", ${example}.`
    : advised(`Case "${id}" has no model. Name one under "defaults", ${example}.`, audience, {
        option: "models",
        say: "Or use {}.",
      });
  return new RunError({ code: "CASE_INVALID", category: "usage", message });
}

/** The case under each of the run's models. A case without a prompt is the same under all, so it runs once. */
export function planCase(suite: ResolvedSuite, testCase: ResolvedCase, settings: Settings): CasePlan[] {
  const { provider, judge: authored } = suite.defaults;
  // A replay lacks no key, so no hub stands in for one.
  const inference = {
    ...(settings.replay && !settings.update
      ? { mode: settings.inference?.mode, replayed: true }
      : settings.inference),
    audience: settings.audience,
  };
  // The file's `provider` goes with the file's `model`; any other id that names its provider stands alone.
  const route = (model: string): Route => {
    if (model === UNNAMED_MODEL) throw lackOfModel(testCase, settings);
    return routeModel(
      model,
      model === testCase.model || !model.includes("/") ? provider : undefined,
      inference,
    );
  };
  const models = settings.models ?? [testCase.model];

  const judgeState = judgeStateOf(suite, testCase, settings.judge === true);
  const judgeRoute = judgeState.run ? route(authored?.model ?? models[0] ?? testCase.model) : undefined;
  const partsOf = (filled: ResolvedCase): ReturnType<Required<CasePlan>["fill"]> => {
    const judge = judgeRoute && planJudge(suite, filled, judgeState, judgeRoute);
    const stateSteps = stateStepsOf(filled);
    const built = buildScorers({
      checks: refillableChecks(filled),
      stepChecks: stepChecksOf(filled),
      verify: stateSteps?.verify,
      isNegativeTest: filled.isNegativeTest,
      casePointer: `cases[${filled.index}]`,
      steps: filled.steps.map(traitsOf),
      judge: judge?.settings,
      modules: suite.modules,
      standardChecks: settings.standardChecks
        ? { suppressed: filled.suppressedSuiteStandardCheckIds ?? [] }
        : undefined,
    });
    const scorers = markLacking(built, filled);
    return { testCase: filled, scorers, rules: rulesOf(scorers, filled.allow), stateSteps, judge };
  };
  const parts = partsOf(testCase);
  const fill =
    savedNames(testCase).length > 0 ? (saved: JsonObject) => partsOf(fillCase(testCase, saved)) : undefined;

  const { hasPrompt } = parts.scorers;
  const columns: Pick<CasePlan, "modelId" | "route" | "agent">[] = hasPrompt
    ? (settings.agents?.map(agentOptionsOf).map((agent) => ({ agent, modelId: agentId(agent) })) ??
      models.map(route).map((each) => ({ route: each, modelId: each.effectiveModel })))
    : [{ modelId: testCase.model }];
  if (new Set(columns.map(({ modelId }) => modelId)).size < columns.length) {
    throw optionsError("The same model is given twice, under two spellings or on two rails: name each once.");
  }
  const count = settings.iterations ?? testCase.iterations;
  return columns.map((column) => ({
    ...parts,
    fill,
    ...triesOf(suite, testCase, count, hasPrompt || judgeState.run),
    hasPrompt,
    ...column,
    isVariant: columns.length > 1,
    judgeState,
    serverOf: (reference) => serverNameOf(suite, reference),
  }));
}
