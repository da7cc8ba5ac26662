import type { Expression, Insertable, SqlBool } from "kysely";
import { sql } from "kysely";
import type { ApiKey } from "../../cloud/wire/accounts.js";
import { sha256 } from "../../core/hash.js";
import { type Db, NOW } from "../db/database.js";
import type { ApiKeyTable } from "../db/tables.js";
import { newId, newSecret } from "../ids.js";
import { roleIn } from "./roles.js";

export const KEY_PREFIX = "sk_";

const OWNER_OF_KEY = {
  id: sql`api_keys.user_id`,
  isAdmin: sql`(select is_admin from users where users.id = api_keys.user_id and api_keys.project_id is not null)`,
};

export const KEY_COLUMNS = [
  "id",
  "name",
  "prefix",
  "userId",
  "projectId",
  "role",
  roleIn(sql`api_keys.project_id`, OWNER_OF_KEY, sql`api_keys.role`).as("currentRole"),
  "canManage",
  "createdAt",
  "lastUsedAt",
  "expiresAt",
  "revokedAt",
] as const;

/** For a query that has `api_keys`. It also holds where a left join found no key. */
export const KEY_IS_LIVE: Expression<SqlBool> = sql`(api_keys.revoked_at is null and coalesce(api_keys.expires_at > now_ms(), true))`;

export async function createKey(
  db: Db,
  fields: Omit<Insertable<ApiKeyTable>, "id" | "hash" | "prefix">,
): Promise<{ key: ApiKey; apiKey: string }> {
  const apiKey = newSecret(KEY_PREFIX);
  const key = await db
    .insertInto("apiKeys")
    .values({ ...fields, id: newId("key"), hash: sha256(apiKey), prefix: apiKey.slice(0, 9) })
    .returning(KEY_COLUMNS)
    .executeTakeFirstOrThrow();
  return { key, apiKey };
}

export async function revokeKeysOf(db: Db, userId: string): Promise<void> {
  await db
    .updateTable("apiKeys")
    .set({ revokedAt: NOW })
    .where("userId", "=", userId)
    .where("revokedAt", "is", null)
    .execute();
}
