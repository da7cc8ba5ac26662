// Codex's session log, which tells what its output does not: its model, where a reply ends, and calls that failed within it.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type JsonObject, objectAt, parseObject } from "../core/json.js";
import { attemptsOf } from "./codex-program.js";
import { type AgentEvent, textAt } from "./define.js";

const CALLS = ["function_call", "custom_tool_call"];

function readLog(dir: string): Buffer {
  const sessions = join(dir, "sessions");
  const names = existsSync(sessions) ? readdirSync(sessions, { recursive: true, encoding: "utf8" }) : [];
  const log = names.find((name) => name.endsWith(".jsonl"));
  return log ? readFileSync(join(sessions, log)) : Buffer.alloc(0);
}

export function modelInCodexLog(dir: string): string | undefined {
  return /"type":"turn_context".*?"model":"([^"]+)"/.exec(readLog(dir).toString())?.[1];
}

/** A call that Codex turned down, for its name or because its arguments are no object. */
function refusalOf(call: JsonObject, printed: string): AgentEvent | undefined {
  const [namespace, written] = [textAt(call.namespace), textAt(call.arguments).trim() || "{}"];
  const args = parseObject(written);
  // What a server returned never begins with these words.
  if (!/^unsupported (?:custom tool )?call/.test(printed) && (args || !namespace.startsWith("mcp__")))
    return undefined;
  const name = [namespace, call.name].filter(Boolean).join("__");
  return {
    kind: "refused",
    name,
    arguments: args ?? {},
    ...(!args && { rawArguments: written }),
    message: printed,
  };
}

/** Each use gives the events of the lines that were added since the last. */
export function codexLogReader(dir: string, isOffered: (name: string) => boolean): () => AgentEvent[] {
  const calls = new Map<unknown, JsonObject>();
  let program = "";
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
    const printed = [item.output]
      .flat()
      .map((part) => textAt(part) || textAt(objectAt(part).text))
      .join("\n");
    const refusal = refusalOf(call, printed);
    if (refusal) return [refusal];
    // The rest of a slow program's output is the result of a later call to `wait`.
    if (call.name === "exec") program = textAt(call.input);
    else if (call.name !== "wait") return [];
    return attemptsOf(program, printed, isOffered);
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
