// What several workloads have in common.
import { command, mcpjam } from "../contestants/entries.mjs";
import { best } from "./bench.mjs";
import { job, planOf } from "./jobs.mjs";

/** For each of ours: its time and memory above the bare script's, as a share of the best peer's. */
export function overheadTargets(bench, name, ours, results) {
  const peers = [results.promptfoo, results.mcpjam];
  for (const [who, result] of Object.entries(ours)) {
    for (const [figure, word] of Object.entries({ seconds: "time", mb: "memory" })) {
      const floor = results.bare[figure];
      const share = (result[figure] - floor) / (best(peers, figure) - floor);
      bench.target(`${name}, ${who}: ${word} above bare ÷ the best peer's`, share, { atMost: 0.5 });
    }
  }
  const wall = results.command.seconds / best(peers, "seconds");
  bench.target(`${name}, command: wall time ÷ the best peer's (stretch)`, wall, {
    atMost: 0.5,
    stretch: true,
  });
}

/** The worst run's share of model calls that the stand-in answered beyond those the suite needs. */
export function discardTarget(bench, name, work, { runs }) {
  const made = Math.max(...runs.map((run) => run.modelCalls));
  const percent = (100 * (made - planOf(work).modelCalls)) / made;
  bench.target(`${name}: % of model calls discarded`, percent, { under: 10 });
}

/**
 * A workload that runs once, beside the peer that is quicker on it. Each of `ours` is a contestant, and may say how
 * many times `faster` than that peer it must be. The workload gives the results.
 */
export function shape(title, settings, { ours = [command()], peer = mcpjam() } = {}) {
  return async (bench) => {
    const work = job(settings);
    const results = await bench.compare(title, work, { ...ours, ...(peer && { peer }) }, { runs: 1 });
    console.log(`\nOne at a time waits ${planOf(work).waitSeconds.toFixed(1)} s.`);
    for (const [at, { label, faster }] of ours.entries()) {
      const name = `${title.split(":")[0]}, ${label.replace("mcp-verdict test, ", "")}`;
      const gain = best([results.peer], "seconds") / results[at].seconds;
      if (faster) bench.target(`${name}: times faster than the best peer`, gain, { atLeast: faster });
      discardTarget(bench, name, work, results[at]);
    }
    return results;
  };
}
