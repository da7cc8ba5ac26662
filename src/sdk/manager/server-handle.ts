import { AsyncLocalStorage } from "node:async_hooks";
import { serverError, withRetries } from "../../checks/inspect/target.js";
import { messageOf, RunError } from "../../core/errors.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { secretsInServer } from "../../core/secrets.js";
import type { Listing, ServerConfig, ToolAnswer, ToolRequest } from "../../core/server.js";
import type { ToolDefinition } from "../../core/tools.js";
import type { LanePlace } from "../../engine/index.js";
import { DEFAULTS } from "../../options/settings.js";
import { readCatalog } from "../../servers/catalog.js";
import { dial } from "../../servers/connect.js";
import type { McpConnection } from "../../servers/connection.js";
import { ServerLog } from "../../servers/link.js";
import { LISTS, type ListName, pagesOf } from "../../servers/pages.js";
import type { ScratchFolder } from "../../servers/scratch/folder.js";
import { outsideLane } from "../../servers/scratch/outside-lane.js";
import { anyOf, Scope } from "../scope.js";
import { learnEnvironment, redactor } from "../secrets.js";
import { warn, warnOnce } from "../wording.js";
import type { AuthProvider, ManagedServerConfig, MCPClientManagerOptions } from "./types.js";

/** An error that says a server could not be reached, as opposed to one that a server answered with. */
export function serverFault(message: string, cause?: RunError): RunError {
  const error = new RunError({
    code: cause?.code ?? "SERVER_UNREACHABLE",
    category: cause?.category ?? "setup",
    message,
    details: cause?.details,
  });
  Scope.current?.note({ cause: "server", message: error.message });
  return error;
}

async function fetchCredentials(provider: AuthProvider): Promise<Partial<ServerConfig>> {
  const [tokens, client] = await Promise.all([provider.tokens(), provider.clientInformation?.()]);
  return {
    accessToken: tokens?.access_token,
    ...(client && {
      refreshToken: tokens?.refresh_token,
      clientId: client.client_id,
      clientSecret: client.client_secret,
    }),
    onTokens: ({ accessToken, refreshToken }) =>
      provider.saveTokens?.({ access_token: accessToken, refresh_token: refreshToken, token_type: "Bearer" }),
  };
}

export interface ServerCopies {
  copyOf(original: ServerHandle): ServerHandle;
}

/** The copies of servers that belong to the lane in which the calling code runs. */
export const serverCopies = new AsyncLocalStorage<ServerCopies>();

/** One of a manager's servers, from its first use until it is disconnected. */
export class ServerHandle {
  status: "connected" | "connecting" | "disconnected" = "disconnected";
  #connection?: Promise<McpConnection>;
  readonly #closing = new AbortController();
  readonly #log: ServerLog;
  readonly #copies = new Set<ServerHandle>();
  #outside?: { config: ServerHandle["config"]; scratch?: ScratchFolder };

  constructor(
    readonly id: string,
    readonly config: ServerConfig & Pick<ManagedServerConfig, "authProvider">,
    private readonly options: MCPClientManagerOptions,
    /** Set for a lane's copy. */
    private readonly copy?: { of: ServerHandle; place: LanePlace },
  ) {
    const { rpcLogger } = options;
    this.#log = new ServerLog(
      id,
      redactor,
      (direction, message) => {
        try {
          rpcLogger?.({ direction, message: redactor.value(message), serverId: id });
        } catch (error) {
          // It runs inside the transport, where a throw would pass for the server's fault.
          warnOnce(`The rpcLogger threw: ${messageOf(error)}`);
        }
      },
      "evals",
    );
  }

  /** The one that the calling code is to use: its lane's copy, or else this. */
  get here(): ServerHandle {
    return serverCopies.getStore()?.copyOf(this) ?? this;
  }

  get isClosed(): boolean {
    return this.#closing.signal.aborted;
  }

  get worksOnCopy(): boolean {
    return this.copy?.place.connectOptions(this.config).worksOnCopy === true;
  }

  /** A lane's copy of this server. Closing this one closes the copy too. */
  copyFor(place: LanePlace): ServerHandle {
    const copy = new ServerHandle(this.id, this.config, this.options, { of: this, place });
    this.#copies.add(copy);
    return copy;
  }

  /** Ends its process or session until the next request. */
  async stop(): Promise<void> {
    await (await this.#opened())?.stop();
  }

  async restart(signal: AbortSignal): Promise<void> {
    await (await this.#opened())?.restart(signal);
  }

  /** A failed attempt is forgotten, so the next use tries again. */
  async connect(): Promise<McpConnection> {
    this.#connection ??= this.#retrying(() => this.#dial()).catch((error: unknown) => {
      this.#connection = undefined;
      this.status = "disconnected";
      throw error;
    });
    return this.#connection.catch((error: RunError) => {
      throw serverFault(error.message, error);
    });
  }

  async call(request: ToolRequest): Promise<ToolAnswer> {
    return (await this.connect()).call(request);
  }

  /** A request that changes nothing, so that it may be repeated. */
  async read<T>(request: (connection: McpConnection, signal: AbortSignal) => Promise<T>): Promise<T> {
    const connection = await this.connect();
    const signal = anyOf(this.#closing.signal, Scope.current?.signal);
    const attempt = (): Promise<T> =>
      request(connection, signal).catch((error: unknown) => {
        if (isObject(error) && typeof error.code === "number") throw error;
        throw new RunError({ code: "SERVER_UNREACHABLE", category: "setup", message: messageOf(error) });
      });
    return this.#retrying(attempt).catch((error: unknown) => {
      throw error instanceof RunError ? serverFault(error.message) : error;
    });
  }

  ask(method: string, params?: JsonObject): Promise<JsonObject> {
    return this.read((connection, signal) => connection.ask(method, params, signal));
  }

  /** Every page of a list. It is empty if the server does not declare it. */
  async list(name: ListName): Promise<JsonObject[]> {
    if (!(await this.#declares(name))) return [];
    const entries: JsonObject[] = [];
    for await (const page of pagesOf(name, (params) => this.ask(LISTS[name].method, params)))
      entries.push(...page.filter(isObject));
    return entries;
  }

  /** The tools as they are now, which may not be as they were at the start. */
  async tools(): Promise<ToolDefinition[]> {
    if (!(await this.#declares("tools"))) return [];
    return (await readCatalog((params) => this.ask("tools/list", params), this.#log)).tools;
  }

  /** What the server lists now, by its announcements. Nothing while it is not connected. */
  async listing(signal: AbortSignal): Promise<Listing | undefined> {
    return this.status === "connected" ? (await this.connect()).listing(signal) : undefined;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([...this.#copies].map((each) => each.close()));
    await (await this.#opened())?.close();
    if (this.copy) this.copy.of.#copies.delete(this);
    await this.#outside?.scratch?.remove();
    const spent = this.#log.said("spent");
    if (spent) warn(spent);
  }

  async #opened(): Promise<McpConnection | undefined> {
    return this.#connection?.catch(() => undefined);
  }

  /** Its config with a lane's variables filled in. */
  async #place(): Promise<{ config: ServerHandle["config"]; scratch?: ScratchFolder }> {
    if (!this.copy) {
      this.#outside ??= outsideLane(this.config);
      return this.#outside;
    }
    const { of, place } = this.copy;
    // The original process would hold the locks and the port that its copy needs.
    if ("command" in this.config) await of.stop();
    return { config: place.configure(this.config), ...place.connectOptions(this.config) };
  }

  async #declares(name: ListName): Promise<boolean> {
    const declared = await this.read((connection, signal) => connection.capabilities(signal));
    return Boolean(declared[LISTS[name].capability]);
  }

  #retrying<T>(attempt: () => Promise<T>): Promise<T> {
    return withRetries({ ...this.options.retryPolicy, signal: this.#closing.signal }, attempt);
  }

  async #dial(): Promise<McpConnection> {
    const { signal } = this.#closing;
    this.status = "connecting";
    try {
      signal.throwIfAborted();
      const { config: filled, ...inLane } = await this.#place();
      const { authProvider, ...given } = filled;
      const config = authProvider ? { ...given, ...(await fetchCredentials(authProvider)) } : given;
      signal.throwIfAborted();
      learnEnvironment();
      redactor.add(secretsInServer(config));
      const timeoutMs = config.timeout ?? this.options.defaultTimeout ?? DEFAULTS.setupTimeoutMs;
      const load = async (): Promise<typeof McpConnection> =>
        (await import("../../servers/connection.js")).McpConnection;
      // A program need not disconnect from an HTTP server in order to end.
      const options = { timeoutMs, signal, redactor, ...inLane, subscribes: "command" in config };
      const connection = await dial(config, options, this.#log, load);
      this.status = "connected";
      return connection;
    } catch (error) {
      throw serverError(error, this.#log);
    }
  }
}
