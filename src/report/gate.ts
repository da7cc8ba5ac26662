import type { DecisionSummary } from "../core/decision-summary.js";
import type { RunEvidence } from "../core/evidence.js";
import type { GateOutcome, GateReport, RunComparison } from "../core/gates.js";
import type { JsonObject } from "../core/json.js";
import { GATE_EXIT } from "../verdict/gate-exit.js";
import { isPartial } from "../verdict/gates.js";
import { describeWaiver } from "../verdict/waiver.js";
import { comparisonSections } from "./comparison.js";
import { decisionSection } from "./decision-summary.js";
import { tallyOf, verdictOutcome } from "./outcomes.js";
import type { Sheet } from "./sheet.js";
import { toolChangeSection } from "./tool-changes.js";

/** What `gate` or `compare` found. Every format restates it. */
export interface GateResult {
  command: "gate" | "compare";
  report: GateReport;
  run: RunEvidence;
  baseline?: RunEvidence;
  comparison?: RunComparison;
  /** One for each suite of the run. None if it could not be fetched. */
  summaries: DecisionSummary[];
  /** Of a local run: the file of each of `summaries`. */
  suiteNames?: string[];
}

const HEADLINES: Record<GateOutcome, string> = {
  passed: "passed",
  failed: "failed",
  waived: "waived",
  incomplete: "incomplete",
  usage_error: "not evaluated",
};

const WAIVER_EFFECTS: Partial<Record<GateOutcome, string>> = {
  waived: "The gate failed and is waived. This is not a pass.",
  passed: "Nothing failed, so the waiver was not needed.",
};
const NOT_WAIVABLE = "A waiver covers only a measured failure, and not a gate that could not be evaluated.";

/** The waiver, and whatever limits the outcome's meaning. */
export function calloutsOf({ outcome, waiver, notes }: GateReport): string[] {
  if (!waiver) return notes;
  return [WAIVER_EFFECTS[outcome] ?? NOT_WAIVABLE, describeWaiver(waiver), ...notes];
}

export function gateSheet({
  command,
  report,
  run,
  baseline,
  comparison,
  summaries,
  suiteNames,
}: GateResult): Sheet {
  const gates = report.verdicts.filter(({ status }) => status !== "waived");
  // A comparison that was held to no policy has not passed anything.
  const ungated =
    command === "compare" && report.outcome === "passed" && gates.every(({ gate }) => gate === "baseline");
  const regressed = ungated && comparison?.cases.some(({ status }) => status === "regressed");
  const items = gates.map(({ gate, status, message }) => ({
    outcome: verdictOutcome(status),
    label: gate,
    text: message,
  }));
  const checks = { heading: ungated ? "Compared" : "Gates", items };
  return {
    outcome: regressed ? "unmeasured" : verdictOutcome(report.outcome),
    headline: ungated
      ? "Compared, not gated"
      : `${command === "gate" ? "Gate" : "Comparison"} ${HEADLINES[report.outcome]}`,
    subject: baseline ? `${run.label} against ${baseline.label}` : run.label,
    callouts: calloutsOf(report),
    sections: [
      checks,
      ...(comparison ? [...comparisonSections(comparison), toolChangeSection(comparison.toolChanges)] : []),
      ...summaries.map((summary, at) => decisionSection(summary, suiteNames?.[at])),
    ],
  };
}

function summaryKeys({ summaries }: GateResult): JsonObject {
  return summaries.length > 1 ? { decisionSummaries: summaries } : { decisionSummary: summaries[0] };
}

function runFacts(run: RunEvidence): JsonObject {
  const { runId, label, verdict, inference } = run;
  return { runId, label, verdict, inference, partial: isPartial(run) };
}

function findings({ command, report, run, baseline, comparison }: GateResult): JsonObject {
  const exitCode = GATE_EXIT[report.outcome];
  return {
    [command]: report,
    exitCode,
    run: runFacts(run),
    baseline: baseline && runFacts(baseline),
    comparison,
  };
}

/** What `--format json` prints. */
export function gatePayload(result: GateResult): JsonObject {
  return { ...findings(result), ...summaryKeys(result) };
}

/** What `--reporter json-summary` and `--out` write: the shape of every other report, with a row for each gate. */
export function gateDocument(result: GateResult): JsonObject {
  const { command, report, run } = result;
  const cases = report.verdicts.map((verdict) => ({
    id: verdict.gate,
    title: verdict.gate,
    category: "gate",
    passed: verdict.status === "passed",
    ...(verdictOutcome(verdict.status) === "unmeasured" && { classification: "informational" }),
    durationMs: 0,
    ...(verdict.status !== "passed" && { error: verdict.message }),
    details: verdict,
  }));
  const tally = tallyOf(cases);
  return {
    schemaVersion: 1,
    kind: `eval-${command}`,
    passed: report.outcome === "passed",
    outcome: report.outcome,
    summary: { ...tally, byCategory: { gate: tally } },
    cases,
    durationMs: run.durationMs,
    metadata: findings(result),
    ...summaryKeys(result),
  };
}
