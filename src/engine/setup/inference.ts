import { join } from "node:path";
import { optionsError } from "../../core/errors.js";
import type { ConversationId, Model, Offer, Price } from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";
import type { Redactor } from "../../core/redact.js";
import type { RunFacts } from "../../core/run-facts.js";
import type { ServerBinding } from "../../core/server.js";
import { plural } from "../../core/text.js";
import type { Entry } from "../../core/transcript.js";
import type { Budget } from "../../models/cost/budget.js";
import { priceOf } from "../../models/cost/prices.js";
import { dialectOf } from "../../models/dialects.js";
import { whyUnbounded } from "../../models/efforts.js";
import { ModelPool } from "../../models/pool.js";
import type { Recorder, Replay } from "../../models/recording/index.js";
import type { Route } from "../../models/route.js";
import { advised } from "../../options/advice.js";
import type { Settings } from "../../options/settings.js";
import { INDEPENDENT_WIDTH } from "../lanes/layout.js";
import type { Observer } from "../observer.js";
import { type Plan, routesOf } from "../plan/plan.js";
import { explained, onBothRails, openHubLeases } from "./hosted.js";

const FREE: Price = { input: 0, output: 0 };

/** A model as the engine uses it. */
export interface OpenModel {
  model: Model;
  setup: ModelSetup;
  /** What the model is shown under another offer. */
  setupFor?: (offer: Offer) => ModelSetup;
  price: Price | undefined;
  /** Stores a finished conversation, when the run records. */
  record?: (conversation: ConversationId, entries: readonly Entry[]) => Promise<void>;
}

/** Where a run's replies come from. */
export interface Inference {
  kind: RunFacts["inference"];
  open(route: Route, setup: ModelSetup): Promise<OpenModel>;
  close(): void | Promise<void>;
}

/** Replies that cost nothing, from a function instead of a provider. */
export function freeInference(
  kind: Inference["kind"],
  open: (model: string, setup: ModelSetup) => Model,
): Inference {
  return {
    kind,
    open: async ({ effectiveModel }, setup) => ({ model: open(effectiveModel, setup), setup, price: FREE }),
    close: () => {},
  };
}

/** Live models, at their prices and under the run's budget. */
export function paidInference(
  models: { open(route: Route, setup: ModelSetup): Promise<Model>; close: Inference["close"] },
  budget: Budget | undefined,
  prices: Settings["prices"],
): Inference {
  return {
    kind: "live",
    async open(route, setup) {
      const unbounded =
        budget && whyUnbounded(route.effectiveModel, dialectOf(route).effort, setup.reasoningEffort);
      if (unbounded) throw optionsError(unbounded);
      const price = priceOf(route.effectiveModel, prices);
      const model = await models.open(route, setup);
      return { model: budget && price ? budget.guard(model, setup, price) : model, setup, price };
    },
    close: models.close,
  };
}

/** The providers of a suite file's models. */
async function openProviders(
  plan: Plan,
  redactor: Redactor,
  budget: Budget | undefined,
  observer: Observer | undefined,
): Promise<Inference> {
  const { inference = {}, prices, parallel, concurrency } = plan.settings;
  const routes = routesOf(plan.cases);
  const leases = await openHubLeases(plan, redactor);
  const mostInFlight = plan.suite.defaults.isolation === "independent" ? INDEPENDENT_WIDTH : undefined;
  const pool = new ModelPool({
    inference,
    redactor,
    inFlight: parallel ?? concurrency,
    mostInFlight,
    leases,
  });
  const leased = new Set<string>();
  const openRoute = (route: Route, setup: ModelSetup): Promise<Model> => {
    const model = route.effectiveModel;
    if (route.rail === "mcpjam" && !leased.has(model)) {
      leased.add(model);
      observer?.emit({ type: "setup", stage: "lease", model });
    }
    return pool.open(route, setup).catch((error: unknown) => Promise.reject(explained(error, route)));
  };
  const openModel = async (route: Route, setup: ModelSetup): Promise<Model> => {
    const id = route.effectiveModel;
    const [byok, mcpjam] = ["byok", "mcpjam"].map((rail) =>
      routes.find((each) => each.effectiveModel === id && each.rail === rail),
    );
    if (!byok || !mcpjam) return openRoute(route, setup);
    return onBothRails(plan.cases, id, await openRoute(byok, setup), await openRoute(mcpjam, setup));
  };
  for (const route of routes) pool.preload(route);
  const close = async (): Promise<void> => {
    pool.close();
    await leases?.close();
  };
  return paidInference({ open: openModel, close }, budget, prices);
}

function recorded(inference: Inference, recorder: Recorder): Inference {
  return {
    kind: inference.kind,
    async open(route, setup) {
      const opened = await inference.open(route, setup);
      return {
        ...opened,
        model: recorder.watch(opened.model),
        record: (conversation, entries) =>
          recorder.save({ model: route.effectiveModel, setup, conversation, entries }),
      };
    },
    async close() {
      await inference.close();
      await recorder.prune();
    },
  };
}

/** The providers are opened at the first miss, so that a recording which fits needs no key. */
function updating(replay: Replay, openLive: () => Promise<Inference>, prices: Settings["prices"]): Inference {
  let live: Promise<Inference> | undefined;
  return {
    kind: "partlyReplayed",
    async open(route, setup) {
      const model = replay.model(route.effectiveModel, setup, async () => {
        live ??= openLive();
        return (await (await live).open(route, setup)).model;
      });
      return { model, setup, price: priceOf(route.effectiveModel, prices) };
    },
    close: async () => (await live?.catch(() => undefined))?.close(),
  };
}

export function openInference(
  plan: Plan,
  redactor: Redactor,
  budget: Budget | undefined,
  observer?: Observer,
  servers?: Record<string, ServerBinding>,
): Promise<Inference> {
  const live = { ...plan, settings: { ...plan.settings, replay: undefined } };
  const providers = (): Promise<Inference> => openProviders(live, redactor, budget, observer);
  if (routesOf(plan.cases).length === 0) return providers();
  const { record, replay, reasoningEffort = plan.suite.defaults.reasoningEffort } = plan.settings;
  // Each effort has recordings of its own.
  const within = (dir?: string): string | undefined =>
    dir && reasoningEffort ? join(dir, `effort-${reasoningEffort}`) : dir;
  const settings = { ...plan.settings, record: within(record), replay: within(replay) };
  return withRecordings(providers, settings, { suiteId: plan.suite.suite.id, redactor, servers });
}

/** The providers, a recording or both, as the settings say. */
export async function withRecordings(
  providers: () => Promise<Inference>,
  { record, replay, update, volatile = [], prices, audience }: Settings,
  run: { suiteId: string; redactor: Redactor; servers?: Record<string, ServerBinding> },
): Promise<Inference> {
  const dir = replay ?? record;
  if (dir === undefined) return providers();

  const { createRecorder, Freshness, openReplay } = await import("../../models/recording/index.js");
  const options = { ...run, dir, volatile, audience, update, freshness: new Freshness() };
  const recorder = createRecorder(options);
  const checkedProviders = (): Promise<Inference> => recorder.check().then(providers);
  if (record) return recorded(await checkedProviders(), recorder);
  const recording = await openReplay(options);
  if (update) return recorded(updating(recording, checkedProviders, prices), recorder);
  return freeInference("replayed", (model, setup) => recording.model(model, setup));
}

/** Where an update's replies came from, by how many were replayed and how many were asked for. */
export function updateFacts({
  replayed,
  asked,
}: NonNullable<RunFacts["replies"]>): Pick<RunFacts, "inference" | "replies"> {
  const inference = asked === 0 ? "replayed" : replayed === 0 ? "live" : "partlyReplayed";
  return { inference, replies: { replayed, asked } };
}

/** A warning, if the run records and could not do so for this many iterations. */
export function incompleteRecording(unrecorded: number, { record, update, audience }: Settings): string[] {
  if (unrecorded === 0 || !(record || update)) return [];
  const lack = `${plural(unrecorded, "iteration")} did not complete or got no score from the judge, so the recording is incomplete.`;
  return [
    advised(lack, audience, {
      option: ["replay", "update"],
      say: "Run with {} and {} to ask only for what it lacks.",
    }),
  ];
}
