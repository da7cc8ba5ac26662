import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import type { Json } from "./model-api-wire.js";

export interface TestTool {
  name: string;
  /** Returns text or a whole result. What it throws becomes a JSON-RPC error. */
  run?: (args: Json, context: Json) => unknown;
  [field: string]: unknown;
}

export const READ_ONLY = { annotations: { readOnlyHint: true } };
export const DESTRUCTIVE = { annotations: { readOnlyHint: false, destructiveHint: true } };

/** The official SDK's server on loopback, with tools that are functions of the test. */
export async function startMcpServer(
  tools: TestTool[],
  widgets: Record<string, string | object> = {},
  options: Json = {},
) {
  /** Every call that arrived, in order. */
  const calls: { name: string; args: Json }[] = [];
  /** A test may add prompts, each a function from its arguments to its messages. */
  const prompts: Record<string, (args: Json) => Json[]> = {};
  const handler = createMcpHandler(() => {
    const server = new Server(
      { name: "jars", version: "1.0.0" },
      { capabilities: { tools: {}, resources: {} }, ...options },
    );
    if (Object.keys(prompts).length > 0) {
      server.registerCapabilities({ prompts: {} });
      server.setRequestHandler("prompts/get", ({ params }) => ({
        messages: prompts[params.name](params.arguments),
      }));
    }
    server.setRequestHandler("resources/read", ({ params: { uri } }) => {
      if (!widgets[uri]) throw new Error(`No resource ${uri}`);
      const content = typeof widgets[uri] === "string" ? { text: widgets[uri] } : widgets[uri];
      return { contents: [{ uri, mimeType: "text/html;profile=mcp-app", ...content }] };
    });
    server.setRequestHandler("tools/list", () => ({
      tools: tools.map(({ run: _run, ...tool }) => ({ inputSchema: { type: "object" as const }, ...tool })),
    }));
    server.setRequestHandler("tools/call", async ({ params: { name, arguments: args = {} } }, context) => {
      calls.push({ name, args });
      const result: Json = (await tools.find((tool) => tool.name === name)?.run?.(args, context)) ?? "ok";
      return typeof result === "string" ? { content: [{ type: "text", text: result }] } : result;
    });
    return server;
  });
  const http = createServer(toNodeHandler(handler));
  await once(http.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
  async function close() {
    const closed = new Promise((resolve) => http.close(resolve));
    http.closeAllConnections();
    await closed;
  }
  return { url, servers: { jars: { config: { url } } }, calls, prompts, close };
}
