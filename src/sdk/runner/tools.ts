import { messageOf, RunError, usageError } from "../../core/errors.js";
import { toJson } from "../../core/exact-json.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { groupBy } from "../../core/lists.js";
import type { Listing, ServerConnection, ToolAnswer, ToolRequest } from "../../core/server.js";
import type { ToolPolicy } from "../../core/tools.js";
import { MAX_TIMER_MS, settlesWithin, unlessAborted } from "../../core/waiting.js";
import { Toolbox } from "../../engine/index.js";
import { DEFAULTS } from "../../options/settings.js";
import { toolOutcome } from "../../servers/results.js";
import type { RunnerTool, RunnerTools } from "../manager/types.js";
import { type Callable, followed, managedTools, type ServerTool } from "./server-tools.js";

type Outcome = ToolAnswer["outcome"];
type Execute = (args: unknown, options: JsonObject) => unknown;

const OWN = "local";
let ownCalls = 0;

function lost(cause: "timeout" | "connection", message: string): Outcome {
  return { kind: "lost", cause, message };
}

function outcomeOfValue(value: unknown): Outcome {
  const blocks = isObject(value) && value.content;
  if (isObject(value) && Array.isArray(blocks) && blocks.every((block) => typeof block?.type === "string"))
    return toolOutcome(value);
  const text = typeof value === "string" ? value : (toJson(value) ?? "");
  return { kind: "result", result: { content: [{ type: "text", text }] } };
}

/** A wrapper around a manager's tool passes its lost connection on. Anything else is the tool's own error. */
function outcomeOfError(error: unknown): Outcome {
  if (error instanceof RunError && error.phase === "setup") return lost("connection", error.message);
  return { kind: "result", result: { content: [{ type: "text", text: messageOf(error) }], isError: true } };
}

async function callOwn(
  execute: Execute,
  { arguments: args, timeoutMs, signal }: ToolRequest,
): Promise<ToolAnswer> {
  const start = performance.now();
  const options = { toolCallId: `call_${++ownCalls}`, messages: [], abortSignal: signal };
  // A copy, so that a tool cannot change what the model is graded on.
  const working = (async () => execute(structuredClone(args), options))()
    .then(outcomeOfValue)
    .catch(outcomeOfError);
  const ending = unlessAborted(working, signal).catch(() => lost("connection", "It was cancelled."));
  const inTime = await settlesWithin(ending, timeoutMs);
  const outcome = inTime ? await ending : lost("timeout", `It did not return within ${timeoutMs} ms.`);
  return { outcome, durationMs: performance.now() - start, generation: 0 };
}

/** JSON Schema as it is, or out of one of the AI SDK's forms: its wrapper, zod, or a Standard Schema. */
async function readSchema(
  given: unknown,
): Promise<{ json: unknown; parse?(args: unknown): Promise<unknown> }> {
  if (given === undefined) return { json: { type: "object" } };
  if (isObject(given) && !("~standard" in given || "jsonSchema" in given)) return { json: given };
  const { asSchema } = await import("./foreign-schema.js");
  const { jsonSchema, validate } = asSchema(given as Parameters<typeof asSchema>[0]);
  const parse = async (args: unknown): Promise<unknown> => {
    const parsed = await validate?.(args);
    if (parsed && !parsed.success) throw parsed.error;
    return parsed ? parsed.value : args;
  };
  return { json: await jsonSchema, parse };
}

/** The server's tool that this one is, or that it wraps. */
export function serverToolBehind({ execute, inputSchema }: RunnerTool): ServerTool | undefined {
  return (
    (execute && managedTools.get(execute)) ??
    (isObject(inputSchema) ? managedTools.get(inputSchema) : undefined)
  );
}

async function loadCallable(name: string, tool: RunnerTool): Promise<Callable> {
  const { execute, inputSchema, ...described } = tool;
  const known = execute && managedTools.get(execute);
  const { json, parse = async (args: unknown): Promise<unknown> => args } =
    known && isObject(inputSchema) && "jsonSchema" in inputSchema
      ? { json: inputSchema.exact ?? inputSchema.jsonSchema }
      : await readSchema(inputSchema);
  const origin = serverToolBehind(tool);
  const server = origin?.definition.server ?? String(tool._meta?._serverId ?? OWN);
  const definition = { ...known?.definition, ...described, server, name, inputSchema: json };
  const run: Execute = async (args, options) => (execute as Execute).call(tool, await parse(args), options);
  if (!known) return { definition, origin, wrapped: true, call: (request) => callOwn(run, request) };
  return {
    definition,
    origin,
    call: (request) => known.toolSet.call({ ...request, toolName: known.definition.name }),
  };
}

function buildLocalConnection(name: string, given: Callable[]): ServerConnection {
  const byName = new Map<string, Callable>();
  const listingOf = (callables: Callable[], instructions: string | undefined): Listing => {
    for (const each of callables.toReversed()) byName.set(each.definition.name, each);
    return { tools: callables.map(({ definition }) => definition), instructions };
  };
  const toolSet = given.find(({ origin }) => origin)?.origin?.toolSet;
  let read = toolSet?.listing;
  let listing = listingOf(given, read?.instructions);
  return {
    name,
    transport: "stdio",
    ...listing,
    async listing(signal) {
      const now = await toolSet?.current(signal);
      if (toolSet && now && now !== read)
        [read, listing] = [now, listingOf(followed(given, toolSet, now), now.instructions)];
      return listing;
    },
    // The manager's connection applies a server's own timeout to each call.
    timeoutMs: name === OWN ? MAX_TIMER_MS : DEFAULTS.setupTimeoutMs,
    interactive: false,
    incidents: [],
    get worksOnCopy() {
      return given.every(({ origin }) => origin?.toolSet.handle()?.here.worksOnCopy);
    },
    call: async (request) => {
      const answer = await byName.get(request.toolName)?.call(request).catch(outcomeOfError);
      const outcome = answer ?? lost("connection", "The tool is gone.");
      return "kind" in outcome ? { outcome, durationMs: 0, generation: 0 } : outcome;
    },
    // The manager owns the connections behind these tools.
    readResource: async () => [],
    restart: async () => {},
    close: async () => {},
  };
}

/** Each tool with its name. One that could not be called is refused. */
export function namedTools(tools: RunnerTools): [string, RunnerTool][] {
  return Object.entries(tools).map(([key, tool]) => {
    const name = Array.isArray(tools) ? tool?.name : key;
    if (name && typeof tool?.execute === "function") return [name, tool];
    throw usageError(
      `Tool "${name ?? key}" needs a name and an execute function.`,
      "Take tools from getTools(), not from listTools().",
    );
  });
}

export async function buildToolbox(
  tools: [string, RunnerTool][],
  policy: ToolPolicy | undefined,
): Promise<Toolbox> {
  const callables = await Promise.all(tools.map(([name, tool]) => loadCallable(name, tool)));
  const servers = groupBy(callables, ({ definition }) => definition.server);
  const connections = servers.map((group) => buildLocalConnection(group[0].definition.server, group));
  return new Toolbox(connections, undefined, policy);
}
