import { setTimeout as sleep } from "node:timers/promises";
import { hubInference } from "../../config/inference.js";
import { messageOf } from "../../core/errors.js";
import { HOSTED_REFUSAL } from "../../core/hosted.js";
import { apiKeyOf, baseUrlOf, requireCredentials } from "../../models/credentials.js";
import type { ExtraHeaders, Route } from "../../models/route.js";
import { HOSTED_PROVIDERS, routeModel } from "../../models/routing.js";
import { ApiEndpoint } from "../../models/transport/endpoint.js";
import { ApiError } from "../http/errors.js";
import type { Hub } from "../hub.js";

/** How long calls that are under way may take once the hub is told to stop. */
const DRAIN_MS = 4000;

/** The hub is the host of hosted inference, so it calls every model with its own keys. */
export function direct(route: Route): Route {
  return { ...route, rail: "byok" };
}

/** The hub's own accounts with the providers. */
export class Providers {
  static readonly #ofHub = new WeakMap<Hub, Providers>();
  readonly #hub: Hub;
  readonly #endpoints = new Map<string, Promise<ApiEndpoint>>();
  readonly #underWay = new Set<Promise<unknown>>();
  readonly #cutOff = new AbortController();

  static of(hub: Hub): Providers {
    const providers = Providers.#ofHub.get(hub) ?? new Providers(hub);
    Providers.#ofHub.set(hub, providers);
    return providers;
  }

  private constructor(hub: Hub) {
    this.#hub = hub;
    hub.onClose(() => this.#close());
  }

  /** Where a model leads, or a refusal that names it. */
  route(model: string): Route {
    const route = routeModel(model, undefined, { audience: "hub" });
    const refuse = (why: string): never => {
      const message = `The hub does not serve ${route.effectiveModel}: ${why}`;
      throw new ApiError("FEATURE_NOT_SUPPORTED", message, { code: HOSTED_REFUSAL.notServed });
    };
    if (!HOSTED_PROVIDERS.includes(route.provider)) refuse("it serves anthropic and openai models only.");
    const inference = hubInference(this.#hub.env);
    if (apiKeyOf(route.provider, inference) === "")
      refuse(`it was started without a key for ${route.provider}. Its admin can give it one.`);
    try {
      requireCredentials(direct(route), inference);
    } catch (error) {
      refuse(`its own settings need mending. On the hub, ${messageOf(error)}`);
    }
    return route;
  }

  async account({
    provider,
  }: Route): Promise<{ endpoint: ApiEndpoint; key: string; headers?: ExtraHeaders }> {
    const inference = hubInference(this.#hub.env);
    const endpoint = this.#endpoints.get(provider) ?? ApiEndpoint.open(baseUrlOf(provider, inference));
    this.#endpoints.set(provider, endpoint);
    return {
      endpoint: await endpoint,
      key: apiKeyOf(provider, inference),
      headers: inference.headers[provider],
    };
  }

  /** Keeps the database open until `call` has ended, which it must do once its signal aborts. */
  async during<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const running = call(this.#cutOff.signal);
    this.#underWay.add(running);
    return running.finally(() => this.#underWay.delete(running));
  }

  async #close(): Promise<void> {
    await Promise.race([Promise.allSettled(this.#underWay), sleep(DRAIN_MS, undefined, { ref: false })]);
    this.#cutOff.abort();
    await Promise.allSettled(this.#underWay);
    await Promise.allSettled([...this.#endpoints.values()].map(async (each) => (await each).close()));
  }
}
