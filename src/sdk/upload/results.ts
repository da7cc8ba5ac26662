import { isObject } from "../../core/json.js";
import type { EvalRunResult } from "../evals/types.js";
import { redactor } from "../secrets.js";
import type { ResultOverrides } from "../types.js";
import { resultOfPrompts, type Uploadable } from "./prompt-results.js";
import type { RunToEvalResultsOptions } from "./types.js";

/** One result for each iteration, all under the test's own case. */
export function resultsOfRun(
  { name, caseId, iterationDetails, evaluationConfig, gaps, minCompletionRate }: EvalRunResult,
  { casePrefix, promptSelector, ...overrides }: RunToEvalResultsOptions & ResultOverrides = {},
): Uploadable[] {
  // An iteration that broke before its first prompt still belongs to its test's model.
  const sample = iterationDetails.flatMap(({ prompts }) => prompts).find((prompt) => prompt.getModel());
  const definitions = evaluationConfig.definitions.map(({ scorerId, role, onError, onSkipped }) => ({
    scorerId,
    role,
    onError,
    onSkipped,
  }));
  // Lost iterations are excused only if the test met its `minCompletionRate`.
  const excused = minCompletionRate === undefined ? undefined : gaps.length === 0;
  return iterationDetails.map(({ prompts, passed, error, fault, scores, durationMs, tokens }) => {
    const own = prompts.find((prompt) => prompt.getModel()) ?? sample;
    return resultOfPrompts(prompts, {
      caseTitle: casePrefix ?? name,
      // One test may be reported under several titles, such as one for each prompt that it was tried with.
      caseId: casePrefix === undefined ? caseId : undefined,
      query: prompts.at(promptSelector === "last" ? -1 : 0)?.prompt,
      durationMs,
      tokens,
      ...overrides,
      provider: overrides.provider ?? own?.getProvider(),
      model: overrides.model ?? own?.getModel(),
      passed,
      error,
      metadata: {
        scores,
        evaluationConfig: { hash: evaluationConfig.hash, definitions },
        ...(fault && { unmeasured: fault.cause, excused }),
      },
    });
  });
}

/** What the hub does not keep is not sent, and the rest is redacted. */
export function safeResult(result: Uploadable): Uploadable {
  const { tokens, durationMs, widgetSnapshots: _widgets, advancedConfig: _config, ...rest } = result;
  const { unmeasured, excused, scores, evaluationConfig } = rest.metadata ?? {};
  const metadata = { unmeasured, excused, scores, evaluationConfig };
  const trace = isObject(rest.trace) ? { ...rest.trace, raw: undefined, prompts: undefined } : rest.trace;
  return { ...redactor.value({ ...rest, metadata, trace }), tokens, durationMs };
}
