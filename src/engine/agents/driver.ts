import type { InstalledAgent } from "../../agents/installed.js";
import type { ProxiedServer, ProxyAnswer } from "../../agents/proxy.js";
import { type AgentMove, AgentSession } from "../../agents/session.js";
import type { ModelAnswer, Offer } from "../../core/model.js";
import { resultOf } from "../../core/outcome-text.js";
import {
  type CallEntry,
  callsOf,
  type Entry,
  type RequestedCall,
  repliesOf,
  sumUsage,
  type Usage,
} from "../../core/transcript.js";
import { advised } from "../../options/advice.js";
import type { ConversationIo } from "../iteration/conversation.js";
import type { Driver } from "../iteration/driver.js";
import { failedModelCall } from "../iteration/interruptions.js";
import { instructionsUnder } from "../variants/overlay.js";

type DriverInput = Parameters<Driver>[0];
type CallMove = Extract<AgentMove, { kind: "call" }>;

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

/** Stands where the model does in the agent loop. */
class AgentAsModel {
  session?: AgentSession;
  /** The latest call, until the agent has answered its prompt. */
  #latest?: CallMove;
  /** An answer that came when the rest of a reply was asked for. */
  #early?: AgentMove;
  #offer?: Offer;

  constructor(
    private readonly run: AgentRun,
    private readonly input: DriverInput,
  ) {}

  async ask(entries: readonly Entry[], timeoutMs: number, offer: Offer): Promise<ModelAnswer> {
    const started = performance.now();
    this.#offer = offer;
    this.session ??= this.#open(offer);
    const refusal = await this.#prompt(this.session, entries);
    if (refusal) return { failure: { cause: "other", message: refusal } };
    let move = this.#early;
    this.#early = undefined;
    while (!move || move.kind === "replyEnded")
      move = await this.#next(entries, started + timeoutMs - performance.now());
    if (move.kind !== "answer") return this.#partOfReply(move, started);
    this.#latest = undefined;
    return { reply: { ...ending(started), text: move.text, calls: [], ...counted(entries, move.usage) } };
  }

  async restOfReply(entries: readonly Entry[], timeoutMs: number, offer: Offer): Promise<ModelAnswer> {
    const started = performance.now();
    this.#offer = offer;
    const made = callsOf(entries).findLast(({ id }) => id === this.#latest?.call.id);
    if (made) this.#latest?.answer?.(proxyAnswerOf(made));
    const move = await this.#next(entries, timeoutMs);
    if (move?.kind === "call" || move?.kind === "failure") return this.#partOfReply(move, started);
    this.#early = move;
    return { reply: { ...ending(started), text: "", calls: [] } };
  }

  refusalOf({ id }: RequestedCall): string | undefined {
    return this.#latest?.call.id === id ? this.#latest.refusal : undefined;
  }

  async #next(entries: readonly Entry[], timeoutMs: number): Promise<AgentMove | undefined> {
    const move = await this.session?.next(timeoutMs, this.input.signal);
    const prompt = entries.findLast((entry) => entry.kind === "prompt");
    const untraced = this.session?.untracedCalls;
    if (prompt && untraced?.length) prompt.untracedCalls = untraced;
    else delete prompt?.untracedCalls;
    return move;
  }

  #partOfReply(move: Extract<AgentMove, { kind: "call" | "failure" }>, started: number): ModelAnswer {
    if (move.kind === "failure") return { failure: move.failure };
    this.#latest = move;
    return { reply: { ...ending(started), text: move.text, calls: [move.call] } };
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

  /** Gives the agent its next prompt, if there is one. Says why, if it cannot. */
  async #prompt(session: AgentSession, entries: readonly Entry[]): Promise<string | undefined> {
    const fresh = entries.slice(entries.findLastIndex(({ kind }) => kind === "reply") + 1);
    const prompts = fresh.filter((entry) => entry.kind === "prompt");
    if (prompts.length === 0) return undefined;
    if (this.#latest) return atStepLimit(this.input);
    if (prompts.some(({ fromServer }) => fromServer === "assistant"))
      return "The server's prompt has a message for the assistant, which an agent cannot be given.";
    await session.prompt(prompts.map(({ text }) => text).join("\n\n"));
    return undefined;
  }
}

function ending(started: number): { finish: "stop"; durationMs: number } {
  return { finish: "stop", durationMs: Math.round(performance.now() - started) };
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
    "The agent was still calling tools at the step limit. It cannot be given the next prompt before it has answered.";
  return plan.testCase.maxSteps === undefined
    ? advised(cause, settings.audience, { option: "maxSteps", say: "Raise {}." })
    : `${cause} Raise the case's maxSteps.`;
}

/** Runs `loop`, the product's own, with the agent in place of the model. */
export async function driveAgent(run: AgentRun, loop: Driver, input: DriverInput): ReturnType<Driver> {
  const model = new AgentAsModel(run, input);
  const io: ConversationIo = {
    ask: (...args) => model.ask(...args),
    restOfReply: (...args) => model.restOfReply(...args),
    refusalOf: (call) => model.refusalOf(call),
    call: (call) => input.io.call(call),
  };
  const made = await loop({ ...input, io }).catch(async (error: unknown) => {
    await model.session?.close();
    throw error;
  });
  const misuse = await model.session?.close();
  if (!misuse) return made;
  const step = repliesOf(made.entries).at(-1)?.step ?? 0;
  return {
    ...made,
    interruption: failedModelCall(misuse, input.settings),
    earlyEnd: made.earlyEnd ?? { step },
  };
}
