import { homedir } from "node:os";
import { setImmediate, setTimeout } from "node:timers/promises";
import { toJson } from "../core/exact-json.js";
import { isObject, parseObject } from "../core/json.js";
import { CALL_CANCELLED, type ModelFailure } from "../core/model.js";
import { type RequestedCall, sumUsage, type Usage } from "../core/transcript.js";
import { MAX_TIMER_MS, settlesWithin, unlessAborted } from "../core/waiting.js";
import type { AgentEnvironment, AgentEvent, AgentLaunch, AgentSetting } from "./define.js";
import { type AgentFault, failureOfTurn, unreadableRecord, usedOwnTool } from "./faults.js";
import { type AgentFolder, makeAgentFolder } from "./folder.js";
import type { InstalledAgent } from "./installed.js";
import { type AgentExit, AgentProcess } from "./process.js";
import { type AgentProxy, openProxy, type ProxiedServer, type ProxyAnswer } from "./proxy.js";
import { AgentToolNames } from "./tool-names.js";

/** What an agent does next. After a `call` it waits for `answer`, unless it gave its model a `refusal` itself. */
export type AgentMove =
  | { kind: "call"; text: string; call: RequestedCall; answer?(answer: ProxyAnswer): void; refusal?: string }
  | { kind: "replyEnded" }
  /** `usage` is of the whole turn. */
  | { kind: "answer"; text: string; usage?: Usage }
  | { kind: "failure"; failure: ModelFailure };

/** An agent's work on one prompt. */
interface AgentTurn {
  text: string;
  usages: Usage[];
  /** The tool of each call that reached the proxy, and the error of each that the agent says it made. */
  received: string[];
  reported: (string | undefined)[];
  /** The ends of replies that its log has shown and its output has not yet. */
  untold: number;
  untraced: Set<string>;
  isDone?: true;
  fault?: AgentFault;
}

const MOST_LAG_MS = 5000;

function newTurn(): AgentTurn {
  return { text: "", usages: [], received: [], reported: [], untold: 0, untraced: new Set() };
}

/** An HTTP proxy of the user's must not be asked for loopback. */
function bypassingProxies(env: AgentEnvironment): AgentEnvironment {
  const list = [env.no_proxy || env.NO_PROXY || [], "127.0.0.1"].flat().join();
  return { NO_PROXY: list, no_proxy: list };
}

/** One conversation with an agent, in a folder and behind a proxy of its own. */
export class AgentSession {
  readonly #moves: AgentMove[] = [];
  #wake = (): void => {};
  readonly #names: AgentToolNames;
  #turn = newTurn();
  #calls = 0;
  #isListChecked = false;
  /** Keeps calls in the order in which they came. */
  #arrivals = Promise.resolve();
  #readLog?: () => AgentEvent[];
  #id?: string;
  #process?: AgentProcess;
  #folder?: AgentFolder;
  #proxy?: AgentProxy;
  #start?: () => AgentProcess;

  constructor(
    private readonly agent: InstalledAgent,
    servers: readonly ProxiedServer[],
    private readonly options: Pick<AgentSetting, "systemPrompt" | "timeoutMs">,
  ) {
    this.#names = new AgentToolNames(agent.definition, servers);
  }

  /** The tools that the model may have tried to call in this turn, though no such call is on record. */
  get untracedCalls(): string[] {
    const { untraced, received } = this.#turn;
    return [...untraced].filter((name) => !received.includes(name));
  }

  /** Begins a turn. The one before must have ended. */
  async prompt(text: string): Promise<void> {
    const { promptLine } = this.agent.definition;
    this.#turn = newTurn();
    this.#start ??= await this.#prepare();
    this.#process ??= this.#start();
    // Without the zero-width space, it would be taken for one of the agent's own commands.
    const said = /^\s*[/?]/.test(text) ? `\u200b${text}` : text;
    if (promptLine) this.#process.write(`${promptLine(said)}\n`);
    else this.#process.endInput(said);
  }

  async next(timeoutMs: number, signal: AbortSignal): Promise<AgentMove> {
    if (this.#moves.length === 0) {
      const moved = new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      await settlesWithin(
        unlessAborted(moved, signal).catch(() => {}),
        Math.min(timeoutMs, MAX_TIMER_MS),
      );
    }
    const late: ModelFailure = { cause: "timeout", message: "The agent took too long." };
    return this.#moves.shift() ?? { kind: "failure", failure: signal.aborted ? CALL_CANCELLED : late };
  }

  /** Gives the use of a tool of its own, if `next` has not. */
  async close(): Promise<ModelFailure | undefined> {
    const { definition, models } = this.agent;
    this.#noteHidden();
    await this.#process?.stop();
    await this.#proxy?.close();
    const model = this.#folder && (await definition.findModel?.(this.#folder.dir).catch(() => undefined));
    if (model) models.add(model);
    await this.#folder?.remove();
    return this.#moves
      .flatMap((move) => (move.kind === "failure" ? move.failure : []))
      .find(({ cause }) => cause === "ownTool");
  }

  async #prepare(): Promise<() => AgentProcess> {
    const { definition, command, env: given, model } = this.agent;
    this.#folder = makeAgentFolder();
    this.#proxy = await openProxy(this.#names.servers, (name, args) =>
      this.#receive(this.#names.ofListed(name), args),
    );
    const { dir, cwd, noteProcess } = this.#folder;
    const home = given.HOME ?? given.USERPROFILE ?? homedir();
    const setting = { ...this.options, dir, env: given, home, model, servers: this.#proxy.urls };
    const launch: AgentLaunch = definition.launch(setting);
    await this.#folder.fill(launch);
    const env = { ...given, ...bypassingProxies(given), PWD: cwd, ...launch.env };
    const read = definition.reader(setting);
    this.#readLog = definition.logReader?.(dir, (name) => this.#names.ofShown(name) !== undefined);
    return () => {
      this.#proxy?.forget();
      const onLine = (text: string): void => {
        const line = parseObject(text);
        for (const event of line ? read(line) : []) this.#hear(event);
      };
      const onLogLine = (text: string): void => {
        if (definition.replyEndInLog?.test(text)) this.#turn.untold++;
      };
      const started = new AgentProcess(command, launch.args(this.#id), { cwd, env }, onLine, onLogLine);
      if (started.pid !== undefined) noteProcess(started.pid);
      void started.exited.then((exit) => {
        this.#process = undefined;
        // One that keeps its conversation in its process cannot go on in another.
        if (definition.promptLine)
          this.#move({ kind: "failure", failure: failureOfTurn(definition, undefined, exit) });
        else this.#endTurn(exit);
      });
      return started;
    };
  }

  #move(move: AgentMove): void {
    this.#moves.push(move);
    this.#wake();
  }

  #callOf(toolName: string, args: unknown): RequestedCall {
    const call = { id: `call-${++this.#calls}`, toolName };
    return isObject(args)
      ? { ...call, arguments: args }
      : { ...call, arguments: {}, rawArguments: toJson(args) };
  }

  /** Hears all that the agent did before a call, which tells the reply that the call belongs to. */
  async #catchUp(): Promise<void> {
    // Its pipes and its socket are read in no fixed order.
    await setImmediate();
    const turn = this.#turn;
    const until = performance.now() + MOST_LAG_MS;
    while (turn.untold > 0 && this.#process && performance.now() < until) await setTimeout(5);
    turn.untold = Math.min(turn.untold, 0);
    this.#hearLog();
  }

  async #receive(name: string, args: unknown): Promise<ProxyAnswer> {
    this.#arrivals = this.#arrivals.then(() => this.#catchUp());
    await this.#arrivals;
    const turn = this.#turn;
    const { text } = turn;
    turn.text = "";
    turn.received.push(name);
    return new Promise((answer) =>
      this.#move({ kind: "call", text, call: this.#callOf(name, args), answer }),
    );
  }

  #hearLog(): void {
    for (const event of this.#readLog?.() ?? []) this.#hear(event);
  }

  #hear(event: AgentEvent): void {
    const { definition, models } = this.agent;
    const turn = this.#turn;
    if (event.kind === "replyEnded") turn.untold--;
    if (event.kind === "session") this.#id = event.id;
    else if (event.kind === "model") models.add(event.model);
    else if (event.kind === "step") turn.text = "";
    else if (event.kind === "text") turn.text += event.text;
    else if (event.kind === "usage") turn.usages.push(event.usage);
    else if (event.kind === "called") turn.reported.push(event.error);
    else if (event.kind === "untraced") turn.untraced.add(this.#names.ofAttempt(event.name));
    else if (event.kind === "tools") this.#noteHidden(event.names);
    else if (event.kind === "replyEnded") this.#moveIfSound(event);
    else if (event.kind === "unreadable")
      this.#move({ kind: "failure", failure: unreadableRecord(definition, event.what) });
    else if (event.kind === "refused") {
      const { name, arguments: args, rawArguments, message } = event;
      const call = {
        ...this.#callOf(this.#names.ofAttempt(name), args),
        ...(rawArguments && { rawArguments }),
      };
      this.#moveIfSound({ kind: "call", text: "", call, refusal: message });
    } else if (event.kind === "ownTool") {
      this.#move({ kind: "failure", failure: usedOwnTool(definition, event.name) });
      void this.#process?.stop();
    } else {
      if (event.kind === "fault") turn.fault = event;
      else turn.isDone = true;
      if (definition.promptLine) this.#endTurn();
    }
  }

  #noteHidden(reported?: string[]): void {
    // Without the server, every tool is missing, and that is an outage.
    if (this.#isListChecked || this.#proxy?.unlisted().length !== 0) return;
    this.#isListChecked = true;
    for (const name of this.#names.hidden(reported)) this.agent.hidden.add(name);
  }

  #endTurn(exit?: AgentExit): void {
    if (this.#turn.isDone) this.#hearLog();
    const { text, usages, isDone, fault } = this.#turn;
    const usage = sumUsage(usages);
    if (fault || !isDone)
      this.#move({ kind: "failure", failure: failureOfTurn(this.agent.definition, fault, exit) });
    else this.#moveIfSound({ kind: "answer", text, usage: usage.input > 0 ? usage : undefined });
  }

  /** Agents go on without a server, or after a call that they could not deliver. What they then do shows nothing. */
  #moveIfSound(move: AgentMove): void {
    const { received, reported } = this.#turn;
    const outage = (what: string): void =>
      this.#move({
        kind: "failure",
        failure: { cause: "other", message: `${this.agent.definition.title} ${what}` },
      });
    const [unlisted] = this.#proxy?.unlisted() ?? [];
    if (unlisted !== undefined)
      outage(
        `went on without listing the tools of server "${unlisted}". A managed setting may forbid MCP servers.`,
      );
    else if (reported.length > received.length)
      outage(`did not deliver a call to the server. ${reported.findLast(Boolean) ?? ""}`.trim());
    else this.#move(move);
  }
}
