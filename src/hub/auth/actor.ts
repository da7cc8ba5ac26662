import { type Me, ROLES, type Role, type User } from "../../cloud/wire/accounts.js";
import { sha256 } from "../../core/hash.js";
import { type Db, NOW } from "../db/database.js";
import type { TokenTable } from "../db/tables.js";
import { KEY_IS_LIVE } from "./keys.js";

/** A key's last use is noted this coarsely, so that polling does not write. */
const USE_NOTED_EVERY_MS = 60_000;

/** Who makes a request, and what their credential lets them do. */
export interface Actor {
  user: User;
  credential: Me["credential"];
  /** It may manage users, projects, members and keys, as far as its user may. */
  canManage: boolean;
  /** The key that it is, or that was used to sign in. */
  keyId: string | null;
  loginId?: string;
  onlyProjectId: string | null;
  maxRole: Role | null;
}

export const USER_COLUMNS = [
  "users.id",
  "users.email",
  "users.name",
  "users.isAdmin",
  "users.createdAt",
] as const;

export function isAtLeast(role: Role, needed: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(needed);
}

export async function actorOfKey(db: Db, key: string): Promise<Actor | undefined> {
  const found = await db
    .selectFrom("apiKeys")
    .innerJoin("users", "users.id", "apiKeys.userId")
    .select([...USER_COLUMNS, "apiKeys.id as keyId", "canManage", "projectId", "role", "lastUsedAt"])
    .where("hash", "=", sha256(key))
    .where("removedAt", "is", null)
    .where(KEY_IS_LIVE)
    .executeTakeFirst();
  if (!found) return undefined;
  const { keyId, canManage, projectId, role, lastUsedAt, ...user } = found;
  if (Date.now() - (lastUsedAt ?? 0) > USE_NOTED_EVERY_MS) {
    const note = db.updateTable("apiKeys").set({ lastUsedAt: NOW }).where("id", "=", keyId);
    // Reads go on while the database is full or read-only.
    await note.execute().catch(() => {});
  }
  return { user, credential: "api-key", canManage, keyId, onlyProjectId: projectId, maxRole: role };
}

export async function actorOfToken(
  db: Db,
  kind: TokenTable["kind"],
  token: string,
): Promise<(Actor & { loginId: string }) | undefined> {
  const found = await db
    .selectFrom("tokens")
    .innerJoin("users", "users.id", "tokens.userId")
    .leftJoin("apiKeys", "apiKeys.id", "tokens.keyId")
    .select([...USER_COLUMNS, "keyId", "loginId"])
    .where("tokens.hash", "=", sha256(token))
    .where("kind", "=", kind)
    .where("tokens.expiresAt", ">", NOW)
    .where("removedAt", "is", null)
    .where(KEY_IS_LIVE)
    .executeTakeFirst();
  if (!found) return undefined;
  const { keyId, loginId, ...user } = found;
  const credential = kind === "session" ? "session" : "oauth";
  return { user, credential, canManage: true, keyId, loginId, onlyProjectId: null, maxRole: null };
}
