import type { Listing, ToolAnswer, ToolRequest } from "../../core/server.js";
import type { ToolDefinition } from "../../core/tools.js";
import { visibleTools } from "../../servers/hosts.js";
import type { ServerHandle } from "../manager/server-handle.js";

export interface Callable {
  definition: ToolDefinition;
  call(request: ToolRequest): Promise<ToolAnswer>;
  /** The server's tool that it was made from, perhaps with changes of the user's. */
  origin?: ServerTool;
  /** Calls go through the user's own `execute`. */
  wrapped?: boolean;
}

/** One server's tools, as a manager handed them out. */
export interface ServerToolSet {
  tools: readonly ToolDefinition[];
  /** What the connection had read by then. */
  listing: Listing;
  /** Nothing while the server is disconnected. */
  current(signal: AbortSignal): Promise<Listing | undefined>;
  call(request: ToolRequest): Promise<ToolAnswer>;
  handle(): ServerHandle | undefined;
}

export interface ServerTool {
  definition: ToolDefinition;
  toolSet: ServerToolSet;
}

/** By the `execute` and the `inputSchema` of each tool that a manager handed out. A copy of the tool keeps those. */
export const managedTools = new WeakMap<object, ServerTool>();

/** The fields in which the user's copy of a tool differs from the server's. */
function editsOf(copy: ToolDefinition, original: ToolDefinition): Partial<ToolDefinition> {
  const isEdit = ([key, value]: [string, unknown]): boolean =>
    key !== "_meta" && value !== Reflect.get(original, key);
  return Object.fromEntries(Object.entries(copy).filter(isEdit));
}

/**
 * The tools that a runner was given, after their server's list has changed. One who left some of its tools out, or
 * wrapped them, chose what the model may call, so then no new tool is added.
 */
export function followed(given: readonly Callable[], toolSet: ServerToolSet, now: Listing): Callable[] {
  const listed = new Map(now.tools.toReversed().map((tool) => [tool.name, tool]));
  const kept = given.flatMap((callable): Callable[] => {
    const { definition, origin } = callable;
    if (!origin) return [callable];
    const current = listed.get(origin.definition.name);
    return current
      ? [{ ...callable, definition: { ...current, ...editsOf(definition, origin.definition) } }]
      : [];
  });
  const unwrapped = new Set(
    given.flatMap(({ origin, wrapped }) => (origin && !wrapped ? origin.definition.name : [])),
  );
  if (!visibleTools(toolSet).every(({ name }) => unwrapped.has(name))) return kept;
  const known = new Set([...unwrapped, ...given.map(({ definition }) => definition.name)]);
  const added = now.tools.filter(({ name }) => !known.has(name));
  return [...kept, ...added.map((definition) => ({ definition, call: toolSet.call }))];
}
