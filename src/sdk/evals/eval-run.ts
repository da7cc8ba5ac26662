import { sumCosts } from "../../core/cost.js";
import { messageOf, usageError } from "../../core/errors.js";
import { plural } from "../../core/text.js";
import { checkOptions, checkPrices, type LaneLayout, type LanePool, widthOf } from "../../engine/index.js";
import { DEFAULTS, EVAL_OPTIONS, type Settings } from "../../options/settings.js";
import { idOfName } from "../../record/without-file.js";
import { checkShape } from "../check-options.js";
import { resolveMatchOptions } from "../matchers.js";
import type { HostExecutor } from "../runner/executor.js";
import { describeExecutor } from "../runner/host-runner.js";
import { RunModels } from "../runner/run-models.js";
import { Scorecard } from "../scoring/scorecard.js";
import { judgeModelsOf } from "../scoring/scorers.js";
import { learnEnvironment, redactor } from "../secrets.js";
import { storing } from "../store.js";
import type { EvalMatchOptions, MCPJamReportingConfig } from "../types.js";
import { uploadFinished } from "../upload/report.js";
import { warn } from "../wording.js";
import { type EvalLane, openEvalLanes } from "./eval-lanes.js";
import { EvalLoop } from "./eval-loop.js";
import { TEST_TIMEOUT_MS } from "./iteration.js";
import { type RunHead, SeenTools, type TestLog } from "./record.js";
import type { EvalTestRunOptions, FinishedRun, FinishedTest } from "./types.js";

/** A run that took less gets no advice on speed. */
const SLOW_MS = 30_000;

/** An `EvalSuite`, or an `EvalTest` on its own. */
export interface EvalSubject {
  name: string;
  /** What stays the same when it is renamed, if anything does. */
  id?: string;
  tests: readonly FinishedTest["config"][];
  /** Defaults for each test's `matchOptions`. */
  matchOptions?: EvalMatchOptions;
  mcpjam: MCPJamReportingConfig;
  /** Gets each test as it ends. */
  onTest(test: FinishedTest, at: number): void;
  /** Gets the whole run before it is uploaded, which may throw. */
  onEnd?(run: FinishedRun): void;
}

/** Refuses what is malformed, and gives those options that the option table describes. */
export function checkRun(executor: HostExecutor, options: EvalTestRunOptions): Settings {
  if (typeof executor?.run !== "function" || typeof executor.withOptions !== "function")
    throw usageError("run() needs an executor first.", "Pass a HostRunner, or HostRunner.mock(...).");
  checkShape("run", options, "options");
  learnEnvironment();
  return checkOptions(Object.fromEntries(EVAL_OPTIONS.map((name) => [name, options[name]])), "evals");
}

function headOf(
  subject: EvalSubject,
  executor: HostExecutor,
  options: EvalTestRunOptions,
  layout: LaneLayout,
): RunHead {
  const { iterations, minCompletionRate, toolPolicy } = options;
  const concurrency = widthOf(layout);
  const { timeoutMs: iterationTimeoutMs = TEST_TIMEOUT_MS } = options;
  const { route: model, settings } = describeExecutor(executor);
  const name = redactor.text(subject.name);
  return {
    suite: { id: `evals-${subject.id ?? idOfName(name)}`, name },
    startedAt: new Date().toISOString(),
    settings: { ...settings, concurrency, iterationTimeoutMs, setupTimeoutMs: DEFAULTS.setupTimeoutMs },
    // Runners keep their tools by the policy, and the user may change theirs before the next run.
    toolPolicy: structuredClone(toolPolicy),
    scheduling: concurrency > 1 && !options.concurrency ? "parallel" : "concurrency",
    iterations,
    minCompletionRate,
    model,
  };
}

function emptyLog(
  given: FinishedTest["config"],
  { matchOptions }: EvalSubject,
  options: EvalTestRunOptions,
): TestLog {
  const config = { ...given, matchOptions: resolveMatchOptions(matchOptions, given.matchOptions) };
  return {
    config,
    scorecard: new Scorecard(config),
    passThreshold: config.passThreshold ?? options.passThreshold ?? 1,
    iterations: [],
    cost: sumCosts([]),
    replies: { replayed: 0, asked: 0 },
    tools: new SeenTools(),
    issues: [],
    hasGaps: false,
  };
}

/** Runs the tests, and stores the run if that is asked for. */
async function runTests(
  subject: EvalSubject,
  executor: HostExecutor,
  options: EvalTestRunOptions,
  settings: Settings,
  lanes: LanePool<EvalLane>,
): Promise<Pick<FinishedRun, "tests" | "conclusion">> {
  const head = headOf(subject, executor, options, lanes.layout);
  const tests = subject.tests.map((given) => emptyLog(given, subject, options));
  const judges = tests.flatMap(({ config }) => judgeModelsOf(config.scorers));
  checkPrices([head.model?.effectiveModel ?? [], judges].flat(), settings);
  const models = await RunModels.open(settings, head.toolPolicy, head.suite.id);
  models.checkPolicy(describeExecutor(executor).toolNames);
  const finished = await storing({ store: settings.store, file: `<${head.suite.name}>` }, async (store) => {
    const ended = await new EvalLoop(head, tests, { executor, options, models, lanes, store }).run(
      subject.onTest,
    );
    return {
      ended,
      get report() {
        return ended.conclusion.report();
      },
    };
  });
  return finished.ended;
}

function adviseIsolation({ name, tests }: EvalSubject, options: EvalTestRunOptions, elapsedMs: number): void {
  const count = tests.length * options.iterations;
  if (elapsedMs < SLOW_MS || count < 2 || options.isolation || options.concurrency) return;
  warn(
    `${name}: ${count} iterations ran one at a time, in ${Math.round(elapsedMs / 1000)} s. To run them side by side, pass isolation: "independent" if they cannot affect each other, or else give them lanes.`,
  );
}

/** Runs the tests, and stores and uploads the run if that is asked for. */
export async function runEvals(
  subject: EvalSubject,
  executor: HostExecutor,
  options: EvalTestRunOptions,
  settings: Settings,
): Promise<FinishedRun> {
  const { name, mcpjam } = subject;
  const start = performance.now();
  const lanes = await openEvalLanes(describeExecutor(executor).tools, options);
  const ended = await runTests(subject, executor, options, settings, lanes).finally(() =>
    lanes.close().catch((error: unknown) => warn(messageOf(error))),
  );
  for (const message of lanes.unreported) warn(message);
  adviseIsolation(subject, options, performance.now() - start);
  const run = { ...ended, suiteName: name, mcpjam };
  subject.onEnd?.(run);
  // A script that looks only at `failures` would take an outage for a clean run.
  const faults = run.tests.flatMap(({ result }) =>
    result.iterationDetails.flatMap(({ fault }) => fault ?? []),
  );
  if (faults[0])
    warn(`${name}: ${plural(faults.length, "iteration")} could not be measured. ${faults[0].message}`);
  // A hub would take replayed results for a measurement of the model.
  if (!settings.replay) await uploadFinished(run);
  return run;
}
