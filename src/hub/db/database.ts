import {
  CamelCasePlugin,
  Kysely,
  PostgresDialect,
  type PostgresPoolClient,
  type RawBuilder,
  sql,
} from "kysely";
import type { Log } from "../log.js";
import type { SqlConnection, SqlDriver } from "./driver.js";
import type { Tables } from "./tables.js";
import { fromStored, toStored } from "./text.js";

/** The database or a transaction. Inside a transaction use only it: the embedded database has one session. */
export type Db = Kysely<Tables>;

/** The database's clock in epoch milliseconds. Machines disagree, so expiry is judged by this one. */
export const NOW = sql<number>`now_ms()`;

export function after(ms: number): typeof NOW {
  return sql<number>`now_ms() + ${Math.round(ms)}::bigint`;
}

/** A statement takes at most 32,767 parameters on the embedded database. */
export const ROWS_PER_STATEMENT = 1000;

/** The rows, as many at a time as one statement takes. */
export function* batchesOf<Row>(rows: readonly Row[]): Generator<Row[]> {
  for (let at = 0; at < rows.length; at += ROWS_PER_STATEMENT) yield rows.slice(at, at + ROWS_PER_STATEMENT);
}

/**
 * Rows to select from, with these columns and SQL types. Each column is one parameter: with one for each cell,
 * writing and planning the statement takes longer than running it.
 */
export function unnested<Row>(
  rows: readonly Row[],
  types: { [Column in keyof Row]?: "text" | "int" | "float8" | "json" },
): RawBuilder<unknown> {
  const columns = Object.entries(types) as [keyof Row & string, string][];
  // As text, since the drivers would encode each item of a `json[]` again.
  const lists = columns.map(([name]) => sql`${rows.map((row) => row[name]?.toString() ?? null)}::text[]`);
  const cells = columns.map(([name, type]) => sql`${sql.ref(name)}::${sql.raw(type)}`);
  const names = columns.map(([name]) => sql.ref(name));
  return sql`(select ${sql.join(cells)} from unnest(${sql.join(lists)}) given (${sql.join(names)}))`;
}

export interface DatabasePlace {
  dataDir: string;
  databaseUrl?: string | undefined;
}

export async function openDriver({ dataDir, databaseUrl }: DatabasePlace, log: Log): Promise<SqlDriver> {
  if (databaseUrl) return (await import("./postgres.js")).openPostgres(databaseUrl, log);
  return (await import("./embedded.js")).openEmbedded(dataDir, log);
}

function asClient(connection: SqlConnection): PostgresPoolClient {
  const query = async (text: string, values: unknown[]): Promise<object> => {
    const { rows, count } = await connection.query(text, values.map(toStored));
    for (const row of rows) {
      for (const [column, cell] of Object.entries(row)) {
        if (typeof cell === "string") row[column] = fromStored(cell);
      }
    }
    // Kysely reads the count only for a command that changes rows, and does not mind which.
    return { rows, rowCount: count, command: "UPDATE" };
  };
  return { query, release: connection.release } as PostgresPoolClient;
}

export function queryBuilder(driver: SqlDriver): Db {
  const pool = { connect: () => driver.connect().then(asClient), end: driver.close };
  return new Kysely<Tables>({
    dialect: new PostgresDialect({ pool }),
    plugins: [new CamelCasePlugin({ maintainNestedObjectKeys: true })],
  });
}
