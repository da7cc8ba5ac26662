import { type Audience, messageOf } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import type { ModelAnswer, ModelFailure, Offer } from "../../core/model.js";
import type { ToolAnswer } from "../../core/server.js";
import { classify, type ToolDefinition, type ToolResult } from "../../core/tools.js";
import type { CallEntry, Entry, Finish, RequestedCall } from "../../core/transcript.js";
import type { WidgetAction, WidgetAssertion } from "../../core/widgets.js";
import type { Tools } from "../../grading/evidence.js";
import type { EarlyEnd } from "../../grading/grade.js";
import type { CaseRules } from "../../grading/permission.js";
import { advised, moreTime } from "../../options/advice.js";
import type { Settings } from "../../options/settings.js";
import { CANCELLED, type Interruption } from "../../record/record.js";
import type { DirectCall, DirectRead, StepRunner } from "../../suite/steps/define.js";
import { behaviourOf } from "../../suite/steps/step.js";
import type { CasePlan } from "../plan/case-plan.js";
import type { Caller, Toolbox, ToolTarget } from "../setup/toolbox.js";
import { withheld } from "./case-guard.js";
import { readDirectly } from "./direct-read.js";
import { withStateSteps } from "./state/around.js";
import { forbiddenAmongUnmade } from "./unmade-calls.js";

export interface PendingCall {
  target: ToolTarget;
  arguments: JsonObject;
  timeoutMs: number;
  /** Whether the result is shown to the model. */
  seen: boolean;
  /** It cleans up, so it is sent even after the run has been stopped. */
  owed?: boolean;
}

export interface CallAnswer extends ToolAnswer {
  /** What the iteration's clock is charged, when overlap made the call slower than it is alone. */
  chargedMs?: number;
}

/** All that a conversation does to the outside. The scheduler pauses and rewinds it by standing in here. */
export interface ConversationIo {
  /** The iteration does not have its turn yet. */
  readonly isAhead?: true;
  ask(entries: readonly Entry[], timeoutMs: number, offer: Offer): Promise<ModelAnswer>;
  call(call: PendingCall): Promise<CallAnswer>;
}

const UNUSABLE: Partial<Record<Finish, string>> = {
  truncated: "was cut short by the output or context limit",
  blocked: "was withheld by the provider's filter",
  fault: "ended in a fault at the provider",
  badCall: "held a tool call that the provider could not parse",
};

export function outOfBudget(audience: Audience): ModelFailure {
  const cause = "The model's reply needed more tokens than the rest of the budget pays for.";
  return { cause: "budget", message: advised(cause, audience, { option: "maxCostUsd", say: "Raise {}." }) };
}

/** The browser, as a conversation uses it. `step` is the position of the step that acts or checks. */
export interface WidgetScreen {
  show(tool: ToolDefinition, args: JsonObject, result: ToolResult, timeoutMs?: number): Promise<void>;
  act(toolName: string, action: WidgetAction, step: number): Promise<void>;
  check(assertion: WidgetAssertion, step: number): Promise<void>;
}

export interface ConversationInput {
  plan: Pick<CasePlan, "serverOf" | "stateSteps"> & {
    testCase: Pick<CasePlan["testCase"], "steps">;
    rules?: CaseRules;
  };
  toolbox: Toolbox;
  /** Asked before each request and each call, since a server may change its tools. */
  currentTools(): Promise<Toolbox>;
  settings: Pick<Settings, "iterationTimeoutMs" | "maxSteps" | "audience">;
  io: ConversationIo;
  signal: AbortSignal;
  /** Asked after each reply whose calls were made. True ends the prompt there. */
  stop?(entries: readonly Entry[]): Promise<boolean>;
}

/** The agent loop: one iteration's steps, in order. Given the same answers, it makes the same requests. */
export class Conversation {
  readonly entries: Entry[] = [];
  /** The iteration's clock: time in the model, the servers and the browser. */
  elapsedMs = 0;
  interruption?: Interruption;
  /** Set with `interruption`. */
  earlyEnd?: EarlyEnd;
  cleanUpError?: string;
  /** The latest step that acts; assertions only look. */
  step = 0;
  readonly #input: ConversationInput;
  #toolbox: Toolbox;
  /** Every tool that was listed during the conversation. */
  #met?: Toolbox;
  #widgets?: WidgetScreen;
  /** The step under way, of any kind. */
  #reached = 0;

  constructor(input: ConversationInput) {
    this.#input = input;
    this.#toolbox = input.toolbox;
  }

  get tools(): Tools {
    const { offered, catalog } = this.#met ?? this.#toolbox;
    return { tools: offered, catalog };
  }

  get remainingMs(): number {
    return Math.max(1, Math.ceil(this.#input.settings.iterationTimeoutMs - this.elapsedMs));
  }

  async run(widgets?: WidgetScreen): Promise<void> {
    this.#widgets = widgets;
    await withStateSteps(this.#input, this, () => this.#takeSteps(widgets));
  }

  async #takeSteps(widgets?: WidgetScreen): Promise<void> {
    const runner: StepRunner = {
      prompt: (text) => this.#prompt(text),
      callTool: (call) => this.#directCall(call),
      read: (request) => this.#read(request),
      actOnWidget: async (toolName, action) => widgets?.act(toolName, action, this.#reached),
      checkWidget: async (assertion) => widgets?.check(assertion, this.#reached),
    };
    for (const [index, step] of this.#input.plan.testCase.steps.entries()) {
      const behaviour = behaviourOf(step);
      const perform = behaviour.action(step);
      if (!perform) continue;
      this.#reached = index;
      if (!this.#mayGoOn()) return;
      if (!behaviour.traits.onlyLooks) this.step = index;
      await perform(runner);
    }
  }

  /** The first reason is the one that counts. */
  interrupt(interruption: Interruption): void {
    this.interruption ??= interruption;
    this.earlyEnd ??= { step: this.#reached, overflowed: interruption.modelFailure === "contextOverflow" };
  }

  /** Sends a call if it is allowed, and writes it down either way. */
  async call(requested: RequestedCall, caller: Caller, direct?: DirectCall): Promise<CallEntry> {
    const { io, signal, plan } = this.#input;
    const toolbox = this.#toolbox;
    const admission = toolbox.admit(requested, caller, plan.rules?.allow);
    const tool = admission.target?.tool;
    const server = tool?.server ?? caller.server;
    const call = {
      kind: "call",
      step: this.step,
      ...requested,
      origin: caller.origin,
      server,
      tool,
    } as const;
    const note = (answer: Pick<CallEntry, "outcome" | "durationMs" | "questions">): CallEntry => {
      const entry = toolbox.view.show({ ...call, ...answer });
      this.entries.push(entry);
      return entry;
    };
    if (admission.refused) return note({ outcome: admission.refused, durationMs: 0 });
    const { target } = admission;
    if (direct?.approval === "deny") {
      const classification = classify(target.tool);
      return note({ outcome: { kind: "blocked", reason: "approvalDenied", classification }, durationMs: 0 });
    }
    const seen = caller.origin === "model";
    const held = seen && plan.rules && withheld(call, target.tool, this.entries, plan.rules, toolbox);
    if (held) {
      if (held.error) this.interrupt({ status: "failed", error: held.error, withheld: true });
      return note(held.entry);
    }

    const timeoutMs = this.remainingMs;
    const answer = await io.call({
      target,
      arguments: requested.arguments,
      timeoutMs,
      seen,
    });
    const { outcome, durationMs, questions } = answer;
    const entry = note({ outcome, durationMs, ...(questions?.length && { questions }) });
    // A widget's calls fall within the browser's time.
    if (caller.origin !== "widget") this.elapsedMs += answer.chargedMs ?? durationMs;
    if (outcome.kind === "lost") {
      const status = outcome.cause === "timeout" ? "timed_out" : "failed";
      const option = timeoutMs < target.connection.timeoutMs ? "iterationTimeoutMs" : "setupTimeoutMs";
      const cause = `The call to ${requested.toolName} got no answer. ${outcome.message}`;
      const error =
        outcome.cause === "timeout" ? advised(cause, this.#input.settings.audience, moreTime(option)) : cause;
      this.interrupt(signal.aborted ? CANCELLED : { status, error, unanswered: true });
    } else if (outcome.kind === "result" && caller.origin !== "widget") {
      await this.#widgets?.show(target.tool, requested.arguments, outcome.result, direct?.renderTimeoutMs);
    }
    return entry;
  }

  async #prompt(text: string): Promise<void> {
    const { io, settings, stop } = this.#input;
    this.entries.push({ kind: "prompt", step: this.step, text });
    for (let asked = 0; asked < settings.maxSteps && (await this.#mayAct()); asked++) {
      const { reply, failure } = await io.ask(this.entries, this.remainingMs, this.#toolbox.offer);
      if (failure) return this.#modelFailed(failure);
      this.entries.push({ kind: "reply", step: this.step, ...reply });
      this.elapsedMs += reply.durationMs;
      if (reply.finish === "budget") return this.#modelFailed(outOfBudget(settings.audience));
      const fault = UNUSABLE[reply.finish];
      if (fault) {
        const cause = `The model's reply (${reply.rawFinish ?? reply.finish}) ${fault}.`;
        const error =
          reply.finish === "truncated"
            ? advised(cause, settings.audience, {
                option: "maxOutputTokens",
                say: "Raise {}, or return less.",
              })
            : cause;
        return this.interrupt({ status: "failed", error, modelFailure: "other" });
      }
      await this.#makeCalls(reply.calls);
      if (reply.calls.length === 0 && reply.finish !== "pause") return;
      if (stop && !this.interruption && (await stop(this.entries))) return;
    }
  }

  async #makeCalls(calls: readonly RequestedCall[]): Promise<void> {
    const { rules } = this.#input.plan;
    for (const [made, call] of calls.entries()) {
      if (!(await this.#mayAct())) {
        const attempt = rules && forbiddenAmongUnmade(this.entries, calls, made, rules, this.#toolbox);
        if (attempt) this.entries.push(attempt);
        return;
      }
      await this.call(call, { origin: "model" });
    }
  }

  async #directCall(step: DirectCall): Promise<void> {
    const server = this.#input.plan.serverOf(step);
    const call = { id: `step-${this.step}`, toolName: step.toolName, arguments: step.arguments };
    if (await this.#mayAct()) await this.call(call, { origin: "step", server }, step);
  }

  async #read(request: DirectRead): Promise<void> {
    const { plan, io, signal } = this.#input;
    // The scheduler orders only tool calls, so any other request waits for the iteration's turn.
    if (io.isAhead) return this.interrupt(CANCELLED);
    const entry = await readDirectly(request, plan.serverOf(request), this.#toolbox.connections, signal);
    this.entries.push({ ...entry, id: `step-${this.step}`, step: this.step });
    this.elapsedMs += entry.durationMs;
    if (entry.outcome.kind !== "lost") return;
    const error = `The request ${request.method} got no answer. ${entry.outcome.message}`;
    this.interrupt(signal.aborted ? CANCELLED : { status: "failed", error, unanswered: true });
  }

  #modelFailed({ cause, message }: ModelFailure): void {
    if (cause === "timeout") {
      this.elapsedMs = this.#input.settings.iterationTimeoutMs;
      this.#timeOut(" while it waited for the model");
    } else if (cause === "cancelled") this.interrupt(CANCELLED);
    else
      this.interrupt({
        status: cause === "budget" ? "cancelled" : "failed",
        error: message,
        modelFailure: cause,
      });
  }

  #timeOut(when: string): void {
    const { iterationTimeoutMs: limit, audience } = this.#input.settings;
    const error = advised(
      `The iteration ran out of its ${limit} ms${when}.`,
      audience,
      moreTime("iterationTimeoutMs"),
    );
    this.interrupt({ status: "timed_out", error });
  }

  /** Whether it may go on, with the tools as they are now. */
  async #mayAct(): Promise<boolean> {
    if (!this.#mayGoOn()) return false;
    try {
      const toolbox = await this.#input.currentTools();
      if (!this.#met || toolbox !== this.#toolbox) this.#met = this.#met?.joined(toolbox) ?? toolbox;
      this.#toolbox = toolbox;
    } catch (error) {
      if (this.#mayGoOn()) this.interrupt({ status: "failed", error: messageOf(error), unanswered: true });
    }
    return this.#mayGoOn();
  }

  #mayGoOn(): boolean {
    if (this.#input.signal.aborted) this.interrupt(CANCELLED);
    if (this.elapsedMs >= this.#input.settings.iterationTimeoutMs) this.#timeOut("");
    return !this.interruption;
  }
}
