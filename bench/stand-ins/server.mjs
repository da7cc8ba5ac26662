// The official SDK's server, over stdio or HTTP. Its one argument is its options as JSON.
import { randomUUID } from "node:crypto";
import { openSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { resultOf } from "./script.mjs";

const {
  tools: count,
  annotated = true,
  readOnly = false,
  delayMs = 0,
  resultBytes = 0,
  clock = false,
  freshIds = false,
  http = false,
  log,
} = JSON.parse(process.argv[2]);

function tool(name, readOnlyHint) {
  return {
    name,
    description: `${name} works on one record of the inventory, which it finds by its key. The reply is a sentence that names the record. Use it when the user asks about a single record and has given its key; for anything else, ask the user which record they mean.`,
    inputSchema: {
      type: "object",
      properties: {
        key: { type: "string", description: "The key of the record, exactly as the user wrote it" },
        value: { type: "string", description: "The text to store in the record or to compare it with" },
        limit: { type: "integer", description: "The most lines of detail to return" },
      },
      required: ["key"],
    },
    ...(annotated && { annotations: { readOnlyHint: readOnlyHint || readOnly, destructiveHint: false } }),
  };
}

const writers = Math.floor(count / 5) - 1;
const tools = [
  ...Array.from({ length: count - writers - 2 }, (_, index) => tool(`look_up_${index}`, true)),
  ...Array.from({ length: writers - 1 }, (_, index) => tool(`update_${index}`, false)),
  tool("clear_values", false),
  tool("get_value", true),
  tool("put_value", false),
];
const padding = "".padEnd(resultBytes, '\n{"shelf": 12, "item": "jar of honey", "left": 340}');
const state = new Map();
const logFile = openSync(log, "a");

function textOf(call) {
  const time = clock ? ` Checked at ${new Date().toISOString()}.` : "";
  const request = freshIds ? ` Request id: ${randomUUID()}.` : "";
  return resultOf(call, state, freshIds ? randomUUID() : undefined) + time + request + padding;
}

function newServer() {
  const server = new Server({ name: "inventory", version: "1.0.0" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({ tools }));
  server.setRequestHandler("tools/call", async ({ params }) => {
    writeSync(logFile, `${params.name} ${JSON.stringify(params.arguments)}\n`);
    if (delayMs) await sleep(delayMs);
    return { content: [{ type: "text", text: textOf(params) }] };
  });
  return server;
}

if (http) {
  const { createServer } = await import("node:http");
  const { toNodeHandler } = await import("@modelcontextprotocol/node");
  const listener = createServer(toNodeHandler(createMcpHandler(newServer)));
  listener.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${listener.address().port}/mcp`));
  process.on("disconnect", () => process.exit());
} else serveStdio(newServer);
