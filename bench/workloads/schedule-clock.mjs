import { command } from "../contestants/entries.mjs";
import { C } from "../harness/jobs.mjs";
import { shape } from "../harness/patterns.mjs";

export default shape(
  "Clock and failures: C with the time in each result, and three cases that fail",
  { ...C, failing: 3, server: { clock: true } },
  { ours: [{ ...command(), faster: 2 }] },
);
