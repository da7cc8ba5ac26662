import type { JsonObject } from "../../core/json.js";
import type { ToolDefinition } from "../../core/tools.js";
import { prefixTokens } from "../../models/cost/estimate.js";
import { HOST_TEMPLATES } from "../../servers/hosts.js";
import type { InitInfo } from "../../servers/plain-connection.js";
import { type HostLoss, lossesIn } from "../../servers/profiles/losses.js";
import { Menu } from "../../servers/profiles/menu.js";
import type { HostProfile, ResultRules } from "../../servers/profiles/profile.js";
import { toToolDefinition } from "../inspect/tools.js";

/** What one of the checked hosts would make of a server. */
export interface HostReport extends Pick<HostProfile, "agent" | "version" | "checkedOn"> {
  /** As `--host` takes it. */
  id: string;
  /** Estimates for the server's tools and instructions: on every request, and once a search has loaded them all. */
  tokens: { upFront: number; allLoaded: number };
  /** How many tools the model sees only after a search. */
  deferredTools: number;
  results: { cutOver: number; unit: ResultRules["unit"]; mostLines?: number; half: ResultRules["half"] };
  losses: HostLoss[];
}

/** A host names a server as its user does. What the server calls itself is the best guess, without a scope. */
function likelyName({ serverVersion }: InitInfo): string {
  return String(serverVersion?.name ?? "server").replace(/^.*\//, "");
}

function tokensOf(system: string, tools: ToolDefinition[] = []): number {
  return prefixTokens({ system, tools, maxOutputTokens: 0 });
}

export function hostReports(listed: readonly JsonObject[], initInfo: InitInfo): HostReport[] {
  const server = { name: likelyName(initInfo), instructions: initInfo.instructions?.trim() ?? "" };
  // A repeated name has its own finding.
  const byName = new Map(listed.map(toToolDefinition).map((tool) => [tool.name, tool]));
  const tools = [...byName].map(([realName, tool]) => ({
    realName,
    shown: { ...tool, server: server.name },
  }));
  return HOST_TEMPLATES.flatMap(({ id, profile }) => {
    if (!profile) return [];
    const { agent, version, checkedOn, search, results } = profile;
    const menu = new Menu(tools, [server], profile);
    const own = menu.items.filter(({ action }) => !action);
    const ofTools = tokensOf(
      "",
      own.map(({ shown }) => shown),
    );
    const ofPrompt = tokensOf(menu.instructions);
    const { cuts, unit, mostLines, half } = results;
    return {
      id,
      agent,
      version,
      checkedOn,
      tokens: {
        upFront: ofPrompt + (search ? 0 : ofTools),
        allLoaded: ofPrompt + ofTools + (search?.givesInstructions ? tokensOf(server.instructions) : 0),
      },
      deferredTools: search ? own.length : 0,
      results: { cutOver: Math.min(...cuts.map(({ over }) => over)), unit, mostLines, half },
      losses: [...lossesIn(menu, tools)],
    };
  });
}
