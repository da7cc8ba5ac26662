// Measures rows at both sizes, beside their floors, and prints their table.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { median, printTable } from "../harness/bench.mjs";
import { worlds } from "./world.mjs";

const SHOWN = 10;
/** A row is not repeated once it has taken this long. */
const ENOUGH_MS = 1500;

/** Throws unless the output holds the text, or the function accepts it. */
export async function expect(w, output, expected) {
  const wanted = typeof expected === "function" ? expected : String(await w.fill(expected));
  if (await (typeof wanted === "function" ? wanted(output, w) : output.includes(wanted))) return;
  throw new Error(`Expected ${wanted} in: ${output.slice(0, 400)}`);
}

/** The time of some work, with the CPU time that `cpuNow` counts. */
export async function timed(work, cpuNow) {
  const [cpu, start] = [cpuNow(), performance.now()];
  const value = await work();
  return { wall: performance.now() - start, cpu: cpuNow() - cpu, value };
}

/** A process, and then `floorArgs` on the same files and requests. `reads` are files that no argument names. */
export async function sampleProcess(w, args, given) {
  const { exit = 0, shows, database, width, reads = [], floorArgs, ...settings } = given;
  const isFile = (name) => existsSync(join(w.folder, name)) && statSync(join(w.folder, name)).isFile();
  const files = args.filter(isFile).map((name) => (isFile(`${name}.json`) ? `${name}.json` : name));
  await w.services.call("tape");
  const own = await w.node(args, settings);
  if (own.code !== exit) throw new Error(`It ended with ${own.code}: ${own.output.slice(-600)}`);
  const written = args.filter((name) => isFile(name) && !name.endsWith(".yaml") && !files.includes(name));
  const output = own.output + written.map((name) => w.read(name)).join("");
  await expect(w, output, shows);
  const sizes = await w.services.call("tape");
  w.write("floor.json", {
    files: [...files, ...reads],
    bare: w.services.bare,
    sizes,
    bytes: Buffer.byteLength(output),
    database,
    width,
  });
  const floor = await w.node(floorArgs ?? [join(import.meta.dirname, "floor.mjs")]);
  if (floor.code !== 0) throw new Error(`Its floor ended with ${floor.code}: ${floor.output.slice(-600)}`);
  return { own, floor };
}

async function fastest(bench, w, sample, runs) {
  const samples = [];
  let start;
  do {
    try {
      samples.push(await sample(w));
    } finally {
      for (const undo of w.after.splice(0)) await undo();
    }
    // The first sample also waits for its fixtures.
    start ??= performance.now() - samples[0].own.wall;
  } while (samples.length < (bench.runs ?? runs) && (bench.runs || performance.now() - start < ENOUGH_MS));
  const least = (who, figure) => Math.min(...samples.map((each) => each[who][figure]));
  const clock = bench.breadth.cpu ? "cpu" : "wall";
  return { ms: least("own", clock), floor: least("floor", clock), mb: least("own", "mb") };
}

const number = (value) =>
  Number.isNaN(value)
    ? ""
    : value.toLocaleString(
        "en",
        Math.abs(value) < 100 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 },
      );

function figuresOf([usual, large]) {
  const { ms, floor } = large;
  const memory = { usualMb: usual.mb, largeMb: large.mb };
  return {
    usual: usual.ms,
    ms,
    growth: ms / usual.ms,
    floor,
    ratio: ms / floor,
    excess: ms - floor,
    ...memory,
  };
}

function print(bench, title, results) {
  const sorted = results.toSorted((a, b) => b.excess - a.excess);
  const shown = bench.breadth.all || bench.breadth.only ? sorted : sorted.slice(0, SHOWN);
  const rest = sorted.slice(shown.length);
  const over = (name, pick) => {
    const figures = Object.keys(sorted[0]).map((key) => [key, pick(rest.map((row) => row[key]))]);
    return { ...Object.fromEntries(figures), name, grows: "" };
  };
  const summary =
    rest.length > 0
      ? [
          over(`The other ${rest.length}: median`, median),
          over("The most of each column", (values) => Math.max(...values)),
        ]
      : [];
  const memory = sorted.every(({ usualMb }) => usualMb > 0);
  const cells = (row) => [
    ...[row.name, row.grows, number(row.usual), number(row.ms), `${row.growth.toFixed(1)}×`],
    ...[number(row.floor), `${number(row.ratio)}×`, number(row.excess)],
    ...(memory ? [`${Math.round(row.usualMb)}, ${Math.round(row.largeMb)}`] : []),
  ];
  const head = [title, "Ten times the", "Usual", "Tenfold", "Growth", "Floor", "Ratio", "Excess"];
  const rows = [...shown.map((row) => ({ ...row, name: `\`${row.name}\`` })), ...summary].map(cells);
  printTable(
    `${title}: ${results.length} rows, ${bench.breadth.cpu ? "CPU" : "wall"} ms`,
    memory ? [...head, "Peak MB"] : head,
    rows,
  );
}

/** `rows` are `{name, covers, grows, sample(world)}`. Each of `entries()` must be covered by one. */
export async function survey(bench, title, rows, { entries, runs }) {
  const { only } = bench.breadth;
  const covered = new Set(rows.flatMap(({ covers }) => covers));
  const missing = (await entries()).filter((entry) => !covered.has(entry));
  const faults = missing.map((entry) => `${entry} has no row.`);
  const results = [];
  const both = await worlds(bench);
  for (const { name, grows, sample } of rows.filter((row) => !only || only.test(row.name))) {
    try {
      const sizes = [];
      for (const w of both) sizes.push(await fastest(bench, w, sample, runs));
      results.push({ name, grows, ...figuresOf(sizes) });
      if (bench.breadth.all)
        console.error(
          `${name}: ${sizes.map(({ ms, floor }) => `${number(ms)} ms over ${number(floor)}`).join(", then ")}`,
        );
    } catch (error) {
      console.error(`${name}: ${error.message}`);
      faults.push(`${name} did not do its job.`);
    }
  }
  if (results.length > 0) {
    print(bench, title, results);
    // Tenfold is linear. The rest is room for noise, which below 10 ms is all that there is to see.
    const growths = results.filter(({ ms }) => ms >= 10).map(({ growth }) => growth);
    bench.target(`${title}: the worst growth`, Math.max(1, ...growths), { atMost: 15 });
  }
  bench.faults.push(...faults);
}
