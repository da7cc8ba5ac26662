// A recording of version 1 was made when a model was shown less. It is compared with what it would have held.

import { onceRounded } from "../../core/exact-json.js";
import { sha256 } from "../../core/hash.js";
import { isObject } from "../../core/json.js";
import type { ModelSetup } from "../../core/model-setup.js";
import type { ContentBlock } from "../../core/tools.js";
import type { CallEntry, Entry, ModelReply } from "../../core/transcript.js";
import { recordedResult, type ShownEntry } from "./shown.js";

export const SHOWN_LESS =
  "The recording is of format version 1: its model was not shown all that it would be now (a server's instructions, a changed tool list, part of a result, or a host's names and search).";

function blockText(block: ContentBlock, hashesImages: boolean): string {
  const { text, data, blob, mimeType, uri, name, description } = isObject(block.resource)
    ? block.resource
    : block;
  const bytes = data ?? blob;
  if (hashesImages && typeof bytes === "string" && String(mimeType).startsWith("image/"))
    return `[image: ${mimeType}, sha256 ${sha256(bytes)}]`;
  if (typeof text === "string") return text;
  const size = typeof bytes === "string" ? `${Buffer.byteLength(bytes, "base64")} bytes` : undefined;
  const facts = [name, uri, mimeType, size, description].filter((fact) => typeof fact === "string");
  return `[${block.type}: ${facts.join(", ")}]`;
}

function withTextBlocks(call: CallEntry, hashesImages: boolean): CallEntry {
  if (call.outcome.kind !== "result") return call;
  const { result } = call.outcome;
  const content = result.content.map((block) => ({ type: "text", text: blockText(block, hashesImages) }));
  const structuredContent = onceRounded(result.structuredContent);
  return { ...call, outcome: { kind: "result", result: { ...result, content, structuredContent } } };
}

/** The model got the text alone and whole, under every host. */
export function callInVersion1(call: CallEntry): CallEntry {
  return { ...withTextBlocks(call, true), only: "text", cut: undefined, unflagged: undefined };
}

/** The model called tools by their real names, under every host. */
export function withHostNames(reply: ModelReply, { hostNames }: ModelSetup): ModelReply {
  const calls = reply.calls.map((call) => ({
    ...call,
    toolName: hostNames?.get(call.toolName) ?? call.toolName,
  }));
  return { ...reply, calls };
}

/** A call's large integer was stored rounded. It stands for the one in the conversation that rounds to it. */
export function unrounded(
  stored: bigint,
  entries: readonly ShownEntry[],
  lost: (why: string) => never,
): bigint {
  const near = Math.abs(Number(stored));
  const texts = entries.flatMap((entry) =>
    entry.kind === "reply" ? [] : "outcome" in entry ? recordedResult(entry).text : entry.text,
  );
  const [digits, other] = new Set(
    texts
      .join(" ")
      .match(/\d{16,}/g)
      ?.filter((each) => Number(each) === near),
  );
  if (other) lost(`the rounded integer ${stored}, which may stand for ${digits} or ${other}`);
  return digits ? BigInt(stored < 0 ? `-${digits}` : digits) : stored;
}

/** The judge got both halves of a result, under every host. */
export function judgedInVersion1(entries: readonly Entry[]): Entry[] {
  return entries.map((entry) =>
    entry.kind === "call"
      ? {
          ...withTextBlocks(entry, false),
          arguments: onceRounded(entry.arguments),
          only: undefined,
          cut: undefined,
        }
      : entry,
  );
}
