import type {
  LanguageModelV3Message,
  LanguageModelV3ReasoningPart,
  LanguageModelV3TextPart,
  LanguageModelV3ToolCallPart,
  LanguageModelV3ToolResultOutput,
  LanguageModelV3ToolResultPart,
} from "@ai-sdk/provider";
import { blockText, imageOf, isBinary } from "../core/content.js";
import { shownResult } from "../core/outcome-text.js";
import type { ContentBlock, ToolResult } from "../core/tools.js";
import {
  answersModel,
  type CallEntry,
  type Entry,
  type HostEntry,
  type PromptEntry,
  type ReplyEntry,
} from "../core/transcript.js";
import type { Dialect } from "./dialects.js";
import type { ToolList } from "./tools/list.js";

/** A reply's parts as the provider sent them. Each `tool-call` stands for the next of the reply's calls. */
export type NativePart =
  | LanguageModelV3TextPart
  | LanguageModelV3ReasoningPart
  | Pick<LanguageModelV3ToolCallPart, "type" | "providerOptions">;

export interface PromptContext {
  dialect: Dialect;
  tools: ToolList;
  warn(message: string): void;
}

type Answered = CallEntry | HostEntry;

const PLAIN_CALL_ID = /^[\w-]{1,40}$/;
const NOT_RUN: ToolResult = { content: [{ type: "text", text: "The call was not run." }], isError: true };
/** Anthropic's limit, and the lowest. */
const LARGEST_IMAGE = 5 * 2 ** 20;

/** `id` if it is free and fits, else one that every API accepts. Either is then taken. */
export function claimCallId(id: string, taken: Set<string>, fits: RegExp = /./): string {
  let free = id;
  for (let count = taken.size; taken.has(free) || !fits.test(free); count += 1) {
    free = `call${count.toString(36).padStart(5, "0")}`;
  }
  taken.add(free);
  return free;
}

type OutputPart = Extract<LanguageModelV3ToolResultOutput, { type: "content" }>["value"][number];

/** The block's image, or else why the model cannot be shown its data. */
function mediaOf(block: ContentBlock, { images }: Dialect, inError: boolean): OutputPart | string {
  const image = imageOf(block);
  if (!image) return "only text and PNG, JPEG, WebP and GIF images are passed on";
  if (!images?.includes(image.mediaType)) return `this API takes no ${image.mediaType} in a tool result`;
  if (image.data.length > LARGEST_IMAGE) return "it is over 5 MB as base64";
  return inError ? "an error result holds only text" : { type: "image-data", ...image };
}

function outputOf(
  { content, isError = false }: ToolResult,
  toolName: string,
  { dialect, warn }: PromptContext,
): LanguageModelV3ToolResultOutput {
  const parts = content.flatMap((block): OutputPart[] => {
    const text = blockText(block);
    if (!isBinary(block)) return [{ type: "text", text }];
    const media = mediaOf(block, dialect, isError);
    // The description of an embedded image has its address, which the model may need for a later call.
    if (typeof media !== "string") return block.type === "image" ? [media] : [{ type: "text", text }, media];
    warn(
      `was given only a description of ${block.type} content from "${toolName}", which was withheld: ${media}.`,
    );
    return [{ type: "text", text: `${text} (Its data is withheld: ${media}.)` }];
  });
  const texts = parts.flatMap((part) => (part.type === "text" ? part.text : []));
  if (texts.length < parts.length)
    return {
      type: "content",
      value: parts.filter((part) => part.type !== "text" || part.text.trim() !== ""),
    };
  const text = texts.join("\n");
  if (!isError)
    return { type: "text", value: dialect.needsResultText && !text.trim() ? "(no content)" : text };
  const message = text.trim() || "The tool gave no message.";
  return { type: "error-text", value: dialect.flagsErrors ? message : `Error: ${message}` };
}

function partsOf({ native, text, calls }: ReplyEntry): NativePart[] {
  if (Array.isArray(native)) return native;
  return [{ type: "text", text }, ...calls.map(() => ({ type: "tool-call" }) as const)];
}

/** A reply and the results of its calls. APIs refuse a call without a result, and a turn with nothing in it. */
function exchange(
  reply: ReplyEntry,
  made: Answered[],
  ids: Set<string>,
  context: PromptContext,
): LanguageModelV3Message[] {
  const { dialect, tools } = context;
  // A provider's own ids go back as they came, since its signatures may refer to them.
  const idRule = dialect.callId ?? (reply.native ? undefined : PLAIN_CALL_ID);
  const content: (LanguageModelV3TextPart | LanguageModelV3ReasoningPart | LanguageModelV3ToolCallPart)[] =
    [];
  const results: LanguageModelV3ToolResultPart[] = [];
  const parts = partsOf(reply);
  for (const [index, part] of parts.entries()) {
    if (part.type !== "tool-call") {
      if (part.type === "reasoning" || part.text.trim() !== "") content.push(part);
      // Signed thinking must keep its place, and Anthropic refuses a text that is empty.
      else if (content.at(-1)?.type === "reasoning" && parts[index + 1]?.type === "reasoning")
        content.push({ ...part, text: part.text || " " });
      continue;
    }
    const call = reply.calls[results.length];
    if (!call) continue;
    const at = made.findIndex(({ id }) => id === call.id);
    const [entry] = at === -1 ? [] : made.splice(at, 1);
    const toolCallId = claimCallId(call.id, ids, idRule);
    const { toolName, input } = tools.toModel(call);
    content.push({ ...part, toolCallId, toolName, input });
    const output = outputOf(entry ? shownResult(entry) : NOT_RUN, call.toolName, context);
    results.push({ type: "tool-result", toolCallId, toolName, output });
  }
  if (results.length === 0 && reply.text.trim() === "") return [];
  if (results.length === 0) return [{ role: "assistant", content }];
  if (dialect.needsReasoning) content.push({ type: "reasoning", text: "" });
  return [
    { role: "assistant", content },
    { role: "tool", content: results },
  ];
}

/** The conversation as the model is shown it: prompts, its replies, and the results of its own calls. */
export function messagesOf(entries: readonly Entry[], context: PromptContext): LanguageModelV3Message[] {
  const turns: (PromptEntry | { reply: ReplyEntry; made: Answered[] })[] = [];
  let made: Answered[] = [];
  for (const entry of entries) {
    if (entry.kind === "prompt") turns.push(entry);
    else if (answersModel(entry)) made.push(entry);
    else if (entry.kind === "reply") {
      made = [];
      turns.push({ reply: entry, made });
    }
  }
  const ids = new Set<string>();
  const messages: LanguageModelV3Message[] = [];
  for (const turn of turns) {
    if ("reply" in turn) {
      messages.push(...exchange(turn.reply, turn.made, ids, context));
      continue;
    }
    const role = turn.fromServer ?? "user";
    if (role === "user" && context.dialect.needsReplyBeforePrompt && messages.at(-1)?.role === "tool") {
      messages.push({ role: "assistant", content: [{ type: "text", text: "(no reply)" }] });
    }
    messages.push({ role, content: [{ type: "text", text: turn.text }] });
  }
  return messages;
}
