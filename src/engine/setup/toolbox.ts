import { schemaViolation } from "../../core/bounded.js";
import { cached } from "../../core/cache.js";
import { toJson } from "../../core/exact-json.js";
import type { Offer } from "../../core/model.js";
import { refuse } from "../../core/refusal.js";
import type { Listing, ServerConnection } from "../../core/server.js";
import { didYouMean } from "../../core/text.js";
import { classify, isReadOnly, type ToolDefinition, type ToolPolicy } from "../../core/tools.js";
import type { CallEntry, CallOutcome, RequestedCall } from "../../core/transcript.js";
import type { Variant } from "../../core/variant.js";
import { type HostTemplate, visibleTools } from "../../servers/hosts.js";
import { Menu } from "../../servers/profiles/menu.js";
import { isVisibleTo } from "../../servers/widgets/tool-meta.js";
import { instructionsUnder, reworded } from "../variants/overlay.js";
import { HostView } from "./host-view.js";
import { blockReason } from "./policy.js";

/** A tool and the way to it. */
export interface ToolTarget {
  tool: ToolDefinition;
  connection: ServerConnection;
}

/** Who makes a call. A step or a widget addresses one server; the model sees them all as one. */
export type Caller =
  { origin: "model"; server?: undefined } | { origin: Exclude<CallEntry["origin"], "model">; server: string };

export type Admission =
  | { target: ToolTarget; refused?: undefined }
  | { target?: ToolTarget; refused: Extract<CallOutcome, { kind: "invalid" | "blocked" }> };

/** What a case changes about its model's setup. */
export interface CaseSetup {
  tools?: readonly string[];
  systemPrompt?: string;
}

/** The servers' tools at one time, and the one place that decides whether a call may be sent. */
export class Toolbox {
  /** Everything the servers listed. */
  readonly catalog: readonly ToolDefinition[];
  /** What the model is offered. */
  readonly offered: ToolDefinition[] = [];
  readonly offer: Offer;
  readonly view: HostView;
  readonly warnings: string[] = [];
  readonly #listed: readonly { connection: ServerConnection; listing: Listing }[];
  /** By wording, then by the case's tools. */
  readonly #menus = new Map<Variant | undefined, Map<string, Menu>>();
  readonly #offers = new Map<Menu, Map<string, Offer>>();
  readonly #forModel = new Map<string, ToolTarget>();
  readonly #byServer = new Map<string, Map<string, ToolTarget>>();

  constructor(
    readonly connections: readonly ServerConnection[],
    host: HostTemplate | undefined,
    readonly policy: ToolPolicy | undefined,
    /** For lists that were read after setup, one for each connection. */
    private readonly later?: { first: Toolbox; listings: readonly Listing[] },
  ) {
    const listed = connections.map((connection, index) => ({
      connection,
      listing: later?.listings[index] ?? connection,
    }));
    this.#listed = listed;
    this.catalog = listed.flatMap(({ listing }) => listing.tools);
    const conflicts = listed.flatMap(({ connection, listing }) => {
      const firstLast = listing.tools.toReversed();
      this.#byServer.set(
        connection.name,
        new Map(firstLast.map((tool) => [tool.name, { tool, connection }])),
      );
      return visibleTools(listing, host).flatMap((tool) => this.#offer({ tool, connection }));
    });
    const message =
      "Two servers have a tool of the same name, so neither a model nor an assertion could tell them apart. Rename one, or test the servers in separate suites.";
    refuse(conflicts, { code: "TOOL_NAME_CONFLICT", category: "setup", message });
    this.view = later?.first.view ?? new HostView(host);
    this.offer = this.offerFor({});
  }

  /** The tools and instructions of a case, as a variant words them and then as the host shows them. */
  menuFor({ tools }: CaseSetup, wording?: Variant): Menu {
    const menus = cached(this.#menus, wording, () => new Map<string, Menu>());
    return cached(menus, tools ? toJson(tools.toSorted()) : "", () => {
      const items = this.offered
        .filter(({ name }) => tools?.includes(name) ?? true)
        .flatMap((tool) =>
          (wording ? reworded([tool], wording) : [tool]).map((shown) => ({ realName: tool.name, shown })),
        );
      const servers = this.#listed.map(({ connection: { name, hasResources }, listing }) => {
        const instructions = instructionsUnder(wording, name) ?? listing.instructions ?? "";
        return { name, hasResources, instructions: instructions.trim() };
      });
      const menu = new Menu(items, servers, this.view.host?.profile);
      this.view.noteMenu(menu, items);
      return menu;
    });
  }

  /**
   * Cases that ask for the same get the same object, with the tools in one order, and so share a prompt cache.
   * `found` has the real names of the tools that the model's searches have loaded.
   */
  offerFor(setup: CaseSetup, wording?: Variant, found?: ReadonlySet<string>): Offer {
    const { systemPrompt: system } = setup;
    const menu = this.menuFor(setup, wording);
    const offers = cached(this.#offers, menu, () => new Map<string, Offer>());
    const key = system === undefined && !found?.size ? "" : toJson([system, [...(found ?? [])].sort()]);
    return cached(offers, key, () => {
      const hasOwnTools = setup.tools ?? wording;
      const tools = hasOwnTools || menu.profile ? menu.toolsWith(found) : this.offered;
      const ofCase = { ...(hasOwnTools && { tools }), ...(system !== undefined && { system }) };
      const hostNames = menu.profile && menu.shownNames;
      return {
        instructions: menu.instructions,
        tools,
        hostNames,
        ...((hasOwnTools || system !== undefined) && { ofCase }),
      };
    });
  }

  /** The same servers with other lists. Throws if two of them now have a tool of one name. */
  relisted(listings: readonly Listing[]): Toolbox {
    const first = this.later?.first ?? this;
    return new Toolbox(this.connections, this.view.host, this.policy, { first, listings });
  }

  /** These tools, and those of `other` that go by other names. */
  joined(other: Toolbox): Toolbox {
    if (other === this) return this;
    const names = new Set(this.catalog.map(({ name }) => name));
    const added = other.catalog.filter(({ name }) => !names.has(name));
    if (added.length === 0) return this;
    const offered = new Set([...this.offered, ...other.offered]);
    const listings = this.connections.map(({ name }) => {
      const own = [...this.catalog, ...added].filter(({ server }) => server === name);
      const shown = own.filter((tool) => offered.has(tool));
      return { tools: [...shown, ...own.filter((tool) => !offered.has(tool))], firstPageSize: shown.length };
    });
    return this.relisted(listings);
  }

  /** A `deny` list may name only tools that exist at setup, so it cannot have ruled on a later one. */
  #escapesDenyList(tool: ToolDefinition, allow: readonly string[] = []): boolean {
    const { policy, later } = this;
    if (!later || !policy?.deny?.length || isReadOnly(tool)) return false;
    return (
      !later.first.#byServer.get(tool.server)?.has(tool.name) &&
      ![...allow, ...(policy.allow ?? [])].includes(tool.name)
    );
  }

  #offer(target: ToolTarget): { toolName: string; server: string; message: string }[] {
    const { name: toolName, server } = target.tool;
    const earlier = this.#forModel.get(toolName)?.tool.server;
    if (earlier === undefined) {
      this.#forModel.set(toolName, target);
      this.offered.push(target.tool);
    } else if (earlier === server) {
      this.warnings.push(
        `Server "${server}" lists "${toolName}" more than once; the model is offered the first.`,
      );
    } else {
      return [{ toolName, server, message: `"${toolName}" is on both "${earlier}" and "${server}".` }];
    }
    return [];
  }

  /** By the name that the caller knows. `tools` are the only ones that the case offers its model. */
  find(
    name: string,
    { server }: Caller,
    tools?: readonly string[],
    wording?: Variant,
  ): ToolTarget | undefined {
    if (server !== undefined) return this.#byServer.get(server)?.get(name);
    const item = this.menuFor({ tools }, wording).named(name);
    return item && !item.action ? this.#forModel.get(item.realName) : undefined;
  }

  admit(
    call: RequestedCall,
    caller: Caller,
    allow?: readonly string[],
    {
      tools,
      wording,
      isSent = true,
    }: Pick<CaseSetup, "tools"> & { wording?: Variant; isSent?: boolean } = {},
  ): Admission {
    const { origin } = caller;
    const target = this.find(call.toolName, caller, tools, wording);
    // The policy guards the servers, so it has no say over a call that is mocked or graded unsent.
    const policy = isSent ? this.policy : undefined;
    const invalid = (message: string): Admission => ({ target, refused: { kind: "invalid", message } });
    if (!target) {
      if (policy && policy.mode !== "unrestricted" && origin === "model") {
        return { refused: { kind: "blocked", reason: "unknownAtLaunch", classification: "unknown" } };
      }
      // The model gets no help with the name: finding the tool is what is being measured.
      const hint =
        caller.origin === "step"
          ? didYouMean(call.toolName, this.#byServer.get(caller.server)?.keys() ?? [])
          : "";
      return invalid(`There is no tool named "${call.toolName}".${hint}`);
    }
    const reason =
      policy &&
      (blockReason(policy, target.tool, allow) ??
        (this.#escapesDenyList(target.tool, allow) && "unknownAtLaunch"));
    if (reason)
      return { target, refused: { kind: "blocked", reason, classification: classify(target.tool) } };
    if (call.rawArguments !== undefined) return invalid("The arguments are not a JSON object.");
    if (origin === "model" && this.view.host?.profile?.checksArguments) {
      const schema = this.menuFor({ tools }, wording).named(call.toolName)?.shown.inputSchema;
      const violation = schemaViolation(schema, call.arguments).value;
      if (violation) return invalid(`The host refused the arguments. ${violation}`);
    }
    if (origin === "widget" && !isVisibleTo("app", target.tool)) {
      return invalid(`The visibility of "${call.toolName}" does not let a widget call it.`);
    }
    return { target };
  }
}
