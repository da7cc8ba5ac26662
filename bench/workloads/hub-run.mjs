import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { suiteOf } from "../contestants/entries.mjs";
import { median, printTable } from "../harness/bench.mjs";
import { P, runAll, Stage, secondsOf } from "../harness/hub.mjs";
import { C, get, job, put } from "../harness/jobs.mjs";

export const JOBS = {
  "C, 20 cases × 5": job(C),
  "250 iterations that write, instant model": job({
    cases: 50,
    iterations: 5,
    callsOf: (index) => [put(`k${index}`, "v"), get(`k${index}`)],
  }),
};

async function measure(bench, stage, database, rows) {
  if (database === "PostgreSQL") await stage.postgres();
  const [hub, url] = await Promise.all([stage.hub(), stage.server()]);
  await hub(`${P}/servers`, { name: "inventory", url });
  writeFileSync(join(stage.folder, ".mcp.json"), JSON.stringify({ mcpServers: { inventory: { url } } }));
  const options = { cwd: stage.folder, env: stage.env, maxBuffer: 2 ** 28 };
  for (const [name, work] of Object.entries(JOBS)) {
    const source = suiteOf(work);
    writeFileSync(join(stage.folder, "suite.yaml"), source);
    const ways = [
      () => promisify(execFile)(process.execPath, [stage.cli, "test", "suite.yaml"], options),
      async () => runAll(hub, [{ suiteId: (await hub(`${P}/eval-suites/from-file`, { source })).suite.id }]),
    ];
    const times = ways.map(() => []);
    for (let round = 0; round < 3; round++) {
      for (const [index, way] of ways.entries()) {
        await bench.api.reset(work.model);
        times[index].push(await secondsOf(way));
      }
    }
    const [local, hosted] = times.map(median);
    rows.push([`${name}, ${database}`, local.toFixed(2), hosted.toFixed(2)]);
    bench.target(`Hosted, ${name}, ${database}: (wall time − 1 s) ÷ local`, (hosted - 1) / local, {
      atMost: 1.2,
    });
  }
}

export default async function (bench) {
  const rows = [];
  for (const database of ["embedded", "PostgreSQL"])
    await Stage.use(bench, (stage) => measure(bench, stage, database, rows));
  printTable("A hosted run, from sending the file to the result", ["", "Local s", "Hosted s"], rows);
}
