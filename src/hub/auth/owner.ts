import type { User } from "../../cloud/wire/accounts.js";
import { usageError } from "../../core/errors.js";
import type { Db } from "../db/database.js";
import { newId } from "../ids.js";
import { createKey } from "./keys.js";
import { findUser, hubAdmins } from "./users.js";

const OWNER_EMAIL = "owner@localhost";

/** On the first start, makes the default project and the owner, and resolves to the owner's key. */
export function createOwner(db: Db): Promise<string | undefined> {
  return db.transaction().execute(async (trx) => {
    // There is only ever one default project, so of several first starts one gets past this.
    const first = await trx
      .insertInto("projects")
      .values({ id: newId("prj"), name: "Default", isDefault: true })
      .onConflict((conflict) => conflict.doNothing())
      .returning("id")
      .executeTakeFirst();
    if (!first) return undefined;
    const userId = newId("usr");
    await trx
      .insertInto("users")
      .values({ id: userId, email: OWNER_EMAIL, name: "Owner", isAdmin: true })
      .execute();
    return (await createKey(trx, { userId, name: "First start", canManage: true })).apiKey;
  });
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
