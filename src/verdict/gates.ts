import type { RunEvidence } from "../core/evidence.js";
import type { GateOutcome, GatePolicy, GateReport, GateVerdict, GateWaiver } from "../core/gates.js";
import { listSome, plural } from "../core/text.js";
import { baselineChecks, overlap } from "./baseline-gates.js";
import { modelsOf } from "./compare.js";
import { type GateCheck, type GateFinding, notGateable } from "./gate-check.js";
import { policyProblems } from "./gate-policy.js";
import { isShared, pairCases } from "./pairing.js";
import { thresholdChecks } from "./threshold-gates.js";
import { describeWaiver, whyNotInForce } from "./waiver.js";

export interface GateContext {
  baseline?: RunEvidence;
  /** Makes a note of a baseline that is absent or cannot be compared. One that could not be fetched stays incomplete. */
  optionalBaseline?: boolean;
  /** `now` is the caller's own clock, in milliseconds since 1970. */
  waiver?: { granted: GateWaiver; now: number };
}

const BLOCKED = "Not evaluated, for the reason above.";

const INFERENCE_WORDS = {
  partlyReplayed: "was partly replayed: some of its replies came from a recording",
  replayed: "was replayed: its replies came from a recording, and no model was called",
  scripted: "was scripted: no real model was measured",
};

/** Holds a run, and its change from a baseline, against a policy. What was not measured never passes or fails. */
export function applyGates(
  run: RunEvidence,
  policy: GatePolicy = {},
  { baseline, optionalBaseline = false, waiver }: GateContext = {},
): GateReport {
  const problems = usageProblems(run, policy, { baseline, optionalBaseline });
  const compared = baseline && problems.length === 0 ? baselineVerdicts(baseline, run, policy) : [];
  const excused =
    optionalBaseline && baseline && !isUnfetched(baseline)
      ? compared.filter(({ status }) => status === "non_gateable")
      : [];
  const verdicts =
    problems.length > 0
      ? problems
      : [...ownVerdicts(run, policy), ...compared.filter((verdict) => !excused.includes(verdict))];
  const notes = [
    ...(optionalBaseline && !baseline ? ["There is no baseline, so the run was compared with nothing."] : []),
    ...excused.flatMap(({ gate, message }) =>
      message === BLOCKED ? [] : `Not checked (${gate}): ${message}`,
    ),
    ...caveats(run, "The run"),
    ...(baseline ? baselineNotes(baseline, run) : []),
  ];
  const lapse = waiver && whyNotInForce(waiver.granted, run.runId, waiver.now);
  if (lapse) notes.push(`Waiver ${waiver.granted.id} ${lapse}, so it does not apply.`);
  const inForce = lapse ? undefined : waiver?.granted;
  const outcome = outcomeOf(verdicts, inForce !== undefined);
  if (inForce && outcome === "waived")
    verdicts.push({ gate: "waiver", status: "waived", message: describeWaiver(inForce) });
  return {
    outcome,
    scoreIntegrity: run.scoreIntegrity,
    verdicts,
    notes,
    ...(inForce && { waiver: inForce }),
  };
}

/** The evidence of a run that could not be fetched. Every gate on it is incomplete. */
export function missingEvidence(label: string, why: string): RunEvidence {
  const unknown = { tools: null, totalTokens: null, costUsd: null, scoreIntegrity: "unknown" } as const;
  return {
    runId: "",
    label,
    verdict: "notEstablished",
    gaps: [why],
    inference: [],
    unselected: 0,
    cases: [],
    durationMs: 0,
    ...unknown,
  };
}

/** A waiver covers failures only, so it cannot hide a gate that was not measured behind one that failed. */
function outcomeOf(verdicts: readonly GateVerdict[], waived: boolean): GateOutcome {
  const any = (status: GateVerdict["status"]): boolean =>
    verdicts.some((verdict) => verdict.status === status);
  if (any("usage_error")) return "usage_error";
  if (any("failed") && !waived) return "failed";
  if (any("non_gateable")) return "incomplete";
  return any("failed") ? "waived" : "passed";
}

function usageProblems(
  run: RunEvidence,
  policy: GatePolicy,
  { baseline, optionalBaseline }: GateContext,
): GateVerdict[] {
  const problems = policyProblems(policy);
  if (!baseline) {
    for (const { gate } of optionalBaseline ? [] : baselineChecks(policy))
      problems.push({ gate, status: "usage_error", message: `${gate} needs a baseline.` });
  } else if (run.runId !== "" && baseline.runId === run.runId) {
    const message = `${baseline.label} and ${run.label} are the same run. Give an earlier run as the baseline.`;
    problems.push({ gate: "baseline", status: "usage_error", message });
  }
  return problems;
}

function isUnfetched({ runId, verdict, cases }: RunEvidence): boolean {
  return runId === "" && verdict === "notEstablished" && cases.length === 0;
}

/** Why no threshold can be held against the run; undefined when one can. */
function whyUnusable(run: RunEvidence): string | undefined {
  const { label, verdict, gaps } = run;
  // A run that could not be fetched may well have a verdict.
  if (isUnfetched(run)) return [`Could not get ${label}.`, ...gaps].join(" ");
  const decided = verdict === "passed" || verdict === "failed";
  if (decided && gaps.length === 0) return undefined;
  const state = decided
    ? "was not measured in full"
    : verdict === "inconclusive"
      ? "is inconclusive"
      : "has no verdict";
  return [`${label} ${state}.`, ...gaps.slice(0, 5)].join(" ");
}

function runChecks<Input>(
  checks: GateCheck<Input>[],
  input: Input,
  runs: RunEvidence[],
  blocked: boolean,
): GateVerdict[] {
  const unsound = runs.find(({ scoreIntegrity }) => scoreIntegrity !== "valid");
  const findingOf = ({ needsScores, evaluate }: GateCheck<Input>): GateFinding => {
    if (blocked) return notGateable(BLOCKED);
    if (!needsScores || !unsound) return evaluate(input);
    const fault =
      unsound.scoreIntegrity === "invalid"
        ? "has scores that contradict its results"
        : "has no verified scores";
    return notGateable(`${unsound.label} ${fault}.`);
  };
  return checks.map((check) => ({ gate: check.gate, ...findingOf(check) }));
}

function ownVerdicts(run: RunEvidence, policy: GatePolicy): GateVerdict[] {
  const verdicts: GateVerdict[] = [];
  const gated = { ...run, cases: run.cases.filter(({ knownFailure }) => !knownFailure) };
  const unusable = whyUnusable(run);
  if (policy.runVerdict !== false && (run.verdict === "failed" || !unusable)) {
    const failed = [
      ...new Set(gated.cases.filter(({ verdict }) => verdict === "failed").map(({ caseId }) => caseId)),
    ];
    const where = failed.length > 0 ? `, in ${plural(failed.length, "case")}: ${listSome(failed)}` : "";
    const finding: GateFinding =
      run.verdict === "failed"
        ? { status: "failed", message: `The run failed${where}.` }
        : { status: "passed", message: "The run passed." };
    verdicts.push({ gate: "runVerdict", ...finding });
  }
  if (unusable) verdicts.push({ gate: "runMeasured", ...notGateable(unusable) });
  // The gaps of a run that failed withhold every pass, and erase no failure.
  const blocked = unusable !== undefined && run.verdict !== "failed";
  return [...verdicts, ...runChecks(thresholdChecks(policy), gated, [run], blocked)];
}

function baselineVerdicts(base: RunEvidence, run: RunEvidence, policy: GatePolicy): GateVerdict[] {
  const pairs = pairCases(base, run);
  const unusable = whyUnusable(base);
  const finding = unusable ? notGateable(unusable) : whyUnusable(run) ? undefined : overlap(base, run, pairs);
  const input = { base, run, shared: pairs.filter(isShared).filter(({ compare }) => !compare.knownFailure) };
  const verdicts = runChecks(baselineChecks(policy), input, [run, base], finding?.status !== "passed");
  return finding ? [{ gate: "baseline", ...finding }, ...verdicts] : verdicts;
}

/** Whether it stands for only part of its suite, whoever chose that. */
export function isPartial({ unselected, partial }: RunEvidence): boolean {
  return unselected > 0 || partial === true;
}

function caveats(run: RunEvidence, subject: string): string[] {
  const { unselected, inference } = run;
  const known = [...new Set(run.cases.flatMap(({ knownFailure, caseId }) => (knownFailure ? caseId : [])))];
  const partial = run.partial
    ? `${subject} is partial, so it passes no gate and is no baseline. Run the whole suite.`
    : `${subject} is partial: ${plural(unselected, "case")} of its suite did not run, by selection.`;
  return [
    ...(isPartial(run) ? [partial] : []),
    ...(known.length > 0
      ? [`${subject} has ${plural(known.length, "known failure")}, which no rate counts: ${listSome(known)}.`]
      : []),
    ...inference.flatMap((kind) => (kind === "live" ? [] : `${subject} ${INFERENCE_WORDS[kind]}.`)),
  ];
}

function baselineNotes(base: RunEvidence, run: RunEvidence): string[] {
  const [before, after] = [modelsOf(base).sort(), modelsOf(run).sort()];
  const differ = before.length > 0 && after.length > 0 && before.join() !== after.join();
  const models = `The runs used different models: ${listSome(before)}, then ${listSome(after)}.`;
  const selected =
    base.unselected + run.unselected > 0 && "A case that only one run selected is listed as new or removed.";
  return [...caveats(base, "The baseline"), ...(selected ? [selected] : []), ...(differ ? [models] : [])];
}
