import { command, isolatedCommand } from "../contestants/entries.mjs";
import { C, get, put } from "../harness/jobs.mjs";
import { shape } from "../harness/patterns.mjs";

const callsOf = (index) => [put(`k${index}`, `v${index}`), get(`k${index}`)];
const setup = [{ tool: "clear_values", arguments: { key: "all" } }];

export const WRITE_THEN_READ = { ...C, cases: 10, callsOf };

export default shape(
  "Write then read: 10 cases × 5, each with its own key, 300 ms a model call",
  WRITE_THEN_READ,
  { ours: [command(), { ...isolatedCommand({ reset: "setup" }, { setup }), faster: 1.75 }] },
);
