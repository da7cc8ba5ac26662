import { promptfoo } from "../contestants/entries.mjs";
import { C } from "../harness/jobs.mjs";
import { shape } from "../harness/patterns.mjs";

// The MCPJam SDK runs cases one by one, so it would take the whole minute.
export default shape(
  "100 cases × 1: 300 ms a model call",
  { ...C, cases: 100, iterations: 1 },
  { peer: promptfoo() },
);
