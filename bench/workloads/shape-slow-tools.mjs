import { C } from "../harness/jobs.mjs";
import { shape } from "../harness/patterns.mjs";

export const SLOW_TOOLS = { ...C, server: { delayMs: 200 } };

export default shape("Slow tools: C with 200 ms a tool call", SLOW_TOOLS, { peer: null });
