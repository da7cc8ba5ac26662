import { usageError } from "../../core/errors.js";
import type { Outcome } from "../../report/outcomes.js";
import type { PromptResult } from "../conversation/prompt-result.js";
import type { EvalRunResult } from "../evals/types.js";
import type { ResultOverrides } from "../types.js";
import { resultOfTurns, type Uploadable } from "./prompt-results.js";
import { excuse } from "./report.js";
import { resultsOfRun, safeResult } from "./results.js";
import { beginUpload, finishUpload, notUploaded, outcomeOfResult } from "./run.js";
import type {
  CreateEvalRunReporterInput,
  EvalRunReporter,
  ReportEvalResultsOutput,
  RunToEvalResultsOptions,
  SuiteRunToEvalResultsOptions,
} from "./types.js";

/** Collects results over time into one run. A hub that fails makes it throw only if `strict` is set. */
export function createEvalRunReporter(input: CreateEvalRunReporterInput): EvalRunReporter {
  const upload = beginUpload(input);
  const outcomes: Outcome[] = [];
  const usual = { failOnToolError: input.failOnToolError };
  let expected = input.expectedIterations;
  /** After a failure the results are kept, and only `finalize` tries again. */
  let paused = input.enabled === false;
  let finalized: Promise<ReportEvalResultsOutput> | undefined;

  function add(results: readonly Uploadable[]): void {
    if (finalized) throw usageError("The reporter is finalized.", "Create another for the next run.");
    for (const result of results) {
      upload.add(safeResult(result));
      outcomes.push(outcomeOfResult(result));
    }
  }

  async function flush(): Promise<void> {
    if (paused || upload.waiting === 0) return;
    await upload.flush().catch((error: unknown) => {
      if (input.strict) throw error;
      paused = true;
    });
  }

  async function record(results: readonly Uploadable[]): Promise<void> {
    add(results);
    if (upload.full) await flush();
  }

  async function finalize(): Promise<ReportEvalResultsOutput> {
    const sent = async (): Promise<ReportEvalResultsOutput | null> => {
      if (input.enabled === false) return null;
      if (outcomes.length === 0 && !expected)
        throw usageError("There are no results to report.", "Add at least one.");
      return finishUpload(upload, expected);
    };
    const output = await sent().catch((error: unknown) => {
      // With `strict` the error is thrown, and the caller may call `finalize` again.
      if (input.strict) finalized = undefined;
      return excuse(error, input);
    });
    return output ?? notUploaded(outcomes);
  }

  const ofPrompts = (prompts: PromptResult[], overrides?: ResultOverrides): Uploadable[] => {
    if (prompts.length === 0) throw usageError("There is no prompt to report.", "Give at least one.");
    return [resultOfTurns(prompts, { ...usual, ...overrides })];
  };
  const ofRun = (run: EvalRunResult, options?: RunToEvalResultsOptions): Uploadable[] =>
    resultsOfRun(run, { ...usual, ...options });
  const ofSuite = (
    tests: Map<string, EvalRunResult>,
    { casePrefix, expectedToolCallsByTest = {}, ...options }: SuiteRunToEvalResultsOptions = {},
  ): Uploadable[] =>
    [...tests].flatMap(([name, run]) =>
      ofRun(run, {
        ...options,
        casePrefix: casePrefix && `${casePrefix}-${name}`,
        expectedToolCalls: Object.hasOwn(expectedToolCallsByTest, name)
          ? expectedToolCallsByTest[name]
          : undefined,
      }),
    );

  add(input.results ?? []);
  return {
    add: (result) => add([result]),
    record: (result) => record([result]),
    addFromPrompt: (prompt, overrides) => add(ofPrompts([prompt], overrides)),
    recordFromPrompt: async (prompt, overrides) => record(ofPrompts([prompt], overrides)),
    addFromPrompts: (prompts, overrides) => add(ofPrompts(prompts, overrides)),
    recordFromPrompts: async (prompts, overrides) => record(ofPrompts(prompts, overrides)),
    addFromRun: (run, options) => add(ofRun(run, options)),
    recordFromRun: async (run, options) => record(ofRun(run, options)),
    addFromSuiteRun: (tests, options) => add(ofSuite(tests, options)),
    recordFromSuiteRun: async (tests, options) => record(ofSuite(tests, options)),
    flush,
    finalize: () => (finalized ??= finalize()),
    getAddedCount: () => outcomes.length,
    getBufferedCount: () => upload.waiting,
    setExpectedIterations(count) {
      expected = count;
    },
  };
}
