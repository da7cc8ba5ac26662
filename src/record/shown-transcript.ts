import { bytesOf, imageOf, ownText } from "../core/content.js";
import { toJson } from "../core/exact-json.js";
import { isObject, type JsonObject, withoutUndefined } from "../core/json.js";
import { halvesDiffer } from "../core/outcome-text.js";
import type { Redactor } from "../core/redact.js";
import type { ContentBlock, ToolResult } from "../core/tools.js";
import type { CallEntry, CallOutcome, Entry, RequestedCall } from "../core/transcript.js";
import { jsonStart, textExcerpt } from "../grading/excerpt.js";

const NAME_LIMIT = 200;

/** Redacts and cuts the parts of one entry, and counts the characters that it leaves out. */
class Cutter {
  omitted = 0;
  readonly #redactor: Redactor;
  readonly #limit: number;

  constructor(redactor: Redactor, limit: number) {
    this.#redactor = redactor;
    this.#limit = limit;
  }

  text(observed: string, room = this.#limit): string {
    const shown = textExcerpt(observed, room, this.#redactor);
    if (shown.length >= room && shown.endsWith("…") && shown !== observed)
      this.omitted += Math.max(1, observed.length - room);
    return shown;
  }

  outcome(outcome: CallOutcome): CallOutcome {
    if (outcome.kind === "result") return { ...outcome, result: this.result(outcome.result) };
    return "message" in outcome ? { ...outcome, message: this.text(outcome.message) } : outcome;
  }

  result(result: ToolResult): ToolResult {
    const { structuredContent: data, isError } = result;
    const before = this.omitted;
    const content = this.#blocks(result.content);
    // Once cut, two halves that say the same would seem to differ.
    const keepsData = data !== undefined && (this.omitted === before || halvesDiffer(result));
    return {
      content,
      ...(keepsData && { structuredContent: this.#json(data) }),
      ...(isError && { isError }),
    };
  }

  #json<T>(value: T): T {
    const size = Number.isFinite(this.#limit) ? toJson(value).length : 0;
    if (size <= this.#limit) return this.#redactor.value(value);
    const start = jsonStart(value, this.#limit, this.#redactor);
    this.omitted += Math.max(0, size - toJson(start).length);
    return start as T;
  }

  /** The blocks share the limit: one for their text, and one for their images. */
  #blocks(blocks: readonly ContentBlock[]): ContentBlock[] {
    let textRoom = this.#limit;
    let imageRoom = this.#limit;
    return blocks.flatMap((block): ContentBlock[] => {
      const text = ownText(block);
      if (textRoom <= 0) {
        this.omitted += (text ?? toJson(block)).length;
        return [];
      }
      const { resource } = block;
      const { text: _text, data: _data, blob: _blob, ...facts } = isObject(resource) ? resource : block;
      const shown: JsonObject = this.#json(facts);
      const bytes = bytesOf(block);
      if (text !== undefined) {
        shown.text = this.text(text, textRoom);
      } else if (bytes !== undefined) {
        // Nothing can be redacted inside binary data, so only an image that a page can show is kept.
        const isKept =
          bytes.length <= imageRoom && imageOf(block) && this.#redactor.withoutKnown(bytes) === bytes;
        if (isKept) imageRoom -= bytes.length;
        if (isKept) shown[isObject(resource) ? "blob" : "data"] = bytes;
        else shown.omittedBytes = Buffer.byteLength(bytes, "base64");
      }
      textRoom -= block.type === "text" && text ? text.length : toJson(facts).length + (text?.length ?? 0);
      if (!isObject(resource)) return [shown as ContentBlock];
      return [
        {
          ...this.#json(withoutUndefined({ ...block, resource: undefined })),
          resource: shown,
        } as ContentBlock,
      ];
    });
  }
}

/**
 * A transcript as a report or a stored run may hold it: redacted, with each text and each half of a result cut to
 * `limit` characters. With no limit, all that grading reads is kept. Binary data other than images is given by its size.
 */
export function shownTranscript(entries: readonly Entry[], redactor: Redactor, limit: number): Entry[] {
  const isWhole = !Number.isFinite(limit);
  const name = (observed: string): string => textExcerpt(observed, isWhole ? limit : NAME_LIMIT, redactor);
  // A tool's own name is never rewritten, but a name that the model made up is observed text like any other.
  const realNames = new Set(
    entries.flatMap((entry) => (entry.kind === "call" && entry.server !== undefined ? [entry.toolName] : [])),
  );
  const request = ({ id, toolName, arguments: args, rawArguments }: RequestedCall): RequestedCall => ({
    id: name(id),
    toolName: realNames.has(toolName) ? toolName : name(toolName),
    arguments: redactor.value(args),
    ...(rawArguments !== undefined && { rawArguments: textExcerpt(rawArguments, limit, redactor) }),
  });

  const call = ({ tool, saved: _saved, ...entry }: CallEntry, cutter: Cutter): CallEntry => {
    const shown: CallEntry = { ...entry, ...request(entry), outcome: cutter.outcome(entry.outcome) };
    const { questions } = entry;
    if (questions)
      shown.questions = questions.map((asked) => ({ ...redactor.value(asked), action: asked.action }));
    if (tool && isWhole) {
      // A call is graded by the definition that was listed at the time.
      const { server, name: toolName, inputSchema, annotations, declaredReadOnly } = tool;
      shown.tool = {
        server,
        name: toolName,
        ...redactor.value(withoutUndefined({ inputSchema, annotations, declaredReadOnly })),
      };
    }
    return shown;
  };

  const show = (entry: Entry, cutter: Cutter): Entry => {
    switch (entry.kind) {
      case "prompt": {
        const untracedCalls = entry.untracedCalls?.map(name);
        return { ...entry, text: cutter.text(entry.text), ...(untracedCalls && { untracedCalls }) };
      }
      case "widget":
        return { ...entry, detail: cutter.text(entry.detail) };
      case "render": {
        const consoleErrors = entry.consoleErrors.map((line) => cutter.text(line));
        return { ...entry, consoleErrors, error: entry.error && cutter.text(entry.error) };
      }
      case "reply": {
        const { native: _native, setup: _setup, ...reply } = entry;
        const rawFinish = reply.rawFinish && name(reply.rawFinish);
        return { ...reply, rawFinish, text: cutter.text(reply.text), calls: reply.calls.map(request) };
      }
      case "state": {
        const { saved: _saved, command, arguments: args, outcome, ...step } = entry;
        return {
          ...step,
          ...(command && { command: redactor.value(command) }),
          arguments: redactor.value(args),
          outcome: cutter.outcome(outcome),
        };
      }
      case "host":
        return { ...entry, ...request(entry), outcome: cutter.outcome(entry.outcome) };
      case "call":
        return call(entry, cutter);
    }
  };

  return entries.map((entry): Entry => {
    const cutter = new Cutter(redactor, limit);
    const shown = show(entry, cutter);
    if (shown.kind !== "prompt" && !isWhole) shown.durationMs = Math.round(shown.durationMs);
    if (cutter.omitted > 0) shown.omitted = (entry.omitted ?? 0) + cutter.omitted;
    return shown;
  });
}
