import { command, serversAlone } from "../contestants/entries.mjs";
import { C, createThenRead, job } from "../harness/jobs.mjs";
import { discardTarget } from "../harness/patterns.mjs";

export default async function (bench) {
  const work = job({ ...C, cases: 10, iterations: 2, callsOf: createThenRead, server: { freshIds: true } });
  const { ours, serial } = await bench.compare(
    "Every case writes: 10 cases × 2 that create a record and read it by its fresh id, 300 ms a model call",
    work,
    { ours: command(), serial: command("--concurrency", "1") },
    { runs: 1 },
  );
  const { startSeconds } = await bench.once(serversAlone(), job({ cases: 1, iterations: 1 }));
  console.log(`\nOne restart takes ${startSeconds.toFixed(2)} s.`);
  const ratio = (ours.seconds - startSeconds) / serial.seconds;
  bench.target("Every case writes: wall time less one restart ÷ --concurrency 1", ratio, { atMost: 1.03 });
  discardTarget(bench, "Every case writes", work, ours);
}
