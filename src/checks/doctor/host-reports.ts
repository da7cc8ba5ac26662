import { toJson } from "../../core/exact-json.js";
import type { JsonObject } from "../../core/json.js";
import { prefixTokens } from "../../models/cost/estimate.js";
import { HOST_TEMPLATES, type HostTemplate, visibleTools } from "../../servers/hosts.js";
import type { InitInfo } from "../../servers/plain-connection.js";
import { type HostLoss, lossesIn } from "../../servers/profiles/losses.js";
import { Menu, type MenuItem } from "../../servers/profiles/menu.js";
import type { HostProfile, ResultRules } from "../../servers/profiles/profile.js";
import { isVisibleTo } from "../../servers/widgets/tool-meta.js";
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

function tokensOf(system: string): number {
  return prefixTokens({ system, tools: [] });
}

function lengthOf(items: readonly MenuItem[]): number {
  return items.reduce(
    (sum, { shown: { name, description, inputSchema } }) =>
      sum + toJson({ name, description, inputSchema }).length,
    0,
  );
}

/** `listTokens` is the cost of those of `listed` that are meant for a model. Each host's is scaled from it, since counting takes long. */
export function hostReports(
  listed: readonly JsonObject[],
  initInfo: InitInfo,
  listTokens: number,
): HostReport[] {
  const server = { name: likelyName(initInfo), instructions: initInfo.instructions?.trim() ?? "" };
  // A repeated name has its own finding.
  const byName = new Map(listed.map(toToolDefinition).map((tool) => [tool.name, tool]));
  const all = [...byName.values()].map((tool) => ({ ...tool, server: server.name }));
  const toolsUnder = (host?: HostTemplate): MenuItem[] =>
    visibleTools({ tools: all }, host).map((shown) => ({ realName: shown.name, shown }));
  const tokensPerCharacter = listTokens / (lengthOf(toolsUnder()) || 1);
  const appOnly = all.flatMap((tool) => (isVisibleTo("model", tool) ? [] : tool.name));
  const hidden: HostLoss = {
    id: "app-only-hidden",
    message: "hides the tools that are meant for widgets",
    tools: appOnly,
  };
  return HOST_TEMPLATES.flatMap((host) => {
    const { id, profile, showsAppOnlyTools } = host;
    if (!profile) return [];
    const tools = toolsUnder(host);
    const { agent, version, checkedOn, search, results } = profile;
    const menu = new Menu(tools, [server], profile);
    const own = menu.items.filter(({ action }) => !action);
    const ofTools = Math.round(lengthOf(own) * tokensPerCharacter);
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
      losses: [...lossesIn(menu, tools), ...(appOnly.length > 0 && !showsAppOnlyTools ? [hidden] : [])],
    };
  });
}
