// An export is gzipped lines of JSON: a header, the rows of the header's tables in its order, and `LAST_LINE`.
// A row is an array of its cells in PostgreSQL's text form, so nothing on the way reads a number or a `json` column.
import * as z from "zod";
import { sum } from "../../core/lists.js";

export const EXPORT_FORMAT = "mcp-verdict-hub-export";
export const EXPORT_VERSION = 1;
export const LAST_LINE = '{"end":true}';

export const exportHeader = z.object({
  format: z.literal(EXPORT_FORMAT),
  version: z.literal(EXPORT_VERSION),
  /** The version of mcp-verdict that wrote the file. */
  release: z.string(),
  createdAt: z.number(),
  /** The `check` of the hub's vault. Null if the hub has no encryption key yet. */
  keyCheck: z.string().nullable(),
  migrations: z.array(z.object({ name: z.string(), release: z.string() })),
  tables: z.array(z.object({ name: z.string(), columns: z.array(z.string()), rows: z.int().min(0) })),
  /** The last value of each sequence that has given one. */
  sequences: z.record(z.string(), z.string().regex(/^-?\d+$/)),
});
export type ExportHeader = z.infer<typeof exportHeader>;

export type ExportedRow = (string | null)[];

/** Lines travel in batches, because waiting for each would take longer than the work on it. */
export type LineBatches = AsyncGenerator<string[]>;

export interface TransferWatch {
  signal?: AbortSignal | undefined;
  onProgress?: ((rows: number, total: number) => void) | undefined;
}

export function rowsIn({ tables }: ExportHeader): number {
  return sum(tables.map(({ rows }) => rows));
}

/** The whole lines of each chunk. A last line without its line break is dropped. */
export async function* splitLines(chunks: AsyncIterable<Buffer>): LineBatches {
  let unended: Buffer[] = [];
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf("\n");
    if (end < 0) {
      unended.push(chunk);
      continue;
    }
    const text = Buffer.concat([...unended, chunk.subarray(0, end)]).toString();
    unended = [chunk.subarray(end + 1)];
    yield text.split("\n");
  }
}

export async function* joinLines(batches: AsyncIterable<string[]>): AsyncGenerator<string> {
  for await (const lines of batches) yield `${lines.join("\n")}\n`;
}
