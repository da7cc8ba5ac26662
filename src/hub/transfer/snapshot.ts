import { randomBytes } from "node:crypto";
import { usageError } from "../../core/errors.js";
import { toJson } from "../../core/exact-json.js";
import { VERSION } from "../../core/version.js";
import type { SqlDriver } from "../db/driver.js";
import { readMigrations } from "../db/migrate.js";
import { type CatalogTable, quotedName, readHubTables, readSequences, type SqlSession } from "./catalog.js";
import { EXPORT_FORMAT, EXPORT_VERSION, type ExportHeader, LAST_LINE, type LineBatches } from "./format.js";

/** Of rows as they are stored, which for text is compressed. A larger row is fetched with at most this much more. */
const FETCH_BYTES = 256 * 1024;
/** What a row costs besides its cells. */
const ROW_BYTES = 200;

/** No limit of the server's ends a long export, floats keep every digit, and two scans of a table agree in order. */
const BEGIN = `begin isolation level repeatable read, read only;
  set local statement_timeout = 0; set local idle_in_transaction_session_timeout = 0;
  set local extra_float_digits = 3; set local datestyle = iso; set local intervalstyle = postgres;
  set local synchronize_seqscans = off; set local max_parallel_workers_per_gather = 0`;

interface Cursor {
  name: string;
  /** How many rows each fetch takes. */
  fetches: number[];
}

/** Rows range from bytes to many megabytes, so no one number of them is both quick and safe. */
async function planFetches({ script }: SqlSession, { name, columns }: CatalogTable): Promise<number[]> {
  const sizes = columns.map((column) => `coalesce(pg_column_size(${quotedName(column.name)}), 0)`);
  const { rows } = await script(`select count(*)::int as count from (
      select sum(${ROW_BYTES} + ${sizes.join(" + ")}) over (rows unbounded preceding) / ${FETCH_BYTES} as batch
      from ${quotedName(name)}) sized
    group by batch order by batch`);
  return rows.map(({ count }) => Number(count));
}

async function readKeyCheck({ script }: SqlSession): Promise<string | null> {
  const [known] = (await script("select value from settings where name = 'secretKeyCheck'")).rows;
  return known ? String(known.value) : null;
}

/** Begins a transaction, and in it a cursor for each table. `hold` lets the cursors outlive it. */
async function openCursors(session: SqlSession, hold: boolean): Promise<[ExportHeader, Cursor[]]> {
  await session.script(BEGIN);
  const tables = await readHubTables(session);
  if (tables.length === 0)
    throw usageError("No hub has started on this database.", "Give the --data or DATABASE_URL of `serve`.");
  const migrations = await readMigrations(session);
  const sequences = await readSequences(session);
  const header: ExportHeader = {
    ...{ format: EXPORT_FORMAT, version: EXPORT_VERSION, release: VERSION, createdAt: Date.now() },
    keyCheck: await readKeyCheck(session),
    migrations,
    tables: [],
    sequences: Object.fromEntries(sequences.flatMap(({ name, value }) => (value ? [[name, value]] : []))),
  };
  const prefix = `export_${randomBytes(6).toString("hex")}`;
  const cursors: Cursor[] = [];
  for (const table of tables) {
    const cursor = { name: `${prefix}_${cursors.length}`, fetches: await planFetches(session, table) };
    const columns = table.columns.map(({ name }) => name);
    const cells = columns.map((name, at) => `${quotedName(name)}::text as c${at}`);
    await session.script(`declare ${cursor.name} no scroll cursor ${hold ? "with" : "without"} hold
      for select ${cells.join(", ")} from ${quotedName(table.name)}`);
    cursors.push(cursor);
    header.tables.push({ name: table.name, columns, rows: cursor.fetches.reduce((a, b) => a + b, 0) });
  }
  return [header, cursors];
}

async function* fetchLines({ script }: SqlSession, header: ExportHeader, cursors: Cursor[]): LineBatches {
  yield [toJson(header)];
  for (const { name, fetches } of cursors) {
    for (const count of fetches)
      yield (await script(`fetch ${count} from ${name}`)).rows.map((row) => toJson(Object.values(row)));
  }
  yield [LAST_LINE];
}

/** The lines of an export of this moment. The session is in one transaction until the last has been read. */
export async function* readSnapshot(session: SqlSession): LineBatches {
  try {
    yield* fetchLines(session, ...(await openCursors(session, false)));
  } finally {
    await session.script("rollback").catch(() => {});
  }
}

/**
 * The same for a running hub, whose embedded database has a single session. The commit copies the cursors' rows
 * into temporary files, and from then on each fetch takes its turn among the hub's queries.
 */
export async function* readHeldSnapshot(driver: SqlDriver): LineBatches {
  const connection = await driver.connect();
  let opened: [ExportHeader, Cursor[]];
  try {
    opened = await openCursors(connection, true);
    await connection.script("commit");
  } catch (error) {
    await connection.script("rollback").catch(() => {});
    throw error;
  } finally {
    connection.release();
  }
  const inTurn: SqlSession = {
    script: (text) => driver.connect().then(({ script, release }) => script(text).finally(release)),
  };
  try {
    yield* fetchLines(inTurn, ...opened);
  } finally {
    await inTurn.script(opened[1].map(({ name }) => `close ${name}`).join("; "));
  }
}
