import { toolChangesBetween } from "../../checks/diff/run-tools.js";
import { isLive } from "../../cloud/wire/runs.js";
import type { CaseEvidence, RunEvidence } from "../../core/evidence.js";
import type { RunComparison } from "../../core/gates.js";
import { groupBy, sum } from "../../core/lists.js";
import { UNKNOWN_MODEL } from "../../record/without-file.js";
import { evidenceOfReport, scoreEvidence } from "../../report/evidence.js";
import { compareRuns } from "../../verdict/compare.js";
import { missingEvidence } from "../../verdict/gates.js";
import type { Db } from "../db/database.js";
import { readDetails, readStoredReport } from "./details.js";
import {
  caseKey,
  definitionHashOf,
  type IterationRow,
  readIterationRows,
  scoresOfRow,
} from "./iterations.js";
import type { RunRow } from "./runs.js";

type Measurements = Omit<RunEvidence, "runId" | "label" | "verdict">;

function whyNoVerdict({ status, result, error, passed, failed, unmeasured, planned }: RunRow): string[] {
  if (isLive(status))
    return [`It is still ${status}, with ${passed + failed + unmeasured} of ${planned} iterations done.`];
  if (status === "completed") return result === null ? ["It ended without a result."] : [];
  const end = status === "cancelled" ? "It was cancelled." : "It stopped before its end.";
  return [error ? `${end} ${error.message}` : end];
}

function caseOfRows(rows: IterationRow[], first: IterationRow): CaseEvidence {
  const { caseId, title, model } = first;
  const any = (outcome: string): boolean => rows.some((row) => row.outcome === outcome);
  const costs = rows.flatMap(({ cost }) => cost?.usd ?? []);
  return {
    suiteId: "",
    caseId,
    title,
    model: model === UNKNOWN_MODEL ? null : model || null,
    definitionHash: definitionHashOf(first),
    verdict: any("failed") ? "failed" : any("passed") ? "passed" : "inconclusive",
    iterations: rows.map((row) => ({
      outcome: row.outcome ?? "unmeasured",
      excused: row.result?.excused || row.result?.status === "skipped",
      durationMs: row.durationMs,
      scores: scoresOfRow(row).map(scoreEvidence),
    })),
    costUsd: costs.length === rows.length ? sum(costs) : null,
  };
}

/** For a run with no report: one that was abandoned, or an upload too large for one. */
async function measurementsOfRows(db: Db, run: RunRow): Promise<Measurements> {
  const rows = await readIterationRows(db, run.id);
  const byCase = groupBy(rows, caseKey);
  const issues = run.source === "sdk" ? (await readDetails(db, run.id, "issues")).issues : [];
  const uncounted = rows.some(({ outcome, result }) => outcome !== "unmeasured" && !result?.tokens.total);
  return {
    gaps: (issues ?? []).map(({ message }) => message),
    inference: [],
    unselected: 0,
    scoreIntegrity: run.scoreIntegrity ?? "unknown",
    cases: byCase.map((group) => caseOfRows(group, group[0])),
    tools: null,
    totalTokens: uncounted ? null : sum(rows.map(({ result }) => result?.tokens.total ?? 0)) || null,
    costUsd: run.costUsd,
    durationMs: run.durationMs ?? 0,
  };
}

/** All that gates and comparisons need of a stored run. No transcript is read, and its verdict is the stored one. */
export async function getEvidence(db: Db, run: RunRow): Promise<RunEvidence> {
  const identity = { runId: run.id, label: `run ${run.runNumber}` };
  const reasons = whyNoVerdict(run);
  if (isLive(run.status)) return { ...missingEvidence(identity.label, reasons.join(" ")), ...identity };
  const report = await readStoredReport(db, run);
  const measured = report ? evidenceOfReport(report, identity) : await measurementsOfRows(db, run);
  const declared = await db
    .selectFrom("suites")
    .select(["declaredSuiteId", "name"])
    .where("id", "=", run.suiteId)
    .executeTakeFirst();
  const suiteId = declared?.declaredSuiteId ?? declared?.name ?? run.suiteId;
  return {
    ...measured,
    ...identity,
    verdict: (run.status === "completed" && run.result) || "notEstablished",
    scoreIntegrity: run.scoreIntegrity ?? "unknown",
    gaps: [...reasons, ...measured.gaps],
    cases: measured.cases.map((row) => ({ ...row, suiteId })),
  };
}

export async function compareStoredRuns(db: Db, base: RunRow, run: RunRow): Promise<RunComparison> {
  const [before, after] = [await getEvidence(db, base), await getEvidence(db, run)];
  return compareRuns(before, after, toolChangesBetween(before.tools, after.tools));
}
