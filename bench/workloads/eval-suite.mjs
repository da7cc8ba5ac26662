import { mcpjam } from "../contestants/entries.mjs";
import { evalSuite } from "../contestants/eval-suite.mjs";
import { best } from "../harness/bench.mjs";
import { C, job } from "../harness/jobs.mjs";

const WORKLOADS = [
  { name: "A", title: "1 iteration, instant model", settings: { cases: 1, iterations: 1 }, runs: 7 },
  { name: "B", title: "50 cases × 20, instant model", settings: { cases: 50, iterations: 20 } },
  { name: "C", title: "20 cases × 5, 300 ms a model call", settings: C, billed: true },
];

export default async function (bench) {
  for (const { name, title, settings, runs, billed } of WORKLOADS) {
    // The MCPJam SDK runs iterations side by side unasked.
    const contestants = { ours: evalSuite("independent"), peer: mcpjam() };
    const { ours, peer } = await bench.compare(`${name} as code: ${title}`, job(settings), contestants, {
      runs,
    });
    const figures = { seconds: "wall time", mb: "memory", ...(billed && { billed: "billed input" }) };
    for (const [figure, word] of Object.entries(figures))
      bench.target(`${name}, EvalSuite: ${word} ÷ the MCPJam SDK's`, ours[figure] / best([peer], figure), {
        under: 1,
      });
  }
}
