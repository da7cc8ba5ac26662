import { expect, test } from "vitest";
import { formatDecisionSummary } from "../../src/report/decision-summary.js";
import { summaryOfReport } from "../../src/report/evidence.js";
import { type SummaryInput, summarizeDecision } from "../../src/verdict/summarize.js";
import { decisionSummarySchema } from "../../src/verdict/summary-schema.js";
import { cancelled, fail, outage, pass, report, row } from "../report/fixtures.js";
import { rated } from "./support.js";

const tolerant = report([rated("a", 4, 5), rated("b", 5, 5), rated("c", 5, 5)]);
const { decision } = tolerant.metadata;
const LEGACY = { version: "legacy", counts: { total: 15, passed: 14, failed: 1 } } as const;

function summarize(extra: Partial<SummaryInput>) {
  const summary = summarizeDecision({
    runId: "r/1",
    runStatus: "completed",
    result: "passed",
    policy: { version: 2, decision },
    iterations: [],
    page: { complete: true },
    ...extra,
  });
  return decisionSummarySchema.parse(JSON.parse(JSON.stringify(summary)));
}

test("counts carry their unit, and a failed iteration does not re-decide a case", () => {
  const summary = decisionSummarySchema.parse(summaryOfReport(tolerant));
  expect(summary).toMatchObject({
    verdict: "passed",
    decision,
    counts: { measurementUnit: "caseVariant", total: 3, passed: 3 },
  });
  expect(summary.diagnostics).toMatchObject({
    complete: true,
    scannedIterations: 15,
    items: [{ caseId: "a", iterationNumber: 5 }],
  });
  expect(formatDecisionSummary(summary)).toMatch(
    /3 of 3 cases passed.*1 of 15 iterations.*at the choice of tool.*never called/s,
  );
  const legacy = summarize({ result: "failed", policy: LEGACY });
  expect(legacy).toMatchObject({
    verdict: "failed",
    verdictSource: "legacy",
    counts: { measurementUnit: "trial", total: 15 },
  });
  expect(formatDecisionSummary(legacy)).toContain("14 of 15 iterations passed");
});

test.each([
  [{ runStatus: "grading" }, "runNotTerminal"],
  [{ policy: { version: 2, decision: null } }, "verdictSummaryUnavailable"],
  [
    { policy: { version: 2, decision: { ...decision, verdict: "failed" } }, result: "failed" },
    "verdictSummaryUnavailable",
  ],
  [{ result: "failed" }, "verdictSummaryUnavailable"],
  [{ result: null }, "runResultNotAVerdict"],
  [{ result: null, runStatus: "cancelled" }, "runStatusNotAVerdict"],
  [{ policy: LEGACY, runStatus: "timed_out" }, "runStatusNotAVerdict"],
  [{ policy: LEGACY, result: "inconclusive" }, "runResultNotAVerdict"],
])("no verdict is established (%#)", (extra, reason) => {
  expect(summarize(extra)).toMatchObject({
    verdict: "notEstablished",
    verdictSource: "none",
    undecided: { reason },
  });
});

test("a run's own notEstablished outranks its decision, and is not inconclusive", () => {
  const issues = [
    { code: "REPLAY_MISS", phase: "execution", category: "replay", message: "No recording." } as const,
  ];
  const missed = summaryOfReport(report([row("a", [pass()])], { verdict: "notEstablished", issues }));
  expect(missed.undecided).toEqual({
    reason: "runResultNotAVerdict",
    detail: expect.stringContaining("No recording."),
  });
  expect(summaryOfReport(report([row("a", [fail(), cancelled()])])).undecided.reason).toBe(
    "runStatusNotAVerdict",
  );
  expect(summaryOfReport(report([row("a", [outage()])]))).toMatchObject({
    verdict: "inconclusive",
    verdictSource: "policyV2",
  });
});

test("a partial page does not read as a clean one", () => {
  const partial = summarize({ page: { complete: false, nextCursor: "c" } });
  expect(partial.diagnostics).toEqual({ items: [], complete: false, nextCursor: "c", scannedIterations: 0 });
  expect(formatDecisionSummary(partial)).toContain("there may be others");
  expect(formatDecisionSummary(summarize({}))).toContain("none failed");
  expect(summarize({ runStatus: "running" }).diagnostics.complete).toBe(false);
});

test("evidence comes from the first failed stage of a measured failure alone", () => {
  const failedAt = (stage, spanIds) => ({ stage, state: "failed", evidence: { spanIds, promptIndexes: [] } });
  const stage = {
    stageAnalyzerVersion: 1,
    firstFailedStage: "call",
    stageResults: [failedAt("call", ["x", "x"]), failedAt("response", ["y"])],
  };
  const base = { id: "i", iterationNumber: 1, status: "completed", result: "failed" } as const;
  const iterations = [
    { ...base, stage },
    { ...base, stage, status: "setup_failed", result: null },
    { ...base, stage: { stageAnalyzerVersion: 99 } },
    base,
  ];
  const { items } = summarize({ projectId: "p", iterations }).diagnostics;
  const pointer = {
    runId: "r/1",
    iterationId: "i",
    tracePath: "/projects/p/eval-runs/r%2F1/iterations/i/trace",
  };
  expect(items.slice(0, 2).map(({ evidence }) => evidence)).toEqual([
    { ...pointer, stage: "call", spanIds: ["x"] },
    pointer,
  ]);
  expect(items.slice(2).map(({ chain }) => chain)).toEqual([
    { status: "unverified", analyzerVersion: 99 },
    { status: "absent" },
  ]);
});

test.each([
  { verdict: "failed" },
  { verdictSource: "none" },
  { schemaVersion: 2 },
  { counts: { measurementUnit: "trial", total: 3 } },
  { diagnostics: { items: [], complete: true, nextCursor: "c", scannedIterations: 0 } },
])("the schema refuses %j", (edit) => {
  expect(decisionSummarySchema.safeParse({ ...summarize({}), ...edit }).success).toBe(false);
});

const iteration = (title, status, result = null) => ({
  id: title,
  iterationNumber: 1,
  title,
  status,
  result,
});

test("an iteration that has not finished is not said to have missed a pass", () => {
  const iterations = [iteration("sulks", "completed", "failed"), iteration("waits", "pending")];
  const summary = summarize({ runStatus: "running", iterations });
  expect(summary.diagnostics.items[1].nextAction).toContain("wait for the run");
  const text = formatDecisionSummary(summary);
  expect(text).toMatch(/1 had not finished, and 1 finished without a pass.*sulks/s);
  expect(text).not.toMatch(/waits|run again/);
});

test("a run that broke off is said to have, and is not simply to be run again", () => {
  const stopped = { runStatus: "failed", result: null, policy: { version: 2, decision: null } } as const;
  const text = formatDecisionSummary(summarize({ ...stopped, iterations: [iteration("a", "skipped")] }));
  expect(text).toMatch(/The run stopped before it finished.*Mend what stopped the run/s);
});
