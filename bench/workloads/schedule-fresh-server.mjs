import { isolatedCommand, serversAlone } from "../contestants/entries.mjs";
import { job, planOf } from "../harness/jobs.mjs";
import { discardTarget } from "../harness/patterns.mjs";
import { WRITE_THEN_READ } from "./schedule-write-then-read.mjs";

export default async function (bench) {
  const work = job(WRITE_THEN_READ);
  const contestants = { ours: isolatedCommand({ reset: "restart" }), floor: serversAlone() };
  const title = "A fresh server for each iteration: write then read, 10 cases × 5";
  const { ours, floor } = await bench.compare(title, work, contestants, { runs: 1 });
  const { waitSeconds, passes } = planOf(work);
  const least = Math.max(floor.seconds, waitSeconds / passes);
  bench.target("Fresh servers: wall time ÷ starting them alone", ours.seconds / least, { atMost: 1.5 });
  discardTarget(bench, "Fresh servers", work, ours);
}
