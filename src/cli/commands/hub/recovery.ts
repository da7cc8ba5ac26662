import { usageError } from "../../../core/errors.js";
import { createKey, revokeKeysOf } from "../../../hub/auth/keys.js";
import { userToRecover } from "../../../hub/auth/owner.js";
import { newPassword } from "../../../hub/auth/passwords.js";
import { endLoginsOf } from "../../../hub/auth/tokens.js";
import { setPassword } from "../../../hub/auth/users.js";
import type { Db } from "../../../hub/db/database.js";
import { openDatabase } from "../../../hub/hub.js";
import { refuseMissingHub, refuseRootOnOthersHub } from "../../../hub/place.js";
import { forgetSecretKey } from "../../../hub/vault.js";
import { show } from "../../output.js";
import { type DataFlags, hubOptions } from "./data.js";

export { plainExitCode as exitCodeOfError } from "../../exit-codes.js";

/** Works on the database of a hub that exists, and prints the outcome in the chosen format. */
async function onDatabase(
  flags: DataFlags,
  work: (db: Db) => Promise<{ json: object; human: string }>,
): Promise<number> {
  const options = hubOptions(flags);
  refuseMissingHub(options);
  refuseRootOnOthersHub(options);
  const { db, driver } = await openDatabase(options);
  const { json, human } = await work(db).finally(driver.close);
  return show(flags, json, human);
}

export function newKey(flags: DataFlags & { email?: string; revokeOthers?: boolean }): Promise<number> {
  return onDatabase(flags, (db) =>
    db.transaction().execute(async (trx) => {
      const { id: userId, email } = await userToRecover(trx, flags.email);
      if (flags.revokeOthers) {
        await revokeKeysOf(trx, userId);
        await endLoginsOf(trx, userId);
      }
      const { apiKey } = await createKey(trx, { userId, name: "Recovery", canManage: true });
      const others = flags.revokeOthers ? "are revoked" : "still work; --revoke-others ends them";
      return {
        json: { email, apiKey },
        human: `A management key for ${email}, shown only now:\n\n  ${apiKey}\n\nTheir other keys ${others}.`,
      };
    }),
  );
}

export function resetPassword(flags: DataFlags & { email?: string }): Promise<number> {
  return onDatabase(flags, async (db) => {
    const { id, email } = await userToRecover(db, flags.email);
    const password = newPassword();
    await setPassword(db, id, password);
    return {
      json: { email, password },
      human: `The new password of ${email}, shown only now:\n\n  ${password}`,
    };
  });
}

export async function resetSecret(flags: DataFlags & { yes?: boolean }): Promise<number> {
  if (!flags.yes) {
    throw usageError(
      "This removes every registered server, with its credentials. Suites, runs, users and keys stay.",
      "Stop the hub and its workers, then run it again with --yes.",
    );
  }
  return onDatabase(flags, async (db) => {
    const removedServers = await db.transaction().execute(forgetSecretKey);
    const again =
      removedServers.length > 0 ? ` Register these servers again: ${removedServers.join(", ")}.` : "";
    return {
      json: { removedServers },
      human: `The hub will take a new encryption key when it next starts.${again}`,
    };
  });
}
