import { blockText, isBinary, ownText } from "./content.js";
import { fromJson, toJson } from "./exact-json.js";
import { canonicalJson, isObject } from "./json.js";
import type { ContentBlock, ToolResult } from "./tools.js";
import type { CallEntry, CallOutcome, HostTreatment, ResultCut } from "./transcript.js";

/** The result that stands for an outcome in the conversation: what a model or a widget is told. */
export function resultOf(outcome: CallOutcome): ToolResult {
  if (outcome.kind === "result") return outcome.result;
  if (outcome.kind === "blocked") {
    return { content: [{ type: "text", text: `Call blocked by tool policy: ${outcome.reason}` }] };
  }
  if (outcome.kind === "unsent") return { content: [{ type: "text", text: "The call was not sent." }] };
  return { content: [{ type: "text", text: outcome.message }], isError: true };
}

/** What servers' frameworks wrap a tool's plain value in, since `structuredContent` had to be an object. */
const WRAPPERS = ["result", "content"];

function isTextOf(value: unknown, text: string): boolean {
  if (value === text) return true;
  try {
    return toJson(value) === text || canonicalJson(value) === canonicalJson(fromJson(text));
  } catch {
    return false;
  }
}

/** Whether a result's text says what its structured content does, as the protocol recommends. */
function textRepeats({ content, structuredContent }: ToolResult): boolean {
  const texts = content.flatMap((block) => ownText(block) ?? []);
  const [sole, ...others] = isObject(structuredContent) ? Object.entries(structuredContent) : [];
  const isWrapped = sole !== undefined && others.length === 0 && WRAPPERS.includes(sole[0]);
  return [structuredContent, ...(isWrapped ? [sole[1]] : [])].some(
    (value) =>
      texts.some((text) => isTextOf(value, text)) ||
      (Array.isArray(value) &&
        value.length > 0 &&
        value.length === texts.length &&
        texts.every((text, index) => isTextOf(value[index], text))),
  );
}

/** A result has both content and structured content, and the one does not repeat the other. */
export function halvesDiffer(result: ToolResult): boolean {
  return result.content.length > 0 && result.structuredContent !== undefined && !textRepeats(result);
}

/** All of a result as content: its blocks, then its structured content unless they repeat it. */
function contentOf(result: ToolResult, only?: CallEntry["only"]): ContentBlock[] {
  const { content, structuredContent } = result;
  if (structuredContent === undefined) return content;
  const json = (): ContentBlock => ({ type: "text", text: toJson(structuredContent) });
  if (content.length === 0) return [json()];
  if (only === "structuredContent") return [...content.filter(({ type }) => type !== "text"), json()];
  return only === "text" || textRepeats(result) ? content : [...content, json()];
}

function textIn(content: readonly ContentBlock[]): string {
  return content.flatMap((block) => (isBinary(block) ? [] : blockText(block))).join("\n");
}

/** The text that a host measures, and cuts if it is too long. */
export function shownText(result: ToolResult, only: HostTreatment["only"]): string {
  return textIn(contentOf(result, only));
}

function withCut(content: readonly ContentBlock[], { head, tail }: ResultCut): ContentBlock[] {
  const whole = textIn(content);
  const note = `[This result is too long, so ${head + tail === 0 ? "all" : "a part"} of it is left out.]`;
  const text = [whole.slice(0, head), note, tail > 0 && whole.slice(-tail)].filter(Boolean).join("\n");
  return [{ type: "text", text }, ...content.filter(isBinary)];
}

/** The result of a call as its host shows it to a model. All of it is in `content`. */
export function shownResult({
  outcome,
  only,
  cut,
  unflagged,
}: HostTreatment & { outcome: CallOutcome }): ToolResult {
  const result = resultOf(outcome);
  const content = contentOf(result, only);
  return {
    content: cut ? withCut(content, cut) : content,
    ...(result.isError && !unflagged && { isError: true }),
  };
}

/** All of a result as a text-only reader gets it. */
export function resultText(result: ToolResult): string {
  return contentOf(result).map(blockText).join("\n");
}
