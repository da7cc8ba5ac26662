import { path } from "../../../cloud/client.js";
import { type User, user, userWithPassword } from "../../../cloud/wire/accounts.js";
import { deleted } from "../../../cloud/wire/common.js";
import { usageError } from "../../../core/errors.js";
import { type CloudFlags, connectToHub } from "../../cloud/connection.js";
import { moment, table } from "../../cloud/table.js";
import { readArgumentFile } from "../../files.js";
import { show } from "../../output.js";

export { cloudExitCode as exitCodeOfError } from "../../cloud/connection.js";

interface UserFlags {
  email: string;
  name?: string;
  admin?: boolean;
  passwordStdin?: boolean;
}

/** A password is never a flag's value, which other users of the machine can see. */
async function chosenPassword({ passwordStdin }: Partial<UserFlags>): Promise<string | undefined> {
  return passwordStdin ? (await readArgumentFile("-", "the password")).replace(/\r?\n$/, "") : undefined;
}

function describeUser({ email, isAdmin }: User): string {
  return isAdmin ? `${email} (hub admin)` : email;
}

function passwordLine(password: string | undefined): string | undefined {
  return password && `Password, shown once: ${password}`;
}

export async function list(flags: CloudFlags): Promise<number> {
  const items = await (await connectToHub(flags)).client.all("/users", user);
  const rows = items.map((each) => [
    each.email,
    each.name,
    each.isAdmin ? "yes" : "",
    moment(each.createdAt),
  ]);
  return show(flags, { items }, table(["EMAIL", "NAME", "HUB ADMIN", "ADDED"], rows));
}

export async function add(flags: CloudFlags & UserFlags): Promise<number> {
  const { client } = await connectToHub(flags);
  const body = {
    email: flags.email,
    name: flags.name,
    isAdmin: flags.admin,
    password: await chosenPassword(flags),
  };
  const added = await client.send("POST", "/users", userWithPassword, { body });
  return show(
    flags,
    added,
    `Added ${describeUser(added.user)}.`,
    passwordLine(added.password),
    !added.user.isAdmin &&
      `They are in no project yet: mcp-verdict cloud projects members add --project PROJECT --email ${added.user.email} --role member`,
  );
}

export async function update(flags: CloudFlags & UserFlags): Promise<number> {
  const { email, name, admin: isAdmin } = flags;
  if (name === undefined && isAdmin === undefined)
    throw usageError("There is nothing to change.", "Give --name, --admin or --no-admin.");
  const { client } = await connectToHub(flags);
  const updated = await client.send("PATCH", path`/users/${email}`, user, { body: { name, isAdmin } });
  return show(flags, { user: updated }, `Updated ${describeUser(updated)}.`);
}

export async function setPassword(flags: CloudFlags & Partial<UserFlags>): Promise<number> {
  const { client } = await connectToHub(flags);
  const route = flags.email === undefined ? "/me/password" : path`/users/${flags.email}/password`;
  const set = await client.send("PUT", route, userWithPassword, {
    body: { password: await chosenPassword(flags) },
  });
  const done = `${set.user.email} has a new password, and their other sign-ins have ended.`;
  return show(flags, set, done, passwordLine(set.password));
}

export async function remove(flags: CloudFlags & UserFlags): Promise<number> {
  const { email } = flags;
  const reply = await (await connectToHub(flags)).client.send("DELETE", path`/users/${email}`, deleted);
  return show(flags, { ...reply, email }, `Removed ${email}, with their keys, sign-ins and memberships.`);
}
