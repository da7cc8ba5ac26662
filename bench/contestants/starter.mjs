// The floor of a fresh server for each iteration: the official client starts them, enough at once to fill the cores.
import { availableParallelism } from "node:os";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { input, sumOver } from "./input.mjs";

const start = performance.now();
const passes = await sumOver(Array(input.count), 2 * availableParallelism(), async () => {
  const client = new Client({ name: "bare", version: "1.0.0" });
  await client.connect(new StdioClientTransport(input.server));
  const { tools } = await client.listTools();
  await client.close();
  return Number(tools.length > 0);
});
console.log(JSON.stringify({ passes, startSeconds: (performance.now() - start) / 1000 }));
