import { messageOf } from "../../core/errors.js";
import { withoutUndefined } from "../../core/json.js";
import type { Model, Price } from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";
import type { ToolPolicy } from "../../core/tools.js";
import {
  checkPolicy,
  checkPrices,
  type Inference,
  type OpenModel,
  paidInference,
  withRecordings,
} from "../../engine/index.js";
import { newBudget } from "../../models/cost/budget.js";
import { priceOf } from "../../models/cost/prices.js";
import type { Route } from "../../models/route.js";
import type { Settings } from "../../options/settings.js";
import { redactor, safeText } from "../secrets.js";
import { warnOnce } from "../wording.js";
import type { LiveModel } from "./model-session.js";

/** It is looked up for each call, since a lease may be released at any time. */
async function openLive(live: LiveModel, setup: ModelSetup): Promise<Model> {
  let model = await live.open(setup);
  return {
    async ask(request) {
      try {
        model = await live.open(setup);
      } catch (error) {
        return { failure: { cause: "other", message: messageOf(error) } };
      }
      return model.ask(request);
    },
    get warnings() {
      return model.warnings;
    },
  };
}

/** What one run of evals holds every runner and judge to: its recordings, its budget and its tool policy. */
export class RunModels {
  readonly warnings = new Set<string>();
  /** Some runner or judge has used a model. */
  wasAsked = false;
  readonly #prices = new Map<string, Price | undefined>();
  /** By their tools, which belong to one runner or judge. */
  readonly #opened = new WeakMap<ModelSetup["tools"], Promise<OpenModel>>();
  #policyChecked = false;

  private constructor(
    readonly settings: Settings,
    readonly toolPolicy: ToolPolicy | undefined,
    readonly inference: Inference,
    private readonly live: WeakMap<Route, LiveModel>,
  ) {}

  /** Refuses a folder of recordings that cannot be used. */
  static async open(
    settings: Settings,
    toolPolicy: ToolPolicy | undefined,
    suiteId: string,
  ): Promise<RunModels> {
    const { maxCostUsd, prices } = settings;
    const budget = newBudget({ maxCostUsd, audience: "evals" });
    const live = new WeakMap<Route, LiveModel>();
    const open = (route: Route, setup: ModelSetup): Promise<Model> =>
      openLive(live.get(route) as LiveModel, setup);
    const providers = async (): Promise<Inference> =>
      paidInference({ open, close: () => {} }, budget, prices);
    const inference = await withRecordings(providers, settings, { suiteId, redactor });
    return new RunModels(settings, toolPolicy, inference, live);
  }

  /** The options that only a `HostRunner` can keep to, if the run has any. */
  get runnerOptions(): string[] {
    const { record, replay, maxCostUsd } = this.settings;
    const toolPolicy =
      this.toolPolicy?.mode === "unrestricted" && !this.toolPolicy.deny?.length ? undefined : this.toolPolicy;
    return Object.keys(withoutUndefined({ record, replay, maxCostUsd, toolPolicy }));
  }

  priceOf(model: string): Price | undefined {
    if (!this.#prices.has(model)) this.#prices.set(model, priceOf(model, this.settings.prices));
    return this.#prices.get(model);
  }

  warn(warning: string): void {
    warnOnce(warning);
    this.warnings.add(safeText(warning));
  }

  /** Holds the policy against the first tools that the run meets. Throws if it denies one that they lack. */
  checkPolicy(names: readonly string[]): void {
    if (!this.toolPolicy || this.#policyChecked || names.length === 0) return;
    for (const warning of checkPolicy(this.toolPolicy, names)) this.warn(warning);
    this.#policyChecked = true;
  }

  /** Opens each setup's model once. If that fails, the next call tries again. */
  async openModel(live: LiveModel, setup: ModelSetup): Promise<OpenModel> {
    const known = this.#opened.get(setup.tools);
    if (known) return known;
    this.wasAsked = true;
    checkPrices([live.route.effectiveModel], this.settings);
    this.live.set(live.route, live);
    const opening = this.inference.open(live.route, setup);
    this.#opened.set(setup.tools, opening);
    opening.catch(() => this.#opened.delete(setup.tools));
    return opening;
  }
}
