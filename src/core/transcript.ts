import type { JsonObject } from "./json.js";
import type { ModelSetup } from "./model-setup.js";
import type {
  AnsweredQuestion,
  BlockReason,
  ToolClassification,
  ToolDefinition,
  ToolResult,
} from "./tools.js";

/** Tokens of one or more model calls. `input` includes the cached ones, `output` the reasoning. */
export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

interface StepEntry {
  /** Index of the case's step during which this happened. */
  step: number;
  /** How many characters were cut from this entry when it was put in a report. */
  omitted?: number;
}

export interface PromptEntry extends StepEntry {
  kind: "prompt";
  text: string;
  /** Set for a message of one of the server's prompts, which may also speak for the assistant. */
  fromServer?: "user" | "assistant";
  /** It is the case's `ifAsked`, sent within the step of the prompt before it. */
  followUp?: true;
  /** Names that an agent's model may have tried to call in answer to it. If so the calls failed, and left no record. */
  untracedCalls?: string[];
}

/** A call that a model asked for. In a reply it has the name that the model was offered, and in its own entry the real one. */
export interface RequestedCall {
  id: string;
  toolName: string;
  /** `{}` when the model's arguments were not a JSON object; `rawArguments` then holds them. */
  arguments: JsonObject;
  rawArguments?: string;
}

/**
 * Why a reply ended. `stop` covers tool calls too, and `pause` asks for the conversation to be sent again.
 * The rest (cut short, filtered, provider fault, a call the provider could not parse, cut short by the
 * budget) leave nothing to grade.
 */
export const FINISHES = ["stop", "pause", "truncated", "blocked", "fault", "badCall", "budget"] as const;
export type Finish = (typeof FINISHES)[number];

export interface ModelReply {
  text: string;
  calls: RequestedCall[];
  finish: Finish;
  /** The provider's own word for `finish`. */
  rawFinish?: string;
  /** Absent when the provider did not say. */
  usage?: Usage;
  /** Time of the successful request alone, without queueing or earlier attempts. */
  durationMs: number;
  /** It came from a recording, so nobody was asked or paid. */
  replayed?: true;
  /** What the provider needs back on later calls (reasoning, signatures). Never reported or recorded. */
  native?: unknown;
  /** What the model was shown besides the conversation. Never reported. */
  setup?: ModelSetup;
}

export interface ReplyEntry extends StepEntry, ModelReply {
  kind: "reply";
}

export const LOSSES = ["died", "timeout", "connection", "tooLarge"] as const;

export type CallOutcome =
  /** The server answered; `result.isError` marks a tool error. */
  | { kind: "result"; result: ToolResult }
  /** The server answered with a JSON-RPC error, or with something that is no tool result. */
  | { kind: "error"; message: string; code?: number }
  /** Not sent: no server has the tool, or the arguments are not an object. */
  | { kind: "invalid"; message: string }
  /** Not sent: the tool policy forbids it. */
  | { kind: "blocked"; reason: BlockReason; classification: ToolClassification }
  /** Not sent: the case's `execute` stops here. It counts as the model's choice, and has no result. */
  | { kind: "unsent" }
  /** No usable answer came. The iteration ends here and is not measured. */
  | { kind: "lost"; cause: (typeof LOSSES)[number]; message: string };

/** Of a result's text of `length` characters, the model gets the first `head` and the last `tail`. */
export interface ResultCut {
  head: number;
  tail: number;
  length: number;
}

/** What the emulated host does to a result before its model gets it. The outcome itself stays whole. */
export interface HostTreatment {
  /** The half of the result that it shows, if it does not show both. */
  only?: "text" | "structuredContent";
  cut?: ResultCut;
  /** It does not say that the result is an error. */
  unflagged?: true;
}

export interface CallEntry extends StepEntry, RequestedCall, HostTreatment {
  kind: "call";
  /** Who made the call. The model sees only its own. */
  origin: "model" | "step" | "widget";
  server?: string;
  /** The name that the model used, where a variant or the host has renamed the tool. */
  calledAs?: string;
  /** The tool as it was listed at the time, for grading. */
  tool?: ToolDefinition;
  outcome: CallOutcome;
  /** One of the case's mocks gave the outcome, in place of the server. */
  mocked?: true;
  durationMs: number;
  questions?: AnsweredQuestion[];
  /** What the `save` of its step found. Never reported or stored, since it follows from the outcome. */
  saved?: JsonObject;
}

export const HOST_ACTIONS = ["search", "listResources", "listTemplates", "read"] as const;
export type HostAction = (typeof HOST_ACTIONS)[number];

/** The model's use of one of the host's own tools. It is no call: no assertion counts it. */
export interface HostEntry extends StepEntry, RequestedCall, HostTreatment {
  kind: "host";
  action: HostAction;
  outcome: CallOutcome;
  /** The real names of the tools that a search found. */
  found?: string[];
  durationMs: number;
}

/** An attempt to show a tool's widget. */
export interface RenderEntry extends StepEntry {
  kind: "render";
  toolName: string;
  status: "rendered" | "failed";
  error?: string;
  durationMs: number;
  /** Everything logged while the widget was on screen. */
  consoleErrors: string[];
}

/** What the browser found on an `interact` step or a widget assertion. */
export interface WidgetEntry extends StepEntry {
  kind: "widget";
  toolName: string;
  /** The `kind` of the action or the assertion. */
  action: string;
  ok: boolean;
  detail: string;
  durationMs: number;
}

export const STATE_PHASES = ["setup", "verify", "teardown"] as const;
export type StatePhase = (typeof STATE_PHASES)[number];

/** What the suite did to a server's state around the conversation. It is no call of the model's, which never sees it. */
export interface StateEntry extends StepEntry {
  kind: "state";
  phase: StatePhase;
  /** Its position in the phase, with those of `defaults` counted. */
  index: number;
  /** `run` for a command. */
  toolName: string;
  arguments: JsonObject;
  server?: string;
  /** Its output is the outcome's text. `ending` reads like "exited with status 1". */
  command?: { line: string; ending: string };
  outcome: CallOutcome;
  durationMs: number;
  /** Of a `verify` that was repeated. This is the last. */
  tries?: number;
  /** What its `save` found. Never reported or stored, since it follows from the outcome. */
  saved?: JsonObject;
}

/** One iteration's conversation is a list of these, in order. A reply's calls follow it. */
export type Entry = PromptEntry | ReplyEntry | CallEntry | HostEntry | RenderEntry | WidgetEntry | StateEntry;

export function callsOf(entries: readonly Entry[]): CallEntry[] {
  return entries.filter((entry) => entry.kind === "call");
}

/** Whether it holds what the model got for one of its own requests. */
export function answersModel(entry: Entry): entry is CallEntry | HostEntry {
  return entry.kind === "host" || (entry.kind === "call" && entry.origin === "model");
}

/** Only such a call shows anything about a server, or can have changed it. */
export function reachedServer({ outcome: { kind }, mocked }: CallEntry): boolean {
  return !mocked && (kind === "result" || kind === "error" || kind === "lost");
}

export function repliesOf(entries: readonly Entry[]): ReplyEntry[] {
  return entries.filter((entry) => entry.kind === "reply");
}

export function sumUsage(usages: Iterable<Usage | undefined>): Usage {
  const sum: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  for (const usage of usages) {
    if (!usage) continue;
    sum.input += usage.input;
    sum.output += usage.output;
    sum.cacheRead += usage.cacheRead;
    sum.cacheWrite += usage.cacheWrite;
  }
  return sum;
}

/** The server answered, with a protocol error or a tool error. */
export function answeredWithError({ outcome }: Pick<CallEntry, "outcome">): boolean {
  return outcome.kind === "error" || (outcome.kind === "result" && outcome.result.isError === true);
}
