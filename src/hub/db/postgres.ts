import pg from "pg";
import { fromJson } from "../../core/exact-json.js";
import type { Log } from "../log.js";
import { BIGINT_TYPE, JSON_TYPE, type SqlConnection, type SqlDriver } from "./driver.js";
import { offersNoTls, readConnectionWays, wantsOtherWay } from "./postgres-tls.js";

/** A process that vanishes must not keep its locks. Not set for the session, which a pooler shares. */
const BEGIN = "begin; set local idle_in_transaction_session_timeout = '60s'";
/** The codes with which the server ends a session. Its `severity` is translated. */
const SESSION_ENDED = /^(?:08|57P|25P0[34])/;

/**
 * Keep-alive notices a dead peer only while all that was sent has arrived, and never behind a proxy.
 * `query_timeout` in the address beats this.
 */
const QUERY_TIMEOUT_MS = 120_000;
/** node-postgres gives that error no code. */
const TIMED_OUT = "Query read timeout";
const MAX_CONNECTIONS = 10;

/** A pool has one way to connect, so there is one for each. A new connection tries them in order. */
async function borrow(pools: pg.Pool[]): Promise<pg.PoolClient> {
  const open = pools.find((pool) => pool.idleCount > pool.waitingCount || pool.totalCount >= MAX_CONNECTIONS);
  // Connections that are still being made count too, and may yet be turned down.
  const order = open ? [open, ...pools.filter((pool) => pool !== open)] : pools;
  let refusal: Error | undefined;
  for (const pool of order) {
    try {
      return await pool.connect();
    } catch (caught) {
      const error = caught as pg.DatabaseError;
      if (!wantsOtherWay(error)) throw error;
      // Of two refusals, the one from `pg_hba.conf` says more.
      if (!refusal || offersNoTls(refusal)) refusal = error;
    }
  }
  throw refusal;
}

export function openPostgres(url: string, log: Log): SqlDriver {
  const types = new pg.TypeOverrides();
  types.setTypeParser(BIGINT_TYPE, Number);
  types.setTypeParser(JSON_TYPE, (text) => fromJson(text));
  const pools = readConnectionWays(url, process.env).map((way) =>
    new pg.Pool({
      ...way,
      types,
      application_name: "mcp-verdict",
      max: MAX_CONNECTIONS,
      connectionTimeoutMillis: 10_000,
      query_timeout: QUERY_TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
    })
      // Unheard, either event would end the process. The pool replaces the connection, and a query on it rejects.
      .on("error", () => {})
      .on("connect", (client) => client.on("error", ({ message }) => log.warn("database.lost", { message }))),
  );
  return {
    kind: "server",
    async connect(): Promise<SqlConnection> {
      const client = await borrow(pools);
      let ended = false;
      const fail = (error: pg.DatabaseError): never => {
        // The server says so before it closes the socket, and until then the pool would lend it again.
        ended ||= SESSION_ENDED.test(error.code ?? "");
        if (error.message === TIMED_OUT) {
          log.warn("database.lost", { message: "A query got no answer in time." });
          // The query still occupies the connection, so a rollback or the next borrower would wait behind it.
          void client.end();
          ended = true;
        }
        throw error;
      };
      const send = (text: string, values?: unknown[]): Promise<pg.QueryResult> =>
        client.query(text === "begin" ? BEGIN : text, values).catch(fail);
      return {
        release: () => client.release(ended),
        async query(text, values) {
          // Two statements give a list of results.
          const { rows = [], rowCount } = await send(text, values);
          return { rows, count: rowCount ?? 0 };
        },
        async script(text) {
          const results = [await send(text)].flat();
          return { rows: results.findLast(({ rows }) => rows.length > 0)?.rows ?? [], count: 0 };
        },
      };
    },
    close: async () => void (await Promise.all(pools.map((pool) => pool.end()))),
  };
}
