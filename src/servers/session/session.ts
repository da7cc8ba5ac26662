import { ProtocolError, SdkError, SdkErrorCode } from "@modelcontextprotocol/client";
import { messageOf } from "../../core/errors.js";
import { settlesWithin, unlessAborted } from "../../core/waiting.js";
import { type Link, Lost, type ServerLog } from "../link.js";
import { Channel, closedByUs } from "./channel.js";
import { LenientClient } from "./client.js";
import { type Negotiation, shakeHands } from "./handshake.js";
import type { Identity } from "./identity.js";
import type { Questions } from "./questions.js";

export interface SessionSettings {
  identity: Identity;
  questions: Questions;
  negotiation: Negotiation;
  setupTimeoutMs: number;
  log: ServerLog;
}

export function isTimeout(error: unknown): boolean {
  return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
}

/** One process or HTTP session, from its handshake to its end. */
export class Session {
  readonly channel: Channel;
  readonly client: LenientClient;
  /** A request was given up on, so the server may be stuck in it. */
  suspect = false;
  /** Requests in flight. */
  busy = 0;
  generation = 0;
  readonly #settings: SessionSettings;

  constructor(link: Link, settings: SessionSettings) {
    this.#settings = settings;
    this.channel = new Channel(link, settings.log.tap, settings.log.scratch);
    this.client = new LenientClient(settings.identity, settings.questions);
  }

  async start(signal: AbortSignal): Promise<this> {
    const { identity, negotiation, setupTimeoutMs } = this.#settings;
    const greeting = this.channel
      .open()
      .then(() => shakeHands(this.client, this.channel, identity, negotiation, setupTimeoutMs));
    const started = unlessAborted(greeting, signal);
    try {
      if (!(await settlesWithin(started, setupTimeoutMs))) throw this.#silence(setupTimeoutMs);
      await started;
      return this;
    } catch (error) {
      const loss = this.explain(error, "failed the handshake");
      await this.close(true);
      throw loss;
    }
  }

  /** Any failure of a setup request as a loss. */
  explain(error: unknown, failure: string): Lost {
    if (error instanceof Lost) return error;
    if (isTimeout(error)) return this.#silence(this.#settings.setupTimeoutMs);
    const code = error instanceof ProtocolError ? ` (${error.code})` : "";
    const reason = this.#settings.log.quote(messageOf(error)).replace(/\.$/, "");
    const fix =
      "Check the server's log, and that it speaks a protocol version of this client or the emulated host.";
    return new Lost("connection", `${failure}: ${reason}${code}`, {
      fix,
      stderr: this.channel.link.stderr?.(),
    });
  }

  #silence(timeoutMs: number): Lost {
    const stderr = this.channel.link.stderr?.();
    return new Lost("timeout", `did not answer within ${timeoutMs} ms`, { stderr });
  }

  /** Whether any reply comes at all. It asks for the tool list, because some servers ignore `ping`. */
  answers(timeout: number): Promise<boolean> {
    return this.client.ask("tools/list", undefined, { timeout }).then(
      () => true,
      (error) => !isTimeout(error),
    );
  }

  close(unresponsive = this.suspect): Promise<void> {
    this.channel.onEnded = undefined;
    this.channel.end(closedByUs());
    return this.channel.link.close(unresponsive);
  }
}
