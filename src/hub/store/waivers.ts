import { type SelectQueryBuilder, sql } from "kysely";
import type { Page, PageQuery } from "../../cloud/wire/common.js";
import { isDecided, isLive } from "../../cloud/wire/runs.js";
import {
  MAX_REASON_CHARS,
  MAX_WAIVER_DAYS,
  MAX_WAIVER_MS,
  type NewWaiver,
  type WaiverChange,
} from "../../cloud/wire/waivers.js";
import type { GateWaiver } from "../../core/gates.js";
import { Redactor } from "../../core/redact.js";
import { type Db, NOW } from "../db/database.js";
import type { Tables } from "../db/tables.js";
import { republishRun } from "../github/changes.js";
import { invalid, orNotFound } from "../http/errors.js";
import { paged } from "../http/paging.js";
import type { Hub } from "../hub.js";
import { newId } from "../ids.js";
import type { RunRow } from "./runs.js";

/** A caller whose clock is this far ahead can still ask for the longest waiver, and gets just that. */
const CLOCK_SKEW_MS = 5 * 60_000;

/** All waivers, as the API gives them. `active` is by the database's clock. */
export function selectWaivers(db: Db): SelectQueryBuilder<Tables, "waivers", GateWaiver> {
  return db
    .selectFrom("waivers")
    .select(["id", "suiteId", "runId", "reason", "expiresAt", "createdAt", "createdBy"])
    .select(sql<string>`(select email from users where users.id = waivers.created_by)`.as("createdByEmail"))
    .select(["revokedAt", "revokedBy"])
    .select(
      sql<string | null>`(select email from users where users.id = waivers.revoked_by)`.as("revokedByEmail"),
    )
    .select(sql<boolean>`revoked_at is null and expires_at > now_ms()`.as("active"))
    .select(sql<null>`null`.as("policySnapshot"));
}

/** The run's newest waiver, in force or not. No earlier one can be. */
export async function lastWaiver(db: Db, runId: string): Promise<GateWaiver | null> {
  const newest = selectWaivers(db).where("runId", "=", runId).orderBy("seq", "desc").limit(1);
  return (await newest.executeTakeFirst()) ?? null;
}

export async function activeWaiver(db: Db, runId: string): Promise<GateWaiver | null> {
  const waiver = await lastWaiver(db, runId);
  return waiver?.active ? waiver : null;
}

/** Changes to one run's waivers queue here, so each sees those before it. */
async function lockRun(trx: Db, runId: string): Promise<RunRow & { now: number }> {
  const query = trx.selectFrom("runs").selectAll().select(NOW.as("now")).where("id", "=", runId).forUpdate();
  return orNotFound(await query.executeTakeFirst(), "run in this project");
}

function checkTerms({ reason, expiresAt }: NewWaiver, now: number): void {
  if (reason === "")
    throw invalid("A waiver needs a reason. Say why the run may ship.", "gate_waiver_reason_empty");
  if ([...reason].length > MAX_REASON_CHARS)
    throw invalid(
      `A waiver's reason may have ${MAX_REASON_CHARS} characters. Shorten it.`,
      "gate_waiver_reason_too_long",
    );
  if (expiresAt <= now)
    throw invalid("By the hub's clock, that expiry has passed.", "gate_waiver_expiry_not_future");
  if (expiresAt > now + MAX_WAIVER_MS + CLOCK_SKEW_MS)
    throw invalid(`A waiver lasts ${MAX_WAIVER_DAYS} days at most.`, "gate_waiver_expiry_too_far");
}

/** A run that passed is not refused: it can still fail a gate's threshold, which the hub does not know. */
function checkWaivable({ status, result, runNumber }: RunRow): void {
  if (status === "completed" && isDecided({ result })) return;
  const state = isLive(status)
    ? "has not finished"
    : status === "completed"
      ? "has neither passed nor failed"
      : `ended as ${status}, with no verdict`;
  const fix = isLive(status) ? "Wait for its result." : "Run the suite again.";
  const message = `Run ${runNumber} ${state}, and only a measured failure can be waived. ${fix}`;
  throw invalid(message, "gate_waiver_run_not_waivable");
}

async function changed(trx: Db, id: string): Promise<Omit<WaiverChange, "status">> {
  const waiver = await selectWaivers(trx).where("id", "=", id).executeTakeFirstOrThrow();
  return { republishedChecks: await republishRun(trx, waiver.runId), waiver };
}

/** The caller has checked that the user is an admin of the run's project. With one in force, that one comes back. */
export function grantWaiver(
  hub: Hub,
  runId: string,
  userId: string,
  terms: NewWaiver,
): Promise<WaiverChange> {
  return hub.db.transaction().execute(async (trx) => {
    const { now, ...run } = await lockRun(trx, runId);
    const reason = terms.reason.trim();
    checkTerms({ ...terms, reason }, now);
    checkWaivable(run);
    const waiver = await activeWaiver(trx, runId);
    if (waiver) return { status: "conflict", republishedChecks: 0, waiver };
    const [id, expiresAt] = [newId("wvr"), Math.min(terms.expiresAt, now + MAX_WAIVER_MS)];
    await trx
      .insertInto("waivers")
      .values({
        id,
        suiteId: run.suiteId,
        runId,
        reason: new Redactor().text(reason),
        expiresAt,
        createdBy: userId,
      })
      .execute();
    return { status: "created", ...(await changed(trx, id)) };
  });
}

/** The caller has checked that the user is an admin of the run's project. The first revocation's record is kept. */
export function revokeWaiver(hub: Hub, runId: string, userId: string, id: string): Promise<WaiverChange> {
  return hub.db.transaction().execute(async (trx) => {
    await lockRun(trx, runId);
    const query = selectWaivers(trx).where((row) => row.and({ id, runId }));
    const waiver = orNotFound(await query.executeTakeFirst(), "waiver of this run");
    if (waiver.revokedAt !== null) return { status: "already_revoked", republishedChecks: 0, waiver };
    await trx
      .updateTable("waivers")
      .set({ revokedAt: NOW, revokedBy: userId })
      .where("id", "=", id)
      .execute();
    return { status: "revoked", ...(await changed(trx, id)) };
  });
}

function waiversIn(db: Db, projectId: string): ReturnType<typeof selectWaivers> {
  return selectWaivers(db).where(
    "suiteId",
    "in",
    db.selectFrom("suites").select("id").where("projectId", "=", projectId),
  );
}

export async function waivedRunIds(db: Db, projectId: string): Promise<Set<string>> {
  const inForce = waiversIn(db, projectId).where("revokedAt", "is", null).where("expiresAt", ">", NOW);
  return new Set((await inForce.execute()).map(({ runId }) => runId));
}

export type ListedWaiver = GateWaiver & { suiteName: string; runNumber: number };

/** Newest first. */
export function projectWaivers(db: Db, projectId: string, page: PageQuery): Promise<Page<ListedWaiver>> {
  const waivers = waiversIn(db, projectId).select([
    "seq",
    sql<string>`(select name from suites where suites.id = suite_id)`.as("suiteName"),
    sql<number>`(select run_number from runs where runs.id = run_id)`.as("runNumber"),
  ]);
  return paged(waivers, page, "desc");
}
