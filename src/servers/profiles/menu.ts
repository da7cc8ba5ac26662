import { isObject } from "../../core/json.js";
import { subschemas } from "../../core/subschemas.js";
import type { ToolDefinition } from "../../core/tools.js";
import type { HostAction } from "../../core/transcript.js";
import { ownToolsOf } from "./own-tools.js";
import type { HostProfile } from "./profile.js";
import { Ranking } from "./ranking.js";
import { clashSuffix, hasUnfitArgument, toolUnder } from "./shown-tool.js";

export interface MenuServer {
  name: string;
  instructions: string;
  hasResources?: boolean;
}

export interface MenuItem {
  /** What the server calls it. */
  realName: string;
  /** What the model sees. */
  shown: ToolDefinition;
  /** Set for one of the host's own tools. */
  action?: HostAction;
  /** The model sees it only once a search has found it. */
  deferred?: boolean;
}

function argumentWords({ inputSchema }: ToolDefinition): unknown[] {
  return (isObject(inputSchema) ? subschemas(inputSchema) : []).flatMap(({ description, properties }) => [
    description,
    ...Object.keys(isObject(properties) ? properties : {}),
  ]);
}

/** All that a model is told of some servers, and the one way back from a name that it sees to the real one. */
export class Menu {
  readonly items: readonly MenuItem[];
  /** Tools that the model cannot have, because the host gives their name to another. */
  readonly shadowed: MenuItem[] = [];
  /** Those that it cannot have because of the name of an argument. */
  readonly unfit: MenuItem[] = [];
  /** By real name. */
  readonly shownNames: ReadonlyMap<string, string>;
  readonly #byName = new Map<string, MenuItem>();
  #ranking?: Ranking<MenuItem>;

  /** `tools` may have been reworded already. */
  constructor(
    tools: readonly MenuItem[],
    readonly servers: readonly MenuServer[],
    readonly profile?: HostProfile,
  ) {
    for (const item of profile ? this.#underHost(tools, profile) : tools) {
      const earlier = this.#byName.get(item.shown.name);
      if (profile && hasUnfitArgument(item.shown, profile)) this.unfit.push(item);
      else if (earlier && (earlier.action || profile?.names.clash !== "keepsLast")) this.shadowed.push(item);
      else {
        if (earlier) this.shadowed.push(earlier);
        this.#byName.set(item.shown.name, item);
      }
    }
    this.items = [...this.#byName.values()];
    this.shownNames = new Map(this.items.map(({ realName, shown }) => [realName, shown.name]));
  }

  #underHost(tools: readonly MenuItem[], profile: HostProfile): MenuItem[] {
    const hasResources = this.servers.some((server) => server.hasResources);
    const own = ownToolsOf(profile, hasResources).map(({ action, ...shown }) => {
      const deferred = action !== "search" && profile.resources.deferred;
      return { realName: shown.name, shown, action, deferred };
    });
    const deferred = profile.search !== undefined;
    const counts = new Map<string, number>();
    const listed = tools
      .map(({ realName, shown: given }) => {
        const shown = toolUnder(profile, given);
        counts.set(shown.name, (counts.get(shown.name) ?? 0) + 1);
        return { realName, given, shown };
      })
      .map(({ realName, given, shown }) => {
        if (profile.names.clash === "addsHash" && counts.get(shown.name) !== 1)
          shown.name += clashSuffix(given);
        return { realName, shown, deferred };
      });
    return [...own, ...listed];
  }

  named(shownName: string): MenuItem | undefined {
    return this.#byName.get(shownName);
  }

  /** The tools that the model has, once its searches have found those of these real names. */
  toolsWith(found?: ReadonlySet<string>): ToolDefinition[] {
    return this.items.flatMap(({ realName, shown, deferred }) =>
      !deferred || found?.has(realName) ? shown : [],
    );
  }

  /** The servers' part of the system prompt. */
  get instructions(): string {
    const { search, instructionsLimit } = this.profile ?? {};
    const sections = this.servers.flatMap(({ name, instructions }) => {
      if (instructions === "") return [];
      // It tells a model with several servers which of them is meant. A host's names say that themselves.
      const isScoped = this.servers.length > 1 && !this.profile;
      const own = isScoped
        ? this.items.flatMap(({ shown }) => (shown.server === name ? shown.name : []))
        : [];
      const scope = own.length > 0 ? ` (tools: ${own.sort().join(", ")})` : "";
      return `# Instructions from the MCP server "${name}"${scope}\n\n${instructions.slice(0, instructionsLimit)}`;
    });
    if (!search) return sections.join("\n\n");
    const [what, names] = search.listsNames
      ? ["Tools that", this.items.flatMap(({ shown, deferred }) => (deferred ? shown.name : [])).sort()]
      : ["MCP servers whose tools", this.servers.map(({ name }) => name)];
    return [`# ${what} you must load with ${search.toolName}\n\n${names.join("\n")}`, ...sections].join(
      "\n\n",
    );
  }

  /** The deferred tools that a query finds. */
  search(query: string, limit: number): MenuItem[] {
    const [, picked] = (this.profile?.search?.listsNames && /^\s*select:(.*)/is.exec(query)) || [];
    if (picked !== undefined)
      return [...new Set(picked.split(",").flatMap((name) => this.named(name.trim()) ?? []))];
    this.#ranking ??= new Ranking(
      this.items.filter(({ deferred }) => deferred),
      ({ shown }) => this.#searchedText(shown),
    );
    return this.#ranking.matches(query).slice(0, limit);
  }

  #searchedText(tool: ToolDefinition): string {
    const server = this.servers.find(({ name }) => name === tool.server);
    const more = this.profile?.search?.readsAll ? [...argumentWords(tool), server?.instructions] : [];
    // A word of the name counts double.
    return [tool.name, tool.name, tool.description, ...more]
      .filter((part) => typeof part === "string")
      .join(" ");
  }
}
