// Reads JSON-RPC messages from the text of any transport, and says why a reply cannot be used.
import { fromJson } from "../../core/exact-json.js";
import { isObject, type JsonObject, jsonIn } from "../../core/json.js";
import { type LinkEvents, Lost, type ServerLog } from "../link.js";

const ID_FIRST = /^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(\d+)/;
const ID_LAST = /"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$/;
const REPLY_START = /^\s*\{\s*(?:"(?:jsonrpc|id)"\s*:[^,]{1,40},\s*){0,2}"(?:result|error)"\s*:\s*\{/;
const NOT_A_NUMBER = /[:,[] ?(NaN|-?Infinity)[,\]}]/;
const EDGE_CHARS = 256;

/** None if the text is not JSON-RPC. */
export function messagesIn(text: string): JsonObject[] {
  return [jsonIn(text)].flat().filter((item): item is JsonObject => isObject(item) && item.jsonrpc === "2.0");
}

/** The id of a message that cannot be parsed, from its two ends. */
export function idAtEdges(head: string, tail: string): number | undefined {
  const id = (ID_FIRST.exec(head) ?? ID_LAST.exec(tail))?.[1];
  return id === undefined ? undefined : Number(id);
}

/** Why a text that was meant as a reply holds no message. */
export function unreadableReply(text: string, log: ServerLog): Lost {
  const loss = (fault: string, fix: string): Lost =>
    new Lost("connection", `sent a reply that ${fault}`, { fix });
  if (text.trim() === "") return loss("is empty", "Check the server's log.");
  try {
    fromJson(text);
    return loss(`is not JSON-RPC 2.0 (${log.quote(text)})`, 'Each message needs "jsonrpc": "2.0".');
  } catch {
    const [, number] = NOT_A_NUMBER.exec(text) ?? [];
    return number
      ? loss(`is not valid JSON: it holds a bare ${number}`, "Have it send null or a string in its place.")
      : loss(`is not valid JSON (${log.quote(text)})`, "Check how the server writes its messages.");
  }
}

/** A reply that does not say which request it answers. */
function withoutId({ error }: JsonObject, log: ServerLog): Lost {
  const { code, message }: JsonObject = isObject(error) ? error : { message: error };
  const words = typeof message === "string" ? `: "${log.quote(message)}"` : "";
  const what = error ? `an error${typeof code === "number" ? ` (${code})` : ""}` : "a result";
  const fix = "Check the server's log. A reply must repeat the id of its request.";
  return new Lost("connection", `sent ${what} without the request's id${words}`, { fix });
}

function blame(loss: Lost, id: unknown, events: LinkEvents, log: ServerLog): void {
  if (id !== undefined) events.failed(loss, id);
  else if (events.stray?.(loss) === false) log.once("stray", `${loss.message}.`);
}

/**
 * Hands on a message. `own` is the request that a reply in this place must be meant for, as in the response to a
 * POST. Returns whether the message was a reply.
 */
export function deliverMessage(
  message: JsonObject,
  events: LinkEvents,
  log: ServerLog,
  own?: unknown,
): boolean {
  events.message(message);
  if ("method" in message) return false;
  if (message.id === undefined || message.id === null) blame(withoutId(message, log), own, events, log);
  return true;
}

/** Fails the request that an unreadable text answers, and returns why. Other text, such as a log line, fails none. */
export function rejectUnreadable(
  text: string,
  events: LinkEvents,
  log: ServerLog,
  own?: unknown,
): Lost | undefined {
  const [head, tail] = [text.slice(0, EDGE_CHARS), text.slice(-EDGE_CHARS)];
  if (!REPLY_START.test(head)) return undefined;
  const id = own ?? idAtEdges(head, tail);
  if (id === undefined && !`${head}${tail}`.includes('"jsonrpc"')) return undefined;
  const loss = unreadableReply(text, log);
  blame(loss, id, events, log);
  return loss;
}
