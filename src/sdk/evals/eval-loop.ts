import { sumCosts } from "../../core/cost.js";
import { messageOf } from "../../core/errors.js";
import { sum } from "../../core/lists.js";
import type { RunIssue } from "../../core/result.js";
import type { Entry } from "../../core/transcript.js";
import {
  ISSUE_OF_FAILURE,
  Issues,
  incompleteRecording,
  type LanePool,
  Slots,
  updateFacts,
} from "../../engine/index.js";
import type { RunStore } from "../../record/record.js";
import { shownTranscript } from "../../record/shown-transcript.js";
import { atOnce } from "../at-once.js";
import type { HostExecutor } from "../runner/executor.js";
import { describeExecutor } from "../runner/host-runner.js";
import { IterationModels } from "../runner/iteration-models.js";
import type { RunModels } from "../runner/run-models.js";
import { redactor, safeText } from "../secrets.js";
import type { Fault } from "../types.js";
import { warnOnce } from "../wording.js";
import type { EvalLane } from "./eval-lanes.js";
import { failureReport } from "./failure-report.js";
import { notStarted, runIteration } from "./iteration.js";
import {
  conclusionOfTests,
  type LoggedIteration,
  planOfTests,
  type RunHead,
  type RunProgress,
  recordOfIteration,
  stateOfTests,
  type TestLog,
} from "./record.js";
import { gapOf, gapsOfIssues, sumTokens, totalsOf } from "./totals.js";
import {
  CONCLUSION,
  type EvalConclusion,
  type EvalRunResult,
  type EvalTestRunOptions,
  type FinishedRun,
  type FinishedTest,
} from "./types.js";

interface LoopParts {
  executor: HostExecutor;
  options: EvalTestRunOptions;
  models: RunModels;
  lanes: LanePool<EvalLane>;
  store: RunStore | undefined;
}

const NEVER = new AbortController().signal;

/** Runs the iterations of each test, and logs them for the run's record. */
export class EvalLoop {
  /** For the iterations of all tests. */
  readonly #places: Slots;
  readonly #start = performance.now();
  #completed = 0;
  /** How many iterations of each test a replay could not grade. */
  readonly #unrecorded = new Map<TestLog, number>();
  /** A callback of the user's has thrown, which ends the run. */
  #thrown?: { error: unknown };
  #stop?: Fault;

  constructor(
    private readonly head: RunHead,
    private readonly tests: readonly TestLog[],
    private readonly parts: LoopParts,
  ) {
    this.#places = new Slots(head.settings.concurrency);
  }

  async run(
    onTest: (test: FinishedTest, at: number) => void,
  ): Promise<Pick<FinishedRun, "tests" | "conclusion">> {
    const { head, tests } = this;
    const { store } = this.parts;
    const noTools = { tools: [], catalog: [] };
    store?.begin(
      planOfTests(head, tests),
      () => noTools,
      () => stateOfTests(head, tests, this.#progress(tests, this.#start)),
    );
    let finished: FinishedTest[];
    let termination: RunProgress["termination"] = "aborted";
    try {
      const together = head.scheduling === "parallel" ? head.settings.concurrency : 1;
      finished = await atOnce([...tests.entries()], together, async ([at, test]) => {
        const done = {
          config: test.config,
          result: await this.#runTest(test).catch((error) => this.#abort(error)),
        };
        onTest(done, at);
        return done;
      });
      termination = this.#stop ? "stopped" : "completed";
    } finally {
      await this.#close();
      store?.end?.(
        stateOfTests(head, tests, { ...this.#progress(tests, this.#start), termination }),
        planOfTests(head, tests),
      );
    }
    const [only, second] = finished;
    return {
      tests: finished,
      conclusion: only && !second ? only.result[CONCLUSION] : this.#conclusionOf(tests, this.#start),
    };
  }

  #abort(error: unknown): never {
    this.#thrown ??= { error };
    throw error;
  }

  async #close(): Promise<void> {
    const { models } = this.parts;
    try {
      await models.inference.close();
    } catch (error) {
      models.warn(messageOf(error));
    }
  }

  #progress(tests: readonly TestLog[], start: number): RunProgress {
    const { executor, models } = this.parts;
    const isScripted = describeExecutor(executor).isMock && !models.wasAsked;
    const kind = isScripted ? "scripted" : models.inference.kind;
    const count = (way: "replayed" | "asked"): number => sum(tests.map(({ replies }) => replies[way]));
    const replies = { replayed: count("replayed"), asked: count("asked") };
    return {
      durationMs: Math.round(performance.now() - start),
      ...(kind === "partlyReplayed" ? updateFacts(replies) : { inference: kind }),
      warnings: [...models.warnings],
      budgetUsd: models.settings.maxCostUsd,
    };
  }

  /** Of these tests as they stand now. */
  #conclusionOf(tests: readonly TestLog[], start: number): EvalConclusion {
    const termination = this.#stop ? "stopped" : "completed";
    return conclusionOfTests(this.head, tests, { ...this.#progress(tests, start), termination });
  }

  async #runTest(test: TestLog): Promise<EvalRunResult> {
    const start = performance.now();
    const { config, scorecard } = test;
    const { options, models } = this.parts;
    const { iterations, minCompletionRate, onProgress, onFailure } = options;
    const issues = new Issues(redactor);
    test.issues = issues.list;
    const numbers = Array.from({ length: iterations }, (_, at) => at + 1);
    const details = await atOnce(numbers, this.head.settings.concurrency, async (number) => {
      const logged = await this.#places.run(() => this.#iterate(test, number, issues));
      this.#log(test, logged);
      this.#completed++;
      onProgress?.(this.#completed, iterations * this.tests.length);
      return logged.detail;
    });
    for (const warning of incompleteRecording(this.#unrecorded.get(test) ?? 0, models.settings))
      models.warn(`${config.name}: ${warning}`);
    // `minCompletionRate` does not excuse the iterations that a stopped run left undone.
    const gap = gapOf(config.name, details, this.#stop ? 1 : minCompletionRate);
    test.hasGaps = gap !== undefined;
    if (gap?.barsPass) {
      const issue: RunIssue = {
        code: "NOT_MEASURED",
        phase: "execution",
        category: "integrity",
        message: gap.message,
      };
      test.issues.push({ ...issue, caseId: config.id });
    }
    const totals = totalsOf(details, gap ? [gap.message] : gapsOfIssues(test.issues));
    const tokens = details.map((each) => each.tokens);
    const conclusion = this.#conclusionOf([test], start);
    const result: EvalRunResult = {
      caseId: config.id,
      name: config.name,
      ...totals,
      results: details.map(({ passed }) => passed),
      iterationDetails: details,
      tokenUsage: { ...sumTokens(tokens), perIteration: tokens },
      latency: { ...totals.latency, perIteration: details.flatMap(({ latencies }) => latencies) },
      evaluationConfig: scorecard.evaluation,
      ...(minCompletionRate !== undefined && { minCompletionRate }),
      [CONCLUSION]: conclusion,
      get report() {
        return conclusion.report();
      },
    };
    if (result.successes < iterations) onFailure?.(failureReport(result));
    return result;
  }

  #countUnrecorded(test: TestLog): void {
    this.#unrecorded.set(test, (this.#unrecorded.get(test) ?? 0) + 1);
  }

  async #iterate(test: TestLog, number: number, issues: Issues): Promise<LoggedIteration> {
    const { lanes } = this.parts;
    const { lane, refused } = await lanes.take(NEVER);
    try {
      if (this.#thrown) throw this.#thrown.error;
      if (lane && !this.#stop) return await lane.run(() => this.#inLane(lane, test, number, issues));
      this.#countUnrecorded(test);
      const fault = this.#stop ?? { cause: "server", message: safeText(refused?.error ?? "") };
      return { number, detail: notStarted(fault), cost: sumCosts([]) };
    } finally {
      if (lane) lanes.give(lane);
    }
  }

  /** The lane is held until the scorers have ended, since they may ask its servers. */
  async #inLane(lane: EvalLane, test: TestLog, number: number, issues: Issues): Promise<LoggedIteration> {
    const { config, scorecard, replies } = test;
    const { executor, options, lanes, models: run } = this.parts;
    const models = new IterationModels(run, config.id, number);
    const { detail, sent } = await runIteration({
      test: config.test,
      scorecard,
      executor,
      options,
      lane,
      layout: lanes.layout,
      models,
    });
    this.#stop ??= models.stop;
    replies.replayed += models.replies.replayed;
    replies.asked += models.replies.asked;
    const where = { caseId: config.id, iterationNumber: number };
    for (const { cause, message } of models.failures) {
      const code = ISSUE_OF_FAILURE[cause];
      if (code) issues.add(code, message, where);
    }
    // What an outage cut short must not replace a good recording. A judge's outage leaves the prompts whole.
    const replaysAlike =
      !models.promptCutShort &&
      (!detail.fault || detail.fault.cause === "blocked" || detail.scores.length > 0);
    if (!replaysAlike || models.judgeCutShort) this.#countUnrecorded(test);
    if (replaysAlike && (options.record || options.update)) {
      await models.save().catch((error: unknown) => {
        issues.add("RECORDING_FAILED", messageOf(error), where);
        warnOnce(messageOf(error));
      });
    }
    return { number, detail, sent, cost: models.cost };
  }

  #log(test: TestLog, logged: LoggedIteration): void {
    test.iterations.push(logged);
    test.cost = sumCosts([test.cost, logged.cost]);
    test.tools.add(logged.sent ?? []);
    const { store } = this.parts;
    if (!store) return;
    const whole = (_key: unknown, entries: readonly Entry[]): Entry[] =>
      shownTranscript(entries, redactor, Number.POSITIVE_INFINITY);
    const iteration = recordOfIteration(test, logged, whole);
    const { transcript: entries, durationMs: elapsedMs } = iteration.result;
    store.add({ ...iteration, attempt: entries && { entries, elapsedMs } });
  }
}
