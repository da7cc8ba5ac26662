import type { ToolDefinition } from "./tools.js";
import type { Entry, ModelReply } from "./transcript.js";

/** What the servers add to a model's setup. */
export interface Offer {
  /** Empty when no server has any. */
  instructions: string;
  tools: readonly ToolDefinition[];
  /** By each tool's real name, the one that a host gives it. */
  hostNames?: ReadonlyMap<string, string>;
  /** What a case has in place of the run's system prompt and tools. */
  ofCase?: { system?: string; tools?: readonly ToolDefinition[] };
}

/** Which conversation a call belongs to. */
export interface ConversationId {
  caseId: string;
  iterationNumber: number;
  /** Of a case with rows. It names the recording in place of the number, which changes when rows move. */
  row?: { recordingId: string; tryNumber: number; line: number };
  /** The iteration itself, or its judge. */
  part: "agent" | "judge";
  /** For a judge: the model whose iteration it reads. One judge may serve several at once. */
  judgedModel?: string;
  /** The name of the variant that it runs under. */
  wording?: string;
  /** Tells apart the judges of one iteration, where it may have several. */
  judgeName?: string;
}

export interface ModelRequest {
  conversation: ConversationId;
  /** The conversation so far. The model is shown prompts, its replies and its own calls. */
  entries: readonly Entry[];
  /** What the servers offer now, which may not be what they did at the start. */
  offer?: Offer;
  /** For a judge: the conversation that its prompt tells of, and how that prompt was made. */
  judged?: { entries: readonly Entry[]; promptFor(entries: readonly Entry[]): string };
  /** When calls queue, lower numbers go first. */
  priority: number;
  /** Bounds a request in flight. Queueing and waiting out a rate limit do not count. */
  timeoutMs: number;
  signal: AbortSignal;
  /** The output that a budget has reserved, up to the setup's limit. The call is never sent without it. */
  maxOutputTokens?: number;
  /** Asked before a request that may have been billed is sent again. */
  mayPayAgain?: () => boolean;
  /** Told of each request that may be billed though it gave no reply, whether or not a retry then does. */
  onUnpriced?: () => void;
}

export const REFUSALS = ["credentials", "billing", "rateLimited", "unavailable"] as const;
export type Refusal = (typeof REFUSALS)[number];

const LASTING = ["credentials", "billing", "unknownModel", "forbidden", "noKey", "unopened"] as const;

/** Whether every later call to the model would fail in the same way. */
export function isLasting(cause: ModelFailure["cause"] | undefined): boolean {
  return LASTING.some((each) => each === cause);
}

/** A call that gave no reply, after any retries. */
export interface ModelFailure {
  /**
   * `contextOverflow`: the provider refused the request as longer than the model's context.
   * `forbidden`: whatever the key, calls from here are not let in, as from a region that is not served.
   * `noKey`: no credentials were found, where that shows only at a call.
   * `unopened`: an update opens its model at the first miss, and could not.
   * `ownTool`: an agent used a tool of its own that was switched off.
   */
  cause:
    | Refusal
    | (typeof LASTING)[number]
    | "contextOverflow"
    | "timeout"
    | "cancelled"
    | "replayMiss"
    | "budget"
    | "ownTool"
    | "other";
  message: string;
  /** A request was sent and abandoned, so the provider may bill it. */
  maybeBilled?: boolean;
}

export const CALL_CANCELLED: ModelFailure = { cause: "cancelled", message: "The model call was cancelled." };

export type ModelAnswer =
  { reply: ModelReply; failure?: undefined } | { reply?: undefined; failure: ModelFailure };

/** A model with its setup prepared. The engine knows models only through this. */
export interface Model {
  /** Never rejects. */
  ask(request: ModelRequest): Promise<ModelAnswer>;
  /** Things the user should know about how requests were adapted. Read after the run. */
  readonly warnings: ReadonlySet<string>;
}

/** USD for a million tokens. An entry of your own replaces the built-in one, `longContext` included. */
export interface Price {
  input: number;
  output: number;
  /** Both default to the input price. */
  cacheRead?: number;
  cacheWrite?: number;
  /** The rates of the whole call once its input is `above` this many tokens. */
  longContext?: { above: number; input: number; output: number; cacheRead?: number; cacheWrite?: number };
}
