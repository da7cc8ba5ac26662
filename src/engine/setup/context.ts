import type { AgentFacts } from "../../core/agent.js";
import type { Cost } from "../../core/cost.js";
import { messageOf, RunError } from "../../core/errors.js";
import type { Model, Offer, Price } from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";
import type { Redactor } from "../../core/redact.js";
import type { Execution } from "../../core/result.js";
import type { ServerBinding } from "../../core/server.js";
import type { Entry } from "../../core/transcript.js";
import type { StateChange } from "../../grading/end-state.js";
import { JUDGE_SYSTEM } from "../../grading/judge.js";
import { type Budget, newBudget } from "../../models/cost/budget.js";
import { requireCredentials } from "../../models/credentials.js";
import type { Route } from "../../models/route.js";
import { DEFAULT_SYSTEM_PROMPT } from "../../options/settings.js";
import type { GradingContext } from "../../record/grade.js";
import type {
  Attempt,
  IterationKey,
  IterationRecord,
  OwedCleanUp,
  RunState,
  RunStore,
} from "../../record/record.js";
import type { WidgetBrowser } from "../../servers/widgets/browser.js";
import { agentLoop, type Driver } from "../iteration/driver.js";
import type { Lane } from "../lane.js";
import type { SuiteLanes } from "../lanes/suite-lanes.js";
import { Observer } from "../observer.js";
import type { CasePlan } from "../plan/case-plan.js";
import { checkBindings } from "../plan/check-options.js";
import { type Plan, routesOf } from "../plan/plan.js";
import { rowPlanOf } from "../plan/row-plan.js";
import { checkVariants, unevenStart } from "../variants/fit.js";
import { checkCaseTools } from "./case-tools.js";
import { type Inference, type OpenModel, openInference } from "./inference.js";
import { type LaneParts, openLanes } from "./lanes.js";
import { OfferedModel, setupWith, widestOffer } from "./offer.js";
import { preflight } from "./preflight.js";
import { redactedSetupError, redactorFor } from "./run-secrets.js";
import { checkSpelling } from "./spelling.js";

export interface EarlierWork extends Pick<RunState, "issues" | "warnings" | "agents"> {
  /** ISO time. */
  startedAt: string;
  /** The time that it has run so far. */
  durationMs: number;
  /** Those that are not to run again. */
  iterations: readonly IterationRecord[];
  /** Everything that was paid for, unfinished iterations included. */
  cost: Cost;
  /** Servers that were written to in a session, which is gone. */
  written: readonly string[];
  /** Iterations that run again though a later one has written, and so may meet a state that they were not meant to. */
  overtaken: readonly IterationKey[];
  /** Those whose conversation is whole, and that lack only their judge. `scoresOf` grades a redacted transcript. */
  unjudged?: readonly { key: IterationKey; attempt: Attempt; scoresOf: GradingContext["scoresOf"] }[];
  /** What its iterations did to the states that `verify` reads, by the key of each step. */
  endStates?: ReadonlyMap<string, StateChange>;
  /** Iterations whose clean-up did not run. */
  owing?: readonly OwedCleanUp[];
  /** The servers' first tools, if the run may go on only with the same. */
  tools?: RunState["tools"];
}

/** Parts of a run that a caller inside the product may replace. */
export interface Parts extends LaneParts {
  inference?: Inference;
  /** One budget for several runs. */
  budget?: Budget;
  /** Gets the transcript of each iteration that passed as it was graded: whole, and not redacted. */
  onPassed?: (plan: CasePlan, entries: readonly Entry[]) => void;
  /** Gets the run's record as it grows. */
  store?: RunStore;
  /** What is known of the run from before this process took it up. */
  earlier?: EarlierWork;
  /** Stands between the engine and a model. */
  meter?: (model: Model, modelId: string, price: Price | undefined, setup: ModelSetup) => Model;
  /** Awaited before each call that may write. To forbid the call, it aborts the run's signal. */
  beforeWrite?: (key: IterationKey, server: string) => Promise<void>;
  /** False once another process may have taken the run over, whose iterations a teardown could disturb. */
  mayTearDown?: () => boolean;
  /** A proxy for all that widgets request. */
  browserProxy?: string;
}

/** Everything that a run holds open. */
export interface RunContext {
  plan: Plan;
  /** Bindings appear by their labels alone. */
  servers: Execution["servers"];
  redactor: Redactor;
  observer: Observer;
  /** The first lane, which was opened at setup. An iteration takes its own from `lanes`. */
  lane: Lane;
  lanes: SuiteLanes;
  driver: Driver;
  /** Of a run through installed agents. */
  agentFacts?(): AgentFacts[];
  inference: Inference["kind"];
  budget?: Budget;
  /** Counts the model calls that may be billed though they gave no usable reply. */
  unpriced: { calls: number };
  /** By model id. */
  agents: Map<string, OpenModel>;
  judges: Map<string, OpenModel>;
  readonly warnings: readonly string[];
  /** Returns what could not be closed. */
  close(): Promise<string[]>;
}

/** Refuses a run whose models cannot be called with the keys it has. */
export function checkCredentials({ cases, settings }: Plan): void {
  if (settings.replay) return;
  for (const route of routesOf(cases)) requireCredentials(route, settings.inference ?? {});
}

async function openModels(
  inference: Inference,
  routes: (Route | undefined)[],
  bare: ModelSetup,
  offer: Offer,
  meter: Parts["meter"],
): Promise<Map<string, OpenModel>> {
  const opened = new Map<string, OpenModel>();
  for (const route of routes) {
    if (!route || opened.has(route.effectiveModel)) continue;
    const metered = ({ model, price, setup }: OpenModel): Model =>
      meter?.(model, route.effectiveModel, price, setup) ?? model;
    const open = await inference.open(route, setupWith(bare, offer));
    const first = { model: metered(open), setup: open.setup, offer };
    const model = new OfferedModel(first, (setup) => inference.open(route, setup).then(metered), bare);
    opened.set(route.effectiveModel, { ...open, model, setupFor: (other) => model.setupFor(other) });
  }
  return opened;
}

/** Connects, discovers and checks. It calls no model and no tool, and leaves nothing open when it throws. */
export async function setUp(
  plan: Plan,
  servers: Record<string, ServerBinding>,
  parts: Parts,
): Promise<RunContext> {
  const { settings, suite, host, cases } = plan;
  const { signal = new AbortController().signal, maxOutputTokens } = settings;
  checkBindings(plan.serverNames, servers);
  const redactor = redactorFor(servers, settings);
  const observer = new Observer(settings.onProgress);
  const opened: { close(): unknown }[] = [];
  const close = async (): Promise<string[]> => {
    const closed = await Promise.allSettled(opened.splice(0).map(async (each) => each.close()));
    return closed.flatMap((each) => (each.status === "rejected" ? [messageOf(each.reason)] : []));
  };

  try {
    signal.throwIfAborted();
    observer.emit({ type: "setup", stage: "credentials" });
    if (!parts.inference) checkCredentials(plan);
    const budget = parts.budget ?? newBudget(settings);
    for (const server of plan.serverNames) observer.emit({ type: "setup", stage: "connect", server });

    const keep = <T extends { close(): unknown }>(part: T): T => {
      opened.push(part);
      return part;
    };
    const starting = [
      // The servers start first, and boot while everything else loads.
      openLanes(plan, servers, redactor, signal, parts).then(keep),
      parts.inference ?? openInference(plan, redactor, budget, observer, servers).then(keep),
      cases.some(({ scorers }) => scorers.needsWidgets)
        ? launchBrowser(plan, parts, signal).then(keep)
        : undefined,
    ] as const;
    await Promise.allSettled(starting);
    const [lanes, inference, browser] = await Promise.all(starting);

    observer.emit({ type: "setup", stage: "discover" });
    const lane = lanes.first;
    const { toolbox } = lane;
    // What stands in for a server may hide a tool on purpose.
    if (!parts.intercept) {
      checkCaseTools(plan, toolbox);
      checkSpelling(plan, toolbox.catalog);
    }
    checkVariants(plan.variants, toolbox);
    const warnings = preflight(plan, toolbox);
    const { systemPrompt: system = DEFAULT_SYSTEM_PROMPT, temperature = host?.temperature } = suite.defaults;
    const { reasoningEffort = suite.defaults.reasoningEffort } = settings;
    const agents = await openModels(
      inference,
      cases.map(({ route }) => route),
      {
        system,
        temperature,
        ...(reasoningEffort && { reasoningEffort }),
        tools: toolbox.offered,
        maxOutputTokens,
      },
      widestOffer(
        cases.flatMap((each) =>
          each.hasPrompt ? toolbox.offerFor(rowPlanOf(each, 0).testCase, each.wording) : [],
        ),
      ) ?? toolbox.offer,
      parts.meter,
    );
    const tools: Offer["tools"] = [];
    const judges = await openModels(
      inference,
      cases.map(({ judge }) => judge?.route),
      { system: JUDGE_SYSTEM, tools, maxOutputTokens },
      { instructions: "", tools },
      parts.meter,
    );
    const installed =
      settings.agents &&
      (await (await import("../agents/open.js")).openAgents(plan, toolbox.connections, signal));
    const loop = agentLoop(browser, redactor);
    signal.throwIfAborted();

    return {
      plan,
      servers: toolbox.connections.map(({ name, transport }) => {
        const source = servers[name]?.source;
        return { name, source: source === undefined ? null : redactor.text(source), transport };
      }),
      redactor,
      observer,
      lane,
      lanes,
      driver: installed?.driver(loop) ?? loop,
      agentFacts: installed?.facts,
      inference: inference.kind,
      budget,
      unpriced: { calls: 0 },
      agents,
      judges,
      get warnings() {
        // A tool that a case names may have been listed only later.
        const { listed } = lanes;
        const ofCases = listed === toolbox ? warnings : preflight(plan, listed);
        // What an agent shows its model is its own affair.
        return [...ofCases, ...(installed ?? toolbox.view).warnings, ...unevenStart(plan, toolbox)];
      },
      close,
    };
  } catch (error) {
    await close();
    if (!signal.aborted) throw redactedSetupError(error, redactor);
    throw new RunError({
      code: "CANCELLED",
      category: "cancelled",
      message: "The run was cancelled before it began.",
    });
  }
}

async function launchBrowser({ settings }: Plan, parts: Parts, signal: AbortSignal): Promise<WidgetBrowser> {
  const widgets = await import("../../servers/widgets/browser.js");
  return widgets.launchBrowser({
    executablePath: settings.browserPath,
    proxy: parts.browserProxy,
    audience: settings.audience,
    timeoutMs: settings.setupTimeoutMs,
    signal,
  });
}
