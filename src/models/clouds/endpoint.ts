import { CLOUD_VARIABLES, type CloudId } from "../../core/cloud-variables.js";
import { messageOf } from "../../core/errors.js";
import { HttpClient } from "../../core/http/client.js";
import { networkReason } from "../../core/network.js";
import type { Redactor } from "../../core/redact.js";
import { cut } from "../../core/text.js";
import { MAX_TIMER_MS } from "../../core/waiting.js";
import { onAbort } from "../abort.js";
import { baseUrlOf, givenAddress } from "../credentials.js";
import type { Refused } from "../provider-model.js";
import type { InferenceOptions } from "../route.js";
import { ApiEndpoint, type HttpReply, type HttpRequest, type NoReply } from "../transport/endpoint.js";
import { type CloudAccess, type CloudContext, SignInOutage } from "./access.js";
import { cloudKey, cloudReader, SIGN_IN_NAMES } from "./settings.js";

/** The SDK would otherwise look for credentials itself. The header that holds this is never sent. */
export const UNSENT_KEY = "mcp-verdict-unsent";

/** MSAL writes out every field of a refusal, given or not. */
const UNFILLED = /(?: - )?(?:Error\(s\)|Timestamp|Correlation ID|Trace ID): Not Available| - Description:/g;

const ACCESS: Record<CloudId, (context: CloudContext) => Promise<CloudAccess>> = {
  azure: async (context) => (await import("./azure.js")).accessAzure(context),
  bedrock: async (context) => (await import("./bedrock.js")).accessBedrock(context),
  vertex: async (context) => (await import("./vertex.js")).accessVertex(context),
};

/** The client for token services. It notes their outages, which each library would word in its own way. */
class TokenClient {
  /** Set while the latest request has met one. */
  outage: string | undefined;
  /** Whether the latest request was turned down. Credentials that no service has refused are only missing. */
  wasRefused = false;
  readonly closing = new AbortController();
  readonly #client = new HttpClient();

  readonly fetch: typeof fetch = async (url, init) => {
    const { host } = new URL(String(url));
    try {
      // A redirect would carry the secret in the body to another host.
      const reply = await this.#client.fetch(url, { ...init, redirect: "manual" });
      this.wasRefused = !reply.ok;
      const isDown = reply.status >= 500 || reply.status === 429;
      this.outage = isDown ? `${host} answered HTTP ${reply.status}` : undefined;
      return reply;
    } catch (error) {
      this.outage = `the connection to ${host} failed (${networkReason(error)})`;
      throw error;
    }
  };

  close(): void {
    this.closing.abort();
    this.#client.close();
  }
}

/** A cloud's API. Each request is authorized as it goes out, since tokens expire and a signature covers the body. */
export class CloudEndpoint {
  readonly base: URL;
  readonly #cloud: CloudId;
  readonly #access: CloudAccess;
  readonly #api: ApiEndpoint;
  readonly #tokens: TokenClient;
  readonly #redactor: Redactor;

  static async open(cloud: CloudId, inference: InferenceOptions, redactor: Redactor): Promise<CloudEndpoint> {
    const read = cloudReader(cloud, inference);
    const key = cloudKey(cloud, inference);
    redactor.add([key, ...CLOUD_VARIABLES[cloud].secrets.map((name) => read(name))]);
    const address = givenAddress(cloud, inference) ? baseUrlOf(cloud, inference) : undefined;
    const http = new TokenClient();
    const access = await ACCESS[cloud]({ read, key, address, http, redactor, closed: http.closing.signal });
    return new CloudEndpoint(cloud, access, await ApiEndpoint.open(access.base), http, redactor);
  }

  private constructor(
    cloud: CloudId,
    access: CloudAccess,
    api: ApiEndpoint,
    tokens: TokenClient,
    redactor: Redactor,
  ) {
    this.base = access.base;
    this.#cloud = cloud;
    this.#access = access;
    this.#api = api;
    this.#tokens = tokens;
    this.#redactor = redactor;
  }

  async post(request: HttpRequest): Promise<HttpReply | NoReply | Refused> {
    const granted = await this.#authorize(request);
    if (!("headers" in granted)) return granted;
    const own = Object.entries(request.headers).filter(([, value]) => !value.endsWith(UNSENT_KEY));
    const headers = { ...granted.headers, ...Object.fromEntries(own) };
    return this.#api.post({ ...request, path: granted.path ?? request.path, headers });
  }

  close(): void {
    this.#tokens.close();
    this.#api.close();
  }

  /** The libraries take no signal, so the wait for them is what ends. */
  #authorize(
    request: HttpRequest,
  ): Promise<Awaited<ReturnType<CloudAccess["authorize"]>> | NoReply | Refused> {
    const { signal, timeoutMs } = request;
    const cancelled: NoReply = { lost: "cancelled", detail: "", sent: false };
    if (signal.aborted) return Promise.resolve(cancelled);
    return new Promise((resolve) => {
      const end: typeof resolve = (outcome) => {
        clearTimeout(timer);
        stopListening();
        resolve(outcome);
      };
      const late: NoReply = { lost: "timeout", detail: `${timeoutMs} ms, while signing in`, sent: false };
      const timer = setTimeout(() => end(late), Math.min(timeoutMs, MAX_TIMER_MS));
      const stopListening = onAbort(signal, () => end(cancelled));
      this.#access.authorize(request).then(end, (error: unknown) => end(this.#failedSignIn(error)));
    });
  }

  #failedSignIn(error: unknown): Refused {
    const { wasRefused } = this.#tokens;
    const outage = error instanceof SignInOutage ? error.message : this.#tokens.outage;
    const said = this.#redactor
      .text(outage ?? messageOf(error))
      .replace(UNFILLED, "")
      .replace(/\s+/g, " ");
    const failed = `Could not sign in to ${this.#cloud}: ${cut(said, 300).replace(/[. ]+$/, "")}.`;
    if (outage) {
      const message = `${failed} Run again when it is back.`;
      return { refused: { failure: { cause: "unavailable", message }, retry: { unreached: true } } };
    }
    const message = `${failed} Check ${SIGN_IN_NAMES[this.#cloud]}.`;
    return { refused: { failure: { cause: wasRefused ? "credentials" : "noKey", message } } };
  }
}
