import { blockText, imageOf } from "../../core/content.js";
import { fromJson } from "../../core/exact-json.js";
import { sha256 } from "../../core/hash.js";
import { canonicalJson, isObject } from "../../core/json.js";
import { shownResult } from "../../core/outcome-text.js";
import type { ContentBlock, ToolDefinition } from "../../core/tools.js";
import {
  answersModel,
  type CallEntry,
  type Entry,
  type HostEntry,
  type PromptEntry,
  type ReplyEntry,
} from "../../core/transcript.js";
import type { RecordedTool } from "./format.js";

export type ShownEntry = PromptEntry | ReplyEntry | CallEntry | HostEntry;

/** The entries that a model is shown. */
export function shownEntries(entries: readonly Entry[]): ShownEntry[] {
  return entries.filter(
    (entry): entry is ShownEntry => entry.kind === "prompt" || entry.kind === "reply" || answersModel(entry),
  );
}

/** A model sees an image itself, so a stand-in of its type and size does not say enough. */
function withImageHash(block: ContentBlock): string {
  const image = imageOf(block);
  if (!image) return blockText(block);
  const hashed = `[image: ${image.mediaType}, sha256 ${sha256(image.data)}]`;
  const uri = isObject(block.resource) && block.resource.uri;
  return typeof uri === "string" ? `[${block.type}: ${uri}]\n${hashed}` : hashed;
}

export function recordedResult(call: CallEntry | HostEntry): { text: string; isError: boolean } {
  const { content, isError = false } = shownResult(call);
  return { text: content.map(withImageHash).join("\n"), isError };
}

/** What a model is told of the tools, in an order that does not depend on the server's. */
export function shownTools(tools: readonly ToolDefinition[]): RecordedTool[] {
  return tools
    .map(({ name, description, inputSchema }) => ({
      name,
      ...fromJson(canonicalJson({ description, inputSchema })),
    }))
    .sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
}
