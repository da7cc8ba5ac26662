import type { Listing, ServerConnection } from "../../core/server.js";
import type { ToolResult } from "../../core/tools.js";
import type { BreakageKind, ToolId } from "./report.js";

export interface Breakage extends ToolId {
  kind: BreakageKind;
  /** What each call gets; absent when the tool goes missing. */
  result?: ToolResult;
  resultOf?: string | null;
}

/** The connection with one tool broken. Calls to that tool never reach the server. */
export function withBrokenTool(
  real: ServerConnection,
  { server, toolName, result }: Breakage,
): ServerConnection {
  if (real.name !== server) return real;
  const stays = ({ name }: { name: string }): boolean => result !== undefined || name !== toolName;
  const without = ({ tools, firstPageSize, instructions }: Listing): Listing => ({
    tools: tools.filter(stays),
    firstPageSize: tools.slice(0, firstPageSize).filter(stays).length,
    instructions,
  });
  let last: { real: Listing; broken: Listing } | undefined;
  // A made-up answer comes from the same process as the last real one, or it would look like a restart.
  let generation = 0;
  return {
    name: real.name,
    transport: real.transport,
    ...without(real),
    unlisted: real.tools.filter((tool) => !stays(tool)),
    timeoutMs: real.timeoutMs,
    interactive: real.interactive,
    get incidents() {
      return real.incidents;
    },
    async listing(signal) {
      const now = (await real.listing?.(signal)) ?? real;
      if (last?.real !== now) last = { real: now, broken: without(now) };
      return last.broken;
    },
    async call(request) {
      if (result && request.toolName === toolName && !request.isStateStep)
        return { outcome: { kind: "result", result }, durationMs: 0, generation };
      const answer = await real.call(request);
      generation = answer.generation;
      return answer;
    },
    readResource: (uri, signal) => real.readResource(uri, signal),
    listResources: real.listResources?.bind(real),
    listTemplates: real.listTemplates?.bind(real),
    hasResources: real.hasResources,
    getPrompt: real.getPrompt?.bind(real),
    restart: (signal) => real.restart(signal),
    close: () => real.close(),
  };
}
