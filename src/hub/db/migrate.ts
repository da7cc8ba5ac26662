import { RunError } from "../../core/errors.js";
import { VERSION } from "../../core/version.js";
import type { SqlConnection, SqlDriver } from "./driver.js";
import { FOUNDATION } from "./migrations/001-foundation.js";
import { GATES } from "./migrations/002-gates.js";
import { CHECKS } from "./migrations/003-checks.js";
import { UPLOADS } from "./migrations/004-uploads.js";
import { ROWS } from "./migrations/005-rows.js";
import { FORMS } from "./migrations/006-forms.js";
import { TRENDS } from "./migrations/007-trends.js";
import { RUN_TIMES } from "./migrations/008-run-times.js";

/** Each is applied once, in this order. One that has been released is never edited. */
export const MIGRATIONS: Record<string, string> = {
  "001-foundation": FOUNDATION,
  "002-gates": GATES,
  "003-checks": CHECKS,
  "004-uploads": UPLOADS,
  "005-rows": ROWS,
  "006-forms": FORMS,
  "007-trends": TRENDS,
  "008-run-times": RUN_TIMES,
};

/** Held until the transaction ends, by one starting process at a time. */
export const START_LOCK = "select pg_advisory_xact_lock(hashtext('mcp-verdict start'))";

export interface AppliedMigration {
  name: string;
  /** The version of mcp-verdict that applied it. */
  release: string;
}

/** The migrations that a database has had. One that a newer release has upgraded is refused. */
export async function readMigrations(
  { script }: Pick<SqlConnection, "script">,
  migrations = MIGRATIONS,
): Promise<AppliedMigration[]> {
  const { rows } = await script("select name, release from hub_migrations order by name");
  const applied = rows.map(({ name, release }) => ({ name: String(name), release: String(release) }));
  const unknown = applied.findLast(({ name }) => !Object.hasOwn(migrations, name));
  if (!unknown) return applied;
  throw new RunError({
    code: "HUB_DATABASE_NEWER",
    category: "setup",
    message: `The database was upgraded by mcp-verdict ${unknown.release} (migration ${unknown.name}), and this is ${VERSION}.`,
    fix: "Upgrade mcp-verdict, or restore a backup from before the upgrade.",
  });
}

/** Applies the missing migrations in the caller's transaction, which holds `START_LOCK`. */
export async function applyMigrations(connection: SqlConnection, migrations = MIGRATIONS): Promise<void> {
  const { script, query } = connection;
  await script("create table if not exists hub_migrations (name text primary key, release text not null)");
  const applied = await readMigrations(connection, migrations);
  for (const [name, statements] of Object.entries(migrations)) {
    if (applied.some((each) => each.name === name)) continue;
    await script(statements);
    await query("insert into hub_migrations values ($1, $2)", [name, VERSION]);
  }
}

/** Does `work` in one transaction, while no other process starts on the database. */
export async function underStartLock<T>(
  driver: SqlDriver,
  work: (connection: SqlConnection) => Promise<T>,
): Promise<T> {
  const connection = await driver.connect();
  const { script, release } = connection;
  try {
    await script("begin");
    await script(START_LOCK);
    const result = await work(connection);
    await script("commit");
    return result;
  } catch (error) {
    await script("rollback").catch(() => {});
    throw error;
  } finally {
    release();
  }
}

/** Applies the missing migrations, all or none. */
export function migrate(driver: SqlDriver, migrations = MIGRATIONS): Promise<void> {
  return underStartLock(driver, (connection) => applyMigrations(connection, migrations));
}
