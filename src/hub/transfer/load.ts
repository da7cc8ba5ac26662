import type { SqlConnection } from "../db/driver.js";
import { applyMigrations, MIGRATIONS } from "../db/migrate.js";
import {
  type CatalogTable,
  quotedName,
  readForeignKeys,
  readHubTables,
  readSequenceNames,
} from "./catalog.js";
import { type ExportedRow, rowsIn, type TransferWatch } from "./format.js";
import { damagedExport, type ExportFile } from "./read-file.js";

const CELLS_PER_STATEMENT = 5000;

function shapeOf(name: string, columns: string[]): string {
  return `${name} (${columns.join(", ")})`;
}

/** The database's tables in the file's order. All SQL is made from these, and none from the file's names. */
function tablesFor(
  { header, path }: ExportFile,
  tables: CatalogTable[],
): (CatalogTable & { rows: number })[] {
  const unmatched = new Map(
    tables.map((table) => [
      shapeOf(
        table.name,
        table.columns.map(({ name }) => name),
      ),
      table,
    ]),
  );
  const matched = header.tables.map(({ name, columns, rows }) => {
    const shape = shapeOf(name, columns);
    const table = unmatched.get(shape);
    if (!table) throw damagedExport(path, `has a table ${shape}, which its migrations do not make`);
    unmatched.delete(shape);
    return { ...table, rows };
  });
  for (const { name } of unmatched.values()) throw damagedExport(path, `lacks the table ${name}`);
  return matched;
}

function insertRows(
  { query }: SqlConnection,
  { name, columns }: CatalogTable,
  rows: ExportedRow[],
): Promise<unknown> {
  const names = columns.map((column) => quotedName(column.name));
  const places = rows.map((_, row) => columns.map((_, at) => `$${row * columns.length + at + 1}::text`));
  const cells = columns.map(({ type }, at) => `column${at + 1}::${type}`);
  return query(
    `insert into ${quotedName(name)} (${names.join(", ")}) overriding system value
    select ${cells.join(", ")} from (values (${places.join("), (")})) given`,
    rows.flat(),
  );
}

/** Fills a database without a hub, in the caller's transaction: the file's schema, its rows, then newer migrations. */
export async function loadExport(
  connection: SqlConnection,
  file: ExportFile,
  { signal, onProgress }: TransferWatch,
): Promise<void> {
  const { script, query } = connection;
  const { header } = file;
  const had = Object.entries(MIGRATIONS).filter(([name]) =>
    header.migrations.some((each) => each.name === name),
  );
  await applyMigrations(connection, Object.fromEntries(had));
  const tables = tablesFor(file, await readHubTables(connection));
  const names = tables.map(({ name }) => quotedName(name));

  // As pg_restore does: rows can come in any order, and one check of a whole table is quicker than one of each row.
  const foreignKeys = await readForeignKeys(connection);
  for (const { table, name } of foreignKeys)
    await script(`alter table ${quotedName(table)} drop constraint ${quotedName(name)}`);
  // The file has the rows that migrations and triggers wrote.
  await script(
    names.map((name) => `delete from ${name}; alter table ${name} disable trigger user`).join("; "),
  );

  const total = rowsIn(header);
  let done = 0;
  for (const table of tables) {
    const most = Math.ceil(CELLS_PER_STATEMENT / table.columns.length);
    for (const end = done + table.rows; done < end; ) {
      signal?.throwIfAborted();
      const rows = await file.readRows(Math.min(most, end - done), table.columns.length);
      await insertRows(connection, table, rows);
      done += rows.length;
      onProgress?.(done, total);
    }
  }
  await file.readEnd();

  for (const name of await readSequenceNames(connection)) {
    const value = header.sequences[name];
    if (value) await query("select setval($1::text::regclass, $2::text::bigint)", [quotedName(name), value]);
  }
  await script(names.map((name) => `alter table ${name} enable trigger user; analyze ${name}`).join("; "));
  for (const { table, name, definition } of foreignKeys)
    await script(`alter table ${quotedName(table)} add constraint ${quotedName(name)} ${definition}`);
  await applyMigrations(connection);
}
