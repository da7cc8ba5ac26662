import { isCloud } from "../core/cloud-variables.js";
import type { Leases } from "../core/hosted.js";
import { isLoopback } from "../core/http/proxy.js";
import type { Model } from "../core/model.js";
import type { ModelSetup } from "../core/model-setup.js";
import type { Redactor } from "../core/redact.js";
import { secretsInUrl } from "../core/secrets.js";
import { firstDialect } from "./apis.js";
import { keyForCloudModel, SIGN_IN_NAMES } from "./clouds/settings.js";
import { apiKeyOf, baseUrlOf, requireCredentials } from "./credentials.js";
import { secretsInHeaders } from "./headers.js";
import { type Account, ProviderModel } from "./provider-model.js";
import type { InferenceOptions, ProviderId, Route } from "./route.js";
import { ApiEndpoint } from "./transport/endpoint.js";
import { Limiter, type LimiterOptions } from "./transport/limiter.js";
import { LocalPace } from "./transport/local-pace.js";

export interface ModelPoolOptions {
  inference: InferenceOptions;
  redactor: Redactor;
  /** The number of calls in flight that the user asked for. Without it the pool adapts. */
  inFlight?: number;
  /** How far it may adapt, if not 32. */
  mostInFlight?: number;
  /** For the routes that go through a hub. */
  leases?: Leases;
}

const ADAPTIVE: LimiterOptions = { start: 12, cap: 32, firstAlone: true };

/** With no number, the caller's own code decides how many calls there are, and has not asked for them at once. */
function fixedLimits(inFlight: number): LimiterOptions {
  return { start: inFlight, cap: inFlight, firstAlone: !Number.isFinite(inFlight) };
}

function limitsFor(
  provider: ProviderId,
  base: URL,
  { inFlight, mostInFlight: cap = ADAPTIVE.cap }: ModelPoolOptions,
): LimiterOptions {
  if (inFlight !== undefined) return fixedLimits(inFlight);
  if (provider === "ollama" && isLoopback(base)) return { start: 1, cap: 1 };
  return { ...ADAPTIVE, cap, pace: isLoopback(base) ? new LocalPace() : undefined };
}

/** A run's live models. Those of one provider share their connections and their rate limit. */
export class ModelPool {
  readonly #options: ModelPoolOptions;
  readonly #accounts = new Map<string, Promise<Account>>();

  constructor(options: ModelPoolOptions) {
    this.#options = options;
  }

  /** Starts loading a provider's code, so that it overlaps with other waiting. `open` reports any failure. */
  preload(route: Route): void {
    firstDialect(route, this.#isCustom(route))
      .load()
      // The SDK uses Headers on every call, and Node compiles all of its fetch on the first use.
      .then(() => new Headers())
      .catch(() => {});
  }

  /** Prepares a model for a setup. Its only request is for a lease. */
  async open(route: Route, setup: ModelSetup): Promise<Model> {
    requireCredentials(route, this.#options.inference);
    const isHosted = route.rail === "mcpjam";
    const name = isHosted ? route.effectiveModel : route.provider;
    const account =
      this.#accounts.get(name) ?? (isHosted ? this.#lease(name) : this.#connect(route.provider));
    this.#accounts.set(name, account);
    const custom = this.#isCustom(route);
    const dialect = firstDialect(route, custom);
    const [create, connected] = await Promise.all([dialect.load(), account]);
    return new ProviderModel(
      this.#named(route),
      setup,
      { dialect, create, custom },
      connected,
      this.#options.redactor,
    );
  }

  /** Cancels the calls that remain and drops the connections. */
  close(): void {
    for (const account of this.#accounts.values()) {
      account.then(
        ({ limiter, endpoint }) => {
          limiter.close();
          endpoint.close();
        },
        () => {},
      );
    }
  }

  /** Without a key, it is the sign-in that a cloud's refusal is about. */
  #named(route: Route): Route {
    if (!isCloud(route.provider) || keyForCloudModel(route, this.#options.inference)) return route;
    return { ...route, givenAs: { ...route.givenAs, key: SIGN_IN_NAMES[route.provider] } };
  }

  /** The user named the address, so it may be a gateway. */
  #isCustom({ rail, provider }: Route): boolean {
    if (isCloud(provider)) return false;
    const given = this.#options.inference.baseUrls?.[provider]?.trim();
    return rail === "mcpjam" || (Boolean(given) && !given?.startsWith(`${baseUrlOf(provider, {}).origin}/`));
  }

  async #lease(model: string): Promise<Account> {
    const { leases, redactor, inFlight, mostInFlight: cap = ADAPTIVE.cap } = this.#options;
    if (!leases) throw new Error(`The run was given no way to lease ${model}.`);
    const { LeasedEndpoint } = await import("./transport/leased-endpoint.js");
    return {
      endpoint: await LeasedEndpoint.open(leases, model, redactor),
      limiter: new Limiter(inFlight === undefined ? { ...ADAPTIVE, cap } : fixedLimits(inFlight)),
      // The SDK would otherwise look for a key in the environment. This one is never sent.
      apiKey: "leased",
    };
  }

  async #connect(provider: ProviderId): Promise<Account> {
    const { inference, redactor } = this.#options;
    const base = baseUrlOf(provider, inference);
    const apiKey = apiKeyOf(provider, inference);
    const headers = inference.headers?.[provider];
    redactor.add([apiKey, ...secretsInHeaders(headers), ...secretsInUrl(base.href)]);
    const accountAt = (endpoint: Account["endpoint"], key: string): Account => ({
      endpoint,
      limiter: new Limiter(limitsFor(provider, endpoint.base, this.#options)),
      apiKey: key,
      headers,
    });
    if (!isCloud(provider)) return accountAt(await ApiEndpoint.open(base), apiKey);
    const { CloudEndpoint, UNSENT_KEY } = await import("./clouds/endpoint.js");
    return accountAt(await CloudEndpoint.open(provider, inference, redactor), UNSENT_KEY);
  }
}
