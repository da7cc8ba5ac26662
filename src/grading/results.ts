import { binarySize, blockText, ownText } from "../core/content.js";
import { toJson } from "../core/exact-json.js";
import { jsonIn } from "../core/json.js";
import { sum } from "../core/lists.js";
import { resultOf, resultText, shownResult } from "../core/outcome-text.js";
import type { ContentBlock } from "../core/tools.js";
import type { CallEntry } from "../core/transcript.js";

/** Binary blocks have no text: a needle must not match the words of their stand-in. */
function textOf(content: readonly ContentBlock[]): string[] {
  return content.flatMap((block) =>
    block.type === "resource_link" ? blockText(block) : (ownText(block) ?? []),
  );
}

/** A result's text, then its structured content. `undefined` when the call has no result. */
export function contentOf({ outcome }: CallEntry, write: (value: unknown) => string): string | undefined {
  if (outcome.kind !== "result") return undefined;
  const { content, structuredContent } = outcome.result;
  return [...textOf(content), ...(structuredContent === undefined ? [] : [write(structuredContent)])].join(
    "\n",
  );
}

/** A result's structured content, or else its text read as JSON. */
export function payloadOf({ outcome }: Pick<CallEntry, "outcome">): unknown {
  if (outcome.kind !== "result") return undefined;
  const { content, structuredContent } = outcome.result;
  return structuredContent === undefined ? jsonIn(textOf(content).join("\n")) : structuredContent;
}

/** The text of a result or an error. A result with no text gives its structured content as JSON. */
export function resultTextOf({ outcome }: Pick<CallEntry, "outcome">): string {
  const { content, structuredContent } = resultOf(outcome);
  const texts = textOf(content);
  return texts.length === 0 && structuredContent !== undefined ? toJson(structuredContent) : texts.join("\n");
}

/** What `result` and `save` read: the structured content, else the JSON in the text, else the text. */
export function resultValueOf(call: Pick<CallEntry, "outcome">): unknown {
  const payload = payloadOf(call);
  return payload === undefined ? resultTextOf(call) : payload;
}

/** The result's content, or the message of a call that has none. */
export function outcomeTextOf(call: CallEntry): string {
  return contentOf(call, toJson) ?? textOf(resultOf(call.outcome).content).join("\n");
}

/** What a host has for its model: the text, and binary data as base64. A cut does not make a result small. */
export function sizeOf({ outcome, only }: CallEntry): number {
  const result = shownResult({ outcome, only });
  const binary = sum(result.content.map((block) => 4 * Math.ceil((binarySize(block) ?? 0) / 3)));
  return Buffer.byteLength(resultText(result)) + binary;
}
