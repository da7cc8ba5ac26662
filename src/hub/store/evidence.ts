import { toolChangesBetween } from "../../checks/diff/run-tools.js";
import { isLive } from "../../cloud/wire/runs.js";
import type { CaseEvidence, RunEvidence } from "../../core/evidence.js";
import { toJson } from "../../core/exact-json.js";
import type { RunComparison } from "../../core/gates.js";
import { UNKNOWN_MODEL } from "../../record/without-file.js";
import { evidenceOfReport, scoreEvidence } from "../../report/evidence.js";
import { groupBy } from "../../report/outcomes.js";
import { compareRuns } from "../../verdict/compare.js";
import { missingEvidence } from "../../verdict/gates.js";
import { sum } from "../../verdict/statistics.js";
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

/** The first of `candidates` that has as many of the run's cases as any. */
async function bestCovering(db: Db, run: RunRow, candidates: RunRow[]): Promise<RunRow | undefined> {
  if (candidates.length < 2) return candidates[0];
  const casesOf = (runId: string): Promise<{ caseId: string }[]> =>
    db.selectFrom("iterations").select("caseId").distinct().where("runId", "=", runId).execute();
  const own = new Set((await casesOf(run.id)).map(({ caseId }) => caseId));
  let best: { row?: RunRow; shared: number } = { shared: -1 };
  for (const row of candidates) {
    const shared = (await casesOf(row.id)).filter(({ caseId }) => own.has(caseId)).length;
    if (shared > best.shared) best = { row, shared };
    if (shared === own.size) break;
  }
  return best.row;
}

/**
 * The newest other run of the suite that passed or failed: at `commitSha` if that is given, and else before
 * `run`. One on the same target is preferred, since a launch makes a run for each, and a rerun of a few
 * cases is passed over, since it would hide a regression in the others. One that `--failed`, `--bail` or a
 * regrade left partial is never taken.
 */
export async function findBaseline(db: Db, run: RunRow, commitSha?: string): Promise<RunRow | undefined> {
  const decided = db
    .selectFrom("runs")
    .selectAll()
    .where((row) => row.and({ suiteId: run.suiteId, status: "completed" }))
    .where("result", "in", ["passed", "failed"])
    .where("id", "!=", run.id);
  const { runGroupId, seq } = run;
  const newest = await (commitSha === undefined
    ? decided.where("seq", "<", seq)
    : decided.where("commitSha", "=", commitSha)
  )
    .$if(runGroupId !== null, (query) => query.where("runGroupId", "is distinct from", runGroupId))
    .orderBy("seq", "desc")
    .limit(50)
    .execute();
  const candidates: RunRow[] = [];
  for (const row of newest) {
    const { report } = row.partial ? await readDetails(db, row.id, "report") : {};
    if (report?.run.partial === undefined) candidates.push(row);
  }
  const targetOf = ({ target }: RunRow): string =>
    toJson([target.host, target.servers.map(({ name }) => name)]);
  const alike = candidates.filter((other) => targetOf(other) === targetOf(run));
  return bestCovering(db, run, alike.length > 0 ? alike : candidates);
}
