import { blockText } from "../../core/content.js";
import { messageOf } from "../../core/errors.js";
import type { ServerConnection } from "../../core/server.js";
import type { ContentBlock, ToolResult } from "../../core/tools.js";
import type { CallEntry, CallOutcome, Entry, PromptEntry } from "../../core/transcript.js";
import type { EarlyEnd } from "../../grading/grade.js";
import type { DirectRead } from "../../suite/steps/define.js";

function outcomeOfRejection(error: unknown): CallOutcome {
  const code = (error as { code?: unknown } | undefined)?.code;
  const message = messageOf(error);
  return typeof code === "number"
    ? { kind: "error", message, code }
    : { kind: "lost", cause: "connection", message };
}

/** Makes a request other than a tool call, and times it. */
export async function outcomeOfRead(
  send: () => Promise<ToolResult>,
): Promise<Pick<CallEntry, "outcome" | "durationMs">> {
  const started = performance.now();
  const outcome = await send().then(
    (result): CallOutcome => ({ kind: "result", result }),
    outcomeOfRejection,
  );
  return { outcome, durationMs: Math.round(performance.now() - started) };
}

/** Sends a step's request, and describes it as a call. */
export async function readDirectly(
  { method, params, send }: DirectRead,
  server: string,
  connections: readonly ServerConnection[],
  signal: AbortSignal,
): Promise<Omit<CallEntry, "id" | "step">> {
  const connection = connections.find(({ name }) => name === server);
  if (!connection) throw new Error(`The server "${server}" was not connected.`);
  const { outcome, durationMs } = await outcomeOfRead(() => send(connection, signal));
  return { kind: "call", origin: "step", server, toolName: method, arguments: params, outcome, durationMs };
}

/**
 * Takes the answer to `prompts/get` off the end of `entries`, so that no check reads it as a tool's result, and gives
 * its messages. An answer without any stays, as the evidence of the failure.
 */
export function takeMessages(entries: Entry[]): { messages: PromptEntry[]; failure?: EarlyEnd["failure"] } {
  const { outcome, step, arguments: params } = entries.at(-1) as CallEntry;
  const blocks = outcome.kind === "result" ? outcome.result.content : [];
  const messages = blocks.flatMap(({ role, ...block }): PromptEntry[] => {
    const text = blockText(block as ContentBlock);
    // Model APIs refuse a blank message.
    return text.trim() === ""
      ? []
      : [{ kind: "prompt", step, text, fromServer: role === "assistant" ? role : "user" }];
  });
  if (messages.length > 0) {
    entries.pop();
    return { messages };
  }
  const reason = `The server gave ${"message" in outcome ? `an error for its prompt "${params.name}": ${outcome.message}` : `no messages for its prompt "${params.name}".`}`;
  return { messages, failure: { reason, at: entries.length - 1 } };
}
