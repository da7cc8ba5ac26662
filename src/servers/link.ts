import type { Audience } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { networkFix, networkReason } from "../core/network.js";
import type { Redactor } from "../core/redact.js";
import type { ServerIncident } from "../core/server.js";
import { cut } from "../core/text.js";
import type { CallOutcome } from "../core/transcript.js";
import type { ScratchFolder } from "./scratch/folder.js";

export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
export const METHOD_NOT_FOUND = -32601;

type LossCause = Extract<CallOutcome, { kind: "lost" }>["cause"];

interface LossDetails {
  /** The HTTP status, if there was one. */
  status?: number;
  /** The JSON-RPC error code, if the server itself answered with an error. */
  code?: number;
  /** No connection could be made or kept. */
  unreachable?: boolean;
  /** The server turned the request away unread, for this reason. */
  refused?: "session" | "credentials";
  fix?: string;
  /** Redacted. */
  stderr?: string;
}

/** No usable answer came. The message completes a sentence that starts with the server's name. */
export class Lost extends Error {
  constructor(
    readonly why: LossCause,
    message: string,
    readonly details: LossDetails = {},
  ) {
    super(message);
  }
}

export function unreachable(error: unknown, log: ServerLog): Lost {
  const reason = log.quote(networkReason(error));
  const message = `could not be reached, or dropped the connection (${reason})`;
  return new Lost("connection", message, { unreachable: true, fix: networkFix(reason) });
}

export function tooLarge(): Lost {
  return new Lost("tooLarge", `sent a message over the limit of ${MAX_MESSAGE_BYTES / 2 ** 20} MB`);
}

export interface LinkEvents {
  message(message: JsonObject): void;
  /** The request with this id will get no answer. Without an id, none of the open ones will. */
  failed(loss: Lost, id?: unknown): void;
  /** A reply came that names no request. Returns whether its request was found at once. */
  stray?(loss: Lost): boolean;
  /** The request spent this long waiting for a new token. */
  delayed(id: unknown, ms: number): void;
  /** The process or session is over. */
  ended(loss: Lost): void;
}

export interface SendOptions {
  headers?: Readonly<Record<string, string>>;
  requestSignal?: AbortSignal;
}

/** Carries JSON-RPC messages to and from one process or one HTTP session. */
export interface Link {
  readonly kind: "stdio" | "streamable-http" | "sse";
  open(events: LinkEvents): Promise<void>;
  send(message: JsonObject, options?: SendOptions): Promise<void>;
  setProtocolVersion?(version: string): void;
  /** The redacted end of what the process wrote to stderr. */
  stderr?(): string;
  /** Never rejects. `unresponsive` skips asking nicely. */
  close(unresponsive?: boolean): Promise<void>;
}

/** Where a server is to be found. */
export interface ServerEndpoint {
  readonly transport: "stdio" | "http";
  /** Set once the tools are known. A call of a tool that only reads may be sent again. */
  isReadOnly?: (toolName: string) => boolean;
  /** Hands a new link to `shakeHands`, which closes it on failure. May try a second kind of link. */
  dial<T>(shakeHands: (link: Link) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** Sees each JSON-RPC message, as it is: it has not been redacted. */
export type MessageTap = (direction: "send" | "receive", message: JsonObject) => void;

/** Words what happens to one server, free of secrets, and keeps its incidents. */
export class ServerLog {
  readonly incidents: ServerIncident[] = [];
  /** The first text on stdout that was not protocol, quoted. */
  noise?: string;
  /** The folder of its lane, whose real path nothing that it says may show. */
  scratch?: ScratchFolder;
  readonly #once = new Map<string, string>();

  constructor(
    readonly name: string,
    readonly redactor: Redactor,
    readonly tap?: MessageTap,
    readonly audience: Audience = "command",
  ) {}

  /** Observed text, short enough to stand inside a sentence. */
  quote(text: string): string {
    return cut(
      this.redactor
        .text(this.scratch?.shown(text) ?? text)
        .replace(/\s+/g, " ")
        .trim(),
      300,
    );
  }

  describe({ message, details: { fix, stderr } }: Lost): string {
    const advice = fix ? ` ${fix}` : "";
    const text = `Server "${this.name}" ${message}.${advice}${stderr ? ` Its stderr ended with:\n${stderr}` : ""}`;
    return this.scratch?.shown(text) ?? text;
  }

  record(kind: ServerIncident["kind"], loss: Lost): void {
    this.incidents.push({ kind, message: this.describe(loss) });
  }

  forget(kind: ServerIncident["kind"]): void {
    this.incidents.splice(0, Infinity, ...this.incidents.filter((incident) => incident.kind !== kind));
  }

  /** Records only the first incident on each topic. */
  once(topic: string, message: string, kind: ServerIncident["kind"] = "notice"): void {
    if (this.#once.has(topic)) return;
    const incident = { kind, message: `Server "${this.name}" ${message}` };
    this.#once.set(topic, incident.message);
    this.incidents.push(incident);
  }

  /** What was recorded on a topic. */
  said(topic: string): string | undefined {
    return this.#once.get(topic);
  }
}
