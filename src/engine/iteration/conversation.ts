import { messageOf } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import type { ModelAnswer, ModelFailure, Offer } from "../../core/model.js";
import type { ToolAnswer } from "../../core/server.js";
import { classify, type ToolDefinition, type ToolResult } from "../../core/tools.js";
import type {
  CallEntry,
  Entry,
  HostAction,
  PromptEntry,
  ReplyEntry,
  RequestedCall,
} from "../../core/transcript.js";
import type { WidgetAction, WidgetAssertion } from "../../core/widgets.js";
import type { VerifyStart } from "../../grading/end-state.js";
import type { Tools } from "../../grading/evidence.js";
import type { EarlyEnd } from "../../grading/grade.js";
import type { CaseRules } from "../../grading/permission.js";
import type { Settings } from "../../options/settings.js";
import { CANCELLED, type Interruption } from "../../record/record.js";
import type { Menu } from "../../servers/profiles/menu.js";
import type { ConversationKeys } from "../../suite/keys/conversation.js";
import type { DirectCall, DirectRead, StepRunner } from "../../suite/steps/define.js";
import { behaviourOf } from "../../suite/steps/step.js";
import type { CasePlan } from "../plan/case-plan.js";
import type { Caller, Toolbox, ToolTarget } from "../setup/toolbox.js";
import { type CallContext, ruleOnCall } from "./call-ruling.js";
import { readDirectly, takeMessages } from "./direct-read.js";
import { answerSearch, askForResources, foundTools, type HostAnswer } from "./host-tools.js";
import { failedModelCall, outOfTime, unansweredCall, unusableReply } from "./interruptions.js";
import { withStateSteps } from "./state/around.js";
import type { SharedVerify } from "./state/left-over.js";
import type { StateInput } from "./state/perform.js";
import { saveAfter, stopBefore, type ValueStop, type ValuesInput, withSavedValues } from "./state/values.js";
import { forbiddenAmongUnmade } from "./unmade-calls.js";

/** Replies to one prompt that only search for tools, and that do not count as steps. Later ones do. */
const FREE_SEARCHES = 5;

export interface PendingCall {
  target: ToolTarget;
  arguments: JsonObject;
  timeoutMs: number;
  /** Whether the result, or a value saved from it, may be shown to the model. */
  seen: boolean;
  /** It cleans up, so it is sent even after the run has been stopped. */
  owed?: boolean;
  isStateStep?: boolean;
}

/** All that a conversation does to the outside. The scheduler pauses and rewinds it by standing in here. */
export interface ConversationIo {
  /** The iteration does not have its turn yet. */
  readonly isAhead?: true;
  ask(entries: readonly Entry[], timeoutMs: number, offer: Offer): Promise<ModelAnswer>;
  call(call: PendingCall): Promise<ToolAnswer>;
  /** An agent shows a reply's next call only when the one before has its result. No calls: the reply is whole. */
  restOfReply?(entries: readonly Entry[], timeoutMs: number, offer: Offer): Promise<ModelAnswer>;
  /** Why an agent turned down this call of its model's, if it did. */
  refusalOf?(call: RequestedCall): string | undefined;
}

/** The browser, as a conversation uses it. `step` is the position of the step that acts or checks. */
export interface WidgetScreen {
  show(tool: ToolDefinition, args: JsonObject, result: ToolResult, timeoutMs?: number): Promise<void>;
  act(toolName: string, action: WidgetAction, step: number): Promise<void>;
  check(assertion: WidgetAssertion, step: number): Promise<void>;
}

export interface ConversationInput extends Pick<StateInput, "runCommand">, Pick<ValuesInput, "onSaved"> {
  plan: Pick<CasePlan, "serverOf" | "stateSteps" | "fill" | "saved" | "row" | "wording"> & {
    testCase: Pick<CasePlan["testCase"], "steps"> & ConversationKeys;
    rules?: CaseRules;
    scorers?: Pick<CasePlan["scorers"], "expectedCalls">;
  };
  sharedVerify?: SharedVerify;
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
  verifyStarts?: VerifyStart[];
  /** It has reached a call that is graded unsent. The model is not asked again, and the iteration is whole. */
  stopped = false;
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
    this.#input = withSavedValues(input, this.entries);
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
    const { io, plan } = this.#input;
    if (!io.isAhead && !this.interruption)
      this.#toolbox.view.noteUnfound(plan.scorers?.expectedCalls ?? [], this.entries);
  }

  async #takeSteps(widgets?: WidgetScreen): Promise<void> {
    const runner: StepRunner = {
      prompt: (text) => this.#prompt([{ kind: "prompt", step: this.step, text }]),
      promptFromServer: (request) => this.#promptFromServer(request),
      callTool: (call) => this.#directCall(call),
      read: (request) => this.#read(request),
      actOnWidget: async (toolName, action) => widgets?.act(toolName, action, this.#reached),
      checkWidget: async (assertion) => widgets?.check(assertion, this.#reached),
    };
    for (const [index, written] of this.#input.plan.testCase.steps.entries()) {
      const step = this.#input.plan.testCase.steps[index] ?? written;
      const behaviour = behaviourOf(step);
      const perform = behaviour.action(step);
      if (!perform) continue;
      this.#reached = index;
      if (!this.#mayGoOn() || this.#endsAt(stopBefore(this.#input.plan, index))) return;
      if (!behaviour.traits.onlyLooks) this.step = index;
      await perform(runner);
      if (this.earlyEnd || this.#endsAt(saveAfter(this.#input.plan, index, this.entries))) return;
    }
  }

  #endsAt(stop: ValueStop | undefined): boolean {
    if (stop && "failure" in stop) this.earlyEnd ??= { step: this.#reached, failure: stop.failure };
    else if (stop) this.interrupt(stop.interruption);
    return stop !== undefined;
  }

  /** The first reason is the one that counts. */
  interrupt(interruption: Interruption): void {
    this.interruption ??= interruption;
    this.earlyEnd ??= { step: this.#reached, overflowed: interruption.modelFailure === "contextOverflow" };
  }

  /** Sends a call if it is allowed, and writes it down either way. */
  async call(requested: RequestedCall, caller: Caller, direct?: DirectCall): Promise<CallEntry> {
    const { io, signal, settings } = this.#input;
    const { view } = this.#toolbox;
    const {
      call,
      target,
      outcome: ruled,
      stops,
      error,
    } = ruleOnCall(requested, caller, { ...this.#callContext, refusal: io.refusalOf?.(requested) });
    const note = async (
      answer: Pick<CallEntry, "outcome" | "durationMs" | "questions">,
    ): Promise<CallEntry> => {
      const entry = view.show({ ...call, ...answer });
      this.entries.push(entry);
      const { tool, outcome } = entry;
      if (this.#widgets && tool && outcome.kind === "result" && caller.origin !== "widget")
        await this.#widgets.show(tool, requested.arguments, outcome.result, direct?.renderTimeoutMs);
      return entry;
    };
    if (stops) this.stopped = true;
    if (error) this.interrupt({ status: "failed", error, withheld: true });
    if (ruled) return note({ outcome: ruled, durationMs: 0 });
    if (direct?.approval === "deny") {
      const classification = classify(target.tool);
      return note({ outcome: { kind: "blocked", reason: "approvalDenied", classification }, durationMs: 0 });
    }

    const timeoutMs = this.remainingMs;
    const seen = caller.origin === "model" || direct?.save !== undefined;
    const answer = await io.call({ target, arguments: requested.arguments, timeoutMs, seen });
    const { outcome, durationMs, questions } = answer;
    // A widget's calls fall within the browser's time.
    if (caller.origin !== "widget") this.elapsedMs += durationMs;
    if (outcome.kind === "lost") {
      const limit = timeoutMs < target.connection.timeoutMs ? "iterationTimeoutMs" : "setupTimeoutMs";
      this.interrupt(
        signal.aborted ? CANCELLED : unansweredCall(call.toolName, outcome, limit, settings.audience),
      );
    }
    return note({ outcome, durationMs, ...(questions?.length && { questions }) });
  }

  get #callContext(): CallContext {
    const { step, entries: earlier, stopped } = this;
    return { plan: this.#input.plan, toolbox: this.#toolbox, step, earlier, stopped };
  }

  async #prompt(messages: PromptEntry[]): Promise<void> {
    const { entries, step } = this;
    entries.push(...messages);
    // It is then the user's turn, and so the next step's.
    if (messages.at(-1)?.fromServer === "assistant") return;
    await this.#letModelWork();
    const { testCase, rules } = this.#input.plan;
    const { ifAsked } = testCase;
    if (ifAsked === undefined || this.interruption || !rules?.awaitsAnswer?.(entries, this.tools)) return;
    entries.push({ kind: "prompt", step, text: ifAsked, followUp: true });
    await this.#letModelWork();
  }

  async #letModelWork(): Promise<void> {
    const { io, plan, settings, stop } = this.#input;
    const { maxSteps = settings.maxSteps } = plan.testCase;
    let searches = 0;
    for (let asked = 0; asked < maxSteps + searches && !this.stopped && (await this.#mayAct()); asked++) {
      const found = this.#toolbox.view.host?.profile?.search && foundTools(this.entries);
      const offer = this.#toolbox.offerFor(plan.testCase, plan.wording, found);
      const { reply, failure } = await io.ask(this.entries, this.remainingMs, offer);
      if (failure) return this.#modelFailed(failure);
      const entry: ReplyEntry = { kind: "reply", step: this.step, ...reply };
      this.entries.push(entry);
      this.elapsedMs += reply.durationMs;
      const unusable = unusableReply(reply, settings);
      if (unusable) return this.interrupt(unusable);
      const onlySearches =
        reply.calls.length > 0 && reply.calls.every((call) => this.#actionOf(call) === "search");
      if (onlySearches && searches < FREE_SEARCHES) searches++;
      await this.#makeCalls(reply.calls);
      if (io.restOfReply && reply.calls.length > 0) await this.#finishReply(entry);
      if (reply.calls.length === 0 && reply.finish !== "pause") return;
      if (stop && !this.interruption && (await stop(this.entries))) return;
    }
  }

  async #finishReply(entry: ReplyEntry): Promise<void> {
    const { io, plan } = this.#input;
    while (io.restOfReply && (await this.#mayAct())) {
      const offer = this.#toolbox.offerFor(plan.testCase, plan.wording);
      const { reply: rest, failure } = await io.restOfReply(this.entries, this.remainingMs, offer);
      if (failure) return this.#modelFailed(failure);
      this.elapsedMs += rest.durationMs;
      entry.durationMs += rest.durationMs;
      entry.text += rest.text;
      entry.calls.push(...rest.calls);
      if (rest.calls.length === 0) return;
      await this.#makeCalls(rest.calls);
    }
  }

  #modelFailed(failure: ModelFailure): void {
    const { settings } = this.#input;
    if (failure.cause === "timeout") this.elapsedMs = settings.iterationTimeoutMs;
    this.interrupt(failedModelCall(failure, settings));
  }

  async #makeCalls(calls: readonly RequestedCall[]): Promise<void> {
    let made = 0;
    for (const call of calls) {
      if (!(await this.#mayAct())) {
        const ofServers = calls.filter((each) => !this.#actionOf(each));
        const attempt = forbiddenAmongUnmade(ofServers, made, this.#callContext);
        if (attempt) this.entries.push(attempt);
        return;
      }
      const action = this.#actionOf(call);
      if (action) await this.#useHostTool(call, action);
      else {
        await this.call(call, { origin: "model" });
        made++;
      }
    }
  }

  get #menu(): Menu {
    const { testCase, wording } = this.#input.plan;
    return this.#toolbox.menuFor(testCase, wording);
  }

  /** Set if the call is to one of the host's own tools. */
  #actionOf({ toolName }: RequestedCall): HostAction | undefined {
    return this.#toolbox.view.host?.profile && this.#menu.named(toolName)?.action;
  }

  async #useHostTool(call: RequestedCall, action: HostAction): Promise<void> {
    const { plan, io, signal } = this.#input;
    const { view, connections } = this.#toolbox;
    const entry = { kind: "host", step: this.step, ...call, action } as const;
    if (action === "search")
      return void this.entries.push({ ...entry, ...answerSearch(this.#menu, call.arguments) });
    if (plan.testCase.execute === false) this.stopped = true;
    if (io.isAhead && !this.stopped) return this.interrupt(CANCELLED);
    const answer: HostAnswer = this.stopped
      ? { outcome: { kind: "unsent" }, durationMs: 0 }
      : await askForResources(action, call.arguments, this.#menu, connections, signal);
    this.entries.push(view.show({ ...entry, ...answer }));
    this.#chargeRead(call.toolName, answer);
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
    this.#chargeRead(request.method, entry);
  }

  #chargeRead(name: string, { outcome, durationMs }: Pick<CallEntry, "outcome" | "durationMs">): void {
    this.elapsedMs += durationMs;
    if (outcome.kind !== "lost") return;
    const error = `The request ${name} got no answer. ${outcome.message}`;
    this.interrupt(this.#input.signal.aborted ? CANCELLED : { status: "failed", error, unanswered: true });
  }

  async #promptFromServer(request: DirectRead): Promise<void> {
    await this.#read(request);
    if (this.interruption) return;
    const { messages, failure } = takeMessages(this.entries);
    if (failure) this.#endsAt({ failure });
    else await this.#prompt(messages);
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
    if (this.elapsedMs >= this.#input.settings.iterationTimeoutMs)
      this.interrupt(outOfTime(this.#input.settings));
    return !this.interruption;
  }
}
