import { sql } from "kysely";
import type { Db } from "../db/database.js";
import { ApiError } from "../http/errors.js";
import { KEY_IS_LIVE } from "./keys.js";

/** Until when some admin of the hub can sign in. A password, or a management key without an expiry, lasts for ever. */
async function adminsGetInUntil(trx: Db): Promise<number> {
  const ways = await trx
    .selectFrom("users")
    .leftJoin("apiKeys", (join) =>
      join.onRef("apiKeys.userId", "=", "users.id").on("canManage", "=", true).on(KEY_IS_LIVE),
    )
    .select(["passwordHash", "apiKeys.id as keyId", "expiresAt"])
    .where("isAdmin", "=", true)
    .where("removedAt", "is", null)
    .execute();
  return ways.reduce((latest, { passwordHash, keyId, expiresAt }) => {
    if (passwordHash !== null) return Infinity;
    return keyId === null ? latest : Math.max(latest, expiresAt ?? Infinity);
  }, 0);
}

/**
 * Makes a change that takes access away, unless it would lock the hub's admins out, at once or when a key expires.
 * Such changes take turns, or two of them could each count on what the other takes away.
 */
export function keepingAWayIn<T>(db: Db, fix: string, change: (trx: Db) => Promise<T>): Promise<T> {
  return db.transaction().execute(async (trx) => {
    await sql`select pg_advisory_xact_lock(hashtext('mcp-verdict admins'))`.execute(trx);
    const before = await adminsGetInUntil(trx);
    const result = await change(trx);
    const left = await adminsGetInUntil(trx);
    if (left >= before) return result;
    const when = left > 0 ? " once the other management keys have expired" : "";
    const message = `That would leave no admin of the hub who can sign in${when}. ${fix}`;
    throw new ApiError("CONFLICT", message, { reason: "last_way_in" });
  });
}
