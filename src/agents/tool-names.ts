import type { ToolDefinition } from "../core/tools.js";
import { Menu, type MenuItem } from "../servers/profiles/menu.js";
import type { AgentDefinition } from "./define.js";
import { bySafeName, type ProxiedServer } from "./proxy.js";

/** A tool has the name that the run offers, the one that the proxy lists, and the one that the agent shows its model. */
export class AgentToolNames {
  /** With their tools under the names that the proxy lists. */
  readonly servers: readonly ProxiedServer[];
  /** Offered names, by the listed ones that differ. */
  readonly #offered = new Map<string, string>();

  constructor(
    private readonly definition: Pick<AgentDefinition, "profile" | "toolPrefix" | "reservedNames">,
    servers: readonly ProxiedServer[],
  ) {
    this.servers = servers.map((server) => ({ ...server, tools: () => this.#listed(server.tools()) }));
  }

  ofListed(name: string): string {
    return this.#offered.get(name) ?? name;
  }

  /** `undefined` if the model has no such tool of a server's. */
  ofShown(name: string): string | undefined {
    const item = this.#menu().named(name);
    return item && !item.action ? item.realName : undefined;
  }

  /** What a transcript calls it, whether or not there is such a tool. */
  ofAttempt(name: string): string {
    const prefixes = [...bySafeName(this.servers).keys()].map(this.definition.toolPrefix);
    return this.ofShown(name) ?? name.slice(prefixes.find((prefix) => name.startsWith(prefix))?.length);
  }

  /** The offered tools that the model does not get. `reported` is the agent's own list, where it gives one. */
  hidden(reported?: readonly string[]): string[] {
    const { items, shadowed, unfit } = this.#menu();
    const isLeftOut = ({ action, shown }: MenuItem): boolean => !action && !reported?.includes(shown.name);
    const leftOut = (reported ? [...items, ...unfit] : unfit).filter(isLeftOut);
    return [...shadowed, ...leftOut].map(({ realName }) => realName);
  }

  #listed(tools: readonly ToolDefinition[]): ToolDefinition[] {
    return tools.map((tool) => {
      if (!this.definition.reservedNames?.includes(tool.name)) return tool;
      let { name } = tool;
      while (tools.some((each) => each.name === name)) name += "_";
      this.#offered.set(name, tool.name);
      return { ...tool, name };
    });
  }

  #menu(): Menu {
    const items = [...bySafeName(this.servers)].flatMap(([server, { tools }]) =>
      tools().map((tool) => ({ realName: this.ofListed(tool.name), shown: { ...tool, server } })),
    );
    return new Menu(items, [], this.definition.profile);
  }
}
