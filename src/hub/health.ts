import { sql } from "kysely";
import { messageOf } from "../core/errors.js";
import { errorCode } from "../core/files.js";
import { unlessAborted } from "../core/waiting.js";
import type { Db } from "./db/database.js";
import type { SqlDriver } from "./db/driver.js";
import type { Log } from "./log.js";

/** Anyone may ask, so callers share an answer for this long. */
const FRESH_MS = 1000;
const PATIENCE_MS = 10_000;

const DISK_FULL = "53100";
/** By PostgreSQL's error code. */
const UNWRITABLE: Record<string, string> = {
  [DISK_FULL]: "The disk of the hub's database is full. Its admin must free some space; then try again.",
  "25006": "The hub's database is read-only. Its admin must let it take writes; then try again.",
  "58030": "The disk of the hub's database is failing. Its admin must check it; the hub's log has the error.",
};

/** What anyone may be told of an error that means that the database stores nothing. */
export function whyUnwritable(error: unknown): string | undefined {
  return UNWRITABLE[errorCode(error)];
}

/** Commits a write that changes nothing, and takes new space, which so small a write seldom needs. */
async function tryWriting(db: Db, driver: SqlDriver): Promise<void> {
  if (driver.hasSpace?.() === false)
    throw Object.assign(new Error("The data folder's disk is nearly full."), { code: DISK_FULL });
  await db.transaction().execute(async (trx) => {
    // These rows do not fit that memory, so they go to a temporary file of 140 KB.
    await sql`set local work_mem = '64kB'`.execute(trx);
    await sql`select count(*) from generate_series(1, 10000)`.execute(trx);
    await sql`update settings set value = value where name = 'organizationId'`.execute(trx);
  });
}

/** Gives the function that says what keeps the hub from storing, if anything does. Each change is logged. */
export function healthCheck(db: Db, driver: SqlDriver, log: Log): () => Promise<string | undefined> {
  let writing: Promise<void> | undefined;
  let answer: Promise<string | undefined>;
  let freshUntil = 0;
  let known: string | undefined;

  async function check(): Promise<string | undefined> {
    const patience = AbortSignal.timeout(PATIENCE_MS);
    // One that hangs is not joined by more, each with a connection.
    writing ??= tryWriting(db, driver).finally(() => {
      writing = undefined;
    });
    try {
      await unlessAborted(writing, patience);
      if (known) log.info("health.restored");
      known = undefined;
    } catch (error) {
      const usual = patience.aborted
        ? `The hub's database has not answered for ${PATIENCE_MS / 1000} s.`
        : "The hub cannot reach its database, or cannot write to it. Its log has the cause.";
      const fault = whyUnwritable(error) ?? usual;
      if (fault !== known) log.error("health.failed", { message: messageOf(error) });
      known = fault;
    }
    freshUntil = performance.now() + FRESH_MS;
    return known;
  }

  return () => {
    if (performance.now() >= freshUntil) {
      freshUntil = Number.POSITIVE_INFINITY;
      answer = check();
    }
    return answer;
  };
}
