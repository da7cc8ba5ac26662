import type { IncomingHttpHeaders } from "node:http";
import { finished, type Readable } from "node:stream";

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

/** The whole body, or `undefined` as soon as it passes `limit` bytes. */
export function readBody({ body }: Pick<Incoming, "body">, limit: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve, reject) => {
    finished(body, (error) => (error ? reject(error) : resolve(Buffer.concat(chunks))));
    body.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= limit) return void chunks.push(chunk);
      resolve(undefined);
      body.destroy();
    });
  });
}

/** Drops a body that may never end. The connection is kept if all of it has come already. */
export function discard({ body }: Pick<Incoming, "body">): void {
  if ("complete" in body && body.complete) body.resume();
  else body.destroy();
}
