import { type SelectQueryBuilder, sql } from "kysely";
import { LIVE_STATUSES, type RunFault, type RunStatus } from "../../cloud/wire/runs.js";
import type { LocalRunReport } from "../../core/result.js";
import { settlesWithin } from "../../core/waiting.js";
import { type Db, NOW } from "../db/database.js";
import type { Tables } from "../db/tables.js";
import { json } from "../db/text.js";
import type { Hub } from "../hub.js";
import { RUN_JOB } from "../jobs.js";
import { abandonRun, finishRun } from "../store/run-writes.js";
import type { RunRow } from "../store/runs.js";
import { reportSoFar } from "./report-so-far.js";

/** Spelt out, so that the planner can use the index of live runs. */
export const LIVE = LIVE_STATUSES.map((status) => sql.lit(status));

/** Hosted runs that no worker holds and whose turn it is: no earlier live run shares a server with them. */
export function startable(db: Db): SelectQueryBuilder<Tables, "runs", { id: string }> {
  return db
    .selectFrom("runs")
    .select("runs.id")
    .where("runs.status", "in", LIVE)
    .where("runs.claimedBy", "is", null)
    .where(({ exists, selectFrom }) =>
      exists(selectFrom("runServers").select("runId").whereRef("runId", "=", "runs.id")),
    )
    .where(({ or, not, exists, selectFrom, eb }) =>
      or([
        eb("runs.parallel", "=", true),
        not(
          exists(
            selectFrom("runs as earlier")
              .innerJoin("runServers as theirs", "theirs.runId", "earlier.id")
              .innerJoin("runServers as own", "own.serverId", "theirs.serverId")
              .select("earlier.id")
              .whereRef("own.runId", "=", "runs.id")
              .where("earlier.status", "in", LIVE)
              .whereRef("earlier.seq", "<", "runs.seq"),
          ),
        ),
      ]),
    )
    .orderBy("runs.seq");
}

/** A run's job only invites a worker to claim it, so one too many does no harm. */
export async function offer({ queue }: Hub, db: Db, runs: readonly { id: string }[]): Promise<void> {
  for (const { id } of runs) await queue.send(db, RUN_JOB, { runId: id });
}

/** The runs that waited for this one's servers. */
async function offerNext(hub: Hub, trx: Db, run: RunRow): Promise<void> {
  const servers = trx.selectFrom("runServers").select("serverId").where("runId", "=", run.id);
  const sharing = trx.selectFrom("runServers").select("runId").where("serverId", "in", servers);
  const next = startable(trx).where("runs.parallel", "=", false).where("runs.id", "in", sharing);
  await offer(hub, trx, await next.execute());
}

export interface RunEnd {
  status: Extract<RunStatus, "completed" | "failed" | "cancelled">;
  report?: LocalRunReport;
  error?: RunFault;
}

/** The one way in which a hosted run ends. The caller has locked its row. */
export async function endRun(
  hub: Hub,
  trx: Db,
  id: string,
  { status, report, error }: RunEnd,
): Promise<void> {
  const run = await trx
    .updateTable("runs")
    .set({ claimedBy: null, claimExpiresAt: null, error: error ? json(error) : null })
    .where("id", "=", id)
    .returningAll()
    .executeTakeFirstOrThrow();
  // An upload has no plan to make one from. As with `test`, a run that could not be set up has none.
  const unreported = run.source === "sdk" || (error && run.claim === 1);
  const final = report ?? (unreported ? undefined : await reportSoFar(trx, hub.log, run, error));
  if (report && run.cancelRequestedAt === null) await finishRun(trx, id, status, report);
  else await abandonRun(trx, id, status, final);
  await offerNext(hub, trx, run);
}

const halts = new WeakMap<Hub, Map<string, () => Promise<unknown>>>();

/**
 * What stops each run that the hub's own worker holds, and settles when the worker has let go of it. Other workers
 * hear of a cancel at their next heartbeat.
 */
export function haltsOf(hub: Hub): Map<string, () => Promise<unknown>> {
  const own = halts.get(hub) ?? new Map();
  halts.set(hub, own);
  return own;
}

/**
 * Ends a run that no worker holds, and asks the worker of any other to. One that has ended is left alone. The hub's
 * own worker is waited for, up to `waitMs`.
 */
export async function cancelRun(hub: Hub, id: string, waitMs = 0): Promise<void> {
  await hub.db.transaction().execute(async (trx) => {
    const run = await trx
      .updateTable("runs")
      .set({ cancelRequestedAt: sql`coalesce(cancel_requested_at, ${NOW})` })
      .where("id", "=", id)
      .where("status", "in", LIVE)
      .returning("claimedBy")
      .executeTakeFirst();
    if (run?.claimedBy === null) await endRun(hub, trx, id, { status: "cancelled" });
  });
  const released = haltsOf(hub).get(id)?.();
  hub.queue.wake(RUN_JOB);
  if (released && waitMs > 0) await settlesWithin(released, waitMs);
}
