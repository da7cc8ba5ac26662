import { RunError } from "../../core/errors.js";
import { VERSION } from "../../core/version.js";
import type { SqlDriver } from "./driver.js";
import { FOUNDATION } from "./migrations/001-foundation.js";
import { GATES } from "./migrations/002-gates.js";
import { CHECKS } from "./migrations/003-checks.js";
import { UPLOADS } from "./migrations/004-uploads.js";
import { ROWS } from "./migrations/005-rows.js";
import { FORMS } from "./migrations/006-forms.js";

/** Each is applied once, in this order. One that has been released is never edited. */
export const MIGRATIONS: Record<string, string> = {
  "001-foundation": FOUNDATION,
  "002-gates": GATES,
  "003-checks": CHECKS,
  "004-uploads": UPLOADS,
  "005-rows": ROWS,
  "006-forms": FORMS,
};

/** Held until the transaction ends, by one starting process at a time. */
export const START_LOCK = "select pg_advisory_xact_lock(hashtext('mcp-verdict start'))";

/** Applies the missing migrations, all or none. */
export async function migrate(driver: SqlDriver, migrations = MIGRATIONS): Promise<void> {
  const { script, query, release } = await driver.connect();
  try {
    await script("begin");
    await script(START_LOCK);
    await script("create table if not exists hub_migrations (name text primary key, release text not null)");
    const { rows } = await script("select name, release from hub_migrations order by name");
    const unknown = rows.findLast(({ name }) => !Object.hasOwn(migrations, String(name)));
    if (unknown) {
      throw new RunError({
        code: "HUB_DATABASE_NEWER",
        category: "setup",
        message: `The database was upgraded by mcp-verdict ${unknown.release} (migration ${unknown.name}), and this is ${VERSION}.`,
        fix: "Upgrade mcp-verdict, or restore a backup from before the upgrade.",
      });
    }
    for (const [name, statements] of Object.entries(migrations)) {
      if (rows.some((row) => row.name === name)) continue;
      await script(statements);
      await query("insert into hub_migrations values ($1, $2)", [name, VERSION]);
    }
    await script("commit");
  } catch (error) {
    await script("rollback").catch(() => {});
    throw error;
  } finally {
    release();
  }
}
