import { isObject, type JsonObject, objectAt } from "../../core/json.js";
import { didYouMean } from "../../core/text.js";
import { HTTP_TOKEN, headerValue } from "../../servers/header-params.js";
import { couldNotRun, Finished } from "../conformance/check.js";
import { requireList } from "./lists.js";
import type { FixtureCall } from "./options.js";
import { type CheckSession, textOf } from "./session.js";
import type { RpcExchange } from "./wire.js";

export interface Called {
  tool: JsonObject;
  exchange: RpcExchange;
}

async function find(
  session: CheckSession,
  list: "tools" | "prompts",
  name: string,
  signal: AbortSignal,
): Promise<JsonObject> {
  const { items } = await requireList(session, list, signal);
  const item = items.find((each) => each.name === name);
  if (item) return item;
  const names = items.map((each) => textOf(each.name));
  throw new Finished(couldNotRun(`The server's ${list} do not include "${name}".${didYouMean(name, names)}`));
}

/** The arguments that a tool's schema wants repeated as headers. */
function mirrored(schema: unknown, value: unknown): [string, string][] {
  if (isObject(value)) {
    return Object.entries(value).flatMap(([key, item]) =>
      mirrored(objectAt(schema, "properties", key), item),
    );
  }
  const name = objectAt(schema)["x-mcp-header"];
  if (typeof name !== "string" || !HTTP_TOKEN.test(name) || value === null) return [];
  return [[`Mcp-Param-${name}`, headerValue(textOf(value))]];
}

/** The only way in which a check calls a tool. `call` always comes from the user. */
export async function callFixtureTool(
  session: CheckSession,
  { toolName: name, arguments: given = {} }: FixtureCall,
  signal: AbortSignal,
  extra: { _meta?: JsonObject; headers?: Record<string, string> } = {},
): Promise<Called> {
  const tool = await find(session, "tools", name, signal);
  const headers = {
    ...(session.modern && Object.fromEntries(mirrored(tool.inputSchema, given))),
    ...extra.headers,
  };
  const params = { name, arguments: given, _meta: extra._meta };
  return { tool, exchange: await session.request("tools/call", params, { signal, headers }) };
}

export function fixtureCalls(session: CheckSession, signal: AbortSignal): Promise<Called[]> {
  return session.once("fixture calls", async () => {
    const called: Called[] = [];
    for (const call of session.options.fixtures?.toolCalls ?? [])
      called.push(await callFixtureTool(session, call, signal));
    return called;
  });
}

export async function getFixturePrompts(session: CheckSession, signal: AbortSignal): Promise<void> {
  for (const { promptName: name, arguments: given } of session.options.fixtures?.promptGets ?? []) {
    await find(session, "prompts", name, signal);
    const exchange = await session.request("prompts/get", { name, arguments: given }, { signal });
    if (!exchange.result)
      throw new Finished(couldNotRun(`Prompt "${name}" got ${session.describe(exchange)}.`));
  }
}

/** Why a call has no result to judge, if it has none. */
export function unfinished(session: CheckSession, { tool, exchange }: Called): string | undefined {
  const { result } = exchange;
  const name = `Tool "${textOf(tool.name)}"`;
  const fix = "Give it arguments that work.";
  if (!result) return `${name} got ${session.describe(exchange)}. ${fix}`;
  if (result.resultType === "input_required") return `${name} asked for more input. Name one that does not.`;
  return result.isError
    ? `${name} reported an error (${session.log.quote(textOf(result.content))}). ${fix}`
    : undefined;
}
