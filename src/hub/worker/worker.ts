import { hostname } from "node:os";
import { repeatEvery, workOn } from "../background.js";
import type { Hub } from "../hub.js";
import { RUN_JOB } from "../jobs.js";
import { claimLifetimeMs, claimRun, releaseExpired } from "./claims.js";
import { execute } from "./execute.js";
import { haltsOf, startable } from "./lifecycle.js";
import { RunClaim } from "./run-claim.js";

/** A run mostly waits, but has up to 32 model calls in flight, and all share one provider's rate limit. */
const DEFAULT_RUNS = 4;
const SWEEP_MS = 1000;

/** Takes up to `runs` runs at a time until the hub closes. With none, it only watches over other workers. */
export async function startWorker(hub: Hub, runs = DEFAULT_RUNS): Promise<{ worker: string; runs: number }> {
  const { db, log } = hub;
  const lifetimeMs = claimLifetimeMs(hub.env);
  const worker = `${hostname()}:${process.pid}`;

  async function take({ runId }: { runId: string }): Promise<void> {
    const claimedAt = performance.now();
    const run = await claimRun(db, runId, worker, lifetimeMs);
    if (!run) return;
    log.info("run.claimed", { runId, claim: run.claim });
    const claim = new RunClaim(hub, run, lifetimeMs, claimedAt);
    const released = execute(hub, claim).finally(() => {
      haltsOf(hub).delete(runId);
      claim.close();
    });
    haltsOf(hub).set(runId, () => {
      claim.halt("cancelled");
      return released;
    });
    const outcome = await released;
    log[outcome === "lost" ? "warn" : "info"]("run.released", { runId, outcome });
  }

  async function waiting(free: number): Promise<{ runId: string }[]> {
    return (await startable(db).limit(free).execute()).map(({ id }) => ({ runId: id }));
  }

  // The embedded database has no other process, so any claim in it is a dead one's.
  if (hub.database === "embedded") await releaseExpired(hub, true);
  const sweepMs = Math.min(SWEEP_MS, lifetimeMs / 4);
  repeatEvery(hub, sweepMs, "claims", () => releaseExpired(hub));
  workOn(hub, RUN_JOB, { slots: runs, sweepMs, take, waiting });
  return { worker, runs };
}
