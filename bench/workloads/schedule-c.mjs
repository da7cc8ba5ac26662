import { command, library, mcpjam, promptfoo } from "../contestants/entries.mjs";
import { best } from "../harness/bench.mjs";
import { C, job, planOf } from "../harness/jobs.mjs";
import { discardTarget } from "../harness/patterns.mjs";

export default async function (bench) {
  const work = job(C);
  const results = await bench.compare("C: 20 cases × 5, 300 ms a model call, defaults", work, {
    command: command(),
    library: { ...library(), once: true },
    plain: {
      ...command(),
      label: "mcp-verdict test, no annotations",
      job: job({ ...C, server: { annotated: false } }),
      once: true,
    },
    promptfoo: { ...promptfoo(), once: true },
    mcpjam: { ...mcpjam(), once: true },
  });
  const peers = [results.promptfoo, results.mcpjam];
  for (const who of ["command", "library"]) {
    const { seconds, billed } = results[who];
    bench.target(`C, ${who}: times faster than the best peer`, best(peers, "seconds") / seconds, {
      atLeast: 3,
    });
    bench.target(`C, ${who}: billed input ÷ the best peer's`, billed / best(peers, "billed"), {
      atMost: 0.2,
    });
    discardTarget(bench, `C, ${who}`, work, results[who]);
  }
  const gain = planOf(work).waitSeconds / results.plain.seconds;
  bench.target("C, no annotations: times faster than one at a time", gain, { atLeast: 7 });
  discardTarget(bench, "C, no annotations", work, results.plain);
}
