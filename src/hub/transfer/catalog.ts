import type { SqlConnection } from "../db/driver.js";
import { MIGRATIONS } from "../db/migrate.js";

/** Enough of a connection to read a hub. */
export type SqlSession = Pick<SqlConnection, "script">;

export interface CatalogTable {
  name: string;
  /** Without those that the database computes from others. */
  columns: { name: string; type: string }[];
}

/** On a server, the schema may also hold tables of other programs. Ours are those that a migration names. */
const NAMED = /\b(?:table|sequence|rename\s+to)\s+(?:if\s+not\s+exists\s+)?"?(\w+)/gi;
const OWN = new Set([
  "hub_migrations",
  ...Array.from(Object.values(MIGRATIONS).join("\n").matchAll(NAMED), ([, name]) => name),
]);

const IN_SCHEMA = "relnamespace = (select oid from pg_namespace where nspname = current_schema())";

export function quotedName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

async function select<Row>({ script }: SqlSession, text: string): Promise<Row[]> {
  return (await script(text)).rows as Row[];
}

/** Empty if no hub has started on the database. */
export async function readHubTables(session: SqlSession): Promise<CatalogTable[]> {
  const columns = await select<{ table: string; name: string; type: string }>(
    session,
    `select relname as table, attname as name, format_type(atttypid, atttypmod) as type
    from pg_class join pg_attribute on attrelid = pg_class.oid
    where ${IN_SCHEMA} and relkind = 'r' and attnum > 0 and not attisdropped and attgenerated = ''
    order by relname, attnum`,
  );
  const names = [...new Set(columns.map(({ table }) => table))].filter((name) => OWN.has(name));
  if (!names.includes("hub_migrations")) return [];
  return names.map((name) => ({ name, columns: columns.filter(({ table }) => table === name) }));
}

export async function readSequenceNames(session: SqlSession): Promise<string[]> {
  const all = await select<{ name: string; owner: string }>(
    session,
    `select sequencename as name, coalesce((
      select relname from pg_depend join pg_class on pg_class.oid = refobjid
      where objid = format('%I.%I', schemaname, sequencename)::regclass and classid = 'pg_class'::regclass
        and deptype in ('a', 'i')), sequencename) as owner
    from pg_sequences where schemaname = current_schema() order by 1`,
  );
  return all.filter(({ owner }) => OWN.has(owner)).map(({ name }) => name);
}

interface ForeignKey {
  table: string;
  name: string;
  definition: string;
}

export async function readForeignKeys(session: SqlSession): Promise<ForeignKey[]> {
  const all = await select<ForeignKey>(
    session,
    `select relname as table, conname as name, pg_get_constraintdef(pg_constraint.oid) as definition
    from pg_constraint join pg_class on pg_class.oid = conrelid
    where ${IN_SCHEMA} and contype = 'f' order by pg_constraint.oid`,
  );
  return all.filter(({ table }) => OWN.has(table));
}
