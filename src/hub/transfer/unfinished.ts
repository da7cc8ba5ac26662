// The hub that was exported may have gone on with this work, or may still be at it. Doing it again would repeat
// writes to servers, pay for model calls twice, and put an old verdict over a newer one on GitHub.
import { type Db, NOW } from "../db/database.js";
import { json } from "../db/text.js";
import type { Log } from "../log.js";
import { abandonRun } from "../store/run-writes.js";
import { LIVE } from "../worker/lifecycle.js";
import { reportSoFar } from "../worker/report-so-far.js";

export interface EndedWork {
  runs: number;
  gradings: number;
  checks: number;
}

const RUN_ERROR = {
  code: "HUB_IMPORTED",
  category: "setup",
  message:
    "The run had not ended when its hub was exported, and an import continues no run. Its results until then are kept.",
};

async function endRuns(trx: Db, log: Log): Promise<number> {
  const runs = await trx
    .updateTable("runs")
    .set({ claimedBy: null, claimExpiresAt: null, error: json(RUN_ERROR) })
    .where("status", "in", LIVE)
    .returningAll()
    .execute();
  for (const run of runs) {
    const status = run.cancelRequestedAt === null ? "failed" : "cancelled";
    // Neither an upload nor a run that no worker has taken has anything to report.
    const report = run.claim > 0 ? await reportSoFar(trx, log, run, RUN_ERROR) : undefined;
    await abandonRun(trx, run.id, status, report);
  }
  return runs.length;
}

async function endGradings(trx: Db): Promise<number> {
  const error = "The grading had not ended when its hub was exported. Ask for it again.";
  const ended = await trx
    .updateTable("judgements")
    .set({ status: "failed", error, completedAt: NOW, claimExpiresAt: 0, lostClaims: 0 })
    .where("status", "=", "pending")
    .executeTakeFirst();
  return Number(ended.numUpdatedRows);
}

/** A published check that waits for its waiver to lapse stays due, or the waiver would hold on GitHub for ever. */
async function holdChecks(trx: Db): Promise<number> {
  const problem =
    "It had not reached GitHub when its hub was exported. `cloud eval checks connect` publishes it.";
  const held = await trx
    .updateTable("checks")
    .set({ dueAt: null, notBefore: 0, delivery: "refused", problem })
    .where("dueAt", "is not", null)
    .where("delivery", "<>", "published")
    .executeTakeFirst();
  return Number(held.numUpdatedRows);
}

/** Ends what was queued or under way in an imported hub, and says so on each. */
export async function endUnfinishedWork(trx: Db, log: Log): Promise<EndedWork> {
  // Runs first: the end of one makes its check due.
  return { runs: await endRuns(trx, log), gradings: await endGradings(trx), checks: await holdChecks(trx) };
}
