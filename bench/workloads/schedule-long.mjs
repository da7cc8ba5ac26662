import { command } from "../contestants/entries.mjs";
import { C, lookUp } from "../harness/jobs.mjs";
import { shape } from "../harness/patterns.mjs";

const callsOf = (index) => Array.from({ length: 8 }, (_, step) => lookUp(index, step)).flat();

export const LONG = { ...C, cases: 5, callsOf };

export default shape("Long conversations: 5 cases × 5, 8 tool calls each, 300 ms a model call", LONG, {
  ours: [{ ...command(), faster: 2 }],
});
