import type { SourceFrame } from "../../core/case-result.js";
import { sha256 } from "../../core/hash.js";
import { canonicalJson } from "../../core/json.js";
import type { Redactor } from "../../core/redact.js";
import type { Execution } from "../../core/result.js";
import { rowTryOf } from "../../core/rows.js";
import type { RunFacts } from "../../core/run-facts.js";
import type { Score } from "../../core/scores.js";
import { cut } from "../../core/text.js";
import { VERSION } from "../../core/version.js";
import { simpleAssertionsIn } from "../../grading/assertions.js";
import { readsContent } from "../../grading/scorers.js";
import type { CaseScript, IterationKey, PlannedCase, RecordedPlan } from "../../record/record.js";
import { checkHashes } from "../../record/rescore.js";
import { conversationKeysOf } from "../../suite/keys/conversation.js";
import { allStateSteps, stateMeaning } from "../../suite/state-steps.js";
import { behaviourOf } from "../../suite/steps/step.js";
import type { SuiteDefaults } from "../../suite/types.js";
import { namesIn } from "../../suite/values.js";
import { type LaneLayout, layoutOf, widthOf } from "../lanes/layout.js";
import { variantFactsOf, wordingHash } from "../variants/facts.js";
import { type CasePlan, columnIdOf } from "./case-plan.js";
import { importEvidence } from "./imports.js";
import { fixtureOf } from "./isolation.js";
import type { Plan } from "./plan.js";
import { rowFacts, scriptOfRows } from "./recorded-rows.js";
import { casePlanOf, rowCountOf } from "./row-plan.js";

/** A JSON suite may be one line. Far more is read than shown, so that a secret is whole when it is redacted. */
const LINE_CHARS = { read: 20_000, shown: 1000 };

/** The sha256 of what a case asks and what passes it. Its names, its model and its iteration count are left out. */
function definitionHash(defaults: SuiteDefaults, { testCase, judge, stateSteps, scorers }: CasePlan): string {
  const { assertions, isNegativeTest, passThreshold, inputAnswers } = testCase;
  const code = scorers.scorers.flatMap((scorer) => ("code" in scorer && scorer.code) || []);
  return sha256(
    canonicalJson({
      steps: testCase.steps.map((step) => ({ ...step, id: undefined })),
      assertions,
      code: code.length > 0 ? code : undefined,
      isNegativeTest,
      passThreshold,
      inputAnswers,
      stateSteps: stateMeaning(stateSteps, "whole"),
      fixture: fixtureOf(defaults),
      conversation: conversationKeysOf(testCase, defaults),
      mustAsk: testCase.mustAsk || undefined,
      systemPrompt: testCase.systemPrompt ?? defaults.systemPrompt,
      temperature: defaults.temperature,
      reasoningEffort: defaults.reasoningEffort,
      // An advisory judge decides nothing, and one that the file does not name follows the run's model.
      judge:
        judge?.settings.role === "gating"
          ? { ...judge.settings, model: defaults.judge?.model, pointer: undefined }
          : undefined,
    }),
  );
}

export function keyOf({ plan, iterationNumber }: { plan: CasePlan; iterationNumber: number }): IterationKey {
  const row = rowTryOf(casePlanOf(plan).testCase.rows, iterationNumber);
  return {
    caseId: plan.testCase.id,
    variant: columnIdOf(plan),
    number: iterationNumber,
    ...(row && { row }),
  };
}

/** Gives the suite's lines behind some scores, redacted. `undefined` if they point at none. */
export function frameFinder(
  plan: Plan,
  redactor: Redactor,
): (scores: readonly Score[]) => Record<string, SourceFrame> | undefined {
  const known = new Map<string, SourceFrame | undefined>();
  const shown = (line: string): string =>
    cut(redactor.text(line.slice(0, LINE_CHARS.read)), LINE_CHARS.shown);
  const find = (pointer: string): SourceFrame | undefined => {
    if (!known.has(pointer)) {
      const frame = plan.frame(pointer);
      known.set(pointer, frame && { ...frame, lines: frame.lines.map(shown) });
    }
    return known.get(pointer);
  };
  return (scores) => {
    const found = scores.flatMap(({ pointer }) => {
      const frame = pointer === undefined ? undefined : find(pointer);
      return frame ? [[pointer, frame] as const] : [];
    });
    return found.length > 0 ? Object.fromEntries(found) : undefined;
  };
}

/** A check's `save` decides what is sent where a later step uses its value. A command gets them all. */
function savesUsedIn(
  script: unknown,
  { scorers, stateSteps }: Pick<CasePlan, "scorers" | "stateSteps">,
): unknown[] {
  const saves = scorers.scorers
    .flatMap((scorer) => (scorer.kind === "assertion" ? simpleAssertionsIn(scorer.assertion) : []))
    .flatMap((assertion) => (assertion.type === "calls" ? assertion.calls : []))
    .flatMap(({ tool, save = {} }) => Object.entries(save).map(([name, source]) => ({ tool, name, source })));
  if (saves.length === 0 || allStateSteps(stateSteps).some(({ run }) => run !== undefined)) return saves;
  const used = new Set(namesIn(script).map(({ name }) => name));
  return saves.filter(({ name }) => used.has(name));
}

function scriptOf(
  { suite, settings }: Plan,
  { testCase, scorers, modelId, stateSteps, wording }: CasePlan,
): CaseScript {
  const { steps, inputAnswers, allow } = testCase;
  const { temperature, toolPolicy } = suite.defaults;
  const { systemPrompt = suite.defaults.systemPrompt, maxSteps = settings.maxSteps } = testCase;
  const conversation = conversationKeysOf(testCase, suite.defaults);
  const performed = steps.flatMap((step, at) => (behaviourOf(step).action(step) ? at : []));
  const script: unknown[] = [
    // How many questions a step expects is a check.
    performed.map((at) => ({ ...steps[at], id: undefined, expectedQuestions: undefined })),
    {
      inputAnswers,
      allow,
      conversation,
      toolPolicy,
      fixture: fixtureOf(suite.defaults),
      servers: suite.target.isImplied ? undefined : suite.target.servers,
      host: settings.hostTemplateId,
    },
    scorers.hasPrompt && {
      modelId,
      systemPrompt,
      temperature,
      reasoningEffort: settings.reasoningEffort ?? suite.defaults.reasoningEffort,
      maxSteps,
      wording: wording && wordingHash(wording),
    },
    scorers.needsWidgets,
    ...(stateSteps ? [stateMeaning(stateSteps, "actions")] : []),
  ];
  const saves = savesUsedIn(script, { scorers, stateSteps });
  if (saves.length > 0) script.push(saves);
  return { hash: sha256(canonicalJson(script)), performed, checks: checkHashes(scorers, performed) };
}

function plannedCase(run: Plan, plan: CasePlan, redactor: Redactor, startedAt: string): PlannedCase {
  const { suite, settings } = run;
  const { testCase, route, modelId, scorers } = plan;
  const { intent, kind, knownFailure } = testCase;
  const approvals = (settings.importApprovals ?? []).map((each) => ({
    ...each,
    reason: redactor.text(each.reason),
  }));
  const imported = importEvidence(testCase, approvals, startedAt);
  const { provider: declaredProvider } = suite.defaults;
  const facts: PlannedCase["facts"] = {
    caseId: testCase.id,
    title: redactor.text(testCase.title),
    ...(intent && { intent: redactor.text(intent) }),
    ...(kind && { kind }),
    isNegativeTest: testCase.isNegativeTest,
    ...(plan.isVariant && { executionVariant: { model: modelId } }),
    declaredModel: route?.declaredModel ?? testCase.model,
    ...(declaredProvider && { declaredProvider }),
    effectiveModel: modelId,
    rail: plan.agent ? "agent" : (route?.rail ?? "none"),
    provider: plan.agent?.name ?? route?.provider ?? "none",
    configuredIterations: plan.iterations * rowCountOf(plan),
    passThreshold: testCase.passThreshold,
    ...(suite.defaults.minPassRate !== undefined && { pooled: true }),
    ...(plan.auto && { auto: plan.auto }),
    ...(knownFailure && { knownFailure: knownFailure === true || redactor.text(knownFailure) }),
    ...rowFacts(plan, (each) => definitionHash(suite.defaults, each), settings.file, redactor),
    evaluationConfigHash: scorers.hash,
    scorerIds: scorers.ids,
    judge: plan.judgeState,
    ...(imported && { import: imported }),
  };
  const { namedTools, expectedTools } = scorers;
  let script: CaseScript | undefined;
  return {
    ...{ variant: columnIdOf(plan), facts, namedTools, expectedTools },
    readsContent: readsContent(scorers),
    ...(plan.forbiddenWriteFails && { forbiddenWriteFails: true }),
    // Only a run that is stored needs it.
    get script() {
      script ??= scriptOfRows(plan, (each) => scriptOf(run, each));
      return script;
    },
  };
}

function executionFacts(
  { settings, host, suite }: Plan,
  servers: Execution["servers"],
  layout: LaneLayout,
): Execution {
  const { hosts = [], environment } = suite.target;
  const { systemPrompt, temperature = host?.temperature ?? null } = suite.defaults;
  const {
    iterationTimeoutMs,
    maxSteps,
    setupTimeoutMs,
    reasoningEffort = suite.defaults.reasoningEffort,
  } = settings;
  return {
    mode: "local",
    engine: settings.agents ? "agent" : "emulated",
    host: {
      templateId: host?.id ?? null,
      ...(host?.clientInfo && { clientInfo: host.clientInfo }),
      ...(host?.protocolVersions && { supportedProtocolVersions: [...host.protocolVersions] }),
    },
    sdkVersion: VERSION,
    evaluatorVersion: "predicates-v1",
    declaredHosts: hosts.map((declared) => ({ ...declared, executed: false })),
    declaredEnvironment: environment === undefined ? null : { name: environment, resolved: false },
    servers,
    settings: {
      concurrency: widthOf(layout),
      iterationTimeoutMs,
      maxSteps,
      setupTimeoutMs,
      systemPrompt: systemPrompt === undefined ? "default" : "authored",
      temperature: settings.agents ? null : temperature,
      ...(reasoningEffort && !settings.agents && { reasoningEffort }),
    },
  };
}

/** Replies that are replayed or scripted come at once, so there is no waiting to overlap. */
export function schedulingOf(
  { settings }: Plan,
  inference: RunFacts["inference"],
  { atOnce }: LaneLayout,
): RecordedPlan["scheduling"] {
  if (atOnce && !settings.concurrency) return "parallel";
  // An agent's conversation cannot be run ahead of its turn.
  const waits = !settings.agents && (inference === "live" || inference === "partlyReplayed");
  return settings.concurrency || !waits ? "concurrency" : "ordered";
}

export interface SetUpFacts {
  startedAt: string;
  servers: Execution["servers"];
  inference: RunFacts["inference"];
  /** By default, what the settings alone give. */
  layout?: LaneLayout;
}

/** A plan as a run's record holds it. */
export function recordedPlan(
  plan: Plan,
  {
    startedAt,
    servers,
    inference,
    layout = layoutOf(plan.settings, plan.suite.defaults.isolation),
  }: SetUpFacts,
  redactor: Redactor,
): RecordedPlan {
  const { suite, settings, skipped, sourceHash } = plan;
  const { validity, toolPolicy } = suite.defaults;
  return {
    startedAt,
    file: settings.file,
    flags: Object.fromEntries(
      Object.entries(plan.flags).map(([flag, values]) => [
        flag,
        values?.every((each) => redactor.text(each) === each) ? values : null,
      ]),
    ),
    ...(settings.allowCode && { allowCode: true }),
    suite: {
      id: suite.suite.id,
      name: redactor.text(suite.suite.name),
      schemaVersion: suite.schemaVersion,
      sourceHash,
    },
    reportingMode: suite.reportingMode,
    validity,
    minPassRate: suite.defaults.minPassRate,
    toolPolicy,
    selection: { requested: settings.caseIds ?? null, skipped },
    execution: executionFacts(plan, servers, layout),
    scheduling: schedulingOf(plan, inference, layout),
    partial: plan.partial,
    ...(plan.variants.length > 0 && { variants: plan.variants.map(variantFactsOf) }),
    cases: plan.cases.map((each) => plannedCase(plan, each, redactor, startedAt)),
  };
}
