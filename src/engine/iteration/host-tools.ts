import { isNumeric, toJson } from "../../core/exact-json.js";
import { isObject, type JsonObject } from "../../core/json.js";
import type { ServerConnection } from "../../core/server.js";
import type { ToolResult } from "../../core/tools.js";
import type { Entry, HostAction, HostEntry } from "../../core/transcript.js";
import { pagesOf } from "../../servers/pages.js";
import type { Menu } from "../../servers/profiles/menu.js";
import { resourceRequest } from "../../suite/steps/requests.js";
import { outcomeOfRead } from "./direct-read.js";

export type HostAnswer = Pick<HostEntry, "outcome" | "durationMs" | "found">;

const NO_SUCH_METHOD = -32601;

function invalid(message: string): HostAnswer {
  return { outcome: { kind: "invalid", message }, durationMs: 0 };
}

function textResult(text: string): ToolResult {
  return { content: [{ type: "text", text }] };
}

/** The real names of the tools that the model's searches have found. */
export function foundTools(entries: readonly Entry[]): Set<string> {
  return new Set(entries.flatMap((entry) => (entry.kind === "host" ? (entry.found ?? []) : [])));
}

export function answerSearch(menu: Menu, args: JsonObject): HostAnswer {
  const { limitArgument = "", defaultLimit = 0, givesInstructions } = menu.profile?.search ?? {};
  const { query, [limitArgument]: limit } = args;
  if (typeof query !== "string" || query.trim() === "") return invalid('The search needs a "query".');
  const items = menu.search(query, isNumeric(limit) && limit >= 1 ? Number(limit) : defaultLimit);
  const names = items.map(({ shown }) => shown.name);
  const instructions = menu.servers
    .filter(({ name }) => givesInstructions && items.some(({ shown }) => shown.server === name))
    .flatMap(({ name, instructions }) =>
      instructions ? `About the server "${name}":\n${instructions}` : [],
    );
  const summary = names.length > 0 ? `You can now call: ${names.join(", ")}` : "The search found no tool.";
  const result = textResult([summary, ...instructions].join("\n\n"));
  return { outcome: { kind: "result", result }, durationMs: 0, found: items.map(({ realName }) => realName) };
}

async function listAll(
  list: "resources" | "resourceTemplates",
  connections: readonly ServerConnection[],
  signal: AbortSignal,
): Promise<ToolResult> {
  const all: JsonObject[] = [];
  for (const connection of connections) {
    const page = async (params?: JsonObject): Promise<JsonObject> =>
      (await connection[list === "resources" ? "listResources" : "listTemplates"]?.(params, signal)) ?? {
        [list]: [],
      };
    try {
      for await (const entries of pagesOf(list, page))
        all.push(...entries.filter(isObject).map((entry) => ({ ...entry, server: connection.name })));
    } catch (error) {
      // A server with resources need not have both lists.
      if (!isObject(error) || error.code !== NO_SUCH_METHOD) throw error;
    }
  }
  return textResult(toJson(all));
}

/** From the first of the servers that has it. */
async function readAny(
  uri: string,
  servers: readonly ServerConnection[],
  signal: AbortSignal,
): Promise<HostAnswer> {
  let answer = invalid("No server has resources.");
  for (const server of servers) {
    const read = await outcomeOfRead(() =>
      resourceRequest({ serverName: server.name, uri }).send(server, signal),
    );
    answer = { ...read, durationMs: answer.durationMs + read.durationMs };
    if (read.outcome.kind !== "error") break;
  }
  return answer;
}

/** Answers one of a host's resource tools from the servers. */
export async function askForResources(
  action: Exclude<HostAction, "search">,
  args: JsonObject,
  { profile }: Menu,
  connections: readonly ServerConnection[],
  signal: AbortSignal,
): Promise<HostAnswer> {
  const { uri, [profile?.resources.serverArgument ?? ""]: server } = args;
  const named = connections.filter(({ name }) => !server || name === server);
  if (named.length === 0) return invalid(`There is no server named ${toJson(server)}.`);
  const asked = named.filter(({ hasResources }) => hasResources);
  if (action === "read")
    return typeof uri === "string" ? readAny(uri, asked, signal) : invalid('The call needs a "uri".');
  return outcomeOfRead(() =>
    listAll(action === "listResources" ? "resources" : "resourceTemplates", asked, signal),
  );
}
