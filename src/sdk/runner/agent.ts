import { messageOf } from "../../core/errors.js";
import { sum } from "../../core/lists.js";
import type { Model } from "../../core/model.js";
import { secretsPassedOn } from "../../core/redaction/passed-on.js";
import type { ToolAnswer } from "../../core/server.js";
import type { ToolPolicy } from "../../core/tools.js";
import { callsOf, type Entry, repliesOf } from "../../core/transcript.js";
import { MAX_TIMER_MS } from "../../core/waiting.js";
import { Conversation, type ConversationIo, OfferedModel, setupWith, ToolLists } from "../../engine/index.js";
import { DEFAULT_SYSTEM_PROMPT, DEFAULTS } from "../../options/settings.js";
import type { Interruption } from "../../record/record.js";
import { checkShape } from "../check-options.js";
import { spansOf, toSdkMessages, usageOf } from "../conversation/entries.js";
import { TURN, type Turn } from "../conversation/prompt-facts.js";
import { PromptResult } from "../conversation/prompt-result.js";
import { turnOf } from "../conversation/turn.js";
import { anyOf, Scope } from "../scope.js";
import { redactor, safeText } from "../secrets.js";
import type { Fault, ModelOfPrompt } from "../types.js";
import { warnOnce } from "../wording.js";
import { rulesFor } from "./case-rules.js";
import type { HostRunnerConfig, PromptOptions } from "./executor.js";
import { causeOfFailure, ModelAccess } from "./model-access.js";
import { hasToolCall, stepsOf } from "./stop.js";
import { buildToolbox, namedTools } from "./tools.js";
import { widgetSnapshots } from "./widget-snapshots.js";

const NOT_MADE: ToolAnswer = {
  outcome: { kind: "result", result: { content: [{ type: "text", text: "[not run: stopAfterToolCall]" }] } },
  durationMs: 0,
  generation: 0,
};

const NO_POLICY = {};

let conversations = 0;

function limitsOf({ timeout, timeoutMs }: PromptOptions): { totalMs: number; stepMs: number } {
  const { totalMs, stepMs = MAX_TIMER_MS } = typeof timeout === "object" ? timeout : { totalMs: timeout };
  const limits = [timeoutMs, totalMs, Scope.current?.remainingMs].filter((ms) => ms !== undefined);
  return { totalMs: limits.length > 0 ? Math.min(...limits) : DEFAULTS.iterationTimeoutMs, stepMs };
}

function faultOf(
  { status, error, modelFailure, unanswered, withheld }: Interruption,
  entries: readonly Entry[],
): Fault {
  if (unanswered) return { cause: "server", message: error };
  if (withheld) return { cause: "blocked", message: error };
  if (status === "timed_out")
    return {
      cause: "timeout",
      message: "The time ran out before the model had finished. Raise timeoutMs if it needs longer.",
    };
  if (status !== "cancelled" || modelFailure) return { cause: causeOfFailure(modelFailure), message: error };
  // An iteration's time may run out a moment before that of the call which used it up.
  const last = entries.at(-1);
  const hung = last?.kind === "call" && last.outcome.kind === "lost" && Scope.current?.timedOut;
  return hung
    ? {
        cause: "server",
        message: `The call to ${last.toolName} got no answer in time. Raise timeoutMs if it needs longer.`,
      }
    : { cause: "cancelled", message: "The prompt was cancelled." };
}

/** A model with its tools and settings, prepared once and shared by a runner and its unchanged clones. */
export class Agent {
  readonly config: HostRunnerConfig;
  readonly system: string;
  readonly maxSteps: number;
  readonly toolNames: readonly string[];
  readonly #access: ModelAccess;
  readonly #tools: ReturnType<typeof namedTools>;
  /** By the tool policy of the run that uses them. */
  readonly #lists = new WeakMap<object, Promise<ToolLists>>();

  constructor(config: HostRunnerConfig) {
    checkShape("HostRunner", config);
    this.config = { ...config };
    this.system = config.systemPrompt ?? DEFAULT_SYSTEM_PROMPT;
    this.maxSteps = config.maxSteps ?? DEFAULTS.maxSteps;
    this.#tools = namedTools(config.tools);
    this.toolNames = this.#tools.map(([name]) => name);
    this.#access = new ModelAccess(config);
  }

  get route(): ModelOfPrompt {
    return this.#access.route;
  }

  /** Never rejects. */
  async answer(prompt: string, options: PromptOptions): Promise<PromptResult> {
    const turn: Turn = {
      entries: [{ kind: "prompt", step: 0, text: prompt }],
      tools: [],
      catalog: [],
      route: this.route,
    };
    await this.#converse(prompt, options, turn).catch((error: unknown) => {
      turn.fault = { cause: ModelAccess.causeOf(error), message: messageOf(error) };
    });
    if (turn.fault) {
      turn.fault.message = safeText(turn.fault.message);
      Scope.current?.note(turn.fault);
    }
    const { entries } = turn;
    const [replies, calls] = [repliesOf(entries), callsOf(entries)];
    const [llmMs = 0, mcpMs = 0] = [replies, calls].map((each) =>
      sum(each.map(({ durationMs }) => Math.round(durationMs))),
    );
    const { provider, modelName: model } = this.#access;
    const { mcpClientManager } = this.config;
    const result = new PromptResult({
      [TURN]: turn,
      prompt,
      text: replies.at(-1)?.text,
      toolCalls: calls.map(({ toolName, arguments: args }) => ({ toolName, arguments: args })),
      usage: usageOf(replies),
      latency: { e2eMs: llmMs + mcpMs, llmMs, mcpMs },
      error: turn.fault?.message,
      provider,
      model,
      widgetSnapshots: mcpClientManager && (await widgetSnapshots(mcpClientManager, turn)),
      get messages() {
        return toSdkMessages(entries);
      },
      get spans() {
        return spansOf(entries, model);
      },
    });
    Scope.current?.prompts.add(result);
    return result;
  }

  #listsUnder(policy: ToolPolicy | undefined): Promise<ToolLists> {
    const lists =
      this.#lists.get(policy ?? NO_POLICY) ??
      buildToolbox(this.#tools, policy).then((first) => new ToolLists(first));
    this.#lists.set(policy ?? NO_POLICY, lists);
    return lists;
  }

  async #converse(prompt: string, options: PromptOptions, turn: Turn): Promise<void> {
    const { temperature, reasoningEffort, maxOutputTokens = DEFAULTS.maxOutputTokens } = this.config;
    const session = this.#access.session();
    const run = Scope.current?.models.run;
    run?.checkPolicy(this.toolNames);
    const lists = await this.#listsUnder(run?.toolPolicy);
    const toolbox = lists.latest;
    const { offer } = toolbox;
    const setup = setupWith(
      { system: this.system, temperature, reasoningEffort, tools: offer.tools, maxOutputTokens },
      offer,
    );
    const { open } = session;
    const model = new OfferedModel({ model: await open(setup), setup, offer }, open);
    const earlier = [options.context ?? []].flat().map(turnOf);
    const context = earlier.flatMap(({ entries }) => entries);
    const signal = anyOf(options.abortSignal, Scope.current?.signal);
    const { totalMs, stepMs } = limitsOf(options);
    const stubbed = [options.stopAfterToolCall ?? []].flat();
    const conditions = [options.stopWhen ?? [], stubbed.map(hasToolCall)].flat();
    const stop = async (entries: readonly Entry[]): Promise<boolean> => {
      const steps = stepsOf(entries.slice(context.length));
      return (await Promise.all(conditions.map((condition) => condition({ steps })))).some(Boolean);
    };
    const serial = earlier.at(-1)?.conversation ?? ++conversations;
    const real = ioOf(model, { serial, stepMs, signal });
    const conversation = new Conversation({
      plan: {
        testCase: { steps: [{ id: "prompt", kind: "prompt", prompt }] },
        serverOf: () => "",
        rules: rulesFor(options, context.length, stubbed),
      },
      toolbox,
      currentTools: () => lists.current(signal),
      settings: { iterationTimeoutMs: totalMs, maxSteps: this.maxSteps, audience: "evals" },
      io: {
        ...real,
        call: async (call) => (stubbed.includes(call.target.tool.name) ? NOT_MADE : real.call(call)),
      },
      signal,
      stop: conditions.length > 0 ? stop : undefined,
    });
    conversation.entries.push(...context);
    try {
      await conversation.run();
    } finally {
      for (const warning of [...toolbox.warnings, ...toolbox.view.warnings, ...model.warnings]) {
        if (run) run.warn(warning);
        else warnOnce(warning);
      }
      const { entries, interruption } = conversation;
      redactor.add(secretsPassedOn(entries));
      if (entries.length > context.length) turn.entries = entries.slice(context.length);
      Object.assign(turn, { ...conversation.tools, conversation: serial });
      const { modelFailure: cause = "other", error: message = "" } = interruption ?? {};
      session.end(entries, interruption && !interruption.withheld ? { cause, message } : undefined);
      if (interruption) turn.fault = faultOf(interruption, entries);
      turn.overflowed = conversation.earlyEnd?.overflowed;
    }
  }
}

function ioOf(
  model: Model,
  { serial, stepMs, signal }: { serial: number; stepMs: number; signal: AbortSignal },
): ConversationIo {
  const scope = Scope.current;
  const io: ConversationIo = {
    ask(entries, timeoutMs, offer) {
      // Conversations that open alike go on alike, which tells how much of one is worth caching.
      const caseId = entries[0]?.kind === "prompt" ? entries[0].text : "";
      const conversation = { caseId, iterationNumber: serial, part: "agent" } as const;
      return model.ask({
        conversation,
        entries,
        offer,
        priority: serial,
        timeoutMs: Math.min(timeoutMs, stepMs),
        signal,
      });
    },
    call: ({ target: { tool, connection }, arguments: args, timeoutMs }) =>
      connection.call({
        toolName: tool.name,
        arguments: args,
        timeoutMs: Math.min(timeoutMs, stepMs),
        signal,
      }),
  };
  if (!scope?.owner.state) return io;
  return scope.owner.state.watch(io, ({ error }) => {
    scope.interference = error;
  });
}
