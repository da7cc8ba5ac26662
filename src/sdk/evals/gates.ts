import { usageError } from "../../core/errors.js";
import type { RunEvidence } from "../../core/evidence.js";
import type { GatePolicy, GateReport } from "../../core/gates.js";
import { sum } from "../../core/lists.js";
import { printableLine } from "../../core/terminal.js";
import { applyGates } from "../../verdict/gates.js";
import { isLost } from "../../verdict/threshold-gates.js";
import { checkShape } from "../check-options.js";
import { measuredOf } from "./totals.js";
import { CONCLUSION, type EvalIterationResult, type EvalRunResult, type EvalSuiteResult } from "./types.js";

const STATUS_WORDS = {
  passed: "passed",
  failed: "FAILED",
  non_gateable: "NOT MEASURED",
  usage_error: "INVALID",
  waived: "waived",
};

function lacksTokens({ prompts, latencies, tokens }: EvalIterationResult): boolean {
  return (latencies.length > 0 && tokens.total === 0) || prompts.some((prompt) => prompt.totalTokens() === 0);
}

/** The record's evidence, but with tokens that leave out a judge's. */
function gateInput(
  { [CONCLUSION]: conclusion }: EvalRunResult | EvalSuiteResult,
  runs: readonly EvalRunResult[],
): RunEvidence {
  const counted = !runs.some((run) => measuredOf(run.iterationDetails).some(lacksTokens));
  return {
    ...conclusion.evidence(),
    totalTokens: counted ? sum(runs.map(({ tokenUsage }) => tokenUsage.total)) : null,
  };
}

/** What `evaluateGates` and `assertGate` take, from `EvalTest.run`. */
export function gateInputFromRunResult(result: EvalRunResult): RunEvidence {
  return gateInput(result, [result]);
}

/** The same from `EvalSuite.run`. */
export function gateInputFromSuiteResult(result: EvalSuiteResult): RunEvidence {
  return gateInput(result, [...result.tests.values()]);
}

/** A minimum pass rate takes the place of the tests' thresholds, and weighs their lost iterations itself. */
function heldAgainst(input: RunEvidence, { minimumPassRate, runVerdict }: GatePolicy): RunEvidence {
  const { gaps, verdict, cases } = input;
  if (gaps.length > 0) return input;
  if (minimumPassRate !== undefined && !runVerdict)
    return verdict === "inconclusive" ? { ...input, verdict: "passed" } : input;
  const open = cases.filter((row) => row.verdict !== "passed" && row.iterations.some(isLost));
  return { ...input, gaps: open.map(({ title }) => `Too little was measured of "${title}".`) };
}

/** The policy alone decides. One that asks nothing demands that each test reached its threshold. */
export function evaluateGates(input: RunEvidence, policy: GatePolicy = {}): GateReport {
  if (!Array.isArray(input?.cases))
    throw usageError(
      "That is no gate input.",
      "Make one with gateInputFromRunResult or gateInputFromSuiteResult.",
    );
  checkShape("policy", policy);
  const run = heldAgainst(input, policy);
  const report = applyGates(run, { ...policy, runVerdict: policy.runVerdict ?? false });
  const asksNothing = !policy.runVerdict && report.verdicts.every(({ gate }) => gate === "runMeasured");
  return asksNothing ? applyGates(run, { runVerdict: true }) : report;
}

export function formatGateReport({ outcome, verdicts, notes }: GateReport): string {
  const lines = verdicts.map(({ gate, status, message }) => `  ${STATUS_WORDS[status]} ${gate}: ${message}`);
  return [`Gate: ${outcome.replace("_", " ")}`, ...lines, ...notes].map(printableLine).join("\n");
}

export class GateError extends Error {
  override readonly name = "GateError";

  constructor(readonly report: GateReport) {
    super(formatGateReport(report));
  }
}

/** Throws `GateError` unless the outcome is `passed`. */
export function assertGate(input: RunEvidence, policy?: GatePolicy): GateReport {
  const report = evaluateGates(input, policy);
  if (report.outcome !== "passed") throw new GateError(report);
  return report;
}
