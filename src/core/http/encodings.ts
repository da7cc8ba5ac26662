import type { IncomingMessage } from "node:http";
import { pipeline, type Readable, Transform } from "node:stream";

/** Others are read too, but not asked for: a compressor in a server's way is apt to hold back an event stream. */
export const ACCEPT_ENCODING = "gzip";

const KNOWN = ["gzip", "x-gzip", "deflate", "br"];
/** Of one reply. Each decoder costs memory, and no server stacks more. */
const MAX_ENCODINGS = 3;
const ZLIB_HEADER = Buffer.from([0x78, 0x9c]);

/** The reader of the last stream gets any error. */
function through(source: Readable, decoder: Transform): Readable {
  return pipeline(source, decoder, () => {});
}

/** Some servers leave out the zlib header that `deflate` calls for. It is put back, to be read like the rest. */
function withZlibHeader(): Transform {
  let first = true;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      if (first && ((chunk[0] ?? 0) & 0x0f) !== 8) this.push(ZLIB_HEADER);
      first = false;
      done(null, chunk);
    },
  });
}

async function decode(source: Readable, encoding: string): Promise<Readable> {
  const { constants, createBrotliDecompress, createUnzip } = await import("node:zlib");
  // The flush lets through an empty body, and one without its checksum.
  if (encoding === "br")
    return through(source, createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH }));
  const packed = encoding === "deflate" ? through(source, withZlibHeader()) : source;
  return through(packed, createUnzip({ finishFlush: constants.Z_SYNC_FLUSH }));
}

/** A reply's body without its content encodings. One that is not known is left as it is, as `fetch` leaves it. */
export async function decoded(reply: IncomingMessage): Promise<Readable> {
  const named = reply.headers["content-encoding"]?.toLowerCase().match(/[^,\s]+/g) ?? [];
  const encodings = named.filter((encoding) => encoding !== "identity");
  if (encodings.length > MAX_ENCODINGS || !encodings.every((encoding) => KNOWN.includes(encoding)))
    return reply;
  let body: Readable = reply;
  for (const encoding of encodings.reverse()) body = await decode(body, encoding);
  return body;
}
