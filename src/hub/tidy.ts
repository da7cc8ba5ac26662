import { sql } from "kysely";
import { repeatEvery } from "./background.js";
import { NOW } from "./db/database.js";
import type { Hub } from "./hub.js";
import { endSilentUploads } from "./ingest/silence.js";
import { forgetOldReceipts } from "./pages/frame/receipts.js";

const TIDY_EVERY_MS = 10 * 60_000;
const SILENCE_CHECK_MS = 15_000;

async function tidy({ db, database }: Hub): Promise<void> {
  await db.deleteFrom("tokens").where("expiresAt", "<", NOW).execute();
  await forgetOldReceipts(db);
  if (database === "server") return;
  // The embedded database has no processes of its own to do these.
  await sql`vacuum analyze`.execute(db);
  await sql`checkpoint`.execute(db);
}

export function startTidying(hub: Hub): void {
  repeatEvery(hub, TIDY_EVERY_MS, "tidy", () => tidy(hub));
  repeatEvery(hub, SILENCE_CHECK_MS, "uploads", () => endSilentUploads(hub));
}
