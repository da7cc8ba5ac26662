import { beforeAll, describe, it } from "vitest";
import { usageError } from "../core/errors.js";
import type { RunEvidence } from "../core/evidence.js";
import { readTextNow } from "../core/files.js";
import type { GatePolicy } from "../core/gates.js";
import type { LocalRunReport } from "../core/result.js";
import { selectCases } from "../engine/index.js";
import type { RunSuiteFileOptions } from "../options/settings.js";
import { caseOutcomeOf, failedAsKnown, verdictOutcome } from "../report/outcomes.js";
import { rerunOf } from "../report/rerun-command.js";
import { failureBlocks } from "../report/terminal/failures.js";
import { formatLocalEvalRunSummary } from "../report/terminal/summary.js";
import { filteredIds } from "../suite/case-filter.js";
import { readSuite } from "../suite/read.js";
import { checkShape } from "./check-options.js";
import type { EvalSuite } from "./evals/eval-suite.js";
import type { EvalTest } from "./evals/eval-test.js";
import { failureReport } from "./evals/failure-report.js";
import { assertGate, gateInputFromRunResult, gateInputFromSuiteResult } from "./evals/gates.js";
import { notMeasuredError } from "./evals/metrics.js";
import type { EvalRunResult, EvalTestRunOptions } from "./evals/types.js";
import type { HostExecutor } from "./runner/executor.js";

const HOOK_TIMEOUT_MS = 1_800_000;
export const GATE_TEST_TITLE = "eval gate";

export interface EvalVitestOptions {
  /** Give this or `factory`. */
  executor?: HostExecutor;
  /** Called when the tests run, so that merely listing them connects to nothing. */
  factory?: () => HostExecutor | Promise<HostExecutor>;
  /** The options of `run()`. With `replay` it needs no key. */
  run: EvalTestRunOptions;
  /** Adds a test that holds the run against this policy. */
  gate?: GatePolicy;
  /** Bounds the whole run. Default 1800000. */
  hookTimeoutMs?: number;
}

export interface EvalSuitePlan {
  cases: { title: string; testName: string; caseId: string; scenarioId?: string }[];
  gateTestTitle?: string;
}

/** `servers` defaults to the bindings that `mcp-verdict test` finds, and `inference` to the environment's keys. */
export interface SuiteFileVitestOptions extends Partial<RunSuiteFileOptions> {
  /** Bounds the whole run. Default 1800000. */
  hookTimeoutMs?: number;
}

function casePlan(test: EvalTest): EvalSuitePlan["cases"][number] {
  const { name: testName, id: caseId, externalCaseId: scenarioId } = test.getConfig();
  const suffix = scenarioId ? ` [${scenarioId}]` : "";
  const title = testName.endsWith(suffix) ? testName : testName + suffix;
  return { title, testName, caseId, ...(scenarioId && { scenarioId }) };
}

function testsOf(suite: EvalSuite): EvalTest[] {
  if (typeof suite?.getAll !== "function")
    throw usageError("That is no EvalSuite.", "Use testEval for one test.");
  return suite.getAll();
}

/** The tests that `describeEvalSuite` would register. */
export function planEvalSuite(
  suite: EvalSuite,
  { gate }: Pick<EvalVitestOptions, "gate"> = {},
): EvalSuitePlan {
  return { cases: testsOf(suite).map(casePlan), ...(gate && { gateTestTitle: GATE_TEST_TITLE }) };
}

/** Runs `work` once, before the tests. What is returned gives its result to them. */
function runBeforeTests<T>(work: () => Promise<T>, timeoutMs = HOOK_TIMEOUT_MS): () => T {
  let done: { result: T } | undefined;
  beforeAll(async () => {
    done = { result: await work() };
  }, timeoutMs);
  return () => {
    if (!done) throw notMeasuredError(["The run did not finish."]);
    return done.result;
  };
}

function assertPassed(run: EvalRunResult | undefined): void {
  if (!run) throw notMeasuredError(["The test was not part of the run."]);
  const { verdict } = gateInputFromRunResult(run);
  if (verdict === "passed") return;
  throw verdict === "failed" ? new Error(failureReport(run)) : notMeasuredError(run.gaps);
}

function describeRun<T>(
  name: string,
  tests: readonly EvalTest[],
  options: EvalVitestOptions,
  subject: { run(executor: HostExecutor, options: EvalTestRunOptions): Promise<T> },
  read: { run(result: T, testName: string): EvalRunResult | undefined; evidence(result: T): RunEvidence },
): void {
  checkShape("vitest", options, "options");
  const { executor, factory, gate } = options;
  const source = executor ? !factory && (() => executor) : factory;
  if (!source) throw usageError(`"${name}" needs an executor or a factory.`, "Give exactly one of them.");
  if (gate) checkShape("policy", gate, "gate");
  describe(name, () => {
    const result = runBeforeTests(
      async () => subject.run(await source(), options.run),
      options.hookTimeoutMs,
    );
    for (const { title, testName } of tests.map(casePlan))
      it(title, () => assertPassed(read.run(result(), testName)));
    if (gate) it(GATE_TEST_TITLE, () => void assertGate(read.evidence(result()), gate));
  });
}

/** Runs the suite once, and registers a test for each of its own. Its `passThreshold` decides each. */
export function describeEvalSuite(name: string, suite: EvalSuite, options: EvalVitestOptions): void {
  describeRun(name, testsOf(suite), options, suite, {
    run: (result, testName) => result.tests.get(testName),
    evidence: gateInputFromSuiteResult,
  });
}

/** As `describeEvalSuite`, for one test. */
export function testEval(test: EvalTest, options: EvalVitestOptions): void {
  describeRun(casePlan(test).title, [test], options, test, {
    run: (result) => result,
    evidence: gateInputFromRunResult,
  });
}

/** A case counts as passed only in a run that reached a verdict. */
function assertCase(report: LocalRunReport, caseId: string, skip: () => never): void {
  const cases = report.metadata.cases.filter((row) => row.caseId === caseId);
  const standings = cases.map(caseOutcomeOf);
  if (standings.includes("failed")) {
    // A known failure fails no run, nor does a case whose pool has met its rate.
    if (report.verdict === "passed" || cases.some(failedAsKnown)) skip();
    const own = { ...report, metadata: { ...report.metadata, cases } };
    const blocks = failureBlocks(
      own,
      (text) => text,
      (_file, _id, rowFlag) => rerunOf(report, caseId, undefined, rowFlag),
    );
    throw new Error(blocks.flat().join("\n"));
  }
  if (cases.length === 0 || [...standings, verdictOutcome(report.verdict)].includes("unmeasured"))
    throw notMeasuredError([`\n\n${formatLocalEvalRunSummary(report)}`]);
}

/** A pooled rate can fail a run in which every case met its own threshold. */
function assertRun(report: LocalRunReport): void {
  if (report.verdict === "passed") return;
  const summary = formatLocalEvalRunSummary(report);
  throw report.verdict === "failed" ? new Error(summary) : notMeasuredError([`\n\n${summary}`]);
}

/**
 * Runs a suite file once, and registers a test for each case, and "pass rate" under `minPassRate`. The file's
 * thresholds decide them. None passes unless the run reached a verdict, and a known failure is skipped.
 */
export function describeSuiteFile(
  path: string,
  { hookTimeoutMs, ...options }: SuiteFileVitestOptions = {},
): void {
  const file = readSuite(readTextNow(path, `the suite file ${path}`), path);
  const { cases, skipped } = selectCases(file.suite, filteredIds([file.suite], options)[0]);
  const { name, id } = file.suite.suite;
  describe(name ?? id, () => {
    const run = async (): Promise<LocalRunReport> =>
      (await import("./run-here.js")).runHere(file, { file: path, ...options });
    const report = runBeforeTests(run, hookTimeoutMs);
    for (const each of cases) it(each.title, ({ skip }) => assertCase(report(), each.id, skip));
    if (file.suite.defaults.minPassRate !== undefined) it("pass rate", () => assertRun(report()));
    for (const { caseId, reason } of skipped) if (reason === "disabled") it.skip(caseId);
  });
}
