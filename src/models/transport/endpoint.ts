import type { IncomingHttpHeaders } from "node:http";
import { HttpClient } from "../../core/http/client.js";
import { Cookies } from "../../core/http/cookies.js";
import { readBody } from "../../core/http/message.js";
import { proxyFor } from "../../core/http/proxy.js";
import { networkReason } from "../../core/network.js";
import { MAX_TIMER_MS } from "../../core/waiting.js";
import { onAbort } from "../abort.js";

const MAX_REPLY_MB = 32;

export interface HttpRequest {
  path: string;
  headers: Record<string, string>;
  /** The body, in two pieces: bytes that every request shares, then the rest. */
  body: [shared: Buffer, own: string];
  timeoutMs: number;
  signal: AbortSignal;
}

export interface HttpReply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface NoReply {
  lost: "timeout" | "cancelled" | "network" | "tooLarge";
  detail: string;
  /** The whole request went out. */
  sent: boolean;
}

/** One API. No redirect leaves its origin, so a key goes only where the user sent it. */
export class ApiEndpoint {
  readonly base: URL;
  readonly #urls = new Map<string, URL>();
  readonly #client = new HttpClient({ cookies: new Cookies() });

  /** Rejects if the proxy for it is set wrongly, so that this is known before any call. */
  static async open(base: URL): Promise<ApiEndpoint> {
    proxyFor(base);
    return new ApiEndpoint(base);
  }

  private constructor(base: URL) {
    this.base = base;
  }

  async post(request: HttpRequest): Promise<HttpReply | NoReply> {
    const { path, headers, body, timeoutMs, signal } = request;
    if (signal.aborted) return { lost: "cancelled", detail: "", sent: false };
    const url = this.#urlOf(path);
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort("timeout"), Math.min(timeoutMs, MAX_TIMER_MS));
    const stopListening = onAbort(signal, () => stop.abort("cancelled"));
    let sent = false;
    try {
      const reply = await this.#client.send(url, {
        method: "POST",
        headers,
        body: [body[0], Buffer.from(body[1])],
        signal: stop.signal,
        repeatable: true,
        onSent: () => {
          sent = true;
        },
      });
      const whole = await readBody(reply, MAX_REPLY_MB * 2 ** 20);
      if (!whole) return { lost: "tooLarge", detail: `${MAX_REPLY_MB} MB`, sent };
      return { status: reply.status, headers: reply.headers, body: whole };
    } catch (error) {
      if (stop.signal.reason === "timeout") return { lost: "timeout", detail: `${timeoutMs} ms`, sent };
      if (stop.signal.aborted) return { lost: "cancelled", detail: "", sent };
      return { lost: "network", detail: networkReason(error), sent };
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }

  #urlOf(path: string): URL {
    const url = this.#urls.get(path) ?? Object.assign(new URL(this.base), { pathname: path });
    this.#urls.set(path, url);
    return url;
  }

  close(): void {
    this.#client.close();
  }
}
