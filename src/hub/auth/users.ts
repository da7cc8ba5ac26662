import type { Role, User } from "../../cloud/wire/accounts.js";
import type { Db } from "../db/database.js";
import { USER_COLUMNS } from "./actor.js";
import { hashPassword } from "./passwords.js";
import { endLoginsOf } from "./tokens.js";

export function findUser(db: Db, idOrEmail: string): Promise<User | undefined> {
  return db
    .selectFrom("users")
    .select(USER_COLUMNS)
    .where("removedAt", "is", null)
    .where((row) => row.or([row("id", "=", idOrEmail), row("email", "=", idOrEmail.trim().toLowerCase())]))
    .executeTakeFirst();
}

/** The oldest first. */
export function hubAdmins(db: Db): Promise<User[]> {
  return db
    .selectFrom("users")
    .select(USER_COLUMNS)
    .where("isAdmin", "=", true)
    .where("removedAt", "is", null)
    .orderBy("seq")
    .execute();
}

/** The projects of these users, by name. */
export function membershipsOf(
  db: Db,
  userIds: string[],
): Promise<{ userId: string; projectId: string; name: string; role: Role }[]> {
  return db
    .selectFrom("memberships")
    .innerJoin("projects", "id", "projectId")
    .select(["userId", "projectId", "name", "role"])
    .where("userId", "in", userIds)
    .orderBy("name")
    .execute();
}

export async function hasPassword(db: Db, userId: string): Promise<boolean> {
  const user = await db
    .selectFrom("users")
    .select("passwordHash")
    .where("id", "=", userId)
    .executeTakeFirst();
  return Boolean(user?.passwordHash);
}

/** Whoever knew the old password is signed out. */
export async function setPassword(
  db: Db,
  userId: string,
  password: string,
  keepLoginId?: string,
): Promise<void> {
  const passwordHash = await hashPassword(password);
  await db.transaction().execute(async (trx) => {
    await trx.updateTable("users").set({ passwordHash }).where("id", "=", userId).execute();
    await endLoginsOf(trx, userId, keepLoginId);
  });
}
