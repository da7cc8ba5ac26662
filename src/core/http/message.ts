import type { IncomingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";

export interface Outgoing {
  method: string;
  /** Sent as they are spelt. Of two names that differ in case alone the later counts, and `undefined` leaves one out. */
  headers?: Readonly<Record<string, string | undefined>>;
  /** A text, or bytes in pieces that are sent without being copied. */
  body?: string | readonly Buffer[];
  /** Also ends a reply that has begun. */
  signal?: AbortSignal;
  /** It does no harm if the request arrives twice. By default only a GET or HEAD is. */
  repeatable?: boolean;
  /**
   * Which redirects are followed. `sameRequest` (the default) takes a 307 or 308 within the origin. `sameOrigin`
   * adds the other kinds for a GET, and `any` also lets a GET leave the origin, without its credentials.
   */
  redirects?: "none" | "sameRequest" | "sameOrigin" | "any";
  /** The Host header is wrong on purpose, so the certificate is not held against it. */
  falseHost?: boolean;
  /** Called when the whole request has gone out. */
  onSent?(): void;
}

export interface Incoming {
  /** Where the reply came from, after any redirects. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  /** Decoded. Until it is read to its end or discarded, it holds its connection. */
  body: Readable;
}

export function isOk({ status }: Pick<Incoming, "status">): boolean {
  return status >= 200 && status < 300;
}

export function isRepeatable({ method, repeatable }: Outgoing): boolean {
  return repeatable ?? (method === "GET" || method === "HEAD");
}

function hasArrived(body: Readable): boolean {
  return "complete" in body && body.complete === true;
}

/** The whole body, or `undefined` as soon as it passes `limit` bytes. */
export async function readBody({ body }: Pick<Incoming, "body">, limit: number): Promise<Buffer | undefined> {
  // Most replies come in one piece with their headers, and need no iterator.
  if (hasArrived(body) && body.readableLength <= limit) {
    const whole: Buffer = body.read() ?? Buffer.alloc(0);
    body.resume();
    return whole;
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Drops a body that may never end. The connection is kept if all of it has come already. */
export function discard({ body }: Pick<Incoming, "body">): void {
  if (hasArrived(body)) body.resume();
  else body.destroy();
}
