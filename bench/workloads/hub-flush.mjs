import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { suiteOf } from "../contestants/entries.mjs";
import { median, printTable } from "../harness/bench.mjs";
import { callerOf, P, runAll, Stage, secondsOf } from "../harness/hub.mjs";
import { JOBS } from "./hub-run.mjs";
import { resultAt } from "./ingest.mjs";

const NO_FLUSH = `import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
fs.fsyncSync = fs.fdatasyncSync = () => {};
fs.fdatasync = (_, done) => done(null);
syncBuiltinESMExports();
`;

/** The same build with its flushes taken out, or the built checkout that BENCH_BASELINE names. */
function makeBaseline(stage) {
  if (process.env.BENCH_BASELINE) stage.cli = resolve(process.env.BENCH_BASELINE, "dist/cli.js");
  else {
    const file = join(stage.folder, "no-flush.mjs");
    writeFileSync(file, NO_FLUSH);
    stage.env.NODE_OPTIONS = `--import=${pathToFileURL(file)}`;
  }
}

/** Starts a hub, and gives the work that it is timed on. */
async function tasksOn(bench, stage) {
  const { reportEvalResults } = await import(join(bench.product, "dist/index.js"));
  const served = await stage.start("serve", "--port", "0");
  const hub = callerOf(served);
  await hub(`${P}/servers`, { name: "inventory", url: await stage.server() });
  const results = Array.from({ length: 10_000 }, (_, at) => resultAt(at));
  const uploads = async (count, suiteName) => {
    for (let at = 0; at < count; at++)
      await hub(`${P}/eval-ingest/report`, { suiteName, results: results.slice(0, 10) });
  };
  const hosted = Object.entries(JOBS).map(([name, work]) => [
    `Hosted, ${name}`,
    async () => {
      await bench.api.reset(work.model);
      const { suite } = await hub(`${P}/eval-suites/from-file`, { source: suiteOf(work) });
      await runAll(hub, [{ suiteId: suite.id }]);
    },
  ]);
  const input = { baseUrl: served.url, apiKey: served.apiKey, suiteName: "Inventory", strict: true, results };
  return {
    "One upload of 10,000 results": () => reportEvalResults(input),
    "80 uploads of 10, one at a time": () => uploads(80, "Alone"),
    "80 uploads of 10, 8 at a time": () => Promise.all([..."abcdefgh"].map((name) => uploads(10, name))),
    ...Object.fromEntries(hosted),
  };
}

async function measure(bench, flushing, baseline) {
  makeBaseline(baseline);
  const hubs = [await tasksOn(bench, flushing), await tasksOn(bench, baseline)];
  const rows = [];
  for (const name of Object.keys(hubs[0])) {
    const times = [[], []];
    for (let round = 0; round < (bench.runs ?? 5); round++) {
      for (const side of round % 2 ? [1, 0] : [0, 1]) times[side].push(await secondsOf(hubs[side][name]));
    }
    const ratio = median(times[0].map((seconds, round) => seconds / times[1][round]));
    rows.push([name, ...[...times.map(median), ratio].map((value) => value.toFixed(2))]);
    bench.target(`${name}: flushing ÷ not`, ratio, { atMost: 1.25 });
  }
  printTable("What flushing costs the embedded hub", ["", "Flushing s", "Not s", "Median ratio"], rows);
}

export default function (bench) {
  return Stage.use(bench, (flushing) => Stage.use(bench, (baseline) => measure(bench, flushing, baseline)));
}
