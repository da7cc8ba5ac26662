import { setMaxListeners } from "node:events";
import { messageOf } from "../../core/errors.js";
import { toJson } from "../../core/exact-json.js";
import { isObject, type JsonObject, nestsTooDeep, objectAt } from "../../core/json.js";
import { VERSION } from "../../core/version.js";
import { routingHeaders } from "../../servers/header-params.js";
import { Lost, METHOD_NOT_FOUND, type ServerLog } from "../../servers/link.js";
import { statelessMeta } from "../../servers/session/handshake.js";
import { MODERN_VERSION } from "../../servers/versions.js";
import { couldNotRun, Finished, violation } from "../conformance/check.js";
import type { ProtocolOptions } from "./options.js";
import { type ExchangeOptions, RpcExchange, type Wire } from "./wire.js";

const ANSWER_MS = 5000;
const GOODBYE_MS = 500;

/** These say nothing of how the server follows the protocol. */
const OUTAGES = new Map([
  [401, "Give it a valid token with --access-token, --header or --credentials-file."],
  [429, "Run again when its rate limit allows."],
  ...[408, 502, 503, 504].map((status) => [status, "Run again when it is up."] as const),
]);

/** Observed JSON as text. `String` would run a `toString` key. */
export function textOf(value: unknown): string {
  if (nestsTooDeep(value)) return "JSON nested too deeply to show";
  return typeof value === "string" ? value : (toJson(value) ?? "nothing");
}

/** The checks' conversation with a server in one era. It keeps every exchange. */
export class CheckSession {
  readonly exchanges: RpcExchange[] = [];
  /** The result of `initialize` or `server/discover`. */
  greeting: JsonObject = {};
  sessionId?: string;
  /** The server refused `initialize`. */
  modernOnly = false;
  readonly modern: boolean;
  readonly #memory = new Map<string, Promise<unknown>>();
  #lastId = 0;

  constructor(
    readonly wire: Wire,
    public version: string,
    readonly options: ProtocolOptions,
    readonly log: ServerLog,
    /** Another session of this version, which has sent nothing yet. Over stdio it is a new process. */
    readonly another: () => Promise<CheckSession>,
  ) {
    this.modern = version === MODERN_VERSION;
  }

  get #clientInfo(): JsonObject {
    return { name: this.options.clientName ?? "mcp-verdict", version: VERSION };
  }

  initializeParams(protocolVersion = this.version): JsonObject {
    return { protocolVersion, capabilities: {}, clientInfo: this.#clientInfo };
  }

  declares(capability: string): boolean {
    return objectAt(this.greeting.capabilities)[capability] != null;
  }

  /** Several checks look at the same answers, and a tool is called only once. A timeout counts for the first alone. */
  once<T>(key: string, work: () => Promise<T>): Promise<T> {
    const earlier = this.#memory.get(key) as Promise<T> | undefined;
    if (earlier) {
      return earlier.catch((error: unknown) => {
        if (error instanceof Finished) throw error;
        throw new Finished(
          couldNotRun(`It needs an answer that an earlier check did not get. ${messageOf(error)}`),
        );
      });
    }
    const started = work();
    this.#memory.set(key, started);
    return started;
  }

  /** Sends a request as this era demands, except for what `params._meta` and `headers` override. */
  request(method: string, params: JsonObject, options: ExchangeOptions): Promise<RpcExchange> {
    const message = { id: ++this.#lastId, method };
    if (!this.modern) return this.send({ ...message, params }, options);
    const _meta = { ...statelessMeta(this.#clientInfo), ...objectAt(params._meta) };
    const headers = { ...routingHeaders(method, params), ...options.headers };
    return this.send({ ...message, params: { ...params, _meta } }, { ...options, headers });
  }

  /** A request that has no effect, and that every server of the era has to answer. */
  probe(options: ExchangeOptions): Promise<RpcExchange> {
    return this.request(this.modern ? "server/discover" : "ping", {}, options);
  }

  /** An outage ends the check as one that could not run. */
  async send(message: JsonObject, options: ExchangeOptions): Promise<RpcExchange> {
    const { signal } = options;
    const exchange = new RpcExchange({ jsonrpc: "2.0", ...message });
    const headers = {
      "MCP-Protocol-Version": message.method === "initialize" && !this.modern ? undefined : this.version,
      "Mcp-Session-Id": this.sessionId,
      ...options.headers,
    };
    setMaxListeners(0, signal);
    const onMessage = (received: unknown): void => {
      if (!isObject(received)) return;
      this.log.tap?.("receive", received);
      this.#answer(received);
    };
    if (!options.verb) this.log.tap?.("send", exchange.sent);
    this.exchanges.push(exchange);
    await this.wire.send(exchange, { ...options, headers, onMessage }).catch((error: unknown) => {
      throw error instanceof Lost ? new Finished(couldNotRun(this.#explain(error))) : error;
    });
    const fix = OUTAGES.get(exchange.status ?? 0);
    if (fix) throw new Finished(couldNotRun(`The server answered HTTP ${exchange.status}. ${fix}`));
    return exchange;
  }

  #explain({ message, details: { fix, stderr } }: Lost): string {
    return [`The server ${message}.`, fix, stderr && `Its stderr ended with: ${stderr.slice(-500)}`]
      .filter(Boolean)
      .join(" ");
  }

  /** A legacy server may ask something of its client, and wait. */
  #answer(message: JsonObject): void {
    if (this.modern || !("method" in message && "id" in message)) return;
    const error = { code: METHOD_NOT_FOUND, message: "Method not found" };
    const answer = message.method === "ping" ? { result: {} } : { error };
    this.send({ id: message.id, ...answer }, { signal: AbortSignal.timeout(ANSWER_MS) }).catch(() => {});
  }

  /** What came back, to end a sentence: `HTTP 400 with error -32020 ("…")`. */
  describe({ status, error, reply, garbage, messages }: RpcExchange): string {
    const quoted = (value: unknown): string => `("${this.log.quote(textOf(value))}")`;
    let content = "no reply";
    if (error) content = `error ${textOf(error.code)} ${quoted(error.message)}`;
    else if (isObject(reply?.result)) content = "a result";
    else if (garbage) content = `text that is not JSON ${quoted(garbage)}`;
    else if (messages.length > 0) content = `JSON that is no reply to it ${quoted(messages.at(-1))}`;
    return status === undefined ? content : `HTTP ${status} with ${content}`;
  }

  /** The exchange's result. Without one, the check fails. */
  resultOf(exchange: RpcExchange): JsonObject {
    if (exchange.result) return exchange.result;
    throw new Finished(violation(`${exchange.method} got ${this.describe(exchange)}.`));
  }

  async close(): Promise<void> {
    if (this.sessionId !== undefined) {
      await this.send({}, { verb: "DELETE", signal: AbortSignal.timeout(GOODBYE_MS) }).catch(() => {});
    }
    await this.wire.close();
  }
}
