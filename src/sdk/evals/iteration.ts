import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/errors.js";
import { isObject } from "../../core/json.js";
import { sum } from "../../core/lists.js";
import type { LaneLayout } from "../../engine/index.js";
import { costOf } from "../../models/cost/prices.js";
import { TURN } from "../conversation/prompt-facts.js";
import type { PromptResult } from "../conversation/prompt-result.js";
import { joinTurns, modelOfPrompt, tokensOf, turnOf } from "../conversation/turn.js";
import { type CheckedOptions, FORBIDS } from "../runner/case-rules.js";
import type { HostExecutor } from "../runner/executor.js";
import { describeExecutor, HostRunner } from "../runner/host-runner.js";
import type { IterationModels } from "../runner/iteration-models.js";
import { anyOf, Scope } from "../scope.js";
import type { IterationScores, Scorecard, TestEnd } from "../scoring/scorecard.js";
import { safeText } from "../secrets.js";
import type { Fault } from "../types.js";
import type { EvalLane } from "./eval-lanes.js";
import { sumTokens } from "./totals.js";
import type { EvalIterationResult, EvalTestConfig, EvalTestRunOptions } from "./types.js";

export const TEST_TIMEOUT_MS = 30_000;
const FIRST_RETRY_MS = 100;

export interface IterationInput {
  test: EvalTestConfig["test"];
  scorecard: Scorecard;
  executor: HostExecutor;
  options: EvalTestRunOptions;
  lane: EvalLane;
  layout: LaneLayout;
  models: IterationModels;
}

/** What a test sent through its executor. */
interface Sent {
  prompts: PromptResult[];
  /** Those up to the first fault. What the test did after that is the fault's doing. */
  sound: PromptResult[];
}

/** Prices a prompt that no `HostRunner` answered, and stops a run whose options it has escaped. */
function noteForeign(executor: HostExecutor, result: PromptResult, scope: Scope): void {
  const { models } = scope;
  const model = modelOfPrompt(result)?.effectiveModel;
  const { inputTokens, outputTokens: output, totalTokens } = result.getUsage();
  const usage = { input: Math.max(inputTokens, totalTokens - output), output, cacheRead: 0, cacheWrite: 0 };
  const price = model ? models.run.priceOf(model) : undefined;
  models.add(costOf([usage.input + output > 0 ? { usage } : {}], price));
  const escaped = models.run.runnerOptions;
  if (escaped.length === 0 || describeExecutor(executor).isMock) return;
  const message = `The executor answered a prompt without a HostRunner, so ${escaped.join(" and ")} did not apply to it. Send its prompts through one, or leave that out.`;
  models.stop = { cause: "setup", message };
  scope.note(models.stop);
}

/** The executor, with every result of it and of its clones noted, whatever the test does to their histories. */
function watched(executor: HostExecutor, scope: Scope, sent: Sent): HostExecutor {
  const forbids: CheckedOptions[typeof FORBIDS] = (attempt, entries, tools) =>
    scope.owner.rules?.forbids(attempt, [...joinTurns(sent.prompts).entries, ...entries], tools) === true;
  const own: Pick<HostExecutor, "run" | "withOptions"> = {
    async run(message, options) {
      const told: CheckedOptions = { ...options, [FORBIDS]: forbids };
      // A `HostRunner` takes the signal from `Scope.current`. Any other executor must be handed it.
      if (!(executor instanceof HostRunner)) told.abortSignal = anyOf(options?.abortSignal, scope.signal);
      const soundAtStart = !scope.fault;
      const known = scope.prompts.size;
      const result = await executor.run(message, told);
      if (scope.prompts.size === known && !result[TURN]) noteForeign(executor, result, scope);
      sent.prompts.push(result);
      if (soundAtStart && !scope.interference) sent.sound.push(result);
      scope.prompts.add(result);
      const fault = result.hasError() && turnOf(result).fault;
      if (fault) scope.note(fault);
      return result;
    },
    withOptions: (options) => watched(executor.withOptions(options), scope, sent),
  };
  return new Proxy(executor, {
    get(target, key) {
      const member: unknown = Reflect.get(key === "run" || key === "withOptions" ? own : target, key);
      return typeof member === "function" ? member.bind(target) : member;
    },
  });
}

function endingOf({ value, thrown }: { value?: unknown; thrown?: { error: unknown } }): TestEnd {
  if (thrown) return { passed: false, threw: true, reason: messageOf(thrown.error) };
  // Any object is truthy, also what a matcher or a predicate gives when it fails.
  if ([value].flat().some((each) => isObject(each) && each.passed === false))
    return { passed: false, threw: false, reason: "The test returned a result that has not passed." };
  if (value) return { passed: true, threw: false };
  const hint = value === undefined ? " It must return true to pass." : "";
  return { passed: false, threw: false, reason: `The test returned ${value === "" ? '""' : value}.${hint}` };
}

export function notStarted(fault: Fault): EvalIterationResult {
  const nothing = {
    latencies: [],
    durationMs: 0,
    tokens: sumTokens([]),
    retryCount: 0,
    prompts: [],
    scores: [],
  };
  return { outcome: "unmeasured", passed: false, fault, error: fault.message, ...nothing };
}

/** One iteration: the user's function, as often as it may be tried, and then the grading of its last attempt. */
export async function runIteration(
  input: IterationInput,
  retried: readonly EvalIterationResult["tokens"][] = [],
): Promise<{ detail: EvalIterationResult; sent: PromptResult[] }> {
  const { test, scorecard, executor, options, lane, layout, models } = input;
  const { timeoutMs = TEST_TIMEOUT_MS, retries = 0 } = options;
  const retryCount = retried.length;
  const unready = await lane.prepare(layout);
  if (unready) {
    const detail = notStarted({ cause: "server", message: safeText(unready) });
    return { detail: { ...detail, tokens: sumTokens(retried), retryCount }, sent: [] };
  }
  const scope = new Scope(timeoutMs, models, { state: lane.state, rules: scorecard.rules });
  const noted: Sent = { prompts: [], sound: [] };
  const clone = watched(executor.withOptions({}), scope, noted);
  const start = performance.now();
  const ending = endingOf(await scope.run(() => test(clone, lane.place?.values)));
  const elapsedMs = Math.round(performance.now() - start);
  const { fault, interference } = scope;
  const [prompts, sent] = [[...noted.prompts], [...scope.prompts]];
  const settled = fault || interference ? scorecard.settledFailure(noted.sound) : undefined;
  // Another attempt would miss the recording, or the budget, again.
  const isFinal = settled || models.stop || fault?.cause === "replay";
  if (!isFinal && retryCount < retries && (ending.threw || scope.timedOut || fault?.cause === "timeout")) {
    await sleep(FIRST_RETRY_MS * 2 ** retryCount);
    models.retry();
    return runIteration(input, [...retried, tokensOf(sent)]);
  }

  let grades: IterationScores =
    settled ??
    (fault
      ? { outcome: "unmeasured", fault, scores: [] }
      : await scorecard.grade(prompts, ending, options, models));
  if (interference && !settled && grades.outcome === "failed")
    grades = { outcome: "unmeasured", fault: { cause: "server", message: interference }, scores: [] };
  const error =
    (grades.fault ?? fault)?.message ?? (ending.threw ? safeText(ending.reason ?? "") : undefined);
  const detail = {
    ...grades,
    passed: grades.outcome === "passed",
    ...(error !== undefined && { error }),
    latencies: sent.map((each) => each.getLatency()),
    durationMs: sent.length > 0 ? sum(sent.map((each) => each.e2eLatencyMs())) : elapsedMs,
    tokens: sumTokens([...retried, tokensOf(sent)]),
    retryCount,
    prompts,
  };
  return { detail, sent };
}
