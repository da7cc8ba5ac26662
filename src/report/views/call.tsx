import type { VNode } from "preact";
import { blockText, imageOf, isBinary, ownText } from "../../core/content.js";
import { toJson } from "../../core/exact-json.js";
import { halvesDiffer } from "../../core/outcome-text.js";
import type { ContentBlock } from "../../core/tools.js";
import type { CallEntry, CallOutcome, StateEntry } from "../../core/transcript.js";
import { cutText } from "../host-words.js";
import { type Marked, markQuotes, type Quote } from "../quotes.js";
import { argumentsText, BLOCK_WORDS } from "../wording.js";
import { Anchors, MarkedText, TextBlock } from "./marked-text.js";

const BASE64 = /^[A-Za-z\d+/\s]+=*\s*$/;
const INLINE_ARGUMENTS = 70;

type ShownCall = Pick<
  CallEntry,
  | "toolName"
  | "arguments"
  | "rawArguments"
  | "outcome"
  | "only"
  | "cut"
  | "unflagged"
  | "questions"
  | "mocked"
> &
  Pick<StateEntry, "command">;

/** A block of a result, its structured content, or the message that stands for it. */
interface Part {
  caption?: string;
  text?: string;
  image?: string;
  /** The host kept it from the model. */
  dropped?: boolean;
}

function partOfBlock(block: ContentBlock): Part {
  const text = ownText(block);
  if (block.type === "text" && text !== undefined) return { text };
  if (text !== undefined) return { caption: blockText(block).slice(0, -text.length - 1), text };
  if (!isBinary(block)) return { text: blockText(block) };
  // The type comes from the bytes, and is never one that can hold a script.
  const image = imageOf(block);
  if (!image || !BASE64.test(image.data))
    return { caption: `${blockText(block)} Its data is not in this report.` };
  return { caption: blockText(block), image: `data:${image.mediaType};base64,${image.data}` };
}

function partsOf({ outcome, only }: ShownCall): Part[] {
  if (outcome.kind === "blocked") return [{ text: BLOCK_WORDS[outcome.reason] }];
  if (outcome.kind === "unsent") return [];
  if (outcome.kind !== "result") return [{ text: outcome.message }];
  const { content, structuredContent } = outcome.result;
  if (structuredContent === undefined)
    return content.length > 0 ? content.map(partOfBlock) : [{ text: "(empty)" }];
  if (content.length > 0 && !halvesDiffer(outcome.result))
    return [...content.map(partOfBlock), { caption: "structuredContent says the same." }];
  return [
    ...content.map((block) => ({
      ...partOfBlock(block),
      dropped: only === "structuredContent" && block.type === "text",
    })),
    {
      caption: "structuredContent",
      text: toJson(structuredContent),
      dropped: only === "text" && content.length > 0,
    },
  ];
}

function headingOf(outcome: CallOutcome): { label: string; tone?: string } {
  switch (outcome.kind) {
    case "result":
      return outcome.result.isError ? { label: "Tool error", tone: "failed" } : { label: "Result" };
    case "error":
      return { label: `Protocol error ${outcome.code ?? ""}`, tone: "failed" };
    case "invalid":
      return { label: "Not sent", tone: "failed" };
    case "blocked":
      return { label: "Blocked by tool policy", tone: "unmeasured" };
    case "unsent":
      return { label: "Graded without being sent" };
    case "lost":
      return { label: "No answer", tone: "unmeasured" };
  }
}

/** A call's arguments, and all that came back. */
export function CallView({ call, quotes }: { call: ShownCall; quotes: Quote[] }): VNode {
  const { label, tone } = headingOf(call.outcome);
  const parts = partsOf(call);
  const sources = markQuotes(
    [...parts.map(({ text = "" }) => text), call.command?.line ?? argumentsText(call)],
    quotes,
  );
  const args = sources.at(-1) ?? { text: "", marks: [] };
  return (
    <>
      <Anchors quotes={quotes} sources={sources} />
      {args.text.length > INLINE_ARGUMENTS ? (
        <TextBlock source={args} />
      ) : (
        <pre>
          <MarkedText source={args} />
        </pre>
      )}
      {call.questions?.map(({ message, action, content }, index) => (
        <p key={index}>
          <b>Server asks</b> {message} <b>Answer</b> {action} {content && <code>{toJson(content)}</code>}
        </p>
      ))}
      <b class={tone}>{call.command ? `The command ${call.command.ending}` : label}</b>
      {call.mocked && (
        <>
          {" "}
          <span class="flag">Mocked: the server was not called</span>
        </>
      )}
      {call.cut && <p class="callout">Too long: {cutText(call.cut)}.</p>}
      {call.unflagged && <p class="muted">The host does not tell the model that this is an error.</p>}
      {parts.map((part, index) => (
        <PartView key={index} part={part} source={sources[index]} />
      ))}
    </>
  );
}

function PartView({ part, source }: { part: Part; source: Marked | undefined }): VNode {
  const { caption, text, image, dropped } = part;
  return (
    <>
      {(caption || dropped) && (
        <p class="muted">
          {caption} {dropped && <span class="flag">The host does not show this to the model</span>}
        </p>
      )}
      {image && <img src={image} alt="Returned by the tool" />}
      {text !== undefined && source && <TextBlock source={source} />}
    </>
  );
}
