import { type messages, type PGlite, parse, protocol } from "@electric-sql/pglite";
import type { Rows } from "./driver.js";

const { serialize } = protocol;

/**
 * PostgreSQL plans this many uses of a prepared statement for their own values, and may then keep one plan for all.
 * Nothing would tell it that a table has outgrown that plan, since PGlite has no autovacuum.
 */
const USES = 5;
const MAX_KEPT = 200;
/** A longer statement lists rows or values, so it seldom comes again and takes much memory. */
const MAX_KEPT_LENGTH = 4000;

interface Prepared {
  name: string;
  parameterTypes: number[];
  description: messages.BackendMessage[];
  usesLeft: number;
}

/**
 * Runs statements on PGlite. Its own `query` parses each anew and calls PostgreSQL six times for it, which takes
 * longer than most of them run. This keeps them prepared, and calls once.
 */
export class Statements {
  readonly #kept = new Map<string, Prepared>();

  constructor(private readonly pglite: PGlite) {}

  query(text: string, values: unknown[]): Promise<Rows> {
    return this.pglite.runExclusive(async () => {
      const kept = this.#kept.get(text);
      const prepared = kept?.usesLeft ? kept : await this.#prepare(text);
      prepared.usesLeft--;
      return this.#execute(prepared, values);
    });
  }

  async script(text: string): Promise<Rows> {
    // It may change the columns that a statement returns. A query under way has taken a name, so this waits for it.
    const forget = (): Promise<void> => this.pglite.runExclusive(async () => this.#kept.clear());
    const results = await this.pglite.exec(text).finally(forget);
    return { rows: results.findLast(({ rows }) => rows.length > 0)?.rows ?? [], count: 0 };
  }

  /** Names are used again, so PostgreSQL never holds more than `MAX_KEPT`. The empty one lasts until the next. */
  #nameFor(text: string): string {
    if (text.length > MAX_KEPT_LENGTH) return "";
    if (this.#kept.size >= MAX_KEPT) this.#kept.clear();
    return this.#kept.get(text)?.name ?? `kept_${this.#kept.size}`;
  }

  async #prepare(text: string): Promise<Prepared> {
    const name = this.#nameFor(text);
    const description = await this.#send(
      serialize.close({ type: "S", name }),
      serialize.parse({ name, text }),
      serialize.describe({ type: "S", name }),
    );
    const parameterTypes = parse.parseDescribeStatementResults(description);
    const prepared = { name, parameterTypes, description, usesLeft: USES };
    if (name) this.#kept.set(text, prepared);
    return prepared;
  }

  async #execute({ name, parameterTypes, description }: Prepared, given: unknown[]): Promise<Rows> {
    const { serializers, parsers } = this.pglite;
    const values = given.map((value, at) =>
      value === null || value === undefined ? null : (serializers[parameterTypes[at] ?? ""] ?? String)(value),
    );
    const replies = await this.#send(serialize.bind({ statement: name, values }), serialize.execute());
    const [result] = parse.parseResults([...description, ...replies], parsers);
    return { rows: result?.rows ?? [], count: result?.affectedRows ?? 0 };
  }

  async #send(...requests: Uint8Array[]): Promise<messages.BackendMessage[]> {
    if (!this.pglite.ready) throw new Error("The database is closed.");
    return this.pglite.execProtocolStream(Buffer.concat([...requests, serialize.sync()]), {
      syncToFs: false,
    });
  }
}
