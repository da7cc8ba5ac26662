// A stdio server whose read-only tools keep state in its session. It logs its start and each call to the file it is given.

import { appendFileSync } from "node:fs";
import { Server } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

const log = (line) => appendFileSync(process.argv[2], `${line}\n`);
let shelf = "none";
const tools = {
  select({ name }) {
    shelf = name;
    return "selected";
  },
  look: () => `the ${shelf} shelf, at ${new Date().toISOString()}`,
  async unlock() {
    tools.secret = () => "found";
    await server.sendToolListChanged();
    return "unlocked";
  },
};

const server = new Server(
  { name: "shelves", version: "1.0.0" },
  { capabilities: { tools: { listChanged: true } } },
);
server.setRequestHandler("tools/list", () => ({
  tools: Object.keys(tools).map((name) => ({
    name,
    inputSchema: { type: "object" },
    annotations: { readOnlyHint: true },
  })),
}));
server.setRequestHandler("tools/call", async ({ params }) => {
  log(params.name);
  return { content: [{ type: "text", text: await tools[params.name](params.arguments) }] };
});
log("start");
await server.connect(new StdioServerTransport());
