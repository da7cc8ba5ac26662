import type { FetchLike } from "@modelcontextprotocol/client";
import { RunError } from "../../core/errors.js";
import { HttpClient } from "../../core/http/client.js";
import { Cookies } from "../../core/http/cookies.js";
import { isObject, type JsonObject, nestsTooDeep, parseObject } from "../../core/json.js";
import { networkFix, networkReason } from "../../core/network.js";
import type { Redactor } from "../../core/redact.js";
import { MAX_TIMER_MS } from "../../core/waiting.js";
import { address } from "./urls.js";

const MAX_REPLY_BYTES = 8 * 2 ** 20;
const SECRET_FIELDS = [
  "access_token",
  "refresh_token",
  "id_token",
  "client_secret",
  "registration_access_token",
];

/** One request and what came of it. Queries, request bodies and cookies are never kept. */
export interface HttpExchange {
  method: string;
  url: string;
  durationMs: number;
  status?: number;
  contentType?: string;
  cacheControl?: string;
  challenge?: string;
  location?: string;
  /** The reply, if it is a JSON object. */
  body?: JsonObject;
  error?: string;
}

export function oauthFault(code: string, message: string, fix?: string): RunError {
  return new RunError({ code, category: "setup", message, fix });
}

/** `POST https://… answered HTTP 400 (invalid_grant: code is spent)`. */
export function answerOf({ method, url, status, location, body }: HttpExchange): string {
  const error = isObject(body?.error) ? body.error.message : body?.error;
  const reason = [error, body?.error_description].filter((part) => typeof part === "string").join(": ");
  const redirect = location ? `, a redirect to ${location}` : "";
  return `${method} ${url} answered HTTP ${status}${redirect}${reason && ` (${reason})`}`;
}

/** A no to this request, in whatever words. An outage or a rate limit is none. */
export function isRefusal({ status = 0 }: HttpExchange): boolean {
  return status >= 400 && status < 500 && status !== 408 && status !== 429;
}

/** Where a reply redirects to, if it does. */
export function redirectOf({ status, headers }: Response, from: URL): URL | undefined {
  const location = status >= 300 && status < 400 ? headers.get("location") : null;
  return location && URL.canParse(location, from) ? new URL(location, from) : undefined;
}

async function readBodyText({ body, headers }: Response, url: string): Promise<string> {
  // An event stream need never end, and only its status matters here.
  if (/event-stream/i.test(headers.get("content-type") ?? "")) return body?.cancel().then(() => "") ?? "";
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > MAX_REPLY_BYTES) throw oauthFault("OAUTH_INVALID_RESPONSE", `${url} sent a reply over 8 MB.`);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** The requests of one sign-in: limited in time and size, logged, and never redirected unseen. */
export class OAuthTraffic {
  readonly exchanges: HttpExchange[] = [];
  /** An address that has let one request time out is not waited for again. */
  readonly #silent = new Set<string>();
  readonly cookies = new Cookies((value) => this.redactor.add([value]));
  readonly #client = new HttpClient({ cookies: this.cookies });
  readonly #browser = new HttpClient();

  constructor(
    readonly timeoutMs: number,
    readonly redactor: Redactor,
  ) {}

  get last(): HttpExchange {
    const last = this.exchanges.at(-1);
    if (!last) throw new Error("No request has been sent.");
    return last;
  }

  readonly fetch: FetchLike = (input, init) => this.#send(this.#client, input, init);

  /** As the user's browser, which keeps its own cookies and shares none with the OAuth client. */
  readonly browse: FetchLike = (input, init) => this.#send(this.#browser, input, init);

  async #send(client: HttpClient, input: string | URL, init: RequestInit = {}): Promise<Response> {
    const url = new URL(input);
    const exchange: HttpExchange = { method: init.method ?? "GET", url: address(url), durationMs: 0 };
    const startedAt = performance.now();
    const signal = AbortSignal.timeout(Math.min(this.timeoutMs, MAX_TIMER_MS));
    this.exchanges.push(exchange);
    try {
      if (this.#silent.has(exchange.url))
        throw oauthFault("TIMEOUT", `${exchange.url} has stopped answering.`);
      const response = await client.fetch(url, { ...init, redirect: "manual", signal });
      const { status, headers } = response;
      const text = await readBodyText(response, exchange.url);
      const redirect = redirectOf(response, url);
      exchange.status = status;
      exchange.contentType = headers.get("content-type") ?? undefined;
      exchange.cacheControl = headers.get("cache-control") ?? undefined;
      exchange.challenge = headers.get("www-authenticate") ?? undefined;
      exchange.location = redirect && address(redirect);
      const sent = parseObject(text);
      exchange.body = nestsTooDeep(sent) ? undefined : sent;
      const issued = SECRET_FIELDS.map((field) => exchange.body?.[field]);
      this.redactor.add(issued.filter((value) => typeof value === "string"));
      return new Response(text || null, { status, headers });
    } catch (error) {
      const fault = this.#fault(error, exchange.url, signal.aborted);
      exchange.error = fault.message;
      throw fault;
    } finally {
      exchange.durationMs = Math.round(performance.now() - startedAt);
    }
  }

  #fault(error: unknown, url: string, late: boolean): RunError {
    if (error instanceof RunError) return error;
    if (late) {
      this.#silent.add(url);
      const message = `${url} did not answer within ${this.timeoutMs} ms.`;
      return oauthFault("TIMEOUT", message, "If it is only slow, raise --step-timeout.");
    }
    const reason = networkReason(error);
    const message = `${url} could not be reached, or dropped the connection (${reason}).`;
    return oauthFault("SERVER_UNREACHABLE", message, networkFix(reason) ?? "Check that it is running.");
  }
}
