import { isolatedCommand } from "../contestants/entries.mjs";
import { shape } from "../harness/patterns.mjs";
import { SLOW_TOOLS } from "./shape-slow-tools.mjs";

export default shape("Slow tools: C with 200 ms a tool call", SLOW_TOOLS, {
  ours: [{ ...isolatedCommand("independent"), faster: 4 }],
});
