import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { messageOf } from "../core/errors.js";
import { toJson } from "../core/exact-json.js";
import { type JsonObject, objectAt, parseObject } from "../core/json.js";
import type { ServerConnection } from "../core/server.js";
import type { ToolDefinition } from "../core/tools.js";
import { textAt } from "./define.js";

const PROTOCOL_VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const METHOD_NOT_FOUND = { code: -32601, message: "Method not found" };
const INTERNAL = -32603;

export type ProxyAnswer = { result: object } | { error: { code: number; message: string } };

/** What an agent is shown of one server. */
export interface ProxiedServer {
  name: string;
  instructions?: string;
  /** As they are now. */
  tools(): readonly ToolDefinition[];
  /** Absent if it has none. */
  resources?: Pick<ServerConnection, "listResources" | "readResource">;
}

export interface AgentProxy {
  /** By a form of each server's name that every agent takes. */
  urls: Record<string, string>;
  /** The servers whose tools have not been asked for since the last `forget`. */
  unlisted(): string[];
  forget(): void;
  close(): Promise<void>;
}

/** Two names may have the same safe form. */
export function bySafeName(servers: readonly ProxiedServer[]): Map<string, ProxiedServer> {
  const named = new Map<string, ProxiedServer>();
  for (const server of servers) {
    let name = server.name.replace(/[^\w-]/g, "_");
    while (named.has(name)) name += "-2";
    named.set(name, server);
  }
  return named;
}

function listedForm({ server: _, declaredReadOnly: __, ...tool }: ToolDefinition): object {
  return tool;
}

function refusalOf(error: unknown): ProxyAnswer {
  const { code } = objectAt(error);
  return { error: { code: typeof code === "number" ? code : INTERNAL, message: messageOf(error) } };
}

/**
 * Serves one conversation's agent over Streamable HTTP on loopback. It sends no call to a server: `onCall` decides
 * each. The addresses hold a secret, so no other process can use them.
 */
export async function openProxy(
  servers: readonly ProxiedServer[],
  onCall: (name: string, args: unknown) => Promise<ProxyAnswer>,
): Promise<AgentProxy> {
  const secret = randomBytes(24).toString("hex");
  const named = bySafeName(servers);
  const byPath = new Map([...named].map(([name, server]) => [`/${secret}/${name}`, server]));
  const listed = new Map<ProxiedServer, string>();
  const closing = new AbortController();
  const { signal } = closing;

  async function answer(server: ProxiedServer, method: unknown, params: JsonObject): Promise<ProxyAnswer> {
    const { name, instructions, resources } = server;
    switch (method) {
      case "initialize": {
        const protocolVersion = PROTOCOL_VERSIONS.find((each) => each === params.protocolVersion);
        return {
          result: {
            protocolVersion: protocolVersion ?? PROTOCOL_VERSIONS[0],
            capabilities: { tools: { listChanged: true }, resources: resources && {} },
            serverInfo: { name, version: "0" },
            instructions: instructions || undefined,
          },
        };
      }
      case "ping":
        return { result: {} };
      case "tools/list":
        listed.set(server, toJson(server.tools()));
        return { result: { tools: server.tools().map(listedForm) } };
      case "tools/call":
        return onCall(textAt(params.name), params.arguments ?? {});
      case "resources/templates/list":
        return { result: { resourceTemplates: [] } };
      case "resources/list":
        return { result: (await resources?.listResources?.(params, signal)) ?? { resources: [] } };
      case "resources/read":
        if (resources)
          return { result: { contents: await resources.readResource(textAt(params.uri), signal) } };
    }
    return { error: METHOD_NOT_FOUND };
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const server = byPath.get(request.url ?? "");
    if (!server) return response.writeHead(404).end();
    if (request.method !== "POST") return response.writeHead(405, { allow: "POST" }).end();
    const message = parseObject(await readText(request));
    if (!message) return response.writeHead(400).end();
    const { id, method, params } = message;
    if (id === undefined || method === undefined) return response.writeHead(202).end();
    const isCall = method === "tools/call";
    // Agents wait only so long for an answer to begin.
    response
      .writeHead(200, { "content-type": isCall ? "text/event-stream" : "application/json" })
      .flushHeaders();
    const reply = {
      jsonrpc: "2.0",
      id,
      ...(await answer(server, method, objectAt(params)).catch(refusalOf)),
    };
    if (!isCall) return response.end(toJson(reply));
    const hasChanged = listed.get(server) !== toJson(server.tools());
    const notices = hasChanged ? [{ jsonrpc: "2.0", method: "notifications/tools/list_changed" }] : [];
    return response.end([...notices, reply].map((each) => `data: ${toJson(each)}\n\n`).join(""));
  }

  const http = createServer(
    (request, response) => void serve(request, response).catch(() => response.destroy()),
  );
  // Closing an idle connection could cut off a call that is just being sent on it.
  http.keepAliveTimeout = 0;
  await once(http.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  return {
    urls: Object.fromEntries([...named.keys()].map((name) => [name, `${origin}/${secret}/${name}`])),
    unlisted: () => servers.flatMap((server) => (listed.has(server) ? [] : server.name)),
    forget: () => listed.clear(),
    async close() {
      closing.abort();
      const closed = once(http.close(), "close");
      http.closeAllConnections();
      await closed;
    },
  };
}
