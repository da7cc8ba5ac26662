import type { User } from "../../cloud/wire/accounts.js";
import { usageError } from "../../core/errors.js";
import { after, type Db } from "../db/database.js";
import { newId } from "../ids.js";
import { createKey, KEY_IS_LIVE } from "./keys.js";
import { findUser, hubAdmins } from "./users.js";

const OWNER_EMAIL = "owner@localhost";
/** The id of the owner's first key, from its commit until it has been printed. */
const UNSHOWN_KEY = "unshownKey";

/** Makes the default project and the owner. Undefined if the hub has them. */
async function createOwner(trx: Db): Promise<string | undefined> {
  // There is only ever one default project, so of several first starts one gets past this.
  const first = await trx
    .insertInto("projects")
    .values({ id: newId("prj"), name: "Default", isDefault: true })
    .onConflict((conflict) => conflict.doNothing())
    .returning("id")
    .executeTakeFirst();
  if (!first) return undefined;
  const id = newId("usr");
  await trx.insertInto("users").values({ id, email: OWNER_EMAIL, name: "Owner", isAdmin: true }).execute();
  return id;
}

/** The owner, if a start was cut off before it could print their key. That key stays, in case it was printed after all. */
async function ownerWithoutKey(trx: Db): Promise<string | undefined> {
  const key = await trx
    .selectFrom("apiKeys")
    .innerJoin("settings", "settings.value", "apiKeys.id")
    .select("userId")
    .where("settings.name", "=", UNSHOWN_KEY)
    .where("lastUsedAt", "is", null)
    .where(KEY_IS_LIVE)
    // A younger one is about to be printed by a process that starts beside this one.
    .where("createdAt", "<", after(-process.uptime() * 1000))
    .executeTakeFirst();
  return key?.userId;
}

/** A key for the owner, at each start until `noteFirstKeyShown` has followed one. */
export function offerFirstKey(db: Db): Promise<string | undefined> {
  return db.transaction().execute(async (trx) => {
    const userId = (await createOwner(trx)) ?? (await ownerWithoutKey(trx));
    if (!userId) return undefined;
    const { key, apiKey } = await createKey(trx, { userId, name: "First start", canManage: true });
    await trx
      .insertInto("settings")
      .values({ name: UNSHOWN_KEY, value: key.id })
      .onConflict((conflict) => conflict.column("name").doUpdateSet({ value: key.id }))
      .execute();
    return apiKey;
  });
}

export async function noteFirstKeyShown(db: Db): Promise<void> {
  await db.deleteFrom("settings").where("name", "=", UNSHOWN_KEY).execute();
}

/** The user with that address, or without one the hub's oldest admin. */
export async function userToRecover(db: Db, email: string | undefined): Promise<User> {
  const admins = await hubAdmins(db);
  const user = email === undefined ? admins[0] : await findUser(db, email);
  if (user) return user;
  if (admins.length === 0) throw usageError("This hub has never started.", "Run `mcp-verdict serve`.");
  throw usageError(
    `The hub has no user ${email}.`,
    `Its admins are ${admins.map((each) => each.email).join(", ")}.`,
  );
}
