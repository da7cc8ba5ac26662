import type * as z from "zod";
import * as wire from "../../cloud/wire/accounts.js";
import { API_PREFIX, DELETED, deleted, pageOf, pageQuery } from "../../cloud/wire/common.js";
import { USER_COLUMNS } from "../auth/actor.js";
import { revokeKeysOf } from "../auth/keys.js";
import { hashPassword, newPassword } from "../auth/passwords.js";
import { endLoginsOf } from "../auth/tokens.js";
import { checkPassword, findUser, mustGiveOldPassword, setPassword } from "../auth/users.js";
import { keepingAWayIn } from "../auth/way-in.js";
import { NOW } from "../db/database.js";
import { ApiError, orNotFound } from "../http/errors.js";
import { paged } from "../http/paging.js";
import { type ApiRoute, type Context, route } from "../http/route.js";
import { newId } from "../ids.js";

const USERS = `${API_PREFIX}/users` as const;

const ANOTHER_ADMIN = "First make someone else an admin, and see that they have a password.";

export const USER_ROUTES: ApiRoute[] = [
  route({
    method: "GET",
    path: `${API_PREFIX}/me`,
    summary: "Whose credential this is",
    access: "user",
    reply: wire.me,
    handle: async ({ actor: { user, credential, canManage } }) => ({
      ...user,
      plan: "self-hosted" as const,
      credential,
      canManage,
    }),
  }),
  route({
    method: "PUT",
    path: `${API_PREFIX}/me/password`,
    summary: "Set your password, or have one made; ends your other sign-ins",
    access: "user",
    manages: true,
    body: wire.passwordRequest,
    reply: wire.userWithPassword,
    handle: (context) => changePassword(context, context.actor.user),
  }),
  route({
    method: "GET",
    path: USERS,
    summary: "List the users",
    access: "hubAdmin",
    manages: true,
    query: pageQuery(),
    reply: pageOf(wire.user),
    handle: ({ hub, query }) =>
      paged(
        hub.db
          .selectFrom("users")
          .select([...USER_COLUMNS, "seq"])
          .where("removedAt", "is", null),
        query,
      ),
  }),
  route({
    method: "POST",
    path: USERS,
    summary: "Add a user",
    access: "hubAdmin",
    manages: true,
    body: wire.createUserRequest,
    reply: wire.userWithPassword,
    status: 201,
    async handle({ hub, body: { email, name = email.slice(0, 200), isAdmin, password: chosen } }) {
      const password = chosen ?? newPassword();
      const user = await hub.db
        .insertInto("users")
        .values({ id: newId("usr"), email, name, isAdmin, passwordHash: await hashPassword(password) })
        .onConflict((conflict) => conflict.doNothing())
        .returning(USER_COLUMNS)
        .executeTakeFirst();
      if (!user) throw new ApiError("CONFLICT", `There is a user ${email} already.`);
      return { user, ...(!chosen && { password }) };
    },
  }),
  route({
    method: "PATCH",
    path: `${USERS}/:user`,
    summary: "Rename a user, given by id or email, or change whether they are a hub admin",
    access: "hubAdmin",
    manages: true,
    body: wire.updateUserRequest,
    reply: wire.user,
    handle: ({ hub, params, body }) =>
      keepingAWayIn(hub.db, ANOTHER_ADMIN, async (trx) => {
        const user = orNotFound(await findUser(trx, params.user), "user");
        if (Object.keys(body).length > 0)
          await trx.updateTable("users").set(body).where("id", "=", user.id).execute();
        return { ...user, ...body };
      }),
  }),
  route({
    method: "PUT",
    path: `${USERS}/:user/password`,
    summary: "Set a user's password, or have one made; ends their sign-ins",
    access: "hubAdmin",
    manages: true,
    body: wire.passwordRequest,
    reply: wire.userWithPassword,
    handle: async (context) =>
      changePassword(context, orNotFound(await findUser(context.hub.db, context.params.user), "user")),
  }),
  route({
    method: "DELETE",
    path: `${USERS}/:user`,
    summary: "Remove a user, with their keys, sign-ins and memberships",
    access: "hubAdmin",
    manages: true,
    reply: deleted,
    handle: ({ hub, params }) =>
      keepingAWayIn(hub.db, ANOTHER_ADMIN, async (trx) => {
        const { id } = orNotFound(await findUser(trx, params.user), "user");
        await trx
          .updateTable("users")
          .set({ removedAt: NOW, passwordHash: null })
          .where("id", "=", id)
          .execute();
        await trx.deleteFrom("memberships").where("userId", "=", id).execute();
        await revokeKeysOf(trx, id);
        await endLoginsOf(trx, id);
        return DELETED;
      }),
  }),
];

async function changePassword(
  context: Context<"user", string, unknown, z.infer<typeof wire.passwordRequest>>,
  user: wire.User,
): Promise<wire.UserWithPassword> {
  const { hub, actor, body } = context;
  const { password: chosen, currentPassword = "" } = body;
  const asksForOld = user.id === actor.user.id && mustGiveOldPassword(actor);
  if (asksForOld && !(await checkPassword(context, user.email, currentPassword)))
    throw new ApiError("FORBIDDEN", "That is not your current password.", { reason: "WRONG_PASSWORD" });
  const password = chosen ?? newPassword();
  await setPassword(hub.db, user.id, password, actor.loginId);
  return { user, ...(!chosen && { password }) };
}
