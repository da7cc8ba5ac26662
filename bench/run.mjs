// npm run bench [-- names...] [options]. See README.md in this folder.
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { Bench } from "./harness/bench.mjs";
import { isolated, rerunIsolated } from "./harness/isolation.mjs";
import { installPeers, PEERS } from "./harness/peers.mjs";
import { startApi } from "./harness/start-api.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: "string" },
    "no-peers": { type: "boolean" },
    only: { type: "string" },
    all: { type: "boolean" },
    cpu: { type: "boolean" },
    product: { type: "string", default: join(import.meta.dirname, "..") },
  },
});

function refuse(message) {
  console.error(message);
  process.exit(2);
}

/** A name also selects its family: `shape` is every `shape-*`. */
function select(names) {
  const all = readdirSync(join(import.meta.dirname, "workloads")).map((file) => basename(file, ".mjs"));
  const chosen = names.flatMap((name) => {
    const family = all.filter((workload) => `${workload}-`.startsWith(`${name.toLowerCase()}-`));
    return family.length > 0
      ? family
      : refuse(`No workload is named ${name}. Choose from: ${all.join(", ")}.`);
  });
  return all.filter((workload) => names.length === 0 || chosen.includes(workload));
}

const workloads = select(positionals);
const peers = !values["no-peers"] && !workloads.every((name) => name.startsWith("breadth-"));
const product = resolve(values.product);
const runs = values.runs === undefined ? undefined : Number(values.runs);
if (runs !== undefined && !(Number.isInteger(runs) && runs > 0))
  refuse("--runs takes a whole number from 1.");
if (!existsSync(join(product, "dist/cli.js"))) refuse(`${product} has no dist/cli.js. Run npm run build.`);

if (!isolated) {
  if (peers) installPeers();
  const status = rerunIsolated();
  if (status !== undefined) process.exit(status);
}

console.log(
  [
    `${availableParallelism()} cores (${cpus()[0]?.model.trim()}), Node ${process.versions.node}, load ${loadavg()[0].toFixed(2)} at the start.`,
    isolated
      ? "Network: loopback only."
      : "Network: no namespace here, so the peers' proxy is a closed port.",
    ...Object.values(peers ? PEERS : {}).flatMap((peer) => peer.note ?? []),
  ].join(" "),
);

const scratch = mkdtempSync(join(tmpdir(), "mcp-verdict-bench-"));
const api = await startApi(scratch);
const breadth = { only: values.only && new RegExp(values.only), all: values.all, cpu: values.cpu };
const bench = new Bench({ api, scratch, product, peers, runs, breadth });
try {
  for (const name of workloads) await (await import(`./workloads/${name}.mjs`)).default(bench);
  process.exitCode = bench.conclude() ? 0 : 1;
  if (bench.faults.length > 0) throw new Error(bench.faults.join("\n"));
} catch (error) {
  console.error(error);
  process.exitCode = 2;
} finally {
  api.stop();
  await bench.end();
}
if (process.exitCode !== 2) rmSync(scratch, { recursive: true });
