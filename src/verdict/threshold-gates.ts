import type { CaseEvidence, IterationEvidence, RunEvidence, ScoreEvidence } from "../core/evidence.js";
import type { GatePolicy } from "../core/gates.js";
import { sum } from "../core/lists.js";
import { scorerName } from "../core/scores.js";
import { listSome, plural } from "../core/text.js";
import { type Measurement, verdictDespiteLosses } from "./bounds.js";
import { type GateCheck, type GateFinding, measured, notGateable, percent, reaches } from "./gate-check.js";
import { eligible, latencyOf, proportionOf } from "./pairing.js";

/** An id that ends in the scorer's place in its case, which means another assertion in every case. */
const POSITIONAL = /^((?:predicate|platform):[^#]*)#.*$/s;

/** The name under which a scorer can be gated: `predicate:noToolErrors` stands for all assertions of that type. */
export function gateableId(scorerId: string): string {
  return scorerId.replace(POSITIONAL, "$1");
}

/** A gate may name a scorer by its id, or as the suite does. */
function isNamed(score: ScoreEvidence, name: string): boolean {
  return gateableId(score.scorerId) === name || scorerName(score) === name;
}

/** The gates that look at one run. */
export function thresholdChecks(policy: GatePolicy): GateCheck<RunEvidence>[] {
  const limit = (
    gate: "minimumPassRate" | "maximumTotalTokens" | "maximumP95LatencyMs",
    evaluate: (run: RunEvidence, value: number) => GateFinding,
  ): GateCheck<RunEvidence>[] => {
    const value = policy[gate];
    return value === undefined ? [] : [{ gate, evaluate: (run) => evaluate(run, value) }];
  };
  const perScorer = (
    name: "minimumScorerPassRate" | "minimumMeanScore",
    evaluate: (column: Column, least: number) => GateFinding,
  ): GateCheck<RunEvidence>[] =>
    Object.entries(policy[name] ?? {}).map(([id, least]) => ({
      gate: `${name}:${id}`,
      needsScores: true,
      evaluate: (run) => {
        const all = scoresOf(run);
        if (!all.some((score) => isNamed(score, id))) return unknownScorer(id, all);
        const column = columnOf(run, id);
        return column.scored.length > 0
          ? evaluate(column, least)
          : notGateable("The scorer measured nothing.");
      },
    }));
  return [
    ...limit("minimumPassRate", passRate),
    ...limit("maximumTotalTokens", totalTokens),
    ...limit("maximumP95LatencyMs", latency),
    ...(policy.noGatingScoreErrors
      ? [{ gate: "noGatingScoreErrors", needsScores: true, evaluate: scoreErrors }]
      : []),
    ...perScorer("minimumScorerPassRate", scorerPassRate),
    ...perScorer("minimumMeanScore", meanScore),
  ];
}

function iterationsOf(cases: readonly CaseEvidence[]): IterationEvidence[] {
  return cases.flatMap(({ iterations }) => iterations);
}

export function isLost({ outcome, excused }: IterationEvidence): boolean {
  return outcome === "unmeasured" && !excused;
}

function scoresOf({ cases }: RunEvidence): ScoreEvidence[] {
  return iterationsOf(cases).flatMap(({ scores }) => scores);
}

/** What one scorer gave, and how many of its scores are missing. */
interface Column {
  scored: ScoreEvidence[];
  lost: number;
}

function columnOf({ cases }: RunEvidence, id: string): Column {
  const own = ({ scores }: IterationEvidence): ScoreEvidence[] =>
    scores.filter((score) => isNamed(score, id) && score.status !== "not_applicable");
  const all = iterationsOf(cases).flatMap(own);
  const scored = all.filter(({ status }) => status === "scored");
  // An iteration that was lost whole has no scores, and lacks as many as the others of its case have.
  const absent = cases.map(({ iterations }) => {
    const each = iterations.reduce((most, iteration) => Math.max(most, own(iteration).length), 0);
    return each * iterations.filter((iteration) => isLost(iteration) && iteration.scores.length === 0).length;
  });
  return { scored, lost: all.length - scored.length + sum(absent) };
}

function idsOf(scores: readonly ScoreEvidence[]): string {
  return listSome([...new Set(scores.map(scorerName))], 30);
}

function unknownScorer(id: string, all: readonly ScoreEvidence[]): GateFinding {
  return {
    status: "usage_error",
    message: `The run has no scorer "${id}". It has: ${idsOf(all) || "none"}.`,
  };
}

const STATUSES = { passed: "passed", failed: "failed", inconclusive: "non_gateable" } as const;

/** `observed` is the rate of what was measured. */
function held(measurement: Measurement, least: number, message: string): GateFinding {
  const verdict = verdictDespiteLosses(measurement, (rate) => reaches(rate, least));
  const observed = measurement.passed / measurement.measured;
  return { status: STATUSES[verdict], message, observed, threshold: least };
}

function passRate({ cases }: RunEvidence, least: number): GateFinding {
  const { passed, total } = proportionOf(cases.flatMap(eligible));
  if (total === 0) return notGateable("No iteration was measured.");
  const lost = iterationsOf(cases).filter(isLost).length;
  const rest = lost > 0 ? ` and ${lost} could not be measured` : "";
  const message = `${passed} of ${plural(total, "measured iteration")} passed (${percent(passed / total)})${rest}; the minimum is ${percent(least)}.`;
  return held({ passed, measured: total, lost }, least, message);
}

function totalTokens({ totalTokens: used }: RunEvidence, most: number): GateFinding {
  if (used === null) return notGateable("The run's tokens were not all reported.");
  return measured(used <= most, `The run used ${plural(used, "token")}; the maximum is ${most}.`, used, most);
}

function latency({ cases }: RunEvidence, most: number): GateFinding {
  const p95 = latencyOf(cases.flatMap(eligible), 0.95);
  if (p95 === null) return notGateable("No iteration was measured, or one has no duration.");
  return measured(
    reaches(most, p95),
    `The p95 latency is ${Math.round(p95)} ms; the maximum is ${most} ms.`,
    p95,
    most,
  );
}

/** A score that could not be measured withholds the gate. It is no failure: a judge's outage causes it too. */
function scoreErrors(run: RunEvidence): GateFinding {
  const gating = scoresOf(run).filter(({ role, status }) => role === "gating" && status !== "not_applicable");
  if (gating.length === 0) return notGateable("The run has no gating score.");
  const errors = gating.filter(({ status }) => status === "error");
  const all = plural(gating.length, "gating score");
  if (errors.length === 0) return measured(true, `None of ${all} had an error.`, 0, 0);
  const message = `${errors.length} of ${all} could not be measured: ${idsOf(errors)}.`;
  return { ...notGateable(message), observed: errors.length, threshold: 0 };
}

function scorerPassRate({ scored, lost }: Column, least: number): GateFinding {
  const passed = scored.filter((score) => score.passed).length;
  const total = scored.length + lost;
  const rest = lost > 0 ? ` and ${lost} could not be measured` : "";
  const message = `${passed} of ${plural(total, "score")} passed (${percent(passed / total)})${rest}; the minimum is ${percent(least)}.`;
  return { ...held({ passed, measured: scored.length, lost }, least, message), observed: passed / total };
}

function meanScore({ scored, lost }: Column, least: number): GateFinding {
  const total = sum(scored.map(({ value, passed }) => value ?? Number(passed === true)));
  const rest = lost > 0 ? `, and ${lost} more could not be measured` : "";
  const message = `The mean of ${plural(scored.length, "score")} is ${Number((total / scored.length).toFixed(4))}${rest}; the minimum is ${least}.`;
  return held({ passed: total, measured: scored.length, lost }, least, message);
}
