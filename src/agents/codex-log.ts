// Codex's session log, which tells what its output does not: its model, where a reply ends, and calls to unknown names.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type JsonObject, objectAt, parseObject } from "../core/json.js";
import { type AgentEvent, textAt } from "./define.js";

const CALLS = ["function_call", "custom_tool_call"];
/** In code mode the model's program makes the calls, and an unknown name is that program's error. */
const NO_SUCH_FUNCTION = /TypeError: tools\.([\w$]+) is not a function/g;

function readLog(dir: string): Buffer {
  const sessions = join(dir, "sessions");
  const names = existsSync(sessions) ? readdirSync(sessions, { recursive: true, encoding: "utf8" }) : [];
  const log = names.find((name) => name.endsWith(".jsonl"));
  return log ? readFileSync(join(sessions, log)) : Buffer.alloc(0);
}

export function modelInCodexLog(dir: string): string | undefined {
  return /"type":"turn_context".*?"model":"([^"]+)"/.exec(readLog(dir).toString())?.[1];
}

function refusalsOf({ name, namespace, arguments: args, input }: JsonObject, output: unknown): AgentEvent[] {
  // What a server returned is never a bare text.
  if (/^unsupported (?:custom tool )?call/.test(textAt(output))) {
    const whole = [namespace, name].filter(Boolean).join("__");
    return [
      { kind: "refused", name: whole, arguments: parseObject(textAt(args)) ?? {}, message: textAt(output) },
    ];
  }
  const printed = [output].flat().map((part) => textAt(part) || textAt(objectAt(part).text));
  // A server's result may hold the same words, so the program must have named the tool.
  return [...printed.join("\n").matchAll(NO_SUCH_FUNCTION)].flatMap(([message, unknown = ""]) =>
    textAt(input).includes(unknown) ? { kind: "refused", name: unknown, arguments: {}, message } : [],
  );
}

/** Each use gives the events of the lines that were added since the last. */
export function codexLogReader(dir: string): () => AgentEvent[] {
  const calls = new Map<unknown, JsonObject>();
  let offset = 0;
  let isKnownForm = false;
  let hasResult = false;

  function eventsOf({ type, payload }: JsonObject): AgentEvent[] {
    if (type !== "response_item") return [];
    isKnownForm = true;
    const item = objectAt(payload);
    // A reply's calls are all logged before the first of their results.
    if (CALLS.includes(textAt(item.type))) {
      calls.set(item.call_id, item);
      const isNewReply = hasResult;
      hasResult = false;
      return isNewReply ? [{ kind: "replyEnded" }] : [];
    }
    const call = calls.get(item.call_id);
    if (!call) return [];
    hasResult = true;
    return refusalsOf(call, item.output);
  }

  return () => {
    const added = readLog(dir).subarray(offset);
    const wholeLines = added.subarray(0, added.lastIndexOf("\n") + 1);
    offset += wholeLines.length;
    const events = wholeLines
      .toString()
      .split("\n")
      .flatMap((line) => eventsOf(parseObject(line) ?? {}));
    return isKnownForm ? events : [{ kind: "unreadable", what: "session log" }];
  };
}
