import { sql } from "kysely";
import { UPLOAD_SILENCE_MS } from "../../cloud/wire/ingest.js";
import { after, type Db } from "../db/database.js";
import { json } from "../db/text.js";
import { noteRun } from "../github/changes.js";
import type { Hub } from "../hub.js";
import { abandonRun } from "../store/run-writes.js";
import type { RunRow } from "../store/runs.js";
import { LIVE } from "../worker/lifecycle.js";

// The hub cannot tell a dead client from a slow one. So silence ends a run soon, and the client's next word undoes that.

const SILENCE = {
  code: "UPLOAD_UNFINISHED",
  category: "setup",
  message: `The upload broke off: its client was silent for ${UPLOAD_SILENCE_MS / 60_000} minutes and has not finalized it. Its results so far are kept, and it goes on if the client sends more.`,
};

/** Ends, without a verdict, the uploads whose clients have gone silent. */
export async function endSilentUploads(hub: Hub): Promise<void> {
  await hub.db.transaction().execute(async (trx) => {
    const runs = await trx
      .selectFrom("runs")
      .innerJoin("uploads", "runId", "id")
      .select("id")
      .where("status", "in", LIVE)
      .where("heardAt", "<", after(-UPLOAD_SILENCE_MS))
      .forNoKeyUpdate("runs")
      .skipLocked()
      .execute();
    for (const { id } of runs) {
      await trx
        .updateTable("runs")
        .set({ error: json(SILENCE) })
        .where("id", "=", id)
        .execute();
      await abandonRun(trx, id, "failed");
    }
  });
}

/** Takes up a locked run again if silence ended it. One that was finalized or cancelled stays as it is. */
export async function resumeIfSilent(trx: Db, run: RunRow): Promise<RunRow> {
  if (run.error?.code !== SILENCE.code) return run;
  // Its end counted the results that were still to come as not measured.
  const unmeasured = sql<number>`(select count(*) from iterations where run_id = ${run.id}) - passed - failed`;
  const resumed = await trx
    .updateTable("runs")
    .set({ status: "running", error: null, completedAt: null, unmeasured })
    .where("id", "=", run.id)
    .returningAll()
    .executeTakeFirstOrThrow();
  await trx.deleteFrom("runModels").where("runId", "=", run.id).execute();
  await noteRun(trx, run.id);
  return resumed;
}
