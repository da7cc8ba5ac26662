import { agentText } from "../core/agent.js";
import type { IterationResult, ReportCase } from "../core/case-result.js";
import type { Cost } from "../core/cost.js";
import type { RunVerdict, TrialStatus } from "../core/decision.js";
import { toJson } from "../core/exact-json.js";
import type { LocalRunReport, ReportDocument, RunSetReport } from "../core/result.js";
import type { PooledRate, RunFacts } from "../core/run-facts.js";
import { type Score, scorerName } from "../core/scores.js";
import { listSome, plural } from "../core/text.js";
import type { BlockReason } from "../core/tools.js";
import { explainDecision } from "../verdict/explain.js";
import { repeatsText, tallySuffix } from "./case-standing.js";
import { formatCount, formatPercent, formatUsd } from "./format.js";
import {
  caseOutcomeOf,
  countedIterations,
  failedAsKnown,
  failedScores,
  isRunSet,
  iterationsThat,
  type Outcome,
  waysOfFailing,
} from "./outcomes.js";
import { rateBesideDecision } from "./pooled.js";

export const VERDICT_WORDS: Record<RunVerdict, string> = {
  passed: "Passed",
  failed: "Failed",
  inconclusive: "Inconclusive",
  notEstablished: "No verdict",
};

export const OUTCOME_WORDS: Record<Outcome, string> = {
  passed: "passed",
  failed: "failed",
  unmeasured: "not measured",
};

export const OUTCOME_MARKS: Record<Outcome, string> = { passed: "✓", failed: "✗", unmeasured: "?" };

export const BLOCK_WORDS: Record<BlockReason, string> = {
  unknownAtLaunch: "not listed when the run started",
  denyList: "on the deny list",
  destructiveDefaultDeny: "destructive and not on the allow list",
  readOnlyModeUnclassified: "not declared read-only",
  approvalDenied: "the step denies approval",
  forbiddenByCase: "a write that the case forbids",
  notAskedFor: "destructive, and the case does not ask for it",
};

export const REPLY_LABEL = "The model replied without a call:";

export const INFERENCE_NOTES: Record<RunFacts["inference"], string | undefined> = {
  live: undefined,
  replayed: "Replayed: the model's replies came from a recording. No model was called.",
  partlyReplayed: "Partly replayed: some of the model's replies came from a recording.",
  scripted: "Scripted: the model's replies came from a script. No real model was measured.",
};

/** Where a run's replies came from, unless all were asked for as usual. */
export function repliesNote({ inference, replies }: RunFacts): string | undefined {
  if (!replies) return INFERENCE_NOTES[inference];
  const { replayed, asked } = replies;
  return `${replayed} ${replayed === 1 ? "reply was" : "replies were"} replayed, and ${asked} asked of the model.`;
}

/** `partly replayed`, for a verdict's line or a check's name. */
export function inferenceWord(inference: RunFacts["inference"]): string {
  return inference === "partlyReplayed" ? "partly replayed" : inference;
}

/** What a verdict is worth when it was reached on calls of which none was sent, and on no `verify`. */
export function narrowScope(runs: readonly LocalRunReport[]): string | undefined {
  if (!runs.some(({ verdict }) => verdict === "passed" || verdict === "failed")) return undefined;
  if (!runs.every(({ run }) => run.calls?.sent === 0)) return undefined;
  const iterations = runs.flatMap(({ metadata }) => metadata.cases.flatMap((row) => row.iterations));
  const readsState = (score: Score): boolean => score.status === "scored" && scorerName(score) === "verify";
  if (iterations.some(({ scores }) => scores.some(readsState))) return undefined;
  const had = (fate: "mocked" | "unsent" | "blocked"): boolean => runs.some(({ run }) => run.calls?.[fate]);
  if (had("mocked")) return "the model was tested: no call was sent";
  if (had("unsent")) return "the choice of tool was tested: no call was sent";
  return had("blocked") ? "the choice of tool was tested: every call was blocked" : undefined;
}

/** What a verdict's own line must say, so that it is not taken for more than it is. */
export function verdictScope(runs: readonly LocalRunReport[]): string {
  const partial = runs.some(({ run }) => run.partial !== undefined) ? " (partial)" : "";
  const scope = narrowScope(runs);
  return scope ? `${partial} (only ${scope})` : partial;
}

/** Where a run took place, and where its results are. */
export function placeNote({ hub, origin, agents }: RunFacts): string {
  if (origin) return origin === "code" ? "Evals as code." : "Uploaded results.";
  if (agents) return `Local run through ${agents.map(agentText).join(", ")}; nothing was uploaded.`;
  if (!hub) return "Local run, emulated host; nothing was uploaded.";
  return `Hosted run ${hub.runId}, emulated host; the hub keeps its results.`;
}

const SET_WORDS = {
  "eval-local-run-set": {
    noun: "suite file",
    one: "File",
    many: "Files",
    missing: "did not run",
    tally: "not run",
  },
  "eval-run-set": {
    noun: "hosted run",
    one: "Result",
    many: "Runs",
    missing: "gave no report",
    tally: "without a report",
  },
};

/** A set holds suite files, or a hub's runs. */
export function setWords({ kind }: RunSetReport): (typeof SET_WORDS)[RunSetReport["kind"]] {
  return SET_WORDS[kind];
}

const STATUS_WORDS: Record<TrialStatus, string> = {
  completed: "It could not be graded.",
  failed: "It stopped on an error.",
  timed_out: "It ran out of time.",
  setup_failed: "Its setup failed.",
  running: "It did not finish.",
  pending: "It did not start.",
  skipped: "Skipped after the run stopped.",
  cancelled: "Cancelled.",
};

export function runName({ run, metadata: { suite, execution } }: LocalRunReport): string {
  const name = run.file ?? suite.name ?? suite.id;
  const host = execution.host.templateId;
  return run.hub ? `${name} on ${run.hub.servers.join(" + ")}${host ? ` as ${host}` : ""}` : name;
}

export function subjectOf(report: ReportDocument): string {
  if (!isRunSet(report)) return report.metadata.suite.name ?? runName(report);
  return plural(report.runs.length + report.notRun.length, setWords(report).noun);
}

export function rowTitle({ title, executionVariant }: ReportCase): string {
  return executionVariant ? `${title} [${executionVariant.model}]` : title;
}

/** `standard check call.repeated`, with the id by which a suite can suppress it. */
export function standardCheckOf({ scorerId, passed }: Score): string | undefined {
  if (!scorerId.startsWith("standard:")) return undefined;
  return passed ? "standard check" : `standard check ${scorerId.slice("standard:".length)}`;
}

export function scoreMessage(score: Score): string {
  const { scorerId, reason, asked } = score;
  // It is about the iteration as a whole, and no assertion of the suite.
  if (scorerId === "legacy:test" && reason) return reason;
  const standard = asked && standardCheckOf(score);
  const name = standard ? `${scorerName(score)} (${standard})` : scorerName(score);
  return reason === undefined ? name : `${name}: ${reason}`;
}

/** Who made the call at a position of `toolCalls`, if the report says, and whether it stayed off the server. */
export function callerOf({ callers, toolCalls }: IterationResult, position: number): string | undefined {
  const { mocked, unsent } = toolCalls[position] ?? {};
  const fate = mocked ? ", mocked" : unsent ? ", unsent" : "";
  return (
    callers?.[position] && `by ${callers[position] === "step" ? "a step" : `the ${callers[position]}`}${fate}`
  );
}

export function whyUnmeasured({ error, scores, status }: IterationResult): string {
  const ungraded = scores.find(
    (score) => score.role === "gating" && (score.status === "error" || score.status === "skipped"),
  );
  return error ?? (ungraded && status === "completed" ? scoreMessage(ungraded) : STATUS_WORDS[status]);
}

/** `3/4`: passed iterations out of the gradeable ones. */
export function passFraction(row: ReportCase): string {
  const counted = { iterations: countedIterations(row) };
  const passed = iterationsThat("passed", counted).length;
  return `${passed}/${passed + iterationsThat("failed", counted).length}`;
}

/** Under `minPassRate`, a case's own threshold decides whether it shows as passed, but not the run's verdict. */
function thresholdText(row: ReportCase): string {
  const threshold = formatPercent(row.passThreshold);
  if (!row.pooled) return `, needs ${threshold}`;
  return row.verdict === "failed" && !row.ruling ? `, under its own ${threshold}` : "";
}

/** `3/4 passed, needs 80%, 1 not measured`. */
export function caseTally(row: ReportCase): string {
  if (row.verdict === "notRun") return "not run";
  const gradeable = row.iterations.length - iterationsThat("unmeasured", row).length;
  const unmeasured = row.configuredIterations - gradeable;
  if (gradeable === 0) return `0 of ${plural(row.configuredIterations, "iteration")} measured`;
  const rest = unmeasured > 0 ? `, ${unmeasured} not measured` : "";
  const cutShort = row.state === "completed" ? "" : ", interrupted";
  const asking = row.passedAfterAsking ? ` (${row.passedAfterAsking} after asking)` : "";
  const unit = row.auto && row.rows ? " rows" : "";
  return `${passFraction(row)}${unit} passed${asking}${repeatsText(row)}${thresholdText(row)}${rest}${cutShort}${tallySuffix(row)}`;
}

/** Why a case did not pass, in a sentence or two. */
export function caseError(row: ReportCase): string {
  if (row.verdict === "notRun") return "The case did not run.";
  const failure = row.verdict === "failed" ? waysOfFailing(row)[0]?.[0] : undefined;
  const [unmeasured] = iterationsThat("unmeasured", row);
  const cause = failure
    ? failedScores(failure).slice(0, 3).map(scoreMessage).join("; ")
    : unmeasured && whyUnmeasured(unmeasured);
  return `${caseTally(row)}. ${cause ?? ""}`.trimEnd();
}

/** `1 failed, 3 passed`. */
export function caseTotals(cases: readonly ReportCase[]): string {
  const known = cases.filter(failedAsKnown).length;
  const parts = (["failed", "unmeasured", "passed"] as const).flatMap((outcome) => {
    const count = cases.filter((row) => caseOutcomeOf(row) === outcome && !failedAsKnown(row)).length;
    return count > 0 ? [`${count} ${OUTCOME_WORDS[outcome]}`] : [];
  });
  return [...parts, ...(known > 0 ? [plural(known, "known failure")] : [])].join(", ") || "none";
}

export function iterationList(iterations: readonly IterationResult[]): string {
  const numbers = iterations.map(({ iterationNumber }) => String(iterationNumber));
  return `${numbers.length === 1 ? "iteration" : "iterations"} ${listSome(numbers)}`;
}

/** `9/10 passed, needs 95%`, for the totals. */
export function pooledTally({ minPassRate, passed, measured, lost }: PooledRate): string {
  return `${passed}/${measured} passed, needs ${formatPercent(minPassRate)}${lost > 0 ? `, ${lost} not measured` : ""}`;
}

export function pooledText({ minPassRate, passed, measured, lost }: PooledRate): string {
  const rest = lost > 0 ? `, and ${lost} more ${lost === 1 ? "is" : "are"} missing or not measured` : "";
  return `${passed} of ${plural(measured, "measured iteration")} passed${rest}. The run needs ${formatPercent(minPassRate)} of them all, in place of each case's threshold.`;
}

/** Why the run neither passed nor failed; empty when it did either. Its issues say the rest. */
export function whyWithheld({ verdict, metadata, run }: LocalRunReport): string[] {
  if (verdict === "passed" || verdict === "failed") return [];
  const pooled = rateBesideDecision(metadata, run);
  const { decision, termination, complete, cases, population } = metadata;
  const ran = `${population.executedIterations} of ${plural(population.configuredIterations, "iteration")}`;
  const reasons: string[] = [];
  if (termination === "aborted") reasons.push(`The run was interrupted after ${ran}.`);
  else if (pooled ? termination !== "completed" : !complete) reasons.push(`The run stopped after ${ran}.`);
  else if (pooled && verdict === "inconclusive") reasons.push(pooledText(pooled));
  else if (!pooled && decision?.verdict === "inconclusive") reasons.push(...explainDecision(decision));
  else if (metadata.issues.some(({ category }) => category === "server")) {
    reasons.push(
      "A server died, lost its state, hit a rate limit or left a call unanswered. That is no pass, unless the file sets validity.minCompletionRate.",
    );
  } else reasons.push("A problem during the run keeps its results from counting as a verdict.");
  if (run.regradeOf !== undefined && decision?.reasons.includes("caseNotSettled"))
    reasons.push("By these checks, the stored iterations are too few. `test --resume` runs the rest.");
  if (cases.some((row) => row.verdict === "failed" && !row.knownFailure)) {
    reasons.push("The failed cases are evidence, not a verdict.");
  }
  return reasons;
}

export function fileTotals(report: RunSetReport): string {
  const { runs, notRun } = report;
  const counts = Object.entries(VERDICT_WORDS).map(([verdict, word]): [number, string] => [
    runs.filter((run) => run.verdict === verdict).length,
    word.toLowerCase(),
  ]);
  counts.push([notRun.length, setWords(report).tally]);
  return counts.flatMap(([count, word]) => (count > 0 ? [`${count} ${word}`] : [])).join(", ") || "none";
}

export function tokensText({ calls, tokens: { input, output, cacheRead, cacheWrite } }: Cost): string {
  if (calls > 0 && input === 0) return "tokens not reported";
  const cache = [
    cacheRead > 0 && `${formatCount(cacheRead)} cached`,
    cacheWrite > 0 && `${formatCount(cacheWrite)} written to cache`,
  ].filter(Boolean);
  const apart = cache.length > 0 ? ` (${cache.join(", ")})` : "";
  return `${formatCount(input)} tokens in${apart}, ${formatCount(output)} out`;
}

/** `$0.012, 1,200 tokens in (900 cached), 80 out`. */
export function costText(cost: Cost): string {
  return `${cost.usd === null ? "price unknown" : formatUsd(cost.usd)}, ${tokensText(cost)}`;
}

/** What follows a total that leaves calls out, or nothing. */
export function unpricedText({ unpricedCalls }: Cost): string {
  if (!unpricedCalls) return "";
  return `; leaves out ${plural(unpricedCalls, "call")} without a usable reply, which may be billed`;
}

export function runCostText({ cost, agents }: RunFacts): string {
  const unpriced = unpricedText(cost);
  if (cost.calls === 0) return `no model replies${unpriced}`;
  const budget = cost.budgetUsd === undefined ? "" : `; budget ${formatUsd(cost.budgetUsd)}`;
  const estimate = cost.usd ? `; estimated at prices of ${cost.pricesAsOf}` : "";
  // An agent also calls its model for searches and for ends of its own, and does not say how often.
  const calls = `${agents ? "at least " : ""}${plural(cost.calls, "model call")}`;
  return `${costText(cost)}, ${calls}${estimate}${budget}${unpriced}`;
}

export function argumentsText(call: IterationResult["toolCalls"][number]): string {
  return call.rawArguments ?? toJson(call.arguments);
}
