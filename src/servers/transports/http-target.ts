import { unescape as percentDecoded } from "node:querystring";
import { HttpClient } from "../../core/http/client.js";
import { Cookies } from "../../core/http/cookies.js";
import { webHeaders } from "../../core/http/fetch.js";
import { discard, type Incoming, isOk, type Outgoing } from "../../core/http/message.js";
import type { HttpServerConfig } from "../../core/server.js";
import { Lost, type ServerLog } from "../link.js";
import { TokenHolder } from "../oauth/tokens.js";

/** A server's address and credentials, which all its sessions share. */
export interface HttpTarget {
  url: URL;
  headers: Record<string, string>;
  tokens: TokenHolder;
  log: ServerLog;
}

/** Errors name no value, since any of them may be a credential. */
export function httpTargetOf(config: HttpServerConfig, timeoutMs: number, log: ServerLog): HttpTarget {
  const url = URL.canParse(String(config.url)) ? new URL(config.url) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Lost("connection", "has no valid URL", {
      fix: "Give one that starts with http:// or https://.",
    });
  }
  const headers = new Headers();
  const setHeader = (name: string, value: string): void => {
    try {
      headers.set(name, value);
    } catch {
      const fix = "Remove line breaks and other special characters from it.";
      throw new Lost("connection", "has a header or token that HTTP cannot carry", { fix });
    }
  };
  // `fetch` refuses a URL that holds a user name or password.
  if (url.username || url.password) {
    const basic = Buffer.from(percentDecoded(`${url.username}:${url.password}`)).toString("base64");
    log.redactor.add([basic]);
    headers.set("authorization", `Basic ${basic}`);
    url.username = url.password = "";
  }
  for (const [name, value] of Object.entries(config.requestInit?.headers ?? {})) setHeader(name, value);
  const tokens = new TokenHolder(config, url, timeoutMs, log);
  if (tokens.accessToken) setHeader("authorization", `Bearer ${tokens.accessToken}`);
  return { url, headers: Object.fromEntries(headers), tokens, log };
}

/** The requests of one session: they share connections and cookies, and carry the user's headers and token. */
export class ServerClient {
  readonly #target: HttpTarget;
  readonly #client: HttpClient;

  constructor(target: HttpTarget) {
    const cookies = new Cookies((value) => target.log.redactor.add([value]));
    this.#target = target;
    this.#client = new HttpClient({ cookies, fetch: target.tokens.config.fetch });
  }

  /**
   * A token that is rejected is renewed once, and again if that only borrowed another's. `onDelay` is told how long
   * that held the request up.
   */
  async send(url: URL, outgoing: Outgoing, onDelay?: (ms: number) => void): Promise<Incoming> {
    const { tokens } = this.#target;
    const start = performance.now();
    for (let mayRenew = tokens.canRefresh && outgoing.method !== "DELETE"; ; mayRenew = tokens.isBorrowed) {
      const token = tokens.accessToken;
      const reply = await this.#sendWith(token, url, outgoing);
      // A server that lets strangers in would otherwise be tested without the user's rights.
      const anonymous = !token && (isOk(reply) || reply.status === 403);
      if (!mayRenew || !(reply.status === 401 || anonymous)) return reply;
      discard(reply);
      await tokens.renew(token, webHeaders(reply.headers));
      onDelay?.(performance.now() - start);
    }
  }

  close(): void {
    this.#client.close();
  }

  #sendWith(token: string | undefined, url: URL, outgoing: Outgoing): Promise<Incoming> {
    const bearer = token && { authorization: `Bearer ${token}` };
    const headers = { ...this.#target.headers, ...bearer, ...outgoing.headers };
    return this.#client.send(url, { redirects: "sameOrigin", ...outgoing, headers });
  }
}
