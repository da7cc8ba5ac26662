// What the function of a `custom` assertion gets and gives. The library exports these.

export interface CustomCheckCall {
  tool: string;
  server?: string;
  arguments: Record<string, unknown>;
  /** `notSent`: it was blocked, malformed, or stopped by the case's `execute`. */
  status: "ok" | "error" | "notSent";
  /** The structured content, else the JSON in the text, else the text. Absent if it was not sent. */
  result?: unknown;
  /** The text of the result or the error. */
  text?: string;
  /** One of the case's mocks answered it. */
  mocked: boolean;
  durationMs: number;
  /** How many user messages came before it. */
  turn: number;
}

/** A copy of the conversation, up to the assertion's step. Large integers are `bigint`. */
export interface CustomCheckTranscript {
  /** The user's messages. */
  prompts: string[];
  /** The text of each of the model's replies. */
  replies: string[];
  /** Empty if there is none. */
  answer: string;
  /** The model's calls, in order. */
  calls: CustomCheckCall[];
  /** Those of `toolCall` steps and widgets. */
  directCalls: CustomCheckCall[];
  tokens: { input: number; output: number };
}

export type CustomCheckResult =
  boolean | { passed: boolean; reason?: string; expected?: unknown; actual?: unknown };

/**
 * The function of a `custom` assertion, in a module in the suite's folder or below. It runs on a thread of its own,
 * without the model and hub keys, and prints to standard error. An edit to the module makes it another check for
 * `--regrade` and `compare`; an edit to a file that it imports does not.
 */
export type CustomCheck<Options = unknown> = (
  transcript: CustomCheckTranscript,
  options: Options,
) => CustomCheckResult | Promise<CustomCheckResult>;
