import type { Role, User } from "../../cloud/wire/accounts.js";
import { sha256 } from "../../core/hash.js";
import type { Db } from "../db/database.js";
import { type Actor, USER_COLUMNS } from "./actor.js";
import { hashPassword, isPassword } from "./passwords.js";
import type { LoginThrottle } from "./throttle.js";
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

async function passwordHashOf(db: Db, userId: string): Promise<string | null | undefined> {
  const user = await db
    .selectFrom("users")
    .select("passwordHash")
    .where("id", "=", userId)
    .executeTakeFirst();
  return user?.passwordHash;
}

export async function hasPassword(db: Db, userId: string): Promise<boolean> {
  return Boolean(await passwordHashOf(db, userId));
}

/** Signing in and changing a password draw on the same allowance of guesses. */
export async function checkPassword(
  { hub, guesses, address }: { hub: { db: Db }; guesses: LoginThrottle; address: string },
  email: string,
  password: string,
): Promise<User | undefined> {
  const refund = guesses.password(address, sha256(email));
  const user = await findUser(hub.db, email);
  const isRight = await isPassword(password, await passwordHashOf(hub.db, user?.id ?? ""));
  if (!isRight || user?.email !== email) return undefined;
  refund();
  return user;
}

/** A browser may be left open. One that signed in with a key is how a forgotten password is replaced. */
export function mustGiveOldPassword({ credential, keyId }: Actor): boolean {
  return credential === "session" && keyId === null;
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
