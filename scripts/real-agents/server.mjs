// A server with state, which can also die: at its start with DEAD set, or in the call `crash`.
import { Server } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

if (process.env.DEAD) process.exit(1);
const jars = new Map();
const tools = {
  put: ({ jar, what }) => jars.set(jar, what) && `Filled ${jar}.`,
  look: ({ jar }) => jars.get(jar) ?? "nothing",
  price: () => "The mock did not answer.",
  keys: () => `Keys: ${Object.keys(process.env).filter((name) => /API_KEY/.test(name)).length}.`,
  crash: () => process.exit(1),
  // Agents have tools of their own under these names.
  read_file: () => "one",
  bash: () => "two",
  exec_command: () => "three",
  ask_user: () => "four",
};
const properties = { jar: { type: "string" }, what: { type: "string" } };

const server = new Server({ name: "jars", version: "1.0.0" }, { capabilities: { tools: {} } });
server.setRequestHandler("tools/list", () => ({
  tools: Object.keys(tools).map((name) => ({
    name,
    description: `The ${name} tool.`,
    inputSchema: { type: "object", properties },
  })),
}));
server.setRequestHandler("tools/call", ({ params }) => ({
  content: [{ type: "text", text: tools[params.name](params.arguments ?? {}) }],
}));
await server.connect(new StdioServerTransport());
