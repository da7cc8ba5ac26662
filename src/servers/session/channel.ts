import type { JSONRPCMessage, Transport, TransportSendOptions } from "@modelcontextprotocol/client";
import { unmask } from "../../core/exact-json.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { type Link, Lost, type MessageTap } from "../link.js";
import type { ScratchFolder } from "../scratch/folder.js";
import { requestForClient, responseForClient } from "./client-integers.js";
import { StrayMessages } from "./strays.js";

const INTERNAL_ERROR = -32603;

interface OpenRequest {
  request: JsonObject;
  answer(response: JsonObject): void;
  fail(error: unknown): void;
}

/** The client ignores a reply that bends the JSON-RPC shape, which would pass for a timeout. */
function straightened(id: unknown, { result, error }: JsonObject): JsonObject {
  if (error === undefined || error === null) {
    if (!isObject(result)) return straightened(id, { error: "The server's reply holds no result object." });
    const { _meta, ...rest } = result;
    return { jsonrpc: "2.0", id, result: isObject(_meta) ? result : rest };
  }
  const { code, message, data }: JsonObject = isObject(error) ? error : { message: error };
  const text = typeof message === "string" ? message : "The server sent an error without a message.";
  return {
    jsonrpc: "2.0",
    id,
    error: { code: Number.isInteger(code) ? code : INTERNAL_ERROR, message: text, data },
  };
}

/**
 * Stands between the protocol client and a link. A request that the link loses is rejected with `Lost`,
 * so it cannot be taken for an error that the server sent.
 */
export class Channel implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;
  onerror?: (error: Error) => void;
  /** Why the link is over, once it is. */
  ended?: Lost;
  onEnded?: (loss: Lost) => void;
  /** Counted here, as they arrive: the client calls its handlers later, and not for a malformed one. */
  toolListChanges = 0;
  readonly hasPerRequestStream: boolean;
  /** The time that a call, known by its arguments object, spent waiting for a token. */
  readonly delays = new WeakMap<object, number>();
  readonly #open = new Map<unknown, OpenRequest>();
  readonly #strays = new StrayMessages(
    this.#open,
    (message) => void this.link.send(message).catch(() => {}),
    (loss, id) => this.#fail(loss, id),
  );

  constructor(
    readonly link: Link,
    readonly tap?: MessageTap,
    private readonly scratch?: ScratchFolder,
  ) {
    this.hasPerRequestStream = link.kind === "streamable-http";
  }

  open(): Promise<void> {
    return this.link.open({
      message: (message) => this.#receive(this.scratch?.shown(message) ?? message),
      failed: (loss, id) => this.#fail(loss, id),
      stray: (loss) => this.#strays.add(loss),
      ended: (loss) => this.end(loss),
      delayed: (id, ms) => {
        const params = this.#open.get(id)?.request.params;
        if (isObject(params) && isObject(params.arguments)) this.delays.set(params.arguments, ms);
      },
    });
  }

  end(loss: Lost): void {
    if (this.ended) return;
    this.ended = loss;
    this.onEnded?.(loss);
    this.#fail(loss);
  }

  /** Sends a request past the client, and resolves with the whole response. */
  exchange(request: JsonObject, options?: TransportSendOptions): Promise<JsonObject> {
    return new Promise((resolve, fail) => {
      if (this.ended) throw this.ended;
      const { id, method } = request;
      const answer = (response: JsonObject): void => resolve(responseForClient(method, response));
      this.#open.set(id, { request, answer, fail });
      options?.requestSignal?.addEventListener("abort", () => this.#abandon(id));
      this.tap?.("send", request);
      this.link.send(this.scratch?.real(request) ?? request, options).catch((error) => this.#fail(error, id));
    });
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    // The answers to a server's questions were masked for the client.
    unmask("result" in message ? message.result : "params" in message && message.params?.inputResponses);
    if ("method" in message && "id" in message) {
      const response = await this.exchange(message, options);
      this.onmessage?.(response as JSONRPCMessage);
      return;
    }
    if ("method" in message && message.method === "notifications/cancelled") {
      this.#abandon(message.params?.requestId);
    }
    if (this.ended) throw this.ended;
    this.tap?.("send", message);
    if ("method" in message) this.#strays.notified();
    await this.link.send(this.scratch?.real(message) ?? message, options);
  }

  setProtocolVersion(version: string): void {
    this.link.setProtocolVersion?.(version);
  }

  /** The link is opened and closed by its session, so that it outlives a refused handshake. */
  async start(): Promise<void> {}

  async close(): Promise<void> {
    const { onclose } = this;
    this.onmessage = this.onclose = this.onerror = undefined;
    onclose?.();
  }

  #receive(message: JsonObject): void {
    this.tap?.("receive", message);
    if (typeof message.method === "string") {
      if (message.method === "notifications/tools/list_changed") this.toolListChanges++;
      try {
        this.onmessage?.(requestForClient(message) as JSONRPCMessage);
      } catch {
        // The client prints a malformed message to complain of it, which deep nesting makes fail.
      }
      return;
    }
    const id = typeof message.id === "string" && /^\d+$/.test(message.id) ? Number(message.id) : message.id;
    this.#open.get(id)?.answer(straightened(id, message));
    if (this.#open.delete(id)) this.#strays.answered(id);
  }

  #abandon(id: unknown): void {
    this.#open.delete(id);
    this.#strays.abandoned(id);
  }

  #fail(error: unknown, id?: unknown): void {
    for (const key of id === undefined ? [...this.#open.keys()] : [id]) {
      this.#open.get(key)?.fail(error);
      if (this.#open.delete(key)) this.#strays.answered(key);
    }
  }
}

export function closedByUs(): Lost {
  return new Lost("connection", "was disconnected before it answered");
}
