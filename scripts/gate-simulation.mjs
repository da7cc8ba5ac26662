// Prints how often the regression gate fires, in 4,000 seeded pairs of runs for each cell: node scripts/gate-simulation.mjs
import { fileURLToPath } from "node:url";

const ITERATIONS = [5, 10, 30];

const same = (count, rate) => Array(count).fill(rate);
const spread = (count, low, high) =>
  Array.from({ length: count }, (_, at) => low + ((high - low) * at) / (count - 1));

/** The chance that an iteration passes, for each case of a suite. */
export const SUITES = {
  "1 case at 50%": same(1, 0.5),
  "3 cases at 80%": same(3, 0.8),
  "20 cases at 50%": same(20, 0.5),
  "20 cases at 90%": same(20, 0.9),
  "20 cases from 50% to 100%": spread(20, 0.5, 1),
  "100 cases at 50%": same(100, 0.5),
  "100 cases from 80% to 100%": spread(100, 0.8, 1),
};

/** Mulberry32. */
function seeded(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

function draw(runId, rates, iterations, random) {
  const cases = rates.map((rate, index) => ({
    suiteId: "s",
    caseId: `c${index}`,
    model: "m",
    definitionHash: "h",
    verdict: "passed",
    iterations: Array.from({ length: iterations }, () => ({
      outcome: random() < rate ? "passed" : "failed",
    })),
  }));
  return { runId, label: runId, verdict: "passed", gaps: [], inference: [], unselected: 0, cases };
}

/** How often the regression gate fails a run with the rates `after` against a baseline with the rates `before`. */
export function firing(
  applyGates,
  { before, after = before, iterations, baseIterations = iterations, runs },
) {
  const random = seeded(1);
  let fired = 0;
  for (let run = 0; run < runs; run++) {
    const baseline = draw("a", before, baseIterations, random);
    const { outcome } = applyGates(
      draw("b", after, iterations, random),
      { passRateRegression: {} },
      { baseline },
    );
    if (outcome === "failed") fired++;
    else if (outcome !== "passed") throw new Error(`The gate was ${outcome}.`);
  }
  return fired / runs;
}

function tables(applyGates) {
  const percent = (share) => `${(share * 100).toFixed(1)}%`;
  const rate = (setting) => firing(applyGates, { runs: 4000, ...setting });
  const table = (head, rows) =>
    [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
  const columns = ITERATIONS.map((count) => `${count} iterations`);
  const alarms = Object.entries(SUITES).map(([name, before]) => [
    name,
    ...[...ITERATIONS.map((count) => [count, count]), [30, 5], [5, 30]].map(([baseIterations, iterations]) =>
      percent(rate({ before, baseIterations, iterations })),
    ),
  ]);
  const suite = same(20, 0.9);
  const changes = [
    ...[5, 10, 15, 20].map((drop) => [`Every case drops ${drop} points`, suite, same(20, 0.9 - drop / 100)]),
    ["One case drops from 90% to 0%", suite, suite.with(0, 0)],
    ["One case drops from 100% to 0%", suite.with(0, 1), suite.with(0, 0)],
    ["One case drops from 100% to 50%", suite.with(0, 1), suite.with(0, 0.5)],
  ];
  const detections = changes.map(([name, before, after]) => [
    name,
    ...ITERATIONS.map((iterations) => percent(rate({ before, after, iterations }))),
  ]);
  return {
    alarms: table(["Unchanged suite", ...columns, "30, then 5", "5, then 30"], alarms),
    detections: table(["Change", ...columns], detections),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { buildSync } = await import("esbuild");
  const entryPoints = [fileURLToPath(new URL("../src/verdict/gates.ts", import.meta.url))];
  const { outputFiles } = buildSync({
    entryPoints,
    bundle: true,
    platform: "node",
    format: "esm",
    write: false,
  });
  const { applyGates } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  const { alarms, detections } = tables(applyGates);
  console.log(`${alarms}\n\n${detections}`);
}
