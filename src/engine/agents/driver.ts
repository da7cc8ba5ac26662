import type { InstalledAgent } from "../../agents/installed.js";
import type { ProxiedServer, ProxyAnswer } from "../../agents/proxy.js";
import { type AgentMove, AgentSession } from "../../agents/session.js";
import type { ModelAnswer, Offer } from "../../core/model.js";
import { resultOf } from "../../core/outcome-text.js";
import {
  type CallEntry,
  callsOf,
  type Entry,
  repliesOf,
  sumUsage,
  type Usage,
} from "../../core/transcript.js";
import { lacksCalls } from "../../grading/calls/progress.js";
import { readsContent } from "../../grading/scorers.js";
import { advised } from "../../options/advice.js";
import type { Interruption } from "../../record/record.js";
import { stopsUnsent } from "../../suite/keys/conversation.js";
import { ruleOnCall } from "../iteration/call-ruling.js";
import type { Driver } from "../iteration/driver.js";
import { failedModelCall } from "../iteration/interruptions.js";
import { planAfter } from "../plan/with-values.js";
import { instructionsUnder } from "../variants/overlay.js";

type DriverInput = Parameters<Driver>[0];
type CallMove = Extract<AgentMove, { kind: "call" }>;

const NOT_SENT: ProxyAnswer = { result: { content: [{ type: "text", text: "Not sent." }] } };

export interface AgentRun {
  agent: InstalledAgent;
  /** The suite's own, for cases that have none. */
  systemPrompt?: string;
  /** The names of the servers that have resources. */
  withResources: ReadonlySet<string>;
}

/** A server's JSON-RPC error stays one, since agents show the two kinds of error differently. */
function proxyAnswerOf({ outcome }: CallEntry): ProxyAnswer {
  return outcome.kind === "error" && outcome.code !== undefined
    ? { error: { code: outcome.code, message: outcome.message } }
    : { result: resultOf(outcome) };
}

/** Stands where the model does in the agent loop: each call that reaches the proxy is one reply. */
class AgentAsModel {
  /** The call whose result the agent is waiting for. */
  waiting?: CallMove;
  session?: AgentSession;
  #offer?: Offer;

  constructor(
    private readonly run: AgentRun,
    private readonly input: DriverInput,
  ) {}

  async ask(entries: Entry[], timeoutMs: number, offer: Offer): Promise<ModelAnswer> {
    const started = performance.now();
    this.#offer = offer;
    this.session ??= this.#open(offer);
    const refusal = await this.#tell(this.session, entries);
    if (refusal) return { failure: { cause: "other", message: refusal } };
    const unsent: CallMove[] = [];
    for (;;) {
      const move = await this.session.next(started + timeoutMs - performance.now(), this.input.signal);
      if (move.kind === "failure") return { failure: move.failure };
      if (move.kind === "refused") {
        entries.push(this.#entryOf(move, entries.at(-1)?.step ?? 0));
        continue;
      }
      // The case is graded on the whole reply, and an agent shows its next call only after a result.
      if (move.kind === "call" && (unsent.length > 0 || (await this.#stopsAt(move, entries)))) {
        unsent.push(move);
        move.answer(NOT_SENT);
        continue;
      }
      const ending = { finish: "stop", durationMs: Math.round(performance.now() - started) } as const;
      if (unsent[0])
        return { reply: { ...ending, text: unsent[0].text, calls: unsent.map(({ call }) => call) } };
      if (move.kind === "replyEnded") continue;
      const reply = { ...ending, text: move.text };
      if (move.kind === "answer") return { reply: { ...reply, calls: [], ...counted(entries, move.usage) } };
      this.waiting = move;
      return { reply: { ...reply, calls: [move.call] } };
    }
  }

  /** Whether the conversation ends at this call. */
  async #stopsAt({ call }: CallMove, earlier: readonly Entry[]): Promise<boolean> {
    const { plan, toolbox: first, currentTools } = this.input;
    if (!stopsUnsent(plan.testCase)) return false;
    // The loop reports a list that cannot be had.
    const toolbox = await currentTools().catch(() => first);
    const context = { plan: planAfter(plan, earlier), toolbox, step: earlier.at(-1)?.step ?? 0, earlier };
    return ruleOnCall(call, { origin: "model" }, { ...context, stopped: false }).stops === true;
  }

  #open({ ofCase }: Offer): AgentSession {
    const { toolbox, plan, settings } = this.input;
    const servers = toolbox.connections.map(
      (connection): ProxiedServer => ({
        name: connection.name,
        instructions: instructionsUnder(plan.wording, connection.name) ?? connection.instructions,
        tools: () => this.#offer?.tools.filter(({ server }) => server === connection.name) ?? [],
        resources: this.run.withResources.has(connection.name) ? connection : undefined,
      }),
    );
    const systemPrompt = ofCase?.system ?? this.run.systemPrompt;
    return new AgentSession(this.run.agent, servers, {
      systemPrompt,
      timeoutMs: settings.iterationTimeoutMs,
    });
  }

  /** Gives the agent its call's result or its next prompt. Says why, if it cannot. */
  async #tell(session: AgentSession, entries: readonly Entry[]): Promise<string | undefined> {
    const { waiting } = this;
    const fresh = entries.slice(entries.findLastIndex(({ kind }) => kind === "reply") + 1);
    const prompts = fresh.filter((entry) => entry.kind === "prompt");
    if (waiting) {
      const made = callsOf(fresh).find(({ origin }) => origin === "model");
      if (!made || prompts.length > 0) return atStepLimit(this.input);
      this.waiting = undefined;
      waiting.answer(proxyAnswerOf(made));
    } else if (prompts.some(({ fromServer }) => fromServer === "assistant")) {
      return "The server's prompt has a message for the assistant, which an agent cannot be given.";
    } else await session.prompt(prompts.map(({ text }) => text).join("\n\n"));
    return undefined;
  }

  #entryOf({ call, message }: Extract<AgentMove, { kind: "refused" }>, step: number): CallEntry {
    const { toolbox, plan } = this.input;
    const origin = "model";
    const tool = toolbox.find(call.toolName, { origin }, plan.testCase.tools, plan.wording)?.tool;
    const known = tool && { tool, server: tool.server, toolName: tool.name };
    return {
      kind: "call",
      step,
      origin,
      ...call,
      ...known,
      outcome: { kind: "invalid", message },
      durationMs: 0,
    };
  }
}

/** An agent counts the tokens of a whole turn. They go to its last reply, which leaves none for the others. */
function counted(entries: readonly Entry[], usage: Usage | undefined): { usage?: Usage } {
  if (!usage) return {};
  const turn = entries.slice(entries.findLastIndex(({ kind }) => kind === "prompt"));
  for (const reply of repliesOf(turn)) reply.usage = sumUsage([]);
  return { usage };
}

function atStepLimit({ plan, settings }: DriverInput): string {
  const cause =
    "The agent was still calling tools at the step limit. It does not say which calls share a reply, so each counts as a step.";
  return plan.testCase.maxSteps === undefined
    ? advised(cause, settings.audience, { option: "maxSteps", say: "Raise {}." })
    : `${cause} Raise the case's maxSteps.`;
}

/** A conversation that the step limit ended at a call cannot show what else the model's reply held. */
function unseenCalls(input: DriverInput, entries: readonly Entry[]): Interruption | undefined {
  const { scorers } = planAfter(input.plan, entries);
  const { step = 0, outcome } = callsOf(entries).findLast(({ origin }) => origin === "model") ?? {};
  if (outcome?.kind === "blocked" && outcome.reason === "forbiddenByCase") return undefined;
  const lacks = lacksCalls(scorers, entries, step) || readsContent(scorers);
  return lacks ? { status: "failed", error: atStepLimit(input) } : undefined;
}

/** Runs `loop`, the product's own, with the agent in place of the model. */
export async function driveAgent(run: AgentRun, loop: Driver, input: DriverInput): ReturnType<Driver> {
  const model = new AgentAsModel(run, input);
  const ask: DriverInput["io"]["ask"] = (entries, ...rest) => model.ask(entries as Entry[], ...rest);
  const made = await loop({ ...input, io: { ask, call: (call) => input.io.call(call) } }).catch(
    async (error: unknown) => {
      await model.session?.close();
      throw error;
    },
  );
  const misuse = await model.session?.close();
  const interruption = misuse
    ? failedModelCall(misuse, input.settings)
    : model.waiting && !made.earlyEnd && !made.interruption && unseenCalls(input, made.entries);
  if (!interruption) return made;
  const step = repliesOf(made.entries).at(-1)?.step ?? 0;
  return { ...made, interruption, earlyEnd: made.earlyEnd ?? { step } };
}
