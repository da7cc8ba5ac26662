import { command, isolatedCommand } from "../contestants/entries.mjs";
import { createThenRead, lookUp } from "../harness/jobs.mjs";
import { shape } from "../harness/patterns.mjs";

const settings = {
  cases: 5,
  iterations: 3,
  callsOf: (index) => (index % 5 === 2 ? createThenRead(index) : lookUp(index)),
  model: { delayMs: 2000 },
  server: { delayMs: 500, freshIds: true },
};

export default shape(
  "Realistic waits: 5 cases × 3, a 2 s model, 500 ms tools, fresh ids, and a fifth of the cases write",
  settings,
  { ours: [command(), isolatedCommand("independent")] },
);
