import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/client";
import { isObject, type JsonObject } from "../../core/json.js";
import type { ServerConfig } from "../../core/server.js";
import type { ToolDefinition } from "../../core/tools.js";
import { unlessAborted } from "../../core/waiting.js";
import { type Catalog, readCatalog } from "../catalog.js";
import type { ConnectOptions } from "../connect-options.js";
import type { Session } from "./session.js";
import type { Supervisor } from "./supervisor.js";

/** How far an announcement may trail the result of the call that caused it. Over HTTP it takes another connection. */
const TRAILING_MS = { stdio: 5, http: 25 };
const SUBSCRIBE_MS = 2000;
const NO_TOOLS = { tools: [], firstPageSize: 0 };

/** What was so when the list was last asked for. */
interface Reading {
  session: Session;
  announcements: number;
  calls: number;
}

function mayAnnounce({ client }: Session): boolean {
  const { tools } = client.getServerCapabilities() ?? {};
  return isObject(tools) && tools.listChanged === true;
}

/** Keeps a server's tool list current: it is read again when the server announces a change, and in each new session. */
export class ToolWatch {
  latest: Catalog = NO_TOOLS;
  #byName = new Map<string, ToolDefinition>();
  #read?: Reading;
  /** In the stateless protocol, changes are announced only to a subscriber. Without one, any call may have made some. */
  readonly #subscriptions = new WeakMap<Session, "open" | "ended" | "none">();
  #rereading?: Promise<void>;
  #startFailed = false;
  #calls = 0;
  readonly #calledTools = new Set<string>();
  /** A change has followed a call. */
  #changesOnCalls = false;
  #quietAt?: number;

  constructor(
    private readonly supervisor: Supervisor,
    private readonly options: Pick<ConnectOptions, "host" | "subscribes" | "readOnlyTools"> &
      Pick<ServerConfig, "offersTool">,
  ) {}

  get announcesChanges(): boolean {
    return this.#read !== undefined && mayAnnounce(this.#read.session);
  }

  tool(name: string): ToolDefinition | undefined {
    return this.#byName.get(name);
  }

  /** To be told of each call that has ended. */
  called(toolName: string): void {
    this.#calls++;
    const session = this.supervisor.current;
    if (!session || !mayAnnounce(session)) return;
    // Waiting after every call would slow every run, and most servers that may change their list never do.
    const waits = this.#changesOnCalls || !this.#calledTools.has(toolName);
    this.#calledTools.add(toolName);
    const waitMs = waits ? TRAILING_MS[this.supervisor.endpoint.transport] : 0;
    this.#quietAt = Math.max(this.#quietAt ?? 0, performance.now() + waitMs);
  }

  /** The list as it is now: the same object until it has been read again. Rejects with `Lost`, or on an abort. */
  async current(signal: AbortSignal): Promise<Catalog> {
    await this.#hearOut();
    if (!this.supervisor.current && !this.#startFailed) {
      // The next call reports a server that does not come back.
      await this.supervisor.use(signal, async () => {}).catch(() => {});
    }
    this.#startFailed = !this.supervisor.current;
    // A reading that is under way may have begun before the change. The one after it has not.
    for (let readings = this.#rereading ? 2 : 1; readings > 0 && this.#isStale(); readings--) {
      this.#rereading ??= this.#reread();
      await unlessAborted(this.#rereading, signal);
    }
    return this.latest;
  }

  /** Rejects with `Lost`. */
  async read(session: Session, signal: AbortSignal): Promise<void> {
    const { log, negotiation, setupTimeoutMs: timeout } = this.supervisor.settings;
    const { client, channel } = session;
    const isModern = negotiation.era === "modern";
    const reading: Reading = { session, announcements: channel.toolListChanges, calls: this.#calls };
    if (isModern && mayAnnounce(session)) await this.#subscribe(session);
    const page = (params?: JsonObject): Promise<JsonObject> =>
      client.ask("tools/list", params, { timeout, signal }).catch((error) => {
        const unimplemented =
          error instanceof ProtocolError && error.code === ProtocolErrorCode.MethodNotFound;
        if (!unimplemented || params) throw error;
        log.once("catalog", "declares tools but does not implement tools/list, so it has none.");
        return NO_TOOLS;
      });
    const mirrored = isModern && this.supervisor.endpoint.transport === "http";
    const listing = client.getServerCapabilities()?.tools
      ? readCatalog(page, log, mirrored, this.options.offersTool)
      : Promise.resolve(NO_TOOLS);
    const catalog = await listing.catch((error) => {
      session.suspect = true;
      throw session.explain(error, "answered with an error");
    });
    for (const tool of catalog.tools)
      if (this.options.readOnlyTools?.includes(tool.name)) tool.declaredReadOnly = true;
    // The client does not check the answer to `server/discover`.
    const instructions: unknown = client.getInstructions();
    this.latest = { ...catalog, ...(typeof instructions === "string" && { instructions }) };
    this.#byName = new Map(catalog.tools.toReversed().map((tool) => [tool.name, tool]));
    this.#read = reading;
  }

  async #hearOut(): Promise<void> {
    const quietAt = this.#quietAt;
    if (quietAt === undefined) return;
    const waitMs = quietAt - performance.now();
    if (waitMs > 0) await sleep(waitMs);
    // What has arrived meanwhile is read first.
    await nextTurn();
    if (this.#quietAt === quietAt) this.#quietAt = undefined;
  }

  #isStale(): boolean {
    const session = this.supervisor.current;
    const read = this.#read;
    if (!session) return false;
    if (session !== read?.session || this.#subscriptions.get(session) === "ended") return true;
    if (this.#subscriptions.get(session) === "none") return read.calls !== this.#calls;
    if (read.announcements === session.channel.toolListChanges) return false;
    const { host } = this.options;
    if (host?.ignoresListChanges) {
      const ignored = `announced that its tools changed, which host "${host.id}" ignores: the model kept the earlier list.`;
      this.supervisor.settings.log.once("listChanged", ignored);
      return false;
    }
    this.#changesOnCalls ||= this.#calls > 0;
    return true;
  }

  /** Several conversations may wait for it, so no one's signal ends it. */
  #reread(): Promise<void> {
    const { signal } = new AbortController();
    return this.supervisor
      .use(signal, (session) => this.read(session, signal))
      .finally(() => {
        this.#rereading = undefined;
      });
  }

  async #subscribe(session: Session): Promise<void> {
    if ((this.#subscriptions.get(session) ?? "ended") !== "ended") return;
    this.#subscriptions.set(session, "none");
    if (this.options.subscribes === false) return;
    const subscription = await session.client
      .listen({ toolsListChanged: true }, { timeout: SUBSCRIBE_MS })
      .catch(() => undefined);
    if (!subscription?.honoredFilter.toolsListChanged) return;
    this.#subscriptions.set(session, "open");
    subscription.closed.then(() => this.#subscriptions.set(session, "ended"));
  }
}
