import type { LookupAddress } from "node:dns";
import type { Agent, AgentOptions, ClientRequest, IncomingMessage, RequestOptions, request } from "node:http";
import { isIP, type LookupFunction, type Socket } from "node:net";
import { proxyError } from "../network.js";
import type { Outgoing } from "./message.js";
import { hostOf, proxyFor } from "./proxy.js";

/** Gives the only addresses at which a host may be reached, or rejects. It is asked about IP addresses too. */
export type AddressGuard = (host: string) => Promise<LookupAddress[]>;

/** A request as it goes on the wire. */
export interface WireRequest extends Omit<Outgoing, "headers" | "body"> {
  headers: Record<string, string>;
  body?: readonly Buffer[];
}

/** Other options of Node's global agent apply, such as a program's certificates. `proxyEnv` would skirt the guard. */
const NOT_INHERITED = ["proxyEnv", "timeout", "path"];

/** A `lookup` for sockets that gives these addresses, whatever the name is by now. */
export function lookupOf(addresses: LookupAddress[]): LookupFunction {
  const [first] = addresses;
  return (_host, { all }, done) =>
    process.nextTick(() => (all ? done(null, addresses) : done(null, first?.address ?? "", first?.family)));
}

/** Given the URL itself, Node makes an object of it that slows each later step of the request. */
function targetOf(url: URL): RequestOptions {
  const { protocol, port, username, password } = url;
  return {
    protocol,
    hostname: hostOf(url),
    port,
    path: url.pathname + url.search,
    auth:
      username || password ? `${decodeURIComponent(username)}:${decodeURIComponent(password)}` : undefined,
  };
}

/** One kept-alive connection to an origin, direct or through the environment's proxy. */
export class HttpConnection {
  /** Known once a request has used it. */
  socket?: Socket;
  /** The request under way has had a byte of its reply. */
  answered = false;
  /** Ends the request under way. */
  #abort?: () => void;
  readonly #request: typeof request;
  readonly #options: RequestOptions & { agent: Agent };
  readonly #proxy?: URL;
  readonly #dialling?: AbortController;

  /** With a guard, the socket or the proxy is given the checked addresses, so no second lookup can differ. */
  static async open(url: URL, guard?: AddressGuard): Promise<HttpConnection> {
    const secure = url.protocol === "https:";
    const http = secure ? await import("node:https") : await import("node:http");
    const [host, proxy] = [hostOf(url), proxyFor(url)];
    const addresses = await guard?.(host);
    if (addresses?.length === 0) throw new Error(`${host} has no address`);
    const global = Object.entries((http.globalAgent as { options?: AgentOptions }).options ?? {});
    const inherited = Object.fromEntries(global.filter(([name]) => !NOT_INHERITED.includes(name)));
    if (!proxy) {
      const lookup = addresses && { lookup: lookupOf(addresses) };
      const agent = new http.Agent({ ...inherited, keepAlive: true, ...lookup });
      return new HttpConnection(http.request, { agent });
    }
    const dialling = new AbortController();
    const settings = { keepAlive: true, signal: dialling.signal };
    // Outside a tunnel, the proxy would look the name up for itself.
    const tunnels = secure || addresses !== undefined;
    const { HttpProxyAgent, HttpsProxyAgent } = await import("./proxy-agents.js");
    const agent = tunnels ? new HttpsProxyAgent(proxy, settings) : new HttpProxyAgent(proxy, settings);
    const { checkServerIdentity } = await import("node:tls");
    const options = {
      ...inherited,
      ...(addresses && { hostname: addresses[0]?.address ?? "" }),
      // Inside a tunnel, Node would hold an IP address's certificate against the proxy's name.
      checkServerIdentity: (_name: string, certificate: never) => checkServerIdentity(host, certificate),
      agent,
    };
    return new HttpConnection(http.request, options, proxy, dialling);
  }

  private constructor(
    send: typeof request,
    options: RequestOptions & { agent: Agent },
    proxy?: URL,
    dialling?: AbortController,
  ) {
    this.#request = send;
    this.#options = options;
    this.#proxy = proxy;
    this.#dialling = dialling;
  }

  /** Resolves when the reply begins. `onOver` is called once it has ended, or the request has failed. */
  send(url: URL, prepared: WireRequest, onOver: () => void): Promise<IncomingMessage> {
    const { method, headers, body = [], signal, falseHost, onSent } = prepared;
    const servername = falseHost && { servername: isIP(hostOf(url)) ? "" : url.hostname };
    this.answered = false;
    return new Promise((resolve, reject) => {
      let sending: ClientRequest;
      try {
        signal?.throwIfAborted();
        sending = this.#request({ ...targetOf(url), ...this.#options, ...servername, method, headers });
      } catch (error) {
        onOver();
        throw error;
      }
      // Not the request's own `signal`: just as a reply ends, its error reaches a socket that has no listener.
      let current: { destroy(): void } = sending;
      const fail = (error: unknown): void => {
        reject(error);
        current.destroy();
        if (!this.socket) this.#dialling?.abort();
      };
      const abort = (): void => fail(signal?.reason ?? new Error("the client was closed"));
      this.#abort = abort;
      signal?.addEventListener("abort", abort);
      let readBefore = 0;
      sending.on("socket", (socket) => {
        this.socket = socket;
        readBefore = socket.bytesRead;
      });
      sending.on("proxyConnect", ({ statusCode }: IncomingMessage) => {
        if (statusCode !== 200) fail(proxyError(this.#proxy, `answered HTTP ${statusCode}`));
      });
      sending.on("response", (reply) => {
        this.answered = true;
        current = reply;
        if (this.#proxy && reply.statusCode === 407) fail(proxyError(this.#proxy, "answered HTTP 407"));
        else resolve(reply);
      });
      sending.on("error", (error: NodeJS.ErrnoException) => {
        this.answered ||= (this.socket?.bytesRead ?? 0) > readBefore;
        const atProxy = this.#proxy && !this.socket;
        reject(atProxy ? proxyError(this.#proxy, `failed with ${error.code ?? error.message}`) : error);
      });
      sending.on("close", () => {
        this.#abort = undefined;
        signal?.removeEventListener("abort", abort);
        onOver();
      });
      for (const piece of body) sending.write(piece);
      sending.end(onSent);
    });
  }

  close(): void {
    this.#abort?.();
    this.#options.agent.destroy();
  }
}
