import { usageError } from "../../core/errors.js";
import { toJson } from "../../core/exact-json.js";
import { sum } from "../../core/lists.js";
import { VERSION } from "../../core/version.js";
import type { Rows } from "../db/driver.js";
import { readMigrations } from "../db/migrate.js";
import {
  type CatalogTable,
  quotedName,
  readHubTables,
  readSequenceNames,
  type SqlSession,
} from "./catalog.js";
import { EXPORT_FORMAT, EXPORT_VERSION, type ExportHeader, LAST_LINE, type LineBatches } from "./format.js";

/** Of rows as they are stored, which for text is compressed. A larger row is fetched with at most this much more. */
const FETCH_BYTES = 256 * 1024;
/** What a row costs besides its cells. */
const ROW_BYTES = 200;

/**
 * Tables whose rows stay behind. A restore must not revive a sign-in that has ended since, which nobody could see or
 * revoke, and a form's receipt may hold a new key or password.
 */
const LEFT_OUT = ["tokens", "form_receipts"];

/** No limit of the server's ends a long export, floats keep every digit, and two scans of a table agree in order. */
const BEGIN = `begin isolation level repeatable read, read only;
  set local statement_timeout = 0; set local idle_in_transaction_session_timeout = 0;
  set local extra_float_digits = 3; set local datestyle = iso; set local intervalstyle = postgres;
  set local synchronize_seqscans = off; set local max_parallel_workers_per_gather = 0`;

export interface PlannedTable extends CatalogTable {
  /** How many rows each fetch takes. */
  fetches: number[];
  storedBytes: number;
}

export interface SnapshotPlan {
  header: ExportHeader;
  tables: PlannedTable[];
}

/** Rows range from bytes to many megabytes, so no one number of them is both quick and safe. */
async function planFetches({ script }: SqlSession, table: CatalogTable): Promise<PlannedTable> {
  if (LEFT_OUT.includes(table.name)) return { ...table, fetches: [], storedBytes: 0 };
  const sizes = table.columns.map(({ name }) => `coalesce(pg_column_size(${quotedName(name)}), 0)`);
  const { rows } = await script(`select count(*)::int as count, max(so_far)::float8 as bytes from (
      select sum(${ROW_BYTES} + ${sizes.join(" + ")}) over (rows unbounded preceding) as so_far
      from ${quotedName(table.name)}) sized
    group by so_far / ${FETCH_BYTES} order by bytes`);
  return {
    ...table,
    fetches: rows.map(({ count }) => Number(count)),
    storedBytes: Number(rows.at(-1)?.bytes ?? 0),
  };
}

async function readKeyCheck({ script }: SqlSession): Promise<string | null> {
  const [known] = (await script("select value from settings where name = 'secretKeyCheck'")).rows;
  return known ? String(known.value) : null;
}

/** Not from `pg_sequences`, which shows one that the user may not read as one that has given no value. */
async function readSequences(session: SqlSession): Promise<ExportHeader["sequences"]> {
  const values: ExportHeader["sequences"] = {};
  for (const name of await readSequenceNames(session)) {
    const { rows } = await session.script(`select last_value::text from ${quotedName(name)} where is_called`);
    if (rows[0]) values[name] = String(rows[0].last_value);
  }
  return values;
}

/** Begins the transaction whose moment is exported. */
export async function beginSnapshot(session: SqlSession): Promise<SnapshotPlan> {
  await session.script(BEGIN);
  const tables: PlannedTable[] = [];
  for (const table of await readHubTables(session)) tables.push(await planFetches(session, table));
  if (tables.length === 0)
    throw usageError("No hub has started on this database.", "Give the --data or DATABASE_URL of `serve`.");
  const header: ExportHeader = {
    ...{ format: EXPORT_FORMAT, version: EXPORT_VERSION, release: VERSION, createdAt: Date.now() },
    migrations: await readMigrations(session),
    keyCheck: await readKeyCheck(session),
    tables: tables.map(({ name, columns, fetches }) => ({
      name,
      columns: columns.map((column) => column.name),
      rows: sum(fetches),
    })),
    sequences: await readSequences(session),
  };
  return { header, tables };
}

export function selectAsText({ columns }: CatalogTable): string {
  return `select ${columns.map(({ name }, at) => `${quotedName(name)}::text as c${at}`).join(", ")}`;
}

/** The export's lines. `nextRows` gives a table's next rows as `selectAsText` has them. */
export async function* snapshotLines(
  { header, tables }: SnapshotPlan,
  nextRows: (table: PlannedTable, count: number) => Promise<Rows>,
): LineBatches {
  yield [toJson(header)];
  for (const table of tables) {
    for (const count of table.fetches)
      yield (await nextRows(table, count)).rows.map((row) => toJson(Object.values(row)));
  }
  yield [LAST_LINE];
}

/** The lines of an export of this moment. The session is in one transaction until the last has been read. */
export async function* readSnapshot(session: SqlSession): LineBatches {
  const { script } = session;
  try {
    const plan = await beginSnapshot(session);
    for (const table of plan.tables) {
      const name = quotedName(table.name);
      await script(`declare ${name} no scroll cursor for ${selectAsText(table)} from ${name}`);
    }
    yield* snapshotLines(plan, ({ name }, count) => script(`fetch ${count} from ${quotedName(name)}`));
  } finally {
    await script("rollback").catch(() => {});
  }
}
