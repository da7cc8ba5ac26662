import { usageError } from "../../core/errors.js";
import { holdsBigInt, rounded, toJson } from "../../core/exact-json.js";
import { isObject, type JsonObject, withoutUndefined } from "../../core/json.js";
import type { ServerConfig } from "../../core/server.js";
import { didYouMean } from "../../core/text.js";
import type { ToolResult } from "../../core/tools.js";
import { MAX_TIMER_MS } from "../../core/waiting.js";
import { checkBindings } from "../../engine/index.js";
import { visibleTools } from "../../servers/hosts.js";
import { checkShape } from "../check-options.js";
import { managedTools, type ServerTool, type ServerToolSet } from "../runner/server-tools.js";
import { anyOf, Scope } from "../scope.js";
import { redactor } from "../secrets.js";
import { ServerHandle, serverFault } from "./server-handle.js";
import type {
  AiSdkTool,
  CallOptions,
  ListedTool,
  ManagedServerConfig,
  MCPClientManagerOptions,
  PromptMessage,
  ResourceContents,
  Tool,
} from "./types.js";

const AI_SDK_SCHEMA = Symbol.for("vercel.ai.schema");

type Named = JsonObject & { name: string };

/** The AI SDK cannot write a `bigint`, so it gets a result that holds one as text. */
function toModelOutput({ output }: { output: unknown }): object {
  return holdsBigInt(output) ? { type: "text", value: toJson(output) } : { type: "json", value: output };
}

/** `exact` is the schema that a `HostRunner` offers. */
function aiSdkSchema(exact: unknown): AiSdkTool["inputSchema"] {
  const jsonSchema = rounded(exact);
  const read = (): JsonObject => Object(jsonSchema);
  const standard: AiSdkTool["inputSchema"]["~standard"] = {
    version: 1,
    vendor: "mcp-verdict",
    validate: (value) => ({ value: Object(value) }),
    jsonSchema: { input: read, output: read },
  };
  const schema = { [AI_SDK_SCHEMA]: true, jsonSchema, exact, validate: undefined, "~standard": standard };
  return schema;
}

function plainConfig(config: ManagedServerConfig, options: MCPClientManagerOptions): ServerConfig {
  const { defaultClientName: name = "mcp-verdict", defaultClientVersion: version } = options;
  const common = { clientInfo: { name, version }, clientCapabilities: options.defaultCapabilities };
  if ("command" in config)
    return { ...common, ...config, env: withoutUndefined(config.env ?? {}) as Record<string, string> };
  const given = config.requestInit?.headers ?? {};
  const headers = Symbol.iterator in given ? Object.fromEntries(given) : given;
  return { ...common, ...config, requestInit: { headers } };
}

/**
 * Connections to MCP servers, by id. A server that cannot connect is reported on its first use, and a list is read
 * to its last page. A stdio server keeps the process alive until it is disconnected.
 */
export class MCPClientManager {
  readonly #options: MCPClientManagerOptions;
  readonly #configs = new Map<string, ServerConfig>();
  /** A disconnected server has none, so that a late call cannot start it again. */
  readonly #handles = new Map<string, ServerHandle>();

  constructor(servers: Record<string, ManagedServerConfig> = {}, options: MCPClientManagerOptions = {}) {
    checkShape("MCPClientManager", options);
    this.#options = options;
    const handles = Object.entries(servers).map(([id, config]) => this.#register(id, config));
    // The first use of a server reports a failure to connect.
    if (!options.lazyConnect) for (const handle of handles) handle.here.connect().catch(() => {});
  }

  listServers(): string[] {
    return [...this.#configs.keys()];
  }

  hasServer(id: string): boolean {
    return this.#configs.has(id);
  }

  getConnectionStatus(id: string): "connected" | "connecting" | "disconnected" {
    const handle = this.#handles.get(id);
    // Inside a lane, a manager may have connected only that lane's copy.
    return (handle?.status === "disconnected" ? handle.here.status : handle?.status) ?? "disconnected";
  }

  /** A server that is connected, or on its way, stays as it is. */
  async connectToServer(id: string, config?: ManagedServerConfig): Promise<void> {
    const given = config ?? this.#configs.get(id);
    const idle = this.getConnectionStatus(id) === "disconnected";
    await (given && idle ? this.#register(id, given).here : this.#handle(id)).connect();
  }

  /** It stays disconnected until `connectToServer`. */
  async disconnectServer(id: string): Promise<void> {
    const handle = this.#handles.get(id);
    this.#handles.delete(id);
    await handle?.close();
  }

  async removeServer(id: string): Promise<void> {
    this.#configs.delete(id);
    await this.disconnectServer(id);
  }

  async disconnectAllServers(): Promise<void> {
    await Promise.all([...this.#handles.keys()].map((id) => this.disconnectServer(id)));
  }

  async pingServer(id: string): Promise<JsonObject> {
    await this.#handle(id).read((connection, signal) => connection.ping(signal));
    return {};
  }

  async listTools(id: string): Promise<{ tools: ListedTool[] }> {
    return { tools: (await this.#handle(id).tools()).map(({ server: _server, ...tool }) => tool) };
  }

  /**
   * A tool's own error comes back with `isError`. A lost connection is thrown, and so is a protocol error, with its
   * `code`.
   */
  async executeTool(
    id: string,
    toolName: string,
    args: JsonObject = {},
    { signal, timeout = MAX_TIMER_MS }: CallOptions = {},
  ): Promise<ToolResult> {
    const request = {
      toolName,
      arguments: args,
      timeoutMs: timeout,
      signal: anyOf(signal, Scope.current?.signal),
    };
    const { outcome } = await this.#handle(id).call(request);
    if (outcome.kind === "result") return outcome.result;
    if (outcome.kind === "lost") throw serverFault(outcome.message);
    throw Object.assign(new Error(redactor.text(outcome.message)), { code: outcome.code });
  }

  async listResources(id: string): Promise<{ resources: (Named & { uri: string })[] }> {
    return { resources: (await this.#handle(id).list("resources")) as (Named & { uri: string })[] };
  }

  async listResourceTemplates(id: string): Promise<{ resourceTemplates: Named[] }> {
    return { resourceTemplates: (await this.#handle(id).list("resourceTemplates")) as Named[] };
  }

  async readResource(id: string, params: { uri: string }): Promise<{ contents: ResourceContents[] }> {
    return (await this.#handle(id).ask("resources/read", params)) as { contents: ResourceContents[] };
  }

  async listPrompts(id: string): Promise<{ prompts: Named[] }> {
    return { prompts: (await this.#handle(id).list("prompts")) as Named[] };
  }

  async getPrompt(
    id: string,
    params: { name: string; arguments?: Record<string, string> },
  ): Promise<{ description?: string; messages: PromptMessage[] }> {
    return (await this.#handle(id).ask("prompts/get", params)) as { messages: PromptMessage[] };
  }

  /** The tools of these servers, or of all that are not disconnected. */
  async getTools(ids?: string | readonly string[]): Promise<Tool[]> {
    return (await this.#toolSets(ids)).flatMap((toolSet) =>
      toolSet.tools.map((definition) => {
        const { server, _meta, ...tool } = definition;
        const execute = this.#executor({ definition, toolSet }, tool.inputSchema);
        return { ...tool, _meta: { ..._meta, _serverId: server }, execute };
      }),
    );
  }

  /**
   * The same as a tool set of the AI SDK, without the tools that only an app may call. The SDK's own loop rounds a
   * large integer in a call; `HostRunner` does not.
   */
  async getToolsForAiSdk(ids?: string | readonly string[]): Promise<Record<string, AiSdkTool>> {
    const set = new Map<string, AiSdkTool & { _serverId: string; toModelOutput: unknown }>();
    const toolSets = await this.#toolSets(ids);
    const tools = toolSets.flatMap((toolSet) =>
      visibleTools(toolSet).map((definition) => ({ definition, toolSet })),
    );
    for (const tool of tools) {
      const { name, server, description, inputSchema: jsonSchema = { type: "object" } } = tool.definition;
      const earlier = set.get(name)?._serverId;
      if (earlier === server) continue;
      if (earlier !== undefined)
        throw usageError(`"${name}" is on both "${earlier}" and "${server}".`, "Ask for one server's tools.");
      const inputSchema = aiSdkSchema(jsonSchema);
      set.set(name, {
        description,
        inputSchema,
        execute: this.#executor(tool, inputSchema),
        toModelOutput,
        _serverId: server,
      });
    }
    return Object.fromEntries(set);
  }

  #executor(tool: ServerTool, inputSchema: unknown): Tool["execute"] {
    const { server, name } = tool.definition;
    const execute: Tool["execute"] = (args, options) =>
      this.executeTool(server, name, args, { signal: options?.abortSignal });
    managedTools.set(execute, tool);
    if (isObject(inputSchema)) managedTools.set(inputSchema, tool);
    return execute;
  }

  #toolSets(ids: string | readonly string[] = [...this.#handles.keys()]): Promise<ServerToolSet[]> {
    const toolSetOf = async (id: string): Promise<ServerToolSet> => ({
      listing: (await this.#handle(id).connect()).latest,
      tools: await this.#handle(id).tools(),
      current: async (signal) => this.#handles.get(id)?.here.listing(signal),
      handle: () => this.#handles.get(id),
      call: async (request) => this.#handle(id).call(request),
    });
    return Promise.all([ids].flat().map(toolSetOf));
  }

  #register(id: string, given: ManagedServerConfig): ServerHandle {
    const config = plainConfig(Object(given), this.#options);
    checkBindings([id], { [id]: { config } });
    const { accessToken, refreshToken, authProvider }: JsonObject = { ...config };
    if (authProvider && (accessToken || refreshToken))
      throw usageError(`Server "${id}" has both an authProvider and a token.`, "Give one of them.");
    const handle = new ServerHandle(id, config, this.#options);
    this.#configs.set(id, config);
    this.#handles.set(id, handle);
    return handle;
  }

  #handle(id: string): ServerHandle {
    const handle = this.#handles.get(id);
    if (handle) return handle.here;
    if (this.hasServer(id)) throw serverFault(`Server "${id}" was disconnected. Call connectToServer first.`);
    throw usageError(
      `There is no server "${id}".${didYouMean(id, this.listServers())}`,
      "Add it with connectToServer(id, config).",
    );
  }
}
