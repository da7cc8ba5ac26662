import { sql } from "kysely";
import { repeatEvery } from "./background.js";
import { type Db, NOW } from "./db/database.js";
import type { Hub } from "./hub.js";
import { endSilentUploads } from "./ingest/silence.js";
import { forgetOldReceipts } from "./pages/frame/receipts.js";

const TIDY_EVERY_MS = 10 * 60_000;
const SILENCE_CHECK_MS = 15_000;

/**
 * The hub stands still for each statement, so this takes one table at a time, and none that has not changed. Old ones
 * count too, since transaction ids wrap around.
 */
export async function vacuumChanged(db: Db): Promise<void> {
  await sql`select pg_stat_force_next_flush()`.execute(db);
  const changed = sql<{ name: string }>`
    select relid::regclass::text as name from pg_stat_all_tables join pg_class on oid = relid
    where relkind = 'r' and (n_dead_tup + n_ins_since_vacuum + n_mod_since_analyze > 0
      or age(relfrozenxid) > current_setting('autovacuum_freeze_max_age')::int)`;
  const { rows } = await changed.execute(db);
  for (const { name } of rows) await sql`vacuum analyze ${sql.raw(name)}`.execute(db);
}

async function tidy({ db, database }: Hub): Promise<void> {
  await db.deleteFrom("tokens").where("expiresAt", "<", NOW).execute();
  await forgetOldReceipts(db);
  if (database === "server") return;
  // The embedded database has no processes of its own to do these.
  await vacuumChanged(db);
  await sql`checkpoint`.execute(db);
}

export function startTidying(hub: Hub): void {
  repeatEvery(hub, TIDY_EVERY_MS, "tidy", () => tidy(hub));
  repeatEvery(hub, SILENCE_CHECK_MS, "uploads", () => endSilentUploads(hub));
}
