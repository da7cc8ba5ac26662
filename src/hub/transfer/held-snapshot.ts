// An embedded database has a single session, which a running hub cannot lend for a whole export. So the rows are
// copied into temporary files at one moment, by cursors `with hold`, and fetched from there between its own queries.
import { randomBytes } from "node:crypto";
import { MB } from "../../core/files.js";
import { sum } from "../../core/lists.js";
import type { SqlDriver } from "../db/driver.js";
import { quotedName, type SqlSession } from "./catalog.js";
import type { LineBatches } from "./format.js";
import { beginSnapshot, type SnapshotPlan, selectAsText, snapshotLines } from "./snapshot.js";

/** What the hub may write while the copy exists. */
const SPARE_BYTES = 100 * MB;

/** The hub waits for the copy, so that takes rows as they are stored. This lets a later query turn them into text. */
const FETCHED = `create or replace function pg_temp.fetched(held text, count int, shape anyelement)
  returns setof anyelement language plpgsql
  as $$ begin return query execute format('fetch %s from %I', count, held); end $$`;

async function holdRows(session: SqlSession, prefix: string, freeBytes: number): Promise<SnapshotPlan> {
  const { script } = session;
  try {
    await script(FETCHED);
    const plan = await beginSnapshot(session);
    // Beforehand, because PGlite does not remove the files of a commit that ran out of space.
    const needed = sum(plan.tables.map(({ storedBytes }) => storedBytes)) + SPARE_BYTES;
    if (needed > freeBytes) {
      throw new Error(
        `it needs ${Math.ceil(needed / MB)} MB free in its data folder for a copy of its rows, and has ${Math.floor(freeBytes / MB)}`,
      );
    }
    for (const { name } of plan.tables)
      await script(
        `declare ${prefix}${name} no scroll cursor with hold for select * from ${quotedName(name)}`,
      );
    await script("commit");
    return plan;
  } catch (error) {
    await script("rollback").catch(() => {});
    throw error;
  }
}

/** The lines of an export of this moment. `freeBytes` is the space on the database's disk. */
export async function* readHeldSnapshot(driver: SqlDriver, freeBytes: number): LineBatches {
  const prefix = `x${randomBytes(4).toString("hex")}_`;
  const connection = await driver.connect();
  const plan = await holdRows(connection, prefix, freeBytes).finally(connection.release);
  const inTurn: SqlSession["script"] = (text) =>
    driver.connect().then(({ script, release }) => script(text).finally(release));
  try {
    yield* snapshotLines(plan, (table, count) =>
      inTurn(
        `${selectAsText(table)} from pg_temp.fetched('${prefix}${table.name}', ${count}, null::${quotedName(table.name)})`,
      ),
    );
  } finally {
    await inTurn(plan.tables.map(({ name }) => `close ${prefix}${name}`).join("; "));
  }
}
