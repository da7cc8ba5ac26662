import { inferenceFromEnv } from "../../config/inference.js";
import { isCloud } from "../../core/cloud-variables.js";
import { RunError } from "../../core/errors.js";
import { toJson } from "../../core/exact-json.js";
import type { Leases } from "../../core/hosted.js";
import { isLasting, type Model, type ModelFailure } from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";
import { baseUrlOf, keyVariable } from "../../models/credentials.js";
import { ModelPool } from "../../models/pool.js";
import type { InferenceOptions, Route } from "../../models/route.js";
import { routeModel } from "../../models/routing.js";
import { DEFAULTS } from "../../options/settings.js";
import { checkShape } from "../check-options.js";
import { Scope } from "../scope.js";
import { learnEnvironment, redactor } from "../secrets.js";
import type { CustomProvider, Fault, ModelSource } from "../types.js";
import type { ModelSession } from "./model-session.js";

interface Account {
  pool: ModelPool;
  leases?: Leases;
}

/** For a gateway that wants no key. It is too short to be taken for a secret. */
const NO_KEY = "-";

/** One for each address and key in the process, so that all who use a key share its rate limit. */
const accounts = new Map<string, Account>();

/** Revokes the leases of hosted models. A later prompt takes a new one; unreleased, a lease ends by itself. */
export async function releaseMcpjamModelLeases(): Promise<void> {
  await Promise.all([...accounts].filter(([, { leases }]) => leases).map(([id]) => release(id)));
}

async function release(id: string): Promise<void> {
  const account = accounts.get(id);
  accounts.delete(id);
  account?.pool.close();
  await account?.leases?.close();
}

export function causeOfFailure(cause: ModelFailure["cause"] | undefined): Fault["cause"] {
  if (isLasting(cause)) return "setup";
  if (cause === "replayMiss") return "replay";
  return cause === "timeout" || cause === "cancelled" || cause === "budget" ? cause : "provider";
}

function customProviders({ customProviders: given = {} }: ModelSource): Map<string, CustomProvider> {
  return given instanceof Map ? given : new Map(Object.entries(given));
}

/** Opens one model, at its provider, a custom provider or a hub. */
export class ModelAccess {
  readonly provider: string;
  readonly modelName: string;
  readonly #source: ModelSource;
  readonly route: Route;
  readonly #custom?: CustomProvider;
  readonly #openings = new WeakMap<
    ModelSetup["tools"],
    Promise<{ id: string; account: Account; model: Model }>
  >();

  constructor(source: ModelSource) {
    const { model } = source;
    const [prefix = "", ...rest] = model
      .trim()
      .replace(/^custom:/, "")
      .split("/");
    const customs = customProviders(source);
    this.#source = source;
    this.#custom = customs.get(prefix);
    this.provider = prefix;
    this.modelName = rest.join("/");
    redactor.add([source.apiKey, this.#custom?.apiKey]);
    if (this.#custom && this.modelName) {
      checkShape("customProvider", this.#custom, `customProviders.${prefix}`);
      const provider = this.#custom.protocol === "anthropic-compatible" ? "anthropic" : "openai";
      const { useChatCompletions } = this.#custom;
      const chosen = useChatCompletions ? "chat" : "responses";
      this.route = {
        declaredModel: model,
        effectiveModel: model,
        rail: "byok",
        audience: "evals",
        givenAs: { key: "apiKey", address: "baseUrl" },
        provider,
        apiModel: this.modelName,
        api: useChatCompletions === undefined ? undefined : chosen,
      };
      return;
    }
    const route = routeModel(model, undefined, { audience: "evals" }, [...customs.keys()]);
    this.route = source.apiKey && route.rail === "byok" ? { ...route, givenAs: { key: "apiKey" } } : route;
  }

  /** Why a model could not be opened. */
  static causeOf(error: unknown): Fault["cause"] {
    return error instanceof RunError && error.code === "PLATFORM_UNAVAILABLE" ? "provider" : "setup";
  }

  /** For one conversation. Inside a test or a scorer it goes through the run, which prices and may replay it. */
  session(judgeId?: string): ModelSession {
    const scope = Scope.current;
    if (!scope) return { open: (setup) => this.open(setup), end: () => {} };
    const { open, end } = scope.models.session(this, { scorerId: scope.owner.scorerId, judgeId });
    const timed = (model: Model): Model => ({
      ask: (request) => scope.asking(() => model.ask(request)),
      get warnings() {
        return model.warnings;
      },
    });
    return { open: (setup) => open(setup).then(timed), end };
  }

  /** Setups with the same `tools` must be the same. It opens anew after a failure, or once its lease was released. */
  async open(setup: ModelSetup): Promise<Model> {
    const opening = this.#openings.get(setup.tools) ?? this.#open(setup);
    this.#openings.set(setup.tools, opening);
    const forget = (): void => {
      if (this.#openings.get(setup.tools) === opening) this.#openings.delete(setup.tools);
    };
    opening.catch(forget);
    const { id, account, model } = await opening;
    if (accounts.get(id) === account) return model;
    forget();
    return this.open(setup);
  }

  async #open(setup: ModelSetup): Promise<{ id: string; account: Account; model: Model }> {
    learnEnvironment();
    const [id, create] = await (this.route.rail === "mcpjam" ? this.#hosted(setup) : this.#direct());
    const account = accounts.get(id) ?? create();
    accounts.set(id, account);
    const real = await account.pool.open(this.route, setup).catch((error: unknown) => {
      // The pool would repeat a hub's refusal for ever. A new one takes over its leases.
      if (account.leases && accounts.get(id) === account) accounts.set(id, create());
      throw error;
    });
    return { id, account, model: real };
  }

  #direct(): [string, () => Account] {
    const { provider, givenAs } = this.route;
    const { apiKey, baseUrls } = this.#source;
    const custom = this.#custom;
    // A key that was passed takes the place of the environment's key or token.
    const env = inferenceFromEnv(apiKey ? { ...process.env, [keyVariable(provider)]: apiKey } : process.env);
    // A custom provider is another party, whose protocol alone is this provider's.
    const headers = custom ? undefined : env.headers[provider];
    const key = custom
      ? apiKey || custom.apiKey || process.env[custom.apiKeyEnvVar ?? ""] || NO_KEY
      : apiKey || env.providerKeys[provider];
    const address = custom?.baseUrl ?? baseUrls?.[provider] ?? env.baseUrls[provider];
    const inference: InferenceOptions = {
      providerKeys: { [provider]: key },
      baseUrls: { [provider]: address },
      headers: { [provider]: headers },
      clouds: env.clouds,
    };
    // The user's `concurrency` sets the pace until the provider pushes back. Ollama takes one call at a time.
    const inFlight = provider === "ollama" ? undefined : Number.POSITIVE_INFINITY;
    const id = toJson([
      provider,
      key?.trim(),
      baseUrlOf(provider, inference, givenAs).href,
      headers,
      isCloud(provider) && env.clouds?.[provider],
    ]);
    return [id, () => ({ pool: new ModelPool({ inference, redactor, inFlight }) })];
  }

  async #hosted({ maxOutputTokens }: ModelSetup): Promise<[string, () => Account]> {
    const [{ hubOfEnvironment }, { HubLeases }] = await Promise.all([
      import("../hub.js"),
      import("../../cloud/leases.js"),
    ]);
    const hub = await hubOfEnvironment(this.#source.apiKey);
    const id = toJson([hub.baseUrl, hub.projectId, await hub.getAuth(), maxOutputTokens]);
    const create = (): Account => {
      const leases =
        accounts.get(id)?.leases ??
        new HubLeases(hub, {
          redactor,
          maxOutputTokens,
          timeoutMs: DEFAULTS.setupTimeoutMs,
          audience: "evals",
        });
      const inference = { resolveMcpjam: () => hub };
      return {
        leases,
        pool: new ModelPool({ inference, redactor, leases, inFlight: Number.POSITIVE_INFINITY }),
      };
    };
    return [id, create];
  }
}
